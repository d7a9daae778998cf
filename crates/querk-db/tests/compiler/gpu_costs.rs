//! What a GPU or its driver would pay dearly for is kept out of a module.

use querk_db::Stage;
use querk_testkit::PHYSICAL_FLAGS;

use crate::support::{check_run, compile, dump, launch};

fn count(source: &str, flags: &[&str], instruction: &str) -> usize {
    dump(source, flags, Stage::Assembly).matches(instruction).count()
}

#[test]
fn a_loop_of_long_divisions_has_one_of_them() {
    let source = "kernel void k(global uint *out, global const uint *radix, ulong rest, int n) {
        uint digits = 0;
        for (int i = 0; i < n; i++) { digits += rest % radix[i]; rest /= radix[i]; }
        *out = digits;
    }";
    assert_eq!(["OpUDiv", "OpUMod"].map(|it| count(source, &[], it)), [1, 0]);
    let args = ["buffer:uint:0", "buffer:uint:60,60,24,7,1000", "ulong:10000000000", "int:5"];
    check_run(source, &[1], &args, &format!("out: {}", 40 + 46 + 17 + 2 + 534));
}

/// `shade` is too large to be inlined for its size alone.
fn helper_with_two_records(attribute: &str) -> String {
    let steps: String = (0..24).map(|at| format!("x = x * 3 + hit->v[(x + {at}) & 3];")).collect();
    format!(
        "typedef struct {{ uint v[4]; }} Hit;
        {attribute} uint shade(Hit *hit) {{ uint x = 1; {steps} return x; }}
        kernel void k(global uint *out, uint n) {{
            Hit a = {{{{n, 2, 3, 4}}}}, b = {{{{5, 6, 7, n}}}};
            out[0] = shade(&a), out[1] = shade(&b);
        }}"
    )
}

#[test]
fn a_helper_with_a_private_pointer_is_inlined_for_speed_and_shared_for_size() {
    let shade = |v: [u32; 4]| {
        (0..24).fold(1_u32, |x, at| x.wrapping_mul(3).wrapping_add(v[(x as usize + at) & 3]))
    };
    let expected = format!("out: {} {}", shade([9, 2, 3, 4]), shade([5, 6, 7, 9]));
    let kept = "__attribute__((noinline))";
    for (attribute, level, functions) in [("", "-O", 1), (kept, "-O", 3), (kept, "-Os", 2)] {
        let source = helper_with_two_records(attribute);
        assert_eq!(count(&source, &[level], "OpFunctionEnd"), functions, "{attribute} {level}");
        let out = launch(&compile(&source, &[level]), &[1], &["buffer:uint:0,0", "uint:9"]);
        assert_eq!(out, expected);
    }
}

#[test]
fn behind_a_barrier_only_what_may_be_exchanged_is_coherent() {
    let kernel = |qualifier: &str, first: &str| {
        format!(
            "kernel void k(global int *{qualifier} out, global const int *{qualifier} in) {{
                local int tile[4];
                size_t id = get_local_id(0);
                {first}[id] = in[id];
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
                out[4 + id] = {first}[3 - id];
            }}"
        )
    };
    let cases = [("restrict", "tile", false), ("", "tile", true), ("restrict", "out", true)];
    for (qualifier, first, is_coherent) in cases {
        let source = kernel(qualifier, first);
        assert_eq!(count(&source, &PHYSICAL_FLAGS, "Coherent") > 0, is_coherent, "{source}");
        let args = ["buffer:int:1,2,3,4,0,0,0,0", "buffer:int:1,2,3,4"];
        check_run(&source, &[4], &args, "out: 1 2 3 4 4 3 2 1");
    }
}

#[test]
fn opencl_fuses_a_product_with_a_sum_only_within_an_expression() {
    let kernel = |body: &str| format!("kernel void k(global float *p) {{\n{body}\n}}");
    let fused = |body: &str, flags: &[&str]| count(&kernel(body), flags, " Fma ");
    let sums = "p[0] = p[1] * p[2] + p[3]; p[4] -= 2.5f * p[5];";
    assert_eq!(fused(sums, &[]), 2);
    check_run(&kernel(sums), &[1], &["buffer:float:0,2,3,4,5,6"], "p: 10 2 3 4 -10 6");
    assert_eq!(fused(sums, &["-ffp-contract=off"]), 0);
    assert_eq!(fused(&format!("#pragma OPENCL FP_CONTRACT OFF\n{sums}"), &[]), 0);
    assert_eq!(fused("float product = p[1] * p[2]; p[0] = product + p[3];", &[]), 0);

    // No validator or driver that the tests have knows this instruction.
    let (db, unit) = crate::support::open(&kernel(sums), &["-fused-fma=32"]);
    assert_eq!(db.dump(unit, Stage::Assembly).output.unwrap().matches("OpFmaKHR").count(), 2);
}

#[test]
fn a_maths_function_of_constants_is_computed_by_the_compiler() {
    let source = "kernel void k(global float *p) { *p *= pow(2.0f, -3.0f) + log10(1000.0f); }";
    assert_eq!(count(source, &[], "OpFunctionEnd"), 1);
    assert_eq!(count(source, &[], "OpFMul"), 1);
    check_run(source, &[1], &["buffer:float:8"], "p: 25");
}

#[test]
fn a_signed_division_by_a_power_of_two_is_made_of_shifts() {
    let source = "kernel void k(global int *p, global long *q) {
        size_t i = get_global_id(0);
        p[i] = p[i] / 2 * 1000 + p[i] % 8 * 10 + (p[i] % 4 == 0), q[i] /= 16;
    }";
    assert_eq!(count(source, &[], "OpSDiv"), 0);
    let args = ["buffer:int:-9,-8,-1,7", "buffer:long:-17,-16,-15,-9223372036854775808"];
    check_run(source, &[4], &args, "p: -4010 -3999 -10 3070\nq: -1 -1 0 -576460752303423488");
}

#[test]
fn a_subnormal_divisor_is_scaled_only_if_the_device_is_asked_to_keep_it() {
    let source = "kernel void k(global float *p, float y) { *p /= y; }";
    let scalings = |flags| count(source, flags, "OpSelect");
    assert_eq!([scalings(&[]), scalings(&["-denorm-preserve=32"])], [1, 2]);
}

//! Devices that lack a type, a kind of storage or an instruction.

use querk_db::Stage;
use querk_testkit::{check_seeds, execution_cases};

use crate::support::{MODES, compile, dump, launch, try_compile};

const NO_NARROW_STORAGE: [&str; 2] = ["-no-8bit-storage=ssbo", "-no-16bit-storage=ssbo,ubo"];

#[test]
fn execution_cases_need_neither_bytes_nor_narrow_storage() {
    for case in execution_cases().unwrap() {
        let own: Vec<&str> = case.flags.iter().map(String::as_str).collect();
        for limits in [&NO_NARROW_STORAGE[..], &["-int8=0"]] {
            for mode in [MODES[0], MODES[2]] {
                let flags = [&own, limits, mode].concat();
                let assembly = dump(&case.source, &flags, Stage::Assembly);
                let forbidden: &[&str] = match limits {
                    ["-int8=0"] => &["OpTypeInt 8"],
                    _ => &["ArrayStride 1\n", "ArrayStride 2\n"],
                };
                assert!(!forbidden.iter().any(|it| assembly.contains(it)), "{}", case.name);
                let checked = case.check(&compile(&case.source, &flags));
                checked.unwrap_or_else(|error| panic!("{flags:?}: {error:#}"));
            }
        }
    }
}

#[test]
fn generated_programs_are_right_without_bytes() {
    let limited = |source: &str, flags: &[&str]| {
        try_compile(source, &[flags, &["-int8=0"], &NO_NARROW_STORAGE].concat())
    };
    check_seeds(100..106, limited).unwrap();
}

#[test]
fn byte_arithmetic_is_the_same_in_words() {
    let source = "
        kernel void k(global char4 *out, char4 a, char4 b) {
            uchar4 u = as_uchar4(a), v = as_uchar4(b);
            char4 results[] = {
                a + b, a * b, a / b, a % b, a >> b, a << b, a < b, min(a, b), mul_hi(a, b),
                add_sat(a, b), rotate(a, b), clz(a), as_char4(abs(a)), as_char4(u / v),
                as_char4(u >> v), as_char4(mul_hi(u, v)), as_char4(as_int(a) + as_short2(b).y),
                convert_char4(convert_float4(a) / 2), convert_char4_sat(convert_long4(a) * 3),
            };
            for (int i = 0; i < 19; i++) out[i] = results[i];
        }";
    let args = ["buffer:char4:zeros=19", "char4:-128,127,-7,90", "char4:3,-2,5,-128"];
    let flags = ["-int8=0"];
    assert!(!dump(source, &flags, Stage::Assembly).contains("Int8"));
    assert_eq!(
        launch(&compile(source, &flags), &[1], &args),
        launch(&compile(source, &[]), &[1], &args)
    );
}

#[test]
fn neighbours_write_single_bytes_without_narrow_storage() {
    let source = "kernel void k(global uchar *out) { out[get_local_id(0)] += get_local_id(0); }";
    for mode in MODES {
        let words = compile(source, &[mode, &NO_NARROW_STORAGE].concat());
        let out = launch(&words, &[8], &["buffer:uchar:1,1,1,1,255,255,255,255"]);
        assert_eq!(out, "out: 1 2 3 4 3 4 5 6");
    }
}

#[test]
fn high_products_can_avoid_extended_multiplication() {
    let source = "kernel void k(global long *out, long a, long b) {
        out[0] = mul_hi(a, b);
        out[1] = mul_hi((ulong)a, (ulong)b);
        out[2] = mul_hi((int)a, (int)b);
        out[3] = mul_hi((uint)a, (uint)b);
    }";
    let (a, b) = (-0x1234_5678_1abc_def1_i64, 0x7edc_ba98_f654_3211_i64);
    let flags = ["-hack-mul-extended"];
    assert!(!dump(source, &flags, Stage::Assembly).contains("MulExtended"));
    let args = ["buffer:long:zeros=4", &format!("long:{a}"), &format!("long:{b}")];
    let expected = format!(
        "out: {} {} {} {}",
        (i128::from(a) * i128::from(b)) >> 64,
        ((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64,
        (i64::from(a as i32) * i64::from(b as i32)) >> 32,
        (u64::from(a as u32) * u64::from(b as u32)) >> 32,
    );
    assert_eq!(launch(&compile(source, &flags), &[1], &args), expected);
}

#[test]
fn float_controls_are_set_for_the_widths_in_use() {
    let source = "kernel void k(global float *x, global double *y) { *x *= 3; *y *= 3; }";
    let flags = ["-rounding-mode-rte=16,32", "-denorm-preserve=64", "-denorm-flush-to-zero=32"];
    let assembly = dump(source, &flags, Stage::Assembly);
    let modes = assembly.lines().filter(|line| line.contains("OpExecutionMode"));
    let modes: Vec<String> =
        modes.map(|line| line.split_whitespace().skip(2).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(modes, ["RoundingModeRTE 32", "DenormPreserve 64", "DenormFlushToZero 32"]);
}

//! The polyhedral passes: what they say that they did, and that results stay the same.

use expect_test::{Expect, expect};
use querk_db::Stage;
use querk_interp::Dispatch;
use querk_run::Arg;
use querk_testkit::{Case, check_passes, test_arguments, test_data};

use crate::support::{MODES, check_run, compile, dump, launch, lower};

/// The arguments are three buffers of 100 small numbers, and 9 for `n`.
#[track_caller]
fn check(qualifier: &str, body: &str, expected: Expect) {
    let params = ["a", "b", "c"].map(|name| format!("global float *{qualifier} {name}")).join(", ");
    let source = format!("kernel void k({params}, int n) {{\n{body}\n}}");
    expected.assert_eq(&dump(&source, &[], Stage::Remarks));
    let [a, b, c] = [3, 5, 7].map(|period| {
        let numbers: Vec<String> = (0..100).map(|at| (at % period).to_string()).collect();
        format!("buffer:float:{}", numbers.join(","))
    });
    let [transformed, plain] = ["-O", "-fno-polyhedral"].map(|flag| compile(&source, &[flag]));
    let launches = [[&*a, &b, &c, "int:9"], [&a, "same:0", "same:0", "int:9"]];
    for args in &launches[..if qualifier.is_empty() { 2 } else { 1 }] {
        assert_eq!(launch(&transformed, &[1], args), launch(&plain, &[1], args));
    }
}

#[test]
fn an_accumulator_stays_in_a_register() {
    let body = "for (int k = 0; k < n; k++) c[4] += a[k] * b[k * n];";
    check(
        "restrict",
        body,
        expect![[r#"
            test.cl:2:1: remark[unrolling]: unrolled four times
            test.cl:2:29: remark[registers]: kept in a register, and stored after the loop
        "#]],
    );
    check(
        "",
        body,
        expect![[r#"
            test.cl:2:1: remark[unrolling]: unrolled four times
            test.cl:2:29: remark[registers]: kept in a register; loads that may alias it are checked, which `restrict` would save
        "#]],
    );
    check(
        "",
        "for (int k = 0; k < n; k++) { b[2] += a[k]; c[2] -= a[k] * a[n]; }",
        expect![[r#"
            test.cl:2:1: remark[unrolling]: unrolled four times
            test.cl:2:31: remark[registers]: kept in a register; loads that may alias it are checked, which `restrict` would save
            test.cl:2:45: remark[registers]: kept in a register; loads that may alias it are checked, which `restrict` would save
            test.cl:2:60: remark[registers]: loaded once, before the loop
        "#]],
    );
    check(
        "",
        "for (int k = 0; k < n; k++) c[1] += ((global uchar *)a)[k];",
        expect![[r#"
            test.cl:2:1: remark[unrolling]: unrolled four times
            test.cl:2:29: remark[registers]: kept in a register, but stored each time, since other loads may read it
        "#]],
    );
    check(
        "",
        "for (int k = 1; k < n; k++) c[k] -= c[0];",
        expect![[r#"
            test.cl:2:37: remark[registers]: loaded once, before the loop
        "#]],
    );
    check(
        "",
        "for (int k = 0; k < n; k++) { c[3] += 1; a[k] = 2; }",
        expect![[r#"
            test.cl:2:31: missed[registers]: another store in the loop may change this element
        "#]],
    );
}

#[test]
fn a_loop_that_does_not_run_stores_nothing() {
    let source = "kernel void k(global int *c, global int *a, int n) {
        int id = get_global_id(0);
        for (int i = 0; i < n * id; i++) c[0] += a[i];
    }";
    check_run(source, &[2], &["buffer:int:1", "buffer:int:1,1,5", "int:3"], "c: 8");
}

#[test]
fn loops_are_fused() {
    let body = |read: &str| {
        format!(
            "for (int i = 0; i < n; i++) b[i] = a[i] * 2;
for (int i = 0; i < n; i++) c[i] = b[{read}] + 1;"
        )
    };
    check(
        "restrict",
        &body("i"),
        expect![[r#"
            test.cl:3:1: remark[fusion]: fused with the loop before it
            test.cl:3:1: remark[unrolling]: unrolled four times
        "#]],
    );
    check(
        "restrict",
        &body("i + 1"),
        expect![[r#"
            test.cl:2:1: remark[unrolling]: unrolled four times
            test.cl:3:1: missed[fusion]: a dependence may forbid it
            test.cl:3:1: remark[unrolling]: unrolled four times
        "#]],
    );
    check(
        "",
        &body("i"),
        expect![[r#"
            test.cl:3:1: missed[fusion]: two pointers may alias; `restrict` would rule that out
        "#]],
    );
}

#[test]
fn loops_are_interchanged() {
    let body = |value: &str| {
        format!("for (int j = 1; j < n; j++) for (int i = 0; i < 8; i++) c[i * n + j] = {value};")
    };
    check(
        "restrict",
        &body("a[i * n + j] + c[i * n + j - 1]"),
        expect![[r#"
            test.cl:2:1: remark[interchange]: swapped with its inner loop, for shorter strides
            test.cl:2:1: remark[unrolling]: unrolled four times
        "#]],
    );
    check(
        "restrict",
        &body("c[(i + 1) * n + j - 1]"),
        expect![[r#"
        test.cl:2:1: missed[interchange]: a dependence may forbid it
    "#]],
    );
}

#[test]
fn outer_iterations_are_jammed() {
    let body =
        "for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) c[i] += a[i * n + k] * b[k];";
    check(
        "restrict",
        body,
        expect![[r#"
            test.cl:2:1: remark[unroll-and-jam]: four iterations share one pass of the inner loop
            test.cl:2:29: remark[unrolling]: unrolled four times
            test.cl:2:57: remark[registers]: kept in a register, and stored after the loop
        "#]],
    );
    check(
        "",
        body,
        expect![[r#"
            test.cl:2:1: missed[unroll-and-jam]: two pointers may alias; `restrict` would rule that out
            test.cl:2:29: remark[unrolling]: unrolled four times
            test.cl:2:57: remark[registers]: kept in a register; loads that may alias it are checked, which `restrict` would save
        "#]],
    );
}

#[test]
fn a_range_is_split_at_its_guards() {
    let body = "for (int i = 0; i < n; i++) { if (i > 1) b[i] = 1; c[i] = a[clamp(i - 2, 0, 5)]; }";
    check(
        "",
        body,
        expect![[r#"
            test.cl:2:1: remark[splitting]: split, so that its middle part has no guard or clamp on the counter
        "#]],
    );
}

#[test]
fn idle_barriers_and_dead_stores_go() {
    let source = "kernel void k(global int *restrict out, global int *in, local int *t) {
        int id = get_local_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = 77;
        t[id] = in[id];
        out[id] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] += t[1 - id];
        barrier(CLK_LOCAL_MEM_FENCE);
    }";
    let ir = dump(source, &[], Stage::Ir);
    assert_eq!((ir.matches("barrier").count(), ir.contains("77")), (1, false), "{ir}");
    check_run(source, &[2], &["buffer:int:zeros=2", "buffer:int:3,4", "local:8"], "out: 5 4");
}

#[test]
fn awkward_loops_give_their_recorded_words() {
    for name in
        ["fusion_of_wrapped_subscript", "interchange_of_empty_nest", "not_equal_test_with_and"]
    {
        let case = Case::load(&test_data().join(format!("loops/{name}.cl"))).unwrap();
        // The interpreter goes first, since it can stop a loop that does not end.
        let dispatch = Dispatch { max_steps: 1_000_000, ..Dispatch::linear(1, 1) };
        let lowered = lower(&case.source, &[]).unwrap();
        assert_eq!(check_passes(&lowered, dispatch, vec![test_arguments(64)]).unwrap().launches, 1);
        for mode in MODES {
            case.check(&compile(&case.source, mode)).unwrap();
        }
    }
}

/// Each body breaks one fact that a pass might take for granted. `n` is 9, `zero` is 0, and the
/// global id is just above 2^31.
#[test]
fn no_pass_relies_on_a_fact_that_is_not_proven() {
    for body in [
        // The counter starts beyond the value that would end the loop, or steps over it.
        "for (int i = 5; i != zero + 2 && i < n; i++) a[zero + 7] += a[i];",
        "for (int i = 0; i != zero + 3; i += 2) { if (i > n) break; a[zero + 6] += a[i]; }",
        // A product that wraps is not undone by a division.
        "for (uint i = 0; i < n * 500; i++) a[i * 1000000 / 1000000] = i;
         for (uint i = 0; i < n * 500; i++) b[0] += a[i * 1000000 / 1000000];",
        // An id may be negative when it is read as signed.
        "for (int i = 0; i < n; i++) { a[3] += 1; if ((int)get_global_id(0) < 0) a[i] *= 2; }",
        // The inner loop would not end, but is never reached.
        "for (int i = 0; i < zero; i++) for (uint j = 0; j != zero + 1; j += 2) a[j & 7] += b[j * n + i];",
        // A sum overflows only in iterations that do not compute it.
        "for (int i = 0; i < 40; i++) if (i < 2) if (i + (INT_MAX - 1) > n) a[i] = 1;",
    ] {
        let source = format!(
            "kernel void k(global uint *restrict a, global uint *restrict b, int n, int zero) {{ {body} }}"
        );
        let numbers = Arg::buffer_of_words(&Vec::from_iter(1..5000));
        let [n, zero] = [9u32, 0].map(|it| Arg::Value(it.to_le_bytes().into()));
        let dispatch =
            Dispatch { offset: [1 << 31, 0, 0], max_steps: 1_000_000, ..Dispatch::linear(1, 1) };
        let launches = vec![vec![numbers.clone(), numbers, n, zero]];
        let tally = check_passes(&lower(&source, &[]).unwrap(), dispatch, launches);
        assert_eq!(tally.unwrap_or_else(|error| panic!("{body}\n{error:#}")).launches, 1, "{body}");
    }
}

//! Control flow at sizes that generated programs do not reach.

use querk_db::Stage;

use crate::support::{check_run, compile, dump, launch, try_compile};

#[test]
fn plain_inline_functions_are_always_callable() {
    check_run(
        "inline int triple(int x) { return 3 * x; }
         kernel void inner(global int *p) { *p = triple(*p); }
         kernel void k(global int *p) { inner(p); inner(p); }",
        &[1],
        &["buffer:int:2"],
        "p: 18",
    );
}

#[test]
fn a_loop_step_may_call_a_function_that_loops_and_returns_early() {
    check_run(
        "int next_odd_multiple(int from, int of) {
             for (int n = from + 1;; n++) switch (n % of) { case 0: if (n & 1) return n; }
         }
         kernel void k(global int *out) {
             for (int n = 0, count = 0; n < 20; n = next_odd_multiple(n, 3)) {
                 if (n == 9) continue;
                 out[count++] = n;
             }
         }",
        &[1],
        &["buffer:int:zeros=3"],
        "out: 0 3 15",
    );
}

#[test]
fn a_continue_crosses_at_most_one_switch_at_a_time() {
    let source = "kernel void k(global int *p) {
        for (int i = 0; i < 4; i++) {
            switch (p[i]) {
            case 0: switch (i) { case 1: continue; case 2: p[i] = 5; }
            case 1: p[i] += 10;
            }
            p[i] += 100;
        }
    }";
    check_run(source, &[1], &["buffer:int:0,0,0,2"], "p: 110 0 115 102");
    // The inner switch hands over a flag, so the outer one is followed by no test of its own.
    let text = dump(source, &[], Stage::Assembly);
    assert_eq!(text.matches("OpIEqual").count(), 1, "{text}");
}

fn doubling_calls(levels: u32, params: &str, args: &str) -> String {
    let level =
        |at| format!("int f{at}({params}) {{ return f{0}({args}) + f{0}({args}); }}\n", at - 1);
    format!("int f0({params}) {{ return ++*p; }}\n{}", (1..=levels).map(level).collect::<String>())
}

#[test]
fn inlining_has_a_budget() {
    let source =
        doubling_calls(40, "global int *p", "p") + "kernel void k(global int *p) { f40(p); }";
    assert!(compile(&source, &[]).len() < 20_000);
    let source =
        doubling_calls(8, "global int *p", "p") + "kernel void k(global int *p) { f8(p); }";
    assert_eq!(launch(&compile(&source, &[]), &[1], &["buffer:int:0"]), "p: 256");
}

#[test]
fn calls_nest_only_so_deep() {
    let level = |at| format!("int f{at}(int x) {{ return f{}(x) + 1; }}\n", at - 1);
    let source = |depth: u32| {
        let chain: String = (1..=depth).map(level).collect();
        format!(
            "int f0(int x) {{ return x; }}\n{chain}kernel void k(global int *p) {{ *p = f{depth}(*p); }}"
        )
    };
    assert_eq!(launch(&compile(&source(900), &[]), &[1], &["buffer:int:1"]), "p: 901");
    assert!(try_compile(&source(1100), &[]).unwrap_err().contains("limit-exceeded"));
}

/// Each `goto` leaves another number of blocks, and those for far labels leave each stop together.
#[test]
fn jumps_to_many_labels_keep_their_own_values() {
    const LABELS: i32 = 12;
    let jump = |n| format!("whole += {n}; real *= 2; if (id == {n}) goto label{n};");
    let target =
        |n| format!("label{n}: whole = whole * 3 + {n}; real += 1; if (id == 20 + {n}) return;");
    let jumps: String = (0..LABELS).map(jump).collect();
    let targets: String = (0..LABELS).map(target).collect();
    let source = format!(
        "kernel void k(global int *out) {{
             int id = get_global_id(0), whole = out[id];
             float real = id;
             {jumps} {targets}
             out[id] = whole + (int)real;
         }}"
    );
    let result = |id: i32| {
        let (made, first) = if id < LABELS { (id + 1, id) } else { (LABELS, 0) };
        let whole = (first..LABELS).fold((0..made).sum(), |whole: i32, n| whole * 3 + n);
        format!(" {}", whole + (id << made) + LABELS - first)
    };
    let expected: String = (0..=LABELS).map(result).collect();
    check_run(&source, &[13], &["buffer:int:zeros=13"], &format!("out:{expected}"));
}

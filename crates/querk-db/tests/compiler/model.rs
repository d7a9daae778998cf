//! `--emit loops` and `--emit scops`.

mod enumeration;

use expect_test::{Expect, expect};
use querk_db::Stage;

use crate::support::{dump, open};

#[track_caller]
fn check(stage: Stage, source: &str, expected: Expect) {
    expected.assert_eq(&dump(source, &["-O0"], stage));
}

/// The report on the parts, less the lines that start with any of `hidden` and those under them.
fn abridged(report: &str, hidden: &[&str]) -> String {
    let mut lines = report.lines().map(str::trim);
    let mut text = String::new();
    while let Some(line) = lines.next() {
        if hidden.iter().any(|start| line.starts_with(start)) {
            lines.next();
        } else if line != "}" {
            text += &format!("{line}\n");
        }
    }
    text
}

#[test]
fn loops_have_counters_trip_counts_and_uniformity() {
    let source = "
kernel void k(global float *a, local float *t, int n) {
    uint id = get_local_id(0);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < s) t[id] += t[id + s];
    }
    for (int s = 1; s < 64; s *= 2) a[s] = 0;
    for (int i = 1; i < n - 1; i++)
        for (int j = i; j >= 0; j -= 2) a[i] += a[j];
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) a[i] = 1;
    int k = 0;
    do a[k] = 2; while (++k != 10);
    for (int i = 0; i < 8; i++) if (a[id + i] > 0) break; else a[i] = 3;
    while (a[0] > 0) a[0] -= 1;
}";
    check(
        Stage::Loops,
        source,
        expect![[r#"
        function k
          loop at test.cl:4:5
            trips: about log2(local_size0 >> 1); the same for a work-group
            i0 starts at local_size0 >> 1 and halves, within 0..=32768; the same for a work-group
          loop at test.cl:8:5
            trips: 6; the same for the launch
            i0 starts at 1 and doubles, at least 1; the same for the launch
          loop at test.cl:9:5
            trips: n - 2; the same for the launch
            i0 starts at 1 and adds 1, at least 1; the same for the launch
            loop at test.cl:10:9
              trips: ceil((i0 + 1) / 2); the same for the launch
              i1 starts at i0 and adds -2, at least -2; the same for the launch
          loop at test.cl:11:5
            trips: ceil((n - global_id0) / global_size0); varies by work-item
            i0 starts at global_id0 and adds global_size0; varies by work-item
          loop at test.cl:13:5
            trips: 10; the same for the launch
            i0 starts at 0 and adds 1, within 0..=9; the same for the launch
          loop at test.cl:14:5
            trips: at most 8; varies by work-item
            i0 starts at 0 and adds 1, within 0..=8; the same for the launch
          loop at test.cl:15:5
            trips: unknown; the same for a work-group
    "#]],
    );
}

#[test]
fn a_matrix_product_is_delinearised() {
    let source = "
kernel void k(global float *restrict a, global float *b, global float *c, int m, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (j >= n) return;
    for (int k = 0; k < m; k++) c[i * n + j] += a[i * m + k] * b[k * n + j];
}";
    check(
        Stage::Scops,
        source,
        expect![[r#"
        Function: k
        SCoP at test.cl:5:49 {
            Context: [n, m] -> { : }
            Arrays {
                MemRef_a[*][m]; // Element size 4
                MemRef_b[*][n]; // Element size 4
                MemRef_c[*][n]; // Element size 4
            }
            Statements {
                Stmt0 at test.cl:5:33
                    Domain :=
                        [n, m] -> { Stmt0[global_id0, global_id1, i0] : 0 <= global_id0 < n and global_id1 >= 0 and 0 <= i0 < m };
                    Schedule :=
                        [n, m] -> { Stmt0[global_id0, global_id1, i0] -> [0, i0, 0] };
                    ReadAccess := [Reduction Type: NONE] [Scalar: 0]
                        [n, m] -> { Stmt0[global_id0, global_id1, i0] -> MemRef_a[global_id1, i0] };
                    ReadAccess := [Reduction Type: NONE] [Scalar: 0]
                        [n, m] -> { Stmt0[global_id0, global_id1, i0] -> MemRef_b[i0, global_id0] };
                    ReadAccess := [Reduction Type: +] [Scalar: 0]
                        [n, m] -> { Stmt0[global_id0, global_id1, i0] -> MemRef_c[global_id1, global_id0] };
                    MustWriteAccess := [Reduction Type: +] [Scalar: 0]
                        [n, m] -> { Stmt0[global_id0, global_id1, i0] -> MemRef_c[global_id1, global_id0] };
            }
            Dependences {
                anti: Stmt0 -> Stmt0 if MemRef_b aliases MemRef_c, carried by i0
                anti: Stmt0 -> Stmt0 on MemRef_c, carried by i0
                flow: Stmt0 -> Stmt0 if MemRef_c aliases MemRef_b, carried by i0
                flow: Stmt0 -> Stmt0 on MemRef_c, carried by i0
                output: Stmt0 -> Stmt0 on MemRef_c, carried by i0
            }
        }
    "#]],
    );
}

#[test]
fn scalars_barriers_and_data_are_modelled() {
    let source = "
kernel void k(global int *restrict at, global float *restrict out, local float *t) {
    float sum = 0;
    for (int i = 2; i < 9; i++) {
        t[i] = t[i - 2];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (at[i / 4] > 0) out[at[i]] = 1;
        sum += t[0];
    }
    t[20] = sum;
}";
    expect![[r#"
        Function: k
        SCoP at test.cl:4:5 {
        Context: { : }
        Arrays {
        MemRef_t[*]; // Element size 4
        MemRef_at[*]; // Element size 4
        MemRef_out[*]; // Element size 4
        Statements {
        Stmt0 at test.cl:4:5
        Domain :=
        { Stmt0[] };
        MustWriteAccess := [Reduction Type: NONE] [Scalar: 1]
        { Stmt0[] -> MemRef_v7[] };
        Stmt1 at test.cl:5:9
        Domain :=
        { Stmt1[i0] : 0 <= i0 <= 6 };
        ReadAccess := [Reduction Type: NONE] [Scalar: 0]
        { Stmt1[i0] -> MemRef_t[i0] };
        MustWriteAccess := [Reduction Type: NONE] [Scalar: 0]
        { Stmt1[i0] -> MemRef_t[i0 + 2] };
        Stmt2 at test.cl:6:9 [Barrier]
        Domain :=
        { Stmt2[i0] : 0 <= i0 <= 6 };
        Stmt3 at test.cl:7:13
        Domain :=
        { Stmt3[i0] : 0 <= i0 <= 6 };
        ReadAccess := [Reduction Type: NONE] [Scalar: 0]
        { Stmt3[i0] -> MemRef_at[floor((i0 + 2)/4)] };
        Stmt4 at test.cl:7:28
        Domain := [Over-approximated]
        { Stmt4[i0] : 0 <= i0 <= 6 };
        ReadAccess := [Reduction Type: NONE] [Scalar: 0]
        { Stmt4[i0] -> MemRef_at[i0 + 2] };
        MayWriteAccess := [Reduction Type: NONE] [Scalar: 0]
        { Stmt4[i0] -> MemRef_out[o0] };
        Stmt5 at test.cl:8:16
        Domain :=
        { Stmt5[i0] : 0 <= i0 <= 6 };
        ReadAccess := [Reduction Type: NONE] [Scalar: 0]
        { Stmt5[i0] -> MemRef_t[0] };
        ReadAccess := [Reduction Type: +] [Scalar: 1]
        { Stmt5[i0] -> MemRef_v7[] };
        MustWriteAccess := [Reduction Type: +] [Scalar: 1]
        { Stmt5[i0] -> MemRef_v7[] };
        Stmt6 at test.cl:10:5
        Domain :=
        { Stmt6[] };
        MustWriteAccess := [Reduction Type: NONE] [Scalar: 0]
        { Stmt6[] -> MemRef_t[20] };
        ReadAccess := [Reduction Type: NONE] [Scalar: 1]
        { Stmt6[] -> MemRef_v7[] };
        Dependences {
        flow: Stmt0 -> Stmt5 on MemRef_v7
        flow: Stmt0 -> Stmt6 on MemRef_v7
        flow: Stmt1 -> Stmt1 on MemRef_t, carried by i0 at distance 2
        output: Stmt4 -> Stmt4 on MemRef_out, carried by i0
        flow: Stmt5 -> Stmt5 on MemRef_v7, carried by i0 at distance 1
        flow: Stmt5 -> Stmt6 on MemRef_v7
    "#]]
    .assert_eq(&abridged(&dump(source, &["-O0"], Stage::Scops), &["Schedule"]));
}

#[test]
fn each_loop_that_is_left_out_has_a_reason() {
    let source = "
void clear(global int *a) { *a = 0; }
kernel void k(global int *a, int n) {
    for (int s = 1; s < n; s *= 2) a[s] = 0;
    for (int i = 0; i < n; i += n / 8) a[i] = 1;
    for (int i = 0; i < n; i++) clear(a + i);
    for (int i = 0; i < n; i++)
        for (int j = 0, end = a[i]; j < end; j++) a[j] = exp((float)j);
    for (int i = 0; i < n; i++)
        while (a[i] > 0) a[i]--;
}";
    let report = dump(source, &["-O0"], Stage::Scops);
    let reasons: Vec<_> = report.lines().filter(|line| line.starts_with("Loop")).collect();
    expect![[r#"
        Loop at test.cl:4:5 is left out: its counter is multiplied or divided
        Loop at test.cl:5:5 is left out: its counter's step is not a constant
        Loop at test.cl:6:5 is left out: it makes a call that may touch memory (see test.cl:6:33)
        Loop at test.cl:7:5 is left out: an inner loop's bound is not affine in its counter (see test.cl:8:9)
        Loop at test.cl:9:5 is left out: it holds a loop that is left out (see test.cl:10:9)
        Loop at test.cl:10:9 is left out: no test of a counter against a fixed bound ends it"#]].assert_eq(&reasons.join("\n"));
}

#[test]
fn a_statement_that_an_edit_kills_leaves_no_trace() {
    let source = |stored: &str| {
        format!(
            "
kernel void k(global float *restrict levels, global float *restrict floors, global float *out) {{
    for (int band = 0; out[band] > 0; band++)
        for (int i = 0; i < 20; i++) {{
            float quietest = -30;
            if (8 * band + i + 1 < 40) quietest = fmin(levels[8 * band + i + 1], floors[i]);
            out[i] = {stored};
        }}
}}"
        )
    };
    let (mut db, unit) = open(&source("quietest"), &["-O0"]);
    let live = db.dump(unit, Stage::Scops).output.unwrap();
    assert!(live.contains("MemRef_levels[8p_0 + i0 + 1]"), "{live}");
    assert!(live.contains("0 <= i0 <= 19 and i0 <= -8p_0 + 38"), "{live}");

    db.set_text("test.cl", source("floors[0]"));
    let dead = db.dump(unit, Stage::Scops).output.unwrap();
    assert!(!dead.contains("levels") && !dead.contains("floors[i0]"), "{dead}");
    assert!(dead.contains("-> MemRef_out[i0]"), "{dead}");
    assert_eq!(dead, dump(&source("floors[0]"), &["-O0"], Stage::Scops));
}

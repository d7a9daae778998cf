//! Races, divergent barriers and bad accesses.

mod generated;
mod kinds;
mod labelled;
mod launches;
mod proofs;
mod subtle;

use expect_test::expect;
use querk_db::{Database, Diagnostic, Options};

fn diagnostics(source: &str, options: &Options) -> (Database, Vec<Diagnostic>) {
    let mut db = Database::new();
    db.set_text("test.cl", source);
    let diagnostics = db.check(db.unit("test.cl", options));
    (db, diagnostics)
}

fn codes(source: &str, options: &Options) -> Vec<&'static str> {
    diagnostics(source, options).1.iter().map(|diagnostic| diagnostic.code).collect()
}

const REDUCTION: &str = "
void halve(local float *tile, int s) {
    int id = get_local_id(0);
    if (id < s) tile[id] += tile[id + s];
}
kernel void sum(global float *data) {
    local float tile[64];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 32; s > 0; s /= 2) {
        halve(tile, s);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (get_local_id(0) == 0) data[get_global_id(0)] = tile[0];
}";

#[test]
fn a_race_marks_both_places_the_calls_and_a_barrier_with_the_wrong_fence() {
    let (db, found) = diagnostics(REDUCTION, &Options::default());
    let rendered: Vec<String> = found.iter().map(|it| it.render(&db, false) + "\n").collect();
    expect![[r#"
        warning[data-race]: work-item 0 reads `tile[1]` here while work-item 1 writes it there, when `s` = 1 (assuming 128 work-items in groups of 64)
          --> test.cl:4:29
           |
         4 |     if (id < s) tile[id] += tile[id + s];
           |                             ^^^^^^^^^^^^
           |
        note: called from here
          --> test.cl:11:9
           |
        11 |         halve(tile, s);
           |         --------------
        note: work-item 1 writes `tile[1]` here, when `s` = 32
          --> test.cl:4:17
           |
         4 |     if (id < s) tile[id] += tile[id + s];
           |                 --------
        note: this barrier lacks `CLK_LOCAL_MEM_FENCE`
          --> test.cl:12:9
           |
        12 |         barrier(CLK_GLOBAL_MEM_FENCE);
           |         -----------------------------
    "#]].assert_eq(&rendered.concat());
}

#[test]
fn optimisation_flags_and_the_pointer_size_change_no_finding() {
    let messages = |flags: &[&str]| {
        let (_, found) = diagnostics(REDUCTION, &Options::from_flags(flags, "").unwrap());
        found.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(messages(&[]).len(), 1);
    for flag in ["-O0", "-Os", "-fno-polyhedral", "-cl-fast-relaxed-math", "-arch=spir64"] {
        assert_eq!(messages(&[flag]), messages(&[]), "{flag}");
    }
}

#[test]
fn a_finding_never_stops_a_compile() {
    crate::support::compile(REDUCTION, &["-Werror"]);
}

#[test]
fn an_error_in_one_function_leaves_the_other_kernels_checked() {
    let source = format!("kernel void broken(global int *p) {{ *p = missing; }}\n{REDUCTION}");
    assert_eq!(codes(&source, &Options::default()), ["undeclared-name", "data-race"]);
}

#[test]
fn a_comment_allows_one_code_on_its_line_or_the_next() {
    let with = |above: &str, behind: &str| {
        let source = format!(
            "kernel void k(global int *a) {{\r\n{above}\r\n a[0] += get_global_id(0); {behind}\r\n}}"
        );
        codes(&source, &Options::default())
    };
    assert_eq!(with("", ""), ["data-race"]);
    assert!(with("// querk: allow(data-race)", "").is_empty());
    assert!(with("", "/* querk: allow(out-of-bounds, data-race) */").is_empty());
    assert_eq!(with("", "// querk: allow(out-of-bounds)"), ["data-race"]);
    assert_eq!(with("; // querk: allow(data-race)", ""), ["data-race"]);
}

#[test]
fn elements_are_named_as_the_source_would() {
    let source = "
        typedef struct { float weight; int cells[4]; } Bin;
        constant int table[2][3] = {{0}};
        kernel void k(global Bin *bins, global int *out) {
            local Bin shared[2];
            shared[1].cells[2] = get_local_id(0);
            bins[3].weight += 1;
            for (int i = 0; i <= 3; i++) out[get_global_id(0)] += table[1][i];
        }";
    let options = Options::default().with_global_size([8, 1, 1]).with_local_size([8, 1, 1]);
    let messages: Vec<String> =
        diagnostics(source, &options).1.iter().map(|it| format!("{}\n", it.message)).collect();
    expect![[r#"
        work-item 1 writes `shared[1].cells[2]` here while work-item 0 writes another value to it
        work-item 1 reads `bins[3].weight` here while work-item 0 writes it
        work-item 0 reads `table[2][0]`, but `table` has 2 × 3 elements, when `i` = 3
    "#]]
    .assert_eq(&messages.concat());
}

#[test]
fn the_solver_finds_groups_that_meet_far_apart_in_a_large_launch() {
    let source = "kernel void k(global int *a) { int i = get_global_id(0); a[i] = a[i + 100000]; }";
    let launch =
        |size| Options::default().with_global_size([size, 1, 1]).with_local_size([50, 1, 1]);
    assert_eq!(codes(source, &launch(1_000_000)), ["data-race"]);
    assert_eq!(codes(source, &launch(100_000).with_proofs()), ["race-free"]);
}

#[test]
fn llvm_ir_is_checked_too() {
    let text = "
        target triple = \"spir64\"
        declare spir_func i64 @_Z13get_global_idj(i32)
        define spir_kernel void @k(ptr addrspace(1) %out) {
            %id = call spir_func i64 @_Z13get_global_idj(i32 0)
            store i64 %id, ptr addrspace(1) %out, align 8
            ret void
        }";
    assert_eq!(codes(text, &Options::from_flags(&["-x", "ir"], "").unwrap()), ["data-race"]);
}

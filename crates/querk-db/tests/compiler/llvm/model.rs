//! The polyhedral model of functions that are not kernels.

use expect_test::expect;
use querk_db::Stage;

use crate::support::{open, rendered};

/// The `beyond` block only compares, and nothing uses its answer.
const WINDOW: &str = "
    @curve = external constant [40 x float]
    @floor = external global float
    define void @fill(i64 %row) {
    entry:
        %window = alloca [24 x float], align 4
        %start = shl nsw i64 %row, 3
        br label %head
    head:
        %i = phi i64 [ 0, %entry ], [ %next, %join ]
        %index = add nsw i64 %start, %i
        %inside = icmp slt i64 %index, 40
        br i1 %inside, label %within, label %beyond
    within:
        %from = getelementptr inbounds [40 x float], ptr @curve, i64 0, i64 %index
        %sample = load float, ptr %from, align 4
        br label %join
    beyond:
        %lowest = load float, ptr @floor, align 4
        %unused = fcmp olt float %lowest, undef
        br label %join
    join:
        %chosen = phi float [ %sample, %within ], [ 0.0, %beyond ]
        %to = getelementptr inbounds [24 x float], ptr %window, i64 0, i64 %i
        store float %chosen, ptr %to, align 4
        %next = add nuw nsw i64 %i, 1
        %last = icmp eq i64 %next, 24
        br i1 %last, label %end, label %head
    end:
        ret void
    }";

#[test]
fn a_statement_that_an_edit_kills_is_absent_with_its_array() {
    let (mut db, unit) = open(WINDOW, &["-x", "ir", "-O0"]);
    expect![[r#"
        Function: fill
        SCoP at test.cl:16:9 {
            Context: [row] -> { : }
            Arrays {
                MemRef_curve[*]; // Element size 4
                MemRef_window[*]; // Element size 4
            }
            Statements {
                Stmt0 at test.cl:16:9
                    Domain :=
                        [row] -> { Stmt0[i0] : 0 <= i0 <= 23 and i0 <= -8row + 39 };
                    Schedule :=
                        [row] -> { Stmt0[i0] -> [0, i0, 0] };
                    ReadAccess := [Reduction Type: NONE] [Scalar: 0]
                        [row] -> { Stmt0[i0] -> MemRef_curve[8row + i0] };
                    MustWriteAccess := [Reduction Type: NONE] [Scalar: 1]
                        [row] -> { Stmt0[i0] -> MemRef_v18[] };
                Stmt1 at test.cl:8:9
                    Domain :=
                        [row] -> { Stmt1[i0] : 0 <= i0 <= 23 and i0 >= -8row + 40 };
                    Schedule :=
                        [row] -> { Stmt1[i0] -> [0, i0, 1] };
                    MustWriteAccess := [Reduction Type: NONE] [Scalar: 1]
                        [row] -> { Stmt1[i0] -> MemRef_v18[] };
                Stmt2 at test.cl:25:9
                    Domain :=
                        [row] -> { Stmt2[i0] : 0 <= i0 <= 23 };
                    Schedule :=
                        [row] -> { Stmt2[i0] -> [0, i0, 2] };
                    MustWriteAccess := [Reduction Type: NONE] [Scalar: 0]
                        [row] -> { Stmt2[i0] -> MemRef_window[i0] };
                    ReadAccess := [Reduction Type: NONE] [Scalar: 1]
                        [row] -> { Stmt2[i0] -> MemRef_v18[] };
            }
            Dependences {
                flow: Stmt0 -> Stmt2 on MemRef_v18
                flow: Stmt1 -> Stmt2 on MemRef_v18
            }
        }
    "#]]
    .assert_eq(&db.dump(unit, Stage::Scops).output.unwrap());

    db.set_text("test.cl", WINDOW.replace("store float %chosen", "store float 1.0"));
    expect![[r#"
        Function: fill
        SCoP at test.cl:25:9 {
            Context: { : }
            Arrays {
                MemRef_window[*]; // Element size 4
            }
            Statements {
                Stmt0 at test.cl:25:9
                    Domain :=
                        { Stmt0[i0] : 0 <= i0 <= 23 };
                    Schedule :=
                        { Stmt0[i0] -> [0, i0, 0] };
                    MustWriteAccess := [Reduction Type: NONE] [Scalar: 0]
                        { Stmt0[i0] -> MemRef_window[i0] };
            }
            Dependences {
            }
        }
    "#]]
    .assert_eq(&db.dump(unit, Stage::Scops).output.unwrap());
}

#[test]
fn a_live_block_keeps_the_loads_that_it_uses_unless_optimised() {
    let text = WINDOW
        .replace("%inside = icmp", "%least = load float, ptr @floor, align 4\n%inside = icmp")
        .replace("%from, align 4", "%from, align 4\n%idle = fcmp olt float %sample, %least")
        .replace("ptr %window", "ptr @curve");
    let reads_floor = |text: &str, level| {
        let (db, unit) = open(text, &["-x", "ir", level]);
        db.dump(unit, Stage::Scops).output.unwrap().contains("-> MemRef_floor[0]")
    };
    assert!(reads_floor(&text, "-O0"));
    assert!(!reads_floor(&text, "-O"));
    assert!(!reads_floor(&text.replace("store float %chosen", "store float 1.0"), "-O0"));
}

#[test]
fn recursion_and_undefined_functions_do_not_stop_the_analysis() {
    let text = "
        declare void @elsewhere(i32)
        define void @again(ptr %p, i32 %n) {
        entry:
            call void @elsewhere(i32 %n)
            call void @again(ptr %p, i32 %n)
            br label %loop
        loop:
            %i = phi i32 [ 0, %entry ], [ %next, %loop ]
            %to = getelementptr inbounds i32, ptr %p, i32 %i
            store i32 %n, ptr %to, align 4
            %next = add nsw i32 %i, 1
            %more = icmp slt i32 %next, 100
            br i1 %more, label %loop, label %end
        end:
            ret void
        }";
    let (db, unit) = open(text, &["-x", "ir"]);
    let loops = db.dump(unit, Stage::Loops);
    assert_eq!(rendered(&db, &loops), "");
    expect![[r#"
        function again
          loop at test.cl:7:13
            trips: 100; the same for the launch
            i0 starts at 0 and adds 1, within 0..=99; the same for the launch
    "#]]
    .assert_eq(&loops.output.unwrap());
}

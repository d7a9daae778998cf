//! A line that should have a warning says so in a comment, and no other line may have one.

use querk_db::{Diagnostic, Severity};

use crate::support::open;

#[track_caller]
fn check(flags: &[&str], source: &str) {
    let (db, unit) = open(source, flags);
    let found: Vec<(u32, &str)> = db.check(unit).iter().map(|it| (it.line, it.code)).collect();
    let marked = (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("// ")?.1)));
    assert_eq!(found, marked.collect::<Vec<_>>());
}

#[test]
fn unused_variables() {
    check(
        &[],
        "kernel void k(global int *p, int unused_parameter) {
            int never; // unused-variable
            float4 initialised = 1.0f; // unused-variable
            local int tile[4]; // unused-variable
            const int folded = 4;
            int measured, voided, assigned;
            __attribute__((unused)) int excused;
            (void)voided;
            assigned = 1;
            *p = folded + sizeof(measured) + ((int[]){1, 2})[*p];
        }",
    );
}

#[test]
fn reads_that_no_assignment_can_precede() {
    check(
        &[],
        "void set(int *p) { *p = 1; }
        kernel void k(global float *p, int n) {
            float plain, itself = itself + 1; // uninitialized-variable
            p[0] = plain + plain + itself; // uninitialized-variable
            for (int row = 0; row < n; row++) {
                float sum;
                for (int i = 0; i < n; i++) sum += p[i]; // uninitialized-variable
                p[row] = sum;
            }
            global float *target;
            for (int i = 0; i < n; i++) if (p[i] > 0) *target = 1; // uninitialized-variable

            float previous, skipped, sometimes;
            int by_pointer;
            float2 by_lane;
            for (int i = 0; i < n; i++) {
                if (i > 0) p[i] = previous;
                previous = p[i];
            }
            for (int i = 0; i < n; i++) {
                if (i == 0) { skipped = 0; continue; }
                p[i] = skipped;
            }
            if (n) sometimes = 1;
            set(&by_pointer);
            by_lane.x = 1;
            p[1] = sometimes + by_pointer + by_lane.x;
        }",
    );
}

#[test]
fn ends_that_can_be_reached_without_a_result() {
    check(
        &[],
        "int half_done(int x) { if (x) return 1; } // missing-return
        int broken_out(int x) { while (1) { if (x) break; return 1; } } // missing-return
        int no_default(int x) { switch (x) { case 0: return 1; } } // missing-return
        int labelled(int x) { if (x) goto end; return 1; end:; } // missing-return
        int both(int x) { if (x) return 1; else if (x > 1) return 2; else return 3; }
        int endless(int x) { for (;;) { switch (x) { case 0: break; default: return 1; } x++; } }
        int defaulted(int x) { switch (x) { case 0: default: return 1; } }
        int once(int x) { do { return x; } while (0); }
        void nothing(void) {}",
    );
}

const PROMOTIONS: &str = "
void scaled(global float *p) { p[0] = p[0] * 0.5; } // double-promotion
void updated(global float *p) { p[1] += -1e3; } // double-promotion
void chained(global float *p, int i) { p[2] = 2.0 * i * p[2]; } // double-promotion
void compared(global float *p) { p[3] = p[3] < 1.0 / 3 ? 0.0 : 0.5f; } // double-promotion
kernel void k(global float *p, double d) {
    p[4] = 0.5;
    p[5] = p[5] * 0.5f + 2 * p[5] + (double)p[5] * 0.5 + p[5] * (d * 0.5) + p[5] * (double)0.5;
}";

#[test]
fn a_function_has_one_warning_for_all_its_double_literals() {
    let (db, unit) = open("void f(float *p) { p[0] *= 0.25;\n p[1] *= 0.5; p[2] += 1.0; }", &[]);
    let messages: Vec<String> = db.check(unit).into_iter().map(|it| it.message).collect();
    let expected = "`0.25` is a `double`, so this `float` arithmetic is done in `double` \
        (and 2 more in this function)";
    assert_eq!(messages, [expected]);
}

#[test]
fn double_literals_in_float_arithmetic() {
    check(&[], PROMOTIONS);
    let (db, unit) = open(PROMOTIONS, &["-cl-single-precision-constant"]);
    assert_eq!(db.check(unit), []);
}

#[test]
fn pointers_cast_to_narrow_integers() {
    check(
        &["-arch=spir64"],
        "kernel void k(global ulong *p) {
            p[0] = (uint)p; // pointer-truncation
            p[1] = (size_t)p + (uint)(size_t)p + (long)p + (bool)p + (char)!p;
        }",
    );
}

#[test]
fn compiling_mentions_only_likely_faults_in_code_that_a_kernel_reaches() {
    let source = "int unreached(void) {}
        int reached(void) { int unused; }
        kernel void k(global int *p) { *p = reached(); }";
    let lines = |diagnostics: &[Diagnostic]| {
        diagnostics.iter().map(|it| (it.line, it.code, it.severity)).collect::<Vec<_>>()
    };
    let (db, unit) = open(source, &[]);
    assert_eq!(db.check(unit).len(), 3);
    assert_eq!(lines(&db.compile(unit).diagnostics), [(2, "missing-return", Severity::Warning)]);

    let (db, unit) = open(source, &["-Werror"]);
    assert_eq!(lines(&db.compile(unit).diagnostics), [(2, "missing-return", Severity::Error)]);
    assert_eq!(db.compile(unit).output, None);

    let (db, unit) = open(source, &["-w"]);
    assert_eq!(db.check(unit), []);
}

#[test]
fn a_literal_of_any_length_rounds_as_written() {
    // Just over halfway between 1 and the next `double`, by a digit far to the right.
    let halfway = "1.00000000000000011102230246251565404236316680908203125";
    let source = format!(
        "_Static_assert({halfway}{0}1 > 1.0 && {halfway}{0} == 1.0, \"rounds\");",
        "0".repeat(3000)
    );
    check(&[], &source);
}

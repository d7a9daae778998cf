//! The corners of the expression language.

use crate::support::check_run;

#[test]
fn true_is_one_in_a_vector_literal_and_all_ones_in_a_cast() {
    check_run(
        "kernel void k(global int2 *out, int n) {
             bool holds = n;
             out[0] = (int2)(holds);
             out[1] = (int2)holds;
             out[2] = convert_int2((float2)(true));
         }",
        &[1],
        &["buffer:int:zeros=6", "int:5"],
        "out: 1 1 -1 -1 1 1",
    );
}

#[test]
fn a_lane_of_a_swizzle_can_be_chosen_at_run_time() {
    check_run(
        "kernel void k(global int4 *p, int i) {
             const int4 fixed = *p;
             int4 copy = fixed;
             copy.wzyx[i] = fixed.hi[i] * 10;
             p->odd[i] += copy.z + fixed.xyz.hi[i - 1];
         }",
        &[1],
        &["buffer:int:1,2,3,4", "int:1"],
        "p: 1 2 3 47",
    );
}

#[test]
fn statement_expressions_jump_in_functions_with_goto() {
    check_run(
        "#define OR(value, jump) ({ int it = value; if (!it) jump; it; })
         int sum(global int *p) {
             int total = 0;
             for (int i = 0; i < 9; i++) {
                 total += OR(i - 1, continue) * OR(i - p[0], break);
                 if (OR(i - p[1], goto failed) == 100) return -2;
                 switch (OR(i - p[2], goto done)) { case -1: total += 1000; }
             }
             return OR(total, goto failed);
         failed:
             return -1;
         done:
             return total;
         }
         kernel void k(global int *out, global int *in) {
             for (int i = 0; i < 4; i++) out[i] = sum(in + 3 * i);
         }",
        &[1],
        &["buffer:int:zeros=4", "buffer:int:5,9,20,9,2,20,9,9,3,0,9,20"],
        "out: -5 -1 990 -1",
    );
}

#[test]
fn a_statement_expression_may_have_labels_of_its_own() {
    check_run(
        "kernel void k(global int *p, int count) {
             for (int i = 0; i < count; i++) {
                 p[i] = 100 + ({
                     int n = p[i];
                 halve:
                     if (n == 5) continue;
                     if (n == 7) goto end;
                     if (n > 0 && n % 2 == 0) { n /= 2; goto halve; }
                     n;
                 });
             }
         end:;
         }",
        &[1],
        &["buffer:int:12,20,9,14,4", "int:5"],
        "p: 103 20 109 14 4",
    );
}

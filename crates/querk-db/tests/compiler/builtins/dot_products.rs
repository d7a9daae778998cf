use crate::support::check_run_with;

#[test]
fn small_integers_are_multiplied_with_their_own_signs() {
    check_run_with(
        &["-cl-std=CL3.0", "-cl-arm-integer-dot-product"],
        "kernel void k(global int *out, uint x, uint y) {
            uchar4 a = as_uchar4(x), b = as_uchar4(y);
            char4 c = as_char4(x), d = as_char4(y);
            int results[] = {
                dot(a, b), dot(c, d), dot(a, d), dot_4x8packed_su_int(x, y), dot_4x8packed_uu_uint(x, y),
                dot_acc_sat(a, b, UINT_MAX - 9), dot_acc_sat_4x8packed_us_int(x, y, INT_MIN + 9) == INT_MIN,
                arm_dot(c, d), arm_dot_acc(as_short2(x), (short2)(2, 0), 5), arm_dot_acc_sat(c, d, INT_MAX) == INT_MAX,
                ctz(a).y, ctz((long2)(0, y)).x,
            };
            for (int i = 0; i < 12; i++) out[i] = results[i];
        }",
        &[1],
        // The bytes are 255, 2, 0, 0 and 254, 3, 0, 0.
        &["buffer:int:zeros=12", "uint:767", "uint:1022"],
        "out: 64776 8 -504 -248 64776 -1 1 8 1539 1 1 64",
    );
}

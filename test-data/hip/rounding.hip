// The `_rn` intrinsics round once, and are never fused, whatever the flags allow.
// flags: -cl-fast-relaxed-math

// The product is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
// run: singles 1 1 buffer:float:zeros=7 float:1.000244140625 float:-1.00048828125 float:3
// gives: o: 0 5.9604645e-8 0.3334147 0.33333334 1.7320508 0.57735026 0
__global__ void singles(float *o, float a, float b, float c) {
    o[0] = __fadd_rn(__fmul_rn(a, a), b);
    o[1] = __fmaf_rn(a, a, b);
    o[2] = __fdiv_rn(a, c);
    o[3] = __frcp_rn(c);
    o[4] = __fsqrt_rn(c);
    o[5] = __frsqrt_rn(c);
    o[6] = __fsub_rn(__fadd_rn(a, 0x1p30f), 0x1p30f);
}

// run: doubles 1 1 buffer:double:zeros=6 double:1.0000000074505806 double:-1.0000000149011612 double:3
// gives: o: 0 5.551115123125783e-17 0.3333333358168602 0.3333333333333333 1.7320508075688772 0
__global__ void doubles(double *o, double a, double b, double c) {
    o[0] = __dadd_rn(__dmul_rn(a, a), b);
    o[1] = __fma_rn(a, a, b);
    o[2] = __ddiv_rn(a, c);
    o[3] = __drcp_rn(c);
    o[4] = __dsqrt_rn(c);
    o[5] = __dsub_rn(__dadd_rn(a, 0x1p60), 0x1p60);
}

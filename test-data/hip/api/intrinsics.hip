// The part of the device API that the native front end reads only when it is called.
// targets: vulkan
#include <cuda_pipeline.h>

#define CHECK(...) if (!(__VA_ARGS__)) return __LINE__

// Each gives the line of the first check that fails. The parameters hide the operands from the compiler.
__device__ int lanes(unsigned a, unsigned b) {
    CHECK(a == 0x807f01ff && b == 0x01ff0280);
    CHECK(__vadd4(a, b) == 0x817e037f && __vsub4(a, b) == 0x7f80ff7f && __vsub2(b, a) == 0x81800081);
    CHECK(__vaddss4(a, b) == 0x817e0380 && __vaddus4(a, b) == 0x81ff03ff && __vsubus4(a, b) == 0x7f00007f);
    CHECK(__vsubss4(a, b) == 0x807fff7f && __vsubss2(a, b) == 0x8000ff7f);
    CHECK(__vabs4(a) == 0x807f0101 && __vabsss4(a) == 0x7f7f0101 && __vnegss4(a) == 0x7f81ff01);
    CHECK(__vabsdiffu4(a, b) == 0x7f80017f && __vabsdiffs4(a, b) == 0x8180017f);
    CHECK(__vsadu4(a, b) == 383 && __vsads4(a, b) == 385 && __vsadu2(a, b) == 0x7f01);
    CHECK(__vavgs4(a, b) == 0xc03f02bf && __vavgu4(a, b) == 0x41bf02c0 && __vhaddu4(a, b) == 0x40bf01bf);
    CHECK(__vmaxs4(a, b) == 0x017f02ff && __vminu2(a, b) == 0x01ff01ff);
    CHECK(__vcmpgts4(a, b) == 0x00ff00ff && __vsetleu4(a, b) == 0x00010100 && __vcmpeq2(a, a + 1) == 0xffff0000);
    CHECK(__dp4a((int)a, (int)b, 1) == -124 && __dp4a(a, b, 1u) == 65156);
    CHECK(__dp2a_hi((int)a, (int)b, 0) == -33152 && __dp4a(make_char4(1, 2, 3, -4), make_char4(1, 1, 1, 1), 0) == 2);
    bool is_first;
    CHECK(__vimax3_s32(a, b, 5) == b && __viaddmin_s32_relu(a, 1, 7) == 0 && __vibmax_u32(a, b, &is_first) == a && is_first);
    CHECK(__funnelshift_lc(a, b, 40) == a && __funnelshift_rc(a, b, 8) == 0x80807f01);
    CHECK(__fns(b, 0, 2) == 9 && __fns(b, 31, -1) == 24 && __fns(b, 25, 1) == ~0u && __nv_bswap32(a) == 0xff017f80);
    return 0;
}

__device__ int rounding(float one) {
    float tiny = 1e-30f * one, above = 1 + 0x1p-23f * one, most = FLT_MAX * one;
    CHECK(__fadd_ru(one, tiny) == above && __fadd_rd(one, tiny) == 1 && __fsub_rz(one, tiny) == 1 - 0x1p-24f);
    CHECK(__fadd_rz(most, most) == FLT_MAX && isinf(__fadd_ru(most, 1)) && signbit(__fsub_rd(one, 1)));
    CHECK(__fadd_ru(0x1p-110f * one, 0x1.000002p-120f) == 0x1.004002p-110f);
    CHECK(__fmul_ru(above, above) == 1 + 0x3p-23f && __fmul_rz(-above, above) == -1 - 0x2p-23f);
    CHECK(__fmul_rd(most, 2) == FLT_MAX && __float_as_int(__fmul_ru(tiny, tiny)) == 1);
    CHECK(__fdiv_rd(one, 3) == 0x1.555554p-2f && __fdiv_rd(one, -3) == -0x1.555556p-2f && __frcp_ru(4 * one) == 0.25f);
    CHECK(__fsqrt_ru(2 * one) == 0x1.6a09e8p0f && __fsqrt_rd(2 * one) == 0x1.6a09e6p0f && __fsqrt_ru(9 * one) == 3);
    CHECK(__fmaf_ru(tiny, tiny, 1) == above && __fmaf_rd(one, 1, -tiny) == 1 - 0x1p-24f);
    CHECK(__fmaf_rd(above, above, -1) == 0x1p-22f && __fmaf_ru(above, above, -1) == 0x1.000002p-22f);
    CHECK(__dadd_ru(one, 1e-300) == 1 + 0x1p-52 && __ddiv_ru(one, 3) == 0x1.5555555555556p-2);
    CHECK(__float2ull_rz(0x1p63f * one) == 1ULL << 63 && __ull2double_rd(~0ULL * (int)one) == 0x1.fffffffffffffp63);
    return 0;
}

__device__ int norms(float one) {
    float sides[] = {2e30f * one, 3e30f, 6e30f};
    CHECK(fabsf(normf(3, sides) / 7e30f - 1) < 1e-6f && fabs(rnorm3d(2.0 * one, 3.0, 6.0) * 7 - 1) < 1e-15);
    CHECK(fabsf(norm4df(one, 1, 1, 1) - 2) < 1e-6f && scalblnf(one, 3) == 8 && llmax(one, -2) == 1);
    return 0;
}

// run: values 1 1 buffer:int:1,1,1 uint:0x807f01ff uint:0x01ff0280 float:1
// gives: failed: 0 0 0
__global__ void values(int *failed, unsigned a, unsigned b, float one) {
    failed[0] = lanes(a, b), failed[1] = rounding(one), failed[2] = norms(one);
}

// run: atomics 16 16 buffer:int:0,0,0,0,-1,0,0,0,0,0 buffer:float:0,5
// gives: n: -16 15 65535 0 -65536 1 1 16 1 1
// gives: x: 8 -15
__global__ void atomics(int *n, float *x) {
    int me = threadIdx.x, expected = 0;
    atomicSub_block(&n[0], 1);
    atomicMax_block(&n[1], me);
    atomicOr_block(&n[2], 1 << me);
    atomicXor_system(&n[3], me);
    atomicAnd_block(&n[4], ~(1 << me));
    atomicInc_block((unsigned *)&n[5], 4);
    atomicCAS_block(&n[6], 0, 1);
    __nv_atomic_fetch_add(&n[7], 1, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
    if (__nv_atomic_compare_exchange_n(&n[8], &expected, 1, false, __NV_ATOMIC_SEQ_CST, __NV_ATOMIC_RELAXED))
        n[9] += __nv_atomic_load_n(&n[8], __NV_ATOMIC_RELAXED);
    atomicAdd_block(&x[0], 0.5f);
    atomicMin_block(&x[1], -me);
}

// run: hints 1 1 buffer:float4:1,2,3,4,0,0,0,0 buffer:short:5,0
// gives: v: (1,2,3,4) (1,2,3,4)
// gives: s: 5 10
__global__ void hints(float4 *v, short *s) {
    __stcg(v + 1, __ldcg(v));
    __stcs(s + 1, __ldcv(s) + __ldcs(s));
}

// run: copies 1 1 buffer:int:1,0x0202,9,9
// gives: p: 1 514 1 2
__global__ void copies(int *p) {
    __pipeline_memcpy_async(p + 2, p, 8, 3);
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

// run: waits 4 4 buffer:int:zeros=4
// gives: out: 1 1 1 1
__global__ void waits(int *out) {
    long long start = clock64();
    while (clock64() - start < 100000) __nanosleep(10);
    out[threadIdx.x] = clock() > start + 100000;
}

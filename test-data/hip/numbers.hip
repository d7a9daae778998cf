// Vector types, maths, intrinsics and halves.
#include <cmath>
#include <cuda_fp16.h>
#include <limits>

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float4) == 16, "");

// run: vectors 1 1 buffer:float4:1,2,3,4,0,0,0,0 buffer:int:zeros=4 struct:int:5/int:6/int:7
// gives: v: (1,2,3,4) (0.5,0,-1.5,-4)
// gives: out: 11 13 15 1
extern "C" __global__ void vectors(float4 *v, int *out, int3 given) {
    v[1] = -(v[0] * v[0]) / 2 + v[0];
    given <<= 1;
    given = 1 | given;
    out[0] = given.x, out[1] = given.y, out[2] = given.z;
    out[3] = given == make_int3(11, 13, 15) && given != make_int3(11, 13, 0);
}

// run: maths 1 1 buffer:int:zeros=16 float:2 double:0.5
// gives: out: 1414 1414 7389 4000 707 964 909 -416 500 2000 3000 -2000 977 1000 16000 2000
extern "C" __global__ void maths(int *out, float x, double d) {
    float sine, cosine;
    sincosf(x, &sine, &cosine);
    double results[] = {
        sqrtf(x), sqrt(2), __expf(x), pow(x, 2), std::sqrt(d), std::tanh(x), sine, cosine,
        min(x, d), max(1, x), fmaf(x, x, -1), -abs(-x), normcdff(x), __saturatef(x), ldexpf(x, 3),
        fminf(x, std::numeric_limits<float>::quiet_NaN()),
    };
    for (int i = 0; i < 16; i++) out[i] = lround(results[i] * 1000);
}

// run: bits 1 1 buffer:int:zeros=14 int:0x00f00100 float:-2.5
// gives: out: 5 8 9 8392448 57600 -1048320 15728880 -2 -3 -2 2147483647 -1071644672 0 -1
extern "C" __global__ void bits(int *out, int n, float x) {
    int results[] = {
        __popc(n), __clz(n), __ffs(n), (int)__brev(n), (int)__umulhi(n, n & ~0xfff), __mul24(n, 1),
        (int)__byte_perm(n, 0, 0x4242), __float2int_rn(x), __float2int_rd(x), __float2int_ru(x),
        __float2int_rz(x * -1e20f), __float_as_int(x), isnan(x), min(-1, n),
    };
    for (int i = 0; i < 14; i++) out[i] = results[i];
}

// run: halves 1 1 buffer:half:1.5,2,0,0 buffer:float:zeros=3
// gives: h: 1.5 2 3.75 6
// gives: out: 0.33325195 1 2
extern "C" __global__ void halves(__half2 *h, float *out) {
    h[1] = h[0] * h[0] + h[0];
    out[0] = __half2float(__float2half(1.0f) / __half(3));
    out[1] = __low2half(h[0]) < __high2half(h[0]);
    out[2] = hsqrt(__hadd(h[0].y, h[0].y));
}

// Halves, bfloat16s, 8-bit floats and complex numbers. The same checks run on the host, as plain C++.
// targets: vulkan
#define uint unsigned int
#define real double
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <hip/hip_complex.h>

#define CHECK(...) if (!(__VA_ARGS__)) return __LINE__
#define HALF(...) __half_as_ushort(__VA_ARGS__)
#define BFLOAT(...) __bfloat16_as_ushort(__VA_ARGS__)

static_assert(sizeof(half2) == 4 && alignof(nv_bfloat162) == 4 && sizeof(__nv_fp8x4_e4m3) == 4, "");

// Each gives the line of the first check that fails. `one` hides the operands from the compiler.
__host__ __device__ int halves(float one) {
    float third = one / 3, tie = one + 1.0f / 2048, least = one / (1 << 24);
    CHECK(HALF(__float2half(third)) == 0x3555 && HALF(__float2half_ru(third)) == 0x3556);
    CHECK(HALF(__float2half_rd(-third)) == 0xb556 && HALF(__float2half_rz(-third)) == 0xb555);
    CHECK(HALF(half(tie)) == 0x3c00 && HALF(__double2half(tie + 1e-12)) == 0x3c01);
    CHECK(HALF(half(65520 * one)) == 0x7c00 && HALF(__float2half_rz(1e9f * one)) == 0x7bff);
    CHECK(HALF(__float2half_ru(least / 1024)) == 1 && HALF(__double2half(least / 2)) == 0);
    CHECK(HALF(__int2half_ru(2049 * (int)one)) == 0x6801 && HALF(__ll2half_rd(-2049 * (int)one)) == 0xe801);
    half h = 2.5f * one, nan = CUDART_NAN_FP16;
    CHECK(__half2int_rn(h) == 2 && __half2int_ru(h) == 3 && __half2uint_rz(-h) == 0 && __half2int_rn(nan) == 0);
    CHECK(__half2short_rz(CUDART_MAX_NORMAL_FP16) == 32767 && __half2ll_rd(-h) == -3);
    CHECK((float)(h * h - h / half(2)) == 5 && (float)++h == 3.5f && (float)h-- == 3.5f);
    CHECK(__hmax(nan, h) == h && __hisnan(__hmin_nan(h, nan)) && __hmin(-h, -h - h) == half(-5));
    CHECK(nan != nan && !__hne(nan, h) && __hgeu(nan, h) && __hisinf(-CUDART_INF_FP16) == -1);
    CHECK(__hadd_sat(h, h) == half(1) && HALF(__hfma_relu(h, -h, h)) == 0 && __hmul_rn(h, h) == half(6.25f));
    // The product is a tie, which only the addend breaks.
    CHECK(HALF(__hfma(half(3 * one), half(683), half(1.0f / (1 << 14)))) == 0x6801);
    half2 pair = __floats2half2_rn(one, 2 * one);
    CHECK(__hlt2_mask(pair, __lowhigh2highlow(pair)) == 0xffff && pair == pair);
    CHECK(__half22float2(__hfma2(pair, pair, pair)).y == 6 && __hcmadd(pair, pair, pair) == make_half2(-2, 6));
    return 0;
}

__host__ __device__ int bfloats(float one) {
    CHECK(BFLOAT(__float2bfloat16(one / 3)) == 0x3eab && BFLOAT(__float2bfloat16_rz(one / 3)) == 0x3eaa);
    CHECK(BFLOAT(__float2bfloat16(257 * one)) == 0x4380 && BFLOAT(__float2bfloat16(259 * one)) == 0x4382);
    // Through a float, this would round twice.
    CHECK(BFLOAT(__int2bfloat16_rn((257 << 22) + (int)one)) == 0x4e81);
    CHECK(BFLOAT(__double2bfloat16(1e300 * one)) == 0x7f80 && __hisnan(__float2bfloat16(__builtin_nanf(""))));
    __nv_bfloat162 pair = __float22bfloat162_rn(make_float2(one, 3 * one));
    pair *= __bfloat162bfloat162(pair.y);
    CHECK(__low2float(pair) == 3 && __bfloat162float(__high2bfloat16(__hsub2(pair, -pair))) == 18);
    CHECK(BFLOAT(__hfma(nv_bfloat16(7 * one), nv_bfloat16(37), nv_bfloat16(-1e-20f))) == 0x4381);
    CHECK((float)__hip_bfloat16(half(0.5f * one)) == 0.5f);
    return 0;
}

__host__ __device__ int bytes(float one) {
    CHECK(__nv_fp8_e4m3(one).__x == 0x38 && __nv_fp8_e5m2(-one).__x == 0xbc && __nv_fp8_e4m3(1e6 * one).__x == 0x7e);
    CHECK(__nv_cvt_float_to_fp8(464 * one, __NV_NOSAT, __NV_E4M3) == 0x7e);
    CHECK(__nv_cvt_float_to_fp8(465 * one, __NV_NOSAT, __NV_E4M3) == 0x7f);
    CHECK(__nv_cvt_float_to_fp8(1e6f * one, __NV_NOSAT, __NV_E5M2) == 0x7c);
    CHECK((float)__nv_fp8_e4m3(one / 500) == 1.0f / 512 && (int)__nv_fp8_e4m3(half(300 * one)) == 288);
    float4 four = (float4)__nv_fp8x4_e5m2(make_float4(one, 2.2f, -7, 1e9f));
    CHECK(four.x == 1 && four.y == 2 && four.z == -7 && four.w == 57344);
    CHECK(__nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_e4m3(make_half2(one, 2)).__x, __NV_E4M3).y == 0x4000);
    return 0;
}

__host__ __device__ int complexes(float one) {
    cuComplex a = make_cuComplex(3 * one, 4), b = cuCmulf(a, cuConjf(cuCaddf(a, a)));
    CHECK(cuCrealf(b) == 50 && cuCimagf(b) == 0 && cuCabsf(a) == 5 && hipCsqabsf(a) == 25);
    cuDoubleComplex quotient = cuCdiv(make_cuDoubleComplex(0x1p600 * one, 0), make_cuDoubleComplex(0x1p600, 0x1p600));
    CHECK(quotient.x == 0.5 && quotient.y == -0.5 && hipCfma(quotient, quotient, quotient).y == -1);
    return 0;
}

#ifdef __HIP__

// run: values 1 1 buffer:int:1,1,1,1,1 float:1
// gives: failed: 0 0 0 0 0
__global__ void values(int *failed, float one) {
    failed[0] = halves(one), failed[1] = bfloats(one), failed[2] = bytes(one), failed[3] = complexes(one);
    failed[4] = hsqrt(half(4 * one)) != half(2) || h2exp2(make_bfloat162(one, 3)).y != nv_bfloat16(8);
}

// Neighbours share a word, and the last of `tile` has its word to itself.
// run: atomics 48 48 buffer:half:0,0,0,0,0,0 buffer:ushort:0,0,0,7
// gives: h: 24 24 48 96 16 16
// gives: s: 16832 16832 0 9
__global__ void atomics(half *h, unsigned short *s) {
    __shared__ half tile[3];
    if (threadIdx.x < 3) tile[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&h[threadIdx.x % 2], 1.0f);
    atomicAdd((half2 *)h + 1, make_half2(1, 2));
    atomicAdd_block(&tile[threadIdx.x % 3], half(1));
    atomicAdd((nv_bfloat16 *)s + threadIdx.x % 2, nv_bfloat16(1));
    atomicCAS(&s[3], 7, 9);
    atomicCAS(&s[2], 7, 9);
    __syncthreads();
    if (threadIdx.x < 2) h[4 + threadIdx.x] = tile[1 + threadIdx.x];
}

#else

#include <stdio.h>

int main(int one, char **) { printf("%d %d %d %d", halves(one), bfloats(one), bytes(one), complexes(one)); }

#endif

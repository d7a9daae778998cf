// The functions whose names start with two underscores: fast maths, casts of bits, and bit tricks.
#pragma once

#define __HIP_FAST(name) \
    __HIP_DEVICE float __##name##f(float x) { return __querk_native_##name(x); }

__HIP_FAST(cos)
__HIP_FAST(exp)
__HIP_FAST(exp2)
__HIP_FAST(exp10)
__HIP_FAST(log)
__HIP_FAST(log2)
__HIP_FAST(log10)
__HIP_FAST(sin)
__HIP_FAST(tan)

__HIP_DEVICE float __powf(float x, float y) { return __querk_native_powr(x, y); }
__HIP_DEVICE float __fdividef(float x, float y) { return __querk_native_divide(x, y); }
__HIP_DEVICE void __sincosf(float x, float *s, float *c) { *s = __sinf(x), *c = __cosf(x); }
__HIP_DEVICE float __saturatef(float x) { return __querk_fmin(__querk_fmax(x, 0.0f), 1.0f); }

#define __HIP_BIT_CAST(From, To, name) \
    __HIP_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }

__HIP_BIT_CAST(float, int, __float_as_int)
__HIP_BIT_CAST(float, uint, __float_as_uint)
__HIP_BIT_CAST(int, float, __int_as_float)
__HIP_BIT_CAST(uint, float, __uint_as_float)
__HIP_BIT_CAST(double, long long, __double_as_longlong)
__HIP_BIT_CAST(long long, double, __longlong_as_double)

__HIP_DEVICE int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
__HIP_DEVICE int __double2loint(double x) { return (int)__double_as_longlong(x); }
__HIP_DEVICE double __hiloint2double(int high, int low) {
    return __longlong_as_double((ulong)high << 32 | (uint)low);
}

__HIP_DEVICE int __popc(uint x) { return __querk_popcount(x); }
__HIP_DEVICE int __popcll(unsigned long long x) { return (int)__querk_popcount((ulong)x); }
__HIP_DEVICE int __clz(int x) { return __querk_clz((uint)x); }
__HIP_DEVICE int __clzll(long long x) { return (int)__querk_clz((ulong)x); }
__HIP_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__HIP_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__HIP_DEVICE uint __brev(uint x) { return __builtin_bitreverse32(x); }
__HIP_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__HIP_DEVICE int __mulhi(int x, int y) { return __querk_mul_hi(x, y); }
__HIP_DEVICE uint __umulhi(uint x, uint y) { return __querk_mul_hi(x, y); }
__HIP_DEVICE long long __mul64hi(long long x, long long y) { return __querk_mul_hi((long)x, (long)y); }
__HIP_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return __querk_mul_hi((ulong)x, (ulong)y);
}
__HIP_DEVICE uint __umul24(uint x, uint y) { return (x & 0xffffff) * (y & 0xffffff); }
__HIP_DEVICE int __mul24(int x, int y) {
    return (uint)((int)((uint)x << 8) >> 8) * (uint)((int)((uint)y << 8) >> 8);
}
__HIP_DEVICE int __hadd(int x, int y) { return __querk_hadd(x, y); }
__HIP_DEVICE int __rhadd(int x, int y) { return __querk_rhadd(x, y); }
__HIP_DEVICE uint __uhadd(uint x, uint y) { return __querk_hadd(x, y); }
__HIP_DEVICE uint __urhadd(uint x, uint y) { return __querk_rhadd(x, y); }
__HIP_DEVICE uint __sad(int x, int y, uint z) { return __querk_abs_diff(x, y) + z; }
__HIP_DEVICE uint __usad(uint x, uint y, uint z) { return __querk_abs_diff(x, y) + z; }

__HIP_DEVICE uint __funnelshift_l(uint low, uint high, uint count) {
    return (uint)(((ulong)high << 32 | low) << (count & 31) >> 32);
}
__HIP_DEVICE uint __funnelshift_r(uint low, uint high, uint count) {
    return (uint)(((ulong)high << 32 | low) >> (count & 31));
}

__HIP_DEVICE uint __byte_perm(uint low, uint high, uint selectors) {
    ulong bytes = (ulong)high << 32 | low;
    uint result = 0;
    for (int i = 0; i < 4; i++) {
        uint source = selectors >> 4 * i & 7;
        result |= (uint)(bytes >> 8 * source & 0xff) << 8 * i;
    }
    return result;
}

template <class T> __HIP_DEVICE T __ldg(const T *pointer) { return *pointer; }

// `__half` and `__half2`.
#pragma once

#include <hip/hip_runtime.h>

struct __half_raw { ushort x; };

struct __half {
    _Float16 data;

    __half() = default;
    constexpr __half(_Float16 value) : data(value) {}
    constexpr __half(float value) : data((_Float16)value) {}
    constexpr __half(double value) : data((_Float16)value) {}
    constexpr __half(int value) : data((_Float16)value) {}
    constexpr __half(uint value) : data((_Float16)value) {}
    constexpr __half(long value) : data((_Float16)value) {}
    constexpr __half(ulong value) : data((_Float16)value) {}
    constexpr __half(long long value) : data((_Float16)value) {}
    constexpr __half(unsigned long long value) : data((_Float16)value) {}
    constexpr __half(__half_raw raw) : data(__builtin_bit_cast(_Float16, raw.x)) {}
    constexpr operator float() const { return (float)data; }
    constexpr operator __half_raw() const { return {__builtin_bit_cast(ushort, data)}; }
};

struct alignas(4) __half2 {
    __half x, y;

    __half2() = default;
    constexpr __half2(__half x, __half y) : x(x), y(y) {}
};

typedef __half half;
typedef __half2 half2;

constexpr __half __float2half(float x) { return __half(x); }
constexpr __half __float2half_rn(float x) { return __half(x); }
constexpr __half __double2half(double x) { return __half(x); }
constexpr __half __int2half_rn(int x) { return __half(x); }
constexpr __half __uint2half_rn(uint x) { return __half(x); }
constexpr float __half2float(__half x) { return (float)x.data; }
__HIP_DEVICE int __half2int_rn(__half x) { return __float2int_rn(x); }
__HIP_DEVICE int __half2int_rz(__half x) { return __float2int_rz(x); }
__HIP_DEVICE int __half2int_ru(__half x) { return __float2int_ru(x); }
__HIP_DEVICE int __half2int_rd(__half x) { return __float2int_rd(x); }

constexpr short __half_as_short(__half x) { return __builtin_bit_cast(short, x.data); }
constexpr ushort __half_as_ushort(__half x) { return __builtin_bit_cast(ushort, x.data); }
constexpr __half __short_as_half(short x) { return __half(__builtin_bit_cast(_Float16, x)); }
constexpr __half __ushort_as_half(ushort x) { return __half(__builtin_bit_cast(_Float16, x)); }

constexpr __half2 make_half2(__half x, __half y) { return __half2(x, y); }
constexpr __half2 __halves2half2(__half x, __half y) { return __half2(x, y); }
constexpr __half2 __half2half2(__half x) { return __half2(x, x); }
constexpr __half2 __floats2half2_rn(float x, float y) { return __half2(x, y); }
constexpr __half2 __float2half2_rn(float x) { return __half2(x, x); }
constexpr __half2 __float22half2_rn(float2 v) { return __half2(v.x, v.y); }
constexpr float2 __half22float2(__half2 v) { return {(float)v.x.data, (float)v.y.data}; }
constexpr __half __low2half(__half2 v) { return v.x; }
constexpr __half __high2half(__half2 v) { return v.y; }
constexpr float __low2float(__half2 v) { return (float)v.x.data; }
constexpr float __high2float(__half2 v) { return (float)v.y.data; }
constexpr __half2 __low2half2(__half2 v) { return __half2(v.x, v.x); }
constexpr __half2 __high2half2(__half2 v) { return __half2(v.y, v.y); }
constexpr __half2 __lowhigh2highlow(__half2 v) { return __half2(v.y, v.x); }
constexpr __half2 __lows2half2(__half2 a, __half2 b) { return __half2(a.x, b.x); }
constexpr __half2 __highs2half2(__half2 a, __half2 b) { return __half2(a.y, b.y); }

#define __HIP_HALF_OPERATOR(op, assign, name, name2)                                         \
    constexpr __half operator op(__half a, __half b) { return __half((_Float16)(a.data op b.data)); } \
    constexpr __half2 operator op(__half2 a, __half2 b) { return __half2(a.x op b.x, a.y op b.y); } \
    constexpr __half &operator assign(__half &a, __half b) { return a = a op b; }            \
    constexpr __half2 &operator assign(__half2 &a, __half2 b) { return a = a op b; }         \
    constexpr __half name(__half a, __half b) { return a op b; }                             \
    constexpr __half2 name2(__half2 a, __half2 b) { return a op b; }

__HIP_HALF_OPERATOR(+, +=, __hadd, __hadd2)
__HIP_HALF_OPERATOR(-, -=, __hsub, __hsub2)
__HIP_HALF_OPERATOR(*, *=, __hmul, __hmul2)
__HIP_HALF_OPERATOR(/, /=, __hdiv, __h2div)

constexpr __half operator-(__half a) { return __half((_Float16)-a.data); }
constexpr __half2 operator-(__half2 a) { return __half2(-a.x, -a.y); }
constexpr __half __hneg(__half a) { return -a; }
constexpr __half2 __hneg2(__half2 a) { return -a; }

#define __HIP_HALF_COMPARISON(op, name)                                               \
    constexpr bool operator op(__half a, __half b) { return a.data op b.data; }       \
    constexpr bool __h##name(__half a, __half b) {                                    \
        return a.data op b.data && a.data == a.data && b.data == b.data;              \
    }                                                                                 \
    constexpr bool __hb##name##2(__half2 a, __half2 b) {                              \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                            \
    }                                                                                 \
    constexpr __half2 __h##name##2(__half2 a, __half2 b) {                            \
        return __half2(__h##name(a.x, b.x) ? 1 : 0, __h##name(a.y, b.y) ? 1 : 0);     \
    }

__HIP_HALF_COMPARISON(==, eq)
__HIP_HALF_COMPARISON(!=, ne)
__HIP_HALF_COMPARISON(<, lt)
__HIP_HALF_COMPARISON(<=, le)
__HIP_HALF_COMPARISON(>, gt)
__HIP_HALF_COMPARISON(>=, ge)

#define __HIP_HALF_MATHS(name)                                                        \
    __HIP_DEVICE __half h##name(__half a) { return __half(__querk_##name(a.data)); }  \
    __HIP_DEVICE __half2 h2##name(__half2 a) { return __half2(h##name(a.x), h##name(a.y)); }

__HIP_HALF_MATHS(ceil)
__HIP_HALF_MATHS(cos)
__HIP_HALF_MATHS(exp)
__HIP_HALF_MATHS(exp2)
__HIP_HALF_MATHS(exp10)
__HIP_HALF_MATHS(floor)
__HIP_HALF_MATHS(log)
__HIP_HALF_MATHS(log2)
__HIP_HALF_MATHS(log10)
__HIP_HALF_MATHS(rint)
__HIP_HALF_MATHS(rsqrt)
__HIP_HALF_MATHS(sin)
__HIP_HALF_MATHS(sqrt)
__HIP_HALF_MATHS(trunc)

__HIP_DEVICE __half hrcp(__half a) { return __half(1) / a; }
__HIP_DEVICE __half2 h2rcp(__half2 a) { return __half2(hrcp(a.x), hrcp(a.y)); }
__HIP_DEVICE __half __habs(__half a) { return __half(__querk_fabs(a.data)); }
__HIP_DEVICE __half2 __habs2(__half2 a) { return __half2(__habs(a.x), __habs(a.y)); }
__HIP_DEVICE __half __hmin(__half a, __half b) { return __half(__querk_fmin(a.data, b.data)); }
__HIP_DEVICE __half __hmax(__half a, __half b) { return __half(__querk_fmax(a.data, b.data)); }
__HIP_DEVICE __half2 __hmin2(__half2 a, __half2 b) { return __half2(__hmin(a.x, b.x), __hmin(a.y, b.y)); }
__HIP_DEVICE __half2 __hmax2(__half2 a, __half2 b) { return __half2(__hmax(a.x, b.x), __hmax(a.y, b.y)); }
__HIP_DEVICE bool __hisnan(__half a) { return __querk_isnan(a.data); }
__HIP_DEVICE bool __hisinf(__half a) { return __querk_isinf(a.data); }

__HIP_DEVICE __half __hfma(__half a, __half b, __half c) {
    return __half(__querk_fma(a.data, b.data, c.data));
}
__HIP_DEVICE __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
    return __half2(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y));
}

__HIP_DEVICE __half2 atomicAdd(__half2 *pointer, __half2 value) {
    return __hip::atomic_update<__hip::update::add>(pointer, value);
}

__HIP_DEVICE __half2 atomicAdd_block(__half2 *pointer, __half2 value) {
    return __hip::atomic_update<__hip::update::add, __hip::block_scope>(pointer, value);
}

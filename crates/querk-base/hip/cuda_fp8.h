// The floats of 8 bits, E4M3 and E5M2. They are only stored and converted. Plain C++ reads this too.
#pragma once

#include <hip/hip_bf16.h>

typedef uchar __nv_fp8_storage_t;
typedef ushort __nv_fp8x2_storage_t;
typedef uint __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace __hip {

// E4M3 has no infinity. Its highest exponent is for numbers too, but for the last pattern, which is NaN.
template <class Wide>
__HIP_ANYWHERE uint to_fp8(Wide wide, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    if (wide != wide) return 0x7f;
    uint absolute = kind == __NV_E4M3 ? format<4, 3>::magnitude(wide, rounding::nearest)
                                  : format<5, 2>::magnitude(wide, rounding::nearest);
    uint most = (kind == __NV_E4M3 ? 0x7e : 0x7b) + (saturation == __NV_NOSAT);
    return (format<4, 3>::has_sign(wide) ? 0x80 : 0) | (absolute < most ? absolute : most);
}

__HIP_ANYWHERE float from_fp8(uint stored, __nv_fp8_interpretation_t kind) {
    if (kind == __NV_E5M2) return format<5, 2>::value(stored);
    return (stored & 0x7f) == 0x7f ? __builtin_nanf("") : format<4, 3>::finite_value(stored);
}

}

#define __HIP_TO_FP8(name, One, Two, Through, Wide)                                                        \
    __HIP_ANYWHERE __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(One one, __nv_saturation_t saturation,      \
                                                               __nv_fp8_interpretation_t kind) {           \
        return (uchar)__hip::to_fp8((Wide)(Through)one, saturation, kind);                                 \
    }                                                                                                      \
    __HIP_ANYWHERE __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(Two two, __nv_saturation_t saturation, \
                                                                    __nv_fp8_interpretation_t kind) {      \
        return (ushort)(__nv_cvt_##name##_to_fp8(One{two.x}, saturation, kind) |                           \
                        __nv_cvt_##name##_to_fp8(One{two.y}, saturation, kind) << 8);                      \
    }

__HIP_TO_FP8(float, float, float2, float, float)
__HIP_TO_FP8(double, double, double2, double, double)
__HIP_TO_FP8(halfraw, __half_raw, __half2_raw, __half, float)
__HIP_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw, __nv_bfloat16, float)

__HIP_ANYWHERE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t stored, __nv_fp8_interpretation_t kind) {
    return {__half(__hip::from_fp8(stored, kind)).__x};
}

__HIP_ANYWHERE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t stored, __nv_fp8_interpretation_t kind) {
    return {__nv_cvt_fp8_to_halfraw((uchar)stored, kind).x, __nv_cvt_fp8_to_halfraw((uchar)(stored >> 8), kind).x};
}

// The constructors saturate.
#define __HIP_FP8(One, Two, Four, kind)                                                                             \
    struct One {                                                                                                    \
        __nv_fp8_storage_t __x;                                                                                     \
        One() = default;                                                                                            \
        explicit __HIP_ANYWHERE One(double wide) : __x(__nv_cvt_double_to_fp8(wide, __NV_SATFINITE, kind)) {}       \
        template <class Number>                                                                                     \
        explicit __HIP_ANYWHERE One(Number wide) : __x(__nv_cvt_float_to_fp8((float)wide, __NV_SATFINITE, kind)) {} \
        explicit __HIP_ANYWHERE operator float() const { return __hip::from_fp8(__x, kind); }                       \
        explicit __HIP_ANYWHERE operator double() const { return __hip::from_fp8(__x, kind); }                      \
        explicit __HIP_ANYWHERE operator __half() const { return __hip::from_fp8(__x, kind); }                      \
        explicit __HIP_ANYWHERE operator __nv_bfloat16() const { return __hip::from_fp8(__x, kind); }               \
        explicit __HIP_ANYWHERE operator bool() const { return (__x & 0x7f) != 0; }                                 \
        __HIP_FP8_TO(signed char, kind) __HIP_FP8_TO(uchar, kind) __HIP_FP8_TO(char, kind)                          \
        __HIP_FP8_TO(short, kind) __HIP_FP8_TO(ushort, kind) __HIP_FP8_TO(int, kind) __HIP_FP8_TO(uint, kind)       \
        __HIP_FP8_TO(long, kind) __HIP_FP8_TO(ulong, kind) __HIP_FP8_TO(long long, kind)                            \
        __HIP_FP8_TO(unsigned long long, kind)                                                                      \
    };                                                                                                              \
    struct Two {                                                                                                    \
        __nv_fp8x2_storage_t __x;                                                                                   \
        Two() = default;                                                                                            \
        template <class Pair>                                                                                       \
        explicit __HIP_ANYWHERE Two(Pair two) : __x((ushort)(One(two.x).__x | One(two.y).__x << 8)) {}              \
        explicit __HIP_ANYWHERE operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, kind); }          \
        explicit __HIP_ANYWHERE operator float2() const {                                                           \
            return {__hip::from_fp8(__x, kind), __hip::from_fp8(__x >> 8, kind)};                                   \
        }                                                                                                           \
    };                                                                                                              \
    struct Four {                                                                                                   \
        __nv_fp8x4_storage_t __x;                                                                                   \
        Four() = default;                                                                                           \
        template <class Pair>                                                                                       \
        explicit __HIP_ANYWHERE Four(Pair low, Pair high) : __x(Two(low).__x | (uint)Two(high).__x << 16) {}        \
        template <class Vector>                                                                                     \
        explicit __HIP_ANYWHERE Four(Vector four)                                                                   \
            : __x(Two(four).__x | (uint)One(four.z).__x << 16 | (uint)One(four.w).__x << 24) {}                     \
        explicit __HIP_ANYWHERE operator float4() const {                                                           \
            return {__hip::from_fp8(__x, kind), __hip::from_fp8(__x >> 8, kind),                                    \
                    __hip::from_fp8(__x >> 16, kind), __hip::from_fp8(__x >> 24, kind)};                            \
        }                                                                                                           \
    };

#define __HIP_FP8_TO(Integer, kind)                                                                  \
    explicit __HIP_ANYWHERE operator Integer() const {                                               \
        return __hip::to_integer<Integer>(__hip::from_fp8(__x, kind), __hip::rounding::toward_zero); \
    }

__HIP_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
__HIP_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)

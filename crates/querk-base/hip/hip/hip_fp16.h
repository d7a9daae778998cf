// `__half` and `__half2`, for the device and the host. Plain C++ reads this too.
#pragma once

#include <querk/narrowing.h>
#include <querk/vectors.h>

namespace __hip {

// The device computes in halves. The host may have no such type, and computes in floats.
struct half_encoding : format<5, 10> {
#ifdef __HIP__
    static constexpr ushort of(_Float16 wide) { return __builtin_bit_cast(ushort, wide); }
#endif
#ifdef __HIP_DEVICE_COMPILE__
    static constexpr ushort of(float wide) { return of((_Float16)wide); }
    static constexpr _Float16 operand(ushort stored) { return __builtin_bit_cast(_Float16, stored); }
#else
    static __HIP_CONSTEXPR ushort of(float wide) { return (ushort)from_real(wide, rounding::nearest); }
    static __HIP_CONSTEXPR float operand(ushort stored) { return value(stored); }
#endif
    // An integer that a float cannot hold is far too large for a half.
    template <class Integer> static __HIP_CONSTEXPR ushort of_integer(Integer whole) { return of((float)whole); }
};

}

#define __SMALL __half
#define __PAIR __half2
#define __SMALL_RAW __half_raw
#define __PAIR_RAW __half2_raw
#define __NAMED(before, after) before##half##after
#define __ENCODING __hip::half_encoding
#include <querk/small_float.h>

constexpr __half2 __half2half2(__half both) { return {both, both}; }

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

// The upper half of a float.
#pragma once

#include <hip/hip_runtime.h>

struct hip_bfloat16 {
    ushort data;

    hip_bfloat16() = default;
    explicit constexpr hip_bfloat16(float value) : data(rounded(__builtin_bit_cast(uint, value))) {}
    constexpr operator float() const { return __builtin_bit_cast(float, (uint)data << 16); }

    static constexpr ushort rounded(uint bits) {
        bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
        return (ushort)((is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    }
};

#define __HIP_BFLOAT_OPERATOR(op, assign)                                   \
    constexpr hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) {    \
        return hip_bfloat16((float)a op (float)b);                          \
    }                                                                       \
    constexpr hip_bfloat16 &operator assign(hip_bfloat16 &a, hip_bfloat16 b) { return a = a op b; }

__HIP_BFLOAT_OPERATOR(+, +=)
__HIP_BFLOAT_OPERATOR(-, -=)
__HIP_BFLOAT_OPERATOR(*, *=)
__HIP_BFLOAT_OPERATOR(/, /=)

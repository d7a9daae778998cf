// Conversions to and from the floats of 16 and 8 bits, in integer arithmetic.
#pragma once

#include <querk/traits.h>

namespace __hip {

// A binary format in the manner of IEEE 754.
template <int exponent_bits, int fraction_bits> struct format {
    static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
    static constexpr uint sign = 1u << (exponent_bits + fraction_bits);
    static constexpr uint infinity = sign - (1u << fraction_bits);
    static constexpr uint not_a_number = sign - 1;

    static __HIP_CONSTEXPR bool rounds_outward(bool is_negative, rounding mode) {
        return mode == (is_negative ? rounding::down : rounding::up);
    }

    // The bits of `digits * 2^exponent`, as if the exponent field had no upper end.
    template <class Digits>
    static __HIP_CONSTEXPR uint magnitude(bool is_negative, Digits digits, int exponent, rounding mode) {
        if (digits == 0) return 0;
        int top = sizeof(Digits) == 8 ? 63 - __builtin_clzll(digits) : 31 - __builtin_clz((uint)digits);
        int scale = top + exponent > 1 - bias ? top + exponent : 1 - bias;
        int dropped = scale - fraction_bits - exponent;
        // The hidden bit, and any carry from rounding, add to the exponent field.
        uint field = (uint)(scale + bias - 1) << fraction_bits;
        if (dropped <= 0) return field + ((uint)digits << -dropped);
        if (dropped > top + 1) return rounds_outward(is_negative, mode);
        Digits halfway = (Digits)1 << (dropped - 1), rest = digits & (2 * halfway - 1);
        uint kept = (uint)(digits >> (dropped - 1) >> 1);
        bool is_next_nearer = rest > halfway || (rest == halfway && kept % 2 == 1);
        bool steps = mode == rounding::nearest ? is_next_nearer : rest != 0 && rounds_outward(is_negative, mode);
        return field + kept + steps;
    }

    // The same for a finite `float` or `double`.
    template <class Wide> static __HIP_CONSTEXPR uint magnitude(Wide wide, rounding mode) {
        const int own_fraction_bits = sizeof(Wide) == 8 ? 52 : 23, own_bias = sizeof(Wide) == 8 ? 1023 : 127;
        bits<Wide> all = __builtin_bit_cast(bits<Wide>, wide), hidden = (bits<Wide>)1 << own_fraction_bits;
        int field = (int)(all >> own_fraction_bits) & (2 * own_bias + 1);
        bits<Wide> digits = (all & (hidden - 1)) | (field != 0 ? hidden : 0);
        return magnitude(has_sign(wide), digits, (field != 0 ? field : 1) - own_bias - own_fraction_bits, mode);
    }

    template <class Wide> static __HIP_CONSTEXPR bool has_sign(Wide wide) {
        return __builtin_bit_cast(bits<Wide>, wide) >> (8 * sizeof(Wide) - 1) != 0;
    }

    static __HIP_CONSTEXPR uint bounded(bool is_negative, uint absolute, rounding mode) {
        uint most = mode == rounding::nearest || rounds_outward(is_negative, mode) ? infinity : infinity - 1;
        return (is_negative ? sign : 0) | (absolute < most ? absolute : most);
    }

    template <class Wide> static __HIP_CONSTEXPR uint from_real(Wide wide, rounding mode) {
        bits<Wide> absolute = __builtin_bit_cast(bits<Wide>, wide) << 1 >> 1;
        bits<Wide> endless = __builtin_bit_cast(bits<Wide>, (Wide)__builtin_inff());
        if (absolute > endless) return not_a_number;
        return bounded(has_sign(wide), magnitude(wide, mode), absolute == endless ? rounding::nearest : mode);
    }

    template <class Integer> static __HIP_CONSTEXPR uint from_integer(Integer whole, rounding mode) {
        typedef either<sizeof(Integer) == 8, ulong, uint> Digits;
        bool is_negative = whole < 0;
        return bounded(is_negative, magnitude(is_negative, is_negative ? 0 - (Digits)whole : (Digits)whole, 0, mode), mode);
    }

    // Takes the highest exponent for one like any other. The format must have a narrower range than `float`.
    static __HIP_CONSTEXPR float finite_value(uint stored) {
        uint absolute = stored & (sign - 1);
        float normal = __builtin_bit_cast(float, (absolute << (23 - fraction_bits)) + ((uint)(127 - bias) << 23));
        float subnormal = (float)absolute / (float)(1u << (bias + fraction_bits - 1));
        uint positive = __builtin_bit_cast(uint, absolute >> fraction_bits != 0 ? normal : subnormal);
        return __builtin_bit_cast(float, positive | (stored & sign ? 0x80000000 : 0));
    }

    static __HIP_CONSTEXPR float value(uint stored) {
        if ((stored & infinity) != infinity) return finite_value(stored);
        return (stored & (sign - 1)) > infinity ? __builtin_nanf("") : stored & sign ? -__builtin_inff() : __builtin_inff();
    }
};

// Saturates. As in CUDA, NaN gives zero, or the highest bit alone if there are 64.
template <class Integer> __HIP_ANYWHERE Integer to_integer(float wide, rounding mode) {
    const bool is_signed = (Integer)-1 < 1;
    const Integer most = (Integer)(~0ULL >> (64 - 8 * sizeof(Integer) + is_signed)), least = (Integer)~most;
    if (wide != wide) return sizeof(Integer) == 8 ? (Integer)(1ULL << 63) : 0;
    float whole = mode == rounding::nearest ? __builtin_rintf(wide)
                  : mode == rounding::up    ? __builtin_ceilf(wide)
                  : mode == rounding::down  ? __builtin_floorf(wide)
                                            : __builtin_truncf(wide);
    return whole >= (float)most ? most : whole <= (float)least ? least : (Integer)whole;
}

// These two are never fused with another operation.
#ifdef __HIP_DEVICE_COMPILE__
__HIP_ANYWHERE float rounded_sum(float left, float right) { return __querk___rounded_add(left, right); }
__HIP_ANYWHERE float rounded_product(float left, float right) { return __querk___rounded_multiply(left, right); }
#else
__HIP_ANYWHERE float rounded_sum(float left, float right) { return left + right; }
__HIP_ANYWHERE float rounded_product(float left, float right) { return left * right; }
#endif

// An inexact sum goes to its odd neighbour. Rounding that to fewer digits is as good as rounding the exact sum.
__HIP_ANYWHERE float odd_sum(float left, float right) {
    bool is_ordered = __builtin_fabsf(left) >= __builtin_fabsf(right);
    float sum = rounded_sum(left, right);
    float error = rounded_sum(is_ordered ? right : left, rounded_sum(is_ordered ? left : right, -sum));
    if (!__builtin_isfinite(sum) || error == 0) return sum;
    return __builtin_bit_cast(float, (__builtin_bit_cast(uint, sum) - ((sum < 0) != (error < 0))) | 1);
}

}

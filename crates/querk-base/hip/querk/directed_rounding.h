// Arithmetic that rounds up, down or toward zero.
//
// Each operation finds the nearest number, and an `excess` that has the sign of the exact result less that.
#pragma once

#include <querk/rounding.h>

namespace __hip {

template <class T> __HIP_DEVICE T directed(T nearest, T excess, rounding mode) {
    if (mode == rounding::toward_zero) mode = nearest < 0 ? rounding::up : nearest > 0 ? rounding::down : mode;
    bool steps = mode == rounding::up ? excess > 0 : mode == rounding::down && excess < 0;
    return steps ? __querk_nextafter(nearest, __querk_copysign((T)__builtin_inff(), excess)) : nearest;
}

// An exact zero is negative when rounding down, unless both its terms are positive.
template <class T> __HIP_DEVICE T directed_sum(T nearest, T excess, bool has_negative_term, rounding mode) {
    if (mode == rounding::down && nearest == 0 && excess == 0 && has_negative_term) return (T)-0.0f;
    return directed(nearest, excess, mode);
}

// What rounding took from `sum`, which is `a + b`.
template <class T> __HIP_DEVICE T sum_error(T a, T b, T sum) {
    bool is_ordered = __querk_fabs(a) >= __querk_fabs(b);
    return __querk___rounded_add(is_ordered ? b : a, __querk___rounded_subtract(is_ordered ? a : b, sum));
}

template <class T> __HIP_DEVICE T directed_add(T a, T b, rounding mode) {
    T sum = __querk___rounded_add(a, b);
    // The error of a small sum may be subnormal, and the device may flush that.
    T scale = __querk_fmax(__querk_fabs(a), __querk_fabs(b)) < 1 ? (T)0x1p64f : 1;
    T excess = sum_error(a * scale, b * scale, sum * scale);
    return directed_sum(sum, excess, __querk_signbit(a) || __querk_signbit(b), mode);
}

// The operands are scaled so that the product is near one, where its error neither overflows nor vanishes.
template <class T> __device__ T fma_excess(T a, T b, T c, T nearest) {
    constexpr int digits = sizeof(T) == 8 ? 53 : 24;
    if (!__querk_isfinite(a) || !__querk_isfinite(b) || !__querk_isfinite(c) || a == 0 || b == 0) return 0;
    if (__querk_isinf(nearest)) return -nearest;
    int a_exponent, b_exponent, c_exponent;
    a = __querk_frexp(a, &a_exponent), b = __querk_frexp(b, &b_exponent), c = __querk_frexp(c, &c_exponent);
    int exponent = a_exponent + b_exponent, lead = c_exponent - exponent;
    T product = __querk___rounded_multiply(a, b);
    if (c != 0 && lead > digits + 2) return product;
    T terms[] = {__querk___rounded_fma(a, b, -product), product, __querk_ldexp(c, max(lead, -2 * digits - 4)),
                 __querk_ldexp(-nearest, -exponent)};
    // After Shewchuk (1997): each step keeps the exact sum, and leaves terms that rise and do not overlap.
    for (int next = 1; next < 4; next++)
        for (int at = 0; at < next; at++) {
            T sum = __querk___rounded_add(terms[next], terms[at]);
            terms[at] = sum_error(terms[next], terms[at], sum);
            terms[next] = sum;
        }
    return terms[3] != 0 ? terms[3] : terms[2] != 0 ? terms[2] : terms[1] != 0 ? terms[1] : terms[0];
}

template <class T> __HIP_DEVICE T directed_fma(T a, T b, T c, rounding mode) {
    T nearest = __querk___rounded_fma(a, b, c);
    bool has_negative_term = __querk_signbit(a) != __querk_signbit(b) || __querk_signbit(c);
    return directed_sum(nearest, fma_excess(a, b, c, nearest), has_negative_term, mode);
}

template <class T> __HIP_DEVICE T directed_multiply(T a, T b, rounding mode) {
    T nearest = __querk___rounded_multiply(a, b);
    return directed(nearest, fma_excess(a, b, (T)0, nearest), mode);
}

// A zero or an infinity among the operands makes the excess zero or NaN, and neither steps.
template <class T> __HIP_DEVICE T directed_divide(T a, T b, rounding mode) {
    T nearest = __querk___rounded_divide(a, b);
    int a_exponent, b_exponent;
    a = __querk_frexp(a, &a_exponent), b = __querk_frexp(b, &b_exponent);
    T rest = __querk___rounded_fma(__querk_ldexp(-nearest, b_exponent - a_exponent), b, a);
    return directed(nearest, b < 0 ? -rest : rest, mode);
}

template <class T> __HIP_DEVICE T directed_sqrt(T a, rounding mode) {
    T nearest = __querk___rounded_sqrt(a);
    int exponent;
    T root = __querk_frexp(nearest, &exponent);
    return directed(nearest, __querk___rounded_fma(-root, root, __querk_ldexp(a, -2 * exponent)), mode);
}

}

#define __HIP_DIRECTED_IN(T, letter, fma, suffix, mode)                                               \
    __HIP_DEVICE T __##letter##add##suffix(T x, T y) { return __hip::directed_add(x, y, mode); }      \
    __HIP_DEVICE T __##letter##sub##suffix(T x, T y) { return __hip::directed_add(x, -y, mode); }     \
    __HIP_DEVICE T __##letter##mul##suffix(T x, T y) { return __hip::directed_multiply(x, y, mode); } \
    __HIP_DEVICE T __##letter##div##suffix(T x, T y) { return __hip::directed_divide(x, y, mode); }   \
    __HIP_DEVICE T __##letter##rcp##suffix(T x) { return __hip::directed_divide((T)1, x, mode); }     \
    __HIP_DEVICE T __##letter##sqrt##suffix(T x) { return __hip::directed_sqrt(x, mode); }            \
    __HIP_DEVICE T fma##suffix(T x, T y, T z) { return __hip::directed_fma(x, y, z, mode); }

#define __HIP_DIRECTED_ARITHMETIC(suffix, mode)                        \
    __HIP_DIRECTED_IN(float, f, __fmaf, suffix, __hip::rounding::mode) \
    __HIP_DIRECTED_IN(double, d, __fma, suffix, __hip::rounding::mode) \
    __HIP_DEVICE float __fmaf_ieee##suffix(float x, float y, float z) { return __fmaf##suffix(x, y, z); }

__HIP_DIRECTED_ARITHMETIC(_rz, toward_zero)
__HIP_DIRECTED_ARITHMETIC(_ru, up)
__HIP_DIRECTED_ARITHMETIC(_rd, down)
__HIP_DEVICE float __fmaf_ieee_rn(float x, float y, float z) { return __fmaf_rn(x, y, z); }

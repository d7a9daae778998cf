// CUDA's maths beyond C's: the inverse error functions and their kin, and norms. As with nvcc, the former also
// serve the host.
#pragma once

namespace __hip {

// Half the square root of pi, which is one over the slope of erf at zero.
template <class T> constexpr T inverse_slope = (T)0.88622692545275801365;

template <class T> __host__ __device__ T scaled_erfc(T x) {
    if (x > (sizeof(T) == 8 ? 25 : 9)) {
        // Here erfc nearly vanishes, and its asymptotic series is accurate.
        T sum = 1, step = (T)0.5 / x / x;
        for (int odd = 15; odd > 0; odd -= 2) sum = 1 - odd * step * sum;
        return sum * ((T)0.5 / inverse_slope<T>) / x;
    }
    if (x < -27) return __builtin_inff();
    // The square of `head` is exact, which matters since exp magnifies any error in it.
    T head = trunc(x * 256) * (T)(1.0 / 256);
    return exp((x - head) * (x + head)) * erfc(x) * exp(head * head);
}

// For |y| up to 1/2: the start of the series, and then Halley's method, which triples the correct digits.
template <class T> __host__ __device__ T central_erfinv(T y) {
    T u = y * inverse_slope<T>, x = u * (1 + u * u * ((T)(1.0 / 3) + u * u * (T)(7.0 / 30)));
    if (fabs(y) < (T)1e-6) return x;
    for (int step = 0; step < (sizeof(T) == 8 ? 2 : 1); step++) {
        T newton = (erf(x) - y) * exp(x * x) * inverse_slope<T>;
        x -= newton / (1 + x * newton);
    }
    return x;
}

// For y below 1/2: Halley's method on log(erfc(x)), which does not vanish as erfc does.
template <class T> __host__ __device__ T tail_erfcinv(T y) {
    if (!(y > 0)) return y == 0 ? __builtin_inff() : __builtin_nanf("");
    T logarithm = log(y), x = sqrt(-logarithm - log(1 - (T)3.14159 * logarithm) / 2 + (T)0.1);
    for (int step = 0; step < (sizeof(T) == 8 ? 3 : 2); step++) {
        T scaled = scaled_erfc(x), run = scaled * inverse_slope<T>;
        T newton = (x * x + logarithm - log(scaled)) * run;
        x -= newton / (1 + newton * (x - (T)0.5 / run));
    }
    return x;
}

template <class T> __host__ __device__ T inverse_erf(T y) {
    return fabs(y) <= (T)0.5 ? central_erfinv(y) : copysign(tail_erfcinv(1 - fabs(y)), y);
}

template <class T> __host__ __device__ T inverse_erfc(T y) {
    if (y >= (T)0.5 && y <= (T)1.5) return central_erfinv(1 - y);
    T size = tail_erfcinv(y < 1 ? y : 2 - y);
    return y < 1 ? size : -size;
}

template <class T> __host__ __device__ T inverse_normcdf(T p) {
    return p == (T)0.5 ? 0 : inverse_erfc(2 * p) * (T)-1.41421356237309504880;
}

// erfc(-x / sqrt(2)) / 2. In the tail erfc magnifies the rounding of its argument, and the scaled erfc does not.
template <class T> __host__ __device__ T normal_cdf(T x) {
    T argument = x * (T)-0.70710678118654752440;
    if (!(x < -1 && x > -40)) return erfc(argument) / 2;
    T head = trunc(x * 256) * (T)(1.0 / 256);
    return scaled_erfc(argument) / 2 * exp((head - x) * (head + x) / 2) * exp(head * head / -2);
}

template <class T> __device__ T length(int count, const T *parts) {
    T whole = 0;
    for (int at = 0; at < count; at++) whole = hypot(whole, parts[at]);
    return whole;
}

}

// These are all templates, so that a program's own function of the same name wins.
#define __HIP_SPECIAL(side, name, function)                                                         \
    template <class T> side inline __hip::floating<T> name(T x) { return function((__hip::floating<T>)x); } \
    template <class = void> side inline float name##f(float x) { return function(x); }

__HIP_SPECIAL(__host__ __device__, erfcx, __hip::scaled_erfc)
__HIP_SPECIAL(__host__ __device__, erfinv, __hip::inverse_erf)
__HIP_SPECIAL(__host__ __device__, erfcinv, __hip::inverse_erfc)
__HIP_SPECIAL(__host__ __device__, normcdf, __hip::normal_cdf)
__HIP_SPECIAL(__host__ __device__, normcdfinv, __hip::inverse_normcdf)

#define __HIP_NORMS(T, suffix)                                                                    \
    __HIP_DEVICE T norm3d##suffix(T x, T y, T z) { return hypot(hypot(x, y), z); }                \
    __HIP_DEVICE T norm4d##suffix(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
    __HIP_DEVICE T rnorm3d##suffix(T x, T y, T z) { return 1 / norm3d##suffix(x, y, z); }         \
    __HIP_DEVICE T rnorm4d##suffix(T x, T y, T z, T w) { return 1 / norm4d##suffix(x, y, z, w); } \
    template <class = void> __HIP_DEVICE T norm##suffix(int count, const T *parts) {              \
        return __hip::length(count, parts);                                                       \
    }                                                                                             \
    template <class = void> __HIP_DEVICE T rnorm##suffix(int count, const T *parts) {             \
        return 1 / __hip::length(count, parts);                                                   \
    }

__HIP_NORMS(float, f)
__HIP_NORMS(float, )
__HIP_NORMS(double, )

__HIP_DEVICE double fdivide(double x, double y) { return x / y; }
__HIP_DEVICE float __tanhf(float x) { return tanhf(x); }

// The names that C libraries once had behind `isnan` and its kin.
#define __HIP_OLD_CLASSIFIERS(T, suffix)                           \
    __HIP_DEVICE int __isnan##suffix(T x) { return isnan(x); }     \
    __HIP_DEVICE int __isinf##suffix(T x) { return isinf(x); }     \
    __HIP_DEVICE int __finite##suffix(T x) { return isfinite(x); } \
    __HIP_DEVICE int __signbit##suffix(T x) { return signbit(x); }

__HIP_OLD_CLASSIFIERS(float, f)
__HIP_OLD_CLASSIFIERS(double, )

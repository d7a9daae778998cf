// Bessel functions, by the formulas in chapter 9 of Abramowitz and Stegun.
#pragma once

namespace __hip {

// Of the first kind and of the second, for one order.
template <class T> struct bessel_pair { T j, y; };

// From here on the asymptotic series are accurate.
template <class T> constexpr T bessel_far = sizeof(T) == 8 ? 25 : 12;
template <class T> constexpr T two_over_pi = (T)0.63661977236758134308;

// Hankel's expansion (9.2.5), for order 0 or 1.
template <class T> __device__ bessel_pair<T> far_bessel(int order, T x) {
    if (isinf(x)) return {0, 0};
    T p = 1, q = 0, term = 1, step = (T)0.125 / x;
    for (int k = 1; k < (sizeof(T) == 8 ? 20 : 10); k += 2) {
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) * step / k;
        q += term;
        term *= ((2 * k + 1) * (2 * k + 1) - 4 * order) * step / (k + 1);
        p += term;
    }
    // The phase is x less an odd number of eighths of a turn. To subtract that would lose digits.
    T s = sin(x), c = cos(x), size = (T)0.56418958354775628695 / sqrt(x);
    T cosine = order == 0 ? c + s : s - c, sine = order == 0 ? s - c : -s - c;
    return {size * (p * cosine - q * sine), size * (p * sine + q * cosine)};
}

// Miller's method: the recurrence (9.1.27) run downwards from any start tends to a multiple of J, and 9.1.46
// gives the factor. Y is Neumann's series in those same values (9.1.88), and holds only for order 0 or 1.
template <class T> __device__ bessel_pair<T> near_bessel(int order, T x) {
    T logarithm = log(x) - (T)0.11593151565841244881; // log(x / 2) and Euler's constant
    if (x < (T)1e-9) {
        T j = 1;
        for (int k = 1; k <= order && j != 0; k++) j *= x / (2 * k);
        return {j, two_over_pi<T> * (order == 0 ? logarithm : -1 / x)};
    }
    int most = max(order, (int)x + 1), start = most + (int)sqrt((sizeof(T) == 8 ? 40.0f : 12.0f) * most) + 12;
    T above = 0, here = 1, wanted = 0, total = 0, series = 0;
    for (int k = start; k > 0; k--) {
        int m = k / 2;
        if (k == order) wanted = here;
        if (k % 2 == 0) total += 2 * here;
        if (k % 2 == order && m > 0) series += (m % 2 == 0 ? here : -here) * (order == 0 ? (T)2 / m : (T)k / (m * (m + 1)));
        T below = 2 * k / x * here - above, scale = fabs(below) > (T)0x1p40 ? (T)0x1p-40 : 1;
        above = here * scale, here = below * scale, wanted *= scale, total *= scale, series *= scale;
    }
    total += here;
    T sum = order == 0 ? logarithm * here - series : (logarithm - 1) * above - here / x - series;
    return {(order == 0 ? here : wanted) / total, two_over_pi<T> * (sum / total)};
}

template <class T> __device__ bessel_pair<T> bessel(int order, T x) {
    if (x < bessel_far<T> || order >= x) return near_bessel(order, x);
    // Upwards, the recurrence is stable for J while the order is below x.
    bessel_pair<T> here = far_bessel(order == 0 ? 0 : 1, x);
    T below = order > 1 ? far_bessel(0, x).j : 0;
    for (int k = 1; k < order; k++) {
        T above = 2 * k / x * here.j - below;
        below = here.j, here.j = above;
    }
    return here;
}

// As in CUDA, a negative order gives NaN.
template <class T> __device__ T bessel_j(int order, T x) {
    if (order < 0 || isnan(x)) return __builtin_nanf("");
    T j = bessel(order, fabs(x)).j;
    return order % 2 == 1 && signbit(x) ? -j : j;
}

template <class T> __device__ T bessel_y(int order, T x) {
    if (order < 0 || !(x > 0)) return order >= 0 && x == 0 ? -__builtin_inff() : __builtin_nanf("");
    T here = bessel(order == 0 ? 0 : 1, x).y, below = order > 1 ? bessel(0, x).y : 0;
    for (int k = 1; k < order && !isinf(here); k++) {
        T above = 2 * k / x * here - below;
        below = here, here = above;
    }
    return here;
}

// The modified function of order 0 or 1: its power series (9.6.10), or its asymptotic one (9.7.1).
template <class T> __device__ T bessel_i(int order, T x) {
    T size = fabs(x), sum = 1;
    if (size < bessel_far<T>) {
        for (int k = (int)size + (sizeof(T) == 8 ? 16 : 8); k > 0; k--) sum = 1 + sum * (x * x / (4 * k * (k + order)));
        return order == 0 ? sum : sum * x / 2;
    }
    for (int k = sizeof(T) == 8 ? 22 : 12; k > 0; k--) sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    // The exponential comes in two factors, since it may overflow where the result does not.
    T root = exp(size / 2), result = size > 1000 ? root : root * sum * (T)0.39894228040143267794 / sqrt(size) * root;
    return order == 1 && x < 0 ? -result : result;
}

}

#define __HIP_BESSEL(name, function, order)                                                                        \
    template <class T> __HIP_DEVICE __hip::floating<T> name(T x) { return __hip::function(order, (__hip::floating<T>)x); } \
    template <class = void> __HIP_DEVICE float name##f(float x) { return __hip::function(order, x); }

__HIP_BESSEL(j0, bessel_j, 0)
__HIP_BESSEL(j1, bessel_j, 1)
__HIP_BESSEL(y0, bessel_y, 0)
__HIP_BESSEL(y1, bessel_y, 1)
__HIP_BESSEL(cyl_bessel_i0, bessel_i, 0)
__HIP_BESSEL(cyl_bessel_i1, bessel_i, 1)

template <class T> __HIP_DEVICE __hip::floating<T> jn(int order, T x) { return __hip::bessel_j(order, (__hip::floating<T>)x); }
template <class T> __HIP_DEVICE __hip::floating<T> yn(int order, T x) { return __hip::bessel_y(order, (__hip::floating<T>)x); }
__HIP_DEVICE float jnf(int order, float x) { return __hip::bessel_j(order, x); }
__HIP_DEVICE float ynf(int order, float x) { return __hip::bessel_y(order, x); }

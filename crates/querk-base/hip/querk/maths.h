// C's maths functions. The name with `f` takes floats, and the plain name takes any number.
#pragma once

namespace __hip {
// As in C++, an integer among the arguments counts as a double.
template <class A, class B> using promoted = common<floating<A>, floating<B>>;

constexpr int as_exponent(long n) { return n < -9999 ? -9999 : n > 9999 ? 9999 : (int)n; }
}

// `formula` is written in terms of `x` and its type `R`.
#define __HIP_FORMULA_1(name, formula)                                   \
    template <class T, class R = __hip::floating<T>> __HIP_DEVICE R name(T a) { \
        R x = a;                                                         \
        return formula;                                                  \
    }                                                                    \
    __HIP_DEVICE float name##f(float x) { return name<float>(x); }

#define __HIP_MATHS_1(name)                                                                       \
    template <class T> __HIP_DEVICE __hip::floating<T> name(T x) { return __querk_##name((__hip::floating<T>)x); } \
    __HIP_DEVICE float name##f(float x) { return __querk_##name(x); }

#define __HIP_MATHS_2(name)                                                \
    template <class A, class B, class R = __hip::promoted<A, B>>           \
    __HIP_DEVICE R name(A x, B y) { return __querk_##name((R)x, (R)y); }   \
    __HIP_DEVICE float name##f(float x, float y) { return __querk_##name(x, y); }

// A function of one number whose result has a type of its own.
#define __HIP_MATHS_TO(Result, name, builtin)                                                   \
    template <class T> __HIP_DEVICE Result name(T x) { return (Result)builtin((__hip::floating<T>)x); } \
    __HIP_DEVICE Result name##f(float x) { return (Result)builtin(x); }

__HIP_MATHS_1(acos)
__HIP_MATHS_1(acosh)
__HIP_MATHS_1(asin)
__HIP_MATHS_1(asinh)
__HIP_MATHS_1(atan)
__HIP_MATHS_1(atanh)
__HIP_MATHS_1(cbrt)
__HIP_MATHS_1(ceil)
__HIP_MATHS_1(cos)
__HIP_MATHS_1(cosh)
__HIP_MATHS_1(cospi)
__HIP_MATHS_1(erf)
__HIP_MATHS_1(erfc)
__HIP_MATHS_1(exp)
__HIP_MATHS_1(exp2)
__HIP_MATHS_1(exp10)
__HIP_MATHS_1(expm1)
__HIP_MATHS_1(fabs)
__HIP_MATHS_1(floor)
__HIP_MATHS_1(lgamma)
__HIP_MATHS_1(log)
__HIP_MATHS_1(log2)
__HIP_MATHS_1(log10)
__HIP_MATHS_1(log1p)
__HIP_MATHS_1(logb)
__HIP_MATHS_1(rint)
__HIP_MATHS_1(round)
__HIP_MATHS_1(rsqrt)
__HIP_MATHS_1(sin)
__HIP_MATHS_1(sinh)
__HIP_MATHS_1(sinpi)
__HIP_MATHS_1(sqrt)
__HIP_MATHS_1(tan)
__HIP_MATHS_1(tanh)
__HIP_MATHS_1(tgamma)
__HIP_MATHS_1(trunc)

__HIP_MATHS_2(atan2)
__HIP_MATHS_2(copysign)
__HIP_MATHS_2(fdim)
__HIP_MATHS_2(fmax)
__HIP_MATHS_2(fmin)
__HIP_MATHS_2(fmod)
__HIP_MATHS_2(hypot)
__HIP_MATHS_2(nextafter)
__HIP_MATHS_2(pow)
__HIP_MATHS_2(remainder)

// CUDA and HIP keep this overload of C++03, so that `pow(x, 2)` stays a float.
__HIP_DEVICE float pow(float x, int n) { return __querk_pown(x, n); }

__HIP_FORMULA_1(nearbyint, __querk_rint(x))
__HIP_FORMULA_1(rcbrt, __querk_rootn(x, -3))

__HIP_MATHS_TO(int, ilogb, __querk_ilogb)
__HIP_MATHS_TO(long, lrint, __querk_rint)
__HIP_MATHS_TO(long, lround, __querk_round)
__HIP_MATHS_TO(long long, llrint, __querk_rint)
__HIP_MATHS_TO(long long, llround, __querk_round)

#define __HIP_CLASSIFY(name) \
    template <class T> __HIP_DEVICE bool name(T x) { return __querk_##name((__hip::floating<T>)x); }

__HIP_CLASSIFY(isfinite)
__HIP_CLASSIFY(isinf)
__HIP_CLASSIFY(isnan)
__HIP_CLASSIFY(isnormal)
__HIP_CLASSIFY(signbit)

template <class A, class B, class C, class R = __hip::promoted<__hip::promoted<A, B>, C>>
__HIP_DEVICE R fma(A x, B y, C z) { return __querk_fma((R)x, (R)y, (R)z); }
__HIP_DEVICE float fmaf(float x, float y, float z) { return __querk_fma(x, y, z); }

// The functions that have other parameters than numbers of one type.
#define __HIP_MIXED_MATHS(T, suffix)                                                        \
    __HIP_DEVICE T ldexp##suffix(T x, int n) { return __querk_ldexp(x, n); }                \
    __HIP_DEVICE T scalbn##suffix(T x, int n) { return __querk_ldexp(x, n); }               \
    __HIP_DEVICE T scalbln##suffix(T x, long n) { return ldexp##suffix(x, __hip::as_exponent(n)); } \
    __HIP_DEVICE T frexp##suffix(T x, int *n) { return __querk_frexp(x, n); }               \
    __HIP_DEVICE T modf##suffix(T x, T *whole) { return __querk_modf(x, whole); }           \
    __HIP_DEVICE T remquo##suffix(T x, T y, int *n) { return __querk_remquo(x, y, n); }     \
    __HIP_DEVICE T rhypot##suffix(T x, T y) { return 1 / __querk_hypot(x, y); }             \
    __HIP_DEVICE void sincos##suffix(T x, T *s, T *c) { *s = __querk_sincos(x, c); }        \
    __HIP_DEVICE void sincospi##suffix(T x, T *s, T *c) { *s = sinpi(x), *c = cospi(x); }

__HIP_MIXED_MATHS(float, f)
__HIP_MIXED_MATHS(float, )
__HIP_MIXED_MATHS(double, )

// The same for integers, and for a float beside a double.
template <class T> __HIP_DEVICE __hip::floating<T> ldexp(T x, int n) { return __querk_ldexp((__hip::floating<T>)x, n); }
template <class T> __HIP_DEVICE __hip::floating<T> scalbn(T x, int n) { return ldexp(x, n); }
template <class T> __HIP_DEVICE __hip::floating<T> frexp(T x, int *n) { return __querk_frexp((__hip::floating<T>)x, n); }
template <class A, class B, class R = __hip::promoted<A, B>>
__HIP_DEVICE R remquo(A x, B y, int *n) { return __querk_remquo((R)x, (R)y, n); }

__HIP_DEVICE float nanf(const char *) { return __builtin_nanf(""); }
__HIP_DEVICE double nan(const char *) { return __builtin_nan(""); }
__HIP_DEVICE float fdividef(float x, float y) { return x / y; }

template <class T> __HIP_DEVICE __hip::common<T, T> abs(T x) {
    if constexpr (__hip::number<T>::is_float) return __querk_fabs(x);
    else return x < T() ? -x : x;
}
#ifndef __QUERK_NATIVE__
// A program's own template of this name would otherwise be as good a match.
__HIP_DEVICE int abs(int x) { return x < 0 ? -x : x; }
#endif
__HIP_DEVICE long labs(long x) { return x < 0 ? -x : x; }
__HIP_DEVICE long long llabs(long long x) { return x < 0 ? -x : x; }

// These also serve the host. As `fmin` and `fmax` do, they pass over a NaN.
#ifdef __HIP_DEVICE_COMPILE__
#define __HIP_PICK_FLOAT(name, a, b, prefers_b) __querk_f##name(a, b)
#else
#define __HIP_PICK_FLOAT(name, a, b, prefers_b) (a != a || prefers_b ? b : a)
#endif

#define __HIP_PICK(name, op)                                                                           \
    template <class A, class B, class R = __hip::common<A, B>> constexpr R name(A a, B b) {            \
        if constexpr (__hip::number<R>::is_float) return __HIP_PICK_FLOAT(name, (R)a, (R)b, (R)b op (R)a); \
        else return (R)b op (R)a ? (R)b : (R)a;                                                        \
    }

__HIP_PICK(min, <)
__HIP_PICK(max, >)

constexpr uint umin(uint a, uint b) { return b < a ? b : a; }
constexpr uint umax(uint a, uint b) { return a < b ? b : a; }

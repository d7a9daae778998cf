// Complex numbers as vectors of two, in the manner of C. Plain C and C++ read this too.
#pragma once

#include <querk/vectors.h>

// `f` is the suffix of the functions of floats, and empty for doubles.
#define __HIP_COMPLEX_OF(api, Complex, Vector, Wide, f)                                                     \
    typedef Vector Complex;                                                                                 \
    __HIP_ANYWHERE Complex make_##Complex(Wide __re, Wide __im) { return make_##Vector(__re, __im); }       \
    __HIP_ANYWHERE Wide api##Creal##f(Complex __a) { return __a.x; }                                        \
    __HIP_ANYWHERE Wide api##Cimag##f(Complex __a) { return __a.y; }                                        \
    __HIP_ANYWHERE Complex api##Conj##f(Complex __a) { return make_##Vector(__a.x, -__a.y); }               \
    __HIP_ANYWHERE Wide api##Cabs##f(Complex __a) { return __builtin_hypot##f(__a.x, __a.y); }              \
    __HIP_ANYWHERE Complex api##Cadd##f(Complex __a, Complex __b) {                                         \
        return make_##Vector(__a.x + __b.x, __a.y + __b.y);                                                 \
    }                                                                                                       \
    __HIP_ANYWHERE Complex api##Csub##f(Complex __a, Complex __b) {                                         \
        return make_##Vector(__a.x - __b.x, __a.y - __b.y);                                                 \
    }                                                                                                       \
    __HIP_ANYWHERE Complex api##Cmul##f(Complex __a, Complex __b) {                                         \
        return make_##Vector(__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x);                 \
    }                                                                                                       \
    __HIP_ANYWHERE Complex api##Cfma##f(Complex __a, Complex __b, Complex __c) {                            \
        return make_##Vector(__a.x * __b.x + __c.x - __a.y * __b.y, __a.x * __b.y + __c.y + __a.y * __b.x); \
    }                                                                                                       \
    /* Both sides are scaled first, so that the divisor's square neither overflows nor vanishes. */         \
    __HIP_ANYWHERE Complex api##Cdiv##f(Complex __a, Complex __b) {                                         \
        Wide __size = __builtin_fmax##f(__builtin_fabs##f(__b.x), __builtin_fabs##f(__b.y));                \
        Complex __over = make_##Vector(__b.x / __size, -__b.y / __size);                                    \
        Complex __product = api##Cmul##f(make_##Vector(__a.x / __size, __a.y / __size), __over);            \
        Wide __square = __over.x * __over.x + __over.y * __over.y;                                          \
        return make_##Vector(__product.x / __square, __product.y / __square);                               \
    }

// Defines the API with the prefix `cu` or `hip`.
#define __HIP_COMPLEX(api)                                                                                \
    __HIP_COMPLEX_OF(api, api##FloatComplex, float2, float, f)                                            \
    __HIP_COMPLEX_OF(api, api##DoubleComplex, double2, double, )                                          \
    typedef float2 api##Complex;                                                                          \
    __HIP_ANYWHERE float2 make_##api##Complex(float __re, float __im) { return make_float2(__re, __im); } \
    __HIP_ANYWHERE double2 api##ComplexFloatToDouble(float2 __a) { return make_double2(__a.x, __a.y); }   \
    __HIP_ANYWHERE float2 api##ComplexDoubleToFloat(double2 __a) { return make_float2((float)__a.x, (float)__a.y); }

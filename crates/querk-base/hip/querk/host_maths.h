// For clang: the maths that nvcc gives host code and C's library may lack, and what device code needs for
// the C++ library's.
#pragma once

namespace __hip {

// The argument is first brought near a zero or a peak, exactly, so that pi's rounding does not grow with it.
inline double sine_of_half_turns(double x, int quarters) {
    double rest = remainder(x, 2.0), nearest = rint(2 * rest), angle = (rest - nearest / 2) * M_PI;
    if (isnan(rest)) return rest;
    int quadrant = ((int)nearest + quarters) & 3;
    double size = quadrant % 2 == 0 ? sin(angle) : cos(angle);
    return size == 0 ? (quarters == 0 ? copysign(0.0, x) : 0.0) : quadrant < 2 ? size : -size;
}

}

// These are templates, so that the C library's function wins where there is one, as does a program's own.
#define __HIP_HOST_MATHS(name, formula)                           \
    template <class T> __host__ inline __hip::floating<T> name(T a) { \
        double x = (double)a;                                     \
        return (__hip::floating<T>)(formula);                         \
    }                                                             \
    template <class = void> __host__ inline float name##f(float x) { return name<float>(x); }

__HIP_HOST_MATHS(rsqrt, 1 / sqrt(x))
__HIP_HOST_MATHS(rcbrt, 1 / cbrt(x))
__HIP_HOST_MATHS(sinpi, __hip::sine_of_half_turns(x, 0))
__HIP_HOST_MATHS(cospi, __hip::sine_of_half_turns(x, 1))

template <class T> __host__ inline void sincospi(__hip::given<T> x, T *s, T *c) { *s = sinpi(x), *c = cospi(x); }
template <class = void> __host__ inline void sincospif(float x, float *s, float *c) { sincospi(x, s, c); }

// libstdc++ before version 14 lacks these names.
namespace std {
using ::acosf; using ::asinf; using ::atan2f; using ::atanf; using ::ceilf; using ::cosf; using ::coshf;
using ::expf; using ::fabsf; using ::floorf; using ::fmodf; using ::frexpf; using ::ldexpf; using ::log10f;
using ::logf; using ::modff; using ::powf; using ::sinf; using ::sinhf; using ::sqrtf; using ::tanf; using ::tanhf;
}

// clang calls these for `*` and `/` of complex numbers. A product is made in line unless it comes out as NaN.
// Unlike Annex G of C, they do not recover an infinity from such a NaN.
#define __HIP_COMPLEX_ROUTINES(T, multiply, divide)                                              \
    extern "C" __device__ inline __attribute__((used)) _Complex T multiply(T a, T b, T c, T d) { \
        return __builtin_complex(a * c - b * d, a * d + b * c);                                  \
    }                                                                                            \
    extern "C" __device__ inline __attribute__((used)) _Complex T divide(T a, T b, T c, T d) {   \
        T size = fmax(fabs(c), fabs(d));                                                         \
        if (size == 0) return __builtin_complex(a / c, b / c);                                   \
        a /= size, b /= size, c /= size, d /= size;                                              \
        T square = c * c + d * d;                                                                \
        return __builtin_complex((a * c + b * d) / square, (b * c - a * d) / square);            \
    }

__HIP_COMPLEX_ROUTINES(float, __mulsc3, __divsc3)
__HIP_COMPLEX_ROUTINES(double, __muldc3, __divdc3)

// `float4` and its kin as CUDA has them: plain structs. Programs define their own operators.
#pragma once

#ifdef __cplusplus

namespace __hip {
template <class T, int count> struct vector_named;
}

// So that querk's other headers can name a vector in one way, for both HIP and CUDA.
template <class T, int count> using HIP_vector_type = typename __hip::vector_named<T, count>::type;

#define __CUDA_VECTOR(Name, T, count, bytes, parameters, ...)           \
    struct __align__(bytes) Name { T __VA_ARGS__; };                    \
    constexpr Name make_##Name parameters { return {__VA_ARGS__}; }     \
    namespace __hip {                                                   \
    template <> struct vector_named<T, count> { using type = Name; };   \
    template <> struct vector_traits<Name> : vector_shape<T, count> {}; \
    }

#else

#define __CUDA_VECTOR(Name, T, count, bytes, parameters, ...)     \
    typedef struct __align__(bytes) Name { T __VA_ARGS__; } Name; \
    __HIP_ANYWHERE Name make_##Name parameters {                  \
        Name made = {__VA_ARGS__};                                \
        return made;                                              \
    }

#endif

// The numbers are the alignments of a vector of one, two and four.
#define __CUDA_VECTORS(name, T, one, two, four)                 \
    __CUDA_VECTOR(name##1, T, 1, one, (T x), x)                 \
    __CUDA_VECTOR(name##2, T, 2, two, (T x, T y), x, y)         \
    __CUDA_VECTOR(name##3, T, 3, one, (T x, T y, T z), x, y, z) \
    __CUDA_VECTOR(name##4, T, 4, four, (T x, T y, T z, T w), x, y, z, w)

__CUDA_VECTORS(char, signed char, 1, 2, 4)
__CUDA_VECTORS(uchar, uchar, 1, 2, 4)
__CUDA_VECTORS(short, short, 2, 4, 8)
__CUDA_VECTORS(ushort, ushort, 2, 4, 8)
__CUDA_VECTORS(int, int, 4, 8, 16)
__CUDA_VECTORS(uint, uint, 4, 8, 16)
__CUDA_VECTORS(long, long, 8, 16, 16)
__CUDA_VECTORS(ulong, ulong, 8, 16, 16)
__CUDA_VECTORS(longlong, long long, 8, 16, 16)
__CUDA_VECTORS(ulonglong, unsigned long long, 8, 16, 16)
__CUDA_VECTORS(float, float, 4, 8, 16)
__CUDA_VECTORS(double, double, 8, 16, 16)

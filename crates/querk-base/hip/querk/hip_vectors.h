// `float4` and its kin as HIP has them: instances of one template, with operators.
#pragma once

template <class T, int __N> struct HIP_vector_type;
template <class T> struct HIP_vector_type<T, 1> { T x; };
template <class T> struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> { T x, y; };
template <class T> struct HIP_vector_type<T, 3> { T x, y, z; };
template <class T> struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> { T x, y, z, w; };

#define __HIP_VECTORS(name, T)                                                             \
    typedef HIP_vector_type<T, 1> name##1;                                                 \
    typedef HIP_vector_type<T, 2> name##2;                                                 \
    typedef HIP_vector_type<T, 3> name##3;                                                 \
    typedef HIP_vector_type<T, 4> name##4;                                                 \
    constexpr name##1 make_##name##1(T x) { return {x}; }                                  \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                          \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                  \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__HIP_VECTORS(char, char)
__HIP_VECTORS(uchar, uchar)
__HIP_VECTORS(short, short)
__HIP_VECTORS(ushort, ushort)
__HIP_VECTORS(int, int)
__HIP_VECTORS(uint, uint)
__HIP_VECTORS(long, long)
__HIP_VECTORS(ulong, ulong)
__HIP_VECTORS(longlong, long long)
__HIP_VECTORS(ulonglong, unsigned long long)
__HIP_VECTORS(float, float)
__HIP_VECTORS(double, double)

#define __HIP_VECTOR HIP_vector_type<T, __N>
#define __HIP_ON_VECTORS template <class T, int __N> __HIP_CONSTEXPR

namespace __hip {

template <class T, int __N> struct vector_traits<__HIP_VECTOR> : vector_shape<T, __N> {};

__HIP_ON_VECTORS __HIP_VECTOR splat(T value) {
    __HIP_VECTOR all = {value};
    if constexpr (__N > 1) all.y = value;
    if constexpr (__N > 2) all.z = value;
    if constexpr (__N > 3) all.w = value;
    return all;
}

}

#define __HIP_OPERATOR(op, assign)                                                         \
    __HIP_ON_VECTORS __HIP_VECTOR &operator assign(__HIP_VECTOR &a, __HIP_VECTOR b) {      \
        a.x assign b.x;                                                                    \
        if constexpr (__N > 1) a.y assign b.y;                                             \
        if constexpr (__N > 2) a.z assign b.z;                                             \
        if constexpr (__N > 3) a.w assign b.w;                                             \
        return a;                                                                          \
    }                                                                                      \
    __HIP_ON_VECTORS __HIP_VECTOR &operator assign(__HIP_VECTOR &a, __hip::given<T> b) {   \
        return a assign __hip::splat<T, __N>(b);                                           \
    }                                                                                      \
    __HIP_ON_VECTORS __HIP_VECTOR operator op(__HIP_VECTOR a, __HIP_VECTOR b) {            \
        a assign b;                                                                        \
        return a;                                                                          \
    }                                                                                      \
    __HIP_ON_VECTORS __HIP_VECTOR operator op(__HIP_VECTOR a, __hip::given<T> b) {         \
        return a op __hip::splat<T, __N>(b);                                               \
    }                                                                                      \
    __HIP_ON_VECTORS __HIP_VECTOR operator op(__hip::given<T> a, __HIP_VECTOR b) {         \
        return __hip::splat<T, __N>(a) op b;                                               \
    }

__HIP_OPERATOR(+, +=)
__HIP_OPERATOR(-, -=)
__HIP_OPERATOR(*, *=)
__HIP_OPERATOR(/, /=)
__HIP_OPERATOR(%, %=)
__HIP_OPERATOR(&, &=)
__HIP_OPERATOR(|, |=)
__HIP_OPERATOR(^, ^=)
__HIP_OPERATOR(<<, <<=)
__HIP_OPERATOR(>>, >>=)

__HIP_ON_VECTORS __HIP_VECTOR operator-(__HIP_VECTOR a) { return a * T(-1); }
__HIP_ON_VECTORS __HIP_VECTOR operator~(__HIP_VECTOR a) { return a ^ T(-1); }

__HIP_ON_VECTORS bool operator==(__HIP_VECTOR a, __HIP_VECTOR b) {
    bool is_equal = a.x == b.x;
    if constexpr (__N > 1) is_equal = is_equal && a.y == b.y;
    if constexpr (__N > 2) is_equal = is_equal && a.z == b.z;
    if constexpr (__N > 3) is_equal = is_equal && a.w == b.w;
    return is_equal;
}
__HIP_ON_VECTORS bool operator!=(__HIP_VECTOR a, __HIP_VECTOR b) { return !(a == b); }

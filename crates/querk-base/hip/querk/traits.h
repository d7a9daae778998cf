// The few facts about types that the other headers need.
#pragma once

#include <querk/attributes.h>

namespace __hip {

template <bool condition, class Then, class Else> struct choice { using type = Then; };
template <class Then, class Else> struct choice<false, Then, Else> { using type = Else; };
template <bool condition, class Then, class Else>
using either = typename choice<condition, Then, Else>::type;

// `T`, for a parameter that takes no part in deduction.
template <class T> using given = typename choice<true, T, T>::type;

// `floating` is the type in which a maths function takes a `T`.
template <class T> struct number {
    static constexpr bool is_float = false;
    using floating = double;
};
template <> struct number<float> {
    static constexpr bool is_float = true;
    using floating = float;
};
template <> struct number<double> {
    static constexpr bool is_float = true;
    using floating = double;
};
#ifdef __QUERK_NATIVE__
template <class T> using floating = typename number<T>::floating;
#else
// A class that is no number is left to the overloads that the program has for it, or for its bases.
template <class T, class = void> struct floating_of {};
template <class T> struct floating_of<T, decltype((void)(double)*(T *)0)> : number<T> {};
template <class T> using floating = typename floating_of<T>::floating;
#endif

// A half or a bfloat16, or a pair of either.
template <class T> struct is_small_float { static constexpr bool value = false; };

enum class rounding { nearest, toward_zero, up, down };

template <class A, class B> using common = decltype(A() + B());

// The unsigned integer that is as wide as `T`.
template <class T>
using bits = either<sizeof(T) == 8, ulong,
                    either<sizeof(T) == 4, uint, either<sizeof(T) == 2, ushort, uchar>>>;

template <class T, int size> struct vector_shape {
    using element = T;
    static constexpr int count = size;
};

// What a vector is made of. Any other type is one element.
template <class T> struct vector_traits : vector_shape<T, 1> {};

}

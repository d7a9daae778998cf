// All that halves and bfloat16s have in common. This is read once for each, after it has defined:
//
//   __SMALL, __PAIR          the names of the type and of a pair of it
//   __SMALL_RAW, __PAIR_RAW  the names of their plain forms
//   __NAMED(before, after)   a function's name, with `half` or `bfloat16` in the middle
//   __ENCODING               a class that converts between numbers and the stored bits

struct __SMALL_RAW { ushort x; };
struct __align__(4) __PAIR_RAW { ushort x, y; };

#define __HIP_FROM_INTEGER(Integer) \
    __HIP_CONSTEXPR __SMALL(Integer whole) : __x(__ENCODING::of_integer(whole)) {}

struct __SMALL {
    ushort __x;

    __SMALL() = default;
    constexpr __SMALL(__SMALL_RAW raw) : __x(raw.x) {}
    __HIP_CONSTEXPR __SMALL(float wide) : __x(__ENCODING::of(wide)) {}
    __HIP_CONSTEXPR __SMALL(double wide) : __x(__ENCODING::from_real(wide, __hip::rounding::nearest)) {}
#ifdef __HIP__
    constexpr __SMALL(_Float16 wide) : __x(__ENCODING::of(wide)) {}
#endif
    __HIP_FROM_INTEGER(int)
    __HIP_FROM_INTEGER(uint)
    __HIP_FROM_INTEGER(long)
    __HIP_FROM_INTEGER(ulong)
    __HIP_FROM_INTEGER(long long)
    __HIP_FROM_INTEGER(unsigned long long)
    __HIP_CONSTEXPR operator float() const { return (float)__ENCODING::operand(__x); }
    constexpr operator __SMALL_RAW() const { return {__x}; }
};

struct __align__(4) __PAIR {
    __SMALL x, y;

    __PAIR() = default;
    constexpr __PAIR(__SMALL low, __SMALL high) : x(low), y(high) {}
    constexpr __PAIR(__PAIR_RAW raw) : x(__SMALL_RAW{raw.x}), y(__SMALL_RAW{raw.y}) {}
    constexpr operator __PAIR_RAW() const { return {x.__x, y.__x}; }
};

namespace __hip {
template <> struct is_small_float<__SMALL> { static constexpr bool value = true; };
template <> struct is_small_float<__PAIR> { static constexpr bool value = true; };
}

// Conversions

constexpr short __NAMED(__, _as_short)(__SMALL __a) { return (short)__a.__x; }
constexpr ushort __NAMED(__, _as_ushort)(__SMALL __a) { return __a.__x; }
constexpr __SMALL __NAMED(__short_as_, )(short stored) { return __SMALL_RAW{(ushort)stored}; }
constexpr __SMALL __NAMED(__ushort_as_, )(ushort stored) { return __SMALL_RAW{stored}; }

__HIP_CONSTEXPR __SMALL __NAMED(__float2, )(float wide) { return wide; }
__HIP_CONSTEXPR __SMALL __NAMED(__float2, _rn)(float wide) { return wide; }
__HIP_CONSTEXPR __SMALL __NAMED(__double2, )(double wide) { return wide; }
__HIP_CONSTEXPR float __NAMED(__, 2float)(__SMALL __a) { return __a; }

#define __HIP_DIRECTED(suffix, mode)                                                    \
    __HIP_CONSTEXPR __SMALL __NAMED(__float2, suffix)(float wide) {                     \
        return __SMALL_RAW{(ushort)__ENCODING::from_real(wide, __hip::rounding::mode)}; \
    }

__HIP_DIRECTED(_rz, toward_zero)
__HIP_DIRECTED(_ru, up)
__HIP_DIRECTED(_rd, down)

#define __HIP_WHOLE_IN_MODE(from, to, Integer, suffix, mode)                                \
    __HIP_ANYWHERE __SMALL __NAMED(from, suffix)(Integer whole) {                           \
        return __SMALL_RAW{(ushort)__ENCODING::from_integer(whole, __hip::rounding::mode)}; \
    }                                                                                       \
    __HIP_ANYWHERE Integer __NAMED(__, to##suffix)(__SMALL __a) {                           \
        return __hip::to_integer<Integer>(__a, __hip::rounding::mode);                      \
    }

// The name is pasted at once, since many programs make a macro of `uint`.
#define __HIP_WHOLE(name, Integer)                                       \
    __HIP_WHOLE_IN_MODE(__##name##2, 2##name, Integer, _rn, nearest)     \
    __HIP_WHOLE_IN_MODE(__##name##2, 2##name, Integer, _rz, toward_zero) \
    __HIP_WHOLE_IN_MODE(__##name##2, 2##name, Integer, _ru, up)          \
    __HIP_WHOLE_IN_MODE(__##name##2, 2##name, Integer, _rd, down)

__HIP_WHOLE_IN_MODE(__char2, 2char, signed char, _rz, toward_zero)
__HIP_WHOLE_IN_MODE(__uchar2, 2uchar, uchar, _rz, toward_zero)
__HIP_WHOLE(short, short)
__HIP_WHOLE(ushort, ushort)
__HIP_WHOLE(int, int)
__HIP_WHOLE(uint, uint)
__HIP_WHOLE(ll, long long)
__HIP_WHOLE(ull, unsigned long long)

// Pairs

constexpr __PAIR __NAMED(make_, 2)(__SMALL low, __SMALL high) { return {low, high}; }
constexpr __PAIR __NAMED(__halves2, 2)(__SMALL low, __SMALL high) { return {low, high}; }
__HIP_CONSTEXPR __PAIR __NAMED(__floats2, 2_rn)(float low, float high) { return {low, high}; }
__HIP_CONSTEXPR __PAIR __NAMED(__float2, 2_rn)(float both) { return {both, both}; }
__HIP_CONSTEXPR __PAIR __NAMED(__float22, 2_rn)(float2 __a) { return {__a.x, __a.y}; }
__HIP_CONSTEXPR float2 __NAMED(__, 22float2)(__PAIR __a) { return {(float)__a.x, (float)__a.y}; }
__HIP_CONSTEXPR float __low2float(__PAIR __a) { return __a.x; }
__HIP_CONSTEXPR float __high2float(__PAIR __a) { return __a.y; }
constexpr __SMALL __NAMED(__low2, )(__PAIR __a) { return __a.x; }
constexpr __SMALL __NAMED(__high2, )(__PAIR __a) { return __a.y; }
constexpr __PAIR __NAMED(__low2, 2)(__PAIR __a) { return {__a.x, __a.x}; }
constexpr __PAIR __NAMED(__high2, 2)(__PAIR __a) { return {__a.y, __a.y}; }
constexpr __PAIR __NAMED(__lows2, 2)(__PAIR __a, __PAIR __b) { return {__a.x, __b.x}; }
constexpr __PAIR __NAMED(__highs2, 2)(__PAIR __a, __PAIR __b) { return {__a.y, __b.y}; }
constexpr __PAIR __lowhigh2highlow(__PAIR __a) { return {__a.y, __a.x}; }

// Arithmetic. A float has more than twice the digits, so to compute in floats and round again loses nothing.

#define __HIP_OPERAND(small) __ENCODING::operand(small.__x)

#define __HIP_OF_ONE(specifiers, name, name2, formula)       \
    specifiers __SMALL name(__SMALL __a) { return formula; } \
    specifiers __PAIR name2(__PAIR __a) { return {name(__a.x), name(__a.y)}; }

#define __HIP_OF_TWO(specifiers, name, name2, formula)                    \
    specifiers __SMALL name(__SMALL __a, __SMALL __b) { return formula; } \
    specifiers __PAIR name2(__PAIR __a, __PAIR __b) { return {name(__a.x, __b.x), name(__a.y, __b.y)}; }

#define __HIP_OF_THREE(name, name2, formula)                                               \
    __HIP_ANYWHERE __SMALL name(__SMALL __a, __SMALL __b, __SMALL __c) { return formula; } \
    __HIP_ANYWHERE __PAIR name2(__PAIR __a, __PAIR __b, __PAIR __c) {                      \
        return {name(__a.x, __b.x, __c.x), name(__a.y, __b.y, __c.y)};                     \
    }

// Programs that were written for old devices define some operators themselves. Theirs win over a template.
#define __HIP_YIELDING template <class = void> __HIP_CONSTEXPR

#define __HIP_SMALL_OPERATOR(op, assign, name, name2)                                                   \
    __HIP_OF_TWO(__HIP_CONSTEXPR, name, name2, __SMALL(__HIP_OPERAND(__a) op __HIP_OPERAND(__b)))       \
    __HIP_YIELDING __SMALL operator op(__SMALL __a, __SMALL __b) { return name(__a, __b); }             \
    __HIP_YIELDING __PAIR operator op(__PAIR __a, __PAIR __b) { return name2(__a, __b); }               \
    __HIP_YIELDING __SMALL &operator assign(__SMALL &__a, __SMALL __b) { return __a = name(__a, __b); } \
    __HIP_YIELDING __PAIR &operator assign(__PAIR &__a, __PAIR __b) { return __a = name2(__a, __b); }

__HIP_SMALL_OPERATOR(+, +=, __hadd, __hadd2)
__HIP_SMALL_OPERATOR(-, -=, __hsub, __hsub2)
__HIP_SMALL_OPERATOR(*, *=, __hmul, __hmul2)
__HIP_SMALL_OPERATOR(/, /=, __hdiv, __h2div)

__HIP_OF_ONE(constexpr, __hneg, __hneg2, __SMALL_RAW{(ushort)(__a.__x ^ 0x8000)})
__HIP_OF_ONE(constexpr, __habs, __habs2, __SMALL_RAW{(ushort)(__a.__x & 0x7fff)})

#define __HIP_UNARY_OPERATORS(Type, negate, one)                      \
    __HIP_YIELDING Type operator+(Type __a) { return __a; }           \
    __HIP_YIELDING Type operator-(Type __a) { return negate(__a); }   \
    __HIP_YIELDING Type &operator++(Type &__a) { return __a += one; } \
    __HIP_YIELDING Type &operator--(Type &__a) { return __a -= one; } \
    __HIP_YIELDING Type operator++(Type &__a, int) {                  \
        Type before = __a;                                            \
        ++__a;                                                        \
        return before;                                                \
    }                                                                 \
    __HIP_YIELDING Type operator--(Type &__a, int) {                  \
        Type before = __a;                                            \
        --__a;                                                        \
        return before;                                                \
    }

__HIP_UNARY_OPERATORS(__SMALL, __hneg, __SMALL(1.0f))
__HIP_UNARY_OPERATORS(__PAIR, __hneg2, __PAIR(1.0f, 1.0f))

constexpr bool __hisnan(__SMALL __a) { return (__a.__x & 0x7fffu) > __ENCODING::infinity; }
constexpr int __hisinf(__SMALL __a) { return (__a.__x & 0x7fffu) != __ENCODING::infinity ? 0 : __a.__x >> 15 ? -1 : 1; }
__HIP_CONSTEXPR __PAIR __hisnan2(__PAIR __a) { return {(float)__hisnan(__a.x), (float)__hisnan(__a.y)}; }

namespace __hip {

// NaN gives zero.
__HIP_CONSTEXPR __SMALL saturated(__SMALL __a) { return (float)__a > 1 ? __SMALL(1.0f) : (float)__a > 0 ? __a : __SMALL(0.0f); }
__HIP_CONSTEXPR __SMALL rectified(__SMALL __a) { return __a.__x >> 15 && !__hisnan(__a) ? __SMALL(0.0f) : __a; }

// An integer that grows with the number, and is less for -0 than for +0.
constexpr int rank(__SMALL __a) { return __a.__x >> 15 ? 0x7fff - __a.__x : __a.__x; }

}

__HIP_OF_TWO(__HIP_ANYWHERE, __hadd_rn, __hadd2_rn, __hip::rounded_sum(__a, __b))
__HIP_OF_TWO(__HIP_ANYWHERE, __hsub_rn, __hsub2_rn, __hip::rounded_sum(__a, __hneg(__b)))
__HIP_OF_TWO(__HIP_ANYWHERE, __hmul_rn, __hmul2_rn, __hip::rounded_product(__a, __b))
__HIP_OF_TWO(__HIP_ANYWHERE, __hadd_sat, __hadd2_sat, __hip::saturated(__hadd(__a, __b)))
__HIP_OF_TWO(__HIP_ANYWHERE, __hsub_sat, __hsub2_sat, __hip::saturated(__hsub(__a, __b)))
__HIP_OF_TWO(__HIP_ANYWHERE, __hmul_sat, __hmul2_sat, __hip::saturated(__hmul(__a, __b)))

__HIP_OF_TWO(__HIP_ANYWHERE, __hmin, __hmin2,
             __hisnan(__a) || (!__hisnan(__b) && __hip::rank(__b) < __hip::rank(__a)) ? __b : __a)
__HIP_OF_TWO(__HIP_ANYWHERE, __hmax, __hmax2,
             __hisnan(__a) || (!__hisnan(__b) && __hip::rank(__b) > __hip::rank(__a)) ? __b : __a)
__HIP_OF_TWO(__HIP_ANYWHERE, __hmin_nan, __hmin2_nan, __hisnan(__a) ? __a : __hisnan(__b) ? __b : __hmin(__a, __b))
__HIP_OF_TWO(__HIP_ANYWHERE, __hmax_nan, __hmax2_nan, __hisnan(__a) ? __a : __hisnan(__b) ? __b : __hmax(__a, __b))

// The product is exact in a float.
__HIP_OF_THREE(__hfma, __hfma2, __hip::odd_sum(__hip::rounded_product(__a, __b), __c))
__HIP_OF_THREE(__hfma_sat, __hfma2_sat, __hip::saturated(__hfma(__a, __b, __c)))
__HIP_OF_THREE(__hfma_relu, __hfma2_relu, __hip::rectified(__hfma(__a, __b, __c)))

// `a * b + c`, where each pair is a complex number.
__HIP_ANYWHERE __PAIR __hcmadd(__PAIR __a, __PAIR __b, __PAIR __c) {
    return {__hfma(__hneg(__a.y), __b.y, __hfma(__a.x, __b.x, __c.x)), __hfma(__a.y, __b.x, __hfma(__a.x, __b.y, __c.y))};
}

// Comparisons. Those that end in `u` also hold if either side is NaN.

#define __HIP_RELATION(name, formula)                                                               \
    __HIP_CONSTEXPR bool __h##name(__SMALL __a, __SMALL __b) { return formula; }                    \
    __HIP_CONSTEXPR bool __hb##name##2(__PAIR __a, __PAIR __b) {                                    \
        return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y);                                  \
    }                                                                                               \
    __HIP_CONSTEXPR __PAIR __h##name##2(__PAIR __a, __PAIR __b) {                                   \
        return {(float)__h##name(__a.x, __b.x), (float)__h##name(__a.y, __b.y)};                    \
    }                                                                                               \
    __HIP_CONSTEXPR uint __h##name##2_mask(__PAIR __a, __PAIR __b) {                                \
        return (__h##name(__a.x, __b.x) ? 0xffff : 0) | (__h##name(__a.y, __b.y) ? 0xffff0000 : 0); \
    }

#define __HIP_COMPARISON(op, name, of_operator)                                                         \
    __HIP_RELATION(name, !__hisnan(__a) && !__hisnan(__b) && __HIP_OPERAND(__a) op __HIP_OPERAND(__b))  \
    __HIP_RELATION(name##u, __hisnan(__a) || __hisnan(__b) || __HIP_OPERAND(__a) op __HIP_OPERAND(__b)) \
    __HIP_YIELDING bool operator op(__SMALL __a, __SMALL __b) {                                         \
        return __HIP_OPERAND(__a) op __HIP_OPERAND(__b);                                                \
    }                                                                                                   \
    __HIP_YIELDING bool operator op(__PAIR __a, __PAIR __b) { return __hb##of_operator##2(__a, __b); }

__HIP_COMPARISON(==, eq, eq)
__HIP_COMPARISON(!=, ne, neu)
__HIP_COMPARISON(<, lt, lt)
__HIP_COMPARISON(<=, le, le)
__HIP_COMPARISON(>, gt, gt)
__HIP_COMPARISON(>=, ge, ge)

#ifdef __HIP__

#define __HIP_SMALL_MATHS(name) __HIP_OF_ONE(__HIP_DEVICE, h##name, h2##name, __querk_##name((float)__a))

__HIP_SMALL_MATHS(ceil)
__HIP_SMALL_MATHS(cos)
__HIP_SMALL_MATHS(exp)
__HIP_SMALL_MATHS(exp2)
__HIP_SMALL_MATHS(exp10)
__HIP_SMALL_MATHS(floor)
__HIP_SMALL_MATHS(log)
__HIP_SMALL_MATHS(log2)
__HIP_SMALL_MATHS(log10)
__HIP_SMALL_MATHS(rint)
__HIP_SMALL_MATHS(rsqrt)
__HIP_SMALL_MATHS(sin)
__HIP_SMALL_MATHS(sqrt)
__HIP_SMALL_MATHS(tanh)
__HIP_SMALL_MATHS(trunc)
__HIP_OF_ONE(__HIP_DEVICE, htanh_approx, h2tanh_approx, htanh(__a))
__HIP_OF_ONE(__HIP_DEVICE, hrcp, h2rcp, 1 / (float)__a)

#endif

#undef __SMALL
#undef __PAIR
#undef __SMALL_RAW
#undef __PAIR_RAW
#undef __NAMED
#undef __ENCODING

// Arithmetic on the bytes and the halves of a word, and the rarer tricks with bits.
#pragma once

namespace __hip {

template <class Lane> constexpr int clamped(int value) {
    constexpr int span = 1 << 8 * sizeof(Lane), least = (Lane)-1 < 0 ? -span / 2 : 0;
    return value < least ? least : value >= least + span ? least + span - 1 : value;
}

template <class Lane> constexpr int lane_of(uint word, uint at) { return (Lane)(word >> 8 * sizeof(Lane) * at); }

// Adds the products of the lanes of `a` with the bytes of `b`.
template <class Lane, class Byte> constexpr uint dot(uint a, uint b, uint sum) {
#pragma unroll
    for (uint at = 0; at < 4 / sizeof(Lane); at++) sum += lane_of<Lane>(a, at) * lane_of<Byte>(b, at);
    return sum;
}

}

// `formula` gives a lane of the result from the lanes `x` and `y`, which are of the type `Lane`.
#define __HIP_LANES(name, Type, parameters, second, formula)                           \
    constexpr uint name parameters {                                                   \
        using Lane = Type;                                                             \
        uint result = 0;                                                               \
        _Pragma("unroll") for (uint at = 0; at < 4 / sizeof(Lane); at++) {             \
            int x = __hip::lane_of<Lane>(a, at), y = __hip::lane_of<Lane>(second, at); \
            result |= (uint)(__hip::bits<Lane>)(formula) << 8 * sizeof(Lane) * at;     \
        }                                                                              \
        return result;                                                                 \
    }

#define __HIP_SIMD(name, sign, formula)                                 \
    __HIP_LANES(__v##name##2, sign short, (uint a, uint b), b, formula) \
    __HIP_LANES(__v##name##4, sign char, (uint a, uint b), b, formula)

// Here `y` is zero.
#define __HIP_UNARY_SIMD(name, formula)                    \
    __HIP_LANES(__v##name##2, short, (uint a), 0, formula) \
    __HIP_LANES(__v##name##4, signed char, (uint a), 0, formula)

#define __HIP_SIMD_OF_EACH_SIGN(name, formula) __HIP_SIMD(name##s, signed, formula) __HIP_SIMD(name##u, unsigned, formula)

#define __HIP_SIMD_ORDER(name, op) __HIP_SIMD_OF_EACH_SIGN(cmp##name, -(x op y)) __HIP_SIMD_OF_EACH_SIGN(set##name, x op y)

__HIP_UNARY_SIMD(abs, x < y ? -x : x)
__HIP_UNARY_SIMD(absss, __hip::clamped<Lane>(x < y ? -x : x))
__HIP_UNARY_SIMD(neg, y - x)
__HIP_UNARY_SIMD(negss, __hip::clamped<Lane>(y - x))
__HIP_SIMD(add, unsigned, x + y)
__HIP_SIMD(sub, unsigned, x - y)
__HIP_SIMD(addss, signed, __hip::clamped<Lane>(x + y))
__HIP_SIMD(addus, unsigned, __hip::clamped<Lane>(x + y))
__HIP_SIMD(subss, signed, __hip::clamped<Lane>(x - y))
__HIP_SIMD(subus, unsigned, __hip::clamped<Lane>(x - y))
__HIP_SIMD(haddu, unsigned, (x + y) >> 1)
__HIP_SIMD(cmpeq, unsigned, -(x == y))
__HIP_SIMD(cmpne, unsigned, -(x != y))
__HIP_SIMD(seteq, unsigned, x == y)
__HIP_SIMD(setne, unsigned, x != y)
__HIP_SIMD_OF_EACH_SIGN(absdiff, x < y ? y - x : x - y)
__HIP_SIMD_OF_EACH_SIGN(avg, (x + y + (x + y >= 0)) >> 1)
__HIP_SIMD_OF_EACH_SIGN(min, x < y ? x : y)
__HIP_SIMD_OF_EACH_SIGN(max, x < y ? y : x)
__HIP_SIMD_ORDER(lt, <)
__HIP_SIMD_ORDER(le, <=)
__HIP_SIMD_ORDER(gt, >)
__HIP_SIMD_ORDER(ge, >=)

constexpr uint __vsads2(uint a, uint b) { return __hip::dot<ushort, uchar>(__vabsdiffs2(a, b), 0x0101, 0); }
constexpr uint __vsadu2(uint a, uint b) { return __hip::dot<ushort, uchar>(__vabsdiffu2(a, b), 0x0101, 0); }
constexpr uint __vsads4(uint a, uint b) { return __hip::dot<uchar, uchar>(__vabsdiffs4(a, b), 0x01010101, 0); }
constexpr uint __vsadu4(uint a, uint b) { return __hip::dot<uchar, uchar>(__vabsdiffu4(a, b), 0x01010101, 0); }

// These are templates because programs define their own for devices that lack them, and those then win.
#define __HIP_DOT(name, Word, Lane, Byte, Lanes, Bytes, skipped_bits)               \
    template <class = void> constexpr Word name(Word a, Word b, Word sum) {         \
        return __hip::dot<Lane, Byte>(a, (uint)b >> skipped_bits, sum);             \
    }                                                                               \
    template <class = void> constexpr Word name(Lanes a, Bytes b, Word sum) {       \
        return name(__builtin_bit_cast(Word, a), __builtin_bit_cast(Word, b), sum); \
    }

__HIP_DOT(__dp4a, int, signed char, signed char, char4, char4, 0)
__HIP_DOT(__dp4a, uint, uchar, uchar, uchar4, uchar4, 0)
__HIP_DOT(__dp2a_lo, int, short, signed char, short2, char4, 0)
__HIP_DOT(__dp2a_lo, uint, ushort, uchar, ushort2, uchar4, 0)
__HIP_DOT(__dp2a_hi, int, short, signed char, short2, char4, 16)
__HIP_DOT(__dp2a_hi, uint, ushort, uchar, ushort2, uchar4, 16)

// The steps of dynamic programming: the best of three, or of a sum and a third. `_relu` gives no less than zero.
#define __HIP_BEST(best, type, Word, pick, add)                                                 \
    constexpr Word __vi##best##3_##type(Word a, Word b, Word c) { return pick(pick(a, b), c); } \
    constexpr Word __viadd##best##_##type(Word a, Word b, Word c) { return pick((Word)add(a, b), c); }

#define __HIP_BEST_OR_ZERO(best, type, Word, pick, greater)                                      \
    constexpr Word __vi##best##_##type##_relu(Word a, Word b) { return greater(pick(a, b), 0); } \
    constexpr Word __vi##best##3_##type##_relu(Word a, Word b, Word c) {                         \
        return greater(__vi##best##3_##type(a, b, c), 0);                                        \
    }                                                                                            \
    constexpr Word __viadd##best##_##type##_relu(Word a, Word b, Word c) {                       \
        return greater(__viadd##best##_##type(a, b, c), 0);                                      \
    }

// These also say whether the first was the best.
#define __HIP_BEST_OF_WORDS(best, type, Word)                             \
    constexpr Word __vib##best##_##type(Word a, Word b, bool *is_first) { \
        *is_first = best(a, b) == a;                                      \
        return best(a, b);                                                \
    }

#define __HIP_BEST_OF_HALVES(best, sign)                                                                 \
    constexpr uint __vib##best##_##sign##16x2(uint a, uint b, bool *is_first_high, bool *is_first_low) { \
        uint result = __v##best##sign##2(a, b);                                                          \
        *is_first_high = (result ^ a) >> 16 == 0, *is_first_low = (result ^ a) << 16 == 0;               \
        return result;                                                                                   \
    }

#define __HIP_WRAPPING_SUM(a, b) ((uint)a + (uint)b)
#define __HIP_DYNAMIC_PROGRAMMING(best)                            \
    __HIP_BEST(best, s32, int, best, __HIP_WRAPPING_SUM)           \
    __HIP_BEST(best, u32, uint, best, __HIP_WRAPPING_SUM)          \
    __HIP_BEST(best, s16x2, uint, __v##best##s2, __vadd2)          \
    __HIP_BEST(best, u16x2, uint, __v##best##u2, __vadd2)          \
    __HIP_BEST_OR_ZERO(best, s32, int, best, max)                  \
    __HIP_BEST_OR_ZERO(best, s16x2, uint, __v##best##s2, __vmaxs2) \
    __HIP_BEST_OF_WORDS(best, s32, int)                            \
    __HIP_BEST_OF_WORDS(best, u32, uint)                           \
    __HIP_BEST_OF_HALVES(best, s)                                  \
    __HIP_BEST_OF_HALVES(best, u)

__HIP_DYNAMIC_PROGRAMMING(min)
__HIP_DYNAMIC_PROGRAMMING(max)

constexpr uint __funnelshift_lc(uint low, uint high, uint count) {
    return (uint)(((ulong)high << 32 | low) << umin(count, 32) >> 32);
}
constexpr uint __funnelshift_rc(uint low, uint high, uint count) {
    return (uint)(((ulong)high << 32 | low) >> umin(count, 32));
}

__HIP_ANYWHERE ushort __nv_bswap16(ushort x) { return __builtin_bswap16(x); }
__HIP_ANYWHERE uint __nv_bswap32(uint x) { return __builtin_bswap32(x); }
__HIP_ANYWHERE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

constexpr long long llmin(long long a, long long b) { return min(a, b); }
constexpr long long llmax(long long a, long long b) { return max(a, b); }
constexpr unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
constexpr unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

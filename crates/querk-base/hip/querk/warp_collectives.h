// Matches and reductions among the lanes of a warp, and searches in their masks.
#pragma once

// The position of the `offset`th set bit from `base` on, upwards or downwards, or else all ones.
__HIP_DEVICE uint __fns(uint mask, uint base, int offset) {
    if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
    int step = offset > 0 ? 1 : -1;
    for (uint position = base; position < 32; position += step) {
        if ((mask >> position & 1) && (offset -= step) == 0) return position;
    }
    return ~0u;
}

namespace __hip {

// Matches compare bits, so a NaN equals itself and the two zeros differ.
template <class T> __HIP_DEVICE bool is_like_lane(T value, uint lane) {
    static_assert(sizeof(T) == sizeof(bits<T>), "a match compares at most 8 bytes");
    auto own = __builtin_bit_cast(bits<shuffled<T>>, (shuffled<T>)value);
    return own == __querk_sub_group_shuffle(own, lane);
}

}

// Each round settles one of the values. No lane leaves early, so none depends on where lanes meet again.
template <class T> __HIP_DEVICE __hip::lanes __match_any_sync(__hip::lanes mask, T value) {
    __hip::lanes peers = 0;
    for (__hip::lanes left = __activemask(); left != 0;) {
        bool is_peer = __hip::is_like_lane(value, __hip::lowest_lane(left));
        __hip::lanes found = __ballot(is_peer);
        if (is_peer) peers = found;
        left &= ~found;
    }
    return peers & mask;
}

template <class T> __HIP_DEVICE __hip::lanes __match_all_sync(__hip::lanes mask, T value, int *are_equal) {
    uint leader = __hip::lowest_lane(mask & __activemask());
    *are_equal = __all_sync(mask, __hip::is_like_lane(value, leader));
    return *are_equal ? mask : 0;
}

namespace __hip {

// Zero changes none of these four, so it is what a lane offers to another mask's reduction.
enum class reduction { sum, maximum, union_of_bits, parity };

template <reduction kind> __HIP_DEVICE uint reduce_active(uint value) {
    return kind == reduction::sum             ? __querk_sub_group_non_uniform_reduce_add(value)
           : kind == reduction::maximum       ? __querk_sub_group_non_uniform_reduce_max(value)
           : kind == reduction::union_of_bits ? __querk_sub_group_non_uniform_reduce_or(value)
                                              : __querk_sub_group_non_uniform_reduce_xor(value);
}

// The bits of `flipped` are flipped on the way in and out, which makes the other reductions.
template <reduction kind> __HIP_DEVICE uint reduce(lanes mask, uint value, uint flipped) {
    if ((mask & all_lanes) == all_lanes) return reduce_active<kind>(value ^ flipped) ^ flipped;
    uint result = 0;
    for (lanes left = __activemask(); left != 0;) {
        bool is_member = is_like_lane(mask, lowest_lane(left));
        uint reduced = reduce_active<kind>(is_member ? value ^ flipped : 0);
        if (is_member) result = reduced;
        left &= ~__ballot(is_member);
    }
    return result ^ flipped;
}

}

#define __HIP_REDUCE(name, T, kind, flipped)                                  \
    __HIP_DEVICE T __reduce_##name##_sync(__hip::lanes mask, T value) {       \
        return __hip::reduce<__hip::reduction::kind>(mask, value, flipped);   \
    }

__HIP_REDUCE(add, int, sum, 0)
__HIP_REDUCE(add, uint, sum, 0)
__HIP_REDUCE(max, int, maximum, 0x80000000)
__HIP_REDUCE(max, uint, maximum, 0)
__HIP_REDUCE(min, int, maximum, 0x7fffffff)
__HIP_REDUCE(min, uint, maximum, 0xffffffff)
__HIP_REDUCE(and, uint, union_of_bits, 0xffffffff)
__HIP_REDUCE(or, uint, union_of_bits, 0)
__HIP_REDUCE(xor, uint, parity, 0)

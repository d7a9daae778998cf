// Shuffles and votes. A kernel that uses one gets warps of `warpSize` lanes.
//
// Lanes that name different masks may make one call together, so each keeps to its own mask.
#pragma once

constexpr int warpSize = __QUERK_WARP_SIZE__;

__HIP_DEVICE uint __lane_id() { return __querk_get_sub_group_local_id(); }

namespace __hip {

// A mask has 32 bits in CUDA, and 64 in HIP.
#if defined(__CUDACC__) && __QUERK_WARP_SIZE__ <= 32
using lanes = unsigned int;
#else
using lanes = unsigned long long;
#endif

constexpr lanes all_lanes = (lanes)(~0ull >> (64 - warpSize));

// CUDA has overloads for `int` and wider types, so a narrower argument is promoted.
template <class T> struct promotion { using type = T; };
#define __HIP_PROMOTED(T) template <> struct promotion<T> { using type = int; };
__HIP_PROMOTED(bool) __HIP_PROMOTED(char) __HIP_PROMOTED(signed char) __HIP_PROMOTED(unsigned char)
__HIP_PROMOTED(short) __HIP_PROMOTED(unsigned short)
template <class T> using shuffled = typename promotion<T>::type;

template <class T, bool is_one_number = sizeof(T) == sizeof(bits<T>)> struct courier {
    static __HIP_DEVICE T fetch(T value, uint lane) {
        return __builtin_bit_cast(T, __querk_sub_group_shuffle(__builtin_bit_cast(bits<T>, value), lane));
    }
};

template <class T> struct courier<T, false> {
    using piece = either<sizeof(T) % 4 == 0, uint, uchar>;
    struct pieces { piece at[sizeof(T) / sizeof(piece)]; };

    static __HIP_DEVICE T fetch(T value, uint lane) {
        pieces moved = __builtin_bit_cast(pieces, value);
        for (uint i = 0; i < sizeof(T) / sizeof(piece); i++)
            moved.at[i] = __querk_sub_group_shuffle(moved.at[i], lane);
        return __builtin_bit_cast(T, moved);
    }
};

template <class T> __HIP_DEVICE shuffled<T> shuffle(T value, uint lane) {
    return courier<shuffled<T>>::fetch(value, lane);
}

// The last place in a segment of `width` lanes. No segment is wider than the warp.
__HIP_DEVICE uint last_place(int width) { return (width < warpSize ? width : warpSize) - 1; }

__HIP_DEVICE uint lowest_lane(lanes mask) {
    lanes below = ~mask & (mask - 1);
    return warpSize > 32 ? __querk_popcount((ulong)below) : __querk_popcount((uint)below);
}

}

template <class T> __HIP_DEVICE __hip::shuffled<T> __shfl(T value, int source, int width = warpSize) {
    uint last = __hip::last_place(width);
    return __hip::shuffle(value, (__lane_id() & ~last) | (source & last));
}

template <class T> __HIP_DEVICE __hip::shuffled<T> __shfl_up(T value, uint delta, int width = warpSize) {
    uint lane = __lane_id(), place = lane & __hip::last_place(width);
    return __hip::shuffle(value, delta <= place ? lane - delta : lane);
}

template <class T> __HIP_DEVICE __hip::shuffled<T> __shfl_down(T value, uint delta, int width = warpSize) {
    uint lane = __lane_id(), places_after = ~lane & __hip::last_place(width);
    return __hip::shuffle(value, delta <= places_after ? lane + delta : lane);
}

template <class T> __HIP_DEVICE __hip::shuffled<T> __shfl_xor(T value, int flipped, int width = warpSize) {
    uint lane = __lane_id(), source = lane ^ flipped;
    return __hip::shuffle(value, source <= (lane | __hip::last_place(width)) ? source : lane);
}

// The value of a lane outside the mask is undefined, so a shuffle has no use for the mask.
#define __HIP_SYNC(name, Lane)                                                                            \
    template <class T>                                                                                    \
    __HIP_DEVICE __hip::shuffled<T> name##_sync(__hip::lanes, T value, Lane lane, int width = warpSize) { \
        return name<T>(value, lane, width);                                                               \
    }

__HIP_SYNC(__shfl, int)
__HIP_SYNC(__shfl_up, uint)
__HIP_SYNC(__shfl_down, uint)
__HIP_SYNC(__shfl_xor, int)

__HIP_DEVICE __hip::lanes __ballot(int predicate) {
    auto words = __querk_sub_group_ballot(predicate);
    return warpSize > 32 ? (ulong)words.y << 32 | words.x : words.x;
}

__HIP_DEVICE int __all(int predicate) { return __querk_sub_group_non_uniform_all(predicate) != 0; }
__HIP_DEVICE int __any(int predicate) { return __querk_sub_group_non_uniform_any(predicate) != 0; }
__HIP_DEVICE __hip::lanes __activemask() { return __ballot(1); }

__HIP_DEVICE __hip::lanes __ballot_sync(__hip::lanes mask, int predicate) {
    return __ballot(predicate) & mask;
}
__HIP_DEVICE int __all_sync(__hip::lanes mask, int predicate) { return !__ballot_sync(mask, !predicate); }
__HIP_DEVICE int __any_sync(__hip::lanes mask, int predicate) { return !!__ballot_sync(mask, predicate); }
__HIP_DEVICE int __uni_sync(__hip::lanes mask, int predicate) {
    return __all_sync(mask, predicate) | !__any_sync(mask, predicate);
}

__HIP_DEVICE __hip::lanes __lanemask_eq() { return (__hip::lanes)1 << __lane_id(); }
__HIP_DEVICE __hip::lanes __lanemask_lt() { return __lanemask_eq() - 1; }
__HIP_DEVICE __hip::lanes __lanemask_le() { return __lanemask_eq() | __lanemask_lt(); }
__HIP_DEVICE __hip::lanes __lanemask_gt() { return __hip::all_lanes & ~__lanemask_le(); }
__HIP_DEVICE __hip::lanes __lanemask_ge() { return __hip::all_lanes & ~__lanemask_lt(); }

__HIP_DEVICE void __syncwarp(__hip::lanes = 0) { __querk_sub_group_barrier(__HIP_ALL_MEMORY); }

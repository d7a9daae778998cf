// Shuffles and votes. A warp is a sub-group, and a kernel that uses one needs exactly `warpSize` lanes.
#pragma once

constexpr int warpSize = __QUERK_WARP_SIZE__;

__HIP_DEVICE uint __lane_id() { return __querk_get_sub_group_local_id(); }

namespace __hip {

using lanes = unsigned long long;

template <class T> __HIP_DEVICE T shuffle(T value, uint lane) {
    static_assert(sizeof(T) == sizeof(bits<T>), "a shuffle moves 1, 2, 4 or 8 bytes");
    return __builtin_bit_cast(T, __querk_sub_group_shuffle(__builtin_bit_cast(bits<T>, value), lane));
}

// The last place in a segment of `width` lanes. No segment is wider than the warp.
__HIP_DEVICE uint last_place(int width) { return (width < warpSize ? width : warpSize) - 1; }

}

template <class T> __HIP_DEVICE T __shfl(T value, int source, int width = warpSize) {
    uint last = __hip::last_place(width);
    return __hip::shuffle(value, (__lane_id() & ~last) | (source & last));
}

template <class T> __HIP_DEVICE T __shfl_up(T value, uint delta, int width = warpSize) {
    uint lane = __lane_id(), place = lane & __hip::last_place(width);
    return __hip::shuffle(value, delta <= place ? lane - delta : lane);
}

template <class T> __HIP_DEVICE T __shfl_down(T value, uint delta, int width = warpSize) {
    uint lane = __lane_id(), places_after = ~lane & __hip::last_place(width);
    return __hip::shuffle(value, delta <= places_after ? lane + delta : lane);
}

template <class T> __HIP_DEVICE T __shfl_xor(T value, int flipped, int width = warpSize) {
    uint lane = __lane_id(), source = lane ^ flipped;
    return __hip::shuffle(value, source <= (lane | __hip::last_place(width)) ? source : lane);
}

#define __HIP_SYNC(name, Lane)                                                              \
    template <class T>                                                                      \
    __HIP_DEVICE T name##_sync(__hip::lanes, T value, Lane lane, int width = warpSize) {    \
        return name(value, lane, width);                                                    \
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

__HIP_DEVICE __hip::lanes __lanemask_eq() { return (ulong)1 << __lane_id(); }
__HIP_DEVICE __hip::lanes __lanemask_lt() { return __lanemask_eq() - 1; }

__HIP_DEVICE void __syncwarp(__hip::lanes = 0) { __querk_sub_group_barrier(__HIP_ALL_MEMORY); }

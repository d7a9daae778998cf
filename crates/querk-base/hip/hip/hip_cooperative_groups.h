// Cooperative groups: the grid, a block, and groups of threads within one warp.
#pragma once

#ifdef __HIP__

#include <querk/warp_collectives.h>

namespace __hip {

__HIP_DEVICE lanes first_lanes(uint count) { return count >= warpSize ? all_lanes : ((lanes)1 << count) - 1; }

__HIP_DEVICE uint count_of(lanes some) { return warpSize > 32 ? __popcll(some) : __popc((uint)some); }

// The lane of the member that has `rank` others below it.
__HIP_DEVICE uint lane_of_rank(lanes members, uint rank) {
    uint lane = 0;
#pragma unroll
    for (uint step = warpSize / 2; step > 0; step /= 2)
        if (count_of(members & first_lanes(lane + step)) <= rank) lane += step;
    return lane;
}

__HIP_DEVICE uint rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__HIP_DEVICE uint block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__HIP_DEVICE uint own_lane() { return rank_in_block() % warpSize; }

// The lanes of this thread's tile, if the warp is cut into tiles of `size`.
__HIP_DEVICE lanes tile_lanes(uint size) { return first_lanes(size) << (own_lane() & ~(size - 1)); }

}

namespace cooperative_groups {

// A block, or some lanes of a warp. Each of the other kinds but the grid can stand for one.
struct thread_group {
    // None for a whole block.
    __hip::lanes __members;
    uint __rank, __size;

    __HIP_DEVICE thread_group(__hip::lanes members, uint rank, uint count)
        : __members(members), __rank(rank), __size(count) {}
    __HIP_DEVICE uint thread_rank() const { return __rank; }
    __HIP_DEVICE uint size() const { return __size; }
    __HIP_DEVICE uint num_threads() const { return __size; }
    __HIP_DEVICE bool is_valid() const { return true; }
    __HIP_DEVICE void sync() const {
        if (__members == 0) __syncthreads();
        else __syncwarp(__members);
    }
};

struct thread_block : thread_group {
    struct arrival_token {};

    __HIP_DEVICE thread_block() : thread_group(0, __hip::rank_in_block(), __hip::block_size()) {}
    static __HIP_DEVICE void sync() { __syncthreads(); }
    static __HIP_DEVICE uint thread_rank() { return __hip::rank_in_block(); }
    static __HIP_DEVICE uint size() { return __hip::block_size(); }
    static __HIP_DEVICE uint num_threads() { return size(); }
    static __HIP_DEVICE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    static __HIP_DEVICE dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    static __HIP_DEVICE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    static __HIP_DEVICE dim3 group_dim() { return dim_threads(); }
    // A thread arrives only when it also waits, which is later than it need.
    __HIP_DEVICE arrival_token barrier_arrive() const { return {}; }
    __HIP_DEVICE void barrier_wait(arrival_token = {}) const { __syncthreads(); }
};

struct grid_group {
    template <class Never = void> static __HIP_DEVICE void sync() {
        static_assert(sizeof(Never *) == 0, "`grid_group::sync` is not supported: Vulkan does not promise that all "
                                            "blocks run at once, so end the kernel here and launch another");
    }
    static __HIP_DEVICE bool is_valid() { return false; }
    static __HIP_DEVICE unsigned long long num_blocks() { return (ulong)gridDim.x * gridDim.y * gridDim.z; }
    static __HIP_DEVICE unsigned long long num_threads() { return num_blocks() * __hip::block_size(); }
    static __HIP_DEVICE unsigned long long size() { return num_threads(); }
    static __HIP_DEVICE unsigned long long block_rank() {
        return ((ulong)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __HIP_DEVICE unsigned long long thread_rank() {
        return block_rank() * __hip::block_size() + __hip::rank_in_block();
    }
    static __HIP_DEVICE dim3 block_index() { return thread_block::group_index(); }
    static __HIP_DEVICE dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    static __HIP_DEVICE dim3 group_dim() { return dim_blocks(); }
};

// Any lanes of a warp. Sources of shuffles, and the bits of masks, count ranks and not lanes.
struct coalesced_group : thread_group {
    uint __meta_rank, __meta_size;

    __HIP_DEVICE coalesced_group(__hip::lanes members, uint rank, uint count, uint meta_rank, uint meta_size)
        : thread_group(members, rank, count), __meta_rank(meta_rank), __meta_size(meta_size) {}
    explicit __HIP_DEVICE coalesced_group(__hip::lanes members, uint meta_rank = 0, uint meta_size = 1)
        : thread_group(members, __hip::count_of(members & __hip::first_lanes(__hip::own_lane())), __hip::count_of(members)),
          __meta_rank(meta_rank), __meta_size(meta_size) {}

    __HIP_DEVICE uint meta_group_rank() const { return __meta_rank; }
    __HIP_DEVICE uint meta_group_size() const { return __meta_size; }
    __HIP_DEVICE void sync() const { __syncwarp(__members); }
    __HIP_DEVICE int any(int predicate) const { return __any_sync(__members, predicate); }
    __HIP_DEVICE int all(int predicate) const { return __all_sync(__members, predicate); }

    __HIP_DEVICE __hip::lanes __by_rank(__hip::lanes some) const {
        __hip::lanes ranks = 0, left = __members;
        for (uint rank = 0; left != 0; rank++, left &= left - 1)
            if (some & left & (0 - left)) ranks |= (__hip::lanes)1 << rank;
        return ranks;
    }
    __HIP_DEVICE __hip::lanes ballot(int predicate) const {
        return __by_rank(__ballot_sync(__members, predicate));
    }
    template <class Value> __HIP_DEVICE __hip::lanes match_any(Value value) const {
        return __by_rank(__match_any_sync(__members, value));
    }
    template <class Value>
    __HIP_DEVICE __hip::lanes match_all(Value value, int &is_same) const {
        return __by_rank(__match_all_sync(__members, value, &is_same));
    }

    template <class Value> __HIP_DEVICE Value shfl(Value value, uint source) const {
        return (Value)__shfl_sync(__members, value, __hip::lane_of_rank(__members, source % __size));
    }
    template <class Value> __HIP_DEVICE Value shfl_up(Value value, uint delta) const {
        return shfl(value, delta <= __rank ? __rank - delta : __rank);
    }
    template <class Value> __HIP_DEVICE Value shfl_down(Value value, uint delta) const {
        return shfl(value, delta < __size - __rank ? __rank + delta : __rank);
    }
};

// Lanes that stand side by side, so that a rank needs no search.
template <uint __count, class Parent = void> struct thread_block_tile : coalesced_group {
    static_assert(__count > 0 && (__count & (__count - 1)) == 0 && __count <= warpSize,
                  "a tile's size must be a power of two, and a tile of more than one warp is not supported");

    __HIP_DEVICE thread_block_tile(uint meta_rank, uint meta_size)
        : coalesced_group(__hip::tile_lanes(__count), thread_rank(), __count, meta_rank, meta_size) {}
    template <class Other>
    __HIP_DEVICE thread_block_tile(const thread_block_tile<__count, Other> &other) : coalesced_group(other) {}

    static constexpr uint size() { return __count; }
    static constexpr uint num_threads() { return __count; }
    static __HIP_DEVICE uint thread_rank() { return __hip::rank_in_block() % __count; }
    static __HIP_DEVICE uint __first_lane() { return __hip::own_lane() & ~(__count - 1); }

    __HIP_DEVICE __hip::lanes ballot(int predicate) const {
        return __ballot_sync(__members, predicate) >> __first_lane();
    }
    template <class Value> __HIP_DEVICE Value shfl(Value value, uint source) const {
        return (Value)__shfl_sync(__members, value, __first_lane() + source % __count);
    }
    template <class Value> __HIP_DEVICE Value shfl_up(Value value, uint delta) const {
        return shfl(value, delta <= __rank ? __rank - delta : __rank);
    }
    template <class Value> __HIP_DEVICE Value shfl_down(Value value, uint delta) const {
        return shfl(value, delta < __count - __rank ? __rank + delta : __rank);
    }
    template <class Value> __HIP_DEVICE Value shfl_xor(Value value, uint flipped) const {
        return shfl(value, __rank ^ flipped);
    }
};

// CUDA keeps here what tiles of several warps need.
template <uint = 1024> struct block_tile_memory {};

__HIP_DEVICE thread_block this_thread_block() { return thread_block(); }
template <uint __most> __HIP_DEVICE thread_block this_thread_block(block_tile_memory<__most> &) { return thread_block(); }
__HIP_DEVICE grid_group this_grid() { return {}; }
__HIP_DEVICE thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }
__HIP_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <uint __count, class Parent> __HIP_DEVICE thread_block_tile<__count, Parent> tiled_partition(const Parent &parent) {
    return thread_block_tile<__count, Parent>(parent.thread_rank() / __count, (parent.size() + __count - 1) / __count);
}

// `count` is a power of two, and no more than a warp. The last part may have fewer threads.
__HIP_DEVICE coalesced_group tiled_partition(const thread_group &parent, uint count) {
    uint first = parent.__rank & ~(count - 1), size = min(count, parent.__size - first);
    __hip::lanes members = __hip::first_lanes(size) << first % warpSize;
    if (parent.__members != 0) {
        uint low = __hip::lane_of_rank(parent.__members, first), high = __hip::lane_of_rank(parent.__members, first + size - 1);
        members = parent.__members & __hip::first_lanes(high + 1) & ~__hip::first_lanes(low);
    }
    return coalesced_group(members, parent.__rank - first, size, first / count, (parent.__size + count - 1) / count);
}

__HIP_DEVICE coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    __hip::lanes chosen = __ballot_sync(parent.__members, side), others = parent.__members & ~chosen;
    bool is_split = chosen != 0 && others != 0;
    return coalesced_group(side ? chosen : others, is_split && side, is_split ? 2 : 1);
}

// The parts are ranked by their first lanes.
template <class Label> __HIP_DEVICE coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    __hip::lanes members = __match_any_sync(parent.__members, label);
    uint first = __hip::lowest_lane(members);
    __hip::lanes firsts = __ballot_sync(parent.__members, first == __hip::own_lane());
    return coalesced_group(members, __hip::count_of(firsts & __hip::first_lanes(first)), __hip::count_of(firsts));
}

template <class Group> __HIP_DEVICE void sync(const Group &group) { group.sync(); }
template <class Group> __HIP_DEVICE void synchronize(const Group &group) { group.sync(); }
template <class Group> __HIP_DEVICE auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> __HIP_DEVICE auto group_size(const Group &group) { return group.size(); }

#ifndef __QUERK_NATIVE__

template <class Group, class Function, class... Arguments>
__HIP_DEVICE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__HIP_DEVICE auto invoke_one_broadcast(const Group &group, Function &&function, Arguments &&...arguments) {
    decltype(function(static_cast<Arguments &&>(arguments)...)) result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

#endif

}

#endif

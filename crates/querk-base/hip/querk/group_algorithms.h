// What the threads of a cooperative group compute together: reductions, scans and copies.
#pragma once

#include <hip/hip_cooperative_groups.h>

#ifdef __HIP__

namespace cooperative_groups {

#define __HIP_COMBINER(name, formula)                                                    \
    template <class Value> struct name {                                                 \
        __HIP_DEVICE Value operator()(Value left, Value right) const { return formula; } \
    };

// Unlike the C++ library's, `less` and `greater` give the operand that wins.
__HIP_COMBINER(plus, left + right)
__HIP_COMBINER(less, right < left ? right : left)
__HIP_COMBINER(greater, left < right ? right : left)
__HIP_COMBINER(bit_and, left & right)
__HIP_COMBINER(bit_or, left | right)
__HIP_COMBINER(bit_xor, left ^ right)

template <class Group, class Value, class Combine>
__HIP_DEVICE Value inclusive_scan(const Group &group, Value value, Combine combine) {
    for (uint distance = 1; distance < group.size(); distance *= 2) {
        Value before = group.shfl_up(value, distance);
        if (distance <= group.thread_rank()) value = combine(before, value);
    }
    return value;
}

// The first thread gets `Value()`.
template <class Group, class Value, class Combine>
__HIP_DEVICE Value exclusive_scan(const Group &group, Value value, Combine combine) {
    Value before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() == 0 ? Value() : before;
}

template <class Group, class Value> __HIP_DEVICE Value inclusive_scan(const Group &group, Value value) {
    return inclusive_scan(group, value, plus<Value>());
}

template <class Group, class Value> __HIP_DEVICE Value exclusive_scan(const Group &group, Value value) {
    return exclusive_scan(group, value, plus<Value>());
}

template <class Value, class Combine> __HIP_DEVICE Value reduce(const coalesced_group &group, Value value, Combine combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

// Both threads of a pair combine in one order, so all end with the same value.
template <uint __count, class Parent, class Value, class Combine>
__HIP_DEVICE Value reduce(const thread_block_tile<__count, Parent> &tile, Value value, Combine combine) {
#pragma unroll
    for (uint distance = __count / 2; distance > 0; distance /= 2) {
        Value other = tile.shfl_xor(value, distance);
        bool is_first = (tile.thread_rank() & distance) == 0;
        Value left = is_first ? value : other, right = is_first ? other : value;
        value = combine(left, right);
    }
    return value;
}

// Each thread has made its share of the copy when this returns, so to wait is to wait for the others.
template <class Group, class Element>
__HIP_DEVICE void memcpy_async(const Group &group, Element *to, size_t room, const Element *from, size_t count) {
    for (size_t at = group.thread_rank(); at < min(room, count); at += group.size()) to[at] = from[at];
}

template <class Group> __HIP_DEVICE void memcpy_async(const Group &group, void *to, const void *from, size_t bytes) {
    if (((size_t)to | (size_t)from | bytes) % 4 == 0) memcpy_async(group, (uint *)to, bytes / 4, (const uint *)from, bytes / 4);
    else memcpy_async(group, (uchar *)to, bytes, (const uchar *)from, bytes);
}

template <class Group> __HIP_DEVICE void wait(const Group &group) { group.sync(); }
template <uint, class Group> __HIP_DEVICE void wait_prior(const Group &group) { group.sync(); }

}

#endif

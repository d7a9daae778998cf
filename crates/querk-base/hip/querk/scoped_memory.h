// Accesses that say how far they reach: atomics within a block, CUDA's `__nv_atomic_` functions, and loads and
// stores with a cache hint.
#pragma once

enum {
    __NV_ATOMIC_RELAXED,
    __NV_ATOMIC_CONSUME,
    __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE,
    __NV_ATOMIC_ACQ_REL,
    __NV_ATOMIC_SEQ_CST
};

enum {
    __NV_THREAD_SCOPE_THREAD,
    __NV_THREAD_SCOPE_BLOCK,
    __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE,
    __NV_THREAD_SCOPE_SYSTEM
};

// Their scope tells the checks that two blocks race if they meet here.
#define __HIP_IN_BLOCK(operation)                                                                       \
    __querk_atomic_fetch_##operation##_explicit((__hip::integer<T> *)pointer, (__hip::integer<T>)value, \
                                                __hip::relaxed_order, __hip::block_scope)

#define __HIP_BLOCK_ATOMIC(name, operation)                                                            \
    __HIP_ATOMIC(name##_block) {                                                                       \
        if constexpr (__hip::needs_loop<T>)                                                            \
            return __hip::atomic_update<__hip::update::operation, __hip::block_scope>(pointer, value); \
        else return __HIP_IN_BLOCK(operation);                                                         \
    }

__HIP_BLOCK_ATOMIC(atomicAdd, add)
__HIP_BLOCK_ATOMIC(atomicMin, min)
__HIP_BLOCK_ATOMIC(atomicMax, max)
__HIP_ATOMIC(atomicSub_block) { return atomicAdd_block(pointer, (T)-value); }
__HIP_ATOMIC(atomicAnd_block) { return __HIP_IN_BLOCK(and); }
__HIP_ATOMIC(atomicOr_block) { return __HIP_IN_BLOCK(or); }
__HIP_ATOMIC(atomicXor_block) { return __HIP_IN_BLOCK(xor); }

__HIP_DEVICE uint atomicInc_block(uint *pointer, uint limit) {
    return __hip::atomic_update<__hip::update::increment, __hip::block_scope>(pointer, limit);
}

__HIP_DEVICE uint atomicDec_block(uint *pointer, uint limit) {
    return __hip::atomic_update<__hip::update::decrement, __hip::block_scope>(pointer, limit);
}

// A wider scope than is asked for is always right.
__HIP_ATOMIC(atomicExch_block) { return atomicExch(pointer, value); }
template <class T> __HIP_DEVICE T atomicCAS_block(T *pointer, __hip::given<T> expected, __hip::given<T> value) {
    return atomicCAS(pointer, expected, value);
}

namespace __hip {

template <class T> struct unqualified { using type = T; };
template <class T> struct unqualified<const T> { using type = T; };
template <class T> struct unqualified<volatile T> { using type = T; };
template <class T> struct unqualified<const volatile T> { using type = T; };
template <class T> using plain = typename unqualified<T>::type;

// Any order but the relaxed one has a fence on each side, which is at least as strong.
__HIP_DEVICE void fence_for(int order) {
    if (order != __NV_ATOMIC_RELAXED) __threadfence();
}

template <class T> __HIP_DEVICE T fenced(T result, int order) {
    fence_for(order);
    return result;
}

// A value as the integers in which it is read or written.
template <class T> struct pieces {
    using piece = either<sizeof(T) == 8 && alignof(T) == 8, ulong,
                         either<alignof(T) >= 4, uint, either<alignof(T) == 2, ushort, uchar>>>;
    static constexpr uint count = sizeof(T) / sizeof(piece);
    piece all[count];
};

}

#define __HIP_ORDERED int order, int = __NV_THREAD_SCOPE_SYSTEM

#define __HIP_NV_ATOMIC(name, function)                                                                      \
    template <class T> __HIP_DEVICE __hip::plain<T> name(T *pointer, __hip::plain<T> value, __HIP_ORDERED) { \
        __hip::fence_for(order);                                                                             \
        return __hip::fenced(function((__hip::plain<T> *)pointer, value), order);                            \
    }

#define __HIP_NV_UPDATE(name, function) \
    __HIP_NV_ATOMIC(__nv_atomic_fetch_##name, function) __HIP_NV_ATOMIC(__nv_atomic_##name, function)

__HIP_NV_UPDATE(add, atomicAdd)
__HIP_NV_UPDATE(sub, atomicSub)
__HIP_NV_UPDATE(min, atomicMin)
__HIP_NV_UPDATE(max, atomicMax)
__HIP_NV_UPDATE(and, atomicAnd)
__HIP_NV_UPDATE(or, atomicOr)
__HIP_NV_UPDATE(xor, atomicXor)
__HIP_NV_ATOMIC(__nv_atomic_exchange_n, atomicExch)
__HIP_NV_ATOMIC(__nv_atomic_store_n, atomicExch)

template <class T> __HIP_DEVICE __hip::plain<T> __nv_atomic_load_n(T *pointer, __HIP_ORDERED) {
    __hip::fence_for(order);
    __hip::word_around<__hip::plain<T>> place((__hip::plain<T> *)pointer);
    auto word = __querk_atomic_load_explicit(place.word, __hip::relaxed_order, __hip::device_scope);
    return __hip::fenced(place.part_of(word), order);
}

template <class T>
__HIP_DEVICE bool __nv_atomic_compare_exchange_n(T *pointer, __hip::plain<T> *expected, __hip::plain<T> value, bool,
                                                 int, int, int = __NV_THREAD_SCOPE_SYSTEM) {
    using Bits = __hip::bits<T>;
    Bits wanted = __builtin_bit_cast(Bits, *expected);
    __threadfence();
    Bits found = atomicCAS((Bits *)pointer, wanted, __builtin_bit_cast(Bits, value));
    __threadfence();
    if (found != wanted) *expected = __builtin_bit_cast(__hip::plain<T>, found);
    return found == wanted;
}

template <class T> __HIP_DEVICE void __nv_atomic_load(T *pointer, __hip::plain<T> *result, __HIP_ORDERED) {
    *result = __nv_atomic_load_n(pointer, order);
}
template <class T> __HIP_DEVICE void __nv_atomic_store(T *pointer, __hip::plain<T> *value, __HIP_ORDERED) {
    __nv_atomic_store_n(pointer, *value, order);
}
template <class T>
__HIP_DEVICE void __nv_atomic_exchange(T *pointer, __hip::plain<T> *value, __hip::plain<T> *old, __HIP_ORDERED) {
    *old = __nv_atomic_exchange_n(pointer, *value, order);
}
template <class T>
__HIP_DEVICE bool __nv_atomic_compare_exchange(T *pointer, __hip::plain<T> *expected, __hip::plain<T> *value, bool,
                                               int, int, int = __NV_THREAD_SCOPE_SYSTEM) {
    return __nv_atomic_compare_exchange_n(pointer, expected, *value, false, 0, 0);
}
__HIP_DEVICE void __nv_atomic_thread_fence(__HIP_ORDERED) { __hip::fence_for(order); }

// Blocks talk to each other through the hints that go past a block's own cache, so those are volatile.
template <class T> __HIP_DEVICE T __ldcg(const T *pointer) {
    using Pieces = __hip::pieces<T>;
    Pieces read;
#pragma unroll
    for (uint at = 0; at < Pieces::count; at++) read.all[at] = ((const volatile typename Pieces::piece *)pointer)[at];
    return __builtin_bit_cast(T, read);
}

template <class T> __HIP_DEVICE void __stcg(T *pointer, __hip::given<T> value) {
    using Pieces = __hip::pieces<T>;
    Pieces written = __builtin_bit_cast(Pieces, value);
#pragma unroll
    for (uint at = 0; at < Pieces::count; at++) ((volatile typename Pieces::piece *)pointer)[at] = written.all[at];
}

template <class T> __HIP_DEVICE T __ldcv(const T *pointer) { return __ldcg(pointer); }
template <class T> __HIP_DEVICE T __ldca(const T *pointer) { return *pointer; }
template <class T> __HIP_DEVICE T __ldcs(const T *pointer) { return *pointer; }
template <class T> __HIP_DEVICE T __ldlu(const T *pointer) { return *pointer; }
template <class T> __HIP_DEVICE void __stwt(T *pointer, __hip::given<T> value) { __stcg(pointer, value); }
template <class T> __HIP_DEVICE void __stwb(T *pointer, __hip::given<T> value) { *pointer = value; }
template <class T> __HIP_DEVICE void __stcs(T *pointer, __hip::given<T> value) { *pointer = value; }

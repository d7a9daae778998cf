// Atomics on 32- and 64-bit integers, floats and doubles. All are relaxed.
#pragma once

namespace __hip {

// The integer of OpenCL C that has the width and the sign of `T`.
template <class T>
using integer = either<(T(-1) < T(0)), either<sizeof(T) == 8, long, int>, bits<T>>;

enum class update { add, min, max, increment, decrement };

// The values of OpenCL C's memory_order and memory_scope.
constexpr uint relaxed_order = 0, block_scope = 1, device_scope = 2;

// A compare-and-swap loop, which needs no feature of the device.
template <update how, uint scope = device_scope, class T>
__HIP_DEVICE T atomic_update(T *pointer, T value) {
    bits<T> *word = (bits<T> *)pointer;
    bits<T> guess = __querk_atomic_fetch_or_explicit(word, (bits<T>)0, relaxed_order, scope);
    for (;;) {
        T old = __builtin_bit_cast(T, guess), next;
        if constexpr (how == update::add) next = old + value;
        else if constexpr (how == update::min) next = __querk_fmin(old, value);
        else if constexpr (how == update::max) next = __querk_fmax(old, value);
        else if constexpr (how == update::increment) next = old >= value ? 0 : old + 1;
        else next = old == 0 || old > value ? value : old - 1;
        bits<T> found = __querk_atomic_cmpxchg(word, guess, __builtin_bit_cast(bits<T>, next));
        if (found == guess) return old;
        guess = found;
    }
}

}

#define __HIP_ON_INTEGER(operation) \
    __querk_atomic_##operation((__hip::integer<T> *)pointer, (__hip::integer<T>)value)

#define __HIP_ATOMIC(name) template <class T> __HIP_DEVICE T name(T *pointer, __hip::given<T> value)

#define __HIP_ARITHMETIC_ATOMIC(name, operation)                                  \
    __HIP_ATOMIC(name) {                                                          \
        if constexpr (__hip::number<T>::is_float)                                 \
            return __hip::atomic_update<__hip::update::operation>(pointer, value); \
        else return __HIP_ON_INTEGER(operation);                                  \
    }

__HIP_ARITHMETIC_ATOMIC(atomicAdd, add)
__HIP_ARITHMETIC_ATOMIC(atomicMin, min)
__HIP_ARITHMETIC_ATOMIC(atomicMax, max)
__HIP_ATOMIC(atomicSub) { return atomicAdd(pointer, (T)-value); }
__HIP_ATOMIC(atomicAnd) { return __HIP_ON_INTEGER(and); }
__HIP_ATOMIC(atomicOr) { return __HIP_ON_INTEGER(or); }
__HIP_ATOMIC(atomicXor) { return __HIP_ON_INTEGER(xor); }

__HIP_ATOMIC(atomicExch) {
    using Bits = __hip::bits<T>;
    return __builtin_bit_cast(T, __querk_atomic_xchg((Bits *)pointer, __builtin_bit_cast(Bits, value)));
}

template <class T>
__HIP_DEVICE T atomicCAS(T *pointer, __hip::given<T> expected, __hip::given<T> value) {
    using Bits = __hip::bits<T>;
    Bits found = __querk_atomic_cmpxchg((Bits *)pointer, __builtin_bit_cast(Bits, expected),
                                        __builtin_bit_cast(Bits, value));
    return __builtin_bit_cast(T, found);
}

__HIP_DEVICE uint atomicInc(uint *pointer, uint limit) {
    return __hip::atomic_update<__hip::update::increment>(pointer, limit);
}

__HIP_DEVICE uint atomicDec(uint *pointer, uint limit) {
    return __hip::atomic_update<__hip::update::decrement>(pointer, limit);
}

// Its scope tells the checks that two blocks race if they meet here.
__HIP_ATOMIC(atomicAdd_block) {
    if constexpr (__hip::number<T>::is_float)
        return __hip::atomic_update<__hip::update::add, __hip::block_scope>(pointer, value);
    else
        return __querk_atomic_fetch_add_explicit((__hip::integer<T> *)pointer, (__hip::integer<T>)value,
                                                 __hip::relaxed_order, __hip::block_scope);
}

#define atomicAdd_system atomicAdd
#define atomicSub_system atomicSub
#define atomicMin_system atomicMin
#define atomicMax_system atomicMax
#define atomicAnd_system atomicAnd
#define atomicOr_system atomicOr
#define atomicXor_system atomicXor
#define atomicExch_system atomicExch
#define atomicCAS_system atomicCAS
#define safeAtomicAdd atomicAdd
#define unsafeAtomicAdd atomicAdd

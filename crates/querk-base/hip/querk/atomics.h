// Atomics on integers and floats of 16, 32 and 64 bits. All are relaxed.
#pragma once

namespace __hip {

// The integer of OpenCL C that has the width and the sign of `T`.
template <class T>
using integer = either<(T(-1) < T(0)), either<sizeof(T) == 8, long, int>, bits<T>>;

enum class update { add, min, max, increment, decrement, swap_if_equal };

// The values of OpenCL C's memory_order and memory_scope.
constexpr uint relaxed_order = 0, block_scope = 1, device_scope = 2;

template <class T> constexpr bool needs_loop = number<T>::is_float || is_small_float<T>::value;

// The device has no atomics narrower than a word.
template <class T> struct word_around {
    using Word = either<sizeof(T) == 8, ulong, uint>;
    uint shift;
    Word *word;

    __HIP_DEVICE word_around(T *pointer)
        : shift(sizeof(T) < 4 ? (size_t)pointer % 4 * 8 : 0), word((Word *)((char *)pointer - shift / 8)) {}
    __HIP_DEVICE T part_of(Word all) const { return __builtin_bit_cast(T, (bits<T>)(all >> shift)); }
};

// It needs no feature of the device.
template <update how, uint scope, class T>
__HIP_DEVICE T compare_and_swap_loop(T *pointer, T value, bits<T> expected) {
    using Word = typename word_around<T>::Word;
    word_around<T> place(pointer);
    Word guess = __querk_atomic_fetch_or_explicit(place.word, (Word)0, relaxed_order, scope);
    for (;;) {
        T old = place.part_of(guess), next;
        if constexpr (how == update::add) next = old + value;
        else if constexpr (how == update::min) next = min(old, value);
        else if constexpr (how == update::max) next = max(old, value);
        else if constexpr (how == update::increment) next = old >= value ? 0 : old + 1;
        else if constexpr (how == update::decrement) next = old == 0 || old > value ? value : old - 1;
        else next = __builtin_bit_cast(bits<T>, old) == expected ? value : old;
        Word others = guess & ~((Word)(bits<T>)-1 << place.shift);
        Word wanted = others | (Word)__builtin_bit_cast(bits<T>, next) << place.shift;
        Word found = __querk_atomic_cmpxchg(place.word, guess, wanted);
        if (found == guess) return old;
        guess = found;
    }
}

template <update how, uint scope = device_scope, class T>
__HIP_DEVICE T atomic_update(T *pointer, T value, bits<T> expected = 0) {
    // The built-in is one instruction on a device that can add floats atomically.
    if constexpr (how == update::add && number<T>::is_float)
        return __querk_atomic_fetch_add_explicit(pointer, value, relaxed_order, scope);
    else return compare_and_swap_loop<how, scope>(pointer, value, expected);
}

}

#define __HIP_ON_INTEGER(operation) \
    __querk_atomic_##operation((__hip::integer<T> *)pointer, (__hip::integer<T>)value)

#define __HIP_ATOMIC(name) template <class T> __HIP_DEVICE T name(T *pointer, __hip::given<T> value)

#define __HIP_ARITHMETIC_ATOMIC(name, operation)                                  \
    __HIP_ATOMIC(name) {                                                          \
        if constexpr (__hip::needs_loop<T>)                                       \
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
    Bits from = __builtin_bit_cast(Bits, expected);
    if constexpr (sizeof(T) < 4) return __hip::atomic_update<__hip::update::swap_if_equal>(pointer, value, from);
    else return __builtin_bit_cast(T, __querk_atomic_cmpxchg((Bits *)pointer, from, __builtin_bit_cast(Bits, value)));
}

__HIP_DEVICE uint atomicInc(uint *pointer, uint limit) {
    return __hip::atomic_update<__hip::update::increment>(pointer, limit);
}

__HIP_DEVICE uint atomicDec(uint *pointer, uint limit) {
    return __hip::atomic_update<__hip::update::decrement>(pointer, limit);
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
#define atomicInc_system atomicInc
#define atomicDec_system atomicDec
#define safeAtomicAdd atomicAdd
#define unsafeAtomicAdd atomicAdd

// For clang: the host's C and C++ libraries, the device's versions of a few of their functions, and
// what rocPRIM expects of AMD's compiler.
#pragma once

extern "C" __device__ int printf(const char *format, ...);

// The device has no heap. These have no definition, so a kernel that reaches one is refused.
extern "C" __device__ void *malloc(size_t bytes);
extern "C" __device__ void free(void *pointer);

// In the host's pass, clang has a <new> of its own that defines these.
#include <new>
#ifndef __CLANG_CUDA_WRAPPERS_NEW
__device__ void *operator new(size_t bytes);
__device__ void *operator new[](size_t bytes);
__device__ void operator delete(void *pointer) noexcept;
__device__ void operator delete[](void *pointer) noexcept;
__device__ void operator delete(void *pointer, size_t bytes) noexcept;
__device__ void operator delete[](void *pointer, size_t bytes) noexcept;

__HIP_DEVICE void *operator new(size_t, void *place) noexcept { return place; }
__HIP_DEVICE void *operator new[](size_t, void *place) noexcept { return place; }
__HIP_DEVICE void operator delete(void *, void *) noexcept {}
__HIP_DEVICE void operator delete[](void *, void *) noexcept {}
#endif

__HIP_DEVICE void *memcpy(void *to, const void *from, size_t bytes) {
    return __builtin_memcpy(to, from, bytes);
}

__HIP_DEVICE void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

// libstdc++ calls these when a precondition fails, as for an index beyond a `std::array`.
namespace std {
__HIP_DEVICE void __glibcxx_assert_fail() { __builtin_trap(); }
__HIP_DEVICE void __glibcxx_assert_fail(const char *, int, const char *, const char *) { __builtin_trap(); }
}

#include <algorithm>
#include <assert.h>
#include <chrono>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// rocPRIM takes the width of a lane mask from this, and the number of lanes from `warpSize`.
#if __QUERK_WARP_SIZE__ > 32
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif
#define ROCPRIM_DISABLE_DPP
#define ROCPRIM_DETAIL_USE_DPP false
#define ROCPRIM_THREAD_LOAD_USE_CACHE_MODIFIERS 0
#define ROCPRIM_THREAD_STORE_USE_CACHE_MODIFIERS 0

// Some of its headers use this without including the one that defines it.
namespace rocprim {
template <class T> __host__ __device__ inline constexpr T min(const T &a, const T &b);
}

__HIP_DEVICE void __builtin_amdgcn_wave_barrier() { __syncwarp(); }

// Only a hint.
__HIP_DEVICE void __builtin_amdgcn_s_sleep(int) {}

__HIP_DEVICE uint __builtin_amdgcn_mbcnt_lo(uint mask, uint sum) {
    return sum + __popc(mask & (uint)__lanemask_lt());
}

__HIP_DEVICE uint __builtin_amdgcn_mbcnt_hi(uint mask, uint sum) {
    return sum + __popc(mask & (uint)((ulong)__lanemask_lt() >> 32));
}

// `width` bits from bit `first` on. Both numbers are taken modulo the size of the word.
#define __HIP_BIT_FIELDS(bits, Word)                                                                \
    __HIP_DEVICE Word __bitextract_u##bits(Word word, uint first, uint width) {                     \
        return word >> first % bits & (((Word)1 << width % bits) - 1);                              \
    }                                                                                               \
    __HIP_DEVICE Word __bitinsert_u##bits(Word word, Word field, uint first, uint width) {          \
        Word mask = (((Word)1 << width % bits) - 1) << first % bits;                                \
        return (word & ~mask) | (field << first % bits & mask);                                     \
    }
__HIP_BIT_FIELDS(32, uint)
__HIP_BIT_FIELDS(64, ulong)

// Only code that the macros above turn off calls these.
__device__ int __builtin_amdgcn_mov_dpp(int, int, int, int, bool);
__device__ int __builtin_amdgcn_ds_swizzle(int, int);

// Where functions and variables live. Plain C and C++ read this too, and there it all means the host.
#pragma once

#ifdef __HIP__
#define __device__ __attribute__((device))
#if defined __HIP_DEVICE_COMPILE__ && !defined __QUERK_NATIVE__
// Otherwise clang gives a kernel a type of its own, which no pointer to a function can hold.
#define __global__ __attribute__((global, cdecl))
#else
#define __global__ __attribute__((global))
#endif
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#if defined __QUERK_CC__ && !defined __QUERK_NATIVE__
#define __managed__ __attribute__((managed))
#elif defined __QUERK_CC__
#define __managed__ __attribute__((device, managed))
#else
#define __managed__ __attribute__((device))
#endif
#define __HIP_DEVICE __attribute__((device, always_inline)) inline
#define __HIP_ANYWHERE __attribute__((host, device, always_inline)) inline
#else
#define __device__
#define __global__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#ifdef __cplusplus
#define __HIP_ANYWHERE inline
#else
#define __HIP_ANYWHERE static __inline__
#endif
#endif

// A `constexpr` function serves both the host and the device. Before C++14 few functions can be one.
#if defined __HIP__ || defined __cplusplus && __cplusplus >= 201402L
#define __HIP_CONSTEXPR constexpr
#else
#define __HIP_CONSTEXPR __HIP_ANYWHERE
#endif

#define __grid_constant__
#define __inline_hint__
#define __maxnreg__(count)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__ __align__

#ifdef __QUERK_NATIVE__
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
// clang has `__noinline__` as a keyword, and keeps launch bounds only for AMD's and NVIDIA's targets.
#define __launch_bounds__(...)
#endif

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

// With clang these come from the host's headers.
#ifdef __QUERK_NATIVE__
typedef long ssize_t;
typedef long clock_t;
#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#endif

// Some programs have macros of these names.
#ifndef uchar
typedef unsigned char uchar;
#endif
#ifndef ushort
typedef unsigned short ushort;
#endif
#ifndef uint
typedef unsigned int uint;
#endif
#ifndef ulong
typedef unsigned long ulong;
#endif

// Tells clang of the built-ins that the headers call. querk finds each by its mangled name.
#pragma once

#define __HIP_BUILTIN(Result, name, ...) __device__ Result __querk_##name(__VA_ARGS__);
#define __HIP_UNARY(T, name) __HIP_BUILTIN(T, name, T)
#define __HIP_BINARY(T, name) __HIP_BUILTIN(T, name, T, T)

__HIP_BUILTIN(size_t, get_local_id, uint)
__HIP_BUILTIN(size_t, get_group_id, uint)
__HIP_BUILTIN(size_t, get_local_size, uint)
__HIP_BUILTIN(size_t, get_num_groups, uint)
__HIP_BUILTIN(uint, get_sub_group_local_id)

#define __HIP_FLOAT_BUILTINS(T)                                                                  \
    __HIP_UNARY(T, acos) __HIP_UNARY(T, acosh) __HIP_UNARY(T, asin) __HIP_UNARY(T, asinh)        \
    __HIP_UNARY(T, atan) __HIP_UNARY(T, atanh) __HIP_UNARY(T, cbrt) __HIP_UNARY(T, ceil)         \
    __HIP_UNARY(T, cos) __HIP_UNARY(T, cosh) __HIP_UNARY(T, cospi) __HIP_UNARY(T, erf)           \
    __HIP_UNARY(T, erfc) __HIP_UNARY(T, exp) __HIP_UNARY(T, exp2) __HIP_UNARY(T, exp10)          \
    __HIP_UNARY(T, expm1) __HIP_UNARY(T, fabs) __HIP_UNARY(T, floor) __HIP_UNARY(T, lgamma)      \
    __HIP_UNARY(T, log) __HIP_UNARY(T, log2) __HIP_UNARY(T, log10) __HIP_UNARY(T, log1p)         \
    __HIP_UNARY(T, logb) __HIP_UNARY(T, rint) __HIP_UNARY(T, round) __HIP_UNARY(T, rsqrt)        \
    __HIP_UNARY(T, sin) __HIP_UNARY(T, sinh) __HIP_UNARY(T, sinpi) __HIP_UNARY(T, sqrt)          \
    __HIP_UNARY(T, tan) __HIP_UNARY(T, tanh) __HIP_UNARY(T, tgamma) __HIP_UNARY(T, trunc)        \
    __HIP_BINARY(T, atan2) __HIP_BINARY(T, copysign) __HIP_BINARY(T, fdim) __HIP_BINARY(T, fmax) \
    __HIP_BINARY(T, fmin) __HIP_BINARY(T, fmod) __HIP_BINARY(T, hypot)                           \
    __HIP_BINARY(T, nextafter) __HIP_BINARY(T, pow) __HIP_BINARY(T, remainder)                   \
    __HIP_BUILTIN(int, ilogb, T) __HIP_BUILTIN(int, isfinite, T) __HIP_BUILTIN(int, isinf, T)    \
    __HIP_BUILTIN(int, isnan, T) __HIP_BUILTIN(int, isnormal, T) __HIP_BUILTIN(int, signbit, T)  \
    __HIP_BUILTIN(T, ldexp, T, int) __HIP_BUILTIN(T, rootn, T, int) __HIP_BUILTIN(T, pown, T, int) \
    __HIP_BUILTIN(T, fma, T, T, T)

__HIP_FLOAT_BUILTINS(float)
__HIP_FLOAT_BUILTINS(double)

#define __HIP_ROUNDED_BUILTINS(T)                                          \
    __HIP_BINARY(T, __rounded_add) __HIP_BINARY(T, __rounded_subtract)     \
    __HIP_BINARY(T, __rounded_multiply) __HIP_BINARY(T, __rounded_divide)  \
    __HIP_UNARY(T, __rounded_sqrt) __HIP_BUILTIN(T, __rounded_fma, T, T, T)

__HIP_ROUNDED_BUILTINS(float)
__HIP_ROUNDED_BUILTINS(double)
__HIP_UNARY(float, __rounded_rsqrt)

__HIP_UNARY(float, native_cos)
__HIP_UNARY(float, native_exp)
__HIP_UNARY(float, native_exp2)
__HIP_UNARY(float, native_exp10)
__HIP_UNARY(float, native_log)
__HIP_UNARY(float, native_log2)
__HIP_UNARY(float, native_log10)
__HIP_UNARY(float, native_sin)
__HIP_UNARY(float, native_tan)
__HIP_BINARY(float, native_divide)
__HIP_BINARY(float, native_powr)

#define __HIP_INTEGER_BUILTINS(T, Unsigned)                                              \
    __HIP_UNARY(T, clz) __HIP_UNARY(T, popcount) __HIP_BUILTIN(Unsigned, abs_diff, T, T) \
    __HIP_BINARY(T, hadd) __HIP_BINARY(T, rhadd) __HIP_BINARY(T, mul_hi)

__HIP_INTEGER_BUILTINS(int, uint)
__HIP_INTEGER_BUILTINS(uint, uint)
__HIP_INTEGER_BUILTINS(long, ulong)
__HIP_INTEGER_BUILTINS(ulong, ulong)

#define __HIP_CONVERSIONS(To, name, From)                                   \
    __HIP_BUILTIN(To, name##_rte, From) __HIP_BUILTIN(To, name##_rtz, From) \
    __HIP_BUILTIN(To, name##_rtp, From) __HIP_BUILTIN(To, name##_rtn, From)

__HIP_CONVERSIONS(int, convert_int_sat, float)
__HIP_CONVERSIONS(int, convert_int_sat, double)
__HIP_CONVERSIONS(uint, convert_uint_sat, float)
__HIP_CONVERSIONS(uint, convert_uint_sat, double)
__HIP_CONVERSIONS(long, convert_long_sat, float)
__HIP_CONVERSIONS(long, convert_long_sat, double)
__HIP_CONVERSIONS(ulong, convert_ulong_sat, float)
__HIP_CONVERSIONS(ulong, convert_ulong_sat, double)
__HIP_CONVERSIONS(double, convert_double, long)
__HIP_CONVERSIONS(double, convert_double, ulong)
__HIP_CONVERSIONS(float, convert_float, ulong)
__HIP_CONVERSIONS(float, convert_float, int)
__HIP_CONVERSIONS(float, convert_float, uint)
__HIP_CONVERSIONS(float, convert_float, long)
__HIP_CONVERSIONS(float, convert_float, double)

#define __HIP_POINTER_BUILTINS(T)                                       \
    __HIP_BUILTIN(T, frexp, T, int *) __HIP_BUILTIN(T, modf, T, T *)    \
    __HIP_BUILTIN(T, sincos, T, T *) __HIP_BUILTIN(T, remquo, T, T, int *)

__HIP_POINTER_BUILTINS(float)
__HIP_POINTER_BUILTINS(double)

#define __HIP_SCOPED(T, name) __HIP_BUILTIN(T, atomic_fetch_##name##_explicit, T *, T, uint, uint)
#define __HIP_ATOMIC_BUILTINS(T)                                                 \
    __HIP_BUILTIN(T, atomic_add, T *, T) __HIP_BUILTIN(T, atomic_xchg, T *, T)   \
    __HIP_BUILTIN(T, atomic_min, T *, T) __HIP_BUILTIN(T, atomic_max, T *, T)    \
    __HIP_BUILTIN(T, atomic_and, T *, T) __HIP_BUILTIN(T, atomic_or, T *, T)     \
    __HIP_BUILTIN(T, atomic_xor, T *, T) __HIP_BUILTIN(T, atomic_cmpxchg, T *, T, T) \
    __HIP_BUILTIN(T, atomic_load_explicit, T *, uint, uint)                      \
    __HIP_SCOPED(T, add) __HIP_SCOPED(T, min) __HIP_SCOPED(T, max)               \
    __HIP_SCOPED(T, and) __HIP_SCOPED(T, or) __HIP_SCOPED(T, xor)

__HIP_SCOPED(float, add)
__HIP_SCOPED(double, add)
__HIP_ATOMIC_BUILTINS(int)
__HIP_ATOMIC_BUILTINS(uint)
__HIP_ATOMIC_BUILTINS(long)
__HIP_ATOMIC_BUILTINS(ulong)

__HIP_BUILTIN(void, barrier, uint)
__HIP_BUILTIN(void, sub_group_barrier, uint)
__HIP_BUILTIN(void, mem_fence, uint)

__HIP_UNARY(int, sub_group_non_uniform_all)
__HIP_UNARY(int, sub_group_non_uniform_any)
__HIP_UNARY(uint, sub_group_non_uniform_reduce_add)
__HIP_UNARY(uint, sub_group_non_uniform_reduce_max)
__HIP_UNARY(uint, sub_group_non_uniform_reduce_or)
__HIP_UNARY(uint, sub_group_non_uniform_reduce_xor)
typedef uint __hip_ballot __attribute__((ext_vector_type(4)));
__HIP_BUILTIN(__hip_ballot, sub_group_ballot, int)
__HIP_BUILTIN(uchar, sub_group_shuffle, uchar, uint)
__HIP_BUILTIN(ushort, sub_group_shuffle, ushort, uint)
__HIP_BUILTIN(uint, sub_group_shuffle, uint, uint)
__HIP_BUILTIN(ulong, sub_group_shuffle, ulong, uint)

// Arithmetic that rounds to the nearest number, and conversions in each mode.
#pragma once

// These round once, to the nearest number, whatever the flags allow.
__HIP_DEVICE float __frsqrt_rn(float x) { return __querk___rounded_rsqrt(x); }
__HIP_DEVICE float __fmaf_rn(float x, float y, float z) { return __querk___rounded_fma(x, y, z); }
__HIP_DEVICE double __fma_rn(double x, double y, double z) { return __querk___rounded_fma(x, y, z); }

#define __HIP_ARITHMETIC(T, letter)                                                            \
    __HIP_DEVICE T __##letter##add_rn(T x, T y) { return __querk___rounded_add(x, y); }        \
    __HIP_DEVICE T __##letter##sub_rn(T x, T y) { return __querk___rounded_subtract(x, y); }   \
    __HIP_DEVICE T __##letter##mul_rn(T x, T y) { return __querk___rounded_multiply(x, y); }   \
    __HIP_DEVICE T __##letter##div_rn(T x, T y) { return __querk___rounded_divide(x, y); }     \
    __HIP_DEVICE T __##letter##rcp_rn(T x) { return __querk___rounded_divide((T)1, x); }       \
    __HIP_DEVICE T __##letter##sqrt_rn(T x) { return __querk___rounded_sqrt(x); }

__HIP_ARITHMETIC(float, f)
__HIP_ARITHMETIC(double, d)

// These saturate, and turn NaN into zero.
#define __HIP_TO_INTEGER(From, name, To)                                                  \
    __HIP_DEVICE To __##From##2##name##_rn(From x) { return __querk_convert_##To##_sat_rte(x); } \
    __HIP_DEVICE To __##From##2##name##_rz(From x) { return __querk_convert_##To##_sat_rtz(x); } \
    __HIP_DEVICE To __##From##2##name##_ru(From x) { return __querk_convert_##To##_sat_rtp(x); } \
    __HIP_DEVICE To __##From##2##name##_rd(From x) { return __querk_convert_##To##_sat_rtn(x); }

__HIP_TO_INTEGER(float, int, int)
__HIP_TO_INTEGER(float, uint, uint)
__HIP_TO_INTEGER(float, ll, long)
__HIP_TO_INTEGER(float, ull, ulong)
__HIP_TO_INTEGER(double, int, int)
__HIP_TO_INTEGER(double, uint, uint)
__HIP_TO_INTEGER(double, ll, long)
__HIP_TO_INTEGER(double, ull, ulong)

#define __HIP_TO_FLOAT(name, From, To)                                               \
    __HIP_DEVICE To __##name##2##To##_rn(From x) { return (To)x; }                   \
    __HIP_DEVICE To __##name##2##To##_rz(From x) { return __querk_convert_##To##_rtz(x); } \
    __HIP_DEVICE To __##name##2##To##_ru(From x) { return __querk_convert_##To##_rtp(x); } \
    __HIP_DEVICE To __##name##2##To##_rd(From x) { return __querk_convert_##To##_rtn(x); }

__HIP_TO_FLOAT(int, int, float)
__HIP_TO_FLOAT(uint, uint, float)
__HIP_TO_FLOAT(ll, long, float)
__HIP_TO_FLOAT(ull, ulong, float)
__HIP_TO_FLOAT(double, double, float)
__HIP_TO_FLOAT(ll, long, double)
__HIP_TO_FLOAT(ull, ulong, double)

__HIP_DEVICE double __int2double_rn(int x) { return x; }
__HIP_DEVICE double __uint2double_rn(uint x) { return x; }

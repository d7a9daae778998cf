#pragma once

#include <stddef.h>

#define __HIP_SIZED_INTEGERS           \
    typedef signed char int8_t;        \
    typedef short int16_t;             \
    typedef int int32_t;               \
    typedef long int64_t;              \
    typedef long intptr_t;             \
    typedef unsigned char uint8_t;     \
    typedef unsigned short uint16_t;   \
    typedef unsigned int uint32_t;     \
    typedef unsigned long uint64_t;    \
    typedef unsigned long uintptr_t;

__HIP_SIZED_INTEGERS
namespace std { __HIP_SIZED_INTEGERS }

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-9223372036854775807L - 1)
#define INT64_MAX 9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
#define SIZE_MAX UINT64_MAX

#define INT8_C(value) value
#define UINT8_C(value) value
#define INT16_C(value) value
#define UINT16_C(value) value
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL

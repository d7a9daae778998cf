// `__nv_bfloat16` and `__nv_bfloat162`, for the device and the host. Plain C++ reads this too.
#pragma once

#include <hip/hip_fp16.h>

namespace __hip {

// A bfloat16 is the upper half of a float.
struct bfloat16_encoding : format<8, 7> {
    static __HIP_CONSTEXPR ushort of(float wide) {
        uint all = __builtin_bit_cast(uint, wide);
        return (ushort)((all & 0x7fffffff) > 0x7f800000 ? 0x7fff : (all + 0x7fff + (all >> 16 & 1)) >> 16);
    }
    static __HIP_CONSTEXPR float operand(ushort stored) { return __builtin_bit_cast(float, (uint)stored << 16); }
    template <class Integer> static __HIP_CONSTEXPR ushort of_integer(Integer whole) {
        return (ushort)from_integer(whole, rounding::nearest);
    }
};

}

#define __SMALL __nv_bfloat16
#define __PAIR __nv_bfloat162
#define __SMALL_RAW __nv_bfloat16_raw
#define __PAIR_RAW __nv_bfloat162_raw
#define __NAMED(before, after) before##bfloat16##after
#define __ENCODING __hip::bfloat16_encoding
#include <querk/small_float.h>

constexpr __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 both) { return {both, both}; }

typedef __nv_bfloat16 nv_bfloat16, __hip_bfloat16;
typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;
typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#include "luma.h"

kernel void grey(global const float4 *pixels, global float *out) {
    size_t i = get_global_id(0);
    out[i] = LUMA(pixels[i]);
}

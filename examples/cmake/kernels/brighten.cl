#include "levels.h"

kernel void brighten(global float4 *pixels, float gain) {
    size_t i = get_global_id(0);
    pixels[i].xyz = clamp(gain * pixels[i].xyz, BLACK, WHITE);
}

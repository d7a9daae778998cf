#include "group.h"

// Counts the bytes of `words`, which it reads through a pointer cast.
kernel void histogram(global const uint *words, global uint *counts) {
    local uint partial[256];
    FOR_GROUP(bin, 256) partial[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    global const uchar *bytes = (global const uchar *)(words + get_global_id(0));
    for (int i = 0; i < 4; i++) atomic_inc(&partial[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_GROUP(bin, 256) atomic_add(&counts[bin], partial[bin]);
}

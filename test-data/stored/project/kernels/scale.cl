#include <offset.h>

kernel void test(global uint *out, global const uint *in) {
    int unused;
    out[0] = SCALE + OFFSET + __OPENCL_C_VERSION__;
}

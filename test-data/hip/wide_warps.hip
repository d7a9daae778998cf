// Warps of 64 lanes, whose masks have two words.
// flags: --warp-size=64
// flags: -sub-group-sizes=4
// targets: vulkan

// The second warp has 36 lanes.
// run: wide 100 100 buffer:ulong:zeros=8
// gives: out: 18446744073709551615 9223372039002259456 2016 63 68719476735 2147483648 2934 99
extern "C" __global__ void wide(unsigned long *out) {
    int id = threadIdx.x, last = id < 64 ? 63 : 35;
    unsigned long results[] = {__activemask(), __ballot(id % 32 == 31),
                               (unsigned long)__reduce_add_sync(~0ull, id), (unsigned long)__shfl(id, last)};
    if (__lane_id() < 4) out[id / 64 * 4 + __lane_id()] = results[__lane_id()];
}

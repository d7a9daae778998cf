// Shuffles and votes.
// flags: --warp-size=8
// targets: vulkan

// run: shuffles 16 16 buffer:int:zeros=16 buffer:int:zeros=16 buffer:int:zeros=16 buffer:double:zeros=16
// gives: up: 0 1 0 1 2 3 4 5 8 9 8 9 10 11 12 13
// gives: down: 1 2 3 3 5 6 7 7 9 10 11 11 13 14 15 15
// gives: chosen: 1 1 1 1 5 5 5 5 9 9 9 9 13 13 13 13
// gives: sums: 14 14 14 14 14 14 14 14 46 46 46 46 46 46 46 46
extern "C" __global__ void shuffles(int *up, int *down, int *chosen, double *sums) {
    int id = threadIdx.x;
    up[id] = __shfl_up(id, 2);
    down[id] = __shfl_down_sync(0xff, id, 1, 4);
    chosen[id] = __shfl(id, 5, 4);
    double sum = id * 0.5;
    for (int flipped = warpSize / 2; flipped > 0; flipped /= 2) sum += __shfl_xor(sum, flipped);
    sums[id] = sum;
}

// run: votes 16 16 buffer:int:zeros=10
// gives: out: 73 1 0 255 1 146 0 1 255 1
extern "C" __global__ void votes(int *out) {
    int id = threadIdx.x;
    int results[] = {(int)__ballot(id % 3 == 0), __all(id < 12), __any(id == 9), (int)__activemask(),
                     __all_sync(0x0f, __lane_id() < 4)};
    if (__lane_id() < 5) out[id / warpSize * 5 + __lane_id()] = results[__lane_id()];
}

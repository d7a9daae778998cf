// Warps of 32 lanes on narrower sub-groups: masks, divergence, and the functions of newer CUDA.
// flags: -sub-group-sizes=4
// targets: vulkan

constexpr unsigned FULL = 0xffffffff;

// Each half of the warp names its own mask, in one call.
// run: halves 32 32 buffer:int:zeros=22
// gives: out: 120 15 -8 15 0 0 15 0 21845 1 0 376 31 -8 31 16 16 31 16 1431633920 0 1
extern "C" __global__ void halves(int *out) {
    int id = threadIdx.x;
    unsigned mask = id < 16 ? 0xffff : 0xffff0000, own = id;
    int results[] = {
        __reduce_add_sync(mask, id),       __reduce_max_sync(mask, id == 20 || id == 3 ? -1 : id),
        __reduce_min_sync(mask, id % 16 - 8), (int)__reduce_max_sync(mask, own),
        (int)__reduce_min_sync(mask, own), (int)__reduce_and_sync(mask, own),
        (int)__reduce_or_sync(mask, own),  (int)__reduce_xor_sync(mask, own == 16 ? 0 : own),
        (int)__ballot_sync(mask, id % 2 == 0), __all_sync(mask, id < 20), __any_sync(mask, id == 31)};
    if (id % 16 == 0) for (int i = 0; i < 11; i++) out[id / 16 * 11 + i] = results[i];
}

// run: matches 32 32 buffer:uint:zeros=8
// gives: out: 572662306 4278190080 65535 1 0 0 4294901760 1
extern "C" __global__ void matches(unsigned *out) {
    int id = threadIdx.x, are_equal;
    unsigned mask = id < 16 ? 0xffff : 0xffff0000;
    unsigned by_remainder = __match_any_sync(FULL, id % 4);
    unsigned by_upper_word = __match_any_sync(FULL, (long long)(id / 8) << 40);
    if (id == 1) out[0] = by_remainder;
    if (id == 31) out[1] = by_upper_word;
    unsigned all = __match_all_sync(mask, id == 17 ? 1.5 : 2.5, &are_equal);
    if (id % 16 == 0) out[2 + id / 8] = all, out[3 + id / 8] = are_equal;
    all = __match_all_sync(mask, id / 16 * 0.5f, &are_equal);
    if (id == 20) out[6] = all, out[7] = are_equal;
}

// run: bits 32 32 buffer:uint:zeros=11
// gives: out: 8 7 15 4294967280 4294967288 1 3 5 4294967295 1 4294967295
extern "C" __global__ void bits(unsigned *out) {
    if (threadIdx.x != 3) return;
    unsigned results[] = {(unsigned)__lanemask_eq(), (unsigned)__lanemask_lt(), (unsigned)__lanemask_le(),
                          (unsigned)__lanemask_gt(), (unsigned)__lanemask_ge(),
                          __fns(0xaaaaaaaa, 2, -1), __fns(0xaaaaaaaa, 3, 1), __fns(0xaaaaaaaa, 2, 2),
                          __fns(0xaaaaaaaa, 2, 0), __fns(0xaaaaaaaa, 1, 0), __fns(0xaaaaaaaa, 28, 3)};
    for (int i = 0; i < 11; i++) out[i] = results[i];
}

struct Triple { float x, y, z; };

// A narrow integer comes back as an `int`, so the first sum does not wrap.
// run: types 32 32 buffer:double:zeros=6
// gives: out: 462 1 31 15.5 93 34084860461056
extern "C" __global__ void types(double *out) {
    volatile int id = threadIdx.x;
    auto wide = __shfl_sync(FULL, (unsigned char)(id + 200), 31);
    wide += wide;
    Triple own = {id * 1.0f, id * 0.5f, id * 3.0f}, other = __shfl_xor_sync(FULL, own, 31);
    double results[] = {(double)wide, (double)__shfl_down_sync(FULL, id == 20, 20), (double)__shfl_sync(FULL, id, 31),
                        other.y, other.z, (double)__shfl_sync(FULL, (long long)id << 40, 31)};
    if (id == 0) for (int i = 0; i < 6; i++) out[i] = results[i];
}

__device__ __noinline__ int warp_sum(int value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(FULL, value, step);
    return value;
}

// The last warps end before the barrier, and only the first takes the second sum.
// run: block_sum 1024 1024 buffer:int:0 int:992
// gives: out: 491536
// run: block_sum 16,6 16,6 buffer:int:0 int:64
// gives: out: 2016
extern "C" __global__ void block_sum(int *out, int count) {
    __shared__ int sums[32];
    int id = threadIdx.y * blockDim.x + threadIdx.x;
    if (id >= count) return;
    int sum = warp_sum(id);
    if (id % 32 == 0) sums[id / 32] = sum;
    __syncthreads();
    if (id < 32) sum = warp_sum(id < count / 32 ? sums[id] : 0);
    if (id == 0) *out = sum;
}

// Lane `i` goes round `i / 8 + 1` times in the first warp. The second has five lanes.
// run: trips 37 37 buffer:uint:zeros=5
// gives: out: 4294967295 4294967040 4294901760 4278190080 31
extern "C" __global__ void trips(unsigned *out) {
    int lane = threadIdx.x % 32;
    for (int i = 0; i <= lane / 8; i++) out[threadIdx.x / 32 * 4 + i] = __activemask();
}

__device__ void finish(volatile int *s, int id) {
    s[id] += s[id + 32];
    s[id] += s[id + 16];
    s[id] += s[id + 8];
    s[id] += s[id + 4];
    s[id] += s[id + 2];
    s[id] += s[id + 1];
}

// The kernel names no warp function, and counts on its lanes keeping in step.
// run: in_step 64 64 buffer:int:zeros=2
// gives: out: 2016 2016
extern "C" __global__ void in_step(int *out) {
    __shared__ int s[64];
    int id = threadIdx.x;
    s[id] = id;
    __syncthreads();
    if (id < 32) finish(s, id);
    if (id < 2) out[id] = s[id];
}

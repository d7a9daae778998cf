// Threads that end before a barrier, and warps that wait for one another.
// flags: -sub-group-sizes=4
// targets: vulkan

// Whole sub-groups end early, at both ends of the block.
// run: early_return 32 32 buffer:int:zeros=32 int:10 int:22
// gives: out: 0 0 0 0 0 0 0 0 0 0 24 23 22 21 20 19 18 17 16 15 14 13 0 0 0 0 0 0 0 0 0 0
extern "C" __global__ void early_return(int *out, int first, int end) {
    __shared__ int s[32];
    int id = threadIdx.x, value = id;
    if (id < first || id >= end) return;
    for (int round = 0; round < (end - first) / 4; round++) {
        s[id] = value + 1;
        __syncthreads();
        value = s[end - 1 - (id - first)];
        __syncthreads();
    }
    out[id] = value;
}

// run: counts 32 32 buffer:int:zeros=4
// gives: out: 11 1 0 1
extern "C" __global__ void counts(int *out) {
    int id = threadIdx.x;
    if (id >= 10) {
        int results[] = {__syncthreads_count(id % 2), __syncthreads_or(id == 31), __syncthreads_or(id < 10),
                         __syncthreads_and(id >= 10)};
        if (id < 14) out[id - 10] = results[id - 10];
    }
}

// Only the later sub-groups go round the loop, and all must finish.
// run: fences 24 24 buffer:int:zeros=24
// gives: out: 1 1 1 1 1 1 1 1 2 2 2 2 2 2 2 2 3 3 3 3 3 3 3 3
extern "C" __global__ void fences(int *out) {
    for (int i = 0; i < threadIdx.x / 8; i++) {
        out[threadIdx.x]++;
        __threadfence();
    }
    out[threadIdx.x]++;
}

__device__ int warp_sum(int value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffff, value, step);
    return value;
}

// Each warp holds the lock while it shuffles. There is one block: a second would run on another thread of
// the CPU, and Mesa 22 would end its loop whenever the first was kept waiting.
// run: locked 128 128 buffer:int:0 buffer:int:0
// gives: total: 8128
extern "C" __global__ void locked(int *lock, volatile int *total) {
    bool is_leader = threadIdx.x % 32 == 0;
    if (is_leader) while (atomicCAS(lock, 0, 1) != 0) {}
    __syncwarp();
    int sum = *total + warp_sum(threadIdx.x);
    __syncwarp();
    if (is_leader) {
        *total = sum;
        __threadfence();
        atomicExch(lock, 0);
    }
}

// Each warp waits for the result of the one before, between two barriers.
// run: chained 96 96 buffer:int:1,0,0,0,0
// gives: results: 1 32 1024 32768 33824
extern "C" __global__ void chained(volatile int *results) {
    __shared__ int sums[3];
    int warp = threadIdx.x / 32, before;
    __syncthreads();
    while ((before = results[warp]) == 0) {}
    int sum = warp_sum(before);
    if (threadIdx.x % 32 == 0) results[warp + 1] = sums[warp] = sum;
    __syncthreads();
    if (sum == 32 && threadIdx.x == 0) results[4] = sum + sums[1] + sums[2];
}

// Kernels that work with any `warpSize`. Each reads 16 numbers for each of its threads.
constexpr unsigned FULL = 0xffffffff;
constexpr int EACH = 16;

__device__ int warp_sum(int value) {
    for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_xor_sync(FULL, value, step);
    return value;
}

__device__ int own(const int *in, int round) {
    return in[(blockIdx.x * EACH + round) * blockDim.x + threadIdx.x];
}

extern "C" __global__ void block_sum(int *out, const int *in) {
    __shared__ int sums[32];
    int sum = 0;
    for (int i = 0; i < EACH; i++) sum += own(in, i);
    sum = warp_sum(sum);
    if (threadIdx.x % warpSize == 0) sums[threadIdx.x / warpSize] = sum;
    __syncthreads();
    if (threadIdx.x >= warpSize) return;
    sum = 0;
    for (int i = threadIdx.x; i < blockDim.x / warpSize; i += warpSize) sum += sums[i];
    sum = warp_sum(sum);
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

extern "C" __global__ void only_shuffles(int *out, const int *in) {
    int sum = 0;
    for (int i = 0; i < EACH; i++) sum += warp_sum(own(in, i));
    if (threadIdx.x % warpSize == 0) atomicAdd(out, sum);
}

extern "C" __global__ void only_ballots(int *out, const int *in) {
    int count = 0;
    for (int i = 0; i < EACH; i++) count += __popc(__ballot_sync(FULL, own(in, i) & 1));
    if (threadIdx.x % warpSize == 0) atomicAdd(out, count);
}

extern "C" __global__ void uneven_loop(int *out, const int *in) {
    int count = 0, rounds = own(in, 0) % EACH;
    for (int i = 0; i < rounds; i++) {
        if (__activemask() & __lanemask_eq()) count += own(in, i);
    }
    count = warp_sum(count);
    if (threadIdx.x % warpSize == 0) atomicAdd(out, count);
}

// Index variables, every kind of variable, barriers and atomics.
#include <hip/hip_runtime.h>

__device__ uint flat(dim3 at, dim3 size) { return (at.z * size.y + at.y) * size.x + at.x; }

// run: indices 4,2,2 2,1,2 buffer:uint:zeros=16
// gives: out: 0 1 2 3 100 101 102 103 200 201 202 203 300 301 302 303
extern "C" __global__ void __launch_bounds__(64) indices(uint *out) {
    uint block = flat(blockIdx, gridDim), thread = flat(threadIdx, blockDim);
    out[block * 4 + thread] = 100 * block + thread;
}

__constant__ int weights[4] = {1, 10, 100, 1000};
__device__ int total = 5;

namespace app {

// run: app::variables 4 4 buffer:int:zeros=4 char:1
// gives: out: 1015 115 25 16
__global__ void variables(int *out, bool reverses) {
    __shared__ int tile[4];
    tile[threadIdx.x] = weights[threadIdx.x];
    atomicAdd(&total, threadIdx.x + 1);
    __syncthreads();
    out[threadIdx.x] = tile[reverses ? 3 - threadIdx.x : threadIdx.x] + total;
}

}

extern __shared__ uint words[];

__device__ __noinline__ uint word_of_next() { return words[(threadIdx.x + 1) % blockDim.x]; }

// run: overlapping 2 2 buffer:uint:zeros=4 local:8
// gives: out: 1073741824 1065353216 1065353216 1073741824
extern "C" __global__ void overlapping(uint *out) {
    extern __shared__ float numbers[];
    words[threadIdx.x] = 7;
    numbers[threadIdx.x] = threadIdx.x + 1;
    out[2 + threadIdx.x] = words[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = word_of_next();
}

// run: counting 5 5 buffer:int:zeros=5
// gives: out: 3 1 0 1 0
extern "C" __global__ void counting(int *out) {
    int even = __syncthreads_count(threadIdx.x % 2 == 0);
    int all = __syncthreads_and(threadIdx.x + 1), not_all = __syncthreads_and(threadIdx.x);
    int one = __syncthreads_or(threadIdx.x == 4), none = __syncthreads_or(threadIdx.x > 4);
    int results[] = {even, all, not_all, one, none};
    out[threadIdx.x] = results[threadIdx.x];
}

// run: in_block 8 8 buffer:int:0 buffer:float:0
// gives: i: -28
// gives: f: 4
extern "C" __global__ void in_block(int *i, float *f) {
    atomicAdd_block(i, -(int)threadIdx.x);
    atomicAdd_block(f, 0.5f);
}

// run: atomics 32 16 buffer:int:0,0,0,-1,0,0 buffer:uint:0,0,0 buffer:ulong:0 buffer:float:0,0,9 buffer:double:0
// gives: i: 496 -31 -32 0 31 9
// gives: u: 2 8 4294967295
// gives: l: 137438953472
// gives: f: 16 31 -31
// gives: d: 8
extern "C" __global__ void atomics(int *i, uint *u, unsigned long long *l, float *f, double *d) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(i, id);
    atomicMin(i + 1, -id);
    atomicSub(i + 2, 1);
    atomicAnd(i + 3, ~(1u << id));
    atomicOr(i + 4, id);
    atomicCAS(i + 5, 0, 9);
    atomicInc(u, 9);
    atomicDec(u + 1, 9);
    atomicMax(u + 2, id - 1);
    atomicAdd(l, 1ull << 32);
    atomicMax(f + 1, id);
    atomicMin(f + 2, -id);
    atomicAdd(d, 0.25);

    __shared__ float sum;
    if (threadIdx.x == 0) atomicExch(&sum, 0);
    __syncthreads();
    atomicAdd(&sum, 0.5f);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(f, sum);
}

struct View {
    int *data;
    int stride;
};

__device__ __noinline__ void add_to(int *const *places, int which, int amount) { *places[which] += amount; }

// run: generic 3 3 struct:buffer:int:1,2,3,4,5,6/int:2
// gives: view+0: 11 2 23 4 5 6
extern "C" __global__ void generic(View view) {
    __shared__ int shared[3];
    int own = 0, *device = view.data + threadIdx.x * view.stride;
    shared[threadIdx.x] = 0;
    int *places[] = {&own, shared + threadIdx.x, device};
    add_to(places, threadIdx.x, threadIdx.x == 2 ? 0 : 10);
    *device += own + 2 * shared[threadIdx.x];
}

// run: bytes 1 1 buffer:uchar:1,2,3,4,5,6,7,8 int:3
// gives: data: 1 2 3 9 1 2 3 8
extern "C" __global__ void bytes(uchar *data, int count) {
    memcpy(data + 4, data, count);
    memset(data + 3, 9, 1);
}

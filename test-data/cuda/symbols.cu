// Variables in device memory, kernels of each kind of name, and dynamic shared memory.
#include "check.h"

__constant__ float weights[3] = {1, 2, 3};
__device__ int counter = 5;
__device__ int *cursor = &counter;
__device__ int scratch[8 << 20];
__device__ int untouched = 42;
static __device__ const short squares[200] = {0, 1, 4, 9, 16, 25};

namespace inner {
static __device__ long total;
}

__global__ void weigh(float *out) { out[threadIdx.x] = weights[threadIdx.x] * squares[threadIdx.x + 1]; }

__global__ void bump(int *same) {
    ++*cursor;
    *same += 10;
    scratch[(8 << 20) - 1] = counter;
    inner::total += same == &counter;
}

enum Mode { Plain, Doubled };
struct Pair {
    char tag;
    double value;
};

template <class T, Mode mode> __global__ void reverse(T *data, Pair extra, bool adds) {
    extern __shared__ char room[];
    T *tile = (T *)room;
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x] * (mode == Doubled ? 2 : 1) + (adds ? extra.value : 0);
}

__global__ void set(int *out) { *out = 1; }
__global__ void set(int *out, unsigned value) { *out = value; }

template <class T> static T fetch(const T *device) {
    T value;
    OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

template <class T> static T reversed_first(T last) {
    T host[3] = {0, 0, last}, *device;
    OK(cudaMalloc(&device, sizeof host));
    OK(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
    reverse<T, Doubled><<<1, 3, sizeof host>>>(device, Pair{'x', 100}, true);
    return fetch(device);
}

int main() {
    float *weighed, five = 5;
    OK(cudaMalloc(&weighed, 12));
    OK(cudaMemcpyToSymbol(weights, &five, 4, 8));
    weigh<<<1, 3>>>(weighed);
    CHECK(fetch(weighed + 1) == 8 && fetch(weighed + 2) == 45);
    CHECK(cudaMemcpyToSymbol(weights, &five, 4, 12) == cudaErrorInvalidValue);
    CHECK(cudaMemcpyToSymbol(five, &five, 4) == cudaErrorInvalidSymbol);

    int *address, value;
    long total;
    size_t size;
    OK(cudaGetSymbolAddress((void **)&address, counter));
    bump<<<1, 1>>>(address);
    OK(cudaMemcpyFromSymbol(&value, scratch, 4, sizeof scratch - 4));
    OK(cudaMemcpyFromSymbol(&total, inner::total, sizeof total));
    OK(cudaGetSymbolSize(&size, scratch));
    CHECK(value == 16 && fetch(address) == 16 && total == 1 && size == sizeof scratch);
    OK(cudaMemcpyFromSymbol(&value, untouched, 4));
    CHECK(value == 42);

    CHECK(reversed_first(7.5f) == 115 && reversed_first(7ull) == 114);
    set<<<1, 1>>>(address);
    CHECK(fetch(address) == 1);
    unsigned nine = 9;
    void *arguments[] = {&address, &nine};
    OK(cudaLaunchKernel((void (*)(int *, unsigned))set, 1, 1, arguments));
    CHECK(fetch(address) == 9);

    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    CHECK(value == 5);
    return finish();
}

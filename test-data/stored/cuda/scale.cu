#include <assert.h>
#include <stdio.h>

__constant__ float factor = 1;

template <class T> __global__ void scale(T value) {
    extern __shared__ float tile[];
    assert(blockDim.x == 2);
    tile[threadIdx.x] = sqrtf(value * threadIdx.x);
    __syncthreads();
    float other = __shfl_xor_sync(3, tile[1 - threadIdx.x], 1);
    if (threadIdx.x) printf("thread %d has %g\n", threadIdx.x, other * factor);
}

int main() {
    float chosen = 2.5f;
    cudaMemcpyToSymbol(factor, &chosen, sizeof chosen);
    scale<<<1, 2, 8>>>(25);
    return cudaDeviceSynchronize();
}

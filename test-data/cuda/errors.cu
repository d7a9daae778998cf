// Errors, properties, `printf`, and an `assert` that fails its launch.
#include <cassert>
#include <future>

#include "check.h"

__device__ int element(const int *numbers, int at) {
    assert(at < 4);
    return numbers[at];
}

// If the thread went on after the assertion, it would read far outside the buffer.
__global__ void show(const int *numbers, int at) { printf("element %d is %d\n", at, element(numbers, at)); }

__global__ void stop() { __trap(); }

__global__ void tiled(int *out) {
    __shared__ int tile[256];
    tile[threadIdx.x] = *out;
    __syncthreads();
    *out = tile[1];
}

int main() {
    int *numbers, host[4] = {5, 6, 7, 8}, count;
    OK(cudaMalloc(&numbers, sizeof host));
    OK(cudaMemcpy(numbers, host, sizeof host, cudaMemcpyHostToDevice));
    printf("before\n");
    show<<<1, 1>>>(numbers, 2);
    OK(cudaDeviceSynchronize());

    CHECK(cudaMemcpy(numbers + 1, host, sizeof host, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    CHECK(cudaMemcpy(host, host, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    CHECK(cudaMemcpy(numbers, host, 4, (cudaMemcpyKind)7) == cudaErrorInvalidMemcpyDirection);
    CHECK(cudaFree(numbers + 1) == cudaErrorInvalidValue);
    CHECK(cudaSetDevice(1) == cudaErrorInvalidDevice);
    void *huge;
    CHECK(cudaMalloc(&huge, (size_t)1 << 60) == cudaErrorMemoryAllocation);
    OK(cudaFree(nullptr));
    CHECK(cudaPeekAtLastError() == cudaErrorMemoryAllocation && cudaGetLastError() == cudaErrorMemoryAllocation);
    OK(cudaGetLastError());
    show<<<0, 1>>>(numbers, 0);
    CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
    show<<<1, 1025>>>(numbers, 0);
    CHECK(!strcmp(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidConfiguration"));
    CHECK(!strcmp(hipGetErrorName(hipErrorOutOfMemory), "hipErrorOutOfMemory"));

    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDeviceProperties(&properties, 0));
    CHECK(count == 1 && strlen(properties.name) && properties.warpSize == 32 && properties.major == 6);
    OK(cudaFuncGetAttributes(&attributes, tiled));
    CHECK(attributes.sharedSizeBytes == 1024);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, tiled, 128, 0));
    CHECK(count >= 1);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, tiled, 128, properties.sharedMemPerBlock));
    CHECK(count == 0);

    show<<<1, 1>>>(numbers, 1 << 30);
    // Every thread that waits must learn of it.
    std::future<cudaError_t> waits[4];
    for (auto &wait : waits) wait = std::async(std::launch::async, cudaDeviceSynchronize);
    for (auto &wait : waits) CHECK(wait.get() == cudaErrorAssert);
    CHECK(cudaGetLastError() == cudaErrorAssert && cudaGetLastError() == cudaErrorAssert);
    CHECK(cudaMalloc(&numbers, 4) == cudaErrorAssert);
    OK(cudaDeviceReset());
    OK(cudaMalloc(&numbers, 4));
    stop<<<1, 1>>>();
    CHECK(cudaMemcpy(host, numbers, 4, cudaMemcpyDeviceToHost) == cudaErrorLaunchFailure);
    return finish();
}

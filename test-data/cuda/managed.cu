// Memory that both sides use, or else an error.
#include "check.h"

__managed__ int calls = 40;

__global__ void twice(int *numbers) {
    numbers[threadIdx.x] *= 2;
    atomicAdd(&calls, 1);
}

int main() {
    int *numbers, is_managed;
    OK(cudaDeviceGetAttribute(&is_managed, cudaDevAttrManagedMemory, 0));
    if (!is_managed) {
        CHECK(cudaMallocManaged(&numbers, 8) == cudaErrorNotSupported);
        twice<<<1, 2>>>(nullptr);
        CHECK(cudaGetLastError() == cudaErrorNotSupported && calls == 40);
        return finish();
    }
    OK(cudaMallocManaged(&numbers, 8));
    numbers[0] = 3, numbers[1] = 4, calls += 10;
    OK(cudaMemPrefetchAsync(numbers, 8, 0));
    twice<<<1, 2>>>(numbers);
    OK(cudaDeviceSynchronize());
    CHECK(numbers[0] == 6 && numbers[1] == 8 && calls == 52);
    OK(cudaFree(numbers));
    return finish();
}

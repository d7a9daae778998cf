#include "norm.h"

__global__ void add_squares_kernel(float *sum, const float *numbers, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float part = i < count ? square(numbers[i]) : 0;
    for (int step = warpSize / 2; step > 0; step /= 2) part += __shfl_down_sync(0xffffffff, part, step);
    if (threadIdx.x % warpSize == 0) atomicAdd(sum, part);
}

void add_squares(float *sum, const float *numbers, int count) {
    add_squares_kernel<<<(count + 127) / 128, 128>>>(sum, numbers, count);
}

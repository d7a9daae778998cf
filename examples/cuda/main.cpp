// Prints the length of a vector of 10,000 threes.
#include <cmath>
#include <cstdio>
#include <vector>

#include "norm.h"

int main() {
    std::vector<float> numbers(10000, 3.0f);
    size_t bytes = numbers.size() * sizeof(float);
    float *on_device, *sum, result = 0;
    cudaMalloc(&on_device, bytes);
    cudaMalloc(&sum, sizeof result);
    cudaMemcpy(on_device, numbers.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemset(sum, 0, sizeof result);
    add_squares(sum, on_device, numbers.size());
    cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
    if (cudaError_t error = cudaGetLastError()) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }
    std::printf("%g\n", std::sqrt(result));
}

#pragma once

#include <cuda_runtime.h>

// Adds the squares of the `count` numbers to `sum`. Both are in device memory.
void add_squares(float *sum, const float *numbers, int count);

__device__ float square(float number);

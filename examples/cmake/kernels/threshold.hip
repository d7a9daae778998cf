#include "levels.h"
#include "luma.h"

__global__ void threshold(const float4 *pixels, float *out, float limit) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = LUMA(pixels[i]) < limit ? BLACK : WHITE;
}

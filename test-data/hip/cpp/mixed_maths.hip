// An integer argument of a function of <cmath> counts as a double, except in `pow(float, int)`.
// targets: vulkan
#include <cmath>

// run: sizes 1 1 buffer:int:zeros=12 float:1
// gives: out: 8 8 8 8 8 8 8 8 4 4 4 4
__global__ void sizes(int *out, float x) {
    const int sizes[] = {
        sizeof(std::atan2(x, 1)), sizeof(std::pow(2, x)),  sizeof(std::pow(x, 2u)),    sizeof(std::fma(x, x, 1)),
        sizeof(fmax(x, 0)),       sizeof(std::ldexp(1, 2)), sizeof(std::hypot(x, 1.0)), sizeof(std::sqrt(4)),
        sizeof(std::pow(x, 2)),   sizeof(std::fmod(x, x)),  sizeof(std::fma(x, x, x)),  sizeof(ldexp(x, 2L)),
    };
    for (int size : sizes) *out++ = size;
}

// As a float, `odd` would lose its last bit.
// run: values 1 1 buffer:int:zeros=5 float:2 int:16777217
// gives: out: 16777217 1 -1 4 4
__global__ void values(int *out, float two, int odd) {
    out[0] = std::fmax(two, odd);
    out[1] = std::fmod(odd, two);
    out[2] = std::pow(1 - two, odd);
    out[3] = 8 * std::frexp(8, &out[4]);
}

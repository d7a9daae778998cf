// rocPRIM's iterator is a pointer, an offset and a texture's handle. It reads any type as integers.
#include <rocprim/iterator/texture_cache_iterator.hpp>

using rocprim::texture_cache_iterator;

// run: gather 4 2 struct:null/long:1/texture:5:r:int:1,2,-3,4,5 buffer:int:3,1,0,1
// gives: items: 5 -3 2 -3
__global__ void gather(texture_cache_iterator<int> table, int *items) {
    int &item = items[blockIdx.x * blockDim.x + threadIdx.x];
    item = table[item];
}

// Each double is a texel of two ints. These are 1, 2.5 and -4.
// run: prefix_sums 3 3 struct:null/long:0/texture:3:rg:int:0,0x3ff00000,0,0x40040000,0,0xc0100000 buffer:double:zeros=3
// gives: sums: 1 3.5 -0.5
__global__ void prefix_sums(texture_cache_iterator<double> first, double *sums) {
    double sum = 0;
    for (auto at = first; at != first + threadIdx.x + 1; ++at) sum += *at;
    sums[threadIdx.x] = sum;
}

struct Color {
    unsigned char red, green, blue, alpha;
};

// run: brighter 2 2 struct:null/long:0/texture:2:r:int:0x04030209,0x08070601 struct:null/long:0/texture:2:r:int:0x0c0b0a05,0x100f0e0d buffer:uchar:zeros=8
// gives: out: 9 2 3 4 13 14 15 16
__global__ void brighter(texture_cache_iterator<Color> a, texture_cache_iterator<Color> b, Color *out) {
    int i = threadIdx.x;
    auto &chosen = a[i].red > b[i].red ? a : b;
    out[i] = chosen[i];
}

// Each item is three texels.
// run: last_row 1 1 struct:null/long:0/texture:6:r:int:1,2,3,4,5,6 int:2 buffer:int:zeros=3
// gives: out: 4 5 6
__global__ void last_row(texture_cache_iterator<int3> rows, int count, int3 *out) { *out = rows[count - 1]; }

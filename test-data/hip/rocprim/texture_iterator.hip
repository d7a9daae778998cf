// Texture handles inside by-value structs, advanced in a loop and chosen at run time. chipStar refuses this kind of use.
// Needs rocPRIM's headers (Debian: librocprim-dev).
#include <hip/hip_runtime.h>
#include <rocprim/iterator/texture_cache_iterator.hpp>

template <class T> using Texels = rocprim::texture_cache_iterator<T>;
struct Triple { short a, b, c; };

// run: copy 4 2 struct:null/long:1/texture:5:r:int:1,2,-3,4,5 buffer:int:zeros=4
// gives: to: 2 -3 4 5
extern "C" __global__ void copy(Texels<int> from, int *to) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

// A double is read as two ints. These are 1, 2.5 and -4.
// run: walk 2 2 struct:null/long:0/texture:3:rg:int:0,0x3ff00000,0,0x40040000,0,0xc0100000 buffer:double:zeros=5 int:5
// gives: to: 1 1 2.5 2.5 -4
extern "C" __global__ void walk(Texels<double> from, double *to, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x, ++from) to[i] = *from;
}

// rocPRIM 5.3 reads a Triple as a single int, so its last member has no value.
// run: choose 2 2 struct:null/long:0/texture:2:r:int:0x20001,0x40003 struct:null/long:0/texture:2:r:int:0x60005,0x80007 buffer:short:zeros=6
// gives: to: 5 6 _ 3 4 _
extern "C" __global__ void choose(Texels<Triple> odd, Texels<Triple> even, Triple *to) {
  to[threadIdx.x] = (threadIdx.x & 1 ? odd : even)[threadIdx.x];
}

// An OpenCL driver prints by itself, where the test cannot see.
// targets: vulkan
#include <cassert>

// run: printing 1 1 int:3 float:0.5
// gives: 3 0.50 odd 4294967296
// gives: test.hip:10: assertion `n < 3` failed
extern "C" __global__ void printing(int n, float x) {
    printf("%d %.2f %s %llu\n", n, x, n % 2 ? "odd" : "even", 1ull << 32);
    assert(n < 3);
    assert(n > 0);
}

// C++17 has no trigraphs.
#pragma clang diagnostic ignored "-Wtrigraphs"
// run: surprise 1 1
// gives: what??! (??)
extern "C" __global__ void surprise() { printf("what??! (??)\n"); }

#include <type_traits>

namespace library { constexpr int BASE = 100; }
constexpr int step = 1000;

// run: captures 1 1 buffer:int:zeros=8 int:5
// gives: out: 6 8 13 6 7 7 10 50
__global__ void captures(int *out, int n) {
    auto by_value = [=](int x) { return n + x; };
    auto by_reference = [&](int x) -> int { return n + x; };
    auto mixed = [=, &n] { return n + by_value(1); };
    auto counter = [n]() mutable { return ++n; };
    auto named = [twice = 2 * n, &last = out[7]] { last = 50; return twice; };
    n += 2;
    out[0] = by_value(1), out[1] = by_reference(1), out[2] = mixed();
    out[3] = counter();
    out[4] = counter();
    out[5] = n, out[6] = named();
}

template <int N, class F> __device__ void repeat(F &&body) {
    for (int i = 0; i < N; i++) body(i);
}

template <class T, int N> __device__ T scaled(T x) {
    using Wide = long;
    constexpr int step = N + 1;
    constexpr float half = 0.5f;
    namespace lib = library;
    return [](T y) { T row[step] = {y}; return Wide(row[0] * half) + sizeof(row) + lib::BASE; }(x);
}

// run: names 1 1 buffer:int:zeros=6 int:6
// gives: out: 115 119 12 1 2 36
__global__ void names(int *out, int n) {
    out[0] = scaled<int, 2>(n), out[1] = scaled<double, 1>(n);
    int row[3] = {n, 2, 4}, sum = 0;
    repeat<3>([&](int i) { sum += row[i]; });
    out[2] = sum;
    auto kind = [](auto x, const auto &) {
        if constexpr (std::is_same_v<decltype(x), int>) return 1; else return 2;
    };
    out[3] = kind(n, out), out[4] = kind(1.0f, n);
    auto outer = [=](int k) { return [=](int m) { return n * k + m; }; };
    out[5] = outer(5)(6);
}

// A lambda copies neither shared memory nor what a reference leads to, unless it captures that by value.
// run: memory 4 4 buffer:int:zeros=8
// gives: out: 3 2 1 0 7 7 7 7
__global__ void memory(int *out) {
    __shared__ int tile[4];
    int own = 7, &alias = own;
    auto fill = [=] { [=] { tile[threadIdx.x] = threadIdx.x; }(); };
    auto before = [=] { return alias; };
    fill();
    own = 8;
    __syncthreads();
    out[threadIdx.x] = tile[3 - threadIdx.x], out[4 + threadIdx.x] = before();
}

struct Counted {
    int copies = 0;
    __device__ Counted() {}
    __device__ Counted(const Counted &other) : copies(other.copies + 1) {}
};

// run: copies 1 1 buffer:int:zeros=4
// gives: out: 1 2 0 9
__global__ void copies(int *out) {
    Counted original;
    auto first = [original] { return original.copies; };
    auto second = first;
    constexpr auto square = [](int x) { return x * x; };
    static_assert(square(3) == 9);
    out[0] = first(), out[1] = second(), out[2] = [&] { return original.copies; }(), out[3] = square(3);
}

struct Grid {
    int width, step;
    __device__ int area() const { return width * width; }
    __device__ int at(int x, int y) {
        auto widen = [this] { this->width++; };
        widen();
        return [=] { return [&] { return area() + y * width + x + step; }(); }();
    }
};

// run: members 1 1 buffer:int:zeros=2 int:3
// gives: out: 27 4
__global__ void members(int *out, int n) {
    Grid grid = {n, 2};
    out[0] = grid.at(1, 2), out[1] = grid.width;
}

__device__ int category(const int &) { return 1; }
__device__ int category(int &&) { return 2; }

// A constant variable is still an object in a lambda, and an enumerator is none.
// run: constants 1 1 buffer:int:zeros=3
// gives: out: 1 2 20
__global__ void constants(int *out) {
    const int five = 5;
    enum { SIX = 6 };
    out[0] = [=] { return category(five); }(), out[1] = [] { return category(SIX); }();
    out[2] = [] { return [] { int row[five] = {}; return sizeof(row); }(); }();
}

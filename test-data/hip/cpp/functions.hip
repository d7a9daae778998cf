// References, overloads, default arguments, namespaces, enums and casts.
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <vector>
#include <iostream>
#define CHECK(holds) if (!(holds) && *failed == 0) *failed = __LINE__

__device__ void exchange(int &a, int &b) { int kept = a; a = b; b = kept; }
__device__ int &larger(int &a, int &b) { return a > b ? a : b; }
__device__ int twice(const int &x) { return 2 * x; }
__device__ int category(int &) { return 1; }
__device__ int category(const int &) { return 2; }
__device__ int category(int &&) { return 3; }
typedef const int (&Row)[3];
__device__ int sum(Row row) { return row[0] + row[1] + row[2]; }
__device__ int through(int *const &pointer) { return *pointer; }
__device__ void advance(int *&pointer) { ++pointer; }

// run: references 1 1 buffer:int:zeros=1 buffer:int:1,2,3 int:1
// gives: failed: 0
__global__ void references(int *failed, int *data, int one) {
    __shared__ int tile[3];
    int a = one, b = 2;
    exchange(a, b);
    CHECK(a == 2 && b == 1);
    tile[0] = 5, tile[1] = 6, tile[2] = 7;
    exchange(tile[0], a);
    exchange(tile[1], b);
    CHECK(sum(tile) == 10 && a == 5 && b == 6);
    larger(a, tile[2]) += 10;
    CHECK(tile[2] == 17 && twice(a + 1) == 12 && twice(2.5f * one) == 4);
    const int fixed = 3;
    CHECK(category(a) == 1 && category(fixed) == 2 && category(a + 1) == 3);
    int &alias = data[one];
    const int &extended = alias + 40;
    CHECK(&alias == data + 1 && extended == 42);
    int *walker = data;
    advance(walker);
    CHECK(*walker == 2);
    (one ? a : b) = 9;
    ++++a;
    (b += 1) *= 2;
    CHECK(a == 11 && b == 14);
    int total = 0, values[] = {1, 2, 3};
    for (auto &value : values) value *= 2;
    for (int value : values) total += value;
    CHECK(total == 12);
    walker = &tile[one];
    CHECK(*walker == 1 && through(&tile[2]) == 17 && through(values) == 2);
}

__device__ int kind(int) { return 1; }
__device__ int kind(unsigned) { return 2; }
__device__ int kind(double) { return 3; }
__device__ int kind(const float *) { return 4; }
__device__ int kind(float *) { return 5; }
__device__ int kind(const void *) { return 6; }
__device__ int kind(bool) { return 7; }
__device__ int scaled(int x, int by = 10, int plus = kind(1.0));
__device__ int scaled(int x, int by, int plus) { return x * by + plus; }
__host__ __device__ inline auto halved(int x) -> float { return x / 2.0f; }
__device__ auto deduced(int x) { return x + 0.5; }

// run: overloads 1 1 buffer:int:zeros=1 int:1
// gives: failed: 0
__global__ void overloads(int *failed, int one) {
    float numbers[2] = {};
    const float *fixed = numbers;
    CHECK(kind('a') == 1 && kind(short(one)) == 1 && kind(threadIdx.x) == 2 && kind(1.0f) == 3);
    CHECK(kind(fixed) == 4 && kind(numbers) == 5 && kind(failed) == 6 && kind(one < 2) == 7);
    CHECK(scaled(one) == 13 && scaled(one, 2) == 5 && scaled(one, 2, 0) == 2);
    CHECK(halved(one) == 0.5f && kind(deduced(one)) == 3);
    CHECK(sizeof(one < 2) == 1 && sizeof('a') == 1 && sizeof(long long) == 8 && 1'000 == 1000);
    CHECK(min(one, 2) == 1 && max(1.5f, 2.5f) == 2.5f && abs(-one) == 1 && sqrt(4.0f * one) == 2);
}

namespace outer {
constexpr int level = 1;
__device__ int depth() { return level; }
namespace inner {
constexpr int level = 2;
struct Tag { int value; };
__device__ int depth() { return level + outer::depth(); }
__device__ int found_by_argument(Tag tag) { return tag.value; }
}
inline namespace v2 { __device__ int version() { return 2; } }
}
namespace outer::inner { __device__ int reopened() { return depth() * 10; } }
namespace { __device__ int hidden() { return 4; } }
namespace shorter = outer::inner;
using outer::version;
extern "C" { __device__ int level() { return 7; } }

typedef struct Link Link;
struct Link { struct Link *next; int weight; };

enum class Mode : unsigned char { Off, Low = 10, High };
enum Axis { X, Y, Z, AXES };
__device__ int kind(Mode) { return 8; }
__device__ Mode operator|(Mode a, Mode b) { return Mode(int(a) | int(b)); }

// run: names 1 1 buffer:int:zeros=1 int:1
// gives: failed: 0
extern "C" __global__ void names(int *failed, int one) {
    CHECK(outer::depth() == 1 && shorter::depth() == 3 && shorter::reopened() == 30);
    CHECK(hidden() == 4 && version() == 2 && ::level() == 7);
    CHECK(found_by_argument(shorter::Tag{one}) == 1);
    {
        using namespace outer::inner;
        using Number = decltype(one + 1.0f);
        CHECK(reopened() == 30 && sizeof(Tag) == sizeof(Number));
    }
    Mode mode = one ? Mode::High : Mode::Off;
    CHECK(sizeof(mode) == 1 && static_cast<int>(mode) == 11 && kind(mode) == 8 && kind(Y) == 1);
    CHECK((Mode::Low | static_cast<Mode>(one)) == mode && mode > Mode::Low);
    switch (mode) {
    case Mode::High: break;
    default: CHECK(false);
    }
    float lengths[AXES] = {1, 2, 3};
    Link Axis = {nullptr, 2};
    CHECK(lengths[Axis::Z] == 3 && Axis.weight == 2);
}

// run: casts 1 1 buffer:int:zeros=1 buffer:float:1,2,3,4 int:1
// gives: failed: 0
__global__ void casts(int *failed, const float *__restrict__ data, int one) {
    CHECK(static_cast<int>(data[1] + 0.75f) == 2 && float(one) / 2 == 0.5f && int() == 0);
    CHECK(reinterpret_cast<const unsigned *>(data)[0] == 0x3f800000u);
    CHECK(reinterpret_cast<const float4 *>(data)->w == 4 && const_cast<float *>(data) == data);
    float local = 2.0f * one;
    CHECK(reinterpret_cast<int &>(local) == 0x40000000);
    const void *erased = data + one;
    auto *typed = static_cast<const float *>(erased);
    auto none = one ? nullptr : typed;
    CHECK(*typed == 2 && !none && typed != nullptr && typed != NULL);
}

struct Buffer {
    std::vector<int> values;
    virtual ~Buffer() { std::cout << "freed" << std::endl; }
};

template <typename... Arguments> void log(Arguments &&...arguments) { (std::cout << ... << arguments); }

int main() {
    int *failed;
    hipMalloc(&failed, sizeof(int));
    auto launch = [&](int one) { overloads<<<1, 1>>>(failed, one); };
    try { launch(1); } catch (...) { return 1; }
    hipLaunchKernelGGL(names, dim3(1), dim3(1), 0, 0, failed, 1);
}

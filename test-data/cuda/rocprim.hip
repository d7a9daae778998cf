// rocPRIM's algorithms over a whole device, beside the standard library's.
#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <rocprim/rocprim.hpp>

#include "check.h"

using Numbers = std::vector<unsigned>;

// Enough for many blocks of each algorithm, the last of them partly filled.
constexpr size_t COUNT = 20011;

static unsigned *upload(const Numbers &numbers) {
    unsigned *device;
    OK(hipMalloc(&device, 4 * numbers.size()));
    OK(hipMemcpy(device, numbers.data(), 4 * numbers.size(), hipMemcpyHostToDevice));
    return device;
}

static Numbers download(const unsigned *device, size_t count) {
    Numbers numbers(count);
    OK(hipMemcpy(numbers.data(), device, 4 * count, hipMemcpyDeviceToHost));
    return numbers;
}

// Each algorithm is called once to size its storage, and once to run.
template <class Algorithm> static void run(Algorithm algorithm) {
    void *storage = nullptr;
    size_t bytes = 0;
    OK(algorithm(storage, bytes));
    OK(hipMalloc(&storage, bytes));
    OK(algorithm(storage, bytes));
    OK(hipDeviceSynchronize());
    OK(hipFree(storage));
}

#define RUN(name, ...) run([&](void *storage, size_t &bytes) { return rocprim::name(storage, bytes, __VA_ARGS__); })

int main() {
    std::mt19937 random(1);
    Numbers numbers(COUNT), expected(COUNT);
    std::generate(numbers.begin(), numbers.end(), [&] { return random() % 5000; });
    unsigned *in = upload(numbers), *out = upload(expected), *count = upload({0});

    RUN(reduce, in, out, COUNT);
    CHECK(download(out, 1)[0] == std::accumulate(numbers.begin(), numbers.end(), 0u));

    RUN(inclusive_scan, in, out, COUNT, rocprim::plus<unsigned>());
    std::partial_sum(numbers.begin(), numbers.end(), expected.begin());
    CHECK(download(out, COUNT) == expected);

    RUN(histogram_even, in, COUNT, out, 51, 0u, 5000u);
    expected.assign(50, 0);
    for (unsigned number : numbers) expected[number / 100]++;
    CHECK(download(out, 50) == expected);

    expected = numbers;
    std::sort(expected.rbegin(), expected.rend());
    RUN(merge_sort, in, out, COUNT, rocprim::greater<unsigned>());
    CHECK(download(out, COUNT) == expected);

    std::reverse(expected.begin(), expected.end());
    RUN(radix_sort_keys, in, out, COUNT);
    CHECK(download(out, COUNT) == expected);

    RUN(unique, out, in, count, COUNT);
    expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
    CHECK(download(in, download(count, 1)[0]) == expected);
    return finish();
}

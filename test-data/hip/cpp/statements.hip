#include <type_traits>
#include <utility>

struct Span { int first; long count; };
__device__ Span span_of(int n) { return {n, 2 * n}; }

// run: bindings 1 1 buffer:int:zeros=8 int:5
// gives: out: 6 10 5 11 4 7 1 3
__global__ void bindings(int *out, int n) {
    Span span = span_of(n);
    auto [first, count] = span;
    auto &[same_first, same_count] = span;
    first++, same_count++;
    out[0] = first, out[1] = count, out[2] = span.first, out[3] = span.count;
    int row[2] = {3, 4};
    auto &[left, right] = row;
    left = 7;
    out[4] = right, out[5] = row[0];
    const auto [one, three] = std::pair<int, float>(1, 3.5f);
    out[6] = std::is_same_v<decltype(one), const int>, out[7] = three;
}

// run: heads 1 1 buffer:int:zeros=4 int:5
// gives: out: 1 4 10 5
__global__ void heads(int *out, int n) {
    if (int odd = n & 1) out[0] = odd;
    if (int half = n / 2; half > 2) out[1] = -1;
    else if (const int rest{n - 5}) out[1] = rest;
    else out[1] = 2 * half + rest;
    switch (int n = 2 * out[1] + 2; n % 3) { case 1: out[2] = n; }
    if (n++; int(n) > 0) out[3] = n - 1;
}

template <class T, class = void> struct HasCount : std::false_type {};
template <class T> struct HasCount<T, std::void_t<decltype(std::declval<T>().count)>> : std::true_type {};

// run: traits 1 1 buffer:int:zeros=4
// gives: out: 1 0 0 1
__global__ void traits(int *out) {
    out[0] = HasCount<Span>::value, out[1] = HasCount<int>::value;
    out[2] = std::conjunction_v<HasCount<Span>, HasCount<int>>;
    out[3] = std::disjunction_v<std::negation<HasCount<int>>, HasCount<int>>;
}

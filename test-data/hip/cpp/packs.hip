#include <type_traits>
#include <utility>

template <class... Ts> __device__ int count(Ts...) { return sizeof...(Ts); }
template <class... Ts> __device__ int from_right(Ts... xs) { return (xs - ...); }
template <class... Ts> __device__ int from_left(Ts... xs) { return (100 - ... - xs); }
template <class... Ts> __device__ bool all(Ts... xs) { return (... && xs); }
template <class T, class... Ts> constexpr bool is_any = (std::is_same_v<T, Ts> || ...);
template <int... Ns> constexpr int product = (Ns * ... * 1);

// run: folds 1 1 buffer:int:zeros=10 int:5
// gives: out: 0 3 4 94 1 0 1 0 24 1
__global__ void folds(int *out, int n) {
    out[0] = count(), out[1] = count(n, 2.0f, out);
    out[2] = from_right(n, 3, 2), out[3] = from_left(n, 1);
    out[4] = all(), out[5] = all(n, n - 5);
    out[6] = is_any<int, float, int>, out[7] = is_any<long>;
    out[8] = product<2, 3, 4>, out[9] = product<>;
}

__device__ bool note(int *&next, int value) { return *next++ = value; }
template <class... Ts> __device__ void each(int *&next, Ts... xs) { (note(next, xs), ...); }
template <class... Ts> __device__ void until_zero(int *&next, Ts... xs) { (void)(note(next, xs) && ...); }

// run: order 1 1 buffer:int:9,9,9,9,9,9 int:5
// gives: out: 5 6 7 1 0 9
__global__ void order(int *out, int n) {
    each(out), each(out, n, n + 1, n + 2);
    until_zero(out, 1, n - 5, 3);
}

__device__ int digits() { return 0; }
template <class T, class... Ts> __device__ int digits(T first, Ts... rest) { return first + 10 * digits(rest...); }
template <class T> __device__ int which(T) { return 1; }
template <class T, class... Ts> __device__ int which(T, Ts...) { return 2; }
template <class... Ts> __device__ int which(Ts...) { return 3; }
__device__ int kind(int &) { return 1; }
__device__ int kind(int &&) { return 2; }
template <class... Ts> __device__ int kinds(Ts &&...xs) { return digits(kind(std::forward<Ts>(xs))...); }
template <class... Ts> __device__ int nested(Ts... xs) { return digits(xs + count(xs...) + sizeof...(xs)...); }

// run: calls 1 1 buffer:int:zeros=7 int:5
// gives: out: 325 1 2 3 121 65 2
__global__ void calls(int *out, int n) {
    out[0] = digits(n, 2, 3), out[1] = which(n), out[2] = which(n, n), out[3] = which();
    out[4] = kinds(n, n + 1, out[0]), out[5] = nested(1, 2), out[6] = count<char, long>(n, n);
}

template <class... Ts> struct List {};
template <class L> struct Shape;
template <class T, class... Ts> struct Shape<List<T, Ts...>> { static constexpr int value = 10 + sizeof...(Ts); };
template <class... Ts> struct Shape<List<Ts...>> { static constexpr int value = 0; };
template <class T> struct Shape<List<T>> { static constexpr int value = 1; };

template <class... Ts> struct Sizes { static constexpr int total = 0; };
template <class T, class... Ts> struct Sizes<T, Ts...> { static constexpr int total = sizeof(T) + Sizes<Ts...>::total; };

template <class... Ts> struct Row;
template <> struct Row<> { __device__ int sum() const { return 0; } };
template <class T, class... Ts> struct Row<T, Ts...> {
    T first;
    Row<Ts...> rest;
    __device__ Row(T first, Ts... others) : first(first), rest(others...) {}
    __device__ int sum() const { return first + rest.sum(); }
};
template <size_t... Is> __device__ int gather(const int *p, std::index_sequence<Is...>) { return digits(p[Is]...); }

// run: classes 1 1 buffer:int:zeros=6 int:5
// gives: out: 0 1 12 13 12 1210
__global__ void classes(int *out, int n) {
    out[0] = Shape<List<>>::value, out[1] = Shape<List<int>>::value, out[2] = Shape<List<int, int, char>>::value;
    out[3] = Sizes<char, int, double>::total, out[4] = Row<int, float, char>(n, 3.5f, 4).sum();
    out[5] = gather(out, std::make_index_sequence<3>());
}

template <class T> struct Twice { __device__ T operator()(T x) const { return 2 * x; } };
template <template <class> class F, class T> __device__ T apply(T x) { return F<T>()(x); }
template <template <class> class F, class T> __device__ int rebound(F<T>) { return F<int>()(sizeof(T)); }
__device__ int negated(int x) { return -x; }
template <class T> __device__ T squared(T x) { return x * x; }
using Unary = int (*)(int);
template <Unary F> __device__ int once(int x) { return F(x); }
template <int (*F)(int)> __device__ int again(int x) { return once<F>(F(x)); }

// run: entities 1 1 buffer:int:zeros=5 int:5
// gives: out: 10 16 -5 625 5
__global__ void entities(int *out, int n) {
    (void)negated;
    out[0] = apply<Twice>(n), out[1] = rebound(Twice<double>());
    out[2] = once<negated>(n), out[3] = again<squared<int>>(n), out[4] = again<&negated>(n);
}

// Templates, their deduction and specialisation, and constant expressions.
// flags: --instantiate=fill<short,3>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#define CHECK(holds) if (!(holds) && *failed == 0) *failed = __LINE__

template <typename T> __device__ T biggest(T a, T b) { return a > b ? a : b; }
template <typename T> __device__ int shape(T) { return 0; }
template <typename T> __device__ int shape(T *) { return 1; }
template <typename T> __device__ int shape(const T *) { return 2; }
template <> __device__ int shape<char>(char) { return 3; }
__device__ int shape(double) { return 4; }
template <typename T, size_t N> __device__ constexpr size_t length(T (&)[N]) { return N; }
template <typename To = int, typename From> __device__ To narrow(From x) { return static_cast<To>(x); }
template <typename A, typename B> __device__ auto plus(A a, B b) -> decltype(a + b) { return a + b; }
template <typename T> __device__ bool is_lvalue(T &&) { return std::is_reference<T>::value; }

template <typename T>
__device__ typename std::enable_if<std::is_integral<T>::value, int>::type family(T) { return 1; }
template <typename T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0>
__device__ int family(T) { return 2; }

template <int N> __device__ int unrolled(int x) {
    if constexpr (N == 0) return x; else return unrolled<N - 1>(2 * x);
}

struct Sum { template <typename T> __device__ T operator()(T a, T b) const { return a + b; } };
template <typename T, int N, typename Op> __device__ T fold(const T (&values)[N], Op op) {
    T result = values[0];
#pragma unroll
    for (int i = 1; i < N; ++i) result = op(result, values[i]);
    return result;
}

// run: functions 1 1 buffer:int:zeros=1 int:1
// gives: failed: 0
__global__ void functions(int *failed, int one) {
    const float fixed[] = {1, 2, 4};
    CHECK(biggest(one, 2) == 2 && biggest<float>(one, 0.5) == 1);
    CHECK(shape(one) == 0 && shape(failed) == 1 && shape(fixed) == 2 && shape('a') == 3);
    CHECK(shape(1.0) == 4 && shape<>(1.0) == 0 && length(fixed) == 3);
    CHECK(narrow(2.5f) == 2 && narrow<uint8_t>(256 + one) == 1 && plus(one, 0.5f) == 1.5f);
    CHECK(is_lvalue(one) && !is_lvalue(one + 1) && family(one) == 1 && family(1.0f) == 2);
    CHECK(!is_lvalue(std::move(one)) && std::make_pair(one, 2.5f).second == 2.5f);
    CHECK((std::is_same_v<std::decay_t<const int &>, int> && std::is_same_v<std::decay_t<int[2]>, int *>));
    CHECK(unrolled<5>(one) == 32 && fold(fixed, Sum()) == 7);
}

template <typename T, int N = 2> struct Array {
    using Element = T;
    T values[N];
    static const int size = N;
    __device__ T &operator[](int index) { return values[index]; }
    __device__ T total() const;
    template <typename U> __device__ Array<U, N> as() const {
        Array<U, N> result;
        for (int i = 0; i < N; i++) result[i] = U(values[i]);
        return result;
    }
};
template <typename T, int N> __device__ T Array<T, N>::total() const { return fold(values, Sum{}); }
template <typename T> using Triple = Array<T, 3>;
template <typename T, int N> __device__ int count(const Array<T, N> &) { return N; }
template <typename A> __device__ typename A::Element truncated_total(A array) {
    return array.template as<int>().total();
}

template <typename T> struct Traits { static constexpr int id = 0; };
template <> struct Traits<float> { static constexpr int id = 1; typedef double Wide; };
template <typename T> struct Traits<T *> { static constexpr int id = 10 + Traits<T>::id; };
template <typename T, int N> struct Traits<Array<T, N>> { static constexpr int id = 100 * N; };
template <typename T> struct Traits<Array<T, 1>> { static constexpr int id = -1; };
template <unsigned N> struct Log2 { enum { value = 1 + Log2<N / 2>::value }; };
template <> struct Log2<1> { enum { value = 0 }; };
template <typename T> constexpr T half_of_one = T(1) / 2;

template <typename Derived> struct Doubler {
    __device__ int doubled() const { return 2 * static_cast<const Derived *>(this)->get(); }
};
template <typename T> struct Holder : Doubler<Holder<T>> {
    T held;
    __device__ Holder(T held) : held(held) {}
    __device__ T get() const { return this->held; }
};

// run: classes 1 1 buffer:int:zeros=1 int:1
// gives: failed: 0
__global__ void classes(int *failed, int one) {
    Triple<float> triple = {{1.5f, 2.5f, 3.0f * one}};
    Array<Array<int>> nested = {1, 2, 3, 4};
    CHECK(triple.total() == 7 && truncated_total(triple) == 6 && nested[one][0] == 3);
    CHECK(count(triple) == 3 && decltype(nested)::size == 2 && sizeof(Traits<float>::Wide) == 8);
    CHECK(Traits<int>::id == 0 && Traits<float **>::id == 21 && Traits<Triple<int>>::id == 300);
    CHECK((Traits<Array<int, 1>>::id == -1) && Log2<1024>::value == 10);
    CHECK(half_of_one<float> == 0.5f && half_of_one<int> == 0 && Holder<int>(one).doubled() == 2);
    CHECK(std::numeric_limits<short>::max() == 32767);
}

constexpr int factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
constexpr unsigned next_power(unsigned n) {
    unsigned power = 1;
    while (power < n) power <<= 1;
    return power;
}
struct Squares {
    int values[8];
    constexpr Squares() : values() {
        for (int i = 0; i < 8; i++) values[i] = i * i;
    }
};
__device__ constexpr Squares squares;
constexpr int primes[] = {2, 3, 5, 7};
static_assert(factorial(5) == 120 && squares.values[3] == 9, "constants are evaluated");

// run: constants 1 1 buffer:int:zeros=1 int:1
// gives: failed: 0
__global__ void constants(int *failed, int one) {
    constexpr int size = next_power(factorial(3));
    __shared__ char tile[size + primes[2]];
    static const int table[] = {10, 20};
    static_assert(sizeof(tile) == 13);
    CHECK(squares.values[6 + one] == 49 && table[one] == 20 && next_power(4 + one) == 8);
    CHECK((Array<int, factorial(3)>::size == 6));
}

template <typename T, int BLOCK> __device__ T block_sum(T own) {
    __shared__ T partial[BLOCK];
    partial[threadIdx.x] = own;
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
    }
    __syncthreads();
    return partial[0];
}

// run: reduce<float,4> 4 4 buffer:float:1,2,3,4.5 buffer:float:zeros=1
// gives: out: 10.5
template <typename T, int BLOCK> __global__ void reduce(const T *in, T *out) {
    T total = block_sum<T, BLOCK>(in[threadIdx.x]);
    if (threadIdx.x == 0) *out = total;
}
template __global__ void reduce<float, 4>(const float *, float *);

// run: fill<short,3> 2 2 buffer:short:zeros=2
// gives: out: 3 3
template <typename T, int VALUE> __global__ void fill(T *out) { out[threadIdx.x] = VALUE; }

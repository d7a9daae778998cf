// Each launch has a number of its own, so that a missing one shows by its name.
#include <cstdio>
#include <cuda_runtime.h>
#include <iostream>
#include <type_traits>
#include <vector>

template <int Id, class T> __global__ void mark(T *out) { *out = Id; }
template <int Id, class T> __global__ void mark(T *out, const T *in, T by) { *out = *in * by; }
template <int Id, class... Ts> __global__ void sum(int *out, Ts... values) { *out = (values + ...); }

double *shared_buffer;
struct Buffers { short *narrow; long *wide; };

void locals(float *given, const Buffers &buffers) {
    mark<1><<<1, 1>>>(given);
    mark<2><<<1, 1>>>(shared_buffer + 1, shared_buffer, 2.0);
    for (unsigned *given = new unsigned[4]; given; given = nullptr) mark<3><<<dim3(1), 1>>>(given);
    using Wide = decltype(buffers.wide);
    constexpr int base = 2;
    const int id = base + 2;
    auto narrow = buffers.narrow;
    std::vector<int> sizes = {1, 2};
    for (int size : sizes) switch (size) {
        case 1: mark<id><<<size, 1>>>(narrow); break;
        default: mark<5><<<size, 1>>>(reinterpret_cast<Wide>(narrow));
    }
    auto later = [&](char *given) { mark<6><<<1, 1>>>(given); };
}

template <class T> void declared_first(T *out);

template <class T, int Id = 7> float timed(T *out, std::vector<T> &, cudaStream_t stream = 0) {
    if constexpr (std::is_same_v<T, int>) mark<Id><<<1, 1, 0, stream>>>(out);
    else mark<Id + 1><<<1, 1>>>(out);
    return 0;
}

template <int N> void count_down(int *out) { mark<10 + N><<<1, 1>>>(out), count_down<N - 1>(out); }
template <> void count_down<0>(int *out) { mark<9><<<1, 1>>>(out); }

template <class... Ts> void forward(int *out, Ts... values) { sum<13><<<1, 1>>>(out, values...); }

template <class T> void elsewhere(T *out) { mark<14><<<1, 1>>>(out); }
extern template void elsewhere<int>(int *);
template void elsewhere<float>(float *);

template <class T> class Stream {
public:
    explicit Stream(size_t bytes) { cudaMalloc(&data, bytes); }
    virtual ~Stream() { cudaFree(data); }
    void inside() { mark<ID><<<1, 1>>>(data); }
    void outside();

private:
    static const int ID = 15;
    T *data;
};
template <class U> void Stream<U>::outside() { mark<16><<<1, 1>>>(data); }

template <class T, int N> struct Unrolled {
    static void run(T *out) { mark<17 + N><<<1, 1>>>(out), Unrolled<T, N - 1>::run(out); }
};
template <class T> struct Unrolled<T, 0> {
    static void run(T *out) { mark<17><<<1, 1>>>(out); }
};

struct Launcher {
    template <class T> void launch(T *out) { mark<19><<<1, 1>>>(out); }
};

int main() {
    int *numbers = nullptr, other = 0;
    float *reals = nullptr;
    std::vector<int> few;
    std::vector<float> many;
    std::cout << timed(numbers, few) + timed<float>(reals, many) << std::endl;
    count_down<2>(numbers);
    forward(numbers, other, 2.0f);
    elsewhere<int>(numbers);
    Stream<double> stream(8);
    stream.inside(), stream.outside();
    Unrolled<char, 1>::run(nullptr);
    Launcher().launch(reals);
    declared_first(numbers), declared_first(reals);
}

template <class T> void declared_first(T *out) { mark<20><<<1, 1>>>(out); }

// A class, an enum or a lambda in a function sees that function's types, constants and `using`s,
// also from inside a template that is given it. g++ gives the same values.
// flags: -w
// targets: vulkan
// run: k 1 1 buffer:int:zeros=25 int:1
// gives: out:

struct Results {
    int *next;
    __device__ void operator()(int value) { *next++ = value; }
};

template <class T> struct Pair { T first, second; };
template <class T> __device__ int size_of() { return sizeof(T); }
template <class T> __device__ int value_of(T object) { return object.value(); }

namespace hidden {
constexpr int N = 1;
struct A { int x; };
__device__ void test(Results &out) {
    constexpr int N = 3;
    constexpr float half = 0.5f;
    typedef short Element;
    struct A { char x; };
    struct B : A {
        Element row[N];
        int start = N;
        __device__ int value() { return start * N + int(half * 4); }
    };
    out(sizeof(B)), out(sizeof(Pair<B>)), out(size_of<B>()), out(value_of(B()));
    enum { First = N * 2, Second };
    enum class Scoped : Element { One = Second + 1 };
    struct C { char bytes[Second], more[int(Scoped::One)]; };
    out(size_of<C>()), out(size_of<Scoped>());
}
// gives: 12 24 12 11 15 2
}

namespace members_come_first {
struct Base { static constexpr int n = 5; };
__device__ void test(Results &out, int x) {
    constexpr int n = 2;
    struct Point : Base {
        int x;
        __device__ int value() { return x + n; }
    } point;
    point.x = 10 * x;
    out(value_of(point)), out(n);
}
// gives: 15 2
}

namespace types_of_variables {
__device__ void test(Results &out) {
    double wide[3];
    short narrow = 0, &alias = narrow;
    struct Copy {
        char bytes[sizeof(wide)];
        decltype(narrow) number;
    };
    struct Holder { decltype(alias) target; };
    out(size_of<Copy>()), out(size_of<Holder>());
}
// gives: 26 8
}

namespace tools {
constexpr int seven = 7;
__device__ int twice(int x) { return 2 * x; }
struct Wide { long x; };
namespace deep { constexpr int nine = 9; }
}

namespace usings {
constexpr int seven = 70;
__device__ int twice(int x) { return 20 * x; }
__device__ void test(Results &out, int one) {
    {
        using tools::seven;
        using tools::twice;
        struct S { __device__ int value() { return twice(seven); } };
        out(value_of(S())), out([=] { return twice(one) + seven; }());
    }
    out([=] { return twice(one) + seven; }());
    using namespace tools::deep;
    namespace t = tools;
    struct T { t::Wide parts[nine]; };
    out(size_of<T>()), out([] { return [] { return nine + t::seven; }(); }());
}
// gives: 14 9 90 72 16
}

namespace each_instance {
template <int N> __device__ int inner() {
    constexpr int M = N + 1;
    struct Outer {
        __device__ int value() {
            struct Inner { char bytes[M * N]; };
            return size_of<Inner>();
        }
    };
    return value_of(Outer());
}
__device__ void test(Results &out) { out(inner<2>()), out(inner<4>()); }
// gives: 6 20
}

namespace base_lists {
constexpr int N = 1;
template <int Size> struct Bytes { char bytes[Size]; };
struct Derived : Bytes<N> { static constexpr int N = 8; };
__device__ void test(Results &out) { out(sizeof(Derived)), out(Derived::N); }
// gives: 1 8
}

// The more special template wins, whichever value it spells out.
namespace ordering {
template <int N, class T> struct A;
template <class T> struct A<101, T *> { static constexpr int v = 1; };
template <int N, class T> struct A<N, T *> { static constexpr int v = 2; };
template <bool B, class T> struct Flag {};
template <class T> __device__ int f(Flag<true, T>) { return 1; }
template <bool B, class T> __device__ int f(Flag<B, T>) { return 2; }
template <class T> __device__ int g(T (&)[102]) { return 1; }
template <class T, int N> __device__ int g(T (&)[N]) { return 2; }
__device__ void test(Results &out) {
    char exact[102], other[3];
    out(A<101, int *>::v), out(A<5, int *>::v), out(f(Flag<true, int>())), out(f(Flag<false, int>()));
    out(g(exact)), out(g(other));
}
// gives: 1 2 1 2 1 2
}

__global__ void k(int *out, int one) {
    Results results{out};
    hidden::test(results);
    members_come_first::test(results, one);
    types_of_variables::test(results);
    usings::test(results, one);
    each_instance::test(results);
    base_lists::test(results);
    ordering::test(results);
}

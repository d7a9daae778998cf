// A name means what is declared before it. Only a dependent call finds later functions, and only by
// its arguments. g++ gives the same values.
// flags: -w
// targets: vulkan
// run: k 1 1 buffer:int:zeros=47 int:1
// gives: out:

struct Results {
    int *next;
    __device__ void operator()(int value) { *next++ = value; }
};

// In each namespace, the function that gives 2 suits better but comes later.
namespace locals {
struct S { int v; };
__device__ int f(S, long) { return 1; }
template <class T> __device__ T same(T t) { return t; }
template <class T, int N> __device__ void calls(Results &out, T t) {
    S fixed = t, pair[2] = {}, sized[N] = {};
    auto copy = fixed;
    auto deduced = same(t);
    using Alias = T;
    Alias aliased = t;
    out(f(fixed, N)), out(f(copy, 1)), out(f(S(t), 1)), out(f(pair[N], 1)), out(f(same(S{}), 1));
    out(f(t, 1)), out(f(deduced, 1)), out(f(aliased, 1)), out(f(sized[0], 1)), out(f(same<T>({}), 1));
    for (auto element : pair) out(f(element, 1));
    for (auto element : sized) out(f(element, 1));
}
__device__ int f(S, int) { return 2; }
__device__ void test(Results &out) { calls<S, 1>(out, S{}); }
// gives: 1 1 1 1 1 2 2 2 2 2 1 1 2
}

namespace members {
struct S {};
__device__ int f(S, long) { return 1; }
template <class T> struct Base { S inherited; };
template <class T> struct Holder : Base<T> {
    S fixed;
    T varying;
    __device__ void calls(Results &out);
};
template <class U> __device__ void Holder<U>::calls(Results &out) {
    out(f(fixed, 1)), out(f(varying, 1)), out(f(this->varying, 1)), out(f(this->inherited, 1));
}
__device__ int f(S, int) { return 2; }
__device__ void test(Results &out) { Holder<S>().calls(out); }
// gives: 1 2 2 2
}

namespace values {
enum E { e };
__device__ int f(long) { return 1; }
template <E value> __device__ int fixed() { return f(value); }
template <class T, T value> __device__ int varying() { return f(value); }
template <class T> __device__ int number(T t) { return f(t); }
__device__ int f(E) { return 2; }
__device__ int f(int) { return 2; }
__device__ void test(Results &out) { out(fixed<e>()), out(varying<E, e>()), out(number(1)); }
// gives: 1 2 1
}

namespace operators {
namespace inner { struct Far {}; }
namespace used { __device__ int operator+(inner::Far, short) { return 3; } }
struct Near {};
__device__ int operator+(Near, long) { return 1; }
__device__ int operator+(inner::Far, long) { return 1; }
template <class T> __device__ int fixed(T) { return Near{} + 1; }
template <class T> __device__ int varying(T t) { return t + 1; }
__device__ int operator+(Near, int) { return 2; }
__device__ int operator+(inner::Far, int) { return 2; }
__device__ void test(Results &out) {
    out(fixed(0)), out(varying(Near{})), out(varying(inner::Far{}));
    using used::operator+;
    out(inner::Far{} + 1);
}
// gives: 1 2 1 3
}

namespace outside_templates {
struct S { friend __device__ int f(S, long); };
struct Base {};
struct Derived;
__device__ int g(void *) { return 1; }
__device__ int g(Base *) { return 2; }
__device__ int by_friend() { return f(S{}, 1); }
__device__ int by_base(Derived *pointer) { return g(pointer); }
__device__ int f(S, long) { return 1; }
__device__ int f(S, int) { return 2; }
struct Derived : Base {};
__device__ void test(Results &out) {
    Derived derived;
    out(by_friend()), out(by_base(&derived)), out(g(&derived));
}
// gives: 1 1 2
}

namespace one_declaration {
constexpr int B = 5, N = 6;
namespace inner {
enum { A = B, B = 9 };
constexpr int first = N, N = 3;
struct S { enum { X = 1, Y = S::X + 1 }; };
}
__device__ void test(Results &out) { out(inner::A), out(inner::first), out(inner::S::Y); }
// gives: 5 6 2
}

// Until its enum ends, an enumerator has the type of its initialiser.
namespace enumerators {
enum Flags { Low = 1ull, High = Low << 40 };
enum { One = 1u, IsUnsigned = -One > 0, Letter = 'x', Size = sizeof(Letter), Yes = true, Two };
enum { Last = 0xffffffff, Beyond };
__device__ void test(Results &out) { out(High >> 40), out(IsUnsigned), out(Size), out(Two), out(Beyond >> 32); }
// gives: 1 1 1 2 1
}

// The body of a statement is a scope even without braces.
namespace bodies {
__device__ void test(Results &out, int one) {
    int x = 1;
    {
        if (one) int x = 5;
        out(x);
        if constexpr (true) int x = 6;
        out(x);
        switch (one) default: int x = 7;
        out(x);
    }
}
// gives: 1 1 1
}

namespace redeclared {
__device__ int f(int value) { return value; }
struct alignas(16) Aligned;
struct alignas(16) Aligned { char c; };
__device__ void test(Results &out) {
    __device__ int f(int);
    out(f(4)), out(sizeof(Aligned));
}
// gives: 4 16
}

namespace raw_strings {
__device__ void test(Results &out) {
    const char text[] =
R"(a"
b)";
    out(sizeof(text)), out(text[1]), out(text[2]);
}
// gives: 5 34 10
}

namespace later_operators {
struct S { int v; };
template <class T> __device__ T sum(const T *values) {
    T total = values[0];
    total += values[1];
    return total + -values[0];
}
template <class T> __device__ auto twice(T t) -> decltype(t + t) { return t + t; }
template <class T> struct Pair {
    T parts[2];
    __device__ T mixed(Pair other) const { return other.parts[0] + (*this).parts[1]; }
};
template <class T> __device__ int by_default(int value = (T{3} + T{1}).v) { return value; }
__device__ S operator+(S a, S b) { return {a.v + b.v}; }
__device__ S operator-(S a) { return {-a.v}; }
__device__ void operator+=(S &a, S b) { a.v += b.v; }
__device__ void test(Results &out) {
    Pair<S> pair{{{1}, {5}}};
    out(sum(pair.parts).v), out(twice(S{4}).v), out(pair.mixed(pair).v), out(by_default<S>());
}
// gives: 5 8 6 4
}

__global__ void k(int *out, int one) {
    Results results{out};
    locals::test(results);
    members::test(results);
    values::test(results);
    operators::test(results);
    outside_templates::test(results);
    one_declaration::test(results);
    enumerators::test(results);
    bodies::test(results, one);
    redeclared::test(results);
    raw_strings::test(results);
    later_operators::test(results);
}

// Which declaration a name or a call means. g++ gives the same values.
// flags: -w
// targets: vulkan
// run: k 1 1 buffer:int:zeros=78 int:1
// gives: out:
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

struct Results {
    int *next;
    __device__ void operator()(int value) { *next++ = value; }
};

// `long long` is not `long`, and `signed char` is not `char`.
namespace twins {
template <class T> struct Tag { static constexpr int v = 0; };
template <> struct Tag<long long> { static constexpr int v = 1; };
__device__ int f(long) { return 1; }
__device__ int f(long long) { return 2; }
__device__ int f(unsigned long) { return 3; }
__device__ int f(unsigned long long) { return 4; }
__device__ int f(char) { return 5; }
__device__ int f(signed char) { return 6; }
__device__ void test(Results &out, int one) {
    long l = one;
    long long ll = one;
    out(Tag<long>::v), out(Tag<long long>::v), out(Tag<int64_t>::v);
    out(f(l)), out(f(ll)), out(f(1LL)), out(f(1ull)), out(f(l + ll)), out(f(sizeof(l) + ll)), out(f(-ll)), out(f(ll << 1));
    out(f(one ? l : ll)), out(f(5000000000)), out(f('a')), out(f(int8_t(1))), out(f(std::make_unsigned_t<long long>(1)));
}
// gives: 0 1 0 1 2 2 4 2 4 2 2 2 1 5 6 4
}

// An unqualified name is not sought in a base that depends on a parameter.
namespace dependent_bases {
constexpr int N = 1;
__device__ int f() { return 1; }
template <class T> struct Base { static constexpr int N = 2; using T2 = char; __device__ int f() { return 2; } };
template <class T> struct Derived : Base<T> { __device__ int all() { return N * 100 + f() * 10 + this->N; } };
template <class T> struct Direct : T { __device__ int all() { return N; } };
template <class T> struct Fixed : Base<int> { __device__ int all() { return N; } };
template <class T> struct Using : Base<T> { using Base<T>::N; __device__ int all() { return N; } };
__device__ void test(Results &out, int one) { out(Derived<int>().all()), out(Direct<Base<int>>().all()), out(Fixed<int>().all()), out(Using<int>().all()); }
// gives: 112 1 2 2
}

namespace by_argument {
namespace n { struct S {}; __device__ int f(S) { return 1; } __device__ int late(S, long) { return 1; } __device__ int operator+(S, long) { return 1; } }
template <class T> __device__ int f(T) { return 2; }
template <class T> __device__ int in_template(T s) { return late(s, 0); }
struct F { friend __device__ int operator-(F, int); };
__device__ int early() { return late(n::S(), 0) * 100 + (n::S() + 0) * 10 + (F() - 3); }
namespace n { __device__ int late(S, int) { return 2; } __device__ int operator+(S, int) { return 2; } }
__device__ int operator-(F, int x) { return x; }
__device__ void test(Results &out, int one) { out(f(n::S())), out((f)(n::S())), out(early()), out(in_template(n::S())); }
// gives: 1 2 113 2
}

// An inner operator hides an outer one, and a member hides a template's parameter.
namespace hiding {
namespace n { struct S {}; __device__ int f(S **) { return 1; } }
template <class T> __device__ int f(T) { return 2; }
__device__ int operator*(n::S, int) { return 1; }
namespace inner { __device__ int operator*(n::S, long) { return 2; } __device__ int product() { return n::S() * 1; } }
struct Base { typedef char T; };
template <class T> struct Derived : Base { __device__ int size(); };
template <class T> __device__ int Derived<T>::size() { return sizeof(T); }
__device__ void test(Results &out, int one) { out(f((n::S **)nullptr)), out(inner::product()), out(Derived<long>().size()); }
// gives: 1 2 1
}

namespace usings {
namespace a { constexpr int x = 1; __device__ int f(int) { return 1; } }
namespace b { __device__ int f(double) { return 2; } }
namespace c {
constexpr int x = 2;
using namespace a;
__device__ int f(long) { return 3; }
__device__ int own() { using namespace a; return x * 10 + f(0); }
}
__device__ int both() { using a::f; using b::f; return f(0) * 10 + f(0.0); }
struct A { __device__ int g(int) { return 1; } __device__ int g(double) { return 3; } };
struct B : A { using A::g; __device__ int g(double) { return 2; } };
__device__ int counter = 5;
__device__ void test(Results &out, int one) {
    extern __device__ int counter;
    out(c::x), out(c::f(0)), out(c::own()), out(both()), out(B().g(1)), out(B().g(1.0)), out(counter);
}
// gives: 2 3 23 12 1 2 5
}

// A type or template elsewhere does not change how a variable is read.
namespace other_scopes {
namespace a { struct w {}; template <int N> struct n {}; struct Has { template <int N> __device__ int m(); }; }
namespace b {
constexpr int w = 3, n = 3, m = 1;
__device__ int all(int x) { return ((w) - x) * 100 + (n < 4 && x > (0)) * 10 + (m < 4 && x > (0)); }
}
__device__ void test(Results &out, int one) { out(b::all(one)); }
// gives: 211
}

namespace references {
template <class T> __device__ int k(T &) { return 1; }
template <class T> __device__ int k(const T &) { return 2; }
template <class T> __device__ int l(T &) { return 1; }
template <class T> __device__ int l(T &&) { return 2; }
template <class T> __device__ int m(T &&) { return 1; }
template <class T> __device__ int m(const T &) { return 2; }
__device__ int wide(const long &) { return 1; }
__device__ int wide(long &&) { return 2; }
__device__ int promoted(const int &) { return 1; }
__device__ int promoted(int &&) { return 2; }
struct S { __device__ int f() { return 1; } __device__ int f() const { return 2; } __device__ int f() volatile { return 3; } };
__device__ const S constant() { return S(); }
__device__ void test(Results &out, int one) {
    const int c = one;
    S s;
    volatile S v;
    out(k(one)), out(k(c)), out(l(one)), out(l(1)), out(m(one)), out(m(c)), out(m(1));
    out(wide(one)), out(promoted(short(1))), out(s.f()), out(constant().f()), out(v.f());
}
// gives: 1 2 1 2 1 2 1 2 2 1 2 3
}

namespace lists {
struct S { int a, b; };
__device__ int f(int) { return 1; }
__device__ int f(S) { return 2; }
__device__ void test(Results &out, int one) { out(f({})), out(f({one})), out(f({1, 2})), out(f({S{1, 2}})); }
// gives: 1 1 2 2
}

// One belongs to a template that comes before it.
namespace specialisations {
template <class T> __device__ int f(T) { return 1; }
template <> __device__ int f(int *) { return 2; }
template <class T> __device__ int f(T *) { return 3; }
template <class T> __device__ T unit() { return 1; }
template <> __device__ float unit() { return 2; }
template <class T, int N = 1> __device__ int sized() { return 1; }
template <> __device__ int sized<int>() { return 2; }
__device__ void test(Results &out, int one) { out(f(&one)), out(f<int *>(&one)), out(unit<int>()), out(unit<float>()), out(sized<int>()), out(sized<int, 2>()); }
// gives: 3 2 1 2 2 1
}

// A value that does not fit its parameter rules a template out.
namespace template_values {
enum A { X };
enum B { Y };
template <A> __device__ int f() { return 1; }
template <B> __device__ int f() { return 2; }
template <unsigned char N> __device__ int g(int) { return 1; }
template <int N> __device__ int g(long) { return 2; }
__device__ void test(Results &out, int one) { out(f<X>()), out(f<Y>()), out(g<3>(0)), out(g<300>(0)); }
// gives: 1 2 1 2
}

namespace conversions {
struct S { __device__ operator int() const { return 1; } __device__ operator long() { return 2; } };
enum Narrow : unsigned char { A };
__device__ int f(int) { return 1; }
__device__ int f(unsigned char) { return 2; }
__device__ void test(Results &out, int one) {
    S s;
    int x = s;
    out(x), out(f(A)), out(std::numeric_limits<const float>::max() > 1e30f), out(std::is_pointer<int *const>::value);
}
// gives: 2 2 1 1
}

// `nullptr` has a type of its own.
namespace null_pointers {
template <class T> __device__ int f(T) { return 1; }
template <class T> __device__ int f(T *) { return 2; }
__device__ int g(void *) { return 1; }
template <class T> __device__ int g(T) { return 2; }
__device__ int h(std::nullptr_t p) { int *q = p; return !q; }
__device__ int h(int *) { return 2; }
__device__ void test(Results &out, int one) { out(f(nullptr)), out(g(nullptr)), out(h(nullptr)), out(h(&one)); }
// gives: 1 2 1 2
}

// What C++ forbids makes a substitution fail.
namespace substitutions {
#define DETECT(name, expression)                                                          \
    template <class T> __device__ auto name(T t, int) -> decltype(expression, 0) { return 1; } \
    template <class T> __device__ int name(T, long) { return 0; }
DETECT(has_size, t.size)
DETECT(fits, int{t})
DETECT(casts, static_cast<float *>(t))
DETECT(adds, t + t)
struct Open { int size; };
class Closed { int size; };
enum class Scoped { A };
__device__ void test(Results &out, int one) {
    out(has_size(Open(), 0)), out(has_size(Closed(), 0)), out(fits('a', 0)), out(fits(1.0, 0)), out(fits(1u, 0));
    out(casts((void *)&one, 0)), out(casts(&one, 0)), out(adds(1, 0)), out(adds(Scoped::A, 0));
}
// gives: 1 0 1 0 0 1 0 1 0
}

__global__ void k(int *out, int one) {
    Results results{out};
    twins::test(results, one);
    dependent_bases::test(results, one);
    by_argument::test(results, one);
    hiding::test(results, one);
    usings::test(results, one);
    other_scopes::test(results, one);
    references::test(results, one);
    lists::test(results, one);
    specialisations::test(results, one);
    template_values::test(results, one);
    conversions::test(results, one);
    null_pointers::test(results, one);
    substitutions::test(results, one);
}

// Copies, moves, where objects are made, and how they are laid out. g++ gives the same values.
// flags: -w
// run: k 1 1 buffer:int:zeros=60 int:1
// gives: out:
#include <cstddef>
#include <cstdint>
#include <utility>

// Each copy adds 10, and each move 100.
struct C {
    int v;
    __device__ C(int x = 0) : v(x) {}
    __device__ C(const C &c) : v(c.v + 10) {}
    __device__ C(C &&c) : v(c.v + 100) {}
    __device__ C &operator=(const C &c) { v = c.v + 1000; return *this; }
    __device__ C &operator=(C &&c) { v = c.v + 10000; return *this; }
};

struct Results {
    int *next;
    __device__ void operator()(int value) { *next++ = value; }
};

// A returned variable is the result itself, or else is moved.
namespace returns {
__device__ C parameter(C c) { return c; }
__device__ C local() { C c(1); c.v++; return c; }
__device__ C either(int first) { C a(1), b(2); if (first) return a; return b; }
__device__ C referred(C &c) { return c; }
__device__ C chosen(int first) { C a(1); return first ? a : C(2); }
__device__ void test(Results &out, int one) {
    C c(3);
    out(parameter(C(1)).v), out(local().v), out(either(one).v), out(referred(c).v), out(chosen(one).v), out(chosen(0).v);
}
// gives: 101 2 101 13 11 2
}

namespace pairs {
__device__ void test(Results &out, int one) {
    C b(2);
    std::pair<C, C> pair(C(1), b);
    out(pair.first.v), out(pair.second.v), out(std::make_pair(C(1), 2).first.v);
}
// gives: 101 12 101
}

// A class is copied part by part, however deep those are.
namespace implicit_members {
struct Empty { __device__ Empty() {} __device__ Empty(const Empty &) {} };
struct Inner { int plain[2]; C c; };
struct Outer : Inner { Inner rows[2][2]; };
struct Kept { C c; __device__ ~Kept() {} };
__device__ void test(Results &out, int one) {
    Outer a;
    a.plain[1] = 7, a.c.v = 1, a.rows[1][1].c.v = 2;
    Outer copy = a, moved = std::move(a);
    out(copy.plain[1]), out(copy.c.v), out(copy.rows[1][1].c.v), out(moved.c.v), out(moved.rows[1][1].c.v);
    copy = a, moved = std::move(a);
    out(copy.c.v), out(copy.rows[1][1].c.v), out(moved.rows[1][1].c.v);
    Inner sliced = a;
    sliced = {{1, 2}, 5};
    Kept kept, other = std::move(kept);
    out(sliced.c.v), out(other.c.v);
}
// gives: 7 11 12 101 102 1001 1002 10002 10005 10
}

namespace choice_of_constructor {
struct Defaulted { int v = 1; Defaulted() = default; __device__ Defaulted(const Defaulted &) : v(2) {} Defaulted(Defaulted &&) = default; };
struct Greedy { int v = 1; Greedy() = default; template <class T> __device__ Greedy(T &&) : v(3) {} };
struct Explicit { int v = 1; Explicit() = default; template <class T> __device__ explicit Explicit(T &&) : v(5) {} };
struct Derived;
struct Base { int v = 1; Base() = default; __device__ Base(const Derived &) : v(4) {} };
struct Derived : Base {};
__device__ void test(Results &out, int one) {
    Defaulted d, copied = d, moved = std::move(d);
    Greedy g;
    const Greedy constant;
    Derived derived;
    Base base = derived;
    out(copied.v), out(moved.v), out(Greedy(g).v), out(Greedy(constant).v), out(base.v);
    Explicit e, implicit = e, direct(e);
    out(implicit.v), out(direct.v);
}
// gives: 2 1 3 1 4 1 5
}

// An object is made where it stays.
namespace addresses {
struct S {
    int a = 1;
    int *p = &a;
    __device__ S() {}
    __device__ S(int) {}
    __device__ S(const S &) {}
    __device__ bool is_home() const { return p == &a; }
};
struct Aggregate { int x; S s; };
__device__ S made() { return S(1); }
__device__ S named() { S s; s.a = 2; return s; }
__device__ bool passed(S s) { return s.is_home(); }
struct Holder { S s; Aggregate inner; __device__ Holder() : s(made()), inner{1, 2} {} };
__device__ void test(Results &out, int one) {
    S row[3] = {S(5)}, result = made(), kept = named(), chosen = one ? made() : S();
    Aggregate aggregate{1};
    Holder holder;
    row[2].a = 9;
    out(*row[2].p), out(row[0].is_home()), out(result.is_home()), out(kept.is_home()), out(chosen.is_home());
    out(aggregate.s.is_home()), out(holder.s.is_home()), out(holder.inner.s.is_home()), out(passed(S())), out(made().is_home());
}
// gives: 9 1 1 1 1 1 1 1 1 1
}

namespace order_of_bases {
struct Data { int v; __device__ Data(int &n) : v(n++) {} };
struct Empty { __device__ Empty(int &n) { n *= 10; } };
struct Both : Data, Empty { __device__ Both(int &n) : Data(n), Empty(n) {} };
__device__ void test(Results &out, int one) {
    int n = one;
    Both both(n);
    out(both.v), out(n);
}
// gives: 1 20
}

// Members go in the padding at the end of a base, unless that is plain old data.
namespace padding {
struct Plain { int a; char b; };
class Private { int a; public: char b; };
struct ForHost { int a; char b; ForHost() {} };
struct Destroyed { int a; char b; __device__ ~Destroyed() {} };
struct Assigned { int a; char b; __device__ void operator=(const Assigned &) {} };
struct Defaulted { int a; char b; Defaulted() = default; };
struct Referring { int &a; char b; };
struct Holding { Private a; char b; };
struct Through : Plain {};
class Hidden { static int a; __device__ void f(); public: int b; char c; };
template <class Base> struct Longer : Base { char last; };
struct Large { int a[80]; char b; __device__ Large() {} };
__device__ void test(Results &out, int one) {
    out(sizeof(Longer<Plain>)), out(sizeof(Longer<Private>)), out(sizeof(Longer<ForHost>));
    out(sizeof(Longer<Destroyed>)), out(sizeof(Longer<Assigned>)), out(sizeof(Longer<Defaulted>));
    out(sizeof(Longer<Referring>)), out(sizeof(Longer<Holding>)), out(sizeof(Longer<Through>)), out(sizeof(Longer<Hidden>));
    Longer<Large> a, b;
    a.last = 1, b.last = 2, b.b = 3;
    static_cast<Large &>(a) = b;
    out(a.last), out(a.b);
}
// gives: 12 8 8 8 8 12 16 12 12 12 1 3
}

namespace empty_bases {
struct Empty {};
struct alignas(16) Aligned {};
struct Tagged : Empty { int v; };
struct Same : Empty { Empty e; char c; };
struct Starting : Empty { Tagged t; };
struct Wide : Aligned { char c; };
enum __attribute__((packed)) Small { A, B = 200 };
struct __attribute__((packed)) Packed : Tagged { char c; };
struct Nothing { int none[0]; };
__device__ void test(Results &out, int one) {
    out(sizeof(Tagged)), out(sizeof(Same)), out(sizeof(Starting)), out(sizeof(Wide));
    out(sizeof(Small)), out(sizeof(Packed)), out(sizeof(Nothing));
}
// gives: 4 3 8 16 1 8 0
}

namespace defaults {
union Number { int i; float f = 2; };
struct S { int a = 1; int *p = &a; constexpr S() {} };
constexpr int through_pointer() { S all[2] = {S(), S()}; all[1].a = 5; return *all[1].p; }
__device__ void test(Results &out, int one) { out(Number{}.f), out(Number{5}.i), out(through_pointer()); }
// gives: 2 5 5
}

__global__ void k(int *out, int one) {
    Results results{out};
    returns::test(results, one);
    pairs::test(results, one);
    implicit_members::test(results, one);
    choice_of_constructor::test(results, one);
    addresses::test(results, one);
    order_of_bases::test(results, one);
    padding::test(results, one);
    empty_bases::test(results, one);
    defaults::test(results, one);
}

// Value categories, references and the order of evaluation. g++ gives the same values.
// flags: -w
// targets: vulkan
// run: k 1 1 buffer:int:zeros=61 int:1
// gives: out:
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

struct Results {
    int *next;
    __device__ void operator()(int value) { *next++ = value; }
};

// A comma can be overloaded, and hands on its last operand as it is.
namespace comma {
struct V { int v; __device__ V operator,(V r) { return {v * r.v}; } __device__ int operator,(int) { return 77; } };
__device__ int is_null(int *p) { return !p; }
__device__ void test(Results &out, int one) {
    V a{2}, b{3};
    out((a, b).v), out((a, 1));
    int x = 8, y = 0, row[3];
    const int &r = (y++, x);
    (y++, x) = 9;
    (y++, ++x) += 5;
    out(r), out(y), out(sizeof((y, row))), out(is_null((y = 7, nullptr))), out(y);
}
// gives: 6 77 15 3 12 1 7
}

// These make a new value, which a reference must not take for the variable.
namespace new_values {
__device__ void test(Results &out, int one) {
    int x = 5;
    bool b = one;
    const int &plus = +x, &chosen = true ? x : 1, &cast = (int)x;
    const bool &both = true && b, &twice = +b;
    const long &wide = x;
    x = 6, b = false;
    out(plus), out(chosen), out(cast), out(both), out(twice), out(wide);
}
// gives: 5 5 5 1 1 5
}

// `?:` gives an object if both arms are objects.
namespace conditional {
struct Base { int v; };
struct Derived : Base { int w; };
constexpr int K = 4;
__device__ void test(Results &out, int one) {
    Base base{1};
    Derived derived;
    derived.v = 2;
    (one ? derived : base).v = 7;
    int x = 1;
    const int &r = one ? x : K;
    x = 3;
    out(derived.v), out(r);
}
// gives: 7 3
}

namespace decltypes {
struct S { int v; const int c; int &r; };
__device__ int &&expiring(int &x) { return static_cast<int &&>(x); }
template <class T> __device__ int kind() {
    return std::is_same<T, int>::value ? 1 : std::is_same<T, int &>::value ? 2 : std::is_same<T, int &&>::value ? 3
         : std::is_same<T, const int>::value ? 4 : std::is_same<T, const int &>::value ? 5 : 0;
}
__device__ void test(Results &out, int one) {
    int x = 1;
    decltype((x)) alias = x;
    alias = 4;
    int &&temporary = 2;
    const S s{1, 2, x};
    out(x), out(kind<decltype(x)>()), out(kind<decltype(temporary)>()), out(kind<decltype((temporary))>());
    out(kind<decltype(s.v)>()), out(kind<decltype((s.v))>()), out(kind<decltype(s.c)>()), out(kind<decltype(s.r)>());
    out(kind<decltype(expiring(x))>()), out(kind<decltype(+x)>()), out(kind<decltype(++x)>()), out(kind<decltype(S::v)>());
}
// gives: 4 1 3 2 1 5 4 2 3 1 2 1
}

// Only `reinterpret_cast` takes an object for one of another type where it could be converted.
namespace casts {
struct Cell { int v; __device__ operator int &() { return v; } };
__device__ void test(Results &out, int one) {
    int three = 3 * one;
    float real = one;
    out(static_cast<const float &>(three)), out((const float &)three), out(static_cast<float &&>(three));
    out(reinterpret_cast<const int &>(real)), out((int &)real);
    Cell cell{1};
    int &inner = cell;
    inner = 5;
    static_cast<int &>(cell) += 2;
    using Reference = int &;
    (Reference(three)) = 9;
    out(cell.v), out(three);
}
// gives: 3 3 3 1065353216 1065353216 7 9
}

// The object of a static member is evaluated.
namespace static_members {
struct S { static constexpr int K = 2; enum { E = 3 }; static __device__ int f() { return 4; } };
__device__ S next(int &count) { ++count; return S(); }
__device__ void test(Results &out, int one) {
    int count = 0;
    S all[2], *p = all;
    out(next(count).K), out(next(count).E), out(next(count).f()), out(p++->K), out(count), out(p - all);
    int sized[all[0].K];
    out(sizeof(sized));
}
// gives: 2 3 4 2 3 1 8
}

// The right side of an assignment comes first, also for a class.
namespace order {
struct N { int v; __device__ N &operator=(int x) { v = x; return *this; } __device__ void operator+=(const N &o) { v += o.v; } };
struct Log { int digits; __device__ Log &operator<<(int x) { digits = (digits * 3 + x) % 1000; return *this; } };
__device__ void test(Results &out, int one) {
    N all[3] = {{10}, {20}, {30}};
    int i = 0;
    all[i++] = i;
    out(all[0].v);
    i = 0;
    all[i++] += all[i++];
    out(all[0].v), out(all[1].v);
    Log log{0};
    log << 1 << 2 << 3 << 4 << 5 << 6 << 7 << 8 << 9 << 1 << 2 << 3 << 4 << 5 << 6 << 7 << 8 << 9
        << 1 << 2 << 3 << 4 << 5 << 6 << 7 << 8 << 9 << 1 << 2 << 3 << 4 << 5 << 6 << 7 << 8 << 9;
    out(log.digits);
}
// gives: 0 0 20 120
}

namespace mutables {
struct M { mutable int hits; };
struct Outer { M inner[2]; };
__device__ const M counted = {0};
__device__ const Outer nested = {};
__device__ void test(Results &out, int one) {
    counted.hits = 10 * one, nested.inner[1].hits = 3 * one;
    constexpr M local{1};
    local.hits += one;
    const int seen = local.hits;
    out(counted.hits), out(nested.inner[1].hits), out(seen);
}
// gives: 10 3 2
}

namespace spellings {
__device__ void test(Results &out, int one) {
    int a = 6 * one;
    a or_eq 1, a and_eq 13, a xor_eq 8;
    out(a), out(a bitand 4), out(a bitor 2), out(compl a), out(UINT8_C(1));
    const char text[] = R"x(a\n)"
#define)x";
    out(sizeof(text)), out(text[1]), out(text[5]);
}
// gives: 13 4 15 -14 1 14 92 10
}

// An assignment that is used as an object keeps its order, and so does `i[p]`.
namespace assigned_objects {
__device__ int next(int &i) { return i++; }
__device__ void test(Results &out, int one) {
    int row[8] = {}, i = 1;
    int &r = (row[i] = (i = 2));
    out(&r - row);
    i = 0;
    next(i)[row + 3 * next(i)] = 4;
    out(row[3]);
}
// gives: 2 4
}

// A constant is still an object.
namespace constants {
struct View { const int &r; };
template <class T> __device__ int is_lvalue(T &&) { return std::is_reference<T>::value; }
__device__ void test(Results &out, int one) {
    const int k = 3;
    View view{k};
    out(&view.r == &k), out(is_lvalue(one ? k : k)), out(is_lvalue(one ? k : 1));
}
// gives: 1 1 0
}

__global__ void k(int *out, int one) {
    Results results{out};
    comma::test(results, one);
    new_values::test(results, one);
    conditional::test(results, one);
    decltypes::test(results, one);
    casts::test(results, one);
    static_members::test(results, one);
    order::test(results, one);
    mutables::test(results, one);
    spellings::test(results, one);
    assigned_objects::test(results, one);
    constants::test(results, one);
}

// A cast to one of gcc's vectors keeps an integer's bits.
// run: gnu_vector 1 1 buffer:int:zeros=2 long:4294967298
// gives: out: 2 1
typedef int Pair __attribute__((vector_size(8)));
__global__ void gnu_vector(int *out, long bits) { out[0] = ((Pair)bits)[0], out[1] = Pair(bits)[1]; }

template <class T> __device__ T &&passed_on(T &value) { return static_cast<T &&>(value); }

// run: forwarded_pointer 1 1 buffer:int:zeros=2
// gives: out: 1 1
__global__ void forwarded_pointer(int *out) {
    int *pointer = out, other = 0, &&chosen = *out ? passed_on(other) : passed_on(out[1]);
    int *&&same = passed_on(pointer);
    out[0] = &same == &pointer, chosen = 1;
}

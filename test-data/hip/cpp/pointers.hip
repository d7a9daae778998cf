#include <type_traits>

__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int halved(int x) { return x / 2; }
__device__ float halved(float x) { return x * 0.5f; }
template <class T> __device__ T squared(T x) { return x * x; }
constexpr int next(int x) { return x + 1; }

typedef int (*Unary)(int);
using Signature = int(int);
struct Step { Unary run; int argument; };
__device__ Unary table[] = {twice, &negated, halved, squared};

__device__ int apply(int function(int), int x) { return function(x); }
__device__ int through(Signature &function, int x) { return (*function)(x); }
template <class R, class... As> __device__ int arity(R (*)(As...)) { return sizeof...(As) + 10 * sizeof(R); }
template <class F> __device__ int call(F &&function) { return function(6); }
__device__ Unary choose(bool first) { return first ? twice : negated; }
constexpr int at_compile_time(int (*function)(int)) { return function(function(0)); }
static_assert(at_compile_time(next) == 2);

// run: functions 1 1 buffer:int:zeros=18 int:7
// gives: out: 14 -7 3 49 1 3 1 1 19 -7 41 6 14 104 35 8 14 1
__global__ void functions(int *out, int n) {
    for (Unary function : table) *out++ = function(n);
    int (*pointer)(int) = nullptr;
    *out++ = !pointer;
    pointer = halved;
    *out++ = pointer(n), *out++ = pointer == table[2], *out++ = pointer != twice;
    *out++ = apply(halved, 20) + apply(squared<int>, 3), *out++ = through(negated, n);
    *out++ = arity(twice), *out++ = call(twice) + call(&negated);
    *out++ = choose(n > 3)(n);
    Step steps[] = {{squared, 4}, {[](int x) { return x + 100; }, 5}};
    *out++ = steps[n & 1].run(steps[0].argument);
    *out++ = static_cast<float (*)(float)>(halved)(n) * 10;
    int (*local[2])(int) = {twice, next};
    *out++ = local[n % 2](n);
    auto deduced = twice;
    *out++ = deduced(n);
    *out++ = std::is_same<decltype(&twice), Signature *>::value;
}

template <int (*F)(int)> __device__ int fixed(int x) { return F(x); }
template <float F(float)> struct Fixed { __device__ static int at(float x) { return 10 * F(x); } };
template <auto F> __device__ int any(int x) { return F(x); }

// run: as_template_arguments 1 1 buffer:int:zeros=5 int:7
// gives: out: 3 35 49 14 -7
__global__ void as_template_arguments(int *out, int n) {
    out[0] = fixed<halved>(n), out[1] = Fixed<halved>::at(n), out[2] = fixed<squared>(n);
    out[3] = any<twice>(n), out[4] = fixed<&negated>(n);
}

struct Named { char name; };
struct Point {
    int x, y;
    __device__ int sum(int more) const { return x + y + more; }
    __device__ int product(int more) const { return x * y * more; }
    __device__ void set(int value) { x = y = value; }
    __device__ void set(int first, int second) { x = first, y = second; }
};
struct Marked : Named, Point {};

template <int Point::*Member> __device__ int read(const Point &point) { return point.*Member; }
template <class T, class Class> __device__ T &member(Class &object, T Class::*which) { return object.*which; }
template <class Class, class R> __device__ R with_one(const Class &object, R (Class::*method)(int) const) {
    return (object.*method)(1);
}
template <class T, class = void> struct has_x : std::false_type {};
template <class T> struct has_x<T, std::void_t<decltype(&T::x)>> : std::true_type {};

// run: members 1 1 buffer:int:zeros=13 int:1
// gives: out: 1 1 4 5 1 10 8 30 10 8 18 1 0
__global__ void members(int *out, int n) {
    Marked marked{{'m'}, {3, 4}}, *pointer = &marked;
    int Point::*axis = nullptr;
    *out++ = axis == nullptr, *out++ = !axis;
    axis = n ? &Point::y : &Point::x;
    *out++ = marked.*axis, *out++ = ++(pointer->*axis), *out++ = axis != &Point::x;
    int Marked::*wider = axis;
    *out++ = marked.*wider * 2;
    *out++ = read<&Point::x>(marked) + member<int, Point>(marked, &Point::y);
    int (Point::*methods[])(int) const = {&Point::sum, &Point::product};
    *out++ = (marked.*methods[n])(2), *out++ = (pointer->*methods[1 - n])(2);
    void (Point::*setter)(int, int) = &Point::set;
    (marked.*setter)(8, 9);
    *out++ = marked.x, *out++ = with_one<Point>(marked, &Point::sum);
    *out++ = has_x<Point>::value, *out++ = has_x<Named>::value;
}

#include <type_traits>
#include <utility>

template <class T> struct Box {
    T value;
    __device__ Box(const T &value) : value(value) {}
    __device__ Box(T &&value) : value(value + 1) {}
};
template <class T, int N> struct Row {
    T first;
    __device__ Row(const T (&all)[N]) : first(all[0] + N) {}
};
template <class A, class B = char> struct Two { A a; B b; };
template <class A, class B> __device__ Two(A, B) -> Two<A, B>;
__device__ Two(int) -> Two<long>;
template <class... Fs> struct Overloaded : Fs... { using Fs::operator()...; };
template <class... Fs> __device__ Overloaded(Fs...) -> Overloaded<Fs...>;

// run: classes 1 1 buffer:int:zeros=8 int:5
// gives: out: 5 7 7 13 16 98 6 -1
__global__ void classes(int *out, int n) {
    Box copied(n);
    Box moved = 2.5f;
    const Box again{copied};
    short numbers[3] = {4};
    Two two{1.5, n};
    Two one{n};
    static_assert(std::is_same_v<decltype(copied), Box<int>> && std::is_same_v<decltype(again), const Box<int>>);
    out[0] = again.value, out[1] = moved.value * 2, out[2] = Row(numbers).first, out[3] = sizeof(two.a) + two.b;
    out[4] = sizeof(one), out[5] = Box{'a'}.value;
    Overloaded either{[n](int x) { return x + n; }, [](float) { return -1; }};
    out[6] = either(1), out[7] = either(1.0f);
}

template <class T> using Pointer = T *;
template <template <class> class Make, class T> struct Made { using type = Make<T>; };
static_assert(std::is_same_v<Made<Pointer, int>::type, int *> && std::is_same_v<Made<std::decay_t, int &>::type, int>);

struct Point { int x, y; };
template <class... Ts> __device__ int listed(Ts... values) {
    int row[] = {0, values * 2 ...};
    Point points[] = {{values, 1}...};
    return row[sizeof...(Ts)] + points[0].x + sizeof(points) + Point{values...}.y;
}
template <class... Ts> __device__ int captured(Ts... values) {
    int total = 0;
    ([&] { total += values * sizeof(Ts); }(), ...);
    return total + [=] { return (values + ...); }() + [values...](int more) { return listed(values...) + more; }(1);
}
__device__ int kind(int &) { return 1; }
__device__ int kind(int &&) { return 2; }

// run: packs 1 1 buffer:int:zeros=5 int:5
// gives: out: 42 62 0 21 40
__global__ void packs(int *out, int n) {
    out[0] = listed(n, 7), out[1] = captured(n, char(3));
    auto sum = [](auto... all) { return (0 + ... + all); };
    auto kinds = [](auto &&...all) { return ((kind(std::forward<decltype(all)>(all)) * 10) + ...); };
    out[2] = sum(), out[3] = sum(n, 2.5, 3) * 2, out[4] = kinds(n, 1, n);
}

struct Base {
    int a;
    __device__ Base(int a, int times = 1) : a(a * times) {}
    __device__ int which() & { return 1; }
    __device__ int which() const & { return 2; }
    __device__ int which() && { return 3; }
    __device__ auto snapshot() { return [*this] { return a; }; }
};
struct Derived : Point, Base { using Base::Base; int b = a + 1; };
struct Further : Derived { using Derived::Derived; __device__ Further(int) : Derived(9) {} };
__device__ decltype(auto) same(int &x) { return x; }
__device__ decltype(auto) field(Point &p) { return p.x; }
__device__ decltype(auto) object(Point &p) { return (p.y); }

// run: members 1 1 buffer:int:zeros=9 int:5
// gives: out: 11 16 10 123 10 7 4 9 3
__global__ void members(int *out, int n) {
    Derived derived(n, 2);
    out[0] = derived.b, out[1] = Further(n, 3).b, out[2] = Further(n).b;
    out[3] = derived.which() * 100 + std::as_const(derived).which() * 10 + Base(n).which();
    auto snapshot = derived.snapshot();
    derived.a = 0;
    out[4] = snapshot();
    Point p{};
    same(n)++, object(p) = 4;
    decltype(auto) alias = same(n);
    static_assert(std::is_same_v<decltype(field(p)), int>);
    out[5] = ++alias, out[6] = p.y;
    int row[2] = {1, 2};
    auto copy = [=] { static_assert(std::is_same_v<decltype(n), int>); return row[1] + n; };
    auto [first, second] = row;
    row[1] = 50;
    out[7] = copy(), out[8] = first + second;
}

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

using namespace std;

struct Empty {};
struct Point { int x, y; };
struct Derived : Point {};
struct Explicit { explicit constexpr Explicit(int) {} };
struct MoveOnly { MoveOnly() = default; MoveOnly(MoveOnly &&) = default; };
struct HoldsMoveOnly { MoveOnly member; };
struct Copies { __device__ Copies(const Copies &); };
struct Dies { __device__ ~Dies(); };
class Hidden { __device__ Hidden(); };
enum Plain { PLAIN };
enum class Small : char {};
union Either { int a; };

static_assert(is_class_v<Point> && !is_class_v<Either> && is_union_v<Either> && !is_class_v<Point &> && is_enum_v<Small>);
static_assert(is_same_v<underlying_type_t<Small>, char> && is_same_v<underlying_type_t<Plain>, unsigned>);
static_assert(is_base_of_v<Point, Derived> && !is_base_of_v<Derived, Point> && !is_base_of_v<int, int> && is_empty_v<Empty>);
static_assert(is_convertible_v<Derived *, Point *> && !is_convertible_v<Point *, Derived *> && !is_convertible_v<int, Explicit>);
static_assert(is_convertible_v<void, void> && !is_convertible_v<int, void> && !is_convertible_v<int, int &>);
static_assert(is_constructible_v<Explicit, int> && !is_default_constructible_v<Explicit> && !is_constructible_v<int *, int>);
static_assert(is_move_constructible_v<MoveOnly> && !is_copy_constructible_v<MoveOnly> && !is_copy_constructible_v<HoldsMoveOnly>);
static_assert(!is_default_constructible_v<Hidden> && !is_constructible_v<Point, int> && is_default_constructible_v<int>);
static_assert(is_trivially_copyable_v<Point[2]> && !is_trivially_copyable_v<Copies> && !is_trivially_destructible_v<Dies>);
static_assert(is_same_v<common_type_t<char, const short &, float>, float> && is_same_v<make_signed_t<unsigned>, int>);
static_assert(is_same_v<decay_t<int(int)>, int (*)(int)> && is_same_v<decay_t<void>, void> && is_function_v<void()>);
static_assert(extent_v<int[2][3], 1> == 3 && is_same_v<remove_extent_t<int[2]>, int> && is_array_v<int[2]>);
static_assert(is_same_v<invoke_result_t<long (*)(int), char>, long> && !is_invocable_v<int, int>);
template <class T> struct Explodes { static constexpr bool value = T::missing; };
static_assert(!conjunction_v<false_type, Explodes<int>> && disjunction_v<true_type, Explodes<int>> && conjunction_v<>);

constexpr array<int, 4> squares() {
    array<int, 4> all{};
    for (size_t i = 0; i < all.size(); i++) all[i] = i * i;
    return all;
}
static_assert(squares().back() == 9 && get<2>(squares()) == 4 && tuple_size_v<const array<int, 4>> == 4);

// run: arrays 1 1 buffer:int:zeros=8 int:5
// gives: out: 10 8 30 7 9 2 512 10
__global__ void arrays(int *out, int n) {
    array<Point, 2> points = {{{1, 2}, {3, n}}};
    array<int, 3> deduced{n, 2, 3};
    array<array<char, 2>, 2> grid = {1, 2, 3, 4};
    for (auto &[x, y] : points) x += y;
    for (int value : deduced) out[0] += value;
    auto [a, b, c] = deduced;
    out[1] = points[1].x, out[2] = a * b * c, out[3] = grid[1][0] + sizeof(grid), out[4] = squares()[n - 2];
    out[5] = sizeof(array<int, 0>) + array<int, 0>().empty();
    for (int value : {n, 1, 2}) out[6] = 10 * out[6] + value;
    out[7] = *deduced.data() + deduced.front();
}

__device__ tuple<int, float, char> three(int n) { return {n, n * 0.5f, 'c'}; }
static_assert(get<1>(tuple<int, long>(1, 2)) == 2 && make_pair(1, 2) < make_pair(1, 3));

// run: tuples 1 1 buffer:int:zeros=16 int:5
// gives: out: 109 6 16 12 1124 109 69 3 8 12 8 8 8 0 0 0
__global__ void tuples(int *out, int n) {
    auto [whole, half, letter] = three(n);
    *out++ = whole + 2 * half + letter;
    tuple mixed{'a', n, 2.0};
    get<int>(mixed) += 1;
    *out++ = get<1>(mixed), *out++ = sizeof(mixed), *out++ = (char *)&get<0>(mixed) - (char *)&mixed;
    *out++ = sizeof(tuple<Empty, int>) + 10 * sizeof(tuple<char, tuple<int, char>>) + 1000 * sizeof(tuple<>);
    *out++ = apply([](char a, int b, double c) { return a + b * c; }, mixed);
    auto joined = tuple_cat(make_tuple(1), mixed, make_pair(n, 9));
    *out++ = tuple_size_v<decltype(joined)> * 10 + get<5>(joined);
    *out++ = (make_tuple(1, n) < make_tuple(1L, 6)) + 2 * (mixed == mixed) + 4 * (tie(n) != make_tuple(5));
    auto [reference, value] = tuple<int &, int>(n, 3);
    reference += value;
    static_assert(is_same_v<decltype(reference), int &> && is_same_v<decltype(value), int>);
    *out++ = n;
    pair both(n, 1.5f);
    pair<long, double> wider = both;
    const auto &[first, second] = wider;
    *out++ = first * second, *out++ = get<0>(both);
    tuple<long, double> converted = make_tuple(n, 2), nothing;
    *out++ = get<0>(converted) + get<1>(nothing);
    *out++ = get<0>(get<0>(make_tuple(make_tuple(n))));
}

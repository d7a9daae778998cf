// flags: -w

enum Level { LOW, MIDDLE, HIGH, TOP };
enum class Sign : signed char { MINUS = -1, PLUS = 1 };

struct Flags {
    char tag;
    unsigned low : 3, : 2, high : sizeof(short) * 4 + 1;
    int delta : 5;
    bool ready : 1;
    Level level : 2;
    Sign sign : 2;
    int : 0;
    unsigned long long wide : 40;
    long long rest : 24;
    unsigned whole : 32;
};

__device__ int twice(const int &value) { return 2 * value; }
__device__ int kind(int) { return 1; }
__device__ int kind(unsigned) { return 2; }

// run: bit_fields 1 1 buffer:int:zeros=26 int:13
// gives: out: 24 97 7 300 -3 1 3 -1 524288 -13 5 -14 300 6 1 0 0 211 -28 21 1 134217727 -13 97 1 0
__global__ void bit_fields(int *out, int n) {
    Flags f = {'a', 7, 300, -3, true, TOP, Sign::MINUS, 1ull << 39, -n, 9};
    Flags copy = f;
    *out++ = sizeof(Flags), *out++ = copy.tag, *out++ = copy.low, *out++ = copy.high, *out++ = copy.delta;
    *out++ = copy.ready, *out++ = copy.level, *out++ = int(copy.sign), *out++ = copy.wide >> 20, *out++ = copy.rest;
    *out++ = f.low = n;
    *out++ = f.delta += n + 8;
    *out++ = f.high++;
    *out++ = ++f.low;
    *out++ = f.low - n < 0;
    *out++ = f.whole - n < 0;
    *out++ = unsigned(f.low) - n < 0;
    *out++ = f.high /= -1;
    *out++ = twice(f.delta);
    *out++ = kind(f.low) * 10 + kind(+f.low);
    *out++ = (n ? f.low : -1) - 8 < 0;
    f.wide--;
    *out++ = f.wide >> 12, *out++ = f.rest, *out++ = f.tag, *out++ = f.ready;
}

struct __attribute__((packed)) Tight { char a : 3; unsigned long long b : 46; short c : 7; };
#pragma pack(push, 2)
struct Paired { char a; int b : 30, c : 30; };
#pragma pack(pop)
struct Gap { char a : 4; int : 6; char b; };
union Overlaid { unsigned word; unsigned low : 4; struct { unsigned first : 4, second : 12; }; };
struct Counter {
    unsigned count : 4, step : 4;
    constexpr Counter(int step) : count(1), step(step) {}
    constexpr int after(int rounds) { while (rounds--) count += step; return count; }
};
static_assert(Counter(21).after(4) == 5);
__device__ Tight stored = {-2, 0x200100000002, 33};

// run: bits_in_memory 1 1 buffer:int:zeros=18 int:5
// gives: out: 7 10 3 1 -2 8193 33 13 44061 10 -1280 383 0 0 -48 786431 0 0
__global__ void bits_in_memory(int *out, int n) {
    out[0] = sizeof(Tight), out[1] = sizeof(Paired), out[2] = sizeof(Gap), out[3] = alignof(Gap);
    out[4] = stored.a, out[5] = stored.b >> 32, out[6] = stored.c;
    Overlaid both = {0xabcdu};
    both.second += n;
    out[7] = both.low, out[8] = both.word;
    out[9] = Counter(n).after(n);
    Paired *paired = (Paired *)(out + 10);
    paired->b = -n, paired->c = n;
    Tight *tight = (Tight *)(out + 14);
    tight->b = ~0ull - n, tight->c = n;
}

struct Empty {};
struct Left { int left; char tail = 'l'; __device__ int twice() const { return 2 * left; } };
struct Right { char head; short right; __device__ Right *self() { return this; } };
struct Both : Left, Empty, Right { char own; };
struct Tagged : Empty { int id; };
struct Other : Empty {};
struct Repeats : Other, Tagged { Empty member; };
struct Hollow : Other, Empty {};
struct Spaced : Empty { Empty row[2]; };

template <class Base, class Derived> __device__ int offset(Derived &derived) {
    return (char *)static_cast<Base *>(&derived) - (char *)&derived;
}
__device__ int right_of(const Right &it) { return it.right; }
__device__ int right_by_value(Right it) { return it.right; }

// run: bases 1 1 buffer:int:zeros=22 int:1
// gives: out: 12 6 10 12 4 2 3 114 4 4 4 1 1 1 111 3 1 0 120 9 0 0
__global__ void bases(int *out, int n) {
    Both both{{3}, {}, {'h', 4}, 'o'};
    Repeats repeats;
    *out++ = sizeof(Both), *out++ = offset<Right>(both), *out++ = &both.own - (char *)&both;
    *out++ = sizeof(Repeats), *out++ = offset<Tagged>(repeats), *out++ = sizeof(Hollow), *out++ = sizeof(Spaced);
    *out++ = both.twice() + both.tail, *out++ = right_of(both), *out++ = right_by_value(both);
    Both *pointer = n ? &both : nullptr, *null = n ? nullptr : &both;
    Right *right = pointer, *none = null;
    *out++ = right->right, *out++ = !none, *out++ = right == pointer, *out++ = both.self() == right;
    *out++ = static_cast<Both *>(right)->own, *out++ = ((Both &)*right).left, *out++ = !static_cast<Both *>(none);
    *out++ = (char *)reinterpret_cast<Right *>(pointer) - (char *)pointer;
    *right = Right{'x', 9};
    *out++ = both.right + both.own;
    *out++ = (n ? both : *right).right;
}

struct Shared { int value; __device__ int get() const { return value; } };
struct First : Shared { __device__ First(int *&log) : Shared{1} { *log++ = 1; } };
struct Second : Shared { __device__ Second(int *&log) : Shared{2} { *log++ = 2; } };
struct Diamond : First, Second {
    __device__ Diamond(int *&log) : Second(log), First(log) {}
    __device__ int sum() const { return 10 * First::value + Second::get(); }
};
template <int N, class T> struct Leaf { T value; };
template <class... Leaves> struct Tree : Leaves... {
    __device__ Tree(Leaves... leaves) : Leaves(leaves)... {}
};
template <int N, class T> __device__ T &pick(Leaf<N, T> &leaf) { return leaf.value; }
constexpr Both fixed{{5}, {}, {'h', 6}, 'o'};
static_assert(fixed.right == 6 && static_cast<const Right &>(fixed).head == 'h' && fixed.left == 5);

// run: repeated_bases 1 1 buffer:int:zeros=7
// gives: out: 1 2 12 2 1 8 7
__global__ void repeated_bases(int *out) {
    Diamond diamond(out);
    *out++ = diamond.sum(), *out++ = diamond.Second::value, *out++ = diamond.First::get();
    Tree<Leaf<0, char>, Leaf<1, int>> tree({7}, {8});
    *out++ = pick<1>(tree), *out++ = pick<0>(tree);
}

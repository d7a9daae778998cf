// PoCL 7.1 runs `blocks` twice, although the module is right.
// targets: vulkan

#include <utility>

// Each event is a digit and then an id: 1 made, 2 copied, 3 moved, 4 assigned, 9 destroyed.
__device__ int events[44], count;
__device__ void note(int event) { events[count++] = event; }

// It is the last to die in each kernel.
struct Report {
    int *out;
    __device__ ~Report() { for (int i = 0; i < count; i++) out[i] = events[i]; }
};

// It notices if it is moved to another address behind its back.
struct T {
    int id;
    const T *self;
    __device__ T(int id) : id(id), self(this) { note(10 + id); }
    __device__ T(const T &other) : id(other.id + 1), self(this) { note(20 + id); }
    __device__ T(T &&other) : id(other.id + 1), self(this) { note(30 + id); }
    __device__ T &operator=(const T &other) { note(40 + other.id); return *this; }
    __device__ ~T() { note(self == this ? 90 + id : -1); }
    __device__ explicit operator bool() const { return id < 3; }
    __device__ int get() const { return id; }
};

// run: blocks 1 1 buffer:int:zeros=24 int:2
// gives: out: 11 12 13 93 92 14 94 14 15 95 94 14 15 95 94 16 96 17 97 91 0 0 0 0
__global__ void blocks(int *out, int n) {
    Report report{out};
    T a(1);
    { T b(2), c(3); }
    for (int i = 0; i < 4; i++) {
        T d(4);
        if (i == 0) continue;
        T e(5);
        if (i == n) break;
    }
    switch (n) {
    case 2: { T f(6); if (n) break; note(0); }
    default: note(0);
    }
    if (n) { T g(7); return; }
    note(0);
}

// run: jumps 1 1 buffer:int:zeros=22 int:2
// gives: out: 11 12 92 12 13 14 94 93 13 15 95 93 16 96 6 92 91 0 0 0 0 0
__global__ void jumps(int *out, int n) {
    Report report{out};
    T a(1);
again:
    T b(2);
    if (--n) goto again;
    for (int i = 0; i < 2; i++) {
        T c(3);
        switch (i) { case 0: { T d(4); continue; } }
        { T e(5); goto done; }
    }
done:
    note(({ T f(6); f.id; }));
}

__device__ int by_value(T t) { return t.id; }
__device__ int by_reference(const T &t, const T &u) { return t.id + u.id; }
__device__ T made(int id) { return T(id); }

// run: temporaries 1 1 buffer:int:zeros=40 int:1
// gives: out: 11 12 3 92 91 13 93 14 0 94 15 5 95 16 6 96 11 12 92 91 12 92 0 17 97 13 93 11 13 43 93 22 32 4 92 92 91 0 0 0
__global__ void temporaries(int *out, int n) {
    Report report{out};
    note(by_reference(T(1), made(2)));
    made(3);
    (void)T(4), note(0);
    note(by_value(made(5)));
    note(n ? T(6).get() : T(7).get());
    if (!n && T(8) || T(1) && !T(2)) note(0);
    for (int i = 0; T(2 + i); T(7), i++) note(0);
    T a = n ? made(1) : T(2);
    a = T(3);
    note(by_value(a) + by_value(std::move(a)));
}

struct Holder { const T &held; int n; };
struct Pair { T first, second; };

// run: extension 1 1 buffer:int:zeros=22 int:0
// gives: out: 11 12 13 92 14 15 16 96 17 18 19 30 99 98 97 95 94 93 91 0 0 0
__global__ void extension(int *out, int n) {
    Report report{out};
    const T &a = T(1);
    T &&b = made(T(2).get() + 1);
    const int &c = T(4).id;
    Holder d{T(5), T(6).id};
    const T &e = Pair{{7}, {8}}.second;
    const T &f = n ? a : static_cast<const T &>(T(9));
    note(a.id + b.id + c + d.held.id + e.id + f.id);
}

struct Base { T own; __device__ Base() : own(1) {} };
struct Whole : Base {
    T first, row[2];
    __device__ Whole() : Base(), first(T(6).id - 4), row{{3}, {4}} {}
    __device__ ~Whole();
};
__device__ Whole::~Whole() {
    T inner(5);
    if (first.id) return;
    note(0);
}
template <class U> struct Box { U value; __device__ ~Box() { note(0); } };
union Either { T t; int n; __device__ Either() : t(7) {} __device__ ~Either() {} };

// run: parts 1 1 buffer:int:zeros=30
// gives: out: 11 16 12 96 13 14 15 95 94 93 92 91 11 12 13 14 94 93 92 91 15 0 95 17 97 11 15 95 91 0
__global__ void parts(int *out) {
    Report report{out};
    { Whole whole; }
    { T grid[2][2] = {{{1}, {2}}, {{3}, {4}}}; }
    { Box<T> box{{5}}; }
    Either either;
    either.t.~T();
    using Int = int;
    either.n.~Int();
    { Pair pair{{1}, {5}}; }
}

__device__ T named(int n) {
    if (n == 0) return T(1);
    T other(2), result(3);
    if (n == 1) return result;
    return result;
}
__device__ T either_one(int n) {
    T a(4), b(6);
    if (n) return a;
    return b;
}
__device__ T passed_on(T t) { return t; }
__device__ T retried() {
    for (int i = 1;; i++) {
        T t(i);
        if (i == 2) return t;
    }
}
__device__ int measured() { T t(1); return t.id + T(2).id; }

// run: results 1 1 buffer:int:zeros=32 int:1
// gives: out: 11 12 13 92 93 91 14 16 35 96 94 95 17 38 98 97 11 91 12 92 11 12 92 91 3 0 0 0 0 0 0 0
__global__ void results(int *out, int n) {
    Report report{out};
    named(n - 1), named(n);
    either_one(n);
    passed_on(T(7));
    retried();
    note(measured());
}

struct Range {
    T t;
    int values[2];
    __device__ const int *begin() const { return values; }
    __device__ const int *end() const { return values + 2; }
};

// run: heads 1 1 buffer:int:zeros=44
// gives: out: 11 5 6 91 11 13 22 92 24 94 11 91 12 0 92 13 93 11 0 91 12 0 92 14 94 11 91 15 0 95 16 22 6 92 96 93 91 0 0 0 0 0 0 0
__global__ void heads(int *out) {
    Report report{out};
    for (int value : Range{{1}, {5, 6}}) note(value);
    T row[2] = {{1}, {3}};
    for (T copy : row) { if (copy.id == 2) continue; break; }
    int id = 1;
    while (T t{id++}) { if (t.id == 1) continue; note(0); }
    for (id = 1; T t = made(id); id += t.id) note(0);
    while (const T &t = made(1)) break;
    if (T t(5); !t) note(0);
    auto closure = [t = T(6), copy = row[0]] { return t.id; };
    note(closure());
}

// A destructor is all that it has of its own, so copies of it take its bytes.
struct Plain { int id; __device__ ~Plain() { note(id); } };
struct Swapped { T t; __device__ void operator=(Swapped other) { note(other.t.id); } };

// run: copies 1 1 buffer:int:zeros=14
// gives: out: 2 13 15 0 5 95 93 2 1 0 0 0 0 0
__global__ void copies(int *out) {
    Report report{out};
    Plain a{1}, b = a;
    b = Plain{2};
    Swapped c{{3}};
    (note(0), c) = Swapped{{5}};
}

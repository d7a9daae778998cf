#include <utility>

// Each event is a digit and then an id: 1 made, 2 copied, 3 moved, 4 assigned, 9 destroyed.
struct Log {
    int *next;
    __device__ void add(int event) { *next++ = event; }
};

// It notices if it is moved to another address behind its back.
struct T {
    Log *log;
    int id;
    const T *self;
    __device__ T(Log &log, int id) : log(&log), id(id), self(this) { log.add(10 + id); }
    __device__ T(const T &other) : log(other.log), id(other.id + 1), self(this) { log->add(20 + id); }
    __device__ T(T &&other) : log(other.log), id(other.id + 1), self(this) { log->add(30 + id); }
    __device__ T &operator=(const T &other) { log->add(40 + other.id); return *this; }
    __device__ ~T() { log->add(self == this ? 90 + id : -1); }
    __device__ explicit operator bool() const { return id < 3; }
    __device__ int get() const { return id; }
};

// run: blocks 1 1 buffer:int:zeros=24 int:2
// gives: out: 11 12 13 93 92 14 94 14 15 95 94 14 15 95 94 16 96 17 97 91 0 0 0 0
__global__ void blocks(int *out, int n) {
    Log log{out};
    T a(log, 1);
    { T b(log, 2), c(log, 3); }
    for (int i = 0; i < 4; i++) {
        T d(log, 4);
        if (i == 0) continue;
        T e(log, 5);
        if (i == n) break;
    }
    switch (n) {
    case 2: { T f(log, 6); if (n) break; log.add(0); }
    default: log.add(0);
    }
    if (n) { T g(log, 7); return; }
    log.add(0);
}

// run: jumps 1 1 buffer:int:zeros=22 int:2
// gives: out: 11 12 92 12 13 14 94 93 13 15 95 93 16 96 6 92 91 0 0 0 0 0
__global__ void jumps(int *out, int n) {
    Log log{out};
    T a(log, 1);
again:
    T b(log, 2);
    if (--n) goto again;
    for (int i = 0; i < 2; i++) {
        T c(log, 3);
        switch (i) { case 0: { T d(log, 4); continue; } }
        { T e(log, 5); goto done; }
    }
done:
    log.add(({ T f(log, 6); f.id; }));
}

__device__ int by_value(T t) { return t.id; }
__device__ int by_reference(const T &t, const T &u) { return t.id + u.id; }
__device__ T made(Log &log, int id) { return T(log, id); }

// run: temporaries 1 1 buffer:int:zeros=40 int:1
// gives: out: 11 12 3 92 91 13 93 14 0 94 15 5 95 16 6 96 11 12 92 91 12 92 0 17 97 13 93 11 13 43 93 22 32 4 92 92 91 0 0 0
__global__ void temporaries(int *out, int n) {
    Log log{out};
    log.add(by_reference(T(log, 1), made(log, 2)));
    made(log, 3);
    (void)T(log, 4), log.add(0);
    log.add(by_value(made(log, 5)));
    log.add(n ? T(log, 6).get() : T(log, 7).get());
    if (!n && T(log, 8) || T(log, 1) && !T(log, 2)) log.add(0);
    for (int i = 0; T(log, 2 + i); T(log, 7), i++) log.add(0);
    T a = n ? made(log, 1) : T(log, 2);
    a = T(log, 3);
    log.add(by_value(a) + by_value(std::move(a)));
}

struct Holder { const T &held; int n; };
struct Pair { T first, second; };

// run: extension 1 1 buffer:int:zeros=22 int:0
// gives: out: 11 12 13 92 14 15 16 96 17 18 19 30 99 98 97 95 94 93 91 0 0 0
__global__ void extension(int *out, int n) {
    Log log{out};
    const T &a = T(log, 1);
    T &&b = made(log, T(log, 2).get() + 1);
    const int &c = T(log, 4).id;
    Holder d{T(log, 5), T(log, 6).id};
    const T &e = Pair{{log, 7}, {log, 8}}.second;
    const T &f = n ? a : static_cast<const T &>(T(log, 9));
    log.add(a.id + b.id + c + d.held.id + e.id + f.id);
}

struct Base { T own; __device__ Base(Log &log) : own(log, 1) {} };
struct Whole : Base {
    T first, row[2];
    __device__ Whole(Log &log) : Base(log), first(log, T(log, 6).id - 4), row{{log, 3}, {log, 4}} {}
    __device__ ~Whole();
};
__device__ Whole::~Whole() {
    T inner(*own.log, 5);
    if (first.id) return;
    own.log->add(0);
}
template <class U> struct Box { U value; __device__ ~Box() { value.log->add(0); } };
union Either { T t; int n; __device__ Either(Log &log) : t(log, 7) {} __device__ ~Either() {} };

// run: parts 1 1 buffer:int:zeros=30
// gives: out: 11 16 12 96 13 14 15 95 94 93 92 91 11 12 13 14 94 93 92 91 15 0 95 17 97 11 15 95 91 0
__global__ void parts(int *out) {
    Log log{out};
    { Whole whole(log); }
    { T grid[2][2] = {{{log, 1}, {log, 2}}, {{log, 3}, {log, 4}}}; }
    { Box<T> box{{log, 5}}; }
    Either either(log);
    either.t.~T();
    using Int = int;
    either.n.~Int();
    { Pair pair{{log, 1}, {log, 5}}; }
}

__device__ T named(Log &log, int n) {
    if (n == 0) return T(log, 1);
    T other(log, 2), result(log, 3);
    if (n == 1) return result;
    return result;
}
__device__ T either_one(Log &log, int n) {
    T a(log, 4), b(log, 6);
    if (n) return a;
    return b;
}
__device__ T passed_on(T t) { return t; }
__device__ T retried(Log &log) {
    for (int i = 1;; i++) {
        T t(log, i);
        if (i == 2) return t;
    }
}
__device__ int measured(Log &log) { T t(log, 1); return t.id + T(log, 2).id; }

// run: results 1 1 buffer:int:zeros=32 int:1
// gives: out: 11 12 13 92 93 91 14 16 35 96 94 95 17 38 98 97 11 91 12 92 11 12 92 91 3 0 0 0 0 0 0 0
__global__ void results(int *out, int n) {
    Log log{out};
    named(log, n - 1), named(log, n);
    either_one(log, n);
    passed_on(T(log, 7));
    retried(log);
    log.add(measured(log));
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
    Log log{out};
    for (int value : Range{{log, 1}, {5, 6}}) log.add(value);
    T row[2] = {{log, 1}, {log, 3}};
    for (T copy : row) { if (copy.id == 2) continue; break; }
    int id = 1;
    while (T t{log, id++}) { if (t.id == 1) continue; log.add(0); }
    for (id = 1; T t = made(log, id); id += t.id) log.add(0);
    while (const T &t = made(log, 1)) break;
    if (T t(log, 5); !t) log.add(0);
    auto closure = [t = T(log, 6), copy = row[0]] { return t.id; };
    log.add(closure());
}

// A destructor is all that it has of its own, so copies of it take its bytes.
struct Plain { Log *log; int id; __device__ ~Plain() { log->add(id); } };
struct Swapped { T t; __device__ void operator=(Swapped other) { t.log->add(other.t.id); } };

// run: copies 1 1 buffer:int:zeros=14
// gives: out: 2 13 15 0 5 95 93 2 1 0 0 0 0 0
__global__ void copies(int *out) {
    Log log{out};
    Plain a{&log, 1}, b = a;
    b = Plain{&log, 2};
    Swapped c{{log, 3}};
    (log.add(0), c) = Swapped{{log, 5}};
}

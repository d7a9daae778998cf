// Constants that hold addresses. On PoCL, a kernel that follows such a pointer crashes.
// targets: vulkan

constexpr int primes[] = {2, 3, 5, 7, 11};
constexpr int squares[] = {0, 1, 4, 9};
__device__ int counters[3] = {10, 20, 30};

constexpr const int *table(bool wants_primes) { return wants_primes ? primes : squares; }
constexpr const int *find(const int *first, const int *last, int wanted) {
    while (first != last && *first != wanted) ++first;
    return first;
}
constexpr int *counter(int index) { return &counters[index]; }
constexpr const int *seven = find(primes, primes + 5, 7);
__device__ const int *chosen[] = {table(true) + 4, table(false) + 2, seven};
__device__ int *last_counter = counter(2);

// run: addresses 1 1 buffer:int:zeros=6 int:1
// gives: out: 11 4 7 5 31 31
__global__ void addresses(int *out, int n) {
    static_assert(*seven == 7 && seven[-1] == 5 && seven - primes == 3);
    static_assert(find(primes, primes + 5, 4) == primes + 5 && seven > primes);
    static_assert(table(true) != table(false) && seven && counter(0) != nullptr);
    for (int i = 0; i < 3 * n; i++) *out++ = *chosen[i];
    *out++ = seven[-n];
    *out++ = *last_counter += n;
    *out++ = counters[2];
}

struct Text {
    const char *letters;
    int length;
    constexpr Text(const char *letters) : letters(letters), length(0) {
        while (letters[length]) length++;
    }
    constexpr Text after(int count) const { return Text(letters + count); }
};
constexpr const char *name_of(int digit) {
    switch (digit) {
    case 0: return "zero";
    case 1: return "one";
    default: return "many";
    }
}
constexpr Text names[] = {name_of(0), Text("seventeen").after(5), name_of(9)};
struct Entry { char tag; Text text; const int *value; };
constexpr Entry entry = {'e', names[1], seven};

// run: strings 1 1 buffer:int:zeros=6 int:1
// gives: out: 101 101 97 110 7 110
__global__ void strings(int *out, int n) {
    static_assert(names[0].length == 4 && names[1].letters[0] == 't' && names[2].letters[3] == 'y');
    static_assert(entry.text.after(2).length == 2 && *entry.value == 7);
    for (int i = 0; i < 3 * n; i++) *out++ = names[i].letters[n];
    *out++ = entry.text.letters[3 * n], *out++ = *entry.value;
    static constexpr Text own = name_of(1);
    static_assert(own.length == 3);
    *out++ = own.letters[n];
}

// A constructor that keeps `this` must run on the object itself, however the value gets there.
struct Cursor {
    int values[3];
    const int *current;
    constexpr Cursor(int start, int index) : values{start, start + 1, start + 2}, current(values + index) {}
    constexpr Cursor(const Cursor &other) : values{}, current(nullptr) {}
    constexpr bool is_intact() const { return current && current - values < 3; }
};
constexpr Cursor made(int start) { return start > 0 ? Cursor(start, 2) : Cursor(0, 0); }
struct Holder {
    char before;
    Cursor cursor;
    constexpr Holder(int start) : before(1), cursor(made(start)) {}
};
constexpr int moved_on(Cursor cursor) { return cursor.values[1] = 50, *cursor.current; }
constexpr int in_a_loop() {
    int sum = 0;
    for (int i = 1; i < 4; i++) {
        Cursor cursor = made(i);
        cursor.values[2] *= 10;
        sum += *cursor.current;
    }
    return sum;
}
constexpr int held(int start) {
    Holder holder(start);
    Cursor several[] = {{1, 0}, made(start)};
    return holder.cursor.is_intact() + 10 * *holder.cursor.current + 1000 * several[1].current[-1];
}

// run: inward 1 1 buffer:int:zeros=4 int:1
// gives: out: 50 120 3041 3041
__global__ void inward(int *out, int n) {
    constexpr int passed = moved_on(Cursor(1, 1)), sum = in_a_loop(), parts = held(2);
    *out++ = passed, *out++ = sum, *out++ = parts, *out++ = held(n + 1);
}

typedef int Four __attribute__((ext_vector_type(4)));
constexpr Four doubled(int first) {
    Four lanes = {first, 2, 3, 4};
    lanes = lanes + lanes;
    return lanes;
}
__device__ Four four = doubled(6);

// run: vectors 1 1 buffer:int:zeros=2
// gives: out: 12 8
__global__ void vectors(int *out) { out[0] = four.x, out[1] = four.w; }

union Either {
    const int *pointer;
    long number;
    constexpr Either(const int *pointer) : pointer(pointer) {}
    constexpr Either(long number) : number(number) {}
};
constexpr Either replaced() {
    Either either(primes);
    either = Either(12L);
    return either;
}
struct Padded {
    const int *pointer;
    char small;
    constexpr Padded(const int *pointer) : pointer(pointer), small(1) {}
};
struct Filled : Padded {
    char in_padding;
    int low : 3, high : 9;
    constexpr Filled() : Padded(primes), in_padding(2), low(-2), high(200) {}
};
constexpr Filled refilled() {
    Filled filled;
    static_cast<Padded &>(filled) = Padded(squares + 3);
    filled.high += filled.low;
    return filled;
}
constexpr Either eithers[] = {replaced(), squares + 2};
constexpr Filled filled = refilled();

// run: overlaps 1 1 buffer:int:zeros=5 int:1
// gives: out: 12 9 4 2 198
__global__ void overlaps(int *out, int n) {
    static_assert(eithers[0].number == 12 && *eithers[1].pointer == 4);
    static_assert(filled.in_padding == 2 && filled.high == 198 && *filled.pointer == 9);
    *out++ = eithers[n - 1].number, *out++ = eithers[n].pointer[n];
    const Filled *object = &filled + (n - 1);
    *out++ = object->pointer[-n], *out++ = object->in_padding, *out++ = object->high;
}

// What a kernel can change is never folded, even through a constant pointer.
__device__ int changing = 1;
constexpr int *to_changing = &changing;
constexpr int read(const int *pointer) { return *pointer; }

// run: changes 1 1 buffer:int:zeros=2 int:8
// gives: out: 8 8
__global__ void changes(int *out, int n) {
    changing = n;
    const int direct = *to_changing, called = read(to_changing);
    *out++ = direct, *out++ = called;
}

struct Named { const char *name = "ab"; int number = 1; };
constexpr Named named[2];

// run: defaults 1 1 buffer:int:zeros=2 int:1
// gives: out: 98 121
__global__ void defaults(int *out, int n) {
    constexpr const char *letters = "xyz";
    static_assert(letters[2] == 'z' && named[1].name[0] == 'a');
    *out++ = named[n].name[n], *out++ = letters[n];
}

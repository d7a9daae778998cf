// Members, constructors, operators, conversions and bases.
#define CHECK(holds) if (!(holds) && *failed == 0) *failed = __LINE__

class Vector {
    float x_, y_;

  public:
    static constexpr int size = 2;
    __device__ Vector() : Vector(0, 0) {}
    __device__ Vector(float x, float y) : x_(x), y_{y} {}
    __device__ explicit Vector(float both) { x_ = this->y_ = both; }
    __device__ static Vector unit() { return {1, 0}; }
    __device__ float &operator[](int index) { return index ? y_ : x_; }
    __device__ float operator[](int index) const { return index ? y_ : x_; }
    __device__ Vector operator-() const { return Vector(-x_, -y_); }
    __device__ Vector &operator+=(const Vector &other);
    __device__ float dot(Vector other) const;
    __device__ explicit operator bool() const { return x_ != 0 || y_ != 0; }
    friend __device__ Vector operator+(Vector a, const Vector &b) { return a += b; }
    friend __device__ bool operator==(const Vector &a, const Vector &b);
};

__device__ Vector &Vector::operator+=(const Vector &other) {
    x_ += other.x_;
    y_ += other.y_;
    return *this;
}
__device__ float Vector::dot(Vector other) const { return x_ * other[0] + y_ * other[1]; }
__device__ bool operator==(const Vector &a, const Vector &b) { return a.x_ == b.x_ && a.y_ == b.y_; }
__device__ Vector operator*(float scale, const Vector &v) { return {scale * v[0], scale * v[1]}; }

// run: vectors 1 1 buffer:int:zeros=1 buffer:float:1,2,3,4 int:1
// gives: failed: 0
__global__ void vectors(int *failed, Vector *given, int one) {
    Vector zero, both(2.0f * one), pair{3, 4}, several[3];
    CHECK(!zero && both && several[2] == zero && Vector::size == pair.size);
    CHECK(given[0] + given[1] == Vector(4, 6) && -both == -2 * Vector(1));
    CHECK((pair + Vector::unit()).dot({1, 10}) == 44);
    pair[one] = 7;
    (pair += both) += both;
    CHECK(pair[0] == 7 && pair[1] == 11 && given->dot(given[one]) == 11);
}

struct Counted {
    int copies = 0;
    mutable int reads = 0;
    Counted() = default;
    __device__ Counted(const Counted &other) : copies(other.copies + 1) {}
    __device__ Counted &operator=(const Counted &other) { copies = other.copies + 100; return *this; }
    __device__ int read() const { return ++reads; }
};
__device__ int copies_of(Counted counted) { return counted.copies; }

struct Fixed {
    int raw;
    __device__ Fixed(int whole) : raw(whole * 256) {}
    __device__ operator float() const { return raw / 256.0f; }
};
__device__ int raw_of(Fixed fixed) { return fixed.raw; }

struct Cursor {
    int *at;
    __device__ int &operator*() const { return *at; }
    __device__ Cursor &operator++() { ++at; return *this; }
    __device__ Cursor operator++(int) { return Cursor{at++}; }
    __device__ bool operator!=(Cursor other) const { return at != other.at; }
};

struct Span {
    int *first, *last;
    __device__ Cursor begin() const { return {first}; }
    __device__ Cursor end() const { return {last}; }
};

struct Handle {
    Fixed *target;
    __device__ Fixed *operator->() const { return target; }
};

struct Adder {
    int &total;
    __device__ void operator()(int x, int times = 1) const { total += x * times; }
};

struct Anchored {
    Anchored *self;
    __device__ Anchored() : self(this) {}
};

// run: objects 1 1 buffer:int:zeros=1 int:1
// gives: failed: 0
__global__ void objects(int *failed, int one) {
    const Counted first{};
    Counted second = first, third;
    third = second;
    CHECK(second.copies == 1 && third.copies == 101 && copies_of(second) == 2);
    CHECK(first.read() + first.read() == 3 && copies_of(Counted()) == 0);
    Fixed fixed = 2 * one;
    CHECK(raw_of(3) == 768 && fixed * 1.5f == 3 && Handle{&fixed}->raw == 512);
    int values[3] = {1, 2, 3}, total = 0;
    Cursor cursor{values};
    *cursor++ = 10;
    *++cursor += one;
    Adder add{total};
    for (int value : Span{values, values + 3}) add(value);
    add(100, 2);
    CHECK(total == 216);
    Anchored anchored;
    CHECK(anchored.self == &anchored);
}

struct Shape {
    enum Kind { Round, Square } kind;
    short sides;
    __device__ Shape(Kind kind, short sides) : kind(kind), sides(sides) {}
    __device__ int corners() const { return kind == Round ? 0 : sides; }
    __device__ int name() const { return 1; }
};
struct Tagged { __device__ static int tag() { return 5; } };
struct Box : Shape, Tagged {
    char colour = 'r';
    struct Size { int width, height = 2; } size{3};
    union { int bits; float weight; };
    __device__ Box() : Shape(Square, 4), weight(1) {}
    __device__ int name() const { return 10 + Shape::name(); }
};
__device__ int name_of(const Shape &shape) { return shape.name(); }

struct alignas(16) Parameters { float scale; int offsets[2]; };

// run: bases 1 1 buffer:int:zeros=1 struct:float4:2,0,0,0
// gives: failed: 0
__global__ void bases(int *failed, Parameters parameters) {
    Box box;
    Shape sliced = box, *pointer = &box;
    CHECK(box.corners() == 4 && box.name() == 11 && name_of(box) == 1 && box.tag() == 5);
    CHECK(sliced.sides == 4 && static_cast<Box *>(pointer)->colour == 'r');
    CHECK(box.size.width * box.size.height == 6 && box.bits == 0x3f800000);
    CHECK(sizeof(Box) == 20 && sizeof(Tagged) == 1 && sizeof parameters == 16 && parameters.scale == 2);
    struct Local { int x; __device__ int doubled() const { return 2 * x; } };
    CHECK(Local{4}.doubled() == 8);
}

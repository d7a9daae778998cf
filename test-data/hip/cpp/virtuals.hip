struct Plain { char tag = 't'; };
struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual int sides(int more = 0) const { return more; }
    __device__ virtual Shape *self() { return this; }
    __device__ int twice() const { return 2 * area(); }
};
struct Named {
    int made_as;
    __device__ Named() : made_as(name()) {}
    __device__ virtual int name() const { return 1; }
    __device__ virtual int operator()(int x) { return x; }
};
struct Square : Plain, Named, Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
    __device__ int sides(int more) const final { return 4 + more; }
    __device__ Square *self() override { return this; }
    __device__ int name() const { return 10 + Named::name(); }
    __device__ int operator()(int x) override { return x * side; }
};
template <int N> struct Scaled : Square {
    using Square::Square;
    __device__ int area() const override { return N * Square::area(); }
};
struct Dot : Shape {
    __device__ int area() const override;
};
__device__ int Dot::area() const { return 0; }
struct Dying {
    int *&log;
    __device__ Dying(int *&log) : log(log) {}
    __device__ virtual int which() { return 1; }
    __device__ ~Dying() { *log++ = which(); }
};
struct Heir : Dying {
    using Dying::Dying;
    __device__ int which() override { return 2; }
    __device__ ~Heir() { *log++ = which(); }
};

// run: calls 1 1 buffer:int:zeros=19 int:3
// gives: out: 22 84 0 11 1 1 14 1 3 32 16 12 1 4 90 90 2 1 0
__global__ void calls(int *out, int n) {
    Square square(n);
    Scaled<10> scaled(2);
    Dot dot;
    Shape *shapes[] = {&square, &scaled, &dot};
    for (Shape *shape : shapes) *out++ = shape->twice() + shape->sides();
    Named &named = scaled;
    *out++ = named.name(), *out++ = named.Named::name(), *out++ = named.made_as, *out++ = named(7);
    *out++ = shapes[n - 2]->self() == shapes[1], *out++ = square.self()->side;
    *out++ = sizeof(Square), *out++ = (char *)shapes[0] - (char *)&square, *out++ = &square.tag - (char *)&square;
    Named sliced = named;
    Square copy = scaled;
    *out++ = static_cast<Named &>(sliced).name(), *out++ = static_cast<Shape &>(copy).area();
    static_cast<Square &>(scaled) = square;
    *out++ = shapes[1]->area();
    int (Shape::*method)() const = n ? &Shape::area : &Shape::twice;
    *out++ = (shapes[1]->*method)();
    Heir{out};
}

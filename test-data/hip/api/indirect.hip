// Pointers to functions, and virtual functions, which only clang reads.
// targets: vulkan

struct Shape {
    int size;
    __device__ Shape(int size) : size(size) {}
    __device__ virtual ~Shape() {}
    __device__ virtual int area() const = 0;
    __device__ virtual float2 corner(float) const { return {0, 0}; }
};
struct Square : Shape {
    using Shape::Shape;
    __device__ int area() const override { return size * size; }
    __device__ float2 corner(float scale) const override { return {scale, scale * size}; }
};
struct Triangle : Shape {
    using Shape::Shape;
    __device__ int area() const override { return size * size / 2; }
};

__device__ int next(int x) { return x + 1; }
__device__ int twice(int x) { return 2 * x; }
__device__ int (*steps[3])(int) = {next, twice, nullptr};
template <class Function> __device__ int apply(Function function, int x) { return function(x); }

// run: calls 3 3 buffer:int:zeros=9
// gives: out: 8 11 22 24 20 22 8 -1 22
__global__ void calls(int *out) {
    Square square(4);
    Triangle triangle(4);
    const Shape &shape = threadIdx.x == 1 ? (Shape &)square : triangle;
    auto step = steps[threadIdx.x];
    out += 3 * threadIdx.x;
    out[0] = shape.area() + shape.corner(2).y;
    out[1] = step ? step(10) : -1;
    out[2] = apply(twice, apply(next, 10));
}

// An object that one thread makes serves all.
// run: shared 2 2 buffer:int:zeros=8
// gives: out: 9 9 _ _ _ _ _ _
__global__ void shared(int *out) {
    if (threadIdx.x == 0) new (out + 4) Square(3);
    __syncthreads();
    out[threadIdx.x] = ((Shape *)(out + 4))->area();
}

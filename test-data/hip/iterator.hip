// A texture's handle within structs, arrays, selects, loops and calls.

template <class T> struct Texels {
    hipTextureObject_t texture;
    int offset;

    __device__ T operator*() const { return tex1Dfetch<T>(texture, offset); }
    __device__ T operator[](int i) const { return tex1Dfetch<T>(texture, offset + i); }
    __device__ Texels &operator++() {
        offset++;
        return *this;
    }
};

// run: walk 1 1 struct:texture:4:r:short:5,-6,7,8/int:1 buffer:int:zeros=4 int:4
// gives: to: -6 7 8 0
extern "C" __global__ void walk(Texels<short> from, int *to, int n) {
    for (int i = 0; i < n; i++, ++from) to[i] = *from;
}

// run: choose 4 4 struct:texture:4:r:float:1,2,3,4/int:0 struct:texture:3:r:float:5,6,7/int:0 buffer:float:zeros=4
// gives: to: 5 2 7 4
extern "C" __global__ void choose(Texels<float> odd, Texels<float> even, float *to) {
    to[threadIdx.x] = (threadIdx.x & 1 ? odd : even)[threadIdx.x];
}

__device__ __noinline__ float middle(const cudaTextureObject_t *t) { return tex2D<float>(*t, 1, 1); }

// run: shared 3 3 texture:2x2:r:float:linear:1,2,3,4 texture:2x2:r:float:1,2,3,4 buffer:float:zeros=3
// gives: to: 2.5 4 -1
extern "C" __global__ void shared(cudaTextureObject_t a, cudaTextureObject_t b, float *to) {
    __shared__ cudaTextureObject_t all[3];
    if (threadIdx.x == 0) all[0] = a, all[1] = b, all[2] = 0;
    __syncthreads();
    to[threadIdx.x] = all[threadIdx.x] ? middle(all + threadIdx.x) : -1;
}

// Each handle becomes an image and a sampler.
// flags: --textures=images

struct Plane {
    hipTextureObject_t texture;
    __device__ __noinline__ float2 at(float x) const { return tex2D<float2>(texture, x, 0.5f); }
};

// run: sampled 4 4 buffer:float2:zeros=4 texture:2x1:rg:float:linear,border:2,4,6,8 float:0
// gives: out: (1,2) (4,6) (3,4) (0,0)
extern "C" __global__ void sampled(float2 *out, hipTextureObject_t t, float start) {
    Plane plane = {t};
    out[threadIdx.x] = plane.at(start + threadIdx.x);
}

// run: several 2 2 texture:2:r:int:-7,8 texture:1x1x2:r:uchar:normalized,wrap:3,4 buffer:int:zeros=2 local:8
// gives: out: 12 -4
extern "C" __global__ void several(hipTextureObject_t line, hipTextureObject_t box, int *out) {
    extern __shared__ int sums[];
    int i = threadIdx.x;
    sums[i] = tex1Dfetch<int>(line, i) + tex3D<uchar>(box, 0, 0, 1.25f + i * 0.5f);
    __syncthreads();
    out[i] = sums[1 - i];
}

// Arrays, texture objects and references, and surfaces.
#include "check.h"

texture<uchar2, 1, cudaReadModeNormalizedFloat> bytes;
static texture<float, cudaTextureType2D> picture;
surface<void, 2> canvas;

__global__ void sample(float *out, cudaTextureObject_t flat, cudaTextureObject_t layered) {
    out[0] = tex2D<float>(flat, 1.0f, 1.0f);
    out[1] = tex2D<float>(flat, 9.0f, 0.5f);
    out[2] = tex2DLayered<float>(layered, 1.0f, 0.5f, 1);
    out[3] = tex3D<float>(layered, 0.5f, 0.5f, 1.0f);
}

__global__ void sample_references(float *out) {
    out[0] = tex1Dfetch(bytes, 1).y;
    out[1] = tex2D(picture, 1.0f, 0.5f);
}

__global__ void paint(float *out, cudaSurfaceObject_t object) {
    surf2Dwrite(50.0f, object, 4, 1);
    surf2Dwrite(60.0f, canvas, 8, 0, cudaBoundaryModeZero);
    surf2Dread(out, canvas, -4, 7, cudaBoundaryModeClamp);
    out[1] = surf2Dread<float>(object, 0, 2, cudaBoundaryModeZero);
}

__global__ void paint_outside(cudaSurfaceObject_t object) { surf2Dwrite(1.0f, object, 0, 2); }

static float *device, out[4];

static void fetch() { OK(cudaMemcpy(out, device, sizeof out, cudaMemcpyDeviceToHost)); }

static cudaResourceDesc resource_of(cudaArray_t array) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    return resource;
}

int main() {
    float texels[8] = {1, 2, 3, 4, 10, 20, 30, 40};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaArray *flat, *layers;
    OK(cudaMalloc(&device, sizeof out));
    OK(cudaMallocArray(&flat, &format, 2, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpy2DToArray(flat, 0, 0, texels, 8, 8, 2, cudaMemcpyHostToDevice));
    OK(cudaMalloc3DArray(&layers, &format, make_cudaExtent(2, 2, 2), cudaArrayLayered));
    cudaMemcpy3DParms copy = {0};
    copy.srcPtr = make_cudaPitchedPtr(texels, 8, 2, 2), copy.dstArray = layers;
    copy.extent = make_cudaExtent(2, 2, 2), copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));

    cudaTextureDesc modes = {};
    modes.filterMode = cudaFilterModeLinear;
    modes.addressMode[0] = cudaAddressModeBorder;
    cudaTextureObject_t objects[2] = {0, 0};
    cudaResourceDesc resources[2] = {resource_of(flat), resource_of(layers)};
    for (int i = 0; i < 2; i++) OK(cudaCreateTextureObject(objects + i, resources + i, &modes, NULL));
    sample<<<1, 1>>>(device, objects[0], objects[1]);
    fetch();
    CHECK(out[0] == 2.5f && out[1] == 0 && out[2] == 15 && out[3] == 5.5f);

    unsigned char host[4] = {0, 0, 0, 51}, *linear;
    OK(cudaMalloc(&linear, 4));
    OK(cudaMemcpy(linear, host, 4, cudaMemcpyHostToDevice));
    OK(cudaBindTexture(0, bytes, linear, 4));
    OK(cudaBindTextureToArray(picture, flat));
    sample_references<<<1, 1>>>(device);
    fetch();
    CHECK(out[0] == 0.2f && out[1] == 2);
    picture.filterMode = cudaFilterModeLinear;
    sample_references<<<1, 1>>>(device);
    fetch();
    CHECK(out[1] == 1.5f);

    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, resources));
    OK(cudaBindSurfaceToArray(canvas, flat));
    paint<<<1, 1>>>(device, surface);
    fetch();
    CHECK(out[0] == 3 && out[1] == 0);
    OK(cudaMemcpyFromArray(out, flat, 0, 0, sizeof out, cudaMemcpyDeviceToHost));
    CHECK(out[1] == 2 && out[2] == 3 && out[3] == 50);

    format = cudaCreateChannelDesc<float3>();
    CHECK(cudaMallocArray(&layers, &format, 2) == cudaErrorInvalidChannelDescriptor);
    OK(cudaDestroyTextureObject(objects[0]));
    OK(cudaFreeArray(layers));
    paint_outside<<<1, 1>>>(surface);
    CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    return finish();
}

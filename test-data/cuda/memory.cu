// Device, pinned and pitched memory, with interior pointers, copies and fills.
#include <vector>

#include "check.h"

__global__ void count_up(int *out, int first) { out[blockIdx.x * blockDim.x + threadIdx.x] = first + blockIdx.x * blockDim.x + threadIdx.x; }

struct Node {
    Node *next;
    int value;
};

__global__ void link_up(Node *nodes) { nodes[threadIdx.x] = {threadIdx.x ? nodes + threadIdx.x - 1 : nullptr, (int)threadIdx.x}; }

__global__ void add_up(Node *last, int *sum, const int *absent) {
    for (*sum = absent ? *absent : 0; last; last = last->next) *sum += last->value;
}

static void linear() {
    int *numbers, host[8];
    OK(cudaMalloc(&numbers, sizeof host));
    CHECK((size_t)numbers % 256 == 0);
    OK(cudaMemset(numbers, 0xff, sizeof host));
    count_up<<<2, 2>>>(numbers + 3, 10);
    OK(cudaMemset((char *)numbers + 1, 0, 3));
    OK(cudaMemcpy(host, numbers, sizeof host, cudaMemcpyDeviceToHost));
    CHECK(host[0] == 255 && host[2] == -1 && host[3] == 10 && host[6] == 13 && host[7] == -1);

    // The two ends overlap.
    OK(cudaMemcpy(numbers + 4, numbers + 3, 16, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(host, numbers + 4, 16, cudaMemcpyDefault));
    CHECK(host[0] == 10 && host[1] == 11 && host[3] == 13);

    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, numbers + 1));
    CHECK(attributes.type == cudaMemoryTypeDevice && attributes.devicePointer == numbers + 1);
    OK(cudaPointerGetAttributes(&attributes, host));
    CHECK(attributes.type == cudaMemoryTypeUnregistered);
    OK(cudaFree(numbers));
}

static void pointers_in_memory() {
    Node *nodes;
    int *sum, result;
    OK(cudaMalloc(&nodes, 5 * sizeof(Node)));
    OK(cudaMalloc(&sum, 4));
    link_up<<<1, 5>>>(nodes);
    add_up<<<1, 1>>>(nodes + 4, sum, nullptr);
    OK(cudaMemcpy(&result, sum, 4, cudaMemcpyDeviceToHost));
    CHECK(result == 10);
}

static void pinned() {
    int *host, *mapped, *device;
    OK(cudaHostAlloc(&host, 16, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&mapped, host + 2, 0));
    count_up<<<1, 2>>>(host, 5);
    count_up<<<1, 2>>>(mapped, 7);
    OK(cudaDeviceSynchronize());
    CHECK(host[0] == 5 && host[3] == 8);

    OK(cudaMalloc(&device, 16));
    count_up<<<1, 4>>>(device, 20);
    OK(cudaMemcpyAsync(host, device, 16, cudaMemcpyDeviceToHost));
    OK(cudaStreamSynchronize(0));
    CHECK(host[3] == 23);
    OK(cudaFreeHost(host));

    int own[4];
    OK(cudaHostRegister(own, sizeof own, 0));
    CHECK(cudaHostRegister(own + 1, 4, 0) == cudaErrorHostMemoryAlreadyRegistered);
    OK(cudaHostUnregister(own));
}

static void pitched() {
    char rows[3][5] = {"abcd", "efgh", "ijkl"}, back[2][3] = {}, *device;
    size_t pitch;
    OK(cudaMallocPitch(&device, &pitch, 5, 3));
    OK(cudaMemcpy2D(device, pitch, rows, 5, 5, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(device + 2, pitch, '-', 1, 3));
    OK(cudaMemcpy2D(back, 3, device + pitch + 1, pitch, 2, 2, cudaMemcpyDeviceToHost));
    CHECK(!strcmp(back[0], "f-") && !strcmp(back[1], "j-"));

    cudaPitchedPtr cube;
    char cells[9] = "ABCDEFGH", column[3] = {};
    OK(cudaMalloc3D(&cube, make_cudaExtent(2, 2, 2)));
    cudaMemcpy3DParms in = {0}, out = {0};
    in.srcPtr = make_cudaPitchedPtr(cells, 2, 2, 2), in.dstPtr = cube, in.extent = make_cudaExtent(2, 2, 2);
    in.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&in));
    out.srcPtr = cube, out.srcPos = make_cudaPos(1, 1, 0), out.dstPtr = make_cudaPitchedPtr(column, 1, 1, 1);
    out.extent = make_cudaExtent(1, 1, 2), out.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&out));
    CHECK(!strcmp(column, "DH"));
}

// Vulkan promises only 65,535 blocks along an axis.
static void long_grid() {
    std::vector<int> host(70000);
    int *device;
    OK(cudaMalloc(&device, 4 * host.size()));
    count_up<<<host.size(), 1>>>(device, 0);
    OK(cudaMemcpy(host.data(), device, 4 * host.size(), cudaMemcpyDeviceToHost));
    CHECK(host[65535] == 65535 && host[69999] == 69999);
}

int main() {
    linear();
    pointers_in_memory();
    pinned();
    pitched();
    long_grid();
    return finish();
}

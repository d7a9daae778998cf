// What `cargo xtask bench --cuda` times. It does just what that command's OpenCL host does.
#include <stdio.h>
#include <time.h>

__global__ void k(unsigned *p, unsigned n) {}

static double seconds(clockid_t clock) {
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

struct Cost {
    double elapsed, cpu;
};

static Cost batches(unsigned *buffer, int count, int size) {
    double start = seconds(CLOCK_MONOTONIC), cpu_start = seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (int batch = 0; batch < count; batch++) {
        for (int launch = 0; launch < size; launch++) k<<<1, 1>>>(buffer, 0);
        cudaDeviceSynchronize();
    }
    return {(seconds(CLOCK_MONOTONIC) - start) / count, (seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) / count};
}

int main() {
    unsigned *buffer;
    cudaMalloc(&buffer, 256);
    batches(buffer, 100, 1);
    Cost single = batches(buffer, 2000, 1), queued = batches(buffer, 1, 10000);
    printf("figures: [%f, %f, %f, %f]\n", single.elapsed * 1e6, single.cpu * 1e6, queued.elapsed * 1e3, queued.cpu * 1e3);
    return cudaGetLastError();
}

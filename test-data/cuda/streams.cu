// Streams, events and callbacks, from several threads.
#include <atomic>
#include <thread>
#include <vector>

#include "check.h"

__global__ void add(int *sum, int value) { atomicAdd(sum, value); }

static std::atomic<bool> is_open;

static void wait_until_open(void *) {
    while (!is_open) std::this_thread::yield();
}

int main() {
    cudaStream_t first, second;
    cudaEvent_t start, end, untimed;
    int *sum, *seen;
    float milliseconds;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    OK(cudaMalloc(&sum, 4));
    OK(cudaMallocHost(&seen, 8));
    OK(cudaMemsetAsync(sum, 0, 4, first));
    CHECK(cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorInvalidResourceHandle);
    CHECK(cudaGetLastError() == cudaErrorInvalidResourceHandle);

    OK(cudaEventRecord(start, first));
    OK(cudaLaunchHostFunc(first, wait_until_open, nullptr));
    add<<<1, 3, 0, first>>>(sum, 2);
    OK(cudaEventRecord(end, first));
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    OK(cudaMemcpyAsync(seen, sum, 4, cudaMemcpyDeviceToHost, second));
    OK(cudaStreamAddCallback(second, [](cudaStream_t, cudaError_t, void *data) { ((int *)data)[1] = *(int *)data; }, seen, 0));
    CHECK(cudaStreamQuery(second) == cudaErrorNotReady && cudaEventQuery(end) == cudaErrorNotReady);
    CHECK(cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorNotReady);
    OK(cudaGetLastError());
    CHECK(cudaEventElapsedTime(&milliseconds, end, untimed) == cudaErrorInvalidResourceHandle);
    CHECK(cudaGetLastError() == cudaErrorInvalidResourceHandle);
    is_open = true;
    OK(cudaStreamSynchronize(second));
    CHECK(seen[1] == 6);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    CHECK(milliseconds > 0);
    OK(cudaEventRecord(end));
    OK(cudaDeviceSynchronize());
    OK(cudaEventQuery(end));

    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++) {
        threads.emplace_back([=] {
            for (int round = 0; round < 50; round++) add<<<2, 2, 0, i % 2 ? first : second>>>(sum, 1);
        });
    }
    for (auto &thread : threads) thread.join();
    OK(cudaMemcpy(seen, sum, 4, cudaMemcpyDeviceToHost));
    CHECK(*seen == 806);

    OK(cudaStreamDestroy(first));
    OK(cudaEventDestroy(start));
    CHECK(cudaStreamSynchronize(first) == cudaErrorInvalidResourceHandle);
    CHECK(cudaEventRecord(start) == cudaErrorInvalidResourceHandle);
    return finish();
}

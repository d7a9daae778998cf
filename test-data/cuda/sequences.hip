// Random calls, valid and not, from several threads that share a stream. The arguments are the first seed
// and the end.
//
// Each thread has allocations of its own, and a model of their bytes. It puts its commands in one order,
// through events where a stream does not, so the model holds however the threads interleave.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <random>
#include <thread>
#include <vector>

using Bytes = std::vector<unsigned char>;

constexpr int THREADS = 4, STEPS = 200, MOST_BYTES = 3000, PATIENCE_SECONDS = 300;

static unsigned seed;
static hipStream_t shared_stream;
static std::atomic<unsigned> launches;

#define CHECK(...) \
    ((__VA_ARGS__) ? (void)0 : (fprintf(stderr, "seed %u, line %d: %s\n", seed, __LINE__, #__VA_ARGS__), _exit(1)))
// An error is also kept for the thread that made it, and for no other.
#define GIVES(expected, ...) CHECK((__VA_ARGS__) == (expected) && hipGetLastError() == (expected))
#define OK(...) GIVES(hipSuccess, __VA_ARGS__)

// Only launches on the shared stream touch it, so that stream's order keeps any from being lost.
__device__ unsigned total;

__global__ void count() { total += 1; }

__global__ void mix(unsigned char *to, const unsigned char *from, unsigned size, unsigned char step) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) to[i] = to[i] * 3 + (from ? from[i] : 7) + step;
}

struct Allocation {
    unsigned char *start;
    bool is_pinned;
    // What it will hold once the commands so far have run.
    Bytes model;
};

struct Part {
    unsigned char *pointer, *model;
    size_t size;
    const Allocation *whole;
};

class Caller {
    std::mt19937 random;
    std::deque<Allocation> allocations;
    hipStream_t own_stream, last_stream = nullptr;
    hipEvent_t link;
    unsigned calls_given = 0;
    std::atomic<unsigned> calls_made{0};

    size_t below(size_t end) { return random() % end; }

    Bytes noise(size_t size) {
        Bytes bytes(size);
        for (auto &byte : bytes) byte = random();
        return bytes;
    }

    Part part() {
        Allocation &whole = allocations[below(allocations.size())];
        size_t offset = below(2) ? 0 : below(whole.model.size());
        return {whole.start + offset, &whole.model[offset], 1 + below(whole.model.size() - offset), &whole};
    }

    // Any stream, made to follow the thread's earlier commands.
    hipStream_t stream() {
        hipStream_t choices[] = {own_stream, shared_stream, nullptr, hipStreamPerThread}, next = choices[below(4)];
        if (next != last_stream) {
            OK(hipEventRecord(link, last_stream));
            OK(hipStreamWaitEvent(next, link, 0));
        }
        return last_stream = next;
    }

    // In any of the ways to wait. The host then sees the results in pinned memory.
    void wait() {
        hipError_t status;
        switch (below(5)) {
        case 0: OK(hipDeviceSynchronize()); break;
        case 1: OK(hipStreamSynchronize(last_stream)); break;
        case 2:
            while ((status = hipStreamQuery(last_stream)) == hipErrorNotReady) std::this_thread::yield();
            OK(status);
            break;
        default:
            OK(hipEventRecord(link, last_stream));
            OK(hipEventSynchronize(link));
        }
        OK(hipEventQuery(link));
        CHECK(calls_made == calls_given);
        for (auto &it : allocations) CHECK(!it.is_pinned || std::equal(it.model.begin(), it.model.end(), it.start));
    }

    void allocate() {
        Allocation it{nullptr, below(3) == 0, noise(1 + below(MOST_BYTES))};
        OK(it.is_pinned ? hipHostMalloc(&it.start, it.model.size()) : hipMalloc(&it.start, it.model.size()));
        CHECK((size_t)it.start % 256 == 0);
        OK(hipMemcpyAsync(it.start, it.model.data(), it.model.size(), hipMemcpyDefault, stream()));
        allocations.push_back(std::move(it));
        if (allocations.back().is_pinned) wait();
    }

    // Commands on it may still be waiting.
    void free_oldest() {
        Allocation &it = allocations.front();
        OK(it.is_pinned ? hipHostFree(it.start) : hipFree(it.start));
        allocations.pop_front();
    }

    void write() {
        Part to = part();
        Bytes bytes = noise(to.size);
        auto direction = to.whole->is_pinned || below(2) ? hipMemcpyDefault : hipMemcpyHostToDevice;
        OK(hipMemcpyAsync(to.pointer, bytes.data(), to.size, direction, stream()));
        memcpy(to.model, bytes.data(), to.size);
    }

    void read(Part from) {
        Bytes bytes(from.size);
        OK(hipMemcpyAsync(bytes.data(), from.pointer, from.size, hipMemcpyDefault, stream()));
        wait();
        CHECK(std::equal(bytes.begin(), bytes.end(), from.model));
    }

    void copy_rows() {
        Part from = part(), to = part();
        if (from.whole == to.whole) return;
        size_t size = std::min(from.size, to.size), rows = 1 + below(std::min<size_t>(size, 4));
        size_t width = 1 + below(size / rows), from_pitch = from.size / rows, to_pitch = to.size / rows;
        OK(hipMemcpy2DAsync(to.pointer, to_pitch, from.pointer, from_pitch, width, rows, hipMemcpyDefault, stream()));
        for (size_t row = 0; row < rows; row++) memcpy(to.model + row * to_pitch, from.model + row * from_pitch, width);
    }

    void fill() {
        Part to = part();
        int byte = random();
        OK(hipMemsetAsync(to.pointer, byte, to.size, stream()));
        memset(to.model, byte, to.size);
    }

    // The kernel's source is null, its target, or in another allocation.
    void launch() {
        Part to = part(), from = part();
        if (from.whole == to.whole) from = below(2) ? to : Part{nullptr, nullptr, to.size, nullptr};
        unsigned size = std::min(from.size, to.size), threads = below(2) ? 32 : 100;
        unsigned char step = random();
        mix<<<(size + threads - 1) / threads, threads, 0, stream()>>>(to.pointer, from.pointer, size, step);
        OK(hipPeekAtLastError());
        for (unsigned i = 0; i < size; i++) to.model[i] = to.model[i] * 3 + (from.model ? from.model[i] : 7) + step;
    }

    void call_back() {
        calls_given++;
        OK(hipLaunchHostFunc(stream(), [](void *made) { ++*(std::atomic<unsigned> *)made; }, &calls_made));
    }

    void create_stream_and_event() {
        OK(hipStreamCreateWithFlags(&own_stream, below(2) ? hipStreamNonBlocking : hipStreamDefault));
        OK(hipEventCreateWithFlags(&link, below(2) ? hipEventDisableTiming : hipEventDefault));
    }

    // Commands on the old stream may still be waiting. Its handle is then an error.
    void replace_stream_and_event() {
        hipStream_t old_stream = own_stream;
        hipEvent_t old_event = link;
        create_stream_and_event();
        stream();
        OK(hipStreamDestroy(old_stream));
        OK(hipEventDestroy(old_event));
        Part to = part();
        GIVES(hipErrorInvalidHandle, hipMemsetAsync(to.pointer, 0, to.size, old_stream));
        GIVES(hipErrorInvalidHandle, hipEventRecord(old_event, own_stream));
    }

    // Each has one mistake, and must change nothing.
    void make_a_mistake() {
        Part it = part();
        size_t too_many = it.whole->start + it.whole->model.size() - it.pointer + 1;
        Bytes bytes(MOST_BYTES + 1);
        void *pointer;
        float milliseconds;
        switch (below(14)) {
        case 0: GIVES(hipErrorInvalidValue, hipMemset(it.pointer, 0, too_many)); break;
        case 1: GIVES(hipErrorInvalidValue, hipMemset(it.pointer, 0, (size_t)-1)); break;
        case 2: GIVES(hipErrorInvalidValue, hipMemcpy(it.pointer, bytes.data(), too_many, hipMemcpyDefault)); break;
        case 3: GIVES(hipErrorInvalidValue, hipMemcpy(it.pointer, nullptr, 1, hipMemcpyDefault)); break;
        case 4: GIVES(hipErrorInvalidMemcpyDirection, hipMemcpy(it.pointer, bytes.data(), 1, (hipMemcpyKind)7)); break;
        case 5: GIVES(hipErrorInvalidPitchValue, hipMemcpy2D(it.pointer, 1, bytes.data(), 4, 2, 2, hipMemcpyDefault)); break;
        case 6: GIVES(hipErrorInvalidValue, hipFree(it.whole->start + 1)); break;
        case 7: GIVES(hipErrorOutOfMemory, hipMalloc(&pointer, (size_t)-1 - below(300))); break;
        case 8: GIVES(hipErrorInvalidDevice, hipSetDevice(1)); break;
        case 9: GIVES(hipErrorInvalidValue, hipMemcpyToSymbol(HIP_SYMBOL(total), bytes.data(), 4, 1)); break;
        case 10: GIVES(hipErrorInvalidHandle, hipEventElapsedTime(&milliseconds, link, nullptr)); break;
        case 11: GIVES(hipErrorInvalidHandle, hipStreamSynchronize((hipStream_t)link)); break;
        default:
            mix<<<1, below(2) ? 0 : 1 << 20, 0, stream()>>>(it.pointer, nullptr, it.size, 1);
            GIVES(hipErrorInvalidConfiguration, hipPeekAtLastError());
        }
    }

    void step() {
        switch (allocations.empty() ? 0 : below(16)) {
        case 0: case 1: allocate(); break;
        case 2: free_oldest(); break;
        case 3: write(); break;
        case 4: read(part()); break;
        case 5: copy_rows(); break;
        case 6: fill(); break;
        case 7: case 8: launch(); break;
        case 9: count<<<1, 1, 0, shared_stream>>>(), launches++; break;
        case 10: call_back(); break;
        case 11: replace_stream_and_event(); break;
        case 12: case 13: wait(); break;
        default: make_a_mistake();
        }
    }

  public:
    explicit Caller(unsigned seed) : random(seed) {}

    void run() {
        create_stream_and_event();
        for (int i = 0; i < STEPS; i++) step();
        for (auto &it : allocations) read({it.start, it.model.data(), it.model.size(), &it});
        wait();
        while (!allocations.empty()) free_oldest();
        OK(hipStreamDestroy(own_stream));
        OK(hipEventDestroy(link));
    }
};

int main(int count, char **arguments) {
    CHECK(count == 3);
    unsigned first = atoi(arguments[1]), end = atoi(arguments[2]), counted;
    OK(hipStreamCreate(&shared_stream));
    for (seed = first; seed < end; seed++) {
        // A hang then ends the program.
        alarm(PATIENCE_SECONDS);
        std::vector<std::thread> threads;
        for (int i = 0; i < THREADS; i++) threads.emplace_back([i] { Caller(seed * THREADS + i).run(); });
        for (auto &thread : threads) thread.join();
        OK(hipMemcpyFromSymbol(&counted, HIP_SYMBOL(total), sizeof counted));
        CHECK(counted == launches);
    }
    printf("%u seeds\n", end - first);
}

// The names that only one of the two APIs has. It is included with HIP's prefix in force.

#define hipErrorMemoryAllocation hipErrorOutOfMemory
#define hipErrorInitializationError hipErrorNotInitialized
#define hipErrorInvalidResourceHandle hipErrorInvalidHandle

typedef void *hipDeviceptr_t;

enum {
    hipHostMallocDefault = 0,
    hipHostMallocPortable = 1,
    hipHostMallocMapped = 2,
    hipHostMallocWriteCombined = 4,
    hipHostMallocCoherent = 1 << 30,
    hipHostMallocNonCoherent = 1 << 29
};

__API_CALL(Init)(unsigned flags) { return hipSetDevice(0); }
__API_CALL(HostMalloc)(void **pointer, size_t bytes, unsigned flags __API_DEFAULT(0)) {
    return hipHostAlloc(pointer, bytes, flags);
}
__API_CALL(HostFree)(void *pointer) { return hipFreeHost(pointer); }
__API_CALL(MemcpyWithStream)(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    __API_TRY(hipMemcpyAsync(to, from, bytes, kind, stream));
    return hipStreamSynchronize(stream);
}

__API_COPY(MemcpyHtoD, (void *to, const void *from, size_t bytes),
    return __API_COPY_BYTES(to, from, bytes, hipMemcpyHostToDevice);
)
__API_COPY(MemcpyDtoH, (void *to, const void *from, size_t bytes),
    return __API_COPY_BYTES(to, from, bytes, hipMemcpyDeviceToHost);
)
__API_COPY(MemcpyDtoD, (void *to, const void *from, size_t bytes),
    return __API_COPY_BYTES(to, from, bytes, hipMemcpyDeviceToDevice);
)

#define __API_FILL_WITH(name, Value)                                                                      \
    __API_COPY(name, (void *to, Value value, size_t count),                                               \
        size_t bytes = count * sizeof value;                                                              \
        return __API_FILL(querk_rows_at(to, bytes, 1), value, sizeof value, querk_extent_of(bytes, 1, 1)); \
    )
__API_FILL_WITH(MemsetD8, unsigned char)
__API_FILL_WITH(MemsetD16, unsigned short)
__API_FILL_WITH(MemsetD32, int)

#define HIP_SYMBOL(symbol) symbol

#ifdef __cplusplus
template <class Element> __API_CALL(HostMalloc)(Element **pointer, size_t bytes, unsigned flags = 0) {
    return hipHostAlloc((void **)pointer, bytes, flags);
}

// clang turns `<<<>>>` into a call of one of these.
extern "C" hipError_t hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = 0);
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);

#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...) \
    do { kernel<<<(grid), (block), (bytes), (stream)>>>(__VA_ARGS__); } while (0)

// CUDA's driver API.
typedef struct querk_absent *CUdevice __API_LACKED("driver API");
typedef struct querk_absent *CUcontext __API_LACKED("driver API");
typedef struct querk_absent *CUmodule __API_LACKED("driver API");
typedef struct querk_absent *CUresult __API_LACKED("driver API");
__API_LACKED("driver API") int cuInit(unsigned);
#else
typedef enum cudaError cudaError;
#endif

// Launching through the API, a kernel's attributes, and occupancy.

typedef struct __API(FuncAttributes) {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA;
    int maxDynamicSharedSizeBytes, preferredShmemCarveout;
} __API(FuncAttributes);

typedef enum __API(FuncAttribute) {
    __API(FuncAttributeMaxDynamicSharedMemorySize) = 8,
    __API(FuncAttributePreferredSharedMemoryCarveout) = 9
} __API(FuncAttribute);

enum {
    __API(SharedmemCarveoutDefault) = -1,
    __API(SharedmemCarveoutMaxL1) = 0,
    __API(SharedmemCarveoutMaxShared) = 100,
    __API(OccupancyDefault) = 0
};

// The library has this one under both names, since clang's own code calls it.
#ifdef __cplusplus
extern "C"
#endif
__API(Error_t) __API(LaunchKernel)(const void *kernel, dim3 blocks, dim3 threads, void **arguments,
                                   size_t shared_bytes __API_DEFAULT(0), __API(Stream_t) stream __API_DEFAULT(0));

__API_CALL(FuncGetAttributes)(__API(FuncAttributes) *attributes, const void *kernel) {
    struct querk_device device;
    __API_REQUIRE(attributes, ErrorInvalidValue);
    memset(attributes, 0, sizeof *attributes);
    __API_TRY(querk_describe_device(&device));
    __API_TRY(querk_describe_kernel(&attributes->sharedSizeBytes, &attributes->localSizeBytes, kernel));
    attributes->maxThreadsPerBlock = device.block_threads;
    attributes->maxDynamicSharedSizeBytes = device.shared_bytes - (int)attributes->sharedSizeBytes;
    attributes->ptxVersion = attributes->binaryVersion = __QUERK_ARCH__ / 10;
    attributes->preferredShmemCarveout = __API(SharedmemCarveoutDefault);
    // Vulkan does not tell. Programs divide by this.
    attributes->numRegs = 32;
    return __API(Success);
}

// A launch may have all the device's shared memory without asking.
__API_CALL(FuncSetAttribute)(const void *kernel, __API(FuncAttribute) attribute, int value) {
    __API(FuncAttributes) attributes;
    __API_TRY(__API(FuncGetAttributes)(&attributes, kernel));
    int is_size = attribute == __API(FuncAttributeMaxDynamicSharedMemorySize);
    __API_REQUIRE(!is_size || value <= attributes.maxDynamicSharedSizeBytes, ErrorInvalidValue);
    return __API(Success);
}

__API_CALL(FuncSetCacheConfig)(const void *kernel, __API_PICK(FuncCache, FuncCache_t) wish) { return __API(Success); }
__API_CALL(FuncSetSharedMemConfig)(const void *kernel, __API(SharedMemConfig) wish) { return __API(Success); }

// Blocks that wait for each other rely on this, so it errs on the low side.
__API_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks, const void *kernel, int threads, size_t dynamic_bytes) {
    struct querk_device device;
    size_t shared_bytes, private_bytes;
    __API_REQUIRE(blocks && threads > 0, ErrorInvalidValue);
    __API_TRY(querk_describe_device(&device));
    __API_TRY(querk_describe_kernel(&shared_bytes, &private_bytes, kernel));
    int by_threads = device.block_threads / threads;
    int by_memory = (int)(device.shared_bytes / querk_at_least_one(shared_bytes + dynamic_bytes));
    *blocks = by_threads < by_memory ? by_threads : by_memory;
    if (*blocks > device.resident_blocks) *blocks = device.resident_blocks;
    return __API(Success);
}

__API_CALL(OccupancyMaxPotentialBlockSize)(int *blocks, int *threads, const void *kernel,
                                           size_t dynamic_bytes __API_DEFAULT(0), int most_threads __API_DEFAULT(0)) {
    struct querk_device device;
    __API_REQUIRE(blocks && threads, ErrorInvalidValue);
    __API_TRY(querk_describe_device(&device));
    // This size leaves every GPU registers enough.
    *threads = device.block_threads < 256 ? device.block_threads : 256;
    if (most_threads > 0 && most_threads < *threads) *threads = most_threads;
    __API_TRY(__API(OccupancyMaxActiveBlocksPerMultiprocessor)(blocks, kernel, *threads, dynamic_bytes));
    *blocks *= device.multiprocessors;
    return __API(Success);
}

#ifdef __cplusplus
// In C++ a kernel is given as it is.
template <class Kernel>
__API_CALL(LaunchKernel)(Kernel *kernel, dim3 blocks, dim3 threads, void **arguments, size_t shared_bytes = 0,
                         __API(Stream_t) stream = 0) {
    return __API(LaunchKernel)((const void *)kernel, blocks, threads, arguments, shared_bytes, stream);
}
template <class Kernel> __API_CALL(FuncGetAttributes)(__API(FuncAttributes) *attributes, Kernel *kernel) {
    return __API(FuncGetAttributes)(attributes, (const void *)kernel);
}
template <class Kernel> __API_CALL(FuncSetAttribute)(Kernel *kernel, __API(FuncAttribute) attribute, int value) {
    return __API(FuncSetAttribute)((const void *)kernel, attribute, value);
}
template <class Kernel> __API_CALL(FuncSetCacheConfig)(Kernel *kernel, __API_PICK(FuncCache, FuncCache_t) wish) {
    return __API(Success);
}
template <class Kernel> __API_CALL(FuncSetSharedMemConfig)(Kernel *kernel, __API(SharedMemConfig) wish) {
    return __API(Success);
}
template <class Kernel>
__API_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks, Kernel *kernel, int threads, size_t dynamic_bytes) {
    return __API(OccupancyMaxActiveBlocksPerMultiprocessor)(blocks, (const void *)kernel, threads, dynamic_bytes);
}
template <class Kernel>
__API_CALL(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int *blocks, Kernel *kernel, int threads,
                                                               size_t dynamic_bytes, unsigned flags) {
    return __API(OccupancyMaxActiveBlocksPerMultiprocessor)(blocks, (const void *)kernel, threads, dynamic_bytes);
}
template <class Kernel>
__API_CALL(OccupancyMaxPotentialBlockSize)(int *blocks, int *threads, Kernel *kernel, size_t dynamic_bytes = 0,
                                           int most_threads = 0) {
    return __API(OccupancyMaxPotentialBlockSize)(blocks, threads, (const void *)kernel, dynamic_bytes, most_threads);
}
#endif

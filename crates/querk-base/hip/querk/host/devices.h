// The one device, and its properties.

#ifndef __API_ATTRIBUTES
// Each is a field of the properties, its names as an attribute, and its value for the `device`. Vulkan
// does not tell a device's clocks, bus, caches or registers, so those are round numbers.
#define __API_ATTRIBUTES(X)                                                                                   \
    X(maxThreadsPerBlock, MaxThreadsPerBlock, MaxThreadsPerBlock, device.block_threads)                       \
    X(maxThreadsDim[0], MaxBlockDimX, MaxBlockDimX, device.block_size[0])                                     \
    X(maxThreadsDim[1], MaxBlockDimY, MaxBlockDimY, device.block_size[1])                                     \
    X(maxThreadsDim[2], MaxBlockDimZ, MaxBlockDimZ, device.block_size[2])                                     \
    X(maxGridSize[0], MaxGridDimX, MaxGridDimX, 0x7fffffff)                                                   \
    X(maxGridSize[1], MaxGridDimY, MaxGridDimY, 65535)                                                        \
    X(maxGridSize[2], MaxGridDimZ, MaxGridDimZ, 65535)                                                        \
    X(sharedMemPerBlock, MaxSharedMemoryPerBlock, MaxSharedMemoryPerBlock, device.shared_bytes)               \
    X(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, SharedMemPerBlockOptin, device.shared_bytes)      \
    X(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, MaxSharedMemoryPerMultiprocessor,         \
      device.shared_bytes)                                                                                    \
    X(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock, ReservedSharedMemPerBlock, 0)                  \
    X(totalConstMem, TotalConstantMemory, TotalConstantMemory, 65536)                                         \
    X(warpSize, WarpSize, WarpSize, 32)                                                                       \
    X(memPitch, MaxPitch, MaxPitch, 0x7fffffff)                                                               \
    X(regsPerBlock, MaxRegistersPerBlock, MaxRegistersPerBlock, 65536)                                        \
    X(regsPerMultiprocessor, MaxRegistersPerMultiprocessor, MaxRegistersPerMultiprocessor, 65536)             \
    X(clockRate, ClockRate, ClockRate, 1000000)                                                               \
    X(memoryClockRate, MemoryClockRate, MemoryClockRate, 1000000)                                             \
    X(memoryBusWidth, GlobalMemoryBusWidth, MemoryBusWidth, 128)                                              \
    X(l2CacheSize, L2CacheSize, L2CacheSize, 1 << 20)                                                         \
    X(major, ComputeCapabilityMajor, ComputeCapabilityMajor, __QUERK_ARCH__ / 100)                            \
    X(minor, ComputeCapabilityMinor, ComputeCapabilityMinor, __QUERK_ARCH__ / 10 % 10)                        \
    X(multiProcessorCount, MultiProcessorCount, MultiprocessorCount, device.multiprocessors)                  \
    X(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor,                  \
      device.block_threads)                                                                                   \
    X(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, MaxBlocksPerMultiProcessor,                     \
      device.resident_blocks)                                                                                 \
    X(textureAlignment, TextureAlignment, TextureAlignment, 256)                                              \
    X(texturePitchAlignment, TexturePitchAlignment, TexturePitchAlignment, 32)                                \
    X(surfaceAlignment, SurfaceAlignment, SurfaceAlignment, 256)                                              \
    X(maxTexture1D, MaxTexture1DWidth, MaxTexture1DWidth, 1 << 30)                                            \
    X(maxTexture1DLinear, MaxTexture1DLinearWidth, MaxTexture1DLinear, 1 << 30)                               \
    X(maxTexture2D[0], MaxTexture2DWidth, MaxTexture2DWidth, 1 << 17)                                         \
    X(maxTexture2D[1], MaxTexture2DHeight, MaxTexture2DHeight, 1 << 17)                                       \
    X(maxTexture3D[0], MaxTexture3DWidth, MaxTexture3DWidth, 1 << 14)                                         \
    X(maxTexture3D[1], MaxTexture3DHeight, MaxTexture3DHeight, 1 << 14)                                       \
    X(maxTexture3D[2], MaxTexture3DDepth, MaxTexture3DDepth, 1 << 14)                                         \
    X(integrated, Integrated, Integrated, device.is_integrated)                                               \
    X(canMapHostMemory, CanMapHostMemory, CanMapHostMemory, 1)                                                \
    X(unifiedAddressing, UnifiedAddressing, UnifiedAddressing, device.has_managed_memory)                     \
    X(managedMemory, ManagedMemory, ManagedMemory, device.has_managed_memory)                                 \
    X(concurrentManagedAccess, ConcurrentManagedAccess, ConcurrentManagedAccess, device.has_managed_memory)   \
    X(pageableMemoryAccess, PageableMemoryAccess, PageableMemoryAccess, 0)                                    \
    X(hostNativeAtomicSupported, HostNativeAtomicSupported, HostNativeAtomicSupported, 0)                     \
    X(hostRegisterSupported, HostRegisterSupported, HostRegisterSupported, 1)                                 \
    X(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem,                                   \
      CanUseHostPointerForRegisteredMem, 0)                                                                   \
    X(memoryPoolsSupported, MemoryPoolsSupported, MemoryPoolsSupported, 0)                                    \
    X(computeMode, ComputeMode, ComputeMode, 0)                                                               \
    X(concurrentKernels, ConcurrentKernels, ConcurrentKernels, 0)                                             \
    X(deviceOverlap, GpuOverlap, DeviceOverlap, 0)                                                            \
    X(asyncEngineCount, AsyncEngineCount, AsyncEngineCount, 0)                                                \
    X(streamPrioritiesSupported, StreamPrioritiesSupported, StreamPrioritiesSupported, 0)                     \
    X(computePreemptionSupported, ComputePreemptionSupported, ComputePreemptionSupported, 0)                  \
    X(cooperativeLaunch, CooperativeLaunch, CooperativeLaunch, 0)                                             \
    X(cooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch, 0)            \
    X(kernelExecTimeoutEnabled, KernelExecTimeout, KernelExecTimeout, 0)                                      \
    X(globalL1CacheSupported, GlobalL1CacheSupported, GlobalL1CacheSupported, 1)                              \
    X(localL1CacheSupported, LocalL1CacheSupported, LocalL1CacheSupported, 1)                                 \
    X(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio, 2) \
    X(ECCEnabled, EccEnabled, EccEnabled, 0)                                                                  \
    X(tccDriver, TccDriver, TccDriver, 0)                                                                     \
    X(isMultiGpuBoard, IsMultiGpuBoard, IsMultiGpuBoard, 0)                                                   \
    X(pciBusID, PciBusId, PciBusId, 0)                                                                        \
    X(pciDeviceID, PciDeviceId, PciDeviceId, 0)                                                               \
    X(pciDomainID, PciDomainId, PciDomainID, 0)

#define __API_ATTRIBUTE(cuda, hip) __API_PICK(DevAttr##cuda, DeviceAttribute##hip)
#define __API_ATTRIBUTE_NAME(field, cuda, hip, value) __API_ATTRIBUTE(cuda, hip),
#define __API_ATTRIBUTE_CASE(field, cuda, hip, value) case __API_ATTRIBUTE(cuda, hip): *answer = value; break;
#define __API_ATTRIBUTE_FIELD(field, cuda, hip, value) properties->field = value;
#endif

typedef enum __API_PICK(DeviceAttr, DeviceAttribute_t) {
    __API_ATTRIBUTES(__API_ATTRIBUTE_NAME)
} __API_PICK(DeviceAttr, DeviceAttribute_t);

typedef struct __API_PICK(DeviceProp, DeviceProp_t) {
    char name[256], gcnArchName[256];
    struct { char bytes[16]; } uuid;
    size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, texturePitchAlignment, surfaceAlignment;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, reservedSharedMemPerBlock;
    size_t maxSharedMemoryPerMultiProcessor;
    int major, minor, gcnArch, asicRevision, warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    int multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int regsPerBlock, regsPerMultiprocessor, clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3];
    int integrated, canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess;
    int pageableMemoryAccess, hostNativeAtomicSupported, hostRegisterSupported;
    int canUseHostPointerForRegisteredMem, memoryPoolsSupported, computeMode, concurrentKernels, deviceOverlap;
    int asyncEngineCount, streamPrioritiesSupported, computePreemptionSupported, cooperativeLaunch;
    int cooperativeMultiDeviceLaunch, kernelExecTimeoutEnabled, globalL1CacheSupported, localL1CacheSupported;
    int singleToDoublePrecisionPerfRatio, ECCEnabled, tccDriver, isMultiGpuBoard;
    int pciBusID, pciDeviceID, pciDomainID;
} __API_PICK(DeviceProp, DeviceProp_t);

enum __API(ComputeMode) {
    __API(ComputeModeDefault),
    __API(ComputeModeExclusive),
    __API(ComputeModeProhibited),
    __API(ComputeModeExclusiveProcess)
};

enum {
    __API(DeviceScheduleAuto) = 0,
    __API(DeviceScheduleSpin) = 1,
    __API(DeviceScheduleYield) = 2,
    __API(DeviceScheduleBlockingSync) = 4,
    __API(DeviceBlockingSync) = 4,
    __API(DeviceMapHost) = 8,
    __API(DeviceLmemResizeToMax) = 16,
    __API(CpuDeviceId) = -1,
    __API(InvalidDeviceId) = -2
};

__API_CALL(GetDeviceCount)(int *count) {
    __API_REQUIRE(count, ErrorInvalidValue);
    int status = querk_find_device();
    *count = status == 0;
    return __API_STATUS(status);
}

__API_CALL(SetDevice)(int ordinal) {
    __API_TRY(querk_find_device());
    __API_REQUIRE(ordinal == 0, ErrorInvalidDevice);
    return __API(Success);
}

__API_CALL(GetDevice)(int *ordinal) {
    __API_REQUIRE(ordinal, ErrorInvalidValue);
    *ordinal = 0;
    return __API_STATUS(querk_find_device());
}

__API_CALL(ChooseDevice)(int *ordinal, const __API_PICK(DeviceProp, DeviceProp_t) *wanted) {
    __API_REQUIRE(wanted, ErrorInvalidValue);
    return __API(GetDevice)(ordinal);
}

__API_CALL(DeviceGetAttribute)(int *answer, __API_PICK(DeviceAttr, DeviceAttribute_t) attribute, int ordinal) {
    struct querk_device device;
    __API_REQUIRE(answer, ErrorInvalidValue);
    __API_TRY(__API(SetDevice)(ordinal));
    __API_TRY(querk_describe_device(&device));
    switch (attribute) {
        __API_ATTRIBUTES(__API_ATTRIBUTE_CASE)
        default: return __API_FAIL(ErrorInvalidValue);
    }
    return __API(Success);
}

__API_CALL(GetDeviceProperties)(__API_PICK(DeviceProp, DeviceProp_t) *properties, int ordinal) {
    struct querk_device device;
    __API_REQUIRE(properties, ErrorInvalidValue);
    __API_TRY(__API(SetDevice)(ordinal));
    __API_TRY(querk_describe_device(&device));
    memset(properties, 0, sizeof *properties);
    memcpy(properties->name, device.name, sizeof device.name);
    strcpy(properties->gcnArchName, "spirv64");
    properties->totalGlobalMem = device.memory_bytes;
    properties->maxSharedMemoryPerMultiProcessor = device.shared_bytes;
    __API_ATTRIBUTES(__API_ATTRIBUTE_FIELD)
    return __API(Success);
}

__API_CALL(DeviceSynchronize)(void) { return __API_STATUS(querk_stream_finish(0, 1)); }
__API_CALL(ThreadSynchronize)(void) { return __API(DeviceSynchronize)(); }
__API_CALL(DeviceReset)(void) { return __API_STATUS(querk_reset()); }
__API_CALL(ThreadExit)(void) { return __API(DeviceReset)(); }

__API_CALL(RuntimeGetVersion)(int *version) {
    enum { cudaOwnVersion = CUDART_VERSION, hipOwnVersion = HIP_VERSION };
    __API_REQUIRE(version, ErrorInvalidValue);
    *version = __API(OwnVersion);
    return __API(Success);
}

__API_CALL(DriverGetVersion)(int *version) { return __API(RuntimeGetVersion)(version); }

__API_CALL(DeviceCanAccessPeer)(int *can_access, int ordinal, int peer) {
    __API_REQUIRE(can_access, ErrorInvalidValue);
    *can_access = 0;
    return __API(SetDevice)(ordinal | peer);
}

// A device is not its own peer, and there is no other.
__API_CALL(DeviceEnablePeerAccess)(int peer, unsigned flags) { return __API_FAIL(ErrorInvalidDevice); }
__API_CALL(DeviceDisablePeerAccess)(int peer) { return __API_FAIL(ErrorInvalidDevice); }

typedef enum __API_PICK(Limit, Limit_t) {
    __API(LimitStackSize),
    __API(LimitPrintfFifoSize),
    __API(LimitMallocHeapSize),
    __API(LimitDevRuntimeSyncDepth),
    __API(LimitDevRuntimePendingLaunchCount),
    __API(LimitMaxL2FetchGranularity),
    __API(LimitPersistingL2CacheSize)
} __API_PICK(Limit, Limit_t);

// A kernel has as much stack as it needs, and the others are for what querk lacks.
__API_CALL(DeviceGetLimit)(size_t *value, __API_PICK(Limit, Limit_t) limit) {
    __API_REQUIRE(value, ErrorInvalidValue);
    *value = limit == __API(LimitPrintfFifoSize) ? 1 << 20 : limit == __API(LimitStackSize) ? 1 << 19 : 0;
    return __API(Success);
}

typedef enum __API_PICK(FuncCache, FuncCache_t) {
    __API(FuncCachePreferNone),
    __API(FuncCachePreferShared),
    __API(FuncCachePreferL1),
    __API(FuncCachePreferEqual)
} __API_PICK(FuncCache, FuncCache_t);

typedef enum __API(SharedMemConfig) {
    __API(SharedMemBankSizeDefault),
    __API(SharedMemBankSizeFourByte),
    __API(SharedMemBankSizeEightByte)
} __API(SharedMemConfig);

// CUDA too may ignore each of these wishes.
__API_CALL(SetDeviceFlags)(unsigned flags) { return __API(Success); }
__API_CALL(DeviceSetLimit)(__API_PICK(Limit, Limit_t) limit, size_t value) { return __API(Success); }
__API_CALL(DeviceSetCacheConfig)(__API_PICK(FuncCache, FuncCache_t) wish) { return __API(Success); }
__API_CALL(ThreadSetCacheConfig)(__API_PICK(FuncCache, FuncCache_t) wish) { return __API(Success); }
__API_CALL(DeviceSetSharedMemConfig)(__API(SharedMemConfig) wish) { return __API(Success); }
__API_CALL(ProfilerStart)(void) { return __API(Success); }
__API_CALL(ProfilerStop)(void) { return __API(Success); }

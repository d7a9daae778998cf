// For clang: declarations of the common host API, so that host code beside the kernels parses.
// querk compiles none of it.
#pragma once

struct hipChannelFormatDesc {
    int x, y, z, w;
    hipChannelFormatKind f;
};

// Declares the API with the prefix `hip` or `cuda`.
#define __HIP_HOST_API(api, Properties)                                                              \
    enum api##Error_t { api##Success, api##ErrorInvalidValue, api##ErrorMemoryAllocation,            \
                        api##ErrorNotReady = 600, api##ErrorUnknown = 999 };                         \
    enum api##MemcpyKind { api##MemcpyHostToHost, api##MemcpyHostToDevice, api##MemcpyDeviceToHost,  \
                           api##MemcpyDeviceToDevice, api##MemcpyDefault };                          \
    enum api##ResourceType { api##ResourceTypeArray, api##ResourceTypeMipmappedArray,                \
                             api##ResourceTypeLinear, api##ResourceTypePitch2D };                    \
    typedef struct api##Event *api##Event_t;                                                         \
    typedef struct api##Array *api##Array_t;                                                         \
    typedef struct __hip_stream *api##Stream_t;                                                      \
    struct Properties {                                                                              \
        char name[256], gcnArchName[256];                                                            \
        size_t totalGlobalMem, totalConstMem, sharedMemPerBlock;                                     \
        int warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], multiProcessorCount;     \
        int major, minor, regsPerBlock, clockRate, gcnArch, asicRevision;                            \
    };                                                                                               \
    struct api##ResourceDesc {                                                                       \
        api##ResourceType resType;                                                                   \
        union {                                                                                      \
            struct { api##Array_t array; } array;                                                    \
            struct { void *devPtr; hipChannelFormatDesc desc; size_t sizeInBytes; } linear;          \
            struct { void *devPtr; hipChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D; \
        } res;                                                                                       \
    };                                                                                               \
    struct api##TextureDesc {                                                                        \
        hipTextureAddressMode addressMode[3];                                                        \
        hipTextureFilterMode filterMode;                                                             \
        hipTextureReadMode readMode;                                                                 \
        int normalizedCoords;                                                                        \
    };                                                                                               \
    template <class T> hipChannelFormatDesc api##CreateChannelDesc();                                \
    hipChannelFormatDesc api##CreateChannelDesc(int, int, int, int, hipChannelFormatKind);           \
    const char *api##GetErrorName(api##Error_t);                                                     \
    const char *api##GetErrorString(api##Error_t);                                                   \
    __HIP_HOST_CALLS(api, CreateTextureObject, DestroyTextureObject, DeviceReset, DeviceSynchronize) \
    __HIP_HOST_CALLS(api, EventCreate, EventDestroy, EventElapsedTime, EventRecord)                  \
    __HIP_HOST_CALLS(api, EventSynchronize, Free, FreeArray, FreeHost)                               \
    __HIP_HOST_CALLS(api, GetDevice, GetDeviceCount, GetDeviceProperties, GetLastError)              \
    __HIP_HOST_CALLS(api, GetSymbolAddress, HostAlloc, HostFree, HostMalloc)                         \
    __HIP_HOST_CALLS(api, Malloc, MallocArray, MallocHost, MallocManaged)                            \
    __HIP_HOST_CALLS(api, MallocPitch, MemGetInfo, Memcpy, Memcpy2D)                                 \
    __HIP_HOST_CALLS(api, Memcpy2DToArray, MemcpyAsync, MemcpyFromSymbol, MemcpyToArray)             \
    __HIP_HOST_CALLS(api, MemcpyToSymbol, Memset, MemsetAsync, PeekAtLastError)                      \
    __HIP_HOST_CALLS(api, SetDevice, StreamCreate, StreamDestroy, StreamSynchronize)

// The arguments are the host compiler's to check.
#define __HIP_HOST_CALL(api, name) template <class... Arguments> api##Error_t api##name(Arguments &&...);
#define __HIP_HOST_CALLS(api, a, b, c, d) \
    __HIP_HOST_CALL(api, a) __HIP_HOST_CALL(api, b) __HIP_HOST_CALL(api, c) __HIP_HOST_CALL(api, d)

__HIP_HOST_API(hip, hipDeviceProp_t)
__HIP_HOST_API(cuda, cudaDeviceProp)

typedef hipChannelFormatDesc cudaChannelFormatDesc;
#define cudaAddressModeWrap hipAddressModeWrap
#define cudaAddressModeClamp hipAddressModeClamp
#define cudaAddressModeMirror hipAddressModeMirror
#define cudaAddressModeBorder hipAddressModeBorder
#define cudaFilterModePoint hipFilterModePoint
#define cudaFilterModeLinear hipFilterModeLinear
#define cudaReadModeElementType hipReadModeElementType
#define cudaReadModeNormalizedFloat hipReadModeNormalizedFloat
#define cudaChannelFormatKindSigned hipChannelFormatKindSigned
#define cudaChannelFormatKindUnsigned hipChannelFormatKindUnsigned
#define cudaChannelFormatKindFloat hipChannelFormatKindFloat

// clang turns `<<<>>>` into a call of one of these.
extern "C" hipError_t hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = 0);
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);

#define hipStreamDefault 0
#define HIP_SYMBOL(symbol) symbol
#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...) \
    kernel<<<grid, block, bytes, stream>>>(__VA_ARGS__)

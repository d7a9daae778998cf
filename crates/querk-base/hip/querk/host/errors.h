// Error codes, and their names.

#ifndef __API_ERRORS
#define __API_ERRORS(X)                                                                                       \
    X(Success, Success, 0, "no error")                                                                        \
    X(ErrorInvalidValue, ErrorInvalidValue, 1, "invalid argument")                                            \
    X(ErrorMemoryAllocation, ErrorOutOfMemory, 2, "out of memory")                                            \
    X(ErrorInitializationError, ErrorNotInitialized, 3, "initialization error")                               \
    X(ErrorCudartUnloading, ErrorDeinitialized, 4, "the runtime is shutting down")                            \
    X(ErrorInvalidConfiguration, ErrorInvalidConfiguration, 9, "invalid configuration argument")              \
    X(ErrorInvalidPitchValue, ErrorInvalidPitchValue, 12, "invalid pitch argument")                           \
    X(ErrorInvalidSymbol, ErrorInvalidSymbol, 13, "invalid device symbol")                                    \
    X(ErrorInvalidHostPointer, ErrorInvalidHostPointer, 16, "invalid host pointer")                           \
    X(ErrorInvalidDevicePointer, ErrorInvalidDevicePointer, 17, "invalid device pointer")                     \
    X(ErrorInvalidTexture, ErrorInvalidTexture, 18, "invalid texture reference")                              \
    X(ErrorInvalidChannelDescriptor, ErrorInvalidChannelDescriptor, 20, "invalid channel descriptor")         \
    X(ErrorInvalidMemcpyDirection, ErrorInvalidMemcpyDirection, 21, "invalid direction of a copy")            \
    X(ErrorInvalidFilterSetting, ErrorInvalidFilterSetting, 26, "only floats can be filtered")                \
    X(ErrorInvalidNormSetting, ErrorInvalidNormSetting, 27, "only narrow integers can be normalized")         \
    X(ErrorInsufficientDriver, ErrorInsufficientDriver, 35, "the driver is too old")                          \
    X(ErrorDevicesUnavailable, ErrorDevicesUnavailable, 46, "all devices are busy or unavailable")            \
    X(ErrorMissingConfiguration, ErrorMissingConfiguration, 52, "the launch has no configuration")            \
    X(ErrorInvalidDeviceFunction, ErrorInvalidDeviceFunction, 98, "invalid device function")                  \
    X(ErrorNoDevice, ErrorNoDevice, 100, "there is no Vulkan device that can run the program")                \
    X(ErrorInvalidDevice, ErrorInvalidDevice, 101, "invalid device ordinal")                                  \
    X(ErrorInvalidKernelImage, ErrorInvalidImage, 200, "the device code is invalid")                          \
    X(ErrorDeviceUninitialized, ErrorInvalidContext, 201, "invalid device context")                           \
    X(ErrorNoKernelImageForDevice, ErrorNoBinaryForGpu, 209, "the kernel cannot be compiled for the device")  \
    X(ErrorUnsupportedLimit, ErrorUnsupportedLimit, 215, "the limit is not supported")                        \
    X(ErrorPeerAccessUnsupported, ErrorPeerAccessUnsupported, 217, "peer access is not supported")            \
    X(ErrorInvalidResourceHandle, ErrorInvalidHandle, 400, "invalid resource handle")                         \
    X(ErrorSymbolNotFound, ErrorNotFound, 500, "the symbol was not found")                                    \
    X(ErrorNotReady, ErrorNotReady, 600, "device not ready")                                                  \
    X(ErrorIllegalAddress, ErrorIllegalAddress, 700, "a kernel made an illegal memory access")                \
    X(ErrorLaunchOutOfResources, ErrorLaunchOutOfResources, 701, "too many resources requested for launch")   \
    X(ErrorLaunchTimeout, ErrorLaunchTimeOut, 702, "the launch timed out")                                    \
    X(ErrorPeerAccessAlreadyEnabled, ErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")    \
    X(ErrorPeerAccessNotEnabled, ErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")          \
    X(ErrorSetOnActiveProcess, ErrorSetOnActiveProcess, 708, "the device is already in use")                  \
    X(ErrorAssert, ErrorAssert, 710, "device-side assert triggered")                                          \
    X(ErrorHostMemoryAlreadyRegistered, ErrorHostMemoryAlreadyRegistered, 712, "it is already registered")    \
    X(ErrorHostMemoryNotRegistered, ErrorHostMemoryNotRegistered, 713, "the memory is not registered")        \
    X(ErrorLaunchFailure, ErrorLaunchFailure, 719, "unspecified launch failure")                              \
    X(ErrorNotPermitted, ErrorNotPermitted, 800, "operation not permitted")                                   \
    X(ErrorNotSupported, ErrorNotSupported, 801, "operation not supported")                                   \
    X(ErrorUnknown, ErrorUnknown, 999, "unknown error")

#define __API_QUOTED(name) #name
#define __API_SPELLED(name) __API_QUOTED(name)
#define __API_ERROR_CODE(cuda, hip, code, text) __API_PICK(cuda, hip) = code,
#define __API_ERROR_NAME(cuda, hip, code, text) case code: return __API_SPELLED(__API_PICK(cuda, hip));
#define __API_ERROR_TEXT(cuda, hip, code, text) case code: return text;
#endif

typedef enum __API_PICK(Error, Error_t) { __API_ERRORS(__API_ERROR_CODE) } __API(Error_t);

static inline const char *__API(GetErrorName)(__API(Error_t) error) {
    switch ((int)error) { __API_ERRORS(__API_ERROR_NAME) }
    return "unrecognized error code";
}

static inline const char *__API(GetErrorString)(__API(Error_t) error) {
    switch ((int)error) { __API_ERRORS(__API_ERROR_TEXT) }
    return "unrecognized error code";
}

__API_CALL(GetLastError)(void) { return __API_STATUS(querk_last_error(1)); }
__API_CALL(PeekAtLastError)(void) { return __API_STATUS(querk_last_error(0)); }

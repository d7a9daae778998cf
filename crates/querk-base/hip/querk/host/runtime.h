// The host's API, under CUDA's names and under HIP's. It serves C and C++, with or without device code.
//
// The two APIs differ in little but their prefix. So `api.h` is written once and included twice, and in
// it `__API(Malloc)` is first `cudaMalloc` and then `hipMalloc`.
#pragma once
#pragma GCC system_header

#include <querk/host/library.h>

// The CUDA whose API this follows. The compute capability is that of `-arch`.
#define CUDA_VERSION 12040
#define CUDART_VERSION 12040
#define HIP_VERSION_MAJOR 5
#define HIP_VERSION_MINOR 3
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 50300000
#ifndef __QUERK_ARCH__
#define __QUERK_ARCH__ 600
#endif

#define CUDART_CB
#define CUDARTAPI

#ifdef __cplusplus
#define __API_DEFAULT(value) = value
#else
#define __API_DEFAULT(value)
#endif

#define __API_CALL(name) static inline __API(Error_t) __API(name)
#define __API_STATUS(code) ((__API(Error_t))(code))
#define __API_FAIL(error) __API_STATUS(querk_fail(__API(error), 0))
#define __API_REFUSE(reason) __API_STATUS(querk_fail(__API(ErrorNotSupported), reason))
#define __API_REQUIRE(condition, error) if (!(condition)) return __API_FAIL(error)
#define __API_TRY(call) do { int code_ = (call); if (code_) return __API_STATUS(code_); } while (0)

// `__API_PICK` is for the names that differ in more than the prefix.
#define __API(name) cuda##name
#define __API_PICK(in_cuda, in_hip) cuda##in_cuda
#include <querk/host/api.h>
#undef __API
#undef __API_PICK

#define __API(name) hip##name
#define __API_PICK(in_cuda, in_hip) hip##in_hip
#include <querk/host/api.h>
#include <querk/host/own_names.h>
#undef __API
#undef __API_PICK

// `float4` and its kin, their `make_` functions, and `dim3`. Plain C and C++ read this too.
#pragma once

#include <querk/attributes.h>

#ifdef __cplusplus
#include <querk/traits.h>
#endif

// A plain C++ file must agree with the device code that it is linked with. As with AMD's own headers,
// `__HIP_PLATFORM_AMD__` says that this is HIP.
#if defined __cplusplus && !defined __CUDACC__ && (defined __HIP__ || defined __HIP_PLATFORM_AMD__)
#include <querk/hip_vectors.h>
#else
#include <querk/cuda_vectors.h>
#endif

typedef struct dim3 {
    uint x, y, z;
#ifdef __cplusplus
    constexpr dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;

// Reading and writing an array's bytes in place, and sampling one layer of an array.
//
// Both work on the descriptor, so neither goes with `--textures images`.
#pragma once

#include <querk/failure.h>

namespace __hip {

// A surface object, or a reference to a surface.
struct surface_handle {
    const __hip_texture *array;
    __HIP_DEVICE surface_handle(hipSurfaceObject_t object) : array(object) {}
    __HIP_DEVICE surface_handle(const surfaceReference &reference) : array(&reference.bound) {}
};

__HIP_DEVICE int clamped(int value, int last) { return value < 0 ? 0 : value > last ? last : value; }

// Null if the place is outside the array and is not to be clamped. `x` counts bytes.
template <class Value>
__HIP_DEVICE Value *surface_place(const __hip_texture *array, int x, int y, int z, hipSurfaceBoundaryMode mode) {
    int last_x = array->size[0] * array->channels * array->channel_bytes - (int)sizeof(Value);
    int near_x = clamped(x, last_x), near_y = clamped(y, array->size[1] - 1), near_z = clamped(z, array->size[2] - 1);
    if (mode != hipBoundaryModeClamp && (near_x != x || near_y != y || near_z != z)) {
        if (mode == hipBoundaryModeTrap) __hip_fail(__HIP_ILLEGAL_ADDRESS);
        return nullptr;
    }
    return (Value *)((char *)array->texels + near_x + near_y * array->row_bytes + near_z * array->slice_bytes);
}

}

#define __HIP_LIST(...) __VA_ARGS__
#define __HIP_SURFACE(name, parameters, ...)                                                                  \
    template <class Value>                                                                                    \
    __HIP_DEVICE Value name##read(__hip::surface_handle surface, __HIP_LIST parameters,                       \
                                  hipSurfaceBoundaryMode mode = hipBoundaryModeTrap) {                        \
        Value *place = __hip::surface_place<Value>(surface.array, __VA_ARGS__, mode);                         \
        return place ? *place : Value{};                                                                      \
    }                                                                                                         \
    template <class Value>                                                                                    \
    __HIP_DEVICE void name##read(Value *result, __hip::surface_handle surface, __HIP_LIST parameters,         \
                                 hipSurfaceBoundaryMode mode = hipBoundaryModeTrap) {                         \
        Value *place = __hip::surface_place<Value>(surface.array, __VA_ARGS__, mode);                         \
        *result = place ? *place : Value{};                                                                   \
    }                                                                                                         \
    template <class Value>                                                                                    \
    __HIP_DEVICE void name##write(Value value, __hip::surface_handle surface, __HIP_LIST parameters,          \
                                  hipSurfaceBoundaryMode mode = hipBoundaryModeTrap) {                        \
        Value *place = __hip::surface_place<Value>(surface.array, __VA_ARGS__, mode);                         \
        if (place) *place = value;                                                                            \
    }

__HIP_SURFACE(surf1D, (int x), x, 0, 0)
__HIP_SURFACE(surf2D, (int x, int y), x, y, 0)
__HIP_SURFACE(surf3D, (int x, int y, int z), x, y, z)
__HIP_SURFACE(surf1DLayered, (int x, int layer), x, 0, layer)
__HIP_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)

template <class Texel> __HIP_DEVICE Texel tex2DLayered(hipTextureObject_t t, float x, float y, int layer) {
    using Texels = __hip::texel<Texel>;
    layer = __hip::clamped(layer, t->size[2] - 1);
    return Texels::from(__hip::sample<typename Texels::channel, Texels::count, 2>(t, x, y, 0, layer));
}

template <class Texel> __HIP_DEVICE Texel tex1DLayered(hipTextureObject_t t, float x, int layer) {
    using Texels = __hip::texel<Texel>;
    layer = __hip::clamped(layer, t->size[2] - 1);
    return Texels::from(__hip::sample<typename Texels::channel, Texels::count, 1>(t, x, 0, 0, layer));
}

// The textures of older CUDA: variables at file scope, which the host binds to memory.
#pragma once

#include <querk/surfaces.h>
#include <querk/texel_format.h>

#ifdef __QUERK_NATIVE__
// The front end knows by these two names that such a variable is in device memory.
template <class Texel, int axes = 1, hipTextureReadMode mode = hipReadModeElementType>
struct texture : textureReference {};
template <class Unused, int axes = 1> struct surface : surfaceReference {};
#else
template <class Texel, int axes = 1, hipTextureReadMode mode = hipReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
    texture(int is_normalized = 0, hipTextureFilterMode filter = hipFilterModePoint,
            hipTextureAddressMode address = hipAddressModeClamp,
            hipChannelFormatDesc format = __hip::format_of<Texel>())
        : textureReference{is_normalized, filter, {address, address, address}, format, {}} {}
};
template <class Unused, int axes = 1>
struct __attribute__((device_builtin_surface_type)) surface : surfaceReference {};
#endif

namespace __hip {

// What a read gives: the texel, or as many floats as it has channels.
template <class Texel, hipTextureReadMode mode, int count = vector_traits<Texel>::count>
using read_as = either<mode == hipReadModeElementType, Texel,
                       either<count == 1, float, either<count == 2, float2, float4>>>;

__HIP_DEVICE __hip_texture with_modes(const textureReference &reference, hipTextureReadMode mode) {
    __hip_texture whole = reference.bound;
    for (int axis = 0; axis < 3; axis++) whole.address_mode[axis] = reference.addressMode[axis];
    whole.filter_mode = reference.filterMode;
    whole.read_mode = mode;
    whole.normalized_coords = reference.normalized != 0;
    return whole;
}

}

#define __HIP_LIST(...) __VA_ARGS__
#define __HIP_READ_REFERENCE(name, axes, parameters, ...)                                                    \
    template <class Texel, hipTextureReadMode mode>                                                          \
    __HIP_DEVICE __hip::read_as<Texel, mode> name(const texture<Texel, axes, mode> &reference, __HIP_LIST parameters) { \
        __hip_texture whole = __hip::with_modes(reference, mode);                                            \
        return name<__hip::read_as<Texel, mode>>(&whole, __VA_ARGS__);                                       \
    }

__HIP_READ_REFERENCE(tex1Dfetch, 1, (int i), i)
__HIP_READ_REFERENCE(tex1D, 1, (float x), x)
__HIP_READ_REFERENCE(tex2D, 2, (float x, float y), x, y)
__HIP_READ_REFERENCE(tex3D, 3, (float x, float y, float z), x, y, z)
__HIP_READ_REFERENCE(tex1DLayered, hipTextureType1DLayered, (float x, int layer), x, layer)
__HIP_READ_REFERENCE(tex2DLayered, hipTextureType2DLayered, (float x, float y, int layer), x, y, layer)

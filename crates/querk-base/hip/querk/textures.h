// Texture objects. A handle is the address of a descriptor, which the host fills in.
#pragma once

#include <querk/texture_types.h>

#ifdef __QUERK_TEXTURE_IMAGES__
#include <querk/texture_images.h>
#else
#include <querk/texture_sampling.h>
#endif

namespace __hip {

// How four channels of 32 bits become the `T` that a kernel asks for.
template <class T> struct texel {
    using E = typename vector_traits<T>::element;
    using channel = either<number<E>::is_float, float, either<(E(-1) < E(0)), int, uint>>;
    static constexpr int count = vector_traits<T>::count;
    static __HIP_DEVICE T from(HIP_vector_type<channel, 4> all) {
        T some = {(E)all.x};
        if constexpr (count > 1) some.y = (E)all.y;
        if constexpr (count > 2) some.z = (E)all.z;
        if constexpr (count > 3) some.w = (E)all.w;
        return some;
    }
};

template <class T, int axes> __HIP_DEVICE T sample_as(hipTextureObject_t t, float x, float y, float z) {
    return texel<T>::from(sample<typename texel<T>::channel, texel<T>::count, axes>(t, x, y, z));
}

}

template <class T> __HIP_DEVICE T tex1Dfetch(hipTextureObject_t t, int i) {
    using Texel = __hip::texel<T>;
    return Texel::from(__hip::fetch<typename Texel::channel, Texel::count>(t, i));
}
template <class T> __HIP_DEVICE T tex1D(hipTextureObject_t t, float x) {
    return __hip::sample_as<T, 1>(t, x, 0, 0);
}
template <class T> __HIP_DEVICE T tex2D(hipTextureObject_t t, float x, float y) {
    return __hip::sample_as<T, 2>(t, x, y, 0);
}
template <class T> __HIP_DEVICE T tex3D(hipTextureObject_t t, float x, float y, float z) {
    return __hip::sample_as<T, 3>(t, x, y, z);
}

template <class T> __HIP_DEVICE void tex1Dfetch(T *result, hipTextureObject_t t, int i) {
    *result = tex1Dfetch<T>(t, i);
}
template <class T> __HIP_DEVICE void tex1D(T *result, hipTextureObject_t t, float x) {
    *result = tex1D<T>(t, x);
}
template <class T> __HIP_DEVICE void tex2D(T *result, hipTextureObject_t t, float x, float y) {
    *result = tex2D<T>(t, x, y);
}
template <class T> __HIP_DEVICE void tex3D(T *result, hipTextureObject_t t, float x, float y, float z) {
    *result = tex3D<T>(t, x, y, z);
}

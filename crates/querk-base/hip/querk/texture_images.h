// Sampling by the device, for `--textures=images`.
#pragma once

// Marks a read. querk replaces each call by one of an image, so this body is never reached.
// `axes` is 0 for a fetch, and `kind` is a hipChannelFormatKind. Numbers travel as their bits.
extern "C" __attribute__((device, noinline)) inline uint
__hip_read_image(hipTextureObject_t t, int axes, int kind, int channel, uint x, uint y, uint z) {
    return 0;
}

namespace __hip {

template <class C, int axes> __HIP_DEVICE C read_channel(hipTextureObject_t t, int channel, uint3 at) {
    constexpr int kind = number<C>::is_float ? 2 : C(-1) < C(0) ? 0 : 1;
    return __builtin_bit_cast(C, __hip_read_image(t, axes, kind, channel, at.x, at.y, at.z));
}

template <class C, int N, int axes>
__HIP_DEVICE HIP_vector_type<C, 4> read_texel(hipTextureObject_t t, uint3 at) {
    HIP_vector_type<C, 4> all = {read_channel<C, axes>(t, 0, at), 0, 0, 0};
    if constexpr (N > 1) all.y = read_channel<C, axes>(t, 1, at);
    if constexpr (N > 2) all.z = read_channel<C, axes>(t, 2, at);
    if constexpr (N > 3) all.w = read_channel<C, axes>(t, 3, at);
    return all;
}

template <class C, int N> __HIP_DEVICE HIP_vector_type<C, 4> fetch(hipTextureObject_t t, int i) {
    return read_texel<C, N, 0>(t, make_uint3(i, 0, 0));
}

template <class C, int N, int axes>
__HIP_DEVICE HIP_vector_type<C, 4> sample(hipTextureObject_t t, float x, float y, float z) {
    return read_texel<C, N, axes>(t, make_uint3(__float_as_uint(x), __float_as_uint(y), __float_as_uint(z)));
}

}

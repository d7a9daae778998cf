// Sampling in software. It needs no images, and no 8-bit, 16-bit or half types, of the device.
#pragma once

namespace __hip {

// The channel at a byte offset, widened to 32 bits.
__HIP_DEVICE uint load_channel(hipTextureObject_t t, ulong offset) {
    uint unused = 32 - 8 * t->channel_bytes;
    uint at_top = t->texels[offset >> 2] >> 8 * ((uint)offset & 3) << unused;
    return t->kind == hipChannelFormatKindSigned ? (uint)((int)at_top >> unused) : at_top >> unused;
}

__HIP_DEVICE float widen_half(uint bits) {
    uint magnitude = bits & 0x7fff, bias = magnitude >= 0x7c00 ? 0x70000000 : 0x38000000;
    float value = magnitude < 0x400 ? magnitude * 0x1p-24f : __uint_as_float((magnitude << 13) + bias);
    return bits & 0x8000 ? -value : value;
}

__device__ inline float channel_value(hipTextureObject_t t, uint bits) {
    uint width = 8 * t->channel_bytes;
    if (t->kind == hipChannelFormatKindFloat) return width == 32 ? __uint_as_float(bits) : widen_half(bits);
    bool is_signed = t->kind == hipChannelFormatKindSigned;
    float value = is_signed ? (float)(int)bits : (float)bits;
    if (t->read_mode == hipReadModeElementType || width == 32) return value;
    return __querk_fmax(value / (float)((1u << (width - is_signed)) - 1), -1.0f);
}

// A channel that the texture lacks is zero.
template <class C> __HIP_DEVICE C read_channel(hipTextureObject_t t, ulong texel, uint channel) {
    if (channel >= t->channels) return 0;
    uint bits = load_channel(t, texel + channel * t->channel_bytes);
    if constexpr (number<C>::is_float) return channel_value(t, bits);
    else return (C)bits;
}

// The first `N` channels of a texel, or zeros if a coordinate is negative.
template <class C, int N>
__device__ HIP_vector_type<C, 4> read_texel(hipTextureObject_t t, int x, int y, int z) {
    HIP_vector_type<C, 4> all = {0, 0, 0, 0};
    if ((x | y | z) < 0) return all;
    ulong texel = (ulong)x * (t->channels * t->channel_bytes) + y * t->row_bytes + z * t->slice_bytes;
    all.x = read_channel<C>(t, texel, 0);
    if constexpr (N > 1) all.y = read_channel<C>(t, texel, 1);
    if constexpr (N > 2) all.z = read_channel<C>(t, texel, 2);
    if constexpr (N > 3) all.w = read_channel<C>(t, texel, 3);
    return all;
}

// The texel that stands for number `i` of an axis, or -1 for the border.
__device__ inline int address(hipTextureObject_t t, int axis, int i) {
    int size = t->size[axis];
    uint mode = t->address_mode[axis];
    if (i >= 0 && i < size) return i;
    if (mode == hipAddressModeBorder) return -1;
    if (mode == hipAddressModeClamp || !t->normalized_coords) return i < 0 ? 0 : size - 1;
    uint distance = i < 0 ? ~i : i;
    int rest = distance % size;
    bool is_reversed = mode == hipAddressModeWrap ? i < 0 : distance / size & 1;
    return is_reversed ? size - 1 - rest : rest;
}

// A coordinate in texels, within the range of an `int`.
__HIP_DEVICE float position(hipTextureObject_t t, int axis, float coordinate) {
    float scaled = t->normalized_coords ? coordinate * t->size[axis] : coordinate;
    return __querk_fmin(__querk_fmax(scaled, -0x1p30f), 0x1p30f);
}

__HIP_DEVICE int nearest(hipTextureObject_t t, int axis, float coordinate) {
    return address(t, axis, (int)__querk_floor(position(t, axis, coordinate)));
}

// The two texels between which a coordinate lies.
struct neighbours {
    int first, second;
    float share_of_second;

    __HIP_DEVICE int texel(int side) const { return side ? second : first; }
    __HIP_DEVICE float share(int side) const { return side ? share_of_second : 1 - share_of_second; }
};

__HIP_DEVICE neighbours around(hipTextureObject_t t, int axis, float coordinate) {
    float centred = position(t, axis, coordinate) - 0.5f, whole = __querk_floor(centred);
    return {address(t, axis, (int)whole), address(t, axis, (int)whole + 1), centred - whole};
}

template <int N, int axes>
__HIP_DEVICE float4 interpolate(hipTextureObject_t t, float x, float y, float z, int layer) {
    neighbours across = around(t, 0, x), down = {0, 0, 0}, deep = {layer, layer, 0};
    if constexpr (axes > 1) down = around(t, 1, y);
    if constexpr (axes > 2) deep = around(t, 2, z);
    float4 sum = {0, 0, 0, 0};
    for (int corner = 0; corner < 1 << axes; corner++) {
        int i = corner & 1, j = corner & 2, k = corner & 4;
        float4 texel = read_texel<float, N>(t, across.texel(i), down.texel(j), deep.texel(k));
        float share = across.share(i) * down.share(j) * deep.share(k);
        sum = {sum.x + share * texel.x, sum.y + share * texel.y,
               sum.z + share * texel.z, sum.w + share * texel.w};
    }
    return sum;
}

template <class C, int N> __HIP_DEVICE HIP_vector_type<C, 4> fetch(hipTextureObject_t t, int i) {
    return read_texel<C, N>(t, i < t->size[0] ? i : -1, 0, 0);
}

// With fewer than three axes, `layer` says which slice.
template <class C, int N, int axes>
__device__ HIP_vector_type<C, 4> sample(hipTextureObject_t t, float x, float y, float z, int layer = 0) {
    if constexpr (number<C>::is_float) {
        if (t->filter_mode == hipFilterModeLinear) return interpolate<N, axes>(t, x, y, z, layer);
    }
    return read_texel<C, N>(t, nearest(t, 0, x), axes > 1 ? nearest(t, 1, y) : 0,
                            axes > 2 ? nearest(t, 2, z) : layer);
}

}

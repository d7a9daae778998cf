// The channel format of a texel's type. Plain C++ reads this too.
#pragma once

#include <querk/texture_types.h>
#include <querk/vectors.h>

struct __half;

namespace __hip {

template <hipChannelFormatKind which> struct has_kind { static constexpr hipChannelFormatKind kind = which; };
template <class Channel> struct channel_kind : has_kind<hipChannelFormatKindNone> {};
template <> struct channel_kind<float> : has_kind<hipChannelFormatKindFloat> {};
template <> struct channel_kind<__half> : has_kind<hipChannelFormatKindFloat> {};
template <> struct channel_kind<char> : has_kind<hipChannelFormatKindSigned> {};
template <> struct channel_kind<signed char> : has_kind<hipChannelFormatKindSigned> {};
template <> struct channel_kind<short> : has_kind<hipChannelFormatKindSigned> {};
template <> struct channel_kind<int> : has_kind<hipChannelFormatKindSigned> {};
template <> struct channel_kind<uchar> : has_kind<hipChannelFormatKindUnsigned> {};
template <> struct channel_kind<ushort> : has_kind<hipChannelFormatKindUnsigned> {};
template <> struct channel_kind<uint> : has_kind<hipChannelFormatKindUnsigned> {};

template <class Texel> constexpr int channel_bits(int channel) {
    return channel < vector_traits<Texel>::count ? 8 * sizeof(typename vector_traits<Texel>::element) : 0;
}

template <class Texel> constexpr hipChannelFormatDesc format_of() {
    return {channel_bits<Texel>(0), channel_bits<Texel>(1), channel_bits<Texel>(2), channel_bits<Texel>(3),
            channel_kind<typename vector_traits<Texel>::element>::kind};
}

}

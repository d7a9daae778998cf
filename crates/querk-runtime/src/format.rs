//! The formats of images, and what a device can do with each.

use ash::vk::{self, Format as F, FormatFeatureFlags as Feature};

use crate::{ChannelOrder, ChannelType, ImageKind, PhysicalDevice};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
}

/// What kernels can do with an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FormatUses {
    /// As a `read_only` image.
    pub read: bool,
    /// As a `write_only` image.
    pub write: bool,
    /// As a `read_write` image too, with no format declared.
    pub read_back: bool,
    /// With a linear sampler.
    pub filter: bool,
}

impl ImageFormat {
    /// Every format that some device may have.
    pub fn all() -> impl Iterator<Item = ImageFormat> {
        use ChannelType::*;
        let orders = [ChannelOrder::R, ChannelOrder::Rg, ChannelOrder::Rgba, ChannelOrder::Bgra];
        let types =
            [Snorm8, Snorm16, Unorm8, Unorm16, Char, Short, Int, Uchar, Ushort, Uint, Half, Float];
        let with = move |order| types.map(|channel_type| ImageFormat { order, channel_type });
        orders.into_iter().flat_map(with).filter(|format| format.vulkan().is_some())
    }

    pub fn texel_bytes(self) -> u64 {
        (self.order.channels() * self.channel_type.size()) as u64
    }

    /// The bytes of a texel of this colour. Each channel is the bits of a float or an integer.
    pub fn texel_of(self, colour: [u32; 4]) -> Vec<u8> {
        querk_interp::texel_bytes(self.order, self.channel_type, colour)
    }

    #[rustfmt::skip]
    pub(crate) fn vulkan(self) -> Option<vk::Format> {
        let (r, rg, rgba, bgra) = match self.channel_type {
            ChannelType::Snorm8 => (F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM, Some(F::B8G8R8A8_SNORM)),
            ChannelType::Unorm8 => (F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM, Some(F::B8G8R8A8_UNORM)),
            ChannelType::Char => (F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT, Some(F::B8G8R8A8_SINT)),
            ChannelType::Uchar => (F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT, Some(F::B8G8R8A8_UINT)),
            ChannelType::Snorm16 => (F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM, None),
            ChannelType::Unorm16 => (F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM, None),
            ChannelType::Short => (F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT, None),
            ChannelType::Ushort => (F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT, None),
            ChannelType::Half => (F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT, None),
            ChannelType::Int => (F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT, None),
            ChannelType::Uint => (F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT, None),
            ChannelType::Float => (F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT, None),
        };
        match self.order {
            ChannelOrder::R => Some(r),
            ChannelOrder::Rg => Some(rg),
            ChannelOrder::Rgba => Some(rgba),
            ChannelOrder::Bgra => bgra,
        }
    }
}

impl PhysicalDevice {
    pub(crate) fn format_uses(&self, kind: ImageKind, format: ImageFormat) -> FormatUses {
        let Some(format) = format.vulkan() else { return FormatUses::default() };
        let mut wide = vk::FormatProperties3::default();
        let mut offered = vk::FormatProperties2::default();
        if self.support.has_wide_format_features {
            offered = offered.push_next(&mut wide);
        }
        // SAFETY: the handle comes from this instance, and the device knows the chain's structures.
        unsafe {
            self.instance.raw.get_physical_device_format_properties2(
                self.physical,
                format,
                &mut offered,
            )
        };
        let offered = offered.format_properties;
        let (features, wide, read, write) = match kind {
            ImageKind::D1Buffer => (
                offered.buffer_features,
                wide.buffer_features,
                Feature::UNIFORM_TEXEL_BUFFER,
                Feature::STORAGE_TEXEL_BUFFER,
            ),
            _ => {
                let copies = Feature::TRANSFER_SRC | Feature::TRANSFER_DST;
                (
                    offered.optimal_tiling_features,
                    wide.optimal_tiling_features,
                    Feature::SAMPLED_IMAGE | copies,
                    Feature::STORAGE_IMAGE | copies,
                )
            }
        };
        // Kernels never declare the format of a storage image. An older device has one answer for all.
        let is_formatless =
            |access| !self.support.has_wide_format_features || wide.contains(access);
        FormatUses {
            read: features.contains(read),
            write: features.contains(write)
                && is_formatless(vk::FormatFeatureFlags2::STORAGE_WRITE_WITHOUT_FORMAT),
            read_back: self.support.reads_any_format
                && is_formatless(vk::FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT),
            filter: features.contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR),
        }
    }
}

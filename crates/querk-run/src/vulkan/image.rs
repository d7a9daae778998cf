//! Images, texel buffers and samplers on the device.

use ash::vk::{self, Format as F, FormatFeatureFlags as Feature};
use querk_interface::reflection::DescriptorKind;

use super::DriverResult;
use super::buffer::MappedBuffer;
use super::scope::ObjectScope;
use crate::{Addressing, ChannelOrder, ChannelType, Image, ImageKind, Result, RunError, Sampler};

/// An image, and the buffer through which its texels come and go.
#[derive(Clone, Copy)]
pub(super) struct DeviceImage {
    pub(super) raw: vk::Image,
    pub(super) view: vk::ImageView,
    pub(super) staging: MappedBuffer,
    pub(super) whole: vk::BufferImageCopy,
}

/// Every layer of an image's only level.
pub(super) const ALL_LAYERS: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

impl ObjectScope<'_> {
    /// `uses` are the descriptors through which the kernel sees the image.
    pub(super) fn image(
        &mut self,
        image: &Image,
        staging: MappedBuffer,
        uses: &[DescriptorKind],
    ) -> Result<DeviceImage> {
        let mut usage = vk::ImageUsageFlags::empty();
        for kind in uses {
            usage |= match kind {
                DescriptorKind::StorageImage => vk::ImageUsageFlags::STORAGE,
                _ => vk::ImageUsageFlags::SAMPLED,
            };
        }
        self.image_for(image, self.format(image, uses)?, staging, usage)
    }

    /// An image to draw to. Every device can draw to four floats a pixel.
    pub(super) fn attachment(&mut self, image: &Image) -> Result<DeviceImage> {
        let (format, staging) = (self.format(image, &[])?, self.buffer(&image.bytes)?);
        self.image_for(image, format, staging, vk::ImageUsageFlags::COLOR_ATTACHMENT)
    }

    fn image_for(
        &mut self,
        image: &Image,
        format: vk::Format,
        staging: MappedBuffer,
        usage: vk::ImageUsageFlags,
    ) -> Result<DeviceImage> {
        use vk::{ImageType as Type, ImageViewType as View};
        let device = self.device;
        let [x, y, z] = image.size;
        let (image_type, view_type, [width, height, depth], layers) = match image.kind {
            ImageKind::D1 | ImageKind::D1Buffer => (Type::TYPE_1D, View::TYPE_1D, [x, 1, 1], 1),
            ImageKind::D1Array => (Type::TYPE_1D, View::TYPE_1D_ARRAY, [x, 1, 1], y),
            ImageKind::D2 => (Type::TYPE_2D, View::TYPE_2D, [x, y, 1], 1),
            ImageKind::D2Array => (Type::TYPE_2D, View::TYPE_2D_ARRAY, [x, y, 1], z),
            ImageKind::D3 => (Type::TYPE_3D, View::TYPE_3D, [x, y, z], 1),
        };
        let longest = match image_type {
            Type::TYPE_1D => device.limits.max_image_dimension1_d,
            Type::TYPE_2D => device.limits.max_image_dimension2_d,
            _ => device.limits.max_image_dimension3_d,
        };
        device.check_limit(
            "texels along an image",
            width.max(height).max(depth).into(),
            longest,
        )?;
        device.check_limit("image layers", layers.into(), device.limits.max_image_array_layers)?;

        let extent = vk::Extent3D { width, height, depth };
        let info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(format)
            .extent(extent)
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let preferences = [vk::MemoryPropertyFlags::DEVICE_LOCAL, vk::MemoryPropertyFlags::empty()];
        // SAFETY: the format and the size are supported, and the memory meets the requirements.
        let (raw, view) = unsafe {
            let raw = device.raw.create_image(&info, None);
            let raw = self.own(raw, ash::Device::destroy_image, "create an image")?;
            let requirements = device.raw.get_image_memory_requirements(raw);
            let memory =
                self.memory(requirements, preferences, vk::MemoryAllocateFlags::empty())?;
            device.raw.bind_image_memory(raw, memory, 0).to("bind an image's memory")?;
            let info = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(view_type)
                .format(format)
                .subresource_range(ALL_LAYERS);
            let view = device.raw.create_image_view(&info, None);
            (raw, self.own(view, ash::Device::destroy_image_view, "create an image view")?)
        };
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(layers);
        let whole = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
        Ok(DeviceImage { raw, view, staging, whole })
    }

    pub(super) fn texel_buffer(
        &mut self,
        image: &Image,
        buffer: MappedBuffer,
        uses: &[DescriptorKind],
    ) -> Result<vk::BufferView> {
        let device = self.device;
        let limit = device.limits.max_texel_buffer_elements;
        device.check_limit("texels in a buffer", image.size[0].into(), limit)?;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer.raw)
            .format(self.format(image, uses)?)
            .range(image.bytes.len() as u64);
        // SAFETY: the format is supported, and the buffer holds the image's bytes.
        unsafe {
            let view = device.raw.create_buffer_view(&info, None);
            self.own(view, ash::Device::destroy_buffer_view, "create a texel buffer")
        }
    }

    pub(super) fn sampler(&mut self, sampler: Sampler) -> Result<vk::Sampler> {
        use vk::SamplerAddressMode as Mode;
        let filter = if sampler.linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        // Neither OpenCL nor Vulkan defines repetition for unnormalized coordinates.
        let mode = match sampler.addressing {
            Addressing::Clamp => Mode::CLAMP_TO_BORDER,
            Addressing::Repeat if sampler.normalized => Mode::REPEAT,
            Addressing::MirroredRepeat if sampler.normalized => Mode::MIRRORED_REPEAT,
            _ => Mode::CLAMP_TO_EDGE,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(mode)
            .address_mode_v(mode)
            .address_mode_w(mode)
            .border_color(vk::BorderColor::INT_TRANSPARENT_BLACK)
            .unnormalized_coordinates(!sampler.normalized);
        // SAFETY: the description needs no optional feature.
        unsafe {
            let raw = self.device.raw.create_sampler(&info, None);
            self.own(raw, ash::Device::destroy_sampler, "create a sampler")
        }
    }

    /// The image's format, if the device allows all these uses of it.
    fn format(&self, image: &Image, uses: &[DescriptorKind]) -> Result<vk::Format> {
        let device = self.device;
        let Image { order, channel_type, .. } = *image;
        let format = vulkan_format(order, channel_type).ok_or_else(|| {
            RunError::Usage(format!("a {order:?} image cannot have {channel_type:?} channels"))
        })?;
        // SAFETY: the handle comes from this instance.
        let offered = unsafe {
            device.instance.raw.get_physical_device_format_properties(device.physical, format)
        };
        let (in_images, in_buffers) = (offered.optimal_tiling_features, offered.buffer_features);
        for kind in uses {
            let allowed = match kind {
                DescriptorKind::StorageImage => in_images.contains(Feature::STORAGE_IMAGE),
                DescriptorKind::StorageTexelBuffer => {
                    in_buffers.contains(Feature::STORAGE_TEXEL_BUFFER)
                }
                DescriptorKind::UniformTexelBuffer => {
                    in_buffers.contains(Feature::UNIFORM_TEXEL_BUFFER)
                }
                _ => in_images.contains(Feature::SAMPLED_IMAGE),
            };
            if !allowed {
                return Err(device.unsupported(format!("a {kind} of {order:?} {channel_type:?}")));
            }
        }
        Ok(format)
    }
}

#[rustfmt::skip]
fn vulkan_format(order: ChannelOrder, channel_type: ChannelType) -> Option<vk::Format> {
    let (r, rg, rgba, bgra) = match channel_type {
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
    match order {
        ChannelOrder::R => Some(r),
        ChannelOrder::Rg => Some(rg),
        ChannelOrder::Rgba => Some(rgba),
        ChannelOrder::Bgra => bgra,
    }
}

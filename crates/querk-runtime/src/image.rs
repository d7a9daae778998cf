//! Images, and buffers that are seen as images.

use std::sync::Arc;

use ash::vk::{self, ImageType as Type, ImageUsageFlags as Usage, ImageViewType as View};

use crate::error::DriverResult;
use crate::gpu::{Gpu, Memory, Owned, Residence};
use crate::{Buffer, Error, FormatUses, ImageFormat, ImageKind, Result, interpreter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub kind: ImageKind,
    /// Along each of the kind's coordinates, and 1 after them. Layers come last.
    pub size: [u32; 3],
    pub format: ImageFormat,
}

impl ImageShape {
    /// The whole image as a copy counts it: bytes in a row, rows and slices.
    pub fn extent(&self) -> [u64; 3] {
        let [x, y, z] = self.size.map(u64::from);
        [x * self.format.texel_bytes(), y, z]
    }

    /// Gives the format, if any device could have such an image.
    fn check(&self) -> Result<vk::Format> {
        let ImageFormat { order, channel_type } = self.format;
        let format = self.format.vulkan().ok_or_else(|| {
            Error::Usage(format!("a {order:?} image cannot have {channel_type:?} channels"))
        })?;
        let (used, unused) = self.size.split_at(self.kind.coordinates());
        if used.contains(&0) || unused.iter().any(|&size| size != 1) {
            return Err(Error::Usage(format!(
                "an {} cannot have size {:?}",
                self.kind.name(),
                self.size
            )));
        }
        Ok(format)
    }

    /// Vulkan's offset or extent, and its layer or count of layers, for one of ours.
    pub(crate) fn split_layers(&self, [x, y, z]: [u32; 3], filler: u32) -> ([u32; 3], u32) {
        match self.kind {
            ImageKind::D1Array => ([x, filler, filler], y),
            ImageKind::D2Array => ([x, y, filler], z),
            _ => ([x, y, z], filler),
        }
    }
}

/// Texels on a device. Clones share them, and the last one frees them.
#[derive(Clone)]
pub struct Image(Arc<WholeImage>);

struct WholeImage {
    shape: ImageShape,
    uses: FormatUses,
    texels: Texels,
}

pub(crate) enum Texels {
    /// In the general layout, except during a copy.
    Tiled {
        view: Owned<vk::ImageView>,
        image: Owned<vk::Image>,
        _memory: Memory,
    },
    InBuffer {
        view: Owned<vk::BufferView>,
        _alias: Option<Owned<vk::Buffer>>,
        buffer: Buffer,
    },
    /// The interpreter's, in rows without gaps.
    Hosted(Buffer),
}

/// Every layer of an image's only level.
const ALL_LAYERS: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

impl Image {
    /// It must be put in the general layout before its first use.
    pub(crate) fn tiled(gpu: &Arc<Gpu>, shape: ImageShape, also: Usage) -> Result<Image> {
        let (adapter, (format, uses)) = (&gpu.adapter, checked_format(gpu, shape)?);
        let (image_type, view_type) = match shape.kind {
            ImageKind::D1 | ImageKind::D1Buffer => (Type::TYPE_1D, View::TYPE_1D),
            ImageKind::D1Array => (Type::TYPE_1D, View::TYPE_1D_ARRAY),
            ImageKind::D2 => (Type::TYPE_2D, View::TYPE_2D),
            ImageKind::D2Array => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
            ImageKind::D3 => (Type::TYPE_3D, View::TYPE_3D),
        };
        let mut usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | also;
        for (is_possible, flag) in [(uses.read, Usage::SAMPLED), (uses.write, Usage::STORAGE)] {
            usage |= if is_possible { flag } else { Usage::empty() };
        }
        let (tiling, flags) = (vk::ImageTiling::OPTIMAL, vk::ImageCreateFlags::empty());
        // SAFETY: the handle comes from this instance.
        let most = unsafe {
            let (instance, physical) = (&adapter.instance.raw, adapter.physical);
            instance.get_physical_device_image_format_properties(
                physical, format, image_type, tiling, usage, flags,
            )
        };
        let most = most.map_err(|_| unsupported_format(gpu, shape))?;
        let ([width, height, depth], layers) = shape.split_layers(shape.size, 1);
        let longest = [most.max_extent.width, most.max_extent.height, most.max_extent.depth];
        for (length, limit) in [width, height, depth].into_iter().zip(longest) {
            adapter.description.check_limit("texels along an image", length.into(), limit)?;
        }
        adapter.description.check_limit("image layers", layers.into(), most.max_array_layers)?;
        if shape.extent().iter().product::<u64>() > most.max_resource_size {
            return Err(Error::OutOfDeviceMemory);
        }

        let info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        // SAFETY: the format and the size are supported, and the memory meets the requirements.
        let texels = unsafe {
            let raw = gpu.raw.create_image(&info, None).to("create an image")?;
            let image = Owned::new(gpu, raw, ash::Device::destroy_image);
            let requirements = gpu.raw.get_image_memory_requirements(raw);
            let memory = gpu.allocate(requirements, Residence::Device, false)?;
            let (block, offset) = (memory.allocation.memory(), memory.allocation.offset());
            gpu.raw.bind_image_memory(raw, block, offset).to("bind an image's memory")?;
            let info = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(view_type)
                .format(format)
                .subresource_range(ALL_LAYERS);
            let view = gpu.raw.create_image_view(&info, None).to("create an image view")?;
            let view = Owned::new(gpu, view, ash::Device::destroy_image_view);
            Texels::Tiled { view, image, _memory: memory }
        };
        Ok(Image(Arc::new(WholeImage { shape, uses, texels })))
    }

    pub(crate) fn in_buffer(gpu: &Arc<Gpu>, shape: ImageShape, buffer: &Buffer) -> Result<Image> {
        let (adapter, (format, uses)) = (&gpu.adapter, checked_format(gpu, shape)?);
        let (limits, bytes) = (&adapter.description.limits, shape.extent()[0]);
        adapter.description.check_limit(
            "texels in a buffer",
            shape.size[0].into(),
            limits.max_texel_buffer_elements,
        )?;
        if bytes > buffer.size()
            || !buffer.offset.is_multiple_of(limits.min_texel_buffer_offset_alignment)
        {
            return Err(Error::Usage(
                "the buffer is too short for the image, or misaligned".into(),
            ));
        }
        // A view has all the uses of its buffer, and its format must allow them all.
        let only = if uses.read {
            vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER
        } else {
            vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER
        };
        let alias = (uses.read != uses.write).then(|| buffer.alias(gpu, only)).transpose()?;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(alias.as_ref().map_or(buffer.raw(), |it| it.raw))
            .format(format)
            .offset(buffer.offset)
            .range(bytes);
        // SAFETY: the format is supported, and the buffer holds the texels and outlives the view.
        let view = unsafe {
            let view = gpu.raw.create_buffer_view(&info, None).to("create a texel buffer")?;
            Owned::new(gpu, view, ash::Device::destroy_buffer_view)
        };
        let texels = Texels::InBuffer { view, _alias: alias, buffer: buffer.clone() };
        Ok(Image(Arc::new(WholeImage { shape, uses, texels })))
    }

    pub(crate) fn hosted(shape: ImageShape, buffer: Buffer) -> Result<Image> {
        shape.check()?;
        if shape.extent().iter().product::<u64>() > buffer.size() {
            return Err(Error::Usage("the buffer is too short for the image".into()));
        }
        let (uses, texels) = (interpreter::format_uses(shape.format), Texels::Hosted(buffer));
        Ok(Image(Arc::new(WholeImage { shape, uses, texels })))
    }

    pub fn shape(&self) -> ImageShape {
        self.0.shape
    }

    /// Its view, which is in the general layout. An image in a buffer has none.
    pub fn raw_view(&self) -> Option<vk::ImageView> {
        match self.texels() {
            Texels::Tiled { view, .. } => Some(view.raw),
            Texels::InBuffer { .. } | Texels::Hosted(_) => None,
        }
    }

    pub(crate) fn is(&self, other: &Image) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn uses(&self) -> FormatUses {
        self.0.uses
    }

    /// The buffer whose bytes are its texels, if there is one.
    pub fn buffer(&self) -> Option<&Buffer> {
        match self.texels() {
            Texels::Tiled { .. } => None,
            Texels::InBuffer { buffer, .. } => Some(buffer),
            Texels::Hosted(buffer) => (self.shape().kind == ImageKind::D1Buffer).then_some(buffer),
        }
    }

    pub(crate) fn texels(&self) -> &Texels {
        &self.0.texels
    }
}

/// # Safety
///
/// `commands` must be in the recording state, and the image must then be in the `old` layout.
pub(crate) unsafe fn change_layout(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    old: vk::ImageLayout,
    new: vk::ImageLayout,
) {
    let transition = vk::ImageMemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
        .old_layout(old)
        .new_layout(new)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .image(image)
        .subresource_range(ALL_LAYERS);
    let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
    // SAFETY: these stages and accesses are valid on every queue.
    unsafe { device.cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[transition]) }
}

fn checked_format(gpu: &Gpu, shape: ImageShape) -> Result<(vk::Format, FormatUses)> {
    let format = shape.check()?;
    let uses = gpu.adapter.format_uses(shape.kind, shape.format);
    if uses.read || uses.write { Ok((format, uses)) } else { Err(unsupported_format(gpu, shape)) }
}

fn unsupported_format(gpu: &Gpu, shape: ImageShape) -> Error {
    let ImageFormat { order, channel_type } = shape.format;
    gpu.adapter
        .description
        .unsupported(format_args!("an {} of {order:?} {channel_type:?}", shape.kind.name()))
}

//! Puts a launch's arguments, and the module's own data, where reflection says that they go.

use std::collections::BTreeMap;

use ash::vk;
use querk_interface::ImageUse;
use querk_interface::reflection::{
    ArgumentKind, ArgumentProperty, ArgumentPropertyKind, Binding, Block, BufferLocation,
    DescriptorKind, Slot,
};
use querk_ir::Texel;

use crate::adapt::{self, LoopWatch};
use crate::command::Work;
use crate::kernel::LoadedKernel;
use crate::layout::push_constant;
use crate::pipeline::Pipeline;
use crate::range::LaunchRegion;
use crate::{
    Buffer, ChannelOrder, ChannelType, Device, Error, Grid, Image, ImageFormat, ImageKind,
    ImageShape, Kernel, Launch, Result, Sampler, printf,
};

#[derive(Clone)]
pub enum Argument {
    /// A scalar, vector or struct, laid out as in OpenCL C.
    Value(Vec<u8>),
    Buffer(Buffer),
    /// A pointer, for a kernel that takes addresses. The caller keeps what it points at.
    Address(u64),
    Null,
    /// This many bytes of `local` memory.
    Local(u32),
    Image(Image),
    Sampler(Sampler),
}

/// A kernel with its pipelines and arguments, ready to run once.
pub(crate) struct VulkanLaunch {
    pub(crate) kernel: Kernel,
    pub(crate) grid: Grid,
    pub(crate) regions: Vec<(LaunchRegion, Pipeline)>,
    pub(crate) descriptors: Vec<(Binding, DescriptorKind, Resource)>,
    pub(crate) push_constants: Vec<u8>,
    /// Those that the kernel reaches by their addresses.
    addressed: Vec<Buffer>,
    pub(crate) watch: Option<LoopWatch>,
}

/// What a descriptor refers to.
pub(crate) enum Resource {
    Buffer(Buffer),
    /// A null descriptor or, where the device has none, one byte of this buffer. To a kernel that
    /// counts wider elements, that is empty too.
    Null(Option<Buffer>),
    Image(Image),
    Sampler(vk::Sampler),
}

impl VulkanLaunch {
    pub(crate) fn prints(&self) -> bool {
        self.kernel.0.shared.printf_buffer.is_some()
    }
}

impl Device {
    /// There is one argument for each parameter in the source, used or not. `variables` are from
    /// [`Device::variables`], and keep their values from one launch to the next.
    pub fn launch(
        &self,
        kernel: &Kernel,
        grid: &Grid,
        arguments: &[Argument],
        variables: &[Buffer],
    ) -> Result<Launch> {
        let loaded = &*kernel.0;
        if arguments.len() != loaded.own.argument_count as usize
            || variables.len() < loaded.shared.variable_data.len()
        {
            return Err(Error::Usage(format!(
                "wrong number of arguments for `{}`",
                loaded.own.name
            )));
        }
        if !loaded.is_told_of_regions {
            grid.check_reaches(&loaded.shared, &loaded.own)?;
        }
        let launch = VulkanLaunch {
            kernel: kernel.clone(),
            grid: *grid,
            regions: Vec::new(),
            descriptors: Vec::with_capacity(loaded.layout.descriptors.len()),
            push_constants: vec![0; loaded.layout.push_constant_size() as usize],
            addressed: Vec::new(),
            watch: None,
        };
        let mut binder =
            Binder { device: self, kernel: loaded, arguments, blocks: BTreeMap::new(), launch };
        for parameter in &loaded.own.arguments {
            binder.argument(parameter.ordinal, parameter.kind)?;
        }
        for property in &loaded.own.argument_properties {
            binder.property(property)?;
        }
        binder.module_data(variables)?;
        Ok(Launch::new(*grid, Work::Vulkan(binder.finish()?)))
    }
}

struct Binder<'a> {
    device: &'a Device,
    kernel: &'a LoadedKernel,
    arguments: &'a [Argument],
    /// The values that are not push constants.
    blocks: BTreeMap<Binding, Vec<u8>>,
    launch: VulkanLaunch,
}

impl<'a> Binder<'a> {
    fn argument_at(&self, ordinal: u32) -> Result<&'a Argument> {
        self.arguments.get(ordinal as usize).ok_or_else(|| self.misfit(ordinal))
    }

    fn misfit(&self, ordinal: u32) -> Error {
        Error::Usage(format!(
            "argument {ordinal} of `{}` is of the wrong kind",
            self.kernel.own.name
        ))
    }

    fn argument(&mut self, ordinal: u32, kind: ArgumentKind) -> Result<()> {
        use ArgumentKind::{Descriptor, Pod, Pointer, Workgroup};
        use DescriptorKind::{StorageBuffer, UniformBuffer};
        match (kind, self.argument_at(ordinal)?) {
            (Pod(slot), Argument::Value(bytes)) => self.write(slot, bytes),
            (Pointer(slot), Argument::Buffer(buffer)) => self.write_address(slot, buffer)?,
            (Pointer(slot), Argument::Address(address)) => self.write(slot, &address.to_le_bytes()),
            // A null pointer stays zero, and local memory is sized in the pipeline.
            (Pointer(_), Argument::Null) | (Workgroup { .. }, Argument::Local(_)) => {}
            (Descriptor(StorageBuffer | UniformBuffer, binding), Argument::Buffer(buffer)) => {
                self.bind_buffer(binding, buffer.clone())?;
            }
            (Descriptor(StorageBuffer, binding), Argument::Null) => {
                self.bind(binding, self.null()?)
            }
            (Descriptor(UniformBuffer, binding), Argument::Null) => {
                self.bind_buffer(binding, Buffer::on_host(&self.kernel.gpu, &[])?)?;
            }
            (Descriptor(DescriptorKind::Sampler, binding), &Argument::Sampler(sampler)) => {
                // A kernel that asks for the mask normalizes the coordinates itself.
                let mut properties = self.kernel.own.argument_properties.iter();
                let asks_for_mask = properties.any(|it| {
                    it.ordinal == ordinal && it.kind == ArgumentPropertyKind::SamplerMask
                });
                self.bind_sampler(
                    binding,
                    Sampler { normalized: sampler.normalized || asks_for_mask, ..sampler },
                )?;
            }
            (Descriptor(kind, binding), Argument::Image(image)) => {
                self.bind_image(ordinal, kind, binding, image)?
            }
            _ => return Err(self.misfit(ordinal)),
        }
        Ok(())
    }

    fn bind(&mut self, binding: Binding, resource: Resource) {
        self.launch.descriptors.push((binding, self.kernel.layout.descriptors[&binding], resource));
    }

    fn bind_buffer(&mut self, binding: Binding, buffer: Buffer) -> Result<()> {
        let (adapter, kind) = (self.device.adapter(), self.kernel.layout.descriptors[&binding]);
        let limits = &adapter.description.limits;
        let (longest, alignment) = match kind {
            DescriptorKind::UniformBuffer => {
                (limits.max_uniform_buffer_range, limits.min_uniform_buffer_offset_alignment)
            }
            _ => (limits.max_storage_buffer_range, limits.min_storage_buffer_offset_alignment),
        };
        adapter.description.check_limit(
            format_args!("bytes in a {kind}"),
            buffer.padded_size(),
            longest,
        )?;
        if !buffer.offset.is_multiple_of(alignment) {
            return Err(adapter
                .description
                .unsupported(format_args!("a {kind} that is not aligned to {alignment} bytes")));
        }
        self.bind(binding, Resource::Buffer(buffer));
        Ok(())
    }

    fn null(&self) -> Result<Resource> {
        if self.device.has_null_descriptors() {
            Ok(Resource::Null(None))
        } else if self.kernel.measures_bytes {
            Err(self
                .device
                .adapter()
                .description
                .unsupported("null descriptors, which this module needs; run its source instead"))
        } else {
            Ok(Resource::Null(Some(Buffer::on_host(&self.kernel.gpu, &[])?)))
        }
    }

    fn bind_image(
        &mut self,
        ordinal: u32,
        kind: DescriptorKind,
        binding: Binding,
        image: &Image,
    ) -> Result<()> {
        let (shape, expected) = (image.shape(), self.kernel.image_types.get(&binding));
        let is_in_buffer = shape.kind == ImageKind::D1Buffer;
        let image = match expected {
            Some(expected) if ImageKind::from(expected.dim) != shape.kind => {
                return Err(self.misfit(ordinal));
            }
            // Only its size is asked, but its channels must still be of the type that the module declares.
            Some(&ImageUse { channels: Some(channels), is_accessed: false, .. })
                if channels != shape.format.channel_type.texel() =>
            {
                self.device.image(ImageShape { format: smallest_format(channels), ..shape })?
            }
            _ => image.clone(),
        };
        let is_possible =
            match (kind, is_in_buffer) {
                (DescriptorKind::SampledImage, false)
                | (DescriptorKind::UniformTexelBuffer, true) => image.uses().read,
                (DescriptorKind::StorageImage, false)
                | (DescriptorKind::StorageTexelBuffer, true) => image.uses().write,
                _ => return Err(self.misfit(ordinal)),
            };
        let is_read_back = self.kernel.gpu.adapter.support.reads_any_format
            && expected.is_some_and(|it| it.is_read_back);
        if !is_possible || is_read_back && !image.uses().read_back {
            let ImageFormat { order, channel_type } = shape.format;
            return Err(self
                .device
                .adapter()
                .description
                .unsupported(format_args!("a {kind} of {order:?} {channel_type:?}")));
        }
        self.bind(binding, Resource::Image(image));
        Ok(())
    }

    /// Vulkan wants a sampler's border to be of its image's kind. One that serves images of both kinds
    /// gets that of floats, whose zeros have the same bits.
    fn bind_sampler(&mut self, binding: Binding, sampler: Sampler) -> Result<()> {
        let sampled = self.kernel.own.arguments.iter().filter_map(|parameter| {
            match (parameter.kind, self.arguments.get(parameter.ordinal as usize)) {
                (ArgumentKind::Descriptor(_, at), Some(Argument::Image(image))) => {
                    self.kernel.sampling.contains(&(binding, at)).then_some(image)
                }
                _ => None,
            }
        });
        let (of_integers, of_floats): (Vec<_>, Vec<_>) =
            sampled.partition(|it| it.shape().format.channel_type.is_integer());
        if let Some(image) = of_floats.iter().find(|it| sampler.linear && !it.uses().filter) {
            let channels = image.shape().format.channel_type;
            return Err(self
                .device
                .adapter()
                .description
                .unsupported(format_args!("filtering {channels:?} channels")));
        }
        let raw =
            self.kernel.gpu.sampler(sampler, of_floats.is_empty() && !of_integers.is_empty())?;
        self.bind(binding, Resource::Sampler(raw));
        Ok(())
    }

    fn property(&mut self, property: &ArgumentProperty) -> Result<()> {
        use ArgumentPropertyKind::{ImageChannelDataType, ImageChannelOrder, SamplerMask};
        let value = match (property.kind, self.argument_at(property.ordinal)?) {
            (ImageChannelOrder, Argument::Image(image)) => image.shape().format.order as u32,
            (ImageChannelDataType, Argument::Image(image)) => {
                image.shape().format.channel_type as u32
            }
            (SamplerMask, Argument::Sampler(sampler)) => sampler.mask(),
            _ => return Err(self.misfit(property.ordinal)),
        };
        self.write(property.slot, &value.to_le_bytes());
        Ok(())
    }

    fn module_data(&mut self, variables: &[Buffer]) -> Result<()> {
        let LoadedKernel { shared, constants, printf_buffer, gpu, .. } = self.kernel;
        for literal in &shared.literal_samplers {
            self.bind_sampler(literal.binding, Sampler::from_mask(literal.mask))?;
        }
        let constants = shared.constant_data.iter().zip(constants);
        for (data, buffer) in constants.chain(shared.variable_data.iter().zip(variables)) {
            self.place(data.location, buffer)?;
        }
        if let Some(declared) = shared.printf_buffer {
            let buffer = match printf_buffer.get() {
                Some(buffer) => buffer,
                None => {
                    let new = Buffer::on_host(gpu, &printf::empty_buffer(declared.size as usize))?;
                    printf_buffer.get_or_init(|| new)
                }
            };
            self.place(declared.location, buffer)?;
        }
        if let Some(binding) = self.kernel.loop_watch {
            let watch = LoopWatch::new(gpu, &self.kernel.own.name)?;
            self.bind_buffer(binding, watch.buffer.clone())?;
            self.launch.watch = Some(watch);
        }
        Ok(())
    }

    fn place(&mut self, location: BufferLocation, buffer: &Buffer) -> Result<()> {
        match location {
            BufferLocation::Storage(binding) | BufferLocation::Uniform(binding) => {
                self.bind_buffer(binding, buffer.clone())
            }
            BufferLocation::Pointer { offset, size } => {
                self.write_address(push_constant(offset, size), buffer)
            }
        }
    }

    fn write_address(&mut self, slot: Slot, buffer: &Buffer) -> Result<()> {
        let address = buffer
            .address()
            .ok_or_else(|| self.device.adapter().description.unsupported("buffer addresses"))?;
        self.write(slot, &address.to_le_bytes());
        self.launch.addressed.push(buffer.clone());
        Ok(())
    }

    fn write(&mut self, slot: Slot, bytes: &[u8]) {
        let block = match slot.block {
            Block::PushConstants => &mut self.launch.push_constants,
            Block::Uniform(binding) | Block::Storage(binding) => self.block(slot.block, binding),
        };
        fill(block, slot, bytes);
    }

    fn block(&mut self, block: Block, binding: Binding) -> &mut Vec<u8> {
        self.blocks
            .entry(binding)
            .or_insert_with(|| vec![0; self.kernel.layout.blocks[&block] as usize])
    }

    fn finish(mut self) -> Result<VulkanLaunch> {
        let (kernel, adapter, grid) = (self.kernel, &self.kernel.gpu.adapter, self.launch.grid);
        for &block in kernel.layout.blocks.keys() {
            if let Block::Uniform(binding) | Block::Storage(binding) = block {
                let buffer = Buffer::on_host(&kernel.gpu, self.block(block, binding))?;
                self.bind_buffer(binding, buffer)?;
            }
        }
        let images =
            self.launch.descriptors.iter().filter_map(|(binding, _, resource)| match resource {
                Resource::Image(image) => Some((*binding, image.shape().format)),
                _ => None,
            });
        let formats = adapt::formats_to_declare(adapter, &kernel.image_types, images)?;
        for region in grid.regions() {
            let most_groups = adapter.description.limits.max_compute_work_group_count;
            for (count, limit) in
                region.groups.into_iter().zip(most_groups).filter(|_| !kernel.takes_regions())
            {
                adapter.description.check_limit(
                    "work-groups along one axis",
                    count.into(),
                    limit,
                )?;
            }
            let shaped = Grid { local_size: region.local_size, ..grid };
            let pipeline =
                self.launch.kernel.0.pipeline(&shaped, self.arguments, formats.clone())?;
            self.launch.regions.push((region, pipeline));
        }
        Ok(self.launch)
    }
}

pub(crate) fn fill(block: &mut [u8], slot: Slot, bytes: &[u8]) {
    let size = bytes.len().min(slot.size as usize);
    block[slot.offset as usize..][..size].copy_from_slice(&bytes[..size]);
}

/// Among those that every device can read and write.
fn smallest_format(channels: Texel) -> ImageFormat {
    let channel_type = match channels {
        Texel::Float => ChannelType::Float,
        Texel::Signed => ChannelType::Int,
        Texel::Unsigned => ChannelType::Uint,
    };
    ImageFormat { order: ChannelOrder::R, channel_type }
}

//! Puts a launch's arguments, and the module's own data, where reflection says that they go.

use std::collections::BTreeMap;

use ash::vk;
use querk_interface::ImageUse;
use querk_interface::Reflection;
use querk_interface::reflection::{
    Argument, ArgumentKind, ArgumentProperty, ArgumentPropertyKind, Binding, Block, BufferLocation,
    DescriptorKind, KernelReflection, Slot,
};
use querk_ir::Texel;

use super::buffer::MappedBuffer;
use super::image::DeviceImage;
use super::scope::ObjectScope;
use crate::argument::owner;
use crate::layout::{Layout, push_constant};
use crate::range::{Grid, LaunchRegion};
use crate::{
    Arg, ChannelOrder, ChannelType, Image, ImageKind, Module, Result, RunError, Sampler, printf,
};

/// What a descriptor refers to.
#[derive(Clone, Copy)]
pub(super) enum Resource {
    Buffer(MappedBuffer),
    /// A null descriptor or, where the device has none, one byte of this buffer. To a kernel that
    /// counts wider elements, that is empty too.
    Null(Option<MappedBuffer>),
    TexelBuffer(vk::BufferView),
    Image(vk::ImageView),
    Sampler(vk::Sampler),
}

/// All that a dispatch reads, and the places in which it leaves results.
#[derive(Default)]
pub(super) struct Bound {
    pub(super) descriptors: BTreeMap<Binding, Resource>,
    push_constants: Vec<u8>,
    pub(super) images: Vec<DeviceImage>,
    /// By position, the buffer that holds an argument's bytes before and after the dispatch.
    pub(super) contents: BTreeMap<usize, MappedBuffer>,
    pub(super) printf_buffer: Option<MappedBuffer>,
}

impl Bound {
    /// The arguments' push constants, with those that describe the launch.
    pub(super) fn push_constants(
        &self,
        reflection: &Reflection,
        grid: &Grid,
        region: &LaunchRegion,
    ) -> Vec<u8> {
        let mut bytes = self.push_constants.clone();
        for constant in &reflection.push_constants {
            let words = grid.push_constant(constant.kind, region).map(u32::to_le_bytes);
            fill(&mut bytes, push_constant(constant.offset, constant.size), words.as_flattened());
        }
        bytes
    }
}

fn fill(block: &mut [u8], slot: Slot, bytes: &[u8]) {
    let size = bytes.len().min(slot.size as usize);
    block[slot.offset as usize..][..size].copy_from_slice(&bytes[..size]);
}

/// The arguments must have passed [`crate::argument::check`].
pub(super) fn bind(
    scope: &mut ObjectScope,
    module: &Module,
    kernel: &KernelReflection,
    layout: &Layout,
    args: &[Arg],
) -> Result<Bound> {
    let blocks = layout.blocks.iter().map(|(&block, &size)| (block, vec![0; size as usize]));
    let mut binder = Binder {
        scope,
        kernel,
        args,
        measures_bytes: module.interface.demands.measures_bytes,
        image_types: module.interface.images_of(&kernel.name),
        blocks: blocks.collect(),
        resources: BTreeMap::new(),
        bound: Bound::default(),
    };
    for argument in &kernel.arguments {
        binder.argument(argument)?;
    }
    for property in &kernel.argument_properties {
        binder.property(property)?;
    }
    binder.module(module.reflection())?;
    binder.finish()
}

struct Binder<'a, 'd> {
    scope: &'a mut ObjectScope<'d>,
    kernel: &'a KernelReflection,
    args: &'a [Arg],
    measures_bytes: bool,
    image_types: BTreeMap<Binding, ImageUse>,
    blocks: BTreeMap<Block, Vec<u8>>,
    /// By position, so that two parameters can share one.
    resources: BTreeMap<usize, Resource>,
    bound: Bound,
}

impl Binder<'_, '_> {
    fn argument(&mut self, argument: &Argument) -> Result<()> {
        let position = owner(self.args, argument.ordinal as usize);
        match (argument.kind, &self.args[position]) {
            (ArgumentKind::Pod(slot), Arg::Value(bytes)) => self.write(slot, bytes),
            (ArgumentKind::Pointer(slot), Arg::Buffer(_)) => {
                let buffer = self.contents(position)?;
                self.write_address(slot, buffer)?;
            }
            (ArgumentKind::Descriptor(DescriptorKind::StorageBuffer, binding), Arg::Null) => {
                let resource = self.null()?;
                self.bound.descriptors.insert(binding, resource);
            }
            (ArgumentKind::Descriptor(kind, binding), Arg::Image(image))
                if let Some(&ImageUse { channels: Some(channels), is_accessed: false, .. }) =
                    self.image_types.get(&binding) =>
            {
                let resource = self.blank_like(image, channels, kind)?;
                self.bound.descriptors.insert(binding, resource);
            }
            (ArgumentKind::Descriptor(_, binding), _) => {
                let resource = self.resource(position)?;
                self.bound.descriptors.insert(binding, resource);
            }
            // A null pointer stays zero, and local memory is sized in the pipeline.
            _ => {}
        }
        Ok(())
    }

    /// Stands for an image whose size is all that the kernel asks. Its channels must still be of the
    /// type that the module declares.
    fn blank_like(
        &mut self,
        image: &Image,
        channels: Texel,
        kind: DescriptorKind,
    ) -> Result<Resource> {
        let channel_type = match channels {
            Texel::Float => ChannelType::Float,
            Texel::Signed => ChannelType::Int,
            Texel::Unsigned => ChannelType::Uint,
        };
        let mut blank = Image { order: ChannelOrder::R, channel_type, bytes: Vec::new(), ..*image };
        blank.bytes = vec![0; blank.byte_count() as usize];
        let buffer = self.scope.buffer(&blank.bytes)?;
        self.image(&blank, buffer, &[kind])
    }

    fn image(
        &mut self,
        image: &Image,
        buffer: MappedBuffer,
        uses: &[DescriptorKind],
    ) -> Result<Resource> {
        if image.kind == ImageKind::D1Buffer {
            return Ok(Resource::TexelBuffer(self.scope.texel_buffer(image, buffer, uses)?));
        }
        let image = self.scope.image(image, buffer, uses)?;
        self.bound.images.push(image);
        Ok(Resource::Image(image.view))
    }

    fn null(&mut self) -> Result<Resource> {
        let device = self.scope.device;
        if device.support.has_null_descriptors {
            Ok(Resource::Null(None))
        } else if self.measures_bytes {
            Err(device
                .unsupported("null descriptors, which this module needs; run its source instead"))
        } else {
            Ok(Resource::Null(Some(self.scope.buffer(&[])?)))
        }
    }

    fn contents(&mut self, position: usize) -> Result<MappedBuffer> {
        if let Some(&buffer) = self.bound.contents.get(&position) {
            return Ok(buffer);
        }
        let buffer = self.scope.buffer(self.args[position].memory().unwrap_or_default())?;
        self.bound.contents.insert(position, buffer);
        Ok(buffer)
    }

    fn resource(&mut self, position: usize) -> Result<Resource> {
        if let Some(&resource) = self.resources.get(&position) {
            return Ok(resource);
        }
        let resource = match &self.args[position] {
            Arg::Image(image) => {
                let (buffer, uses) = (self.contents(position)?, self.uses(position));
                self.image(image, buffer, &uses)?
            }
            &Arg::Sampler(sampler) => {
                // A kernel that asks for the mask normalizes the coordinates itself.
                let asks_for_mask = self.kernel.argument_properties.iter().any(|property| {
                    property.ordinal as usize == position
                        && property.kind == ArgumentPropertyKind::SamplerMask
                });
                let normalized = sampler.normalized || asks_for_mask;
                Resource::Sampler(self.scope.sampler(Sampler { normalized, ..sampler })?)
            }
            _ => Resource::Buffer(self.contents(position)?),
        };
        self.resources.insert(position, resource);
        Ok(resource)
    }

    /// The kinds of descriptor through which the kernel sees one argument's contents.
    fn uses(&self, position: usize) -> Vec<DescriptorKind> {
        let kind = |argument: &Argument| match argument.kind {
            ArgumentKind::Descriptor(kind, _) => {
                (owner(self.args, argument.ordinal as usize) == position).then_some(kind)
            }
            _ => None,
        };
        self.kernel.arguments.iter().filter_map(kind).collect()
    }

    fn property(&mut self, property: &ArgumentProperty) -> Result<()> {
        use ArgumentPropertyKind::{ImageChannelDataType, ImageChannelOrder, SamplerMask};
        let position = property.ordinal as usize;
        let arg = (position < self.args.len()).then(|| &self.args[owner(self.args, position)]);
        let value = match (property.kind, arg) {
            (ImageChannelOrder, Some(Arg::Image(image))) => image.order as u32,
            (ImageChannelDataType, Some(Arg::Image(image))) => image.channel_type as u32,
            (SamplerMask, Some(Arg::Sampler(sampler))) => sampler.mask(),
            (kind, _) => {
                let expected = if kind == SamplerMask { "a sampler" } else { "an image" };
                let name = &self.kernel.name;
                return Err(RunError::Usage(format!(
                    "argument {position} of `{name}` must be {expected}"
                )));
            }
        };
        self.write(property.slot, &value.to_le_bytes());
        Ok(())
    }

    fn module(&mut self, reflection: &Reflection) -> Result<()> {
        for literal in &reflection.literal_samplers {
            let sampler = self.scope.sampler(Sampler::from_mask(literal.mask))?;
            self.bound.descriptors.insert(literal.binding, Resource::Sampler(sampler));
        }
        for data in reflection.constant_data.iter().chain(&reflection.variable_data) {
            self.module_buffer(data.location, &data.bytes)?;
        }
        if let Some(buffer) = reflection.printf_buffer {
            let empty = printf::empty_buffer(buffer.size as usize);
            self.bound.printf_buffer = Some(self.module_buffer(buffer.location, &empty)?);
        }
        Ok(())
    }

    fn module_buffer(&mut self, location: BufferLocation, bytes: &[u8]) -> Result<MappedBuffer> {
        let buffer = self.scope.buffer(bytes)?;
        match location {
            BufferLocation::Storage(binding) | BufferLocation::Uniform(binding) => {
                self.bound.descriptors.insert(binding, Resource::Buffer(buffer));
            }
            BufferLocation::Pointer { offset, size } => {
                self.write_address(push_constant(offset, size), buffer)?;
            }
        }
        Ok(buffer)
    }

    fn write_address(&mut self, slot: Slot, buffer: MappedBuffer) -> Result<()> {
        let address = self.scope.address(buffer)?;
        self.write(slot, &address.to_le_bytes());
        Ok(())
    }

    fn write(&mut self, slot: Slot, bytes: &[u8]) {
        fill(self.blocks.get_mut(&slot.block).expect("the layout covers every slot"), slot, bytes);
    }

    fn finish(mut self) -> Result<Bound> {
        for (block, bytes) in self.blocks {
            match block {
                Block::PushConstants => self.bound.push_constants = bytes,
                Block::Uniform(binding) | Block::Storage(binding) => {
                    let buffer = self.scope.buffer(&bytes)?;
                    self.bound.descriptors.insert(binding, Resource::Buffer(buffer));
                }
            }
        }
        Ok(self.bound)
    }
}

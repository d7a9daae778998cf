//! The descriptors and blocks of one kernel, gathered from reflection.

use std::collections::BTreeMap;

use querk_interface::Reflection;
use querk_interface::reflection::{
    ArgumentKind, Binding, Block, BufferLocation, DescriptorKind, KernelReflection, Slot,
};

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) descriptors: BTreeMap<Binding, DescriptorKind>,
    /// The size in bytes of each block of values, a multiple of 4.
    pub(crate) blocks: BTreeMap<Block, u64>,
}

impl Layout {
    pub(crate) fn new(reflection: &Reflection, kernel: &KernelReflection) -> Self {
        let mut layout = Self::default();
        for argument in &kernel.arguments {
            match argument.kind {
                ArgumentKind::Descriptor(kind, binding) => layout.add_descriptor(binding, kind),
                ArgumentKind::Pod(slot) | ArgumentKind::Pointer(slot) => layout.add_slot(slot),
                ArgumentKind::Workgroup { .. } => {}
            }
        }
        for property in &kernel.argument_properties {
            layout.add_slot(property.slot);
        }
        for constant in &reflection.push_constants {
            layout.add_slot(push_constant(constant.offset, constant.size));
        }
        for sampler in &reflection.literal_samplers {
            layout.add_descriptor(sampler.binding, DescriptorKind::Sampler);
        }
        let data = reflection.constant_data.iter().chain(&reflection.variable_data);
        let printf = reflection.printf_buffer.map(|buffer| buffer.location);
        for location in data.map(|data| data.location).chain(printf) {
            match location {
                BufferLocation::Storage(at) => {
                    layout.add_descriptor(at, DescriptorKind::StorageBuffer)
                }
                BufferLocation::Uniform(at) => {
                    layout.add_descriptor(at, DescriptorKind::UniformBuffer)
                }
                BufferLocation::Pointer { offset, size } => {
                    layout.add_slot(push_constant(offset, size))
                }
            }
        }
        layout
    }

    pub(crate) fn push_constant_size(&self) -> u64 {
        self.blocks.get(&Block::PushConstants).copied().unwrap_or(0)
    }

    /// Counts the empty sets before the last too, since a pipeline layout cannot skip any.
    pub(crate) fn set_count(&self) -> u64 {
        self.descriptors.last_key_value().map_or(0, |(binding, _)| u64::from(binding.set) + 1)
    }

    /// The number of descriptors that have one of these kinds.
    pub(crate) fn count(&self, kinds: &[DescriptorKind]) -> u64 {
        self.descriptors.values().filter(|kind| kinds.contains(kind)).count() as u64
    }

    pub(crate) fn add_descriptor(&mut self, binding: Binding, kind: DescriptorKind) {
        self.descriptors.insert(binding, kind);
    }

    fn add_slot(&mut self, slot: Slot) {
        let end = u64::from(slot.offset) + u64::from(slot.size);
        let size = self.blocks.entry(slot.block).or_default();
        *size = end.next_multiple_of(4).max(*size);
        match slot.block {
            Block::PushConstants => {}
            Block::Uniform(binding) => self.add_descriptor(binding, DescriptorKind::UniformBuffer),
            Block::Storage(binding) => self.add_descriptor(binding, DescriptorKind::StorageBuffer),
        }
    }
}

pub(crate) fn push_constant(offset: u32, size: u32) -> Slot {
    Slot { block: Block::PushConstants, offset, size }
}

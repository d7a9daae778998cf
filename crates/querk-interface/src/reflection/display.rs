//! Reflection as text for people: one line for each fact.

use std::fmt::{self, Display, Formatter};

use super::{
    Argument, ArgumentKind, ArgumentPropertyKind, Binding, Block, BufferLocation, DescriptorKind,
    KernelReflection, PushConstant, PushConstantKind, Reflection, Slot,
};

impl Display for Reflection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for kernel in &self.kernels {
            kernel.fmt(f)?;
        }
        for PushConstant { kind, offset, size } in &self.push_constants {
            writeln!(f, "push constant {kind}: offset {offset}, size {size}")?;
        }
        let ids = &self.spec_constants;
        if let Some([x, y, z]) = ids.workgroup_size {
            writeln!(f, "spec constants work-group size: ids {x}, {y}, {z}")?;
        }
        if let Some([x, y, z]) = ids.global_offset {
            writeln!(f, "spec constants global offset: ids {x}, {y}, {z}")?;
        }
        if let Some(id) = ids.work_dim {
            writeln!(f, "spec constant work dimension: id {id}")?;
        }
        if let Some(id) = ids.subgroup_max_size {
            writeln!(f, "spec constant maximum sub-group size: id {id}")?;
        }
        for sampler in &self.literal_samplers {
            writeln!(f, "literal sampler {:#x}: {}", sampler.mask, sampler.binding)?;
        }
        for data in &self.constant_data {
            writeln!(f, "constant data of {} bytes: {}", data.bytes.len(), data.location)?;
        }
        for data in &self.variable_data {
            writeln!(f, "variable data of {} bytes: {}", data.bytes.len(), data.location)?;
        }
        for size in &self.workgroup_variable_sizes {
            writeln!(f, "local variable of {size} bytes")?;
        }
        if let Some(buffer) = &self.printf_buffer {
            writeln!(f, "printf buffer of {} bytes: {}", buffer.size, buffer.location)?;
        }
        for info in &self.printf_infos {
            writeln!(f, "printf {}: {:?}, sizes {:?}", info.id, info.text, info.argument_sizes)?;
        }
        Ok(())
    }
}

impl Display for KernelReflection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let plural = if self.argument_count == 1 { "" } else { "s" };
        writeln!(f, "kernel {}, {} argument{plural}", self.name, self.argument_count)?;
        if !self.attributes.is_empty() {
            writeln!(f, "  attributes: {}", self.attributes)?;
        }
        if let Some([x, y, z]) = self.required_workgroup_size {
            writeln!(f, "  required work-group size: {x}, {y}, {z}")?;
        }
        if self.may_use_printf() {
            writeln!(f, "  may use printf")?;
        }
        for argument in &self.arguments {
            writeln!(f, "  {argument}")?;
        }
        for property in &self.argument_properties {
            let what = match property.kind {
                ArgumentPropertyKind::ImageChannelOrder => "channel order",
                ArgumentPropertyKind::ImageChannelDataType => "channel data type",
                ArgumentPropertyKind::SamplerMask => "sampler mask",
            };
            writeln!(f, "  {what} of argument {}: {}", property.ordinal, property.slot)?;
        }
        Ok(())
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.ordinal)?;
        if let Some(info) = &self.info {
            write!(f, " {}", info.name)?;
            if let Some(declaration) = &info.declaration {
                write!(
                    f,
                    " ({}, address {:#x}, access {:#x}, qualifiers {:#x})",
                    declaration.type_name,
                    declaration.address_qualifier,
                    declaration.access_qualifier,
                    declaration.type_qualifier
                )?;
            }
        }
        match self.kind {
            ArgumentKind::Descriptor(kind, binding) => write!(f, ": {kind}, {binding}"),
            ArgumentKind::Pod(slot) => write!(f, ": value in {slot}"),
            ArgumentKind::Pointer(slot) => write!(f, ": address in {slot}"),
            ArgumentKind::Workgroup { spec_id, element_size } => {
                write!(f, ": local memory, spec id {spec_id}, element size {element_size}")
            }
        }
    }
}

impl Display for DescriptorKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StorageBuffer => "storage buffer",
            Self::UniformBuffer => "uniform buffer",
            Self::SampledImage => "sampled image",
            Self::StorageImage => "storage image",
            Self::Sampler => "sampler",
            Self::StorageTexelBuffer => "storage texel buffer",
            Self::UniformTexelBuffer => "uniform texel buffer",
        })
    }
}

impl Display for PushConstantKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GlobalOffset => "global offset",
            Self::EnqueuedLocalSize => "enqueued local size",
            Self::GlobalSize => "global size",
            Self::RegionOffset => "region offset",
            Self::NumWorkgroups => "number of work-groups",
            Self::RegionGroupOffset => "region group offset",
        })
    }
}

impl Display for Binding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "set {}, binding {}", self.set, self.binding)
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.block {
            Block::PushConstants => write!(f, "push constants")?,
            Block::Uniform(binding) => write!(f, "uniform buffer, {binding}")?,
            Block::Storage(binding) => write!(f, "storage buffer, {binding}")?,
        }
        write!(f, ", offset {}, size {}", self.offset, self.size)
    }
}

impl Display for BufferLocation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Storage(binding) => write!(f, "storage buffer, {binding}"),
            Self::Uniform(binding) => write!(f, "uniform buffer, {binding}"),
            Self::Pointer { offset, size } => {
                write!(f, "address in {}", Slot { block: Block::PushConstants, offset, size })
            }
        }
    }
}

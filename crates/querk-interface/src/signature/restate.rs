//! Restates an OpenCL kernel's signature as reflection, so that arguments are checked in one way for
//! both kinds of driver. A parameter's binding is its position.

use std::collections::BTreeMap;

use querk_ir::{ImageDim, Space};

use super::{EntryParameter, EntrySignature, ParameterKind, Signatures};
use crate::ImageUse;
use crate::reflection::{
    Argument, ArgumentInfo, ArgumentKind, Binding, Block, DescriptorKind, KernelReflection,
    Reflection, Slot,
};

impl Signatures {
    pub(crate) fn as_reflection(&self) -> Reflection {
        Reflection {
            kernels: self.kernels.iter().map(as_kernel).collect(),
            ..Reflection::default()
        }
    }
}

fn as_kernel(signature: &EntrySignature) -> KernelReflection {
    let argument = |(ordinal, parameter): (u32, &EntryParameter)| Argument {
        ordinal,
        kind: argument_kind(parameter.kind, ordinal),
        info: parameter
            .name
            .as_ref()
            .map(|name| ArgumentInfo { name: name.into(), declaration: None }),
    };
    KernelReflection {
        name: signature.name.clone(),
        argument_count: signature.parameters.len() as u32,
        required_workgroup_size: signature.required_size,
        arguments: (0..).zip(&signature.parameters).map(argument).collect(),
        ..KernelReflection::default()
    }
}

fn argument_kind(kind: ParameterKind, binding: u32) -> ArgumentKind {
    let descriptor = match kind {
        ParameterKind::Value(size) => {
            return ArgumentKind::Pod(Slot { block: Block::PushConstants, offset: 0, size });
        }
        ParameterKind::Pointer(Space::Local) => {
            return ArgumentKind::Workgroup { spec_id: binding, element_size: 1 };
        }
        ParameterKind::Pointer(_) => DescriptorKind::StorageBuffer,
        ParameterKind::Image(ImageDim::Buffer) => DescriptorKind::StorageTexelBuffer,
        ParameterKind::Image(_) => DescriptorKind::StorageImage,
        ParameterKind::Sampler => DescriptorKind::Sampler,
    };
    ArgumentKind::Descriptor(descriptor, Binding { set: 0, binding })
}

impl EntrySignature {
    /// OpenCL's image types say nothing of their channels.
    pub(crate) fn images(&self) -> BTreeMap<Binding, ImageUse> {
        let image = |(binding, parameter): (u32, &EntryParameter)| {
            let ParameterKind::Image(dim) = parameter.kind else { return None };
            let image =
                ImageUse { dim, channels: None, id: 0, is_read_back: false, is_accessed: true };
            Some((Binding { set: 0, binding }, image))
        };
        (0..).zip(&self.parameters).filter_map(image).collect()
    }
}

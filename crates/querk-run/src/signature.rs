//! Restates an OpenCL kernel's signature as reflection, so that arguments are checked in one way for
//! both kinds of driver. A parameter's binding is its position.

use std::collections::BTreeMap;

use querk_spirv::reflection::{
    Argument, ArgumentInfo, ArgumentKind, Binding, Block, DescriptorKind, Kernel, Slot,
};
use querk_spirv::signature::{ImageDim, Parameter, ParameterKind, Signature, Space};

use crate::ImageKind;
use crate::module::ImageType;

pub(crate) fn as_reflection(signature: &Signature) -> Kernel {
    let argument = |(ordinal, parameter): (u32, &Parameter)| Argument {
        ordinal,
        kind: argument_kind(parameter.kind, ordinal),
        info: parameter
            .name
            .as_ref()
            .map(|name| ArgumentInfo { name: name.into(), declaration: None }),
    };
    Kernel {
        name: signature.name.clone(),
        argument_count: signature.parameters.len() as u32,
        required_workgroup_size: signature.required_size,
        arguments: (0..).zip(&signature.parameters).map(argument).collect(),
        ..Kernel::default()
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

/// OpenCL's image types say nothing of their channels.
pub(crate) fn image_types(signature: &Signature) -> BTreeMap<Binding, ImageType> {
    let image = |(binding, parameter): (u32, &Parameter)| {
        let ParameterKind::Image(dim) = parameter.kind else { return None };
        let kind = match dim {
            ImageDim::D1 => ImageKind::D1,
            ImageDim::D1Array => ImageKind::D1Array,
            ImageDim::Buffer => ImageKind::D1Buffer,
            ImageDim::D2 => ImageKind::D2,
            ImageDim::D2Array => ImageKind::D2Array,
            ImageDim::D3 => ImageKind::D3,
        };
        Some((
            Binding { set: 0, binding },
            ImageType { kind, channels: None, id: 0, is_read_back: false, is_accessed: true },
        ))
    };
    (0..).zip(&signature.parameters).filter_map(image).collect()
}

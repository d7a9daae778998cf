//! Where the host puts each of a kernel's arguments: clspv's default ABI.

use querk_ir::shader::{ArgumentBlock, Binding};
use querk_ir::{Kernel, KernelParam, ParamKind, Space, Type};

use crate::abi::FIRST_LOCAL_SPEC_ID;
use crate::objects::{ObjectKind, Objects};
use crate::storage::Unit;
use crate::usage::Usage;
use crate::{KernelAbi, Reason, Refusal, Target};

/// Each word of the block is a struct member, of which SPIR-V allows 16,383.
const MAX_BLOCK_BYTES: u32 = 16_383 * 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// One for each parameter.
    pub arguments: Vec<Placement>,
    /// Holds the by-value arguments, from offset 0.
    pub block: ArgumentBlock,
    pub block_bytes: u32,
    /// Push constants, after the block if that is there too.
    pub properties: Vec<Property>,
    pub push_constant_bytes: u32,
    /// The sizes of the `local` variables that the kernel declares and uses.
    pub workgroup_bytes: Vec<(querk_ir::Symbol, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Unused,
    /// A buffer, an image or a sampler.
    Descriptor(Binding),
    /// A value, or a buffer's device address.
    InBlock {
        offset: u32,
        size: u32,
    },
    Workgroup {
        spec_id: u32,
        element_size: u32,
    },
}

/// A word that the host derives from an image or a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    pub ordinal: u32,
    pub kind: PropertyKind,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyKind {
    ChannelOrder,
    ChannelType,
    SamplerMask,
}

/// The size and alignment of an argument that goes in the block.
fn block_shape(kind: ParamKind, target: &Target) -> Option<(u32, u32)> {
    match kind {
        ParamKind::Number(ty) => Some((ty.bytes(0), ty.bytes(0).next_power_of_two())),
        ParamKind::Record { size, align } => Some((size, align)),
        ParamKind::Pointer(Space::Global | Space::Constant) if target.physical => Some((8, 8)),
        _ => None,
    }
}

fn is_address(param: &KernelParam) -> bool {
    matches!(param.kind, ParamKind::Pointer(Space::Global | Space::Constant))
}

impl Layout {
    pub(crate) fn new(
        kernel: &Kernel,
        used: &[bool],
        objects: &Objects,
        usage: &Usage,
        units: &[Unit],
        target: &Target,
        abi: &KernelAbi,
    ) -> Result<Layout, Refusal> {
        let mut bindings = (0..).map(|binding| Binding { set: abi.argument_set, binding });
        let mut next_binding = || bindings.next().expect("the range is endless");
        let (mut end, mut spec_id) = (0u32, FIRST_LOCAL_SPEC_ID);
        let mut arguments = Vec::new();
        let mut properties = Vec::new();
        for (ordinal, param) in (0..).zip(&kernel.params) {
            let object = objects.find(&ObjectKind::Param(ordinal));
            arguments.push(if let Some((size, align)) = block_shape(param.kind, target) {
                let offset = end.next_multiple_of(align);
                end = offset.saturating_add(size);
                if end > MAX_BLOCK_BYTES {
                    let limit =
                        Reason::Limit("bytes of by-value arguments", MAX_BLOCK_BYTES as usize);
                    return Err(limit.for_kernel());
                }
                // A three-lane vector is padded to four, although it is reported without.
                if let ParamKind::Number(Type::Num(_, 3)) = param.kind {
                    end = offset + align;
                }
                Placement::InBlock { offset, size }
            } else if !used[ordinal as usize] {
                Placement::Unused
            } else if param.kind == ParamKind::Pointer(Space::Local) {
                let unit = object.map_or(Type::I32, |object| units[object.index()].element());
                spec_id += 1;
                Placement::Workgroup { spec_id: spec_id - 1, element_size: unit.bytes(0) }
            } else {
                Placement::Descriptor(next_binding())
            });
            let kinds = object.map_or(&[][..], |object| &usage[object].properties);
            properties.extend(kinds.iter().map(|&kind| Property { ordinal, kind, offset: 0 }));
        }

        let block_bytes = end.next_multiple_of(4);
        let property_bytes = 4 * properties.len() as u32;
        let block = if block_bytes + property_bytes <= target.max_push_constant_bytes {
            ArgumentBlock::PushConstants
        } else if block_bytes <= target.max_uniform_bytes {
            ArgumentBlock::Uniform(next_binding())
        } else if target.physical && kernel.params.iter().any(is_address) {
            // Reflection can only describe addresses in push constants and uniform buffers.
            let what = "bytes of by-value arguments beside device addresses";
            return Err(Reason::Limit(what, target.max_uniform_bytes as usize).for_kernel());
        } else {
            ArgumentBlock::Storage(next_binding())
        };
        let mut push_constant_bytes =
            if block == ArgumentBlock::PushConstants { block_bytes } else { 0 };
        for property in &mut properties {
            property.offset = push_constant_bytes;
            push_constant_bytes += 4;
        }
        if push_constant_bytes > target.max_push_constant_bytes {
            let most = target.max_push_constant_bytes as usize / 4;
            return Err(Reason::Limit("image and sampler properties", most).for_kernel());
        }
        let workgroup_bytes = objects
            .iter()
            .filter_map(|(id, object)| match (objects.kind(id), object.handle) {
                (ObjectKind::Global(name), Type::Ptr(Space::Local)) => {
                    Some((name.clone(), object.size?))
                }
                _ => None,
            })
            .collect();
        Ok(Layout {
            arguments,
            block,
            block_bytes,
            properties,
            push_constant_bytes,
            workgroup_bytes,
        })
    }
}

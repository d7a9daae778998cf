//! Where the host puts each of a kernel's arguments: clspv's ABI.

use std::ops::Range;

use querk_ir::shader::{ArgumentBlock, Binding};
use querk_ir::{Kernel, KernelParam, ParamKind, Space, Symbol, Type};
use querk_target::{Target, ValueBlock};
use rustc_hash::FxHashMap;

use crate::abi::FIRST_LOCAL_SPEC_ID;
use crate::objects::{ObjectId, ObjectKind, Objects};
use crate::storage::ElementType;
use crate::usage::Usage;
use crate::{KernelAbi, Refusal, RefusalReason};

/// Each word of the block is a struct member, of which SPIR-V allows 16,383.
pub(crate) const MAX_BLOCK_BYTES: u32 = 16_383 * 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentLayout {
    /// One for each parameter.
    pub arguments: Vec<Placement>,
    /// How much of the push constants describes the launch.
    launch_bytes: u32,
    /// The last of the push constants.
    pub properties: Vec<Property>,
    /// The `local` variables that the kernel declares and uses, in the order of their objects.
    pub workgroup_variables: Vec<WorkgroupVariable>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkgroupVariable {
    pub(crate) object: ObjectId,
    pub name: Symbol,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Unused,
    /// A buffer, an image or a sampler.
    Descriptor(Binding),
    UniformBuffer(Binding),
    /// A value, or a buffer's device address.
    InBlock {
        block: ArgumentBlock,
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

/// The size and alignment of an argument that goes in a block.
pub(crate) fn block_shape(kind: ParamKind, target: &Target) -> Option<(u32, u32)> {
    match kind {
        ParamKind::Number(ty) => Some((ty.bytes(0), ty.bytes(0).next_power_of_two())),
        ParamKind::Record { size, align } => Some((size, align)),
        ParamKind::Pointer(Space::Global | Space::Constant) if target.host.physical => Some((8, 8)),
        _ => None,
    }
}

/// The bytes that an argument takes if it is the next after `end`. A three-lane vector is padded to
/// four, although it is reported without.
fn span_after(end: u32, (size, align): (u32, u32)) -> Range<u32> {
    let start = end.checked_next_multiple_of(align).unwrap_or(u32::MAX);
    start..start.saturating_add(size.max(align))
}

pub(crate) fn value_shapes(kernel: &Kernel, target: &Target) -> impl Iterator<Item = (u32, u32)> {
    kernel.params.iter().filter_map(|param| block_shape(param.kind, target))
}

/// Where by-value arguments end if they share a block from `start` on.
pub(crate) fn values_end(shapes: impl Iterator<Item = (u32, u32)>, start: u32) -> u32 {
    shapes.fold(start, |end, shape| span_after(end, shape).end).min(1 << 30).next_multiple_of(4)
}

fn is_address(param: &KernelParam) -> bool {
    matches!(param.kind, ParamKind::Pointer(Space::Global | Space::Constant))
}

fn limit(what: &'static str, most: u32) -> Refusal {
    RefusalReason::Limit(what, most as usize).for_kernel()
}

/// For any target, and before optimisation, which copies each argument a word at a time.
pub fn oversized_argument(kernel: &Kernel) -> Option<Refusal> {
    let is_oversized =
        |kind| matches!(kind, ParamKind::Record { size, .. } if size > MAX_BLOCK_BYTES);
    let has_oversized = kernel.params.iter().any(|param| is_oversized(param.kind));
    has_oversized.then(|| limit("bytes of by-value arguments", MAX_BLOCK_BYTES))
}

/// Hands out one kernel's bindings.
struct Allocator<'a> {
    target: &'a Target,
    next: Binding,
}

impl Allocator<'_> {
    fn binding(&mut self) -> Binding {
        self.next.binding += 1;
        Binding { binding: self.next.binding - 1, ..self.next }
    }

    /// A buffer for `bytes` of values.
    fn buffer(&mut self, bytes: u32, holds_addresses: bool) -> Result<ArgumentBlock, Refusal> {
        let most_uniform = self.target.device.max_uniform_bytes;
        Ok(if bytes > MAX_BLOCK_BYTES {
            return Err(limit("bytes of by-value arguments", MAX_BLOCK_BYTES));
        } else if bytes <= most_uniform {
            ArgumentBlock::Uniform(self.binding())
        } else if holds_addresses {
            // Reflection can only describe addresses in push constants and uniform buffers.
            return Err(limit("bytes of by-value arguments beside device addresses", most_uniform));
        } else if self.target.host.values == ValueBlock::Uniform {
            return Err(limit("bytes of by-value arguments in a uniform buffer", most_uniform));
        } else {
            ArgumentBlock::Storage(self.binding())
        })
    }
}

impl ArgumentLayout {
    pub(crate) fn new(
        kernel: &Kernel,
        used: &[bool],
        objects: &Objects,
        usage: &Usage,
        units: &[ElementType],
        target: &Target,
        abi: &KernelAbi,
    ) -> Result<ArgumentLayout, Refusal> {
        let next = Binding { set: abi.argument_set, binding: 0 };
        let mut allocator = Allocator { target, next };
        let mut spec_ids = FIRST_LOCAL_SPEC_ID..;
        let mut layout = ArgumentLayout::default();
        for (ordinal, param) in (0..).zip(&kernel.params) {
            let object = objects.find(&ObjectKind::Param(ordinal));
            layout.arguments.push(match block_shape(param.kind, target) {
                // It is placed below, when the descriptors have their bindings.
                Some(_) if target.host.clusters_values => Placement::Unused,
                Some((size, _)) => {
                    let block = allocator.buffer(size, is_address(param))?;
                    Placement::InBlock { block, offset: 0, size }
                }
                None if !used[ordinal as usize] => Placement::Unused,
                None if param.kind == ParamKind::Pointer(Space::Local) => {
                    let unit = object.map_or(Type::I32, |object| units[object.index()].element());
                    let spec_id = spec_ids.next().expect("the range is endless");
                    Placement::Workgroup { spec_id, element_size: unit.bytes(0) }
                }
                None if is_uniform_buffer(param.kind, target) => {
                    Placement::UniformBuffer(allocator.binding())
                }
                None => Placement::Descriptor(allocator.binding()),
            });
            let kinds = object.map_or(&[][..], |object| &usage[object].properties);
            let properties = kinds.iter().map(|&kind| Property { ordinal, kind, offset: 0 });
            layout.properties.extend(properties);
        }
        let mut pushed_bytes = abi.launch.end();
        if target.host.clusters_values {
            pushed_bytes = layout.place_values(kernel, &mut allocator, abi)?;
        }
        for property in &mut layout.properties {
            property.offset = pushed_bytes;
            pushed_bytes += 4;
        }
        if pushed_bytes > target.device.max_push_constant_bytes {
            return Err(limit("bytes of push constants", target.device.max_push_constant_bytes));
        }
        layout.launch_bytes = abi.launch.filled_bytes();
        layout.workgroup_variables = workgroup_variables(objects);
        Ok(layout)
    }

    /// Puts all by-value arguments in one block. Returns where the push constants then end.
    fn place_values(
        &mut self,
        kernel: &Kernel,
        allocator: &mut Allocator<'_>,
        abi: &KernelAbi,
    ) -> Result<u32, Refusal> {
        let target = allocator.target;
        let start = abi.launch.end();
        let pushed_end = values_end(value_shapes(kernel, target), start);
        let fits =
            pushed_end + 4 * self.properties.len() as u32 <= target.device.max_push_constant_bytes;
        let is_pushed = match target.host.values {
            ValueBlock::FirstThatFits => fits && !abi.fills_argument_set,
            chosen => chosen == ValueBlock::PushConstants,
        };
        let (block, mut end) = if is_pushed || pushed_end == start {
            (ArgumentBlock::PushConstants, start)
        } else {
            let holds_addresses = target.host.physical && kernel.params.iter().any(is_address);
            (allocator.buffer(values_end(value_shapes(kernel, target), 0), holds_addresses)?, 0)
        };
        for (param, placement) in kernel.params.iter().zip(&mut self.arguments) {
            if let Some(shape @ (size, _)) = block_shape(param.kind, target) {
                let span = span_after(end, shape);
                *placement = Placement::InBlock { block, offset: span.start, size };
                end = span.end;
            }
        }
        Ok(if is_pushed { pushed_end } else { start })
    }

    /// A block ends with the last word that reflection tells of, since a host provides no more.
    pub(crate) fn bytes_of(&self, wanted: ArgumentBlock) -> u32 {
        let ends = self.arguments.iter().filter_map(|placement| match *placement {
            Placement::InBlock { block, offset, size } if block == wanted => Some(offset + size),
            _ => None,
        });
        let others = self.properties.iter().map(|it| it.offset + 4).chain([self.launch_bytes]);
        let others = others.filter(|_| wanted == ArgumentBlock::PushConstants);
        ends.chain(others).max().unwrap_or(0).next_multiple_of(4)
    }
}

fn is_uniform_buffer(kind: ParamKind, target: &Target) -> bool {
    kind == ParamKind::Pointer(Space::Constant) && target.host.constant_arguments_are_uniform
}

/// A variable is named after its size, so that linking makes one of those that kernels have alike.
/// Hosts and the validation layer add up all of a module's.
fn workgroup_variables(objects: &Objects) -> Vec<WorkgroupVariable> {
    let mut counts = FxHashMap::<u32, u32>::default();
    let variables = objects.iter().filter_map(|(id, object)| {
        let is_declared = matches!(objects.kind(id), ObjectKind::Global(_));
        let bytes =
            object.size.filter(|_| is_declared && object.handle == Type::Ptr(Space::Local))?;
        let count = counts.entry(bytes).or_default();
        *count += 1;
        Some(WorkgroupVariable {
            object: id,
            name: format!(".workgroup{bytes}.{count}").into(),
            bytes,
        })
    });
    variables.collect()
}

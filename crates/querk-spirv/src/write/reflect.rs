//! Describes kernels and their module in `NonSemantic.ClspvReflection`.

use std::ops::Range;

use querk_interface::reflection::{
    self, Argument, ArgumentDeclaration, ArgumentInfo, ArgumentKind, ArgumentProperty,
    ArgumentPropertyKind, Binding, Block, DescriptorKind, ReflectionOp, Slot,
};
use querk_ir::shader::{self, ArgumentBlock};
use querk_ir::{ImageAccess, ImageDim, ImageType, Kernel, KernelParam, ParamKind, Space};
use querk_legalize::{
    Abi, ArgumentLayout, KernelAbi, ModuleBuffer, Placement, PropertyKind, Pushed,
};
use smallvec::SmallVec;

use super::items::ItemId;

pub(super) fn kernel(
    kernel: &Kernel,
    layout: &ArgumentLayout,
    abi: &KernelAbi,
    describes_arguments: bool,
) -> reflection::KernelReflection {
    let placed = (0..).zip(kernel.params.iter().zip(&layout.arguments));
    let arguments = placed.filter_map(|(ordinal, (param, &placement))| {
        let declaration = describes_arguments.then(|| declaration(param));
        let info = Some(ArgumentInfo { name: param.name.clone(), declaration });
        Some(Argument { ordinal, kind: argument_kind(param.kind, placement)?, info })
    });
    let properties = layout.properties.iter().map(|property| ArgumentProperty {
        ordinal: property.ordinal,
        kind: match property.kind {
            PropertyKind::ChannelOrder => ArgumentPropertyKind::ImageChannelOrder,
            PropertyKind::ChannelType => ArgumentPropertyKind::ImageChannelDataType,
            PropertyKind::SamplerMask => ArgumentPropertyKind::SamplerMask,
        },
        slot: Slot { block: Block::PushConstants, offset: property.offset, size: 4 },
    });
    reflection::KernelReflection {
        name: kernel.name.to_string(),
        argument_count: kernel.params.len() as u32,
        required_subgroup_size: kernel.sub_group_size,
        flags: if abi.printf_buffer.is_some() {
            reflection::KernelReflection::MAY_USE_PRINTF
        } else {
            0
        },
        attributes: kernel.attributes.clone(),
        required_workgroup_size: kernel.required_size,
        arguments: arguments.collect(),
        argument_properties: properties.collect(),
    }
}

fn binding(at: shader::Binding) -> Binding {
    Binding { set: at.set, binding: at.binding }
}

fn argument_kind(kind: ParamKind, placement: Placement) -> Option<ArgumentKind> {
    Some(match placement {
        Placement::Unused => return None,
        Placement::Descriptor(at) => ArgumentKind::Descriptor(descriptor_kind(kind), binding(at)),
        Placement::UniformBuffer(at) => {
            ArgumentKind::Descriptor(DescriptorKind::UniformBuffer, binding(at))
        }
        Placement::Workgroup { spec_id, element_size } => {
            ArgumentKind::Workgroup { spec_id, element_size }
        }
        Placement::InBlock { block, offset, size } => {
            let block = match block {
                ArgumentBlock::PushConstants => Block::PushConstants,
                ArgumentBlock::Uniform(at) => Block::Uniform(binding(at)),
                ArgumentBlock::Storage(at) => Block::Storage(binding(at)),
            };
            let slot = Slot { block, offset, size };
            if let ParamKind::Pointer(_) = kind {
                ArgumentKind::Pointer(slot)
            } else {
                ArgumentKind::Pod(slot)
            }
        }
    })
}

fn descriptor_kind(kind: ParamKind) -> DescriptorKind {
    match kind {
        ParamKind::Image(ImageType { dim, access }) => match (dim, access) {
            (ImageDim::Buffer, ImageAccess::Read) => DescriptorKind::UniformTexelBuffer,
            (ImageDim::Buffer, _) => DescriptorKind::StorageTexelBuffer,
            (_, ImageAccess::Read) => DescriptorKind::SampledImage,
            _ => DescriptorKind::StorageImage,
        },
        ParamKind::Sampler => DescriptorKind::Sampler,
        _ => DescriptorKind::StorageBuffer,
    }
}

/// The values are those of `CL_KERNEL_ARG_ADDRESS_*`, `_ACCESS_*` and `_TYPE_*`.
pub fn declaration(param: &KernelParam) -> ArgumentDeclaration {
    let address_qualifier = match param.kind {
        ParamKind::Pointer(Space::Global) | ParamKind::Image(_) => 0x119B,
        ParamKind::Pointer(Space::Local) => 0x119C,
        ParamKind::Pointer(Space::Constant) => 0x119D,
        _ => 0x119E,
    };
    let access_qualifier = match param.kind {
        ParamKind::Image(ImageType { access: ImageAccess::Read, .. }) => 0x11A0,
        ParamKind::Image(ImageType { access: ImageAccess::Write, .. }) => 0x11A1,
        ParamKind::Image(_) => 0x11A2,
        _ => 0x11A3,
    };
    let querk_ir::Qualifiers { constant, restrict, volatile } = param.qualifiers;
    let type_qualifier = match param.kind {
        ParamKind::Pointer(space) => {
            u32::from(constant || space == Space::Constant)
                | u32::from(restrict) << 1
                | u32::from(volatile) << 2
        }
        _ => 0,
    };
    ArgumentDeclaration {
        type_name: param.type_name.clone(),
        address_qualifier,
        access_qualifier,
        type_qualifier,
    }
}

#[derive(Clone, Copy)]
pub(super) enum ReflectionOperand<'a> {
    Number(u32),
    Text(&'a str),
    /// Written as a string of hexadecimal digits.
    Bytes(&'a [u8]),
    Item(ItemId),
    /// A position among the module's strings.
    String(usize),
    /// The position of an earlier instruction.
    Earlier(usize),
}

/// The reflection instructions of a module, before they have ids.
pub(super) struct ReflectionInstructions<'a> {
    /// Each with its range of `operands`.
    ops: Vec<(ReflectionOp, Range<usize>)>,
    pub(super) operands: Vec<ReflectionOperand<'a>>,
}

fn numbers<'a>(values: &[u32]) -> impl Iterator<Item = ReflectionOperand<'a>> {
    values.iter().copied().map(ReflectionOperand::Number)
}

impl<'a> ReflectionInstructions<'a> {
    /// None yet, but room for most of what these need.
    pub(super) fn for_kernels(
        kernels: impl Iterator<Item = &'a reflection::KernelReflection>,
    ) -> Self {
        let count = 2 * kernels.map(|kernel| 1 + kernel.arguments.len()).sum::<usize>();
        ReflectionInstructions {
            ops: Vec::with_capacity(count),
            operands: Vec::with_capacity(4 * count),
        }
    }

    fn add(
        &mut self,
        op: ReflectionOp,
        operands: impl IntoIterator<Item = ReflectionOperand<'a>>,
    ) -> ReflectionOperand<'a> {
        let start = self.operands.len();
        self.operands.extend(operands);
        self.ops.push((op, start..self.operands.len()));
        ReflectionOperand::Earlier(self.ops.len() - 1)
    }

    pub(super) fn len(&self) -> usize {
        self.ops.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (ReflectionOp, &[ReflectionOperand<'a>])> {
        self.ops.iter().map(|(op, range)| (*op, &self.operands[range.clone()]))
    }

    pub(super) fn add_kernel(
        &mut self,
        kernel: &'a reflection::KernelReflection,
        function: ItemId,
    ) {
        let header = [
            ReflectionOperand::Item(function),
            ReflectionOperand::Text(&kernel.name),
            ReflectionOperand::Number(kernel.argument_count),
            ReflectionOperand::Number(kernel.flags),
            ReflectionOperand::Text(&kernel.attributes),
        ];
        let id = self.add(ReflectionOp::Kernel, header);
        if let Some(size) = &kernel.required_workgroup_size {
            self.add(
                ReflectionOp::PropertyRequiredWorkgroupSize,
                [id].into_iter().chain(numbers(size)),
            );
        }
        for argument in &kernel.arguments {
            let info = argument.info.as_ref().map(|info| self.add_info(info));
            let mut values = SmallVec::<[u32; 5]>::from_slice(&[argument.ordinal]);
            match argument.kind {
                ArgumentKind::Descriptor(_, at) => values.extend([at.set, at.binding]),
                ArgumentKind::Workgroup { spec_id, element_size } => {
                    values.extend([spec_id, element_size])
                }
                ArgumentKind::Pod(slot) | ArgumentKind::Pointer(slot) => {
                    if let Block::Uniform(at) | Block::Storage(at) = slot.block {
                        values.extend([at.set, at.binding]);
                    }
                    values.extend([slot.offset, slot.size]);
                }
            }
            let op = argument.kind.op().expect("the layout keeps pointers out of storage buffers");
            self.add(op, [id].into_iter().chain(numbers(&values)).chain(info));
        }
        for &ArgumentProperty { ordinal, kind, slot } in &kernel.argument_properties {
            let op = match kind {
                ArgumentPropertyKind::ImageChannelOrder => {
                    ReflectionOp::ImageArgumentInfoChannelOrderPushConstant
                }
                ArgumentPropertyKind::ImageChannelDataType => {
                    ReflectionOp::ImageArgumentInfoChannelDataTypePushConstant
                }
                ArgumentPropertyKind::SamplerMask => {
                    ReflectionOp::NormalizedSamplerMaskPushConstant
                }
            };
            self.add(op, [id].into_iter().chain(numbers(&[ordinal, slot.offset, slot.size])));
        }
    }

    fn add_info(&mut self, info: &'a ArgumentInfo) -> ReflectionOperand<'a> {
        let name = ReflectionOperand::Text(&info.name);
        let Some(it) = &info.declaration else {
            return self.add(ReflectionOp::ArgumentInfo, [name]);
        };
        let qualifiers = [it.address_qualifier, it.access_qualifier, it.type_qualifier];
        let names = [name, ReflectionOperand::Text(&it.type_name)];
        self.add(ReflectionOp::ArgumentInfo, names.into_iter().chain(numbers(&qualifiers)))
    }

    pub(super) fn add_workgroup_variable(&mut self, variable: ItemId, bytes: u32) {
        self.add(
            ReflectionOp::WorkgroupVariableSize,
            [ReflectionOperand::Item(variable), ReflectionOperand::Number(bytes)],
        );
    }

    pub(super) fn add_module(&mut self, abi: &'a Abi, printf_buffer_bytes: u32) {
        if !abi.has_fixed_sizes {
            self.add(ReflectionOp::SpecConstantWorkgroupSize, numbers(&[0, 1, 2]));
        }
        for (item, offset) in abi.launch.pushed() {
            let op = match item {
                Pushed::GlobalOffset => ReflectionOp::PushConstantGlobalOffset,
                Pushed::EnqueuedLocalSize => ReflectionOp::PushConstantEnqueuedLocalSize,
                Pushed::GlobalSize => ReflectionOp::PushConstantGlobalSize,
                Pushed::RegionOffset => ReflectionOp::PushConstantRegionOffset,
                Pushed::GroupCount => ReflectionOp::PushConstantNumWorkgroups,
                Pushed::RegionGroupOffset => ReflectionOp::PushConstantRegionGroupOffset,
            };
            self.add(op, numbers(&[offset, 12]));
        }
        let buffers = [
            (ReflectionOp::ConstantDataStorageBuffer, &abi.data.constants),
            (ReflectionOp::ProgramScopeVariablesStorageBuffer, &abi.data.variables),
        ];
        for (op, buffer) in buffers {
            let Some(ModuleBuffer { binding: at, bytes }) = buffer else { continue };
            // Only a module for querk's own runtime has more than one piece.
            for piece in bytes.chunks(querk_legalize::MAX_BUFFER_BYTES as usize) {
                self.add(
                    op,
                    numbers(&[at.set, at.binding]).chain([ReflectionOperand::Bytes(piece)]),
                );
            }
        }
        if let Some(x) = abi.launch.global_offset_spec_id {
            self.add(ReflectionOp::SpecConstantGlobalOffset, numbers(&[x, x + 1, x + 2]));
        }
        if let Some(spec_id) = abi.launch.work_dim_spec_id {
            self.add(ReflectionOp::SpecConstantWorkDim, numbers(&[spec_id]));
        }
        for (binding, &mask) in (0..).zip(&abi.literal_samplers) {
            self.add(ReflectionOp::LiteralSampler, numbers(&[0, binding, mask]));
        }
        for (id, format) in (0..).zip(&abi.formats) {
            let named = [ReflectionOperand::Number(id), ReflectionOperand::Text(&format.text)];
            self.add(
                ReflectionOp::PrintfInfo,
                named.into_iter().chain(numbers(&format.argument_sizes)),
            );
        }
        if let Some(at) = abi.printf_buffer {
            self.add(
                ReflectionOp::PrintfBufferStorageBuffer,
                numbers(&[at.set, at.binding, printf_buffer_bytes]),
            );
        }
    }
}

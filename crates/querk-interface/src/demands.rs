//! What a module asks of a Vulkan device, beyond what its capabilities and its reflection say.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{Decoration, ExecutionMode, Op, StorageClass};

use crate::binary::Instruction;

/// A feature that no capability of its own stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VulkanFeature {
    BytesInBuffers,
    ShortsInBuffers,
    WideBufferAtomics,
    WideLocalAtomics,
    /// Sub-group operations on numbers other than `int`, `float` and `double`.
    SubGroupTypes,
}

impl VulkanFeature {
    /// As Vulkan spells it.
    pub fn name(self) -> &'static str {
        match self {
            VulkanFeature::BytesInBuffers => "storageBuffer8BitAccess",
            VulkanFeature::ShortsInBuffers => "storageBuffer16BitAccess",
            VulkanFeature::WideBufferAtomics => "shaderBufferInt64Atomics",
            VulkanFeature::WideLocalAtomics => "shaderSharedInt64Atomics",
            VulkanFeature::SubGroupTypes => "shaderSubgroupExtendedTypes",
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Footprint {
    /// Zero for an array whose length the host gives.
    bytes: u64,
    align: u64,
    /// Of a number, or of a vector's lanes.
    lane: Option<LaneType>,
}

#[derive(Clone, Copy, PartialEq)]
enum LaneType {
    Int(u32),
    Float(u32),
}

#[derive(Default)]
pub struct Demands {
    pub features: BTreeSet<VulkanFeature>,
    pub float_widths: Vec<u32>,
    /// It asks for the length of a buffer of bytes, so only a null descriptor looks empty to it.
    pub measures_bytes: bool,
    /// The execution modes that have one operand, each with its entry point.
    modes: Vec<(u32, ExecutionMode, u32)>,
    shapes: BTreeMap<u32, Footprint>,
    constants: BTreeMap<u32, u32>,
    /// The storage class and pointee of each pointer type, and of each value of such a type.
    pointers: BTreeMap<u32, (StorageClass, u32)>,
    /// Arrays with a stride of 1, and the blocks that end in one.
    byte_arrays: BTreeSet<u32>,
    local_variables: BTreeMap<u32, u64>,
    /// For each function, its callees and the `local` variables that it uses.
    mentions: BTreeMap<u32, BTreeSet<u32>>,
    current_function: u32,
}

impl Demands {
    pub fn modes_of(&self, entry: u32) -> Vec<(ExecutionMode, u32)> {
        self.modes
            .iter()
            .filter(|it| it.0 == entry)
            .map(|&(_, mode, operand)| (mode, operand))
            .collect()
    }

    /// The size of the `local` variables that an entry point uses, without its arguments'.
    pub fn local_bytes(&self, entry: u32) -> u64 {
        let (mut pending, mut reached) = (vec![entry], BTreeSet::new());
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.mentions.get(&id).into_iter().flatten());
            }
        }
        let sizes = reached.iter().filter_map(|id| self.local_variables.get(id));
        sizes.fold(0, |sum, &bytes| sum.saturating_add(bytes))
    }

    pub(crate) fn record(&mut self, instruction: &Instruction) {
        let Some(op) = instruction.op() else { return };
        self.record_declaration(op, instruction.operands);
        self.record_use(op, instruction.operands);
    }

    fn shape(&self, ty: u32) -> Footprint {
        self.shapes.get(&ty).copied().unwrap_or_default()
    }

    fn record_declaration(&mut self, op: Op, operands: &[u32]) {
        let number = |bits: u32, lane| Footprint {
            bytes: (bits / 8).into(),
            align: (bits / 8).into(),
            lane: Some(lane),
        };
        match (op, operands) {
            (Op::ExecutionMode, &[entry, mode, operand]) => {
                self.modes.extend(ExecutionMode::from_u32(mode).map(|mode| (entry, mode, operand)));
            }
            (Op::Decorate, &[id, decoration, 1])
                if decoration == Decoration::ArrayStride as u32 =>
            {
                self.byte_arrays.insert(id);
            }
            (Op::TypeInt, &[id, bits, ..]) => {
                _ = self.shapes.insert(id, number(bits, LaneType::Int(bits)))
            }
            (Op::TypeFloat, &[id, bits, ..]) => {
                self.float_widths.push(bits);
                self.shapes.insert(id, number(bits, LaneType::Float(bits)));
            }
            (Op::TypeVector, &[id, lane, count]) => {
                let lane = self.shape(lane);
                let room = lane.bytes.saturating_mul(u64::from(count).next_power_of_two());
                self.shapes.insert(id, Footprint { bytes: room, align: room, ..lane });
            }
            (Op::TypeArray, &[id, element, length]) => {
                let (element, length) = (self.shape(element), self.constants.get(&length));
                let bytes = element.bytes.saturating_mul(length.map_or(0, |&it| it.into()));
                self.shapes.insert(id, Footprint { bytes, lane: None, ..element });
            }
            (Op::TypeStruct, &[id, ref members @ ..]) => {
                let aligned =
                    |end: u64, align: u64| end.checked_next_multiple_of(align).unwrap_or(end);
                let (mut end, mut align) = (0, 1);
                for member in members.iter().map(|&member| self.shape(member)) {
                    end = aligned(end, member.align).saturating_add(member.bytes);
                    align = align.max(member.align);
                }
                self.shapes.insert(id, Footprint { bytes: aligned(end, align), align, lane: None });
                if members.last().is_some_and(|last| self.byte_arrays.contains(last)) {
                    self.byte_arrays.insert(id);
                }
            }
            (Op::TypePointer, &[id, class, pointee])
                if let Some(class) = StorageClass::from_u32(class) =>
            {
                self.pointers.insert(id, (class, pointee));
                if matches!(
                    class,
                    StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer
                ) {
                    self.features.extend(match self.shape(pointee).lane {
                        Some(LaneType::Int(8)) => Some(VulkanFeature::BytesInBuffers),
                        Some(LaneType::Int(16) | LaneType::Float(16)) => {
                            Some(VulkanFeature::ShortsInBuffers)
                        }
                        _ => None,
                    });
                }
            }
            (Op::Constant, &[_, id, value, ..]) => _ = self.constants.insert(id, value),
            (Op::Variable | Op::AccessChain | Op::PtrAccessChain, &[ty, id, ..])
                if let Some(&(class, pointee)) = self.pointers.get(&ty) =>
            {
                self.pointers.insert(id, (class, pointee));
                if op == Op::Variable && class == StorageClass::Workgroup {
                    self.local_variables.insert(id, self.shape(pointee).bytes);
                }
            }
            (Op::Function, &[_, id, ..]) => self.current_function = id,
            _ => {}
        }
    }

    fn record_use(&mut self, op: Op, operands: &[u32]) {
        let is_among = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
        let mentioned = match (op, operands) {
            (Op::FunctionCall, [_, _, callee_and_arguments @ ..]) => callee_and_arguments,
            (Op::Store | Op::AtomicStore, [pointer, ..])
            | (Op::Load | Op::AccessChain | Op::PtrAccessChain, [_, _, pointer, ..]) => {
                std::slice::from_ref(pointer)
            }
            (_, [ty, _, pointer, ..]) if is_among(Op::AtomicLoad, Op::AtomicXor) => {
                if self.shape(*ty).lane == Some(LaneType::Int(64)) {
                    self.features.insert(match self.pointers.get(pointer) {
                        Some((StorageClass::Workgroup, _)) => VulkanFeature::WideLocalAtomics,
                        _ => VulkanFeature::WideBufferAtomics,
                    });
                }
                std::slice::from_ref(pointer)
            }
            (_, &[ty, ..]) if is_among(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => {
                if matches!(
                    self.shape(ty).lane,
                    Some(LaneType::Int(8 | 16 | 64) | LaneType::Float(16))
                ) {
                    self.features.insert(VulkanFeature::SubGroupTypes);
                }
                return;
            }
            (Op::ArrayLength, [_, _, block, _]) => {
                let block = self.pointers.get(block);
                self.measures_bytes |= block.is_some_and(|(_, ty)| self.byte_arrays.contains(ty));
                return;
            }
            _ => return,
        };
        let is_wanted = |id: &&u32| op == Op::FunctionCall || self.local_variables.contains_key(id);
        for &id in mentioned.iter().filter(is_wanted) {
            self.mentions.entry(self.current_function).or_default().insert(id);
        }
    }
}

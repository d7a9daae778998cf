//! What the module's types are in the IR.
//!
//! Numbers become the IR's own, which have no sign. Every other type keeps its id, and so its
//! decorations and its identity.

use querk_ir::{Scalar, Space, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, Op, StorageClass};

use super::{DecodedInstruction, Id, InputModule};
use crate::binary::Error;

/// Types and constants are walked recursively.
const MAX_DEPTH: u32 = 1_000;

#[derive(Clone)]
pub(crate) enum TypeShape {
    Number {
        is_signed: bool,
    },
    Struct(Vec<Id>),
    /// An array or a matrix. The length is unknown if the host decides it.
    Array {
        element: Id,
        length: Option<u32>,
    },
    Pointer {
        class: Option<StorageClass>,
        pointee: Id,
    },
    /// An image or the like, which cannot be the result of a phi.
    Handle,
    /// Spread over a group of invocations, so that all work on it is convergent.
    Cooperative,
    Other,
}

struct TypeEntry {
    ir: Type,
    shape: TypeShape,
    depth: u32,
    /// The type of a vector's lanes.
    lane: Id,
    holds_resource: bool,
}

#[derive(Default)]
pub(crate) struct Types {
    entries: FxHashMap<Id, TypeEntry>,
    pointers: FxHashMap<(StorageClass, Id), Id>,
}

impl Types {
    pub(super) fn of(module: &InputModule<'_>) -> Result<Types, Error> {
        // Before SPIR-V 1.3 a storage buffer is `Uniform` too.
        let mut decorated = module.decorated_ids();
        let writes_uniforms = decorated.any(|id| module.is_decorated(id, Decoration::BufferBlock));
        let mut types = Types::default();
        for inst in module.declarations() {
            let is_type = inst.result != 0 && inst.result_type == 0 && inst.op.is_type();
            if is_type {
                let (ir, shape) = match inst.is_understood {
                    true => types.describe(module, inst, writes_uniforms),
                    false => (Type::Imported(inst.result), TypeShape::Handle),
                };
                let parts = module.references(inst).filter_map(|id| types.entries.get(&id));
                let depth = 1 + parts.map(|part| part.depth).max().unwrap_or(0);
                let is_aggregate = matches!(shape, TypeShape::Struct(_) | TypeShape::Array { .. });
                let is_ahead = |id: Id| {
                    module.definition(id).is_some_and(|it| {
                        it.op != Op::TypePointer && it.raw.offset >= inst.raw.offset
                    })
                };
                if depth > MAX_DEPTH || is_aggregate && module.references(inst).any(is_ahead) {
                    return Err(inst.error("the type contains itself, or is nested too deeply"));
                }
                let lane = if inst.op == Op::TypeVector { inst.operands[0] } else { inst.result };
                let holds_resource = match shape {
                    TypeShape::Struct(ref members) => {
                        members.iter().any(|&member| types.holds_resource(member))
                    }
                    TypeShape::Array { element, .. } => types.holds_resource(element),
                    _ => is_resource(module, inst),
                };
                types.add(inst.result, TypeEntry { ir, shape, depth, lane, holds_resource });
            }
        }
        types.add_pointers_to_members(module);
        Ok(types)
    }

    fn add(&mut self, id: Id, entry: TypeEntry) {
        if let TypeShape::Pointer { class: Some(class), pointee } = entry.shape {
            self.pointers.entry((class, pointee)).or_insert(id);
        }
        self.entries.insert(id, entry);
    }

    /// A pass may read one member where the module read the whole, and then needs a pointer type
    /// that the module may lack. Those get ids beyond the bound, and are declared if they are used.
    fn add_pointers_to_members(&mut self, module: &InputModule<'_>) {
        let declared = module.declarations().iter().filter(|inst| inst.op == Op::Variable);
        let mut unvisited: Vec<Id> = declared.map(|inst| inst.result_type).collect();
        let (mut visited, mut spare_ids) = (FxHashSet::default(), module.header.bound..Id::MAX);
        while let Some(pointer) = unvisited.pop() {
            let (Some(Type::Typed(Space::Constant, _)), Some(class), Some(pointee), true) = (
                self.ir(pointer),
                self.class(pointer),
                self.pointee(pointer),
                visited.insert(pointer),
            ) else {
                continue;
            };
            let members = match *self.shape(pointee) {
                TypeShape::Struct(ref members) => members.clone(),
                _ => self.member(pointee, 0).into_iter().collect(),
            };
            for pointee in members {
                if self.pointer(class, pointee).is_none()
                    && let Some(id) = spare_ids.next()
                {
                    let ir = Type::Typed(Space::Constant, id);
                    let shape = TypeShape::Pointer { class: Some(class), pointee };
                    self.add(id, TypeEntry { ir, shape, depth: 0, lane: id, holds_resource: true });
                }
                unvisited.extend(self.pointer(class, pointee));
            }
        }
    }

    /// The pointer type, which the module itself may not declare.
    pub(crate) fn pointer(&self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.pointers.get(&(class, pointee)).copied()
    }

    /// Whether the type is, or has within it, something that Vulkan lets no variable be assigned.
    pub(crate) fn holds_resource(&self, id: Id) -> bool {
        self.entries.get(&id).is_some_and(|entry| entry.holds_resource)
    }

    fn describe(
        &self,
        module: &InputModule<'_>,
        inst: &DecodedInstruction<'_>,
        writes_uniforms: bool,
    ) -> (Type, TypeShape) {
        let imported = Type::Imported(inst.result);
        // A narrow type without its capability can only be loaded, stored and converted.
        let number = |scalar, is_signed, capability: Option<Capability>| match capability {
            Some(needed) if !module.has_capability(needed) => (imported, TypeShape::Other),
            _ => (Type::Num(scalar, 1), TypeShape::Number { is_signed }),
        };
        match (inst.op, inst.operands) {
            (Op::TypeVoid, _) => (Type::Void, TypeShape::Other),
            (Op::TypeBool, _) => number(Scalar::Bool, false, None),
            (Op::TypeInt, &[8, sign]) => number(Scalar::I8, sign != 0, Some(Capability::Int8)),
            (Op::TypeInt, &[16, sign]) => number(Scalar::I16, sign != 0, Some(Capability::Int16)),
            (Op::TypeInt, &[32, sign]) => number(Scalar::I32, sign != 0, None),
            (Op::TypeInt, &[64, sign]) => number(Scalar::I64, sign != 0, None),
            (Op::TypeFloat, &[16]) => number(Scalar::F16, false, Some(Capability::Float16)),
            (Op::TypeFloat, &[32]) => number(Scalar::F32, false, None),
            (Op::TypeFloat, &[64]) => number(Scalar::F64, false, None),
            (Op::TypeVector, &[lane, count @ (2 | 3 | 4 | 8 | 16)])
                if let Some(TypeEntry { ir: Type::Num(scalar, 1), shape, .. }) =
                    self.entries.get(&lane) =>
            {
                (Type::Num(*scalar, count as u8), shape.clone())
            }
            (Op::TypeMatrix, &[element, count]) => {
                (imported, TypeShape::Array { element, length: Some(count) })
            }
            (Op::TypeArray, &[element, length]) => {
                (imported, TypeShape::Array { element, length: module.integer(length) })
            }
            (Op::TypeRuntimeArray, &[element]) => {
                (imported, TypeShape::Array { element, length: None })
            }
            (Op::TypeStruct, members) => (imported, TypeShape::Struct(members.to_vec())),
            (Op::TypePointer, &[class, pointee]) => {
                let class = StorageClass::from_u32(class);
                (
                    Type::Typed(space(class, writes_uniforms), inst.result),
                    TypeShape::Pointer { class, pointee },
                )
            }
            (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, _) => {
                (imported, TypeShape::Cooperative)
            }
            (Op::TypeInt | Op::TypeFloat | Op::TypeVector, _) => (imported, TypeShape::Other),
            _ => (imported, TypeShape::Handle),
        }
    }

    /// `None` if the id is not a type's.
    pub(crate) fn ir(&self, id: Id) -> Option<Type> {
        self.entries.get(&id).map(|entry| entry.ir)
    }

    pub(crate) fn shape(&self, id: Id) -> &TypeShape {
        self.entries.get(&id).map_or(&TypeShape::Other, |entry| &entry.shape)
    }

    pub(crate) fn is_signed(&self, id: Id) -> bool {
        matches!(self.shape(id), TypeShape::Number { is_signed: true })
    }

    pub(crate) fn pointee(&self, pointer: Id) -> Option<Id> {
        match *self.shape(pointer) {
            TypeShape::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    pub(crate) fn class(&self, pointer: Id) -> Option<StorageClass> {
        match *self.shape(pointer) {
            TypeShape::Pointer { class, .. } => class,
            _ => None,
        }
    }

    /// The type of a member, an element or a lane, unless the index is known to be out of range.
    pub(crate) fn member(&self, whole: Id, index: u32) -> Option<Id> {
        let entry = self.entries.get(&whole)?;
        match entry.shape {
            TypeShape::Struct(ref members) => members.get(index as usize).copied(),
            TypeShape::Array { element, length } => {
                length.is_none_or(|length| index < length).then_some(element)
            }
            TypeShape::Number { .. } => {
                (entry.lane != whole && index < entry.ir.lanes().into()).then_some(entry.lane)
            }
            _ => None,
        }
    }

    /// The number of members or elements, if the type is an aggregate of known length.
    pub(crate) fn length(&self, whole: Id) -> Option<u32> {
        match *self.shape(whole) {
            TypeShape::Struct(ref members) => Some(members.len() as u32),
            TypeShape::Array { length, .. } => length,
            _ => None,
        }
    }

    /// Whether values of the type can be merged by a phi, given that those of its members can.
    pub(crate) fn is_data(&self, id: Id) -> bool {
        match *self.shape(id) {
            TypeShape::Handle => false,
            TypeShape::Pointer { class, .. } => class == Some(StorageClass::PhysicalStorageBuffer),
            _ => true,
        }
    }
}

/// An image, a sampler or a pointer into a binding, unless a capability makes that a plain value.
fn is_resource(module: &InputModule<'_>, ty: &DecodedInstruction<'_>) -> bool {
    let lacks = |capability| !module.has_capability(capability);
    match ty.op {
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            lacks(Capability::BindlessTextureNV)
        }
        Op::TypeAccelerationStructureKHR => true,
        Op::TypePointer => {
            ty.operands[0] != StorageClass::PhysicalStorageBuffer as u32
                && lacks(Capability::VariablePointers)
                && lacks(Capability::VariablePointersStorageBuffer)
        }
        _ => false,
    }
}

/// Stores to one space never change what another holds.
fn space(class: Option<StorageClass>, writes_uniforms: bool) -> Space {
    use StorageClass::*;
    match class {
        Some(Function | Private) => Space::Private,
        Some(Workgroup) => Space::Local,
        Some(UniformConstant | Input | PushConstant) => Space::Constant,
        Some(Uniform) if !writes_uniforms => Space::Constant,
        Some(Generic) | None => Space::Generic,
        Some(_) => Space::Global,
    }
}

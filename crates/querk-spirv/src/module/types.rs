//! What the module's types are in the IR.
//!
//! Numbers become the IR's own, which have no sign. Every other type keeps its id, and so its
//! decorations and its identity.

use querk_ir::{Scalar, Space, Type};
use rustc_hash::FxHashMap;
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
}

#[derive(Default)]
pub(crate) struct Types(FxHashMap<Id, TypeEntry>);

impl Types {
    pub(super) fn of(module: &InputModule<'_>) -> Result<Types, Error> {
        // Before SPIR-V 1.3 a storage buffer is `Uniform` too.
        let mut decorated = module.decorated_ids();
        let writes_uniforms = decorated.any(|id| module.is_decorated(id, Decoration::BufferBlock));
        let mut types = Types::default();
        for inst in module.insts.iter().take_while(|inst| inst.op != Op::Function) {
            let is_type = inst.result != 0 && inst.result_type == 0 && inst.op.is_type();
            if is_type {
                let (ir, shape) = match inst.is_understood {
                    true => types.describe(module, inst, writes_uniforms),
                    false => (Type::Imported(inst.result), TypeShape::Handle),
                };
                let parts = module.references(inst).filter_map(|id| types.0.get(&id));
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
                types.0.insert(inst.result, TypeEntry { ir, shape, depth, lane });
            }
        }
        Ok(types)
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
                    self.0.get(&lane) =>
            {
                (Type::Num(*scalar, count as u8), shape.clone())
            }
            (Op::TypeMatrix, &[element, count]) => {
                (imported, TypeShape::Array { element, length: Some(count) })
            }
            (Op::TypeArray, &[element, length]) => {
                let length = module.definition(length).and_then(|it| match (it.op, it.operands) {
                    (Op::Constant, &[length] | &[length, 0]) => Some(length),
                    _ => None,
                });
                (imported, TypeShape::Array { element, length })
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
        self.0.get(&id).map(|entry| entry.ir)
    }

    pub(crate) fn shape(&self, id: Id) -> &TypeShape {
        self.0.get(&id).map_or(&TypeShape::Other, |entry| &entry.shape)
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
        let entry = self.0.get(&whole)?;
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

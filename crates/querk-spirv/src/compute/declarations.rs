//! A module's names, the layouts of its types, and the values of its constants.

use std::sync::Arc;

use querk_ir::{
    Builder, Inlining, Op as IrOp, Scalar, Signature, Space, Symbol, Type, Value, Values,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv::{Decoration, Op, StorageClass};

use super::composites::{self, Operand, Operation};
use super::layout::{Layout, POINTER_BYTES, Shape};
use super::{Failure, images, unsupported};
use crate::module::{DecodedInstruction, Id, InputModule};

/// A value of more leaves than this is refused. A variable may be larger.
const MAX_LEAVES: u32 = 1 << 16;
/// Each of a module's constants may repeat a large one, so their sum has a limit too.
const MAX_CONSTANT_LEAVES: u32 = 1 << 22;

pub(super) struct Declarations<'a> {
    pub(super) module: &'a InputModule<'a>,
    /// By id, and for a struct's member also by its index.
    names: FxHashMap<(Id, Option<u32>), String>,
    /// A type that has none is refused only if the shader uses it.
    layouts: FxHashMap<Id, Arc<Layout>>,
    /// Holds the constants' leaves. Its folding evaluates `OpSpecConstantOp`.
    pool: Builder,
    constants: FxHashMap<Id, Values>,
}

pub(super) fn signature(name: Symbol, result: Type) -> Signature {
    Signature { name, result, inlining: Inlining::Auto, pointer_bytes: POINTER_BYTES }
}

/// The first operand of such a decoration of `target` itself, or zero if it has no operand.
pub(super) fn decoration(module: &InputModule<'_>, target: Id, wanted: Decoration) -> Option<u32> {
    decoration_within(module, Op::Decorate, &[target], wanted)
}

/// `target` is an id, and for `OpMemberDecorate` then an index.
fn decoration_within(
    module: &InputModule<'_>,
    op: Op,
    target: &[u32],
    wanted: Decoration,
) -> Option<u32> {
    let all = module.decorations.positions(target[0]).iter().map(|&at| &module.insts[at as usize]);
    // The first operand is not compared, since it may be a group that the target is in.
    all.filter(|inst| inst.op == op).find_map(|inst| {
        let rest = inst.operands[1..].strip_prefix(&target[1..])?.strip_prefix(&[wanted as u32])?;
        Some(rest.first().copied().unwrap_or(0))
    })
}

impl<'a> Declarations<'a> {
    /// `specializations` gives values for some `SpecId`s.
    pub(super) fn of(
        module: &'a InputModule<'a>,
        specializations: &FxHashMap<u32, u32>,
    ) -> Declarations<'a> {
        let mut this = Declarations {
            module,
            names: FxHashMap::default(),
            layouts: FxHashMap::default(),
            pool: Builder::new(signature(Symbol::default(), Type::Void)),
            constants: FxHashMap::default(),
        };
        let mut leaf_count = 0;
        let declarations = module.declarations().iter();
        for inst in declarations.filter(|inst| inst.is_understood) {
            if matches!(inst.op, Op::Name | Op::MemberName) {
                this.names.extend(name_in(inst));
            } else if inst.op.is_type() && inst.result != 0 {
                this.layouts.extend(this.lay_out(inst).map(|layout| (inst.result, layout)));
            } else if leaf_count < MAX_CONSTANT_LEAVES
                && let Some(leaves) = this.evaluate(inst, specializations)
            {
                leaf_count += leaves.len() as u32;
                this.constants.insert(inst.result, leaves);
            }
        }
        this
    }

    pub(super) fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&(id, None)).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub(super) fn layout(
        &self,
        ty: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<&Arc<Layout>, Failure> {
        self.layouts.get(&ty).ok_or_else(|| match self.module.definition(ty) {
            Some(it) if it.op.is_type() => {
                unsupported(user, format!("this use of Op{:?}", self.culprit(it).op))
            }
            _ => user.error(format!("id {ty} is not a type")).into(),
        })
    }

    /// The innermost part of a type that has no layout.
    fn culprit(&self, mut ty: &'a DecodedInstruction<'a>) -> &'a DecodedInstruction<'a> {
        // Only earlier types count, so that one which points to itself ends the search.
        while let Some(part) =
            self.module.references(ty).filter_map(|id| self.module.definition(id)).find(|part| {
                part.op.is_type()
                    && part.raw.offset < ty.raw.offset
                    && !self.layouts.contains_key(&part.result)
            })
        {
            ty = part;
        }
        ty
    }

    /// As [`Declarations::layout`], for what is held in leaves.
    pub(super) fn value_layout(
        &self,
        ty: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<&Arc<Layout>, Failure> {
        let layout = self.layout(ty, user)?;
        match layout.leaf_count <= MAX_LEAVES {
            true => Ok(layout),
            false => Err(unsupported(user, format!("a value of more than {MAX_LEAVES} numbers"))),
        }
    }

    /// The layout of what a pointer of this type points to.
    pub(super) fn pointee(
        &self,
        pointer: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<&Arc<Layout>, Failure> {
        let pointee = self.module.types.pointee(pointer);
        self.layout(pointee.ok_or_else(|| user.error("a pointer is needed here"))?, user)
    }

    /// The bits of a constant that is one scalar.
    pub(super) fn scalar(&self, id: Id) -> Option<u64> {
        let &[leaf] = &self.constants.get(&id)?[..] else { return None };
        self.pool.constant(leaf)
    }

    /// The bits of each lane of each leaf of a constant. A leaf that is undefined has no lanes.
    pub(super) fn bits(&self, id: Id) -> Option<impl Iterator<Item = SmallVec<[u64; 4]>>> {
        Some(self.constants.get(&id)?.iter().map(|&leaf| self.lanes(leaf).unwrap_or_default()))
    }

    /// A constant as values of another builder.
    pub(super) fn constant(&self, id: Id, b: &mut Builder) -> Option<Values> {
        let copy = |&leaf: &Value| {
            let ty = self.pool.ty(leaf);
            let Some(lanes) = self.lanes(leaf) else { return b.undef(ty) };
            let lanes: Values = lanes.iter().map(|&bits| b.int(ty.lane(), bits)).collect();
            b.vector(&lanes)
        };
        Some(self.constants.get(&id)?.iter().map(copy).collect())
    }

    fn lanes(&self, leaf: Value) -> Option<SmallVec<[u64; 4]>> {
        match self.pool.op(leaf) {
            IrOp::Const(bits) => Some(smallvec![bits; self.pool.ty(leaf).lanes().into()]),
            // An undefined lane may be any value, such as zero.
            IrOp::Vector => {
                let lane = |&lane: &Value| {
                    self.pool.constant(lane).or((self.pool.op(lane) == IrOp::Undef).then_some(0))
                };
                self.pool.args(leaf).iter().map(lane).collect()
            }
            _ => None,
        }
    }

    fn evaluate(
        &mut self,
        inst: &DecodedInstruction<'_>,
        specializations: &FxHashMap<u32, u32>,
    ) -> Option<Values> {
        let layout =
            self.layouts.get(&inst.result_type).filter(|it| it.leaf_count <= MAX_LEAVES)?;
        let given = decoration(self.module, inst.result, Decoration::SpecId);
        let given = given.and_then(|id| specializations.get(&id)).map(|&it| u64::from(it));
        let b = &mut self.pool;
        let mut number = |bits| {
            let ty = layout.ty().filter(|ty| matches!(ty, Type::Num(_, 1)))?;
            Some(smallvec![b.int(ty, given.filter(|_| ty.is_int()).unwrap_or(bits))])
        };
        let (op, words) = match (inst.op, inst.operands) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => return number(1),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => return number(0),
            (Op::Constant | Op::SpecConstant, words) => {
                return number(words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)));
            }
            (Op::ConstantNull, _) => {
                return Some(layout.leaf_types().map(|ty| b.int(ty, 0)).collect());
            }
            (Op::Undef, _) => return Some(layout.leaf_types().map(|ty| b.undef(ty)).collect()),
            (Op::ConstantComposite | Op::SpecConstantComposite, words) => {
                (Op::CompositeConstruct, words)
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, words) => {
                (Op::CompositeConstructReplicateEXT, words)
            }
            (Op::SpecConstantOp, [op, words @ ..]) => (Op::from_u32(*op)?, words),
            _ => return None,
        };
        let operand = |at: usize| {
            let id = inst.operands[at];
            let ty = self.module.definition(id)?.result_type;
            Some(Operand {
                leaves: self.constants.get(&id)?.clone(),
                layout: self.layouts.get(&ty)?,
            })
        };
        let args = self.module.id_positions(inst).map(operand).collect::<Option<Vec<_>>>()?;
        let leaves = composites::compute(b, &Operation { op, words, args: &args, result: layout })?;
        let is_folded = |&it: &Value| self.pool.op(it) == IrOp::Undef || self.lanes(it).is_some();
        let is_typed = leaves.iter().map(|&it| self.pool.ty(it)).eq(layout.leaf_types());
        (is_typed && leaves.iter().all(is_folded)).then_some(leaves)
    }

    fn lay_out(&self, inst: &DecodedInstruction<'_>) -> Option<Arc<Layout>> {
        let number = |scalar| Some(Layout::leaf(Type::Num(scalar, 1)));
        let stride = decoration(self.module, inst.result, Decoration::ArrayStride);
        match (inst.op, inst.operands) {
            (Op::TypeBool, _) => number(Scalar::Bool),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => number(Scalar::int(bits / 8)),
            (Op::TypeFloat, [16]) => number(Scalar::F16),
            (Op::TypeFloat, [32]) => number(Scalar::F32),
            (Op::TypeFloat, [64]) => number(Scalar::F64),
            (Op::TypeVector, &[lane, count @ (2 | 3 | 4 | 8 | 16)]) => {
                let Type::Num(scalar, 1) = self.layouts.get(&lane)?.ty()? else { return None };
                Some(Layout::leaf(Type::Num(scalar, count as u8)))
            }
            (Op::TypeMatrix, &[column, count]) => {
                Layout::array(self.part(column)?, None, Some(count))
            }
            // An image that is chosen from an array is unknown, so it may be read but not written.
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..])
                if let Shape::Nothing | Shape::Leaf { ty: Type::Image(_), .. } =
                    self.part(element)?.shape =>
            {
                Some(Layout::nothing())
            }
            (Op::TypeArray, &[element, length]) => Layout::array(
                self.part(element)?,
                stride,
                Some(self.scalar(length)?.try_into().ok()?),
            ),
            (Op::TypeRuntimeArray, &[element]) => Layout::array(self.part(element)?, stride, None),
            (Op::TypeStruct, members) => {
                let members = (0..).zip(members).map(|(at, &ty)| self.member(inst.result, at, ty));
                Layout::record(members.collect::<Option<_>>()?)
            }
            (Op::TypePointer, &[class, pointee]) => match StorageClass::from_u32(class)? {
                // A pointer to a handle stands for the handle, which never changes.
                StorageClass::UniformConstant => self.layouts.get(&pointee).cloned(),
                class => Some(Layout::leaf(Type::Ptr(space(class)?))),
            },
            (Op::TypeImage, words) => {
                Some(images::storage_type(words).map_or_else(Layout::nothing, Layout::leaf))
            }
            (Op::TypeVoid | Op::TypeSampler | Op::TypeSampledImage, _) => Some(Layout::nothing()),
            _ => None,
        }
    }

    /// A pointer into a physical buffer may be used ahead of its declaration.
    fn part(&self, ty: Id) -> Option<Arc<Layout>> {
        let is_address = self.module.types.class(ty) == Some(StorageClass::PhysicalStorageBuffer);
        if is_address {
            Some(Layout::leaf(Type::Ptr(Space::Global)))
        } else {
            self.layouts.get(&ty).cloned()
        }
    }

    fn member(&self, whole: Id, index: u32, ty: Id) -> Option<(String, Option<u32>, Arc<Layout>)> {
        let find =
            |wanted| decoration_within(self.module, Op::MemberDecorate, &[whole, index], wanted);
        let layout = match find(Decoration::MatrixStride) {
            Some(apart) => {
                self.part(ty)?.with_matrix_stride(apart, find(Decoration::RowMajor).is_some())?
            }
            None => self.part(ty)?,
        };
        let name = self.names.get(&(whole, Some(index))).filter(|name| !name.is_empty());
        Some((
            name.cloned().unwrap_or_else(|| format!("_{index}")),
            find(Decoration::Offset),
            layout,
        ))
    }
}

fn name_in(inst: &DecodedInstruction<'_>) -> Option<((Id, Option<u32>), String)> {
    let mut reader = inst.raw.reader();
    let target = reader.word().ok()?;
    let member = if inst.op == Op::MemberName { Some(reader.word().ok()?) } else { None };
    Some(((target, member), reader.string().ok()?))
}

fn space(class: StorageClass) -> Option<Space> {
    use StorageClass::*;
    match class {
        Function | Private | Input | PushConstant => Some(Space::Private),
        Workgroup => Some(Space::Local),
        Uniform | StorageBuffer | PhysicalStorageBuffer => Some(Space::Global),
        _ => None,
    }
}

//! Reading what the host passes by value.

use querk_ir::shader::ArgumentBlock;
use querk_ir::{Access, Builder, Op, ParamKind, Rebuild, Space, Type, Value, Values};

use super::Lowering;
use super::places::ObjectPlace;
use crate::long_vectors::piece_count;
use crate::objects::{ObjectId, ObjectKind};
use crate::{Placement, PropertyKind};

impl Lowering<'_, '_> {
    /// Binds the entry function's parameters. Descriptors and records need no code.
    pub(super) fn read_arguments(&mut self, cx: &mut Rebuild<'_>) {
        let plan = self.plan;
        let mut params = cx.from.params().iter().copied();
        for (param, &placement) in plan.kernel.params.iter().zip(&plan.layout.arguments) {
            let pieces = if let ParamKind::Number(ty) = param.kind { piece_count(ty) } else { 1 };
            for (piece, old) in (0..).zip(params.by_ref().take(pieces)) {
                let Placement::InBlock { block, offset, .. } = placement else { continue };
                match cx.from.ty(old) {
                    Type::Ptr(Space::Argument) => {}
                    Type::Ptr(_) => {
                        let address = self.read_block(cx.to, block, offset, Type::I64);
                        let pointer = self.arriving(cx.to, address, plan.doubtful.include(old));
                        self.set(cx.to, old, pointer);
                    }
                    ty => {
                        let value = self.read_block(cx.to, block, offset + piece * ty.bytes(0), ty);
                        cx.bind(old, value);
                    }
                }
            }
        }
    }

    /// The word that the host passes about an image or a sampler, if it passes one.
    pub(super) fn property(
        &mut self,
        builder: &mut Builder,
        object: ObjectId,
        kind: PropertyKind,
    ) -> Option<Value> {
        let &ObjectKind::Param(ordinal) = self.plan.provenance.objects.kind(object) else {
            return None;
        };
        let mut properties = self.plan.layout.properties.iter();
        let property = properties.find(|it| it.ordinal == ordinal && it.kind == kind)?;
        Some(self.read_block(builder, ArgumentBlock::PushConstants, property.offset, Type::I32))
    }

    /// Makes a place in a by-value record relative to the block that holds the record.
    pub(super) fn within_block(&self, builder: &mut Builder, place: ObjectPlace) -> ObjectPlace {
        match *self.plan.provenance.objects.kind(place.object) {
            ObjectKind::Param(ordinal)
                if let Placement::InBlock { offset, .. } =
                    self.plan.layout.arguments[ordinal as usize] =>
            {
                place.plus(builder, offset)
            }
            _ => place,
        }
    }

    pub(super) fn read_block(
        &mut self,
        builder: &mut Builder,
        block: ArgumentBlock,
        offset: u32,
        ty: Type,
    ) -> Value {
        let variable = builder.intern_symbol(&self.variables.block(block));
        let word = Type::Ref(Space::Argument, querk_ir::Scalar::I32, 1);
        let words: Values = (offset / 4..(offset + ty.bytes(0)).div_ceil(4))
            .map(|index| {
                let index = builder.i32(index);
                let pointer = builder.inst(Op::Element(variable), word, &[index]);
                builder.load(Type::I32, pointer, Access::aligned(4))
            })
            .collect();
        builder.slice(&words, offset % 4, ty)
    }
}

//! From a pointer to a place in one known object, which is what an access needs.

use querk_analysis::object_of;
use querk_ir::{BinaryOp, Builder, CompareOp, Rebuild, Scalar, Type, Value};

use super::Lowering;
use super::pointers::{LoweredPointer, refine};
use crate::granules::Granule;
use crate::objects::ObjectId;
use crate::opaque::seemingly_varying;

/// A position in one known object. In physical memory, the offset is the 64-bit address.
#[derive(Clone, Copy)]
pub(super) struct ObjectPlace {
    pub(super) object: ObjectId,
    pub(super) offset: Value,
    pub(super) granule: Granule,
    /// It is device memory in which work-items exchange nothing.
    pub(super) is_unshared: bool,
}

impl ObjectPlace {
    pub(super) fn new(object: ObjectId, offset: Value, granule: Granule) -> ObjectPlace {
        ObjectPlace { object, offset, granule, is_unshared: false }
    }

    /// The place `count` steps of `bytes` (a power of two) further on.
    pub(super) fn stepped(self, builder: &mut Builder, count: Value, bytes: u32) -> ObjectPlace {
        let granule = self.granule.min(bytes.ilog2() as Granule);
        let start = refine(builder, self.offset, self.granule, granule);
        let count = builder.resize(count, builder.ty(start).scalar(), false);
        let step = builder.binary_const(BinaryOp::Mul, count, (bytes >> granule).into());
        ObjectPlace { offset: builder.binary(BinaryOp::Add, start, step), granule, ..self }
    }

    pub(super) fn plus(self, builder: &mut Builder, bytes: u32) -> ObjectPlace {
        if bytes == 0 {
            return self;
        }
        let count = builder.i32(bytes >> bytes.trailing_zeros());
        self.stepped(builder, count, 1 << bytes.trailing_zeros())
    }

    /// The offset in whole units of `bytes`, a power of two.
    pub(super) fn index(self, builder: &mut Builder, bytes: u32) -> Value {
        let unit = bytes.ilog2() as Granule;
        match unit.checked_sub(self.granule) {
            Some(shift) => builder.binary_const(BinaryOp::LShr, self.offset, shift.into()),
            None => refine(builder, self.offset, self.granule, unit),
        }
    }
}

impl Lowering<'_, '_> {
    /// Runs `access` on the object that `old` designates at run time, and gives its result if
    /// `result` is not `Void`. Where several objects are possible, this is a switch on the tag.
    pub(super) fn dispatch(
        &mut self,
        cx: &mut Rebuild<'_>,
        old: Value,
        result: Type,
        mut access: impl FnMut(&mut Self, &mut Rebuild<'_>, ObjectPlace) -> Option<Value>,
    ) -> Option<Value> {
        let candidates =
            self.plan.provenance.candidates(self.instance.pointee(old), cx.from.ty(old));
        let pointer = match self.get(cx.to, old) {
            // The address of another object leads nowhere in device memory.
            LoweredPointer::Address(address)
                if candidates.len() > 1 && self.is_physical(candidates[0]) =>
            {
                LoweredPointer::Address(seemingly_varying(cx.to, address, &self.plan.target.device))
            }
            pointer => pointer,
        };
        let granule = self.granules.get(old);
        let unshared = &self.plan.unshared;
        let is_unshared =
            self.is_entry && !unshared.is_empty() && unshared.contains(&object_of(cx.from, old));
        let mut visit = |this: &mut Self, cx: &mut Rebuild<'_>, object| {
            let place = this.place(cx.to, pointer, granule, object);
            access(this, cx, ObjectPlace { is_unshared, ..place })
        };
        let Some((&default, others)) = candidates.split_first() else {
            return (result != Type::Void).then(|| cx.to.undef(result));
        };
        if others.is_empty() {
            return visit(self, cx, default);
        }
        let tag = match pointer {
            LoweredPointer::Split { tag, .. } => tag,
            LoweredPointer::Address(address) => self.tag_at(cx.to, address, default, others),
        };
        let cases = others.iter().map(|object| querk_ir::Cases::from_slice(&[object.0.into()]));
        let exit = cx.to.begin_switch(tag, cases.chain([querk_ir::Cases::new()]));
        for &object in others.iter().chain([&default]) {
            cx.to.begin_arm(&[]);
            let value = visit(self, cx, object);
            cx.to.jump(exit, value.as_slice());
        }
        cx.to.end().first().copied()
    }

    /// Physical memory has no range of its own, but it is the first object and so the default.
    fn tag_at(
        &mut self,
        builder: &mut Builder,
        address: Value,
        default: ObjectId,
        others: &[ObjectId],
    ) -> Value {
        others.iter().fold(builder.i32(default.0), |rest, &object| {
            let (base, span) = (self.base(builder, object), self.span(builder, object));
            let offset = builder.binary(BinaryOp::Sub, address, base);
            let is_within = builder.compare(CompareOp::ULt, offset, span);
            let tag = builder.i32(object.0);
            builder.select(is_within, tag, rest)
        })
    }

    fn place(
        &mut self,
        builder: &mut Builder,
        pointer: LoweredPointer,
        granule: Granule,
        object: ObjectId,
    ) -> ObjectPlace {
        match pointer {
            LoweredPointer::Split { offset, .. } => ObjectPlace::new(object, offset, granule),
            LoweredPointer::Address(address) if self.is_physical(object) => {
                ObjectPlace::new(object, address, 0)
            }
            LoweredPointer::Address(address) => {
                let parts = [address, self.base(builder, object)];
                let [address, base] = parts.map(|it| builder.resize(it, Scalar::I32, false));
                let offset = builder.binary(BinaryOp::Sub, address, base);
                ObjectPlace::new(object, offset, 0)
            }
        }
    }
}

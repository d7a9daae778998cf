//! Atomic operations, also where the object's elements cannot take them directly.

use querk_ir::{
    Access, AtomicOp, BinaryOp, Builder, CompareOp, MathOp, Rebuild, Type, Unroll, Value, Values,
};

use super::Lowering;
use super::access::BitField;
use super::places::ObjectPlace;
use crate::usage::float_of;

impl Lowering<'_, '_> {
    pub(super) fn atomic(&mut self, cx: &mut Rebuild<'_>, atomic: Value, op: AtomicOp) -> Value {
        let (ty, args) = (cx.from.ty(atomic), cx.from.args(atomic));
        let operands: Values = args[1..].iter().map(|&arg| cx.value(arg)).collect();
        self.dispatch(cx, args[0], ty, |this, cx, place| {
            Some(this.atomic_at(cx.to, place, op, ty, &operands))
        })
        .expect("an atomic has a result")
    }

    fn atomic_at(
        &mut self,
        builder: &mut Builder,
        place: ObjectPlace,
        op: AtomicOp,
        ty: Type,
        operands: &[Value],
    ) -> Value {
        // Vulkan has no atomics on private memory, and nothing could race with them.
        if self.is_private(place.object) {
            let access = Access::aligned(ty.bytes(0));
            let before = self.read(builder, place, ty, access);
            let after = apply(builder, op, before, operands);
            self.write(builder, place, after, access);
            return before;
        }
        // Work-group memory has no view as floats, so there the loop below adds them.
        if op == AtomicOp::FAdd && self.plan.provenance.objects[place.object].is_buffer() {
            let pointer = self.element(builder, place, float_of(ty));
            let addend = builder.reinterpret(operands[0], float_of(ty));
            let before = builder.atomic(op, pointer, &[addend]);
            return builder.reinterpret(before, ty);
        }
        let element = match self.is_physical(place.object) {
            true => ty,
            false => self.plan.units[place.object.index()].view(ty.bytes(0)),
        };
        let pointer = self.element(builder, place, element);
        if element == ty && op != AtomicOp::FAdd {
            return builder.atomic_of(ty, op, pointer, operands);
        }
        // Work-group memory has one view, and 64-bit atomics elsewhere in it may have made that wide.
        let field = (element != ty).then(|| BitField::at(builder, place, element, ty));
        let guess = builder.atomic_of(element, AtomicOp::Load, pointer, &[]);
        let (labels, expected) = builder.begin_loop(&[guess], Unroll::Unspecified);
        let before = field.as_ref().map_or(expected[0], |it| it.extract(builder, expected[0]));
        let after = apply(builder, op, before, operands);
        let desired = field.map_or(after, |it| it.insert(builder, expected[0], after));
        let found = builder.atomic(AtomicOp::CompareExchange, pointer, &[desired, expected[0]]);
        let has_won = builder.compare(CompareOp::Eq, found, expected[0]);
        builder.jump_if(has_won, labels.exit, &[before]);
        builder.begin_continuing();
        builder.repeat(&[found]);
        builder.end_with(ty)
    }
}

/// The value that `op` leaves where `before` was.
fn apply(builder: &mut Builder, op: AtomicOp, before: Value, operands: &[Value]) -> Value {
    let operand = operands.first().copied().unwrap_or(before);
    match op {
        AtomicOp::Add => builder.binary(BinaryOp::Add, before, operand),
        AtomicOp::Sub => builder.binary(BinaryOp::Sub, before, operand),
        AtomicOp::And => builder.binary(BinaryOp::And, before, operand),
        AtomicOp::Or => builder.binary(BinaryOp::Or, before, operand),
        AtomicOp::Xor => builder.binary(BinaryOp::Xor, before, operand),
        AtomicOp::SMin => builder.math(MathOp::SMin, &[before, operand]),
        AtomicOp::SMax => builder.math(MathOp::SMax, &[before, operand]),
        AtomicOp::UMin => builder.math(MathOp::UMin, &[before, operand]),
        AtomicOp::UMax => builder.math(MathOp::UMax, &[before, operand]),
        AtomicOp::FAdd => {
            let bits = builder.ty(before);
            let [left, right] = [before, operand].map(|it| builder.reinterpret(it, float_of(bits)));
            let sum = builder.binary(BinaryOp::FAdd, left, right);
            builder.reinterpret(sum, bits)
        }
        AtomicOp::Exchange | AtomicOp::Load => operand,
        AtomicOp::CompareExchange => {
            let is_expected = builder.compare(CompareOp::Eq, before, operands[1]);
            builder.select(is_expected, operand, before)
        }
    }
}

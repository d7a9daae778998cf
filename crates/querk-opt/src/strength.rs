//! Replaces an operation by a cheaper one that gives the same bits.
//!
//! It runs last, because a product is easier to reason about than a shift. Unsigned division needs
//! no waiting, so the builder reduces that.

use querk_ir::{BinaryOp, Flags, Function, Op, Rebuild, Rewrite, Scalar, Value, rewrite};

pub(crate) fn reduce(function: &Function) -> Option<Function> {
    let has_gain = function.values().any(|(value, _)| cheaper(function, value).is_some());
    has_gain.then(|| rewrite(function, &mut Reducer))
}

/// The operation, and the bits of its new right operand.
fn cheaper(function: &Function, value: Value) -> Option<(BinaryOp, Flags, u64)> {
    let Op::Binary(op @ (BinaryOp::Mul | BinaryOp::FDiv), flags) = function.op(value) else {
        return None;
    };
    let bits = function.constant(function.args(value)[1])?;
    if op == BinaryOp::Mul {
        let is_positive = function.signed_constant(function.args(value)[1]) > Some(0);
        let flags = Flags { no_signed_wrap: flags.no_signed_wrap && is_positive, ..flags };
        return bits.is_power_of_two().then(|| (BinaryOp::Shl, flags, bits.ilog2().into()));
    }
    exact_reciprocal(function.ty(value).scalar(), bits).map(|bits| (BinaryOp::FMul, flags, bits))
}

/// For a power of two that is far enough from the ends of every float's range.
fn exact_reciprocal(ty: Scalar, bits: u64) -> Option<u64> {
    let divisor = ty.float_value(bits);
    let is_power_of_two = divisor.to_bits() << 12 == 0;
    let largest = if ty == Scalar::F16 { 2f64.powi(14) } else { 2f64.powi(126) };
    let is_normal = (largest.recip()..=largest).contains(&divisor.abs());
    (is_power_of_two && is_normal).then(|| ty.float_bits(divisor.recip()))
}

struct Reducer;

impl Rewrite for Reducer {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some((op, flags, bits)) = cheaper(cx.from, value) else {
            cx.copy(value);
            return;
        };
        let (left, right) = (cx.value(cx.from.args(value)[0]), cx.to.int(cx.from.ty(value), bits));
        let reduced = cx.to.binary_with(op, flags, left, right);
        cx.bind(value, reduced);
    }
}

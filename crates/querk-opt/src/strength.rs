//! Replaces an operation by a cheaper one that gives the same bits.
//!
//! It runs last, because a product is easier to reason about than a shift. Unsigned division needs
//! no waiting, so the builder reduces that.

use querk_ir::{BinaryOp, Flags, Function, Op, Rebuild, Rewrite, Scalar, Value, rewrite};
use rustc_hash::FxHashSet;

pub(crate) fn reduce(function: &Function) -> Option<Function> {
    let quotients =
        function.values().filter(|(_, it)| matches!(it.op, Op::Binary(BinaryOp::UDiv, _)));
    let mut pass = Reducer { quotients: quotients.map(|(it, _)| function.args(it)).collect() };
    let gains = |value| cheaper(function, value).is_some() || pass.has_quotient(function, value);
    function.values().any(|(value, _)| gains(value)).then(|| rewrite(function, &mut pass))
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

struct Reducer<'a> {
    /// The operands of each unsigned division.
    quotients: FxHashSet<&'a [Value]>,
}

impl Reducer<'_> {
    /// Whether it is a remainder that can be had from a division which is made anyway. The SPIR-V
    /// writer makes every signed one that way.
    fn has_quotient(&self, function: &Function, value: Value) -> bool {
        matches!(function.op(value), Op::Binary(BinaryOp::URem, _))
            && self.quotients.contains(function.args(value))
    }
}

impl Rewrite for Reducer<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if self.has_quotient(cx.from, value) {
            let args = cx.args(value);
            let quotient = cx.to.binary(BinaryOp::UDiv, args[0], args[1]);
            let whole = cx.to.binary(BinaryOp::Mul, quotient, args[1]);
            let remainder = cx.to.binary(BinaryOp::Sub, args[0], whole);
            return cx.bind(value, remainder);
        }
        let Some((op, flags, bits)) = cheaper(cx.from, value) else {
            cx.copy(value);
            return;
        };
        let (left, right) = (cx.value(cx.from.args(value)[0]), cx.to.int(cx.from.ty(value), bits));
        let reduced = cx.to.binary_with(op, flags, left, right);
        cx.bind(value, reduced);
    }
}

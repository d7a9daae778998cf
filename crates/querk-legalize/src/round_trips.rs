//! Keeps the rounding in a conversion of an integer to a float and back.
//!
//! Mesa takes `(int)(float)n` for `n`. A minimum with the greatest float, between the two, changes
//! no value and hides the pair.

use querk_ir::{ConvertOp, Function, MathOp, Op, Rebuild, Rewrite, Scalar, Value};
use querk_target::Device;

/// `None` if nothing needs a guard.
pub(crate) fn guard(function: &Function, device: &Device) -> Option<Function> {
    let mut guarded: Vec<Value> = function
        .values()
        .filter_map(|(value, inst)| match inst.op {
            Op::Convert(ConvertOp::FloatToSigned | ConvertOp::FloatToUnsigned) => {
                Some(before_whole_roundings(function, function.args(value)[0]))
            }
            // The driver also finds the pairs that meet only through memory or a call.
            _ => device.loses_integer_rounding.then_some(value),
        })
        .filter(|&value| may_round_an_integer(function, value))
        .collect();
    guarded.sort_unstable();
    (!guarded.is_empty()).then(|| querk_ir::rewrite(function, &mut Guards(guarded)))
}

/// Mesa knows that these leave a converted integer as it is.
fn before_whole_roundings(function: &Function, mut value: Value) -> Value {
    use MathOp::{Ceil, Floor, RoundEven, Trunc};
    while matches!(function.op(value), Op::Math(Floor | Ceil | Trunc | RoundEven)) {
        value = function.args(value)[0];
    }
    value
}

/// Lowering itself rounds any integer that a `half` may not hold.
fn may_round_an_integer(function: &Function, value: Value) -> bool {
    let Op::Convert(ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat) = function.op(value)
    else {
        return false;
    };
    let (from, to) = (function.ty(function.args(value)[0]).scalar(), function.ty(value).scalar());
    to != Scalar::F16 && from.bits() >= to.bits()
}

/// The conversions to guard, in sorted order.
struct Guards(Vec<Value>);

impl Rewrite for Guards {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let converted = cx.copy(value);
        if self.0.binary_search(&value).is_ok() {
            let ty = cx.from.ty(value);
            let greatest = cx.to.int(ty, ty.scalar().float_bits(f64::INFINITY) - 1);
            let guarded = cx.to.math(MathOp::FMin, &[converted, greatest]);
            cx.bind(value, guarded);
        }
    }
}

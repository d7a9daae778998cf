//! The functions on bits that only clang's `__builtin_*` have.

use querk_ir::{BinaryOp, Builder, Value};

use super::{Call, integer};
use crate::arithmetic::Arithmetic;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let apply =
        |b: &mut Builder, name, args: &[Value]| integer::expand(b, Call { name, args, ..call });
    match (call.name, call.args) {
        ("ffs", &[x]) => {
            let less = b.binary_const(BinaryOp::Sub, x, 1);
            let up_to_lowest = b.xor(x, less);
            let (position, has_one) = (apply(b, "popcount", &[up_to_lowest])?, b.is_nonzero(x));
            Some(b.select(has_one, position, x))
        }
        ("parity", _) => {
            let count = apply(b, "popcount", call.args)?;
            Some(b.binary_const(BinaryOp::And, count, 1))
        }
        ("rotateleft", _) => apply(b, "rotate", call.args),
        ("rotateright", &[x, count]) => {
            let zero = b.int_like(count, 0);
            let opposite = b.sub(zero, count);
            apply(b, "rotate", &[x, opposite])
        }
        ("bswap", &[x]) => Some(reverse(b, x, 8)),
        ("bitreverse", &[x]) => Some(reverse(b, x, 1)),
        _ => None,
    }
}

/// Reverses the order of the groups of `group` bits, by swapping ever larger neighbours.
fn reverse(b: &mut Builder, x: Value, group: u32) -> Value {
    let levels = group.ilog2()..b.ty(x).scalar().bits().ilog2();
    levels.fold(x, |x, level| {
        let width = 1u64 << level;
        let lower_halves = u64::MAX / ((1 << width) + 1);
        let low = b.binary_const(BinaryOp::And, x, lower_halves);
        let raised = b.binary_const(BinaryOp::Shl, low, width);
        let high = b.binary_const(BinaryOp::LShr, x, width);
        let lowered = b.binary_const(BinaryOp::And, high, lower_halves);
        b.or(raised, lowered)
    })
}

//! Computes the offset of an access in 32 bits, where pointers have 64.
//!
//! A GPU emulates 64-bit arithmetic, and its loads take a 64-bit base with a 32-bit offset. A valid
//! access to a buffer of less than 4 GiB has an offset that fits, so the upper bits of every step
//! towards it are of no account. The pointers on the way may lie outside the buffer, so only those
//! of accesses are changed.

use querk_analysis::{PointerSource, object_of};
use querk_ir::{
    BinaryOp, Builder, ConvertOp, Function, Op, Rebuild, Rewrite, Scalar, Type, Value, rewrite,
};
use querk_target::ArgumentSet;

/// How deep an index is followed. Both operands of each step are, so this also bounds the work.
const MAX_DEPTH: u32 = 5;

/// What the 32 bits count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetUnit {
    /// For device addresses. A driver could not tell that a 64-bit product fits in 32 bits.
    Bytes,
    /// For descriptors, whose buffers are arrays: the largest power of two that divides every step.
    Elements,
}

pub(super) fn narrow(
    function: &Function,
    whole: ArgumentSet,
    unit: OffsetUnit,
) -> Option<Function> {
    let mut pass = Narrowing { whole, unit };
    let has_gain = function.signature.pointer_bytes == 8
        && function.values().any(|(value, _)| pass.applies_to(function, value));
    has_gain.then(|| rewrite(function, &mut pass))
}

struct Narrowing {
    whole: ArgumentSet,
    unit: OffsetUnit,
}

impl Narrowing {
    fn applies_to(&self, function: &Function, value: Value) -> bool {
        if !matches!(function.op(value), Op::Load(_) | Op::Store(_) | Op::Atomic(..)) {
            return false;
        }
        let pointer = function.args(value)[0];
        let buffer = object_of(function, pointer);
        let source = PointerSource::of(function, buffer);
        buffer != pointer
            && matches!(source, PointerSource::Argument(at) if self.whole.contains(at))
    }
}

impl Rewrite for Narrowing {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !self.applies_to(cx.from, value) {
            cx.copy(value);
            return;
        }
        let mut args = cx.args(value);
        args[0] = narrow_pointer(cx.to, args[0], self.unit);
        let new = cx.to.inst(cx.from.op(value), cx.from.ty(value), &args);
        cx.bind(value, new);
    }
}

fn narrow_pointer(b: &mut Builder, mut pointer: Value, unit: OffsetUnit) -> Value {
    let (mut steps, mut bytes) = (Vec::new(), 0i64);
    loop {
        match (b.op(pointer), b.args(pointer)) {
            (Op::PtrAdd { stride, .. }, &[base, index]) => {
                match b.signed_constant(index) {
                    Some(count) => bytes = bytes.wrapping_add(count.wrapping_mul(stride.into())),
                    None => steps.push((index, stride)),
                }
                pointer = base;
            }
            (Op::Convert(ConvertOp::SpaceCast), &[base]) => pointer = base,
            _ => break,
        }
    }
    let strides = steps.iter().fold(bytes as u32 | 1 << 31, |all, &(_, stride)| all | stride);
    let unit_bits = if unit == OffsetUnit::Elements { strides.trailing_zeros() } else { 0 };
    let mut offset = b.i32(0);
    for &(index, stride) in steps.iter().rev() {
        let index = low_word(b, index, MAX_DEPTH);
        let step = b.binary_const(BinaryOp::Mul, index, (stride >> unit_bits).into());
        offset = b.binary(BinaryOp::Add, offset, step);
    }
    let offset = b.binary_const(BinaryOp::Add, offset, (bytes >> unit_bits) as u64);
    let offset = b.resize(offset, Scalar::I64, false);
    b.ptr_add(pointer, offset, 1 << unit_bits)
}

/// The low 32 bits of a signed index.
fn low_word(b: &mut Builder, index: Value, depth: u32) -> Value {
    use BinaryOp::{Add, And, Mul, Or, Shl, Sub, Xor};
    match (b.op(index), b.args(index)) {
        (Op::Binary(op, _), &[left, right]) if depth > 0 && b.ty(index) == Type::I64 => {
            let is_short_shift = op == Shl && b.constant(right).is_some_and(|count| count < 32);
            if is_short_shift || matches!(op, Add | Sub | Mul | And | Or | Xor) {
                let [left, right] = [left, right].map(|it| low_word(b, it, depth - 1));
                return b.binary(op, left, right);
            }
        }
        _ => {}
    }
    b.resize(index, Scalar::I32, true)
}

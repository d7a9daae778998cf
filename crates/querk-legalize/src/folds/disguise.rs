//! The code that hides a float from a driver.

use querk_ir::{BinaryOp, Builder, ConvertOp, Scalar, Type, Value, WorkItem};

use crate::opaque;

/// Two kinds that hide one value must still look different. A driver also merges two selections of
/// one kind that are nested, so each kind has a selection of its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Disguise {
    /// The value may go anywhere, and must not be known.
    Source,
    /// The same, for the constant -1. Mesa 22 would merge it with a hidden zero, and it takes a choice
    /// between those two for a negated bool, whose zero is negative.
    MinusOne,
    /// The value has one user, to which it must not look like the other operand.
    Operand,
    Negated,
}

impl Disguise {
    /// The kinds that can meet in one operation take their zeros from different axes.
    fn axis(self) -> u8 {
        match self {
            Disguise::Source | Disguise::MinusOne => 0,
            Disguise::Operand | Disguise::Negated => 1,
        }
    }
}

/// A `float` has an unknown zero added to its bits, which takes one instruction. The other widths go
/// through a selection, since the device may have no integers of their size.
pub(super) fn hide(b: &mut Builder, value: Value, disguise: Disguise) -> Value {
    let ty = b.ty(value);
    if ty.scalar() == Scalar::F32 {
        let one = opaque::one(b, disguise.axis());
        let zero = b.binary_const(BinaryOp::Sub, one, 1);
        let (words, zeros) = (ty.with_scalar(Scalar::I32), b.splat(zero, ty.lanes()));
        let bits = b.convert(ConvertOp::Bitcast, value, words);
        let same_bits = b.binary(BinaryOp::Add, bits, zeros);
        return b.convert(ConvertOp::Bitcast, same_bits, ty);
    }
    let groups = b.work_item(WorkItem::GroupCount);
    let (width, never) = (b.extract(groups, 0), opaque::never(b));
    // With a constant in the other arm, a driver would move operations into the selection.
    let other = b.binary_const(BinaryOp::Add, width, disguise as u64);
    let other = b.convert(ConvertOp::Bitcast, other, Type::F32);
    let other = b.convert(ConvertOp::FloatResize, other, ty.lane());
    let other = b.splat(other, ty.lanes());
    b.select(never, other, value)
}

/// Adds what [`hide`] needs at the start of a function, so that all of its branches share that.
pub(super) fn prepare(b: &mut Builder) {
    for disguise in [Disguise::Source, Disguise::Operand] {
        opaque::one(b, disguise.axis());
    }
}

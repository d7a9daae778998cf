//! What a model may take for granted about arithmetic that can wrap around.

use querk_analysis::Ranges;
use querk_ir::{BinaryOp, ConvertOp, Op, Value};

use super::expressions::{MAX_DEPTH, Translator};
use crate::{ModelVariable, Polynomial};

/// Arithmetic that may wrap and has a larger constant is meant to wrap, as in a hash.
const MAX_UNCHECKED_CONSTANT: u64 = 1 << 20;

/// Who a model is for. That decides what it may assume.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// A person, who is told what was assumed.
    Reading,
    /// A pass. Nothing is assumed.
    Transforming,
    /// The proof that a whole kernel has no race, whose note says what was assumed. A value is
    /// taken not to wrap only if it cannot within these ranges, which are those of small arguments,
    /// a small launch and any data.
    Proving { modest: &'a Ranges },
}

/// A polynomial, and how many of a value's low bits it gives. `None` means all of the value.
pub(super) type Congruence = (Polynomial, Option<u32>);

/// The fewer of two counts of bits, where `None` is no limit.
pub(crate) fn fewer(first: Option<u32>, second: Option<u32>) -> Option<u32> {
    first.into_iter().chain(second).min()
}

impl Translator<'_> {
    /// Notes that the model rests on something unproven, if its purpose allows that.
    pub(super) fn assume(&mut self, holds_within: impl Fn(&Ranges) -> bool) -> Option<()> {
        let is_allowed = match self.purpose {
            Purpose::Reading => true,
            Purpose::Transforming => false,
            Purpose::Proving { modest } => holds_within(modest),
        };
        self.scop.assumes_no_wrap |= is_allowed;
        is_allowed.then_some(())
    }

    /// The value read as unsigned.
    pub(super) fn unsigned(&mut self, value: Value) -> Option<Polynomial> {
        if !self.is_surely_non_negative(value) {
            let is_plausible =
                self.ranges.get(value).max >= 0 && self.function.ty(value).scalar().bits() >= 32;
            is_plausible.then_some(())?;
            self.assume(|modest| modest.get(value).min >= 0)?;
        }
        Some(self.integer(value))
    }

    /// `result`, if `value` does not wrap or may be taken not to. A narrow type is likely to.
    pub(super) fn unwrapped(&mut self, value: Value, result: Polynomial) -> Option<Polynomial> {
        if self.ranges.may_wrap(value) {
            let is_small = |&(_, times): &(_, i64)| times.unsigned_abs() <= MAX_UNCHECKED_CONSTANT;
            if self.function.ty(value).scalar().bits() < 32 || !result.terms().iter().all(is_small)
            {
                return None;
            }
            self.assume(|modest| !modest.may_wrap(value))?;
        }
        Some(result)
    }

    /// An index of a pointer. For a pass it may be right only in its low bits.
    pub(super) fn index(&mut self, value: Value) -> Congruence {
        let (function, args) = (self.function, self.function.args(value));
        match self.purpose {
            Purpose::Transforming => self.congruence(value, MAX_DEPTH),
            // An unsigned index with its top bit set would be 2^31 elements into its array.
            Purpose::Proving { .. }
                if function.op(value) == Op::Convert(ConvertOp::ZExt)
                    && function.ty(args[0]).scalar().bits() == 32 =>
            {
                self.scop.assumes_no_wrap |= !self.is_surely_non_negative(args[0]);
                (self.integer(args[0]), None)
            }
            _ => (self.integer(value), None),
        }
    }

    fn congruence(&mut self, value: Value, depth: usize) -> Congruence {
        let exact = self.integer(value);
        let is_unknown = self.scop.mentions(&exact, &ModelVariable::is_data);
        let wrapped =
            (is_unknown && depth > 0).then(|| self.in_low_bits(value, depth - 1)).flatten();
        let width = self.function.ty(value).scalar().bits();
        wrapped.map_or((exact, None), |(polynomial, bits)| (polynomial, fewer(bits, Some(width))))
    }

    /// Sums, products and changes of width get the low bits right whether or not they wrap. A
    /// quotient or a right shift brings the lost high bits down, so neither is followed here.
    fn in_low_bits(&mut self, value: Value, depth: usize) -> Option<Congruence> {
        let (function, args) = (self.function, self.function.args(value));
        if let Some(known) = self.congruences.get(&value) {
            return known.clone();
        }
        let mut of = |operand: Value| self.congruence(operand, depth);
        let result = match function.op(value) {
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), _) => {
                let ((left, left_bits), (right, right_bits)) = (of(args[0]), of(args[1]));
                let polynomial = match op {
                    BinaryOp::Mul => left.times(&right),
                    _ => left.plus(&right, if op == BinaryOp::Add { 1 } else { -1 }),
                };
                polynomial.map(|it| (it, fewer(left_bits, right_bits)))
            }
            Op::Binary(BinaryOp::Shl, _) if let Some(by @ 0..62) = function.constant(args[1]) => {
                let (left, bits) = of(args[0]);
                left.scaled(1 << by).map(|it| (it, bits))
            }
            Op::Convert(ConvertOp::SExt | ConvertOp::ZExt | ConvertOp::Trunc)
                if function.ty(args[0]).is_int() =>
            {
                let (operand, bits) = of(args[0]);
                Some((operand, fewer(bits, Some(function.ty(args[0]).scalar().bits()))))
            }
            Op::Param if let Some((info, induction)) = self.own_induction(value) => {
                let (start, bits) = self.congruence(induction.start, depth);
                self.travelled(info, induction).and_then(|it| Some((start.plus(&it, 1)?, bits)))
            }
            _ => None,
        };
        self.congruences.insert(value, result.clone());
        result
    }
}

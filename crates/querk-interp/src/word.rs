//! One lane of a value, some of whose bits may be unknown, and arithmetic on such lanes.
//!
//! A bit of a result is known only if it is the same whatever the operands' unknown bits are.
//! Bitwise operations, conversions and comparisons are followed bit by bit, because promotion packs
//! partly written structs into integers, and the library inspects the bits of NaNs. Any other
//! operation on an unknown bit gives a wholly unknown result.

use querk_ir::arithmetic::{self, NoResult, quiet_nan};
use querk_ir::{BinaryOp, CompareOp, ConvertOp, Flags, MathOp, Op, Scalar};
use smallvec::SmallVec;

use crate::{AllocationId, Trap, maths};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    /// In a strict launch, zero wherever `unknown` is set. In a forgiving one those bits are what they
    /// would be if all memory began as zeros.
    pub(crate) bits: u64,
    pub(crate) unknown: u64,
    /// For a pointer, the allocation that it was derived from. One made from an integer has none,
    /// and is into whatever lies at its address.
    pub(crate) origin: Option<AllocationId>,
    /// In a forgiving launch, which of the group's undefined reads the unknown bits come from. It
    /// counts from one.
    pub(crate) source: u32,
}

/// How a launch computes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Strict,
    /// As `Strict`, but a computed NaN is known.
    WithOneNan,
    /// Every operation has some result, and a bit is unknown only if it comes from unknown bits.
    Forgiving,
}

impl Arithmetic {
    /// One lane of a binary operation, a comparison, a numeric conversion or a maths operation. The
    /// first operand has type `from`.
    #[inline]
    pub(crate) fn apply<const COUNT: usize>(
        self,
        op: Op,
        from: Scalar,
        to: Scalar,
        operands: &[Word; COUNT],
    ) -> Result<Word, Trap> {
        if self != Arithmetic::Forgiving {
            let result = apply(op, from, to, operands)?;
            let is_settled =
                self == Arithmetic::WithOneNan && to.is_float() && result.as_float(to).is_some();
            return Ok(if is_settled { Word::known(result.bits) } else { result });
        }
        let unknown = operands.iter().fold(0, |all, operand| all | operand.unknown);
        let result = Word::known(as_a_device_would(op, from, to, &operands.map(|it| it.bits))?);
        Ok(if unknown == 0 { result } else { tainted(result, op, from, to, operands) })
    }

    pub(crate) fn choose(self, condition: Word, yes: Word, no: Word) -> Word {
        let chosen = if condition.bits == 0 { no } else { yes };
        match self {
            _ if condition.unknown == 0 => chosen,
            Arithmetic::Forgiving => {
                Word { unknown: yes.either(no).unknown, source: condition.source, ..chosen }
            }
            _ => yes.either(no),
        }
    }
}

/// Where the result is undefined, it is what GPUs commonly give.
#[inline]
fn as_a_device_would(op: Op, from: Scalar, to: Scalar, bits: &[u64]) -> Result<u64, Trap> {
    use BinaryOp::{AShr, LShr, Shl};
    Ok(match (exactly(op, from, to, bits), op) {
        (Ok(bits), _) => bits,
        (Err(NoResult::NotExact), _) => return Err(Trap::Unsupported(op)),
        _ if to.is_float() => quiet_nan(to),
        (_, Op::Binary(Shl | LShr | AShr, _)) => {
            exactly(op, from, to, &[bits[0], bits[1] % u64::from(to.bits())]).unwrap_or(0)
        }
        (_, Op::Convert(conversion)) => {
            let least =
                if conversion == ConvertOp::FloatToSigned { -1 << (to.bits() - 1) } else { 0 };
            let saturated =
                (from.float_value(bits[0]) as i128).clamp(least, least + i128::from(to.mask()));
            saturated as u64 & to.mask()
        }
        _ => to.mask(),
    })
}

#[inline]
fn exactly(op: Op, from: Scalar, to: Scalar, bits: &[u64]) -> Result<u64, NoResult> {
    match (arithmetic::compute(op, from, to, bits), op) {
        (Err(NoResult::NotExact), Op::Math(op)) => maths::compute(op, to, bits),
        (outcome, _) => outcome,
    }
}

/// Marks the bits of `result` that depend on unknown bits of the operands.
#[cold]
fn tainted(result: Word, op: Op, from: Scalar, to: Scalar, operands: &[Word]) -> Word {
    let plain: SmallVec<[Word; 3]> =
        operands.iter().map(|it| Word::new(it.bits, it.unknown)).collect();
    // Kernels often mask a value that they do not want by a weight of zero.
    let is_zeroed = matches!(op, Op::Binary(BinaryOp::Mul | BinaryOp::FMul, _))
        && plain.contains(&Word::known(0));
    let unknown = if is_zeroed {
        0
    } else {
        bit_by_bit(op, from, to, &plain).map_or(to.mask(), |it| it.unknown)
    };
    let source = operands.iter().find(|it| it.unknown != 0).map_or(0, |it| it.source);
    Word { unknown, source, ..result }
}

impl Word {
    pub(crate) fn new(bits: u64, unknown: u64) -> Word {
        Word { bits: bits & !unknown, unknown, origin: None, source: 0 }
    }

    pub(crate) fn known(bits: u64) -> Word {
        Word::new(bits, 0)
    }

    pub(crate) fn undefined(ty: Scalar) -> Word {
        Word::new(0, ty.mask())
    }

    /// Some quiet NaN.
    fn nan(ty: Scalar) -> Word {
        Word::new(quiet_nan(ty), ty.mask() & !quiet_nan(ty))
    }

    /// The nearest float of this type.
    pub(crate) fn float(ty: Scalar, value: f64) -> Word {
        arithmetic::round(ty, value).map_or(Word::nan(ty), Word::known)
    }

    /// Its bits, if all are known.
    pub(crate) fn get(self) -> Option<u64> {
        (self.unknown == 0).then_some(self.bits)
    }

    /// Bits that stand for it in float arithmetic, where one NaN is as good as another.
    pub(crate) fn as_float(self, ty: Scalar) -> Option<u64> {
        (self.unknown == 0 || ty.float_value(self.bits).is_nan()).then_some(self.bits)
    }

    /// What is known of a value that is one of the two.
    pub(crate) fn either(self, other: Word) -> Word {
        let unknown = self.unknown | other.unknown | (self.bits ^ other.bits);
        let origin = self.origin.filter(|_| self.origin == other.origin);
        Word { origin, ..Word::new(self.bits, unknown) }
    }

    /// The greatest unsigned number that it may be. The least is `bits`.
    fn greatest(self) -> u64 {
        self.bits | self.unknown
    }
}

/// For a strict launch.
fn apply(op: Op, from: Scalar, to: Scalar, operands: &[Word]) -> Result<Word, Trap> {
    let is_known = operands.iter().all(|operand| operand.unknown == 0);
    if let (Op::Binary(kind, flags), &[left, right]) = (op, operands)
        && !kind.is_float()
    {
        let overflows = || arithmetic::overflows_signed(kind, from, left.bits, right.bits);
        if kind.is_division() && (right.get().is_none_or(|bits| bits == 0) || overflows()) {
            return Err(Trap::Division);
        }
        if flags.no_signed_wrap && (!is_known || overflows()) {
            return Ok(Word::undefined(to));
        }
    }
    if !is_known {
        if let Some(result) = bit_by_bit(op, from, to, operands) {
            return Ok(result);
        }
        if !from.is_float() || operands.iter().any(|operand| operand.as_float(from).is_none()) {
            return Ok(Word::undefined(to));
        }
    }
    let bits: SmallVec<[u64; 3]> = operands.iter().map(|operand| operand.bits).collect();
    let outcome = exactly(op, from, to, &bits);
    let chooses_float =
        matches!(op, Op::Convert(ConvertOp::FloatResize) | Op::Math(MathOp::FMin | MathOp::FMax));
    let is_zero = |&bits: &u64| from.float_value(bits) == 0.0;
    match outcome {
        // A minimum or a maximum of two zeros may be either of them.
        Ok(_) if chooses_float && bits.len() == 2 && bits.iter().all(is_zero) => {
            Ok(operands[0].either(operands[1]))
        }
        Ok(bits) if chooses_float => Ok(Word::float(to, to.float_value(bits))),
        Ok(bits) => Ok(Word::known(bits)),
        Err(NoResult::Nan) => Ok(Word::nan(to)),
        Err(NoResult::Undefined) => Ok(Word::undefined(to)),
        Err(NoResult::NotExact) => Err(Trap::Unsupported(op)),
    }
}

/// The result of an operation that can be followed through unknown bits.
fn bit_by_bit(op: Op, from: Scalar, to: Scalar, operands: &[Word]) -> Option<Word> {
    use BinaryOp::{AShr, And, LShr, Or, Shl, Xor};
    use ConvertOp::{Bitcast, SExt, Trunc, ZExt};
    let exact = |op: Op, operands: &[u64]| arithmetic::compute(op, from, to, operands).ok();
    // These move each bit to a fixed place, so they move the marks of the unknown ones alike.
    let moved = |op: Op, word: Word, rest: &[u64]| {
        let [bits, unknown] =
            [word.bits, word.unknown].map(|it| exact(op, &[&[it], rest].concat()));
        Some(Word::new(bits?, unknown?))
    };
    match (op, operands) {
        (Op::Binary(And | Or, _), &[left, right]) => {
            let least = exact(op, &[left.bits, right.bits])?;
            Some(Word::new(least, least ^ exact(op, &[left.greatest(), right.greatest()])?))
        }
        (Op::Binary(Xor, _), &[left, right]) => {
            Some(Word::new(left.bits ^ right.bits, left.unknown | right.unknown))
        }
        (Op::Binary(shift @ (Shl | LShr | AShr), _), &[left, right]) => {
            moved(Op::Binary(shift, Flags::default()), left, &[right.get()?])
        }
        (Op::Convert(ZExt | SExt | Trunc | Bitcast) | Op::Math(MathOp::FAbs), &[word]) => {
            moved(op, word, &[])
        }
        (Op::Math(MathOp::FNeg), &[word]) => {
            Some(Word::new(exact(op, &[word.bits])?, word.unknown))
        }
        (Op::Math(MathOp::UnpackHalf), &[word]) => {
            let half = Word::new(word.bits & 0xffff, word.unknown & 0xffff);
            Some(Word::float(to, Scalar::F16.float_value(half.as_float(Scalar::F16)?)))
        }
        (Op::Compare(op), &[left, right]) if !op.is_float() => {
            compare(op, from, left, right).map(|holds| Word::known(holds.into()))
        }
        _ => None,
    }
}

/// The outcome, if the known bits settle it.
fn compare(op: CompareOp, ty: Scalar, left: Word, right: Word) -> Option<bool> {
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        let differ = (left.bits ^ right.bits) & !(left.unknown | right.unknown) != 0;
        return differ.then_some(op == CompareOp::Ne);
    }
    // A signed number is least when its sign bit is set and its other bits are clear.
    let sign = if matches!(op, CompareOp::SLt | CompareOp::SLe) { 1 << (ty.bits() - 1) } else { 0 };
    let least = |word: Word| word.bits | word.unknown & sign;
    let greatest = |word: Word| word.bits | word.unknown & !sign;
    let at_best = arithmetic::compare(op, ty, least(left), greatest(right));
    (at_best == arithmetic::compare(op, ty, greatest(left), least(right))).then_some(at_best)
}

//! Arithmetic on the bits of scalars, with the same result on every host.
//!
//! The builder's folding, the front end's constants and the interpreter all compute here, so they
//! cannot disagree.

mod approximate;

pub use self::approximate::approximate;
use crate::{BinaryOp, CompareOp, ConvertOp, MathOp, Op, Scalar, Type};

/// Why an operation has no single result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoResult {
    /// It is not defined for these operands, as a division by zero is not.
    Undefined,
    /// The result is some NaN. Its sign and payload differ between devices.
    Nan,
    /// It is no arithmetic on one lane, or its accuracy is the driver's choice.
    NotExact,
}

type LaneResult = Result<u64, NoResult>;

/// As [`compute`], for one lane of numbers of any length.
pub fn evaluate(op: Op, from: Type, to: Type, operands: &[u64]) -> Option<u64> {
    let (Type::Num(from, lanes), Type::Num(to, result_lanes)) = (from, to) else { return None };
    (lanes == result_lanes).then(|| compute(op, from, to, operands).ok())?
}

/// The result of type `to`. The first operand has type `from`. Integers wrap around, whatever the
/// instruction's flags say; [`overflows_signed`] tells when they do.
#[inline]
pub fn compute(op: Op, from: Scalar, to: Scalar, operands: &[u64]) -> LaneResult {
    let bits = match (op, operands) {
        (Op::Binary(op, _), &[left, right]) if op.is_float() => float(op, from, left, right),
        (Op::Binary(op, _), &[left, right]) => {
            integer(op, from, left, right).ok_or(NoResult::Undefined)
        }
        (Op::Compare(op), &[left, right]) => Ok(compare(op, from, left, right).into()),
        (Op::Convert(op), &[bits]) => convert(op, from, to, bits),
        (Op::Math(op), &[bits]) => unary_math(op, from, bits),
        (Op::Math(op), &[left, right]) => binary_math(op, from, left, right),
        _ => Err(NoResult::NotExact),
    };
    bits.map(|bits| bits & to.mask())
}

/// Whether the exact result is beyond the type, when the operands are read as signed.
pub fn overflows_signed(op: BinaryOp, ty: Scalar, left: u64, right: u64) -> bool {
    let [left, right] = [left, right].map(|bits| i128::from(ty.sign_extend(bits)));
    let exact = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Shl if (0..64).contains(&right) => left << right,
        BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::SMod if right == -1 => -left,
        _ => return false,
    };
    exact != ty.sign_extend(exact as u64).into()
}

/// The NaN that stands for any: positive, quiet and without a payload.
pub fn quiet_nan(ty: Scalar) -> u64 {
    let infinity = ty.float_bits(f64::INFINITY);
    infinity | infinity >> 1
}

/// The float of this type that is nearest to `value`.
pub fn round(ty: Scalar, value: f64) -> LaneResult {
    if value.is_nan() { Err(NoResult::Nan) } else { Ok(ty.float_bits(value)) }
}

#[inline]
fn integer(op: BinaryOp, ty: Scalar, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (ty.sign_extend(left), ty.sign_extend(right));
    let shift = || (right < ty.bits().into()).then_some(right);
    let divisor = || (right != 0).then_some(signed_right);
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => left.checked_div(right)?,
        BinaryOp::SDiv => signed_left.wrapping_div(divisor()?) as u64,
        BinaryOp::URem => left.checked_rem(right)?,
        BinaryOp::SRem => signed_left.wrapping_rem(divisor()?) as u64,
        BinaryOp::SMod => match signed_left.wrapping_rem(divisor()?) {
            rest if rest != 0 && (rest < 0) != (signed_right < 0) => (rest + signed_right) as u64,
            rest => rest as u64,
        },
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << shift()?,
        BinaryOp::LShr => left >> shift()?,
        BinaryOp::AShr => (signed_left >> shift()?) as u64,
        BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv => return None,
    })
}

/// A double holds over twice the digits of the narrower floats, so rounding twice is harmless.
fn float(op: BinaryOp, ty: Scalar, left: u64, right: u64) -> LaneResult {
    let (left, right) = (ty.float_value(left), ty.float_value(right));
    let result = match op {
        BinaryOp::FAdd => left + right,
        BinaryOp::FSub => left - right,
        BinaryOp::FMul => left * right,
        _ => left / right,
    };
    round(ty, result)
}

pub fn compare(op: CompareOp, ty: Scalar, left: u64, right: u64) -> bool {
    match op {
        CompareOp::Eq => left == right,
        CompareOp::Ne => left != right,
        CompareOp::ULt => left < right,
        CompareOp::ULe => left <= right,
        CompareOp::SLt => ty.sign_extend(left) < ty.sign_extend(right),
        CompareOp::SLe => ty.sign_extend(left) <= ty.sign_extend(right),
        CompareOp::FEq => ty.float_value(left) == ty.float_value(right),
        CompareOp::FNe => ty.float_value(left) != ty.float_value(right),
        CompareOp::FLt => ty.float_value(left) < ty.float_value(right),
        CompareOp::FLe => ty.float_value(left) <= ty.float_value(right),
    }
}

fn convert(op: ConvertOp, from: Scalar, to: Scalar, bits: u64) -> LaneResult {
    // A 64-bit integer must go straight to `f32`: by way of a double it would round twice.
    let to_float = |whole: i128| match to {
        Scalar::F32 => u64::from((whole as f32).to_bits()),
        _ => to.float_bits(whole as f64),
    };
    let to_integer = |lowest: i128| {
        let value = from.float_value(bits);
        let range = lowest..=lowest + i128::from(to.mask());
        let fits = !value.is_nan() && range.contains(&(value as i128));
        fits.then_some(value as i128 as u64).ok_or(NoResult::Undefined)
    };
    match op {
        ConvertOp::ZExt | ConvertOp::Trunc | ConvertOp::Bitcast => Ok(bits),
        ConvertOp::SExt => Ok(from.sign_extend(bits) as u64),
        ConvertOp::SignedToFloat => Ok(to_float(from.sign_extend(bits).into())),
        ConvertOp::UnsignedToFloat => Ok(to_float(bits.into())),
        ConvertOp::FloatToSigned => to_integer(-(1 << (to.bits() - 1))),
        ConvertOp::FloatToUnsigned => to_integer(0),
        // `NAN` is a float, and must still be a constant where a double or a half is wanted.
        ConvertOp::FloatResize => round(to, from.float_value(bits)).or(Ok(quiet_nan(to))),
        ConvertOp::PtrToInt | ConvertOp::IntToPtr | ConvertOp::SpaceCast => Err(NoResult::NotExact),
    }
}

fn unary_math(op: MathOp, ty: Scalar, bits: u64) -> LaneResult {
    let sign = 1 << (ty.bits() - 1);
    match op {
        MathOp::FNeg => Ok(bits ^ sign),
        MathOp::FAbs => Ok(bits & !sign),
        MathOp::Floor => round(ty, ty.float_value(bits).floor()),
        MathOp::Ceil => round(ty, ty.float_value(bits).ceil()),
        MathOp::Trunc => round(ty, ty.float_value(bits).trunc()),
        MathOp::RoundEven => round(ty, ty.float_value(bits).round_ties_even()),
        MathOp::Sqrt => round(ty, ty.float_value(bits).sqrt()),
        MathOp::SAbs => Ok(ty.sign_extend(bits).unsigned_abs()),
        MathOp::BitCount => Ok(bits.count_ones().into()),
        MathOp::HighestBit => Ok(bits.checked_ilog2().map_or(u64::MAX, u64::from)),
        _ => Err(NoResult::NotExact),
    }
}

fn binary_math(op: MathOp, ty: Scalar, left: u64, right: u64) -> LaneResult {
    let (signed_left, signed_right) = (ty.sign_extend(left), ty.sign_extend(right));
    let is_nan = |bits| ty.float_value(bits).is_nan();
    let pick = |takes_left: bool| Ok(if takes_left { left } else { right });
    match op {
        MathOp::FMin => pick(is_nan(right) || compare(CompareOp::FLe, ty, left, right)),
        MathOp::FMax => pick(is_nan(right) || compare(CompareOp::FLe, ty, right, left)),
        MathOp::SMin => pick(signed_left <= signed_right),
        MathOp::SMax => pick(signed_left >= signed_right),
        MathOp::UMin => pick(left <= right),
        MathOp::UMax => pick(left >= right),
        MathOp::SMulHigh => {
            Ok(((i128::from(signed_left) * i128::from(signed_right)) >> ty.bits()) as u64)
        }
        MathOp::UMulHigh => Ok(((u128::from(left) * u128::from(right)) >> ty.bits()) as u64),
        _ => Err(NoResult::NotExact),
    }
}

//! The source's operators on the bits of scalar constants.
//!
//! Each is mapped to an operation of the IR, which does the arithmetic. What stands here is where
//! the languages define more than the IR does.

use querk_ir::arithmetic::{self, NoResult, quiet_nan};
use querk_ir::{self as ir, ConvertOp, Flags, Op};

use crate::tree::{BinaryOp, CompareOp, UnaryOp};
use crate::types::Scalar;

/// A `bool` is the byte that holds it.
fn in_ir(ty: Scalar) -> ir::Scalar {
    match ty {
        Scalar::Half => ir::Scalar::F16,
        Scalar::Float => ir::Scalar::F32,
        Scalar::Double => ir::Scalar::F64,
        _ => ir::Scalar::int(ty.size()),
    }
}

/// `None` if the operation is undefined for these operands.
fn compute(op: Op, from: Scalar, to: Scalar, operands: &[u64]) -> Option<u64> {
    match arithmetic::compute(op, in_ir(from), in_ir(to), operands) {
        Ok(bits) if to == Scalar::Bool => Some((bits != 0).into()),
        Err(NoResult::Nan) => Some(quiet_nan(in_ir(to))),
        outcome => outcome.ok(),
    }
}

pub(crate) fn integer_value(bits: u64, ty: Scalar) -> i128 {
    if ty.is_signed() { in_ir(ty).sign_extend(bits).into() } else { bits.into() }
}

/// Wraps around.
pub(crate) fn integer_bits(value: i128, ty: Scalar) -> u64 {
    if ty == Scalar::Bool { (value != 0).into() } else { value as u64 & in_ir(ty).mask() }
}

pub(crate) fn float_value(bits: u64, ty: Scalar) -> f64 {
    in_ir(ty).float_value(bits)
}

pub(crate) fn float_bits(value: f64, ty: Scalar) -> u64 {
    arithmetic::round(in_ir(ty), value).unwrap_or_else(|_| quiet_nan(in_ir(ty)))
}

pub(crate) fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    let op = match (from.is_float(), to.is_float()) {
        _ if from == to => return bits,
        _ if to == Scalar::Bool => return compare(CompareOp::Ne, from, bits, 0).into(),
        (false, false) => return integer_bits(integer_value(bits, from), to),
        (true, true) => ConvertOp::FloatResize,
        (true, false) if to.is_signed() => ConvertOp::FloatToSigned,
        (true, false) => ConvertOp::FloatToUnsigned,
        (false, true) if from.is_signed() => ConvertOp::SignedToFloat,
        (false, true) => ConvertOp::UnsignedToFloat,
    };
    compute(Op::Convert(op), from, to, &[bits]).unwrap_or_else(|| {
        // The float is out of range, which is undefined. Saturating is what GPUs do.
        let max = (1i128 << (to.bits() - u32::from(to.is_signed()))) - 1;
        let min = if to.is_signed() { -max - 1 } else { 0 };
        integer_bits((float_value(bits, from) as i128).clamp(min, max), to)
    })
}

pub(crate) fn unary(op: UnaryOp, ty: Scalar, bits: u64) -> u64 {
    let result = match op {
        UnaryOp::Neg if ty.is_float() => compute(Op::Math(ir::MathOp::FNeg), ty, ty, &[bits]),
        UnaryOp::Neg => binary(BinaryOp::Sub, ty, 0, bits),
        UnaryOp::Not => binary(BinaryOp::Xor, ty, bits, integer_bits(-1, ty)),
    };
    result.expect("negation is defined for every number")
}

/// None for an integer division by zero.
pub(crate) fn binary(op: BinaryOp, ty: Scalar, left: u64, right: u64) -> Option<u64> {
    use ir::BinaryOp::*;
    let by_sign = |signed, unsigned| if ty.is_signed() { signed } else { unsigned };
    // OpenCL C takes a shift's count modulo the width.
    let count = right % u64::from(ty.bits());
    let (op, right) = match (op, ty.is_float()) {
        (BinaryOp::Add, true) => (FAdd, right),
        (BinaryOp::Sub, true) => (FSub, right),
        (BinaryOp::Mul, true) => (FMul, right),
        (BinaryOp::Div, true) => (FDiv, right),
        (_, true) => return None,
        (BinaryOp::Add, _) => (Add, right),
        (BinaryOp::Sub, _) => (Sub, right),
        (BinaryOp::Mul, _) => (Mul, right),
        (BinaryOp::Div, _) => (by_sign(SDiv, UDiv), right),
        (BinaryOp::Rem, _) => (by_sign(SRem, URem), right),
        (BinaryOp::And, _) => (And, right),
        (BinaryOp::Or, _) => (Or, right),
        (BinaryOp::Xor, _) => (Xor, right),
        (BinaryOp::Shl, _) => (Shl, count),
        (BinaryOp::Shr, _) => (by_sign(AShr, LShr), count),
    };
    compute(Op::Binary(op, Flags::default()), ty, ty, &[left, right])
}

pub(crate) fn compare(op: CompareOp, ty: Scalar, left: u64, right: u64) -> bool {
    use ir::CompareOp::*;
    let [equal, unequal, less, at_most] = match (ty.is_float(), ty.is_signed()) {
        (true, _) => [FEq, FNe, FLt, FLe],
        (false, true) => [Eq, Ne, SLt, SLe],
        (false, false) => [Eq, Ne, ULt, ULe],
    };
    let (op, left, right) = match op {
        CompareOp::Eq => (equal, left, right),
        CompareOp::Ne => (unequal, left, right),
        CompareOp::Lt => (less, left, right),
        CompareOp::Le => (at_most, left, right),
        CompareOp::Gt => (less, right, left),
        CompareOp::Ge => (at_most, right, left),
    };
    arithmetic::compare(op, in_ir(ty), left, right)
}

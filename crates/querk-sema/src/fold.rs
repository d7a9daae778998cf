//! Arithmetic on the bits of scalar constants, with the same result on every host.

use std::cmp::Ordering;

use half::f16;

use crate::tree::{BinaryOp, CompareOp, UnaryOp};
use crate::types::Scalar;

pub(crate) fn integer_value(bits: u64, ty: Scalar) -> i128 {
    let unused = 64 - ty.bits();
    if ty.is_signed() { i128::from((bits << unused) as i64 >> unused) } else { i128::from(bits) }
}

/// Wraps around.
pub(crate) fn integer_bits(value: i128, ty: Scalar) -> u64 {
    match ty {
        Scalar::Bool => u64::from(value != 0),
        _ => value as u64 & u64::MAX >> (64 - ty.bits()),
    }
}

pub(crate) fn float_value(bits: u64, ty: Scalar) -> f64 {
    match ty {
        Scalar::Half => f16::from_bits(bits as u16).to_f64(),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub(crate) fn float_bits(value: f64, ty: Scalar) -> u64 {
    // The sign and payload of a computed NaN differ between hosts.
    match (ty, value.is_nan()) {
        (Scalar::Half, true) => 0x7e00,
        (Scalar::Half, false) => f16::from_f64_const(value).to_bits().into(),
        (Scalar::Float, true) => 0x7fc0_0000,
        (Scalar::Float, false) => (value as f32).to_bits().into(),
        (_, true) => 0x7ff8 << 48,
        (_, false) => value.to_bits(),
    }
}

pub(crate) fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    match (from.is_float(), to) {
        _ if from == to => bits,
        (true, Scalar::Bool) => u64::from(float_value(bits, from) != 0.0),
        (true, _) if to.is_float() => float_bits(float_value(bits, from), to),
        (true, _) => {
            // Out of range is undefined. Saturating is what GPUs do.
            let max = (1i128 << (to.bits() - u32::from(to.is_signed()))) - 1;
            let min = if to.is_signed() { -max - 1 } else { 0 };
            integer_bits((float_value(bits, from) as i128).clamp(min, max), to)
        }
        // Going through `f64` would round a long twice.
        (false, Scalar::Float) => (integer_value(bits, from) as f32).to_bits().into(),
        (false, _) if to.is_float() => float_bits(integer_value(bits, from) as f64, to),
        (false, _) => integer_bits(integer_value(bits, from), to),
    }
}

pub(crate) fn unary(op: UnaryOp, ty: Scalar, bits: u64) -> u64 {
    match op {
        UnaryOp::Neg if ty.is_float() => bits ^ 1 << (ty.bits() - 1),
        UnaryOp::Neg => integer_bits(-integer_value(bits, ty), ty),
        UnaryOp::Not if ty == Scalar::Bool => bits ^ 1,
        UnaryOp::Not => integer_bits(!integer_value(bits, ty), ty),
    }
}

/// None for an integer division by zero.
pub(crate) fn binary(op: BinaryOp, ty: Scalar, left: u64, right: u64) -> Option<u64> {
    if ty.is_float() {
        // `f64` is more than twice as precise as the others, so rounding twice does no harm.
        let (a, b) = (float_value(left, ty), float_value(right, ty));
        let result = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::Div => a / b,
            _ => return None,
        };
        return Some(float_bits(result, ty));
    }
    let (a, b) = (integer_value(left, ty), integer_value(right, ty));
    let count = right % u64::from(ty.bits());
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => a >> count,
    };
    Some(integer_bits(result, ty))
}

pub(crate) fn compare(op: CompareOp, ty: Scalar, left: u64, right: u64) -> bool {
    let ordering = match ty.is_float() {
        true => float_value(left, ty).partial_cmp(&float_value(right, ty)),
        false => Some(integer_value(left, ty).cmp(&integer_value(right, ty))),
    };
    match op {
        CompareOp::Eq => ordering.is_some_and(Ordering::is_eq),
        CompareOp::Ne => ordering.is_none_or(Ordering::is_ne),
        CompareOp::Lt => ordering.is_some_and(Ordering::is_lt),
        CompareOp::Le => ordering.is_some_and(Ordering::is_le),
        CompareOp::Gt => ordering.is_some_and(Ordering::is_gt),
        CompareOp::Ge => ordering.is_some_and(Ordering::is_ge),
    }
}

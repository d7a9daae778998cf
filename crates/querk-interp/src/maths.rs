//! The operations whose accuracy the IR leaves to the driver.
//!
//! Each is computed in `f64` and rounded once, which is within every bound that a driver must meet.
//! `libm` gives the same bits on every host.

use querk_ir::arithmetic::{NoResult, round};
use querk_ir::{MathOp, Scalar};
use smallvec::SmallVec;

/// One lane of a result of type `ty`.
pub(crate) fn compute(op: MathOp, ty: Scalar, operands: &[u64]) -> Result<u64, NoResult> {
    let numbers: SmallVec<[f64; 3]> = operands.iter().map(|&bits| ty.float_value(bits)).collect();
    let result = match (op, &numbers[..]) {
        (MathOp::UnpackHalf, _) => Scalar::F16.float_value(operands[0]),
        // By way of a double, the sum would be rounded twice.
        (MathOp::Fma, &[a, b, c]) if ty == Scalar::F32 => {
            libm::fmaf(a as f32, b as f32, c as f32).into()
        }
        (MathOp::Fma, &[a, b, c]) => libm::fma(a, b, c),
        (MathOp::Pow, &[base, exponent]) if base < 0.0 || base == 0.0 && exponent <= 0.0 => {
            return Err(NoResult::Undefined);
        }
        (MathOp::Pow, &[base, exponent]) => libm::pow(base, exponent),
        (MathOp::Atan2, &[y, x]) => libm::atan2(y, x),
        (_, &[x]) => unary(op).ok_or(NoResult::NotExact)?(x),
        _ => return Err(NoResult::NotExact),
    };
    round(ty, result)
}

fn unary(op: MathOp) -> Option<fn(f64) -> f64> {
    Some(match op {
        MathOp::InverseSqrt => |x| x.sqrt().recip(),
        MathOp::Sin => libm::sin,
        MathOp::Cos => libm::cos,
        MathOp::Tan => libm::tan,
        MathOp::Asin => libm::asin,
        MathOp::Acos => libm::acos,
        MathOp::Atan => libm::atan,
        MathOp::Sinh => libm::sinh,
        MathOp::Cosh => libm::cosh,
        MathOp::Tanh => libm::tanh,
        MathOp::Asinh => libm::asinh,
        MathOp::Acosh => libm::acosh,
        MathOp::Atanh => libm::atanh,
        MathOp::Exp => libm::exp,
        MathOp::Exp2 => libm::exp2,
        MathOp::Log => libm::log,
        MathOp::Log2 => libm::log2,
        _ => return None,
    })
}

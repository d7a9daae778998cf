//! The operations whose accuracy the IR leaves to the driver.
//!
//! Each is computed in `f64`, which is within every bound that a driver must meet once it is rounded.
//! `libm` gives the same bits on every host.

use smallvec::SmallVec;

use crate::{MathOp, Scalar};

/// One lane of a result of type `ty`, not yet rounded to that type. `None` if the operation has an
/// exact result, or works on several lanes.
pub fn approximate(op: MathOp, ty: Scalar, operands: &[u64]) -> Option<f64> {
    let numbers: SmallVec<[f64; 3]> = operands.iter().map(|&bits| ty.float_value(bits)).collect();
    Some(match (op, &numbers[..]) {
        (MathOp::UnpackHalf, _) => Scalar::F16.float_value(operands[0]),
        // By way of a double, the sum would be rounded twice.
        (MathOp::Fma, &[a, b, c]) if ty == Scalar::F32 => {
            libm::fmaf(a as f32, b as f32, c as f32).into()
        }
        (MathOp::Fma, &[a, b, c]) => libm::fma(a, b, c),
        (MathOp::Pow, &[base, exponent]) => libm::pow(base, exponent),
        (MathOp::Atan2, &[y, x]) => libm::atan2(y, x),
        (_, &[x]) => unary(op)?(x),
        _ => return None,
    })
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

//! The operations whose accuracy the IR leaves to the driver.

use querk_ir::arithmetic::{NoResult, approximate, round};
use querk_ir::{MathOp, Scalar};

/// One lane of a result of type `ty`.
pub(crate) fn compute(op: MathOp, ty: Scalar, operands: &[u64]) -> Result<u64, NoResult> {
    if op == MathOp::Pow {
        let [base, exponent] = [operands[0], operands[1]].map(|bits| ty.float_value(bits));
        if base < 0.0 || base == 0.0 && exponent <= 0.0 {
            return Err(NoResult::Undefined);
        }
    }
    round(ty, approximate(op, ty, operands).ok_or(NoResult::NotExact)?)
}

//! Finds the doubles that cannot be subnormal.
//!
//! A value has *grain* `n` if it is a whole multiple of 2^n wherever it is finite. Rounding keeps
//! that true. A kernel of floats that has a constant such as `0.5` computes with doubles, but all of
//! them have a grain far above the subnormal numbers.

use querk_ir::{BinaryOp, ConvertOp, Function, MathOp, Op, Scalar, Value, index_of};

/// The exponent of the least normal double.
const LEAST_NORMAL: i32 = f64::MIN_EXP - 1;
const DIGITS: i32 = f64::MANTISSA_DIGITS as i32;
/// Every double has this grain.
const FINEST: i32 = f64::MIN_EXP - DIGITS;
/// Every `float` and every `half` has this grain.
const OF_FLOAT: i32 = f32::MIN_EXP - f32::MANTISSA_DIGITS as i32;

pub(super) struct Grains(Vec<i32>);

impl Grains {
    pub(super) fn of(function: &Function) -> Grains {
        let mut grains = Grains(vec![FINEST; function.size()]);
        for (value, inst) in function.values() {
            if inst.ty.is_float() && inst.ty.scalar() == Scalar::F64 {
                // With no grain above zero, a product's is never coarser than an operand's.
                grains.0[index_of(value)] = grains.derive(function, value).clamp(FINEST, 0);
            }
        }
        grains
    }

    pub(super) fn may_be_subnormal(&self, value: Value) -> bool {
        self.0[index_of(value)] < LEAST_NORMAL
    }

    fn derive(&self, function: &Function, value: Value) -> i32 {
        let args = function.args(value);
        let of = |&arg: &Value| self.0[index_of(arg)];
        let finest_of = |args: &[Value]| args.iter().map(of).min().unwrap_or(FINEST);
        match function.op(value) {
            Op::Const(bits) => of_number(f64::from_bits(bits)),
            Op::Convert(ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat) => 0,
            Op::Convert(ConvertOp::FloatResize) => OF_FLOAT,
            Op::Binary(BinaryOp::FAdd | BinaryOp::FSub, _) => {
                let constants = args.iter().filter_map(|&arg| function.constant(arg));
                constants.map(of_sum_with).fold(finest_of(args), i32::max)
            }
            Op::Binary(BinaryOp::FMul, _) | Op::Math(MathOp::Dot) => args.iter().map(of).sum(),
            Op::Math(MathOp::Fma) => (of(&args[0]) + of(&args[1])).min(of(&args[2])),
            Op::Math(MathOp::FNeg | MathOp::FAbs | MathOp::FMin | MathOp::FMax)
            | Op::Vector
            | Op::Extract(_) => finest_of(args),
            Op::Select => finest_of(&args[1..]),
            _ => FINEST,
        }
    }
}

/// The exponent of a number's last place. For zero, that is the one of subnormal numbers.
fn last_place(bits: u64) -> i32 {
    let biased = (bits << 1 >> DIGITS) as i32;
    FINEST + (biased - 1).max(0)
}

fn of_number(number: f64) -> i32 {
    if number == 0.0 || !number.is_finite() {
        return 0;
    }
    let bits = number.to_bits();
    last_place(bits) + (bits.trailing_zeros() as i32).min(DIGITS - 1)
}

/// Either the other operand or the sum is at least half of the constant, so the sum is a multiple of
/// half of the constant's last place. One more halving gives what an operand must reach to change it.
fn of_sum_with(constant: u64) -> i32 {
    last_place(constant) - 2
}

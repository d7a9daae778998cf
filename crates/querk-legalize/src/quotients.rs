//! Brings division and square roots up to OpenCL's bounds, where Vulkan promises less.
//!
//! | Operation | What Vulkan promises | What is written instead |
//! |---|---|---|
//! | `/` of `half` | 2.5 ULP, where OpenCL allows 1 | a division of floats |
//! | `/` of `float` | nothing for a divisor over 2^126, or a subnormal one | both operands are scaled first; for a subnormal one only if the device keeps those |
//! | `/`, `sqrt` and `rsqrt` of `double` | the accuracy of `float` | calls of the library, which rounds correctly |
//!
//! This comes after optimisation, which thus sees plain arithmetic.

use querk_ir::{
    BinaryOp, Builder, CompareOp, ConvertOp, Definitions, Function, MathOp, Op, Program, Rebuild,
    Rewrite, Scalar, Value,
};
use querk_target::{Maths, Target};

use crate::library::{self, call};

/// The library's correctly rounded functions.
const DIVIDE: &str = "rounded_divide";
const SQRT: &str = "rounded_sqrt";

/// Vulkan's bound holds for divisors from the inverse of this up to it.
const DIVISOR_LIMIT: f64 = (1u128 << 126) as f64;
/// A constant of this size keeps a sum far from the subnormal numbers.
const LEAST_ADDEND: f64 = 1.0 / (1u128 << 96) as f64;
/// Enough to make any subnormal `float` normal.
const RESCALING: f64 = (1 << 24) as f64;

/// `None` if there is nothing to change. `library` defines the built-in functions.
pub(crate) fn refine(
    program: &Program,
    library: &dyn Definitions,
    target: &Target,
) -> Option<Program> {
    let maths = target.maths;
    library::rewrite_functions("refining division", program, library, |function| {
        let has_work = function.values().any(|(value, _)| needs_refining(function, value, maths));
        has_work.then(|| querk_ir::rewrite(function, &mut Refining(target)))
    })
}

fn needs_refining(function: &Function, value: Value, maths: Maths) -> bool {
    let is_double = || function.ty(value).scalar() == Scalar::F64;
    let is_promised_less = match function.op(value) {
        Op::Binary(BinaryOp::FDiv, flags) => !maths.native_division && !flags.low_precision,
        Op::Math(MathOp::Sqrt) => !maths.native_sqrt && is_double(),
        Op::Math(MathOp::InverseSqrt) => !maths.native_rsqrt && is_double(),
        _ => false,
    };
    // The library keeps its operands in range, and allows for the driver's errors.
    is_promised_less && !function.written_in(value).is_library()
}

struct Refining<'a>(&'a Target);

impl Rewrite for Refining<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !needs_refining(cx.from, value, self.0.maths) {
            cx.copy(value);
            return;
        }
        let (args, op, ty) = (cx.args(value), cx.from.op(value), cx.from.ty(value));
        let b = &mut *cx.to;
        let new = match (op, ty.scalar()) {
            (Op::Math(MathOp::Sqrt), _) => call(b, SQRT, &args),
            (Op::Math(_), _) => {
                let operands = [b.float(ty, 1.0), call(b, SQRT, &args)];
                call(b, DIVIDE, &operands)
            }
            (Op::Binary(_, flags), _) if let Some(inverse) = exact_inverse(b, args[1]) => {
                b.binary_with(BinaryOp::FMul, flags, args[0], inverse)
            }
            (_, Scalar::F64) => call(b, DIVIDE, &args),
            (_, Scalar::F32) if self.0.maths.rounds_single_division => call(b, DIVIDE, &args),
            (_, Scalar::F32) => {
                let factor =
                    factor_into_range(b, args[1], self.0.device.promises_subnormal_floats());
                let scaled = [0, 1].map(|at| b.binary(BinaryOp::FMul, args[at], factor));
                b.inst(op, ty, &scaled)
            }
            _ => {
                let wide = ty.with_scalar(Scalar::F32);
                let operands = [0, 1].map(|at| b.convert(ConvertOp::FloatResize, args[at], wide));
                let quotient = b.inst(op, wide, &operands);
                b.convert(ConvertOp::FloatResize, quotient, ty)
            }
        };
        cx.bind(value, new);
    }
}

/// The inverse of a constant power of two, if both are normal. A product with it is the quotient.
fn exact_inverse(b: &mut Builder, divisor: Value) -> Option<Value> {
    let ty = b.ty(divisor);
    let exponent_field = ty.scalar().float_bits(f64::INFINITY);
    let is_normal_power = |number: f64| {
        let bits = ty.scalar().float_bits(number.abs());
        bits & !exponent_field == 0 && bits != 0 && bits != exponent_field
    };
    let number = ty.scalar().float_value(b.constant(divisor)?);
    (is_normal_power(number) && is_normal_power(number.recip()))
        .then(|| b.float(ty, number.recip()))
}

/// Where scaling makes the dividend overflow or vanish, the quotient does so too.
fn factor_into_range(b: &mut Builder, divisor: Value, keeps_subnormals: bool) -> Value {
    let (ty, size) = (b.ty(divisor), b.math(MathOp::FAbs, &[divisor]));
    let [least, greatest, up, one, down] =
        [DIVISOR_LIMIT.recip(), DIVISOR_LIMIT, RESCALING, 1.0, RESCALING.recip()]
            .map(|it| b.float(ty, it));
    let (mut factor, extremes) = (one, Extremes::of(b, divisor));
    // Where subnormal numbers may be flushed, so may such a divisor.
    if extremes.may_be_small && keeps_subnormals {
        let is_small = b.compare(CompareOp::FLt, size, least);
        factor = b.select(is_small, up, factor);
    }
    if extremes.may_be_large {
        let is_large = b.compare(CompareOp::FLt, greatest, size);
        factor = b.select(is_large, down, factor);
    }
    factor
}

/// Whether a `float` may be outside the range of divisors. Zero, infinity and NaN do not count, since
/// scaling does nothing for those.
struct Extremes {
    may_be_small: bool,
    may_be_large: bool,
}

impl Extremes {
    fn of(b: &Builder, value: Value) -> Extremes {
        let args = b.args(value);
        let second = || b.constant(args[1]).map(|bits| Scalar::F32.float_value(bits));
        let (may_be_small, may_be_large) = match b.op(value) {
            Op::Convert(ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat)
            | Op::Math(MathOp::Sqrt | MathOp::InverseSqrt) => (false, false),
            Op::Vector if args.iter().all(|&lane| lane == args[0]) => {
                return Extremes::of(b, args[0]);
            }
            // A sum that is not zero is at least a unit in the last place of half the constant.
            Op::Binary(BinaryOp::FAdd | BinaryOp::FSub, _) => {
                (!second().is_some_and(|it| it.abs() >= LEAST_ADDEND), true)
            }
            Op::Math(MathOp::FMax) => (!second().is_some_and(|it| it >= LEAST_ADDEND), true),
            _ => (true, true),
        };
        Extremes { may_be_small, may_be_large }
    }
}

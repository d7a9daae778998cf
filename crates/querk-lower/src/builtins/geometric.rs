//! Products, lengths and directions of vectors.

use querk_ir::{BinaryOp, Builder, CompareOp, MathOp, Scalar, Value};

use super::Call;
use crate::arithmetic::{Arithmetic, least_normal, precision_bits};

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let name = call.name.trim_start_matches("fast_");
    let is_fast = call.is_fast || name != call.name;
    Some(match (name, call.args) {
        ("dot", &[x, y]) => dot(b, x, y),
        ("cross", &[x, y]) => cross(b, x, y),
        ("length", &[x]) => in_float(b, x, |b, x| length(b, x, is_fast)),
        ("distance", &[x, y]) => {
            let difference = b.fsub(x, y);
            in_float(b, difference, |b, x| length(b, x, is_fast))
        }
        ("normalize", &[x]) => in_float(b, x, |b, x| normalize(b, x, is_fast)),
        _ => return None,
    })
}

/// Squares overflow a `half` too soon.
fn in_float(b: &mut Builder, x: Value, apply: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
    let element = b.ty(x).scalar();
    let wide = b.float_resize(x, element.max(Scalar::F32));
    let result = apply(b, wide);
    b.float_resize(result, element)
}

fn dot(b: &mut Builder, x: Value, y: Value) -> Value {
    if b.ty(x).lanes() == 1 { b.fmul(x, y) } else { b.math(MathOp::Dot, &[x, y]) }
}

fn cross(b: &mut Builder, x: Value, y: Value) -> Value {
    let mut term = |left: Value, right: Value| {
        let left = b.swizzle(left, [1, 2, 0].into_iter());
        let right = b.swizzle(right, [2, 0, 1].into_iter());
        b.fmul(left, right)
    };
    let (forward, backward) = (term(x, y), term(y, x));
    let product = b.fsub(forward, backward);
    b.with_lanes(product, b.ty(x).lanes())
}

fn times(b: &mut Builder, vector: Value, scalar: Value) -> Value {
    let factors = b.splat(scalar, b.ty(vector).lanes());
    b.fmul(vector, factors)
}

/// A power of two that brings the squares of `x` into range, and its inverse.
fn rescaling(b: &mut Builder, x: Value) -> (Value, Value) {
    let element = b.ty(x).scalar();
    let exponent = if element == Scalar::F64 { 600 } else { 90 };
    let squares = dot(b, x, x);
    let least = least_normal(element) * (1u64 << precision_bits(element)) as f64;
    let least = b.float_like(squares, least);
    let (is_small, is_large) = (b.flt(squares, least), b.is_infinite(squares));
    let [down, one, up] = [-exponent, 0, exponent].map(|it| b.float_like(squares, 2f64.powi(it)));
    let mut choose = |if_small, if_large| {
        let otherwise = b.select(is_large, if_large, one);
        b.select(is_small, if_small, otherwise)
    };
    (choose(up, down), choose(down, up))
}

fn length(b: &mut Builder, x: Value, is_fast: bool) -> Value {
    if b.ty(x).lanes() == 1 {
        return b.fabs(x);
    }
    if is_fast {
        let squares = dot(b, x, x);
        return b.math(MathOp::Sqrt, &[squares]);
    }
    let (factor, inverse) = rescaling(b, x);
    let scaled = times(b, x, factor);
    let scaled_length = length(b, scaled, true);
    b.fmul(scaled_length, inverse)
}

fn normalize(b: &mut Builder, x: Value, is_fast: bool) -> Value {
    if !is_fast {
        let finite = direction_of_infinities(b, x);
        let (factor, _) = rescaling(b, finite);
        let scaled = times(b, finite, factor);
        let inverse = inverse_length(b, scaled);
        // Scaling down comes last, or a small lane would underflow before its result does.
        let one = b.float_like(factor, 1.0);
        let [up, down] = [MathOp::FMax, MathOp::FMin].map(|op| b.math(op, &[factor, one]));
        return [up, inverse, down].into_iter().fold(finite, |x, factor| times(b, x, factor));
    }
    let inverse = inverse_length(b, x);
    times(b, x, inverse)
}

/// This is 1 for a vector of zeros.
fn inverse_length(b: &mut Builder, x: Value) -> Value {
    let squares = dot(b, x, x);
    let has_length = b.is_nonzero(squares);
    let (inverse, one) = (b.math(MathOp::InverseSqrt, &[squares]), b.float_like(squares, 1.0));
    b.select(has_length, inverse, one)
}

/// If a lane is infinite, such lanes become ±1 and finite ones zero.
fn direction_of_infinities(b: &mut Builder, x: Value) -> Value {
    // A driver may take it that no float is infinite, so this goes by the bits.
    let (element, bits) = (b.ty(x).scalar(), b.bits_of(x));
    let magnitude = b.binary_const(BinaryOp::And, bits, element.mask() >> 1);
    let infinity = b.int_like(bits, element.float_bits(f64::INFINITY));
    let is_infinite = b.compare(CompareOp::Eq, magnitude, infinity);
    let is_nan = b.less(infinity, magnitude, false);
    let [zero, one] = [0.0, 1.0].map(|it| b.float_like(x, it));
    let otherwise = b.select(is_nan, x, zero);
    let size = b.select(is_infinite, one, otherwise);
    let direction = b.copysign(size, x);
    let has_infinity = b.reduce(BinaryOp::Or, is_infinite);
    b.select(has_infinity, direction, x)
}

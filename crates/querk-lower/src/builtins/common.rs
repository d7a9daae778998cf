//! Functions of floats that take a few exact instructions at any precision.

use std::f64::consts::PI;

use querk_ir::{Access, BinaryOp, Builder, CompareOp, ConvertOp, MathOp, Scalar, Type, Value};

use super::Call;
use crate::arithmetic::{Arithmetic, precision_bits};

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    if !call.result.is_float() {
        return None;
    }
    if let Some(op) = instruction(call.name) {
        return Some(b.math(op, call.args));
    }
    Some(match (call.name, call.args) {
        ("degrees", &[x]) => b.scale(x, 180.0 / PI),
        ("radians", &[x]) => b.scale(x, PI / 180.0),
        ("copysign", &[x, y]) => b.copysign(x, y),
        ("clamp", &[x, low, high]) => clamp(b, x, low, high),
        ("mix", &[x, y, weight]) => {
            let span = b.fsub(y, x);
            let part = b.fmul(span, weight);
            b.fadd(x, part)
        }
        ("step", &[edge, x]) => {
            let (is_below, zero, one) =
                (b.flt(x, edge), b.float_like(x, 0.0), b.float_like(x, 1.0));
            b.select(is_below, zero, one)
        }
        ("smoothstep", &[start, end, x]) => smoothstep(b, start, end, x),
        ("sign", &[x]) => sign(b, x),
        ("floor", &[x]) => to_whole(b, MathOp::Floor, x),
        ("ceil", &[x]) => to_whole(b, MathOp::Ceil, x),
        ("trunc", &[x]) => to_whole(b, MathOp::Trunc, x),
        ("rint", &[x]) => to_whole(b, MathOp::RoundEven, x),
        ("round", &[x]) => round(b, x),
        ("fdim", &[x, y]) => {
            let (is_zero, zero, difference) = (b.fle(x, y), b.float_like(x, 0.0), b.fsub(x, y));
            b.select(is_zero, zero, difference)
        }
        ("maxmag", &[x, y]) => by_magnitude(b, MathOp::FMax, x, y),
        ("minmag", &[x, y]) => by_magnitude(b, MathOp::FMin, x, y),
        ("nextafter", &[x, y]) => next_after(b, x, y),
        ("nan", &[payload]) => nan(b, payload, call.result),
        ("fract", &[x, pointer]) => {
            let whole = to_whole(b, MathOp::Floor, x);
            store_result(b, pointer, whole);
            let (fraction, one) = (minus_whole(b, x, whole), b.float_like(x, 1.0));
            // A tiny negative number would round up to one.
            let below_one = b.int_like(x, call.result.scalar().float_bits(1.0) - 1);
            let is_one = b.feq(fraction, one);
            b.select(is_one, below_one, fraction)
        }
        ("modf", &[x, pointer]) => {
            let whole = to_whole(b, MathOp::Trunc, x);
            store_result(b, pointer, whole);
            let fraction = minus_whole(b, x, whole);
            b.copysign(fraction, x)
        }
        _ => return None,
    })
}

fn instruction(name: &str) -> Option<MathOp> {
    Some(match name {
        "fabs" => MathOp::FAbs,
        "min" | "fmin" => MathOp::FMin,
        "max" | "fmax" => MathOp::FMax,
        "mad" => MathOp::Fma,
        _ => return None,
    })
}

/// Writes the second result of a function that has two.
pub(super) fn store_result(b: &mut Builder, pointer: Value, value: Value) {
    let align = b.ty(value).bytes(0).next_power_of_two();
    b.store(pointer, value, Access::aligned(align));
}

fn clamp(b: &mut Builder, x: Value, low: Value, high: Value) -> Value {
    let raised = b.math(MathOp::FMax, &[x, low]);
    b.math(MathOp::FMin, &[raised, high])
}

fn smoothstep(b: &mut Builder, start: Value, end: Value, x: Value) -> Value {
    let [zero, one, three] = [0.0, 1.0, 3.0].map(|it| b.float_like(x, it));
    let (offset, span) = (b.fsub(x, start), b.fsub(end, start));
    let ratio = b.fdiv(offset, span);
    let t = clamp(b, ratio, zero, one);
    let (square, twice) = (b.fmul(t, t), b.fadd(t, t));
    let rest = b.fsub(three, twice);
    b.fmul(square, rest)
}

/// Zeros keep their sign, and a NaN gives zero.
fn sign(b: &mut Builder, x: Value) -> Value {
    let (zero, one) = (b.float_like(x, 0.0), b.float_like(x, 1.0));
    let rank = b.rank(x);
    let (is_nonzero, is_nan, unit) = (b.is_nonzero(rank), b.is_nan(x), b.copysign(one, x));
    let sign = b.select(is_nonzero, unit, x);
    b.select(is_nan, zero, sign)
}

/// Rounds as the instruction `op` does. For `double` it avoids that instruction: lavapipe 22.3
/// leaves numbers over 2^24 as they are, and rounds to nearest by truncating.
pub(super) fn to_whole(b: &mut Builder, op: MathOp, x: Value) -> Value {
    if b.ty(x).scalar() != Scalar::F64 {
        return b.math(op, &[x]);
    }
    // From here on there is no room for a fraction.
    let threshold = b.float_like(x, 2f64.powi(52));
    let (magnitude, one) = (b.fabs(x), b.float_like(x, 1.0));
    let (may_have_fraction, raised) = (b.flt(magnitude, threshold), b.fadd(magnitude, threshold));
    let lowered = b.fsub(raised, threshold);
    let near = b.select(may_have_fraction, lowered, magnitude);
    let (overshoots, corrected, near) = match op {
        MathOp::Trunc => (b.flt(magnitude, near), b.fsub(near, one), near),
        MathOp::Floor => {
            let near = b.copysign(near, x);
            (b.flt(x, near), b.fsub(near, one), near)
        }
        MathOp::Ceil => {
            let near = b.copysign(near, x);
            (b.flt(near, x), b.fadd(near, one), near)
        }
        _ => return b.copysign(near, x),
    };
    let whole = b.select(overshoots, corrected, near);
    b.copysign(whole, x)
}

/// Ties go away from zero. Adding a half first would round twice.
fn round(b: &mut Builder, x: Value) -> Value {
    let (half, one) = (b.float_like(x, 0.5), b.float_like(x, 1.0));
    let whole = to_whole(b, MathOp::Trunc, x);
    let fraction = b.fsub(x, whole);
    let (fraction, step) = (b.fabs(fraction), b.copysign(one, x));
    let (goes_away, away) = (b.fle(half, fraction), b.fadd(whole, step));
    b.select(goes_away, away, whole)
}

/// Picks by magnitude as `op` picks by value, which decides a tie.
fn by_magnitude(b: &mut Builder, op: MathOp, x: Value, y: Value) -> Value {
    let (of_x, of_y) = (b.fabs(x), b.fabs(y));
    let (x_is_less, y_is_less) = (b.flt(of_x, of_y), b.flt(of_y, of_x));
    let (takes_x, takes_y) =
        if op == MathOp::FMin { (x_is_less, y_is_less) } else { (y_is_less, x_is_less) };
    let tie = b.math(op, &[x, y]);
    let otherwise = b.select(takes_y, y, tie);
    b.select(takes_x, x, otherwise)
}

/// `x - whole`, but a zero of the sign of `x` if that is zero or infinite.
fn minus_whole(b: &mut Builder, x: Value, whole: Value) -> Value {
    let zero = b.float_like(x, 0.0);
    let (is_zero, is_infinite) = (b.feq(x, zero), b.is_infinite(x));
    let (keeps_sign, signed_zero) = (b.or(is_zero, is_infinite), b.copysign(zero, x));
    let difference = b.fsub(x, whole);
    b.select(keeps_sign, signed_zero, difference)
}

fn next_after(b: &mut Builder, x: Value, y: Value) -> Value {
    let (of_x, of_y) = (b.rank(x), b.rank(y));
    let (bits, falls, is_negative) = (b.bits_of(x), b.less(of_y, of_x, true), b.has_sign(x));
    let goes_inward = b.xor(falls, is_negative);
    let inward = b.binary_const(BinaryOp::Sub, bits, 1);
    let outward = b.binary_const(BinaryOp::Add, bits, 1);
    let neighbour = b.select(goes_inward, inward, outward);
    let neighbour = b.cast_like(x, neighbour);

    let (is_nonzero, least) = (b.is_nonzero(of_x), b.int_like(x, 1));
    let from_zero = b.copysign(least, y);
    let next = b.select(is_nonzero, neighbour, from_zero);
    let (is_there, y_is_nan, x_is_nan) =
        (b.compare(CompareOp::Eq, of_x, of_y), b.is_nan(y), b.is_nan(x));
    let gives_y = b.or(is_there, y_is_nan);
    let next = b.select(gives_y, y, next);
    b.select(x_is_nan, x, next)
}

fn nan(b: &mut Builder, payload: Value, ty: Type) -> Value {
    let quiet = 1 << (precision_bits(ty.scalar()) - 2);
    let payload = b.binary_const(BinaryOp::And, payload, quiet - 1);
    let bits = b.binary_const(BinaryOp::Or, payload, ty.scalar().float_bits(f64::INFINITY) | quiet);
    b.convert(ConvertOp::Bitcast, bits, ty)
}

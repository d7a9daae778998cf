//! `convert_*`, with saturation and every rounding mode.
//!
//! A conversion to a float takes the driver's result, which is one of the two neighbours of the
//! exact value, and steps to the other if the mode asks for it.

use querk_ir::{BinaryOp, Builder, MathOp, Scalar, Type, Value};
use querk_sema::{Conversion, Rounding};

use super::Call;
use crate::arithmetic::{Arithmetic, integer_range, precision_bits};
use crate::types;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let Conversion { target, saturate, rounding } = Conversion::parse(call.name)?;
    let (value, to) = (call.args[0], call.result);
    let (from, from_signed, to_signed) = (b.ty(value), call.is_signed(), types::is_signed(target));
    Some(match (from.is_float(), to.is_float()) {
        (false, false) => {
            let value = if saturate { clamp(b, value, from_signed, to, to_signed) } else { value };
            b.resize(value, to.scalar(), from_signed)
        }
        (true, false) => {
            let whole = match rounding {
                None | Some(Rounding::TowardZero) => value,
                Some(Rounding::NearestEven) => b.math(MathOp::RoundEven, &[value]),
                Some(Rounding::TowardPositive) => b.math(MathOp::Ceil, &[value]),
                Some(Rounding::TowardNegative) => b.math(MathOp::Floor, &[value]),
            };
            if saturate {
                saturate_float(b, whole, to, to_signed)
            } else {
                b.convert_number(whole, false, to, to_signed)
            }
        }
        (_, true) => to_float(b, value, from_signed, to, rounding.unwrap_or(Rounding::NearestEven)),
    })
}

/// Limits an integer to the range of `to`.
fn clamp(b: &mut Builder, mut value: Value, signed: bool, to: Type, to_signed: bool) -> Value {
    let (least, greatest) = integer_range(b.ty(value).scalar(), signed);
    let (floor, ceiling) = integer_range(to.scalar(), to_signed);
    if floor > least {
        let floor = b.int_like(value, floor as u64);
        value = b.maximum(value, floor, signed);
    }
    if ceiling < greatest {
        let ceiling = b.int_like(value, ceiling as u64);
        value = b.minimum(value, ceiling, signed);
    }
    value
}

/// A `half` cannot hold the limits of the wider integers.
fn at_least_float(b: &mut Builder, value: Value) -> Value {
    b.float_resize(value, b.ty(value).scalar().max(Scalar::F32))
}

/// Where a float is past the greatest value of an integer type, and where it is below the least.
fn out_of_range(b: &mut Builder, value: Value, integer: Type, signed: bool) -> (Value, Value) {
    let (least, greatest) = integer_range(integer.scalar(), signed);
    // Both are zero or a power of two, and so exact.
    let floor = b.float_like(value, least as f64);
    let end = b.float_like(value, (greatest + 1) as f64);
    (b.fle(end, value), b.flt(value, floor))
}

fn saturate_float(b: &mut Builder, value: Value, to: Type, signed: bool) -> Value {
    let value = at_least_float(b, value);
    let (least, greatest) = integer_range(to.scalar(), signed);
    let (is_high, is_low) = out_of_range(b, value, to, signed);
    let exceptions = [(is_high, greatest), (is_low, least), (b.is_nan(value), 0)];
    let converted = b.convert_number(value, false, to, signed);
    exceptions.into_iter().fold(converted, |otherwise, (applies, limit)| {
        let limit = b.int(to, limit as u64);
        b.select(applies, limit, otherwise)
    })
}

fn to_float(b: &mut Builder, value: Value, signed: bool, to: Type, rounding: Rounding) -> Value {
    let from = b.ty(value);
    let near = b.convert_number(value, signed, to, false);
    let digits = if from.is_float() { precision_bits(from.scalar()) } else { from.scalar().bits() };
    if rounding == Rounding::NearestEven || digits <= precision_bits(to.scalar()) {
        return near;
    }
    let (is_above, is_below) = if from.is_float() {
        let back = b.float_resize(near, from.scalar());
        (b.flt(value, back), b.flt(back, value))
    } else {
        compare_with_integer(b, near, value, signed)
    };
    let is_negative = b.has_sign(near);
    let too_far = b.select(is_negative, is_below, is_above);
    let steps = match rounding {
        Rounding::TowardPositive => is_below,
        Rounding::TowardNegative => is_above,
        _ => too_far,
    };
    let bits = b.bits_of(near);
    let inward = b.binary_const(BinaryOp::Sub, bits, 1);
    let outward = b.binary_const(BinaryOp::Add, bits, 1);
    let neighbour = b.select(too_far, inward, outward);
    let bits = b.select(steps, neighbour, bits);
    b.cast_like(near, bits)
}

/// Where the whole number `float` is above `integer`, and where it is below.
fn compare_with_integer(
    b: &mut Builder,
    float: Value,
    integer: Value,
    signed: bool,
) -> (Value, Value) {
    let (float, ty) = (at_least_float(b, float), b.ty(integer));
    let (is_high, is_low) = out_of_range(b, float, ty, signed);
    let is_outside = b.or(is_high, is_low);
    let back = b.convert_number(float, false, ty, signed);
    let (is_above, is_below) = (b.less(integer, back, signed), b.less(back, integer, signed));
    (b.select(is_outside, is_high, is_above), b.select(is_outside, is_low, is_below))
}

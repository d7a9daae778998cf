//! `convert_*`, with saturation and every rounding mode.

use querk_ir::{BinaryOp, Builder, MathOp, Scalar, Type, Value};
use querk_sema::{Conversion, Rounding};

use super::Call;
use super::common::to_whole;
use super::integer::leading_zeros;
use crate::arithmetic::{Arithmetic, integer_range, precision_bits};
use crate::types;

const GREATEST_HALF: u64 = 65504;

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
                Some(Rounding::NearestEven) => to_whole(b, MathOp::RoundEven, value),
                Some(Rounding::TowardPositive) => to_whole(b, MathOp::Ceil, value),
                Some(Rounding::TowardNegative) => to_whole(b, MathOp::Floor, value),
            };
            if saturate {
                saturate_float(b, whole, to, to_signed)
            } else {
                b.convert_number(whole, false, to, to_signed)
            }
        }
        (is_float, true) => {
            let digits =
                if is_float { precision_bits(from.scalar()) } else { from.scalar().bits() };
            match rounding.filter(|_| digits > precision_bits(to.scalar())) {
                None | Some(Rounding::NearestEven) => {
                    b.convert_number(value, from_signed, to, false)
                }
                Some(directed) if is_float => narrow_float(b, value, to, directed),
                Some(directed) => narrow_integer(b, value, from_signed, to, directed),
            }
        }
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

fn saturate_float(b: &mut Builder, value: Value, to: Type, signed: bool) -> Value {
    // A `half` cannot hold the limits of the wider integers.
    let value = b.float_resize(value, b.ty(value).scalar().max(Scalar::F32));
    let (least, greatest) = integer_range(to.scalar(), signed);
    // Both are zero or a power of two, and so exact.
    let floor = b.float_like(value, least as f64);
    let end = b.float_like(value, (greatest + 1) as f64);
    let exceptions =
        [(b.fle(end, value), greatest), (b.flt(value, floor), least), (b.is_nan(value), 0)];
    let converted = b.convert_number(value, false, to, signed);
    exceptions.into_iter().fold(converted, |otherwise, (applies, limit)| {
        let limit = b.int(to, limit as u64);
        b.select(applies, limit, otherwise)
    })
}

/// The driver gives one of the two neighbours of the exact value. This steps to the other if the
/// mode asks for it.
fn narrow_float(b: &mut Builder, value: Value, to: Type, rounding: Rounding) -> Value {
    let near = b.float_resize(value, to.scalar());
    let back = b.float_resize(near, b.ty(value).scalar());
    let (is_above, is_below, is_negative) =
        (b.flt(value, back), b.flt(back, value), b.has_sign(near));
    let too_far = b.select(is_negative, is_below, is_above);
    let steps = match rounding {
        Rounding::TowardPositive => is_below,
        Rounding::TowardNegative => is_above,
        _ => too_far,
    };
    // NVIDIA's driver gives a subnormal `near`, and flushes it on the way back. It then counts as
    // the zero that it was compared as.
    let (least, back_size) = (b.float_like(value, to.scalar().float_value(1)), b.fabs(back));
    let (is_zero, bits) = (b.flt(back_size, least), b.bits_of(near));
    let sign = b.binary_const(BinaryOp::And, bits, 1 << (to.scalar().bits() - 1));
    let bits = b.select(is_zero, sign, bits);
    let inward = b.binary_const(BinaryOp::Sub, bits, 1);
    let stride = outward_stride(b, value, is_zero, to.scalar(), b.ty(bits));
    let outward = b.add(bits, stride);
    let neighbour = b.select(too_far, inward, outward);
    let bits = b.select(steps, neighbour, bits);
    b.cast_like(near, bits)
}

/// What to add to the bits of the driver's result to get the next float away from zero. A driver may
/// flush every subnormal result, and its zero is then no neighbour of `value`. It stays zero, unless
/// the next float is the least normal one.
fn outward_stride(b: &mut Builder, value: Value, is_zero: Value, to: Scalar, bits: Type) -> Value {
    let least_normal = 1 << (precision_bits(to) - 1);
    let [least, greatest] = [1, least_normal - 1].map(|it| b.float_like(value, to.float_value(it)));
    let size = b.fabs(value);
    let [none, one, to_normal] = [0, 1, least_normal].map(|it| b.int(bits, it));
    let (is_subnormal, is_last) = (b.flt(least, size), b.flt(greatest, size));
    let from_zero = b.select(is_subnormal, none, one);
    let from_zero = b.select(is_last, to_normal, from_zero);
    b.select(is_zero, from_zero, one)
}

/// Clears the bits that do not fit, so that the driver's conversion is exact. Converting back to
/// compare would not do: Mesa takes the round trip for the identity.
fn narrow_integer(
    b: &mut Builder,
    value: Value,
    signed: bool,
    to: Type,
    rounding: Rounding,
) -> Value {
    let from = b.ty(value);
    let magnitude = if signed { b.math(MathOp::SAbs, &[value]) } else { value };
    let nonzero = b.binary_const(BinaryOp::Or, magnitude, 1);
    let unused = leading_zeros(b, nonzero);
    let most_lost = b.int(from, from.scalar().mask() >> precision_bits(to.scalar()));
    let lost = b.binary(BinaryOp::LShr, most_lost, unused);
    let fitting = b.not(lost);
    let mut kept = b.and(magnitude, fitting);
    if to.scalar() == Scalar::F16 {
        let greatest = b.int(from, GREATEST_HALF);
        kept = b.minimum(kept, greatest, false);
    }

    let zero = b.int(from, 0);
    let (is_negative, is_positive) = (b.less(value, zero, signed), b.less(zero, value, signed));
    let is_outward = match rounding {
        Rounding::TowardPositive => is_positive,
        Rounding::TowardNegative => is_negative,
        _ => b.int_like(is_negative, 0),
    };
    let is_inexact = b.less(kept, magnitude, false);
    let steps = b.and(is_outward, is_inexact);

    let inward = b.convert_number(kept, false, to, false);
    let bits = b.bits_of(inward);
    let step = b.resize(steps, b.ty(bits).scalar(), false);
    let bits = b.add(bits, step);
    let rounded = b.cast_like(inward, bits);
    let negated = b.math(MathOp::FNeg, &[rounded]);
    b.select(is_negative, negated, rounded)
}

//! Functions of integers. None needs a type wider than its result, or than 32 bits.

use querk_ir::{BinaryOp, Builder, CompareOp, MathOp, Scalar, Value};

use super::Call;
use crate::arithmetic::Arithmetic;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    if !b.ty(*call.args.first()?).is_int() {
        return None;
    }
    let signed = call.is_signed();
    Some(match (call.name, call.args) {
        ("abs", &[x]) if signed => b.math(MathOp::SAbs, &[x]),
        ("abs", &[x]) => x,
        ("abs_diff", &[x, y]) => {
            let (greater, lesser) = (b.maximum(x, y, signed), b.minimum(x, y, signed));
            b.sub(greater, lesser)
        }
        ("min", &[x, y]) => b.minimum(x, y, signed),
        ("max", &[x, y]) => b.maximum(x, y, signed),
        ("clamp", &[x, low, high]) => {
            let raised = b.maximum(x, low, signed);
            b.minimum(raised, high, signed)
        }
        ("add_sat", &[x, y]) => add_saturating(b, x, y, signed),
        ("sub_sat", &[x, y]) => sub_saturating(b, x, y, signed),
        ("mad_sat", &[x, y, z]) => mad_saturating(b, [x, y, z], signed),
        ("hadd", &[x, y]) => {
            let (both, half) = (b.and(x, y), half_of_differing_bits(b, x, y, signed));
            b.add(both, half)
        }
        ("rhadd", &[x, y]) => {
            let (either, half) = (b.or(x, y), half_of_differing_bits(b, x, y, signed));
            b.sub(either, half)
        }
        ("mul_hi", &[x, y]) => mul_high(b, x, y, signed),
        ("mad_hi", &[x, y, z]) => {
            let product = mul_high(b, x, y, signed);
            b.add(product, z)
        }
        ("mul24", &[x, y]) => b.mul(x, y),
        ("mad24", &[x, y, z]) => {
            let product = b.mul(x, y);
            b.add(product, z)
        }
        ("rotate", &[x, count]) => rotate(b, x, count),
        ("upsample", &[high, low]) => {
            let wide = call.result.scalar();
            let (high, low) = (b.resize(high, wide, false), b.resize(low, wide, false));
            let high = b.binary_const(BinaryOp::Shl, high, (wide.bits() / 2).into());
            b.or(high, low)
        }
        ("popcount", &[x]) => popcount(b, x),
        ("clz", &[x]) => leading_zeros(b, x),
        ("ctz", &[x]) => {
            let (lowered, zeros) = (b.binary_const(BinaryOp::Sub, x, 1), b.not(x));
            let trailing = b.and(lowered, zeros);
            popcount(b, trailing)
        }
        _ => return None,
    })
}

fn width(b: &Builder, x: Value) -> u64 {
    b.ty(x).scalar().bits().into()
}

fn half_of_differing_bits(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let differing = b.xor(x, y);
    b.binary_const(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, differing, 1)
}

fn mul_high(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let element = b.ty(x).scalar();
    if element >= Scalar::I32 {
        return b.math(if signed { MathOp::SMulHigh } else { MathOp::UMulHigh }, &[x, y]);
    }
    let (x, y) = (b.resize(x, Scalar::I32, signed), b.resize(y, Scalar::I32, signed));
    let product = b.mul(x, y);
    let high = b.binary_const(BinaryOp::LShr, product, element.bits().into());
    b.resize(high, element, false)
}

/// -1 where `x` is negative, and 0 elsewhere.
fn sign_mask(b: &mut Builder, x: Value) -> Value {
    b.binary_const(BinaryOp::AShr, x, width(b, x) - 1)
}

/// `wrapped`, or where it `overflows`, the signed limit on the side of `toward`.
fn limit_if(b: &mut Builder, overflows: Value, toward: Value, wrapped: Value) -> Value {
    let sign = sign_mask(b, toward);
    let limit = b.binary_const(BinaryOp::Xor, sign, b.ty(sign).scalar().mask() >> 1);
    b.select(overflows, limit, wrapped)
}

pub(super) fn add_saturating(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    if !signed {
        let room = b.not(x);
        let added = b.minimum(y, room, false);
        return b.add(x, added);
    }
    let sum = b.add(x, y);
    let (fell, should_fall) = (b.less(sum, x, true), b.has_sign(y));
    let overflows = b.xor(fell, should_fall);
    limit_if(b, overflows, x, sum)
}

fn sub_saturating(b: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    if !signed {
        let taken = b.minimum(x, y, false);
        return b.sub(x, taken);
    }
    let difference = b.sub(x, y);
    let (rose, should_rise) = (b.less(x, difference, true), b.has_sign(y));
    let overflows = b.xor(rose, should_rise);
    limit_if(b, overflows, x, difference)
}

/// Works out the exact result in two halves, and then asks whether the upper one is needed.
fn mad_saturating(b: &mut Builder, [x, y, z]: [Value; 3], signed: bool) -> Value {
    let (product, high) = (b.mul(x, y), mul_high(b, x, y, signed));
    let low = b.add(product, z);
    let carries = b.less(low, product, false);
    let carry = b.resize(carries, b.ty(x).scalar(), false);
    let high = b.add(high, carry);
    if !signed {
        let (overflows, greatest) = (b.is_nonzero(high), b.int_like(x, u64::MAX));
        return b.select(overflows, greatest, low);
    }
    let (z_high, high_if_exact) = (sign_mask(b, z), sign_mask(b, low));
    let high = b.add(high, z_high);
    let overflows = b.compare(CompareOp::Ne, high, high_if_exact);
    limit_if(b, overflows, high, low)
}

fn rotate(b: &mut Builder, x: Value, count: Value) -> Value {
    let zero = b.int_like(count, 0);
    let opposite = b.sub(zero, count);
    let [left, right] = [(BinaryOp::Shl, count), (BinaryOp::LShr, opposite)].map(|(op, count)| {
        let count = b.binary_const(BinaryOp::And, count, width(b, x) - 1);
        b.binary(op, x, count)
    });
    b.or(left, right)
}

/// The lower 32 bits, and for a `long` the upper ones.
fn words(b: &mut Builder, x: Value) -> (Value, Option<Value>) {
    let high = (width(b, x) == 64).then(|| {
        let high = b.binary_const(BinaryOp::LShr, x, 32);
        b.resize(high, Scalar::I32, false)
    });
    (b.resize(x, Scalar::I32, false), high)
}

fn popcount(b: &mut Builder, x: Value) -> Value {
    let (low, high) = words(b, x);
    let mut count = b.math(MathOp::BitCount, &[low]);
    if let Some(high) = high {
        let more = b.math(MathOp::BitCount, &[high]);
        count = b.add(count, more);
    }
    b.resize(count, b.ty(x).scalar(), false)
}

pub(super) fn leading_zeros(b: &mut Builder, x: Value) -> Value {
    let (low, high) = words(b, x);
    let mut position = b.math(MathOp::HighestBit, &[low]);
    if let Some(high) = high {
        // For an empty word this stays -1.
        let in_high = b.math(MathOp::HighestBit, &[high]);
        let in_high = b.binary_const(BinaryOp::Or, in_high, 32);
        position = b.maximum(position, in_high, true);
    }
    let top = b.int_like(position, width(b, x) - 1);
    let count = b.sub(top, position);
    b.resize(count, b.ty(x).scalar(), false)
}

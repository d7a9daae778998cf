//! The functions of OpenCL C that C lacks or defines otherwise, in `f64`, with the edge cases that
//! the specification prescribes.

use std::f64::consts::PI;

use super::Format;
use super::inputs::SweepOperands;

pub(super) fn sinpi(x: f64) -> f64 {
    let offset = x - x.round();
    let sign = if x.round() % 2.0 == 0.0 { 1.0 } else { -1.0 };
    if offset == 0.0 { 0f64.copysign(x) } else { sign * (PI * offset).sin() }
}

pub(super) fn cospi(x: f64) -> f64 {
    sinpi(0.5 - libm::remainder(x, 2.0).abs())
}

pub(super) fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

pub(super) fn powr(x: f64, y: f64) -> f64 {
    if x < 0.0 || (y * x.abs().ln()).is_nan() { f64::NAN } else { x.abs().powf(y) }
}

pub(super) fn rootn(x: f64, n: f64) -> f64 {
    let root = x.abs().powf(1.0 / n);
    match n % 2.0 == 0.0 {
        true if n == 0.0 || x < 0.0 => f64::NAN,
        true => root,
        false => root.copysign(x),
    }
}

pub(super) fn sign(x: f64) -> f64 {
    match x {
        _ if x.is_nan() => 0.0,
        0.0 => x,
        _ => x.signum(),
    }
}

pub(super) fn logb(x: f64) -> f64 {
    match x.abs() {
        0.0 => f64::NEG_INFINITY,
        size if size.is_finite() => libm::ilogb(x).into(),
        size => size,
    }
}

pub(super) fn ilogb(x: f64) -> f64 {
    if x.is_nan() { i32::MAX.into() } else { (logb(x) as i32).into() }
}

pub(super) fn fract(SweepOperands { x, format, .. }: SweepOperands) -> f64 {
    match format.round(x - x.floor()) {
        _ if x == 0.0 || x.is_infinite() => 0f64.copysign(x),
        1.0 => format.step(1.0, -1),
        fraction => fraction,
    }
}

pub(super) fn nextafter(SweepOperands { x, y, format, .. }: SweepOperands) -> f64 {
    match x {
        _ if x.is_nan() || y.is_nan() => f64::NAN,
        _ if x == y => y,
        0.0 => format.least_subnormal().copysign(y),
        _ => format.step(x, if (x < y) == (x > 0.0) { 1 } else { -1 }),
    }
}

/// The sum of a `half` and a product of two cannot round to a false tie in an `f64`.
pub(super) fn fma(SweepOperands { x, y, z, format }: SweepOperands) -> f64 {
    match format {
        Format::Float => (x as f32).mul_add(y as f32, z as f32).into(),
        _ => x.mul_add(y, z),
    }
}

/// The sign and the low seven bits.
pub(super) fn quotient(x: f64, y: f64) -> f64 {
    (libm::remquo(x, y).1 % 128).into()
}

pub(super) fn gamma_sign(x: f64) -> f64 {
    if x.is_nan() || (x <= 0.0 && x.floor() == x) { 0.0 } else { libm::lgamma_r(x).1.into() }
}

/// `pick` is `f64::max` or `f64::min`.
pub(super) fn by_magnitude(pick: fn(f64, f64) -> f64, x: f64, y: f64) -> f64 {
    match pick(x.abs(), y.abs()) {
        _ if x.abs() == y.abs() => pick(x, y),
        size if size == x.abs() => x,
        _ => y,
    }
}

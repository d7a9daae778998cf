//! Turns one result into an error, by the rules of OpenCL's chapter on numerical compliance.

use super::Format;
use super::functions::MathsFunction;
use super::inputs::{Shape, SweepOperands};
use super::real::Real;
use super::relaxed::Allowance;

/// In ULP. A result that must be exact is either right or infinitely wrong.
pub(super) fn error(
    function: &MathsFunction,
    operands: SweepOperands,
    actual: f64,
    keeps_subnormals: bool,
) -> f64 {
    let mut least = strict_error(function, operands, actual);
    // Relaxed maths may flush on any device.
    if keeps_subnormals && function.allowance.is_none() || least == 0.0 {
        return least;
    }
    // Any subnormal operand may have become a zero of either sign, and so may such a result.
    let format = operands.format;
    // A choice between operands may hand back a subnormal one, which such a device takes for zero.
    let is_chosen_zero = function.picks_either_zero && format.is_subnormal(actual);
    let actual = if is_chosen_zero { 0.0 } else { actual };
    let choices = |x: f64| if format.is_subnormal(x) { vec![x, 0.0, -0.0] } else { vec![x] };
    for x in choices(operands.x) {
        for y in choices(operands.y) {
            for z in choices(operands.z) {
                let flushed = SweepOperands { x, y, z, format };
                // Where there is room for error, the least normal number may come out subnormal.
                let size = (function.reference)(flushed).abs();
                let may_be_subnormal = match function.bound(format) {
                    0.0 => format.round(size) < format.least_normal(),
                    _ => size <= format.least_normal(),
                };
                if actual == 0.0 && size > 0.0 && may_be_subnormal {
                    return 0.0;
                }
                if [x, y, z] != [operands.x, operands.y, operands.z] {
                    least = least.min(strict_error(function, flushed, actual));
                }
            }
        }
    }
    least
}

fn strict_error(function: &MathsFunction, operands: SweepOperands, actual: f64) -> f64 {
    let format = operands.format;
    let near = (function.reference)(operands);
    if let Some(allowance) = function.allowance {
        return share_of(allowance(operands), operands, near, actual);
    }
    let exactly = |is_right: bool| if is_right { 0.0 } else { f64::INFINITY };
    if near.is_nan() || actual.is_nan() {
        return exactly(near.is_nan() && actual.is_nan());
    }
    let is_nearest = actual.to_bits() == format.round(near).to_bits()
        || (function.picks_either_zero && actual == near);
    let has_edge = [operands.x, operands.y, operands.z][..function.shape.operand_count()]
        .iter()
        .any(|&operand| operand == 0.0 || operand.is_infinite());
    // Such as `cos(0)`, `atan2pi(1, 0)` and `pow(1, y)`.
    let is_prescribed = (has_edge && format.round(near) == near)
        || (function.shape == Shape::Power && operands.x == 1.0);
    if function.bound(format) == 0.0 || is_prescribed || near.is_infinite() {
        return exactly(is_nearest);
    }
    if near == 0.0 {
        let has_right_sign = actual.is_sign_negative() == near.is_sign_negative();
        return exactly(has_right_sign) + actual.abs() / format.least_subnormal();
    }
    if actual.is_infinite() {
        // It counts as the number that would follow the greatest.
        let greatest = format.greatest();
        let shortfall = (greatest - near * actual.signum()) / format.ulp(greatest) + 1.0;
        return if is_nearest { 0.0 } else { shortfall };
    }
    // At a power of two, the narrower of the two gaps counts.
    let ulp = |size: f64| format.ulp(size.next_down().max(function.least_magnitude));
    match function.precise {
        Some(precise) if format == Format::Double && !has_edge => {
            let exact = precise(Real::from(operands.x), Real::from(operands.y));
            let unit = ulp(exact.magnitude_or_more());
            ((exact - actual) / unit).magnitude_or_more()
        }
        _ => (actual - near).abs() / ulp(near.abs()),
    }
}

/// Relaxed maths assumes that operands and results are finite.
fn share_of(allowance: Allowance, operands: SweepOperands, near: f64, actual: f64) -> f64 {
    let SweepOperands { x, y, z, format } = operands;
    let allowed = match allowance {
        _ if ![x, y, z, format.round(near)].iter().all(|it| it.is_finite()) => return 0.0,
        Allowance::Undefined => return 0.0,
        Allowance::Absolute(error) => error,
        Allowance::Ulps(count) => count * format.ulp(near.abs().next_down().max(0.0)),
    };
    // As elsewhere, infinity counts as the number that would follow the greatest.
    let end = format.greatest() + format.ulp(format.greatest());
    if actual.is_nan() { f64::INFINITY } else { (actual.clamp(-end, end) - near).abs() / allowed }
}

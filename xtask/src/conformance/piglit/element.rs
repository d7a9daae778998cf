//! The numbers in a test's data: how they are read, and when a result is close enough.
//!
//! The comparison is stricter than piglit's own, which accepts any value for a float tolerance
//! without `ulp`, and a finite value for an expected NaN or infinity.

use anyhow::{Context, Result, bail};
use half::f16;

/// From this tolerance on, the test only wants the kernel to run.
const ANY_VALUE: f64 = (1 << 24) as f64;
/// A `half` has this many times fewer values between two powers of two than a `float`.
const HALF_STEPS: f64 = 8192.0;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
pub(super) struct Element {
    kind: Kind,
    pub(super) bytes: usize,
}

/// Reads a name such as `uchar16`, to its element and its lane count.
pub(super) fn parse_type(name: &str) -> Result<(Element, usize)> {
    let scalar = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let integer = if scalar.starts_with('u') { Kind::Unsigned } else { Kind::Signed };
    let (kind, bytes) = match scalar.trim_start_matches('u') {
        "char" => (integer, 1),
        "short" => (integer, 2),
        "int" => (integer, 4),
        "long" => (integer, 8),
        "half" => (Kind::Float, 2),
        "float" => (Kind::Float, 4),
        "double" => (Kind::Float, 8),
        _ => bail!("unknown type `{name}`"),
    };
    Ok((Element { kind, bytes }, name[scalar.len()..].parse().unwrap_or(1)))
}

impl Element {
    pub(super) fn parse(self, text: &str) -> Result<u64> {
        let (is_negative, digits) = (text.starts_with('-'), text.trim_start_matches(['-', '+']));
        let digits = digits.to_ascii_lowercase();
        let bits = match self.kind {
            Kind::Float => float(&digits).map(|it| self.narrow(if is_negative { -it } else { it })),
            _ => integer(&digits).map(|it| if is_negative { it.wrapping_neg() } else { it }),
        };
        Ok(bits.with_context(|| format!("`{text}` is not a number"))?
            & u64::MAX >> self.spare_bits())
    }

    fn spare_bits(self) -> usize {
        64 - 8 * self.bytes
    }

    /// piglit truncates to `half`.
    fn narrow(self, value: f64) -> u64 {
        match self.bytes {
            2 => {
                let nearest = f16::from_f64(value);
                let has_grown = nearest.is_finite() && nearest.to_f64().abs() > value.abs();
                u64::from(nearest.to_bits()) - u64::from(has_grown)
            }
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    fn float_value(self, bits: u64) -> f64 {
        match self.bytes {
            2 => f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn integer_value(self, bits: u64) -> i128 {
        match self.kind {
            Kind::Signed => ((bits << self.spare_bits()) as i64 >> self.spare_bits()).into(),
            _ => bits.into(),
        }
    }

    pub(super) fn show(self, bits: u64) -> String {
        match self.kind {
            Kind::Float => format!("{:e}", self.float_value(bits)),
            _ => self.integer_value(bits).to_string(),
        }
    }

    /// For floats, a whole `tolerance` counts units in the last place, and a fraction is absolute.
    pub(super) fn is_close(self, actual: u64, expected: u64, tolerance: f64) -> bool {
        if self.kind != Kind::Float {
            return self.integer_value(actual).abs_diff(self.integer_value(expected))
                <= tolerance as u128;
        }
        let (actual, expected) = (self.float_value(actual), self.float_value(expected));
        if tolerance >= ANY_VALUE || actual == expected || actual.is_nan() && expected.is_nan() {
            return true;
        }
        let (magnitude, single) = (expected.abs(), expected.abs() as f32);
        let unit = match self.bytes {
            _ if tolerance.fract() != 0.0 => 1.0,
            2 => f64::from(single.next_up() - single) * HALF_STEPS,
            4 => (single.next_up() - single).into(),
            _ => magnitude.next_up() - magnitude,
        };
        actual.is_finite() && expected.is_finite() && (actual - expected).abs() <= tolerance * unit
    }
}

fn integer(digits: &str) -> Option<u64> {
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok(),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn float(digits: &str) -> Option<f64> {
    let Some(hexadecimal) = digits.strip_prefix("0x") else { return digits.parse().ok() };
    let (mantissa, exponent) = hexadecimal.split_once('p').unwrap_or((hexadecimal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    let exponent = exponent.parse::<i32>().ok()? - 4 * fraction.len() as i32;
    // In two steps, since the power alone may be out of range.
    Some(mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_close(ty: &str, actual: &str, expected: &str, tolerance: f64) -> bool {
        let (element, _) = parse_type(ty).unwrap();
        element.is_close(
            element.parse(actual).unwrap(),
            element.parse(expected).unwrap(),
            tolerance,
        )
    }

    #[test]
    fn numbers_follow_c() {
        assert!(is_close("char", "0xff", "-1", 0.0) && is_close("uint4", "010", "8", 0.0));
        assert!(is_close("double", "0x1.8p-1073", "1.5e-323", 0.0));
        assert!(is_close("half", "1.0009", "1", 0.0) && is_close("float", "-0.0", "0", 0.0));
    }

    #[test]
    fn the_comparison_has_no_holes() {
        assert!(
            is_close("float", "0x1.000004p0", "1", 2.0)
                && !is_close("float", "0x1.000006p0", "1", 2.0)
        );
        assert!(is_close("float", "1.000009", "1", 1e-5) && !is_close("float", "1000", "1", 1e-5));
        assert!(is_close("float", "-nan", "NAN", 0.0));
        for expected in ["nan", "inf"] {
            assert!(
                !is_close("float", "1000", expected, 4.0)
                    && !is_close("float", expected, "1000", 4.0)
            );
        }
    }
}

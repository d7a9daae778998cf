//! Holds what a launch left in a buffer or an image against what was expected.

use std::fmt::Write;

use crate::spec::{SpecElement, SpecScalar};

/// How many of the first differences are listed.
const LISTED: usize = 5;

/// How far a finite float may be from the one that is expected. Either rule can admit it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// It may differ by this, plus `relative` times the size of the expected number.
    pub absolute: f64,
    pub relative: f64,
    /// It may be this many steps away, among the numbers of its type.
    pub ulps: u64,
}

#[derive(Clone, Copy)]
struct Difference {
    /// Counts lanes, and not elements.
    index: usize,
    found: u64,
    expected: u64,
    /// Infinite if either number is not finite.
    distance: f64,
    /// How far that is beyond the tolerance.
    excess: f64,
}

/// Two runs of elements that have the same length.
pub(crate) struct Comparison<'a> {
    pub(crate) element: SpecElement,
    /// The size of an image along each of its axes. A buffer has none.
    pub(crate) axes: &'a [u32],
    pub(crate) found: &'a [u8],
    pub(crate) expected: &'a [u8],
}

impl Comparison<'_> {
    pub(crate) fn value_count(&self) -> usize {
        self.found.len() / self.element.size() * self.element.lanes
    }

    /// How many values differ, then a line for each of the first ones and for the worst. `None` if
    /// all are within the tolerance.
    pub(crate) fn differences(&self, tolerance: Tolerance) -> Option<(usize, String)> {
        let pairs = self.element.lanes_of(self.found).zip(self.element.lanes_of(self.expected));
        let differences = pairs.enumerate().filter_map(|(index, (found, expected))| {
            let (distance, excess) = tolerance.refusal(self.element.scalar, found, expected)?;
            Some(Difference { index, found, expected, distance, excess })
        });
        let (mut count, mut text, mut worst) = (0, String::new(), None::<Difference>);
        for difference in differences {
            count += 1;
            if count <= LISTED {
                _ = write!(text, "\n  {}", self.describe(difference));
            }
            if worst.is_none_or(|worst| difference.excess > worst.excess) {
                worst = Some(difference);
            }
        }
        let worst = worst?;
        if count > 1 {
            _ = write!(text, "\n  worst: {}", self.describe(worst));
        }
        Some((count, text))
    }

    fn describe(&self, Difference { index, found, expected, distance, .. }: Difference) -> String {
        let SpecElement { scalar, lanes } = self.element;
        let mut rest = index / lanes;
        let coordinates = self.axes.iter().map(|&size| {
            let coordinate = rest % size as usize;
            rest /= size as usize;
            coordinate.to_string()
        });
        let mut place = match self.axes {
            [] => format!("[{}]", index / lanes),
            _ => format!("({})", coordinates.collect::<Vec<_>>().join(", ")),
        };
        if lanes > 1 {
            _ = write!(place, ".s{:x}", index % lanes);
        }
        let mut text =
            format!("{place} is {}, expected {}", scalar.format(found), scalar.format(expected));
        if matches!(scalar, SpecScalar::Float(_)) && distance.is_finite() {
            _ = write!(text, " (off by {distance:.2e}, {} ULP)", steps(scalar, found, expected));
        }
        text
    }
}

impl Tolerance {
    /// If `found` will not do, its distance from `expected` and how much of that is too much.
    fn refusal(self, scalar: SpecScalar, found: u64, expected: u64) -> Option<(f64, f64)> {
        if found == expected {
            return None;
        }
        if !matches!(scalar, SpecScalar::Float(_)) {
            let distance = scalar.integer(found).abs_diff(scalar.integer(expected)) as f64;
            return Some((distance, distance));
        }
        let (value, wanted) = (scalar.float(found), scalar.float(expected));
        if !value.is_finite() || !wanted.is_finite() {
            // Devices choose a NaN's sign and payload for themselves.
            let are_nans = value.is_nan() && wanted.is_nan();
            return (!are_nans).then_some((f64::INFINITY, f64::INFINITY));
        }
        let (distance, allowed) =
            ((value - wanted).abs(), self.absolute + self.relative * wanted.abs());
        let is_close = distance <= allowed || steps(scalar, found, expected) <= self.ulps;
        (!is_close).then_some((distance, distance - allowed))
    }
}

/// How many steps apart two finite floats are. The two zeros count as one number.
fn steps(scalar: SpecScalar, first: u64, second: u64) -> u64 {
    let sign = 1 << (8 * scalar.size() - 1);
    let rank = |bits: u64| if bits & sign == 0 { bits as i64 } else { -((bits ^ sign) as i64) };
    rank(first).abs_diff(rank(second))
}

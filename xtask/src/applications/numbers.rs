//! Compares the numbers that two runs wrote.

use anyhow::{Result, ensure};

#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    pub(super) difference: f32,
    /// The share of the numbers that may differ by more, as where a threshold falls the other way.
    pub(super) outliers: f32,
}

pub(super) fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.iter().map(|&byte| byte.into()).collect()
}

/// The floats are little-endian.
pub(super) fn from_floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float)).collect()
}

pub(super) fn compare(actual: &[f32], expected: &[f32], tolerance: Tolerance) -> Result<()> {
    let count = expected.len();
    ensure!(count > 0 && actual.len() == count, "{} numbers instead of {count}", actual.len());
    let is_near = |(a, b): (&f32, &f32)| {
        a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance.difference
    };
    let far: Vec<usize> = (0..count).filter(|&at| !is_near((&actual[at], &expected[at]))).collect();
    let distance = |at: &&usize| (actual[**at] - expected[**at]).abs();
    let Some(&worst) = far.iter().max_by(|a, b| distance(a).total_cmp(&distance(b))) else {
        return Ok(());
    };
    ensure!(
        far.len() as f32 <= tolerance.outliers * count as f32,
        "{} of {count} numbers differ by more than {}; number {worst} is {} instead of {}",
        far.len(),
        tolerance.difference,
        actual[worst],
        expected[worst]
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nan_a_short_output_and_too_many_outliers_are_differences() {
        let agrees = |actual: &[f32], outliers| {
            compare(actual, &[1.0, 2.0], Tolerance { difference: 0.5, outliers }).is_ok()
        };
        assert!(agrees(&[1.5, 2.0], 0.0) && agrees(&[9.0, 2.0], 0.5));
        assert!(!agrees(&[f32::NAN, 2.0], 0.0) && !agrees(&[1.0], 1.0));
        assert!(!agrees(&[9.0, 9.0], 0.5));
    }
}

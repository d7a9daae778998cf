//! `random[=COUNT][,seed=N][,min=X][,max=X]`
//!
//! People keep the results of runs on these numbers, so a seed must give the same ones in every
//! release and on every platform. `docs/run.md` defines them, and no crate's choices can change them.

use half::f16;

use super::{SpecElement, SpecScalar, usage};
use crate::Result;

pub(super) struct Random {
    scalar: SpecScalar,
    /// Of elements. An image's size gives that instead.
    pub(super) count: Option<u32>,
    seed: u64,
    range: Range,
}

/// Both ends are included.
#[derive(Clone, Copy)]
enum Range {
    Integers(i128, i128),
    Floats(f64, f64),
}

pub(super) fn is_requested(contents: &str) -> bool {
    contents.split([',', '=', ':']).next() == Some("random")
}

impl Random {
    pub(super) fn parse(scalar: SpecScalar, text: &str, default_seed: u64) -> Result<Random> {
        let (mut count, mut seed, mut min, mut max) = (None, None, None, None);
        let bound = |text: &str| {
            let wrong = || usage(format!("`{text}` is not a value of type {scalar}"));
            scalar.parse(text).ok_or_else(wrong)
        };
        for word in text.split(',').filter(|&word| word != "random") {
            let is_repeated = match word.split_once('=') {
                Some(("random", text)) => {
                    count.replace(super::count(text, "a number of elements")?).is_some()
                }
                Some(("seed", text)) => {
                    let wrong = |_| usage(format!("expected a seed such as 7, found `{text}`"));
                    seed.replace(text.parse().map_err(wrong)?).is_some()
                }
                Some(("min", text)) => min.replace(bound(text)?).is_some(),
                Some(("max", text)) => max.replace(bound(text)?).is_some(),
                _ => return Err(usage(format!("expected seed=N, min=X or max=X, found `{word}`"))),
            };
            if is_repeated {
                return Err(usage(format!("`{word}` sets what was set before")));
            }
        }
        let range = Range::new(scalar, min, max)?;
        Ok(Random { scalar, count, seed: seed.unwrap_or(default_seed), range })
    }

    /// Draws one number for each lane of each element. The padding of a vector is left as it is.
    pub(super) fn fill(&self, element: SpecElement, bytes: &mut [u8]) {
        let (mut state, size) = (self.seed, self.scalar.size());
        for vector in bytes.chunks_mut(element.size()) {
            for lane in vector.chunks_mut(size).take(element.lanes) {
                let bits = self.range.pick(split_mix_64(&mut state), size);
                lane.copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
    }
}

impl Range {
    /// The ends are given as the bits of a `scalar`.
    fn new(scalar: SpecScalar, min: Option<u64>, max: Option<u64>) -> Result<Range> {
        let reversed =
            |min: String, max: String| usage(format!("min is {min}, above max of {max}"));
        if let Some(all) = scalar.integers() {
            let min = min.map_or(all.start, |bits| scalar.integer(bits));
            let max = max.map_or(all.end - 1, |bits| scalar.integer(bits));
            return match min <= max {
                true => Ok(Range::Integers(min, max)),
                false => Err(reversed(min.to_string(), max.to_string())),
            };
        }
        let min = min.map_or(0.0, |bits| scalar.float(bits));
        let max = max.map_or(1.0, |bits| scalar.float(bits));
        if !min.is_finite() || !max.is_finite() {
            return Err(usage("min and max must be finite"));
        }
        match min <= max {
            true => Ok(Range::Floats(min, max)),
            false => Err(reversed(min.to_string(), max.to_string())),
        }
    }

    /// The bits of the number of `size` bytes that lies as far into the range as `draw` into 2^64.
    fn pick(self, draw: u64, size: usize) -> u64 {
        match self {
            Range::Integers(min, max) => {
                let offset = (u128::from(draw) * (max - min + 1) as u128) >> 64;
                (min + offset as i128) as u64
            }
            Range::Floats(min, max) => {
                let fraction = (draw >> 11) as f64 / (1u64 << 53) as f64;
                // `max - min` could overflow.
                let value = (min * (1.0 - fraction) + max * fraction).clamp(min, max);
                match size {
                    // How `half` rounds a double depends on the processor, unlike a float.
                    2 => f16::from_f32(value as f32).to_bits().into(),
                    4 => (value as f32).to_bits().into(),
                    _ => value.to_bits(),
                }
            }
        }
    }
}

/// SplitMix64, after Steele, Lea and Flood (2014).
fn split_mix_64(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

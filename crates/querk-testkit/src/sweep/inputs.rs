//! Chooses operands: special values, random ones of every size, and each kind's hard cases.

use std::f64::consts::{FRAC_PI_2, LN_2, PI, SQRT_2};

use fastrand::Rng;

use super::Format;

/// Where the second operand is an integer, `y` holds it.
#[derive(Clone, Copy)]
pub(super) struct SweepOperands {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) z: f64,
    pub(super) format: Format,
}

/// What a function takes, and where it is hard to get right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Single,
    Angle,
    Pair,
    Power,
    WholePower,
    Scaling,
    Fused,
}

impl Shape {
    pub(super) fn operand_count(self) -> usize {
        match self {
            Shape::Single | Shape::Angle => 1,
            Shape::Fused => 3,
            _ => 2,
        }
    }

    pub(super) fn takes_integer(self) -> bool {
        matches!(self, Shape::WholePower | Shape::Scaling)
    }
}

const SPECIAL_INTEGERS: [i32; 9] = [0, 1, 2, 3, 24, 255, 2100, (1 << 24) + 1, i32::MAX];

/// The `float` and the `double` that come nearest to a multiple of pi / 2, as m and e of m 2^e.
const HARDEST_ANGLES: [(f64, i32); 2] = [(16367173.0, 72), (6381956970095103.0, 797)];

pub(super) fn rows(shape: Shape, format: Format, samples: usize, seed: u64) -> Vec<SweepOperands> {
    let row = |[x, y, z]: [f64; 3]| {
        let y = if shape.takes_integer() { (y as i32).into() } else { format.round(y) };
        SweepOperands { x: format.round(x), y, z: format.round(z), format }
    };
    if format == Format::Half && shape.operand_count() == 1 && samples >= 1 << 16 {
        return (0..1 << 16).map(|bits| row([format.value(bits), 0.0, 0.0])).collect();
    }
    let mut numbers = Numbers { format, random: Rng::with_seed(seed) };
    let random = (0..samples).map(|_| numbers.operands(shape));
    special_operands(shape, format).into_iter().chain(random).map(row).collect()
}

fn special_operands(shape: Shape, format: Format) -> Vec<[f64; 3]> {
    let signed = |sizes: &[f64]| -> Vec<f64> { sizes.iter().flat_map(|&it| [it, -it]).collect() };
    let (tiny, huge) = (format.least_subnormal(), format.greatest());
    let limits = [0.0, tiny, format.least_normal(), 0.5, 1.0, 3.0, huge, f64::INFINITY, f64::NAN];
    let last_odd = 2f64.powi(format.fraction_bits() + 1) - 1.0;
    let [below_one, above_one] = [-1, 1].map(|places| format.step(1.0, places));
    let others = [0.25, below_one, above_one, 1.5, 2.0, 2.5, 10.0, last_odd / 2.0, last_odd];
    let (few, many) = (signed(&limits), signed(&[limits, others].concat()));
    let (xs, ys, zs) = match shape {
        Shape::Single => (many, vec![0.0], vec![0.0]),
        Shape::Angle => {
            let hardest = HARDEST_ANGLES.map(|(m, e)| libm::ldexp(m, e));
            ([many, signed(&hardest)].concat(), vec![0.0], vec![0.0])
        }
        Shape::Pair | Shape::Power => (many.clone(), many, vec![0.0]),
        Shape::WholePower | Shape::Scaling => {
            let integers = SPECIAL_INTEGERS.into_iter().flat_map(|n| [n, !n]);
            (many, integers.map(f64::from).collect(), vec![0.0])
        }
        Shape::Fused => (few.clone(), few.clone(), few),
    };
    let pairs = xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y)));
    // These give the ties on either side of the least normal number, and their neighbours.
    let least = format.least_normal();
    let at_least_normal = (-3..=3).flat_map(|places| match shape {
        Shape::Fused => vec![
            [format.step(1.0, places), least, 0.0],
            [-tiny, -1.5, -format.step(least, places)],
            [format.step(below_one, places), least * 2.0, -least],
        ],
        Shape::Scaling => vec![[format.step(1.0, places), least.log2(), 0.0]],
        _ => Vec::new(),
    });
    pairs.flat_map(|(x, y)| zs.iter().map(move |&z| [x, y, z])).chain(at_least_normal).collect()
}

struct Numbers {
    format: Format,
    random: Rng,
}

impl Numbers {
    fn operands(&mut self, shape: Shape) -> [f64; 3] {
        let (x, is_hard) = (self.any(), self.random.bool());
        match shape {
            Shape::Angle if is_hard => {
                let size = self.random.u32(1..24);
                let multiple = f64::from(self.random.u32(1..1 << size)) * FRAC_PI_2;
                [self.nudged(multiple), 0.0, 0.0]
            }
            Shape::Single | Shape::Angle => [x, 0.0, 0.0],
            Shape::Pair if is_hard => {
                let multiple = x * f64::from(self.random.i32(-600..600)) / 2.0;
                [self.nudged(multiple), x, 0.0]
            }
            // The result is in range, and the exponent magnifies the logarithm's error.
            Shape::Power | Shape::WholePower if is_hard => {
                let x = self.near(1.0);
                let y = self.up_to(self.log_range()) / x.abs().ln();
                [x, if x < 0.0 { y.round() } else { y }, 0.0]
            }
            Shape::Scaling if is_hard => {
                let lowest = -self.format.greatest_exponent() - self.format.fraction_bits();
                let exponent = self.random.i32(lowest - 2..=self.format.greatest_exponent() + 1);
                [x, exponent.saturating_sub(libm::ilogb(x)).into(), 0.0]
            }
            Shape::Fused if is_hard => self.hard_to_fuse(x),
            _ => [x, self.any(), self.any()],
        }
    }

    fn any(&mut self) -> f64 {
        let x = match self.random.u8(..8) {
            0 | 1 => self.format.value(self.random.u64(..) >> (64 - self.format.width())),
            2 => self.up_to(1.0) * self.power_of_two(-self.format.fraction_bits() - 2, 32),
            3 => self.up_to(1.0),
            4 => self.up_to(4.0),
            5 => {
                let limit = self.log_range() * self.power_of_two(-5, 1);
                self.up_to(limit)
            }
            6 => {
                let landmarks = [0.5, 1.0, 1.0, 2.0, SQRT_2, SQRT_2 - 1.0, LN_2 / 2.0, PI / 4.0];
                let landmark = landmarks[self.random.usize(..landmarks.len())];
                self.near(landmark)
            }
            _ => {
                let halves = f64::from(self.random.i32(-400..400)) / 2.0;
                self.nudged(halves)
            }
        };
        self.format.round(x)
    }

    /// The exponential of anything larger in magnitude overflows, or is zero.
    fn log_range(&self) -> f64 {
        -self.format.least_subnormal().ln() + 1.0
    }

    fn up_to(&mut self, limit: f64) -> f64 {
        // Two draws, so that a small result still has all its digits.
        limit * (self.random.f64() * 2.0 - 1.0 + self.random.f64() * f64::EPSILON)
    }

    fn power_of_two(&mut self, least: i32, greatest: i32) -> f64 {
        libm::ldexp(1.0, self.random.i32(least..=greatest))
    }

    fn sign(&mut self) -> f64 {
        if self.random.bool() { 1.0 } else { -1.0 }
    }

    /// With either sign, and sharing any number of leading digits with `x`.
    fn near(&mut self, x: f64) -> f64 {
        let least = if self.random.bool() { -self.format.fraction_bits() } else { -2 };
        let distance = self.power_of_two(least, -1);
        self.format.round(x * (1.0 + self.up_to(distance)) * self.sign())
    }

    fn nudged(&mut self, x: f64) -> f64 {
        let x = self.format.round(x);
        if x.is_nan() { x } else { self.format.step(x, self.random.i64(-2..=2) / 2) }
    }

    /// A number from 1 to 2 with few bits set or few clear, whose products are at or near ties.
    fn sparse(&mut self) -> f64 {
        let [first, second] = [(); 2].map(|()| self.power_of_two(-self.format.fraction_bits(), -1));
        (1.0 + first + second * self.sign()) * self.sign()
    }

    /// Sums that cancel, and ties that only the lowest bits break, also among subnormal results.
    fn hard_to_fuse(&mut self, x: f64) -> [f64; 3] {
        let (digits, range) = (self.format.fraction_bits() + 1, self.format.greatest_exponent());
        let [x, y] = match self.random.u8(..4) {
            0 => [x, self.any()],
            1 => [self.sparse(), self.sparse()],
            2 => [(); 2].map(|()| self.sparse() * self.power_of_two(-range, range)),
            _ => [(); 2]
                .map(|()| self.sparse() * self.power_of_two(-(range + digits) / 2, -range / 2)),
        };
        let product = self.format.round(x) * self.format.round(y);
        let z = match self.random.u8(..4) {
            0 => self.nudged(-product),
            1 => self.format.least_subnormal() * f64::from(self.random.i32(-3..=3)),
            _ => {
                let size = libm::ldexp(self.sparse(), libm::ilogb(product));
                size * self.power_of_two(-3 * digits, digits + 2)
            }
        };
        [x, y, z]
    }
}

//! OpenCL's floating-point types. An `f64` holds any of their values exactly.

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Float,
    Double,
}

impl Format {
    pub const ALL: [Format; 3] = [Format::Half, Format::Float, Format::Double];

    pub fn name(self) -> &'static str {
        ["half", "float", "double"][self as usize]
    }

    pub(super) fn unsigned_name(self) -> &'static str {
        ["ushort", "uint", "ulong"][self as usize]
    }

    pub(super) fn width(self) -> u32 {
        16 << self as u32
    }

    pub(super) fn fraction_bits(self) -> i32 {
        [10, 23, 52][self as usize]
    }

    pub(super) fn greatest_exponent(self) -> i32 {
        [15, 127, 1023][self as usize]
    }

    pub(super) fn greatest(self) -> f64 {
        [f16::MAX.to_f64_const(), f32::MAX.into(), f64::MAX][self as usize]
    }

    pub(super) fn least_normal(self) -> f64 {
        libm::ldexp(1.0, 1 - self.greatest_exponent())
    }

    pub(super) fn least_subnormal(self) -> f64 {
        self.value(1)
    }

    pub(super) fn is_subnormal(self, x: f64) -> bool {
        x != 0.0 && x.abs() < self.least_normal()
    }

    /// The gap between the numbers on either side of `x`.
    pub fn ulp(self, x: f64) -> f64 {
        let greatest = self.greatest_exponent();
        libm::ldexp(1.0, libm::ilogb(x).clamp(1 - greatest, greatest) - self.fraction_bits())
    }

    /// The nearest number of this format.
    pub(super) fn round(self, x: f64) -> f64 {
        match self {
            Format::Half => {
                let rounded = (x / self.ulp(x)).round_ties_even() * self.ulp(x);
                if rounded.abs() > self.greatest() { x * f64::INFINITY } else { rounded }
            }
            Format::Float => (x as f32).into(),
            Format::Double => x,
        }
    }

    /// `x` must be a number of this format.
    pub(super) fn bits(self, x: f64) -> u64 {
        match self {
            Format::Half => f16::from_f64_const(x).to_bits().into(),
            Format::Float => (x as f32).to_bits().into(),
            Format::Double => x.to_bits(),
        }
    }

    pub(super) fn value(self, bits: u64) -> f64 {
        match self {
            Format::Half => f16::from_bits(bits as u16).to_f64_const(),
            Format::Float => f32::from_bits(bits as u32).into(),
            Format::Double => f64::from_bits(bits),
        }
    }

    /// The number that is this many places further from zero.
    pub(super) fn step(self, x: f64, places: i64) -> f64 {
        let magnitude = self.bits(x.abs()).saturating_add_signed(places);
        self.value(magnitude.min(self.bits(f64::INFINITY))).copysign(x)
    }
}

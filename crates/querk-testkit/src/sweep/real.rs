//! Numbers of 192 bits, as the reference for `double`.

use std::cell::RefCell;
use std::f64::consts::LN_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

use astro_float_num::{BigFloat, Consts, RoundingMode};

const BITS: usize = 192;
/// With so many bits to spare, the last one does not matter.
const ROUNDING: RoundingMode = RoundingMode::None;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().expect("there is memory"));
}

#[derive(Clone, PartialEq, PartialOrd)]
pub(super) struct Real(BigFloat);

impl From<f64> for Real {
    /// The crate's own conversion halves a subnormal number.
    fn from(x: f64) -> Real {
        let (fraction, exponent) = libm::frexp(x);
        let mut number = BigFloat::from_f64(fraction, BITS);
        number.set_exponent(exponent);
        Real(number)
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident),*) => {
        $(impl<Right: Into<Real>> $operator<Right> for Real {
            type Output = Real;

            fn $method(self, right: Right) -> Real {
                Real(self.0.$method(&right.into().0, BITS, ROUNDING))
            }
        })*
    };
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        Real(-self.0)
    }
}

macro_rules! elementary {
    ($($name:ident),*) => {
        $(pub(super) fn $name(&self) -> Real {
            Real(CONSTANTS.with_borrow_mut(|constants| self.0.$name(BITS, ROUNDING, constants)))
        })*
    };
}

/// The coefficients of Stirling's series, as fractions.
const STIRLING: [(f64, f64); 9] = [
    (1.0, 12.0),
    (-1.0, 360.0),
    (1.0, 1260.0),
    (-1.0, 1680.0),
    (1.0, 1188.0),
    (-691.0, 360360.0),
    (1.0, 156.0),
    (-3617.0, 122400.0),
    (43867.0, 244188.0),
];

impl Real {
    elementary!(exp, ln, sin, cos, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh);

    pub(super) fn pi() -> Real {
        Real(CONSTANTS.with_borrow_mut(|constants| constants.pi(BITS, ROUNDING)))
    }

    /// The absolute value, rounded up. This is infinite for a NaN.
    pub(super) fn magnitude_or_more(&self) -> f64 {
        let Some((words, _, _, exponent, _)) = self.0.as_raw_parts() else { return f64::INFINITY };
        let Some((&top, rest)) = words.split_last() else { return 0.0 };
        let is_inexact = top % (1 << 11) != 0 || rest.iter().any(|&word| word != 0);
        libm::ldexp(((top >> 11) + u64::from(is_inexact)) as f64, exponent - 53)
    }

    pub(super) fn abs(&self) -> Real {
        Real(self.0.abs())
    }

    pub(super) fn square(&self) -> Real {
        self.clone() * self.clone()
    }

    pub(super) fn sqrt(&self) -> Real {
        Real(self.0.sqrt(BITS, ROUNDING))
    }

    fn is_negative(&self) -> bool {
        self.0.is_negative() && !self.0.is_zero()
    }

    fn is_odd(&self) -> bool {
        !(self.clone() * 0.5).0.fract().is_zero()
    }

    fn negated_if(self, condition: bool) -> Real {
        if condition { -self } else { self }
    }

    /// Whether the cube of this is lost beside it, even at twice the digits of a `double`.
    fn is_tiny(&self) -> bool {
        self.magnitude_or_more() < 1e-20
    }

    pub(super) fn exp_m1(self) -> Real {
        if self.is_tiny() { self.square() / 2.0 + self } else { self.clamped_exp() - 1.0 }
    }

    /// Beyond these limits the result is of no account beside 1, or 1 beside it.
    fn clamped_exp(self) -> Real {
        let limit = BigFloat::from_f64(2048.0 * LN_2, BITS);
        Real(self.0.clamp(&-limit.clone(), &limit)).exp()
    }

    pub(super) fn ln_1p(self) -> Real {
        if self.is_tiny() { -self.square() / 2.0 + self } else { (self + 1.0).ln() }
    }

    pub(super) fn tanh(self) -> Real {
        let growth = (self * 2.0).exp_m1();
        growth.clone() / (growth + 2.0)
    }

    pub(super) fn pow(self, y: Real) -> Real {
        (self.abs().ln() * y.clone()).exp().negated_if(self.is_negative() && y.is_odd())
    }

    pub(super) fn root(self, n: Real) -> Real {
        (self.abs().ln() / n).exp().negated_if(self.is_negative())
    }

    pub(super) fn atan2(self, x: Real) -> Real {
        let acute = (self.clone() / x.clone()).abs().atan();
        let angle = if x.is_negative() { Real::pi() - acute } else { acute };
        angle.negated_if(self.is_negative())
    }

    /// Pi times this, less whole turns.
    pub(super) fn half_turns(self) -> Real {
        Real((self * 0.5).0.fract()) * 2.0 * Real::pi()
    }

    /// Taylor's series near zero.
    pub(super) fn erf(self) -> Real {
        if self.magnitude_or_more() > 4.0 {
            return (-self.abs().erfc() + 1.0).negated_if(self.is_negative());
        }
        let (ratio, mut term, mut sum) = (-self.square(), self.clone(), self);
        for k in (1..110).map(f64::from) {
            term = term * ratio.clone() / k;
            sum = sum + term.clone() / (2.0 * k + 1.0);
        }
        sum * 2.0 / Real::pi().sqrt()
    }

    /// Laplace's continued fraction far from zero.
    pub(super) fn erfc(self) -> Real {
        if self.is_negative() || self.magnitude_or_more() <= 4.0 {
            return -self.erf() + 1.0;
        }
        let nest = |inner: Real, k: i32| Real::from(f64::from(k) / 2.0) / inner + self.clone();
        let fraction = (1..60).rev().fold(self.clone(), nest);
        (-self.square()).clamped_exp() / fraction / Real::pi().sqrt()
    }

    /// Of the absolute value of the gamma function.
    pub(super) fn lgamma(mut self) -> Real {
        if self.is_negative() {
            let sine = self.clone().half_turns().sin().abs();
            return (Real::pi() / sine).ln() - (-self + 1.0).lgamma();
        }
        let mut product = Real::from(1.0);
        while self.magnitude_or_more() < 100.0 {
            product = product * self.clone();
            self = self + 1.0;
        }
        let add_term =
            |sum: Real, &(top, bottom): &(f64, f64)| sum / self.square() + Real::from(top) / bottom;
        let series = STIRLING.iter().rev().fold(Real::from(0.0), add_term) / self.clone();
        let factor = (Real::pi() * 2.0).sqrt() / product;
        (self.clone() - 0.5) * self.ln() - self + factor.ln() + series
    }

    pub(super) fn tgamma(self) -> Real {
        let is_negative = self.is_negative() && !Real(self.0.int()).is_odd();
        self.lgamma().exp().negated_if(is_negative)
    }
}

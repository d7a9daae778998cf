//! The functions to measure, with their bounds in OpenCL's full profile.

use std::f64::consts::PI;

use super::Format;
use super::inputs::Shape::{self, *};
use super::inputs::SweepOperands;
use super::real::Real;
use super::references::{self, by_magnitude, cospi, sinpi};
use super::relaxed::{self, Allowance};

#[derive(Clone, Copy)]
pub(super) struct MathsFunction {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    /// What is measured and the expression for it, if that is not the plain call.
    pub(super) variant: Option<(&'static str, &'static str)>,
    pub(super) flags: &'static [&'static str],
    pub(super) formats: &'static [Format],
    /// For a bound that depends on the operands. The error is then a share of what this allows.
    pub(super) allowance: Option<fn(SweepOperands) -> Allowance>,
    /// In ULP, for each [`Format`]. Zero asks for the correctly rounded result.
    pub(super) bounds: [f64; 3],
    /// A smaller result has its error counted in the ULP of this number.
    pub(super) least_magnitude: f64,
    pub(super) picks_either_zero: bool,
    /// The reference for `half` and `float`, and for edge cases and exact results of `double`.
    pub(super) reference: fn(SweepOperands) -> f64,
    /// The reference for the other results of `double`.
    pub(super) precise: Option<fn(Real, Real) -> Real>,
}

impl MathsFunction {
    pub(super) fn bound(&self, format: Format) -> f64 {
        self.bounds[format as usize]
    }

    pub(super) fn label(&self) -> String {
        match self.variant {
            _ if self.allowance.is_some() => format!("{}, relaxed", self.name),
            None | Some(("", _)) => self.name.to_owned(),
            Some((part, _)) => format!("{}, {part}", self.name),
        }
    }

    pub(super) fn expression(&self) -> String {
        if let Some((_, expression)) = self.variant {
            return expression.to_owned();
        }
        let operands = if self.shape.takes_integer() { ["x", "n", "z"] } else { ["x", "y", "z"] };
        format!("{}({})", self.name, operands[..self.shape.operand_count()].join(", "))
    }

    fn of(self, shape: Shape) -> MathsFunction {
        MathsFunction { shape, ..self }
    }

    pub(super) fn written(self, part: &'static str, expression: &'static str) -> MathsFunction {
        MathsFunction { variant: Some((part, expression)), ..self }
    }
}

fn exact(name: &'static str, reference: fn(SweepOperands) -> f64) -> MathsFunction {
    MathsFunction {
        name,
        shape: Single,
        variant: None,
        flags: &[],
        formats: &Format::ALL,
        allowance: None,
        bounds: [0.0; 3],
        least_magnitude: 0.0,
        picks_either_zero: false,
        reference,
        precise: None,
    }
}

/// The bounds are for `half`, and for the other two.
fn within(
    name: &'static str,
    [half, others]: [f64; 2],
    reference: fn(SweepOperands) -> f64,
    precise: fn(Real, Real) -> Real,
) -> MathsFunction {
    MathsFunction {
        bounds: [half, others, others],
        precise: Some(precise),
        ..exact(name, reference)
    }
}

pub(super) fn all() -> Vec<MathsFunction> {
    let full =
        [exponential(), trigonometric(), special(), exact_functions(), arithmetic()].concat();
    let (reduced, relaxed) = (relaxed::half_functions(&full), relaxed::relaxed_functions(&full));
    [full, rounded(), reduced, relaxed].concat()
}

#[rustfmt::skip]
fn exponential() -> Vec<MathsFunction> {
    vec![
        within("exp", [2.0, 3.0], |it| it.x.exp(), |x, _| x.exp()),
        within("exp2", [2.0, 3.0], |it| it.x.exp2(), |x, _| Real::from(2.0).pow(x)),
        within("exp10", [2.0, 3.0], |it| 10f64.powf(it.x), |x, _| Real::from(10.0).pow(x)),
        within("expm1", [2.0, 3.0], |it| it.x.exp_m1(), |x, _| x.exp_m1()),
        within("log", [2.0, 3.0], |it| it.x.ln(), |x, _| x.ln()),
        within("log2", [2.0, 3.0], |it| it.x.log2(), |x, _| x.ln() / Real::from(2.0).ln()),
        within("log10", [2.0, 3.0], |it| it.x.log10(), |x, _| x.ln() / Real::from(10.0).ln()),
        within("log1p", [2.0, 2.0], |it| it.x.ln_1p(), |x, _| x.ln_1p()),
        within("sinh", [2.0, 4.0], |it| it.x.sinh(), |x, _| x.sinh()),
        within("cosh", [2.0, 4.0], |it| it.x.cosh(), |x, _| x.cosh()),
        within("tanh", [2.0, 5.0], |it| it.x.tanh(), |x, _| x.tanh()),
        within("asinh", [2.0, 4.0], |it| libm::asinh(it.x), |x, _| x.asinh()),
        within("acosh", [2.0, 4.0], |it| references::acosh(it.x), |x, _| x.acosh()),
        within("atanh", [2.0, 5.0], |it| libm::atanh(it.x), |x, _| x.atanh()),
        within("pow", [4.0, 16.0], |it| it.x.powf(it.y), Real::pow).of(Power),
        within("powr", [4.0, 16.0], |it| references::powr(it.x, it.y), Real::pow).of(Power),
        within("pown", [4.0, 16.0], |it| it.x.powf(it.y), Real::pow).of(WholePower),
        within("rootn", [4.0, 16.0], |it| references::rootn(it.x, it.y), Real::root).of(WholePower),
        within("cbrt", [2.0, 2.0], |it| it.x.cbrt(), |x, _| x.root(Real::from(3.0))),
        within("rsqrt", [1.0, 2.0], |it| 1.0 / it.x.sqrt(), |x, _| Real::from(1.0) / x.sqrt()),
        within("hypot", [2.0, 4.0], |it| it.x.hypot(it.y), |x, y| (x.square() + y.square()).sqrt())
            .of(Pair),
    ]
}

#[rustfmt::skip]
fn trigonometric() -> Vec<MathsFunction> {
    let sin = within("sin", [2.0, 4.0], |it| it.x.sin(), |x, _| x.sin()).of(Angle);
    let cos = within("cos", [2.0, 4.0], |it| it.x.cos(), |x, _| x.cos()).of(Angle);
    vec![
        sin,
        cos,
        MathsFunction { name: "sincos", ..sin.written("sine", "sincos(x, &t)") },
        MathsFunction { name: "sincos", ..cos.written("cosine", "sincos(x, &t), t") },
        within("tan", [2.5, 5.0], |it| it.x.tan(), |x, _| x.tan()).of(Angle),
        within("sinpi", [2.0, 4.0], |it| sinpi(it.x), |x, _| x.half_turns().sin()),
        within("cospi", [2.0, 4.0], |it| cospi(it.x), |x, _| x.half_turns().cos()),
        within("tanpi", [2.0, 6.0], |it| sinpi(it.x) / cospi(it.x), |x, _| x.half_turns().tan()),
        within("asin", [2.0, 4.0], |it| it.x.asin(), |x, _| x.asin()),
        within("acos", [2.0, 4.0], |it| it.x.acos(), |x, _| x.acos()),
        within("atan", [2.0, 5.0], |it| it.x.atan(), |x, _| x.atan()),
        within("atan2", [2.0, 6.0], |it| it.x.atan2(it.y), Real::atan2).of(Pair),
        within("asinpi", [2.0, 5.0], |it| it.x.asin() / PI, |x, _| x.asin() / Real::pi()),
        within("acospi", [2.0, 5.0], |it| it.x.acos() / PI, |x, _| x.acos() / Real::pi()),
        within("atanpi", [2.0, 5.0], |it| it.x.atan() / PI, |x, _| x.atan() / Real::pi()),
        within("atan2pi", [2.0, 6.0], |it| it.x.atan2(it.y) / PI, |x, y| x.atan2(y) / Real::pi())
            .of(Pair),
        within("degrees", [2.0, 2.0], |it| it.x.to_degrees(), |x, _| x * 180.0 / Real::pi()),
        within("radians", [2.0, 2.0], |it| it.x.to_radians(), |x, _| x / 180.0 * Real::pi()),
    ]
}

/// OpenCL has no bound for `lgamma`, so these are querk's own. Near its negative zeros it has only
/// absolute accuracy.
#[rustfmt::skip]
fn special() -> Vec<MathsFunction> {
    let lgamma = within("lgamma", [4.0, 16.0], |it| libm::lgamma(it.x), |x, _| x.lgamma());
    let lgamma = MathsFunction { least_magnitude: 16.0, ..lgamma };
    vec![
        within("erf", [4.0, 16.0], |it| libm::erf(it.x), |x, _| x.erf()),
        within("erfc", [4.0, 16.0], |it| libm::erfc(it.x), |x, _| x.erfc()),
        within("tgamma", [4.0, 16.0], |it| libm::tgamma(it.x), |x, _| x.tgamma()),
        within("lgamma", [4.0, 16.0], |it| libm::lgamma(it.x.abs()), |x, _| x.abs().lgamma())
            .written("positive", "lgamma(fabs(x))"),
        MathsFunction { name: "lgamma_r", ..lgamma.written("", "lgamma_r(x, &i)") },
        exact("lgamma_r", |it| references::gamma_sign(it.x)).written("sign", "lgamma_r(x, &i), i"),
    ]
}

#[rustfmt::skip]
fn exact_functions() -> Vec<MathsFunction> {
    let choice = |name, pick| MathsFunction { picks_either_zero: true, ..exact(name, pick).of(Pair) };
    vec![
        exact("floor", |it| it.x.floor()),
        exact("ceil", |it| it.x.ceil()),
        exact("trunc", |it| it.x.trunc()),
        exact("rint", |it| it.x.round_ties_even()),
        exact("round", |it| it.x.round()),
        exact("fabs", |it| it.x.abs()),
        exact("sign", |it| references::sign(it.x)),
        exact("logb", |it| references::logb(it.x)),
        exact("ilogb", |it| references::ilogb(it.x)),
        exact("frexp", |it| libm::frexp(it.x).0).written("", "frexp(x, &i)"),
        exact("frexp", |it| libm::frexp(it.x).1.into()).written("exponent", "frexp(x, &i), i"),
        exact("modf", |it| libm::modf(it.x).0).written("", "modf(x, &t)"),
        exact("modf", |it| it.x.trunc()).written("whole part", "modf(x, &t), t"),
        exact("fract", references::fract).written("", "fract(x, &t)"),
        exact("fract", |it| it.x.floor()).written("whole part", "fract(x, &t), t"),
        exact("ldexp", |it| libm::ldexp(it.x, it.y as i32)).of(Scaling),
        exact("copysign", |it| it.x.copysign(it.y)).of(Pair),
        exact("nextafter", references::nextafter).of(Pair),
        exact("fdim", |it| libm::fdim(it.x, it.y)).of(Pair),
        exact("step", |it| if it.y < it.x { 0.0 } else { 1.0 }).of(Pair),
        choice("fmin", |it| it.x.min(it.y)),
        choice("fmax", |it| it.x.max(it.y)),
        choice("minmag", |it| by_magnitude(f64::min, it.x, it.y)),
        choice("maxmag", |it| by_magnitude(f64::max, it.x, it.y)),
        exact("fmod", |it| libm::fmod(it.x, it.y)).of(Pair),
        exact("remainder", |it| libm::remainder(it.x, it.y)).of(Pair),
        exact("remquo", |it| libm::remainder(it.x, it.y)).of(Pair).written("", "remquo(x, y, &i)"),
        exact("remquo", |it| references::quotient(it.x, it.y))
            .of(Pair)
            .written("quotient", "remquo(x, y, &i), i"),
        exact("fma", references::fma).of(Fused),
    ]
}

fn arithmetic() -> Vec<MathsFunction> {
    let divide = exact("divide", |it| it.x / it.y).of(Pair).written("", "x / y");
    let sqrt = exact("sqrt", |it| it.x.sqrt());
    let (flags, formats) = (&["-cl-fp32-correctly-rounded-divide-sqrt"], &[Format::Float]);
    vec![
        MathsFunction {
            formats: &[Format::Double],
            ..exact("add", |it| it.x + it.y).of(Pair).written("", "x + y")
        },
        MathsFunction {
            formats: &[Format::Double],
            ..exact("multiply", |it| it.x * it.y).of(Fused).written("", "x * y")
        },
        MathsFunction { bounds: [1.0, 2.5, 0.0], ..divide },
        MathsFunction { bounds: [1.5, 3.0, 0.0], ..sqrt },
        MathsFunction { flags, formats, ..divide.written("correctly rounded", "x / y") },
        MathsFunction { flags, formats, ..sqrt.written("correctly rounded", "sqrt(x)") },
    ]
}

/// What HIP's `_rn` intrinsics are made of, under the flag that relaxes most.
#[rustfmt::skip]
fn rounded() -> Vec<MathsFunction> {
    let flags = &["-cl-unsafe-math-optimizations"];
    let rounded = |name, reference| {
        MathsFunction { flags, formats: &[Format::Float, Format::Double], ..exact(name, reference) }
    };
    vec![
        rounded("__rounded_divide", |it| it.x / it.y).of(Pair),
        rounded("__rounded_sqrt", |it| it.x.sqrt()),
        rounded("__rounded_fma", references::fma).of(Fused),
        MathsFunction { formats: &[Format::Float], ..rounded("__rounded_rsqrt", |it| 1.0 / it.x.sqrt()) },
    ]
}

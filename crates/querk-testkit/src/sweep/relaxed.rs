//! The bounds of the `half_` functions, and those that hold under `-cl-fast-relaxed-math`.

use std::f64::consts::PI;

use super::Format;
use super::functions::MathsFunction;
use super::inputs::{Shape, SweepOperands};

/// The error that relaxed maths allows for some operands.
#[derive(Clone, Copy)]
pub(super) enum Allowance {
    Ulps(f64),
    Absolute(f64),
    /// OpenCL says nothing of the result.
    Undefined,
}

use Allowance::{Absolute, Ulps, Undefined};

/// The bound of every `half_` function, and of a relaxed one that has no other.
const LOOSE: f64 = 8192.0;

fn named(full: &[MathsFunction], name: &str) -> MathsFunction {
    let function = full.iter().find(|it| it.name == name).expect("the function is in the table");
    MathsFunction { formats: &[Format::Float], ..*function }
}

/// Each has the special cases of the function that it is named after.
pub(super) fn half_functions(full: &[MathsFunction]) -> Vec<MathsFunction> {
    let names = [
        "half_cos",
        "half_sin",
        "half_tan",
        "half_exp",
        "half_exp2",
        "half_exp10",
        "half_log",
        "half_log2",
        "half_log10",
        "half_powr",
        "half_sqrt",
        "half_rsqrt",
        "half_divide",
    ];
    let reduced = |name: &'static str| {
        let whole = named(full, name.trim_start_matches("half_"));
        MathsFunction { name, variant: None, bounds: [LOOSE; 3], ..whole }
    };
    let recip = MathsFunction {
        name: "half_recip",
        shape: Shape::Single,
        reference: |it| 1.0 / it.x,
        ..reduced("half_divide")
    };
    names.into_iter().map(reduced).chain([recip]).collect()
}

fn only_if(is_defined: bool, allowance: Allowance) -> Allowance {
    if is_defined { allowance } else { Undefined }
}

fn sine(it: SweepOperands) -> Allowance {
    only_if(it.x.abs() <= PI, Absolute(2f64.powi(-11)))
}

fn exponential(it: SweepOperands) -> Allowance {
    Ulps(3.0 + (2.0 * it.x).abs().floor())
}

fn logarithm(it: SweepOperands) -> Allowance {
    if (0.5..=2.0).contains(&it.x) { Absolute(2f64.powi(-21)) } else { Ulps(3.0) }
}

/// `exp2(y * log2(x))` is allowed, which magnifies the logarithm's error by the exponent.
fn power(it: SweepOperands) -> Allowance {
    only_if(it.x != 0.0 && it.y.abs() <= 1000.0, Ulps(LOOSE))
}

/// A function that OpenCL lets be derived from others has no bound of its own. It is held to the
/// bound for one that is not derived, where the formula is well conditioned.
#[rustfmt::skip]
pub(super) fn relaxed_functions(full: &[MathsFunction]) -> Vec<MathsFunction> {
    type Row = (&'static str, fn(SweepOperands) -> Allowance);
    let table: [Row; _] = [
        ("sin", sine),
        ("cos", sine),
        ("tan", |it| only_if((0.25..1.25).contains(&it.x.abs()), Ulps(LOOSE))),
        ("sinpi", |it| only_if(it.x.abs() <= 1.0, Absolute(2f64.powi(-11)))),
        ("cospi", |it| only_if(it.x.abs() <= 1.0, Absolute(2f64.powi(-11)))),
        ("tanpi", |it| only_if(it.x.abs() <= 1.0, Ulps(LOOSE))),
        ("asin", |_| Ulps(4096.0)),
        ("acos", |_| Ulps(4096.0)),
        ("atan", |_| Ulps(4096.0)),
        ("atan2", |_| Ulps(LOOSE)),
        ("asinpi", |_| Ulps(LOOSE)),
        ("acospi", |_| Ulps(LOOSE)),
        ("atanpi", |_| Ulps(LOOSE)),
        ("atan2pi", |_| Ulps(LOOSE)),
        ("exp", exponential),
        ("exp2", exponential),
        ("exp10", |it| only_if(it.x.abs() < 37.0, Ulps(LOOSE))),
        ("expm1", |_| Ulps(LOOSE)),
        ("log", logarithm),
        ("log2", logarithm),
        ("log10", logarithm),
        ("log1p", |_| Ulps(LOOSE)),
        ("sinh", |it| only_if(it.x.abs() <= 88.0, Ulps(LOOSE))),
        ("cosh", |it| only_if(it.x.abs() <= 88.0, Ulps(LOOSE))),
        ("tanh", |_| Ulps(LOOSE)),
        ("asinh", |it| only_if((0.01..1e18).contains(&it.x), Ulps(LOOSE))),
        ("acosh", |it| only_if((1.01..1e18).contains(&it.x), Ulps(LOOSE))),
        ("atanh", |_| Ulps(LOOSE)),
        ("pow", power),
        ("powr", power),
        ("pown", power),
        ("rootn", power),
        ("cbrt", |_| Ulps(LOOSE)),
        ("divide", |it| {
            let is_moderate = |x: f64| (-62.0..=62.0).contains(&x.abs().log2());
            only_if(is_moderate(it.x) && is_moderate(it.y), Ulps(2.5))
        }),
    ];
    let relaxed = |(name, allowance)| MathsFunction {
        flags: &["-cl-fast-relaxed-math"],
        bounds: [1.0; 3],
        allowance: Some(allowance),
        ..named(full, name)
    };
    table.into_iter().map(relaxed).collect()
}

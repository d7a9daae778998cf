use std::f64::consts::PI;

use super::{Check, DOUBLE, FLOAT, HALF, Scalar, pairs, run_checks};

/// An expression in `x` and `y`, its error bound in ULP, and its reference.
type Function = (&'static str, f64, fn(f64, f64) -> f64);

const EXACT: &[Function] = &[
    ("floor(x)", 0.0, |x, _| x.floor()),
    ("ceil(x)", 0.0, |x, _| x.ceil()),
    ("trunc(x)", 0.0, |x, _| x.trunc()),
    ("rint(x)", 0.0, |x, _| x.round_ties_even()),
    ("round(x)", 0.0, |x, _| x.round()),
    ("sign(x)", 0.0, |x, _| {
        if x.is_nan() {
            0.0
        } else if x == 0.0 {
            x
        } else {
            x.signum()
        }
    }),
    ("fdim(x, y)", 0.5, libm::fdim),
    ("fmod(x, y)", 0.0, libm::fmod),
    ("remainder(x, y)", 0.0, libm::remainder),
    ("(T)(remquo(x, y, &n), n % 8)", 0.0, |x, y| (libm::remquo(x, y).1 % 8).into()),
    ("modf(x, &t)", 0.0, |x, _| libm::modf(x).0),
    ("(fract(x, &t), t)", 0.0, |x, _| x.floor()),
    ("frexp(x, &n)", 0.0, |x, _| libm::frexp(x).0),
    ("(T)(frexp(x, &n), n)", 0.0, |x, _| libm::frexp(x).1.into()),
    ("ldexp(x, convert_int_sat(y))", 0.5, |x, y| libm::ldexp(x, y as i32)),
    ("logb(x)", 0.0, |x, _| match x.abs() {
        0.0 => f64::NEG_INFINITY,
        size if size.is_finite() => libm::ilogb(x).into(),
        size => size,
    }),
];

const TRIGONOMETRIC: &[Function] = &[
    ("asin(x)", 4.0, |x, _| x.asin()),
    ("acos(x)", 4.0, |x, _| x.acos()),
    ("atan(x)", 5.0, |x, _| x.atan()),
    ("atan2(x, y)", 6.0, f64::atan2),
    ("atan2pi(x, y)", 6.0, |x, y| x.atan2(y) / PI),
    ("sinpi(x)", 4.0, |x, _| sin_pi(x)),
    ("cospi(x)", 4.0, |x, _| cos_pi(x)),
    ("tanpi(x)", 6.0, |x, _| sin_pi(x) / cos_pi(x)),
    ("hypot(x, y)", 4.0, f64::hypot),
    ("cbrt(x)", 2.0, |x, _| x.cbrt()),
];

/// For `float` these rest on the driver's `exp`, `log` and `pow`.
const EXPONENTIAL: &[Function] = &[
    ("expm1(x)", 3.0, |x, _| x.exp_m1()),
    ("log1p(x)", 2.0, |x, _| x.ln_1p()),
    ("sinh(x)", 4.0, |x, _| x.sinh()),
    ("cosh(x)", 4.0, |x, _| x.cosh()),
    ("tanh(x)", 5.0, |x, _| x.tanh()),
    ("asinh(x)", 4.0, |x, _| libm::asinh(x)),
    ("acosh(x)", 4.0, |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    ("atanh(x)", 5.0, |x, _| libm::atanh(x)),
    ("pow(x, y)", 16.0, f64::powf),
    ("pown(x, -3)", 16.0, |x, _| x.powf(-3.0)),
    ("rootn(x, 3)", 16.0, |x, _| x.cbrt()),
    ("rootn(x, -2)", 16.0, |x, _| if x < 0.0 { f64::NAN } else { 1.0 / x.abs().sqrt() }),
    ("erf(x)", 16.0, |x, _| libm::erf(x)),
    ("erfc(x)", 16.0, |x, _| libm::erfc(x)),
    ("tgamma(x)", 16.0, |x, _| libm::tgamma(x)),
    ("lgamma(fabs(x))", 16.0, |x, _| libm::lgamma(x.abs())),
    ("fabs(lgamma(x)) + 64", 16.0, |x, _| libm::lgamma(x).abs() + 64.0),
];

/// For `float` these are the driver's.
const ELEMENTARY: &[Function] = &[
    ("exp(x)", 3.0, |x, _| x.exp()),
    ("exp2(x)", 3.0, |x, _| x.exp2()),
    ("exp10(x)", 3.0, |x, _| 10f64.powf(x)),
    ("log(x)", 3.0, |x, _| x.ln()),
    ("log2(x)", 3.0, |x, _| x.log2()),
    ("log10(x)", 3.0, |x, _| x.log10()),
    ("sin(x)", 4.0, |x, _| x.sin()),
    ("cos(x)", 4.0, |x, _| x.cos()),
    ("tan(x)", 5.0, |x, _| x.tan()),
];

fn sin_pi(x: f64) -> f64 {
    let offset = x - x.round();
    let sign = if x.round() % 2.0 == 0.0 { 1.0 } else { -1.0 };
    if offset == 0.0 { 0f64.copysign(x) } else { sign * (PI * offset).sin() }
}

fn cos_pi(x: f64) -> f64 {
    sin_pi(0.5 - libm::remainder(x, 2.0).abs())
}

fn samples(ty: Scalar) -> Vec<[u64; 3]> {
    let ordinary =
        [0.0, 1e-20, 1e-4, 0.3, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, PI, 11.0, 30.25, 1e9];
    let huge = if ty == DOUBLE { 1e300 } else { 1e30 };
    let edges = ordinary.into_iter().chain([1.0 / huge, huge, f64::INFINITY, f64::NAN]);
    let edges: Vec<_> = edges.flat_map(|x| [x, -x].map(|it| ty.float_bits(it))).collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut number = |spread: i32| {
        let scale = 2f64.powi(random.i32(-spread..=spread));
        ty.float_bits((random.f64() * 4.0 - 2.0) * scale)
    };
    let spreads = [0, 2, 5, huge.log2() as i32].into_iter().cycle().take(4000);
    let others = spreads.map(|spread| [number(spread), number(spread), 0]);
    pairs(&edges).into_iter().chain(others).collect()
}

/// A device may flush subnormal results to zero.
fn is_close(ty: Scalar, actual: f64, exact: f64, ulps: f64) -> bool {
    let nearest = ty.float(ty.float_bits(exact));
    if nearest.is_nan() || nearest.is_infinite() || exact == 0.0 {
        return actual.is_nan() && exact.is_nan() || actual.to_bits() == nearest.to_bits();
    }
    let least_normal = ty.float(1 << ty.float_bits(f64::INFINITY).trailing_zeros());
    let magnitude = ty.float_bits(exact.abs());
    let ulp = ty.float(magnitude + 1) - ty.float(magnitude);
    (actual - exact).abs() <= ulps * ulp || exact.abs() < least_normal && actual == 0.0
}

/// `slack` multiplies each function's bound.
fn check(ty: Scalar, functions: &[Function], slack: f64) {
    let check = |&(expression, ulps, reference): &Function| {
        let judge = move |[x, y, _]: [u64; 3], actual| {
            let [x, y, actual] = [x, y, actual].map(|bits| ty.float(bits));
            let exact = reference(x, y);
            let fault = || format!("({x:e}, {y:e}) gives {actual:e}, not {exact:e}");
            is_close(ty, actual, exact, ulps * slack).then_some(()).ok_or_else(fault)
        };
        Check { expression: format!("BITS({expression})"), judge: Box::new(judge) }
    };
    run_checks(ty, &functions.iter().map(check).collect::<Vec<_>>(), &samples(ty));
}

#[test]
fn exact_functions_are_exact() {
    for ty in [HALF, FLOAT, DOUBLE] {
        check(ty, EXACT, 1.0);
    }
}

#[test]
fn trigonometric_functions_meet_their_bounds() {
    for ty in [HALF, FLOAT, DOUBLE] {
        check(ty, TRIGONOMETRIC, 1.0);
    }
}

#[test]
fn exponential_functions_of_double_meet_their_bounds() {
    check(DOUBLE, EXPONENTIAL, 1.0);
}

#[test]
fn elementary_functions_of_double_meet_their_bounds() {
    check(DOUBLE, ELEMENTARY, 1.0);
}

#[test]
fn exponential_functions_of_float_are_as_close_as_the_driver_allows() {
    check(FLOAT, EXPONENTIAL, 32.0);
}

#[test]
fn nextafter_steps_by_one() {
    let expected = |[x, y, _]: [u64; 3]| {
        let next = libm::nextafterf(f32::from_bits(x as u32), f32::from_bits(y as u32));
        (!next.is_nan()).then_some(next.to_bits().into())
    };
    run_checks(FLOAT, &[Check::exact("nextafter(x, y)".into(), FLOAT, expected)], &samples(FLOAT));
}

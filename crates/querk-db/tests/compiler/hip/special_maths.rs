//! The accuracy that `docs/hip.md` states for the maths that OpenCL C lacks.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI};

use libm::{erf, erfc};
use querk_run::{Arg, Module, NdRange};
use querk_testkit::vulkan_device;

use super::{FRONT_ENDS, VULKAN, check_runs, modules};

const SAMPLES: usize = 1024;
/// In units of the type's epsilon.
const BOUND: f64 = 8.0;

struct Function {
    /// In terms of `x`.
    call: &'static str,
    /// Takes a number from 0 to 1, and whether the function is of doubles, to an argument.
    argument: fn(f64, bool) -> f64,
    /// Takes the argument and the result to the error, relative to what the bound is stated for.
    error: fn(f64, f64) -> f64,
}

/// `exp(x * x * factor)`, with the square's own rounding made up for.
fn gaussian(x: f64, factor: f64) -> f64 {
    (x * x * factor).exp() * (1.0 + x.mul_add(x, -x * x) * factor)
}

fn normal_cdf(x: f64) -> f64 {
    const LOW_PART: f64 = -4.833646656726457e-17;
    let argument = -x * FRAC_1_SQRT_2;
    let lost = (-x).mul_add(FRAC_1_SQRT_2, -argument) - x * LOW_PART;
    (erfc(argument) - lost * FRAC_2_SQRT_PI * gaussian(argument, -1.0)) / 2.0
}

/// An inverse's error is how far its result misses, over the slope there.
fn erfc_miss(y: f64, x: f64) -> f64 {
    let miss = match y {
        ..0.5 => erfc(x) - y,
        ..1.5 => erf(x) - (1.0 - y),
        _ => erfc(-x) - (2.0 - y),
    };
    miss / (FRAC_2_SQRT_PI * gaussian(x, -1.0) * x)
}

/// Poisson's integral. The trapezoid rule is exact to rounding for such a periodic function.
fn modified_bessel(order: i32, x: f64) -> f64 {
    let term = |step: i32| {
        let angle = (f64::from(step) + 0.5) * PI / 64.0;
        (-2.0 * x.abs() * (angle / 2.0).sin().powi(2)).exp() * angle.sin().powi(2 * order)
    };
    (0..64).rev().map(term).sum::<f64>() / 64.0 * x.abs().exp() * x.powi(order)
}

/// Half are spread evenly from 0 to 1, and the others by their logarithms down to the least normal number.
fn probability(t: f64, is_double: bool) -> f64 {
    if t < 0.5 { 2.0 * t } else { 10f64.powf((0.5 - t) * if is_double { 600.0 } else { 74.0 }) }
}

/// Mostly below 40, where the methods change, and some far from it on each side.
fn distance(t: f64, _: bool) -> f64 {
    if t < 0.75 { 53.0 * t } else { 10f64.powf(72.0 * (t - 0.75) - 12.0) }
}

fn near_zeros(got: f64, exact: f64) -> f64 {
    (got - exact) / exact.abs().max(1.0)
}

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    Function { call: "erfinv(x)", argument: |t, it| if t < 0.5 { 4.0 * t - 1.0 } else { probability(t, it) },
        error: |y, x| if y.abs() < 0.5 { (erf(x) - y) / (FRAC_2_SQRT_PI * gaussian(x, -1.0) * x) } else { erfc_miss(1.0 - y.abs(), x * y.signum()) } },
    Function { call: "erfcinv(x)", argument: |t, it| 2.0 * probability(t, it), error: erfc_miss },
    Function { call: "normcdfinv(x)", argument: probability, error: |p, x| erfc_miss(2.0 * p, -x * FRAC_1_SQRT_2) },
    Function { call: "erfcx(x)", argument: |t, _| 35.0 * t - 9.0, error: |x, got| got / (erfc(x) * gaussian(x, 1.0)) - 1.0 },
    Function { call: "normcdf(x)", argument: |t, it| 5.0 - t * if it { 42.0 } else { 17.0 }, error: |x, got| got / normal_cdf(x) - 1.0 },
    Function { call: "j0(x)", argument: distance, error: |x, got| got - libm::j0(x) },
    Function { call: "j1(-x)", argument: distance, error: |x, got| got + libm::j1(x) },
    Function { call: "jn(20, x)", argument: distance, error: |x, got| got - libm::jn(20, x) },
    Function { call: "y0(x)", argument: distance, error: |x, got| near_zeros(got, libm::y0(x)) },
    Function { call: "y1(x)", argument: distance, error: |x, got| near_zeros(got, libm::y1(x)) },
    Function { call: "yn(3, x)", argument: distance, error: |x, got| near_zeros(got, libm::yn(3, x)) },
    Function { call: "cyl_bessel_i0(x)", argument: |t, _| 80.0 * t - 40.0, error: |x, got| got / modified_bessel(0, x) - 1.0 },
    Function { call: "cyl_bessel_i1(x)", argument: |t, _| 80.0 * t - 40.0, error: |x, got| got / modified_bessel(1, x) - 1.0 },
];

fn check_accuracy(ty: &str, epsilon: f64) {
    let is_double = ty == "double";
    let kernel = |(number, function): (usize, &Function)| {
        let call = function.call;
        format!(
            "__global__ void k{number}(double *p) {{ {ty} x = p[blockIdx.x]; p[blockIdx.x] = {call}; }}\n"
        )
    };
    let source: String = FUNCTIONS.iter().enumerate().map(kernel).collect();
    let range =
        NdRange { global_size: vec![SAMPLES as u32], local_size: vec![1], ..NdRange::default() };
    let mut misses = Vec::new();
    for front_end in FRONT_ENDS {
        let (_, words) = &modules(&source, &[front_end], &[VULKAN])[0];
        let module = Module::new(words).unwrap();
        for (number, function) in FUNCTIONS.iter().enumerate() {
            let argument = |at| (function.argument)((at as f64 + 0.3) / SAMPLES as f64, is_double);
            let stored = |x: f64| if is_double { x } else { f64::from(x as f32) };
            let inputs: Vec<f64> = (0..SAMPLES).map(argument).map(stored).collect();
            let mut args = [Arg::Buffer(inputs.iter().flat_map(|x| x.to_le_bytes()).collect())];
            vulkan_device()
                .unwrap()
                .launch(&module, &format!("k{number}"), &range, &mut args)
                .unwrap();
            let [Arg::Buffer(bytes)] = &args else { unreachable!("the argument is a buffer") };
            let results = bytes.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it));
            let errors = inputs
                .iter()
                .zip(results)
                .map(|(&x, got)| ((function.error)(x, got).abs() / epsilon, x));
            let (error, x) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            if error.is_nan() || error > BOUND {
                misses.push(format!("{front_end}: {} is off by {error} at {x}", function.call));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn functions_of_floats_keep_their_bounds() {
    check_accuracy("float", f32::EPSILON.into());
}

#[test]
fn functions_of_doubles_keep_their_bounds() {
    check_accuracy("double", f64::EPSILON);
}

#[test]
fn the_ends_of_each_domain() {
    let source = "
// run: k 1 1 buffer:float:zeros=14 float:1
// gives: out: inf -inf NaN inf -inf 0 -inf 0 inf 0 -inf NaN 1 inf
        __global__ void k(float *out, float one) {
            float zero = one - 1, endless = INFINITY * one;
            float all[] = {erfinvf(one), erfinvf(-one), erfinvf(2 * one), erfcinvf(zero), erfcinvf(2 * one),
                           normcdfinvf(one / 2), normcdfinvf(zero), erfcxf(endless), erfcxf(-20 * one),
                           j0f(endless), y1f(zero), y0f(-one), j0f(zero), cyl_bessel_i0f(endless)};
            for (int i = 0; i < 14; i++) out[i] = all[i];
        }";
    check_runs(source, FRONT_ENDS, VULKAN);
}

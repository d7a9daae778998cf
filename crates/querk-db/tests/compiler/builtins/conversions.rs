use std::cmp::Ordering;

use super::{Check, DOUBLE, FLOAT, HALF, INTEGERS, Scalar, run_checks};
use crate::support::{check_run, compile, launch};

const MODES: [&str; 4] = ["rte", "rtz", "rtp", "rtn"];

/// The bits of the float that a number rounds to. `compare` orders a float against that number,
/// and `near` is close enough to round to one of its neighbours.
fn round(to: Scalar, mode: &str, near: f64, compare: impl Fn(f64) -> Ordering) -> u64 {
    let bits = to.float_bits(near);
    let (order, is_negative) = (compare(to.float(bits)), near.is_sign_negative());
    let is_too_far = order == if is_negative { Ordering::Less } else { Ordering::Greater };
    let is_wrong = match mode {
        "rtz" => is_too_far,
        "rtp" => order == Ordering::Less,
        "rtn" => order == Ordering::Greater,
        _ => false,
    };
    match (is_wrong, is_too_far) {
        (false, _) => bits,
        (true, true) => bits - 1,
        (true, false) => bits + 1,
    }
}

fn rows(samples: impl IntoIterator<Item = u64>) -> Vec<[u64; 3]> {
    samples.into_iter().map(|x| [x, 0, 0]).collect()
}

#[test]
fn integers_saturate_and_round() {
    for from in INTEGERS {
        let mut checks = Vec::new();
        for to in INTEGERS {
            let expected = move |[x, ..]: [u64; 3]| Some(to.saturate(from.integer(x)) as u64);
            checks.push(Check::exact(format!("convert_{}_sat(x)", to.name), to, expected));
        }
        for to in [HALF, FLOAT, DOUBLE] {
            for mode in MODES {
                let expected = move |[x, ..]: [u64; 3]| {
                    let x = from.integer(x);
                    // By way of a `double`, a `float` would be rounded twice.
                    let near = if to == FLOAT { (x as f32).into() } else { x as f64 };
                    Some(round(to, mode, near, |float| (float as i128).cmp(&x)))
                };
                checks.push(Check::exact(format!("convert_{}_{mode}(x)", to.name), to, expected));
            }
        }
        let ties = [11, 24, 53].into_iter().flat_map(|digits| {
            let tie = (1u64 << 62 | 1 << (62 - digits)) >> (64 - from.bits);
            [tie - 1, tie, tie + 1, !tie & from.mask()]
        });
        run_checks(from, &checks, &rows(from.integer_samples().into_iter().chain(ties)));
    }
}

/// Ties, the limits of the integers and of `half`, and their neighbours.
fn float_samples(ty: Scalar) -> Vec<[u64; 3]> {
    let powers = [-30, -25, -24, -14, 0, 7, 8, 15, 16, 31, 32, 63, 64].map(|it| 2f64.powi(it));
    let others = [0.1, 0.5, 1.5, 2.5, 127.5, 254.5, 2049.0, 2051.0, 65504.0, 65520.0, 1e30, 9e-8];
    let centres = powers.into_iter().chain(others).map(|it| ty.float_bits(it));
    let near = centres.flat_map(|bits| [bits.saturating_sub(1), bits, bits + 1]);
    let all = near.chain([0.0, f64::INFINITY, f64::NAN].map(|it| ty.float_bits(it)));
    rows(all.flat_map(|bits| [bits, bits | 1 << (ty.bits - 1)]))
}

#[test]
fn floats_saturate_in_every_mode() {
    let roundings = [f64::round_ties_even, f64::trunc, f64::ceil, f64::floor];
    for from in [HALF, FLOAT, DOUBLE] {
        let mut checks = Vec::new();
        for to in INTEGERS {
            for (mode, whole) in MODES.into_iter().zip(roundings) {
                let expected =
                    move |[x, ..]: [u64; 3]| Some(to.saturate(whole(from.float(x)) as i128) as u64);
                checks.push(Check::exact(
                    format!("convert_{}_sat_{mode}(x)", to.name),
                    to,
                    expected,
                ));
            }
        }
        run_checks(from, &checks, &float_samples(from));
    }
}

fn narrowed(from: Scalar, to: Scalar, mode: &'static str) -> impl Fn([u64; 3]) -> Option<u64> {
    move |[x, ..]| {
        let x = from.float(x);
        (!x.is_nan()).then(|| round(to, mode, x, |float| float.total_cmp(&x)))
    }
}

#[test]
fn floats_narrow_in_every_mode() {
    for (from, to) in [(DOUBLE, FLOAT), (DOUBLE, HALF), (FLOAT, HALF)] {
        let check = |mode| {
            Check::exact(format!("convert_{}_{mode}(x)", to.name), to, narrowed(from, to, mode))
        };
        run_checks(from, &MODES.map(check), &float_samples(from));
    }
}

#[test]
fn halves_are_stored_in_every_mode() {
    for from in [FLOAT, DOUBLE] {
        let check = |mode| {
            let store = format!("({{ ushort h; vstore_half_{mode}(x, 0, (half *)&h); h; }})");
            Check::exact(store, HALF, narrowed(from, HALF, mode))
        };
        run_checks(from, &MODES.map(check), &float_samples(from));
    }
}

#[test]
fn a_narrowed_float_stays_rounded_when_it_is_widened_again() {
    for (from, to) in [(DOUBLE, FLOAT), (DOUBLE, HALF), (FLOAT, HALF)] {
        let rounded = narrowed(from, to, "rte");
        let expected = move |row| rounded(row).map(|bits| from.float_bits(to.float(bits)));
        let check = Check::exact(format!("(T)({})x", to.name), from, expected);
        run_checks(from, &[check], &float_samples(from));
    }
}

#[test]
fn every_half_is_loaded_exactly() {
    let expected = |[x, ..]: [u64; 3]| {
        let value = HALF.float(x);
        (!value.is_nan()).then(|| FLOAT.float_bits(value))
    };
    let check = Check::exact("vload_half(0, (half *)&x)".into(), FLOAT, expected);
    // A launch has room for only so many work-groups.
    for start in [0, 1 << 15] {
        run_checks(INTEGERS[3], std::slice::from_ref(&check), &rows(start..start + (1 << 15)));
    }
}

#[test]
fn an_integer_stays_rounded_when_it_is_converted_back() {
    check_run(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global long *out, int n, long wide) {
            out[0] = (int)(float)n;
            out[1] = convert_uint_rte((float)(uint)n);
            out[2] = (long)(double)wide;
            out[3] = (int)(half)(n >> 12 | 1);
        }",
        &[1],
        &["buffer:long:zeros=4", "int:16777217", "long:9007199254740993"],
        "out: 16777216 16777216 9007199254740992 4096",
    );
}

#[test]
fn that_rounding_is_kept_however_the_two_conversions_meet() {
    let source = "__attribute__((noinline)) float to_float(int n) { return n; }
        kernel void k(global int *out, int n, int zero, double wide) {
            float kept[2];
            kept[zero] = n;
            out[0] = to_float(n);
            out[1] = (double)(float)n;
            out[2] = -(float)n;
            out[3] = fabs((float)n);
            out[4] = kept[zero];
            out[5] = (double)(float)wide;
        }";
    let args = ["buffer:int:zeros=6", "int:16777217", "int:0", "double:16777217"];
    let expected = "out: 16777216 16777216 -16777216 16777216 16777216 16777216";
    for flags in [&[][..], &["-hack-convert-to-float"], &["-cl-fast-relaxed-math"]] {
        assert_eq!(launch(&compile(source, flags), &[1], &args), expected, "{flags:?}");
    }
}

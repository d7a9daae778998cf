//! The relational, common and geometric functions, at each floating-point type.

use querk_testkit::Format;

use super::{Check, DOUBLE, FLOAT, HALF, INTEGERS, Scalar, pairs, run_checks};

const FORMATS: [(Scalar, Format); 3] =
    [(HALF, Format::Half), (FLOAT, Format::Float), (DOUBLE, Format::Double)];

fn least_normal(ty: Scalar) -> f64 {
    ty.float(1 << ty.float_bits(f64::INFINITY).trailing_zeros())
}

fn greatest(ty: Scalar) -> f64 {
    ty.float(ty.float_bits(f64::INFINITY) - 1)
}

fn special_rows(ty: Scalar) -> Vec<[u64; 3]> {
    let sizes = [0.0, least_normal(ty), 1.0, 1.5, greatest(ty), f64::INFINITY, f64::NAN];
    let numbers = sizes.into_iter().flat_map(|it| [it, -it]);
    pairs(&numbers.map(|it| ty.float_bits(it)).collect::<Vec<_>>())
}

/// Normal numbers, whose exponents are within `spread` of one that is within `range` of zero.
fn random_rows(ty: Scalar, range: i32, spread: i32) -> Vec<[u64; 3]> {
    let mut random = fastrand::Rng::with_seed(4);
    let mut row = |_| {
        let centre = random.i32(-range..=range);
        [(); 3].map(|()| {
            let size = libm::ldexp(1.0 + random.f64(), centre + random.i32(-spread..=spread));
            let size = size.clamp(least_normal(ty), greatest(ty) / 4.0);
            ty.float_bits(if random.bool() { size } else { -size })
        })
    };
    (0..2000).map(&mut row).collect()
}

/// `expected` gives the exact result and the greatest error.
fn close(ty: Scalar, call: String, expected: impl Fn([f64; 3]) -> (f64, f64) + 'static) -> Check {
    let judge = move |row: [u64; 3], actual| {
        let (row, actual) = (row.map(|it| ty.float(it)), ty.float(actual));
        let (exact, tolerance) = expected(row);
        let is_flushed = actual == 0.0 && exact.abs() < least_normal(ty);
        let is_close = (actual - exact).abs() <= tolerance || is_flushed;
        is_close.then_some(()).ok_or_else(|| format!("{row:?} gives {actual:?}, not {exact:?}"))
    };
    Check { expression: format!("BITS({call})"), judge: Box::new(judge) }
}

#[test]
fn relations_follow_ieee() {
    type Relation = (&'static str, fn(f64, f64) -> bool);
    let relations: [Relation; 14] = [
        ("isequal(x, y)", |x, y| x == y),
        ("isnotequal(x, y)", |x, y| x != y),
        ("isless(x, y)", |x, y| x < y),
        ("islessequal(x, y)", |x, y| x <= y),
        ("isgreater(x, y)", |x, y| x > y),
        ("isgreaterequal(x, y)", |x, y| x >= y),
        ("islessgreater(x, y)", |x, y| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
        ("isordered(x, y)", |x, y| x.partial_cmp(&y).is_some()),
        ("isunordered(x, y)", |x, y| x.partial_cmp(&y).is_none()),
        ("isnan(x)", |x, _| x.is_nan()),
        ("isinf(x)", |x, _| x.is_infinite()),
        ("isfinite(x)", |x, _| x.is_finite()),
        ("isnormal(x)", |x, _| x.is_normal()),
        ("signbit(x)", |x, _| x.is_sign_negative()),
    ];
    for (ty, _) in FORMATS {
        let check = |(call, holds): Relation| {
            let expected = move |[x, y, _]: [u64; 3]| Some(holds(ty.float(x), ty.float(y)).into());
            Check::exact(call.to_owned(), INTEGERS[4], expected)
        };
        run_checks(ty, &relations.map(check), &special_rows(ty));
    }
}

#[test]
fn common_functions_are_close() {
    for (ty, format) in FORMATS {
        let tolerance = 8.0 * format.ulp(8.0);
        let checks = [
            close(ty, "clamp(x, min(y, z), max(y, z))".into(), |[x, y, z]| {
                (x.clamp(y.min(z), y.max(z)), 0.0)
            }),
            close(ty, "mix(x, y, fabs(z) / 8)".into(), move |[x, y, z]| {
                (x + (y - x) * z.abs() / 8.0, tolerance)
            }),
            close(ty, "smoothstep(-fabs(y), fabs(z), x)".into(), move |[x, y, z]| {
                let t = ((x + y.abs()) / (z.abs() + y.abs())).clamp(0.0, 1.0);
                (t * t * (3.0 - 2.0 * t), tolerance / 8.0)
            }),
            close(ty, "mad(x, y, z)".into(), move |[x, y, z]| (x * y + z, 2.0 * tolerance)),
            close(ty, "dot((T4)(x, y, z, x), (T4)(y, z, z, x))".into(), move |[x, y, z]| {
                (x * y + y * z + z * z + x * x, 8.0 * tolerance)
            }),
            close(ty, "cross((T3)(x, y, z), (T3)(z, z, x)).y".into(), move |[x, _, z]| {
                (z * z - x * x, 3.0 * tolerance)
            }),
        ];
        run_checks(ty, &checks, &random_rows(ty, 0, 2));
    }
}

#[test]
fn lengths_and_directions_meet_their_bounds_at_every_scale() {
    let vectors = ["x", "(T2)(x, y)", "(T3)(x, y, z)", "(T4)(x, y, z, x)"];
    for (ty, format) in FORMATS {
        let mut checks = Vec::new();
        for (vector, lanes) in vectors.into_iter().zip(1..) {
            let n = lanes as f64;
            let [of_length, of_direction] = match format {
                Format::Half => [0.25 + 0.5 * n, 1.0 + n],
                Format::Float => [2.75 + 0.5 * n, 2.0 + n],
                Format::Double => [5.5 + n, 4.5 + n],
            };
            let length = move |[x, y, z]: [f64; 3]| {
                [x, y, z, x].into_iter().take(lanes).fold(0.0, f64::hypot)
            };
            let within = move |exact: f64, ulps: f64| (exact, ulps * format.ulp(exact));
            let first = if lanes == 1 { "" } else { ".x" };
            checks.extend([
                close(ty, format!("length({vector})"), move |row| within(length(row), of_length)),
                close(ty, format!("distance({vector} * (T)0.0, -{vector})"), move |row| {
                    within(length(row), of_length)
                }),
                close(ty, format!("normalize({vector}){first}"), move |row| {
                    within(row[0] / length(row), of_direction)
                }),
            ]);
        }
        let range = libm::ilogb(greatest(ty));
        run_checks(ty, &checks, &[random_rows(ty, range, 2), random_rows(ty, 0, range)].concat());
    }
}

#[test]
fn a_nan_spoils_every_lane_of_a_direction() {
    for (ty, _) in FORMATS {
        let expected =
            move |[x, y, _]: [u64; 3]| Some((ty.float(x).is_nan() || ty.float(y).is_nan()).into());
        let checks = ["any", "all"].map(|test| {
            Check::exact(format!("{test}(isnan(normalize((T2)(x, y))))"), INTEGERS[4], expected)
        });
        run_checks(ty, &checks, &special_rows(ty));
    }
}

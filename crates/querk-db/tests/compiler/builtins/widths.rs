//! A call on vectors gives in each lane what the call on scalars gives, which other tests check.

use super::{Check, DOUBLE, FLOAT, HALF, INTEGERS, Scalar, pairs, run_checks};

const WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];

// In a call, `#` is the lane count, `s` is a scalar, and `?` negates a vector but not a scalar.
const OF_INTEGERS: &str = "abs(x); abs_diff(x, y); add_sat(x, y); sub_sat(x, y); mad_sat(x, y, z); \
    hadd(x, y); rhadd(x, y); mul_hi(x, y); mad_hi(x, y, z); max(x, s); clamp(x, min(y, z), z); \
    clz(x); ctz(x); popcount(x); rotate(x, y); bitselect(x, y, z); select(x, y, y < z); \
    convert_char#_sat(x); convert_uint#_sat(x); as_int#(convert_float#_rtp(x))";
const OF_FLOATS: &str = "exp(x); (sincos(x, &t), t); fma(x, y, z); ldexp(x, convert_int#_sat(y)); \
    (remquo(x, y, &i), i); maxmag(x, y); bitselect(x, y, z); convert_half#(x); \
    ldexp(x, 3); ilogb(x); frexp(x, &i); (frexp(x, &i), i); fract(x, &t); \
    (modf(x, &t), t); round(x); sign(x); fmin(x, s); nextafter(x, y); step(s, x); ?isless(x, y); \
    ?signbit(x); select(x, y, y < z); convert_short#_sat_rte(x); convert_half#_rtn(x)";

/// Fills the lanes with the scalar operands in three orders, and compares each with its scalar call.
fn agreement(ty: Scalar, call: &str, width: usize, common: &str) -> Check {
    let (name, mask) = (ty.name, ty.unsigned_name());
    let rotations = [["x", "y", "z"], ["y", "z", "x"], ["z", "x", "y"]];
    let on_scalars = call.replace(['#', '?'], "").replace("y < z", &format!("({mask})(y < z)"));
    let on_vectors = call.replace('#', &width.to_string()).replace('?', "-");
    // The pattern has no short period, so that a mix-up of lanes or of quarters shows.
    let lanes: Vec<_> = (0..width).map(|lane| rotations[(lane + lane / 6) % 3]).collect();
    let evaluate = |suffix: &str, [x, y, z]: [String; 3], call: &str| {
        format!(
            "({{ {name}{suffix} first = {x}, second = {y}, third = {z};
                {name}{suffix} x = first, y = second, z = third, t;
                int{suffix} i;
                convert_{common}{suffix}({call}); }})"
        )
    };
    let vector = |nth: usize| {
        let operands: Vec<_> = lanes.iter().map(|lane| lane[nth]).collect();
        format!("({name}{width})({})", operands.join(", "))
    };
    let whole = evaluate(&width.to_string(), [0, 1, 2].map(vector), &on_vectors);
    let singles = rotations.map(|it| evaluate("", it.map(str::to_owned), &on_scalars));
    let expected: Vec<_> = lanes.iter().map(|lane| format!("of_{}", lane[0])).collect();
    let expression = format!(
        "({{ T s = x;
            {common} of_x = {}, of_y = {}, of_z = {};
            {common}{width} whole = {whole}, parts = ({common}{width})({});
            all(whole == parts | whole != whole & parts != parts); }})",
        singles[0],
        singles[1],
        singles[2],
        expected.join(", "),
    );
    Check::exact(expression, INTEGERS[4], |_| Some(1))
}

/// Every call at every width would be slow, so each type has its own mix of them. Results are
/// compared as the type `common`.
fn check_lanes(types: &[Scalar], calls: &str, common: &str, samples: fn(Scalar) -> Vec<u64>) {
    for (nth, &ty) in types.iter().enumerate() {
        let calls = calls.split("; ").zip(WIDTHS.into_iter().cycle().skip(nth));
        let checks: Vec<_> =
            calls.map(|(call, width)| agreement(ty, call, width, common)).collect();
        run_checks(ty, &checks, &pairs(&samples(ty)));
    }
}

#[test]
fn integer_vectors_agree_with_scalars() {
    check_lanes(&INTEGERS, OF_INTEGERS, "long", Scalar::integer_samples);
}

#[test]
fn float_vectors_agree_with_scalars() {
    check_lanes(&[HALF, FLOAT, DOUBLE], OF_FLOATS, "double", |ty| {
        let sizes = [0.0, 0.001, 0.3, 0.5, 1.0, 2.5, 3.0, 7.7, 1000.0, 6e4, f64::INFINITY];
        sizes.into_iter().flat_map(|it| [it, -it]).map(|it| ty.float_bits(it)).collect()
    });
}

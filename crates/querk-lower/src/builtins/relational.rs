//! Comparisons, tests, selections and shuffles.

use querk_ir::{BinaryOp, Builder, Value, Values};

use super::Call;
use crate::arithmetic::{Arithmetic, least_normal};

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    if let Some(holds) = relation(b, call) {
        // True is 1 in a scalar, and -1 in a vector.
        return Some(b.resize(holds, call.result.scalar(), call.result.lanes() > 1));
    }
    Some(match (call.name, call.args) {
        ("select", &[otherwise, then, mask]) => {
            let is_scalar = call.result.lanes() == 1;
            let condition = if is_scalar { b.is_nonzero(mask) } else { b.has_sign(mask) };
            b.select(condition, then, otherwise)
        }
        ("bitselect", &[otherwise, then, mask]) => {
            let [otherwise, then, mask_bits] = [otherwise, then, mask].map(|it| b.bits_of(it));
            let differences = b.xor(otherwise, then);
            let flips = b.and(differences, mask_bits);
            let bits = b.xor(otherwise, flips);
            b.cast_like(mask, bits)
        }
        ("shuffle" | "shuffle2", [sources @ .., mask]) => {
            let lanes: Values = sources.iter().flat_map(|&source| b.lanes(source)).collect();
            b.map_lanes(&[*mask], |b, index| match b.constant(index[0]) {
                Some(known) => lanes[known as usize % lanes.len()],
                None => choose_by_bits(b, index[0], &lanes),
            })
        }
        _ => return None,
    })
}

/// One of a power of two of choices. Each low bit of `index` halves them, which takes fewer
/// comparisons than trying every index.
fn choose_by_bits(b: &mut Builder, index: Value, choices: &[Value]) -> Value {
    if let [only] = choices {
        return *only;
    }
    let half = choices.len() / 2;
    let [lower, upper] =
        [&choices[..half], &choices[half..]].map(|it| choose_by_bits(b, index, it));
    let bit = b.binary_const(BinaryOp::And, index, half as u64);
    let is_upper = b.is_nonzero(bit);
    b.select(is_upper, upper, lower)
}

/// One bool for each lane of the result.
fn relation(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    Some(match (call.name, call.args) {
        ("isequal", &[x, y]) => b.feq(x, y),
        ("isnotequal", &[x, y]) => b.fne(x, y),
        ("isless", &[x, y]) | ("isgreater", &[y, x]) => b.flt(x, y),
        ("islessequal", &[x, y]) | ("isgreaterequal", &[y, x]) => b.fle(x, y),
        ("islessgreater", &[x, y]) => {
            let (is_less, is_greater) = (b.flt(x, y), b.flt(y, x));
            b.or(is_less, is_greater)
        }
        ("isordered" | "isunordered", &[x, y]) => {
            let (x_is_nan, y_is_nan) = (b.is_nan(x), b.is_nan(y));
            let has_nan = b.or(x_is_nan, y_is_nan);
            if call.name == "isordered" { b.not(has_nan) } else { has_nan }
        }
        ("isnan", &[x]) => b.is_nan(x),
        ("isinf", &[x]) => b.is_infinite(x),
        ("isfinite", &[x]) => is_finite(b, x),
        ("isnormal", &[x]) => {
            let least = b.float_like(x, least_normal(b.ty(x).scalar()));
            let magnitude = b.fabs(x);
            let (is_large_enough, is_finite) = (b.fle(least, magnitude), is_finite(b, x));
            b.and(is_large_enough, is_finite)
        }
        ("signbit", &[x]) => b.has_sign(x),
        ("any" | "all", &[x]) => {
            let signs = b.has_sign(x);
            b.reduce(if call.name == "any" { BinaryOp::Or } else { BinaryOp::And }, signs)
        }
        _ => return None,
    })
}

fn is_finite(b: &mut Builder, x: Value) -> Value {
    let (magnitude, infinity) = (b.fabs(x), b.float_like(x, f64::INFINITY));
    b.flt(magnitude, infinity)
}

use super::{Check, INTEGERS, Scalar, pairs, run_checks};

/// Gives the exact result, which is then cut to the width of the type.
type Reference = fn(Scalar, [i128; 3]) -> i128;

/// The product of two `ulong`s may not fit, but its bits do.
fn high_half(ty: Scalar, x: i128, y: i128) -> i128 {
    x.wrapping_mul(y) >> ty.bits
}

fn bits(ty: Scalar, x: i128) -> u64 {
    x as u64 & ty.mask()
}

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(x)", |_, [x, ..]| x.abs()),
    ("abs_diff(x, y)", |_, [x, y, _]| (x - y).abs()),
    ("add_sat(x, y)", |ty, [x, y, _]| ty.saturate(x + y)),
    ("sub_sat(x, y)", |ty, [x, y, _]| ty.saturate(x - y)),
    ("mad_sat(x, y, z)", |ty, [x, y, z]| ty.saturate(x.saturating_mul(y).saturating_add(z))),
    ("hadd(x, y)", |_, [x, y, _]| (x + y) >> 1),
    ("rhadd(x, y)", |_, [x, y, _]| (x + y + 1) >> 1),
    ("mul_hi(x, y)", |ty, [x, y, _]| high_half(ty, x, y)),
    ("mad_hi(x, y, z)", |ty, [x, y, z]| high_half(ty, x, y) + z),
    ("clamp(x, min(y, z), max(y, z))", |_, [x, y, z]| x.clamp(y.min(z), y.max(z))),
    ("clz(x)", |ty, [x, ..]| (bits(ty, x).leading_zeros() + ty.bits - 64).into()),
    ("popcount(x)", |ty, [x, ..]| bits(ty, x).count_ones().into()),
    ("rotate(x, y)", |ty, [x, y, _]| {
        let shifted = i128::from(bits(ty, x)) << y.rem_euclid(ty.bits.into());
        shifted | shifted >> ty.bits
    }),
    ("bitselect(x, y, z)", |_, [x, y, z]| x & !z | y & z),
    ("select(x, y, z)", |_, [x, y, z]| if z != 0 { y } else { x }),
];

#[test]
fn integer_functions_are_exact() {
    for ty in INTEGERS {
        let check = |&(expression, reference): &(&str, Reference)| {
            let expected = move |row: [u64; 3]| reference(ty, row.map(|it| ty.integer(it))) as u64;
            Check::exact(expression.to_owned(), ty, move |row| Some(expected(row)))
        };
        let checks: Vec<_> = FUNCTIONS.iter().map(check).collect();
        run_checks(ty, &checks, &pairs(&ty.integer_samples()));
    }
}

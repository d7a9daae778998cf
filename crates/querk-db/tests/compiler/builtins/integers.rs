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
    ("ctz(x)", |ty, [x, ..]| x.trailing_zeros().min(ty.bits).into()),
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

#[test]
fn halves_are_joined_and_short_factors_multiplied() {
    let [.., int, uint, long, ulong] = INTEGERS;
    for (ty, wide) in [(int, long), (uint, ulong)] {
        let short = move |bits| ty.integer(bits) >> 8;
        let checks = [
            Check::exact("upsample(x, (uint)y)".into(), wide, |[x, y, _]| Some(x << 32 | y)),
            Check::exact("mad24(x >> 8, y >> 8, z)".into(), ty, move |[x, y, z]| {
                Some((short(x) * short(y) + i128::from(z)) as u64)
            }),
        ];
        run_checks(ty, &checks, &pairs(&ty.integer_samples()));
    }
}

/// Treats the words `x` and `y` as vectors of the two types, and `z` as the sum so far.
fn dot_check(call: String, elements: [Scalar; 2], result: Scalar) -> Check {
    let (accumulates, saturates) = (call.contains("_acc"), call.contains("_sat"));
    let call = if accumulates { format!("{call}, ({})z)", result.name) } else { call + ")" };
    Check::exact(call, result, move |[x, y, z]| {
        let lane = |ty: Scalar, word: u64, shift| ty.integer(word >> shift & ty.mask());
        let shifts = (0..32).step_by(elements[0].bits as usize);
        let products = shifts.map(|at| lane(elements[0], x, at) * lane(elements[1], y, at));
        let sum = products.sum::<i128>() + if accumulates { result.integer(z) } else { 0 };
        Some(if saturates { result.saturate(sum) } else { sum } as u64)
    })
}

#[test]
fn dot_products_mind_their_signs_and_saturate() {
    let [char, uchar, short, ushort, int, uint, ..] = INTEGERS;
    let mut checks = Vec::new();
    let mut on_vectors = |name: &str, [left, right]: [Scalar; 2], result| {
        let lanes = 32 / left.bits;
        let call = format!("{name}(as_{}{lanes}(x), as_{}{lanes}(y)", left.name, right.name);
        checks.push(dot_check(call, [left, right], result));
    };
    let mixes = [
        ("uu", [uchar, uchar], uint),
        ("ss", [char, char], int),
        ("us", [uchar, char], int),
        ("su", [char, uchar], int),
    ];
    let mut packed = Vec::new();
    for (signs, elements, result) in mixes {
        for name in ["dot", "dot_acc_sat"] {
            on_vectors(name, elements, result);
            let call = format!("{name}_4x8packed_{signs}_{}(x, y", result.name);
            packed.push(dot_check(call, elements, result));
        }
    }
    for name in ["arm_dot", "arm_dot_acc", "arm_dot_acc_sat"] {
        on_vectors(name, [char; 2], int);
        on_vectors(name, [uchar; 2], uint);
    }
    on_vectors("arm_dot_acc", [short; 2], int);
    on_vectors("arm_dot_acc", [ushort; 2], uint);
    checks.extend(packed);
    run_checks(uint, &checks, &pairs(&uint.integer_samples()));
}

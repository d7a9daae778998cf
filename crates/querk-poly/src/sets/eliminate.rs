//! The steps that take a variable out of a system. `None` stands for overflow or no fuel.

use num_integer::gcd;

use super::{Affine, Fuel, Row};

/// Whether `first`'s coefficients are `sign` times `second`'s.
fn is_parallel(first: &Affine, second: &Affine, sign: i64) -> bool {
    let width = first.coefficients.len().max(second.coefficients.len());
    (0..width).all(|at| first.coefficient(at) == sign * second.coefficient(at))
}

/// Tightens each row and merges parallel ones. Returns `false` on a contradiction.
pub(super) fn normalize(rows: &mut Vec<Row>) -> bool {
    let mut kept: Vec<Row> = Vec::with_capacity(rows.len());
    'rows: for mut row in rows.drain(..) {
        let Row { expression, is_equality } = &mut row;
        let divisor = expression.terms().fold(0, |divisor, (_, times)| gcd(divisor, times));
        match (divisor, *is_equality, expression.constant) {
            (0, true, 0) | (0, false, 0..) => continue,
            (0, ..) => return false,
            (1, ..) => {}
            (_, true, constant) if constant % divisor != 0 => return false,
            _ => {
                expression.coefficients.iter_mut().for_each(|times| *times /= divisor);
                expression.constant = expression.constant.div_euclid(divisor);
            }
        }
        for known in kept.iter_mut().filter(|known| !known.is_equality && !row.is_equality) {
            let (old, new) = (known.expression.constant, row.expression.constant);
            if is_parallel(&known.expression, &row.expression, 1) {
                known.expression.constant = old.min(new);
                continue 'rows;
            }
            if old <= -new && is_parallel(&known.expression, &row.expression, -1) {
                if old < -new {
                    return false;
                }
                known.is_equality = true;
                continue 'rows;
            }
        }
        kept.push(row);
    }
    *rows = kept;
    true
}

/// Replaces `variable` by `value`, which may mention it.
pub(super) fn substitute(rows: &mut [Row], variable: usize, value: &Affine) -> Option<()> {
    for Row { expression, .. } in rows {
        let times = expression.coefficient(variable);
        if times != 0 {
            expression.set(variable, 0);
            *expression = expression.combined(1, value, times)?;
        }
    }
    Some(())
}

/// A value for `variable` that solves the equality if its coefficient is a unit. Otherwise a
/// change of variable that leaves the other coefficients smaller than it, as in Euclid's algorithm.
pub(super) fn reduction(equality: &Affine, variable: usize) -> Affine {
    let own = equality.coefficient(variable);
    let mut value = Affine {
        coefficients: equality.coefficients.iter().map(|times| -(times / own)).collect(),
        constant: -(equality.constant / own),
    };
    value.set(variable, i64::from(own.abs() != 1));
    value
}

/// The variable that is cheapest to eliminate from inequalities, and whether its shadow is exact.
pub(super) fn cheapest(rows: &[Row], may_go: impl Fn(usize) -> bool) -> Option<(usize, bool)> {
    let width = rows.iter().map(|row| row.expression.coefficients.len()).max()?;
    let costs = (0..width).filter(|&variable| may_go(variable)).filter_map(|variable| {
        let (mut counts, mut largest) = ([0, 0], [0, 0]);
        for times in rows.iter().map(|row| row.expression.coefficient(variable)) {
            let side = usize::from(times < 0);
            counts[side] += usize::from(times != 0);
            largest[side] = times.abs().max(largest[side]);
        }
        let inexactness = largest[0].min(largest[1]).max(1);
        (counts != [0, 0]).then_some((inexactness, counts[0] * counts[1], variable))
    });
    costs.min().map(|(inexactness, _, variable)| (variable, inexactness == 1))
}

/// Fourier-Motzkin elimination. Over each point of the dark shadow there is surely an integer.
pub(super) fn shadow(
    rows: &[Row],
    variable: usize,
    is_dark: bool,
    fuel: &mut Fuel,
) -> Option<Vec<Row>> {
    let with_sign = |sign: i64| {
        rows.iter().filter(move |row| row.expression.coefficient(variable).signum() == sign)
    };
    let mut result: Vec<Row> = with_sign(0).cloned().collect();
    for Row { expression: lower, .. } in with_sign(1) {
        for Row { expression: upper, .. } in with_sign(-1) {
            fuel.spend(1 + result.len() / 8)?;
            let (below, above) = (lower.coefficient(variable), -upper.coefficient(variable));
            let mut expression = lower.combined(above, upper, below)?;
            if is_dark {
                let slack = Affine::new(&[], (below - 1).checked_mul(above - 1)?);
                expression = expression.combined(1, &slack, -1)?;
            }
            result.push(Row { expression, is_equality: false });
        }
    }
    Some(result)
}

/// Also says whether the result is exact.
pub(super) fn project(
    mut rows: Vec<Row>,
    keeps: &dyn Fn(usize) -> bool,
    fuel: &mut Fuel,
) -> Option<(Vec<Row>, bool)> {
    let mut is_exact = true;
    loop {
        fuel.spend(rows.len())?;
        if !normalize(&mut rows) {
            return Some((
                vec![Row { expression: Affine::new(&[], -1), is_equality: false }],
                true,
            ));
        }
        let equalities = rows.iter().enumerate().filter(|(_, row)| row.is_equality);
        let pivots = equalities.flat_map(|(at, row)| {
            let terms = row.expression.terms().filter(|&(variable, _)| !keeps(variable));
            terms.map(move |(variable, times)| (times.abs(), at, variable))
        });
        if let Some((size, at, variable)) = pivots.min() {
            // Only divisibility by `size` is lost.
            is_exact &= size == 1;
            let pivot = rows.swap_remove(at).expression;
            for Row { expression, .. } in &mut rows {
                let times = expression.coefficient(variable) * pivot.coefficient(variable).signum();
                *expression = expression.combined(size, &pivot, -times)?;
            }
        } else if let Some((variable, exactly)) = cheapest(&rows, |variable| !keeps(variable)) {
            is_exact &= exactly;
            rows = shadow(&rows, variable, false, fuel)?;
        } else {
            return Some((rows, is_exact));
        }
    }
}

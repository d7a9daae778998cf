//! The search for a member.

use super::eliminate::{cheapest, normalize, reduction, shadow, substitute};
use super::{Affine, Fuel, Row};

type IntegerPoint = Vec<i64>;

/// `None` if it is unknown, and `Some(None)` if there is no point.
pub(super) fn solve(
    mut rows: Vec<Row>,
    width: usize,
    fuel: &mut Fuel,
) -> Option<Option<IntegerPoint>> {
    fuel.spend(1 + rows.len())?;
    if !normalize(&mut rows) {
        return Some(None);
    }
    let equalities = rows.iter().enumerate().filter(|(_, row)| row.is_equality);
    let pivots = equalities.flat_map(|(at, row)| {
        row.expression.terms().map(move |(variable, times)| (times.abs(), at, variable))
    });
    if let Some((_, at, variable)) = pivots.min() {
        let value = reduction(&rows[at].expression, variable);
        substitute(&mut rows, variable, &value)?;
        let Some(mut point) = solve(rows, width, fuel)? else { return Some(None) };
        point[variable] = value.at(&point)?;
        return Some(Some(point));
    }
    let Some((variable, is_exact)) = cheapest(&rows, |_| true) else {
        return Some(Some(vec![0; width]));
    };
    let Some(point) = solve(shadow(&rows, variable, false, fuel)?, width, fuel)? else {
        return Some(None);
    };
    let lifted = lift(&rows, variable, point)?;
    if lifted.is_some() || is_exact {
        return lifted.map(Some);
    }
    match solve(shadow(&rows, variable, true, fuel)?, width, fuel)? {
        Some(point) => lift(&rows, variable, point)?.map(Some),
        None => splinters(&rows, variable, width, fuel),
    }
}

/// A point that is outside the dark shadow lies close to one of the lower bounds.
fn splinters(
    rows: &[Row],
    variable: usize,
    width: usize,
    fuel: &mut Fuel,
) -> Option<Option<IntegerPoint>> {
    let largest = rows.iter().map(|row| -row.expression.coefficient(variable)).max()?;
    for Row { expression: lower, .. } in rows {
        let times = lower.coefficient(variable);
        if times <= 0 {
            continue;
        }
        for gap in 0..=(largest.checked_mul(times)? - largest - times).div_euclid(largest) {
            let expression = lower.combined(1, &Affine::new(&[], gap), -1)?;
            let mut narrowed = rows.to_vec();
            narrowed.push(Row { expression, is_equality: true });
            if let Some(point) = solve(narrowed, width, fuel)? {
                return Some(Some(point));
            }
        }
    }
    Some(None)
}

/// Gives `variable` the allowed value that is nearest to zero, if there is one.
fn lift(rows: &[Row], variable: usize, mut point: IntegerPoint) -> Option<Option<IntegerPoint>> {
    point[variable] = 0;
    let (least, greatest) = bounds(rows, variable, &point)?;
    let (least, greatest) = (least.unwrap_or(i64::MIN), greatest.unwrap_or(i64::MAX));
    Some((least <= greatest).then(|| {
        point[variable] = 0.clamp(least, greatest);
        point
    }))
}

/// The bounds on `variable`, which is zero in `point`, where the others are as there.
pub(super) fn bounds(
    rows: &[Row],
    variable: usize,
    point: &[i64],
) -> Option<(Option<i64>, Option<i64>)> {
    let (mut least, mut greatest) = (None, None::<i64>);
    for Row { expression, is_equality } in rows {
        let times = expression.coefficient(variable);
        for sign in [1, -1].into_iter().take(1 + usize::from(*is_equality)).filter(|_| times != 0) {
            let limit = expression.at(point)?.checked_mul(sign)?.div_euclid(times.abs());
            if times * sign > 0 {
                least = least.max(Some(limit.checked_neg()?));
            } else {
                greatest = Some(greatest.map_or(limit, |known| known.min(limit)));
            }
        }
    }
    Some((least, greatest))
}

//! The conditions under which a statement runs.

use crate::{Polynomial, Var};

/// A union with more cases is approximated, since each condition can double them and the solver
/// runs on each.
const MAX_CASES: usize = 8;

/// `expression = 0`, or `expression >= 0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub expression: Polynomial,
    pub is_equality: bool,
}

impl Constraint {
    pub fn holds(&self, value_of: &dyn Fn(Var) -> Option<i64>) -> Option<bool> {
        let value = self.expression.evaluate(value_of)?;
        Some(if self.is_equality { value == 0 } else { value >= 0 })
    }
}

/// A union of conjunctions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domain {
    pub cases: Vec<Vec<Constraint>>,
    /// Otherwise it may hold points at which the statement does not run.
    pub is_exact: bool,
}

impl Domain {
    pub fn constant(holds: bool) -> Domain {
        Domain { cases: if holds { vec![Vec::new()] } else { Vec::new() }, is_exact: true }
    }

    pub fn unknown() -> Domain {
        Domain::constant(true).approximate()
    }

    /// `None` stands for an expression that overflowed.
    pub fn non_negative(expression: Option<Polynomial>) -> Domain {
        Domain::single(expression, false)
    }

    pub fn zero(expression: Option<Polynomial>) -> Domain {
        Domain::single(expression, true)
    }

    /// `left + gap <= right`
    pub fn ordered(left: &Polynomial, gap: i64, right: &Polynomial) -> Domain {
        Domain::non_negative(right.plus(left, -1).and_then(|it| it.shifted(-gap)))
    }

    fn single(expression: Option<Polynomial>, is_equality: bool) -> Domain {
        let Some(expression) = expression else { return Domain::unknown() };
        let constraint = Constraint { expression, is_equality };
        match constraint.holds(&|_| None) {
            Some(holds) => Domain::constant(holds),
            None => Domain { cases: vec![vec![constraint]], is_exact: true },
        }
    }

    pub fn approximate(self) -> Domain {
        Domain { is_exact: false, ..self }
    }

    pub fn and(&self, other: &Domain) -> Domain {
        if self.cases.len() * other.cases.len() > MAX_CASES {
            return self.clone().approximate();
        }
        let both = |own: &Vec<Constraint>, others: &Vec<Constraint>| {
            own.iter().chain(others.iter().filter(|it| !own.contains(it))).cloned().collect()
        };
        let cases = self.cases.iter().flat_map(|own| other.cases.iter().map(|it| both(own, it)));
        Domain { cases: cases.collect(), is_exact: self.is_exact && other.is_exact }
    }

    /// `None` if there would be too many cases.
    pub fn or(&self, other: &Domain) -> Option<Domain> {
        let new = other.cases.iter().filter(|case| !self.cases.contains(case));
        let cases: Vec<_> = self.cases.iter().chain(new).cloned().collect();
        let is_exact = self.is_exact && other.is_exact;
        (cases.len() <= MAX_CASES).then_some(Domain { cases, is_exact })
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Polynomial> {
        self.cases.iter().flatten().map(|constraint| &constraint.expression)
    }

    pub fn contains(&self, value_of: &dyn Fn(Var) -> Option<i64>) -> Option<bool> {
        self.cases.iter().try_fold(false, |found, case| {
            Some(found | case.iter().try_fold(true, |all, it| Some(all & it.holds(value_of)?))?)
        })
    }
}

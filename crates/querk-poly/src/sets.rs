//! Sets of integer points that satisfy affine constraints.
//!
//! "Empty" is always a proof and a witness is always a member. Overflow, or the end of the fuel,
//! gives "unknown". The method is the Omega test (Pugh, 1991).

mod eliminate;
mod solve;

use std::fmt;

use smallvec::SmallVec;

/// A budget of steps, so that results are the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fuel(pub usize);

impl Fuel {
    /// `None`, and empty from then on, if there is not that much.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }
}

/// A constant, and a multiple of each variable. Variables are numbered from zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    /// Those past the end are zero.
    coefficients: SmallVec<[i64; 12]>,
    pub constant: i64,
}

impl Affine {
    pub fn new(terms: &[(usize, i64)], constant: i64) -> Affine {
        let mut affine = Affine { coefficients: SmallVec::new(), constant };
        terms.iter().for_each(|&(variable, coefficient)| affine.set(variable, coefficient));
        affine
    }

    pub fn coefficient(&self, variable: usize) -> i64 {
        self.coefficients.get(variable).copied().unwrap_or(0)
    }

    pub fn set(&mut self, variable: usize, coefficient: i64) {
        if self.coefficients.len() <= variable {
            self.coefficients.resize(variable + 1, 0);
        }
        self.coefficients[variable] = coefficient;
    }

    /// The variables that it mentions, with their coefficients.
    pub fn terms(&self) -> impl Iterator<Item = (usize, i64)> {
        self.coefficients.iter().copied().enumerate().filter(|&(_, coefficient)| coefficient != 0)
    }

    /// `self * own + other * others`, or `None` on overflow.
    pub fn combined(&self, own: i64, other: &Affine, others: i64) -> Option<Affine> {
        // `i64::MIN` is left out, so that every number can be negated.
        let sum = |a: i64, b: i64| {
            a.checked_mul(own)?.checked_add(b.checked_mul(others)?).filter(|&sum| sum != i64::MIN)
        };
        let width = self.coefficients.len().max(other.coefficients.len());
        let coefficients = (0..width).map(|at| sum(self.coefficient(at), other.coefficient(at)));
        Some(Affine {
            coefficients: coefficients.collect::<Option<_>>()?,
            constant: sum(self.constant, other.constant)?,
        })
    }

    pub fn at(&self, point: &[i64]) -> Option<i64> {
        self.terms().try_fold(self.constant, |sum, (variable, coefficient)| {
            sum.checked_add(coefficient.checked_mul(point[variable])?)
        })
    }
}

/// `expression = 0`, or `expression >= 0`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Row {
    expression: Affine,
    is_equality: bool,
}

/// The points that satisfy all of its constraints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Set {
    variables: usize,
    rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Solution {
    Empty,
    /// A member, with a value for each variable. Values near zero are preferred.
    Witness(Vec<i64>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Projection {
    /// It has the same variables, but does not constrain those that were projected out.
    pub set: Set,
    /// Otherwise it holds more points than the projection.
    pub is_exact: bool,
}

impl Set {
    pub fn universe(variables: usize) -> Set {
        Set { variables, rows: Vec::new() }
    }

    pub fn add_variable(&mut self) -> usize {
        self.variables += 1;
        self.variables - 1
    }

    pub fn require_zero(&mut self, expression: Affine) {
        self.rows.push(Row { expression, is_equality: true });
    }

    pub fn require_non_negative(&mut self, expression: Affine) {
        self.rows.push(Row { expression, is_equality: false });
    }

    /// Two new variables: the quotient, rounded down, and the remainder. `divisor` is positive.
    pub fn divide(&mut self, mut dividend: Affine, divisor: i64) -> (usize, usize) {
        let (quotient, remainder) = (self.add_variable(), self.add_variable());
        dividend.set(quotient, -divisor);
        dividend.set(remainder, -1);
        self.require_zero(dividend);
        self.require_non_negative(Affine::new(&[(remainder, 1)], 0));
        self.require_non_negative(Affine::new(&[(remainder, -1)], divisor - 1));
        (quotient, remainder)
    }

    /// `None` on overflow.
    pub fn contains(&self, point: &[i64]) -> Option<bool> {
        self.rows.iter().try_fold(true, |holds, row| {
            let value = row.expression.at(point)?;
            Some(holds && if row.is_equality { value == 0 } else { value >= 0 })
        })
    }

    fn checked_rows(&self) -> Option<Vec<Row>> {
        let can_be_negated = |row: &Row| {
            row.expression.constant != i64::MIN && !row.expression.coefficients.contains(&i64::MIN)
        };
        self.rows.iter().all(can_be_negated).then(|| self.rows.clone())
    }

    pub fn solve(&self, fuel: &mut Fuel) -> Solution {
        match self.checked_rows().and_then(|rows| solve::solve(rows, self.variables, fuel)) {
            Some(None) => Solution::Empty,
            Some(Some(point)) if self.contains(&point) == Some(true) => Solution::Witness(point),
            _ => Solution::Unknown,
        }
    }

    /// Projects out the variables that are not kept. `None` on overflow or without fuel.
    pub fn project(&self, keeps: impl Fn(usize) -> bool, fuel: &mut Fuel) -> Option<Projection> {
        let (rows, is_exact) = eliminate::project(self.checked_rows()?, &keeps, fuel)?;
        Some(Projection { set: Set { variables: self.variables, rows }, is_exact })
    }

    /// The least and greatest values that constraints on `variable` alone allow.
    pub fn bounds(&self, variable: usize) -> (Option<i64>, Option<i64>) {
        let is_own = |row: &&Row| row.expression.terms().all(|(other, _)| other == variable);
        let own: Vec<Row> = self.rows.iter().filter(is_own).cloned().collect();
        solve::bounds(&own, variable, &vec![0; self.variables]).unwrap_or_default()
    }
}

/// In isl's notation.
impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |variable: usize| format!("x{variable}");
        let constraints = self.rows.iter().map(|Row { expression, is_equality }| {
            let terms = expression.terms().map(|(variable, times)| (name(variable), times));
            let relation = if *is_equality { "=" } else { ">=" };
            format!("{} {relation} 0", crate::isl::sum(terms, expression.constant))
        });
        let variables: Vec<String> = (0..self.variables).map(name).collect();
        let constraints = constraints.collect::<Vec<_>>().join(" and ");
        let separator = if constraints.is_empty() { "" } else { " : " };
        write!(f, "{{ [{}]{separator}{constraints} }}", variables.join(", "))
    }
}

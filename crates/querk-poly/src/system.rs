//! Questions about one or two instances of a part's statements, put to the solver.

use querk_analysis::Range;

use crate::sets::{Affine, Fuel, Set, Solution};
use crate::{Domain, ModelVariable, Monomial, Polynomial, Scop, Var};

/// Larger bounds say nothing useful, and would make the solver's arithmetic overflow.
const MAX_BOUND: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    First,
    Second,
}

/// `expression = 0` if the flag is set, and otherwise `expression >= 0`.
type Conjunction = Vec<(Affine, bool)>;

/// Constraints over two copies of a part's variables.
///
/// A product is one unknown, whatever its factors are. So "empty" is a proof, but a witness that
/// involves products or data must be checked by evaluation.
#[derive(Clone)]
pub struct System<'a> {
    scop: &'a Scop,
    is_own: &'a dyn Fn(&ModelVariable) -> bool,
    columns: Vec<(Side, Monomial)>,
    set: Set,
    /// From each, one case must hold.
    choices: Vec<Vec<Conjunction>>,
}

impl<'a> System<'a> {
    /// Each side has its own copy of the variables that pass `is_own`, and they share the others.
    pub fn new(scop: &'a Scop, is_own: &'a dyn Fn(&ModelVariable) -> bool) -> System<'a> {
        System { scop, is_own, columns: Vec::new(), set: Set::default(), choices: Vec::new() }
    }

    /// The position of a variable or a product in a witness.
    pub fn column(&mut self, side: Side, monomial: &[Var]) -> usize {
        let is_own = monomial.iter().any(|&variable| self.scop.depends(variable, self.is_own));
        let key = (if is_own { side } else { Side::First }, Monomial::from(monomial));
        if let Some(known) = self.columns.iter().position(|column| *column == key) {
            return known;
        }
        self.columns.push(key);
        let column = self.set.add_variable();
        if let &[variable] = monomial {
            self.define(side, variable);
        }
        column
    }

    fn define(&mut self, side: Side, variable: Var) {
        let own = Polynomial::from(variable);
        let equals = |other: &Polynomial| Domain::zero(own.plus(other, -1));
        let chosen = |a, b, first_if: Domain, second_if: Domain| {
            equals(a).and(&first_if).or(&equals(b).and(&second_if))
        };
        let definition = match self.scop.variable(variable) {
            ModelVariable::WorkItem(..) => Some(Domain::non_negative(Some(own.clone()))),
            ModelVariable::Parameter(_, range) | ModelVariable::Changing(_, range) => {
                Some(within(&own, *range))
            }
            ModelVariable::Sum(sum) => Some(equals(sum)),
            ModelVariable::Floor(dividend, divisor) => dividend
                .plus(&own, -divisor)
                .map(|remainder| within(&remainder, Range { min: 0, max: divisor - 1 })),
            ModelVariable::Min(a, b) => {
                chosen(a, b, Domain::ordered(a, 0, b), Domain::ordered(b, 1, a))
            }
            ModelVariable::Max(a, b) => {
                chosen(a, b, Domain::ordered(b, 0, a), Domain::ordered(a, 1, b))
            }
            ModelVariable::Iteration(_) | ModelVariable::Data(_) => None,
        };
        definition.iter().for_each(|definition| self.require(side, definition));
    }

    pub fn affine(&mut self, side: Side, expression: &Polynomial) -> Affine {
        let mut affine = Affine::new(&[], expression.coefficient(&[]));
        for (monomial, times) in expression.terms().iter().filter(|(it, _)| !it.is_empty()) {
            affine.set(self.column(side, monomial), *times);
        }
        affine
    }

    pub fn require(&mut self, side: Side, domain: &Domain) {
        let mut cases = Vec::new();
        for case in &domain.cases {
            let rows = case.iter().map(|it| (self.affine(side, &it.expression), it.is_equality));
            cases.push(rows.collect());
        }
        match <[Conjunction; 1]>::try_from(cases) {
            Ok([only]) => add(&mut self.set, &only),
            Err(cases) => self.choices.push(cases),
        }
    }

    /// Requires `least <= second - first <= most`, each expression on its own side.
    pub fn require_gap(
        &mut self,
        first: &Polynomial,
        second: &Polynomial,
        least: Option<i64>,
        most: Option<i64>,
    ) {
        let (first, second) = (self.affine(Side::First, first), self.affine(Side::Second, second));
        for (limit, sign) in [(least, 1), (most, -1)] {
            let beyond = |limit: i64| {
                second.combined(sign, &first, -sign)?.combined(1, &Affine::new(&[], limit), -sign)
            };
            // Leaving out what overflows only makes the set larger.
            if let Some(row) = limit.and_then(beyond) {
                self.set.require_non_negative(row);
            }
        }
    }

    /// Tells the solver what follows from `second - first` being a multiple of `unit`, which both
    /// sides share: that it is zero, or else at least `unit` away from zero.
    pub fn require_multiple(&mut self, first: &Polynomial, second: &Polynomial, unit: &Polynomial) {
        let (first, second) = (self.affine(Side::First, first), self.affine(Side::Second, second));
        let unit = self.affine(Side::First, unit);
        let cases = second.combined(1, &first, -1).and_then(|gap| {
            let [above, below] = [1, -1].map(|sign| gap.combined(sign, &unit, -1));
            Some(vec![vec![(gap, true)], vec![(above?, false)], vec![(below?, false)]])
        });
        self.choices.extend(cases);
    }

    pub fn solve(&self, fuel: &mut Fuel) -> Solution {
        search(&self.set, &self.choices, fuel)
    }

    /// Whether it is proven to be.
    pub fn is_empty(&self, fuel: &mut Fuel) -> bool {
        self.solve(fuel) == Solution::Empty
    }

    /// Bounds on `second - first`, which may be wider than need be.
    pub fn gap(&mut self, first: Var, second: Var, fuel: &mut Fuel) -> (Option<i64>, Option<i64>) {
        let columns = [self.column(Side::First, &[first]), self.column(Side::Second, &[second])];
        let mut set = self.set.clone();
        let gap = set.add_variable();
        set.require_zero(Affine::new(&[(columns[0], -1), (columns[1], 1), (gap, -1)], 0));
        let projection = set.project(|variable| variable == gap, fuel);
        projection.map(|projection| projection.set.bounds(gap)).unwrap_or_default()
    }
}

/// The constraints of a range, but for those that are too wide to matter.
pub(crate) fn within(expression: &Polynomial, range: Range) -> Domain {
    let limit = |bound: i64, sign: i64| match bound.unsigned_abs() <= MAX_BOUND {
        true => Domain::non_negative(expression.shifted(-bound).and_then(|it| it.scaled(sign))),
        false => Domain::constant(true),
    };
    limit(range.min, 1).and(&limit(range.max, -1))
}

fn add(set: &mut Set, case: &Conjunction) {
    for (expression, is_equality) in case.iter().cloned() {
        if is_equality {
            set.require_zero(expression)
        } else {
            set.require_non_negative(expression)
        }
    }
}

fn search(set: &Set, choices: &[Vec<Conjunction>], fuel: &mut Fuel) -> Solution {
    let solution = set.solve(fuel);
    let (Solution::Witness(_), Some((cases, rest))) = (&solution, choices.split_first()) else {
        return solution;
    };
    let mut result = Solution::Empty;
    for case in cases {
        let mut narrowed = set.clone();
        add(&mut narrowed, case);
        match search(&narrowed, rest, fuel) {
            Solution::Empty => {}
            Solution::Unknown => result = Solution::Unknown,
            witness => return witness,
        }
    }
    result
}

//! Which instances of two accesses, in one work-item, may touch the same bytes.
//!
//! A scalar is an SSA value, so it has only flow dependences, and no loop carries one unless it
//! is that loop's parameter.

use querk_analysis::FunctionFacts;
use querk_ir::{Function, Value};

use crate::scop::fewer;
use crate::sets::Fuel;
use crate::{
    ArrayAccess, ModelVariable, Polynomial, Scop, Side, Statement, SubscriptBounds, System,
};

/// Whether a subscript may be taken to stay within its row. A transformation takes only proofs, and
/// a part from [`Scop::proven`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Proofs,
    Assumptions,
}

/// How the first instance's iteration of a loop stands to the second's, of the same or another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Earlier,
    Same,
    Later,
}

querk_ir::spelled_enum! {
    DependenceKind {
        Flow = "flow",
        Anti = "anti",
        Output = "output",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependence {
    pub kind: DependenceKind,
    /// Positions in [`Scop::statements`].
    pub source: usize,
    pub sink: usize,
    /// The array's base or the scalar, at each end. They differ if two pointers may alias.
    pub objects: [Value; 2],
    /// The depth of the loop that carries it; none if it stays within an iteration.
    pub carrier: Option<usize>,
    /// In iterations of that loop, if it is constant.
    pub distance: Option<i64>,
}

pub struct Conflicts<'a> {
    pub function: &'a Function,
    pub facts: &'a FunctionFacts,
    pub scop: &'a Scop,
    pub trust: Trust,
}

/// An access, with the statement that makes it.
pub type Instance<'a> = (&'a Statement, &'a ArrayAccess);

impl<'a> Conflicts<'a> {
    /// Whether one of the two writes, and they may be into one object.
    pub fn may_interfere(&self, first: &ArrayAccess, second: &ArrayAccess) -> bool {
        let [a, b] = [first, second].map(|access| self.scop.arrays[access.array].base);
        (first.is_write || second.is_write) && self.facts.memory.may_alias(self.function, a, b)
    }

    /// Whether two instances may conflict if each pair of loops is in the given order.
    pub fn may_conflict(
        &self,
        first: Instance<'_>,
        second: Instance<'_>,
        orders: &[(Value, Order, Value)],
        fuel: &mut Fuel,
    ) -> bool {
        self.may_interfere(first.1, second.1) && !self.system(first, second, orders).is_empty(fuel)
    }

    fn system(
        &self,
        (first_statement, first): Instance<'_>,
        (second_statement, second): Instance<'_>,
        orders: &[(Value, Order, Value)],
    ) -> System<'a> {
        let mut system = System::new(self.scop, &ModelVariable::changes);
        for &(a, order, b) in orders {
            let [a, b] = [a, b].map(|construct| Polynomial::from(self.scop.iteration(construct)));
            match order {
                Order::Earlier => system.require_gap(&a, &b, Some(1), None),
                Order::Same => system.require_gap(&a, &b, Some(0), Some(0)),
                Order::Later => system.require_gap(&a, &b, None, Some(-1)),
            }
        }
        system.require(Side::First, &first_statement.domain);
        system.require(Side::Second, &second_statement.domain);
        let exact_bits = fewer(first.exact_bits, second.exact_bits);
        if first.array != second.array
            || exact_bits.is_some_and(|bits| !self.survives_wrapping(first, second, bits))
        {
            return system;
        }
        system.require_gap(
            &first.offset,
            &second.offset,
            Some(1 - second.size),
            Some(first.size - 1),
        );
        let has_rows = exact_bits.is_none()
            && first.subscripts.len() > 1
            && (self.trust == Trust::Assumptions
                || first.layout.max(second.layout) == SubscriptBounds::Proven);
        for (a, b) in first.subscripts.iter().zip(&second.subscripts).filter(|_| has_rows) {
            system.require_gap(a, b, Some(0), Some(0));
        }
        system
    }

    /// Whether both start at one place and move by one element in each iteration of a loop. Though
    /// only the low bits of their offsets are known, they then meet only in like iterations,
    /// provided that the loop ends before those bits can come round again.
    fn survives_wrapping(
        &self,
        first: &ArrayAccess,
        second: &ArrayAccess,
        exact_bits: u32,
    ) -> bool {
        // A loop that only its counter's test can end has ended once the counter has had every value.
        let ends_in_time = |construct: Value, step: i64| {
            let test = self.facts.loops.get(construct).and_then(|info| info.test);
            test.filter(|test| test.is_only).is_some_and(|test| {
                let counter_bits = self.function.ty(test.counter.param).scalar().bits();
                step.unsigned_abs().is_power_of_two()
                    && counter_bits + step.trailing_zeros() <= exact_bits
            })
        };
        let walk = |access: &ArrayAccess| {
            let (moving, fixed): (Vec<_>, Vec<_>) =
                access.offset.terms().iter().cloned().partition(|(monomial, _)| {
                    monomial.iter().any(|&it| self.scop.depends(it, &ModelVariable::changes))
                });
            let [(monomial, step)] = &moving[..] else { return None };
            let is_counter = monomial.len() == 1
                && matches!(*self.scop.variable(monomial[0]), ModelVariable::Iteration(it) if ends_in_time(it, *step));
            (is_counter && step.abs() == access.size).then_some((fixed, *step))
        };
        walk(first).is_some_and(|first| Some(first) == walk(second))
    }

    /// Every dependence that is not disproven. `None` if the fuel runs out.
    pub fn dependences(&self, fuel: &mut Fuel) -> Option<Vec<Dependence>> {
        let mut found = Vec::new();
        for source in 0..self.scop.statements.len() {
            for sink in 0..self.scop.statements.len() {
                fuel.spend(1)?;
                let mut between = self.in_memory(source, sink, fuel)?;
                between.extend(self.in_scalars(source, sink));
                let start = found.len();
                for dependence in between {
                    if !found[start..].contains(&dependence) {
                        found.push(dependence);
                    }
                }
            }
        }
        Some(found)
    }

    fn common_loops(&self, source: usize, sink: usize) -> &'a [Value] {
        let [from, to] = [source, sink].map(|at| &self.scop.statements[at].loops);
        &from[..from.iter().zip(to).take_while(|(a, b)| a == b).count()]
    }

    fn in_memory(&self, source: usize, sink: usize, fuel: &mut Fuel) -> Option<Vec<Dependence>> {
        let [from, to] = [source, sink].map(|at| &self.scop.statements[at]);
        let common = self.common_loops(source, sink);
        let pairs = from.accesses.iter().flat_map(|a| to.accesses.iter().map(move |b| (a, b)));
        let mut found = Vec::new();
        for (first, second) in pairs.filter(|(a, b)| self.may_interfere(a, b)) {
            for carrier in (0..common.len()).map(Some).chain((source < sink).then_some(None)) {
                fuel.spend(1)?;
                let same = common[..carrier.unwrap_or(common.len())].iter();
                let mut orders: Vec<_> = same.map(|&it| (it, Order::Same, it)).collect();
                orders.extend(carrier.map(|depth| (common[depth], Order::Earlier, common[depth])));
                let mut system = self.system((from, first), (to, second), &orders);
                if system.is_empty(fuel) {
                    continue;
                }
                let counter = carrier.map(|depth| self.scop.iteration(common[depth]));
                let gap = counter.map(|counter| system.gap(counter, counter, fuel));
                found.push(Dependence {
                    kind: match (first.is_write, second.is_write) {
                        (true, true) => DependenceKind::Output,
                        (true, false) => DependenceKind::Flow,
                        (false, _) => DependenceKind::Anti,
                    },
                    source,
                    sink,
                    objects: [first, second].map(|access| self.scop.arrays[access.array].base),
                    carrier,
                    distance: gap.and_then(|(least, most)| least.filter(|_| least == most)),
                });
            }
        }
        Some(found)
    }

    fn in_scalars(&self, source: usize, sink: usize) -> impl Iterator<Item = Dependence> {
        let [from, to] = [source, sink].map(|at| &self.scop.statements[at].scalars);
        let common = self.common_loops(source, sink);
        let is_read = |scalar: Value| to.iter().any(|it| it.scalar == scalar && !it.is_write);
        let passed = from.iter().filter(move |it| it.is_write && is_read(it.scalar));
        passed.filter_map(move |access| {
            let owner =
                self.facts.tree.label_of(access.scalar).map(|it| self.facts.tree.owner(it.0));
            let carrier = common.iter().position(|&construct| Some(construct) == owner);
            (carrier.is_some() || source < sink).then_some(Dependence {
                kind: DependenceKind::Flow,
                source,
                sink,
                objects: [access.scalar; 2],
                carrier,
                distance: carrier.map(|_| 1),
            })
        })
    }
}

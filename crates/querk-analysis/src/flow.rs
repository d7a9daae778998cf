//! Follows a property along data and along control, to a fixed point.
//!
//! Where paths meet, a value also has the property of what chose the path. Within a loop, a value
//! is taken in one iteration, so a counter does not have the property of its bound.

use querk_ir::{Construct, Function, List, Op, Value, index_of};

use crate::Tree;

pub trait Lattice: Copy + PartialEq {
    const NONE: Self;

    fn join(self, other: Self) -> Self;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow<L> {
    values: Vec<L>,
    control: Vec<L>,
    leaving: Vec<L>,
}

impl<L: Lattice> Flow<L> {
    /// `transfer` gives the property of the function's parameters and of plain instructions.
    pub fn solve(
        function: &Function,
        tree: &Tree,
        transfer: impl FnMut(&Flow<L>, Value) -> L,
    ) -> Flow<L> {
        let none = vec![L::NONE; function.size()];
        let result = Flow { values: none.clone(), control: none.clone(), leaving: none };
        let mut walk = Walk { function, tree, transfer, result, has_changed: true };
        function.params().iter().for_each(|&param| walk.visit(param));
        while std::mem::take(&mut walk.has_changed) {
            walk.region(function.body(), L::NONE);
        }
        walk.result
    }

    pub fn of_value(&self, value: Value) -> L {
        self.values[index_of(value)]
    }

    /// That of the iteration in which a loop ends, once it is entered.
    pub fn of_trips(&self, construct: Value) -> L {
        self.leaving[index_of(construct)]
    }

    /// That of whether, and how often, the instruction runs.
    pub fn of_control(&self, value: Value) -> L {
        self.control[index_of(value)]
    }
}

struct Walk<'a, L, F> {
    function: &'a Function,
    tree: &'a Tree,
    transfer: F,
    result: Flow<L>,
    has_changed: bool,
}

/// Returns whether `known` has changed.
fn raise<L: Lattice>(known: &mut L, level: L) -> bool {
    let before = *known;
    *known = before.join(level);
    *known != before
}

impl<L: Lattice, F: FnMut(&Flow<L>, Value) -> L> Walk<'_, L, F> {
    fn visit(&mut self, value: Value) {
        let level = (self.transfer)(&self.result, value);
        self.has_changed |= raise(&mut self.result.values[index_of(value)], level);
    }

    /// Gives each jump that leaves the region, with the property of taking it once the region is
    /// entered.
    fn region(&mut self, region: List, around: L) -> Vec<(Value, L)> {
        let (mut own, mut escapes) = (L::NONE, Vec::new());
        for &value in self.function.list(region) {
            let control = around.join(own);
            self.result.control[index_of(value)] = control;
            match self.function.op(value) {
                Op::Construct(id) => {
                    let inner = self.construct(value, self.function.construct(id), control);
                    own = inner.iter().map(|&(_, level)| level).fold(own, L::join);
                    escapes.extend(inner.into_iter().map(|(jump, _)| (jump, own)));
                }
                Op::Jump(_) | Op::Return => escapes.push((value, own)),
                _ => self.visit(value),
            }
        }
        escapes
    }

    fn construct(&mut self, value: Value, construct: &Construct, around: L) -> Vec<(Value, L)> {
        let function = self.function;
        let choice = match function.args(value) {
            &[selector] => self.result.of_value(selector),
            _ => self.result.of_trips(value),
        };
        let repeated = if let Construct::Loop(parts) = construct { Some(parts) } else { None };
        let mut jumps: Vec<_> =
            construct.entries().into_iter().map(|entry| (entry, L::NONE)).collect();
        for region in construct.regions() {
            jumps.extend(self.region(region, around.join(choice)));
        }
        let mut escapes = Vec::new();
        for (jump, mut level) in jumps {
            let goes_to = |label| function.op(jump) == Op::Jump(label);
            if !repeated.is_some_and(|parts| goes_to(parts.head) || goes_to(parts.next)) {
                level = level.join(choice);
                self.has_changed |=
                    repeated.is_some() && raise(&mut self.result.leaving[index_of(value)], level);
            } else if self.tree.jumps_to(function.target(jump)).len() == 1 {
                level = L::NONE;
            }
            if self.tree.escapes(function, jump, value) {
                escapes.push((jump, level));
                continue;
            }
            let params = function.label_params(function.target(jump));
            for (&param, &sent) in params.iter().zip(function.args(jump)) {
                let stays = repeated.is_some_and(|parts| goes_to(parts.next));
                let is_agreed = stays && self.tree.incoming(function, param).all(|it| it == sent);
                let by_path = if is_agreed { L::NONE } else { level };
                let arriving = by_path.join(self.result.of_value(sent));
                self.has_changed |= raise(&mut self.result.values[index_of(param)], arriving);
            }
        }
        escapes
    }
}

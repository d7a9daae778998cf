//! Finds a function's maximal static control parts.

use querk_analysis::{FunctionFacts, Tree};
use querk_ir::{Function, Op, Value, ValueList};

use super::expressions::Translator;
use super::walk::{is_opaque, walk};
use super::wrapping::Purpose;
use crate::sets::Fuel;
use crate::{Obstacle, Rejection, Scop, Scops};

/// For modelling one part, and as much again for each loop that is tried on its own.
const FUEL: Fuel = Fuel(200_000);

impl Scops {
    pub fn of(function: &Function, facts: &FunctionFacts) -> Scops {
        let mut search = ScopSearch { function, facts, found: Scops::default() };
        search.region(function.body());
        search.found.scops.sort_by_key(|scop| scop.items[0]);
        search.found.rejections.sort_by_key(|rejection| rejection.construct);
        search.found
    }
}

struct ScopSearch<'a> {
    function: &'a Function,
    facts: &'a FunctionFacts,
    found: Scops,
}

impl ScopSearch<'_> {
    fn region(&mut self, region: ValueList) {
        let items = self.function.list(region);
        let mut start = 0;
        for (at, &item) in items.iter().enumerate() {
            if let Some(fault) = self.fault(item) {
                self.part(&items[start..at]);
                self.leave_out(item, fault);
                start = at + 1;
            }
        }
        self.part(&items[start..]);
    }

    fn fault(&self, item: Value) -> Option<(Obstacle, Value)> {
        match self.function.op(item) {
            Op::Construct(_) => {
                let ScopSearch { function, facts, .. } = *self;
                let ranges = facts.ranges(function);
                let translator =
                    Translator::new(function, facts, ranges, &[item], Purpose::Reading);
                walk(translator, &mut { FUEL }).err()
            }
            _ => is_opaque(self.function, self.facts, item).then_some((Obstacle::Call, item)),
        }
    }

    fn part(&mut self, items: &[Value]) {
        if items.is_empty() {
            return;
        }
        match Scop::of(self.function, self.facts, items, Purpose::Reading, &mut { FUEL }) {
            Ok(scop) => {
                let mut values = items.iter().flat_map(|&item| Tree::span(self.function, item));
                if !scop.arrays.is_empty() || values.any(|it| self.facts.loops.get(it).is_some()) {
                    self.found.scops.push(scop);
                }
            }
            Err(fault) if items.len() == 1 => self.leave_out(items[0], fault),
            Err(_) => items.chunks(items.len().div_ceil(2)).for_each(|half| self.part(half)),
        }
    }

    fn leave_out(&mut self, item: Value, (reason, at): (Obstacle, Value)) {
        let Op::Construct(id) = self.function.op(item) else { return };
        if self.facts.loops.get(item).is_some() {
            let reason = match reason {
                Obstacle::Bound if at == item => Obstacle::Uncounted,
                Obstacle::Uncounted | Obstacle::Geometric | Obstacle::VariableStep
                    if at != item =>
                {
                    Obstacle::InnerLoop
                }
                other => other,
            };
            self.found.rejections.push(Rejection { construct: item, reason, at });
        }
        self.function.construct(id).regions().into_iter().for_each(|region| self.region(region));
    }
}

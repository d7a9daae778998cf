//! Turns a block whose early exits are all guard clauses into nested `if`s.
//!
//! `block { if c { a; exit } b }` is what an inlined early `return` looks like. As
//! `if c { a } else { b }` it needs no break in the driver, and may become a select.

use crate::{Builder, Construct, Label, Op, Value, ValueList, Values, index_of};

/// Each guard adds a level of nesting, which SPIR-V limits.
const MAX_GUARDS: usize = 8;

/// An `if` that has no results, and whose arms either leave the block or are empty.
struct Guard {
    position: usize,
    inst: Value,
    exit: Label,
    /// The arms that leave the block.
    leaving: [Option<ValueList>; 2],
}

impl Builder {
    /// Ends the block that starts at `start` in `pending`, if guards are its only early exits.
    pub(super) fn nest_guards(&mut self, block: Label, start: usize) -> Option<Values> {
        let jumps = self.inbound[index_of(block)].jumps.len();
        if jumps > MAX_GUARDS + 1 {
            return None;
        }
        let guards: Vec<Guard> =
            (start..self.pending.len()).filter_map(|at| self.guard_at(at, block)).collect();
        let last = *self.pending.last()?;
        let runs_out = self.op(last) == Op::Jump(block);
        let guarded: usize = guards.iter().map(|it| it.leaving.iter().flatten().count()).sum();
        // Other terminators, such as a fall into the next arm, must stay at their level.
        let last_guard_is_final = guards.last()?.leaving.iter().all(Option::is_some);
        if guarded + usize::from(runs_out) != jumps || !(runs_out || last_guard_is_final) {
            return None;
        }
        self.pending.pop();
        let mut results = Values::from(self.args(last));
        for guard in guards.iter().rev() {
            results = self.nest_guard(guard, &results);
        }
        Some(results)
    }

    fn guard_at(&self, position: usize, block: Label) -> Option<Guard> {
        let inst = self.pending[position];
        let Op::Construct(id) = self.op(inst) else { return None };
        let &Construct::If { exit, then, otherwise } = self.draft.construct(id) else {
            return None;
        };
        let ends_in =
            |arm: ValueList, label| self.op(self.draft.terminator(arm)) == Op::Jump(label);
        let is_empty = |arm: ValueList| arm.len == 1 && ends_in(arm, exit);
        let is_guard = self.draft.label_params(exit).is_empty()
            && (ends_in(then, block) || ends_in(otherwise, block))
            && [then, otherwise].iter().all(|&arm| ends_in(arm, block) || is_empty(arm));
        let leaving = [then, otherwise].map(|arm| ends_in(arm, block).then_some(arm));
        is_guard.then_some(Guard { position, inst, exit, leaving })
    }

    /// Makes the code after `guard`, which gives `results`, the guard's other arm.
    fn nest_guard(&mut self, guard: &Guard, results: &[Value]) -> Values {
        self.inbound[index_of(guard.exit)].jumps.clear();
        let [then, otherwise] = guard.leaving.map(|arm| match arm {
            Some(arm) => {
                let jump = self.draft.terminator(arm);
                self.draft.insts[jump].op = Op::Jump(guard.exit);
                self.inbound[index_of(guard.exit)].jumps.push(jump);
                arm
            }
            None => {
                self.reachable = true;
                self.jump(guard.exit, results);
                self.close_region(guard.position + 1)
            }
        });
        self.pending.truncate(guard.position);
        self.origin = self.draft.origin(guard.inst);
        self.end_if(self.args(guard.inst)[0], guard.exit, then, otherwise)
    }
}

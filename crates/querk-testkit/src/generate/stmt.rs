//! Statements and control flow.

use std::mem;

use super::function::{FunctionGenerator, GeneratedResult, StatementPosition};
use super::types::Int;

/// The deepest that statements nest.
const MAX_DEPTH: usize = 6;

impl FunctionGenerator<'_> {
    pub(super) fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        if !self.position.sealed {
            if self.labels_placed < self.labels && self.chance(15) {
                self.place_label();
            }
            if self.nests_cases && self.chance(25) {
                self.place_case();
            }
        }
        let may_nest = self.position.depth < MAX_DEPTH && self.statements_left > 0;
        match self.rng.u32(..24) {
            0..=2 if may_nest => self.branch(),
            3..=6 if may_nest => self.repeat(),
            7..=8 if may_nest => self.switch(),
            9..=12 => self.jump(),
            13..=14 => self.call_statement(),
            15..=16 => self.redirect_pointer(),
            17 => self.copy_record(),
            18..=19 => {
                let value = self.effect(2);
                self.line(format!("{{ uint result = {value}; hash = hash * 33u + result; }}"));
            }
            _ => self.assign(),
        }
    }

    fn assign(&mut self) {
        let assignment = self.assignment();
        self.line(format!("{assignment};"));
    }

    /// Leaves a trace of the path taken.
    pub(super) fn mix(&mut self) {
        let (value, salt) = (self.expression(2), self.rng.u16(..));
        self.line(format!("hash = (hash ^ (hash >> 13)) * 2654435761u + (uint){value} + {salt}u;"));
    }

    /// Writes what `fill` generates one level in, at a position that `adjust` describes.
    fn nested(
        &mut self,
        adjust: impl FnOnce(&mut StatementPosition),
        fill: impl FnOnce(&mut Self),
    ) {
        let outer = self.position.clone();
        self.position.depth += 1;
        adjust(&mut self.position);
        fill(self);
        self.position = outer;
    }

    fn statements(&mut self) {
        if self.chance(70) {
            self.mix();
        }
        for _ in 0..self.rng.u32(1..=4).min(self.statements_left.max(1)) {
            self.statement();
        }
        // What follows an unconditional exit is dead, unless it has a label.
        if self.chance(6) {
            self.exit();
        }
    }

    fn guard(&mut self) -> String {
        if self.chance(25) { self.effect(1) } else { self.condition(1) }
    }

    fn branch(&mut self) {
        let guard = self.guard();
        self.line(format!("if ({guard}) {{"));
        self.nested(|_| {}, Self::statements);
        if self.rng.bool() {
            self.line("} else {");
            self.nested(|_| {}, Self::statements);
        }
        self.line("}");
    }

    fn repeat(&mut self) {
        let trips = self.rng.u32(1..=4);
        // A jump into the body adds a trip.
        if !self.spend(trips + 1) {
            return self.assign();
        }
        let bound = match self.rng.bool() {
            true => trips.to_string(),
            false => format!("(int)((uint){} % {})", self.expression(1), trips + 1),
        };
        let counter = format!("i{}", self.next_counter);
        self.next_counter += 1;
        let ty = Int { bits: self.one_of(&[16, 32, 32, 64]), signed: true };
        let sealed = self.chance(25);
        let close = "}".to_owned();
        let (open, close) = match self.rng.u32(..7) {
            _ if sealed => {
                (format!("for ({ty} {counter} = 0; {counter} < {bound}; {counter}++) {{"), close)
            }
            0 => (format!("for ({counter} = 0; {counter} < {bound}; ++{counter}) {{"), close),
            1 => (format!("for ({counter} = {bound}; {counter} > 0; {counter}--) {{"), close),
            2 => (
                format!(
                    "{counter} = 0; while ({counter}++ < {bound} && {}) {{",
                    self.guard_in_loop(trips)
                ),
                close,
            ),
            3 => (format!("{counter} = 0; for (;;) {{ if ({counter}++ >= {bound}) break;"), close),
            4 => (
                format!(
                    "for ({counter} = 0; {counter} < {bound}; {counter}++, {}) {{",
                    self.assignment()
                ),
                close,
            ),
            5 => (format!("{counter} = 0; do {{"), format!("}} while (++{counter} < {bound});")),
            _ => ("do {".to_owned(), "} while (0);".to_owned()),
        };
        if !sealed {
            self.declare(format!("{ty} {counter} = 0"));
        }
        self.line(open);
        self.variables.counters.push(counter.clone());
        let inside = |position: &mut StatementPosition| {
            position.repeats *= trips + 1;
            position.sealed |= sealed;
            (position.can_break, position.can_continue) = (true, true);
        };
        self.nested(inside, Self::statements);
        if sealed {
            self.variables.counters.retain(|name| *name != counter);
        }
        self.line(close);
    }

    /// A loop's condition runs on every trip, and so does any call in it.
    fn guard_in_loop(&mut self, trips: u32) -> String {
        let mut guard = String::new();
        self.nested(|position| position.repeats *= trips + 1, |this| guard = this.guard());
        guard
    }

    fn switch(&mut self) {
        let value = self.expression(2);
        let (selector, values): (String, Vec<i64>) = match self.rng.u32(..4) {
            0 => (format!("(char){value} % 4"), (-3..4).collect()),
            1 => (format!("(ulong)({value} & 3) << 31"), (0..4).map(|n| n << 31).collect()),
            2 => (format!("(uchar)(({value} ^ hash) & 7)"), (0..8).collect()),
            _ => (format!("((uint){value} + hash) % 5"), (0..6).collect()),
        };
        let mut cases: Vec<String> = values.iter().map(|value| format!("case {value}:")).collect();
        self.rng.shuffle(&mut cases);
        cases.truncate(self.rng.usize(1..=4));
        if self.chance(60) {
            cases.insert(self.rng.usize(..=cases.len()), "default:".to_owned());
        }
        self.line(format!("switch ({selector}) {{"));
        let outer_cases = mem::replace(&mut self.pending_cases, cases);
        self.nested(|position| position.can_break = true, Self::arms);
        self.pending_cases = outer_cases;
        self.line("}");
    }

    fn arms(&mut self) {
        while !self.pending_cases.is_empty() {
            self.place_case();
            if self.chance(20) {
                self.place_case();
            }
            self.statements();
            if self.chance(55) {
                self.line("break;");
            }
        }
    }

    fn place_case(&mut self) {
        if let Some(case) = self.pending_cases.pop() {
            self.line(case);
        }
    }

    pub(super) fn place_label(&mut self) {
        self.line(format!("label{}:", self.labels_placed));
        self.labels_placed += 1;
    }

    fn jump(&mut self) {
        let guard = self.guard();
        self.line(format!("if ({guard}) {{"));
        self.nested(|_| {}, Self::exit);
        self.line("}");
    }

    fn exit(&mut self) {
        let StatementPosition { can_break, can_continue, .. } = self.position;
        match self.rng.u32(..12) {
            0 if !self.is_kernel => self.leave(),
            1..=6 if self.labels > 0 => self.goto(),
            7..=9 if can_continue => self.line("continue;"),
            1.. if can_break => self.line("break;"),
            1.. if self.labels > 0 => self.goto(),
            // The rest of the kernel would go untested if every work-item left here.
            _ if self.is_kernel => {
                self.line("if (hash % 7 == 0) {");
                self.nested(|_| {}, Self::leave);
                self.line("}");
            }
            _ => self.leave(),
        }
    }

    /// Labels stand inside loops and arms too, so these jumps make irreducible graphs.
    fn goto(&mut self) {
        let label = self.rng.u32(..self.labels);
        if label < self.labels_placed {
            self.line(format!("if (fuel > 0) {{ fuel--; goto label{label}; }}"));
        } else {
            self.line(format!("goto label{label};"));
        }
    }

    fn call_statement(&mut self) {
        let Some((call, returns)) = self.call(|_| true) else { return self.assign() };
        // The call may change what the destination depends on, so it has a statement to itself.
        let statement = match returns {
            GeneratedResult::Nothing => format!("{call};"),
            GeneratedResult::Int(ty) => {
                format!("{{ {ty} result = {call}; hash += (uint)result; }}")
            }
            GeneratedResult::Record => {
                format!("{{ Record result = {call}; {} = result; }}", self.record_place(1))
            }
        };
        self.line(statement);
    }

    fn copy_record(&mut self) {
        let (to, from) = (self.record_place(1), self.record_place(1));
        self.line(format!("{to} = {from};"));
    }

    fn redirect_pointer(&mut self) {
        match self.redirection() {
            Some((pointer, target)) => self.line(format!("{pointer} = {target};")),
            None => self.assign(),
        }
    }

    fn redirection(&mut self) -> Option<(String, String)> {
        Some(match self.rng.u32(..8) {
            0 => (self.variable(|v| &v.global_pointers)?, self.global_window(1)?),
            1 => (self.variable(|v| &v.record_pointers)?, format!("&{}", self.record_place(1))),
            2 => (self.variable(|v| &v.cursors)? + ".near", self.private_window(1)),
            3 => (self.variable(|v| &v.cursors)? + ".far", self.global_window(1)?),
            4 => (self.variable(|v| &v.cursors)?, self.cursor_value()?),
            _ => (self.variable(|v| &v.private_pointers)?, self.private_window(1)),
        })
    }
}

//! Statements and control flow.

use std::mem;

use super::ShaderGenerator;
use super::types::{GlslScalar, GlslType, INT, UINT};

const MAX_INDENT: usize = 6;
const MAX_TRIPS: u32 = 5;

/// Loops nest three deep at most.
const MAX_REPEATS: u32 = MAX_TRIPS.pow(3);

impl ShaderGenerator {
    pub(super) fn statements(&mut self, count: u32) {
        for _ in 0..count {
            self.statement();
        }
    }

    pub(super) fn statement(&mut self) {
        self.cost.statements += 1;
        let can_nest = self.indent < MAX_INDENT && self.cost.statements < self.statement_limit;
        match self.rng.u32(..100) {
            0..20 if can_nest => self.branch(),
            20..38 if can_nest && self.repeats < MAX_REPEATS => self.repetition(),
            38..45 if can_nest => self.switch(),
            45..57 if self.can_break || self.chance(25) => {
                // A certain return would leave little of the program to run.
                let condition =
                    if self.can_break { self.condition() } else { self.varying_condition() };
                self.open(format!("if ({condition})"));
                self.leave();
                self.close("");
            }
            57..66 => {
                let ty = GlslType::random(&mut self.rng);
                self.declare(ty);
            }
            66..76 => self.call_statement(),
            76..84 => {
                let ty = self.pick(&[INT, UINT]);
                let value = self.expr(ty, 1);
                self.observe(&value, ty);
            }
            _ => self.assignment(),
        }
    }

    pub(super) fn declare(&mut self, ty: GlslType) {
        let name = self.name("v");
        let value = if self.chance(35) { self.literal(ty) } else { self.expr(ty, 2) };
        self.line(format!("{ty} {name} = {value};"));
        self.add(&name, ty, true);
    }

    /// Mixes every scalar of a value into the results.
    pub(super) fn observe(&mut self, value: &str, ty: GlslType) {
        self.line(format!("trace = trace * 31u + {};", digest(value, ty)));
    }

    fn assignment(&mut self) {
        let writable = self.variables.iter().filter(|it| it.is_writable).map(|it| it.ty);
        let mut ty = self.pick(&writable.collect::<Vec<_>>());
        while self.chance(60)
            && let Some((_, part)) = self.rng.choice(ty.parts())
        {
            ty = part;
        }
        if let GlslType::Vector(_, lanes @ 3..) = ty {
            ty = ty.with_lanes(self.rng.usize(2..=lanes));
        }
        let place = self.place(ty, true).expect("the type comes from a variable");
        let operator = match ty {
            GlslType::Vector(GlslScalar::Int | GlslScalar::Uint, _) => {
                self.pick(&["=", "=", "+=", "-=", "^="])
            }
            _ => "=",
        };
        let value = self.expr(ty, 2);
        self.line(format!("{place} {operator} {value};"));
    }

    fn call_statement(&mut self) {
        let Some(helper) = self.rng.choice(self.helpers.clone()) else { return self.assignment() };
        for &(qualifier, ty) in &helper.parameters {
            if qualifier.ends_with("out") && self.place(ty, true).is_none() {
                self.declare(ty);
            }
        }
        match (self.call(|other| other.name == helper.name), helper.result) {
            (Some(call), Some(ty)) if self.chance(80) => {
                let name = self.name("v");
                self.line(format!("{ty} {name} = {call};"));
                self.add(&name, ty, true);
            }
            (Some(call), _) => self.line(format!("{call};")),
            (None, _) => self.assignment(),
        }
    }

    /// The inside of a pair of braces, which may end in a jump.
    fn block(&mut self, jump_percent: u32) {
        let outer = self.variables.len();
        let count = self.pick(&[0, 1, 1, 1, 2, 2, 3, 3]);
        self.statements(count);
        if let Some(local) = self.rng.choice(self.variables[outer..].to_vec()) {
            self.observe(&local.name, local.ty);
        }
        if self.chance(jump_percent) {
            self.leave();
        }
        self.variables.truncate(outer);
    }

    fn leave(&mut self) {
        match self.rng.u32(..10) {
            0..4 if self.can_continue => self.line("continue;"),
            0..8 if self.can_break => self.line("break;"),
            _ => self.leave_function(),
        }
    }

    pub(super) fn leave_function(&mut self) {
        if self.is_main {
            self.line("results[ID][0] ^= trace;");
        }
        let value = self.result.map(|ty| format!(" {}", self.expr(ty, 2)));
        self.line(format!("return{};", value.unwrap_or_default()));
    }

    fn branch(&mut self) {
        let control = self.pick(&["", "", "", "", "[[flatten]] ", "[[dont_flatten]] "]);
        let condition = match self.chance(8) {
            true => self.pick(&["ENABLED", "!ENABLED", "STEPS > 2u", "BIAS == 0"]).to_owned(),
            false => self.condition(),
        };
        let jump_percent = if self.can_break || !self.is_main { 25 } else { 2 };
        self.open(format!("{control}if ({condition})"));
        self.block(jump_percent);
        if self.rng.bool() {
            self.indent -= 1;
            self.open("} else");
            self.block(jump_percent);
        }
        self.close("");
    }

    fn switch(&mut self) {
        let ty = self.pick(&[INT, UINT]);
        let selector = self.expr(ty, 1);
        self.open(format!("switch (int({selector} & {ty}(7)) - 1)"));
        let could_break = mem::replace(&mut self.can_break, true);
        let mut labels = [-1, 0, 1, 2, 3, 4].map(|value| format!("case {value}:")).to_vec();
        self.rng.shuffle(&mut labels);
        labels.truncate(self.rng.usize(1..=4));
        if self.chance(70) {
            // Validators refuse some of glslang's falls into and out of an inner `default`.
            labels.push("default:".to_owned());
        }
        let last = labels.len() - 1;
        for (position, label) in labels.into_iter().enumerate() {
            if position < last && self.chance(15) {
                self.line(label);
                continue;
            }
            self.open(label);
            self.line(format!("trace += {position}u;"));
            self.block(15);
            let tail = if self.chance(60) { " break;" } else { "" };
            self.close(tail);
        }
        self.can_break = could_break;
        self.close("");
    }

    fn repetition(&mut self) {
        let (i, ty) = (self.name("i"), self.pick(&[INT, UINT]));
        let limit = match self.rng.u32(..10) {
            0..6 => format!("{ty}({})", self.rng.u32(..MAX_TRIPS)),
            6 => format!("{ty}(STEPS)"),
            _ => format!("{ty}({} & 3u)", self.expr(UINT, 1)),
        };
        let controls = ["", "", "", "[[unroll]] ", "[[unroll]] ", "[[dont_unroll]] "];
        let control = match self.chance(20) {
            true => format!("PARTIAL({}) ", self.rng.u32(1..=4)),
            false => self.pick(&controls).to_owned(),
        };
        let outer = (self.variables.len(), self.repeats, self.can_break, self.can_continue);
        self.repeats *= MAX_TRIPS;
        self.cost.iterations += self.repeats;
        let also =
            if self.chance(20) { format!(" && {}", self.condition()) } else { String::new() };
        let mut tail = String::new();
        match self.rng.u32(..10) {
            0..3 => self.open(format!("{control}for ({ty} {i} = 0; {i} < {limit}{also}; {i}++)")),
            3 => self.open(format!("{control}for ({ty} {i} = {limit}; {i} > 0{also}; {i}--)")),
            4 => self.open(format!(
                "{control}for ({ty} {i} = 1; {i} <= 3 * {limit}{also}; {i} += 3, trace ^= uint({i}))"
            )),
            5 => self.open(format!("{control}for ({ty} {i} = 1 << {limit}; {i} != 0; {i} >>= 1)")),
            form => {
                self.line(format!("{ty} {i} = 0;"));
                match form {
                    6 => self.open(format!("{control}while ({i}++ < {limit}{also})")),
                    7 => {
                        self.open(format!("{control}while (true)"));
                        self.line(format!("if (++{i} > {limit}) break;"));
                    }
                    _ => {
                        self.open(format!("{control}do"));
                        tail = match self.chance(30) {
                            true => " while (false);".to_owned(),
                            false => format!(" while (++{i} < {limit}{also});"),
                        };
                    }
                }
            }
        }
        (self.can_break, self.can_continue) = (true, true);
        self.add(&i, ty, false);
        if self.rng.bool() {
            self.observe(&i, ty);
        }
        self.statement();
        self.block(10);
        self.close(&tail);
        self.variables.truncate(outer.0);
        (_, self.repeats, self.can_break, self.can_continue) = outer;
    }
}

/// A `uint` that depends on every scalar of the value, and on their order.
fn digest(value: &str, ty: GlslType) -> String {
    match ty {
        GlslType::Vector(GlslScalar::Float, 1) => format!("uint(int({value}))"),
        GlslType::Vector(_, 1) => format!("uint({value})"),
        _ => {
            let parts = ty.parts().into_iter();
            let parts = parts.map(|(selector, part)| digest(&format!("{value}{selector}"), part));
            parts.reduce(|sum, part| format!("({sum} * 3u + {part})")).unwrap_or_default()
        }
    }
}

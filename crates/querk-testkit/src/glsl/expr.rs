//! Expressions of any type.

use super::types::{BOOL, FLOAT, GlslScalar, GlslType, INT, UINT};
use super::{Helper, ShaderGenerator};

/// The most loop iterations that one call may add to its caller's.
const CALL_ITERATIONS: u32 = 400;

impl ShaderGenerator {
    pub(super) fn expr(&mut self, ty: GlslType, depth: u32) -> String {
        if depth == 0 || self.chance(15) {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        if self.chance(25)
            && let Some(call) = self.call(|helper| helper.result == Some(ty))
        {
            return call;
        }
        // glslang may select between aggregates where SPIR-V does not allow it.
        if matches!(ty, GlslType::Vector(..)) && self.chance(8) {
            let (condition, [a, b]) = (self.condition(), self.exprs(ty, depth));
            return format!("({condition} ? {a} : {b})");
        }
        match ty {
            GlslType::Vector(_, lanes @ 2..) if self.chance(25) => self.shuffled(ty, lanes, depth),
            GlslType::Vector(_, 1) if self.chance(6) => {
                let lanes = self.rng.usize(2..=4);
                format!("{}[{}]", self.expr(ty.with_lanes(lanes), depth), self.index(lanes))
            }
            GlslType::Vector(GlslScalar::Bool, lanes) => self.boolean(lanes, depth),
            GlslType::Vector(GlslScalar::Float, lanes) => self.float(lanes, depth),
            GlslType::Vector(_, lanes) => self.integer(ty, lanes, depth),
            GlslType::Matrix(_) if self.chance(30) => {
                format!("transpose({})", self.expr(ty, depth))
            }
            _ => self.construct(ty, |this, part| this.expr(part, depth.min(1))),
        }
    }

    fn exprs<const N: usize>(&mut self, ty: GlslType, depth: u32) -> [String; N] {
        let first = self.expr(ty, depth);
        // Many rewrites wait for equal operands.
        std::array::from_fn(|position| match position == 0 || self.chance(8) {
            true => first.clone(),
            false => self.expr(ty, depth),
        })
    }

    fn leaf(&mut self, ty: GlslType) -> String {
        if ty == UINT && self.chance(15) {
            return format!("data[(ID + {}u) & 63u]", self.rng.u32(..8));
        }
        let place = self.chance(75).then(|| self.place(ty, false)).flatten();
        place.unwrap_or_else(|| self.literal(ty))
    }

    pub(super) fn literal(&mut self, ty: GlslType) -> String {
        let word = match self.rng.u32(..10) {
            0..6 => self.rng.u32(..5),
            6..8 => self.pick(&[8, 31, 32, 255, 0xffff, 1 << 31, u32::MAX >> 1, u32::MAX, !1]),
            _ => self.rng.u32(..),
        };
        match ty {
            BOOL => self.rng.bool().to_string(),
            INT => format!("{word:#x}"),
            UINT => format!("{word}u"),
            FLOAT => format!("({}.0)", word.cast_signed() % 64),
            GlslType::Vector(..) if self.rng.bool() => {
                format!("{ty}({})", self.literal(ty.with_lanes(1)))
            }
            _ => self.construct(ty, Self::literal),
        }
    }

    fn construct(
        &mut self,
        ty: GlslType,
        mut part: impl FnMut(&mut Self, GlslType) -> String,
    ) -> String {
        let parts: Vec<String> = ty.parts().into_iter().map(|(_, ty)| part(self, ty)).collect();
        format!("{ty}({})", parts.join(", "))
    }

    /// A variable or a part of one.
    pub(super) fn place(&mut self, wanted: GlslType, is_written: bool) -> Option<String> {
        let candidates: Vec<_> = (self.variables.iter())
            .filter(|it| it.ty.contains(wanted) && (it.is_writable || !is_written))
            .collect();
        // The later of two draws favours locals.
        let last = candidates.len().checked_sub(1)?;
        let variable = candidates[self.rng.usize(..=last).max(self.rng.usize(..=last))];
        let (mut text, mut ty) = (variable.name.clone(), variable.ty);
        while ty != wanted {
            if let (GlslType::Vector(_, lanes), GlslType::Vector(_, count @ 2..)) = (ty, wanted) {
                let mut letters = ['x', 'y', 'z', 'w'];
                self.rng.shuffle(&mut letters[..lanes]);
                return Some(format!("{text}.{}", String::from_iter(&letters[..count])));
            }
            let mut parts = ty.parts();
            parts.retain(|(_, part)| part.contains(wanted));
            let (selector, part) = self.pick(&parts);
            text += &match ty.elements() {
                Some((_, count)) => format!("[{}]", self.index(count)),
                None => selector,
            };
            ty = part;
        }
        Some(text)
    }

    fn index(&mut self, count: usize) -> String {
        if self.chance(70) {
            return self.rng.usize(..count).to_string();
        }
        let ty = self.pick(&[INT, UINT]);
        format!("uint({}) % {count}u", self.leaf(ty))
    }

    /// A call to one of the helpers that qualify, if the function can afford it.
    pub(super) fn call(&mut self, qualifies: impl Fn(&Helper) -> bool) -> Option<String> {
        let candidates = self.helpers.iter().filter(|helper| {
            qualifies(helper)
                && self.cost.statements + helper.cost.statements < self.statement_limit + 8
                && self.repeats * helper.cost.iterations <= CALL_ITERATIONS
        });
        let helper = self.rng.choice(candidates.cloned().collect::<Vec<_>>())?;
        self.cost.statements += helper.cost.statements + 1;
        self.cost.iterations += self.repeats * helper.cost.iterations;
        let arguments = helper.parameters.iter().map(|&(qualifier, ty)| match qualifier {
            "out" | "inout" => self.place(ty, true),
            _ => Some(self.expr(ty, 1)),
        });
        let arguments = arguments.collect::<Option<Vec<String>>>()?;
        Some(format!("{}({})", helper.name, arguments.join(", ")))
    }

    /// Is constant about as often as it depends on data.
    pub(super) fn condition(&mut self) -> String {
        match self.rng.u32(..10) {
            0 => self.literal(BOOL),
            1..3 if self.is_main => self.pick(&["never", "!never"]).to_owned(),
            3 => self.leaf(BOOL),
            4..7 => self.varying_condition(),
            _ => self.boolean(1, 1),
        }
    }

    /// Differs between invocations.
    pub(super) fn varying_condition(&mut self) -> String {
        let (value, bit) = (self.leaf(UINT), self.rng.u32(..6));
        format!("((({value} ^ data[ID] >> 7) & {}u) == 0u)", 1 << bit)
    }

    fn shuffled(&mut self, ty: GlslType, lanes: usize, depth: u32) -> String {
        if self.rng.bool() {
            let split = self.rng.usize(1..lanes);
            let [a, b] = [split, lanes - split].map(|count| self.expr(ty.with_lanes(count), depth));
            return format!("{ty}({a}, {b})");
        }
        let source = self.rng.usize(2..=4);
        let letters: String =
            (0..lanes).map(|_| self.pick(&['x', 'y', 'z', 'w'][..source])).collect();
        format!("{}.{letters}", self.expr(ty.with_lanes(source), depth))
    }

    fn boolean(&mut self, lanes: usize, depth: u32) -> String {
        let compared = self.pick(&[INT, INT, UINT, UINT, FLOAT]).with_lanes(lanes);
        let (operator, function) = self.pick(&[
            ("<", "lessThan"),
            ("<=", "lessThanEqual"),
            (">", "greaterThan"),
            (">=", "greaterThanEqual"),
            ("==", "equal"),
            ("!=", "notEqual"),
        ]);
        match (lanes, self.rng.u32(..12)) {
            (1, 0..3) => {
                let [a, b] = self.exprs(BOOL, depth + 1);
                format!("({a} {} {b})", self.pick(&["&&", "||", "&&", "||", "^^", "=="]))
            }
            (1, 3) => format!("(!{})", self.expr(BOOL, depth + 1)),
            (1, 4) => {
                let ty = BOOL.with_lanes(self.rng.usize(2..=4));
                format!("{}({})", self.pick(&["any", "all"]), self.expr(ty, depth))
            }
            (1, _) => {
                let [a, b] = self.exprs(compared, depth);
                format!("({a} {operator} {b})")
            }
            (_, 0..2) => format!("not({})", self.expr(BOOL.with_lanes(lanes), depth)),
            _ => format!("{function}({})", self.exprs::<2>(compared, depth).join(", ")),
        }
    }

    fn integer(&mut self, ty: GlslType, lanes: usize, depth: u32) -> String {
        let one = ty.with_lanes(1);
        if self.chance(15) {
            let source = self.pick(&[INT, UINT, INT, UINT, BOOL, FLOAT]).with_lanes(lanes);
            let value = self.expr(source, depth);
            return match source {
                GlslType::Vector(GlslScalar::Float, _) => {
                    format!("{ty}({}({value}))", INT.with_lanes(lanes))
                }
                _ => format!("{ty}({value})"),
            };
        }
        if ty == UINT && self.chance(6) {
            let shared =
                ["results[ID][1]", "cells[ID].words[0]", "tile[gl_LocalInvocationIndex].x"];
            return format!("atomicAdd({}, {})", self.pick(&shared), self.expr(ty, depth));
        }
        let [a, b] = self.exprs(ty, depth);
        let divisor = match self.rng.bool() {
            true => format!("{one}({})", self.pick(&[1, 2, 3, 4, 7, 16])),
            false => format!("(({b} & {one}(15)) + {one}(1))"),
        };
        match self.rng.u32(..20) {
            0..10 => format!("({a} {} {b})", self.pick(&["+", "+", "-", "-", "*", "&", "|", "^"])),
            10..12 => format!("({a} {} ({b} & {one}(31)))", self.pick(&["<<", ">>"])),
            12 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.rng.u32(..32)),
            13 => format!("({a} / {divisor})"),
            14 => format!("(({a} & {one}(0x7fffffff)) % {divisor})"),
            15 => format!("({}{a})", self.pick(&["-", "~"])),
            16 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            17 => format!("mix({a}, {b}, {})", self.expr(BOOL.with_lanes(lanes), depth)),
            18 => format!("{ty}({}({a}))", self.pick(&["bitCount", "findLSB", "findMSB"])),
            _ => format!("clamp({a}, {one}(2), {one}(1000))"),
        }
    }

    fn float(&mut self, lanes: usize, depth: u32) -> String {
        let ty = FLOAT.with_lanes(lanes);
        match (lanes, self.rng.u32(..10)) {
            (_, 0..2) => return format!("{ty}({} >> 25)", self.expr(INT.with_lanes(lanes), depth)),
            (_, 2) => return format!("{ty}({} & 63u)", self.expr(UINT.with_lanes(lanes), depth)),
            (1, 3) => {
                let ty = FLOAT.with_lanes(self.rng.usize(2..=4));
                return format!("WRAP(dot({}))", self.exprs::<2>(ty, depth).join(", "));
            }
            (2 | 3, 3..6) => {
                let ([m, n], v) = (self.exprs(GlslType::Matrix(lanes), 0), self.expr(ty, depth));
                let products =
                    [format!("{m} * {v}"), format!("{v} * {m}"), format!("({m} * {n})[1]")];
                return format!("WRAP({})", self.pick(&products));
            }
            _ => {}
        }
        let [a, b] = self.exprs(ty, depth);
        match self.rng.u32(..12) {
            0..4 => format!("WRAP({a} {} {b})", self.pick(&["+", "-", "*"])),
            4 => format!("WRAP({a} * {} + {b})", self.leaf(FLOAT)),
            5 => format!("WRAP(fma({a}, {b}, {}))", self.leaf(ty)),
            6 => format!("{}({a}, {b})", self.pick(&["min", "max", "step"])),
            7 => format!("{}({a})", self.pick(&["abs", "sign"])),
            8 => format!("(-{a})"),
            9 => format!("mix({a}, {b}, {})", self.expr(BOOL.with_lanes(lanes), depth)),
            _ => {
                let rounding = self.pick(&["floor", "ceil", "trunc", "roundEven"]);
                format!("{rounding}({a} {})", self.pick(&["* 0.5", "/ 4.0", "* 1.0", "- 0.0"]))
            }
        }
    }
}

//! Expressions. Each is a primary or postfix expression, or else parenthesised, so any can be an
//! operand. `depth` limits the nesting.

use super::choose;
use super::function::{FunctionGenerator, GeneratedParameter, GeneratedResult, GeneratedSignature};
use super::types::Int;

impl FunctionGenerator<'_> {
    /// An integer of any type, with no side effects.
    pub(super) fn expression(&mut self, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf() };
        match self.rng.u32(..16) {
            0..=1 => self.leaf(),
            2..=5 => self.read(inner),
            6..=9 => self.arithmetic(inner),
            10 => self.division(inner),
            11 => self.shift(inner),
            12 => {
                let operator = self.one_of(&["&", "|", "^", "^"]);
                format!("({} {operator} {})", self.expression(inner), self.expression(inner))
            }
            13 => self.condition(inner),
            14 => {
                let condition = self.condition(inner);
                format!("({condition} ? {} : {})", self.expression(inner), self.expression(inner))
            }
            _ => {
                let ty = Int::random(&mut self.rng);
                let operator = if ty.adds_safely() { self.one_of(&["-", "~", ""]) } else { "~" };
                format!("({operator}({ty}){})", self.expression(inner))
            }
        }
    }

    pub(super) fn leaf(&mut self) -> String {
        let counter = self.variable(|variables| &variables.counters);
        match (self.rng.u32(..12), counter) {
            (0, _) => self.rng.u32(..10).to_string(),
            (1, _) => match self.rng.u32(..3) {
                0 => format!("{:#x}u", self.rng.u32(..)),
                1 => format!("{:#x}ul", self.rng.u64(..)),
                _ => self.one_of(&["(-1)", "(-128)", "255", "32767", "0x80000000u"]).to_owned(),
            },
            (2..=3, Some(counter)) => counter,
            _ => choose(&mut self.rng, &self.variables.integers).0,
        }
    }

    fn arithmetic(&mut self, depth: u32) -> String {
        let ty = Int::random(&mut self.rng);
        let operator = self.one_of(&["+", "-", "*"]);
        let (left, right) = (self.expression(depth), self.expression(depth));
        match (ty.signed, ty.bits) {
            // Two `ushort`s are multiplied as `int`s, which can overflow.
            (false, 16) => format!("((ushort){left} {operator} (uchar){right})"),
            (true, 32) => format!("((int)((uint){left} {operator} (uint){right}))"),
            (true, 64) => format!("((long)(int){left} {operator} (int){right})"),
            _ => format!("(({ty}){left} {operator} ({ty}){right})"),
        }
    }

    /// The divisor is neither 0 nor -1.
    fn division(&mut self, depth: u32) -> String {
        let ty = Int::random(&mut self.rng);
        let operator = self.one_of(&["/", "%"]);
        let divisor = match self.rng.u32(..3) {
            0 => self.one_of(&["2", "3", "7", "16", "-4"]).to_owned(),
            1 => format!("(-2 - (int)({} & 63))", self.expression(depth)),
            _ => format!("(1 + (int)({} & 63))", self.expression(depth)),
        };
        format!("(({ty}){} {operator} {divisor})", self.expression(depth))
    }

    fn shift(&mut self, depth: u32) -> String {
        let ty = Int::random(&mut self.rng);
        let operator = if !ty.signed && ty.bits >= 32 && self.rng.bool() { "<<" } else { ">>" };
        let count = match self.rng.bool() {
            true => self.rng.u32(..ty.bits).to_string(),
            false => format!("({} & {})", self.expression(depth), ty.promoted_bits() - 1),
        };
        format!("(({ty}){} {operator} {count})", self.expression(depth))
    }

    /// An `int` that is 0 or 1, with no side effects.
    pub(super) fn condition(&mut self, depth: u32) -> String {
        match self.rng.u32(..16) {
            0 => self.one_of(&["0", "1", "(sizeof(long) == 8)", "(3 < 2)"]).to_owned(),
            1..=2 if depth > 0 => {
                let operator = self.one_of(&["&&", "||"]);
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            3 => {
                let operator = self.one_of(&["==", "!="]);
                match self.variable(|variables| &variables.private_pointers) {
                    Some(pointer) => format!("({pointer} {operator} {})", self.private_window(0)),
                    None => format!("(!{})", self.expression(depth)),
                }
            }
            4..=7 => format!("(((hash >> {}) & 1) != 0)", self.rng.u32(..32)),
            8..=10 => format!("(({} & 3) != {})", self.expression(depth), self.rng.u32(..4)),
            _ => {
                let operator = self.one_of(&["<", "<=", ">", ">=", "!="]);
                format!("({} {operator} {})", self.expression(depth), self.expression(depth))
            }
        }
    }

    /// An integer with side effects, which must not be an operand of an unsequenced operator.
    pub(super) fn effect(&mut self, depth: u32) -> String {
        match (self.rng.u32(..8), depth.checked_sub(1)) {
            (0..=2, Some(inner)) => {
                let operator = self.one_of(&["&&", "||"]);
                let left = if self.rng.bool() { self.effect(inner) } else { self.condition(1) };
                format!("({left} {operator} {})", self.effect(inner))
            }
            (3..=4, Some(inner)) => {
                let condition = self.condition(1);
                format!("({condition} ? {} : {})", self.effect(inner), self.effect(inner))
            }
            (5, Some(inner)) => format!("({}, {})", self.effect(inner), self.condition(1)),
            (6, _) => match self.call(|returns| matches!(returns, GeneratedResult::Int(_))) {
                Some((call, _)) => call,
                None => format!("({})", self.assignment()),
            },
            _ => format!("({})", self.assignment()),
        }
    }

    /// Without parentheses.
    pub(super) fn assignment(&mut self) -> String {
        let (place, ty) = match self.rng.bool() {
            true => self.place(1),
            false => choose(&mut self.rng, &self.variables.integers),
        };
        let value = self.expression(2);
        match self.rng.u32(..10) {
            0 if ty.adds_safely() => format!("{place}{}", self.one_of(&["++", "--"])),
            1 if ty.adds_safely() => format!("{}{place}", self.one_of(&["++", "--"])),
            2..=4 if ty.adds_safely() => {
                format!("{place} {} ({ty}){value}", self.one_of(&["+=", "-="]))
            }
            5..=6 => format!("{place} {} {value}", self.one_of(&["^=", "^=", "|="])),
            7 => format!("{place} >>= {value} & 3"),
            // The cast keeps the assignment defined when the two sides partly overlap.
            _ => format!("{place} = ({ty}){value}"),
        }
    }

    /// A call of a helper, if one has a suitable result, can be given its arguments, and fits in
    /// the budget of iterations.
    pub(super) fn call(
        &mut self,
        suits: fn(GeneratedResult) -> bool,
    ) -> Option<(String, GeneratedResult)> {
        let helpers: Vec<_> = self.helpers.iter().filter(|helper| suits(helper.returns)).collect();
        let GeneratedSignature { name, parameters, returns, iterations } =
            self.rng.choice(helpers)?;
        let arguments = parameters.iter().map(|parameter| match parameter {
            GeneratedParameter::Int(_) => Some(self.expression(1)),
            GeneratedParameter::PrivateWindow => Some(self.private_window(1)),
            GeneratedParameter::GlobalWindow => self.global_window(1),
            GeneratedParameter::Record => Some(self.record_place(1)),
            GeneratedParameter::RecordPointer => Some(format!("&{}", self.record_place(1))),
            GeneratedParameter::Cursor => self.cursor_value(),
        });
        let arguments = arguments.collect::<Option<Vec<_>>>()?.join(", ");
        self.spend(*iterations).then(|| (format!("{name}({arguments})"), *returns))
    }

    pub(super) fn cursor_value(&mut self) -> Option<String> {
        if let Some(cursor) =
            self.variable(|variables| &variables.cursors).filter(|_| self.rng.bool())
        {
            return Some(cursor);
        }
        let (step, near, far) = (self.leaf(), self.private_window(0), self.global_window(0)?);
        Some(format!("(Cursor){{{step}, {near}, {far}}}"))
    }

    /// A load, from memory that may be read-only.
    fn read(&mut self, depth: u32) -> String {
        match self.rng.u32(..8) {
            0 => format!("table[{}]", self.index(8, depth)),
            1 if self.is_kernel => self.window_element("global const ", "source", depth).0,
            _ => self.place(depth).0,
        }
    }

    /// A writable integer in an array, struct or union, or behind a pointer.
    pub(super) fn place(&mut self, depth: u32) -> (String, Int) {
        match self.rng.u32(..8) {
            0..=1 => {
                let record = self.record_place(depth);
                let member = choose(&mut self.rng, &self.record.members);
                let index = member.length.map(|length| format!("[{}]", self.index(length, depth)));
                return (
                    format!("{record}.{}{}", member.name, index.unwrap_or_default()),
                    member.ty,
                );
            }
            2 if let Some(union) = self.variable(|variables| &variables.unions) => {
                let views =
                    [("l", Int::ULONG), ("w", Int::UINT), ("s", Int::SHORT), ("b", Int::UCHAR)];
                let (member, ty) = self.one_of(&views);
                return (format!("{union}.{member}[{}]", self.index(256 / ty.bits, depth)), ty);
            }
            3 if let Some(array) = self.variable(|variables| &variables.private_arrays) => {
                return (format!("{array}[{}]", self.index(8, depth)), Int::UINT);
            }
            4..=5 if let Some(window) = self.global_window(depth) => {
                return self.window_element("global ", &window, depth);
            }
            _ => {}
        }
        let window = self.private_window(depth);
        self.window_element("", &window, depth)
    }

    fn window_element(&mut self, qualifiers: &str, window: &str, depth: u32) -> (String, Int) {
        if self.rng.bool() {
            return (format!("{window}[{}]", self.index(4, depth)), Int::UINT);
        }
        let ty = Int::random(&mut self.rng);
        (format!("(({qualifiers}{ty} *){window})[{}]", self.index(128 / ty.bits, depth)), ty)
    }

    /// A number below `length`.
    fn index(&mut self, length: u32, depth: u32) -> String {
        if self.chance(35) {
            return self.rng.u32(..length).to_string();
        }
        let value = self.expression(depth);
        match length.is_power_of_two() {
            true => format!("({value} & {})", length - 1),
            false => format!("((uint){value} % {length})"),
        }
    }

    pub(super) fn record_place(&mut self, depth: u32) -> String {
        match self.rng.u32(..3) {
            0 if let Some(pointer) = self.variable(|variables| &variables.record_pointers) => {
                format!("(*{pointer})")
            }
            1 if let Some(array) = self.variable(|variables| &variables.record_arrays) => {
                format!("{array}[{}]", self.index(2, depth))
            }
            _ => choose(&mut self.rng, &self.variables.records),
        }
    }

    pub(super) fn private_window(&mut self, depth: u32) -> String {
        match self.rng.u32(..10) {
            0..=1 if depth > 0 => {
                let condition = self.condition(0);
                let (a, b) = (self.private_window(depth - 1), self.private_window(depth - 1));
                match self.rng.bool() {
                    true => format!("({condition} ? {a} : {b})"),
                    false => format!("pick({condition}, {a}, {b})"),
                }
            }
            2 => format!("{}.words", self.record_place(0)),
            3 if let Some(cursor) = self.variable(|variables| &variables.cursors) => {
                format!("{cursor}.near")
            }
            4..=7 if let Some(pointer) = self.variable(|variables| &variables.private_pointers) => {
                pointer
            }
            _ => {
                let array = choose(&mut self.rng, &self.variables.private_arrays);
                self.window_in(&array)
            }
        }
    }

    /// `None` in a helper that was given no way to reach global memory.
    pub(super) fn global_window(&mut self, depth: u32) -> Option<String> {
        if depth > 0 && self.chance(20) {
            let (a, b) = (self.global_window(depth - 1)?, self.global_window(depth - 1)?);
            return Some(format!("({} ? {a} : {b})", self.condition(0)));
        }
        let array = self.variable(|variables| &variables.global_arrays);
        let options = [
            array.map(|array| self.window_in(&array)),
            self.variable(|variables| &variables.global_pointers),
            self.variable(|variables| &variables.cursors).map(|cursor| format!("{cursor}.far")),
        ];
        self.rng.choice(options.into_iter().flatten().collect::<Vec<_>>())
    }

    fn window_in(&mut self, array: &str) -> String {
        match self.rng.bool() {
            true => array.to_owned(),
            false => format!("({array} + 2 * {})", self.index(3, 0)),
        }
    }
}

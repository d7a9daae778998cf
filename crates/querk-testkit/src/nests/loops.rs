//! Loop nests over each work-item's own part of the arrays.

use super::{ARRAYS, NestGenerator};

const COUNTERS: [&str; 2] = ["i", "j"];

/// Most of these wrap around within a long loop.
pub(super) const RING_INDICES: [&str; 6] = [
    "i",
    "((uint)i << 20) >> 20",
    "(uint)i * 1000000u / 1000000u",
    "i & 1023",
    "(uchar)i",
    "((uint)i + w) % 3000u",
];

const FIXED_INDICES: [&str; 7] = ["0", "1", "n", "m", "m + 1", "m + 3", "n + 2"];

const SINGLE_INDICES: [&str; 14] = [
    "i + 1",
    "(int)i - 1",
    "0",
    "2 * i",
    "n - (int)i",
    "(int)i / 2",
    "(int)i % 3",
    "i & 3",
    "clamp((int)i - 2, 0, 5)",
    "min((int)i, m)",
    "((uint)i << 30) >> 30",
    "((uint)i + w) % 5u",
    "((uint)i + w) >> 29",
    "((uint)i - 1u) / 0x20000000u",
];

const DOUBLE_INDICES: [&str; 13] = [
    "i * m + j",
    "j * n + i",
    "j * n + i",
    "j * 12 + i",
    "j * 12 + i",
    "j * 12 + i + 1",
    "(j + 1) * 12 + i - 1",
    "j",
    "j",
    "j",
    "i",
    "i + j",
    "(int)i - (int)j",
];

impl NestGenerator {
    pub(super) fn nest(&mut self) -> String {
        self.written = self.random.usize(..ARRAYS.len());
        let repeats = self.is_long || self.random.bool();
        let outer = self.last_head.take().filter(|_| repeats).unwrap_or_else(|| self.head(0));
        self.last_head = Some(outer.clone());
        let body = match self.random.u8(..if self.is_long { 1 } else { 9 }) {
            0..=2 => self.statements(1),
            // Whether the loop walks over its own accumulator depends on its exact range.
            8 => {
                let (array, fixed) = (ARRAYS[self.written], self.pick(&FIXED_INDICES));
                format!("{array}[{fixed}] += {array}[i];\n")
            }
            3 => format!("{} {{\n{}}}\n", self.head(1), self.statements(2)),
            4 | 5 => format!("{} {{ {} }}\n", self.head(1), self.assignment(2)),
            _ => {
                let (first, inner) = (self.place(1), self.head(1));
                let (left, right, last) = (self.place(2), self.place(2), self.target(1));
                format!("T t = {first};\n{inner} t += {left} - {right};\n{last} = t;\n")
            }
        };
        format!("{outer} {{\n{body}}}\n")
    }

    fn head(&mut self, depth: usize) -> String {
        let (ty, x) = (self.counter, COUNTERS[depth]);
        if self.is_long {
            return format!("for ({ty} {x} = 0; {x} < n * 512; {x}++)");
        }
        let bounds: &[&str] = match depth {
            0 => &["n", "n", "n", "n", "9", "n - m"],
            _ => &["m", "m", "m", "n", "n", "i", "3"],
        };
        let (bound, step) = (self.pick(bounds), self.random.u8(1..=3));
        let head = match self.random.u8(..32) {
            0 => format!("int {x} = {bound} - 1; {x} >= 0; {x} -= {step}"),
            1 => format!("{ty} {x} = {bound}; {x} > 0; {x} -= {step}"),
            2 => format!("{ty} {x} = 1; {x} <= {bound}; {x} += {step}"),
            3 => format!("int {x} = -m; {x} < {bound}; {x}++"),
            4..=6 => format!("{ty} {x} = 0; {x} <= {bound} - 1; {x}++"),
            7 => format!("{ty} {x} = 0; {x} != {bound}; {x}++"),
            8..=10 => format!("{ty} {x} = 0; {x} != m && {x} < {bound}; {x} += {step}"),
            11 => format!("{ty} {x} = 2; {x} < {bound} && {x} != m; {x}++"),
            12 => format!("int {x} = {bound}; {x} != m && {x} > -3; {x} -= {step}"),
            13 => format!("uint {x} = {bound} - 1; {x} != -1u; {x}--"),
            14 => format!("uint {x} = {bound} - 1; {x} < 12u; {x} -= {step}"),
            15 => format!("uint at = w, {x} = 0; at != w + {bound}; at++, {x}++"),
            16 => format!("uint at = w, {x} = 0; at < w + {bound}; at++, {x} = at - w"),
            17 => format!("uchar at = 253, {x} = 0; at != (uchar)({bound} - 3); at++, {x}++"),
            18 => format!("{ty} {x} = 1; {x} < {bound}; {x} *= 2"),
            _ => format!("{ty} {x} = 0; {x} < {bound}; {x}++"),
        };
        let request = match self.random.u8(..24) {
            0 => "_Pragma(\"unroll\") ",
            1 => "_Pragma(\"unroll 3\") ",
            _ => "",
        };
        format!("{request}for ({head})")
    }

    fn statements(&mut self, depth: usize) -> String {
        (0..self.random.usize(1..=2)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let x = COUNTERS[self.random.usize(..depth)];
        let guard = match self.random.u8(..40) {
            0 => format!("if ({x} >= 2 && {x} + 1 < m) "),
            1 => format!("if (first({}) > 2) ", self.place(depth)),
            2 => format!("if ({x} < 1) continue;\n"),
            3 => format!("if (first({}) == 3) break;\n", self.place(depth)),
            4 => format!("if ({x} == m) break;\n"),
            5 => format!("if ((uint){x} - 2u < (uint)m) "),
            6 => format!("if ((uint){x} + w >= w) "),
            7 => format!("if ((int)((uint){x} + w) < 0) "),
            8 => format!("if ({x} != m) "),
            9 => format!("if ({x} < 2) if ((int){x} + 2147483646 > (int)w) "),
            _ => String::new(),
        };
        guard + &self.assignment(depth)
    }

    fn assignment(&mut self, depth: usize) -> String {
        let value = self.value(depth);
        let target = match self.random.u8(..32) {
            0..=3 => "s".to_owned(),
            4 => format!("kept[{} & 3]", COUNTERS[depth - 1]),
            5 => return format!("bump(&{}, {value});", self.target(depth)),
            6 => return format!("atomic_add(&totals[0], first({value}) > 2);"),
            7..=16 if !self.is_long => self.target(depth - 1),
            _ => self.target(depth),
        };
        format!("{target} {} {value};", self.pick(&["+=", "+=", "="]))
    }

    /// An expression of type `T` within `depth` loops.
    pub(super) fn value(&mut self, depth: usize) -> String {
        let (left, right) = (self.place(depth), self.place(depth));
        match self.random.u8(..16) {
            0 | 1 => left,
            2 if depth > 0 => format!("{left} + splat({})", COUNTERS[depth - 1]),
            3 => format!("blend({left}, {right})"),
            4 => format!("(first({left}) < first({right}) ? s : -{left})"),
            // The shapes that a pass or a driver may be tempted to fold.
            5 if self.element.is_float() => {
                let special = self.pick(&["0.0f", "-0.0f", "INFINITY", "1.0f", "-1.0f"]);
                format!("(-{left} {} splat({special}))", self.pick(&["*", "+", "-"]))
            }
            // Products of floats would soon be infinite, and all alike.
            _ if self.element.is_float() => format!("{left} - {right}"),
            _ => format!("({left} {} {right})", self.pick(&["* splat(3) +", "^", "*"])),
        }
    }

    fn target(&mut self, depth: usize) -> String {
        let array = self.written + usize::from(self.one_in(8));
        self.element_of(array, depth)
    }

    fn place(&mut self, depth: usize) -> String {
        let array = self.written + [0, 0, 1, 1, 1, 2, 2, 2][self.random.usize(..8)];
        self.element_of(array, depth)
    }

    fn element_of(&mut self, array: usize, depth: usize) -> String {
        let index = match depth {
            0 => self.pick(&FIXED_INDICES),
            1 if self.is_long && self.one_in(8) => self.pick(&RING_INDICES),
            1 if self.is_long || self.random.u8(..5) < 3 => self.favourite,
            1 => self.pick(&SINGLE_INDICES),
            _ => self.pick(&DOUBLE_INDICES),
        };
        format!("{}[{index}]", ARRAYS[array % ARRAYS.len()])
    }
}

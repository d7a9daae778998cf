//! The loop nest as text for people.

use std::fmt::Write;

use querk_ir::{BinaryOp, Function, MathOp, Op, Symbol, Value, index_of};

use crate::{FunctionFacts, Induction, LoopInfo, Loops, Range, Relation, Step, TripCount};

/// What the source calls things, which the IR does not know.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    /// One for each of the function's parameters, or fewer.
    pub params: &'a [Symbol],
    /// The name of an allocation or of any other value, if it has one.
    pub value: &'a dyn Fn(Value) -> Option<String>,
    /// Where an instruction stands, such as `a.cl:3:5`.
    pub place: &'a dyn Fn(Value) -> Option<String>,
}

/// A deeper expression is too long to read, and shared operands could double it at each level.
const MAX_EXPRESSION_DEPTH: usize = 4;

impl Names<'_> {
    pub const NONE: Names<'static> = Names { params: &[], value: &|_| None, place: &|_| None };

    /// The name of a value that the source or the launch gives one.
    pub fn known(&self, function: &Function, value: Value) -> Option<String> {
        match function.op(value) {
            Op::Global(symbol) => function.symbol(symbol).rsplit("::").next().map(str::to_owned),
            Op::WorkItem(fact) => Some(fact.name().to_owned()),
            Op::Extract(lane) if let Op::WorkItem(fact) = function.op(function.args(value)[0]) => {
                Some(format!("{}{lane}", fact.name()))
            }
            _ => {
                let position = function.params().iter().position(|&param| param == value);
                let param = position.and_then(|at| self.params.get(at));
                param.map(Symbol::to_string).or_else(|| (self.value)(value))
            }
        }
    }

    /// ` at a.cl:3:5`, or nothing.
    pub fn at(&self, value: Value) -> String {
        (self.place)(value).map(|place| format!(" at {place}")).unwrap_or_default()
    }

    /// An integer as an expression, in brackets unless it is a single term.
    fn term(&self, function: &Function, loops: &Loops, value: Value, depth: usize) -> String {
        if let Some(constant) = crate::integer_constant(function, value) {
            return constant.to_string();
        }
        if let Some(name) = self.known(function, value) {
            return name;
        }
        let operand = |at: usize| self.term(function, loops, function.args(value)[at], depth + 1);
        match function.op(value) {
            Op::Param if let Some((info, it)) = loops.induction(value) => {
                let is_counter = info.test.is_some_and(|test| test.counter == *it);
                if is_counter {
                    format!("i{}", info.depth)
                } else {
                    format!("%{}", index_of(value))
                }
            }
            _ if depth == MAX_EXPRESSION_DEPTH => format!("%{}", index_of(value)),
            Op::Convert(_) => operand(0),
            Op::Binary(op, _) if let Some(sign) = sign_of(op) => {
                format!("({} {sign} {})", operand(0), operand(1)).replace("+ -", "- ")
            }
            Op::Math(MathOp::SMin | MathOp::UMin) => format!("min({}, {})", operand(0), operand(1)),
            Op::Math(MathOp::SMax | MathOp::UMax) => format!("max({}, {})", operand(0), operand(1)),
            _ => format!("%{}", index_of(value)),
        }
    }

    /// How often a loop's body runs, as a number or a formula. A negative result stands for none.
    pub fn trip_count(
        &self,
        function: &Function,
        loops: &Loops,
        info: &LoopInfo,
    ) -> Option<String> {
        let test = info.test?;
        let term = |value: Value| self.term(function, loops, value, 0);
        let count = match (info.trip_count, test.counter.step) {
            (TripCount::Unknown, _) => return None,
            (TripCount::Constant(count), _) => count.to_string(),
            (_, Step::Multiply(by)) if function.constant(test.counter.start) == Some(1) => {
                format!("about log{by}({})", unbracketed(&term(test.bound)))
            }
            (_, Step::Multiply(by)) => {
                format!("about log{by}({} / {})", term(test.bound), term(test.counter.start))
            }
            (_, Step::Divide(by)) => {
                format!("about log{by}({})", unbracketed(&term(test.counter.start)))
            }
            (_, step) => {
                let (stride, sign) = match step {
                    Step::Add(by) => (by.unsigned_abs().to_string(), i128::from(by.signum())),
                    Step::AddValue(by) => (term(by), 1),
                    _ => return None,
                };
                let is_inclusive =
                    matches!(test.relation, Relation::LessOrEqual | Relation::GreaterOrEqual);
                let first_trip = match step {
                    Step::Add(by) if !test.is_first => i128::from(by).abs(),
                    _ => 0,
                };
                let extra = i128::from(is_inclusive) - sign * i128::from(test.offset) + first_trip;
                let ends = [test.bound, test.counter.start];
                let [high, low] = if sign > 0 { ends } else { [ends[1], ends[0]] };
                let distance = difference(function, high, low, extra, &term);
                match (stride.as_str(), distance.contains(' ')) {
                    ("1", _) => unbracketed(&distance).to_owned(),
                    (_, true) => format!("ceil(({}) / {stride})", unbracketed(&distance)),
                    (_, false) => format!("ceil({distance} / {stride})"),
                }
            }
        };
        Some(if test.is_only { count } else { format!("at most {count}") })
    }

    /// A line for each fact about a loop.
    pub fn describe(
        &self,
        function: &Function,
        facts: &FunctionFacts,
        info: &LoopInfo,
    ) -> Vec<String> {
        let count = self.trip_count(function, &facts.loops, info);
        let control = facts.uniformity(function).of_trips(info.construct).name();
        let mut lines =
            vec![format!("trips: {}; {control}", count.as_deref().unwrap_or("unknown"))];
        lines.extend(info.inductions.iter().map(|it| self.induction(function, facts, it)));
        lines
    }

    fn induction(&self, function: &Function, facts: &FunctionFacts, it: &Induction) -> String {
        let term = |value: Value| self.term(function, &facts.loops, value, 0);
        let step = match it.step {
            Step::Add(by) => format!("adds {by}"),
            Step::AddValue(by) => format!("adds {}", unbracketed(&term(by))),
            Step::Multiply(2) => "doubles".to_owned(),
            Step::Divide(2) => "halves".to_owned(),
            Step::Multiply(by) => format!("is multiplied by {by}"),
            Step::Divide(by) => format!("is divided by {by}"),
        };
        let (range, whole) =
            (facts.ranges(function).get(it.param), Range::of_type(function, it.param));
        let range = match (range.min != whole.min, range.max != whole.max) {
            (true, true) => format!(", within {}..={}", range.min, range.max),
            (true, false) => format!(", at least {}", range.min),
            (false, true) => format!(", at most {}", range.max),
            (false, false) => String::new(),
        };
        let (name, start) = (term(it.param), term(it.start));
        let uniformity = facts.uniformity(function).of_value(it.param).name();
        format!("{name} starts at {} and {step}{range}; {uniformity}", unbracketed(&start))
    }
}

fn sign_of(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::UDiv | BinaryOp::SDiv => "/",
        BinaryOp::URem | BinaryOp::SRem => "%",
        BinaryOp::Shl => "<<",
        BinaryOp::LShr | BinaryOp::AShr => ">>",
        BinaryOp::And => "&",
        _ => return None,
    })
}

/// `high - low + extra`, with the constants gathered.
fn difference(
    function: &Function,
    high: Value,
    low: Value,
    mut extra: i128,
    term: &dyn Fn(Value) -> String,
) -> String {
    let [high, low] = [(high, 1), (low, -1)].map(|(value, sign)| {
        let (rest, constant) = match (function.op(value), function.args(value)) {
            (Op::Binary(BinaryOp::Add, _), &[rest, last]) if function.is_constant(last) => {
                (Some(rest), last)
            }
            (Op::Const(_), _) => (None, value),
            _ => return Some(term(value)),
        };
        extra += sign * i128::from(function.signed_constant(constant).unwrap_or(0));
        rest.map(term)
    });
    let low = low.map(|low| format!(" - {low}")).unwrap_or_default();
    match (high, extra) {
        (None, _) => format!("{extra}{low}"),
        (Some(high), 0) => format!("{high}{low}"),
        (Some(high), ..0) => format!("{high}{low} - {}", -extra),
        (Some(high), _) => format!("{high}{low} + {extra}"),
    }
}

fn unbracketed(text: &str) -> &str {
    let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    // In `(a + b) - (c + d)` the two outer brackets are no pair.
    let stays_open = |inner: &&str| {
        let depth = |depth: i32, c: char| Some(depth + i32::from(c == '(') - i32::from(c == ')'));
        inner.chars().try_fold(0, |open, c| depth(open, c).filter(|&it| it >= 0)).is_some()
    };
    inner.filter(stays_open).unwrap_or(text)
}

/// What `--emit loops` prints for one function.
pub fn loops_text(function: &Function, facts: &FunctionFacts, names: &Names<'_>) -> String {
    let mut text = format!("function {}\n", function.name());
    for info in facts.loops.iter() {
        let indent = "  ".repeat(info.depth + 1);
        _ = writeln!(text, "{indent}loop{}", names.at(info.construct));
        for line in names.describe(function, facts, info) {
            _ = writeln!(text, "{indent}  {line}");
        }
    }
    text
}

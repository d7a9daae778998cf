//! A *run* of sums and products, which the device computes by itself, and which is computed again if
//! any operand was tiny.
//!
//! The library's exact operations are dozens of instructions long, and a driver inlines every call.
//! So the second way is a loop with one copy of each, which takes the run's steps in turn.

use querk_ir::{BinaryOp, Builder, CompareOp, ConvertOp, MathOp, Type, Unroll, Value, Values};

use super::{PRODUCT, SUM};
use crate::library;

/// The device's results are right if every operand is zero or at least 2 to this power. A product of
/// such numbers is still large enough to be added.
const LEAST_SAFE_EXPONENT: i32 = -480;

/// The loop has a bit for each step's kind. Its time grows with the square of the run's length.
pub(super) const MAX_STEPS: usize = u64::BITS as usize;

/// One lane of a double.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Number {
    source: Source,
    is_negated: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// A value that is right already.
    Settled(Value),
    /// The result of the step at this position.
    Step(usize),
}

impl Number {
    pub(super) fn settled(value: Value) -> Number {
        Number { source: Source::Settled(value), is_negated: false }
    }

    pub(super) fn negated(self) -> Number {
        Number { is_negated: !self.is_negated, ..self }
    }

    /// `results` has one value for each step.
    pub(super) fn value(self, b: &mut Builder, results: &[Value]) -> Value {
        self.value_with(b, |position| results[position])
    }

    fn value_with(self, b: &mut Builder, result: impl Fn(usize) -> Value) -> Value {
        let value = match self.source {
            Source::Settled(value) => value,
            Source::Step(position) => result(position),
        };
        if self.is_negated { b.math(MathOp::FNeg, &[value]) } else { value }
    }
}

struct Step {
    is_product: bool,
    operands: [Number; 2],
}

#[derive(Default)]
pub(super) struct Run {
    steps: Vec<Step>,
    /// What the device gives for each step.
    quick_results: Vec<Value>,
    /// The operands that may be tiny.
    doubtful: Vec<Source>,
}

impl Run {
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn sum(&mut self, b: &mut Builder, terms: [Number; 2]) -> Number {
        self.add_step(b, Step { is_product: false, operands: terms })
    }

    pub(super) fn product(&mut self, b: &mut Builder, factors: [Number; 2]) -> Number {
        self.add_step(b, Step { is_product: true, operands: factors })
    }

    fn add_step(&mut self, b: &mut Builder, step: Step) -> Number {
        for Number { source, .. } in step.operands {
            let is_added_product =
                matches!(source, Source::Step(it) if self.steps[it].is_product && !step.is_product);
            if !is_added_product && !self.doubtful.contains(&source) {
                self.doubtful.push(source);
            }
        }
        let [left, right] = step.operands.map(|it| it.value(b, &self.quick_results));
        let op = if step.is_product { BinaryOp::FMul } else { BinaryOp::FAdd };
        self.quick_results.push(b.binary(op, left, right));
        self.steps.push(step);
        Number { source: Source::Step(self.len() - 1), is_negated: false }
    }

    /// The right result of each step.
    pub(super) fn settle(self, b: &mut Builder) -> Values {
        let has_tiny_operand = self.has_tiny_operand(b);
        let exit = b.begin_if(has_tiny_operand);
        if b.is_reachable() {
            let exact = self.repeat_exactly(b);
            b.jump(exit, &exact);
        }
        b.begin_else();
        b.jump(exit, &self.quick_results);
        b.end()
    }

    fn has_tiny_operand(&self, b: &mut Builder) -> Value {
        // This orders numbers by magnitude, and zero wraps round to come last.
        let rank = |b: &mut Builder, number: Value| {
            let bits = b.convert(ConvertOp::Bitcast, number, Type::I64);
            let without_sign = b.binary_const(BinaryOp::Shl, bits, 1);
            b.binary_const(BinaryOp::Sub, without_sign, 1)
        };
        let least_safe = b.float(Type::F64, 2f64.powi(LEAST_SAFE_EXPONENT));
        let limit = rank(b, least_safe);
        self.doubtful.iter().fold(b.bool(false), |has_tiny, &source| {
            let operand = Number { source, is_negated: false }.value(b, &self.quick_results);
            let operand = rank(b, operand);
            let is_tiny = b.compare(CompareOp::ULt, operand, limit);
            b.binary(BinaryOp::Or, has_tiny, is_tiny)
        })
    }

    /// The loop's results move down by one place in each turn. So every step finds its operands at
    /// fixed places, and in the end all results are in order.
    fn repeat_exactly(&self, b: &mut Builder) -> Values {
        let initial = std::iter::once(b.i32(0)).chain(self.quick_results.iter().copied());
        let (labels, params) = b.begin_loop(&initial.collect::<Values>(), Unroll::Never);
        let (turn, results) = (params[0], &params[1..]);
        let [left, right] = [0, 1].map(|side| {
            let operands = self.steps.iter().enumerate().map(|(position, step)| {
                step.operands[side]
                    .value_with(b, |earlier| results[self.len() - position + earlier])
            });
            let operands: Values = operands.collect();
            b.choose(turn, &operands)
        });
        let result = self.exact_step(b, turn, [left, right]);

        let next_turn = b.binary_const(BinaryOp::Add, turn, 1);
        let mut next = Values::from_slice(&[next_turn]);
        next.extend(results[1..].iter().copied().chain([result]));
        let is_done = b.compare_const(CompareOp::Eq, next_turn, self.len() as u64);
        b.jump_if(is_done, labels.exit, &next[1..]);
        b.begin_continuing();
        b.repeat(&next);
        b.end()
    }

    fn exact_step(&self, b: &mut Builder, turn: Value, operands: [Value; 2]) -> Value {
        let exact = |b: &mut Builder, is_product| {
            library::call(b, if is_product { PRODUCT } else { SUM }, &operands)
        };
        if self.steps.iter().all(|step| step.is_product == self.steps[0].is_product) {
            return exact(b, self.steps[0].is_product);
        }
        let kinds = self.steps.iter().rfold(0, |bits, step| bits << 1 | u64::from(step.is_product));
        let (kinds, turn) = (b.int(Type::I64, kinds), b.convert(ConvertOp::ZExt, turn, Type::I64));
        let shifted = b.binary(BinaryOp::LShr, kinds, turn);
        let kind = b.binary_const(BinaryOp::And, shifted, 1);
        let is_product = b.compare_const(CompareOp::Ne, kind, 0);
        let [product, sum] = [true, false].map(|it| exact(b, it));
        b.select(is_product, product, sum)
    }
}

//! A loop's induction variables, the test that ends it, and its trip count.

use querk_ir::{BinaryOp, CompareOp, Construct, ConvertOp, Function, Op, Value, ValueList};

use crate::{LoopInfo, Tree};

/// A loop parameter that changes in the same way in every iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Induction {
    pub param: Value,
    pub start: Value,
    /// Its value in the next iteration.
    pub next: Value,
    pub step: Step,
    /// Signed overflow in the step is undefined.
    pub no_wrap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// For a pointer, in bytes.
    Add(i64),
    /// By a value that the loop does not change.
    AddValue(Value),
    Multiply(u64),
    Divide(u64),
}

querk_ir::spelled_enum! {
    Relation {
        Less = "<",
        LessOrEqual = "<=",
        Greater = ">",
        GreaterOrEqual = ">=",
        NotEqual = "!=",
    }
}

impl Relation {
    /// What holds between a comparison's operands if its result is `holds`, and whether they are
    /// signed. `None` for equal operands and for floats.
    pub fn of(op: CompareOp, holds: bool) -> Option<(Relation, bool)> {
        let relation = match (op, holds) {
            (CompareOp::SLt | CompareOp::ULt, true) => Relation::Less,
            (CompareOp::SLt | CompareOp::ULt, false) => Relation::GreaterOrEqual,
            (CompareOp::SLe | CompareOp::ULe, true) => Relation::LessOrEqual,
            (CompareOp::SLe | CompareOp::ULe, false) => Relation::Greater,
            (CompareOp::Ne, true) | (CompareOp::Eq, false) => Relation::NotEqual,
            _ => return None,
        };
        Some((relation, !matches!(op, CompareOp::ULt | CompareOp::ULe)))
    }

    pub fn swapped(self) -> Relation {
        match self {
            Relation::Less => Relation::Greater,
            Relation::LessOrEqual => Relation::GreaterOrEqual,
            Relation::Greater => Relation::Less,
            Relation::GreaterOrEqual => Relation::LessOrEqual,
            Relation::NotEqual => Relation::NotEqual,
        }
    }

    fn holds(self, left: i128, right: i128) -> bool {
        match self {
            Relation::Less => left < right,
            Relation::LessOrEqual => left <= right,
            Relation::Greater => left > right,
            Relation::GreaterOrEqual => left >= right,
            Relation::NotEqual => left != right,
        }
    }
}

/// A test that every iteration makes. The loop goes on only while `tested relation bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitTest {
    /// The `if`.
    pub guard: Value,
    /// The value of its condition that ends the loop.
    pub leaves_if: bool,
    /// The condition, or a part of it.
    pub comparison: Value,
    pub counter: Induction,
    /// The counter, its next value or the counter plus a constant; perhaps widened.
    pub tested: Value,
    /// That constant, or the step.
    pub offset: i64,
    pub relation: Relation,
    pub is_signed: bool,
    pub bound: Value,
    /// The iteration has touched no memory before the test, as in a `for` loop.
    pub is_first: bool,
    /// The loop has no other way to end.
    pub is_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TripCount {
    Constant(u64),
    /// The test's bound, less the counter's start, over its step.
    Linear,
    /// The counter is multiplied or divided.
    Logarithmic,
    Unknown,
}

pub(crate) fn analyse(function: &Function, tree: &Tree, info: &mut LoopInfo) {
    let starts = function.args(info.parts.entry);
    let repeated = function.args(info.end);
    for (position, &param) in function.label_params(info.parts.head).iter().enumerate() {
        let next = resolved(function, tree, info, repeated[position]);
        if let Some((step, no_wrap)) = step_of(function, tree, info, param, next) {
            info.inductions.push(Induction { param, start: starts[position], next, step, no_wrap });
        }
    }
    if !info.inductions.is_empty() && !info.exits.is_empty() {
        info.test = find_test(function, tree, info, info.parts.body);
    }
    if let Some(test) = &info.test {
        info.trip_count = trip_count(function, test);
    }
}

/// Looks through parameters of `next` to which every jump sends the same value.
fn resolved(function: &Function, tree: &Tree, info: &LoopInfo, value: Value) -> Value {
    if tree.label_of(value).is_none_or(|(label, _)| label != info.parts.next) {
        return value;
    }
    let mut incoming = tree.incoming(function, value);
    let first = incoming.next().unwrap_or(value);
    // `i++` on two paths is two instructions.
    let is_same = |other: Value| {
        other == first
            || matches!(function.op(first), Op::Binary(..))
                && function.op(other) == function.op(first)
                && function.args(other) == function.args(first)
    };
    if incoming.all(is_same) { first } else { value }
}

fn step_of(
    function: &Function,
    tree: &Tree,
    info: &LoopInfo,
    param: Value,
    next: Value,
) -> Option<(Step, bool)> {
    let &[left, right] = function.args(next) else { return None };
    let [left, right] = [left, right].map(|it| resolved(function, tree, info, it));
    let constant = crate::integer_constant(function, right);
    let (op, flags) = match function.op(next) {
        Op::PtrAdd { stride, no_wrap } if left == param => {
            return Some((Step::Add(constant?.checked_mul(stride.into())?), no_wrap));
        }
        Op::Binary(op, flags) if function.ty(param).lanes() == 1 => (op, flags),
        _ => return None,
    };
    let step = match (op, constant) {
        (BinaryOp::Add, None) if right == param && info.is_invariant(function, left) => {
            Step::AddValue(left)
        }
        _ if left != param => return None,
        (BinaryOp::Add, Some(by)) => Step::Add(by),
        (BinaryOp::Add, None) if right == param => Step::Multiply(2),
        (BinaryOp::Add, None) if info.is_invariant(function, right) => Step::AddValue(right),
        (BinaryOp::Mul, Some(by @ 2..)) => Step::Multiply(by as u64),
        (BinaryOp::Shl, Some(by @ 1..63)) => Step::Multiply(1 << by),
        (BinaryOp::UDiv | BinaryOp::SDiv, Some(by @ 2..)) => Step::Divide(by as u64),
        (BinaryOp::LShr | BinaryOp::AShr, Some(by @ 1..63)) => Step::Divide(1 << by),
        _ => return None,
    };
    Some((step, flags.no_signed_wrap))
}

/// Searches what runs in every iteration that goes on to another.
fn find_test(
    function: &Function,
    tree: &Tree,
    info: &LoopInfo,
    region: ValueList,
) -> Option<ExitTest> {
    for &value in function.list(region) {
        let Op::Construct(id) = function.op(value) else { continue };
        let found = match *function.construct(id) {
            Construct::If { then, otherwise, .. } => [(true, then), (false, otherwise)]
                .into_iter()
                .filter(|&(_, arm)| !may_repeat(function, tree, info, value, arm))
                .find_map(|(leaves_if, arm)| test_at(function, tree, info, value, leaves_if, arm)),
            Construct::Block { body, .. } => find_test(function, tree, info, body),
            _ => None,
        };
        let skips_ahead =
            |jump: Value| tree.escapes(function, jump, value) && !info.exits.contains(&jump);
        if found.is_some() || Tree::span(function, value).any(skips_ahead) {
            return found;
        }
    }
    None
}

fn within(function: &Function, region: ValueList) -> impl Iterator<Item = Value> {
    function.list(region).iter().flat_map(|&value| Tree::span(function, value))
}

/// Whether another iteration can follow once `guard` has taken `arm`.
fn may_repeat(
    function: &Function,
    tree: &Tree,
    info: &LoopInfo,
    guard: Value,
    arm: ValueList,
) -> bool {
    let last_continue = tree.jumps_to(info.parts.next).last();
    within(function, arm).any(|value| match function.op(value) {
        Op::Jump(label) if label == info.parts.next => true,
        Op::Jump(label) => {
            let owner = tree.owner(label);
            info.contains(owner)
                && owner <= guard
                && last_continue.is_some_and(|&last| last > Tree::end_of(function, owner))
        }
        _ => false,
    })
}

fn test_at(
    function: &Function,
    tree: &Tree,
    info: &LoopInfo,
    guard: Value,
    leaves_if: bool,
    leaving: ValueList,
) -> Option<ExitTest> {
    let condition = function.args(guard)[0];
    let (comparison, (relation, is_signed), (counter, offset), tested, bound) =
        conjuncts(function, condition, !leaves_if).into_iter().find_map(|(part, holds)| {
            let Op::Compare(op) = function.op(part) else { return None };
            let (relation, is_signed) = Relation::of(op, holds)?;
            let &[left, right] = function.args(part) else { return None };
            let (tested, bound, relation) = match info.is_invariant(function, right) {
                true => (left, right, relation),
                false => (right, left, relation.swapped()),
            };
            let counter = counter_of(function, info, tested)?;
            info.is_invariant(function, bound).then_some((
                part,
                (relation, is_signed),
                counter,
                tested,
                bound,
            ))
        })?;
    let is_work = |value: Value| {
        let op = function.op(value);
        op.has_effect() || matches!(op, Op::Load(_) | Op::Construct(_))
    };
    let last_continue = tree.jumps_to(info.parts.next).last();
    let is_after_test = |&exit: &Value| {
        within(function, leaving).any(|value| value == exit)
            || tree.parent(exit).is_some_and(|(parent, _)| parent == info.construct)
                && last_continue.is_some_and(|&last| last <= Tree::end_of(function, guard))
    };
    let is_top_level = tree.parent(guard).is_some_and(|(parent, _)| parent == info.construct);
    // Where the next value is tested and nothing follows, the work came first.
    let is_first = !function
        .values_between(info.construct, guard)
        .any(|value| value != guard && is_work(value) && Tree::end_of(function, value) < guard)
        && (tested != counter.next
            || !is_top_level
            || info.values(function).any(|it| it > guard && is_work(it)));
    Some(ExitTest {
        guard,
        leaves_if,
        comparison,
        counter,
        tested,
        offset,
        relation,
        is_signed,
        bound,
        is_first,
        is_only: conjuncts(function, condition, !leaves_if).len() == 1
            && info.exits.len() == 1
            && info.exits.iter().all(is_after_test),
    })
}

/// The conditions, each with its value, that are known when `condition` is `holds`.
pub fn conjuncts(function: &Function, condition: Value, holds: bool) -> Vec<(Value, bool)> {
    /// Parts may share operands, so that a short condition could have exponentially many.
    const MAX_PARTS: usize = 16;
    let (mut parts, mut pending) = (Vec::new(), vec![(condition, holds)]);
    while let Some((value, holds)) = pending.pop() {
        let has_room = parts.len() + pending.len() < MAX_PARTS;
        match (function.op(value), function.args(value), holds) {
            (Op::Binary(BinaryOp::And, _), &[left, right], true)
            | (Op::Binary(BinaryOp::Or, _), &[left, right], false)
                if has_room =>
            {
                pending.extend([(right, holds), (left, holds)]);
            }
            (Op::Binary(BinaryOp::Xor, _), &[inner, one], _)
                if function.constant(one) == Some(1) =>
            {
                pending.push((inner, !holds));
            }
            _ => parts.push((value, holds)),
        }
    }
    parts
}

fn counter_of(function: &Function, info: &LoopInfo, tested: Value) -> Option<(Induction, i64)> {
    if function.ty(tested).space().is_some() {
        return None;
    }
    let args = function.args(tested);
    if let Some(&counter) = info.inductions.iter().find(|it| it.next == tested) {
        return Some((counter, if let Step::Add(step) = counter.step { step } else { 0 }));
    }
    match function.op(tested) {
        Op::Convert(ConvertOp::SExt | ConvertOp::ZExt) => counter_of(function, info, args[0]),
        Op::Binary(BinaryOp::Add, _) => {
            let counter = info.induction(args[0]).filter(|it| matches!(it.step, Step::Add(_)))?;
            Some((*counter, function.signed_constant(args[1])?))
        }
        _ => Some((*info.induction(tested)?, 0)),
    }
}

fn trip_count(function: &Function, test: &ExitTest) -> TripCount {
    use Relation::*;
    let symbolic = match (test.counter.step, test.relation) {
        (Step::Add(1..), Less | LessOrEqual | NotEqual)
        | (Step::Add(..=-1), Greater | GreaterOrEqual | NotEqual)
        | (Step::AddValue(_), Less | LessOrEqual) => TripCount::Linear,
        (Step::Multiply(_), Less | LessOrEqual | NotEqual)
        | (Step::Divide(_), Greater | GreaterOrEqual | NotEqual) => TripCount::Logarithmic,
        _ => return TripCount::Unknown,
    };
    let number = |value: Value| match test.is_signed {
        true => function.signed_constant(value).map(i128::from),
        false => function.constant(value).map(i128::from),
    };
    let (Some(start), Some(bound)) = (number(test.counter.start), number(test.bound)) else {
        return symbolic;
    };
    if matches!(test.counter.step, Step::AddValue(_)) {
        return symbolic;
    }
    let bits = function.ty(test.counter.param).scalar().bits();
    let is_widened = function.ty(test.tested) != function.ty(test.counter.param);
    let limits = match (test.is_signed, is_widened) {
        (_, true) => 0..1 << (bits - 1),
        (true, _) => -(1 << (bits - 1))..1 << (bits - 1),
        (false, _) => 0..1 << bits,
    };
    match passed_tests(test, start, bound, limits) {
        Some(passed) => TripCount::Constant(passed.saturating_add(u64::from(!test.is_first))),
        None if is_widened => symbolic,
        None => TripCount::Unknown,
    }
}

/// `None` if the counter would leave `limits` first.
fn passed_tests(
    test: &ExitTest,
    start: i128,
    bound: i128,
    limits: std::ops::Range<i128>,
) -> Option<u64> {
    let advance = |value: i128| match test.counter.step {
        Step::Multiply(by) => value.checked_mul(by.into()),
        Step::Divide(by) => (value >= 0).then(|| value / i128::from(by)),
        Step::Add(_) | Step::AddValue(_) => None,
    };
    let Step::Add(step) = test.counter.step else {
        let first = if test.tested == test.counter.next { advance(start) } else { Some(start) };
        let mut values = std::iter::successors(first, |&value| advance(value))
            .take(65)
            .take_while(|value| limits.contains(value));
        return values.position(|value| !test.relation.holds(value, bound)).map(|it| it as u64);
    };
    let (first, step) = (start + i128::from(test.offset), i128::from(step));
    let distance = (bound - first) * step.signum();
    let passed = match test.relation {
        _ if !test.relation.holds(first, bound) => 0,
        Relation::Less | Relation::Greater => (distance + step.abs() - 1) / step.abs(),
        Relation::LessOrEqual | Relation::GreaterOrEqual => distance / step.abs() + 1,
        Relation::NotEqual if distance > 0 && distance % step == 0 => distance / step.abs(),
        Relation::NotEqual => return None,
    };
    (limits.contains(&first) && limits.contains(&(first + passed * step))).then_some(passed as u64)
}

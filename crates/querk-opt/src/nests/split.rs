//! Splits a loop's range in three, so that the middle part needs no guard or clamp on its counter.
//!
//! The first part runs until every limit holds. The length of the second is then the least distance
//! to a bound, and no distance is negative, so nothing here can overflow.

use querk_analysis::{Relation, Tree, TripCount, Uniformity, conjuncts};
use querk_ir::{
    BinaryOp, CompareOp, Construct, Function, Loop, MathOp, Op, Rebuild, Rewrite, Value, ValueList,
    Values, rewrite,
};

use super::NestContext;
use super::counted::{Counted, TestOutcome, recompute, repeat, replace_loop, speculate};

/// The loop is copied three times, and in a larger one the guards are a small part of the work.
const MAX_SIZE: usize = 96;
/// Enough for a lower and an upper guard on each of three subscripts. Each adds code before the
/// loop.
const MAX_LIMITS: usize = 6;
/// A shorter loop would not pay for the two that are added.
const MIN_TRIPS: u64 = 32;
/// How many additions may lie between the counter and a guard. The search doubles with each.
const MAX_SUM_DEPTH: usize = 4;

/// While `rising relation limit`, `value` has this outcome.
struct Limit {
    value: Value,
    outcome: TestOutcome,
    /// It goes up by one in each iteration.
    rising: Value,
    relation: Relation,
    is_signed: bool,
    limit: Value,
}

pub(super) fn run(cx: &NestContext<'_>) -> Option<Function> {
    let innermost = cx.facts.loops.iter().filter(|info| info.is_innermost);
    let plans: Vec<_> = innermost.filter_map(|info| plan(cx, info.construct)).collect();
    (!plans.is_empty()).then(|| rewrite(cx.function, &mut RangeSplitter(plans)))
}

fn plan<'a>(cx: &NestContext<'a>, construct: Value) -> Option<(Counted<'a>, Vec<Limit>)> {
    let counted = Counted::of(cx, construct, MAX_SIZE).filter(Counted::counts_up)?;
    let work = counted.info.values(cx.function).filter(|&it| it > counted.guard.construct);
    let limits: Vec<Limit> =
        work.flat_map(|value| limits_of(cx, &counted, value)).take(MAX_LIMITS).collect();
    if limits.is_empty() {
        return None;
    }
    let is_uniform =
        |value| cx.facts.uniformity(cx.function).of_value(value) != Uniformity::Varying;
    match counted.info.trip_count {
        TripCount::Constant(MIN_TRIPS..) => {}
        TripCount::Constant(_) => return cx.missed(construct, "it is too short to gain"),
        _ if limits.iter().all(|it| is_uniform(it.rising) && is_uniform(it.limit)) => {}
        _ => return cx.missed(construct, "work-items would leave each part at different times"),
    }
    cx.done(construct, "split, so that its middle part has no guard or clamp on the counter");
    Some((counted, limits))
}

fn limits_of(cx: &NestContext<'_>, counted: &Counted<'_>, value: Value) -> Vec<Limit> {
    let (function, args) = (cx.function, cx.function.args(value));
    let limit = |value, outcome, relation: Relation, is_signed| {
        let &[left, right] = function.args(value) else { return None };
        let (rising, relation, limit) = match counted.info.is_invariant(function, right) {
            true => (left, relation, right),
            false => (right, relation.swapped(), left),
        };
        let is_limit = relation != Relation::NotEqual
            && counted.info.is_invariant(function, limit)
            && rises(function, counted, rising, MAX_SUM_DEPTH);
        is_limit.then_some(Limit { value, outcome, rising, relation, is_signed, limit })
    };
    let wanted = match function.op(value) {
        Op::Math(op @ (MathOp::SMin | MathOp::UMin | MathOp::SMax | MathOp::UMax)) => {
            let is_min = matches!(op, MathOp::SMin | MathOp::UMin);
            let relation = if is_min { Relation::LessOrEqual } else { Relation::GreaterOrEqual };
            let is_signed = matches!(op, MathOp::SMin | MathOp::SMax);
            let kept = usize::from(counted.info.is_invariant(function, args[0]));
            let relation = if kept == 0 { relation } else { relation.swapped() };
            return Vec::from_iter(limit(
                value,
                TestOutcome::Equals(args[kept]),
                relation,
                is_signed,
            ));
        }
        Op::Select if function.ty(args[0]).lanes() == 1 => {
            !counted.info.is_invariant(function, args[1])
        }
        Op::Construct(id)
            if let &Construct::If { then, otherwise, .. } = function.construct(id) =>
        {
            // The usual path is the one that goes on, or else the one that does more.
            let weight = |arm: ValueList| {
                let goes_on = !cx.facts.tree.escapes(function, function.terminator(arm), value);
                (
                    goes_on,
                    function.list(arm).iter().flat_map(|&it| Tree::span(function, it)).count(),
                )
            };
            weight(then) >= weight(otherwise)
        }
        _ => return Vec::new(),
    };
    let parts = conjuncts(function, args[0], wanted).into_iter().filter_map(|(part, holds)| {
        let Op::Compare(op) = function.op(part) else { return None };
        let (relation, is_signed) = Relation::of(op, holds)?;
        limit(part, TestOutcome::Is(holds), relation, is_signed)
            .filter(|_| part != counted.test.comparison)
    });
    parts.collect()
}

/// Whether `value` is the counter plus what the loop does not change, or a clamp of such a sum.
fn rises(function: &Function, counted: &Counted<'_>, value: Value, depth: usize) -> bool {
    let moves = |operand: Value, other: Value| {
        depth > 0
            && counted.info.is_invariant(function, other)
            && rises(function, counted, operand, depth - 1)
    };
    match (function.op(value), function.args(value)) {
        (Op::Binary(BinaryOp::Add, _), &[left, right]) => moves(left, right) || moves(right, left),
        (Op::Binary(BinaryOp::Sub, _), &[left, right]) => moves(left, right),
        // That clamp is a limit too, and it comes earlier, so it is among those that are kept.
        (Op::Math(MathOp::SMin | MathOp::UMin | MathOp::SMax | MathOp::UMax), &[left, right]) => {
            value > counted.guard.construct && moves(left, right)
        }
        _ => value == counted.test.tested,
    }
}

struct RangeSplitter<'a>(Vec<(Counted<'a>, Vec<Limit>)>);

impl Rewrite for RangeSplitter<'_> {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        match self.0.iter().find(|(counted, _)| counted.info.construct == construct) {
            Some((counted, limits)) => replace_loop(cx, |cx| split(cx, counted, limits)),
            None => cx.open_loop(self, repeated),
        }
    }
}

fn split(cx: &mut Rebuild<'_>, counted: &Counted<'_>, limits: &[Limit]) -> Values {
    let (info, at) = (counted.info, counted.counter);
    let initial = cx.args(info.parts.entry);
    let has_arrived = |cx: &mut Rebuild<'_>, params: &[Value]| {
        let is_done = counted.is_done(cx, info, params[at]);
        let all_hold = limits.iter().fold(cx.to.bool(true), |all, limit| {
            let holds = limit.holds(cx, counted);
            cx.to.binary(BinaryOp::And, holds, all)
        });
        cx.to.binary(BinaryOp::Or, is_done, all_hold)
    };
    let first =
        repeat(cx, &initial, has_arrived, |cx, params| counted.add_iteration(cx, params, &[]));

    let is_done = counted.is_done(cx, info, first[at]);
    let bound = recompute(cx, info, counted.test.bound);
    let length =
        limits.iter().fold(cx.to.binary(BinaryOp::Sub, bound, first[at]), |least, limit| {
            let room = limit.room(cx, counted);
            cx.to.math(MathOp::UMin, &[least, room])
        });
    let end = cx.to.binary(BinaryOp::Add, first[at], length);
    let end = cx.to.select(is_done, first[at], end);
    let known: Vec<_> = limits.iter().map(|limit| (limit.value, limit.outcome)).collect();
    let at_most = if counted.test.is_signed { CompareOp::SLe } else { CompareOp::ULe };
    let second = repeat(
        cx,
        &first,
        |cx, params| cx.to.compare(at_most, end, params[at]),
        |cx, params| counted.add_iteration(cx, params, &known),
    );
    let last = counted.add_rest(cx, &second);
    counted.results(cx, &last)
}

impl Limit {
    fn operands(&self, cx: &mut Rebuild<'_>, counted: &Counted<'_>) -> [Value; 2] {
        [self.rising, self.limit].map(|value| speculate(cx, counted.info, value))
    }

    fn is_upper(&self) -> bool {
        matches!(self.relation, Relation::Less | Relation::LessOrEqual)
    }

    fn holds(&self, cx: &mut Rebuild<'_>, counted: &Counted<'_>) -> Value {
        let [rising, limit] = self.operands(cx, counted);
        let op = match (matches!(self.relation, Relation::Less | Relation::Greater), self.is_signed)
        {
            (true, true) => CompareOp::SLt,
            (true, false) => CompareOp::ULt,
            (false, true) => CompareOp::SLe,
            (false, false) => CompareOp::ULe,
        };
        let (low, high) = if self.is_upper() { (rising, limit) } else { (limit, rising) };
        cx.to.compare(op, low, high)
    }

    /// For how many iterations it surely goes on holding. A lower limit holds until a wrap.
    fn room(&self, cx: &mut Rebuild<'_>, counted: &Counted<'_>) -> Value {
        let [rising, limit] = self.operands(cx, counted);
        let ty = cx.to.ty(rising);
        let greatest = cx.to.int(ty, ty.scalar().mask() >> u32::from(self.is_signed));
        cx.to.binary(BinaryOp::Sub, if self.is_upper() { limit } else { greatest }, rising)
    }
}

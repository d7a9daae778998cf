//! Plain `for` loops, and the pieces from which a pass builds new ones.

use querk_analysis::{Effect, ExitTest, LoopInfo, Relation, Step};
use querk_ir::{
    BinaryOp, CompareOp, Construct, Flags, Function, Op, Rebuild, Rewrite, Unroll, Value,
    ValueList, Values,
};

use super::NestContext;

/// An `if` that does nothing but leave its loop.
#[derive(Clone, Copy)]
pub(super) struct ExitGuard {
    pub(super) construct: Value,
    pub(super) leaves_if: bool,
    pub(super) jump: Value,
}

impl ExitGuard {
    /// The first construct of the loop's body, if it is one.
    pub(super) fn of(function: &Function, info: &LoopInfo) -> Option<ExitGuard> {
        let (construct, id) = function.list(info.parts.body).iter().find_map(|&value| {
            if let Op::Construct(id) = function.op(value) { Some((value, id)) } else { None }
        })?;
        let &Construct::If { exit, then, otherwise } = function.construct(id) else { return None };
        let only_jumps =
            |arm: ValueList, label| function.op(function.list(arm)[0]) == Op::Jump(label);
        let leaves_if = only_jumps(then, info.parts.exit);
        let (leaving, staying) = if leaves_if { (then, otherwise) } else { (otherwise, then) };
        let is_guard = only_jumps(leaving, info.parts.exit) && only_jumps(staying, exit);
        is_guard.then(|| ExitGuard { construct, leaves_if, jump: function.terminator(leaving) })
    }

    /// What the body computes before it.
    pub(super) fn header<'a>(&self, function: &'a Function, info: &LoopInfo) -> &'a [Value] {
        let body = function.list(info.parts.body);
        &body[..body.partition_point(|&value| value < self.construct)]
    }

    /// Adds the header for these parameters.
    pub(super) fn add_header(&self, cx: &mut Rebuild<'_>, info: &LoopInfo, params: &[Value]) {
        cx.bind_all(cx.from.label_params(info.parts.head), params);
        self.header(cx.from, info).iter().for_each(|&value| cx.copy_here(value));
    }

    /// Whether the loop ends, given that the condition is bound.
    pub(super) fn leaves(&self, cx: &mut Rebuild<'_>) -> Value {
        let condition = cx.value(cx.from.args(self.construct)[0]);
        if self.leaves_if { condition } else { cx.to.not(condition) }
    }
}

/// A loop that begins by comparing its counter with a bound, has no other exit, and only loads,
/// stores and computes.
#[derive(Clone, Copy)]
pub(super) struct Counted<'a> {
    pub(super) info: &'a LoopInfo,
    pub(super) test: ExitTest,
    pub(super) guard: ExitGuard,
    /// The counter's position among the loop's parameters.
    pub(super) counter: usize,
    pub(super) step: i64,
}

impl<'a> Counted<'a> {
    /// `None` also for a loop that is larger than `most`, or whose unrolling its author has chosen.
    pub(super) fn of(cx: &NestContext<'a>, construct: Value, most: usize) -> Option<Counted<'a>> {
        let (function, info) = (cx.function, cx.facts.loops.get(construct)?);
        let test = info.test.filter(|test| test.is_only && info.size() <= most)?;
        let (guard, Step::Add(step)) = (ExitGuard::of(function, info)?, test.counter.step) else {
            return None;
        };
        let heads = function.label_params(info.parts.head);
        let counter = heads.iter().position(|&param| param == test.tested)?;
        let is_plain = guard.construct == test.guard
            && function.args(test.guard)[0] == test.comparison
            && info.parts.unroll == Unroll::Unspecified
            && guard.header(function, info).iter().all(|&it| is_arithmetic(cx, it))
            && info
                .values(function)
                .all(|it| cx.facts.memory.effect(function, it) != Effect::Other);
        is_plain.then_some(Counted { info, test, guard, counter, step })
    }

    /// Whether it is `for (i = start; i < bound; i++)`.
    pub(super) fn counts_up(&self) -> bool {
        self.step == 1 && self.test.relation == Relation::Less
    }

    /// Whether its range is the same in every iteration of `outer`.
    pub(super) fn is_rectangular(&self, function: &Function, outer: &LoopInfo) -> bool {
        [self.test.counter.start, self.test.bound]
            .iter()
            .all(|&it| outer.is_invariant(function, it))
    }

    /// What follows the guard in the body, less the jump that ends it.
    pub(super) fn work(&self, function: &'a Function) -> &'a [Value] {
        let body = function.list(self.info.parts.body);
        &body[self.guard.header(function, self.info).len() + 1..body.len() - 1]
    }

    /// Whether it ends at `counter`. Its bound is computed from what is outside `scope`.
    pub(super) fn is_done(&self, cx: &mut Rebuild<'_>, scope: &LoopInfo, counter: Value) -> Value {
        cx.bind(self.test.tested, counter);
        recompute(cx, scope, self.test.comparison);
        self.guard.leaves(cx)
    }

    /// Whether fewer than `count` iterations are left at `counter`. The test must not be `!=`.
    pub(super) fn has_fewer(&self, cx: &mut Rebuild<'_>, counter: Value, count: u64) -> Value {
        let is_done = self.is_done(cx, self.info, counter);
        let bound = recompute(cx, self.info, self.test.bound);
        let (low, high) = if self.step > 0 { (counter, bound) } else { (bound, counter) };
        let left = cx.to.binary(BinaryOp::Sub, high, low);
        let is_strict = matches!(self.test.relation, Relation::Less | Relation::Greater);
        let needed = (count - 1) * self.step.unsigned_abs() + u64::from(is_strict);
        let is_short = cx.to.compare_const(CompareOp::ULt, left, needed);
        cx.to.binary(BinaryOp::Or, is_done, is_short)
    }

    /// The bound, moved so that a counter that is within it has `count` iterations left. The loop must
    /// have as many at its start, so that this cannot wrap.
    fn bound_for(&self, cx: &mut Rebuild<'_>, count: u64) -> Value {
        let bound = recompute(cx, self.info, self.test.bound);
        cx.to.binary_const(BinaryOp::Sub, bound, (count - 1).wrapping_mul(self.step as u64))
    }

    /// Whether the loop would end at `counter` if it had this bound.
    fn passes(&self, cx: &mut Rebuild<'_>, counter: Value, bound: Value) -> Value {
        let comparison = self.test.comparison;
        let replaced = |&arg: &Value| if arg == self.test.tested { counter } else { bound };
        let operands: Values = cx.from.args(comparison).iter().map(replaced).collect();
        let holds = cx.to.inst(cx.from.op(comparison), cx.from.ty(comparison), &operands);
        if self.guard.leaves_if { holds } else { cx.to.not(holds) }
    }

    /// The counter so many iterations on, all of which are known to begin.
    pub(super) fn advanced(&self, cx: &mut Rebuild<'_>, counter: Value, iterations: i64) -> Value {
        let flags = Flags { no_signed_wrap: self.test.counter.no_wrap, ..Flags::default() };
        let by = cx.to.int(cx.to.ty(counter), self.step.wrapping_mul(iterations) as u64);
        cx.to.binary_with(BinaryOp::Add, flags, counter, by)
    }

    /// Adds an iteration that is known to pass the test.
    pub(super) fn add_iteration(
        &self,
        cx: &mut Rebuild<'_>,
        params: &[Value],
        known: &[(Value, TestOutcome)],
    ) -> Option<Values> {
        let stays = (self.test.comparison, TestOutcome::Is(!self.guard.leaves_if));
        cx.iteration(&mut Known(&[known, &[stays]].concat()), &self.info.parts, params)
    }

    /// Adds the loop as it is, from these parameters on. Gives those with which it ends.
    /// It is marked as not worth unrolling, which later passes take to mean that it is brief.
    pub(super) fn add_rest(&self, cx: &mut Rebuild<'_>, params: &[Value]) -> Values {
        self.add_rotated(cx, params, Unroll::Never, 1, |cx, params| {
            self.add_iteration(cx, params, &[])
        })
    }

    /// Adds a loop that tests last, under a first test. It goes on while `count` iterations are
    /// left, which is how many `iterate` adds. Gives the parameters with which it ends.
    pub(super) fn add_rotated(
        &self,
        cx: &mut Rebuild<'_>,
        initial: &[Value],
        unroll: Unroll,
        count: u64,
        iterate: impl FnOnce(&mut Rebuild<'_>, &[Value]) -> Option<Values>,
    ) -> Values {
        let ends = |cx: &mut Rebuild<'_>, params: &[Value]| match count {
            1 => self.is_done(cx, self.info, params[self.counter]),
            _ => self.has_fewer(cx, params[self.counter], count),
        };
        let entered = |cx: &mut Rebuild<'_>| {
            let nearer_bound = (count > 1).then(|| self.bound_for(cx, count));
            let (labels, params) = cx.to.begin_loop(initial, unroll);
            if let Some(next) = iterate(cx, &params) {
                let is_last = match nearer_bound {
                    Some(bound) => self.passes(cx, next[self.counter], bound),
                    None => ends(cx, &next),
                };
                cx.to.jump_if(is_last, labels.exit, &next);
                cx.to.begin_continuing();
                cx.to.repeat(&next);
            }
            cx.to.end()
        };
        let is_empty = ends(cx, initial);
        let last = choose(cx, is_empty, |_| initial.into(), entered);
        if cx.to.is_reachable() { last } else { initial.into() }
    }

    /// The loop's results, if it ends with these parameters.
    pub(super) fn results(&self, cx: &mut Rebuild<'_>, params: &[Value]) -> Values {
        self.guard.add_header(cx, self.info, params);
        cx.args(self.guard.jump)
    }
}

/// Whether an instruction only computes a value from its operands.
pub(super) fn is_arithmetic(cx: &NestContext<'_>, value: Value) -> bool {
    let op = cx.function.op(value);
    op.is_speculatable() || matches!(op, Op::Binary(..) | Op::Math(_))
}

/// Adds again the arithmetic within `scope` that makes `value`, from the parameters as now bound.
pub(super) fn recompute(cx: &mut Rebuild<'_>, scope: &LoopInfo, value: Value) -> Value {
    let from = cx.from;
    cx.recompute(value, &|it| scope.contains(it) && from.op(it) != Op::Param)
}

/// As [`recompute`], for a place where the source may not compute `value` at all. A signed overflow
/// is then no fault of the source's, so the new arithmetic wraps.
pub(super) fn speculate(cx: &mut Rebuild<'_>, scope: &LoopInfo, value: Value) -> Value {
    if !scope.contains(value) || cx.from.op(value) == Op::Param || cx.from.is_floating(value) {
        return cx.value(value);
    }
    let args: Values = cx.from.args(value).iter().map(|&arg| speculate(cx, scope, arg)).collect();
    let op = match cx.from.op(value) {
        Op::Binary(op, flags) => Op::Binary(op, Flags { no_signed_wrap: false, ..flags }),
        op => op,
    };
    cx.to.inst(op, cx.from.ty(value), &args)
}

/// Adds a loop that tests first, and gives the parameters with which it ends.
pub(super) fn repeat(
    cx: &mut Rebuild<'_>,
    initial: &[Value],
    is_done: impl FnOnce(&mut Rebuild<'_>, &[Value]) -> Value,
    iterate: impl FnOnce(&mut Rebuild<'_>, &[Value]) -> Option<Values>,
) -> Values {
    let (labels, params) = cx.to.begin_loop(initial, Unroll::Unspecified);
    let is_done = is_done(cx, &params);
    cx.to.jump_if(is_done, labels.exit, &params);
    if cx.to.is_reachable()
        && let Some(next) = iterate(cx, &params)
    {
        cx.to.begin_continuing();
        cx.to.repeat(&next);
    }
    let last = cx.to.end();
    if cx.to.is_reachable() { last } else { initial.into() }
}

/// Adds an `if`, and gives its results.
pub(super) fn choose(
    cx: &mut Rebuild<'_>,
    condition: Value,
    then: impl FnOnce(&mut Rebuild<'_>) -> Values,
    otherwise: impl FnOnce(&mut Rebuild<'_>) -> Values,
) -> Values {
    let exit = cx.to.begin_if(condition);
    if cx.to.is_reachable() {
        let results = then(cx);
        cx.to.jump(exit, &results);
    }
    cx.to.begin_else();
    if cx.to.is_reachable() {
        let results = otherwise(cx);
        cx.to.jump(exit, &results);
    }
    cx.to.end()
}

/// For [`Rewrite::open_loop`]: stands in for a loop, with the results that `fill` gives.
pub(super) fn replace_loop(cx: &mut Rebuild<'_>, fill: impl FnOnce(&mut Rebuild<'_>) -> Values) {
    let exit = cx.to.begin_block();
    let results = fill(cx);
    cx.to.jump(exit, &results);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TestOutcome {
    Is(bool),
    /// One of its operands.
    Equals(Value),
}

struct Known<'a>(&'a [(Value, TestOutcome)]);

impl Rewrite for Known<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let new = match self.0.iter().find(|(known, _)| *known == value) {
            Some(&(_, TestOutcome::Is(holds))) => cx.to.bool(holds),
            Some(&(_, TestOutcome::Equals(operand))) => cx.value(operand),
            None => {
                cx.copy(value);
                return;
            }
        };
        cx.bind(value, new);
    }
}

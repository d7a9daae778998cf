//! Runs four iterations of a short inner loop in each pass, and the rest after them.
//!
//! Drivers unroll only what has a constant trip count. The copies also share one test for stale
//! values, where `accumulate` needs one.

use querk_analysis::{Effect, LoopInfo, Relation, TripCount};
use querk_ir::{Function, Loop, Op, Rebuild, Rewrite, Unroll, Value, Values, rewrite};

use super::NestContext;
use super::counted::{Counted, is_arithmetic, replace_loop};

/// Four copies save three quarters of the tests. More would save little, and leave more iterations
/// over.
const COPIES: u64 = 4;
/// A larger loop is not looked at, since it would cost too much on any device.
const MAX_SIZE: usize = 48;
/// So that the step of a whole batch is far from overflowing a counter, which has at least 32 bits.
const MAX_STEP: u64 = 1 << 16;
/// A driver may unroll a shorter loop completely.
const MIN_CONSTANT_TRIPS: u64 = 64;

pub(super) fn run(cx: &NestContext<'_>) -> Option<Function> {
    let innermost = cx.facts.loops.iter().filter(|info| info.is_innermost);
    let loops: Vec<_> = innermost.filter_map(|info| plan(cx, info.construct)).collect();
    (!loops.is_empty()).then(|| rewrite(cx.function, &mut Batcher(loops)))
}

fn plan<'a>(cx: &NestContext<'a>, construct: Value) -> Option<Counted<'a>> {
    let (function, counted) = (cx.function, Counted::of(cx, construct, MAX_SIZE)?);
    let is_access = |value: Value| matches!(function.op(value), Op::Load(_) | Op::Store(_));
    let work = counted.work(function);
    let gains = matches!(
        counted.info.trip_count,
        TripCount::Linear | TripCount::Constant(MIN_CONSTANT_TRIPS..)
    ) && cx.cost(counted.info) <= cx.costs.unrolled_iteration
        && counted.test.relation != Relation::NotEqual
        && counted.step.unsigned_abs() <= MAX_STEP
        && function.ty(counted.test.tested).scalar().bits() >= 32
        && can_load_ahead(cx, counted.info, work)
        && work.iter().all(|&value| is_access(value) || is_arithmetic(cx, value));
    gains.then(|| cx.done(construct, "unrolled four times"))?;
    Some(counted)
}

/// Most of the gain is that the copies' loads wait for memory together. A load cannot go ahead of a
/// store that may change what it reads, unless `accumulate` will take that store out of the loop.
fn can_load_ahead(cx: &NestContext<'_>, info: &LoopInfo, work: &[Value]) -> bool {
    let (function, memory) = (cx.function, &cx.facts.memory);
    let moving = |effect: Effect| {
        let accesses = work.iter().filter(move |&&it| memory.effect(function, it) == effect);
        accesses.map(|&it| function.args(it)[0]).filter(|&it| !info.is_invariant(function, it))
    };
    moving(Effect::Read)
        .any(|read| moving(Effect::Write).all(|written| !memory.may_alias(function, read, written)))
}

struct Batcher<'a>(Vec<Counted<'a>>);

impl Rewrite for Batcher<'_> {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        let Some(counted) = self.0.iter().find(|it| it.info.construct == construct) else {
            return cx.open_loop(self, repeated);
        };
        replace_loop(cx, |cx| {
            let initial = cx.args(repeated.entry);
            let rest =
                counted.add_rotated(cx, &initial, Unroll::Unspecified, COPIES, |cx, params| {
                    batch(cx, counted, params)
                });
            let last = counted.add_rest(cx, &rest);
            counted.results(cx, &last)
        });
    }
}

fn batch(cx: &mut Rebuild<'_>, counted: &Counted<'_>, params: &[Value]) -> Option<Values> {
    let first = params[counted.counter];
    (1..=COPIES).try_fold(Values::from(params), |params, copy| {
        let mut next = counted.add_iteration(cx, &params, &[])?;
        // A chain of additions would be merged, and lose the fact that it does not wrap.
        next[counted.counter] = counted.advanced(cx, first, copy as i64);
        Some(next)
    })
}

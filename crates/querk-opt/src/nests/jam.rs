//! Unroll-and-jam: runs several iterations of an outer loop in one pass of its inner loop, so that
//! they share the loads that do not depend on the outer counter.

use querk_analysis::TripCount;
use querk_ir::{Function, Loop, Rebuild, Rewrite, Value, Values, rewrite};
use querk_poly::{ArrayAccess, ModelVariable, Order};
use smallvec::smallvec;

use super::NestContext;
use super::counted::{repeat, replace_loop};
use super::pair::Nest;

/// Each shared load then serves four iterations. Each copy keeps its own sums in registers, which
/// limits the number.
const COPIES: i64 = 4;
/// The nest grows to five times this size: the copies, and a loop for the iterations that are left.
const MAX_SIZE: usize = 80;

pub(super) fn run(cx: &NestContext<'_>) -> Option<Function> {
    let nests: Vec<_> = Nest::all(cx, MAX_SIZE).filter_map(|nest| plan(cx, nest)).collect();
    (!nests.is_empty()).then(|| rewrite(cx.function, &mut Jammer(nests)))
}

fn plan<'a>(cx: &NestContext<'a>, nest: Nest<'a>) -> Option<Nest<'a>> {
    let is_short =
        matches!(nest.outer.info.trip_count, TripCount::Constant(n) if n < COPIES as u64);
    if is_short || !nest.outer.counts_up() || cx.cost(nest.outer.info) > MAX_SIZE {
        return None;
    }
    let [outer, inner] = [nest.outer, nest.inner].map(|it| it.info.construct);
    let scop = cx.scop(&[outer])?;
    let moves_with = |access: &ArrayAccess, construct: Value| {
        scop.mentions(&access.offset, &|it| {
            it.is_data() || *it == ModelVariable::Iteration(construct)
        })
    };
    let within = || scop.accesses().map(|it| it.1).filter(|it| nest.inner.info.contains(it.value));
    // A store between two copies of a load would keep them apart, unless it goes to a register.
    let gains = within().any(|it| !it.is_write && moves_with(it, inner) && !moves_with(it, outer))
        && within().all(|it| !it.is_write || !moves_with(it, inner));
    if !gains {
        return None;
    }
    let phase =
        |value: Value| usize::from(value > inner) + usize::from(value > nest.inner.info.end);
    let swapped = |earlier: Value, later: Value| match (phase(earlier), phase(later)) {
        (1, 1) => Some(vec![(outer, Order::Earlier, outer), (inner, Order::Later, inner)]),
        (earlier, later) => (later < earlier).then(|| vec![(outer, Order::Earlier, outer)]),
    };
    if let Some(obstacle) = cx.obstacle(&scop, swapped) {
        return cx.missed(outer, obstacle);
    }
    cx.done(outer, "four iterations share one pass of the inner loop");
    Some(nest)
}

struct Jammer<'a>(Vec<Nest<'a>>);

impl Rewrite for Jammer<'_> {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        let Some(nest) = self.0.iter().find(|nest| nest.outer.info.construct == construct) else {
            return cx.open_loop(self, repeated);
        };
        let outer = &nest.outer;
        let has_too_few =
            |cx: &mut Rebuild<'_>, params: &[Value]| outer.has_fewer(cx, params[0], COPIES as u64);
        replace_loop(cx, |cx| {
            let initial = cx.args(repeated.entry);
            let rest = repeat(cx, &initial, has_too_few, |cx, params| jammed(cx, nest, params[0]));
            let last = outer.add_rest(cx, &rest);
            outer.results(cx, &last)
        });
    }
}

/// Adds `COPIES` iterations from `counter` on, and gives the next counter.
fn jammed(cx: &mut Rebuild<'_>, nest: &Nest<'_>, counter: Value) -> Option<Values> {
    let Nest { outer, inner, before, after } = nest;
    let header = outer.guard.header(cx.from, outer.info);
    let own: Vec<Value> = [&[outer.test.tested], header, before].concat();
    let (mut copies, mut initial) = (Vec::<Vec<Value>>::new(), Values::new());
    for copy in 0..COPIES {
        let counter = outer.advanced(cx, counter, copy);
        outer.guard.add_header(cx, outer.info, &[counter]);
        before.iter().for_each(|&value| cx.copy_here(value));
        initial.extend(cx.args(inner.info.parts.entry));
        copies.push(own.iter().map(|&value| cx.value(value)).collect());
    }
    let width = initial.len() / copies.len();
    let enter = |cx: &mut Rebuild<'_>, copy: usize, params: &[Value]| {
        cx.bind_all(&own, &copies[copy]);
        let mut values = Values::from(&params[copy * width..][..width]);
        values[inner.counter] = params[inner.counter];
        values
    };
    let is_done = |cx: &mut Rebuild<'_>, params: &[Value]| {
        inner.is_done(cx, inner.info, params[inner.counter])
    };
    let last = repeat(cx, &initial, is_done, |cx, params| {
        let mut next = Values::new();
        for copy in 0..copies.len() {
            let params = enter(cx, copy, params);
            next.extend(inner.add_iteration(cx, &params, &[])?);
        }
        Some(next)
    });
    for copy in 0..copies.len() {
        let params = enter(cx, copy, &last);
        let results = inner.results(cx, &params);
        cx.bind_all(cx.from.label_params(inner.info.parts.exit), &results);
        after.iter().for_each(|&value| cx.copy_here(value));
    }
    Some(smallvec![outer.advanced(cx, counter, COPIES)])
}

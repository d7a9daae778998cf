//! Swaps two perfectly nested loops, so that the inner one walks along rows.

use querk_ir::{Function, Loop, Rebuild, Rewrite, Value, Values, rewrite};
use querk_poly::{ModelVariable, Order, Scop};
use smallvec::smallvec;

use super::NestContext;
use super::counted::{choose, is_arithmetic, recompute, repeat, replace_loop};
use super::pair::Nest;

/// Every pair of a nest's accesses needs a proof, so a larger nest would only use up the fuel.
const MAX_SIZE: usize = 512;
/// What an access costs in each iteration. One that stays in place is kept in a register.
const UNIT_STRIDE_COST: usize = 2;
/// Only the order of the costs is known, so this is just above the other.
const LONG_STRIDE_COST: usize = 3;

pub(super) fn run(cx: &NestContext<'_>) -> Option<Function> {
    let nests: Vec<_> = Nest::all(cx, MAX_SIZE).filter_map(|nest| plan(cx, nest)).collect();
    (!nests.is_empty()).then(|| rewrite(cx.function, &mut Swapper(nests)))
}

fn plan<'a>(cx: &NestContext<'a>, nest: Nest<'a>) -> Option<Nest<'a>> {
    let (function, Nest { outer, inner, .. }) = (cx.function, nest);
    let is_perfect = nest.before.iter().chain(nest.after).all(|&it| is_arithmetic(cx, it))
        && function.label_params(inner.info.parts.head).len() == 1
        && [outer, inner].iter().all(|it| function.args(it.guard.jump).is_empty());
    if !is_perfect {
        return None;
    }
    let [outer, inner] = [outer, inner].map(|it| it.info.construct);
    let scop = cx.scop(&[outer])?;
    if cost(&scop, outer) >= cost(&scop, inner) {
        return None;
    }
    let swapped = |_, _| Some(vec![(outer, Order::Earlier, outer), (inner, Order::Later, inner)]);
    if let Some(obstacle) = cx.obstacle(&scop, swapped) {
        return cx.missed(outer, obstacle);
    }
    cx.done(outer, "swapped with its inner loop, for shorter strides");
    Some(nest)
}

/// Of one iteration, if this loop is the inner one.
fn cost(scop: &Scop, innermost: Value) -> usize {
    let counter = scop.iteration(innermost);
    let moves = |it: &ModelVariable| it.is_data() || *it == ModelVariable::Iteration(innermost);
    let costs = scop.accesses().map(|(_, access)| {
        let terms = access.offset.terms().iter();
        let mut moving =
            terms.filter(|(factors, _)| factors.iter().any(|&it| scop.depends(it, &moves)));
        match (moving.next(), moving.next()) {
            (None, _) => 0,
            (Some((factors, step)), None)
                if **factors == [counter] && step.abs() <= access.size =>
            {
                UNIT_STRIDE_COST
            }
            _ => LONG_STRIDE_COST,
        }
    });
    costs.sum()
}

struct Swapper<'a>(Vec<Nest<'a>>);

impl Rewrite for Swapper<'_> {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        match self.0.iter().find(|nest| nest.outer.info.construct == construct) {
            Some(nest) => replace_loop(cx, |cx| swapped(cx, nest)),
            None => cx.open_loop(self, repeated),
        }
    }
}

fn swapped(cx: &mut Rebuild<'_>, Nest { outer, inner, before, .. }: &Nest<'_>) -> Values {
    let rows = recompute(cx, outer.info, outer.test.counter.start);
    let column_by_column = |cx: &mut Rebuild<'_>, column: &[Value]| {
        let cell = |cx: &mut Rebuild<'_>, row: &[Value]| {
            outer.guard.add_header(cx, outer.info, row);
            before.iter().for_each(|&value| cx.copy_here(value));
            inner.add_iteration(cx, column, &[])?;
            Some(smallvec![outer.advanced(cx, row[0], 1)])
        };
        repeat(cx, &[rows], |cx, row| outer.is_done(cx, outer.info, row[0]), cell);
        Some(smallvec![inner.advanced(cx, column[0], 1)])
    };
    // With no rows the source never starts the inner loop, which might then not end.
    let has_no_rows = outer.is_done(cx, outer.info, rows);
    choose(
        cx,
        has_no_rows,
        |_| Values::new(),
        |cx| {
            let columns = recompute(cx, outer.info, inner.test.counter.start);
            repeat(
                cx,
                &[columns],
                |cx, column| inner.is_done(cx, outer.info, column[0]),
                column_by_column,
            );
            Values::new()
        },
    )
}

//! Makes one loop of two that follow each other over the same range.

use querk_ir::{Function, Loop, Op, Rebuild, Rewrite, Value, Values, rewrite};
use querk_poly::Order;

use super::NestContext;
use super::counted::{Counted, is_arithmetic, repeat, replace_loop};

/// Larger loops gain little, and together may run out of registers.
const MAX_SIZE: usize = 128;

pub(super) fn run(cx: &NestContext<'_>) -> Option<Function> {
    let mut pairs: Vec<[Counted<'_>; 2]> = Vec::new();
    for info in cx.facts.loops.iter() {
        // Within a fused loop, all is copied as it is.
        let is_taken = |it: &Counted<'_>| it.info == info || it.info.contains(info.construct);
        if !pairs.iter().flatten().any(is_taken) {
            pairs.extend(plan(cx, info.construct));
        }
    }
    (!pairs.is_empty()).then(|| rewrite(cx.function, &mut Fuser(pairs)))
}

fn plan<'a>(cx: &NestContext<'a>, construct: Value) -> Option<[Counted<'a>; 2]> {
    let function = cx.function;
    let region = function.list(cx.facts.tree.region_of(function, construct));
    let onward = &region[region.partition_point(|&value| value < construct)..];
    let gap = onward[1..].iter().position(|&value| !is_arithmetic(cx, value))?;
    let items = &onward[..gap + 2];
    let second = Counted::of(cx, items[gap + 1], MAX_SIZE)?;
    let first = Counted::of(cx, construct, MAX_SIZE)?;
    let range = |Counted { test, step, .. }: &Counted<'_>| {
        (test.counter.start, test.relation, test.is_signed, test.bound, *step)
    };
    if range(&first) != range(&second) {
        return None;
    }
    let at = second.info.construct;
    let results = function.label_params(first.info.parts.exit);
    let uses_result = |user: Value| function.args(user).iter().any(|arg| results.contains(arg));
    if function.values_between(first.info.end, second.info.end).any(uses_result) {
        return cx.missed(at, "it needs a result of the loop before it");
    }
    let scop = cx.scop(items)?;
    let touches = |it: &Counted<'_>, array: usize| {
        scop.accesses().any(|(_, access)| access.array == array && it.info.contains(access.value))
    };
    let shares = (0..scop.arrays.len()).any(|it| touches(&first, it) && touches(&second, it));
    if !(shares || first.info.is_innermost && second.info.is_innermost) {
        return None;
    }
    let swapped = |earlier: Value, later: Value| {
        (first.info.contains(earlier) && second.info.contains(later))
            .then(|| vec![(construct, Order::Later, at)])
    };
    if let Some(obstacle) = cx.obstacle(&scop, swapped) {
        return cx.missed(at, obstacle);
    }
    cx.done(at, "fused with the loop before it");
    Some([first, second])
}

struct Fuser<'a>(Vec<[Counted<'a>; 2]>);

impl Rewrite for Fuser<'_> {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        let is_here =
            |pair: &&[Counted<'_>; 2]| pair.iter().any(|it| it.info.construct == construct);
        match self.0.iter().find(is_here) {
            None => cx.open_loop(self, repeated),
            // It runs where the second did, and nothing reads its results before that.
            Some([first, _]) if first.info.construct == construct => replace_loop(cx, |cx| {
                let results = cx.from.label_params(repeated.exit).iter();
                results.map(|&result| cx.to.inst(Op::Undef, cx.from.ty(result), &[])).collect()
            }),
            Some([first, second]) => replace_loop(cx, |cx| fused(cx, first, second)),
        }
    }
}

fn fused(cx: &mut Rebuild<'_>, first: &Counted<'_>, second: &Counted<'_>) -> Values {
    let mut initial = cx.args(first.info.parts.entry);
    let own = initial.len();
    initial.extend(cx.args(second.info.parts.entry));
    let of_second = |params: &[Value]| {
        let mut values = Values::from(&params[own..]);
        values[second.counter] = params[first.counter];
        values
    };
    let last = repeat(
        cx,
        &initial,
        |cx, params| first.is_done(cx, first.info, params[first.counter]),
        |cx, params| {
            let mut next = first.add_iteration(cx, &params[..own], &[])?;
            next.extend(second.add_iteration(cx, &of_second(params), &[])?);
            Some(next)
        },
    );
    let results = first.results(cx, &last[..own]);
    cx.bind_all(cx.from.label_params(first.info.parts.exit), &results);
    second.results(cx, &of_second(&last))
}

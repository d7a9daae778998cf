//! Builds a loop whose cells travel as values along every jump.

use querk_ir::{
    BinaryOp, Builder, CompareOp, ConstructId, ConvertOp, Label, Loop, Op, Rebuild, Rewrite, Type,
    Value, Values,
};

use super::{Cell, Plan};
use crate::nests::counted::{recompute, replace_loop};

/// Two patterns of a word that are ordinary numbers in every type, so that no driver alters them.
const MARKERS: [u32; 2] = [0x3c00_3c00, 0x4000_4000];

pub(super) struct Emitter<'a>(pub(super) &'a [Plan<'a>]);

impl Rewrite for Emitter<'_> {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        let Some(plan) = self.0.iter().find(|plan| plan.info.construct == construct) else {
            return cx.open_loop(self, repeated);
        };
        replace_loop(cx, |cx| {
            let Some(guard) = plan.guard else { return entered(cx, plan) };
            let initial = cx.args(repeated.entry);
            guard.add_header(cx, plan.info, &initial);
            let (is_empty, untouched) = (guard.leaves(cx), cx.args(guard.jump));
            choose(cx, is_empty, |_| untouched, |cx| entered(cx, plan))
        });
    }
}

fn choose(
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

struct Unchanged;

impl Rewrite for Unchanged {}

/// The loop, where it is known to reach every cell.
fn entered(cx: &mut Rebuild<'_>, plan: &Plan<'_>) -> Values {
    let cells = &plan.cells[..];
    let pointers: Values =
        cells.iter().map(|cell| recompute(cx, plan.info, cell.pointer)).collect();
    let loaded =
        cells.iter().zip(&pointers).map(|(cell, &at)| cx.to.load(cell.ty, at, cell.access));
    let loaded: Values = loaded.collect();
    let state = [&loaded[..], &loaded[..]].concat().into();
    let mut keeper = Keeper { cells, pointers, state, saved: Vec::new() };
    let mut are_apart = cx.to.bool(true);
    for &(accumulator, other) in &plan.probes {
        let is_apart = keeper.probe(cx.to, accumulator, other);
        are_apart = cx.to.binary(BinaryOp::And, is_apart, are_apart);
    }
    let as_it_was = |cx: &mut Rebuild<'_>| {
        cx.open_loop(&mut Unchanged, &plan.info.parts);
        cx.to.end()
    };
    choose(cx, are_apart, |cx| keeper.repeat(cx, &plan.info.parts), as_it_was)
}

struct Keeper<'a> {
    cells: &'a [Cell],
    pointers: Values,
    /// Each cell's value, and then what each one's memory holds.
    state: Values,
    /// The state before each open construct.
    saved: Vec<Values>,
}

impl Keeper<'_> {
    fn store(&self, to: &mut Builder, cell: usize, value: Value) {
        to.store(self.pointers[cell], value, self.cells[cell].access);
    }

    /// Whether writing to `accumulator` leaves `other` as it was.
    fn probe(&self, to: &mut Builder, accumulator: usize, other: usize) -> Value {
        let before = words(to, self.state[other]);
        let [usual, second] = MARKERS.map(|marker| to.i32(marker));
        let is_taken = to.compare(CompareOp::Eq, before[0], usual);
        let word = to.select(is_taken, second, usual);
        let marker = to.splat(word, before.len() as u8);
        let marker = to.convert(ConvertOp::Bitcast, marker, self.cells[accumulator].ty);
        self.store(to, accumulator, marker);
        let after = to.load(self.cells[other].ty, self.pointers[other], self.cells[other].access);
        self.store(to, accumulator, self.state[accumulator]);
        have_same_bits(to, after, self.state[other])
    }

    fn repeat(&mut self, cx: &mut Rebuild<'_>, repeated: &Loop) -> Values {
        cx.open_loop(self, repeated);
        let mut results = cx.to.end();
        if cx.to.is_reachable() {
            self.state = results.drain(results.len() - self.state.len()..).collect();
            for cell in (0..self.cells.len()).filter(|&cell| self.cells[cell].is_deferred) {
                self.store(cx.to, cell, self.state[cell]);
            }
        }
        results
    }

    /// Loads, and loads again after the held-back stores if it may have read a stale value.
    fn checked_load(&mut self, cx: &mut Rebuild<'_>, load: Value, exposed: &[usize]) {
        let (loaded, count) = (cx.copy(load), self.cells.len());
        let mut may_be_stale = cx.to.bool(false);
        for &cell in exposed {
            let (current, stored) = (self.state[cell], self.state[count + cell]);
            let is_match = have_same_bits(cx.to, loaded, stored);
            let is_clean = have_same_bits(cx.to, current, stored);
            let is_dirty = cx.to.not(is_clean);
            let is_suspect = cx.to.binary(BinaryOp::And, is_match, is_dirty);
            may_be_stale = cx.to.binary(BinaryOp::Or, is_suspect, may_be_stale);
        }
        let outcome = |loaded: Value, first: usize| {
            exposed.iter().map(|&cell| self.state[first + cell]).chain([loaded]).collect()
        };
        let reload = |cx: &mut Rebuild<'_>| {
            exposed.iter().for_each(|&cell| self.store(cx.to, cell, self.state[cell]));
            outcome(cx.copy(load), 0)
        };
        let results = choose(cx, may_be_stale, reload, |_| outcome(loaded, count));
        for (&cell, &stored) in exposed.iter().zip(&results) {
            self.state[count + cell] = stored;
        }
        cx.bind(load, results[exposed.len()]);
    }
}

fn words(to: &mut Builder, value: Value) -> Values {
    let ty = Type::I32.with_lanes((to.ty(value).bytes(0) / 4) as u8);
    let words = to.convert(ConvertOp::Bitcast, value, ty);
    to.lanes(words)
}

fn have_same_bits(to: &mut Builder, first: Value, second: Value) -> Value {
    let pairs = words(to, first).into_iter().zip(words(to, second));
    pairs.fold(to.bool(true), |so_far, (first, second)| {
        let is_equal = to.compare(CompareOp::Eq, first, second);
        to.binary(BinaryOp::And, is_equal, so_far)
    })
}

impl Rewrite for Keeper<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let op = cx.from.op(value);
        if !matches!(op, Op::Load(_) | Op::Store(_)) {
            cx.copy(value);
            return;
        }
        let is_exposed = |&cell: &usize| self.cells[cell].suspects.contains(&value);
        let exposed: Vec<usize> = (0..self.cells.len()).filter(is_exposed).collect();
        match (self.cells.iter().position(|cell| cell.uses.contains(&value)), op) {
            (Some(cell), Op::Load(_)) => cx.bind(value, self.state[cell]),
            (Some(cell), _) => {
                self.state[cell] = cx.value(cx.from.args(value)[1]);
                if !self.cells[cell].is_deferred {
                    cx.copy(value);
                }
            }
            (None, _) if exposed.is_empty() => _ = cx.copy(value),
            (None, _) => self.checked_load(cx, value, &exposed),
        }
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        cx.args(jump).into_iter().chain(self.state.iter().copied()).collect()
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        let params = cx.from.label_params(label);
        cx.bind_all(params, values);
        self.state = values[params.len()..].into();
    }

    fn before_construct(&mut self, _cx: &mut Rebuild<'_>, _id: ConstructId) {
        self.saved.push(self.state.clone());
    }

    fn before_arm(&mut self, _cx: &mut Rebuild<'_>, _id: ConstructId) {
        self.state = self.saved.last().expect("a construct is open").clone();
    }

    fn after_construct(&mut self, _cx: &mut Rebuild<'_>, _id: ConstructId) {
        self.saved.pop();
    }
}

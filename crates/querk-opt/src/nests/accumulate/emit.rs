//! Builds a loop whose cells travel as values along every jump.

use querk_ir::{
    BinaryOp, Builder, CompareOp, ConstructId, ConvertOp, Label, Loop, Op, Rebuild, Rewrite, Type,
    Value, Values,
};

use super::replay::Replay;
use super::{FixedElement, RegisterPlan};
use crate::nests::counted::{choose, recompute, replace_loop};
use crate::pipeline::Unchanged;

/// Two patterns of a word that are ordinary numbers in every type, so that no driver alters them.
const MARKERS: [u32; 2] = [0x3c00_3c00, 0x4000_4000];

pub(super) struct RegisterRewrite<'a>(pub(super) &'a [RegisterPlan<'a>]);

impl Rewrite for RegisterRewrite<'_> {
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

/// The loop, where it is known to reach every cell.
fn entered(cx: &mut Rebuild<'_>, plan: &RegisterPlan<'_>) -> Values {
    let cells = &plan.cells[..];
    let pointers: Values =
        cells.iter().map(|cell| recompute(cx, plan.info, cell.pointer)).collect();
    let mut keeper = Keeper { cells, pointers, replay: plan.replay.as_ref(), ..Keeper::default() };
    let loaded: Values = (0..cells.len()).map(|cell| keeper.load(cx.to, cell)).collect();
    keeper.state = [&loaded[..], &loaded[..]].concat().into();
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

#[derive(Default)]
struct Keeper<'a> {
    cells: &'a [FixedElement],
    pointers: Values,
    /// Each cell's value, and then what each one's memory holds.
    state: Values,
    /// The state before each open construct.
    saved: Vec<Values>,
    replay: Option<&'a Replay<'a>>,
    before_replay: Values,
    may_be_stale: Option<Value>,
}

impl Keeper<'_> {
    fn load(&self, to: &mut Builder, cell: usize) -> Value {
        to.load(self.cells[cell].ty, self.pointers[cell], self.cells[cell].access)
    }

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
        let after = self.load(to, other);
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

    /// Notes whether a load has given what the memory of a changed cell still holds.
    fn check(&mut self, to: &mut Builder, load: Value, loaded: Value) {
        let exposed = self
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.is_deferred && cell.suspects.contains(&load));
        for (cell, _) in exposed {
            let (current, stored) = (self.state[cell], self.state[self.cells.len() + cell]);
            let is_match = have_same_bits(to, loaded, stored);
            let is_clean = have_same_bits(to, current, stored);
            let is_dirty = to.not(is_clean);
            let is_suspect = to.binary(BinaryOp::And, is_match, is_dirty);
            let either = |earlier| to.binary(BinaryOp::Or, is_suspect, earlier);
            self.may_be_stale = Some(self.may_be_stale.map_or(is_suspect, either));
        }
    }

    /// If a load may have been stale, brings memory up to date and runs the code as it is written.
    fn settle(&mut self, cx: &mut Rebuild<'_>, replay: &Replay<'_>) {
        let Some(may_be_stale) = self.may_be_stale.take() else { return };
        let defined = replay.values.iter().filter(|&&value| cx.from.ty(value) != Type::Void);
        let defined: Vec<Value> = defined.copied().collect();
        let optimistic: Vec<Value> = defined.iter().map(|&value| cx.value(value)).collect();
        let outcome = |cx: &mut Rebuild<'_>, state: &[Value]| -> Values {
            let tainted = replay.tainted.iter().map(|&value| cx.value(value));
            state.iter().copied().chain(tainted).collect()
        };
        let again = |cx: &mut Rebuild<'_>| {
            let written = || (0..self.cells.len()).filter(|&cell| self.cells[cell].is_written);
            written().for_each(|cell| self.store(cx.to, cell, self.before_replay[cell]));
            replay.values.iter().for_each(|&value| cx.copy_here(value));
            let mut state = self.state.clone();
            for cell in written() {
                state[cell] = self.load(cx.to, cell);
                state[self.cells.len() + cell] = state[cell];
            }
            outcome(cx, &state)
        };
        let usual = outcome(cx, &self.state);
        let results = choose(cx, may_be_stale, again, |_| usual);
        let (state, tainted) = results.split_at(self.state.len());
        cx.bind_all(&defined, &optimistic);
        cx.bind_all(&replay.tainted, tainted);
        self.state = state.into();
    }

    fn access(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some(cell) = self.cells.iter().position(|cell| cell.uses.contains(&value)) else {
            let loaded = cx.copy(value);
            return self.check(cx.to, value, loaded);
        };
        let Some(&stored) = cx.from.args(value).get(1) else {
            return cx.bind(value, self.state[cell]);
        };
        self.state[cell] = cx.value(stored);
        if !self.cells[cell].is_deferred {
            cx.copy(value);
        }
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
        if self.replay.is_some_and(|replay| replay.values.first() == Some(&value)) {
            self.before_replay = self.state.clone();
        }
        match cx.from.op(value) {
            Op::Load(_) | Op::Store(_) => self.access(cx, value),
            _ => _ = cx.copy(value),
        }
        if let Some(replay) = self.replay.filter(|replay| replay.values.last() == Some(&value)) {
            self.settle(cx, replay);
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

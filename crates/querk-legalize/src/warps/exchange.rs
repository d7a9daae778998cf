//! Ballots, shuffles and combinations through work-group memory. The whole group must run each.
//!
//! An exchange is writes, a barrier and reads. Where there is room for two areas, exchanges use them
//! in turn and need no other barrier: whoever writes to an area again has passed the barrier of the
//! exchange in between, so everybody has finished reading it.
//!
//! Otherwise there is one area, which may be the kernel's own memory. Nothing else runs during an
//! exchange, so each work-item keeps a word of the area in a register and puts it back afterwards.

use querk_ir::{
    Access, AtomicOp, BinaryOp, Builder, Combiner, CompareOp, Contributors, Fences, Op, Space,
    Type, Value, Values,
};

use super::lanes::{Lane, group_items};
use super::room::{OWN_VARIABLE, Place, Room};
use super::variable::PrivateVariable;

const WORD: Access = Access { align: 4, ..Access::UNALIGNED };

pub(super) struct Exchanger {
    lane: Lane,
    start: Value,
    /// In one area.
    words: u32,
    /// With two areas, the number of exchanges so far.
    turn: Option<PrivateVariable>,
}

impl Exchanger {
    /// Adds what must come at the start of the kernel.
    pub(super) fn new(b: &mut Builder, room: &Room, params: &[Value], lanes: u32) -> Exchanger {
        let local = Type::Ptr(Space::Local);
        let start = match &room.place {
            Place::TwoAreas | Place::OneArea => b.global(&OWN_VARIABLE, local),
            Place::Variable(name) => b.global(name, local),
            &Place::Argument(position) => params[position],
        };
        let zero = b.i32(0);
        let turn = matches!(room.place, Place::TwoAreas).then(|| PrivateVariable::holding(b, zero));
        Exchanger { lane: Lane::by_local_id(b, lanes), start, words: room.words, turn }
    }

    /// Must come before any call of [`Exchanger::any_in_group`].
    pub(super) fn prepare_for_votes(&self, b: &mut Builder) {
        if self.turn.is_some() {
            let is_first = b.compare_const(CompareOp::Eq, self.lane.index, 0);
            b.begin_if(is_first);
            for area in 0..2 {
                let (position, zero) = (b.i32(2 * self.words + area), b.i32(0));
                store(b, self.start, position, zero);
            }
            b.end();
            barrier(b);
        }
    }

    /// Whether the bool holds anywhere in the work-group.
    pub(super) fn any_in_group(&self, b: &mut Builder, holds: Value) -> Value {
        // The number of the turn is the mark, so that a word never needs to be cleared.
        let (position, mark) = match self.turn {
            Some(turn) => {
                let turn = turn.get(b);
                let area = b.binary_const(BinaryOp::And, turn, 1);
                let position = b.binary_const(BinaryOp::Add, area, u64::from(2 * self.words));
                (position, b.binary_const(BinaryOp::Add, turn, 1))
            }
            None => (b.i32(0), b.i32(1)),
        };
        let word = b.ptr_add(self.start, position, 4);
        let write = |b: &mut Builder, _| {
            b.begin_if(holds);
            b.atomic(AtomicOp::Exchange, word, &[mark]);
            b.end();
        };
        let found = self.exchange(b, write, |b, _| b.load(Type::I32, word, WORD));
        b.compare(CompareOp::Eq, found, mark)
    }

    pub(super) fn ballot(&self, b: &mut Builder, holds: Value) -> Value {
        let lane = self.lane;
        let write = |b: &mut Builder, area| {
            let position = b.binary_const(BinaryOp::LShr, lane.index, 5);
            let (one, shift) = (b.i32(1), b.binary_const(BinaryOp::And, lane.index, 31));
            let (word, bit) = (b.ptr_add(area, position, 4), b.binary(BinaryOp::Shl, one, shift));
            b.begin_if(holds);
            b.atomic(AtomicOp::Or, word, &[bit]);
            b.begin_else();
            let others = b.not(bit);
            b.atomic(AtomicOp::And, word, &[others]);
            b.end();
        };
        let mask = self.exchange(b, write, |b, area| {
            let first = lane.first(b);
            lane.cut_mask(b, first, |b, position| load(b, area, position))
        });
        // Nobody has written the bits for the lanes that a short warp lacks.
        let count = lane.count(b);
        let present = lane.below(b, count);
        b.binary(BinaryOp::And, mask, present)
    }

    /// Gives zero for a lane that the warp lacks. `value` is a whole number of words.
    pub(super) fn shuffle(&self, b: &mut Builder, value: Value, source: Value) -> Value {
        let (ty, own, index) = (b.ty(value), self.lane.index, self.lane.index_of(b, source));
        let (items, zero) = (group_items(b), b.i32(0));
        let is_present = b.compare(CompareOp::ULt, index, items);
        let shuffle_word = |offset| {
            let word = b.slice(&[value], offset, Type::I32);
            let write = |b: &mut Builder, area| store(b, area, own, word);
            let found = self.exchange(b, write, |b, area| load(b, area, index));
            b.select(is_present, found, zero)
        };
        let words: Values = (0..ty.bytes(0)).step_by(4).map(shuffle_word).collect();
        b.assemble(&words, ty)
    }

    /// A scan by doubling distances, after Hillis and Steele.
    pub(super) fn combine(
        &self,
        b: &mut Builder,
        mut value: Value,
        how: Combiner,
        span: Contributors,
    ) -> Value {
        let (id, identity) = (self.lane.id(b), b.identity(how, b.ty(value)));
        let earlier = |b: &mut Builder, value, distance: u32| {
            let source = b.binary_const(BinaryOp::Sub, id, distance.into());
            let is_absent = b.compare_const(CompareOp::ULt, id, distance.into());
            (is_absent, self.shuffle(b, value, source))
        };
        for step in 0..self.lane.size.ilog2() {
            let (is_absent, other) = earlier(b, value, 1 << step);
            let combined = b.combine(how, other, value);
            value = b.select(is_absent, value, combined);
        }
        match span {
            Contributors::Inclusive => value,
            Contributors::Exclusive => {
                let (is_absent, other) = earlier(b, value, 1);
                b.select(is_absent, identity, other)
            }
            Contributors::All => {
                let count = self.lane.count(b);
                let last = b.binary_const(BinaryOp::Sub, count, 1);
                self.shuffle(b, value, last)
            }
        }
    }

    /// Both functions are given the area. If there is only one, it starts as zeros.
    fn exchange(
        &self,
        b: &mut Builder,
        write: impl FnOnce(&mut Builder, Value),
        read: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let write_and_read = |b: &mut Builder, area| {
            write(b, area);
            barrier(b);
            read(b, area)
        };
        let Some(turns) = self.turn else { return self.borrowing(b, write_and_read) };
        let turn = turns.get(b);
        let next = b.binary_const(BinaryOp::Add, turn, 1);
        turns.set(b, next);
        let which = b.binary_const(BinaryOp::And, turn, 1);
        let area = b.ptr_add(self.start, which, 4 * self.words);
        write_and_read(b, area)
    }

    fn borrowing(&self, b: &mut Builder, run: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
        let (own, zero) = (self.lane.index, b.i32(0));
        let has_word = b.compare_const(CompareOp::ULt, own, self.words.into());
        barrier(b);
        let exit = b.begin_if(has_word);
        let kept = load(b, self.start, own);
        store(b, self.start, own, zero);
        b.jump(exit, &[kept]);
        b.begin_else();
        b.jump(exit, &[zero]);
        let kept = b.end_with(Type::I32);
        barrier(b);
        let result = run(b, self.start);
        barrier(b);
        b.begin_if(has_word);
        store(b, self.start, own, kept);
        b.end();
        barrier(b);
        result
    }
}

fn load(b: &mut Builder, area: Value, position: Value) -> Value {
    let word = b.ptr_add(area, position, 4);
    b.load(Type::I32, word, WORD)
}

fn store(b: &mut Builder, area: Value, position: Value, value: Value) {
    let word = b.ptr_add(area, position, 4);
    b.store(word, value, WORD);
}

fn barrier(b: &mut Builder) {
    b.inst(Op::Barrier(Fences { local: true, ..Fences::default() }), Type::Void, &[]);
}

//! Loads, stores, copies and atomics.

use querk_ir::{AtomicOp, AtomicScope, BinaryOp, CompareOp, Flags, MathOp, Op, Scalar, Space};
use smallvec::smallvec;

use super::frame::{CallFrame, LaneWords, word_type};
use super::{Interpreter, Step};
use crate::contents::lane_places;
use crate::memory::AllocatedBytes;
use crate::word::{Arithmetic, Word};
use crate::{Consequence, ItemIndex, MemoryEvent, Trap, Use};

/// One work-item at one instruction.
type Turn<'a> = (Step<'a>, ItemIndex);

impl<'a> Interpreter<'a, '_> {
    /// The bytes that an access touches. None if a forgiving launch leaves it out.
    #[inline]
    fn reach(
        &mut self,
        turn: Turn<'a>,
        pointer: Word,
        (size, align): (u32, u16),
        kind: Use,
    ) -> Result<Option<AllocatedBytes>, Trap> {
        let (pointer, size) = (self.decisive(turn, pointer, Consequence::Address)?, size as usize);
        let (trap, extent) = match self.memory.extent(pointer, size) {
            Err(trap) => (trap, None),
            Ok(it) if kind.writes() && self.memory.get(it.allocation).space.is_read_only() => {
                (Trap::ReadOnly, None)
            }
            Ok(it) if pointer.bits & (u64::from(align) - 1) != 0 => {
                (Trap::Misaligned(align), Some(it))
            }
            Ok(it) => return Ok(Some(it)),
        };
        self.bad_access(turn, trap, kind, (pointer, size)).map(|()| extent)
    }

    pub(super) fn load(
        &mut self,
        frame: &mut CallFrame<'a>,
        turn @ (Step { function, value, .. }, item): Turn<'a>,
        align: u16,
    ) -> Result<(), Trap> {
        let (ty, lane) = (function.ty(value), word_type(function, value));
        let (pointer, size) = (frame.word(function.args(value)[0], item), frame.size_of(value));
        let words = frame.get_mut(value, item);
        let Some(extent) = self.reach(turn, pointer, (size, align), Use::Read)? else {
            words.fill(Word::known(0));
            return Ok(());
        };
        let contents = self.memory.contents(extent.allocation);
        for (word, place) in words.iter_mut().zip(lane_places(extent.bytes.clone(), lane)) {
            *word = contents.read(place.clone());
            if ty.is_handle() {
                *word = self.memory.read_pointer(extent.allocation, place);
            } else if lane == Scalar::Bool && word.bits | word.unknown > 1 {
                // A byte that is neither 0 nor 1 is no bool.
                *word = Word::undefined(lane);
            }
        }
        self.note_source(turn, &extent, words);
        self.report(turn, &extent, Use::Read, false);
        Ok(())
    }

    pub(super) fn store(
        &mut self,
        frame: &CallFrame<'a>,
        turn @ (Step { function, value, .. }, item): Turn<'a>,
        align: u16,
    ) -> Result<(), Trap> {
        let &[pointer, stored] = function.args(value) else {
            unreachable!("a store has two operands")
        };
        let (pointer, size) = (frame.word(pointer, item), frame.size_of(stored));
        let Some(extent) = self.reach(turn, pointer, (size, align), Use::Write)? else {
            return Ok(());
        };
        let (words, lane) = (frame.get(stored, item), word_type(function, stored));
        // Part of a vector or of a word may be padding.
        let is_reported = words.iter().all(|it| it.unknown == lane.mask())
            && self.is_checked_output(&extent)
            && !self.is_plain_copy(words[0], stored);
        if is_reported {
            self.decisive(turn, words[0], Consequence::Output)?;
        }
        let (contents, mut changes) = (&mut self.memory.get_mut(extent.allocation).contents, false);
        for (place, &word) in lane_places(extent.bytes.clone(), lane).zip(words) {
            // What has been reported once is not blamed on its later readers.
            changes |=
                contents.write(place, if is_reported { Word::known(word.bits) } else { word });
        }
        if function.ty(stored).is_handle() {
            self.memory.keep_pointer(extent.allocation, extent.bytes.start, words[0]);
        }
        self.report(turn, &extent, Use::Write, changes);
        Ok(())
    }

    /// A strict launch leaves the unknown bits in its buffers, for its client to see.
    fn is_checked_output(&self, extent: &AllocatedBytes) -> bool {
        self.group.dispatch.is_forgiving
            && self.memory.get(extent.allocation).space == Space::Global
    }

    pub(super) fn zero(&mut self, turn: Turn<'a>, to: Word, shape: (u32, u16)) -> Result<(), Trap> {
        if let Some(extent) = self.reach(turn, to, shape, Use::Write)? {
            let contents = &mut self.memory.get_mut(extent.allocation).contents;
            let changes = contents.bytes[extent.bytes.clone()].iter().any(|&byte| byte != 0);
            contents.bytes[extent.bytes.clone()].fill(0);
            contents.set_marks(extent.bytes.clone(), None);
            self.report(turn, &extent, Use::Write, changes);
        }
        Ok(())
    }

    pub(super) fn copy(
        &mut self,
        turn: Turn<'a>,
        pointers: [Word; 2],
        shape @ (size, _): (u32, u16),
    ) -> Result<(), Trap> {
        let to = self.reach(turn, pointers[0], shape, Use::Write)?;
        let from = self.reach(turn, pointers[1], shape, Use::Read)?;
        let (to, from) = match (to, from) {
            (Some(to), Some(from)) => (to, from),
            (Some(_), None) => return self.zero(turn, pointers[0], shape),
            (None, _) => return Ok(()),
        };
        let distance = to.bytes.start.abs_diff(from.bytes.start);
        if to.allocation == from.allocation && (1..size as usize).contains(&distance) {
            self.bad_access(turn, Trap::OverlappingCopy, Use::Write, (pointers[0], size as usize))?;
        }
        self.report(turn, &from, Use::Read, false);
        let changes = self.memory.copy(&to, &from);
        self.report(turn, &to, Use::Write, changes);
        Ok(())
    }

    pub(super) fn atomic(
        &mut self,
        frame: &CallFrame<'a>,
        turn @ (Step { function, value, .. }, item): Turn<'a>,
        (op, scope): (AtomicOp, AtomicScope),
    ) -> Result<LaneWords, Trap> {
        let operands: LaneWords =
            function.args(value).iter().map(|&it| frame.word(it, item)).collect();
        let kind =
            if op == AtomicOp::Load { Use::AtomicRead(scope) } else { Use::AtomicUpdate(scope) };
        let (size, ty) = (frame.size_of(value), word_type(function, value));
        let Some(extent) = self.reach(turn, operands[0], (size, size as u16), kind)? else {
            return Ok(smallvec![Word::known(0)]);
        };
        let mut old = [self.memory.contents(extent.allocation).read(extent.bytes.clone())];
        self.note_source(turn, &extent, &mut old);
        let mut new = updated(self.group.dispatch.arithmetic(), op, ty, old[0], &operands[1..])?;
        if new.unknown == ty.mask() && kind.writes() && self.is_checked_output(&extent) {
            new = self.decisive(turn, new, Consequence::Output)?;
        }
        let changes =
            self.memory.get_mut(extent.allocation).contents.write(extent.bytes.clone(), new);
        self.report(turn, &extent, kind, changes);
        Ok(smallvec![old[0]])
    }

    #[inline]
    pub(super) fn report(
        &mut self,
        (step, item): Turn<'a>,
        extent: &AllocatedBytes,
        kind: Use,
        changes: bool,
    ) {
        self.hooks.access(&MemoryEvent {
            function: step.function,
            instruction: step.value,
            item,
            sub_group_size: self.group.dispatch.sub_group_size,
            kind,
            changes,
            allocation: extent.allocation,
            space: self.memory.get(extent.allocation).space,
            is_image: matches!(step.function.op(step.value), Op::Image(_)),
            offset: extent.bytes.start,
            size: extent.bytes.len(),
            address: self.memory.address_of(extent),
            iterations: &self.iterations,
            call: step.call,
            calls: &self.calls,
            through: extent.through,
            memory: self.memory,
        });
    }
}

/// What an atomic leaves in place of `old`.
fn updated(
    arithmetic: Arithmetic,
    op: AtomicOp,
    ty: Scalar,
    old: Word,
    operands: &[Word],
) -> Result<Word, Trap> {
    let binary = |op| Op::Binary(op, Flags::default());
    let op = match op {
        AtomicOp::Load => return Ok(old),
        AtomicOp::Exchange => return Ok(operands[0]),
        AtomicOp::CompareExchange => {
            let (new, expected) = (operands[0], operands[1]);
            let test =
                arithmetic.apply(Op::Compare(CompareOp::Eq), ty, Scalar::Bool, &[old, expected])?;
            return Ok(arithmetic.choose(test, new, old));
        }
        AtomicOp::FAdd => {
            let float = if ty == Scalar::I64 { Scalar::F64 } else { Scalar::F32 };
            return arithmetic.apply(binary(BinaryOp::FAdd), float, float, &[old, operands[0]]);
        }
        AtomicOp::Add => binary(BinaryOp::Add),
        AtomicOp::Sub => binary(BinaryOp::Sub),
        AtomicOp::And => binary(BinaryOp::And),
        AtomicOp::Or => binary(BinaryOp::Or),
        AtomicOp::Xor => binary(BinaryOp::Xor),
        AtomicOp::SMin => Op::Math(MathOp::SMin),
        AtomicOp::SMax => Op::Math(MathOp::SMax),
        AtomicOp::UMin => Op::Math(MathOp::UMin),
        AtomicOp::UMax => Op::Math(MathOp::UMax),
    };
    arithmetic.apply(op, ty, ty, &[old, operands[0]])
}

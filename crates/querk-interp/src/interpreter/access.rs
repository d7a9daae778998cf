//! Loads, stores, copies and atomics.

use std::ops::Range;

use querk_ir::{AtomicOp, BinaryOp, CompareOp, Flags, Function, MathOp, Op, Scalar, Value};

use super::Interpreter;
use super::frame::{CallFrame, LaneWords, word_type};
use crate::memory::{AllocatedBytes, lane_places};
use crate::word::{self, Word};
use crate::{ItemIndex, MemoryEvent, Trap, Use};

impl Interpreter<'_> {
    pub(super) fn access(
        &mut self,
        frame: &CallFrame<'_>,
        value: Value,
        item: ItemIndex,
    ) -> Result<LaneWords, Trap> {
        let (function, args) = (frame.function, frame.function.args(value));
        let pointer = frame.word(args[0], item);
        let size_of = |it: Value| function.ty(it).bytes(function.signature.pointer_bytes);
        let mut result = LaneWords::new();
        let (extent, kind) = match function.op(value) {
            Op::Load(access) => {
                let extent = self.memory.extent(pointer, size_of(value) as usize, access.align)?;
                result = self.load(&extent, function, value);
                (extent, Use::Read)
            }
            Op::Store(access) => {
                let extent = self.writable(pointer, size_of(args[1]), access.align)?;
                let target = self.memory.get_mut(extent.allocation);
                let places = lane_places(extent.bytes.clone(), word_type(function, args[1]));
                for (place, &word) in places.zip(frame.get(args[1], item)) {
                    match function.ty(args[1]).is_handle() {
                        true => target.write_pointer(place, word),
                        false => target.contents.write(place, word),
                    }
                }
                (extent, Use::Write)
            }
            Op::Zero { size, access } => {
                let extent = self.writable(pointer, size, access.align)?;
                let contents = &mut self.memory.get_mut(extent.allocation).contents;
                lane_places(extent.bytes.clone(), Scalar::I8)
                    .for_each(|place| contents.write(place, Word::known(0)));
                (extent, Use::Write)
            }
            Op::Copy { size, access } => {
                let to = self.writable(pointer, size, access.align)?;
                let from =
                    self.memory.extent(frame.word(args[1], item), size as usize, access.align)?;
                let distance = to.bytes.start.abs_diff(from.bytes.start);
                if to.allocation == from.allocation && (1..size as usize).contains(&distance) {
                    return Err(Trap::OverlappingCopy);
                }
                self.report(function, value, item, &from, Use::Read);
                self.memory.copy(&to, &from);
                (to, Use::Write)
            }
            Op::Atomic(op, scope) => {
                let extent = self.writable(pointer, size_of(value), size_of(value) as u16)?;
                let contents = &mut self.memory.get_mut(extent.allocation).contents;
                let old = contents.read(extent.bytes.clone());
                let operands: LaneWords =
                    args[1..].iter().map(|&arg| frame.word(arg, item)).collect();
                let new = updated(op, word_type(function, value), old, &operands)?;
                contents.write(extent.bytes.clone(), new);
                result.push(old);
                let is_load = op == AtomicOp::Load;
                (extent, if is_load { Use::AtomicRead(scope) } else { Use::AtomicUpdate(scope) })
            }
            op => unreachable!("{op:?} is no access"),
        };
        self.report(function, value, item, &extent, kind);
        Ok(result)
    }

    fn writable(&self, pointer: Word, size: u32, align: u16) -> Result<AllocatedBytes, Trap> {
        let extent = self.memory.extent(pointer, size as usize, align)?;
        let is_constant = self.memory.get(extent.allocation).space.is_read_only();
        if is_constant { Err(Trap::ReadOnly) } else { Ok(extent) }
    }

    fn load(&self, extent: &AllocatedBytes, function: &Function, load: Value) -> LaneWords {
        let (source, ty) = (self.memory.get(extent.allocation), word_type(function, load));
        let read = |place| match source.contents.read(Range::clone(&place)) {
            _ if function.ty(load).is_handle() => source.read_pointer(place),
            // A byte that is neither 0 nor 1 is no bool.
            byte if ty == Scalar::Bool && byte.bits | byte.unknown > 1 => Word::undefined(ty),
            word => word,
        };
        lane_places(extent.bytes.clone(), ty).map(read).collect()
    }

    pub(super) fn report(
        &mut self,
        function: &Function,
        instruction: Value,
        item: ItemIndex,
        extent: &AllocatedBytes,
        kind: Use,
    ) {
        let allocation = self.memory.get(extent.allocation);
        self.hooks.access(&MemoryEvent {
            function,
            instruction,
            item,
            sub_group: item / self.group.dispatch.sub_group_size,
            kind,
            allocation: extent.allocation,
            space: allocation.space,
            is_image: allocation.texels.is_some(),
            offset: extent.bytes.start,
            address: self.memory.address(extent.allocation) + extent.bytes.start as u64,
            bytes: &allocation.contents.bytes()[extent.bytes.clone()],
            iterations: &self.iterations,
        });
    }
}

/// What an atomic leaves in place of `old`.
fn updated(op: AtomicOp, ty: Scalar, old: Word, operands: &[Word]) -> Result<Word, Trap> {
    let binary = |op| Op::Binary(op, Flags::default());
    let op = match op {
        AtomicOp::Load => return Ok(old),
        AtomicOp::Exchange => return Ok(operands[0]),
        AtomicOp::CompareExchange => {
            let (new, expected) = (operands[0], operands[1]);
            let test = word::apply(Op::Compare(CompareOp::Eq), ty, Scalar::Bool, &[old, expected])?;
            return Ok(test
                .get()
                .map_or(new.either(old), |bits| if bits != 0 { new } else { old }));
        }
        AtomicOp::FAdd => {
            let float = if ty == Scalar::I64 { Scalar::F64 } else { Scalar::F32 };
            return word::apply(binary(BinaryOp::FAdd), float, float, &[old, operands[0]]);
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
    word::apply(op, ty, ty, &[old, operands[0]])
}

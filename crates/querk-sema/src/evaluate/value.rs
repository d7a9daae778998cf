//! Values: bytes, and the addresses that some of those bytes stand for.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Outcome, Stop};
use crate::statics::{Relocation, Static, StaticKey};

/// The number in up to eight little-endian bytes.
pub(crate) fn read_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Object {
    /// The pointer is a mere number, as a null pointer and the address of a function are.
    None,
    Static(StaticKey),
    /// A slot is used again after its function returns. The serial number tells its users apart.
    Local {
        slot: u32,
        serial: u32,
    },
}

/// It may lie outside its object, as long as nothing is accessed there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Address {
    pub(super) object: Object,
    pub(super) offset: i64,
}

impl Address {
    pub(super) const NULL: Address = Address::start_of(Object::None);

    pub(super) const fn start_of(object: Object) -> Address {
        Address { object, offset: 0 }
    }

    pub(super) fn plus(self, bytes: impl Into<i64>) -> Address {
        Address { offset: self.offset.wrapping_add(bytes.into()), ..self }
    }
}

/// A pointer to an object, within a value. Its bytes there are zeros.
#[derive(Clone, Copy)]
struct Pointer {
    start: usize,
    end: usize,
    target: Address,
}

/// A value of any type, or the contents of an object. `void` has no bytes.
#[derive(Clone, Default)]
pub(crate) struct Value {
    bytes: SmallVec<[u8; 16]>,
    /// Ascending, and not overlapping.
    pointers: Vec<Pointer>,
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Value {
        Value { bytes: bytes.into(), pointers: Vec::new() }
    }
}

impl Value {
    pub(crate) fn zeros(size: usize) -> Value {
        Value { bytes: smallvec![0; size], pointers: Vec::new() }
    }

    pub(super) fn from_bits(bits: u64, size: usize) -> Value {
        let bytes = SmallVec::from_buf_and_len(u128::from(bits).to_le_bytes(), size.min(16));
        Value { bytes, pointers: Vec::new() }
    }

    /// `size` includes the padding after three lanes.
    pub(super) fn from_lanes(lanes: &[u64], lane_size: usize, size: usize) -> Value {
        let mut value = Value::zeros(size);
        for (lane, bits) in value.bytes.chunks_mut(lane_size).zip(lanes) {
            lane.copy_from_slice(&bits.to_le_bytes()[..lane_size]);
        }
        value
    }

    pub(super) fn from_address(target: Address, size: usize) -> Value {
        if target.object == Object::None {
            return Value::from_bits(target.offset as u64, size);
        }
        Value { pointers: vec![Pointer { start: 0, end: size, target }], ..Value::zeros(size) }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Fails if it holds an address, whose bits nobody knows yet.
    pub(crate) fn bytes(&self) -> Outcome<&[u8]> {
        if self.pointers.is_empty() { Ok(&self.bytes) } else { Err(Stop::NotConstant) }
    }

    pub(crate) fn bits(&self) -> Outcome<u64> {
        self.bytes().map(read_bits)
    }

    /// For a value of a pointer's type.
    pub(super) fn address(&self) -> Address {
        let number = || Address::NULL.plus(read_bits(&self.bytes) as i64);
        self.pointers.first().map_or_else(number, |pointer| pointer.target)
    }

    /// Where its first pointer to a local is. That pointer dangles once the evaluation is over.
    pub(super) fn first_dangling(&self) -> Option<usize> {
        let is_local = |it: &&Pointer| matches!(it.target.object, Object::Local { .. });
        self.pointers.iter().find(is_local).map(|pointer| pointer.start)
    }

    /// Fails unless it means something outside the evaluation.
    pub(super) fn lasting(self) -> Outcome<Value> {
        if self.first_dangling().is_none() { Ok(self) } else { Err(Stop::NotConstant) }
    }

    /// Which of the pointers have a byte in `range`.
    fn pointers_in(&self, range: &Range<usize>) -> Range<usize> {
        self.pointers.partition_point(|it| it.end <= range.start)
            ..self.pointers.partition_point(|it| it.start < range.end)
    }

    /// None if the range is out of bounds.
    pub(super) fn part(&self, range: Range<usize>) -> Option<Value> {
        let pointers = self.pointers[self.pointers_in(&range)].iter().copied();
        Value::cut(&self.bytes, pointers, range)
    }

    pub(super) fn part_of_static(
        data: &Static,
        range: Range<usize>,
        pointer_size: usize,
    ) -> Option<Value> {
        let first =
            data.relocations.partition_point(|it| it.offset as usize + pointer_size <= range.start);
        let pointers = data.relocations[first..].iter().map(|it| Pointer {
            start: it.offset as usize,
            end: it.offset as usize + pointer_size,
            target: Address { object: Object::Static(it.target), offset: it.addend },
        });
        let end = range.end;
        Value::cut(&data.bytes, pointers.take_while(|it| it.start < end), range)
    }

    /// `pointers` are those with a byte in `range`. A piece of one has no meaning.
    fn cut(
        bytes: &[u8],
        pointers: impl Iterator<Item = Pointer>,
        range: Range<usize>,
    ) -> Option<Value> {
        let bytes = SmallVec::from_slice(bytes.get(range.clone())?);
        let mut part = Value { bytes, pointers: Vec::new() };
        for it in pointers {
            let start = it.start.checked_sub(range.start).filter(|_| it.end <= range.end)?;
            part.pointers.push(Pointer { start, end: it.end - range.start, ..it });
        }
        Some(part)
    }

    /// Fills `range` from the start of `new`. A pointer that loses a byte is gone as a whole.
    pub(super) fn overwrite(&mut self, range: Range<usize>, new: &Value) -> Option<()> {
        self.bytes.get_mut(range.clone())?.copy_from_slice(new.bytes.get(..range.len())?);
        if !range.is_empty() && self.pointers.len() + new.pointers.len() > 0 {
            let moved = new.pointers.iter().map(|it| Pointer {
                start: it.start + range.start,
                end: it.end + range.start,
                ..*it
            });
            self.pointers.splice(self.pointers_in(&range), moved);
        }
        Some(())
    }

    /// Only pointers to statics are kept.
    pub(super) fn move_into(self, data: &mut Static) {
        data.bytes = self.bytes.into_vec();
        data.relocations.extend(self.pointers.iter().filter_map(|it| {
            let Object::Static(target) = it.target.object else { return None };
            Some(Relocation { offset: it.start as u32, target, addend: it.target.offset })
        }));
    }
}

//! Bytes, some of whose bits may be unknown.

use std::ops::Range;

use querk_ir::Scalar;

use crate::word::Word;

/// Cuts `bytes` into the places of lanes of type `ty`.
pub(crate) fn lane_places(bytes: Range<usize>, ty: Scalar) -> impl Iterator<Item = Range<usize>> {
    let size = ty.bytes() as usize;
    bytes.step_by(size).map(move |start| start..start + size)
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemoryContents {
    /// In a strict launch, zero wherever a bit is unknown.
    pub(crate) bytes: Vec<u8>,
    /// A mask for each byte. It is this way round so that new memory is all zeros, which the system
    /// gives without touching a page. None if every bit counts as known, whatever is written.
    known: Option<Vec<u8>>,
}

/// A little-endian number of up to eight bytes.
#[inline]
fn number(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)),
    }
}

impl MemoryContents {
    pub(crate) fn known(bytes: Vec<u8>) -> MemoryContents {
        MemoryContents { known: Some(vec![u8::MAX; bytes.len()]), bytes }
    }

    pub(crate) fn undefined(size: usize) -> MemoryContents {
        MemoryContents { bytes: vec![0; size], known: Some(vec![0; size]) }
    }

    /// The bytes, if every bit is known.
    pub fn defined(&self) -> Option<&[u8]> {
        self.known.iter().flatten().all(|&mask| mask == u8::MAX).then_some(&self.bytes)
    }

    /// The bytes, with some value for each unknown bit.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn known_bits(&self, at: usize) -> u8 {
        self.known.as_ref().map_or(u8::MAX, |known| known[at])
    }

    /// The offset of the first byte in which `other` lacks a bit that is known here, or has it the
    /// other way. A pass may settle what was unknown, but must keep all that was known.
    pub fn first_difference(&self, other: &MemoryContents) -> Option<usize> {
        (0..self.bytes.len()).find(|&at| {
            let doubtful =
                other.bytes.get(at).map(|byte| (self.bytes[at] ^ byte) | !other.known_bits(at));
            doubtful.is_none_or(|bits| bits & self.known_bits(at) != 0)
        })
    }

    #[inline]
    pub(crate) fn read(&self, place: Range<usize>) -> Word {
        let all = u64::MAX >> (64 - 8 * place.len());
        let known = self.known.as_ref().map_or(all, |known| number(&known[place.clone()]));
        Word { unknown: all & !known, ..Word::known(number(&self.bytes[place])) }
    }

    /// Gives whether that changes the bytes.
    #[inline]
    pub(crate) fn write(&mut self, place: Range<usize>, word: Word) -> bool {
        let masks = (!word.unknown).to_le_bytes();
        if let Some(known) = &mut self.known {
            known[place.clone()].iter_mut().zip(masks).for_each(|(to, mask)| *to = mask);
        }
        let mut differences = 0;
        for (to, byte) in self.bytes[place].iter_mut().zip(word.bits.to_le_bytes()) {
            differences |= std::mem::replace(to, byte) ^ byte;
        }
        differences != 0
    }

    /// A copy of which bits of these bytes are known.
    pub(crate) fn marks(&self, place: Range<usize>) -> Option<Vec<u8>> {
        self.known.as_ref().map(|known| known[place].to_vec())
    }

    /// With no marks, all the bits become known.
    pub(crate) fn set_marks(&mut self, place: Range<usize>, marks: Option<&[u8]>) {
        match (&mut self.known, marks) {
            (Some(known), Some(marks)) => known[place].copy_from_slice(marks),
            (Some(known), None) => known[place].fill(u8::MAX),
            (None, _) => {}
        }
    }

    pub(crate) fn stop_tracking(&mut self) {
        self.known = None;
    }
}

impl From<&[u8]> for MemoryContents {
    fn from(bytes: &[u8]) -> MemoryContents {
        MemoryContents::known(bytes.to_vec())
    }
}

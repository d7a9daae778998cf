//! Adding instructions to a finished module, to suit it to a device.

use querk_interface::binary::{self, HEADER_WORDS};
use spirv::Op;

use crate::Result;

pub(super) fn push(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend_from_slice(operands);
}

/// The instruction that declares an extension.
pub(super) fn extension(name: &str) -> Vec<u32> {
    let mut bytes = name.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    let operands: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let mut words = Vec::new();
    push(&mut words, Op::Extension, &operands);
    words
}

/// The position after the last instruction of this kind.
pub(super) fn end_of(module: &[u32], op: Op) -> Result<usize> {
    let last = binary::instructions(module)?.flatten().filter(|it| it.op() == Some(op)).last();
    Ok(last.map_or(HEADER_WORDS, |it| it.offset + 1 + it.operands.len()))
}

//! Gives each escaping object a range of integers, so that a pointer in memory is its object's base
//! plus its offset. Nothing is ever at these addresses; they only name the object.

use querk_ir::Function;

use crate::data::{Contents, MAX_BUFFER_BYTES};
use crate::objects::{ObjectId, ObjectKind, Objects};
use crate::{Reason, Refusal};

/// Above the alignment of any type, and also the gap that keeps one-past-the-end pointers apart.
const PAGE: u64 = 4096;

/// Device addresses are canonical 48- or 57-bit ones, so none falls here.
const FIRST_64_BIT_BASE: u64 = 1 << 62;

/// Buffers that share a 32-bit address space get no less than this each.
const SMALLEST_SHARE: u64 = 1 << 24;

#[derive(Clone, Copy, Default)]
pub(crate) struct Range {
    pub(crate) base: u64,
    pub(crate) length: u64,
}

/// The module's buffers come first, at the same addresses in every kernel.
pub(crate) fn buffer_range(contents: Contents, pointer_bytes: u32) -> Range {
    let first = if pointer_bytes == 8 { FIRST_64_BIT_BASE } else { PAGE };
    let length = span(MAX_BUFFER_BYTES);
    Range { base: first + length * u64::from(contents == Contents::Constants), length }
}

fn span(size: u32) -> u64 {
    (u64::from(size) + PAGE).next_multiple_of(PAGE)
}

pub(crate) struct Addresses(Vec<Range>);

impl Addresses {
    pub(crate) fn assign(objects: &Objects, entry: &Function) -> Result<Addresses, Refusal> {
        let pointer_bytes = entry.signature.pointer_bytes;
        let is_wide = pointer_bytes == 8;
        let mut ranges = vec![Range::default(); objects.count()];
        let last_buffer = buffer_range(Contents::Constants, pointer_bytes);
        let mut next = last_buffer.base + last_buffer.length;
        let mut unknown_sizes = Vec::new();
        for (id, object) in objects.iter().filter(|(_, object)| object.escapes) {
            match (objects.kind(id), object.size) {
                (ObjectKind::Null | ObjectKind::Physical, _) => {}
                (&ObjectKind::Data(contents), _) => {
                    ranges[id.index()] = buffer_range(contents, pointer_bytes)
                }
                (_, None) => unknown_sizes.push(id),
                (_, Some(size)) => {
                    let length = span(size);
                    ranges[id.index()] = Range { base: next, length };
                    next += length;
                }
            }
        }
        let room = (1u64 << 32).saturating_sub(next) / unknown_sizes.len().max(1) as u64;
        let share = if is_wide { 1 << 33 } else { room / PAGE * PAGE };
        if share < SMALLEST_SHARE {
            let what = "bytes in objects whose pointers are stored or cast to 32-bit integers";
            return Err(Reason::Limit(what, u32::MAX as usize).for_kernel());
        }
        for id in unknown_sizes {
            ranges[id.index()] = Range { base: next, length: share };
            next += share;
        }
        Ok(Addresses(ranges))
    }

    pub(crate) fn of(&self, object: ObjectId) -> Range {
        self.0[object.index()]
    }
}

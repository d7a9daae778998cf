//! Gives each escaping object a range of integers, so that a pointer in memory is its object's base
//! plus its offset. Nothing is ever at these addresses; they only name the object.

use querk_target::{KnownArgument, Target};

use crate::data::{BufferKind, DataLayout};
use crate::objects::{ObjectId, ObjectKind};
use crate::provenance::Provenance;
use crate::{Refusal, RefusalReason};

/// Above the alignment of any type, and also the gap that keeps one-past-the-end pointers apart.
pub(crate) const PAGE: u64 = KnownArgument::LEAST_ADDRESS as u64;

/// Device addresses are canonical 48- or 57-bit ones, so none falls here.
const FIRST_64_BIT_BASE: u64 = 1 << 62;

/// More than a descriptor's range can be.
const MOST_64_BIT_BYTES: u64 = 1 << 33;

/// More than any device's work-group memory, and than a block of by-value arguments.
const MOST_SMALL_BYTES: u32 = 1 << 22;

#[derive(Clone, Copy, Default)]
pub(crate) struct AddressRange {
    pub(crate) base: u64,
    pub(crate) length: u64,
}

/// The module's buffers come first, at the same addresses in every kernel.
pub(crate) fn buffer_range(
    data: &DataLayout,
    contents: BufferKind,
    pointer_bytes: u32,
) -> AddressRange {
    let first = if pointer_bytes == 8 { FIRST_64_BIT_BASE } else { PAGE };
    let length = span(data.capacity().into());
    AddressRange { base: first + length * u64::from(contents == BufferKind::Constants), length }
}

fn span(size: u64) -> u64 {
    (size + PAGE).next_multiple_of(PAGE)
}

pub(crate) struct Addresses {
    ranges: Vec<AddressRange>,
    /// With 32-bit pointers, the storage buffers whose sizes only the launch knows. They lie one after
    /// another, each in as much room as it needs, from the base that they all have here.
    pub(crate) packed: Vec<ObjectId>,
}

impl Addresses {
    pub(crate) fn assign(
        provenance: &Provenance<'_>,
        target: &Target,
        data: &DataLayout,
    ) -> Result<Addresses, Refusal> {
        let objects = &provenance.objects;
        let pointer_bytes = provenance.program.entry().signature.pointer_bytes;
        let (mut ranges, mut packed) = (vec![AddressRange::default(); objects.count()], Vec::new());
        let last_buffer = buffer_range(data, BufferKind::Constants, pointer_bytes);
        let mut next = last_buffer.base + last_buffer.length;
        for (id, object) in objects.iter().filter(|(_, object)| object.escapes) {
            let size = match (objects.kind(id), object.size) {
                (ObjectKind::Null | ObjectKind::Physical, _) => continue,
                (&ObjectKind::Data(contents), _) => {
                    ranges[id.index()] = buffer_range(data, contents, pointer_bytes);
                    continue;
                }
                (_, Some(size)) => size.into(),
                _ if pointer_bytes == 8 => MOST_64_BIT_BYTES,
                (ObjectKind::PrintfBuffer, _) => target.host.printf_buffer_bytes.into(),
                _ if let Some(bytes) = provenance.known_bytes(id) => bytes,
                _ if objects.is_storage_argument(id, target) => {
                    packed.push(id);
                    continue;
                }
                _ if objects.is_buffer_argument(id) => target.device.max_uniform_bytes.into(),
                _ => MOST_SMALL_BYTES.into(),
            };
            ranges[id.index()] = AddressRange { base: next, length: span(size) };
            next += span(size);
        }
        if pointer_bytes == 4 && next > u32::MAX.into() {
            let what = "bytes in objects whose pointers are stored or cast to 32-bit integers; \
                        `-arch=spir64` has room for them";
            return Err(RefusalReason::Limit(what, u32::MAX as usize).for_kernel());
        }
        for id in &packed {
            ranges[id.index()] = AddressRange { base: next, length: 0 };
        }
        Ok(Addresses { ranges, packed })
    }

    pub(crate) fn of(&self, object: ObjectId) -> AddressRange {
        self.ranges[object.index()]
    }
}

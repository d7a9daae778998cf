//! Allocations of bytes, each at an address of its own.

use std::ops::Range;

use querk_ir::{Scalar, Space, Symbol};
use rustc_hash::FxHashMap;

use crate::word::Word;
use crate::{ChannelOrder, ChannelType, Image, Trap};

/// Every allocation starts at a multiple of the largest alignment in OpenCL C, that of `long16`,
/// and at least this far after the one before. So null and the end of an object are in no object.
const SPACING: u64 = 128;

/// Cuts `bytes` into the places of lanes of type `ty`.
pub(crate) fn lane_places(bytes: Range<usize>, ty: Scalar) -> impl Iterator<Item = Range<usize>> {
    let size = ty.bytes() as usize;
    bytes.step_by(size).map(move |start| start..start + size)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocationId(u32);

/// Bytes, some of whose bits may be unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemoryContents {
    /// Zero wherever `unknown` is set.
    bytes: Vec<u8>,
    unknown: Vec<u8>,
}

impl MemoryContents {
    pub(crate) fn known(bytes: Vec<u8>) -> MemoryContents {
        MemoryContents { unknown: vec![0; bytes.len()], bytes }
    }

    pub(crate) fn undefined(size: u32) -> MemoryContents {
        MemoryContents { bytes: vec![0; size as usize], unknown: vec![u8::MAX; size as usize] }
    }

    /// The bytes, if every bit is known.
    pub fn defined(&self) -> Option<&[u8]> {
        self.unknown.iter().all(|&mask| mask == 0).then_some(&self.bytes)
    }

    /// The offset of the first byte in which `other` lacks a bit that is known here, or has it the
    /// other way. A pass may settle what was unknown, but must keep all that was known.
    pub fn first_difference(&self, other: &MemoryContents) -> Option<usize> {
        (0..self.bytes.len()).find(|&at| {
            let doubtful =
                other.bytes.get(at).map(|byte| (self.bytes[at] ^ byte) | other.unknown[at]);
            doubtful.is_none_or(|bits| bits & !self.unknown[at] != 0)
        })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// A little-endian number of up to eight bytes.
    pub(crate) fn read(&self, place: Range<usize>) -> Word {
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        Word::new(number(&self.bytes[place.clone()]), number(&self.unknown[place]))
    }

    pub(crate) fn write(&mut self, place: Range<usize>, word: Word) {
        let size = place.len();
        self.bytes[place.clone()].copy_from_slice(&word.bits.to_le_bytes()[..size]);
        self.unknown[place].copy_from_slice(&word.unknown.to_le_bytes()[..size]);
    }
}

impl From<&[u8]> for MemoryContents {
    fn from(bytes: &[u8]) -> MemoryContents {
        MemoryContents::known(bytes.to_vec())
    }
}

/// How an image's bytes are arranged.
#[derive(Clone, Copy)]
pub(crate) struct TexelLayout {
    pub(crate) size: [u32; 3],
    pub(crate) order: ChannelOrder,
    pub(crate) channel_type: ChannelType,
}

#[derive(Clone)]
pub(crate) struct Allocation {
    base: u64,
    pub(crate) space: Space,
    pub(crate) contents: MemoryContents,
    pub(crate) texels: Option<TexelLayout>,
    /// The pointers that were stored in it, by offset. Each says where a pointer that is loaded
    /// from there came from, unless its bytes have changed since.
    pointers: FxHashMap<usize, Word>,
    is_live: bool,
}

impl Allocation {
    pub(crate) fn read_pointer(&self, place: Range<usize>) -> Word {
        let stored = self.pointers.get(&place.start);
        let word = self.contents.read(place);
        Word { origin: stored.filter(|it| it.bits == word.bits).and_then(|it| it.origin), ..word }
    }

    pub(crate) fn write_pointer(&mut self, place: Range<usize>, pointer: Word) {
        self.pointers.insert(place.start, pointer);
        self.contents.write(place, pointer);
    }
}

/// Bytes within one allocation.
#[derive(Clone)]
pub(crate) struct AllocatedBytes {
    pub(crate) allocation: AllocationId,
    pub(crate) bytes: Range<usize>,
}

/// What outlasts a launch: buffers, images and program-scope variables. A pointer that one launch
/// stores is good in the next.
#[derive(Clone, Default)]
pub struct DeviceMemory {
    /// In order of address. During a launch, those of the running group come last.
    allocations: Vec<Allocation>,
    /// The program-scope variables that launches have used so far.
    pub(crate) variables: FxHashMap<Symbol, AllocationId>,
}

impl DeviceMemory {
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> AllocationId {
        self.allocate(Space::Global, MemoryContents::known(bytes))
    }

    /// Panics unless the image has as many bytes as its size and format need.
    pub fn add_image(&mut self, image: Image) -> AllocationId {
        assert_eq!(image.bytes.len() as u128, image.byte_count(), "the image's bytes");
        let Image { size, order, channel_type, bytes, .. } = image;
        let id = self.add_buffer(bytes);
        self.get_mut(id).texels = Some(TexelLayout { size, order, channel_type });
        id
    }

    pub fn contents(&self, id: AllocationId) -> &MemoryContents {
        &self.get(id).contents
    }

    /// The address that a host would put in a struct for a kernel to follow.
    pub fn address(&self, id: AllocationId) -> u64 {
        self.get(id).base
    }

    pub(crate) fn get(&self, id: AllocationId) -> &Allocation {
        &self.allocations[id.0 as usize]
    }

    pub(crate) fn get_mut(&mut self, id: AllocationId) -> &mut Allocation {
        &mut self.allocations[id.0 as usize]
    }

    pub(crate) fn allocate(&mut self, space: Space, contents: MemoryContents) -> AllocationId {
        let base = (self.end() + SPACING).next_multiple_of(SPACING);
        let pointers = FxHashMap::default();
        let allocation =
            Allocation { base, space, contents, texels: None, pointers, is_live: true };
        self.allocations.push(allocation);
        AllocationId(self.allocations.len() as u32 - 1)
    }

    /// The address after the last that is in use.
    pub(crate) fn end(&self) -> u64 {
        self.allocations.last().map_or(0, |last| last.base + last.contents.bytes.len() as u64)
    }

    pub(crate) fn pointer_to(&self, id: AllocationId) -> Word {
        Word { origin: Some(id), ..Word::known(self.address(id)) }
    }

    /// The allocation keeps its place, so that a pointer to it is known to dangle.
    pub(crate) fn free(&mut self, id: AllocationId) {
        let allocation = self.get_mut(id);
        (allocation.is_live, allocation.contents) = (false, MemoryContents::default());
    }

    /// Runs `work`, and then drops all that it has allocated.
    pub(crate) fn scoped<T>(&mut self, work: impl FnOnce(&mut DeviceMemory) -> T) -> T {
        let count = self.allocations.len();
        let result = work(self);
        self.allocations.truncate(count);
        result
    }

    /// The live allocation that a pointer belongs to.
    pub(crate) fn owner(&self, pointer: Word) -> Result<AllocationId, Trap> {
        let address = pointer.get().ok_or(Trap::UnknownAddress)?;
        let at_address = || {
            let before = self.allocations.partition_point(|it| it.base <= address);
            before.checked_sub(1).map(|position| AllocationId(position as u32))
        };
        let id = pointer.origin.or_else(at_address).ok_or(Trap::WildPointer)?;
        let is_live = self.allocations.get(id.0 as usize).is_some_and(|it| it.is_live);
        if is_live { Ok(id) } else { Err(Trap::DeadObject) }
    }

    /// The `size` bytes at a pointer.
    pub(crate) fn extent(
        &self,
        pointer: Word,
        size: usize,
        align: u16,
    ) -> Result<AllocatedBytes, Trap> {
        let allocation = self.owner(pointer)?;
        let offset = pointer.bits.wrapping_sub(self.address(allocation)) as i64;
        let extent = self.contents(allocation).bytes.len();
        let start = usize::try_from(offset).ok().filter(|&start| start + size <= extent);
        let start = start.ok_or(Trap::OutOfBounds { offset, size, extent })?;
        if !pointer.bits.is_multiple_of(align.into()) {
            return Err(Trap::Misaligned(align));
        }
        Ok(AllocatedBytes { allocation, bytes: start..start + size })
    }

    pub(crate) fn copy(&mut self, to: &AllocatedBytes, from: &AllocatedBytes) {
        let source = self.get(from.allocation);
        let [bytes, unknown] = [&source.contents.bytes, &source.contents.unknown]
            .map(|all| all[from.bytes.clone()].to_vec());
        let pointers = source.pointers.iter().filter(|(at, _)| from.bytes.contains(at));
        let pointers: Vec<_> =
            pointers.map(|(at, &word)| (at - from.bytes.start + to.bytes.start, word)).collect();
        let target = self.get_mut(to.allocation);
        target.contents.bytes[to.bytes.clone()].copy_from_slice(&bytes);
        target.contents.unknown[to.bytes.clone()].copy_from_slice(&unknown);
        target.pointers.extend(pointers);
    }
}

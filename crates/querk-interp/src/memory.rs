//! Allocations of bytes, each at an address of its own.

mod hosted;

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use querk_ir::{Space, Symbol};
use rustc_hash::FxHashMap;

use self::hosted::HostedBuffers;
use crate::word::Word;
use crate::{ChannelOrder, ChannelType, Element, Image, MemoryContents, Object, Trap};

/// Every allocation starts at a multiple of the largest alignment in OpenCL C, that of `long16`,
/// and at least this far after the one before. So null and the end of an object are in no object.
const SPACING: u64 = 128;

/// An allocation or a [`Window`]. Its low bits say which table has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocationId(NonZeroU32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Table {
    Own = 1,
    Hosted = 2,
    Windows = 3,
}

impl AllocationId {
    fn new(table: Table, position: usize) -> AllocationId {
        AllocationId(
            NonZeroU32::new((position as u32) << 2 | table as u32).expect("no tag is zero"),
        )
    }

    fn is_in(self, table: Table) -> bool {
        self.0.get() & 3 == table as u32
    }

    fn position(self) -> usize {
        self.0.get() as usize >> 2
    }
}

/// How an image's bytes are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelLayout {
    pub size: [u32; 3],
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
}

/// What a pointer may reach: a whole allocation, or the part of one that an argument stands for.
#[derive(Clone)]
pub(crate) struct Window {
    pub(crate) allocation: AllocationId,
    pub(crate) bytes: Range<usize>,
    /// The byte from which the source counts its indices.
    pub(crate) anchor: usize,
    pub(crate) texels: Option<TexelLayout>,
    pub(crate) object: Option<Arc<Object>>,
}

#[derive(Clone)]
pub(crate) struct Allocation {
    /// The address of the first byte of `contents`.
    base: u64,
    pub(crate) space: Space,
    pub(crate) contents: MemoryContents,
    whole: Window,
    /// The pointers that were stored in it, by offset. Each says where a pointer that is loaded
    /// from there came from, unless its bytes have changed since.
    pointers: FxHashMap<usize, Word>,
    is_live: bool,
}

/// Bytes within one allocation.
#[derive(Clone)]
pub(crate) struct AllocatedBytes {
    pub(crate) allocation: AllocationId,
    pub(crate) bytes: Range<usize>,
    /// What the pointer to them was derived from.
    pub(crate) through: AllocationId,
}

/// The program-scope variables of one program.
#[derive(Clone, Default)]
pub struct Variables(pub(crate) FxHashMap<Symbol, AllocationId>);

/// What outlasts a launch: buffers, images and program-scope variables. A pointer that one launch
/// stores is good in the next.
#[derive(Clone, Default)]
pub struct DeviceMemory {
    /// In order of address. During a launch, those of the running group come last.
    allocations: Vec<Allocation>,
    /// Where `allocations` start.
    first_address: u64,
    hosted: HostedBuffers,
    /// Those of the running launch's arguments.
    windows: Vec<Window>,
    /// Those that launches have used so far. A client with several programs puts each one's here for
    /// its launches.
    pub variables: Variables,
}

impl DeviceMemory {
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> AllocationId {
        self.allocate(Space::Global, MemoryContents::known(bytes), None)
    }

    /// Panics unless the image has as many bytes as its size and format need.
    pub fn add_image(&mut self, image: Image) -> AllocationId {
        assert_eq!(image.bytes.len() as u128, image.byte_count(), "the image's bytes");
        let Image { size, order, channel_type, bytes, .. } = image;
        let id = self.add_buffer(bytes);
        self.get_mut(id).whole.texels = Some(TexelLayout { size, order, channel_type });
        id
    }

    pub fn contents(&self, id: AllocationId) -> &MemoryContents {
        &self.get(id).contents
    }

    /// The address that a host would put in a struct for a kernel to follow.
    pub fn address(&self, id: AllocationId) -> u64 {
        let window = self.window(id);
        self.get(window.allocation).base.wrapping_add(window.anchor as u64)
    }

    pub(crate) fn address_of(&self, extent: &AllocatedBytes) -> u64 {
        self.get(extent.allocation).base + extent.bytes.start as u64
    }

    /// `id` is not that of a window.
    #[inline]
    pub(crate) fn get(&self, id: AllocationId) -> &Allocation {
        let table = if id.is_in(Table::Own) { &self.allocations } else { &self.hosted.allocations };
        &table[id.position()]
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: AllocationId) -> &mut Allocation {
        let (own, hosted) = (&mut self.allocations, &mut self.hosted.allocations);
        &mut (if id.is_in(Table::Own) { own } else { hosted })[id.position()]
    }

    #[inline]
    pub(crate) fn window(&self, id: AllocationId) -> &Window {
        if id.is_in(Table::Windows) { &self.windows[id.position()] } else { &self.get(id).whole }
    }

    /// The allocation that `id` is, or is a window on.
    pub(crate) fn whole(&self, id: AllocationId) -> AllocationId {
        if id.is_in(Table::Windows) { self.window(id).allocation } else { id }
    }

    /// It lasts as long as the innermost [scope](Self::scoped).
    pub(crate) fn add_window(&mut self, window: Window) -> AllocationId {
        self.windows.push(window);
        AllocationId::new(Table::Windows, self.windows.len() - 1)
    }

    pub(crate) fn allocate(
        &mut self,
        space: Space,
        contents: MemoryContents,
        object: Option<Arc<Object>>,
    ) -> AllocationId {
        let base = (self.end() + SPACING).next_multiple_of(SPACING);
        let allocation = AllocationId::new(Table::Own, self.allocations.len());
        let bytes = 0..contents.bytes.len();
        let whole = Window { allocation, bytes, anchor: 0, texels: None, object };
        let pointers = FxHashMap::default();
        self.allocations.push(Allocation { base, space, contents, whole, pointers, is_live: true });
        allocation
    }

    /// The address after the last that is in use.
    pub(crate) fn end(&self) -> u64 {
        let last = self.allocations.last();
        last.map_or(self.first_address, |last| last.base + last.whole.bytes.end as u64)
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
        let (allocations, windows) = (self.allocations.len(), self.windows.len());
        let result = work(self);
        self.allocations.truncate(allocations);
        self.windows.truncate(windows);
        result
    }

    /// What a pointer was derived from, or else what lies at its address. That may be dead.
    #[inline]
    pub(crate) fn provenance(&self, pointer: Word) -> Option<AllocationId> {
        pointer.origin.or_else(|| self.allocation_at(pointer.bits))
    }

    #[cold]
    fn allocation_at(&self, address: u64) -> Option<AllocationId> {
        let before = self.allocations.partition_point(|it| it.base <= address);
        let own = before.checked_sub(1).map(|position| AllocationId::new(Table::Own, position));
        own.or_else(|| self.hosted.near(address))
    }

    /// The same, if it is alive.
    #[inline]
    pub(crate) fn owner(&self, pointer: Word) -> Result<AllocationId, Trap> {
        pointer.get().ok_or(Trap::UnknownAddress)?;
        let id = self.provenance(pointer).ok_or(Trap::WildPointer)?;
        let is_live = self.exists(id) && self.get(self.window(id).allocation).is_live;
        if is_live { Ok(id) } else { Err(Trap::DeadObject) }
    }

    /// A pointer may outlast the group whose memory it is into.
    #[inline]
    fn exists(&self, id: AllocationId) -> bool {
        !id.is_in(Table::Own) || id.position() < self.allocations.len()
    }

    /// The `size` bytes at a pointer.
    #[inline]
    pub(crate) fn extent(&self, pointer: Word, size: usize) -> Result<AllocatedBytes, Trap> {
        let through = self.owner(pointer)?;
        let Window { allocation, ref bytes, .. } = *self.window(through);
        let first = self.get(allocation).base + bytes.start as u64;
        let (offset, extent) = (pointer.bits.wrapping_sub(first) as i64, bytes.len());
        let start = usize::try_from(offset).ok().filter(|&start| start + size <= extent);
        let start = bytes.start + start.ok_or(Trap::OutOfBounds { offset, size, extent })?;
        Ok(AllocatedBytes { allocation, bytes: start..start + size, through })
    }

    /// The `size` bytes at an address, as a part of the object `through`. They may lie outside it.
    pub(crate) fn element(
        &self,
        through: AllocationId,
        address: u64,
        size: usize,
    ) -> Option<Element> {
        let window = self.exists(through).then(|| self.window(through))?;
        Some(Element {
            object: window.object.as_deref().cloned(),
            space: self.get(window.allocation).space,
            offset: address.wrapping_sub(self.address(through)) as i64,
            size: size as u32,
            extent: window.bytes.end.saturating_sub(window.anchor) as u64,
            texels: window.texels,
        })
    }

    pub(crate) fn read_pointer(&self, allocation: AllocationId, place: Range<usize>) -> Word {
        let source = self.get(allocation);
        let (stored, word) = (source.pointers.get(&place.start), source.contents.read(place));
        let origin = stored.filter(|it| it.bits == word.bits).and_then(|it| it.origin);
        Word { origin: origin.or_else(|| self.hosted.around(word.bits)), ..word }
    }

    /// Notes where the pointer that has been stored at this offset came from.
    pub(crate) fn keep_pointer(&mut self, allocation: AllocationId, at: usize, mut pointer: Word) {
        if self.get(allocation).space == Space::Global {
            // It outlasts the launch's windows.
            pointer.origin = pointer.origin.map(|id| self.whole(id));
        }
        // The host changes its own buffers unseen, so the pointers there go by their addresses.
        if allocation.is_in(Table::Own) {
            self.get_mut(allocation).pointers.insert(at, pointer);
        }
    }

    /// Gives whether that changes the bytes.
    pub(crate) fn copy(&mut self, to: &AllocatedBytes, from: &AllocatedBytes) -> bool {
        let source = self.get(from.allocation);
        let bytes = source.contents.bytes[from.bytes.clone()].to_vec();
        let marks = source.contents.marks(from.bytes.clone());
        let pointers = source.pointers.iter().filter(|(at, _)| from.bytes.contains(at));
        let pointers: Vec<_> =
            pointers.map(|(at, &word)| (at - from.bytes.start + to.bytes.start, word)).collect();
        let target = self.get_mut(to.allocation);
        let changes = target.contents.bytes[to.bytes.clone()] != bytes;
        target.contents.bytes[to.bytes.clone()].copy_from_slice(&bytes);
        target.contents.set_marks(to.bytes.clone(), marks.as_deref());
        for (at, pointer) in pointers {
            self.keep_pointer(to.allocation, at, pointer);
        }
        changes
    }
}

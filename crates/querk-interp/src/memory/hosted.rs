//! The buffers of a runtime's host. Each has the address at which its bytes really lie, so the host and
//! the kernels can share pointers.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use querk_ir::Space;

use super::{Allocation, AllocationId, DeviceMemory, Table, Window};
use crate::MemoryContents;

/// No process has its memory this high, so the interpreter's own allocations go there.
const BEYOND_THE_HOST: u64 = 1 << 62;
/// What CUDA promises, which is more than OpenCL does. At least this much lies between two buffers.
const ALIGNMENT: u64 = 256;
/// A freed buffer keeps its address until this much has been freed after it. Until then a pointer to it
/// is known to dangle.
const QUARANTINE_BYTES: usize = 256 << 20;
const QUARANTINE_BUFFERS: usize = 1 << 16;
/// An address this far past a buffer still counts as an overrun of that buffer.
const OVERRUN_BYTES: u64 = 4096;

#[derive(Clone, Default)]
pub(super) struct HostedBuffers {
    pub(super) allocations: Vec<Allocation>,
    /// By the address of each one's first byte.
    by_address: BTreeMap<u64, AllocationId>,
    /// Oldest first.
    freed: VecDeque<AllocationId>,
    freed_bytes: usize,
    /// The positions in `allocations` that can be used again.
    vacant: Vec<usize>,
}

impl HostedBuffers {
    fn within(&self, address: u64, margin: u64) -> Option<AllocationId> {
        let (start, &id) = self.by_address.range(..=address).next_back()?;
        let size = self.allocations[id.position()].whole.bytes.len() as u64;
        (address - start <= size + margin).then_some(id)
    }

    /// The buffer that has this address, or that ends at it.
    pub(super) fn around(&self, address: u64) -> Option<AllocationId> {
        self.within(address, 0)
    }

    pub(super) fn near(&self, address: u64) -> Option<AllocationId> {
        self.within(address, OVERRUN_BYTES)
    }
}

impl DeviceMemory {
    /// For the buffers of [`DeviceMemory::add_hosted`]. Its kernels must have 64-bit pointers.
    pub fn for_host() -> DeviceMemory {
        DeviceMemory { first_address: BEYOND_THE_HOST, ..DeviceMemory::default() }
    }

    /// A buffer that nothing has written, and where its bytes stay until it is released. Whoever
    /// writes them through the pointer must also [say so](DeviceMemory::note_write).
    pub fn add_hosted(&mut self, size: usize) -> (AllocationId, *mut u8) {
        let hosted = &mut self.hosted;
        let mut contents = MemoryContents::undefined(size + 2 * ALIGNMENT as usize);
        let first = contents.bytes.as_mut_ptr();
        let base = first.expose_provenance() as u64;
        let anchor = ((base + 1).next_multiple_of(ALIGNMENT) - base) as usize;
        let position = hosted.vacant.pop().unwrap_or(hosted.allocations.len());
        let id = AllocationId::new(Table::Hosted, position);
        let bytes = anchor..anchor + size;
        let whole = Window { allocation: id, bytes, anchor, texels: None, object: None };
        let (space, pointers) = (Space::Global, Default::default());
        let allocation = Allocation { base, space, contents, whole, pointers, is_live: true };
        match hosted.allocations.get_mut(position) {
            Some(vacant) => *vacant = allocation,
            None => hosted.allocations.push(allocation),
        }
        hosted.by_address.insert(base + anchor as u64, id);
        (id, first.wrapping_add(anchor))
    }

    pub fn release(&mut self, id: AllocationId) {
        let allocation = self.get_mut(id);
        allocation.is_live = false;
        allocation.contents.stop_tracking();
        self.hosted.freed_bytes += self.window(id).bytes.len();
        self.hosted.freed.push_back(id);
        while (self.hosted.freed_bytes > QUARANTINE_BYTES
            || self.hosted.freed.len() > QUARANTINE_BUFFERS)
            && let Some(oldest) = self.hosted.freed.pop_front()
        {
            self.hosted.by_address.remove(&self.address(oldest));
            self.hosted.freed_bytes -= self.window(oldest).bytes.len();
            self.hosted.vacant.push(oldest.position());
            self.free(oldest);
        }
    }

    /// The host may write the buffer at any time from now on, so all of it counts as written.
    pub fn expose(&mut self, id: AllocationId) {
        self.get_mut(id).contents.stop_tracking();
    }

    /// The host has written `len` bytes at an offset of a buffer. If it copied them from another, the
    /// bits that were unknown there are unknown here.
    pub fn note_write(
        &mut self,
        (id, offset): (AllocationId, usize),
        len: usize,
        from: Option<(AllocationId, usize)>,
    ) {
        let marks = from.and_then(|(id, at)| self.contents(id).marks(self.part(id, at, len)));
        let written = self.part(id, offset, len);
        self.get_mut(id).contents.set_marks(written, marks.as_deref());
    }

    pub(crate) fn part(&self, id: AllocationId, offset: usize, len: usize) -> Range<usize> {
        let start = self.window(id).anchor + offset;
        start..start + len
    }

    pub(crate) fn hosted_around(&self, address: u64) -> Option<AllocationId> {
        self.hosted.around(address)
    }
}

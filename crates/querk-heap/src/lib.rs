//! An allocator for work that takes a few milliseconds.
//!
//! There a heap's cost is its page faults, and general allocators take one for every 4 KiB. This
//! one cuts blocks from a region of huge pages, and keeps freed ones in a list for each size and
//! thread. It never returns memory to the system. A thread that lasts must [`share`] what it has
//! freed before it rests. One that ends does so by itself.
//!
//! Internal to querk: the API may change in any release.

#![expect(unsafe_code, reason = "an allocator hands out raw memory")]

mod depot;
mod large;
mod region;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::OnceLock;

const MAX_CLASS_SIZE: usize = 1 << 18;
/// Larger blocks are the system's, which takes their memory back.
const MAX_SIZE: usize = 1 << 24;
const MAX_ALIGN: usize = 128;
/// What a thread takes from the region at a time, for its small blocks.
const CHUNK_SIZE: usize = 1 << 16;

/// Sizes go up in steps of this to `FINE_LIMIT`, and then in four steps for each doubling.
const FINE_STEP: usize = 16;
const FINE_LIMIT: usize = 256;
const CLASS_COUNT: usize = Class::of_size(MAX_CLASS_SIZE).index + 1;

/// Lets other threads use the blocks that this one has freed. Otherwise they pile up in a thread
/// that frees what another allocates.
pub fn share() {
    LOCAL.with(|local| {
        let mut class = Class::of_size(1);
        while class.size <= MAX_CLASS_SIZE {
            // SAFETY: the thread gives up its list.
            unsafe { depot::put_list(class, local.free[class.index].replace(null_mut())) };
            class = Class::of_size(class.size + 1);
        }
    });
}

#[derive(Clone, Copy, PartialEq)]
struct Class {
    index: usize,
    size: usize,
}

impl Class {
    const fn of_size(size: usize) -> Class {
        if size <= FINE_LIMIT {
            let index = size.div_ceil(FINE_STEP);
            return Class { index, size: index * FINE_STEP };
        }
        let doubling = (size - 1).ilog2();
        let steps = ((size - 1) >> (doubling - 2)) + 1;
        let earlier = FINE_LIMIT / FINE_STEP + 4 * (doubling - FINE_LIMIT.ilog2()) as usize;
        Class { index: earlier + steps - 4, size: steps << (doubling - 2) }
    }

    /// A multiple of an alignment has a class that is one too, so its blocks are aligned enough.
    #[inline]
    fn of(layout: Layout) -> Option<Class> {
        let size = layout.pad_to_align().size();
        (size <= MAX_CLASS_SIZE && layout.align() <= MAX_ALIGN).then(|| Class::of_size(size))
    }

    fn align(self) -> usize {
        1 << (self.size | MAX_ALIGN).trailing_zeros()
    }
}

struct Local {
    /// A free block starts with the address of the next.
    free: [Cell<*mut u8>; CLASS_COUNT],
    /// What is left of the thread's chunk.
    next: Cell<*mut u8>,
    end: Cell<usize>,
}

/// Hands on a thread's free memory when it ends.
struct Leaving;

impl Drop for Leaving {
    fn drop(&mut self) {
        share();
        // SAFETY: the thread gives up its chunk.
        LOCAL.with(|it| unsafe {
            depot::put_remnant(it.next.replace(null_mut()), it.end.replace(0))
        });
    }
}

thread_local! {
    static LEAVING: Leaving = const { Leaving };
    // It has no destructor, so it can be used until the thread's very end.
    static LOCAL: Local = const {
        Local {
            free: [const { Cell::new(null_mut()) }; CLASS_COUNT],
            next: Cell::new(null_mut()),
            end: Cell::new(0),
        }
    };
}

impl Local {
    #[inline]
    fn take(&self, class: Class) -> Option<*mut u8> {
        let list = self.free[class.index].get();
        if !list.is_null() {
            // SAFETY: it is this thread's list.
            return Some(unsafe { self.take_first(list, class) });
        }
        if depot::may_have_list(class) {
            return self.take_from_elsewhere(class);
        }
        self.cut(class).or_else(|| self.take_from_elsewhere(class))
    }

    /// The rest become the thread's free blocks of this class.
    ///
    /// # Safety
    /// `list` is the first of a list of free blocks of this class, which no other thread has.
    #[inline]
    unsafe fn take_first(&self, list: *mut u8, class: Class) -> *mut u8 {
        // SAFETY: `give` wrote this link, and nobody has had the block since.
        self.free[class.index].set(unsafe { list.cast::<*mut u8>().read() });
        list
    }

    #[inline]
    fn cut(&self, class: Class) -> Option<*mut u8> {
        let block = self.next.get().map_addr(|next| next.next_multiple_of(class.align()));
        (block.addr() + class.size <= self.end.get()).then(|| {
            self.next.set(block.wrapping_add(class.size));
            block
        })
    }

    #[cold]
    fn take_from_elsewhere(&self, class: Class) -> Option<*mut u8> {
        // The first thread ends with the process, when handing on would be wasted.
        static FIRST_THREAD: OnceLock<usize> = OnceLock::new();
        let thread = ptr::from_ref(self).addr();
        if thread != *FIRST_THREAD.get_or_init(|| thread) {
            // Its first use sets up its destructor. After that has run, the system serves the thread.
            LEAVING.try_with(|_| ()).ok()?;
        }
        if let Some(list) = depot::take_list(class) {
            // SAFETY: the depot gives each list once.
            return Some(unsafe { self.take_first(list, class) });
        } else if class.size > CHUNK_SIZE / 8 {
            return region::take(class.size);
        }
        let new_chunk = || region::take(CHUNK_SIZE).map(|start| (start, start.addr() + CHUNK_SIZE));
        loop {
            if let Some(block) = self.cut(class) {
                return Some(block);
            }
            let (start, end) = depot::take_remnant().or_else(new_chunk)?;
            self.next.set(start);
            self.end.set(end);
        }
    }

    /// # Safety
    /// `block` is an unused block of this class.
    #[inline]
    unsafe fn give(&self, block: *mut u8, class: Class) {
        // SAFETY: every block is large and aligned enough for a pointer.
        unsafe { block.cast::<*mut u8>().write(self.free[class.index].replace(block)) };
    }
}

pub struct Heap;

fn is_large(layout: Layout) -> bool {
    Class::of(layout).is_none() && layout.size() <= MAX_SIZE && layout.align() <= MAX_ALIGN
}

// SAFETY: a block is either the system's, or is in the region and has at least its layout's size and
// alignment. There its layout says whether it has a class or is large. A byte is in one block at a
// time, and a freed block is in one list only.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let own = match Class::of(layout) {
            Some(class) => LOCAL.with(|local| local.take(class)),
            None => is_large(layout).then(|| large::take(layout.size())).flatten(),
        };
        // SAFETY: the caller's promises are those that the system wants.
        own.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match Class::of(layout).and_then(|class| LOCAL.with(|local| local.take(class))) {
            Some(block) => {
                // SAFETY: the block has this size.
                unsafe { block.write_bytes(0, layout.size()) };
                block
            }
            // SAFETY: as for `alloc`. The system clears only the pages that are used.
            None => unsafe { System.alloc_zeroed(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller has this block from `alloc`, with this layout.
        unsafe {
            match Class::of(layout) {
                _ if !region::contains(block) => System.dealloc(block, layout),
                Some(class) => LOCAL.with(|local| local.give(block, class)),
                None => large::give(block, layout.size()),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `dealloc`, and the caller promises that `size` makes a valid layout.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            let stays = match Class::of(old) {
                _ if !region::contains(block) => return System.realloc(block, old, size),
                Some(class) => Class::of(new) == Some(class),
                None => is_large(new) && large::resize(block, old.size(), size),
            };
            if stays {
                return block;
            }
            let moved = self.alloc(new);
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, old.size().min(size));
                self.dealloc(block, old);
            }
            moved
        }
    }
}

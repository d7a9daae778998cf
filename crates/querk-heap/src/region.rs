//! The address range that all blocks are cut from. Only Linux has one.
//!
//! Its first part is for the blocks that have a class, and its second for the large ones.

use std::ptr::null_mut;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

/// Address space only. What is needed beyond it comes from the system.
const SIZE: usize = FIRST_PART + SECOND_PART;
pub(crate) const FIRST_PART: usize = 224 << 20;
pub(crate) const SECOND_PART: usize = 64 << 20;

static START: AtomicPtr<u8> = AtomicPtr::new(null_mut());
/// `SIZE`, once there is a region.
static LEN: AtomicUsize = AtomicUsize::new(0);
/// Of the first part.
static USED: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn start() -> Option<*mut u8> {
    static RESERVED: Once = Once::new();
    RESERVED.call_once(|| {
        if let Some(start) = reserve() {
            START.store(start, Ordering::Relaxed);
            LEN.store(SIZE, Ordering::Release);
        }
    });
    Some(START.load(Ordering::Relaxed)).filter(|start| !start.is_null())
}

/// From the first part, for good. `size` must be a multiple of the largest alignment.
pub(crate) fn take(size: usize) -> Option<*mut u8> {
    let grow = |used: usize| Some(used + size).filter(|&end| end <= FIRST_PART);
    Some(start()?.wrapping_add(USED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).ok()?))
}

#[inline]
pub(crate) fn offset_of(block: *mut u8) -> usize {
    block.addr().wrapping_sub(START.load(Ordering::Relaxed).addr())
}

#[inline]
pub(crate) fn contains(block: *mut u8) -> bool {
    let len = LEN.load(Ordering::Acquire);
    offset_of(block) < len
}

#[cfg(target_os = "linux")]
fn reserve() -> Option<*mut u8> {
    const HUGE_PAGE: usize = 2 << 20;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping overlaps nothing.
    let mapping = unsafe { libc::mmap(null_mut(), SIZE + HUGE_PAGE, access, flags, -1, 0) };
    if mapping == libc::MAP_FAILED {
        return None;
    }
    let start = mapping.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
    // SAFETY: the range is within the mapping. A system without huge pages refuses, harmlessly.
    unsafe { libc::madvise(start, SIZE, libc::MADV_HUGEPAGE) };
    Some(start.cast())
}

#[cfg(not(target_os = "linux"))]
fn reserve() -> Option<*mut u8> {
    None
}

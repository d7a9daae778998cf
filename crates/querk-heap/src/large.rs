//! Large blocks, as runs of granules. Freed ones serve any size, and a block can grow in place.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::region::{self, FIRST_PART, SECOND_PART};

const GRANULE: usize = 1 << 16;
const GRANULE_COUNT: usize = SECOND_PART / GRANULE;

static IS_USED: Mutex<[bool; GRANULE_COUNT]> = Mutex::new([false; GRANULE_COUNT]);

fn is_used() -> MutexGuard<'static, [bool; GRANULE_COUNT]> {
    IS_USED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn granules(block: *mut u8, size: usize) -> Range<usize> {
    let first = (region::offset_of(block) - FIRST_PART) / GRANULE;
    first..first + size.div_ceil(GRANULE)
}

/// The lowest place with room.
#[cold]
pub(crate) fn take(size: usize) -> Option<*mut u8> {
    let (start, count) = (region::start()?, size.div_ceil(GRANULE));
    let (mut is_used, mut free_run) = (is_used(), 0);
    let last = is_used.iter().position(|&is_used| {
        free_run = if is_used { 0 } else { free_run + 1 };
        free_run == count
    })?;
    let first = last + 1 - count;
    is_used[first..=last].fill(true);
    Some(start.wrapping_add(FIRST_PART + first * GRANULE))
}

#[cold]
pub(crate) fn give(block: *mut u8, size: usize) {
    is_used()[granules(block, size)].fill(false);
}

/// False if there is no room after the block.
#[cold]
pub(crate) fn resize(block: *mut u8, old_size: usize, new_size: usize) -> bool {
    let (old_end, new_end) = (granules(block, old_size).end, granules(block, new_size).end);
    let mut is_used = is_used();
    if new_end <= old_end {
        is_used[new_end..old_end].fill(false);
        return true;
    }
    let added = is_used.get_mut(old_end..new_end).filter(|added| !added.contains(&true));
    added.map(|added| added.fill(true)).is_some()
}

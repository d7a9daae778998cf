//! Lists of free blocks that threads have given up, for any thread to take.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::{CLASS_COUNT, Class};

/// Lists are cut to this, so that a thread that wants few blocks does not take all.
const LIST_BYTES: usize = 4096;

/// By class, the first block of the latest list. Its second word leads to the list before.
static LISTS: [AtomicPtr<u8>; CLASS_COUNT] = [const { AtomicPtr::new(null_mut()) }; CLASS_COUNT];
/// Held for each change to `LISTS`.
static LOCK: Mutex<()> = Mutex::new(());

fn link_of(list: *mut u8) -> *mut *mut u8 {
    list.cast::<*mut u8>().wrapping_add(1)
}

/// Only a hint, since another thread may be faster.
#[inline]
pub(crate) fn has(class: usize) -> bool {
    !LISTS[class].load(Ordering::Relaxed).is_null()
}

/// # Safety
/// `list` is null or the first of a list of free blocks of this class, which nothing else refers to.
pub(crate) unsafe fn put(class: Class, mut list: *mut u8) {
    if list.is_null() {
        return;
    }
    let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    while !list.is_null() {
        // SAFETY: every block is large and aligned enough for two pointers, and starts with the next.
        unsafe {
            link_of(list).write(LISTS[class.index].load(Ordering::Relaxed));
            LISTS[class.index].store(list, Ordering::Relaxed);
            let mut last = list.cast::<*mut u8>();
            for _ in 1..LIST_BYTES / class.size {
                if last.read().is_null() {
                    break;
                }
                last = last.read().cast();
            }
            list = last.replace(null_mut());
        }
    }
}

pub(crate) fn take(class: usize) -> Option<*mut u8> {
    let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let list = Some(LISTS[class].load(Ordering::Relaxed)).filter(|list| !list.is_null())?;
    // SAFETY: `put` wrote this link, and nobody has had the block since.
    LISTS[class].store(unsafe { link_of(list).read() }, Ordering::Relaxed);
    Some(list)
}

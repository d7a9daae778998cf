//! Free memory that threads have given up, for any thread to take.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::{CLASS_COUNT, Class, FINE_STEP};

/// Lists are cut to this, so that a thread that wants few blocks does not take all.
const LIST_BYTES: usize = 4096;

/// By class, the first block of the latest list.
static LISTS: [Stack; CLASS_COUNT] = [const { Stack(AtomicPtr::new(null_mut())) }; CLASS_COUNT];
/// What ended threads left of their chunks. Each starts with the address of its end.
static REMNANTS: Stack = Stack(AtomicPtr::new(null_mut()));
/// Held for each change to a stack.
static LOCK: Mutex<()> = Mutex::new(());

/// The second word of an element leads to the one below.
struct Stack(AtomicPtr<u8>);

impl Stack {
    fn link_of(element: *mut u8) -> *mut *mut u8 {
        element.cast::<*mut u8>().wrapping_add(1)
    }

    /// # Safety
    /// `element` has room for two pointers, is aligned for them, and nothing else refers to it.
    unsafe fn push(&self, element: *mut u8) {
        let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller promises the room.
        unsafe { Stack::link_of(element).write(self.0.load(Ordering::Relaxed)) };
        self.0.store(element, Ordering::Relaxed);
    }

    /// Only a hint, since another thread may be faster.
    #[inline]
    fn seems_empty(&self) -> bool {
        self.0.load(Ordering::Relaxed).is_null()
    }

    fn pop(&self) -> Option<*mut u8> {
        let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let top = Some(self.0.load(Ordering::Relaxed)).filter(|top| !top.is_null())?;
        // SAFETY: `push` wrote this link, and nobody has had the element since.
        self.0.store(unsafe { Stack::link_of(top).read() }, Ordering::Relaxed);
        Some(top)
    }
}

#[inline]
pub(crate) fn may_have_list(class: Class) -> bool {
    !LISTS[class.index].seems_empty()
}

/// # Safety
/// `list` is null or the first of a list of free blocks of this class, which nothing else refers to.
pub(crate) unsafe fn put_list(class: Class, mut list: *mut u8) {
    while !list.is_null() {
        // SAFETY: every block has room for two pointers, and starts with the address of the next.
        unsafe {
            let mut last = list.cast::<*mut u8>();
            for _ in 1..LIST_BYTES / class.size {
                if last.read().is_null() {
                    break;
                }
                last = last.read().cast();
            }
            let rest = last.replace(null_mut());
            LISTS[class.index].push(list);
            list = rest;
        }
    }
}

pub(crate) fn take_list(class: Class) -> Option<*mut u8> {
    LISTS[class.index].pop()
}

/// # Safety
/// The bytes from `start` to `end` are unused, and `start` is aligned as a block is.
pub(crate) unsafe fn put_remnant(start: *mut u8, end: usize) {
    if end - start.addr() >= FINE_STEP {
        // SAFETY: it is as large as the smallest block.
        unsafe {
            start.cast::<usize>().write(end);
            REMNANTS.push(start);
        }
    }
}

/// Its start and its end.
pub(crate) fn take_remnant() -> Option<(*mut u8, usize)> {
    // SAFETY: `put_remnant` wrote this word.
    REMNANTS.pop().map(|start| (start, unsafe { start.cast::<usize>().read() }))
}

//! What every entry point does with C's pointers and error codes.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::{env, io, ptr, slice};

use opencl_sys::*;

/// The error is one of OpenCL's codes.
pub(crate) type Result<T = ()> = std::result::Result<T, cl_int>;

pub(crate) fn require(condition: bool, code: cl_int) -> Result {
    if condition { Ok(()) } else { Err(code) }
}

/// A panic must not cross into C, and this is the code that nearly every call may return.
fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    querk_runtime::exit::watch_this_thread();
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

/// The body of an entry point that returns its code.
pub(crate) fn status(body: impl FnOnce() -> Result) -> cl_int {
    guarded(body).err().unwrap_or(CL_SUCCESS)
}

/// The body of an entry point that returns a handle or a pointer, and stores its code.
pub(crate) unsafe fn created(
    code: *mut cl_int,
    body: impl FnOnce() -> Result<*mut c_void>,
) -> *mut c_void {
    let result = guarded(body);
    store(code, result.err().unwrap_or(CL_SUCCESS));
    result.unwrap_or(ptr::null_mut())
}

/// Writes a result that the caller need not ask for.
pub(crate) unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        place.write_unaligned(value);
    }
}

/// A list that must be null exactly if it is empty.
pub(crate) unsafe fn list<'a, T>(items: *const T, count: cl_uint, code: cl_int) -> Result<&'a [T]> {
    require(items.is_null() == (count == 0), code)?;
    Ok(if count == 0 { &[] } else { slice::from_raw_parts(items, count as usize) })
}

/// An origin or a region.
pub(crate) unsafe fn triple(numbers: *const usize) -> Result<[u64; 3]> {
    Ok(numbers.cast::<[usize; 3]>().as_ref().ok_or(CL_INVALID_VALUE)?.map(|it| it as u64))
}

pub(crate) unsafe fn text<'a>(string: *const c_char) -> Option<Cow<'a, str>> {
    (!string.is_null()).then(|| CStr::from_ptr(string).to_string_lossy())
}

/// Gives the caller as many of the items as it has room for, and their number.
pub(crate) unsafe fn hand_out<T: Copy>(
    items: &[T],
    room: cl_uint,
    first: *mut T,
    count: *mut cl_uint,
) {
    if !first.is_null() {
        first.copy_from_nonoverlapping(items.as_ptr(), items.len().min(room as usize));
    }
    store(count, items.len() as cl_uint);
}

/// Names and values in turn, with the zero at their end. It is empty if the caller gave none.
#[derive(Clone, Default)]
pub(crate) struct Properties<T>(pub(crate) Vec<T>);

impl<T: Copy + Default + PartialEq> Properties<T> {
    /// A name that comes twice gives `code`.
    pub(crate) unsafe fn read(mut next: *const T, code: cl_int) -> Result<Properties<T>> {
        let mut properties = Properties(Vec::new());
        if next.is_null() {
            return Ok(properties);
        }
        while *next != T::default() {
            require(properties.pairs().all(|(name, _)| name != *next), code)?;
            properties.0.extend([*next, *next.add(1)]);
            next = next.add(2);
        }
        properties.0.push(T::default());
        Ok(properties)
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.0.as_chunks().0.iter().map(|&[name, value]| (name, value))
    }
}

/// A pointer of the host's that the driver only passes on.
#[derive(Clone, Copy)]
pub(crate) struct HostPointer(*mut c_void);

// SAFETY: OpenCL lets a driver use such a pointer, and call callbacks, on any thread.
unsafe impl Send for HostPointer {}
// SAFETY: the same.
unsafe impl Sync for HostPointer {}

impl HostPointer {
    pub(crate) fn new(pointer: *const c_void) -> HostPointer {
        HostPointer(pointer.cast_mut())
    }

    pub(crate) fn get(self) -> *mut c_void {
        self.0
    }

    pub(crate) fn offset(self, bytes: u64) -> HostPointer {
        HostPointer(self.0.wrapping_byte_add(bytes as usize))
    }
}

/// An error code says little, so the user can ask for the reasons on standard error.
pub(crate) fn log(message: &str) {
    if env::var_os("QUERK_LOG").is_some()
        || env::var_os("QUERK_VALIDATE").is_some_and(|it| it == "1")
    {
        _ = writeln!(io::stderr(), "querk: {}", message.trim_end());
    }
}

//! The answers of the `clGet…Info` calls.

use std::ffi::c_void;
use std::slice;

use opencl_sys::*;

use crate::boundary::{Result, require, status, store};

/// An answer's bytes. The type from which it is made must be the one that the specification gives.
pub(crate) struct Info(Vec<u8>);

/// A C type without padding.
pub(crate) trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for isize {}
impl Plain for usize {}
impl Plain for *mut c_void {}
impl Plain for cl_name_version {}

impl<T: Plain> From<&[T]> for Info {
    fn from(items: &[T]) -> Info {
        // SAFETY: every byte of a plain type is initialised.
        Info(unsafe { slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }.to_vec())
    }
}

impl<T: Plain> From<T> for Info {
    fn from(item: T) -> Info {
        slice::from_ref(&item).into()
    }
}

impl From<bool> for Info {
    fn from(is_true: bool) -> Info {
        cl_bool::from(is_true).into()
    }
}

impl From<&str> for Info {
    fn from(text: &str) -> Info {
        Info::text(text.as_bytes())
    }
}

impl From<String> for Info {
    fn from(text: String) -> Info {
        Info::text(text.as_bytes())
    }
}

impl Info {
    pub(crate) const EMPTY: Info = Info(Vec::new());

    pub(crate) fn text(bytes: &[u8]) -> Info {
        Info([bytes, b"\0"].concat())
    }

    pub(crate) fn versioned<'a>(items: impl IntoIterator<Item = (&'a str, cl_version)>) -> Info {
        let entry = |(text, version): (&str, cl_version)| {
            let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
            name[..text.len()].copy_from_slice(text.as_bytes());
            cl_name_version { version, name }
        };
        items.into_iter().map(entry).collect::<Vec<_>>().as_slice().into()
    }
}

/// The body of a query, with its last three arguments.
pub(crate) unsafe fn answer(
    room: usize,
    place: *mut c_void,
    size: *mut usize,
    query: impl FnOnce() -> Result<Info>,
) -> cl_int {
    status(|| {
        let Info(bytes) = query()?;
        if !place.is_null() {
            require(room >= bytes.len(), CL_INVALID_VALUE)?;
            place.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        store(size, bytes.len());
        Ok(())
    })
}

//! Error codes, and the boundary with C.

use std::cell::Cell;
use std::env;
use std::ffi::c_int;
use std::fmt::Display;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parking_lot::Mutex;
use querk_runtime::Error;

pub(crate) type Result<T = ()> = std::result::Result<T, Status>;

/// An error, by the number that CUDA and HIP both give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Status(pub(crate) c_int);

impl Status {
    pub(crate) const INVALID_VALUE: Status = Status(1);
    pub(crate) const OUT_OF_MEMORY: Status = Status(2);
    pub(crate) const INVALID_CONFIGURATION: Status = Status(9);
    pub(crate) const INVALID_PITCH: Status = Status(12);
    pub(crate) const INVALID_SYMBOL: Status = Status(13);
    pub(crate) const INVALID_DIRECTION: Status = Status(21);
    pub(crate) const INVALID_FUNCTION: Status = Status(98);
    pub(crate) const NO_DEVICE: Status = Status(100);
    pub(crate) const INVALID_IMAGE: Status = Status(200);
    pub(crate) const NO_IMAGE_FOR_DEVICE: Status = Status(209);
    pub(crate) const INVALID_HANDLE: Status = Status(400);
    pub(crate) const NOT_READY: Status = Status(600);
    pub(crate) const OUT_OF_RESOURCES: Status = Status(701);
    pub(crate) const ALREADY_REGISTERED: Status = Status(712);
    pub(crate) const NOT_REGISTERED: Status = Status(713);
    pub(crate) const LAUNCH_FAILURE: Status = Status(719);
    pub(crate) const NOT_SUPPORTED: Status = Status(801);
    pub(crate) const UNKNOWN: Status = Status(999);

    /// For a failure that the program would not have had on its vendor's GPU. Few programs check
    /// every call, and to go on in silence would leave them with wrong results, so the reason goes to
    /// standard error. A loop that fails in one way again and again says so once.
    pub(crate) fn because(self, reason: impl Display) -> Status {
        static LAST_REASON: Mutex<String> = Mutex::new(String::new());
        let (reason, mut last) = (reason.to_string(), LAST_REASON.lock());
        if *last != reason {
            _ = writeln!(io::stderr(), "querk: {}", reason.trim_end());
            *last = reason;
        }
        self
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Status {
        match error {
            // A program may try for more than there is on purpose.
            Error::OutOfDeviceMemory | Error::OutOfHostMemory => {
                if env::var_os("QUERK_LOG").is_some() {
                    Status::OUT_OF_MEMORY.because(error);
                }
                Status::OUT_OF_MEMORY
            }
            Error::Unsupported(_) => Status::OUT_OF_RESOURCES.because(error),
            Error::DeviceLost => Status::LAUNCH_FAILURE.because(error),
            _ => Status::UNKNOWN.because(error),
        }
    }
}

thread_local!(static LAST_ERROR: Cell<c_int> = const { Cell::new(0) });

/// Runs the body of an export, and keeps its error for `cudaGetLastError`.
pub(crate) fn status(body: impl FnOnce() -> Result) -> c_int {
    querk_runtime::exit::watch_this_thread();
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Status::UNKNOWN)) {
        Ok(()) => 0,
        // This one is an answer, and not a fault.
        Err(Status::NOT_READY) => Status::NOT_READY.0,
        Err(Status(code)) => {
            LAST_ERROR.set(code);
            code
        }
    }
}

pub(crate) fn require(condition: bool, otherwise: Status) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Where the caller wants a result.
pub(crate) unsafe fn output<'a, T>(place: *mut T) -> Result<&'a mut T> {
    // SAFETY: it is null, or the caller's to write.
    unsafe { place.as_mut() }.ok_or(Status::INVALID_VALUE)
}

/// An error that the headers have found. They give a `reason` if it is that querk lacks something.
#[unsafe(no_mangle)]
unsafe extern "C" fn querk_fail(code: c_int, reason: *const std::ffi::c_char) -> c_int {
    status(|| match reason.is_null() {
        true => Err(Status(code)),
        // SAFETY: it is a string literal.
        false => {
            Err(Status(code).because(unsafe { std::ffi::CStr::from_ptr(reason) }.to_string_lossy()))
        }
    })
}

/// A failed launch spoils the device, so reading that error does not clear it.
#[unsafe(no_mangle)]
extern "C" fn querk_last_error(clears: c_int) -> c_int {
    let last = if clears == 0 { LAST_ERROR.get() } else { LAST_ERROR.take() };
    crate::context::lasting_error().map_or(last, |it| it.0)
}

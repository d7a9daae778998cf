//! Everything that calls OpenCL. Its library is loaded when the first device is opened.
//!
//! The `unsafe` calls here rest on three facts. Each object has one [`Owned`], which outlives its
//! uses. Every transfer blocks, and a launch has finished before its objects go. Arguments are
//! checked against the kernel's signature before the driver sees them.

mod device;
mod launch;
mod memory;

use std::ffi::c_void;

pub use device::OpenClDevice;

use crate::{Result, RunError};

type Handle = *mut c_void;

/// One reference to an object of the driver's.
struct Owned {
    raw: Handle,
    release: unsafe fn(Handle) -> Result<(), i32>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `release` is for this kind of object, and the reference is ours.
        _ = unsafe { (self.release)(self.raw) };
    }
}

trait OpenClResult<T> {
    /// Completes the sentence "the driver could not ...".
    fn to(self, action: &'static str) -> Result<T>;
}

impl<T> OpenClResult<T> for Result<T, i32> {
    fn to(self, action: &'static str) -> Result<T> {
        self.map_err(|code| RunError::OpenCl {
            action,
            cause: cl3::error_codes::error_text(code).into(),
        })
    }
}

/// Waits for a command that has been enqueued.
fn complete(event: Result<Handle, i32>, action: &'static str) -> Result<()> {
    completed(event, action).map(drop)
}

/// The same, and gives its event.
fn completed(event: Result<Handle, i32>, action: &'static str) -> Result<Owned> {
    let event = Owned { raw: event.to(action)?, release: cl3::event::release_event };
    cl3::event::wait_for_events(&[event.raw]).to(action)?;
    Ok(event)
}

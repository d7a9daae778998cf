//! Everything that calls Vulkan.
//!
//! The `unsafe` calls here rest on three facts. Each object belongs to one [`scope::Scope`], which
//! borrows the device and outlives the object's uses. A dispatch has finished before its scope
//! ends. Features, limits and arguments are checked before the driver sees them.

mod bind;
mod buffer;
mod device;
mod dispatch;
mod draw;
mod features;
mod float_controls;
mod image;
mod image_formats;
mod launch;
mod loop_watch;
mod patch;
mod pipeline;
mod scope;
mod shader;
mod stopwatch;
mod validation;

use ash::prelude::VkResult;
pub use device::Device;
pub use launch::Launch;

use crate::{Result, RunError};

trait DriverResult<T> {
    /// Completes the sentence "the driver could not ...".
    fn to(self, action: &'static str) -> Result<T>;
}

impl<T> DriverResult<T> for VkResult<T> {
    fn to(self, action: &'static str) -> Result<T> {
        self.map_err(|code| RunError::Driver { action, code })
            .or_else(|error| validation::checked(Err(error)))
    }
}

//! Ownership of Vulkan objects.

use ash::prelude::VkResult;
use ash::vk;

use super::{Device, DriverResult};
use crate::Result;

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Destroys its objects, newest first, when it ends.
pub(super) struct ObjectScope<'d> {
    pub(super) device: &'d Device,
    destructors: Vec<Destructor>,
}

impl<'d> ObjectScope<'d> {
    pub(super) fn new(device: &'d Device) -> Self {
        Self { device, destructors: Vec::new() }
    }

    /// Takes over an object that was just created.
    ///
    /// # Safety
    ///
    /// The object must belong to this scope's device, and nothing else may destroy it.
    pub(super) unsafe fn own<T: Copy + 'static>(
        &mut self,
        created: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
        action: &'static str,
    ) -> Result<T> {
        let object = created.to(action)?;
        // SAFETY: this runs once, after the last dispatch that used the object.
        self.destructors.push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        Ok(object)
    }
}

impl Drop for ObjectScope<'_> {
    fn drop(&mut self) {
        for destructor in self.destructors.drain(..).rev() {
            destructor(&self.device.raw);
        }
    }
}

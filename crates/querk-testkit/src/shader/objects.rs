//! The Vulkan objects of one run of a shader.

use anyhow::Result;
use ash::prelude::VkResult;
use ash::vk;
use querk_runtime::{Command, Device, QueueOptions};

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Destroys its objects, newest first, when it ends.
pub(super) struct Objects<'d> {
    pub(super) device: &'d Device,
    destructors: Vec<Destructor>,
}

impl<'d> Objects<'d> {
    pub(super) fn new(device: &'d Device) -> Self {
        Self { device, destructors: Vec::new() }
    }

    /// Takes over an object that was just created.
    ///
    /// # Safety
    ///
    /// The object must belong to this device, and nothing else may destroy it.
    pub(super) unsafe fn own<T: Copy + 'static>(
        &mut self,
        created: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> Result<T> {
        if let Ok(object) = created {
            // SAFETY: this runs once, after `run` has waited for the commands that used the object.
            self.destructors.push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        }
        self.device.check_calls()?;
        Ok(created?)
    }

    pub(super) fn shader(&mut self, words: &[u32]) -> Result<vk::ShaderModule> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the module is valid, and the validation layer checks its capabilities.
        unsafe {
            self.own(
                self.device.raw().create_shader_module(&info, None),
                ash::Device::destroy_shader_module,
            )
        }
    }

    /// Records commands, and runs them to their end.
    pub(super) fn run(
        &self,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer) + Send + 'static,
    ) -> Result<()> {
        self.device.check_calls()?;
        let queue = self.device.queue(QueueOptions::default());
        Ok(queue.enqueue(Command::Record(Box::new(record)), Vec::new(), ()).wait()?)
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        for destructor in self.destructors.drain(..).rev() {
            destructor(self.device.raw());
        }
    }
}

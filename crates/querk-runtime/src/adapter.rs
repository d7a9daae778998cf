//! The devices that can be opened, and what each offers.

use std::fmt::Display;
use std::sync::Arc;

use ash::vk;
use querk_target::DeviceProfile;

use crate::physical::PhysicalDevice;
use crate::{
    Error, FormatUses, ImageFormat, ImageKind, Module, Result, Settings, interpreter,
    position_of_device,
};

/// One of Vulkan's devices, or the interpreter.
pub struct Adapter {
    pub description: Description,
    /// None for the interpreter.
    pub(crate) physical: Option<Arc<PhysicalDevice>>,
}

#[derive(Clone, Debug)]
pub struct Description {
    pub name: String,
    pub kind: DeviceKind,
    pub vendor_id: u32,
    /// The driver's name and version, where the device gives them.
    pub driver: Option<String>,
    /// Major and minor, as far as querk uses it.
    pub vulkan_version: [u32; 2],
    pub limits: vk::PhysicalDeviceLimits,
    pub profile: DeviceProfile,
    /// The most bytes of buffers and images.
    pub memory_bytes: u64,
    /// The most bytes in one buffer that a kernel can use.
    pub max_buffer_bytes: u64,
    /// A buffer that is reached by its address may be this large, if the driver then agrees.
    pub max_attempted_bytes: u64,
    /// The host reaches every buffer directly.
    pub shares_memory: bool,
    /// Vulkan has no common way to ask, so this is 1 where the vendor does not say.
    pub compute_units: u32,
    pub sub_group_size: u32,
    /// Of `half`, `float` and `double`.
    pub floats: [FloatBehaviour; 3],
}

/// In the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    DiscreteGpu,
    IntegratedGpu,
    VirtualGpu,
    Cpu,
    Other,
}

/// What a kernel can ask of the device's arithmetic at one width.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatBehaviour {
    pub rounds_to_nearest: bool,
    pub keeps_subnormals: bool,
}

impl Adapter {
    /// Every Vulkan device, real GPUs first. There is at least one.
    pub fn all(settings: &Settings) -> Result<Vec<Arc<Adapter>>> {
        let adapter = |it: Arc<PhysicalDevice>| Adapter {
            description: it.description.clone(),
            physical: Some(it),
        };
        Ok(PhysicalDevice::all(settings)?.into_iter().map(adapter).map(Arc::new).collect())
    }

    /// The device that the settings name, or else all of them.
    pub fn chosen(settings: &Settings) -> Result<Vec<Arc<Adapter>>> {
        if settings.is_checked {
            let description = interpreter::description(settings);
            return Ok(vec![Arc::new(Adapter { description, physical: None })]);
        }
        let mut adapters = Adapter::all(settings)?;
        let Some(wanted) = &settings.device else { return Ok(adapters) };
        let names: Vec<String> = adapters.iter().map(|it| it.description.name.clone()).collect();
        Ok(vec![adapters.swap_remove(position_of_device("Vulkan", &names, wanted)?)])
    }

    /// It runs kernels' IR and not modules, and checks every access.
    pub fn is_interpreter(&self) -> bool {
        self.physical.is_none()
    }

    /// Whether the device has a clock of its own with which to time commands.
    pub fn has_timestamps(&self) -> bool {
        self.physical.as_deref().is_some_and(|it| it.queue_properties.timestamp_valid_bits > 0)
    }

    /// Whether the device's queue can also draw.
    pub fn draws(&self) -> bool {
        let draws = |it: &PhysicalDevice| {
            it.queue_properties.queue_flags.contains(vk::QueueFlags::GRAPHICS)
        };
        self.physical.as_deref().is_some_and(draws)
    }

    /// Its driver may end loops early, and says nothing.
    pub fn cuts_loops_short(&self) -> bool {
        self.physical.as_ref().is_some_and(|it| it.cuts_loops_short)
    }

    pub fn format_uses(&self, kind: ImageKind, format: ImageFormat) -> FormatUses {
        match &self.physical {
            Some(physical) => physical.format_uses(kind, format),
            None => interpreter::format_uses(format),
        }
    }

    /// The module with all that the device has of IEEE 754 asked for.
    pub fn with_float_controls(&self, module: &Module, kernel: &str) -> Result<Vec<u32>> {
        let physical = self.physical.as_ref().ok_or_else(|| self.unsupported("SPIR-V modules"))?;
        physical.with_float_controls(module, kernel)
    }

    pub fn unsupported(&self, what: impl Display) -> Error {
        self.description.unsupported(what)
    }
}

impl Description {
    pub(crate) fn unsupported(&self, what: impl Display) -> Error {
        Error::Unsupported(format!("device `{}` does not support {what}", self.name))
    }

    pub(crate) fn check_limit(&self, what: impl Display, needed: u64, limit: u32) -> Result<()> {
        if needed > u64::from(limit) {
            return Err(self.unsupported(format_args!("{needed} {what}: its limit is {limit}")));
        }
        Ok(())
    }
}

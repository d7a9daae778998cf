//! Finding and opening a device.

use std::sync::Mutex;

use ash::vk;

use super::DriverResult;
use super::features::{Features, Support};
use super::validation::{self, Messenger};
use crate::{Result, RunError};

/// The newest Vulkan whose features we know.
const NEWEST_VERSION: u32 = vk::API_VERSION_1_3;

/// An open Vulkan device. Several threads may launch on it at once.
pub struct Device {
    pub(super) raw: ash::Device,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) queue: Mutex<vk::Queue>,
    pub(super) queue_family: u32,
    pub(super) queue_draws: bool,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) support: Support,
    name: String,
    pub(super) instance: Instance,
}

impl Device {
    /// Opens the device with this index, or with this text in its name. Without a choice, a
    /// real GPU is preferred.
    pub fn open(choice: Option<&str>) -> Result<Self> {
        Self::open_on(Instance::new(false)?, choice)
    }

    /// The same, under the validation layer. Any message of the layer makes the call that caused it
    /// fail with [`RunError::Invalid`].
    pub fn open_validated(choice: Option<&str>) -> Result<Self> {
        validation::checked(
            Instance::new(true).and_then(|instance| Self::open_on(instance, choice)),
        )
    }

    /// Unlike dropping the device, this tells if the validation layer finds that something leaked.
    pub fn close(self) -> Result<()> {
        drop(self);
        validation::checked(Ok(()))
    }

    fn open_on(instance: Instance, choice: Option<&str>) -> Result<Self> {
        let candidate = choose(instance.candidates()?, choice)?;
        let DeviceCandidate { physical, queue_family, queue_draws, name, properties } = candidate;
        let version = properties.api_version.min(NEWEST_VERSION);
        let avoided = match instance.messenger {
            Some(_) => validation::unknown_extensions(&instance.entry),
            None => Vec::new(),
        };
        let features = Features::query(&instance.raw, physical, version, &avoided)?;
        let (raw, support) = features.create_device(&instance.raw, physical, queue_family)?;
        // SAFETY: the device was created with one queue of this family.
        let queue = Mutex::new(unsafe { raw.get_device_queue(queue_family, 0) });
        let limits = properties.limits;
        Ok(Self {
            raw,
            physical,
            queue,
            queue_family,
            queue_draws,
            limits,
            support,
            name,
            instance,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The driver's name and version, where the device gives them.
    pub fn driver(&self) -> Option<&str> {
        self.support.driver.as_deref()
    }

    pub(super) fn unsupported(&self, what: impl std::fmt::Display) -> RunError {
        RunError::Unsupported(format!("device `{}` does not support {what}", self.name))
    }

    pub(super) fn check_limit(&self, what: &str, needed: u64, limit: u32) -> Result<()> {
        if needed > u64::from(limit) {
            return Err(self.unsupported(format_args!("{needed} {what}: its limit is {limit}")));
        }
        Ok(())
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: scopes borrow the device, so its objects are gone. The instance is dropped next.
        unsafe { self.raw.destroy_device(None) }
    }
}

pub(super) struct Instance {
    pub(super) raw: ash::Instance,
    messenger: Option<Messenger>,
    /// Also keeps the loader's library in memory.
    entry: ash::Entry,
}

impl Instance {
    fn new(is_validated: bool) -> Result<Self> {
        // SAFETY: the system's loader is trusted, and stays loaded as long as the instance.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| RunError::NoDriver(format!("cannot load Vulkan: {error}")))?;
        let application =
            vk::ApplicationInfo::default().application_name(c"querk").api_version(NEWEST_VERSION);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        if is_validated {
            let raw = validation::create_instance(&entry, info)?;
            let mut instance = Self { raw, messenger: None, entry: entry.clone() };
            // SAFETY: the instance drops its messenger before itself.
            instance.messenger = Some(unsafe { Messenger::new(&entry, &instance.raw) }?);
            return Ok(instance);
        }
        // SAFETY: the description is complete and asks for nothing optional.
        let raw = unsafe { entry.create_instance(&info, None) }
            .map_err(|error| RunError::NoDriver(format!("cannot start Vulkan: {error}")))?;
        Ok(Self { raw, messenger: None, entry })
    }

    /// The devices that have Vulkan 1.1 and a compute queue.
    fn candidates(&self) -> Result<Vec<DeviceCandidate>> {
        // SAFETY: the instance is alive.
        let devices = match unsafe { self.raw.enumerate_physical_devices() } {
            // This is how the loader says that its drivers found no hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            result => result.to("list its devices")?,
        };
        Ok(devices.into_iter().filter_map(|physical| self.candidate(physical)).collect())
    }

    fn candidate(&self, physical: vk::PhysicalDevice) -> Option<DeviceCandidate> {
        // SAFETY: the handle comes from this instance.
        let (properties, families) = unsafe {
            (
                self.raw.get_physical_device_properties(physical),
                self.raw.get_physical_device_queue_family_properties(physical),
            )
        };
        let computes = |family: &vk::QueueFamilyProperties| {
            family.queue_flags.contains(vk::QueueFlags::COMPUTE)
        };
        let queue_family = families.iter().position(computes)?;
        let queue_draws = families[queue_family].queue_flags.contains(vk::QueueFlags::GRAPHICS);
        let name = properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned();
        (properties.api_version >= vk::API_VERSION_1_1).then_some(DeviceCandidate {
            physical,
            queue_family: queue_family as u32,
            queue_draws,
            name,
            properties,
        })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.messenger = None;
        // SAFETY: the only device, if there was one, has been destroyed.
        unsafe { self.raw.destroy_instance(None) }
    }
}

struct DeviceCandidate {
    physical: vk::PhysicalDevice,
    queue_family: u32,
    queue_draws: bool,
    name: String,
    properties: vk::PhysicalDeviceProperties,
}

impl DeviceCandidate {
    /// Lower is better.
    fn rank(&self) -> u32 {
        match self.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
            vk::PhysicalDeviceType::VIRTUAL_GPU => 2,
            _ => 3,
        }
    }
}

fn choose(mut candidates: Vec<DeviceCandidate>, choice: Option<&str>) -> Result<DeviceCandidate> {
    let none = || RunError::NoDriver("found no device with Vulkan 1.1 or later".to_owned());
    let Some(choice) = choice.filter(|_| !candidates.is_empty()) else {
        return candidates.into_iter().min_by_key(DeviceCandidate::rank).ok_or_else(none);
    };
    let names: Vec<String> = candidates.iter().map(|candidate| candidate.name.clone()).collect();
    let index = crate::choice::position("Vulkan", &names, choice)?;
    Ok(candidates.swap_remove(index))
}

//! The connection to the Vulkan loader.

use std::ffi::CStr;

use ash::{khr, vk};

use crate::error::DriverResult;
use crate::validation::{self, Messenger};
use crate::{Error, Result};

/// The newest Vulkan whose features we know.
const NEWEST_VERSION: u32 = vk::API_VERSION_1_3;

pub(crate) struct Instance {
    pub(crate) raw: ash::Instance,
    /// No device can be used at a newer version than this.
    pub(crate) version: u32,
    messenger: Option<Messenger>,
    /// Also keeps the loader's library in memory.
    entry: ash::Entry,
}

impl Instance {
    pub(crate) fn new(is_validated: bool) -> Result<Instance> {
        // SAFETY: the system's loader is trusted, and stays loaded as long as the instance.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| Error::NoDriver(format!("cannot load Vulkan: {error}")))?;
        // SAFETY: the loader is in memory.
        let (version, offered) = unsafe {
            let offered = entry.enumerate_instance_extension_properties(None);
            (entry.try_enumerate_instance_version(), offered.unwrap_or_default())
        };
        let version = version.ok().flatten().unwrap_or(vk::API_VERSION_1_0).min(NEWEST_VERSION);
        let application =
            vk::ApplicationInfo::default().application_name(c"querk").api_version(version);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let mut extensions = Vec::new();
        // The loader hides drivers such as MoltenVK from a program that does not ask for them.
        let portability = khr::portability_enumeration::NAME;
        if offered.iter().any(|it| it.extension_name_as_c_str() == Ok(portability)) {
            extensions.push(portability.as_ptr());
            info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        let created = match is_validated {
            true => validation::create_instance(&entry, info, extensions)?,
            // SAFETY: the loader offers the extensions.
            false => unsafe {
                entry.create_instance(&info.enabled_extension_names(&extensions), None)
            },
        };
        let raw =
            created.map_err(|error| Error::NoDriver(format!("cannot start Vulkan: {error}")))?;
        let mut instance = Instance { raw, version, messenger: None, entry };
        if is_validated {
            // SAFETY: the instance drops its messenger before itself.
            instance.messenger = Some(unsafe { Messenger::new(&instance.entry, &instance.raw) }?);
        }
        Ok(instance)
    }

    pub(crate) fn physical_devices(&self) -> Result<Vec<vk::PhysicalDevice>> {
        // SAFETY: the instance is alive.
        match unsafe { self.raw.enumerate_physical_devices() } {
            // This is how the loader says that its drivers found no hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Ok(Vec::new()),
            result => result.to("list its devices"),
        }
    }

    /// The device extensions that must stay off.
    pub(crate) fn avoided_extensions(&self) -> Vec<&'static CStr> {
        match self.messenger {
            Some(_) => validation::unknown_extensions(&self.entry),
            None => Vec::new(),
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.messenger = None;
        // SAFETY: every device holds the instance, so none is left.
        unsafe { self.raw.destroy_instance(None) }
    }
}

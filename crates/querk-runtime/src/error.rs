use ash::prelude::VkResult;
use ash::vk;

use crate::validation;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The kernel's name, sizes or arguments are wrong: the caller's mistake.
    #[error("{0}")]
    Usage(String),
    /// The module cannot be read, or contradicts its own reflection.
    #[error("malformed module: {0}")]
    Malformed(String),
    #[error(
        "{0}\ninstall the Vulkan loader and a driver; on Debian or Ubuntu, \
         `apt-get install libvulkan1 mesa-vulkan-drivers` gives one that runs on the CPU"
    )]
    NoDriver(String),
    /// It is beyond this device's features or limits.
    #[error("{0}")]
    Unsupported(String),
    #[error(
        "there is no Vulkan validation layer\non Debian or Ubuntu, \
         `apt-get install vulkan-validationlayers` gives it"
    )]
    NoValidationLayer,
    /// The validation layer's messages.
    #[error("the validation layer objects:\n{0}")]
    Invalid(String),
    #[error("the device is out of memory")]
    OutOfDeviceMemory,
    #[error("the host is out of memory")]
    OutOfHostMemory,
    #[error("the device is lost")]
    DeviceLost,
    /// The host failed an event of its own, with this code.
    #[error("the host cancelled the command")]
    Cancelled(i32),
    #[error("the Vulkan driver could not {action}: {code}")]
    Driver { action: &'static str, code: vk::Result },
    /// A fault in querk.
    #[error("internal error: {0}")]
    Internal(String),
}

impl From<querk_interface::binary::Error> for Error {
    fn from(error: querk_interface::binary::Error) -> Error {
        Error::Malformed(error.to_string())
    }
}

pub(crate) trait DriverResult<T> {
    /// Completes the sentence "the driver could not ...".
    fn to(self, action: &'static str) -> Result<T>;
}

impl<T> DriverResult<T> for VkResult<T> {
    fn to(self, action: &'static str) -> Result<T> {
        self.or_else(|code| {
            validation::checked(Err(match code {
                vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => Error::OutOfDeviceMemory,
                vk::Result::ERROR_OUT_OF_HOST_MEMORY => Error::OutOfHostMemory,
                vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
                _ => Error::Driver { action, code },
            }))
        })
    }
}

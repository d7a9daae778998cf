use std::io;
use std::path::PathBuf;

pub type Result<T, E = RunError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The kernel's name, sizes or arguments are wrong: the caller's mistake.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Binary(#[from] querk_interface::binary::Error),
    /// The module contradicts its own reflection.
    #[error("malformed module: {0}")]
    Malformed(String),
    #[error(
        "{0}\ninstall the Vulkan loader and a driver; on Debian or Ubuntu, \
         `apt-get install libvulkan1 mesa-vulkan-drivers` gives one that runs on the CPU"
    )]
    NoDriver(String),
    #[error(
        "{0}\ninstall the OpenCL loader and a driver that takes SPIR-V; conda-forge's `pocl-cpu` \
         with `llvm-spirv` gives one that runs on the CPU"
    )]
    NoOpenCl(&'static str),
    /// The launch is beyond this device's features or limits.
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
    #[error("the Vulkan driver could not {action}: {code}")]
    Driver { action: &'static str, code: ash::vk::Result },
    #[error("the OpenCL driver could not {action}: {cause}")]
    OpenCl { action: &'static str, cause: String },
    #[error("cannot {action} {}: {error}", path.display())]
    File { action: &'static str, path: PathBuf, error: io::Error },
}

use std::io;
use std::path::PathBuf;

pub type Result<T, E = RunError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The kernel's name, sizes or arguments are wrong: the caller's mistake.
    #[error("{0}")]
    Usage(String),
    #[error(
        "{0}\ninstall the OpenCL loader and a driver that takes SPIR-V; conda-forge's `pocl-cpu` \
         with `llvm-spirv` gives one that runs on the CPU"
    )]
    NoOpenCl(&'static str),
    /// The launch is beyond this device's features or limits.
    #[error("{0}")]
    Unsupported(String),
    /// The validation layer's messages.
    #[error("the validation layer objects:\n{0}")]
    Invalid(String),
    #[error(transparent)]
    Runtime(querk_runtime::Error),
    #[error("the OpenCL driver could not {action}: {cause}")]
    OpenCl { action: &'static str, cause: String },
    #[error("cannot {action} {}: {error}", path.display())]
    File { action: &'static str, path: PathBuf, error: io::Error },
}

impl From<querk_runtime::Error> for RunError {
    fn from(error: querk_runtime::Error) -> RunError {
        use querk_runtime::Error;
        match error {
            Error::Usage(message) => RunError::Usage(message),
            Error::Unsupported(message) => RunError::Unsupported(message),
            Error::Invalid(message) => RunError::Invalid(message),
            other => RunError::Runtime(other),
        }
    }
}

//! What the user can choose through the environment.

use std::env;
use std::path::PathBuf;

use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// A device's index, or part of its name.
    pub device: Option<String>,
    /// Runs under the validation layer. A message of the layer fails the call or the command.
    pub is_validated: bool,
    /// The only device is the interpreter.
    pub is_checked: bool,
    /// Treats the device as a discrete GPU, whose buffers the host cannot reach.
    pub forces_staging: bool,
    /// The most bytes of buffers and images.
    pub memory_limit: Option<u64>,
    /// Where the driver's pipelines are kept between runs.
    pub cache: Option<PathBuf>,
    /// Lets [`Kernel::report`](crate::Kernel::report) work. No variable sets this.
    pub reports_code: bool,
}

/// The user's folder for what querk can make again.
pub fn cache_folder() -> Option<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(cache.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("querk"))
}

impl Settings {
    pub fn from_environment() -> Result<Settings> {
        let text = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let is_on = |name| text(name).is_some_and(|value| value == "1");
        let mebibytes = |value: String| match value.parse::<u32>() {
            Ok(count @ 1..) => Ok(u64::from(count) << 20),
            _ => Err(Error::Usage(format!("QUERK_MEMORY_LIMIT is `{value}`, not a number of MiB"))),
        };
        Ok(Settings {
            device: text("QUERK_DEVICE"),
            is_validated: is_on("QUERK_VALIDATE"),
            is_checked: is_on("QUERK_CHECK"),
            forces_staging: is_on("QUERK_STAGING"),
            memory_limit: text("QUERK_MEMORY_LIMIT").map(mebibytes).transpose()?,
            cache: cache_folder().filter(|_| text("QUERK_CACHE").is_none_or(|value| value != "0")),
            reports_code: false,
        })
    }
}

//! Where querk's own program, libraries and cache are.

use std::env;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use crate::Failure;

pub(crate) const CACHE_ADVICE: &str = "set XDG_CACHE_HOME to a folder that you can write to";

/// The file name of the OpenCL driver.
pub fn driver_name() -> String {
    format!("{DLL_PREFIX}querk_opencl{DLL_SUFFIX}")
}

/// The file name of the library that programs from `querk cc` run on.
pub fn runtime_name() -> String {
    format!("{DLL_PREFIX}querk_hip{DLL_SUFFIX}")
}

/// The real file, and not a link to it.
pub(crate) fn program() -> Result<PathBuf, Failure> {
    let querk = env::current_exe().and_then(|path| path.canonicalize());
    querk.map_err(|error| Failure::Input(format!("cannot find querk: {error}")))
}

/// A library is beside the program, or in `../lib`.
pub(crate) fn library(description: &str, name: &str) -> Result<PathBuf, Failure> {
    let querk = program()?;
    let programs = querk.parent().expect("a file is in a folder");
    let libraries = programs.with_file_name("lib");
    let found = [programs.join(name), libraries.join(name)].into_iter().find(|it| it.is_file());
    found.ok_or_else(|| {
        let prefix = programs.parent().unwrap_or(programs).to_string_lossy();
        Failure::Input(format!(
            "{description}, {name}, is neither in {} nor in {}\n\
             `cargo install` installs only programs. To get the libraries too, run this in a \
             checkout of querk:\n\n    cargo xtask install --prefix {}\n\n\
             Or install all of querk from its git URL with `pip install git+URL`.",
            programs.display(),
            libraries.display(),
            shlex::try_quote(&prefix).expect("a path has no null byte")
        ))
    })
}

/// querk's folder in the user's cache. It may not exist yet.
pub(crate) fn cache() -> Result<PathBuf, Failure> {
    let failure = || Failure::Input(format!("you have no home, so {CACHE_ADVICE}"));
    querk_runtime::cache_folder().ok_or_else(failure)
}

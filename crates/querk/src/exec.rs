//! `querk exec`: runs a program with querk as its OpenCL driver.
//!
//! The program's ICD loader is told through the environment. Loaders disagree on how:
//!
//! | Loader | `OCL_ICD_VENDORS` | `OCL_ICD_FILENAMES` |
//! |---|---|---|
//! | ocl-icd up to 2.3.3 | A folder of `.icd` files, one such file, or a library | Ignored |
//! | ocl-icd 2.3.5, in PyOpenCL's wheels | The same | More libraries. One that both variables name is listed twice. |
//! | Khronos's | Only a folder, and ignored on Windows | More libraries |
//!
//! So a folder with one `.icd` file is all that means the same to each of them.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::Failure;
use crate::cli::ExecArgs;

/// The file name of the OpenCL driver.
pub fn driver_name() -> String {
    format!("{DLL_PREFIX}querk_opencl{DLL_SUFFIX}")
}

/// Returns only if the program could not be started.
pub(crate) fn exec(args: &ExecArgs, flags: &[String]) -> Result<(), Failure> {
    if let Some(flag) = flags.first() {
        return Err(Failure::Usage(format!(
            "`querk exec` takes no `{flag}`; the program's own arguments go after `--`"
        )));
    }
    let (program, arguments) = args.command.split_first().expect("clap requires a program");
    let mut command = Command::new(program);
    command.args(arguments);
    select_driver(&mut command, &find_driver()?)?;
    if let Some(device) = &args.device {
        // The driver could only tell the program that it has no platform.
        crate::devices::find(Some(device.clone()))?;
        command.env("QUERK_DEVICE", device);
    }
    let error = hand_over(&mut command);
    Err(Failure::Input(format!("cannot run {}: {error}", program.display())))
}

fn find_driver() -> Result<PathBuf, Failure> {
    // The driver lies near the real file, and not near a link to it.
    let querk = env::current_exe().and_then(|path| path.canonicalize());
    let querk = querk.map_err(|error| Failure::Input(format!("cannot find querk: {error}")))?;
    let programs = querk.parent().expect("a file is in a folder");
    let (name, libraries) = (driver_name(), programs.with_file_name("lib"));
    let found = [programs.join(&name), libraries.join(&name)].into_iter().find(|it| it.is_file());
    found.ok_or_else(|| {
        Failure::Input(format!(
            "the OpenCL driver, {name}, is neither in {} nor in {}\n\
             `cargo install` installs only programs. To get the driver too, run \
             `cargo xtask install` in a checkout of querk.",
            programs.display(),
            libraries.display()
        ))
    })
}

/// The folder stays in the user's cache: nothing of querk is left running to remove it, and the
/// program's children may read it at any time.
#[cfg(unix)]
fn select_driver(command: &mut Command, driver: &Path) -> Result<(), Failure> {
    let path = driver.as_os_str().as_encoded_bytes();
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let advice = "set XDG_CACHE_HOME to a folder that you can write to";
    let cache = cache.ok_or_else(|| Failure::Input(format!("you have no home, so {advice}")))?;
    // Khronos's loader added no slash of its own before 2020.
    let folder = cache.join(format!("querk/vendors/{:016x}/", xxhash_rust::xxh3::xxh3_64(path)));
    crate::output::update_file(&folder.join("querk.icd"), &[path, b"\n"].concat()).map_err(
        |error| Failure::Input(format!("{error}\nThe OpenCL loader needs that file, so {advice}.")),
    )?;
    command.env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES");
    // This is an index into other drivers' platforms.
    command.env_remove("OCL_ICD_DEFAULT_PLATFORM");
    Ok(())
}

/// The drivers in the registry cannot be hidden, but they come after this one.
#[cfg(not(unix))]
fn select_driver(command: &mut Command, driver: &Path) -> Result<(), Failure> {
    command.env("OCL_ICD_FILENAMES", driver);
    Ok(())
}

#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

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
//!
//! PyOpenCL's loader also reads a folder of its own, whatever the variables say. querk's wheel registers a
//! copy of the driver there, which stands aside when [`DRIVER_VARIABLE`] names another.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use querk_program::{DRIVER_VARIABLE, FINDINGS_VARIABLE, RUN_VARIABLE};
use tempfile::NamedTempFile;

use crate::cli::ExecArgs;
use crate::output::{counted, report};
use crate::{Failure, installation};

/// Unless the run is checked or recorded, it returns only if the program could not be started.
pub(crate) fn exec(args: &ExecArgs, flags: &[String]) -> Result<(), Failure> {
    if let Some(flag) = flags.first() {
        return Err(Failure::Usage(format!(
            "`querk exec` takes no `{flag}`; the program's own arguments go after `--`"
        )));
    }
    let (program, arguments) = args.command.split_first().expect("clap requires a program");
    let mut command = Command::new(program);
    command.args(arguments);
    let driver = installation::library("the OpenCL driver", &installation::driver_name())?;
    select_driver(&mut command, &driver)?;
    command.env(DRIVER_VARIABLE, driver);
    if let Some(device) = &args.device {
        // The driver could only tell the program that it has no platform.
        crate::devices::find(Some(device.clone()))?;
        command.env("QUERK_DEVICE", device);
    }
    let failed = |error| Failure::Input(format!("cannot run {}: {error}", program.display()));
    if !args.check && !args.record {
        return Err(failed(hand_over(&mut command)));
    }
    let run = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
    command.env(RUN_VARIABLE, format!("{run:x}"));
    let here = querk_project::absolute(Path::new("."));
    if args.record {
        command.env(querk_record::RECORD_VARIABLE, here.join(querk_record::FOLDER));
    }
    let findings = args.check.then(NamedTempFile::new).transpose().map_err(failed)?;
    if let Some(findings) = &findings {
        command.env("QUERK_CHECK", "1").env(FINDINGS_VARIABLE, findings.path());
    }
    let status = status_number(command.status().map_err(failed)?);
    if args.record {
        finish_record(&here)?;
    }
    if let Some(findings) = findings {
        let count = fs::read_to_string(findings.path()).map_err(failed)?.lines().count();
        report(&format!("querk: the checked run has {}", counted(count, "finding")));
        (count == 0).then_some(()).ok_or(Failure::Reported)?;
    }
    if status == 0 { Ok(()) } else { Err(Failure::Status(status)) }
}

fn finish_record(folder: &Path) -> Result<(), Failure> {
    let (sources, files) = querk_project::place_recorded_files(folder)
        .map_err(|error| Failure::Input(format!("cannot finish the record: {error}")))?;
    let (sources, files) = (counted(sources, "source"), counted(files, "file"));
    report(&format!("querk: `{}` has {sources}, made from {files} here", querk_record::FOLDER));
    Ok(())
}

/// As a shell gives it.
fn status_number(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(1, |code| code as u8)
}

/// The folder stays in the user's cache: nothing of querk is left running to remove it, and the
/// program's children may read it at any time.
#[cfg(unix)]
fn select_driver(command: &mut Command, driver: &Path) -> Result<(), Failure> {
    let path = driver.as_os_str().as_encoded_bytes();
    let (cache, advice) = (installation::cache()?, installation::CACHE_ADVICE);
    // Khronos's loader added no slash of its own before 2020.
    let folder = cache.join(format!("vendors/{:016x}/", xxhash_rust::xxh3::xxh3_64(path)));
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

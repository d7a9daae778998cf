//! Runs other people's programs on one OpenCL driver.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;
use xshell::{Shell, cmd};

use crate::querk::Querk;

/// Where an application or a driver would keep compiled kernels, other than under `XDG_CACHE_HOME`.
const CACHE_VARIABLES: [&str; 3] = ["MESA_SHADER_CACHE_DIR", "POCL_CACHE_DIR", "CLVK_CACHE_DIR"];

pub(crate) enum Driver {
    Querk(Querk),
    Peer { name: String, library: PathBuf },
}

impl Driver {
    pub(crate) fn querk(choice: &crate::querk::Choice) -> Result<Driver> {
        let querk = choice.prepare_with_driver()?;
        crate::querk::finish(querk.subcommand("exec").args(["--", "true"]))?;
        Ok(Driver::Querk(querk))
    }

    pub(crate) fn pocl() -> Result<Driver> {
        let shell = Shell::new()?;
        crate::pocl::install_if_missing(&shell)?;
        let icd = querk_testkit::pocl_prefix().join("etc/OpenCL/vendors/pocl.icd");
        Driver::peer("pocl", shell.read_file(icd)?.trim_end().as_ref())
    }

    pub(crate) fn peer(name: &str, library: &Path) -> Result<Driver> {
        ensure!(library.is_file(), "there is no file {}", library.display());
        Ok(Driver::Peer { name: name.to_owned(), library: path::absolute(library)? })
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Driver::Querk(_) => "querk",
            Driver::Peer { name, .. } => name,
        }
    }

    /// The program sees this driver alone, and it and the driver keep their caches in `cache`.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>, cache: &Path) -> Command {
        let mut command;
        match self {
            Driver::Querk(querk) => {
                command = querk.subcommand("exec");
                command.args(["--device", &querk_testkit::vulkan_device_name(), "--"]).arg(program);
            }
            Driver::Peer { library, .. } => {
                command = Command::new(program);
                command.env("OCL_ICD_VENDORS", library).env_remove("OCL_ICD_FILENAMES");
                // clspv's modules for some of darktable's programs are invalid. clvk then only warns.
                command.env("CLVK_SPIRV_VALIDATION", "1");
            }
        }
        for name in CACHE_VARIABLES {
            command.env_remove(name);
        }
        command.env("XDG_CACHE_HOME", cache).envs(newer_xcb().map(|it| ("LD_PRELOAD", it)));
        command
    }
}

/// conda-forge's lavapipe needs its own XCB, and cannot be loaded into a program that has linked
/// Debian's, as FFmpeg has. This finds it from the manifest in `PREFIX/share/vulkan/icd.d`.
fn newer_xcb() -> Option<PathBuf> {
    let manifest = PathBuf::from(std::env::var_os("VK_ICD_FILENAMES")?);
    let prefix = manifest.ancestors().nth(4).filter(|it| it.join("conda-meta").exists())?;
    Some(prefix.join("lib/libxcb-dri3.so.0")).filter(|library| library.exists())
}

/// A program that has ended, or was stopped.
pub(crate) struct Ended {
    /// Nothing if it was stopped at the time limit.
    status: Option<ExitStatus>,
    /// Its standard output and standard error.
    pub(crate) output: String,
    /// User and system time, with that of the children that it waited for.
    pub(crate) cpu_time: Duration,
}

impl Ended {
    /// The output, if the program ended by itself with the status 0.
    pub(crate) fn success(&self) -> Result<&str> {
        let status = self.status.context("it was stopped at the time limit")?;
        let last_line = self.output.trim_end().lines().last().unwrap_or_default().trim();
        ensure!(status.success(), "{status}, after {last_line:.200}");
        Ok(&self.output)
    }

    /// Whether a signal or the time limit ended it.
    pub(crate) fn was_cut_short(&self) -> bool {
        self.status.is_none_or(|status| status.code().is_none())
    }
}

/// Runs a command into a log, whose first line is that command as a shell would take it.
pub(crate) fn run_logged(command: &mut Command, log: &Path, limit: Duration) -> Result<Ended> {
    let mut file = File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
    let heading = format!("{command:?}\n");
    file.write_all(heading.as_bytes())?;
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
    let name = command.get_program().display().to_string();
    let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
    let start = Instant::now();
    let (status, usage) = loop {
        if let Some(ended) = child.try_wait4()? {
            break (Some(ended.status), ended.rusage);
        }
        if start.elapsed() > limit {
            kill_with_descendants(&child.id().to_string())?;
            break (None, child.wait4()?.rusage);
        }
        thread::sleep(Duration::from_millis(5));
    };
    let output = String::from_utf8_lossy(&fs::read(log)?[heading.len()..]).into_owned();
    Ok(Ended { status, output, cpu_time: usage.utime + usage.stime })
}

/// What hangs may be a compiler that the driver started. A process group would hold them all, but
/// Ctrl-C would then not reach it.
fn kill_with_descendants(process: &str) -> Result<()> {
    let shell = Shell::new()?;
    let children = cmd!(shell, "pgrep -P {process}").quiet().ignore_status().read();
    // It may have ended by itself in the meantime.
    cmd!(shell, "kill -KILL {process}").quiet().ignore_status().ignore_stderr().run()?;
    children?.lines().try_for_each(kill_with_descendants)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(script: &str, limit: Duration) -> Ended {
        let log = tempfile::NamedTempFile::new().unwrap();
        run_logged(Command::new("sh").args(["-c", script]), log.path(), limit).unwrap()
    }

    #[test]
    fn only_a_clean_end_is_a_success() {
        let ample = Duration::from_secs(600);
        assert_eq!(run("echo a; echo b >&2", ample).success().unwrap(), "a\nb\n");
        let crash = run("echo passed; kill -KILL $$", ample);
        assert!(crash.success().unwrap_err().to_string().contains("SIGKILL"));
        let hang = run("exec sleep 600", Duration::ZERO);
        assert!(hang.success().unwrap_err().to_string().contains("time limit"));
    }
}

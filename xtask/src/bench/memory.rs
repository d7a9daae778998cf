//! Resident memory.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use xshell::Shell;

use crate::requirements::{Requirement, install_missing, runs};

const GNU_TIME: Requirement = Requirement {
    description: "GNU time",
    debian_packages: &["time"],
    is_met: |shell| runs(shell, "time"),
};

pub(super) fn install_meter() -> Result<()> {
    install_missing(&Shell::new()?, &[GNU_TIME])
}

/// On Linux, a child's peak is never below its parent's size. This program is larger than querk
/// is on a small file, so a smaller one must start it.
pub(super) fn peak_megabytes(command: &Command) -> Result<f64> {
    let report = tempfile::NamedTempFile::new()?;
    let mut time = Command::new("time");
    time.args(["--quiet", "--format", "%M", "--output"]).arg(report.path());
    if let Some(folder) = command.get_current_dir() {
        time.current_dir(folder);
    }
    // The caller has already seen whether the command succeeds.
    time.arg(command.get_program()).args(command.get_args()).output()?;
    let kibibytes: f64 = fs::read_to_string(report.path())?.trim().parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}

/// Of this process, now.
pub(super) fn resident_megabytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status").context("this needs Linux")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kibibytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<f64>().ok());
    Ok(kibibytes.context("Linux gives no resident size")? * 1024.0 / 1e6)
}

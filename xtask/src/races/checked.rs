//! Runs a kernel under `querk run --check`, and reads what it reports.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use querk_run::Arg;
use querk_testkit::KernelLaunch;

use super::oclgrind::PRELUDE;
use super::size_options;
use crate::querk::Querk;

/// A code, and the lines that its findings show.
pub(super) type Findings = BTreeSet<(String, u64)>;

/// The command for the launch that Oclgrind is given. Its files go into `folder`.
pub(super) fn command(
    querk: &Querk,
    source: &str,
    launch: &KernelLaunch,
    folder: &Path,
) -> Result<Command> {
    // `#line` does not move querk's diagnostics, so the prelude is a file of its own.
    fs::write(folder.join("prelude.h"), PRELUDE)?;
    fs::write(folder.join("checked.cl"), source)?;
    let mut command = querk.subcommand("run");
    command.args(["--check", "-include", "prelude.h", "checked.cl", &launch.kernel]);
    command.args(size_options(launch).split(' '));
    for (position, arg) in launch.args.iter().enumerate() {
        let (argument, bytes) = match arg {
            Arg::Local(size) => (format!("local:{size}"), &[][..]),
            Arg::Buffer(bytes) => {
                (format!("buffer:uchar:file={position}:save={position}.out"), &bytes[..])
            }
            Arg::Value(bytes) => (format!("struct:file={position}"), &bytes[..]),
            _ => bail!("Oclgrind takes only buffers, values and local memory"),
        };
        fs::write(folder.join(position.to_string()), bytes)?;
        command.arg("--arg").arg(argument);
    }
    command.current_dir(folder);
    Ok(command)
}

pub(super) fn judge(querk: &Querk, source: &str, launch: &KernelLaunch) -> Result<Findings> {
    let folder = tempfile::tempdir()?;
    let output = command(querk, source, launch, folder.path())?.output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let findings = parse(&log);
    ensure!(output.status.success() == findings.is_empty(), "the checked run failed\n{log}");
    Ok(findings)
}

/// A finding begins with `warning[CODE]`, and each line of source that it shows with a number and a bar.
fn parse(log: &str) -> Findings {
    let (mut findings, mut code) = (Findings::new(), None);
    for line in log.lines() {
        if let Some(rest) = line.strip_prefix("warning[").or(line.strip_prefix("error[")) {
            let is_fault = |it: &&str| super::CODES.contains(it) || *it == "invalid-access";
            code = rest.split(']').next().filter(is_fault);
        }
        let number = line.split_once(" |").and_then(|(number, _)| number.trim().parse().ok());
        findings.extend(code.map(str::to_owned).zip(number));
    }
    findings
}

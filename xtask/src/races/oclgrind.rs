//! Runs a kernel under Oclgrind, and reads what it reports.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use querk_run::Arg;
use querk_testkit::KernelLaunch;
use xshell::{Shell, cmd};

use super::Place;

pub(super) const PROGRAM: &str = "oclgrind-kernel";
const SOURCE: &str = "kernel.cl";
const SIMULATION: &str = "kernel.sim";

/// A deleted barrier can leave a loop without an end.
const TIMEOUT: &str = "60s";

/// `oclgrind-kernel` cannot pass images, so each becomes 256 pixels in a buffer that is never
/// written. A pixel is still kept somewhere, since querk drops the reads for a value that is never used.
/// Without optimisation, an `inline` function would have no definition.
pub(super) const PRELUDE: &str = "\
#define inline
#define read_only
#define __read_only
#define write_only
#define __write_only
#define image2d_t global const float4 *
#define read_imagef(image, sampler, at) (image)[((int)(at).x + 16 * (int)(at).y) & 255]
#define write_imagef(image, at, pixel) do { volatile float4 kept = (pixel); } while (0)
#line 1
";

#[derive(Debug, Default, PartialEq)]
pub(super) struct Verdict {
    /// The two accesses of each race, in the order of the source.
    pub(super) races: BTreeSet<Vec<Place>>,
    /// The first line of each other report.
    pub(super) faults: Vec<String>,
    pub(super) reports: usize,
}

pub(super) struct Oclgrind {
    version: String,
    cache: PathBuf,
}

impl Oclgrind {
    pub(super) fn new(cache: PathBuf) -> Result<Self> {
        let shell = Shell::new()?;
        fs::create_dir_all(&cache)?;
        Ok(Self { version: cmd!(shell, "{PROGRAM} --version").read()?, cache })
    }

    pub(super) fn judge(
        &self,
        source: &str,
        launch: &KernelLaunch,
        limit: usize,
    ) -> Result<Verdict> {
        let (source, simulation) = ([PRELUDE, source].concat(), simulation(launch)?);
        let options = format!(
            "--data-races --num-threads 1 --max-errors {limit} --build-options -cl-opt-disable"
        );
        let mut hasher = DefaultHasher::new();
        (&self.version, &source, &simulation, &options).hash(&mut hasher);
        let cached = self.cache.join(format!("{:016x}.log", hasher.finish()));
        if !cached.exists() {
            let (shell, scratch) = (Shell::new()?, tempfile::tempdir_in(&self.cache)?);
            shell.change_dir(scratch.path());
            shell.write_file(SOURCE, source)?;
            shell.write_file(SIMULATION, simulation)?;
            let options = options.split(' ');
            let command =
                cmd!(shell, "timeout {TIMEOUT} {PROGRAM} {options...} --log log {SIMULATION}");
            let output = command.quiet().ignore_status().output()?;
            let errors = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "Oclgrind failed ({})\n{errors}", output.status);
            // It opens the log only once it has something to say.
            fs::File::options().create(true).append(true).open(scratch.path().join("log"))?;
            fs::rename(scratch.path().join("log"), &cached)?;
        }
        let log = fs::read_to_string(cached)?;
        ensure!(!log.contains("OCLGRIND FATAL ERROR"), "Oclgrind failed\n{log}");
        Ok(parse(&log))
    }
}

/// It looks for races with Oclgrind's own defaults. Its files go into `folder`.
pub(super) fn command(source: &str, launch: &KernelLaunch, folder: &Path) -> Result<Command> {
    fs::write(folder.join(SOURCE), [PRELUDE, source].concat())?;
    fs::write(folder.join(SIMULATION), simulation(launch)?)?;
    let mut command = Command::new(PROGRAM);
    command.args(["--data-races", SIMULATION]).current_dir(folder);
    Ok(command)
}

/// The launch as Oclgrind's simulation file.
fn simulation(launch: &KernelLaunch) -> Result<String> {
    let mut text = format!("{SOURCE}\n{}\n", launch.kernel);
    for sizes in [&launch.range.global_size, &launch.range.local_size] {
        let [x, y, z] = [0, 1, 2].map(|axis| sizes.get(axis).unwrap_or(&1));
        writeln!(text, "{x} {y} {z}")?;
    }
    for arg in &launch.args {
        match arg {
            Arg::Local(size) => writeln!(text, "<size={size} uchar>")?,
            Arg::Buffer(bytes) | Arg::Value(bytes) => {
                let numbers: Vec<String> = bytes.iter().map(u8::to_string).collect();
                writeln!(text, "<size={} uchar> {}", bytes.len(), numbers.join(" "))?;
            }
            _ => bail!("Oclgrind takes only buffers, values and local memory"),
        }
    }
    Ok(text)
}

/// A report is a line at the margin, then indented lines.
fn parse(log: &str) -> Verdict {
    let mut reports: Vec<(&str, Vec<Place>)> = Vec::new();
    for line in log.lines().filter(|line| !line.is_empty()) {
        if !line.starts_with('\t') {
            reports.push((line, Vec::new()));
        } else if let Some((_, places)) = reports.last_mut() {
            places.extend(parse_place(line));
        }
    }
    let mut verdict = Verdict { reports: reports.len(), ..Verdict::default() };
    for (heading, mut places) in reports {
        if heading.contains(" data race at ") {
            places.sort();
            verdict.races.insert(places);
        } else if !heading.ends_with("suppressing further errors") {
            verdict.faults.push(heading.to_owned());
        }
    }
    verdict
}

fn parse_place(text: &str) -> Option<Place> {
    let (line, rest) = text.strip_prefix("\tAt line ")?.split_once(" (column ")?;
    Some(Place { line: line.parse().ok()?, column: rest.split_once(')')?.0.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_race_is_known_by_its_two_places() {
        let read = "\tAt line 3 (column 21) of input.cl:\n\t  x = t[l + 1];\n\t\n";
        let write = "\tAt line 2 (column 5) of input.cl:\n\t  t[l] = l;\n\t\n";
        let race = "\nRead-write data race at local memory address 0x4\n\tKernel: k\n";
        let fault = "Invalid read of size 4 at local memory address 0x10";
        let log = [race, read, write, race, write, read, "\n", fault, "\n", read].concat();
        let places = vec![Place { line: 2, column: 5 }, Place { line: 3, column: 21 }];
        let expected = Verdict { races: [places].into(), faults: vec![fault.into()], reports: 3 };
        assert_eq!(parse(&log), expected);
    }
}

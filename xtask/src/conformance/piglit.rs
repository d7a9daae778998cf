//! `cargo xtask conformance piglit`.

mod argument;
mod element;
mod header;
mod launch;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use querk_testkit::{PHYSICAL_FLAGS, validate, validator_version, vulkan_device};
use rayon::iter::{ParallelBridge, ParallelIterator};

use self::header::TestFile;
use crate::querk::{self, Querk};
use crate::units::table_rows;
use crate::{packages, with_jobs};

const FILES: &str = "piglit.tsv";
const EXCEPTIONS: &str = "piglit-exceptions.tsv";

const DEFAULT_JOBS: usize = 2;
/// How much of a failure's message the report shows.
const MESSAGE_LINES: usize = 6;

#[derive(clap::Args, Default)]
pub(crate) struct Options {
    /// Only the files whose path contains one of these
    filters: Vec<String>,
    #[command(flatten)]
    querk: querk::Choice,
    /// Compile with physical addressing
    #[arg(long)]
    physical: bool,
    /// The number of files to work on at once [default: 2]
    #[arg(short, long)]
    jobs: Option<usize>,
}

#[derive(clap::Args)]
pub(crate) struct FileOptions {
    file: PathBuf,
    module: PathBuf,
}

enum Outcome {
    Pass,
    Skip(String),
    Fail(String),
}

impl Outcome {
    fn verdict(&self) -> &'static str {
        match self {
            Outcome::Pass => "pass",
            Outcome::Skip(_) => "skip",
            Outcome::Fail(_) => "fail",
        }
    }

    /// Prints an outcome that is not a plain pass, and says whether the table expects it.
    fn report(&self, file: &str) -> bool {
        let exception = table_rows(EXCEPTIONS).find(|row| row[0] == file);
        let (expected, cause) = exception.map_or(("pass", ""), |row| (row[1], row[2]));
        let (verdict, is_expected) = (self.verdict(), self.verdict() == expected);
        match self {
            Outcome::Pass if is_expected => {}
            _ if is_expected => println!("{file}: {verdict}, as listed. {cause}"),
            Outcome::Pass => println!("{file}: pass, but it is listed as {expected}"),
            Outcome::Skip(message) | Outcome::Fail(message) => {
                let lines: Vec<&str> = message.lines().take(MESSAGE_LINES).collect();
                println!("{file}: {verdict}\n    {}", lines.join("\n    "));
            }
        }
        is_expected
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let is_chosen = |file: &str| {
        options.filters.is_empty() || options.filters.iter().any(|text| file.contains(text))
    };
    let rows: Vec<Vec<&str>> = table_rows(FILES).filter(|row| is_chosen(row[0])).collect();
    ensure!(!rows.is_empty(), "no file matches");
    let device = vulkan_device()?;
    println!("validator: {}", validator_version()?);
    println!("driver: {}\n", device.driver().unwrap_or(device.name()));
    let (root, querk) = (packages::fetch_package("piglit")?, options.querk.prepare()?);

    let check_and_report = |row: &Vec<&str>| {
        let outcome = check(options, &querk, &root, &root.join(row[0]))
            .unwrap_or_else(|error| Outcome::Fail(format!("{error:#}")));
        (matches!(outcome, Outcome::Pass), outcome.report(row[0]))
    };
    let results: Vec<(bool, bool)> = with_jobs(options.jobs.unwrap_or(DEFAULT_JOBS), || {
        rows.iter().par_bridge().map(check_and_report).collect()
    })?;

    let passed = results.iter().filter(|(has_passed, _)| *has_passed).count();
    let [clvk, pocl] = [1, 2].map(|column| rows.iter().filter(|row| row[column] == "pass").count());
    println!(
        "\nquerk: {passed} of {} pass. As recorded, clspv under clvk: {clvk}; PoCL: {pocl}.",
        rows.len()
    );
    let surprises = results.iter().filter(|(_, is_expected)| !is_expected).count();
    ensure!(surprises == 0, "{surprises} files differ from test-data/corpus/piglit-exceptions.tsv");
    Ok(())
}

fn check(options: &Options, querk: &Querk, root: &Path, path: &Path) -> Result<Outcome> {
    let file = TestFile::read(path)?;
    if file.config.get("device_regex").or(file.config.get("platform_regex")).is_some() {
        return Ok(Outcome::Skip("it is for one vendor's devices".to_owned()));
    }
    let scratch = tempfile::tempdir()?;
    let [source, module] = ["source.cl", "module.spv"].map(|name| scratch.path().join(name));
    // As in an OpenCL runtime, the source has no folder of its own to include from.
    fs::write(&source, &file.source)?;
    let mut flags = file.flags()?;
    flags.extend(PHYSICAL_FLAGS.iter().filter(|_| options.physical).map(ToString::to_string));
    let build = querk.compile(&flags, &source, &module).current_dir(root).output()?;
    let log = String::from_utf8_lossy(&build.stderr);
    if file.config.is_true("expect_build_fail") {
        let is_refused =
            matches!(build.status.code(), Some(1 | 2)) && !log.contains("internal-error");
        ensure!(is_refused, "the build should be refused ({})\n{log}", build.status);
        return Ok(Outcome::Pass);
    }
    ensure!(build.status.success(), "{log}({})", build.status);
    validate(&querk::read_module(&module)?)?;
    if file.tests.is_empty() { Ok(Outcome::Pass) } else { launch_in_child(path, &module) }
}

fn launch_in_child(file: &Path, module: &Path) -> Result<Outcome> {
    let mut command = Command::new(env::current_exe()?);
    let output = command.args(["conformance", "piglit-file"]).args([file, module]).output()?;
    let [skipped, faults] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "{faults}({})", output.status);
    Ok(if skipped.is_empty() { Outcome::Pass } else { Outcome::Skip(skipped.into_owned()) })
}

/// Tests that are beyond the device go to stdout, and faults to stderr.
pub(crate) fn run_file(options: &FileOptions) -> Result<()> {
    let file = TestFile::read(&options.file)?;
    let words = querk::read_module(&options.module)?;
    let module = querk_run::Module::new(&words).context("cannot read the module")?;
    launch::limit_time();
    let mut failures = 0;
    for test in &file.tests {
        let name = test.get("name").unwrap_or_default();
        match launch::run(&module, test) {
            Ok(()) => {}
            Err(error)
                if matches!(error.downcast_ref(), Some(querk_run::RunError::Unsupported(_))) =>
            {
                println!("{name}: {error}")
            }
            Err(error) => {
                eprintln!("{name}: {error:#}");
                failures += 1;
            }
        }
    }
    if failures > 0 {
        bail!("{failures} of {} tests failed", file.tests.len());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_exception_is_a_listed_file_with_a_cause() {
        assert_eq!(table_rows(FILES).filter(|row| row.len() == 3).count(), 661);
        for exception in table_rows(EXCEPTIONS) {
            assert!(table_rows(FILES).any(|row| row[0] == exception[0]), "{exception:?}");
            assert!(matches!(exception[1..], ["skip" | "fail", cause] if !cause.is_empty()));
        }
    }
}

//! `cargo xtask applications`: real OpenCL programs, unmodified, on querk's driver and on PoCL.

mod clblast;
pub(crate) mod darktable;
mod ffmpeg;
pub(crate) mod hashcat;
mod numbers;
pub(crate) mod opencv;
mod piglit;
mod probes;
mod pyopencl;
mod session;
mod verdict;

use std::path::PathBuf;
use std::time::Instant;
use std::{fs, io};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use xshell::Shell;

pub(crate) use self::session::Session;
use self::verdict::{Outcomes, Rule};
use crate::driver::Driver;
use crate::requirements::{OPENCL_LOADER, PROCPS, install_missing};
use crate::{querk, repository, with_jobs};

const APPLICATIONS: [Application; 9] = [
    probes::CLINFO,
    ffmpeg::APPLICATION,
    opencv::APPLICATION,
    darktable::APPLICATION,
    hashcat::APPLICATION,
    clblast::APPLICATION,
    probes::CLPEAK,
    pyopencl::APPLICATION,
    piglit::APPLICATION,
];

struct Application {
    name: &'static str,
    rule: Rule,
    /// What defines its tests. PoCL's results are kept for as long as this stays the same.
    inputs: &'static str,
    /// Installs the application if need be, and runs its tests.
    run: fn(&Session) -> Result<Outcomes>,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these applications
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(APPLICATIONS.map(|it| it.name)))]
    names: Vec<String>,
    /// Only the tests whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    #[command(flatten)]
    querk: querk::Choice,
    /// Judge this OpenCL driver's library instead of querk's
    #[arg(long, value_name = "PATH", conflicts_with = "querk")]
    driver: Option<PathBuf>,
    /// The number of tests to run at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    install_missing(&Shell::new()?, &[OPENCL_LOADER, PROCPS])?;
    let driver = match &options.driver {
        Some(library) => Driver::peer("other", library)?,
        None => Driver::querk(&options.querk)?,
    };
    let pocl = Driver::pocl()?;
    let is_chosen = |name| options.names.is_empty() || options.names.iter().any(|it| it == name);
    let (mut summary, mut failed) = (String::new(), Vec::new());
    for application in APPLICATIONS.iter().filter(|it| is_chosen(it.name)) {
        let judged = with_jobs(options.jobs, || judge(application, &driver, &pocl, &options.only))?;
        let (is_met, counts) = judged.unwrap_or_else(|error| (false, format!("{error:#}")));
        let verdict = if is_met { "pass" } else { "FAIL" };
        let line = format!("{:10} {verdict}  {counts}\n", application.name);
        println!("{line}");
        summary += &line;
        failed.extend((!is_met).then_some(application.name));
    }
    println!("{summary}\nThe logs are in {}", folder()?.join(driver.name()).display());
    ensure!(failed.is_empty(), "these did not pass: {}", failed.join(", "));
    Ok(())
}

/// Prints the tests that did not pass. Returns whether the rule is met, and the counts.
fn judge(
    application: &Application,
    driver: &Driver,
    pocl: &Driver,
    only: &str,
) -> Result<(bool, String)> {
    let (reference, mut expected) = on_pocl(application, pocl)?;
    expected.retain(|name, _| name.contains(only));
    ensure!(!expected.is_empty(), "no test's name contains `{only}`");
    println!("{} on {}", application.name, driver.name());
    let mut session = Session::new(driver, folder()?.join(driver.name()).join(application.name))?;
    (session.reference, session.only) = (Some(reference), only);
    let start = Instant::now();
    let actual = (application.run)(&session)?;
    for line in verdict::differences(&actual, &expected) {
        println!("  {line}");
    }
    let [ours, theirs] = [&actual, &expected].map(verdict::counts);
    let seconds = start.elapsed().as_secs();
    Ok((
        application.rule.is_met(&actual, &expected),
        format!("{ours} in {seconds} s; PoCL: {theirs}"),
    ))
}

/// The folder of PoCL's outputs, and its outcomes. They are made only if there are none yet.
fn on_pocl(application: &Application, pocl: &Driver) -> Result<(PathBuf, Outcomes)> {
    let folder = folder()?.join(pocl.name()).join(application.name);
    let record = folder.join("outcomes.json");
    if let Ok(text) = fs::read(&record)
        && let Ok((inputs, outcomes)) = serde_json::from_slice::<(String, Outcomes)>(&text)
        && inputs == application.inputs
    {
        return Ok((folder, outcomes));
    }
    println!("{} on PoCL, for this and later runs", application.name);
    let outcomes = (application.run)(&Session::new(pocl, folder.clone())?)?;
    // A baseline on which nothing works would excuse every failure.
    ensure!(verdict::passes(&outcomes) > 0, "nothing passes on PoCL; see {}", folder.display());
    fs::write(record, serde_json::to_vec_pretty(&(application.inputs, &outcomes))?)?;
    Ok((folder, outcomes))
}

/// Where the applications, their inputs and their logs are kept.
pub(crate) fn folder() -> io::Result<PathBuf> {
    let folder = repository().join("target/applications");
    fs::create_dir_all(&folder)?;
    folder.canonicalize()
}

/// The cells of each line that is not a comment.
fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect())
}

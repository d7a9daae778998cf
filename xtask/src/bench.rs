//! `cargo xtask bench`: whole-process CPU time and peak memory, unit by unit.
//!
//! The two compilers take turns, so that a change in the machine's load reaches both.

mod batch;
mod checks;
mod cuda;
mod drivers;
pub(crate) mod gpu_code;
mod guest;
mod hosts;
pub(crate) mod kernels;
pub(crate) mod launches;
mod memory;
mod opt;
mod run_time;
mod scale;
mod shapes;
mod watch;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use querk_testkit::PHYSICAL_FLAGS;
use wait4::Wait4;

use crate::units::{self, Selection, Unit};
use crate::{packages, querk};

/// A compile that takes longer is stopped, and counts with the CPU time that it had used.
const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    querk: querk::Choice,
    /// Measure `querk opt` on the shaders, beside the spirv-opt on PATH
    #[arg(long, conflicts_with_all = ["packages", "all", "physical"])]
    opt: bool,
    /// Compile the shaders with glslang's -g or -gV, and count the source lines that are kept
    #[arg(long, value_name = "FLAG", requires = "opt", value_parser = ["g", "gV"])]
    lines: Option<String>,
    /// Measure how the time of `querk opt` grows from 10,000 to 100,000 instructions
    #[arg(long, conflicts_with_all = ["packages", "all", "physical"])]
    growth: bool,
    /// Measure how fast the code for test-data/benchmarks runs on the test device, beside clspv's
    #[arg(long, conflicts_with_all = ["packages", "all", "physical", "opt", "growth", "no_peer", "runs"])]
    run: bool,
    /// Measure the checks for races on each kernel, and list their findings
    #[arg(long, conflicts_with_all = ["physical", "opt", "growth", "run", "no_peer", "runs"])]
    check: bool,
    /// Measure one `querk build` of all the units, on one thread and on two
    #[arg(long, conflicts_with_all = ["physical", "opt", "growth", "run", "check"])]
    batch: bool,
    /// Measure an edit under `querk build --watch`, beside a cold compile
    #[arg(long, conflicts_with_all = ["packages", "all", "physical", "opt", "growth", "run", "check", "batch"])]
    watch: bool,
    /// Measure how time and memory grow with ten times the kernels, statements, macros or files
    #[arg(long, conflicts_with_all = ["packages", "all", "physical", "opt", "growth", "run", "check", "batch", "watch"])]
    scale: bool,
    /// Measure the library's memory and speed over 10,000 kernels in one process
    #[arg(long, exclusive = true)]
    guest: bool,
    /// Measure the OpenCL driver's cold starts and launches, beside PoCL and clvk
    #[arg(long, group = "on_drivers", conflicts_with_all = ["packages", "all", "physical", "opt", "growth", "run", "check", "batch", "watch", "scale"])]
    hosts: bool,
    /// Measure how fast test-data/benchmarks runs through the OpenCL driver, beside other drivers
    #[arg(long, group = "on_drivers", conflicts_with_all = ["packages", "all", "physical", "opt", "growth", "run", "check", "batch", "watch", "scale", "no_peer"])]
    drivers: bool,
    /// clvk's library, for --hosts or --drivers
    #[arg(long, value_name = "PATH", requires = "on_drivers", conflicts_with = "no_peer")]
    clvk: Option<PathBuf>,
    /// Another OpenCL driver's library or .icd file, for --drivers
    #[arg(long = "peer", value_name = "PATH", requires = "drivers")]
    peers: Vec<PathBuf>,
    /// Measure the OpenCL driver's memory over 100,000 rounds of creating, launching and releasing
    #[arg(long, conflicts_with_all = ["packages", "all", "physical", "opt", "growth", "run", "check", "batch", "watch", "scale", "hosts"])]
    rounds: bool,
    /// Measure querk's share of a `querk cc` build, and a CUDA launch beside an OpenCL one
    #[arg(long, conflicts_with_all = ["packages", "all", "physical", "opt", "growth", "run", "check", "batch", "watch", "scale", "hosts", "rounds", "no_peer"])]
    cuda: bool,
    /// Measure what AMD's back end makes of each kernel, beside clspv's; this needs no GPU
    #[arg(long, conflicts_with_all = ["opt", "growth", "run", "check", "batch", "watch", "scale", "hosts", "rounds", "cuda", "no_peer", "runs"])]
    gpu_code: bool,
    /// Write the assembly into this folder, for --gpu-code
    #[arg(long, value_name = "FOLDER", requires = "gpu_code")]
    listings: Option<PathBuf>,
    /// Measure querk alone
    #[arg(long)]
    no_peer: bool,
    /// The number of runs of querk on each unit, of which the median counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// User and system time.
    pub(crate) cpu_micros: f64,
    peak_megabytes: f64,
    pub(crate) succeeded: bool,
}

struct Row<'a> {
    unit: &'a Unit,
    querk: Sample,
    peer: Option<Sample>,
}

impl Row<'_> {
    /// How many times querk's CPU time clspv took.
    fn ratio(&self) -> Option<f64> {
        Some(self.peer?.cpu_micros / self.querk.cpu_micros)
    }

    fn peer_compiles(&self) -> bool {
        self.unit.peer_result == "ok" && self.peer.is_some_and(|peer| peer.succeeded)
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    match options {
        Options { check: true, .. } => checks::run(options),
        Options { run: true, .. } => run_time::run(options),
        Options { opt: true, .. } | Options { growth: true, .. } => opt::run(options),
        Options { batch: true, .. } => batch::run(options),
        Options { watch: true, .. } => watch::run(options),
        Options { scale: true, .. } => scale::run(options),
        Options { guest: true, .. } => guest::run(),
        Options { hosts: true, .. } => hosts::run(options),
        Options { drivers: true, .. } => drivers::run(options),
        Options { rounds: true, .. } => hosts::rounds(options),
        Options { cuda: true, .. } => cuda::run(options),
        Options { gpu_code: true, .. } => gpu_code::run(options),
        _ => cold_compiles(options),
    }
}

fn cold_compiles(options: &Options) -> Result<()> {
    let units = options.selection.units()?;
    if !options.no_peer {
        let found = Command::new("clspv").arg("--version").output();
        found.context("cannot run clspv: put it on PATH, or pass --no-peer")?;
    }
    memory::install_meter()?;
    let corpus = packages::fetch(&units)?;
    let querk = options.querk.prepare()?;
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("out.spv");

    let width = units::name_width(&units);
    let peer_heading = if options.no_peer { "" } else { "    clspv µs      MB    ratio" };
    println!("{:width$}    querk µs      MB{peer_heading}", "unit");
    let mut rows = Vec::new();
    for unit in &units {
        let mut command = querk.compile(&options.selection.querk_flags(unit), &unit.path, &output);
        command.arg("-w");
        // Replacing a file costs the file system more than making one, whichever compiler asks.
        let measure_cold = |command: &mut Command| {
            _ = fs::remove_file(&output);
            measure(command, &corpus)
        };
        let samples = (0..options.runs).map(|_| measure_cold(&mut command));
        let mut querk = median(samples.collect::<Result<_>>()?);
        if querk.succeeded {
            querk.peak_megabytes = memory::peak_megabytes(&command)?;
        }
        let peer = match options.no_peer {
            true => None,
            false => Some(measure_cold(&mut clspv(unit, &corpus, &output)?)?),
        };
        let row = Row { unit, querk, peer };
        println!("{:width$}{}", unit.name(), columns(&row));
        rows.push(row);
    }

    // A compile that gives up early must not count as a fast one.
    rows.retain(|row| row.querk.succeeded);
    summarize(&rows);
    let failed = units.len() - rows.len();
    ensure!(failed == 0, "querk failed on {failed} units, which the summary leaves out");
    Ok(())
}

/// The command line that the header of `kernels.tsv` describes. Its source is put beside `output`.
pub(crate) fn clspv(unit: &Unit, corpus: &Path, output: &Path) -> Result<Command> {
    let mut command = Command::new("clspv");
    command.args(["-long-vector", "-spv-version=1.3", "-w"]);
    let mut flags = unit.flags.iter();
    while let Some(flag) = flags.next() {
        if flag == "-include" {
            flags.next();
        } else {
            command.arg(flag);
        }
    }
    if unit.peer_mode.contains("inline") || unit.flags.iter().any(|flag| flag == "-cl-std=CL2.0") {
        command.arg("-inline-entry-points");
    }
    if unit.peer_mode.contains("physical") {
        command.args(PHYSICAL_FLAGS);
    }

    // clspv has no -include, so it gets a source that includes every file in turn.
    let (mut wrapper, mut uses_printf) = (String::new(), false);
    for file in unit.files() {
        let path = corpus.join(file);
        let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        uses_printf |= String::from_utf8_lossy(&text).contains("printf");
        wrapper += &format!("#include \"{}\"\n", path.display());
    }
    if uses_printf {
        command.arg("-enable-printf");
    }
    let source = output.with_file_name("wrapper.cl");
    fs::write(&source, wrapper)?;
    command.arg(source).arg("-o").arg(output);
    Ok(command)
}

pub(crate) fn measure(command: &mut Command, folder: &Path) -> Result<Sample> {
    command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let name = command.get_program().display().to_string();
    let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
    let start = Instant::now();
    let ended = loop {
        if let Some(ended) = child.try_wait4()? {
            break ended;
        }
        if start.elapsed() > TIME_LIMIT {
            child.kill()?;
            break child.wait4()?;
        }
        thread::sleep(Duration::from_millis(2));
    };
    Ok(Sample {
        cpu_micros: (ended.rusage.utime + ended.rusage.stime).as_micros().max(1) as f64,
        peak_megabytes: ended.rusage.maxrss as f64 / 1e6,
        succeeded: ended.status.success(),
    })
}

/// The median time, with the highest peak of memory.
pub(crate) fn median(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|a, b| a.cpu_micros.total_cmp(&b.cpu_micros));
    Sample {
        cpu_micros: samples[samples.len() / 2].cpu_micros,
        peak_megabytes: samples.iter().map(|sample| sample.peak_megabytes).fold(0.0, f64::max),
        succeeded: samples.iter().all(|sample| sample.succeeded),
    }
}

fn median_of(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn columns(row: &Row) -> String {
    let figures =
        |sample: Sample| format!("{:12.0}{:8.1}", sample.cpu_micros, sample.peak_megabytes);
    let mut text = figures(row.querk);
    if let Some((peer, ratio)) = row.peer.zip(row.ratio()) {
        text += &format!("{}{ratio:9.1}", figures(peer));
        if !row.peer_compiles() {
            let reason = if row.unit.peer_result == "ok" { "failed" } else { row.unit.peer_result };
            text += &format!("  clspv: {reason}");
        }
    }
    if !row.querk.succeeded {
        text += "  querk: failed";
    }
    text
}

fn summarize(rows: &[Row]) {
    println!();
    if let Some((mean, count)) = geometric_mean(rows.iter().map(|row| row.querk.cpu_micros)) {
        println!("querk's CPU time, geometric mean of {count} units: {mean:.0} µs");
    }
    if let Some((mean, count)) = geometric_mean(rows.iter().filter_map(Row::ratio)) {
        println!("clspv's time over querk's, geometric mean of {count} units: {mean:.1}");
    }
    let compiled = rows.iter().filter(|row| row.peer_compiles());
    if let Some((mean, count)) = geometric_mean(compiled.filter_map(Row::ratio)) {
        println!("clspv's time over querk's, on the {count} that clspv compiles: {mean:.1}");
    }
    if let Some((negated, name)) = highest(rows, |row| Some(-row.ratio()?)) {
        println!("worst ratio: {:.1} ({name})", -negated);
    }
    if let Some((negated, name)) =
        highest(rows, |row| Some(-row.ratio().filter(|_| row.peer_compiles())?))
    {
        println!("worst ratio where clspv compiles: {:.1} ({name})", -negated);
    }
    if let Some((share, name)) =
        highest(rows, |row| Some(row.querk.peak_megabytes / row.peer?.peak_megabytes))
    {
        println!("querk's peak memory over clspv's, at worst: {share:.2} ({name})");
    }
    if let Some((peak, name)) = highest(rows, |row| Some(row.querk.peak_megabytes)) {
        println!("querk's peak memory: {peak:.1} MB ({name})");
    }
    if let Some((peak, name)) = highest(rows, |row| Some(row.peer?.peak_megabytes)) {
        println!("clspv's peak memory: {peak:.1} MB ({name})");
    }
}

/// With the number of values, unless there are none.
pub(crate) fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<(f64, usize)> {
    let logarithms: Vec<f64> = values.map(f64::ln).collect();
    let count = logarithms.len();
    (count > 0).then(|| ((logarithms.iter().sum::<f64>() / count as f64).exp(), count))
}

/// The highest figure, and the name of its unit.
fn highest(rows: &[Row], figure: fn(&Row) -> Option<f64>) -> Option<(f64, String)> {
    let figures = rows.iter().filter_map(|row| Some((figure(row)?, row.unit.name())));
    figures.max_by(|a, b| a.0.total_cmp(&b.0))
}

//! `cargo xtask bench --batch`: the units as one `querk build`, beside clspv run on each.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Options, clspv, measure, memory};
use crate::querk::{self, Querk};
use crate::units::Unit;
use crate::{packages, with_jobs};

const CORES: usize = 2;

pub(super) fn run(options: &Options) -> Result<()> {
    let units = options.selection.units()?;
    let (corpus, querk) = (packages::fetch(&units)?, options.querk.prepare()?);
    memory::install_meter()?;
    let project = tempfile::tempdir()?;
    let (folder, out) = (project.path(), project.path().join("querk-out"));
    write_project(folder, &corpus, &units)?;
    let build = |threads: usize| {
        let mut command = querk.subcommand("build");
        command.arg(format!("--jobs={threads}")).arg("-w").current_dir(folder);
        command
    };
    let clean =
        || fs::remove_dir_all(&out).or_else(|it| if out.exists() { Err(it) } else { Ok(()) });

    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..options.runs {
        for (threads, times) in [1, CORES].into_iter().zip(&mut times) {
            clean()?;
            times.push(seconds(&mut build(threads))?);
        }
    }
    let [alone, together] = times.map(super::median_of);
    let again = seconds(&mut build(CORES))?;
    check_modules(&querk, &corpus, &out, &units)?;
    clean()?;
    let megabytes = memory::peak_megabytes(&build(CORES))?;

    println!("{} units, in elapsed time", units.len());
    println!("querk on one thread: {alone:.3} s");
    println!(
        "querk on {CORES} threads: {together:.3} s, {:.2} times as fast, in {megabytes:.0} MB",
        alone / together
    );
    println!("querk with nothing changed: {again:.3} s");
    if !options.no_peer {
        let peer = peer_seconds(&units, &corpus)?;
        println!("clspv, {CORES} at a time: {peer:.1} s, {:.1} times querk's", peer / together);
    }
    Ok(())
}

fn write_project(folder: &Path, corpus: &Path, units: &[Unit]) -> Result<()> {
    for package in fs::read_dir(corpus)? {
        let package = package?;
        symlink(std::path::absolute(package.path())?, folder.join(package.file_name()))?;
    }
    // These strings are spelled alike in JSON and in TOML.
    let group = |unit: &Unit| {
        let (files, flags) = (serde_json::json!([unit.name()]), serde_json::json!(unit.flags));
        format!("[[kernels]]\nfiles = {files}\nflags = {flags}\n")
    };
    Ok(fs::write(folder.join("querk.toml"), units.iter().map(group).collect::<String>())?)
}

fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    querk::finish(command)?;
    Ok(start.elapsed().as_secs_f64())
}

/// A batch reuses its work from file to file, which must not show.
fn check_modules(querk: &Querk, corpus: &Path, out: &Path, units: &[Unit]) -> Result<()> {
    let alone = out.join("alone.spv");
    for unit in units {
        querk::finish(querk.compile(&unit.flags, &unit.path, &alone).current_dir(corpus))?;
        let batched = fs::read(out.join(unit.path.with_extension("spv")))?;
        ensure!(batched == fs::read(&alone)?, "{} differs in the batch", unit.name());
    }
    Ok(())
}

fn peer_seconds(units: &[Unit], corpus: &Path) -> Result<f64> {
    let compile = |unit| {
        let scratch = tempfile::tempdir()?;
        measure(&mut clspv(unit, corpus, &scratch.path().join("out.spv"))?, corpus).map(drop)
    };
    let start = Instant::now();
    // Each thread takes the next unit, so neither is left with all the long ones.
    with_jobs(CORES, || units.iter().par_bridge().try_for_each(compile))??;
    Ok(start.elapsed().as_secs_f64())
}

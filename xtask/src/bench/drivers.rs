//! `cargo xtask bench --drivers`: how fast the benchmarks run through querk's OpenCL driver, beside
//! other drivers.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use querk_run::Arg;
use querk_testkit::benchmarks;
use xshell::Shell;

use super::{Options, geometric_mean, kernels, launches, run_time};
use crate::driver::Driver;
use crate::requirements::{OPENCL_LOADER, install_missing};

/// Another driver may fuse other operations and have other maths functions, so its floats need only
/// be this near. It is relative above 1.
const TOLERANCE: f32 = 1e-4;

pub(super) fn run(options: &Options) -> Result<()> {
    install_missing(&Shell::new()?, &[OPENCL_LOADER])?;
    let mut drivers = vec![Driver::querk(&options.querk)?];
    for library in options.clvk.iter() {
        drivers.push(Driver::peer("clvk", library)?);
    }
    for icd in &options.peers {
        drivers.push(Driver::peer(&icd.file_stem().unwrap_or_default().to_string_lossy(), icd)?);
    }
    let (filter, scratch) = (options.selection.filter(), tempfile::tempdir()?);
    let folder = |at: usize| scratch.path().join(at.to_string());
    // The drivers take turns, so that a change in the machine's load reaches each.
    let mut samples = vec![Vec::new(); drivers.len()];
    for _ in 0..options.runs {
        for (at, driver) in drivers.iter().enumerate() {
            samples[at]
                .push(times_on(driver, &folder(at), filter).context(driver.name().to_owned())?);
        }
    }

    let peers = &drivers[1..];
    let headings: String =
        peers.iter().map(|it| format!("{:>12}{:>8}", it.name(), "speed")).collect();
    println!("{:28}{:>12}{headings}", "µs for a launch", "querk");
    let benchmarks = benchmarks(filter)?;
    let kernels =
        benchmarks.iter().flat_map(|it| it.launches.iter().map(move |launch| (it, launch)));
    let mut speeds = vec![Vec::new(); drivers.len()];
    for (position, (benchmark, launch)) in kernels.enumerate() {
        let name = format!("{}/{}", benchmark.name, launch.kernel);
        // Other work on the machine only ever adds time, and can double it for a whole run.
        let time =
            |at: usize| samples[at].iter().map(|run| run[position]).fold(f64::INFINITY, f64::min);
        let result =
            |at| fs::read(kernels::result_file(&folder(at), position)).map(|it| [Arg::Buffer(it)]);
        // A word that is an integer would pass for a float that is near.
        let tolerance = benchmark.source.contains("floats:").then_some(TOLERANCE);
        print!("{name:28}{:12.1}", time(0));
        for (at, peer) in drivers.iter().enumerate().skip(1) {
            run_time::compare(&result(at)?, &result(0)?, tolerance)
                .with_context(|| format!("{name} on {}, then on querk", peer.name()))?;
            speeds[at].push(time(at) / time(0));
            print!("{:12.1}{:8.2}", time(at), time(at) / time(0));
        }
        println!();
    }
    for (peer, speeds) in peers.iter().zip(&speeds[1..]) {
        let (mean, count) = geometric_mean(speeds.iter().copied()).context("no kernel ran")?;
        let least = speeds.iter().copied().fold(f64::INFINITY, f64::min);
        println!(
            "querk's speed over {}'s: {mean:.2} for {count} kernels, and at worst {least:.2}",
            peer.name()
        );
    }
    Ok(())
}

fn times_on(driver: &Driver, folder: &Path, filter: &str) -> Result<Vec<f64>> {
    fs::create_dir_all(folder)?;
    let mut host = driver.command(env::current_exe()?, folder);
    let output = host.arg("opencl-kernels").arg(folder).arg(filter).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let times = launches::figures_in(&String::from_utf8_lossy(&output.stdout));
    // clvk sometimes crashes as it exits.
    ensure!(times.is_ok(), "{} ({})", complaint.trim_end(), output.status);
    times
}

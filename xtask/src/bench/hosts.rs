//! `cargo xtask bench --hosts` and `--rounds`: what the OpenCL driver costs a host program.
//!
//! The drivers take turns, so that a change in the machine's load reaches each.

use std::env;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::{Options, launches, median_of};
use crate::applications::darktable::{Darktable, RGB_IMAGE};
use crate::applications::hashcat::Hashcat;
use crate::applications::opencv::{self, OpenCv};
use crate::applications::{self, Session};
use crate::driver::Driver;
use crate::requirements::{OPENCL_LOADER, PROCPS, install_missing};

/// What a small program might do to an image. Each works on every driver.
const OPENCV_OPERATIONS: [&str; 12] = [
    "to-gray",
    "gaussian",
    "resize",
    "sobel",
    "threshold",
    "erode",
    "median",
    "warp-affine",
    "equalize",
    "canny",
    "harris",
    "add-weighted",
];

/// Sharpening and local contrast, as in `darktable.tsv`.
const DARKTABLE_MODULES: [&str; 2] = ["sharpen 1 2.0 0.5 0.5", "bilat 3 1 0.5 0.5 0.25 0.5"];

/// clspv fails on these programs of darktable's, so no driver gets them.
const BEYOND_CLSPV: [&str; 4] =
    ["demosaic_markesteijn.cl", "demosaic_rcd.cl", "rgbcurve.cl", "rgblevels.cl"];

/// A peer takes a minute or more to compile darktable's programs, or hashcat's.
const MOST_LONG_RUNS: u32 = 1;

pub(super) fn run(options: &Options) -> Result<()> {
    install_missing(&Shell::new()?, &[OPENCL_LOADER, PROCPS])?;
    let mut drivers = vec![Driver::querk(&options.querk)?];
    if !options.no_peer {
        let clvk = options.clvk.as_ref().context("give --clvk, or --no-peer")?;
        drivers.extend([Driver::peer("clvk", clvk)?, Driver::pocl()?]);
    }
    let opencv = OpenCv::install()?;
    let names: String = drivers.iter().map(|it| format!("{:>10}", it.name())).collect();
    let ratios: String = drivers[1..].iter().map(|it| format!("  querk/{}", it.name())).collect();
    println!("{:42}{names}{ratios}", "");

    let runs = options.runs;
    compare(&drivers, "launches", runs, &launches::FIGURES, launch_costs)?;
    compare(&drivers, "opencv", runs, &["OpenCV's cold start, CPU s"], |session| {
        let ended = session.run("start", 10, &mut opencv.command(session, &OPENCV_OPERATIONS))?;
        let log = ended.success()?;
        // A driver on which OpenCV gives up must not count as a fast one.
        let sections: Vec<&str> = log.split("operation ").skip(1).collect();
        let all_ran = sections.iter().all(|section| !opencv::launched(section).is_empty());
        ensure!(all_ran && sections.len() == OPENCV_OPERATIONS.len(), "it fell back to the CPU");
        Ok(vec![ended.cpu_time.as_secs_f64()])
    })?;
    let runs = runs.min(MOST_LONG_RUNS);
    compare(&drivers, "darktable", runs, &["darktable's cold start, CPU s"], |session| {
        let ended = Darktable::install(session)?
            .without_programs(&BEYOND_CLSPV)?
            .export_on_device(RGB_IMAGE, "start", &DARKTABLE_MODULES)?;
        Ok(vec![ended.cpu_time.as_secs_f64()])
    })?;
    compare(&drivers, "hashcat", runs, &["hashcat's cold start, CPU s"], |session| {
        match Hashcat::install(session)?.crack("start", "0", "-a 0 words") {
            Ok(ended) => Ok(vec![ended.cpu_time.as_secs_f64()]),
            // A peer that cannot run it has no figure.
            Err(error) if !matches!(session.driver, Driver::Querk(_)) => {
                eprintln!("hashcat fails on {}: {error:#}", session.driver.name());
                Ok(vec![f64::NAN])
            }
            Err(error) => Err(error),
        }
    })
}

/// Prints a row of medians for each label. Each run has a new session, and so empty caches.
fn compare(
    drivers: &[Driver],
    name: &str,
    runs: u32,
    labels: &[&str],
    measure: impl Fn(&Session) -> Result<Vec<f64>>,
) -> Result<()> {
    let mut samples = vec![Vec::new(); drivers.len()];
    for _ in 0..runs {
        for (driver, samples) in drivers.iter().zip(&mut samples) {
            let folder = applications::folder()?.join("bench").join(driver.name()).join(name);
            let figures = measure(&Session::new(driver, folder.clone())?);
            samples.push(figures.with_context(|| format!("in {}", folder.display()))?);
        }
    }
    for (row, label) in labels.iter().enumerate() {
        let median = |runs: &Vec<Vec<f64>>| median_of(runs.iter().map(|it| it[row]).collect());
        let medians: Vec<f64> = samples.iter().map(median).collect();
        let figures: String = medians.iter().map(|it| format!("{it:10.2}")).collect();
        let ratios: String =
            medians[1..].iter().map(|it| format!("{:12.2}", medians[0] / it)).collect();
        println!("{label:42}{figures}{ratios}");
    }
    Ok(())
}

fn launch_costs(session: &Session) -> Result<Vec<f64>> {
    let mut command = session.command(env::current_exe()?);
    let ended = session.run("launches", 5, command.args(["opencl-host", "launches"]))?;
    launches::figures_in(ended.success()?)
}

pub(super) fn rounds(options: &Options) -> Result<()> {
    install_missing(&Shell::new()?, &[OPENCL_LOADER])?;
    let (driver, cache) = (Driver::querk(&options.querk)?, tempfile::tempdir()?);
    let mut host = driver.command(env::current_exe()?, cache.path());
    let status = host.args(["opencl-host", "rounds"]).status()?;
    ensure!(status.success(), "the host ended with {status}");
    Ok(())
}

//! `cargo xtask bench --cuda`: querk's share of a `querk cc` build, and what a launch costs a CUDA
//! program beside an OpenCL one.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::{Options, launches, median_of};
use crate::driver::Driver;
use crate::querk::Querk;
use crate::requirements::{OPENCL_LOADER, ROCPRIM, install_missing};

/// In `test-data/cuda`, from the least device code to the most.
const SOURCES: [&str; 4] = ["launch_costs.cu", "symbols.cu", "textures.cu", "rocprim.hip"];

pub(super) fn run(options: &Options) -> Result<()> {
    install_missing(&Shell::new()?, &[OPENCL_LOADER, ROCPRIM])?;
    let (querk, scratch) = (options.querk.prepare_with_driver()?, tempfile::tempdir()?);
    println!("{:20}{:>10}{:>10}{:>14}", "CPU ms of a build", "querk", "clang", "querk/clang");
    for source in SOURCES {
        let times = (0..options.runs).map(|_| build(&querk, source, scratch.path()));
        let times: Vec<[f64; 2]> = times.collect::<Result<_>>()?;
        let [own, clang] = [0, 1].map(|at| median_of(times.iter().map(|it| it[at]).collect()));
        println!("{source:20}{own:10.1}{clang:10.0}{:14.3}", own / clang);
    }

    let driver = Driver::querk(&options.querk)?;
    let mut opencl = driver.command(env::current_exe()?, scratch.path());
    opencl.args(["opencl-host", "launches"]);
    let cuda = driver.command(scratch.path().join(SOURCES[0]), scratch.path());
    let (mut hosts, mut samples) = ([cuda, opencl], [Vec::new(), Vec::new()]);
    // They take turns, so that a change in the machine's load reaches both.
    for _ in 0..options.runs {
        for (host, samples) in hosts.iter_mut().zip(&mut samples) {
            let output = host.output()?;
            ensure!(output.status.success(), "{host:?} ended with {}", output.status);
            samples.push(launches::figures_in(&String::from_utf8_lossy(&output.stdout))?);
        }
    }
    println!("\n{:42}{:>10}{:>10}{:>14}", "", "CUDA", "OpenCL", "CUDA/OpenCL");
    for (row, label) in launches::FIGURES.iter().enumerate() {
        let [cuda, opencl] =
            samples.each_ref().map(|runs| median_of(runs.iter().map(|it| it[row]).collect()));
        println!("{label:42}{cuda:10.1}{opencl:10.1}{:14.2}", cuda / opencl);
    }
    Ok(())
}

/// Builds a program of the source's own name. Gives the milliseconds of CPU time that querk took, and
/// those of clang and the linker.
fn build(querk: &Querk, source: &str, folder: &Path) -> Result<[f64; 2]> {
    let mut command = querk.subcommand("cc");
    command.arg("-O2").arg(querk_testkit::test_data().join("cuda").join(source));
    command.arg("-o").arg(folder.join(source));
    own_and_childrens_time(&mut command).with_context(|| format!("cannot build {source}"))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only C gives the clock of another process")]
fn own_and_childrens_time(command: &mut Command) -> Result<[f64; 2]> {
    use wait4::Wait4;

    let child = command.spawn()?;
    // SAFETY: each call fills in a plain C value. The child has ended but is not yet reaped, so its
    // clock can still be read.
    let own = unsafe {
        let (mut ended, mut clock, mut time): (_, _, libc::timespec) = std::mem::zeroed();
        let is_read =
            libc::waitid(libc::P_PID, child.id(), &mut ended, libc::WEXITED | libc::WNOWAIT) == 0
                && libc::clock_getcpuclockid(child.id() as libc::pid_t, &mut clock) == 0
                && libc::clock_gettime(clock, &mut time) == 0;
        ensure!(is_read, "cannot read querk's clock: {}", std::io::Error::last_os_error());
        time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
    };
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "querk cc ended with {}", ended.status);
    Ok([own, (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3 - own])
}

#[cfg(not(target_os = "linux"))]
fn own_and_childrens_time(_: &mut Command) -> Result<[f64; 2]> {
    anyhow::bail!("`querk cc` works only on Linux")
}

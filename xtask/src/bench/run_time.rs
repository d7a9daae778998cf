//! `cargo xtask bench --run`: how fast querk's code runs on the test device, beside clspv's.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use querk_run::{Arg, Device, Module};
use querk_testkit::{Benchmark, KernelLaunch, benchmarks, validate, vulkan_device_name};

use super::{Options, geometric_mean};
use crate::querk::{self, Querk};

/// The modules of a kernel take turns for this long.
const TIME_PER_KERNEL: Duration = Duration::from_millis(1500);

/// Each run holds a few of the driver's objects until the kernel is done with, and a GPU would
/// fit tens of thousands into that time.
const MAX_RUNS: usize = 500;

const COMPILERS: [&str; 3] = ["clspv", "querk", "querk -fno-polyhedral"];

/// A time in microseconds for each of [`COMPILERS`].
#[derive(Clone, Copy, Default)]
struct Times([f64; 3]);

impl Times {
    /// The speed of querk's code over clspv's, the same without the polyhedral passes, and what
    /// those add.
    fn ratios(self) -> [f64; 3] {
        let [peer, own, plain] = self.0;
        [peer / own, peer / plain, plain / own]
    }
}

pub(super) fn run(options: &Options) -> Result<()> {
    let benchmarks = benchmarks(options.selection.filter())?;
    let querk = options.querk.prepare()?;
    // The validation layer would add to the times.
    let device = Device::open(Some(&vulkan_device_name()))?;
    println!("device: {}, {}\n", device.name(), device.driver().unwrap_or_default());
    println!("{:26}{:^30}{:^20}", "", "run time, µs", "speed over clspv's");
    println!(
        "{:26}     clspv     querk   no poly     querk   no poly poly adds  difference",
        "kernel"
    );
    let (mut kernels, mut programs) = (Vec::new(), Vec::new());
    for benchmark in &benchmarks {
        let modules = compile(benchmark, &querk, &options.selection.level_flag())
            .with_context(|| format!("cannot compile {}", benchmark.name))?;
        let mut total = Times::default();
        for launch in &benchmark.launches {
            let name = format!("{}/{}", benchmark.name, launch.kernel);
            let (times, difference) = measure(&device, &modules, launch, benchmark.tolerance)
                .with_context(|| name.clone())?;
            let micros = times.0.map(|time| format!("{time:10.1}")).concat();
            let ratios = times.ratios().map(|ratio| format!("{ratio:10.2}")).concat();
            let difference =
                if difference > 0.0 { format!("{difference:.1e}") } else { "0".into() };
            println!("{name:26}{micros}{ratios}{difference:>12}");
            total.0 = std::array::from_fn(|at| total.0[at] + times.0[at]);
            kernels.push((name, times));
        }
        programs.push(total);
    }

    println!();
    print_means("kernels", &kernels.iter().map(|(_, times)| *times).collect::<Vec<_>>());
    print_means("programs", &programs);
    let speeds = kernels.iter().map(|(name, times)| (times.ratios()[0], name));
    if let Some((speed, name)) = speeds.min_by(|a, b| a.0.total_cmp(&b.0)) {
        println!("worst speed over clspv's: {speed:.2} ({name})");
    }
    Ok(())
}

fn print_means(what: &str, rows: &[Times]) {
    let means = (0..3).filter_map(|at| geometric_mean(rows.iter().map(|row| row.ratios()[at])));
    let means: String = means.map(|(mean, _)| format!("{mean:10.2}")).collect();
    println!("{:56}{means}", format!("geometric mean of {} {what}", rows.len()));
}

/// A valid module from each of [`COMPILERS`].
fn compile(benchmark: &Benchmark, querk: &Querk, level: &str) -> Result<Vec<Vec<u32>>> {
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("out.spv");
    let mut clspv = Command::new("clspv");
    clspv.arg("-spv-version=1.3").arg(&benchmark.path).arg("-o").arg(&output);
    let commands = [
        clspv,
        querk.compile(&[level], &benchmark.path, &output),
        querk.compile(&[level, "-fno-polyhedral"], &benchmark.path, &output),
    ];
    let mut modules = Vec::new();
    for (mut command, compiler) in commands.into_iter().zip(COMPILERS) {
        querk::finish(&mut command)?;
        let words = querk::read_module(&output)?;
        fs::remove_file(&output)?;
        validate(&words).with_context(|| format!("{compiler} gave an invalid module"))?;
        modules.push(words);
    }
    Ok(modules)
}

/// Each module's median time, and how far querk's results are from clspv's.
fn measure(
    device: &Device,
    modules: &[Vec<u32>],
    launch: &KernelLaunch,
    tolerance: Option<f32>,
) -> Result<(Times, f32)> {
    let (mut prepared, mut results) = (Vec::new(), Vec::new());
    for words in modules {
        let module = Module::new(words)?;
        let ready = device.prepare(&module, &launch.kernel, &launch.range, &launch.args)?;
        // This run is not timed, since lavapipe compiles to machine code on first use.
        ready.run()?;
        let mut args = launch.args.clone();
        ready.read(&mut args)?;
        ensure!(args != launch.args, "the kernel changed no buffer");
        prepared.push(ready);
        results.push(args);
    }
    let difference = compare(&results[0], &results[1], tolerance).context("clspv, then querk")?;
    compare(&results[2], &results[1], None).context("querk without its passes, then with")?;

    // The shortest run is a matter of luck with the driver's threads, so the median counts.
    let mut runs: [Vec<Duration>; 3] = Default::default();
    let start = Instant::now();
    while start.elapsed() < TIME_PER_KERNEL && runs[0].len() < MAX_RUNS {
        for (ready, runs) in prepared.iter().zip(&mut runs) {
            runs.push(ready.run_timed()?);
        }
    }
    let median = |mut runs: Vec<Duration>| {
        runs.sort();
        runs[runs.len() / 2].as_secs_f64() * 1e6
    };
    Ok((Times(runs.map(median)), difference))
}

/// The largest difference between floats, which is relative above 1.
pub(super) fn compare(expected: &[Arg], actual: &[Arg], tolerance: Option<f32>) -> Result<f32> {
    let mut largest: f32 = 0.0;
    for (position, (expected, actual)) in expected.iter().zip(actual).enumerate() {
        let [expected, actual] = [expected, actual].map(|arg| arg.memory().unwrap_or_default());
        let words = expected.as_chunks().0.iter().zip(actual.as_chunks().0);
        for (index, (&expected, &actual)) in words.enumerate().filter(|(_, (a, b))| a != b) {
            let [expected, actual] = [expected, actual].map(f32::from_le_bytes);
            let difference = (expected - actual).abs() / expected.abs().max(1.0);
            if !tolerance.is_some_and(|tolerance| difference <= tolerance) {
                let [expected, actual] =
                    [expected, actual].map(|it| format!("{it:?} ({:#x})", it.to_bits()));
                bail!("word {index} of argument {position} is {expected}, then {actual}");
            }
            largest = largest.max(difference);
        }
    }
    Ok(largest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_differ_only_within_a_stated_tolerance() {
        let buffer = |value: f32| [Arg::buffer_of_words(&[7, value.to_bits()])];
        assert_eq!(compare(&buffer(4.0), &buffer(4.0), None).unwrap(), 0.0);
        assert_eq!(compare(&buffer(4.0), &buffer(5.0), Some(0.25)).unwrap(), 0.25);
        assert!(compare(&buffer(4.0), &buffer(5.0), Some(0.2)).is_err());
        assert!(compare(&buffer(0.0), &buffer(-0.0), None).is_err());
        assert!(compare(&buffer(4.0), &buffer(f32::NAN), Some(0.25)).is_err());
    }
}

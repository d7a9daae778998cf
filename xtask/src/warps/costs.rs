//! Times kernels with emulated warps of 32 lanes, beside the same with the device's own sub-groups.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use querk_run::{Arg, Device, Module, NdRange};

const SOURCE: &str = include_str!("costs.cu");
const THREADS: u32 = 1 << 18;
const BLOCK: u32 = 256;
const NUMBERS_FOR_EACH: u32 = 16;
const RUNS: usize = 7;

pub(super) fn run(device: &Device) -> Result<()> {
    let lanes = device.adapter().description.sub_group_size;
    ensure!(lanes < 32, "the device has sub-groups of {lanes} lanes, and so emulates nothing");
    let compile =
        |flag: String| super::compile(SOURCE, &["-xhip", &flag]).map_err(|it| anyhow!(it));
    let own = compile(format!("--warp-size={lanes}"))?;
    let emulated = compile(format!("-sub-group-sizes={lanes}"))?;
    let (own, emulated) = (Module::new(&own)?, Module::new(&emulated)?);
    println!("{:16}{:>12}{:>12}{:>8}", "kernel", format!("{lanes} lanes"), "emulated", "ratio");
    for kernel in &own.reflection().kernels {
        let name = &kernel.name;
        let (own_time, own_sum) = measure(device, &own, name)?;
        let (time, sum) = measure(device, &emulated, name)?;
        ensure!(sum == own_sum, "`{name}` gives another result under emulation");
        let ratio = time.div_duration_f64(own_time);
        println!("{name:16}{own_time:>12.1?}{time:>12.1?}{ratio:>8.1}");
    }
    Ok(())
}

/// The least time of a launch, and what the launches have summed.
fn measure(device: &Device, module: &Module, kernel: &str) -> Result<(Duration, Arg)> {
    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<u32> = (0..THREADS * NUMBERS_FOR_EACH).map(|_| random.u32(..256)).collect();
    let mut args = [Arg::buffer_of_words(&[0]), Arg::buffer_of_words(&numbers)];
    let range =
        NdRange { global_size: vec![THREADS], local_size: vec![BLOCK], ..NdRange::default() };
    let launch = device.prepare(module, kernel, &range, &args)?;
    let mut least = Duration::MAX;
    for _ in 0..RUNS {
        least = least.min(launch.run_timed()?);
    }
    launch.read(&mut args)?;
    let [sum, _] = args;
    Ok((least, sum))
}

//! `cargo xtask shaders`.

use anyhow::{Context, Result, ensure};
use querk_testkit::{
    Scene, check_same_interface, image_difference, peer_optimize, validate_for, validator_version,
    vulkan_device,
};
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::corpus::{Failure, print_failures};
use crate::modules::{self, Input, code_size};
use crate::querk::{self, Querk};
use crate::with_jobs;

/// The share by which a second run may change the size of the code.
const SETTLED: f64 = 0.01;

/// The driver may fuse and reorder float arithmetic, and how it does so depends on the code's form.
const IMAGE_TOLERANCE: f32 = 1e-5;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only the shaders whose path contains this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Take clspv's modules for the kernel corpus instead
    #[arg(long)]
    clspv: bool,
    /// Also draw each fragment shader before and after, with inputs from this seed
    #[arg(long, value_name = "SEED", conflicts_with = "clspv")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    render: Option<u64>,
    /// querk's optimisation level, as in -Os
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "s"])]
    level: Option<String>,
    #[command(flatten)]
    querk: querk::Choice,
    /// The number of modules to work on at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let inputs = match options.clspv {
        true => modules::kernels(&options.filter)?,
        false => modules::shaders(&options.filter)?,
    };
    println!("validator: {}", validator_version()?);
    if options.render.is_some() {
        let device = vulkan_device()?;
        println!("driver: {}", device.driver().unwrap_or(device.name()));
    }
    let querk = options.querk.prepare()?;

    let width = inputs.iter().map(|input| input.name.len()).max().unwrap_or_default();
    println!("\n{:width$}  verdict     before    after    again", "module");
    let check_and_print = |input: &Input| {
        let mut columns = String::new();
        let failure = check(options, &querk, input, &mut columns).err();
        let verdict = failure.as_ref().map_or("ok", |failure| failure.verdict);
        println!("{:width$}  {verdict:9}{columns}", input.name);
        Some((input.name.clone(), failure?))
    };
    let mut failures: Vec<_> = with_jobs(options.jobs, || {
        inputs.iter().par_bridge().filter_map(check_and_print).collect()
    })?;

    print_failures(&mut failures);
    let total = inputs.len();
    println!("\n{} of {total} ok.", total - failures.len());
    ensure!(failures.is_empty(), "{} of {total} modules failed", failures.len());
    Ok(())
}

/// Adds to `columns` what it has measured, as far as it gets.
fn check(
    options: &Options,
    querk: &Querk,
    input: &Input,
    columns: &mut String,
) -> Result<(), Failure> {
    let fail = |verdict| move |error| Failure { verdict, error };
    let level = format!("-O{}", options.level.as_deref().unwrap_or_default());
    let mut size_of_valid = |words: &[u32]| {
        validate_for(words, &input.environment)?;
        let size = code_size(words)?;
        *columns += &format!("{size:9}");
        Ok(size)
    };
    let before = input.module().and_then(querk::read_module).map_err(fail("input"))?;
    size_of_valid(&before).map_err(fail("input"))?;
    let after = querk.optimize(&before, &level).map_err(fail("error"))?;
    let size = size_of_valid(&after).map_err(fail("invalid"))?;
    check_same_interface(&before, &after).map_err(fail("interface"))?;

    let second_size = querk.optimize(&after, &level).and_then(|again| size_of_valid(&again));
    let second_size = second_size.context("in the second run").map_err(fail("again"))?;
    if let Some(seed) = options.render {
        check_image(input, &before, &after, seed, columns).map_err(fail("image"))?;
    }
    check_settled(size, second_size).map_err(fail("again"))
}

fn check_settled(first: usize, second: usize) -> Result<()> {
    let change = first.abs_diff(second) as f64 / first.max(1) as f64;
    ensure!(change < SETTLED, "a second run turns {first} instructions into {second}");
    Ok(())
}

fn check_image(
    input: &Input,
    before: &[u32],
    after: &[u32],
    seed: u64,
    columns: &mut String,
) -> Result<()> {
    let Some(scene) = Scene::new(before, seed)? else { return Ok(()) };
    let original = scene.draw(before)?;
    let own = image_difference(&original, &scene.draw(after)?);
    let mut pixels = original.as_chunks::<4>().0.iter().map(|pixel| pixel.map(f32::to_bits));
    let first = pixels.next();
    if pixels.all(|pixel| Some(pixel) == first) {
        *columns += "  one colour;";
    }
    if own == 0.0 {
        *columns += "  same image";
        return Ok(());
    }
    let peer = scene.draw(&peer_optimize(before, &input.environment)?)?;
    let peer = image_difference(&original, &peer);
    let report = format!("differs by {own:.1e}, and spirv-opt's by {peer:.1e}");
    *columns += &format!("  {report}");
    ensure!(own <= peer.max(IMAGE_TOLERANCE), "the image {report}");
    Ok(())
}

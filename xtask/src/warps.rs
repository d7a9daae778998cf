//! `cargo xtask warps`: runs generated warp-level kernels on the interpreter and on a device.

mod costs;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use querk_db::{Database, Options as Flags};
use querk_run::Device;
use querk_testkit::{WarpKernel, check_warp_seeds, vulkan_device_name};

use crate::passes::lower;
use crate::swiftshader;

/// The number of seeds between two lines of progress.
const BATCH: u64 = 25;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The number of kernels
    #[arg(long, default_value_t = 200)]
    seeds: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// Print the first seed's kernel, and check nothing
    #[arg(long)]
    print: bool,
    /// Time emulated warps beside the device's own sub-groups, and try no seeds
    #[arg(long, conflicts_with_all = ["print", "swiftshader"])]
    costs: bool,
    /// Run on SwiftShader: this libvk_swiftshader.so, or else that of Debian's chromium-common
    #[arg(long, value_name = "PATH")]
    swiftshader: Option<Option<PathBuf>>,
    /// The loader has been pointed at SwiftShader
    #[arg(long, hide = true)]
    is_loaded: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let name = match &options.swiftshader {
        Some(library) if !options.is_loaded => {
            return swiftshader::run_again_with_driver(library.as_deref());
        }
        Some(_) => swiftshader::DEVICE_NAME.to_owned(),
        None => vulkan_device_name(),
    };
    if options.costs {
        return costs::run(&Device::open(Some(&name))?);
    }
    let device = Device::open_validated(Some(&name))?;
    if options.print {
        let kernel = WarpKernel::new(options.first, &device.adapter().description);
        print!("// {}\n{}", kernel.flags.join(" "), kernel.source);
        return Ok(());
    }
    println!("device: {}", device.name());
    let end = options.first.checked_add(options.seeds).context("the last seed exceeds 64 bits")?;
    let mut failed = 0;
    for start in (options.first..end).step_by(BATCH as usize) {
        let seeds = start..start.saturating_add(BATCH).min(end);
        match check_warp_seeds(seeds.clone(), &device, &lower, compile) {
            Ok(()) => println!("seeds {seeds:?}: ok"),
            Err(error) => {
                println!("seeds {seeds:?}: failed\n{error:#}");
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} of {} batches of seeds failed", options.seeds.div_ceil(BATCH));
    println!("All {} seeds compute the same on the interpreter and on the device.", options.seeds);
    Ok(())
}

fn compile(source: &str, flags: &[&str]) -> Result<Vec<u32>, String> {
    let options = Flags::from_flags(flags, "").map_err(|error| error.to_string())?;
    let mut db = Database::new();
    db.set_text("seed.cl", source);
    let compiled = db.compile(db.unit("seed.cl", &options));
    let errors = || compiled.diagnostics.iter().map(|it| it.render(&db, false) + "\n").collect();
    compiled.output.clone().ok_or_else(errors)
}

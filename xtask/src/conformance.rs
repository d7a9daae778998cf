//! `cargo xtask conformance`.

mod maths;
mod piglit;

use anyhow::Result;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The suite to run; without one, all run
    #[command(subcommand)]
    suite: Option<Suite>,
}

#[derive(clap::Subcommand)]
enum Suite {
    /// Measure each maths function's worst error against a higher-precision reference
    Maths(maths::Options),
    /// Run piglit's OpenCL C tests, with a strict comparison
    Piglit(piglit::Options),
    /// Run one of piglit's files, in a process that the driver is free to crash
    #[command(hide = true)]
    PiglitFile(piglit::FileOptions),
}

pub(crate) fn run(options: &Options) -> Result<()> {
    match &options.suite {
        Some(Suite::Maths(options)) => maths::run(options),
        Some(Suite::Piglit(options)) => piglit::run(options),
        Some(Suite::PiglitFile(options)) => piglit::run_file(options),
        None => {
            let maths = maths::run(&maths::Options::default());
            piglit::run(&piglit::Options::default()).and(maths)
        }
    }
}

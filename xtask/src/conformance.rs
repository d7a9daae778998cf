//! `cargo xtask conformance`.

mod maths;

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
}

pub(crate) fn run(options: &Options) -> Result<()> {
    match &options.suite {
        Some(Suite::Maths(options)) => maths::run(options),
        None => maths::run(&maths::Options::default()),
    }
}

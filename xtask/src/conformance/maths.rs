//! `cargo xtask conformance maths`.

use anyhow::{Result, bail};

#[derive(clap::Args, Default)]
pub(crate) struct Options {}

pub(crate) fn run(_: &Options) -> Result<()> {
    bail!("there is no sweep of the maths functions yet")
}

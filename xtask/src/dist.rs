//! `cargo xtask dist`: an archive that is laid out as an installation prefix.

mod guided;

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{prefix, repository};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Pack this binary, and the querk-clspv and libraries beside it, instead of building them
    #[arg(long, value_name = "PATH")]
    querk: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    let querk = options.querk.clone().map_or_else(|| guided::build(&shell), Ok)?;
    let name = format!("querk-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let staging = staging.path();
    // The archive may be unpacked anywhere, so its `.icd` file leaves the search to the dynamic linker.
    prefix::fill(&shell, &staging.join(&name), &querk, ::querk::driver_name().as_ref())?;

    let archive =
        shell.create_dir(repository().join("target/dist"))?.join(format!("{name}.tar.gz"));
    cmd!(shell, "tar -czf {archive} -C {staging} {name}").quiet().run()?;
    println!("{}", archive.display());
    Ok(())
}

//! `cargo xtask dist`: an archive that is laid out as an installation prefix, and a wheel of the same files.

mod guided;
mod platform;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod wheel;

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::querk::Choice;
use crate::{prefix, repository};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Pack this binary, and the querk-clspv and libraries beside it, instead of building them
    #[arg(long, value_name = "PATH")]
    querk: Option<PathBuf>,
    /// Build once, without profile-guided optimisation
    #[arg(long, conflicts_with = "querk")]
    plain: bool,
    /// The folder for the archive and the wheel [default: target/dist]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    let querk = options.querk.clone().map_or_else(|| build(&shell, options.plain), Ok)?;
    let output = options.output.clone().unwrap_or_else(|| repository().join("target/dist"));
    for package in pack(&shell, &querk, &output)? {
        println!("{}", package.display());
    }
    Ok(())
}

fn build(shell: &Shell, is_plain: bool) -> Result<PathBuf> {
    if !is_plain {
        match guided::profile_merger(shell) {
            Ok(merger) => return guided::build(shell, &merger),
            Err(error) => eprintln!(
                "warning: {error:#}\nThis will be a plain release build, without profile-guided \
                 optimisation. It gives the same results, and compiles kernels a little slower."
            ),
        }
    }
    Ok(Choice::default().prepare_with_driver()?.path().to_owned())
}

/// Gives the archive's path, and on Linux the wheel's.
fn pack(shell: &Shell, querk: &Path, output: &Path) -> Result<Vec<PathBuf>> {
    let name = format!("querk-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let (staging, prefix) = (staging.path(), staging.path().join(&name));
    // The archive may be unpacked anywhere, so its `.icd` file leaves the search to the dynamic linker.
    prefix::fill(shell, &prefix, querk, ::querk::driver_name().as_ref())?;

    let output = shell.create_dir(output)?;
    let archive = output.join(format!("{name}.tar.gz"));
    cmd!(shell, "tar -czf {archive} -C {staging} {name}").quiet().run()?;
    let wheel = (OS == "linux").then(|| wheel::write(&prefix, &output)).transpose()?;
    Ok([archive].into_iter().chain(wheel).collect())
}

//! `cargo xtask install`.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use xshell::Shell;

use crate::{prefix, querk};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder that gets bin, lib, etc and share [default: ~/.local]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
    #[command(flatten)]
    querk: querk::Choice,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let prefix = options.prefix.clone().or_else(|| Some(env::home_dir()?.join(".local")));
    let prefix = path::absolute(prefix.context("you have no home folder, so give --prefix")?)?;
    install(options.querk.prepare_with_driver()?.path(), &prefix)?;

    let programs = prefix.join("bin");
    println!("Installed querk in {}.", prefix.display());
    if !env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it == programs) {
        println!("Add {} to your PATH.", programs.display());
    }
    println!("\nTo run one OpenCL program on it:\n\n    querk exec -- PROGRAM\n");
    println!("To build a CUDA or HIP program:\n\n    querk cc FILE -o PROGRAM\n");
    let icd = prefix.join(prefix::ICD_FILE).display().to_string();
    println!(
        "To register the driver for the whole system, beside its other OpenCL drivers:\n\n    \
         sudo install -D -m 644 {} /{}",
        shlex::try_quote(&icd)?,
        prefix::ICD_FILE
    );
    Ok(())
}

fn install(querk: &Path, prefix: &Path) -> Result<()> {
    prefix::fill(&Shell::new()?, prefix, querk, &prefix.join("lib").join(::querk::driver_name()))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, File};
    use std::io::read_to_string;

    use super::*;

    fn build(folder: &Path, contents: &str) -> PathBuf {
        for name in ["querk", "querk-clspv", &::querk::driver_name(), &::querk::runtime_name()] {
            fs::write(folder.join(name), contents).unwrap();
        }
        folder.join("querk")
    }

    #[test]
    fn the_icd_file_names_the_driver_and_an_upgrade_leaves_a_loaded_one_alone() {
        let folder = tempfile::tempdir().unwrap();
        let prefix = folder.path().join("my prefix");
        install(&build(folder.path(), "old"), &prefix).unwrap();
        let icd = fs::read_to_string(prefix.join(prefix::ICD_FILE)).unwrap();
        let driver = Path::new(icd.strip_suffix('\n').unwrap());
        let loaded = File::open(driver).unwrap();
        install(&build(folder.path(), "new"), &prefix).unwrap();
        assert_eq!(read_to_string(loaded).unwrap(), "old");
        assert_eq!(fs::read_to_string(driver).unwrap(), "new");
        assert_eq!(fs::read_to_string(prefix.join("bin/querk")).unwrap(), "new");
    }

    #[test]
    fn a_build_without_the_driver_installs_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (querk, prefix) = (build(folder.path(), ""), folder.path().join("prefix"));
        fs::remove_file(querk.with_file_name(::querk::driver_name())).unwrap();
        assert!(install(&querk, &prefix).unwrap_err().to_string().contains("querk_opencl"));
        assert!(!prefix.exists());
    }
}

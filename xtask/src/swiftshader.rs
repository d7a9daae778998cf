//! `cargo xtask swiftshader`: the execution cases on a second driver, with four lanes and few types.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use querk_run::Device;

use crate::{cases, packages, querk, repository};

pub(crate) const DEVICE_NAME: &str = "SwiftShader";
const PACKAGE: &str = "chromium-common";
const LIBRARY: &str = "usr/lib/chromium/libvk_swiftshader.so";

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    querk: querk::Choice,
    /// Use this libvk_swiftshader.so instead of downloading Debian's chromium-common
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
    /// The loader has been pointed at SwiftShader
    #[arg(long, hide = true)]
    is_loaded: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if !options.is_loaded {
        return run_again_with_driver(options.library.as_deref());
    }
    cases::run(&options.querk.prepare()?, &Device::open_validated(Some(DEVICE_NAME))?)
}

/// The Vulkan loader takes its drivers from the environment.
pub(crate) fn run_again_with_driver(library: Option<&Path>) -> Result<()> {
    let library = match library {
        Some(path) => path::absolute(path)?,
        None => packages::fetch_debian(PACKAGE)?.join(LIBRARY),
    };
    ensure!(library.is_file(), "there is no file {}", library.display());
    let manifest = repository().join("target/swiftshader.json");
    let driver = serde_json::json!({ "library_path": library, "api_version": "1.3.0" });
    fs::write(
        &manifest,
        serde_json::json!({ "file_format_version": "1.0.0", "ICD": driver }).to_string(),
    )?;
    let mut again = Command::new(env::current_exe()?);
    again.args(env::args_os().skip(1)).arg("--is-loaded");
    let status = again.env("VK_ICD_FILENAMES", manifest).env_remove("VK_DRIVER_FILES").status()?;
    ensure!(status.success(), "the run on SwiftShader ended with {status}");
    Ok(())
}

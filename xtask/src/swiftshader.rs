//! `cargo xtask swiftshader`: the execution cases on a second driver, with four lanes and few types.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use querk_run::{Device, RunError};
use querk_testkit::{Case, execution_cases};

use crate::querk::{self, Querk};
use crate::{packages, repository};

pub(crate) const DEVICE_NAME: &str = "SwiftShader";
const PACKAGE: &str = "chromium-common";
const LIBRARY: &str = "usr/lib/chromium/libvk_swiftshader.so";

/// It has no 8-bit integers, and this lets querk do without.
const DEVICE_FLAGS: [&str; 1] = ["-int8=0"];

/// SwiftShader gets this case wrong where the lanes of a sub-group leave its two loops at different
/// times. It gives the recorded words for the same module in groups of one, so it is run that way.
const RUN_WITHOUT_DIVERGENCE: &str = "struct_of_pointers";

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
    let (querk, device) = (options.querk.prepare()?, Device::open_validated(Some(DEVICE_NAME))?);
    println!("device: {}\n", device.name());
    let (mut passed, mut lacking, mut failed) = (0, 0, 0);
    for mut case in execution_cases()? {
        let mut passing = "pass";
        if case.name == RUN_WITHOUT_DIVERGENCE {
            (case.local_size, passing) =
                (1, "pass, in groups of one: the driver mishandles its loops");
        }
        let (count, verdict) = match check(&querk, &device, &case) {
            Ok(()) => (&mut passed, passing.to_owned()),
            Err(error) if matches!(error.downcast_ref(), Some(RunError::Unsupported(_))) => {
                (&mut lacking, format!("not run: {error}"))
            }
            Err(error) => (&mut failed, format!("FAIL: {error:#}")),
        };
        *count += 1;
        println!("{:26}{verdict}", case.name);
    }
    println!("\n{passed} pass, {failed} fail, and the device lacks features for {lacking}.");
    ensure!(failed == 0, "{failed} cases failed");
    Ok(())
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

fn check(querk: &Querk, device: &Device, case: &Case) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let module = folder.path().join(Path::new(&case.name).with_extension("spv"));
    querk::finish(querk.compile(&case.flags, &case.path, &module).args(DEVICE_FLAGS))?;
    case.check_on(device, &querk::read_module(&module)?)
}

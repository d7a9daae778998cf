//! Has AMD's back end compile a module, in a process of its own. RADV's null device needs no GPU.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use querk_runtime::{Device, KernelOptions, Module, Settings};
use serde::{Deserialize, Serialize};

use crate::querk;

/// With a single work-item, the driver would take every id to be uniform.
const GROUP: [u32; 3] = [8, 8, 1];

/// Most kernels take a millisecond, which one interruption multiplies. Below this, the fastest of
/// three compiles counts.
const LONG_COMPILE_SECONDS: f64 = 0.2;

#[derive(clap::Args)]
pub(crate) struct Options {
    module: PathBuf,
    /// Write each kernel's assembly into this folder
    #[arg(long, value_name = "FOLDER")]
    listings: Option<PathBuf>,
}

/// What the driver made of one kernel.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct MachineCode {
    pub(super) instructions: f64,
    pub(super) registers: f64,
    pub(super) waves: f64,
    pub(super) scratch_bytes: u64,
    pub(super) driver_seconds: f64,
}

/// Each kernel's code by its name, for a family of GPUs such as `navi21`.
pub(super) fn compile(
    module: &Path,
    family: &str,
    listings: Option<&Path>,
) -> Result<BTreeMap<String, MachineCode>> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("radv").arg(module).env("RADV_FORCE_FAMILY", family).env("RADV_DEBUG", "nocache");
    if let Some(folder) = listings {
        command.arg("--listings").arg(folder);
    }
    let output = command.output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} ({})", complaint.trim_end(), output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The child's part of [`compile`].
pub(crate) fn run(options: &Options) -> Result<()> {
    let settings =
        Settings { device: Some("RADV".into()), reports_code: true, ..Settings::default() };
    let device = Device::open(&settings).context("this needs Mesa's driver for AMD")?;
    let words = querk::read_module(&options.module)?;
    let module = Module::new(&words)?;
    let mut kernels = BTreeMap::new();
    for name in module.reflection().kernels.iter().map(|kernel| &kernel.name) {
        let kernel = device.kernel(&module, name, KernelOptions::default())?;
        let timed = || -> Result<_> {
            let start = ProcessTime::now();
            Ok((kernel.report(GROUP, false)?, start.elapsed().as_secs_f64()))
        };
        let (report, mut driver_seconds) = timed()?;
        if driver_seconds < LONG_COMPILE_SECONDS {
            driver_seconds = driver_seconds.min(timed()?.1).min(timed()?.1);
        }
        let count = |what: &str| {
            report.counts.get(what).copied().with_context(|| format!("RADV gives no `{what}`"))
        };
        let code = MachineCode {
            instructions: count("Instructions")? as f64,
            registers: count("VGPRs")? as f64,
            waves: count("Subgroups per SIMD")? as f64,
            scratch_bytes: count("Scratch size")?,
            driver_seconds,
        };
        kernels.insert(name, code);
        if let Some(folder) = &options.listings {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(format!("{name}.txt")), kernel.report(GROUP, true)?.listings)?;
        }
    }
    println!("{}", serde_json::to_string(&kernels)?);
    Ok(())
}

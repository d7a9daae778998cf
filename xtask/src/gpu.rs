//! `cargo xtask gpu`: all that is worth running on a real GPU, on every Vulkan device, with a report.
//!
//! Each part runs in a process of its own, since a driver may crash.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, ensure};
use querk_runtime::{Adapter, Settings};
use xshell::Shell;

use crate::driver::run_logged;
use crate::requirements::install_missing;
use crate::test::JUDGES;
use crate::{querk, target_folder};

/// Where the ICD loader finds the system's OpenCL drivers.
const VENDORS: &str = "/etc/OpenCL/vendors";

const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    querk: querk::Choice,
    /// The number of generated kernels of each kind
    #[arg(long, default_value_t = 50)]
    seeds: u64,
}

struct Part {
    title: &'static str,
    /// Of this program.
    arguments: Vec<String>,
    /// Its whole output belongs in the report, and not only the last line.
    has_figures: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    install_missing(&Shell::new()?, &JUDGES)?;
    let parts = parts(options.querk.prepare_with_driver()?.path(), options.seeds);
    let (logs, mut failed) = (target_folder()?.join("gpu"), 0);
    fs::create_dir_all(&logs)?;
    for (index, adapter) in Adapter::all(&Settings::default())?.iter().enumerate() {
        let device = &adapter.description;
        let driver = device.driver.as_deref().unwrap_or("an unnamed driver");
        println!(
            "\n{}: {:?}, {driver}, sub-groups of {}",
            device.name, device.kind, device.sub_group_size
        );
        for part in &parts {
            let log = logs.join(format!("{index}-{}.log", part.title.replace(' ', "-")));
            let mut command = Command::new(env::current_exe()?);
            command.args(&part.arguments).env("QUERK_TEST_DEVICE", index.to_string());
            let verdict = match run_logged(&mut command, &log, TIME_LIMIT)?.success() {
                Ok(output) if part.has_figures => format!("\n{output}"),
                Ok(output) => output.lines().last().unwrap_or_default().to_owned(),
                Err(error) => {
                    failed += 1;
                    format!("FAIL: {error}; see {}", log.display())
                }
            };
            println!("  {:22}{verdict}", part.title);
        }
    }
    ensure!(failed == 0, "{failed} parts failed");
    Ok(())
}

fn parts(querk: &Path, seeds: u64) -> Vec<Part> {
    let (querk, seeds) = (format!("--querk={}", querk.display()), format!("--seeds={seeds}"));
    let part = |title, arguments: &[&str]| Part {
        title,
        arguments: arguments.iter().map(|&it| it.to_owned()).collect(),
        has_figures: false,
    };
    let mut benchmarks = Part {
        has_figures: true,
        ..part("benchmarks", &["bench", "--drivers", "--runs=3", &querk])
    };
    benchmarks
        .arguments
        .extend(other_drivers().iter().map(|icd| format!("--peer={}", icd.display())));
    vec![
        part("execution cases", &["cases", &querk]),
        part("generated programs", &["differential", &seeds, &querk]),
        part("generated loops", &["differential", "--nests", &seeds, &querk]),
        part("generated launches", &["differential", "--launches", &seeds]),
        part("generated warps", &["warps", &seeds]),
        benchmarks,
    ]
}

/// The `.icd` file of each OpenCL driver that the system has, other than querk's own.
fn other_drivers() -> Vec<PathBuf> {
    let files = fs::read_dir(VENDORS).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_other =
        |path: &PathBuf| path.extension() == Some("icd".as_ref()) && !path.ends_with("querk.icd");
    let mut others: Vec<PathBuf> = files.filter(is_other).collect();
    others.sort();
    others
}

//! `cargo xtask bench --check`: the time that each kernel's race check takes, and the findings.

use anyhow::{Context, Result, ensure};

use super::Options;
use crate::packages;

const CODES: [&str; 4] = ["data-race", "barrier-divergence", "out-of-bounds", "uninitialized-read"];

pub(super) fn run(options: &Options) -> Result<()> {
    let units = options.selection.units()?;
    let (corpus, querk) = (packages::fetch(&units)?, options.querk.prepare()?);
    let (mut times, mut units_with_findings) = (Vec::new(), 0);
    for unit in &units {
        let mut command = querk.subcommand("check");
        command.args(["--time", "--format", "json"]).args(&unit.flags).arg(&unit.path);
        let output = command.current_dir(&corpus).output().context("cannot run querk")?;
        ensure!(output.status.success(), "querk finds an error in {}", unit.name());
        for line in String::from_utf8(output.stderr)?.lines() {
            let (millis, kernel) = line.split_once(" ms").context("expected a kernel's time")?;
            times.push((millis.trim().parse::<f64>()?, kernel.trim().to_owned(), unit.name()));
        }
        let mut has_findings = false;
        for line in String::from_utf8(output.stdout)?.lines() {
            let found: serde_json::Value = serde_json::from_str(line)?;
            let [file, code, message] =
                ["file", "code", "message"].map(|key| found[key].as_str().unwrap_or_default());
            if CODES.contains(&code) {
                println!("{file}:{}: {code}: {message}", found["line"]);
                has_findings = true;
            }
        }
        units_with_findings += usize::from(has_findings);
    }
    println!(
        "\n{units_with_findings} of {} units have findings. Of {} kernels:",
        units.len(),
        times.len()
    );
    times.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (rank, percent) in [("median", 50), ("90th percentile", 90), ("slowest", 100)] {
        let position = times.len().checked_sub(1).context("there is no kernel")? * percent / 100;
        let (millis, kernel, unit) = &times[position];
        println!("{rank:16}{millis:8.2} ms  {kernel} in {unit}");
    }
    Ok(())
}

//! The time of a checked run, beside that of `oclgrind --data-races` on the same launch.
//!
//! Both times are those of the whole process, with its compiler. Oclgrind optimises the kernel and uses
//! every core, as it does by default.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use querk_testkit::{KernelLaunch, benchmarks};

use super::subjects::subjects;
use super::{Judge, checked, oclgrind};

const REQUIRED_RATIO: f64 = 5.0;

/// The launches whose barriers are deleted are so short that compiling decides their time. Those of the
/// benchmarks show the interpreters.
pub(super) fn compare(judge: &Judge, filter: &str) -> Result<()> {
    println!("Oclgrind ms  querk ms  ratio");
    let (mut short, mut long) = (Vec::new(), Vec::new());
    for subject in subjects("")?.iter().filter(|it| it.name.contains(filter)) {
        short.push(ratio(judge, &subject.name, &judge.source(subject)?, &subject.launch)?);
    }
    for benchmark in benchmarks("")? {
        for launch in &benchmark.launches {
            let name = format!("benchmarks/{}/{}", benchmark.name, launch.kernel);
            if name.contains(filter) {
                long.push(ratio(judge, &name, &benchmark.source, launch)?);
            }
        }
    }
    ensure!(short.len() + long.len() > 0, "no kernel's name contains `{filter}`");
    let mut least = f64::INFINITY;
    for (kind, ratios) in [("short", short), ("long", long)].iter().filter(|it| !it.1.is_empty()) {
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("On {} {kind} launches querk is {mean:.1} times as fast", ratios.len());
        least = least.min(mean);
    }
    ensure!(least >= REQUIRED_RATIO, "that is less than {REQUIRED_RATIO} times");
    Ok(())
}

fn ratio(judge: &Judge, name: &str, source: &str, launch: &KernelLaunch) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let theirs = milliseconds(oclgrind::command(source, launch, folder.path())?);
    let ours = milliseconds(checked::command(&judge.querk, source, launch, folder.path())?);
    let theirs = theirs.with_context(|| format!("Oclgrind failed on {name}"))?;
    let ours = ours.with_context(|| format!("querk failed on {name}"))?;
    println!("{theirs:11.0}  {ours:8.0}  {:5.1}  {name}", theirs / ours);
    Ok(theirs / ours)
}

/// The least of three runs, or of fewer if they take a second.
fn milliseconds(mut command: Command) -> Result<f64> {
    let mut times: Vec<f64> = Vec::new();
    while times.len() < 3 && times.iter().sum::<f64>() < 1000.0 {
        let start = Instant::now();
        let output = command.output()?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
        // A checked run that has a finding ends with 1.
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() || log.contains("warning["), "{log}");
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}

//! The time of a checked run, beside that of `oclgrind --data-races` on the same launch.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::subjects::Subject;
use super::{Judge, checked, oclgrind};

const REQUIRED_RATIO: f64 = 5.0;
const REPEATS: usize = 3;

/// Both times are those of the whole process, with the compiler. Oclgrind optimises the kernel and uses
/// every core, as it does by default.
pub(super) fn compare(judge: &Judge, subjects: &[Subject]) -> Result<()> {
    println!("Oclgrind ms  querk ms  ratio");
    let mut times = Vec::new();
    for subject in subjects {
        let (source, folder) = (judge.source(subject)?, tempfile::tempdir()?);
        let mut theirs = oclgrind::command(&source, &subject.launch, folder.path())?;
        let mut ours = checked::command(&judge.querk, &source, &subject.launch, folder.path())?;
        let [theirs, ours] = [&mut theirs, &mut ours].map(least_milliseconds);
        let (theirs, ours) = (theirs.context("Oclgrind")?, ours.context("querk")?);
        println!("{theirs:11.0}  {ours:8.0}  {:5.1}  {}", theirs / ours, subject.name);
        times.push((theirs, ours));
    }
    let logarithms = times.iter().map(|(theirs, ours)| (theirs / ours).ln());
    let mean = (logarithms.sum::<f64>() / times.len() as f64).exp();
    let (theirs, ours): (Vec<f64>, Vec<f64>) = times.into_iter().unzip();
    let in_all = theirs.iter().sum::<f64>() / ours.iter().sum::<f64>();
    println!("querk is {mean:.1} times as fast as a geometric mean, and {in_all:.1} times in all");
    ensure!(mean.min(in_all) >= REQUIRED_RATIO, "that is less than {REQUIRED_RATIO} times");
    Ok(())
}

fn least_milliseconds(command: &mut Command) -> Result<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..REPEATS {
        let start = Instant::now();
        let output = command.output()?;
        least = least.min(start.elapsed().as_secs_f64() * 1000.0);
        // A checked run that has a finding ends with 1.
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() || log.contains("warning["), "it failed\n{log}");
    }
    Ok(least)
}

//! `cargo xtask races`: whether querk finds the races that deleting a barrier causes.

mod checked;
mod oclgrind;
mod report;
mod source;
mod speed;
mod subjects;

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use querk_testkit::KernelLaunch;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use xshell::Shell;

use self::oclgrind::{Oclgrind, Verdict};
use self::report::{Outcome, Trial};
use self::subjects::{Origin, Subject, subjects};
use crate::querk::{self, Querk, finish};
use crate::requirements::{Requirement, install_missing, runs};
use crate::{repository, with_jobs};

const OCLGRIND: Requirement = Requirement {
    description: "Oclgrind",
    debian_packages: &["oclgrind"],
    is_met: |shell| runs(shell, oclgrind::PROGRAM),
};

const RACE: &str = "data-race";
const CODES: [&str; 4] = [RACE, "barrier-divergence", "out-of-bounds", "uninitialized-read"];

/// Oclgrind must list all that an unmutated kernel has, or the rest would look new in a mutant.
const MAX_REPORTS: usize = 10_000;
/// Oclgrind reports each byte of a race, slowly, and one new race is enough.
const MAX_NEW_REPORTS: usize = 100;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only kernels whose FOLDER/FILE/KERNEL contains this
    #[arg(value_name = "TEXT", default_value = "")]
    filter: String,
    #[command(flatten)]
    querk: querk::Choice,
    /// The number of kernels to work on at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
    /// Instead, time a checked run of each kernel beside Oclgrind
    #[arg(long)]
    speed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    line: u64,
    column: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

struct Finding {
    code: String,
    place: Place,
    message: String,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    install_missing(&Shell::new()?, &[OCLGRIND])?;
    let judge = Judge {
        querk: options.querk.prepare()?,
        oclgrind: Oclgrind::new(repository().join("target/oclgrind"))?,
    };
    if options.speed {
        return speed::compare(&judge, &options.filter);
    }
    let subjects = subjects(&options.filter)?;
    let results: Vec<_> = with_jobs(options.jobs, || {
        subjects.par_iter().map(|it| judge.kernel(it).with_context(|| it.name.clone())).collect()
    })?;
    let mut outcomes = Vec::new();
    for result in results {
        match result {
            Ok(outcome) => outcomes.push(outcome),
            Err(error) => eprintln!("error: {error:#}\n"),
        }
    }
    report::print(&outcomes);
    let failed = subjects.len() - outcomes.len();
    ensure!(failed == 0, "{failed} of {} kernels could not be judged", subjects.len());
    report::require_enough(&outcomes)
}

struct Judge {
    querk: Querk,
    oclgrind: Oclgrind,
}

impl Judge {
    /// Leaves the kernel and its mutants in a folder of their own.
    fn kernel(&self, subject: &Subject) -> Result<Outcome> {
        let folder = Path::new("target/races").join(&subject.name);
        Shell::new()?.remove_path(repository().join(&folder))?;
        let source = self.source(subject)?;
        let original = save(folder.join("original.cl"), &source)?;

        let verdict = self.oclgrind.judge(&source, &subject.launch, MAX_REPORTS)?;
        ensure!(verdict.reports < MAX_REPORTS, "Oclgrind reports too much on the kernel itself");
        let existing = new_race(&verdict, &Verdict::default()).or(verdict.faults.first().cloned());
        if let Some(fault) = &existing {
            ensure!(subject.origin == Origin::Corpus, "our own kernel is wrong: {fault}");
        }
        let sizes = size_options(&subject.launch);
        let (sized, sizeless) = (self.check(&original, &sizes)?, self.check(&original, "")?);

        let mut trials = Vec::new();
        for mutant in source::without_each_barrier(&source) {
            let name = format!("without-{}-{}.cl", mutant.line, mutant.column);
            let path = save(folder.join(name), &mutant.source)?;
            let limit = verdict.reports + MAX_NEW_REPORTS;
            let mutated = self.oclgrind.judge(&mutant.source, &subject.launch, limit);
            let mutated = mutated.with_context(|| path.display().to_string())?;
            let run = checked::judge(&self.querk, &mutant.source, &subject.launch);
            let run = run.with_context(|| path.display().to_string())?;
            trials.push(Trial {
                found_by_run: run.iter().any(|(code, _)| code == RACE),
                missed_by_run: missed_by_run(&mutated, &run),
                confirmed: new_race(&mutated, &verdict),
                found_with_sizes: has_new_race(&self.check(&path, &sizes)?, &sized),
                found_without_sizes: has_new_race(&self.check(&path, "")?, &sizeless),
                sizes: sizes.clone(),
                path,
            });
        }
        ensure!(!trials.is_empty(), "the kernel reaches no barrier");

        let mut unconfirmed = Vec::new();
        if existing.is_none() {
            let run = checked::judge(&self.querk, &source, &subject.launch)?;
            unconfirmed.extend(run.iter().map(|(code, line)| {
                format!("{}:{line} (a checked run): {code}", original.display())
            }));
            for (options, findings) in [(&*sizes, sized), ("no sizes", sizeless)] {
                unconfirmed.extend(findings.iter().map(|Finding { code, place, message }| {
                    format!("{}:{place} ({options}): {code}: {message}", original.display())
                }));
            }
        }
        let existing = existing.map(|fault| format!("{}: {fault}", original.display()));
        Ok(Outcome { origin: subject.origin, existing, unconfirmed, trials })
    }

    /// The kernel alone, preprocessed, so that each use of a macro that holds a barrier has a barrier of
    /// its own.
    fn source(&self, subject: &Subject) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let output = scratch.path().join("preprocessed.cl");
        let mut command = self.querk.compile(&subject.flags, &subject.path, &output);
        finish(command.args(["--emit", "pp"]).current_dir(&subject.folder))?;
        source::isolate(&fs::read_to_string(output)?, &subject.launch.kernel)
    }

    fn check(&self, path: &Path, options: &str) -> Result<Vec<Finding>> {
        let mut command = self.querk.subcommand("check");
        command.args(["--format", "json"]).args(options.split_whitespace()).arg(path);
        let output = command.current_dir(repository()).output()?;
        let failure = |log: &str| format!("querk failed on {} {options}\n{log}", path.display());
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            failure(&String::from_utf8_lossy(&output.stderr))
        );
        let mut findings = Vec::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let finding: serde_json::Value = serde_json::from_str(line)?;
            let text = |key: &str| finding[key].as_str().unwrap_or_default().to_owned();
            let number = |key: &str| finding[key].as_u64().unwrap_or_default();
            if CODES.contains(&text("code").as_str()) {
                let place = Place { line: number("line"), column: number("column") };
                findings.push(Finding { code: text("code"), place, message: text("message") });
            } else {
                ensure!(text("severity") != "error", failure(line));
            }
        }
        Ok(findings)
    }
}

/// The path is relative to the repository.
fn save(path: PathBuf, source: &str) -> Result<PathBuf> {
    Shell::new()?.write_file(repository().join(&path), source)?;
    Ok(path)
}

fn size_options(launch: &KernelLaunch) -> String {
    let [global, local] = [&launch.range.global_size, &launch.range.local_size]
        .map(|sizes| sizes.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
    format!("--global-size {global} --local-size {local}")
}

fn new_race(mutated: &Verdict, original: &Verdict) -> Option<String> {
    mutated.races.difference(&original.races).next().map(|race| describe_race(race))
}

fn describe_race(race: &[Place]) -> String {
    let places: Vec<String> = race.iter().map(Place::to_string).collect();
    format!("a race at {}", places.join(" and "))
}

/// What Oclgrind reports and a checked run does not. A run shows each racing place once, and not each
/// pair, so one of a race's two lines is enough.
fn missed_by_run(verdict: &Verdict, run: &checked::Findings) -> Vec<String> {
    let is_shown = |place: &Place| run.contains(&(RACE.to_owned(), place.line));
    let races = verdict.races.iter().filter(|race| !race.iter().any(is_shown));
    let has_overrun = run.iter().any(|(code, _)| code == "out-of-bounds");
    let overrun = verdict.faults.iter().find(|it| it.starts_with("Invalid ") && !has_overrun);
    races.map(|race| describe_race(race)).chain(overrun.cloned()).collect()
}

fn has_new_race(mutated: &[Finding], original: &[Finding]) -> bool {
    let is_old = |place| original.iter().any(|it| it.code == RACE && it.place == place);
    mutated.iter().any(|it| it.code == RACE && !is_old(it.place))
}

//! What became of each kernel's mutants, and the totals.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::subjects::Origin;

const REQUIRED_PERCENT: usize = 90;

pub(super) struct Outcome {
    pub(super) origin: Origin,
    /// What Oclgrind reports on the unmutated kernel.
    pub(super) existing: Option<String>,
    /// What querk reports on the unmutated kernel, if Oclgrind reports nothing.
    pub(super) unconfirmed: Vec<String>,
    pub(super) trials: Vec<Trial>,
}

pub(super) struct Trial {
    pub(super) path: PathBuf,
    /// The options that give querk the launch's sizes.
    pub(super) sizes: String,
    /// A race that only the mutant has, by Oclgrind.
    pub(super) confirmed: Option<String>,
    pub(super) found_with_sizes: bool,
    pub(super) found_without_sizes: bool,
    /// The races and overruns that Oclgrind reports, and `querk run --check` does not.
    pub(super) missed_by_run: Vec<String>,
    /// A race may cause others, which depend on the order in which the work-items run.
    pub(super) found_by_run: bool,
}

impl Trial {
    fn is_found(&self) -> bool {
        self.found_with_sizes || self.found_without_sizes
    }

    fn describe(&self) -> String {
        let found = match (self.found_with_sizes, self.found_without_sizes) {
            (true, true) => "found with and without sizes",
            (true, false) => "found only with sizes",
            (false, true) => "found only without sizes",
            (false, false) => "not found",
        };
        let race = self.confirmed.as_ref().map(|race| format!("; {race}")).unwrap_or_default();
        format!("{} {}: {found}{race}", self.path.display(), self.sizes)
    }
}

pub(super) fn print(outcomes: &[Outcome]) {
    let trials = || outcomes.iter().flat_map(|outcome| &outcome.trials);
    let missed = trials()
        .filter(|it| it.confirmed.is_some() && !(it.found_with_sizes && it.found_without_sizes));
    let flagged = trials().filter(|it| it.confirmed.is_none() && it.is_found());
    list("Missed", missed.map(Trial::describe));
    list("Missed by a checked run", missed_by_runs(outcomes));
    list("Mutants that only querk flags", flagged.map(Trial::describe));
    list(
        "Unmutated kernels that only querk flags",
        outcomes.iter().flat_map(|it| it.unconfirmed.clone()),
    );
    list(
        "Unmutated kernels that Oclgrind flags",
        outcomes.iter().filter_map(|it| it.existing.clone()),
    );

    println!("        kernels  mutants  confirmed  found with sizes  found without");
    for (label, origin) in
        [("own", Some(Origin::Own)), ("corpus", Some(Origin::Corpus)), ("all", None)]
    {
        let chosen = outcomes.iter().filter(|it| origin.is_none_or(|origin| it.origin == origin));
        let Totals { kernels, mutants, confirmed, with_sizes, without_sizes } = Totals::of(chosen);
        let [with, without] = [with_sizes, without_sizes].map(|found| match confirmed {
            0 => "-".to_owned(),
            _ => format!("{found} ({:.1}%)", 100.0 * found as f64 / confirmed as f64),
        });
        println!("{label:6}  {kernels:7}  {mutants:7}  {confirmed:9}  {with:>16}  {without:>13}");
    }
}

pub(super) fn require_enough(outcomes: &[Outcome]) -> Result<()> {
    let Totals { confirmed, with_sizes, .. } = Totals::of(outcomes.iter());
    ensure!(confirmed > 0, "Oclgrind confirms no race");
    ensure!(
        100 * with_sizes >= REQUIRED_PERCENT * confirmed,
        "querk finds {with_sizes} of {confirmed} races, which is less than {REQUIRED_PERCENT}%"
    );
    let mut trials = outcomes.iter().flat_map(|outcome| &outcome.trials);
    let is_matched = trials.all(|it| it.found_by_run || it.missed_by_run.is_empty());
    ensure!(is_matched, "a checked run finds no race in a mutant in which Oclgrind does");
    Ok(())
}

fn missed_by_runs(outcomes: &[Outcome]) -> impl Iterator<Item = String> {
    outcomes.iter().flat_map(|outcome| &outcome.trials).flat_map(|trial| {
        let (path, other) =
            (trial.path.display(), if trial.found_by_run { "another" } else { "no" });
        trial
            .missed_by_run
            .iter()
            .map(move |missed| format!("{path}: {missed}; it finds {other} race"))
    })
}

fn list(heading: &str, lines: impl Iterator<Item = String>) {
    let lines: Vec<String> = lines.map(|line| format!("    {line}\n")).collect();
    if !lines.is_empty() {
        println!("{heading} ({}):\n{}", lines.len(), lines.concat());
    }
}

#[derive(Default)]
struct Totals {
    kernels: usize,
    mutants: usize,
    confirmed: usize,
    with_sizes: usize,
    without_sizes: usize,
}

impl Totals {
    fn of<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> Self {
        let mut totals = Self::default();
        for outcome in outcomes {
            totals.kernels += 1;
            totals.mutants += outcome.trials.len();
            for trial in outcome.trials.iter().filter(|trial| trial.confirmed.is_some()) {
                totals.confirmed += 1;
                totals.with_sizes += usize::from(trial.found_with_sizes);
                totals.without_sizes += usize::from(trial.found_without_sizes);
            }
        }
        totals
    }
}

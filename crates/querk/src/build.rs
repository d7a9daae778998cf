//! `querk build`: every unit of a project, on one database and all cores.

mod changes;
mod project;
mod watch;

use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use querk_db::{Database, Diagnostic, Severity, Unit};
use querk_spirv::binary::bytes_from_words;
use rayon::prelude::*;

use self::project::{Job, Project};
use crate::Failure;
use crate::cli::BuildArgs;
use crate::output::{counted, report, report_diagnostics, update_file};

struct Outcome {
    diagnostics: Vec<Diagnostic>,
    /// Whether the output changed.
    written: Result<bool, Failure>,
}

pub(crate) fn build(args: &BuildArgs, flags: &[String]) -> Result<(), Failure> {
    if args.watch {
        return watch::watch(args, flags);
    }
    let started = Instant::now();
    let db = crate::database();
    let project = Project::load(&db, args, flags)?;
    let unit = |db: &Database, job: &Job| db.unit(&job.source, &job.options);
    build_project(&db, args, &project, unit, started)
}

fn build_project(
    db: &Database,
    args: &BuildArgs,
    project: &Project,
    unit: impl Fn(&Database, &Job) -> Unit + Sync,
    started: Instant,
) -> Result<(), Failure> {
    for warning in &project.warnings {
        report(&format!("warning: {warning}"));
    }
    let threads = crate::threads(args.jobs, project.jobs.len())?;
    // It draws only on a terminal.
    let progress = ProgressBar::new(project.jobs.len() as u64).with_style(
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("it is valid"),
    );
    let jobs = project.jobs.par_iter().with_max_len(1).map_with(db.clone(), |db, job| {
        progress.set_message(job.source.display().to_string());
        let outcome = run(db, unit(db, job), job);
        progress.inc(1);
        outcome
    });
    let outcomes: Vec<Outcome> = threads.install(|| jobs.collect());
    progress.finish_and_clear();

    // Only now, so that the order does not depend on the threads.
    for (job, outcome) in project.jobs.iter().zip(&outcomes) {
        report_diagnostics(db, &outcome.diagnostics);
        match &outcome.written {
            Ok(true) if args.watch => report(&format!("wrote {}", job.output.display())),
            Ok(_) => {}
            Err(failure) => failure.report(),
        }
    }
    summarize(project, &outcomes, started)
}

fn run(db: &Database, unit: Unit, job: &Job) -> Outcome {
    let compiled = db.compile(unit);
    let words = compiled.output.ok_or(Failure::Reported);
    let written = words.and_then(|words| update_file(&job.output, &bytes_from_words(&words)));
    Outcome { diagnostics: compiled.diagnostics, written }
}

fn summarize(project: &Project, outcomes: &[Outcome], started: Instant) -> Result<(), Failure> {
    let failed = project.jobs.iter().zip(outcomes).filter(|(_, outcome)| outcome.written.is_err());
    let failed: Vec<&Job> = failed.map(|(job, _)| job).collect();
    let diagnostics = outcomes.iter().flat_map(|outcome| &outcome.diagnostics);
    let warnings = diagnostics.filter(|it| it.severity == Severity::Warning).count();
    for job in &failed {
        report(&format!("failed: {}", job.source.display()));
    }
    report(&format!(
        "compiled {} to {} in {} ms: {} failed, {}",
        counted(outcomes.len() - failed.len(), "file"),
        project.out_dir.display(),
        started.elapsed().as_millis(),
        failed.len(),
        counted(warnings, "warning"),
    ));
    if failed.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}

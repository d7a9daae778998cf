//! `querk build`: every unit of a project, on one database and all cores.

mod project;

use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use querk_db::{Database, Diagnostic, Severity};
use querk_spirv::binary::bytes_from_words;
use rayon::prelude::*;

use self::project::{Job, Project};
use crate::Failure;
use crate::cli::BuildArgs;
use crate::output::{report, report_diagnostics, write_file};

struct Outcome {
    diagnostics: Vec<Diagnostic>,
    written: Result<(), Failure>,
}

pub(crate) fn build(args: &BuildArgs, flags: &[String]) -> Result<(), Failure> {
    let started = Instant::now();
    let db = crate::database();
    let project = Project::load(&db, args, flags)?;
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(args.jobs.map_or(0, usize::from).min(project.jobs.len()))
        .stack_size(querk_db::STACK_BYTES)
        .build()
        .map_err(|error| Failure::Input(format!("cannot start threads: {error}")))?;

    // It draws only on a terminal.
    let progress = ProgressBar::new(project.jobs.len() as u64).with_style(
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("it is valid"),
    );
    let jobs = project.jobs.par_iter().with_max_len(1).map_with(Database::clone(&db), |db, job| {
        progress.set_message(job.source.display().to_string());
        let outcome = run(db, job);
        progress.inc(1);
        outcome
    });
    let outcomes: Vec<Outcome> = threads.install(|| jobs.collect());
    progress.finish_and_clear();

    // Only now, so that the order does not depend on the threads.
    for outcome in &outcomes {
        report_diagnostics(&db, &outcome.diagnostics);
        if let Err(Failure::Input(message)) = &outcome.written {
            report(&format!("error: {message}\n"));
        }
    }
    summarize(&project, &outcomes, started)
}

fn run(db: &Database, job: &Job) -> Outcome {
    let compiled = db.compile(db.unit(&job.source, &job.options));
    let words = compiled.output.ok_or(Failure::Reported);
    let written = words.and_then(|words| write_file(&job.output, &bytes_from_words(&words)));
    Outcome { diagnostics: compiled.diagnostics, written }
}

fn summarize(project: &Project, outcomes: &[Outcome], started: Instant) -> Result<(), Failure> {
    let counted =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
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

//! `querk build`: every unit of a project, on one database and all cores.

mod changes;
mod project;
mod record;
mod watch;

use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use querk_db::{Database, Severity, Unit};
use querk_spirv::binary::bytes_from_words;
use rayon::prelude::*;

use self::project::{Job, Project};
use self::record::{Entry, Record};
use crate::Failure;
use crate::cli::BuildArgs;
use crate::output::{counted, is_colored, rendered, report, report_rendered, update_file};

struct Outcome {
    /// Rendered.
    diagnostics: Vec<String>,
    warnings: usize,
    /// Whether the output changed.
    written: Result<bool, Failure>,
    was_up_to_date: bool,
    /// For the next build.
    entry: Option<Entry>,
}

impl Outcome {
    fn up_to_date(entry: &Entry) -> Outcome {
        Outcome {
            diagnostics: entry.warnings.clone(),
            warnings: entry.warnings.len(),
            written: Ok(false),
            was_up_to_date: true,
            entry: Some(entry.clone()),
        }
    }
}

pub(crate) fn build(args: &BuildArgs, flags: &[String]) -> Result<(), Failure> {
    if args.watch {
        return watch::watch(args, flags);
    }
    let started = Instant::now();
    let db = crate::database();
    let project = Project::load(&db, args, flags)?;
    let unit = |db: &Database, job: &Job| db.unit(&job.source, &job.options);
    let record = Record::load(&project.out_dir);
    build_project(&db, args, &project, record.as_ref(), unit, started)
}

fn build_project(
    db: &Database,
    args: &BuildArgs,
    project: &Project,
    record: Option<&Record>,
    unit: impl Fn(&Database, &Job) -> Unit + Sync,
    started: Instant,
) -> Result<(), Failure> {
    for warning in &project.warnings {
        report(&format!("warning: {warning}"));
    }
    let up_to_date = match record {
        Some(record) => record.up_to_date(&project.jobs),
        None => vec![None; project.jobs.len()],
    };
    let outdated = up_to_date.iter().filter(|entry| entry.is_none()).count();
    let threads = crate::threads(args.jobs, outdated)?;
    // It draws only on a terminal.
    let progress = ProgressBar::new(outdated as u64).with_style(
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("it is valid"),
    );
    let jobs = project.jobs.par_iter().zip(up_to_date).with_max_len(1);
    let jobs = jobs.map_with(db.clone(), |db, (job, entry)| {
        if let Some(entry) = entry {
            return Outcome::up_to_date(entry);
        }
        progress.set_message(job.source.display().to_string());
        let outcome = run(db, unit(db, job), job, record);
        progress.inc(1);
        outcome
    });
    let outcomes: Vec<Outcome> = threads.install(|| jobs.collect());
    progress.finish_and_clear();

    // Only now, so that the order does not depend on the threads.
    for (job, outcome) in project.jobs.iter().zip(&outcomes) {
        report_rendered(&outcome.diagnostics);
        match &outcome.written {
            Ok(true) if args.watch => report(&format!("wrote {}", job.output.display())),
            Ok(_) => {}
            Err(failure) => failure.report(),
        }
    }
    if let Some(record) = record {
        let entries = project.jobs.iter().zip(&outcomes);
        record.save(entries.filter_map(|(job, outcome)| Some((job, outcome.entry.as_ref()?))));
    }
    summarize(project, &outcomes, started)
}

fn run(db: &Database, unit: Unit, job: &Job, record: Option<&Record>) -> Outcome {
    let compiled = db.compile(unit);
    let diagnostics = rendered(db, &compiled.diagnostics, is_colored());
    let warnings =
        compiled.diagnostics.iter().filter(|it| it.severity == Severity::Warning).count();
    let module = compiled.output.map(|words| bytes_from_words(&words));
    let written =
        module.as_ref().ok_or(Failure::Reported).and_then(|it| update_file(&job.output, it));
    let entry = record.zip(module).filter(|_| written.is_ok()).and_then(|(record, module)| {
        let plain = match is_colored() {
            true => rendered(db, &compiled.diagnostics, false),
            false => diagnostics.clone(),
        };
        record.entry(db, unit, job, &module, plain)
    });
    Outcome { diagnostics, warnings, written, was_up_to_date: false, entry }
}

fn summarize(project: &Project, outcomes: &[Outcome], started: Instant) -> Result<(), Failure> {
    let failed = project.jobs.iter().zip(outcomes).filter(|(_, outcome)| outcome.written.is_err());
    let failed: Vec<&Job> = failed.map(|(job, _)| job).collect();
    let warnings = outcomes.iter().map(|outcome| outcome.warnings).sum();
    let up_to_date = outcomes.iter().filter(|outcome| outcome.was_up_to_date).count();
    let skipped = if up_to_date > 0 { format!(", {up_to_date} up to date") } else { String::new() };
    for job in &failed {
        report(&format!("failed: {}", job.source.display()));
    }
    report(&format!(
        "compiled {} to {} in {} ms: {} failed, {}{skipped}",
        counted(outcomes.len() - failed.len() - up_to_date, "file"),
        project.out_dir.display(),
        started.elapsed().as_millis(),
        failed.len(),
        counted(warnings, "warning"),
    ));
    if failed.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}

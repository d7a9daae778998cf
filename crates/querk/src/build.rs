//! `querk build`: every unit of a project, on all cores.

mod changes;
mod progress;
mod project;
mod record;
mod watch;

use std::num::NonZeroUsize;
use std::time::Instant;

use querk_base::{Severity, Unit};
use querk_queries::{Compiler, threads};

use self::progress::Progress;
use self::project::{Job, Project};
use self::record::{BuildRecord, Entry};
use crate::Failure;
use crate::batch::{Batch, in_parallel, spare_sources};
use crate::cli::BuildArgs;
use crate::output::{
    Replaced, counted, is_colored, rendered, report, report_rendered, update_file,
};

struct Outcome {
    /// Rendered.
    diagnostics: Vec<String>,
    warnings: usize,
    /// Whether the output changed.
    written: Result<bool, Failure>,
    module_bytes: usize,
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
            module_bytes: 0,
            was_up_to_date: true,
            entry: Some(entry.clone()),
        }
    }
}

/// How one thread builds its share of the jobs.
trait BuildWorker {
    /// `threads` is how many the job may use itself.
    fn run(&mut self, job: &Job, threads: Option<NonZeroUsize>) -> Outcome;
}

struct Recorded<'a> {
    batch: Batch,
    record: Option<&'a BuildRecord>,
}

impl BuildWorker for Recorded<'_> {
    fn run(&mut self, job: &Job, threads: Option<NonZeroUsize>) -> Outcome {
        let (db, unit) = self.batch.open(&job.source, &job.options);
        let outcome = run(db, unit, job, self.record, threads);
        self.batch.note_output(outcome.module_bytes);
        outcome
    }
}

pub(crate) fn build(args: &BuildArgs, flags: &[String]) -> Result<(), Failure> {
    if args.watch {
        return watch::watch(args, flags);
    }
    let started = Instant::now();
    let project = Project::load(&crate::database(), args, flags)?;
    let record = BuildRecord::load(&project.out_dir);
    let worker = || Recorded { batch: Batch::default(), record: record.as_ref() };
    build_project(args, &project, record.as_ref(), worker, started)
}

/// `worker` is called on each thread.
fn build_project<W: BuildWorker>(
    args: &BuildArgs,
    project: &Project,
    record: Option<&BuildRecord>,
    worker: impl Fn() -> W + Sync,
    started: Instant,
) -> Result<(), Failure> {
    for warning in &project.warnings {
        report(&format!("warning: {warning}"));
    }
    let up_to_date = match record {
        Some(record) => record.up_to_date(&project.jobs),
        None => vec![None; project.jobs.len()],
    };
    let outdated = project.jobs.iter().zip(&up_to_date).filter(|(_, entry)| entry.is_none());
    let outdated: Vec<&Job> = outdated.map(|(job, _)| job).collect();
    // The record is no module, but it can be a source only through a link.
    let linked_record = record.map(BuildRecord::path).filter(|path| path.is_symlink());
    let replaced = Replaced::new(outdated.iter().map(|job| &*job.output).chain(linked_record));
    replaced.spare([args.dir.join(querk_project::CONFIG_NAME)])?;
    spare_sources(&replaced, project.jobs.iter().map(|job| (&job.source, &job.options)))?;
    let mut compiled = run_all(args, &outdated, worker).into_iter();
    let outcome =
        |entry: Option<&Entry>| entry.map(Outcome::up_to_date).or_else(|| compiled.next());
    let outcomes: Vec<Outcome> = up_to_date.into_iter().filter_map(outcome).collect();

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

fn run_all<W: BuildWorker>(
    args: &BuildArgs,
    jobs: &[&Job],
    worker: impl Fn() -> W + Sync,
) -> Vec<Outcome> {
    let progress = Progress::new(jobs.len());
    // Counting the cores takes a dozen system calls, which a lone small file would notice.
    let (threads, threads_each) = match jobs.len() {
        0 | 1 => (1, args.jobs),
        count => {
            let threads = threads::affordable(args.jobs);
            (threads, NonZeroUsize::new((threads / count).max(1)))
        }
    };
    in_parallel(threads, jobs.len(), worker, |worker, position| {
        progress.show(position, &jobs[position].source);
        worker.run(jobs[position], threads_each)
    })
}

fn run(
    db: &Compiler,
    unit: Unit,
    job: &Job,
    record: Option<&BuildRecord>,
    threads: Option<NonZeroUsize>,
) -> Outcome {
    let compiled = db.compile_to_bytes(unit, threads);
    let diagnostics = rendered(db, &compiled.diagnostics, is_colored());
    let warnings =
        compiled.diagnostics.iter().filter(|it| it.severity == Severity::Warning).count();
    let module = compiled.output;
    let written =
        module.as_ref().ok_or(Failure::Reported).and_then(|it| update_file(&job.output, it));
    let module_bytes = module.as_ref().map_or(0, Vec::len);
    let entry = record.zip(module).filter(|_| written.is_ok()).and_then(|(record, module)| {
        let plain = match is_colored() {
            true => rendered(db, &compiled.diagnostics, false),
            false => diagnostics.clone(),
        };
        record.entry(db, unit, job, &module, plain)
    });
    Outcome { diagnostics, warnings, written, module_bytes, was_up_to_date: false, entry }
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

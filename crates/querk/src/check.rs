//! `querk check`: the editor's diagnostics, for a terminal or for CI.
//!
//! Paths are absolute until they are printed. The folders in a project's flags are, and a header
//! must be one file by whichever route it is reached.

mod sarif;
mod worded;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use querk_base::{Diagnostic, Options, Severity};
use querk_project::{CONFIG_NAME, Config, Invalid, Records, Settings, SettingsFinder, Variant};
use querk_project::{absolute, is_about_host_text};
use querk_queries::{Compiler, threads};

use self::worded::{Text, Worded};
use crate::Failure;
use crate::batch::{Batch, in_parallel};
use crate::cli::{CheckArgs, CheckFormat};
use crate::output::{counted, is_colored, print, report, style};

pub(crate) fn check(args: &CheckArgs, flags: &[String]) -> Result<(), Failure> {
    let db = crate::database();
    let current = absolute(Path::new("."));
    let mut problems = Vec::new();
    let mut jobs: Vec<(PathBuf, Variant)> = Vec::new();
    let mut finder = SettingsFinder::new(vec![current.clone()], Records::default());
    let mut checked_files = 0;
    for file in files(&db, &mut finder, &args.paths, &mut problems)? {
        let Settings { variants, problem, .. } = finder.settings(&db, &file);
        // Without its flags, a file would have errors that are not its own.
        let is_checked = problem.is_none();
        problems.extend(problem.map(|it| *it));
        checked_files += usize::from(is_checked);
        for variant in variants.into_iter().filter(|_| is_checked) {
            let options = with_arguments(variant.options, args).with_flags(flags, &current);
            let options = options.map_err(|error| Failure::Usage(error.to_string()))?;
            jobs.push((file.clone(), Variant { options, ..variant }));
        }
    }

    let is_relative = args.paths.iter().any(|path| path.is_relative());
    let base = if is_relative { &current } else { Path::new("") };
    let style = style(is_colored());
    let word = |db: &Compiler, diagnostics: Vec<Diagnostic>| -> Vec<Worded> {
        diagnostics
            .into_iter()
            .map(|it| Worded::new(db.base(), it, args.format, style, base))
            .collect()
    };
    // Other threads would disturb the times.
    let threads = if args.time { 1 } else { threads::affordable(args.jobs) };
    let checked = in_parallel(threads, jobs.len(), Batch::default, |batch, position| {
        let (file, variant) = &jobs[position];
        let (db, unit) =
            batch.open_with(variant.root(file), &variant.options, |db| variant.give_texts(db));
        for (kernel, time) in if args.time { db.check_times(unit) } else { Vec::new() } {
            report(&format!("{:9.3} ms  {kernel}", time.as_secs_f64() * 1e3));
        }
        word(db, db.check(unit).into_iter().filter(|it| !is_about_host_text(db, it)).collect())
    });
    let mut seen = HashSet::new();
    let all = word(&db, problems).into_iter().chain(checked.into_iter().flatten());
    // A header's diagnostic comes once from each file that includes it.
    show(
        all.filter(|it| seen.insert(it.identity.clone())).collect(),
        args.format,
        base,
        checked_files,
    )
}

/// Fails if there is an error among the diagnostics.
fn show(all: Vec<Worded>, format: CheckFormat, base: &Path, files: usize) -> Result<(), Failure> {
    let count = |severity| all.iter().filter(|it| it.identity.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    let (mut lines, mut findings) = (String::new(), Vec::new());
    for worded in all {
        match worded.text {
            Text::Human(text) => report(&format!("{text}\n")),
            Text::Json(line) => lines.extend([&line, "\n"]),
            Text::Sarif(finding) => findings.push(finding),
        }
    }
    match format {
        CheckFormat::Human => report(&format!(
            "checked {}: {}, {}",
            counted(files, "file"),
            counted(errors, "error"),
            counted(warnings, "warning"),
        )),
        CheckFormat::Json => print(lines.as_bytes())?,
        CheckFormat::Sarif => print(sarif::log(findings, base).as_bytes())?,
    }
    if errors == 0 { Ok(()) } else { Err(Failure::Reported) }
}

/// The command line wins over `querk.toml` and over a record.
fn with_arguments(mut options: Options, args: &CheckArgs) -> Options {
    let checks = &mut options.checks;
    checks.global_size = args.global_size.or(checks.global_size);
    checks.local_size = args.local_size.or(checks.local_size);
    checks.launches.retain(|_| args.global_size.or(args.local_size).is_none());
    (checks.shows_hints, checks.is_strict) = (args.hints, args.strict);
    options
}

/// Each file once, in the order of the command line, with folders replaced by their units.
fn files(
    db: &Compiler,
    finder: &mut SettingsFinder,
    paths: &[PathBuf],
    problems: &mut Vec<Diagnostic>,
) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(absolute(path));
            continue;
        }
        let folder = absolute(path);
        let units = units_under(db, &folder)
            .and_then(|it| Ok([it, finder.recorded_files(db, &folder)?].concat()));
        match units {
            Ok(units) if units.is_empty() => {
                let message = format!("there is no kernel file under `{}`", path.display());
                return Err(Failure::Input(message));
            }
            Ok(units) => files.extend(units),
            Err(problem) => problems.push(*problem),
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.clone()));
    Ok(files)
}

/// The folder may be part of a larger project.
fn units_under(db: &Compiler, folder: &Path) -> Result<Vec<PathBuf>, Invalid> {
    let nearest = folder
        .ancestors()
        .find_map(|root| Some((root, Config::read(db, &root.join(CONFIG_NAME)).transpose()?)));
    let (root, config) = nearest.unwrap_or((folder, Ok(Config::default())));
    let units = config?.checked_units(db, root, |error| report(&format!("warning: {error}")))?;
    Ok(units.iter().map(|unit| root.join(unit)).filter(|unit| unit.starts_with(folder)).collect())
}

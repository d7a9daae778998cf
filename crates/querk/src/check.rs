//! `querk check`: the editor's diagnostics, for a terminal or for CI.
//!
//! Paths are absolute until they are printed. The folders in a project's flags are, and a header
//! must be one file by whichever route it is reached.

mod sarif;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use querk_base::Style;
use querk_db::{Database, Diagnostic, Options, Severity};
use querk_project::{CONFIG_NAME, Config, Invalid, absolute};
use rayon::prelude::*;
use serde::Serialize;

use crate::Failure;
use crate::cli::{CheckArgs, Format};
use crate::output::{counted, is_colored, print, report};

pub(crate) fn check(args: &CheckArgs, flags: &[String]) -> Result<(), Failure> {
    let db = crate::database();
    let current = absolute(Path::new("."));
    let mut diagnostics = Vec::new();
    let mut jobs: Vec<(PathBuf, Options)> = Vec::new();
    for file in files(&db, &args.paths, &mut diagnostics)? {
        let settings = querk_project::settings(&db, &file);
        let options = with_arguments(settings.options, args).with_flags(flags, &current);
        match settings.problem {
            // Without its flags, a file would have errors that are not its own.
            Some(problem) => diagnostics.push(*problem),
            None => jobs.push((file, options.map_err(|error| Failure::Usage(error.to_string()))?)),
        }
    }

    for (file, options) in jobs.iter().filter(|_| args.time) {
        for (kernel, time) in db.check_times(db.unit(file, options)) {
            report(&format!("{:9.3} ms  {kernel}", time.as_secs_f64() * 1e3));
        }
    }
    let checks = jobs
        .par_iter()
        .with_max_len(1)
        .map_with(Database::clone(&db), |db, (file, options)| db.check(db.unit(file, options)));
    let checked: Vec<_> = crate::threads(args.jobs, jobs.len())?.install(|| checks.collect());
    diagnostics.extend(checked.into_iter().flatten());
    let mut seen = HashSet::new();
    diagnostics.retain(|it| {
        seen.insert((it.details().location.span, it.severity, it.code, it.message.clone()))
    });

    let is_relative = args.paths.iter().any(|path| path.is_relative());
    let base = if is_relative { &current } else { Path::new("") };
    match args.format {
        Format::Human => report_human(&db, &diagnostics, base, jobs.len()),
        Format::Json => print(json_lines(&db, &diagnostics, base).as_bytes())?,
        Format::Sarif => print(sarif::log(db.base(), &diagnostics, base).as_bytes())?,
    }
    if count(&diagnostics, Severity::Error) == 0 { Ok(()) } else { Err(Failure::Reported) }
}

/// The command line wins over `querk.toml`.
fn with_arguments(mut options: Options, args: &CheckArgs) -> Options {
    let checks = options.checks_mut();
    checks.global_size = args.global_size.or(checks.global_size);
    checks.local_size = args.local_size.or(checks.local_size);
    (checks.shows_hints, checks.is_strict) = (args.hints, args.strict);
    options
}

/// Each file once, in the order of the command line, with folders replaced by their units.
fn files(
    db: &Database,
    paths: &[PathBuf],
    problems: &mut Vec<Diagnostic>,
) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(absolute(path));
            continue;
        }
        match units_under(db, &absolute(path)) {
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
fn units_under(db: &Database, folder: &Path) -> Result<Vec<PathBuf>, Invalid> {
    let nearest = folder
        .ancestors()
        .find_map(|root| Some((root, Config::read(db, &root.join(CONFIG_NAME)).transpose()?)));
    let (root, config) = nearest.unwrap_or((folder, Ok(Config::default())));
    let units = config?.units(db, root, |error| report(&format!("warning: {error}")))?;
    Ok(units.iter().map(|unit| root.join(unit)).filter(|unit| unit.starts_with(folder)).collect())
}

fn count(diagnostics: &[Diagnostic], severity: Severity) -> usize {
    diagnostics.iter().filter(|it| it.severity == severity).count()
}

fn report_human(db: &Database, diagnostics: &[Diagnostic], base: &Path, files: usize) {
    let style = if is_colored() { Style::Colored } else { Style::Plain };
    for diagnostic in diagnostics {
        report(&format!("{}\n", diagnostic.details().render_within(db.base(), style, base)));
    }
    report(&format!(
        "checked {}: {}, {}",
        counted(files, "file"),
        counted(count(diagnostics, Severity::Error), "error"),
        counted(count(diagnostics, Severity::Warning), "warning"),
    ));
}

#[derive(Serialize)]
struct JsonLine<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    severity: &'a str,
    code: &'a str,
    message: &'a str,
}

fn json_lines(db: &Database, diagnostics: &[Diagnostic], base: &Path) -> String {
    let line = |diagnostic: &Diagnostic| {
        let line = JsonLine {
            file: &diagnostic
                .details()
                .location
                .span
                .path_within(db.base(), base)
                .to_string_lossy(),
            line: diagnostic.line,
            column: diagnostic.column,
            severity: &diagnostic.severity.to_string(),
            code: diagnostic.code,
            message: &diagnostic.message,
        };
        serde_json::to_string(&line).expect("it has only strings and numbers") + "\n"
    };
    diagnostics.iter().map(line).collect()
}

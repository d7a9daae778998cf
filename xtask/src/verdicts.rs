//! `cargo xtask verdicts`: whether querk and clang refuse the same source, at the same line.

mod mutate;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::querk::{self, Querk};
use crate::units::{self, Unit};
use crate::{packages, repository, with_jobs};

/// Larger units cost more and show no more.
const MAX_UNIT_LINES: usize = 500;

/// What querk refuses in valid source, which a check of syntax and types cannot see.
const LATER_CODES: [&str; 4] =
    ["recursion", "undefined-function", "undefined-variable", "host-pointer"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The number of mutants
    #[arg(long, default_value_t = 1000)]
    seeds: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    #[command(flatten)]
    querk: querk::Choice,
    /// The clang to compare with
    #[arg(long, value_name = "PATH", default_value = querk_testkit::CLANG)]
    clang: PathBuf,
    /// The number of mutants to work on at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
}

struct FirstError {
    file: String,
    line: u64,
    message: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    BothAccept,
    SameLine,
    OtherLine,
    OnlyClangRefuses,
    OnlyQuerkRefuses,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut units = units::all_units()?;
    units.retain(|unit| unit.lines <= MAX_UNIT_LINES);
    let (corpus, querk) = (packages::fetch(&units)?, options.querk.prepare()?);
    let folder = repository().join("target/mutants");
    fs::create_dir_all(&folder)?;

    let judge = Judge { options, querk: &querk, corpus: &corpus };
    let seeds = (options.first..options.first + options.seeds).into_par_iter();
    let agreements = with_jobs(options.jobs, || {
        seeds.map(|seed| judge.mutant(seed, &units, &folder)).collect::<Result<Vec<_>>>()
    })??;

    let count = |kind| agreements.iter().filter(|&&it| it == kind).count();
    println!("both accept: {}", count(Agreement::BothAccept));
    println!("both refuse, at the same line: {}", count(Agreement::SameLine));
    println!("both refuse, at different lines: {}", count(Agreement::OtherLine));
    println!("only clang refuses: {}", count(Agreement::OnlyClangRefuses));
    println!("only querk refuses: {}", count(Agreement::OnlyQuerkRefuses));
    let differing = agreements.len() - count(Agreement::BothAccept) - count(Agreement::SameLine);
    ensure!(differing == 0, "{differing} of {} verdicts differ", agreements.len());
    Ok(())
}

struct Judge<'a> {
    options: &'a Options,
    querk: &'a Querk,
    corpus: &'a Path,
}

impl Judge<'_> {
    /// A mutant on which the two differ is reported, and left in `folder`.
    fn mutant(&self, seed: u64, units: &[Unit], folder: &Path) -> Result<Agreement> {
        let mut random = fastrand::Rng::with_seed(seed);
        let unit = &units[random.usize(..units.len())];
        let original = self.corpus.join(&unit.path);
        let mutant = mutate::mutate(&String::from_utf8_lossy(&fs::read(&original)?), &mut random);
        let path = folder.join(format!("{seed}.cl"));
        fs::write(&path, &mutant.source)?;
        let mut flags = unit.flags.clone();
        flags.extend(original.parent().map(|own| format!("-I{}", own.display())));

        let (clang, querk) = (self.clang(&flags, &path)?, self.querk(&flags, &path)?);
        let agreement = match (&clang, &querk) {
            (None, None) => Agreement::BothAccept,
            (Some(a), Some(b)) if (&a.file, a.line) == (&b.file, b.line) => Agreement::SameLine,
            (Some(_), Some(_)) => Agreement::OtherLine,
            (Some(_), None) => Agreement::OnlyClangRefuses,
            (None, Some(_)) => Agreement::OnlyQuerkRefuses,
        };
        if matches!(agreement, Agreement::BothAccept | Agreement::SameLine) {
            fs::remove_file(&path)?;
            return Ok(agreement);
        }
        let [clang, querk] = [clang, querk].map(|error| match error {
            Some(FirstError { file, line, message }) => format!("{file}:{line}: {message}"),
            None => "accepts".to_owned(),
        });
        println!(
            "{}, from {}\n    {}\n    clang: {clang}\n    querk: {querk}\n",
            path.display(),
            unit.name(),
            mutant.change
        );
        Ok(agreement)
    }

    fn clang(&self, flags: &[String], path: &Path) -> Result<Option<FirstError>> {
        let mut command = Command::new(&self.options.clang);
        command.args([
            "--target=spir64",
            "-fsyntax-only",
            "-w",
            "-ferror-limit=1",
            "-fno-show-column",
        ]);
        let output = command.args(flags).arg(path).current_dir(self.corpus).output();
        let output =
            output.with_context(|| format!("cannot run {}", self.options.clang.display()))?;
        let log = String::from_utf8_lossy(&output.stderr);
        let error = log.lines().find_map(|line| {
            let (place, message) =
                line.split_once(": error: ").or(line.split_once(": fatal error: "))?;
            let (file, line) = place.rsplit_once(':')?;
            Some(FirstError {
                file: file_name(file),
                line: line.parse().ok()?,
                message: message.to_owned(),
            })
        });
        ensure!(
            output.status.success() == error.is_none(),
            "clang failed on {}\n{log}",
            path.display()
        );
        Ok(error)
    }

    fn querk(&self, flags: &[String], path: &Path) -> Result<Option<FirstError>> {
        let mut command = self.querk.subcommand("check");
        command.args(["--format", "json", "-w", "-arch=spir64"]).args(flags).arg(path);
        let output = command.current_dir(self.corpus).output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "querk failed on {}\n{log}",
            path.display()
        );
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let error: serde_json::Value = serde_json::from_str(line)?;
            let text = |key: &str| error[key].as_str().unwrap_or_default();
            ensure!(text("code") != "internal-error", "querk failed on {}\n{line}", path.display());
            if !LATER_CODES.contains(&text("code")) {
                let line = error["line"].as_u64().unwrap_or_default();
                return Ok(Some(FirstError {
                    file: file_name(text("file")),
                    line,
                    message: text("message").to_owned(),
                }));
            }
        }
        Ok(None)
    }
}

/// The two compilers spell a header's folder differently.
fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().display().to_string()
}

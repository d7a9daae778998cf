//! `cargo xtask hot-functions`: lists the functions that compiles run, for the linker to keep together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xshell::Shell;

use crate::querk::{self, Choice};
use crate::requirements::{Requirement, install_missing, runs};
use crate::units::all_units;
use crate::{modules, packages, repository};

const LIST: &str = "crates/querk/hot-functions.txt";
const HEADING: &str = "# Written by `cargo xtask hot-functions`, and read by build.rs.\n";

/// Larger units take long under valgrind, and run little that is new.
const MAX_LINES: usize = 1_500;
/// Shaders are much alike.
const SHADER_STEP: usize = 3;
/// Functions are grouped by the share of the inputs that run them, in percent. Rarer ones are left out.
const TIERS: [usize; 6] = [95, 75, 50, 30, 15, 4];

const VALGRIND: Requirement = Requirement {
    description: "valgrind",
    debian_packages: &["valgrind"],
    is_met: |shell| runs(shell, "valgrind"),
};

pub(crate) fn run(querk: &Choice) -> Result<()> {
    install_missing(&Shell::new()?, &[VALGRIND])?;
    let mut units = all_units()?;
    units.retain(|unit| unit.lines <= MAX_LINES);
    let (corpus, querk) = (packages::fetch(&units)?, querk.prepare()?);
    let scratch = tempfile::tempdir()?;
    let (output, profile) = (scratch.path().join("out.spv"), scratch.path().join("profile"));
    let trace = |command: Command| {
        // A first build takes other paths than one that replaces its output.
        _ = fs::remove_file(&output);
        functions_run(&command, &corpus, &profile)
    };

    let compiles = units.iter().map(|unit| trace(querk.compile(&unit.flags, &unit.path, &output)));
    let mut names = by_tier(&compiles.collect::<Result<Vec<_>>>()?);
    let mut optimizations = Vec::new();
    for shader in modules::shaders("")?.iter().step_by(SHADER_STEP) {
        optimizations.push(trace(querk.opt("-O", shader.module()?, &output))?);
    }
    names.extend(by_tier(&optimizations));
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));

    fs::write(repository().join(LIST), format!("{HEADING}{}\n", names.join("\n")))?;
    println!("{LIST} has {} names", names.len());
    Ok(())
}

/// The functions of these runs, with the commonest tier first.
fn by_tier(runs: &[BTreeSet<String>]) -> Vec<String> {
    let mut counts = BTreeMap::<&String, usize>::new();
    for name in runs.iter().flatten() {
        *counts.entry(name).or_default() += 1;
    }
    let tier = |count: usize| TIERS.iter().position(|share| 100 * count >= share * runs.len());
    let listed: BTreeSet<_> =
        counts.into_iter().filter_map(|(name, count)| Some((tier(count)?, name))).collect();
    listed.into_iter().map(|(_, name)| name.clone()).collect()
}

fn functions_run(command: &Command, folder: &Path, profile: &Path) -> Result<BTreeSet<String>> {
    let mut valgrind = Command::new("valgrind");
    valgrind.args([
        "--tool=callgrind",
        "--demangle=no",
        "--compress-strings=no",
        "--separate-recs=1",
    ]);
    valgrind.arg(format!("--callgrind-out-file={}", profile.display()));
    querk::finish(
        valgrind.arg(command.get_program()).args(command.get_args()).current_dir(folder),
    )?;
    let text = fs::read_to_string(profile)?;
    let symbols = text.lines().filter_map(|line| line.strip_prefix("fn="));
    // The others are the C library's.
    let is_rust = |symbol: &&str| symbol.starts_with("_ZN") || symbol.starts_with("_R");
    // Link-time optimisation may add a number after a dot.
    let without_number = |symbol: &str| {
        symbol
            .trim_end_matches(|it: char| it.is_ascii_digit())
            .strip_suffix('.')
            .unwrap_or(symbol)
            .to_owned()
    };
    Ok(symbols.filter(is_rust).map(without_number).collect())
}

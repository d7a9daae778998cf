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
use crate::{packages, repository};

const LIST: &str = "crates/querk/hot-functions.txt";
const HEADING: &str = "# Written by `cargo xtask hot-functions`, and read by build.rs.\n";

/// Larger units take long under valgrind, and run little that is new.
const MAX_LINES: usize = 1_500;
/// Functions are grouped by the share of the units that run them, in percent. Rarer ones are left out.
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
    let mut counts = BTreeMap::<String, usize>::new();
    for unit in &units {
        let compile = querk.compile(&unit.flags, &unit.path, &scratch.path().join("out.spv"));
        for name in functions_run(&compile, &corpus, &scratch.path().join("profile"))? {
            *counts.entry(name).or_default() += 1;
        }
    }
    let tier = |count: usize| TIERS.iter().position(|share| 100 * count >= share * units.len());
    let listed: BTreeSet<_> =
        counts.into_iter().filter_map(|(name, count)| Some((tier(count)?, name))).collect();
    let lines: String = listed.iter().map(|(_, name)| format!("{name}\n")).collect();
    fs::write(repository().join(LIST), HEADING.to_owned() + &lines)?;
    println!("{LIST} has {} names, from {} units", listed.len(), units.len());
    Ok(())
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

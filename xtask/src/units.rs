//! The corpus's translation units, from `test-data/corpus/kernels.tsv`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use querk_testkit::{OPENCL_FLAG, PHYSICAL_FLAGS};

use crate::querk::Target;

/// The packages of applications, as opposed to compilers' tests and generated code.
const DEFAULT_PACKAGES: [&str; 3] = ["darktable", "ufo-filters-data", "python3-pyfai"];

pub(crate) struct Unit {
    pub(crate) package: &'static str,
    /// Relative to the corpus folder, as are the paths in the flags.
    pub(crate) path: PathBuf,
    pub(crate) flags: Vec<String>,
    /// Those that are not blank after preprocessing.
    pub(crate) lines: usize,
    pub(crate) kernels: usize,
    /// clspv's recorded result, and the mode in which it did best.
    pub(crate) peer_result: &'static str,
    pub(crate) peer_mode: &'static str,
}

impl Unit {
    fn parse(row: &[&'static str]) -> Result<Self> {
        let &[package, path, flags, lines, kernels, peer_result, peer_mode, _cpu_ms] = row else {
            bail!("expected 8 columns");
        };
        let flags = shlex::split(flags).context("the flags are badly quoted")?;
        Ok(Self {
            package,
            path: path.into(),
            flags,
            lines: lines.parse()?,
            kernels: kernels.parse()?,
            peer_result,
            peer_mode,
        })
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The `-include` files and then the unit's own, in the order in which they are read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let forced = self.flags.windows(2).filter(|pair| pair[0] == "-include");
        forced.map(|pair| Path::new(&pair[1])).chain([self.path.as_path()])
    }
}

/// The options that choose units and how querk compiles them.
#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Only the units whose path contains this
    filter: Option<String>,
    /// Only this package's units, rather than those of darktable, ufo-filters and pyFAI
    #[arg(long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// The units of every package
    #[arg(long, conflicts_with = "packages")]
    all: bool,
    /// Compile with physical addressing
    #[arg(long)]
    physical: bool,
    /// The target to compile for
    #[arg(long, value_enum, default_value_t, conflicts_with = "physical")]
    pub(crate) target: Target,
    /// querk's optimisation level, as in -O0
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "s"])]
    level: Option<String>,
}

impl Selection {
    pub(crate) fn units(&self) -> Result<Vec<Unit>> {
        let mut units = all_units()?;
        let mut known: Vec<&str> = units.iter().map(|unit| unit.package).collect();
        known.dedup();
        for package in &self.packages {
            ensure!(
                known.contains(&package.as_str()),
                "no package {package}; there are {}",
                known.join(", ")
            );
        }
        units.retain(|unit| {
            let in_package = match self.packages[..] {
                [] => self.all || DEFAULT_PACKAGES.contains(&unit.package),
                _ => self.packages.iter().any(|package| package == unit.package),
            };
            in_package && unit.name().contains(self.filter())
        });
        ensure!(!units.is_empty(), "no unit matches; --all searches every package");
        Ok(units)
    }

    pub(crate) fn filter(&self) -> &str {
        self.filter.as_deref().unwrap_or_default()
    }

    pub(crate) fn level_flag(&self) -> String {
        format!("-O{}", self.level.as_deref().unwrap_or_default())
    }

    pub(crate) fn querk_flags(&self, unit: &Unit) -> Vec<String> {
        let mut flags = unit.flags.clone();
        flags.extend(self.level.as_ref().map(|level| format!("-O{level}")));
        if self.physical {
            flags.extend(PHYSICAL_FLAGS.map(str::to_owned));
        }
        if self.target == Target::Opencl {
            flags.push(OPENCL_FLAG.to_owned());
        }
        flags
    }
}

pub(crate) fn all_units() -> Result<Vec<Unit>> {
    table_rows("kernels.tsv")
        .map(|row| {
            Unit::parse(&row).with_context(|| format!("kernels.tsv has a malformed row: {row:?}"))
        })
        .collect()
}

/// The rows of a table in `test-data/corpus`, which is tab-separated with `#` comments.
pub(crate) fn table_rows(name: &str) -> impl Iterator<Item = Vec<&'static str>> + use<> {
    let path = crate::repository().join("test-data/corpus").join(name);
    // Tables are small, and their cells are used until the task ends.
    let table = std::fs::read_to_string(path).expect("the table is in the repository").leak();
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split('\t').collect())
}

/// The width of a column that holds every unit's name.
pub(crate) fn name_width(units: &[Unit]) -> usize {
    units.iter().map(|unit| unit.name().len()).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_units_are_the_applications() {
        let selection = Selection {
            filter: None,
            packages: Vec::new(),
            all: false,
            physical: false,
            target: Target::Vulkan,
            level: None,
        };
        let units = selection.units().unwrap();
        assert_eq!(units.len(), 109);
        assert_eq!(units.iter().filter(|unit| unit.peer_result == "ok").count(), 94);
    }
}

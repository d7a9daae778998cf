//! The kernels whose barriers are deleted: ours in `test-data/barriers`, and the corpus's.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use querk_testkit::{KernelLaunch, test_data};

use crate::packages;
use crate::units::{all_units, table_rows};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Own,
    Corpus,
}

pub(super) struct Subject {
    pub(super) origin: Origin,
    /// The file's stem and the kernel, as a relative path.
    pub(super) name: String,
    /// What the path and the flags are relative to.
    pub(super) folder: PathBuf,
    pub(super) path: PathBuf,
    pub(super) flags: Vec<String>,
    pub(super) launch: KernelLaunch,
}

/// Those whose name contains `filter`.
pub(super) fn subjects(filter: &str) -> Result<Vec<Subject>> {
    let mut subjects = own(filter)?;
    subjects.extend(corpus(filter)?);
    ensure!(!subjects.is_empty(), "no kernel's name contains `{filter}`");
    Ok(subjects)
}

fn own(filter: &str) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for entry in fs::read_dir(test_data().join("barriers"))? {
        let path = Path::new("barriers").join(entry?.file_name());
        let launches = KernelLaunch::all_in(&fs::read_to_string(test_data().join(&path))?);
        for launch in launches.with_context(|| format!("cannot load {}", path.display()))? {
            subjects.push(Subject {
                origin: Origin::Own,
                name: name(&path, &launch),
                folder: test_data(),
                path: path.clone(),
                flags: Vec::new(),
                launch,
            });
        }
    }
    subjects.retain(|subject| subject.name.contains(filter));
    subjects.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(subjects)
}

fn corpus(filter: &str) -> Result<Vec<Subject>> {
    let (units, mut subjects) = (all_units()?, Vec::new());
    for row in table_rows("launches.tsv") {
        let [path, launch] = row[..] else { bail!("launches.tsv has a malformed row: {row:?}") };
        let unit = units.iter().find(|unit| unit.name() == path);
        let unit = unit.with_context(|| format!("kernels.tsv does not list {path}"))?;
        let launch =
            KernelLaunch::parse(launch).with_context(|| format!("bad launch: {launch}"))?;
        let name = name(&unit.path, &launch);
        if name.contains(filter) {
            subjects.push(Subject {
                origin: Origin::Corpus,
                name,
                folder: packages::fetch(std::slice::from_ref(unit))?,
                path: unit.path.clone(),
                flags: unit.flags.clone(),
                launch,
            });
        }
    }
    Ok(subjects)
}

fn name(path: &Path, launch: &KernelLaunch) -> String {
    format!("{}/{}", path.with_extension("").display(), launch.kernel)
}

//! What a build leaves beside its modules, so that the next can skip the units that are up to date.
//!
//! Each module has one fingerprint of all that it was made from and of itself. A unit is up to date
//! if the disk gives that fingerprint again, so a record that is wrong in any way matches nothing.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use querk_base::{Contents, Disk, Unit};
use querk_queries::Compiler;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::project::Job;
use crate::output::{read_previous, report, write_file};

const FILE_NAME: &str = ".querk-record.json";
const VERSION: u32 = 1;

type Digest = u128;

#[derive(Serialize, Deserialize)]
struct StoredRecord {
    version: u32,
    /// By module.
    units: BTreeMap<PathBuf, Entry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// Those that were read, and those that were looked for.
    files: Vec<PathBuf>,
    /// Rendered, to be shown again.
    pub(super) warnings: Vec<String>,
    fingerprint: String,
}

pub(super) struct BuildRecord {
    path: PathBuf,
    compiler: Digest,
    /// As the last build left them.
    units: BTreeMap<PathBuf, Entry>,
}

impl BuildRecord {
    /// `None` if this program cannot tell itself from another.
    pub(super) fn load(out_dir: &Path) -> Option<BuildRecord> {
        let path = out_dir.join(FILE_NAME);
        let stored = read_previous(&path)
            .and_then(|bytes| serde_json::from_slice::<StoredRecord>(&bytes).ok());
        let units = stored.filter(|it| it.version == VERSION).map(|it| it.units);
        Some(BuildRecord { path, compiler: compiler()?, units: units.unwrap_or_default() })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// For each job, its entry if it is up to date.
    pub(super) fn up_to_date(&self, jobs: &[Job]) -> Vec<Option<&Entry>> {
        let mut on_disk: HashMap<&Path, Digest> = HashMap::new();
        let check = |job: &Job| {
            let entry = self.units.get(&job.output)?;
            let module = read_previous(&job.output)?;
            let files = entry.files.iter().map(|path| {
                (
                    &**path,
                    *on_disk.entry(path).or_insert_with(|| digest(Contents::read(&Disk, path))),
                )
            });
            let files: Vec<_> = files.collect();
            let fingerprint = self.fingerprint(job, &files, &module, &entry.warnings);
            (fingerprint == entry.fingerprint).then_some(entry)
        };
        jobs.iter().map(check).collect()
    }

    /// The entry for a module that has just been made, unless it must be made every time.
    pub(super) fn entry(
        &self,
        db: &Compiler,
        unit: Unit,
        job: &Job,
        module: &[u8],
        warnings: Vec<String>,
    ) -> Option<Entry> {
        let base = db.base();
        // clang does not say where it looked for headers, and may itself have changed.
        if unit.goes_through_clang(base) {
            return None;
        }
        // The texts that were compiled count, since the disk may have changed meanwhile.
        let files = db.input_files(unit)?.into_iter();
        let files: Vec<_> = files.map(|it| (it.path(base), digest(it.contents(base)))).collect();
        let fingerprint = self.fingerprint(job, &files, module, &warnings);
        // JSON holds only Unicode.
        let files = files.iter().map(|(path, _)| path.to_str().map(PathBuf::from));
        Some(Entry { files: files.collect::<Option<_>>()?, warnings, fingerprint })
    }

    /// Replaces the record, if these entries differ from its own.
    pub(super) fn save<'a>(&self, entries: impl Iterator<Item = (&'a Job, &'a Entry)>) {
        let units = entries.map(|(job, entry)| (job.output.clone(), entry.clone())).collect();
        if units != self.units
            && let Ok(text) = serde_json::to_vec(&StoredRecord { version: VERSION, units })
            && let Err(failure) = write_file(&self.path, &text)
        {
            report(&format!("warning: {failure}"));
        }
    }

    fn fingerprint(
        &self,
        job: &Job,
        files: &[(&Path, Digest)],
        module: &[u8],
        warnings: &[String],
    ) -> String {
        let all = (self.compiler, &job.source, &job.options, files, module, warnings);
        format!("{:032x}", digest(all))
    }
}

/// The program's size and date stand for its bytes, which take longer to read than a build takes.
fn compiler() -> Option<Digest> {
    let path = std::env::current_exe().ok()?;
    let metadata = fs::metadata(&path).ok()?;
    Some(digest((env!("CARGO_PKG_VERSION"), path, metadata.len(), metadata.modified().ok()?)))
}

/// `Hash` may differ between two builds of querk, but so does [`compiler`].
fn digest(value: impl Hash) -> Digest {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

//! Writes the record from within a host. It writes as soon as there is something new, since a host may
//! crash or never end.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::format::SourceEntry;
use crate::{Argument, Build, Launch, RECORD_VARIABLE, store};

/// A host that generates its kernels could go on for ever.
const MOST_BUILDS: usize = 4096;
const MOST_BUILDS_OF_SOURCE: usize = 64;
/// For one kernel of one build. Each has a size of group that the earlier ones lack, except that a second
/// may differ only in its number of groups.
const MOST_LAUNCHES: usize = 4;

pub struct Recorder {
    folder: PathBuf,
    builds: Mutex<Vec<Arc<BuildRecorder>>>,
}

/// One way in which one source has been built.
pub struct BuildRecorder {
    /// That of the source's entry.
    path: PathBuf,
    file: Option<PathBuf>,
    /// Without kernels or launches.
    build: Build,
    /// Those of this run, for each kernel that the host has asked for.
    launches: Mutex<FxHashMap<String, Vec<Launch>>>,
}

impl Recorder {
    /// None unless the host is being recorded.
    pub fn from_environment() -> Option<Recorder> {
        std::env::var_os(RECORD_VARIABLE).filter(|it| !it.is_empty()).map(Recorder::new)
    }

    pub fn new(folder: impl Into<PathBuf>) -> Recorder {
        Recorder { folder: folder.into(), builds: Mutex::default() }
    }

    /// For a source that the host gave as a text. None once there are too many.
    pub fn note_text(&self, text: &str, build: Build) -> Option<Arc<BuildRecorder>> {
        self.note(text.as_bytes(), None, build, |entry| {
            let path = entry.with_extension("cl");
            if path.exists() { Ok(()) } else { store::replace(&path, text) }
        })
    }

    pub fn note_file(&self, file: &Path, build: Build) -> Option<Arc<BuildRecorder>> {
        self.note(file.as_os_str().as_encoded_bytes(), Some(file.to_owned()), build, |_| Ok(()))
    }

    fn note(
        &self,
        identity: &[u8],
        file: Option<PathBuf>,
        build: Build,
        save_text: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Option<Arc<BuildRecorder>> {
        let path = self.folder.join(format!("{:016x}.json", xxh3_64(identity)));
        let mut builds = self.builds.lock();
        if let Some(known) = builds.iter().find(|it| it.path == path && it.build.is_like(&build)) {
            return Some(known.clone());
        } else if builds.len() == MOST_BUILDS {
            return None;
        }
        let new = Arc::new(BuildRecorder { path, file, build, launches: Mutex::default() });
        new.update(|_| save_text(&new.path));
        builds.push(new.clone());
        Some(new)
    }
}

impl BuildRecorder {
    /// The host has asked for `kernel`, which is one of `all`.
    pub fn note_kernel<'a>(&self, kernel: &str, all: impl Iterator<Item = &'a str>) {
        let mut launches = self.launches.lock();
        if launches.contains_key(kernel) {
            return;
        }
        launches.insert(kernel.to_owned(), Vec::new());
        self.update(|stored| {
            all.for_each(|it| *stored.kernels.entry(it.to_owned()).or_default() |= it == kernel);
            Ok(())
        });
    }

    pub fn note_launch(
        &self,
        kernel: &str,
        [global_size, local_size]: [[u32; 3]; 2],
        arguments: impl FnOnce() -> Vec<Argument>,
    ) {
        let mut launches = self.launches.lock();
        let is_new = match launches.get(kernel).map_or(&[][..], Vec::as_slice) {
            [only] => (only.global_size, only.local_size) != (global_size, local_size),
            known => {
                known.len() < MOST_LAUNCHES && known.iter().all(|it| it.local_size != local_size)
            }
        };
        if !is_new {
            return;
        }
        let own = launches.entry(kernel.to_owned()).or_default();
        own.push(Launch {
            kernel: kernel.to_owned(),
            global_size,
            local_size,
            arguments: arguments(),
        });
        self.update(|stored| {
            // Those of an earlier run stay only for the kernels that this run does not launch.
            stored.launches.retain(|it| it.kernel != kernel);
            stored.launches.extend_from_slice(own);
            Ok(())
        });
    }

    /// The host's own work goes on if the record cannot be written.
    fn update(&self, change: impl FnOnce(&mut Build) -> io::Result<()>) {
        if let Err(error) = self.try_update(change) {
            _ = writeln!(io::stderr(), "querk: cannot write {}: {error}", self.path.display());
        }
    }

    fn try_update(&self, change: impl FnOnce(&mut Build) -> io::Result<()>) -> io::Result<()> {
        let _lock = store::lock(self.path.parent().expect("it is in the record"))?;
        let stored: Option<SourceEntry> = store::read(&self.path).map_err(io::Error::other)?;
        let mut builds = stored.unwrap_or_default().builds;
        let earlier = builds.extract_if(.., |it| it.is_like(&self.build)).last();
        let Build { kernels, launches, .. } = earlier.unwrap_or_default();
        let mut own = Build { kernels, launches, ..self.build.clone() };
        change(&mut own)?;
        builds.insert(0, own);
        if builds.len() > MOST_BUILDS_OF_SOURCE {
            let idle = builds.iter().rposition(|it| it.launches.is_empty()).filter(|&at| at > 0);
            builds.remove(idle.unwrap_or(MOST_BUILDS_OF_SOURCE));
        }
        store::write(&self.path, &SourceEntry { file: self.file.clone(), builds })
    }
}

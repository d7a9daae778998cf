//! The files that a database sees: the disk during a build, and later only what that build read.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use querk_base::{Contents, Disk, FileSystem};

/// The folder of the texts that a host gives. It is relative, and every path on disk is absolute.
pub(crate) const HOST_FOLDER: &str = "<program>";

/// Every header that a build looked for, as it found it.
pub(crate) type Snapshot = Arc<[(PathBuf, Contents)]>;

pub(crate) enum View {
    /// The disk, behind these headers of the host's.
    Live(HashMap<PathBuf, String>),
    /// The database is given these contents directly, and there is no other file.
    Past(Snapshot),
}

/// A file system that can be switched after a database has taken a clone of it.
#[derive(Clone)]
pub(crate) struct SwitchedFiles(Arc<Mutex<View>>);

impl Default for SwitchedFiles {
    fn default() -> SwitchedFiles {
        SwitchedFiles(Arc::new(Mutex::new(View::Past(Snapshot::default()))))
    }
}

impl SwitchedFiles {
    pub(crate) fn show(&self, view: View) {
        *self.view() = view;
    }

    fn view(&self) -> MutexGuard<'_, View> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FileSystem for SwitchedFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match &*self.view() {
            View::Live(given) if let Some(text) = given.get(path) => Ok(text.clone().into_bytes()),
            View::Live(_) if path.has_root() => Disk.read(path),
            View::Live(_) | View::Past(_) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn is_link(&self, path: &Path) -> bool {
        match &*self.view() {
            View::Live(_) => path.has_root() && Disk.is_link(path),
            // A recorded path has kept a `..` only where that follows a link.
            View::Past(files) => files.iter().any(|(file, _)| file.starts_with(path.join(".."))),
        }
    }
}

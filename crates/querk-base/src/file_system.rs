//! Where source files come from.

use std::io;
use std::path::{Component, Path, PathBuf};

/// A source of files, such as the disk or a program's own table of headers.
///
/// A database asks for each path once, from any of its threads, and again only on a reload. With
/// `--frontend clang` only the root file comes from here, since clang reads headers itself.
pub trait FileSystem: Send + Sync {
    /// The file's bytes. [`io::ErrorKind::NotFound`] makes a search for a header go on to the next
    /// folder, and any other error is reported.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Whether `path` is a symbolic link, so that `path/..` need not be the folder that holds it.
    fn is_link(&self, _path: &Path) -> bool {
        false
    }
}

/// The operating system's files.
pub struct Disk;

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }
}

/// Drops `.` and `dir/..` from a path on disk.
pub fn normalize(path: &Path) -> PathBuf {
    normalize_in(&Disk, path)
}

pub(crate) fn normalize_in(files: &dyn FileSystem, path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() && !files.is_link(&normal) => {
                normal.pop();
            }
            _ => normal.push(component),
        }
    }
    normal
}

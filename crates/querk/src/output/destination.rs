//! Where a path that is written to really leads, and whether that would lose an input.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use file_id::{FileId, get_file_id};

use crate::Failure;

/// Linux gives up after as many.
pub(crate) const MAX_LINKS: usize = 40;

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Destination {
    /// No link, and in a folder without links if that exists. There may be nothing there yet.
    Path(PathBuf),
    /// A file that the caller has opened, as `/dev/stdout` and `/dev/fd/3` name them.
    Descriptor(u32),
}

impl Destination {
    /// `fs::canonicalize` will not do: it fails on a dangling link, and goes through a descriptor
    /// to the file behind it.
    pub(crate) fn of(path: &Path) -> io::Result<Destination> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Ok(Destination::Path(path));
            };
            let folder = folder.canonicalize().unwrap_or_else(|_| querk_base::normalize(folder));
            if let Some(number) = name.to_str().and_then(|name| name.parse().ok())
                && Path::new("/dev/fd").canonicalize().is_ok_and(|it| it == folder)
            {
                return Ok(Destination::Descriptor(number));
            }
            let link = folder.join(name);
            match fs::read_link(&link) {
                Ok(target) => path = folder.join(target),
                Err(_) => return Ok(Destination::Path(link)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

/// Whether what is written to the second path would replace what was written to the first.
pub(crate) fn collide(first: &Path, second: &Path) -> bool {
    let replaced = |path: &Path| match Destination::of(path) {
        Ok(Destination::Path(it)) if path != "-" && (it.is_file() || !it.exists()) => Some(it),
        _ => None,
    };
    replaced(first).is_some_and(|first| replaced(second) == Some(first))
}

/// The existing files that a command is about to replace. They are known by their identity on the
/// disk, so that no link or other spelling hides one.
pub(crate) struct Replaced(HashMap<FileId, PathBuf>);

impl Replaced {
    pub(crate) fn new(outputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Replaced {
        let existing = outputs.into_iter().filter_map(|path| {
            let path = Some(path.as_ref()).filter(|&path| path != "-" && path.is_file())?;
            Some((get_file_id(path).ok()?, path.to_owned()))
        });
        Replaced(existing.collect())
    }

    /// Fails if one of `inputs` is among the files. `-` is standard input.
    pub(crate) fn spare(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<(), Failure> {
        for input in inputs.into_iter().take_while(|_| !self.0.is_empty()) {
            let input = input.as_ref();
            let opened = if input == "-" { Path::new("/dev/stdin") } else { input };
            let Some(output) = get_file_id(opened).ok().and_then(|id| self.0.get(&id)) else {
                continue;
            };
            let alias =
                if input == output { String::new() } else { format!(", `{}`", input.display()) };
            let output = output.display();
            return Err(Failure::Usage(format!("the output `{output}` is also an input{alias}")));
        }
        Ok(())
    }

    /// False if all are SPIR-V modules, as after an earlier run. It is then not worth finding
    /// every unit's headers beforehand.
    pub(crate) fn may_hold_source(&self) -> bool {
        let is_module = |path: &PathBuf| {
            let mut start = [0; 4];
            fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && u32::from_le_bytes(start) == spirv::MAGIC_NUMBER
        };
        !self.0.values().all(is_module)
    }
}

//! Reads and writes the record's files. Each is replaced whole, so a reader never sees half of one.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Relative to the folder in which the host was run.
pub const FOLDER: &str = ".querk/record";
/// It is written last, when the host has ended.
pub const PLACES_NAME: &str = "places.json";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct InvalidRecord {
    pub path: PathBuf,
    cause: String,
}

impl InvalidRecord {
    pub(crate) fn new(path: &Path, cause: impl std::fmt::Display) -> InvalidRecord {
        let cause =
            format!("the record cannot be used: {cause}; delete `{FOLDER}` and record again");
        InvalidRecord { path: path.to_owned(), cause }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

/// None if there is no such file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, InvalidRecord> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| InvalidRecord::new(path, error))?,
    };
    let damaged = |error| InvalidRecord::new(path, error);
    match serde_json::from_slice::<Header>(&bytes).map_err(damaged)?.format {
        FORMAT => serde_json::from_slice(&bytes).map_err(damaged),
        other => Err(InvalidRecord::new(path, format!("it has format {other}, of a newer querk"))),
    }
}

pub(crate) fn write(path: &Path, contents: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_string(&Versioned { format: FORMAT, contents })?;
    replace(path, &(text + "\n"))
}

pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().expect("it is in the record"))?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}

/// Keeps other processes from changing the record until the result is dropped.
pub(crate) fn lock(folder: &Path) -> io::Result<fs::File> {
    fs::create_dir_all(folder)?;
    let file = fs::File::create(folder.join("lock"))?;
    file.lock().map(|()| file)
}

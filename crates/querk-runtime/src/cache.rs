//! Keeps what the driver made of each pipeline in a file, for the next run.
//!
//! It only saves time. So a file that is missing, damaged or cannot be written is no error, and the
//! folder can be deleted at any moment.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;

use xxhash_rust::xxh3::xxh3_64;

/// When a process first adds a file, the oldest ones beyond this are removed.
const MOST_BYTES: u64 = 256 << 20;

/// Each file is the XXH3 checksum of the driver's data, and then that data. Drivers do not check it,
/// and may crash on data that is damaged.
pub(crate) struct PipelineFiles {
    folder: PathBuf,
    most_bytes: u64,
    trimming: Once,
}

impl PipelineFiles {
    /// The folder's name has the version of the files' format.
    pub(crate) fn within(cache: PathBuf) -> PipelineFiles {
        let folder = cache.join("pipelines-1");
        PipelineFiles { folder, most_bytes: MOST_BYTES, trimming: Once::new() }
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}"))
    }

    pub(crate) fn read(&self, key: u128) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (&checksum, data) = bytes.split_first_chunk()?;
        (u64::from_le_bytes(checksum) == xxh3_64(data)).then(|| data.to_vec())
    }

    /// Another process sees the whole file or none.
    pub(crate) fn write(&self, key: u128, data: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        self.trimming.call_once(|| _ = self.trim());
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&xxh3_64(data).to_le_bytes())?;
        file.write_all(data)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn trim(&self) -> io::Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let metadata = entry.metadata()?;
            files.push((metadata.modified()?, metadata.len(), entry.path()));
        }
        files.sort();
        let mut kept_bytes = 0;
        for (_, bytes, path) in files.into_iter().rev() {
            kept_bytes += bytes;
            if kept_bytes > self.most_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_damaged_or_deleted_file_is_a_miss() {
        let cache = tempfile::tempdir().unwrap();
        let files = PipelineFiles::within(cache.path().into());
        files.write(7, b"machine code").unwrap();
        assert_eq!(files.read(7).unwrap(), b"machine code");
        assert_eq!(files.read(8), None);

        let whole = fs::read(files.path(7)).unwrap();
        for length in [0, 8, whole.len() - 1] {
            fs::write(files.path(7), &whole[..length]).unwrap();
            assert_eq!(files.read(7), None);
        }
        fs::remove_dir_all(&files.folder).unwrap();
        files.write(7, b"again").unwrap();
        assert_eq!(files.read(7).unwrap(), b"again");
    }

    #[test]
    fn the_oldest_files_go_when_there_are_too_many() {
        let cache = tempfile::tempdir().unwrap();
        let open =
            || PipelineFiles { most_bytes: 150, ..PipelineFiles::within(cache.path().into()) };
        let earlier = open();
        for key in [1, 2] {
            earlier.write(key, &[0; 100]).unwrap();
        }
        let oldest = fs::File::options().write(true).open(earlier.path(1)).unwrap();
        oldest.set_modified(SystemTime::UNIX_EPOCH).unwrap();

        let later = open();
        later.write(3, &[0; 100]).unwrap();
        assert_eq!([1, 2, 3].map(|key| later.read(key).is_some()), [false, true, true]);
    }
}

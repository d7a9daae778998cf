//! Reads a record, and says which of its sources a file went into.

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::format::{Place, Places, SourceEntry};
use crate::fragments::{CodeLines, Match};
use crate::{Build, FOLDER, InvalidRecord, PLACES_NAME, store};

pub struct Record {
    /// The folder in which the host was run.
    root: PathBuf,
    /// The most recently built or launched first.
    sources: Vec<Source>,
    places: Places,
}

pub struct Source {
    /// It differs between any two sources, and can be the name of a file.
    pub name: String,
    /// Empty for CUDA and HIP.
    pub text: String,
    /// The most recent first.
    pub builds: Vec<Build>,
    file: Option<PathBuf>,
    lines: OnceLock<CodeLines>,
}

/// A source that a file went into.
pub struct Fragment<'a> {
    pub source: &'a Source,
    /// The part of its text that the file became.
    pub bytes: Range<usize>,
}

impl Record {
    /// None if no host has been recorded in this folder.
    pub fn read(root: &Path) -> Result<Option<Record>, InvalidRecord> {
        let folder = root.join(FOLDER);
        if !folder.is_dir() {
            return Ok(None);
        }
        let dated = |entry: io::Result<fs::DirEntry>| {
            entry.and_then(|it| Ok((Reverse(it.metadata()?.modified()?), it.path())))
        };
        let listed = fs::read_dir(&folder).map_err(|error| InvalidRecord::new(&folder, error))?;
        // A host that is still running has temporary files here, which come and go.
        let mut files: Vec<_> = listed.flat_map(dated).collect();
        files.retain(|(_, it)| {
            it.extension().is_some_and(|it| it == "json") && !it.ends_with(PLACES_NAME)
        });
        files.sort();
        let sources = files.iter().filter_map(|(_, path)| Source::read(path).transpose());
        let sources = sources.collect::<Result<_, _>>()?;
        let places = store::read(&folder.join(PLACES_NAME))?.unwrap_or_default();
        Ok(Some(Record { root: root.to_owned(), sources, places }))
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The files whose places are known.
    pub fn placed_files(&self) -> impl Iterator<Item = PathBuf> {
        self.places.files.keys().map(|file| self.root.join(file))
    }

    /// The source of CUDA or HIP that was compiled from this file.
    pub fn compiled_from(&self, file: &Path) -> Option<&Source> {
        self.sources.iter().find(|source| source.file.as_deref() == Some(file))
    }

    /// Where the file was when the run ended, or else where most of its present `text` is.
    pub fn fragments(&self, file: &Path, text: &str) -> Vec<Fragment<'_>> {
        let placed =
            self.places.files.get(self.key(file)).into_iter().flatten().filter_map(|place| {
                let source = self.sources.iter().find(|it| it.name == place.source)?;
                source
                    .text
                    .get(place.bytes.clone())
                    .map(|_| Fragment { source, bytes: place.bytes.clone() })
            });
        let placed: Vec<_> = placed.collect();
        if placed.is_empty() { self.search(file, text) } else { placed }
    }

    fn key<'a>(&self, file: &'a Path) -> &'a Path {
        file.strip_prefix(&self.root).unwrap_or(file)
    }

    /// Whether a file of another name is known to be in these bytes. Kernel files often begin as copies of
    /// one another, so a file that merely resembles those bytes is then not theirs.
    fn is_taken(&self, file: &Path, source: &Source, bytes: &Range<usize>) -> bool {
        let overlaps = |it: &Place| {
            it.source == source.name && it.bytes.start < bytes.end && bytes.start < it.bytes.end
        };
        self.places.files.iter().any(|(other, places)| {
            other.file_name() != file.file_name()
                && places.iter().any(overlaps)
                && self.root.join(other).exists()
        })
    }

    fn matches(&self, text: &str) -> impl Iterator<Item = (&Source, Match)> {
        let own = CodeLines::of(text);
        self.sources.iter().filter_map(move |source| {
            Some((source, source.lines.get_or_init(|| CodeLines::of(&source.text)).find(&own)?))
        })
    }

    fn search(&self, file: &Path, text: &str) -> Vec<Fragment<'_>> {
        let is_free = |(source, it): &(&Source, Match)| {
            it.is_whole || !self.is_taken(file, source, &it.bytes)
        };
        let mut found: Vec<_> = self.matches(text).filter(is_free).collect();
        let most = found.iter().map(|(_, it)| it.weight).max();
        found.retain(|(_, it)| Some(it.weight) == most);
        found.into_iter().map(|(source, it)| Fragment { source, bytes: it.bytes }).collect()
    }

    /// Whether it is more than blanks and comments.
    pub fn has_code(text: &str) -> bool {
        !CodeLines::of(text).is_empty()
    }

    /// Whether one text is the other, or an edit of it.
    pub fn resembles(text: &str, other: &str) -> bool {
        CodeLines::of(other).find(&CodeLines::of(text)).is_some()
    }

    /// Notes where each of these files is in the sources, and gives how many are in any. A file that is
    /// in none keeps the place that an earlier run gave it.
    pub fn place_files<'a>(
        mut self,
        files: impl Iterator<Item = (&'a Path, &'a str)>,
    ) -> io::Result<usize> {
        // JSON holds only Unicode.
        let mut files: Vec<_> = files.filter(|(file, _)| file.to_str().is_some()).collect();
        // Those that are whole in a source take their places first.
        files.sort_by_cached_key(|(_, text)| !self.matches(text).any(|(_, it)| it.is_whole));
        for (file, text) in files {
            let place =
                |it: Fragment<'_>| Place { source: it.source.name.clone(), bytes: it.bytes };
            let places: Vec<_> = self.search(file, text).into_iter().map(place).collect();
            if !places.is_empty() {
                self.places.files.insert(self.key(file).to_owned(), places);
            }
        }
        store::write(&self.root.join(FOLDER).join(PLACES_NAME), &self.places)?;
        Ok(self.places.files.len())
    }
}

impl Source {
    fn read(path: &Path) -> Result<Option<Source>, InvalidRecord> {
        let Some(SourceEntry { file, builds }) = store::read(path)? else { return Ok(None) };
        let text_path = path.with_extension("cl");
        let text = match file {
            Some(_) => String::new(),
            None => {
                fs::read_to_string(&text_path).map_err(|it| InvalidRecord::new(&text_path, it))?
            }
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Some(Source { name, text, builds, file, lines: OnceLock::new() }))
    }
}

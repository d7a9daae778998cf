//! A quick, textual view of a folder's sources, to guess which files are worth preprocessing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use querk_base::file_kinds::{has_extension, source_extensions};
use walkdir::{DirEntry, WalkDir};

/// Bounds the search if the folder turns out to be, say, a home directory.
const MAX_ENTRIES: usize = 50_000;

pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// The file names in its directives. A computed include may take its name from any of them.
    mentions: HashSet<String>,
}

impl Source {
    fn read(path: PathBuf) -> Option<Source> {
        let text = String::from_utf8_lossy(&std::fs::read(&path).ok()?).into_owned();
        let directives = querk_base::without_byte_order_mark(&text)
            .lines()
            .filter(|line| line.trim_start_matches([' ', '\t']).starts_with('#'));
        let names = directives.flat_map(|line| line.split(['"', '<', '>', '(', ')', '/', '\\']));
        let mentions = names.filter(|name| name.contains('.')).map(str::to_owned).collect();
        Some(Source { path, text, mentions })
    }
}

/// The sources as they are on disk, in the order of their paths.
pub struct Sources(pub Vec<Source>);

impl Sources {
    pub fn under(folder: &Path) -> Sources {
        let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        let paths =
            walk.filter_entry(is_shown).take(MAX_ENTRIES).flatten().map(DirEntry::into_path);
        let extensions = source_extensions();
        let is_source = |path: &PathBuf| has_extension(path, &extensions) && path.is_file();
        Sources(paths.filter(is_source).filter_map(Source::read).collect())
    }

    /// The files that seem to include `header`, directly or not, nearest first.
    pub fn includers(&self, header: &Path) -> Vec<&Source> {
        let mut others: Vec<&Source> = self.0.iter().filter(|it| it.path != header).collect();
        let mut found: Vec<&Source> = Vec::new();
        let mut included = Some(header);
        let mut visited = 0;
        while let Some(name) = included.and_then(|path| path.file_name()?.to_str()) {
            found.extend(others.extract_if(.., |source| source.mentions.contains(name)));
            included = found.get(visited).map(|source| source.path.as_path());
            visited += 1;
        }
        found
    }
}

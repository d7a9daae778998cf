//! Searches the files on disk for units: one that includes a header, or those that may use a name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use querk_base::Unit;
use querk_base::file_kinds::is_kernel_file;
use querk_project::Sources;
use querk_queries::Compiler;

use super::{Workspace, files_of};

/// How many files that seem to include a header are preprocessed to find one that does.
const MAX_INCLUDERS_TRIED: usize = 16;

impl Workspace {
    /// `None` for a header, or for a `.cl` file without kernels, which is often used as one.
    fn own_unit(&mut self, path: &Path) -> Option<Unit> {
        let unit = is_kernel_file(path).then(|| self.unit(path))?;
        let db = self.db.base();
        (unit.is_hip(db) || unit.is_shader(db) || !querk_sema::kernels(db, unit).is_empty())
            .then_some(unit)
    }

    /// The unit in which to check the file: its own, or for a header that of a file that includes
    /// it. `sources` caches the search of the folder between calls.
    pub(super) fn context_of(&mut self, path: &Path, sources: &mut Option<Sources>) -> Unit {
        if let Some(unit) = self.own_unit(path) {
            return unit;
        }
        let file = self.file(path);
        let includes = |db: &Compiler, unit: Unit| files_of(db, unit)[1..].contains(&file);
        let mut in_use = self.documents.values().filter_map(|document| document.unit);
        if let Some(unit) = in_use.find(|&unit| includes(&self.db, unit)) {
            return unit;
        }
        let sources = sources.get_or_insert_with(|| self.sources_around(path));
        let candidates = sources.includers(path).into_iter().filter(|it| is_kernel_file(&it.path));
        let mut without_kernels = None;
        for candidate in candidates.take(MAX_INCLUDERS_TRIED) {
            let unit = self.unit(&candidate.path);
            if includes(&self.db, unit) {
                if self.own_unit(&candidate.path).is_some() {
                    return unit;
                }
                without_kernels.get_or_insert(unit);
            }
        }
        without_kernels.unwrap_or_else(|| self.unit(path))
    }

    fn sources_around(&mut self, path: &Path) -> Sources {
        let project = self.settings(path).project;
        let in_workspace = || self.folders.iter().find(|folder| path.starts_with(folder)).cloned();
        let folder = project.or_else(in_workspace);
        match folder.as_deref().or(path.parent()).filter(|_| path.is_absolute()) {
            Some(folder) => Sources::under(folder),
            None => Sources(Vec::new()),
        }
    }

    /// The units in which a `name` that `home` declares may be used, starting with `first`. `None`
    /// if more than `most` closed files have to be read for it.
    pub(crate) fn units_using(
        &mut self,
        first: Unit,
        name: &str,
        home: &Path,
        most: usize,
    ) -> Option<Vec<Unit>> {
        let sources = self.sources_around(home);
        let users = sources.includers(home).into_iter().filter(|source| source.text.contains(name));
        let users: Vec<PathBuf> = users.map(|source| source.path.clone()).collect();
        if users.len() > most {
            return None;
        }
        Some(self.units_to_search(Some(first), &users, sources))
    }

    /// The open units, and up to `most` others whose text has `query` in it.
    pub(crate) fn units_mentioning(&mut self, query: &str, most: usize) -> Vec<Unit> {
        let query = query.to_lowercase();
        let sources =
            Sources(self.folders.iter().flat_map(|folder| Sources::under(folder).0).collect());
        let matching =
            sources.0.iter().filter(|source| source.text.to_lowercase().contains(&query));
        let paths: Vec<PathBuf> = matching.take(most).map(|source| source.path.clone()).collect();
        self.units_to_search(None, &paths, sources)
    }

    /// `first`, the open units, and those in which `paths` are understood. Each comes once. Shaders
    /// are left out, since querk does not parse them.
    fn units_to_search(
        &mut self,
        first: Option<Unit>,
        paths: &[PathBuf],
        sources: Sources,
    ) -> Vec<Unit> {
        let mut sources = Some(sources);
        let open = self.documents.values().filter_map(|document| document.unit);
        let mut units: Vec<Unit> = first.into_iter().chain(open).collect();
        units.extend(paths.iter().map(|path| self.context_of(path, &mut sources)));
        let mut seen = HashSet::new();
        units.retain(|&unit| !unit.is_shader(self.db.base()) && seen.insert(unit));
        units
    }
}

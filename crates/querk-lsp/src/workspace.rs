//! The open documents, and the unit in which each is understood.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use querk_base::file_kinds::is_kernel_file;
use querk_base::{Diagnostic, SourceFile, Unit, glslang};
use querk_project::{
    FLAG_FILES, Records, Settings, SettingsFinder, Sources, Variant, check_flag_file,
};
use querk_queries::Compiler;

/// How many files that seem to include a header are preprocessed to find one that does.
const MAX_INCLUDERS_TRIED: usize = 16;

#[derive(Clone)]
pub(crate) struct Document {
    pub(crate) uri: String,
    pub(crate) version: i32,
    /// Its own unit, or for a header that of a file that includes it. None for a file of flags.
    pub(crate) unit: Option<Unit>,
}

pub(crate) type Documents = BTreeMap<PathBuf, Document>;

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) db: Compiler,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) documents: Arc<Documents>,
    /// Each file's unit. The file is the unit's root, unless a recorded host put text around it.
    /// salsa cannot delete an input, so a unit is made once and then updated.
    units: HashMap<PathBuf, Unit>,
    records: Records,
}

pub(crate) fn is_flag_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| FLAG_FILES.iter().any(|&known| name == known))
}

pub(crate) fn files_of(db: &Compiler, unit: Unit) -> Vec<SourceFile> {
    let db = db.base();
    match unit.is_shader(db) {
        true => glslang::consulted_files(db, unit).to_vec(),
        false => querk_syntax::included_files(db, unit),
    }
}

impl Workspace {
    pub(crate) fn documents_mut(&mut self) -> &mut Documents {
        Arc::make_mut(&mut self.documents)
    }

    pub(crate) fn file(&self, path: &Path) -> SourceFile {
        SourceFile::open(self.db.base(), path)
    }

    /// Reads again those of the files that have been looked at, are not open, and are `wanted`.
    /// Returns whether any had changed.
    pub(crate) fn reload(&mut self, wanted: impl Fn(&Path) -> bool) -> bool {
        let mut has_changed = false;
        for file in self.db.base().files().all() {
            let path = file.path(self.db.base()).to_owned();
            // The built-in library's files have relative names.
            if path.is_absolute() && !self.documents.contains_key(&path) && wanted(&path) {
                let before = file.contents(self.db.base()).clone();
                self.db.reload(&path);
                has_changed |= *file.contents(self.db.base()) != before;
            }
        }
        has_changed
    }

    /// Brings every unit's flags and every document's unit up to date. Returns what is wrong with
    /// the files that the open documents' flags come from.
    pub(crate) fn configure(&mut self) -> Vec<Diagnostic> {
        for (file, unit) in self.units.clone() {
            let Variant { options, root, .. } = self.likeliest_variant(&file);
            match unit.root(self.db.base()) == self.file(&root) {
                true => self.db.set_options(unit, &options),
                false => self.db.set_root(unit, &root, &options),
            }
        }
        let mut paths: Vec<PathBuf> = self.documents.keys().cloned().collect();
        // A header prefers an open file as its context, so those come first.
        paths.sort_by_key(|path| !is_kernel_file(path));
        let mut problems = Vec::new();
        for path in &paths {
            let problem = if is_flag_file(path) {
                check_flag_file(&self.db, path)
            } else {
                let unit = Some(self.context_of(path, &mut None));
                self.documents_mut().get_mut(path).expect("it is open").unit = unit;
                self.settings(path).problem
            };
            problems.extend(problem.map(|it| *it).filter(|it| !problems.contains(it)));
        }
        problems
    }

    fn settings(&mut self, path: &Path) -> Settings {
        let mut finder =
            SettingsFinder::new(self.folders.clone(), std::mem::take(&mut self.records));
        let settings = finder.settings(&self.db, path);
        self.records = finder.records;
        settings
    }

    /// The way of building the file that the editor shows. If a recorded host put text around the
    /// file, this also gives that text to the database.
    fn likeliest_variant(&mut self, path: &Path) -> Variant {
        let mut variant = self.settings(path).variants.swap_remove(0);
        variant.give_texts(&mut self.db);
        variant.options.checks.shows_hints = true;
        // A buffer that has never been saved has a name that is no path.
        if variant.host_texts.iter().all(|(it, _)| *it != variant.root) {
            variant.root = path.to_owned();
        }
        variant
    }

    fn unit(&mut self, path: &Path) -> Unit {
        if let Some(&known) = self.units.get(path) {
            return known;
        }
        let Variant { options, root, .. } = self.likeliest_variant(path);
        *self.units.entry(path.to_owned()).or_insert(self.db.unit(root, &options))
    }

    /// `None` for a header, or for a `.cl` file without kernels, which is often used as one.
    fn own_unit(&mut self, path: &Path) -> Option<Unit> {
        let unit = is_kernel_file(path).then(|| self.unit(path))?;
        let db = self.db.base();
        (unit.is_hip(db) || unit.is_shader(db) || !querk_sema::kernels(db, unit).is_empty())
            .then_some(unit)
    }

    /// The unit in which to check the file: its own, or for a header that of a file that includes
    /// it. `sources` caches the search of the folder between calls.
    fn context_of(&mut self, path: &Path, sources: &mut Option<Sources>) -> Unit {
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

    fn open_units(&self) -> Vec<Unit> {
        self.documents.values().filter_map(|document| document.unit).collect()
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
        let mut sources = Some(sources);
        let mut units = vec![first];
        let others: Vec<Unit> =
            users.iter().map(|path| self.context_of(path, &mut sources)).collect();
        for unit in self.open_units().into_iter().chain(others) {
            if !units.contains(&unit) {
                units.push(unit);
            }
        }
        units.retain(|unit| !unit.is_shader(self.db.base()));
        Some(units)
    }

    /// The open units, and up to `most` others whose text has `query` in it.
    pub(crate) fn units_mentioning(&mut self, query: &str, most: usize) -> Vec<Unit> {
        let query = query.to_lowercase();
        let sources =
            Sources(self.folders.iter().flat_map(|folder| Sources::under(folder).0).collect());
        let matching =
            sources.0.iter().filter(|source| source.text.to_lowercase().contains(&query));
        let paths: Vec<PathBuf> = matching.take(most).map(|source| source.path.clone()).collect();
        let (mut units, mut sources) = (self.open_units(), Some(sources));
        for path in paths {
            let unit = self.context_of(&path, &mut sources);
            if !units.contains(&unit) {
                units.push(unit);
            }
        }
        units.retain(|unit| !unit.is_shader(self.db.base()));
        units
    }

    pub(crate) fn is_shader(&self, path: &Path) -> bool {
        let unit = self.documents.get(path).and_then(|document| document.unit);
        unit.is_some_and(|unit| unit.is_shader(self.db.base()))
    }
}

//! The open documents, and each file's unit with its flags.

mod search;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use querk_base::file_kinds::is_kernel_file;
use querk_base::{Diagnostic, SourceFile, Unit, glslang};
use querk_project::{FLAG_FILES, Records, Settings, SettingsFinder, Variant, check_flag_file};
use querk_queries::Compiler;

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
            let variant = self.likeliest_variant(&file);
            let root = variant.root(&file);
            match unit.root(self.db.base()) == self.file(root) {
                true => self.db.set_options(unit, &variant.options),
                false => self.db.set_root(unit, root, &variant.options),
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
        variant
    }

    fn unit(&mut self, path: &Path) -> Unit {
        if let Some(&known) = self.units.get(path) {
            return known;
        }
        let variant = self.likeliest_variant(path);
        let unit = self.db.unit(variant.root(path), &variant.options);
        self.units.insert(path.to_owned(), unit);
        unit
    }

    pub(crate) fn is_shader(&self, path: &Path) -> bool {
        let unit = self.documents.get(path).and_then(|document| document.unit);
        unit.is_some_and(|unit| unit.is_shader(self.db.base()))
    }
}

//! One database, in which each program takes the place of the one before it.
//!
//! To salsa that is an edit, so the functions of the headers that both include are not checked or
//! optimised again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use querk_base::{BaseDatabase, Diagnostic, Options, SourceFile, Style, Unit, normalize};
use querk_queries::Compiler;

use crate::files::{HOST_FOLDER, Snapshot, SwitchedFiles, View};

/// A database keeps every name and file that it has met, so it is replaced at any of these.
const MAX_PROGRAMS: usize = 64;
const MAX_FILES: usize = 1_000;
/// Of all the sources that it was given, and of the headers that it holds.
const MAX_SOURCE_BYTES: usize = 16 << 20;
const MAX_MODULE_BYTES: usize = 3 << 20;

/// All that decides a program's code. Any database that is set to it gives the same modules.
pub(crate) struct Recipe {
    /// There is at least one.
    pub(crate) roots: Vec<Root>,
    pub(crate) headers: Snapshot,
    /// The roots are clang's IR, whose diagnostics quote the source from the disk if it is still there.
    pub(crate) quotes_disk: bool,
}

pub(crate) struct Root {
    /// None if the host gave only a text.
    pub(crate) file: Option<PathBuf>,
    pub(crate) text: String,
    pub(crate) options: Options,
}

impl Root {
    /// What diagnostics call the root at this position.
    fn path(&self, position: usize) -> PathBuf {
        if let Some(file) = &self.file {
            return file.clone();
        }
        Path::new(HOST_FOLDER).join(match self.options.language.is_preprocessed {
            true => format!("<object {}, preprocessed>", position + 1),
            false => "<source>".to_owned(),
        })
    }
}

pub(crate) struct Workspace {
    pub(crate) compiler: Compiler,
    files: SwitchedFiles,
    /// The first `unit_count` are the present program's.
    units: Vec<Unit>,
    unit_count: usize,
    recipe: Weak<Recipe>,
    programs: usize,
    source_bytes: usize,
    module_bytes: usize,
}

impl Workspace {
    pub(crate) fn new() -> Workspace {
        let files = SwitchedFiles::default();
        Workspace {
            compiler: BaseDatabase::with_files(files.clone()).into(),
            files,
            units: Vec::new(),
            unit_count: 0,
            recipe: Weak::new(),
            programs: 0,
            source_bytes: 0,
            module_bytes: 0,
        }
    }

    pub(crate) fn units(&self) -> &[Unit] {
        &self.units[..self.unit_count]
    }

    pub(crate) fn holds(&self, recipe: &Arc<Recipe>) -> bool {
        self.recipe.as_ptr() == Arc::as_ptr(recipe)
    }

    /// Takes a new source, which includes the host's `headers` and the files now on disk.
    pub(crate) fn read(&mut self, root: Root, headers: &[(String, String)]) -> Arc<Recipe> {
        // Of two headers with one name, the first counts.
        let given = headers
            .iter()
            .rev()
            .map(|(name, text)| (normalize(&Path::new(HOST_FOLDER).join(name)), text.clone()));
        self.files.show(View::Live(given.collect::<HashMap<_, _>>()));
        let roots = vec![root];
        self.set_roots(&roots);
        let root = self.units[0].root(self.compiler.base());
        for file in self.compiler.base().files().all() {
            if file != root && !file.is_embedded(self.compiler.base()) {
                file.reload(self.compiler.base_mut());
            }
        }
        let db = self.compiler.base();
        // If preprocessing has a fault, checking the program meets it again and reports it.
        let consulted = self.compiler.input_files(self.units[0]).unwrap_or_default();
        let headers = consulted.into_iter().filter(|&file| file != root);
        let headers = headers.map(|file| (file.path(db).to_owned(), file.contents(db).clone()));
        let recipe = Arc::new(Recipe { roots, headers: headers.collect(), quotes_disk: false });
        self.files.show(View::Past(recipe.headers.clone()));
        self.recipe = Arc::downgrade(&recipe);
        recipe
    }

    pub(crate) fn restore(&mut self, recipe: &Arc<Recipe>) {
        if self.holds(recipe) {
            return;
        }
        self.files.show(match recipe.quotes_disk {
            true => View::Live(HashMap::new()),
            false => View::Past(recipe.headers.clone()),
        });
        self.set_roots(&recipe.roots);
        for (path, contents) in recipe.headers.iter() {
            let file = SourceFile::open(self.compiler.base(), path);
            file.restore(self.compiler.base_mut(), contents.clone());
        }
        self.recipe = Arc::downgrade(recipe);
    }

    fn set_roots(&mut self, roots: &[Root]) {
        for (position, root) in roots.iter().enumerate() {
            let (path, db) = (root.path(position), &mut self.compiler);
            db.set_text(&path, root.text.as_str());
            match self.units.get(position) {
                Some(&unit) if unit.root(db.base()).path(db.base()) == path => {
                    db.set_options(unit, &root.options);
                }
                Some(&unit) => db.set_root(unit, &path, &root.options),
                None => self.units.push(db.unit(&path, &root.options)),
            }
            self.source_bytes += root.text.len();
        }
        self.unit_count = roots.len();
        self.programs += 1;
    }

    /// The diagnostics as a build log.
    pub(crate) fn log(&self, diagnostics: &[Diagnostic]) -> String {
        let (db, folder) = (self.compiler.base(), Path::new(HOST_FOLDER));
        let rendered =
            diagnostics.iter().map(|it| it.render_within(db, Style::Plain, folder) + "\n");
        rendered.collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn note_module(&mut self, words: &[u32]) {
        self.module_bytes += size_of_val(words);
    }

    /// Whether it has grown too much to take another program.
    pub(crate) fn is_worn(&self) -> bool {
        let db = self.compiler.base();
        let held_bytes = || db.files().all().iter().map(|file| file.text(db).len()).sum::<usize>();
        self.programs >= MAX_PROGRAMS
            || self.module_bytes > MAX_MODULE_BYTES
            || db.files().count() > MAX_FILES
            || self.source_bytes + held_bytes() > MAX_SOURCE_BYTES
    }
}

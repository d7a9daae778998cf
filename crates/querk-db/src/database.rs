//! The database's public face: inputs in, modules and diagnostics out.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use querk_base::{BaseDatabase, Code, FileSystem, Location};
use querk_queries::{Compiler, Derived, threads};

use crate::{Diagnostic, Inputs, Options, Stage};

/// Source files, and all that has been derived from them. All of it is freed with the last clone.
///
/// Clones share everything, and any number of threads can compile at once. An edit waits for the
/// compiles that are running to finish, and never cancels one.
///
/// The work is done on threads of querk's own, so the caller's stack may be small. A fault in querk
/// is an `internal-error` diagnostic and not a panic.
#[derive(Clone, Default)]
pub struct Database {
    /// A compile holds the outer lock for reading, and an edit holds it for writing. So salsa never
    /// sees an edit while a query runs, which would make it cancel the query. The inner lock is held
    /// only to take a handle, since threads cannot share one.
    compiler: Arc<RwLock<Mutex<Compiler>>>,
}

/// A root file with its options. It belongs to the database that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit(querk_base::Unit);

/// The result of compiling a unit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compiled<T> {
    /// `None` exactly if one of the diagnostics is an error.
    pub output: Option<T>,
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Database {
    /// An empty database. It reads each file from disk when it is first needed.
    pub fn new() -> Database {
        Database::default()
    }

    /// An empty database that reads from `files` in place of the disk.
    pub fn with_files(files: impl FileSystem + 'static) -> Database {
        let compiler = Compiler::from(BaseDatabase::with_files(files));
        Database { compiler: Arc::new(RwLock::new(Mutex::new(compiler))) }
    }

    /// A new unit whose root file is `path`. Keep it to compile the file again after an edit.
    pub fn unit(&self, path: impl AsRef<Path>, options: &Options) -> Unit {
        Unit(self.read(|compiler| compiler.unit(path, &options.0)))
    }

    /// Changes a unit's options.
    pub fn set_options(&mut self, unit: Unit, options: &Options) {
        self.edit(|compiler| compiler.set_options(unit.0, &options.0));
    }

    /// Gives a file this text, whatever the disk holds.
    pub fn set_text(&mut self, path: impl AsRef<Path>, text: impl Into<String>) {
        self.edit(|compiler| compiler.set_text(path, text));
    }

    /// Reads a file from disk again, which also undoes [`Database::set_text`].
    pub fn reload(&mut self, path: impl AsRef<Path>) {
        self.edit(|compiler| compiler.reload(path));
    }

    /// The unit's SPIR-V module, as words.
    pub fn compile(&self, unit: Unit) -> Compiled<Vec<u32>> {
        self.derive(unit, Compiler::compile)
    }

    /// As [`Database::compile`], with the same result, but a large unit's kernels are shared among
    /// up to this many threads. `None` means one for each core.
    pub fn compile_in_parallel(
        &self,
        unit: Unit,
        threads: Option<NonZeroUsize>,
    ) -> Compiled<Vec<u32>> {
        self.derive(unit, |compiler, unit| compiler.link(&[unit], threads))
    }

    /// Every diagnostic for the unit, in source order. Beyond those of [`Database::compile`], there
    /// are races, divergent barriers and bad accesses, and warnings about style and about functions
    /// that no kernel reaches.
    pub fn check(&self, unit: Unit) -> Vec<Diagnostic> {
        let check = |compiler: &Compiler, unit| Derived::<()> {
            output: None,
            diagnostics: compiler.check(unit),
        };
        self.derive(unit, check).diagnostics
    }

    /// The unit at one stage of compilation, as text. Only the stages up to that one must succeed.
    pub fn dump(&self, unit: Unit, stage: Stage) -> Compiled<String> {
        self.derive(unit, |compiler, unit| compiler.dump(unit, stage))
    }

    /// The files that a build system should watch for the unit, whether or not it has errors.
    pub fn inputs(&self, unit: Unit) -> Inputs {
        let inputs = |compiler: &Compiler, unit| Derived {
            output: Some(compiler.inputs(unit)),
            diagnostics: Vec::new(),
        };
        self.derive(unit, inputs).output.unwrap_or_default()
    }

    /// Runs `work` on a thread with a deep stack.
    fn derive<T: Send>(
        &self,
        Unit(unit): Unit,
        work: impl FnOnce(&Compiler, querk_base::Unit) -> Derived<T> + Send,
    ) -> Compiled<T> {
        self.read(|compiler| {
            let (db, handle) = (compiler.base(), compiler.clone());
            let derived = threads::on_deep_stack(move || work(&handle, unit));
            let Derived { output, diagnostics } = derived.unwrap_or_else(|error| {
                let message = format!("cannot start a thread to compile on: {error}");
                let location = Location::start_of(unit.root(db));
                let failure = querk_base::Diagnostic::new(Code::LimitExceeded, message, location);
                Derived { output: None, diagnostics: vec![failure] }
            });
            let diagnostics = diagnostics.into_iter().map(|it| Diagnostic::new(db, it)).collect();
            Compiled { output, diagnostics }
        })
    }

    /// salsa keeps its tables whole when a panic passes through, so a poisoned lock is harmless.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Compiler) -> T) -> T {
        let shared = self.compiler.read().unwrap_or_else(PoisonError::into_inner);
        let handle = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
        work(&handle)
    }

    fn edit(&mut self, work: impl FnOnce(&mut Compiler)) {
        let mut shared = self.compiler.write().unwrap_or_else(PoisonError::into_inner);
        work(shared.get_mut().unwrap_or_else(PoisonError::into_inner));
    }
}

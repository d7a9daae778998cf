//! The database's public face: inputs in, modules and diagnostics out.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use querk_base::{BaseDatabase, Db, Dialect, SourceFile};
use querk_spirv::binary::bytes_from_words;

use crate::queries::{ahead, findings, kernel, model, timing, unit, unoptimized};
use crate::{Diagnostic, Options, fault};

/// The stack that a thread needs to compile any input within querk's limits. Memory is committed
/// only as it is used.
pub const STACK_BYTES: usize = 64 << 20;

const OWN: &str = "querk reads the modules that it writes";

/// Source files, and all that has been derived from them.
///
/// Clones share everything and can compile on other threads. An edit waits until all other clones
/// have been dropped.
///
/// A fault in querk is an `internal-error` diagnostic and not a panic. To that end the first
/// compile adds a panic hook, which passes all other panics on to the hook that was there.
#[derive(Clone, Default)]
pub struct Database(pub(crate) BaseDatabase);

/// A root file with its options. It belongs to the database that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit(querk_base::Unit);

/// A form of a unit that [`Database::dump`] can print. The texts are for people, and may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The source after preprocessing.
    Preprocessed,
    /// The syntax trees.
    Ast,
    /// Each kernel's optimised IR.
    Ir,
    /// The module in SPIR-V assembly.
    Assembly,
    /// What a host needs to know to launch the kernels.
    Reflection,
    /// Each function's loops, with their counters and trip counts.
    Loops,
    /// Each function's static control parts and dependences, in isl's notation.
    Scops,
    /// What the polyhedral passes did to each kernel, and what they could not do.
    Remarks,
}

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

    /// A database that reports salsa's events, for querk's own tests.
    #[doc(hidden)]
    pub fn observed(observer: impl Fn(salsa::Event) + Send + Sync + 'static) -> Database {
        Database(BaseDatabase::observed(observer))
    }

    /// The database and a unit as querk's own crates see them.
    #[doc(hidden)]
    pub fn internals(&self, unit: Unit) -> (&dyn Db, querk_base::Unit) {
        (&self.0, unit.0)
    }

    /// The database as querk's own crates see it.
    #[doc(hidden)]
    pub fn base(&self) -> &dyn Db {
        &self.0
    }

    /// A new unit whose root file is `path`. Keep it to compile the file again after an edit.
    pub fn unit(&self, path: impl AsRef<Path>, options: &Options) -> Unit {
        let root = SourceFile::open(&self.0, path.as_ref());
        Unit(querk_base::Unit::with_options(&self.0, root, options.0.clone()))
    }

    /// Changes a unit's options.
    pub fn set_options(&mut self, unit: Unit, options: &Options) {
        unit.0.set_options(&mut self.0, options.0.clone());
    }

    /// Makes the unit another file's, keeping what has been derived from the headers of both.
    #[doc(hidden)]
    pub fn set_root(&mut self, unit: Unit, path: &Path, options: &Options) {
        let root = SourceFile::open(&self.0, path);
        unit.0.set_root_and_options(&mut self.0, root, options.0.clone());
    }

    /// Gives a file this text, whatever the disk holds.
    pub fn set_text(&mut self, path: impl AsRef<Path>, text: impl Into<String>) {
        SourceFile::set_text_with_head(
            &mut self.0,
            path.as_ref(),
            text.into(),
            querk_syntax::find_head,
        );
    }

    /// Reads a file from disk again, which also undoes [`Database::set_text`].
    pub fn reload(&mut self, path: impl AsRef<Path>) {
        SourceFile::open(&self.0, path.as_ref()).reload(&mut self.0);
    }

    /// The unit's SPIR-V module, as words.
    pub fn compile(&self, unit: Unit) -> Compiled<Vec<u32>> {
        self.derive(unit, unit::diagnostics, |db, unit| unit::module(db, unit).to_vec())
    }

    /// As [`Database::compile`], with the same result, but a large unit's kernels are shared among
    /// up to this many threads. `None` means one for each core.
    pub fn compile_in_parallel(
        &self,
        unit: Unit,
        threads: Option<NonZeroUsize>,
    ) -> Compiled<Vec<u32>> {
        ahead::work_ahead(&self.0, unit.0, threads);
        self.compile(unit)
    }

    /// As [`Database::compile_in_parallel`], but gives what a file holds.
    #[doc(hidden)]
    pub fn compile_to_bytes(&self, unit: Unit, threads: Option<NonZeroUsize>) -> Compiled<Vec<u8>> {
        ahead::work_ahead(&self.0, unit.0, threads);
        self.derive(unit, unit::diagnostics, |db, unit| bytes_from_words(unit::module(db, unit)))
    }

    /// Every diagnostic for the unit, in source order. Beyond those of [`Database::compile`], there
    /// are races, divergent barriers and bad accesses, and warnings about style and about functions
    /// that no kernel reaches.
    pub fn check(&self, unit: Unit) -> Vec<Diagnostic> {
        self.derive(unit, unit::all_diagnostics, |_, _| ()).diagnostics
    }

    /// As [`Database::check`], less what takes a large kernel's code to find, and the names of those
    /// kernels. Knowing some of them spares the work of measuring these. For the editor.
    #[doc(hidden)]
    pub fn check_quickly(
        &self,
        unit: Unit,
        known_large: &[String],
    ) -> (Vec<Diagnostic>, Vec<String>) {
        let find = |db: &dyn Db, unit| unit::large_kernels(db, unit, known_large);
        let large = self.derive(unit, |_, _| Vec::new(), find).output.unwrap_or_default();
        let check = |db: &dyn Db, unit| unit::diagnostics_without(db, unit, &large);
        (self.derive(unit, check, |_, _| ()).diagnostics, large)
    }

    /// Makes these units one module, which the returned unit stands for. They must have one target.
    #[doc(hidden)]
    pub fn link(&mut self, units: &[Unit]) -> Unit {
        if units.len() > 1 {
            let members: Vec<_> = units.iter().map(|unit| unit.0).collect();
            querk_base::Unit::link(&mut self.0, &members);
        }
        units[0]
    }

    /// The preprocessed source, if it has no error that linking could not mend.
    #[doc(hidden)]
    pub fn checked_source(&self, unit: Unit) -> Compiled<String> {
        self.derive(unit, unit::source_diagnostics, querk_syntax::dump_preprocessed)
    }

    /// The level of optimisation, if the unit's root is a SPIR-V module rather than source.
    #[doc(hidden)]
    pub fn spirv_input_level(&self, Unit(unit): Unit) -> Option<querk_opt::Level> {
        (unit.dialect(&self.0) == Dialect::Spirv).then(|| kernel::level(&self.0, unit))
    }

    /// Compiles the unit a stage at a time, as far as it has no errors.
    #[doc(hidden)]
    pub fn stage_times(&self, unit: Unit) -> Vec<(&'static str, Duration)> {
        self.derive(unit, |_, _| Vec::new(), timing::stage_times).output.unwrap_or_default()
    }

    /// How long the checks for races take on each kernel, if they have not run yet.
    #[doc(hidden)]
    pub fn check_times(&self, unit: Unit) -> Vec<(String, Duration)> {
        self.derive(unit, unit::program_diagnostics, findings::times).output.unwrap_or_default()
    }

    /// The functions that the unit's kernels reach; none if it has errors. For the editor.
    #[doc(hidden)]
    pub fn modelled(&self, unit: Unit) -> Vec<model::Modelled<'_>> {
        let is_sound = self.derive(unit, unit::program_diagnostics, |_, _| ()).output.is_some();
        let is_source = matches!(unit.0.dialect(&self.0), Dialect::OpenCl | Dialect::Hip);
        if is_sound && is_source { model::Modelled::all(&self.0, unit.0) } else { Vec::new() }
    }

    /// The functions that [`Stage::Scops`] shows, which may be those of an LLVM module.
    #[doc(hidden)]
    pub fn models(&self, unit: Unit) -> Compiled<Vec<model::Modelled<'_>>> {
        self.derive(unit, unit::model_diagnostics, |_, unit| model::Modelled::all(&self.0, unit))
    }

    /// Each kernel with its IR before any pass, which the interpreter can run.
    #[doc(hidden)]
    pub fn unoptimized(&self, unit: Unit) -> Compiled<Vec<(querk_ir::Kernel, querk_ir::Program)>> {
        self.derive(unit, unit::program_diagnostics, unoptimized::programs)
    }

    /// One kernel's optimised IR, or its SPIR-V assembly. For the editor.
    #[doc(hidden)]
    pub fn dump_kernel(&self, unit: Unit, kernel: &str, as_assembly: bool) -> Compiled<String> {
        if as_assembly {
            self.derive(unit, unit::diagnostics, |db, unit| {
                querk_spirv::disassemble(&unit::link(db, unit, Some(kernel))).expect(OWN)
            })
        } else {
            self.derive(unit, unit::program_diagnostics, |db, unit| {
                unit::ir_text(db, unit, Some(kernel))
            })
        }
    }

    /// The unit at one stage of compilation, as text. Only the stages up to that one must succeed.
    pub fn dump(&self, unit: Unit, stage: Stage) -> Compiled<String> {
        match stage {
            Stage::Preprocessed => {
                self.derive(unit, unit::token_diagnostics, querk_syntax::dump_preprocessed)
            }
            Stage::Ast => self.derive(unit, unit::source_diagnostics, querk_syntax::dump_ast),
            Stage::Ir => self
                .derive(unit, unit::program_diagnostics, |db, unit| unit::ir_text(db, unit, None)),
            Stage::Loops => self.derive(unit, unit::model_diagnostics, model::loops_text),
            Stage::Scops => self.derive(unit, unit::model_diagnostics, model::scops_text),
            Stage::Remarks => self.derive(unit, unit::program_diagnostics, model::remarks_text),
            Stage::Assembly => self.derive(unit, unit::diagnostics, |db, unit| {
                querk_spirv::disassemble(unit::module(db, unit)).expect(OWN)
            }),
            Stage::Reflection => self.derive(unit, unit::diagnostics, |db, unit| {
                querk_spirv::describe_kernels(unit::module(db, unit)).expect(OWN)
            }),
        }
    }

    /// Makes the output if `check` finds no error. A panic in either becomes a diagnostic.
    pub(crate) fn derive<T>(
        &self,
        Unit(unit): Unit,
        check: impl Fn(&dyn Db, querk_base::Unit) -> Vec<querk_base::Diagnostic>,
        output: impl Fn(&dyn Db, querk_base::Unit) -> T,
    ) -> Compiled<T> {
        let db: &dyn Db = &self.0;
        let _span = tracing::info_span!("unit", path = %unit.root(db).path(db).display()).entered();
        let attempt = fault::catch(|| {
            let diagnostics = check(db, unit);
            let has_errors = diagnostics.iter().any(querk_base::Diagnostic::is_error);
            ((!has_errors).then(|| output(db, unit)), diagnostics)
        });
        let (output, diagnostics) =
            attempt.unwrap_or_else(|fault| (None, vec![fault.diagnostic(db, unit)]));
        let diagnostics = diagnostics.into_iter().map(|it| Diagnostic::new(db, it)).collect();
        Compiled { output, diagnostics }
    }
}

//! Inputs in, modules and diagnostics out.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use querk_base::{BaseDatabase, Db, Diagnostic, Dialect, Options, SourceFile, Unit};
use querk_interp::{CheckedRun, SourceKernel};
use querk_ir::Symbol;
use querk_lower::{FunctionKey, LinkedUnit, function_named};
use querk_spirv::binary::bytes_from_words;
use querk_spirv::compute::ComputeShader;
use querk_target::{DeviceProfile, LaunchFacts};

use crate::findings::{interpreted, observed};
use crate::object::ObjectMember;
use crate::{
    Inputs, Modelled, ProgramOutline, ahead, diagnostics, fault, findings, inputs, model, module,
    outline, own_module, settings, timing, unoptimized,
};

const OWN: &str = "querk reads the modules that it writes";

/// A handle to a database, for querk's own tools.
///
/// It works on the calling thread, which needs a [deep stack](crate::threads). Clones share
/// everything. An edit cancels what the other clones are doing, which unwinds with
/// [`salsa::Cancelled`], and then waits until they are dropped. The language server relies on that.
#[derive(Clone, Default)]
pub struct Compiler(BaseDatabase);

/// A form of a unit that `dump` can print. The texts are for people, and may change.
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

/// Something that was asked of a unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derived<T> {
    /// `None` exactly if one of the diagnostics is an error.
    pub output: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Derived<Result<T, Box<Diagnostic>>> {
    fn flatten(self) -> Derived<T> {
        let Derived { output, mut diagnostics } = self;
        let output = output.and_then(|it| it.map_err(|error| diagnostics.push(*error)).ok());
        Derived { output, diagnostics }
    }
}

fn kernel_named<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    function: &Symbol,
) -> FunctionKey<'db> {
    function_named(db, unit, function).expect("the kernel is of these sources")
}

impl From<BaseDatabase> for Compiler {
    fn from(db: BaseDatabase) -> Compiler {
        Compiler(db)
    }
}

impl Compiler {
    /// An empty database. It reads each file from disk when it is first needed.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// A database that reports each of salsa's events, so that a test can see what ran.
    pub fn observed(observer: impl Fn(salsa::Event) + Send + Sync + 'static) -> Compiler {
        Compiler(BaseDatabase::observed(observer))
    }

    /// The database as queries take it.
    pub fn base(&self) -> &dyn Db {
        &self.0
    }

    /// The database as the setters of its inputs take it.
    pub fn base_mut(&mut self) -> &mut dyn Db {
        &mut self.0
    }

    /// A new unit whose root file is `path`. Keep it to compile the file again after an edit.
    pub fn unit(&self, path: impl AsRef<Path>, options: &Options) -> Unit {
        let root = SourceFile::open(&self.0, path.as_ref());
        Unit::with_options(&self.0, root, options.clone())
    }

    /// Changes a unit's options.
    pub fn set_options(&mut self, unit: Unit, options: &Options) {
        unit.set_options(&mut self.0, options.clone());
    }

    /// Makes the unit another file's, keeping what has been derived from the headers of both.
    pub fn set_root(&mut self, unit: Unit, path: &Path, options: &Options) {
        let root = SourceFile::open(&self.0, path);
        unit.set_root_and_options(&mut self.0, root, options.clone());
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

    /// Reads a file from disk again, which also undoes [`Compiler::set_text`].
    pub fn reload(&mut self, path: impl AsRef<Path>) {
        SourceFile::open(&self.0, path.as_ref()).reload(&mut self.0);
    }

    /// The unit's SPIR-V module, as words.
    pub fn compile(&self, unit: Unit) -> Derived<Vec<u32>> {
        self.derive(unit, diagnostics::diagnostics, |db, unit| module::module(db, unit).to_vec())
    }

    /// As [`Compiler::link`] of one unit, but gives what a file holds.
    pub fn compile_to_bytes(&self, unit: Unit, threads: Option<NonZeroUsize>) -> Derived<Vec<u8>> {
        ahead::work_ahead(&self.0, &[unit], threads);
        self.derive(unit, diagnostics::diagnostics, |db, unit| {
            bytes_from_words(module::module(db, unit))
        })
    }

    /// Every diagnostic for the unit, in source order. Beyond those of [`Compiler::compile`], there
    /// are races, divergent barriers and bad accesses, and warnings about style and about functions
    /// that no kernel reaches.
    pub fn check(&self, unit: Unit) -> Vec<Diagnostic> {
        self.derive(unit, diagnostics::all_diagnostics, |_, _| ()).diagnostics
    }

    /// The part of [`Compiler::check`] that is quick enough for each keystroke, and the names of the
    /// large kernels, which it leaves out. Those that are `known_large` are not measured again.
    pub fn check_quickly(
        &self,
        unit: Unit,
        known_large: &[String],
    ) -> (Vec<Diagnostic>, Vec<String>) {
        let find = |db, unit| diagnostics::large_kernels(db, unit, known_large);
        let large = self.derive(unit, |_, _| Vec::new(), find).output.unwrap_or_default();
        let check = |db, unit| diagnostics::quick_diagnostics(db, unit, &large);
        (self.derive(unit, check, |_, _| ()).diagnostics, large)
    }

    /// One module with the kernels of all these units, which must have one target. A large module's
    /// kernels are shared among up to this many threads.
    pub fn link(&self, units: &[Unit], threads: Option<NonZeroUsize>) -> Derived<Vec<u32>> {
        let linked = LinkedUnit::first_of(&self.0, units);
        ahead::work_ahead(&self.0, units, threads);
        self.derive(linked, diagnostics::diagnostics, |db, it| module::module(db, it).to_vec())
    }

    /// The errors in these units together that linking with more could not mend.
    pub fn check_together(&self, units: &[Unit]) -> Derived<()> {
        let linked = LinkedUnit::first_of(&self.0, units);
        self.derive(linked, diagnostics::source_diagnostics, |_, _| ())
    }

    /// As [`Compiler::check_together`], with the warnings that compiling gives about bodies.
    pub fn check_objects(&self, units: &[Unit]) -> Derived<()> {
        let linked = LinkedUnit::first_of(&self.0, units);
        self.derive(linked, diagnostics::object_diagnostics, |_, _| ())
    }

    /// Checks these units of OpenCL C as one program, and describes its kernels. Nothing is optimised.
    pub fn outline(&self, units: &[Unit]) -> Derived<ProgramOutline> {
        let linked = LinkedUnit::first_of(&self.0, units);
        self.derive(linked, diagnostics::build_diagnostics, outline::outline).flatten()
    }

    /// A module of one kernel, by its position in the units' [outline](Compiler::outline). Only what
    /// the kernel reaches is checked.
    pub fn kernel_module(
        &self,
        units: &[Unit],
        outline: &ProgramOutline,
        kernel: usize,
        profile: &DeviceProfile,
        facts: LaunchFacts,
    ) -> Derived<Vec<u32>> {
        let compile = |db, unit| own_module::compile(db, unit, outline, kernel, profile, facts);
        self.derive(LinkedUnit::first_of(&self.0, units), |_, _| Vec::new(), compile).flatten()
    }

    /// The compute shaders of a unit that is SPIR-V or GLSL.
    pub fn shaders(&self, unit: Unit) -> Derived<Vec<&ComputeShader>> {
        let check = |db, unit: LinkedUnit<'_>| querk_lower::shader_diagnostics(db, *unit);
        self.derive(unit, check, |db, unit| {
            let entries = querk_lower::kernels(db, *unit).iter();
            entries.filter_map(|it| querk_lower::shader_definition(db, it.function)).collect()
        })
    }

    /// The function of the kernel that a user calls by this name. The unit must have no errors.
    pub fn kernel_function(&self, unit: Unit, name: &str) -> Option<Symbol> {
        let mut kernels = querk_lower::kernels(&self.0, unit).iter();
        let entry = kernels.find(|it| querk_ir::is_same_kernel_name(&it.kernel.name, name))?;
        Some(querk_lower::lowered(&self.0, entry.function).function.name().clone())
    }

    /// The kernel with this function, which the units have, as the interpreter runs it.
    pub fn source_kernel(&self, units: &[Unit], function: &Symbol) -> Derived<SourceKernel> {
        let prepare = |db, unit| interpreted::source_kernel(db, kernel_named(db, unit, function));
        self.derive(LinkedUnit::first_of(&self.0, units), |_, _| Vec::new(), prepare)
    }

    /// What a run of that kernel has found, with each place once.
    pub fn describe_run(
        &self,
        units: &[Unit],
        function: &Symbol,
        run: &CheckedRun,
    ) -> Vec<Diagnostic> {
        let describe = |db, unit| observed::diagnostics(db, kernel_named(db, unit, function), run);
        self.derive(LinkedUnit::first_of(&self.0, units), describe, |_, _| ()).diagnostics
    }

    /// The unit as a member of an [object](crate::object). `flags` gave its options.
    pub fn object_member(
        &self,
        unit: Unit,
        name: &Path,
        flags: &[String],
    ) -> Derived<ObjectMember> {
        self.derive(unit, diagnostics::source_diagnostics, |db, unit| {
            ObjectMember::new(name, flags, querk_syntax::dump_preprocessed(db, *unit))
        })
    }

    /// The level of optimisation, if the unit's root is a SPIR-V module rather than source.
    pub fn spirv_input_level(&self, unit: Unit) -> Option<querk_opt::OptimizationLevel> {
        (unit.dialect(&self.0) == Dialect::Spirv).then(|| settings::level(&self.0, unit))
    }

    /// Compiles the unit a stage at a time, as far as it has no errors.
    pub fn stage_times(&self, unit: Unit) -> Vec<(&'static str, Duration)> {
        self.derive(unit, |_, _| Vec::new(), timing::stage_times).output.unwrap_or_default()
    }

    /// How long the checks for races take on each kernel, if they have not run yet.
    pub fn check_times(&self, unit: Unit) -> Vec<(String, Duration)> {
        self.derive(unit, diagnostics::program_diagnostics, findings::times)
            .output
            .unwrap_or_default()
    }

    /// The functions that the unit's kernels reach, for the editor. There are none if it has errors,
    /// or if querk's own front end does not read it.
    pub fn source_models(&self, unit: Unit) -> Vec<Modelled<'_>> {
        let is_sound =
            self.derive(unit, diagnostics::program_diagnostics, |_, _| ()).output.is_some();
        let is_source = matches!(unit.dialect(&self.0), Dialect::OpenCl | Dialect::Hip);
        if is_sound && is_source { Modelled::all(&self.0, unit.into()) } else { Vec::new() }
    }

    /// The functions that [`Stage::Scops`] shows, which may be those of an LLVM module.
    pub fn all_models(&self, unit: Unit) -> Derived<Vec<Modelled<'_>>> {
        self.derive(unit, diagnostics::model_diagnostics, |_, unit| Modelled::all(&self.0, unit))
    }

    /// Each kernel with its IR before any pass, which the interpreter can run.
    pub fn unoptimized(&self, unit: Unit) -> Derived<Vec<(querk_ir::Kernel, querk_ir::Program)>> {
        self.derive(unit, diagnostics::program_diagnostics, unoptimized::programs)
    }

    /// One kernel's optimised IR, or its SPIR-V assembly. For the editor.
    pub fn dump_kernel(&self, unit: Unit, kernel: &str, as_assembly: bool) -> Derived<String> {
        if as_assembly {
            self.derive(unit, diagnostics::diagnostics, |db, unit| {
                querk_spirv::disassemble(&module::link(db, unit, Some(kernel))).expect(OWN)
            })
        } else {
            self.derive(unit, diagnostics::program_diagnostics, |db, unit| {
                module::ir_text(db, unit, Some(kernel))
            })
        }
    }

    /// The unit at one stage of compilation, as text. Only the stages up to that one must succeed.
    pub fn dump(&self, unit: Unit, stage: Stage) -> Derived<String> {
        match stage {
            Stage::Preprocessed => self.derive(unit, diagnostics::token_diagnostics, |db, unit| {
                querk_syntax::dump_preprocessed(db, *unit)
            }),
            Stage::Ast => self.derive(unit, diagnostics::source_diagnostics, |db, unit| {
                querk_syntax::dump_ast(db, *unit)
            }),
            Stage::Ir => self.derive(unit, diagnostics::program_diagnostics, |db, unit| {
                module::ir_text(db, unit, None)
            }),
            Stage::Loops => self.derive(unit, diagnostics::model_diagnostics, model::loops_text),
            Stage::Scops => self.derive(unit, diagnostics::model_diagnostics, model::scops_text),
            Stage::Remarks => {
                self.derive(unit, diagnostics::program_diagnostics, model::remarks_text)
            }
            Stage::Assembly => self.derive(unit, diagnostics::diagnostics, |db, unit| {
                querk_spirv::disassemble(module::module(db, unit)).expect(OWN)
            }),
            Stage::Reflection => self.derive(unit, diagnostics::diagnostics, |db, unit| {
                querk_spirv::describe_kernels(module::module(db, unit)).expect(OWN)
            }),
        }
    }

    /// The files that a build system should watch for the unit, whether or not it has errors.
    pub fn inputs(&self, unit: Unit) -> Inputs {
        Inputs::of(&self.0, &self.input_files(unit).unwrap_or_default())
    }

    /// The same as salsa's inputs. `None` after an internal error.
    pub fn input_files(&self, unit: Unit) -> Option<Vec<SourceFile>> {
        self.derive(unit, |_, _| Vec::new(), |db, unit| inputs::files(db, *unit)).output
    }

    /// Makes the output if `check` finds no error. A panic in either becomes a diagnostic.
    fn derive<'db, T>(
        &'db self,
        unit: impl Into<LinkedUnit<'db>>,
        check: impl Fn(&'db dyn Db, LinkedUnit<'db>) -> Vec<Diagnostic>,
        output: impl Fn(&'db dyn Db, LinkedUnit<'db>) -> T,
    ) -> Derived<T> {
        let (db, unit): (&dyn Db, _) = (&self.0, unit.into());
        let _span = tracing::info_span!(target: crate::LOG_TARGET, "unit", path = %unit.root(db).path(db).display()).entered();
        let attempt = fault::catch(|| {
            let diagnostics = check(db, unit);
            let has_errors = diagnostics.iter().any(Diagnostic::is_error);
            ((!has_errors).then(|| output(db, unit)), diagnostics)
        });
        let (output, diagnostics) =
            attempt.unwrap_or_else(|fault| (None, vec![fault.diagnostic(db, *unit)]));
        Derived { output, diagnostics }
    }
}

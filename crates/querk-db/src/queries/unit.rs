//! What is derived for a whole unit. Each list of diagnostics covers one more stage than the one
//! before, and stops at the first stage that has an error.

use querk_base::{Code, Db, Diagnostic, Dialect, Location, Unit, Warnings};
use querk_ir::Kernel;
use querk_legalize::{Abi, Needs, oversized_argument};
use querk_lower::{FunctionKey, KernelEntry, kernels, trial_kernels};
use querk_target::Api;
use rustc_hash::FxHashSet;

use super::call_graph::{call_graph, is_large, refusals};
use super::kernel::{
    api, code, declared_signature, known_launch, needs, optimized, refusal, target, version,
};
use super::problem::Problem;
use super::{findings, hip, linking, opencl};

pub(crate) fn module_kernels<'db>(
    db: &'db dyn Db,
    unit: Unit,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    let all = move || unit.members(db).flat_map(move |member| kernels(db, member));
    // A launch of no kernel that there is gets them all, so that its error can list them.
    let launch =
        known_launch(db, unit).filter(|it| all().any(|entry| it.is_of(&entry.kernel.name)));
    all().filter(move |entry| launch.is_none_or(|it| it.is_of(&entry.kernel.name)))
}

/// With the templates that are checked and never compiled.
pub(super) fn checked_kernels<'db>(
    db: &'db dyn Db,
    unit: Unit,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    module_kernels(db, unit).chain(trial_kernels(db, unit))
}

#[salsa::tracked]
pub(super) fn abi(db: &dyn Db, unit: Unit) -> Abi {
    let kernels = module_kernels(db, unit).map(|entry| entry.function);
    let sound = kernels.filter(|&kernel| call_graph(db, kernel).problems.is_empty());
    let needs: Vec<&Needs> = sound.map(|kernel| needs(db, kernel)).collect();
    Abi::of(&needs, target(db, unit))
}

/// The unit must have no errors.
#[salsa::tracked(returns(deref), no_eq)]
pub(crate) fn module(db: &dyn Db, unit: Unit) -> Vec<u32> {
    link(db, unit, None)
}

fn chosen<'db>(
    db: &'db dyn Db,
    unit: Unit,
    only: Option<&str>,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    module_kernels(db, unit)
        .filter(move |entry| only.is_none_or(|name| entry.kernel.name.as_str() == name))
}

pub(crate) fn link(db: &dyn Db, unit: Unit, only: Option<&str>) -> Vec<u32> {
    let kernels: Vec<_> = chosen(db, unit, only).map(|entry| entry.function).collect();
    let words = match api(db, unit) {
        Api::Vulkan => {
            let codes: Vec<_> = kernels.iter().map(|&kernel| code(db, kernel)).collect();
            querk_spirv::link(&codes, abi(db, unit), target(db, unit), version(db, unit))
        }
        Api::OpenCl => opencl::link(db, unit, &kernels),
    };
    tracing::info!(kernels = kernels.len(), words = words.len(), "linked");
    words
}

pub(crate) fn ir_text(db: &dyn Db, unit: Unit, only: Option<&str>) -> String {
    let text = |entry: &KernelEntry<'_>| {
        format!("; kernel {}\n{}", entry.kernel.name, optimized(db, entry.function))
    };
    chosen(db, unit, only).map(text).collect::<Vec<_>>().join("\n")
}

/// An error, unless querk's own front end reads the unit.
fn other_language(db: &dyn Db, unit: Unit) -> Option<Vec<Diagnostic>> {
    let message = match unit.dialect(db) {
        Dialect::LlvmIr if unit.is_hip(db) => "with `--frontend clang`, querk sees only LLVM IR",
        Dialect::LlvmIr => "LLVM IR has neither a preprocessor nor a syntax tree",
        Dialect::Spirv => "querk cannot compile SPIR-V here; it reads OpenCL C, HIP and LLVM IR",
        Dialect::OpenCl | Dialect::Hip => return None,
    };
    Some(vec![Diagnostic::new(Code::Unsupported, message, Location::start_of(unit.root(db)))])
}

pub(crate) fn token_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    other_language(db, unit).unwrap_or_else(|| {
        let mut diagnostics = querk_syntax::preprocessor_diagnostics(db, unit);
        unit.warnings(db).apply(&mut diagnostics);
        diagnostics
    })
}

pub(crate) fn source_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    other_language(db, unit).unwrap_or_else(|| {
        let own = unit.members(db).flat_map(|member| querk_sema::diagnostics(db, member)).cloned();
        own.chain(linking::conflicts(db, unit.linked(db))).collect()
    })
}

pub(super) fn input_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    match unit.dialect(db) {
        Dialect::LlvmIr => querk_lower::llvm_diagnostics(db, unit),
        _ => source_diagnostics(db, unit),
    }
}

/// Any function of an LLVM module is modelled, whatever it calls.
pub(crate) fn model_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let Some(functions) = querk_lower::llvm_functions(db, unit) else {
        return program_diagnostics(db, unit);
    };
    let refusals = functions.flat_map(|key| {
        let problems = refusals(db, key).into_iter();
        problems.map(move |problem| problem.locate(db, unit, || key.location(db)))
    });
    input_diagnostics(db, unit).into_iter().chain(refusals).collect()
}

pub(crate) fn program_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    with_problems(db, unit, input_diagnostics(db, unit), |entry| kernel_problems(db, entry))
}

/// A kernel that has any must not be optimised.
pub(super) fn kernel_problems<'db>(db: &'db dyn Db, entry: &KernelEntry<'db>) -> Vec<Problem> {
    let mut problems = call_graph(db, entry.function).problems.clone();
    problems.extend(hip::refusal(db, entry.function).map(Problem::from));
    problems.extend(oversized_argument(&entry.kernel).as_ref().map(Problem::from));
    problems
}

/// Legalises those kernels that are `suspect`.
fn target_diagnostics<'db>(
    db: &'db dyn Db,
    unit: Unit,
    suspect: impl Fn(&KernelEntry<'db>) -> bool,
) -> Vec<Diagnostic> {
    with_problems(db, unit, program_diagnostics(db, unit), |entry| {
        let refusal = suspect(entry).then(|| refusal(db, entry.function)).flatten();
        refusal.map(Problem::from).into_iter().collect()
    })
}

/// What compiling reports. Of the warnings about bodies, it has only those that suggest a fault in
/// the output.
pub(crate) fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let mut diagnostics = target_diagnostics(db, unit, |_| true);
    // Kernels were meant to be in the module, and none is.
    for diagnostic in diagnostics.iter_mut().filter(|it| it.code == Code::NoInstance) {
        if module_kernels(db, unit).next().is_none() {
            diagnostic.severity = querk_base::Severity::Error;
        }
    }
    if diagnostics.iter().any(Diagnostic::is_error) {
        return diagnostics;
    }
    let mut seen = FxHashSet::default();
    let reached =
        module_kernels(db, unit).flat_map(|entry| &call_graph(db, entry.function).functions);
    let own = reached
        .filter_map(|function| function.source(db))
        .filter(|it| !it.is_embedded(db))
        .filter(|&it| unit.members(db).any(|member| member == it.unit(db)) && seen.insert(it));
    with_warnings(db, unit, diagnostics, own, |code| !code.is_advice())
}

pub(crate) fn all_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    check(db, unit, |_| true)
}

/// Without what takes the code of these kernels to find.
pub(crate) fn diagnostics_without(db: &dyn Db, unit: Unit, kernels: &[String]) -> Vec<Diagnostic> {
    check(db, unit, |kernel| !is_among(declared_signature(db, kernel), kernels))
}

/// Those that are `presumed` to be large are not even lowered.
pub(crate) fn large_kernels(db: &dyn Db, unit: Unit, presumed: &[String]) -> Vec<String> {
    let counts = |entry: &&KernelEntry<'_>| {
        is_among(&entry.kernel, presumed) || is_large(db, entry.function)
    };
    checked_kernels(db, unit).filter(counts).map(|entry| entry.kernel.name.to_string()).collect()
}

fn is_among(kernel: &Kernel, names: &[String]) -> bool {
    names.iter().any(|name| kernel.name.as_str() == name)
}

fn check<'db>(
    db: &'db dyn Db,
    unit: Unit,
    is_wanted: impl Fn(FunctionKey<'db>) -> bool,
) -> Vec<Diagnostic> {
    let mut diagnostics = with_problems(db, unit, input_diagnostics(db, unit), |entry| {
        if is_wanted(entry.function) { kernel_problems(db, entry) } else { Vec::new() }
    });
    let is_suspect = |&KernelEntry { ref kernel, function }: &KernelEntry<'db>| {
        is_wanted(function)
            && call_graph(db, function).outline.may_be_refused(kernel, target(db, unit))
    };
    // Legalising one kernel takes the ABI, and so all of them.
    if !diagnostics.iter().any(Diagnostic::is_error) && module_kernels(db, unit).any(is_suspect) {
        diagnostics = target_diagnostics(db, unit, is_suspect);
    }
    let functions = match unit.dialect(db) {
        Dialect::OpenCl | Dialect::Hip if !querk_syntax::is_truncated(db, unit) => {
            diagnostics.extend(querk_sema::trial_diagnostics(db, unit));
            Some(querk_sema::functions_with_warnings(db, unit))
        }
        Dialect::LlvmIr => None,
        _ => return diagnostics,
    };
    if unit.warnings(db) != Warnings::Ignore || unit.checks(db).is_strict {
        diagnostics.extend(findings::diagnostics(db, unit, is_wanted));
    }
    with_warnings(db, unit, diagnostics, functions.into_iter().flatten(), |_| true)
}

fn with_warnings<'db>(
    db: &'db dyn Db,
    unit: Unit,
    mut diagnostics: Vec<Diagnostic>,
    functions: impl Iterator<Item = querk_sema::Function<'db>>,
    is_wanted: fn(Code) -> bool,
) -> Vec<Diagnostic> {
    if unit.warnings(db) != Warnings::Ignore {
        diagnostics
            .extend(functions.flat_map(|function| querk_sema::warnings(db, function, is_wanted)));
    }
    unit.checks(db).apply(&mut diagnostics);
    unit.warnings(db).apply(&mut diagnostics);
    diagnostics.sort_by_cached_key(|diagnostic| {
        let Location { span, includes, .. } = &diagnostic.location;
        let outermost = includes.last().unwrap_or(span);
        // What is not within the root file came from `-include`, before it.
        let before_root = (outermost.file != unit.root(db)).then(|| outermost.file.path(db));
        let offsets: Vec<_> =
            includes.iter().rev().chain([span]).map(|it| it.range.start()).collect();
        (before_root.is_none(), before_root, offsets)
    });
    diagnostics
}

/// Adds each kernel's problems, unless there is an error already.
fn with_problems<'db>(
    db: &'db dyn Db,
    unit: Unit,
    mut diagnostics: Vec<Diagnostic>,
    problems: impl Fn(&KernelEntry<'db>) -> Vec<Problem>,
) -> Vec<Diagnostic> {
    if diagnostics.iter().any(Diagnostic::is_error) {
        return diagnostics;
    }
    for entry in module_kernels(db, unit) {
        for problem in problems(entry) {
            let diagnostic = problem.locate(db, unit, || entry.function.location(db));
            // Several kernels may reach one faulty function.
            if !diagnostics.contains(&diagnostic) {
                diagnostics.push(diagnostic);
            }
        }
    }
    diagnostics
}

//! A unit's diagnostics. Each list covers one more stage than the one before, and stops at the
//! first stage that has an error.

use querk_base::{Code, Db, Diagnostic, Dialect, Location, Warnings};
use querk_ir::Kernel;
use querk_legalize::oversized_argument;
use querk_lower::{FunctionKey, KernelEntry, LinkedUnit};
use rustc_hash::FxHashSet;

use crate::call_graph::{call_graph, is_large, refusals};
use crate::kernels::{checked_kernels, declared_signature, module_kernels};
use crate::module::refusal;
use crate::optimized::size_warning;
use crate::problem::KernelProblem;
use crate::{findings, hip, linking};

/// The error for asking for the tokens or syntax of a unit that querk's own front end does not
/// read. `None` if it does read the unit.
fn other_language(db: &dyn Db, unit: LinkedUnit<'_>) -> Option<Vec<Diagnostic>> {
    let message = match unit.dialect(db) {
        Dialect::LlvmIr if unit.is_hip(db) => "with `--frontend clang`, querk sees only LLVM IR",
        Dialect::LlvmIr if unit.goes_through_clang(db) => {
            "clang reads C++ for OpenCL, and querk sees only LLVM IR"
        }
        Dialect::LlvmIr => "LLVM IR has neither a preprocessor nor a syntax tree",
        Dialect::Spirv => "querk cannot compile SPIR-V here; it reads OpenCL C, HIP and LLVM IR",
        Dialect::Glsl => {
            "querk checks GLSL, but does not compile it; `querk check` takes this file"
        }
        Dialect::OpenCl | Dialect::Hip => return None,
    };
    Some(vec![Diagnostic::new(Code::Unsupported, message, Location::start_of(unit.root(db)))])
}

pub(crate) fn token_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    other_language(db, unit).unwrap_or_else(|| {
        let mut diagnostics = querk_syntax::preprocessor_diagnostics(db, *unit);
        unit.warnings(db).apply(&mut diagnostics);
        diagnostics
    })
}

pub(crate) fn source_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    other_language(db, unit).unwrap_or_else(|| {
        let own = unit.members(db).flat_map(|member| querk_sema::diagnostics(db, member)).cloned();
        own.chain(unit.set.into_iter().flat_map(|set| linking::conflicts(db, set)).cloned())
            .collect()
    })
}

pub(crate) fn input_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    match unit.dialect(db) {
        Dialect::LlvmIr => {
            let own = unit.members(db).flat_map(|member| querk_lower::llvm_diagnostics(db, member));
            own.chain(unit.set.into_iter().flat_map(|set| linking::conflicts(db, set)).cloned())
                .collect()
        }
        _ => source_diagnostics(db, unit),
    }
}

/// Any function of an LLVM module is modelled, whatever it calls.
pub(crate) fn model_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    let Some(functions) = querk_lower::llvm_functions(db, *unit) else {
        return program_diagnostics(db, unit);
    };
    let refusals = functions.flat_map(|key| {
        let problems = refusals(db, key).into_iter();
        problems.map(move |problem| problem.locate(db, unit, || key.location(db)))
    });
    input_diagnostics(db, unit).into_iter().chain(refusals).collect()
}

pub(crate) fn program_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    with_problems(db, unit, input_diagnostics(db, unit), |entry| kernel_problems(db, entry))
}

/// What is wrong with a kernel whatever the target. One with any problem must not be optimised.
pub(crate) fn kernel_problems<'db>(
    db: &'db dyn Db,
    entry: &KernelEntry<'db>,
) -> Vec<KernelProblem> {
    let mut problems = call_graph(db, entry.function).problems.clone();
    problems.extend(hip::refusal(db, entry.function).map(KernelProblem::from));
    problems.extend(oversized_argument(&entry.kernel).as_ref().map(KernelProblem::from));
    problems
}

/// Only legalising a kernel shows whether the target can run it.
fn target_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    with_problems(db, unit, program_diagnostics(db, unit), |entry| {
        let refusal = refusal(db, entry.function).map(KernelProblem::from);
        refusal.or_else(|| size_warning(db, entry.function).cloned()).into_iter().collect()
    })
}

/// What compiling reports. Of the warnings about bodies, it has only those that suggest a fault in
/// the output.
pub(crate) fn diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    with_compile_warnings(db, unit, target_diagnostics(db, unit))
}

/// What a driver's build reports: the same, but without optimising or legalising anything.
pub(crate) fn build_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    with_compile_warnings(db, unit, program_diagnostics(db, unit))
}

/// The same for units that are yet to be linked, of which any function may come to be reached.
pub(crate) fn object_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    let diagnostics = source_diagnostics(db, unit);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return diagnostics;
    }
    let functions = unit.members(db).flat_map(|member| querk_sema::functions(db, member));
    with_warnings(db, unit, diagnostics, functions, |code| !code.is_advice())
}

fn with_compile_warnings(
    db: &dyn Db,
    unit: LinkedUnit<'_>,
    mut diagnostics: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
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

pub(crate) fn all_diagnostics(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<Diagnostic> {
    match unit.is_shader(db) {
        true => shader_diagnostics(db, unit, |_| true),
        false => with_findings(db, unit, target_diagnostics(db, unit), |_| true),
    }
}

/// A shader is never compiled, so nothing lies between reading it and checking it.
fn shader_diagnostics<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    is_wanted: impl Fn(FunctionKey<'db>) -> bool,
) -> Vec<Diagnostic> {
    let all = with_findings(db, unit, querk_lower::shader_diagnostics(db, *unit), is_wanted);
    all.into_iter().map(|it| querk_lower::name_shader_function(db, *unit, it)).collect()
}

/// What is cheap enough for each keystroke: no kernel is legalised, and the `large` ones are not
/// even lowered.
pub(crate) fn quick_diagnostics(
    db: &dyn Db,
    unit: LinkedUnit<'_>,
    large: &[String],
) -> Vec<Diagnostic> {
    let is_small = |kernel| !is_among(declared_signature(db, kernel), large);
    if unit.is_shader(db) {
        return shader_diagnostics(db, unit, is_small);
    }
    let errors = with_problems(db, unit, input_diagnostics(db, unit), |entry| {
        if is_small(entry.function) { kernel_problems(db, entry) } else { Vec::new() }
    });
    with_findings(db, unit, errors, is_small)
}

/// Those that are `presumed` to be large are not even lowered.
pub(crate) fn large_kernels(db: &dyn Db, unit: LinkedUnit<'_>, presumed: &[String]) -> Vec<String> {
    let counts = |entry: &&KernelEntry<'_>| {
        is_among(&entry.kernel, presumed) || is_large(db, entry.function)
    };
    checked_kernels(db, unit).filter(counts).map(|entry| entry.kernel.name.to_string()).collect()
}

fn is_among(kernel: &Kernel, names: &[String]) -> bool {
    names.iter().any(|name| kernel.name.as_str() == name)
}

/// Adds the warnings about every function, and the findings in the wanted kernels.
fn with_findings<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    mut diagnostics: Vec<Diagnostic>,
    is_wanted: impl Fn(FunctionKey<'db>) -> bool,
) -> Vec<Diagnostic> {
    let functions = match unit.dialect(db) {
        Dialect::OpenCl | Dialect::Hip if !querk_syntax::is_truncated(db, *unit) => {
            diagnostics.extend(querk_sema::trial_diagnostics(db, *unit));
            Some(querk_sema::functions_with_warnings(db, *unit))
        }
        Dialect::LlvmIr | Dialect::Spirv | Dialect::Glsl => None,
        _ => return diagnostics,
    };
    if unit.warnings(db) != Warnings::Ignore || unit.checks(db).is_strict {
        diagnostics.extend(findings::diagnostics(db, unit, is_wanted));
    }
    with_warnings(db, unit, diagnostics, functions.into_iter().flatten(), |_| true)
}

fn with_warnings<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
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
    unit: LinkedUnit<'db>,
    mut diagnostics: Vec<Diagnostic>,
    problems: impl Fn(&KernelEntry<'db>) -> Vec<KernelProblem>,
) -> Vec<Diagnostic> {
    if diagnostics.iter().any(Diagnostic::is_error) {
        return diagnostics;
    }
    // Several kernels may reach one faulty function.
    let mut seen = FxHashSet::default();
    for entry in module_kernels(db, unit) {
        let located = problems(entry).into_iter();
        let located = located.map(|it| it.locate(db, unit, || entry.function.location(db)));
        diagnostics.extend(located.filter(|diagnostic| seen.insert(diagnostic.clone())));
    }
    diagnostics
}

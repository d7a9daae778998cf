//! What is derived for a whole unit. Each list of diagnostics covers one more stage than the one
//! before, and stops at the first stage that has an error.

use querk_base::{Code, Db, Diagnostic, Dialect, Location, Unit, Warnings};
use querk_legalize::{Abi, Needs};
use querk_lower::{KernelEntry, kernels};
use rustc_hash::FxHashSet;

use super::call_graph::call_graph;
use super::kernel::{code, legalized, needs, optimized, target, version};
use super::linking;
use super::problem::Problem;

pub(super) fn module_kernels<'db>(
    db: &'db dyn Db,
    unit: Unit,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    unit.members(db).flat_map(move |member| kernels(db, member))
}

#[salsa::tracked]
pub(super) fn abi(db: &dyn Db, unit: Unit) -> Abi {
    let kernels = module_kernels(db, unit).map(|entry| entry.function);
    let sound = kernels.filter(|&kernel| call_graph(db, kernel).problems.is_empty());
    let needs: Vec<&Needs> = sound.map(|kernel| needs(db, kernel)).collect();
    Abi::of(&needs, target(db, unit))
}

/// The unit must have no errors.
#[salsa::tracked(returns(deref))]
pub(crate) fn module(db: &dyn Db, unit: Unit) -> Vec<u32> {
    link(db, unit, None)
}

fn chosen<'db>(
    db: &'db dyn Db,
    unit: Unit,
    only: Option<&str>,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    module_kernels(db, unit).filter(move |entry| only.is_none_or(|name| entry.kernel.name == name))
}

pub(crate) fn link(db: &dyn Db, unit: Unit, only: Option<&str>) -> Vec<u32> {
    let codes: Vec<_> = chosen(db, unit, only).map(|entry| code(db, entry.function)).collect();
    let words = querk_spirv::link(&codes, abi(db, unit), target(db, unit), version(db, unit));
    tracing::info!(kernels = codes.len(), words = words.len(), "linked");
    words
}

pub(crate) fn ir_text(db: &dyn Db, unit: Unit, only: Option<&str>) -> String {
    let text = |entry: &KernelEntry<'_>| {
        format!("; kernel {}\n{}", entry.kernel.name, optimized(db, entry.function))
    };
    chosen(db, unit, only).map(text).collect::<Vec<_>>().join("\n")
}

/// From `-x`, or else from the extension.
pub(crate) fn dialect(db: &dyn Db, unit: Unit) -> Dialect {
    let extension = unit.root(db).path(db).extension().and_then(|it| it.to_str());
    unit.language(db).dialect.unwrap_or(match extension {
        Some("hip" | "cu") => Dialect::Hip,
        Some("ll" | "bc") => Dialect::LlvmIr,
        Some("spv") => Dialect::Spirv,
        _ => Dialect::OpenCl,
    })
}

fn unsupported_language(db: &dyn Db, unit: Unit) -> Option<Vec<Diagnostic>> {
    let root = unit.root(db);
    let language = match dialect(db, unit) {
        Dialect::Hip => "HIP",
        Dialect::LlvmIr => "LLVM IR",
        Dialect::Spirv => "SPIR-V here",
        Dialect::OpenCl => return None,
    };
    let message = format!("querk cannot compile {language}; it reads OpenCL C");
    Some(vec![Diagnostic::new(Code::Unsupported, message, Location::start_of(root))])
}

pub(crate) fn token_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    unsupported_language(db, unit).unwrap_or_else(|| {
        let mut diagnostics = querk_syntax::preprocessor_diagnostics(db, unit);
        unit.warnings(db).apply(&mut diagnostics);
        diagnostics
    })
}

pub(crate) fn source_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    unsupported_language(db, unit).unwrap_or_else(|| {
        let own = unit.members(db).flat_map(|member| querk_sema::diagnostics(db, member)).cloned();
        own.chain(linking::conflicts(db, unit.linked(db))).collect()
    })
}

pub(crate) fn program_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    with_problems(db, unit, source_diagnostics(db, unit), |entry| {
        let mut problems = call_graph(db, entry.function).problems.clone();
        if !unit.linked(db).is_empty() {
            problems.extend(linking::mismatched_calls(db, unit, entry.function));
        }
        problems
    })
}

/// Legalises those kernels that are `suspect`.
fn target_diagnostics<'db>(
    db: &'db dyn Db,
    unit: Unit,
    suspect: impl Fn(&KernelEntry<'db>) -> bool,
) -> Vec<Diagnostic> {
    with_problems(db, unit, program_diagnostics(db, unit), |entry| {
        let refusal = suspect(entry).then(|| legalized(db, entry.function).err()).flatten();
        refusal.map(Problem::from).into_iter().collect()
    })
}

/// What compiling reports. Of the warnings about bodies, it has only those that suggest a fault in
/// the output.
pub(crate) fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let diagnostics = target_diagnostics(db, unit, |_| true);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return diagnostics;
    }
    let mut seen = FxHashSet::default();
    let reached =
        module_kernels(db, unit).flat_map(|entry| &call_graph(db, entry.function).functions);
    let own = reached
        .map(|function| function.definition(db))
        .filter(|&it| unit.members(db).any(|member| member == it.unit(db)) && seen.insert(it));
    with_warnings(db, unit, diagnostics, own, |code| !code.is_advice())
}

pub(crate) fn all_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let diagnostics = target_diagnostics(db, unit, |KernelEntry { kernel, function }| {
        call_graph(db, *function).outline.may_be_refused(kernel, target(db, unit))
    });
    if unsupported_language(db, unit).is_some() || querk_syntax::is_truncated(db, unit) {
        return diagnostics;
    }
    let functions = querk_sema::functions_with_warnings(db, unit);
    with_warnings(db, unit, diagnostics, functions, |_| true)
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
        unit.warnings(db).apply(&mut diagnostics);
    }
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

pub(super) fn definition_location<'db>(
    db: &'db dyn Db,
    definition: querk_sema::Function<'db>,
) -> Location {
    definition.item(db).locate(db, querk_sema::signature(db, definition).node)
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
            let diagnostic =
                problem.locate(db, unit, || definition_location(db, entry.function.definition(db)));
            // Several kernels may reach one faulty function.
            if !diagnostics.contains(&diagnostic) {
                diagnostics.push(diagnostic);
            }
        }
    }
    diagnostics
}

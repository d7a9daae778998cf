//! What is derived for a whole unit. Each list of diagnostics covers one more stage than the one
//! before, and stops at the first stage that has an error.

use std::fmt::Write;

use querk_base::{Code, Db, Diagnostic, Dialect, Location, Unit};
use querk_legalize::{Abi, Needs};
use querk_lower::{FunctionKey, KernelEntry, kernels};
use querk_spirv::LinkOptions;

use super::call_graph::call_graph;
use super::kernel::{code, legalized, needs, optimized, target, version};
use super::problem::Problem;

#[salsa::tracked]
pub(super) fn abi(db: &dyn Db, unit: Unit) -> Abi {
    let kernels = kernels(db, unit).iter().map(|entry| entry.function);
    let sound = kernels.filter(|&kernel| call_graph(db, kernel).is_empty());
    let needs: Vec<&Needs> = sound.map(|kernel| needs(db, kernel)).collect();
    Abi::of(&needs)
}

/// The unit must have no errors.
#[salsa::tracked(returns(deref))]
pub(crate) fn module(db: &dyn Db, unit: Unit) -> Vec<u32> {
    let codes: Vec<_> = kernels(db, unit).iter().map(|entry| code(db, entry.function)).collect();
    let printf_buffer_bytes = target(db, unit).printf_buffer_bytes;
    let options = LinkOptions { version: version(db, unit), printf_buffer_bytes };
    let words = querk_spirv::link(&codes, abi(db, unit), options);
    tracing::info!(kernels = codes.len(), words = words.len(), "linked");
    words
}

pub(crate) fn ir_text(db: &dyn Db, unit: Unit) -> String {
    let mut text = String::new();
    for KernelEntry { kernel, function } in kernels(db, unit) {
        let separator = if text.is_empty() { "" } else { "\n" };
        let (name, program) = (&kernel.name, optimized(db, *function));
        write!(text, "{separator}; kernel {name}\n{program}").expect("it is a string");
    }
    text
}

fn unsupported_language(db: &dyn Db, unit: Unit) -> Option<Vec<Diagnostic>> {
    let root = unit.root(db);
    let extension = root.path(db).extension().and_then(|it| it.to_str());
    let language = match (unit.language(db).dialect, extension) {
        (Some(Dialect::Hip), _) | (None, Some("hip" | "cu")) => "HIP",
        (Some(Dialect::LlvmIr), _) | (None, Some("ll" | "bc")) => "LLVM IR",
        (Some(Dialect::Spirv), _) | (None, Some("spv")) => "SPIR-V",
        _ => return None,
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
    unsupported_language(db, unit).unwrap_or_else(|| querk_sema::diagnostics(db, unit).to_vec())
}

pub(crate) fn program_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    with_problems(db, unit, source_diagnostics(db, unit), |kernel| call_graph(db, kernel).to_vec())
}

pub(crate) fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    with_problems(db, unit, program_diagnostics(db, unit), |kernel| {
        legalized(db, kernel).err().map(Problem::from).into_iter().collect()
    })
}

fn kernel_location<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Location {
    let definition = kernel.definition(db);
    definition.item(db).locate(db, querk_sema::signature(db, definition).node)
}

/// Adds each kernel's problems, unless there is an error already.
fn with_problems<'db>(
    db: &'db dyn Db,
    unit: Unit,
    mut diagnostics: Vec<Diagnostic>,
    problems: impl Fn(FunctionKey<'db>) -> Vec<Problem>,
) -> Vec<Diagnostic> {
    if diagnostics.iter().any(Diagnostic::is_error) {
        return diagnostics;
    }
    for entry in kernels(db, unit) {
        let kernel = entry.function;
        for problem in problems(kernel) {
            let diagnostic = problem.locate(db, unit, || kernel_location(db, kernel));
            // Several kernels may reach one faulty function.
            if !diagnostics.contains(&diagnostic) {
                diagnostics.push(diagnostic);
            }
        }
    }
    diagnostics
}

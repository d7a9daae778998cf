//! The faults that only show when units are linked.

use querk_base::{Code, Db, Diagnostic, Location, Unit};
use querk_lower::{FunctionKey, function_named, lowered};
use querk_sema::Linkage;
use rustc_hash::FxHashMap;

use super::call_graph::{call_graph, source_name};
use super::problem::Problem;

/// Functions that two units define, and units that disagree on the size of a pointer.
pub(super) fn conflicts(db: &dyn Db, units: &[Unit]) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let location = |function| FunctionKey::of_source(db, function).location(db);
    let mut definitions = FxHashMap::default();
    for &unit in units {
        if unit.language(db).pointer_bits != units[0].language(db).pointer_bits {
            let message = "this was compiled with another `-arch` than the first object";
            diagnostics.push(Diagnostic::new(
                Code::Unsupported,
                message,
                Location::start_of(unit.root(db)),
            ));
        }
        for function in querk_sema::functions(db, unit) {
            let key = function.key(db);
            if querk_sema::linkage(db, unit, key.name()) == Linkage::External
                && let Some(earlier) = definitions.insert(key, function)
            {
                let message = format!("`{}` is defined in two objects", key.name());
                let diagnostic = Diagnostic::new(Code::Redefinition, message, location(function));
                diagnostics
                    .push(diagnostic.with_related(location(earlier).span, "first defined here"));
            }
        }
    }
    diagnostics
}

/// Calls through a declaration that differs from another unit's definition.
pub(super) fn mismatched_calls<'db>(
    db: &'db dyn Db,
    unit: Unit,
    kernel: FunctionKey<'db>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for &caller in &call_graph(db, kernel).functions {
        let caller = &lowered(db, caller).function;
        for (call, name) in caller.calls() {
            let Some(callee) = function_named(db, unit, name) else { continue };
            let callee = &lowered(db, callee).function;
            let passed = caller.args(call).iter().map(|&arg| caller.ty(arg));
            let taken = callee.params().iter().map(|&param| callee.ty(param));
            if !passed.eq(taken) || caller.ty(call) != callee.signature.result {
                let message = format!(
                    "`{}` is defined with other types than it is declared with here",
                    source_name(name)
                );
                problems.push(Problem {
                    code: Code::TypeMismatch,
                    message,
                    trace: caller.trace(call),
                });
            }
        }
    }
    problems
}

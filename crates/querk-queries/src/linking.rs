//! The faults that only show when units are linked.

use querk_base::{Code, Db, Diagnostic, Location};
use querk_lower::{FunctionKey, LinkSet};
use querk_sema::Linkage;
use rustc_hash::FxHashMap;

/// Functions that two units define, and units that disagree on the size of a pointer.
#[salsa::tracked(returns(deref))]
pub(crate) fn conflicts<'db>(db: &'db dyn Db, set: LinkSet<'db>) -> Vec<Diagnostic> {
    let units = set.units(db);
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
            if querk_sema::linkage(db, unit, key.name(db)) == Linkage::External
                && let Some(earlier) = definitions.insert(key, function)
            {
                let message = format!("`{}` is defined in two objects", key.name(db).text(db));
                let diagnostic = Diagnostic::new(Code::Redefinition, message, location(function));
                diagnostics
                    .push(diagnostic.with_related(location(earlier).span, "first defined here"));
            }
        }
    }
    diagnostics
}

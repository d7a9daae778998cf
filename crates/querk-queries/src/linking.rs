//! The faults that only show when units are linked.

use querk_base::{Code, Db, Diagnostic, Location, Unit};
use querk_ir::Symbol;
use querk_lower::{FunctionKey, LinkSet, demangled, llvm_external_symbols, locate};
use querk_sema::Linkage;
use rustc_hash::FxHashMap;

/// Functions that two units define, and units that disagree on the size of a pointer.
#[salsa::tracked(returns(deref))]
pub(crate) fn conflicts<'db>(db: &'db dyn Db, set: LinkSet<'db>) -> Vec<Diagnostic> {
    let units = set.units(db);
    let mut diagnostics = Vec::new();
    let location = |function| FunctionKey::of_source(db, function).location(db);
    let mut definitions = FxHashMap::default();
    let mut llvm_definitions = FxHashMap::default();
    for &unit in units {
        if unit.language(db).pointer_bits != units[0].language(db).pointer_bits {
            let message = "this was compiled with another `-arch` than the first object";
            diagnostics.push(Diagnostic::new(
                Code::Unsupported,
                message,
                Location::start_of(unit.root(db)),
            ));
        }
        if let Some(symbols) = llvm_external_symbols(db, unit) {
            for symbol in symbols {
                if let Some(earlier) = llvm_definitions.insert(symbol, unit) {
                    diagnostics.push(defined_twice(db, symbol, [earlier, unit]));
                }
            }
            continue;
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

fn defined_twice(db: &dyn Db, symbol: &Symbol, units: [Unit; 2]) -> Diagnostic {
    let [first, second] = units.map(|unit| {
        locate(db, unit, symbol, 0).unwrap_or_else(|| Location::start_of(unit.root(db)))
    });
    let name = demangled(db, symbol).unwrap_or_else(|| symbol.to_string());
    Diagnostic::new(Code::Redefinition, format!("`{name}` is defined in two objects"), second)
        .with_related(first.span, "first defined here")
}

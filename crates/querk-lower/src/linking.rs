//! Symbols among linked units.
//!
//! Two units may each have a `static` function of one name, so in linked units every symbol also has
//! the position of the unit that defines it. The library's symbols are common to all.

use querk_base::{Db, Unit};
use querk_ir::Symbol;
use querk_sema::{self as sema, FunctionKey, Linkage, StaticKey};

/// The symbol for what `unit` means by `name`.
pub(crate) fn qualified(db: &dyn Db, unit: Unit, name: &Symbol) -> Symbol {
    let linked = unit.linked(db);
    if linked.is_empty() || name.is_library() {
        return name.clone();
    }
    let key = FunctionKey::new(db, name);
    let defines = |unit| {
        sema::function(db, unit, key).is_some()
            || sema::static_data(db, unit, StaticKey::new(db, name)).is_some()
    };
    let exports = |&other: &Unit| {
        defines(other) && sema::linkage(db, other, key.name(db)) != Linkage::Internal
    };
    let is_foreign = !defines(unit) && sema::linkage(db, unit, key.name(db)) != Linkage::Internal;
    let exporter = is_foreign.then(|| linked.iter().position(exports)).flatten();
    let position = exporter.or_else(|| linked.iter().position(|&it| it == unit));
    name.in_unit(position.expect("a unit is among those linked with it") as u32)
}

/// The inverse of [`qualified`]: the unit that defines a symbol, and its name there.
pub(crate) fn resolve(db: &dyn Db, unit: Unit, symbol: &Symbol) -> (Unit, Symbol) {
    let defining = symbol.unit().and_then(|position| unit.linked(db).get(position as usize));
    (defining.copied().unwrap_or(unit), symbol.without_unit())
}

//! Symbols among linked units.
//!
//! Two units may each have a `static` function of one name, so in linked units every symbol also has
//! the position of the unit that defines it. The library's symbols are common to all.

use std::ops::Deref;

use querk_base::{Db, Unit};
use querk_ir::{Symbol, SymbolKind};
use querk_sema::{self as sema, Linkage, SourceFunctionKey, StaticKey};

use crate::llvm;
use crate::queries::{FunctionKey, Home};

/// Two or more units that make one module. Linking changes none of them, so a unit can be in any
/// number of sets, which all share the work of checking and lowering it.
#[salsa::interned(debug)]
pub struct LinkSet<'db> {
    #[returns(deref)]
    pub units: Vec<Unit>,
}

/// A unit as part of one module, which decides what its external names mean. It can be used as the
/// unit itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkedUnit<'db> {
    pub unit: Unit,
    /// `None` if the unit is a module by itself.
    pub set: Option<LinkSet<'db>>,
}

impl<'db> LinkedUnit<'db> {
    /// The first of these units, whose options are the module's, linked with the others.
    pub fn first_of(db: &'db dyn Db, units: &[Unit]) -> LinkedUnit<'db> {
        let set = (units.len() > 1).then(|| LinkSet::new(db, units.to_vec()));
        LinkedUnit { unit: units[0], set }
    }

    /// The units of its module.
    pub fn members(self, db: &'db dyn Db) -> impl Iterator<Item = Unit> {
        let linked = self.set.into_iter().flat_map(|set| set.units(db)).copied();
        linked.chain(self.set.is_none().then_some(self.unit))
    }
}

impl From<Unit> for LinkedUnit<'_> {
    fn from(unit: Unit) -> Self {
        LinkedUnit { unit, set: None }
    }
}

impl Deref for LinkedUnit<'_> {
    type Target = Unit;

    fn deref(&self) -> &Unit {
        &self.unit
    }
}

/// The symbol for what `unit` means by `name` within the set.
pub(crate) fn qualified(db: &dyn Db, unit: Unit, set: LinkSet<'_>, name: &Symbol) -> Symbol {
    if name.is_library() {
        return name.clone();
    }
    let linked = set.units(db);
    let is_own = match llvm::module(db, unit) {
        // What lowering makes up for itself, such as a format string, is never another unit's.
        Some(_) if !matches!(name.kind(), SymbolKind::Source(_)) => true,
        Some(module) => module.linkages.get(name) == Some(&querk_llvm::Linkage::Internal),
        None => {
            let plain = SourceFunctionKey::new(db, name).name(db);
            source_defines(db, unit, name) || sema::linkage(db, unit, plain) == Linkage::Internal
        }
    };
    let exporter = (!is_own).then(|| exporter(db, linked, name)).flatten();
    let position = exporter.or_else(|| linked.iter().position(|&it| it == unit));
    name.in_unit(position.expect("a unit is among those linked with it") as u32)
}

fn source_defines(db: &dyn Db, unit: Unit, name: &Symbol) -> bool {
    sema::function(db, unit, SourceFunctionKey::new(db, name)).is_some()
        || sema::static_data(db, unit, StaticKey::new(db, name)).is_some()
}

/// The position of the first unit that has a definition for all, or else of the first with a weak one.
fn exporter(db: &dyn Db, units: &[Unit], name: &Symbol) -> Option<usize> {
    let mut first_weak = None;
    for (position, &unit) in units.iter().enumerate() {
        match llvm::module(db, unit).map(|module| module.linkages.get(name)) {
            Some(Some(querk_llvm::Linkage::External)) => return Some(position),
            Some(Some(querk_llvm::Linkage::Weak)) => first_weak = first_weak.or(Some(position)),
            None if source_defines(db, unit, name)
                && sema::linkage(db, unit, SourceFunctionKey::new(db, name).name(db))
                    != Linkage::Internal =>
            {
                return Some(position);
            }
            _ => {}
        }
    }
    first_weak
}

/// Whether another unit's definition stands in for this one, as for a second instance of a template.
pub fn is_superseded<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> bool {
    match (function.home(db), function.unit(db)) {
        (Home::Llvm(_, name), user @ LinkedUnit { unit, set: Some(set) }) => {
            resolve(db, user, &qualified(db, unit, set, name)).0 != unit
        }
        _ => false,
    }
}

/// The inverse of [`qualified`]: the unit that defines a symbol, and its name there.
pub(crate) fn resolve(db: &dyn Db, user: LinkedUnit<'_>, symbol: &Symbol) -> (Unit, Symbol) {
    let defining = symbol.unit().and_then(|position| user.set?.units(db).get(position as usize));
    (defining.copied().unwrap_or(user.unit), symbol.without_unit())
}

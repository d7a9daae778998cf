//! The variables that a program's host may name, whether or not a kernel uses them.

use querk_base::Db;
use querk_ir::{Space, Symbol};

use crate::linking::{LinkedUnit, qualified};
use crate::llvm;

/// Those of all the linked units, as symbols for [`global_named`](crate::global_named).
pub fn device_variables(db: &dyn Db, linked: LinkedUnit<'_>) -> Vec<Symbol> {
    let mut names = Vec::new();
    for unit in linked.members(db) {
        let own: Vec<Symbol> = match llvm::module(db, unit) {
            Some(module) => {
                let variables = module.globals.iter().filter(|(_, it)| it.space == Space::Global);
                variables.map(|(name, _)| name.clone()).collect()
            }
            None => querk_sema::device_variables(db, unit).map(Symbol::new).collect(),
        };
        names.extend(own.into_iter().map(|name| match linked.set {
            Some(set) => qualified(db, unit, set, &name),
            None => name,
        }));
    }
    names
}

//! Functions as all the checks take them: with their variables promoted, but not optimised, since
//! optimisation erases races.

use std::sync::Arc;

use querk_base::Db;
use querk_ir::{Definitions, Function, Global, Inlining, Symbol};
use querk_lower::{FunctionKey, LinkedUnit, function_named, global_named, lowered};

use crate::simplified::simplified;

/// A unit's symbols, with its functions promoted.
pub(super) struct Promoted<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) unit: LinkedUnit<'db>,
    pub(super) library: Library,
}

/// How the functions of the built-in library are given.
#[derive(Clone, Copy)]
pub(super) enum Library {
    /// Like the user's, but without the long maths functions, which the static checks do not follow.
    WithoutMaths,
    /// All of them, and optimised, since a checked run must compute their results.
    Simplified,
}

impl Definitions for Promoted<'_> {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        let (db, callee) = (self.db, function_named(self.db, self.unit, name)?);
        let is_maths = || lowered(db, callee).function.signature.inlining == Inlining::Never;
        match (callee.is_library(db), self.library) {
            (true, Library::Simplified) => Some(simplified(db, callee)),
            (true, Library::WithoutMaths) if is_maths() => None,
            _ => Some(promoted(db, callee)),
        }
    }

    fn global(&self, name: &Symbol) -> Option<&Arc<Global>> {
        global_named(self.db, self.unit, name)
    }
}

#[salsa::tracked]
pub(super) fn promoted<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Arc<Function> {
    let definitions = Promoted { db, unit: function.unit(db), library: Library::WithoutMaths };
    let promoted = querk_opt::promote_variables(&lowered(db, function).function, &definitions);
    querk_lint::keep_shared_loads(promoted)
}

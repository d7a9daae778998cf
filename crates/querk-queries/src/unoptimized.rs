//! Each kernel with all that it reaches, just as it was lowered.

use std::sync::Arc;

use querk_base::Db;
use querk_ir::{Definitions, Function, Global, Kernel, Program, Symbol};
use querk_lower::{KernelEntry, LinkedUnit, function_named, global_named, lowered};

use crate::kernels::module_kernels;

/// The unit must have no errors.
pub(crate) fn programs(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<(Kernel, Program)> {
    let program = |entry: &KernelEntry<'_>| {
        let definitions = Unoptimized { db, unit: entry.function.unit(db) };
        let function = lowered(db, entry.function).function.clone();
        (entry.kernel.clone(), Program::reached_from(function, &definitions))
    };
    module_kernels(db, unit).map(program).collect()
}

struct Unoptimized<'db> {
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
}

impl Definitions for Unoptimized<'_> {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        Some(&lowered(self.db, function_named(self.db, self.unit, name)?).function)
    }

    fn global(&self, name: &Symbol) -> Option<&Arc<Global>> {
        global_named(self.db, self.unit, name)
    }
}

//! Each function after the passes that need no knowledge of the kernel that calls it.

use std::sync::Arc;

use querk_base::Db;
use querk_ir::{Definitions, Function, Global, Program, Symbol};
use querk_legalize::hip::{DYNAMIC_SHARED, dynamic_shared, merge_dynamic_shared};
use querk_lower::{FunctionKey, LinkedUnit, function_named, global_named, lowered};
use querk_target::Api;

use crate::fault;
use crate::settings::{api, level, may_be_hip};

/// A unit's symbols, with its functions simplified.
pub(crate) struct Simplified<'db> {
    pub(crate) db: &'db dyn Db,
    pub(crate) unit: LinkedUnit<'db>,
}

impl Definitions for Simplified<'_> {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        let Simplified { db, unit } = *self;
        let function = function_named(db, unit, name)?;
        let may_be_on_driver = function.is_library(db) && api(db, *unit) == Api::OpenCl;
        let on_driver = may_be_on_driver.then(|| on_driver(db, function)).flatten();
        Some(on_driver.unwrap_or_else(|| simplified(db, function)))
    }

    fn global(&self, name: &Symbol) -> Option<&Arc<Global>> {
        if *name == DYNAMIC_SHARED {
            Some(dynamic_shared())
        } else {
            global_named(self.db, self.unit, name)
        }
    }
}

/// The library's functions have units of their own, which are always optimised.
#[salsa::tracked]
pub(crate) fn simplified<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Arc<Function> {
    fault::during("optimising", db, function, || {
        let unit = function.unit(db);
        let (lowered, definitions) = (&lowered(db, function).function, Simplified { db, unit });
        let merge = || merge_dynamic_shared(lowered, &definitions, Some(&DYNAMIC_SHARED));
        let merged = may_be_hip(db, *unit).then(merge).flatten();
        Arc::new(querk_opt::simplify(
            merged.as_ref().unwrap_or(lowered),
            &definitions,
            level(db, *unit),
        ))
    })
}

/// The kernel and all that it reaches, simplified.
pub(crate) fn simplified_program<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Program {
    let definitions = Simplified { db, unit: kernel.unit(db) };
    Program::reached_from(simplified(db, kernel).clone(), &definitions)
}

/// For `--target opencl`, a replacement for a library function that calls the driver's own version.
/// `None` if querk's version is to be used.
#[salsa::tracked(returns(as_ref))]
fn on_driver<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Option<Arc<Function>> {
    querk_legalize::opencl::on_driver(&lowered(db, function).function).map(Arc::new)
}

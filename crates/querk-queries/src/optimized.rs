//! Each kernel after all passes. These queries assume that the source has no errors and that the
//! kernel's `call_graph` has no problems.

use querk_base::Db;
use querk_ir::{Kernel, Program};
use querk_lower::FunctionKey;
use querk_opt::{OptimizationLevel, Remarks};

use crate::kernels::declared_signature;
use crate::settings::{is_polyhedral, level, may_be_hip};
use crate::simplified::{Simplified, simplified};
use crate::{fault, hip};

/// The kernel as its host sees it.
pub(crate) fn kernel_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> &'db Kernel {
    match may_be_hip(db, *kernel.unit(db)) {
        true => hip::signature(db, kernel),
        false => declared_signature(db, kernel),
    }
}

/// Only other queries read this, so salsa can revalidate them without it. It keeps the kernels of a
/// few large files, and makes an older one again when an edit needs it.
#[salsa::tracked(lru = 256)]
pub(crate) fn optimized<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Program {
    fault::during("optimising", db, kernel, || optimize(db, kernel, &Remarks::default()))
}

pub(crate) fn optimize<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
    remarks: &Remarks,
) -> Program {
    let (unit, signature) = (kernel.unit(db), kernel_signature(db, kernel));
    let (definitions, level) = (Simplified { db, unit }, level(db, *unit));
    let mut program = if may_be_hip(db, *unit) {
        let program = hip::program(db, kernel);
        querk_opt::optimize_kernel(signature, program.entry(), &program, level)
    } else {
        querk_opt::optimize_kernel(signature, simplified(db, kernel), &definitions, level)
    };
    if level == OptimizationLevel::Speed && is_polyhedral(db, *unit) {
        program = querk_opt::optimize_nests(signature, program, remarks);
    }
    tracing::debug!(target: crate::LOG_TARGET, kernel = %signature.name, functions = program.functions.len(), "optimized");
    program
}

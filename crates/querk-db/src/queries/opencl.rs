//! From optimised kernels to a module for OpenCL. Its kernels share no ABI.

use std::sync::Arc;

use querk_base::{Db, Unit};
use querk_ir::{Function, Symbol};
use querk_legalize::Refusal;
use querk_lower::{FunctionKey, lowered};
use querk_spirv::opencl::Code;

use super::kernel::{kernel_signature, optimized, source_line, unit_of};

/// What stands for a function of the library that the driver has too.
#[salsa::tracked(returns(as_ref))]
pub(super) fn on_driver<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Option<Arc<Function>> {
    querk_legalize::opencl::on_driver(&lowered(db, function).function).map(Arc::new)
}

#[salsa::tracked(returns(as_ref))]
pub(super) fn refusal<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Option<Refusal> {
    querk_legalize::opencl::check(optimized(db, kernel)).err()
}

#[salsa::tracked]
pub(super) fn code<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Code {
    let unit = unit_of(db, kernel);
    let locate = |function: &Symbol, node: u32| source_line(db, unit, function, node);
    querk_spirv::opencl::emit(
        kernel_signature(db, kernel),
        optimized(db, kernel),
        unit.codegen(db).debug_info.then_some(&locate),
    )
}

pub(super) fn link<'db>(db: &'db dyn Db, unit: Unit, kernels: &[FunctionKey<'db>]) -> Vec<u32> {
    let codes: Vec<_> = kernels.iter().map(|&kernel| code(db, kernel)).collect();
    // LLVM IR has a pointer size of its own.
    let pointer_bytes = match kernels.first() {
        Some(&kernel) => optimized(db, kernel).entry().signature.pointer_bytes,
        None => u32::from(unit.language(db).pointer_bits / 8),
    };
    querk_spirv::opencl::link(&codes, pointer_bytes)
}

//! From optimised kernels to a module for OpenCL. Its kernels share no ABI.

use querk_base::Db;
use querk_legalize::Refusal;
use querk_lower::{FunctionKey, LinkedUnit};
use querk_spirv::opencl::OpenClCode;

use crate::fault;
use crate::optimized::{kernel_signature, optimized};
use crate::problem::source_lines;
use crate::simplified::simplified;

#[salsa::tracked(returns(as_ref))]
pub(crate) fn refusal<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Option<Refusal> {
    querk_legalize::opencl::check(optimized(db, kernel)).err()
}

#[salsa::tracked]
pub(crate) fn code<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> OpenClCode {
    fault::during("writing", db, kernel, || {
        let unit = kernel.unit(db);
        querk_spirv::opencl::emit(
            kernel_signature(db, kernel),
            optimized(db, kernel),
            source_lines(db, unit).as_ref().map(|it| it as _),
        )
    })
}

pub(crate) fn link<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    kernels: &[FunctionKey<'db>],
) -> Vec<u32> {
    let codes: Vec<_> = kernels.iter().map(|&kernel| code(db, kernel)).collect();
    // LLVM IR has a pointer size of its own. `optimized` has it too, but may have been evicted.
    let pointer_bytes = match kernels.first() {
        Some(&kernel) => simplified(db, kernel).signature.pointer_bytes,
        None => u32::from(unit.language(db).pointer_bits / 8),
    };
    querk_spirv::opencl::link(&codes, pointer_bytes)
}

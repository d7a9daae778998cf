//! Each kernel after all passes. These queries assume that the source has no errors and that the
//! kernel's `call_graph` has no problems.

use querk_base::{Code, Db};
use querk_ir::{Kernel, Program};
use querk_lower::FunctionKey;
use querk_opt::{OptimizationLevel, Remarks};
use querk_target::Specialization;

use crate::kernels::declared_signature;
use crate::problem::KernelProblem;
use crate::settings::{level, may_be_hip, nest_costs};
use crate::simplified::simplified_program;
use crate::{fault, hip};

/// In instructions. hashcat's largest kernels have a tenth of this.
const HUGE_KERNEL: usize = 2_000_000;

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
    run_passes(db, kernel, kernel_signature(db, kernel), &program_to_optimize(db, kernel), remarks)
}

/// A warning if no driver will finish compiling the kernel. AMD's takes about a second for each 20,000
/// instructions, and more than that as they grow.
#[salsa::tracked(returns(as_ref))]
pub(crate) fn size_warning<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
) -> Option<KernelProblem> {
    let message = || {
        format!(
            "with every call inlined, as drivers do, this kernel has over {HUGE_KERNEL} instructions; \
             a driver may take many minutes or run out of memory"
        )
    };
    let is_huge = querk_opt::inlined_size(optimized(db, kernel)) > HUGE_KERNEL;
    is_huge.then(|| KernelProblem { code: Code::HugeKernel, message: message(), trace: Vec::new() })
}

/// The kernel for the launches of which `facts` are true. It is no query, since the runtime asks once
/// for each set of facts and keeps the module.
pub(crate) fn specialized<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
    facts: &Specialization,
) -> (Kernel, Program) {
    let signature = kernel_signature(db, kernel);
    if *facts == Specialization::NONE {
        return (signature.clone(), optimized(db, kernel).clone());
    }
    fault::during("optimising", db, kernel, || {
        let (signature, program) =
            querk_opt::assume(signature, program_to_optimize(db, kernel), facts);
        let program = run_passes(db, kernel, &signature, &program, &Remarks::default());
        let program = querk_opt::widen_accesses(&signature, program, facts);
        (signature, program)
    })
}

/// The simplified functions of a kernel that takes the parameters of its [`kernel_signature`].
pub(crate) fn program_to_optimize<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Program {
    match may_be_hip(db, *kernel.unit(db)) {
        true => hip::program(db, kernel),
        false => simplified_program(db, kernel),
    }
}

fn run_passes<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
    signature: &Kernel,
    simplified: &Program,
    remarks: &Remarks,
) -> Program {
    let (unit, level) = (*kernel.unit(db), level(db, *kernel.unit(db)));
    let mut program = querk_opt::optimize_kernel(signature, simplified.entry(), simplified, level);
    if level == OptimizationLevel::Speed
        && let Some(costs) = nest_costs(db, unit)
    {
        program = querk_opt::optimize_nests(signature, program, costs, remarks);
    }
    tracing::debug!(target: crate::LOG_TARGET, kernel = %signature.name, functions = program.functions.len(), "optimized");
    program
}

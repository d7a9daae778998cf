//! A kernel for a checked run. Like the other checks it takes the user's code unoptimised.

use querk_base::Db;
use querk_interp::SourceKernel;
use querk_ir::{Function, Op, Program};
use querk_legalize::hip;
use querk_lower::FunctionKey;

use super::promotion::{Library, Promoted, promoted};
use crate::hip::has_dynamic_shared;
use crate::hosted::{layout, takes_variables};
use crate::kernels::declared_signature;
use crate::settings::may_be_hip;

/// A call costs the interpreter little, but a variable whose address is passed stays in memory.
const SMALL_CALLEE: usize = 200;
const MAX_GROWTH: usize = 5_000;
/// For a kernel that requires no size.
const SUB_GROUP_SIZE: u32 = 32;

/// If it were inlined, its variables would live on, and a dangling pointer would not be seen.
fn may_return_own_variable(function: &Function) -> bool {
    function.signature.result.space().is_some()
        && function.values().any(|(value, _)| matches!(function.op(value), Op::Alloca { .. }))
}

pub(crate) fn source_kernel<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> SourceKernel {
    let unit = kernel.unit(db);
    let definitions = Promoted { db, unit, library: Library::Simplified };
    let entry = querk_opt::flatten(promoted(db, kernel), &definitions, |callee, growth| {
        let is_small = callee.size() <= SMALL_CALLEE && growth < MAX_GROWTH;
        is_small && !hip::is_failure(callee.name()) && !may_return_own_variable(callee)
    });
    let mut program = Program::reached_from(entry, &definitions);
    let mut signature = declared_signature(db, kernel).clone();
    let has_dynamic_shared = may_be_hip(db, *unit) && has_dynamic_shared(db, kernel);
    let dynamic_shared = has_dynamic_shared.then_some(signature.params.len());
    if takes_variables(db, kernel) {
        signature.params.push(hip::variables_param());
        program = layout(db, unit).pass_to(&hip::return_after_failure(&program));
    }
    let is_cuda = unit.is_hip(db);
    let sub_group_size = match is_cuda {
        true => unit.language(db).warp_size,
        false => signature.sub_group_size.unwrap_or(SUB_GROUP_SIZE),
    };
    SourceKernel { signature, program, sub_group_size, is_cuda, dynamic_shared }
}

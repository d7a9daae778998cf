//! What HIP adds to a kernel's interface: images, dynamic shared memory, variables and a warp size.
//!
//! The last three go by the lowered functions, so that no optimisation flag changes the interface.

use querk_base::{Db, Textures};
use querk_ir::{Kernel, Program};
use querk_legalize::{Refusal, hip};
use querk_lower::{FunctionKey, global_named, lowered};

use crate::call_graph::call_graph;
use crate::hosted::{self, takes_variables};
use crate::kernels::declared_signature;
use crate::settings::may_be_hip;
use crate::simplified::simplified_program;

#[salsa::tracked(returns(copy))]
pub(crate) fn has_dynamic_shared<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> bool {
    let unit = kernel.unit(db);
    let functions = call_graph(db, kernel).functions.iter();
    let mut globals = functions.flat_map(|&function| lowered(db, function).function.globals());
    globals.any(|(_, name)| global_named(db, unit, name).is_some_and(|it| it.is_dynamic_shared()))
}

#[salsa::tracked(returns(copy))]
fn uses_warps<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> bool {
    let mut functions = call_graph(db, kernel).functions.iter();
    functions.any(|&function| hip::uses_warps(&lowered(db, function).function))
}

#[salsa::tracked]
fn with_images<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
) -> Result<Option<(Kernel, Program)>, Refusal> {
    let unit = kernel.unit(db);
    let is_wanted = unit.is_hip(db) && unit.language(db).textures == Textures::Images;
    if !is_wanted || !call_graph(db, kernel).problems.is_empty() {
        return Ok(None);
    }
    hip::with_images(declared_signature(db, kernel), &simplified_program(db, kernel))
}

pub(crate) fn refusal<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Option<&'db Refusal> {
    may_be_hip(db, *kernel.unit(db)).then(|| with_images(db, kernel).as_ref().err())?
}

#[salsa::tracked]
pub(crate) fn signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Kernel {
    let unit = kernel.unit(db);
    let mut signature = match with_images(db, kernel) {
        Ok(Some((signature, _))) => signature.clone(),
        _ => declared_signature(db, kernel).clone(),
    };
    signature.params.extend(has_dynamic_shared(db, kernel).then(hip::dynamic_shared_param));
    signature.params.extend(takes_variables(db, kernel).then(hip::variables_param));
    if unit.is_hip(db) && uses_warps(db, kernel) {
        signature.require_sub_group_size(unit.language(db).warp_size);
    }
    signature
}

/// The simplified functions of a kernel that takes the parameters of its [`signature`].
pub(crate) fn program<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Program {
    let mut program = match with_images(db, kernel) {
        Ok(Some((_, program))) => program.clone(),
        _ => simplified_program(db, kernel),
    };
    if has_dynamic_shared(db, kernel) {
        program = hip::pass_dynamic_shared(&program);
    }
    if takes_variables(db, kernel) {
        program = hosted::layout(db, kernel.unit(db)).pass_to(&hip::return_after_failure(&program));
    }
    program
}

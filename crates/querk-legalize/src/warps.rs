//! Gives a kernel sub-groups of the size that it requires, whatever sizes the device has. Here a
//! *warp* is a sub-group as the kernel sees it.
//!
//! | The device's sub-groups | What is done |
//! |---|---|
//! | Can have that size | Nothing |
//! | Are wider | `split` makes several warps of each |
//! | Are narrower | `predicate` keeps the whole group on one path, and `exchange` moves values through work-group memory |
//!
//! Before that, `lockstep` adds the barriers that old CUDA code leaves out, and `primitives` spells
//! every operation as ballots, shuffles and combinations.

mod exchange;
mod lanes;
mod lockstep;
mod predicate;
mod primitives;
mod room;
mod split;
mod survey;
mod variable;

use std::ops::RangeInclusive;
use std::sync::Arc;

use querk_ir::{Function, Kernel, Op, Program, Symbol, Value};
use querk_target::DeviceAbilities;
use rustc_hash::FxHashSet;

use self::room::Room;
use crate::hip::uses_warps;
use crate::{Refusal, RefusalReason};

/// A mask has four words.
const MAX_LANES: u32 = 128;

/// Bounds the growth of a kernel whose callees are inlined, each many times over.
const MAX_INLINED_INSTRUCTIONS: usize = 1_000_000;

pub struct WarpRequest<'a> {
    pub device: &'a DeviceAbilities,
    /// In HIP, `warpSize`. So many work-items then access `volatile` shared memory in step.
    pub lockstep_lanes: Option<u32>,
    /// What is known of the total size of the launch's `local` arguments.
    pub local_argument_bytes: RangeInclusive<u32>,
}

/// A kernel that requires only a size of sub-group that the device has, or none.
pub struct FittedKernel {
    pub signature: Kernel,
    pub program: Program,
}

/// `None` if the kernel suits the device as it is, or if the device's sizes are not known.
pub fn fit(
    kernel: &Kernel,
    program: &Program,
    request: &WarpRequest<'_>,
) -> Result<Option<FittedKernel>, Refusal> {
    let lanes = kernel.sub_group_size.or(request.lockstep_lanes);
    let lanes = lanes.filter(|&it| it.is_power_of_two() && it <= MAX_LANES);
    let (Some(sizes), Some(lanes)) = (request.device.sub_group_sizes, lanes) else {
        return Ok(None);
    };
    let in_step = match request.lockstep_lanes {
        Some(_) => lockstep::add_barriers(program)?,
        None => None,
    };
    let native = sizes.least_from(lanes);
    if in_step.is_none() && (kernel.sub_group_size.is_none() || native == Some(lanes)) {
        return Ok(None);
    }
    let program = in_step.as_ref().unwrap_or(program);
    let program = match native {
        Some(native) if native == lanes => program.clone(),
        Some(native) => rewrite_users(program, |function| split::rewrite(function, lanes, native)),
        None => emulate(kernel, program, lanes, request)?,
    };
    Ok(Some(FittedKernel { signature: kernel.with_sub_group_size(native), program }))
}

fn emulate(
    kernel: &Kernel,
    program: &Program,
    lanes: u32,
    request: &WarpRequest<'_>,
) -> Result<Program, Refusal> {
    let program = rewrite_users(program, |function| primitives::rewrite(function, lanes));
    if !program.functions.values().any(|function| uses_warps(function)) {
        return Ok(program);
    }
    let mut program = inline_holders(&program, |function, it| function.op(it).is_convergent())?;
    let room = Room::choose(kernel, &program, lanes, request)?;
    program.globals.extend(room.variable());
    let entry = predicate::rewrite(program.entry(), &room, lanes);
    let entry = querk_opt::promote_variables(&Arc::new(entry), &program);
    Ok(Program::reached_from(entry, &program))
}

fn rewrite_users(program: &Program, rewrite: impl Fn(&Function) -> Function) -> Program {
    let mut rewritten = program.clone();
    for function in rewritten.functions.values_mut().filter(|function| uses_warps(function)) {
        *function = Arc::new(querk_opt::verified("fitting warps", rewrite(function)));
    }
    rewritten
}

/// Inlines callees until every instruction that `is_wanted` is in the kernel's own function.
fn inline_holders(
    program: &Program,
    is_wanted: impl Fn(&Function, Value) -> bool,
) -> Result<Program, Refusal> {
    let mut holders: FxHashSet<&Symbol> = FxHashSet::default();
    for (name, function) in &program.functions {
        if function.values().any(|(value, _)| is_wanted(function, value))
            || function.calls().any(|(_, callee)| holders.contains(callee))
        {
            holders.insert(name);
        }
    }
    let entry = querk_opt::flatten(program.entry(), program, |callee, growth| {
        holders.contains(callee.name()) && growth < MAX_INLINED_INSTRUCTIONS
    });
    if let Some((call, _)) = entry.calls().find(|(_, callee)| holders.contains(callee)) {
        let what = "instructions, or 128 levels of nesting, in the calls that warps take together";
        return Err(RefusalReason::Limit(what, MAX_INLINED_INSTRUCTIONS).at(&entry, call));
    }
    Ok(Program::reached_from(entry, program))
}

fn is_warp_operation(op: Op) -> bool {
    matches!(op, Op::SubGroup(_) | Op::SubGroupBarrier(_))
}

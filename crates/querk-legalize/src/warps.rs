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
//! every operation as ballots, shuffles and combinations. `turns` keeps emulated warps that wait for
//! one another from a deadlock.
//!
//! On any device, `predicate` also brings the whole group to a CUDA barrier that some threads miss.

mod exchange;
mod lanes;
mod lockstep;
mod predicate;
mod primitives;
mod room;
mod split;
mod survey;
mod turns;
mod variable;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use querk_ir::{Function, Kernel, Op, Program, Symbol, Value};
use querk_target::DeviceAbilities;
use rustc_hash::FxHashSet;

pub(crate) use self::primitives::{ballot, shuffle};
use self::room::Room;
use self::survey::{ControlSurvey, Together};
use crate::hip::uses_warps;
use crate::{Refusal, RefusalReason};

/// A mask has four words.
const MAX_LANES: u32 = 128;

/// Bounds the growth of a kernel whose callees are inlined, each many times over.
const MAX_INLINED_INSTRUCTIONS: usize = 1_000_000;

pub struct WarpRequest<'a> {
    pub device: &'a DeviceAbilities,
    /// For CUDA and HIP, `warpSize`. So many work-items then access `volatile` shared memory in step,
    /// and a barrier does not wait for those that have ended.
    pub cuda_lanes: Option<u32>,
    /// What is known of the total size of the launch's `local` arguments.
    pub local_argument_bytes: RangeInclusive<u32>,
}

/// A kernel that requires no size of sub-group that the device is known to lack.
pub struct FittedKernel {
    pub signature: Kernel,
    pub program: Program,
}

/// `None` if the kernel suits the device as it is.
pub fn fit(
    kernel: &Kernel,
    program: &Program,
    request: &WarpRequest<'_>,
) -> Result<Option<FittedKernel>, Refusal> {
    let lanes = kernel.sub_group_size.or(request.cuda_lanes);
    let Some(lanes) = lanes.filter(|&it| it.is_power_of_two() && it <= MAX_LANES) else {
        return Ok(None);
    };
    let (is_cuda, fitter) = (request.cuda_lanes.is_some(), Fitter { kernel, request, lanes });
    let in_step = if is_cuda { lockstep::add_barriers(program)? } else { None };
    let has_warps = kernel.sub_group_size.is_some() || in_step.is_some();
    let sizes = request.device.sub_group_sizes;
    let native = sizes.map_or(Some(lanes), |it| it.least_from(lanes)).filter(|_| has_warps);

    let mut program = in_step.map_or(Cow::Borrowed(program), Cow::Owned);
    if has_warps && native != Some(lanes) {
        program = Cow::Owned(rewrite_users(&program, |function| match native {
            Some(native) => split::rewrite(function, lanes, native),
            None => primitives::rewrite(function, lanes),
        }));
    }
    if native.is_none() && program.functions.values().any(|function| uses_warps(function)) {
        program = Cow::Owned(fitter.emulate(&program)?);
    } else if is_cuda && let Some(gathered) = fitter.gather_at_barriers(&program)? {
        program = Cow::Owned(gathered);
    }
    let Cow::Owned(program) = program else { return Ok(None) };
    Ok(Some(FittedKernel { signature: kernel.with_sub_group_size(native), program }))
}

struct Fitter<'a> {
    kernel: &'a Kernel,
    request: &'a WarpRequest<'a>,
    lanes: u32,
}

impl Fitter<'_> {
    fn emulate(&self, program: &Program) -> Result<Program, Refusal> {
        let mut program = inline_holders(program, |function, value| {
            Together::Warps.includes(function.op(value)) || turns::is_poll(function, value)
        })?;
        if let Some(in_turns) = turns::rewrite(&program, self.lanes) {
            program = Program::reached_from(Arc::new(in_turns), &program);
        }
        self.predicate(ControlSurvey::of(&program, Together::Warps), &program)
    }

    /// CUDA's barriers do not wait for threads that have ended, but Vulkan's must be reached by the
    /// whole group. `None` if they all are.
    fn gather_at_barriers(&self, program: &Program) -> Result<Option<Program>, Refusal> {
        let is_barrier =
            |function: &Function, value| Together::Barriers.includes(function.op(value));
        if !program.functions.values().any(|f| f.values().any(|(value, _)| is_barrier(f, value))) {
            return Ok(None);
        }
        let program = inline_holders(program, is_barrier)?;
        let survey = ControlSurvey::of(&program, Together::Barriers);
        survey.may_be_missed().then(|| self.predicate(survey, &program)).transpose()
    }

    fn predicate(&self, survey: ControlSurvey<'_>, program: &Program) -> Result<Program, Refusal> {
        let room = Room::choose(self.kernel, program, survey.together, self.lanes, self.request)?;
        let entry = Arc::new(predicate::rewrite(survey, &room, self.lanes));
        let mut definitions = program.clone();
        definitions.globals.extend(room.variable());
        Ok(Program::reached_from(querk_opt::promote_variables(&entry, &definitions), &definitions))
    }
}

fn rewrite_users(program: &Program, rewrite: impl Fn(&Function) -> Function) -> Program {
    let mut rewritten = program.clone();
    for function in rewritten.functions.values_mut().filter(|function| uses_warps(function)) {
        *function = Arc::new(querk_opt::verified("fitting warps", rewrite(function)));
    }
    rewritten
}

/// `None` if no callee has a sub-group operation. Where one is called twice, NVIDIA's driver can give
/// the second call the result of the first call's operation.
pub(crate) fn without_operations_in_callees(program: &Program) -> Result<Option<Program>, Refusal> {
    let is_operation = |function: &Function, value| matches!(function.op(value), Op::SubGroup(_));
    let mut callees = program.functions.values().filter(|it| it.name() != program.entry().name());
    let is_needed = callees.any(|f| f.values().any(|(value, _)| is_operation(f, value)));
    is_needed.then(|| inline_holders(program, is_operation)).transpose()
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
        let what =
            "instructions, or 128 levels of nesting, in calls that hold barriers or warp functions";
        return Err(RefusalReason::Limit(what, MAX_INLINED_INSTRUCTIONS).at(&entry, call));
    }
    Ok(Program::reached_from(entry, program))
}

fn is_warp_operation(op: Op) -> bool {
    matches!(op, Op::SubGroup(_) | Op::SubGroupBarrier(_))
}

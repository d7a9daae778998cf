//! Refuses a legalised kernel that one particular device cannot run.

use querk_ir::shader::{ArgumentBlock, Variable};
use querk_ir::{
    Exchange, Function, ImageAccess, Kernel, Op, ParamKind, Scalar, SubGroupOp, Type, Value, Vote,
    WorkItem,
};
use querk_target::DeviceProfile;

use crate::{KernelAbi, Legalized, Placement, Refusal, RefusalReason};

/// The refusal points at the first instruction that needs what the device lacks.
pub fn check_device(
    kernel: &Kernel,
    legalized: &Legalized,
    abi: &KernelAbi,
    profile: &DeviceProfile,
) -> Result<(), Refusal> {
    let functions = legalized.shader.functions.iter();
    let values = functions.flat_map(|it| it.values().map(move |(value, _)| (it, value)));
    let in_code = values.filter_map(|(function, value)| {
        let lacked = lacked_type(function.ty(value), profile)
            .or_else(|| lacked_operation(function, value, profile))?;
        Some(RefusalReason::DeviceLacks(lacked).at(function, value))
    });
    let in_variables = legalized.shader.variables.values().filter_map(|variable| {
        let lacked = match *variable {
            Variable::Array { element, .. } => lacked_type(element, profile),
            Variable::Image { ty, .. } => lacked_type(Type::Image(ty), profile),
            Variable::Sampler { .. } => None,
        };
        Some(RefusalReason::DeviceLacks(lacked?).for_kernel())
    });
    // Constants and parameters have no place in the source, so any other instruction is better.
    let mut unlocated = None;
    for refusal in in_code.chain(in_variables) {
        if !refusal.trace.is_empty() {
            return Err(refusal);
        }
        unlocated.get_or_insert(refusal);
    }
    let most = profile.max_storage_buffers as usize;
    let crowded = (storage_buffers(kernel, legalized, abi) > most)
        .then(|| RefusalReason::Limit("buffers in one kernel on this device", most).for_kernel());
    unlocated.or(crowded).map_or(Ok(()), Err)
}

fn lacked_type(ty: Type, profile: &DeviceProfile) -> Option<&'static str> {
    let (is_offered, name) = match ty {
        Type::Num(Scalar::I64, _) => (profile.int64, "64-bit integers"),
        Type::Num(Scalar::F16, _) => (profile.fp16, "arithmetic on `half`"),
        Type::Num(Scalar::F64, _) => (profile.fp64, "`double`"),
        Type::Image(image) if image.access == ImageAccess::ReadWrite => {
            (profile.images && profile.read_write_images, "`read_write` images")
        }
        Type::Image(_) => (profile.images, "images"),
        _ => return None,
    };
    (!is_offered).then_some(name)
}

fn lacked_operation(
    function: &Function,
    value: Value,
    profile: &DeviceProfile,
) -> Option<&'static str> {
    let is_wide = |&value: &Value| function.ty(value) == Type::I64;
    let offered = profile.sub_groups;
    let ballots = (offered.ballot, "sub-group ballots and broadcasts");
    let shuffles = (offered.shuffle, "sub-group shuffles");
    let (is_offered, name) = match function.op(value) {
        Op::Atomic(..) if is_wide(&value) || function.args(value).iter().any(is_wide) => {
            (profile.int64_atomics, "64-bit atomics")
        }
        Op::SubGroup(_) if is_wide(&value) && !offered.extended_types => {
            return Some("sub-group operations on 64-bit integers");
        }
        Op::SubGroup(SubGroupOp::Vote(Vote::Elect)) => return None,
        Op::SubGroup(SubGroupOp::Vote(Vote::All | Vote::Any)) => (offered.vote, "sub-group votes"),
        Op::SubGroup(SubGroupOp::Combine(..)) => {
            (offered.arithmetic, "sub-group reductions and scans")
        }
        Op::SubGroup(SubGroupOp::Exchange(Exchange::Shuffle | Exchange::Xor)) => shuffles,
        // Before SPIR-V 1.5, a broadcast from a computed id is written as a shuffle.
        Op::SubGroup(SubGroupOp::Exchange(Exchange::Broadcast))
            if profile.spirv_minor < 5 && !function.is_constant(function.args(value)[1]) =>
        {
            shuffles
        }
        Op::SubGroup(_)
        | Op::WorkItem(
            WorkItem::EqualMask
            | WorkItem::GreaterEqualMask
            | WorkItem::GreaterMask
            | WorkItem::LessEqualMask
            | WorkItem::LessMask,
        ) => ballots,
        _ => return None,
    };
    (!is_offered).then_some(name)
}

/// How many descriptors of storage buffers the host must bind.
fn storage_buffers(kernel: &Kernel, legalized: &Legalized, abi: &KernelAbi) -> usize {
    let placements = &legalized.layout.arguments;
    let arguments = kernel.params.iter().zip(placements).filter(|(param, placement)| {
        matches!((param.kind, placement), (ParamKind::Pointer(_), Placement::Descriptor(_)))
    });
    let is_stored =
        |it: &Placement| matches!(it, Placement::InBlock { block: ArgumentBlock::Storage(_), .. });
    let others = [
        placements.iter().any(is_stored),
        abi.printf_buffer.is_some(),
        abi.data.variables.is_some(),
        abi.data.constants.is_some(),
    ];
    arguments.count() + others.iter().filter(|&&is_bound| is_bound).count()
}

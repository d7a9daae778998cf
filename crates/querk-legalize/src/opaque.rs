//! Values that a driver cannot see through.

use querk_ir::{BinaryOp, Builder, CompareOp, ConvertOp, MathOp, Op, Value, WorkItem};
use querk_target::{DeviceAbilities, Target};
use rustc_hash::FxHashSet;

use crate::provenance::Provenance;

/// A bool that is false, since a launch that runs has work-groups. No driver knows that.
pub(crate) fn never(b: &mut Builder) -> Value {
    let groups = b.work_item(WorkItem::GroupCount);
    let depth = b.extract(groups, 2);
    b.compare_const(CompareOp::Eq, depth, 0)
}

/// An `i32` that is 1 for the same reason. Those of different axes seem unrelated.
pub(crate) fn one(b: &mut Builder, axis: u8) -> Value {
    let groups = b.work_item(WorkItem::GroupCount);
    let operands = [b.extract(groups, axis), b.i32(1)];
    b.math(MathOp::UMin, &operands)
}

/// `address`, in a form that seems to differ between work-items.
///
/// Mesa 26's lavapipe loads from an address that all work-items share even in a branch that none
/// takes, and crashes if nothing is there.
pub(crate) fn seemingly_varying(
    b: &mut Builder,
    address: Value,
    device: &DeviceAbilities,
) -> Value {
    // The driver knows a local id to be zero in a group of one, so that is only the second choice.
    let ids =
        b.work_item(if device.sub_groups { WorkItem::SubGroupLocalId } else { WorkItem::LocalId });
    let lane = b.extract(ids, 0);
    let (never, zero) = (never(b), b.i32(0));
    let step = b.select(never, lane, zero);
    let step = b.resize(step, b.ty(address).scalar(), false);
    b.binary(BinaryOp::Add, address, step)
}

/// The device addresses that may lead nowhere, and so must be [`seemingly_varying`]. That costs a GPU
/// its scalar loads, so a module for any launch counts only those that its kernel tests for null.
#[derive(Default)]
pub(crate) struct DoubtfulAddresses {
    /// Parameters of the entry function.
    arguments: FxHashSet<Value>,
    pub(crate) are_all: bool,
}

impl DoubtfulAddresses {
    pub(crate) fn of(provenance: &Provenance<'_>, target: &Target) -> DoubtfulAddresses {
        let mut doubtful = DoubtfulAddresses::default();
        if !target.host.physical {
            return doubtful;
        }
        doubtful.are_all = provenance.arguments.is_some() || target.host.passes_null;
        for instance in provenance.reached.iter().map(|&it| &provenance.instances[it]) {
            let function = provenance.function(instance);
            let is_entry = function.name() == provenance.program.entry().name();
            for (value, inst) in function.values() {
                let (Op::Compare(_), &[mut tested, other]) = (inst.op, function.args(value)) else {
                    continue;
                };
                if !function.is_constant(other) || !instance.pointee(tested).is_address() {
                    continue;
                }
                while function.op(tested) == Op::Convert(ConvertOp::SpaceCast) {
                    tested = function.args(tested)[0];
                }
                if is_entry && function.params().contains(&tested) {
                    doubtful.arguments.insert(tested);
                } else {
                    doubtful.are_all = true;
                }
            }
        }
        doubtful
    }

    pub(crate) fn include(&self, argument: Value) -> bool {
        self.are_all || self.arguments.contains(&argument)
    }
}

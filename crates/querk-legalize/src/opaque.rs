//! Values that a driver cannot see through.

use querk_ir::{BinaryOp, Builder, CompareOp, Value, WorkItem};
use querk_target::Device;

/// A bool that is false, since a launch that runs has work-groups. No driver knows that.
pub(crate) fn never(b: &mut Builder) -> Value {
    let groups = b.work_item(WorkItem::GroupCount);
    let depth = b.extract(groups, 2);
    b.compare_const(CompareOp::Eq, depth, 0)
}

/// `address`, in a form that seems to differ between work-items.
///
/// Mesa 26's lavapipe loads from an address that all work-items share even in a branch that none
/// takes, and crashes if nothing is there.
pub(crate) fn seemingly_varying(b: &mut Builder, address: Value, device: &Device) -> Value {
    // The driver knows a local id to be zero in a group of one, so that is only the second choice.
    let ids =
        b.work_item(if device.sub_groups { WorkItem::SubGroupLocalId } else { WorkItem::LocalId });
    let lane = b.extract(ids, 0);
    let (never, zero) = (never(b), b.i32(0));
    let step = b.select(never, lane, zero);
    let step = b.resize(step, b.ty(address).scalar(), false);
    b.binary(BinaryOp::Add, address, step)
}

//! What a HIP kernel leaves unsaid among its parameters, made plain for both targets.

mod dynamic_shared;
mod failure;
mod hidden;
mod images;
mod variables;

use querk_ir::{Function, Op, WorkItem};

pub use self::dynamic_shared::{
    DYNAMIC_SHARED, dynamic_shared, dynamic_shared_param, merge_dynamic_shared, pass_dynamic_shared,
};
pub use self::failure::{is_failure, return_after_failure};
pub use self::images::with_images;
pub use self::variables::{VariableLayout, is_hosted, variables_param};

/// Whether what the function does depends on which work-items share a sub-group.
pub fn uses_warps(function: &Function) -> bool {
    function.values().any(|(_, inst)| match inst.op {
        Op::WorkItem(fact) => fact >= WorkItem::SubGroupId,
        op => matches!(op, Op::SubGroup(_) | Op::SubGroupBarrier(_)),
    })
}

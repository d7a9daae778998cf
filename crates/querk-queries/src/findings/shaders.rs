//! Checks a shader that uses the ids of sub-groups.
//!
//! How a group falls into sub-groups is the device's choice, so the checks take the ids of
//! sub-groups to be unknown. But shaders often index shared memory by them. A fault needs only one
//! device that shows it, so such a shader is also run as the commonest devices would run it. A proof
//! is about every device, and never sees that form.

use std::sync::Arc;

use querk_ir::{BinaryOp, Builder, Function, Op, Rebuild, Rewrite, Value, WorkItem, rewrite};
use querk_lint::{Checked, Report};
use querk_spirv::compute::{ComputeShader, local_index};

/// NVIDIA's only size, and one that AMD's and Intel's recent GPUs offer.
pub(super) const SUB_GROUP_SIZE: u32 = 32;

pub(super) fn has_sub_group_ids(function: &Function) -> bool {
    use WorkItem::{MaxSubGroupSize, SubGroupCount, SubGroupId, SubGroupLocalId};
    let is_id = |op| {
        matches!(op, Op::WorkItem(SubGroupId | SubGroupLocalId | SubGroupCount | MaxSubGroupSize))
    };
    function.values().any(|(_, inst)| is_id(inst.op))
}

/// `report` is what `check` gives for `checked`.
pub(super) fn complete(
    report: &mut Report,
    shader: &ComputeShader,
    checked: &Checked,
    check: impl Fn(&Checked) -> Report,
) {
    report.launch.is_local_assumed |= shader.is_size_assumed;
    if !has_sub_group_ids(&checked.function) {
        return;
    }
    let mut rewriter = ConsecutiveSubGroups { group_size: report.launch.local };
    let settled = check(&Checked {
        kernel: checked.kernel.clone(),
        function: Arc::new(rewrite(&checked.function, &mut rewriter)),
        globals: checked.globals.clone(),
        callees: checked.callees.clone(),
        sub_group_size: Some(SUB_GROUP_SIZE),
    });
    if !settled.findings.is_empty() {
        report.findings = settled.findings;
        report.launch.groups = settled.launch.groups;
    }
}

struct ConsecutiveSubGroups {
    group_size: [u32; 3],
}

impl ConsecutiveSubGroups {
    fn settle(&self, b: &mut Builder, op: Op) -> Option<Value> {
        let of_index = |b: &mut Builder, op| {
            let index = local_index(b, self.group_size);
            b.binary_const(op, index, SUB_GROUP_SIZE.into())
        };
        let Op::WorkItem(fact) = op else { return None };
        Some(match fact {
            WorkItem::SubGroupId => of_index(b, BinaryOp::UDiv),
            WorkItem::SubGroupLocalId => of_index(b, BinaryOp::URem),
            WorkItem::SubGroupCount => {
                b.i32(self.group_size.iter().product::<u32>().div_ceil(SUB_GROUP_SIZE))
            }
            WorkItem::MaxSubGroupSize => b.i32(SUB_GROUP_SIZE),
            _ => return None,
        })
    }
}

impl Rewrite for ConsecutiveSubGroups {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        match self.settle(cx.to, cx.from.op(value)) {
            Some(settled) => cx.bind(value, settled),
            None => _ = cx.copy(value),
        }
    }
}

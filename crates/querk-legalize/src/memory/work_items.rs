//! Computes OpenCL's facts about a launch from Vulkan's, and from what the host passes.

use querk_ir::shader::ArgumentBlock;
use querk_ir::{BinaryOp, Builder, Type, Value, WorkItem};

use super::Lowering;
use crate::Pushed;

const TRIPLE: Type = Type::Num(querk_ir::Scalar::I32, 3);

impl Lowering<'_, '_> {
    pub(super) fn work_item(&mut self, builder: &mut Builder, fact: WorkItem) -> Value {
        let launch = &self.plan.abi.launch;
        let is_uniform = !self.plan.target.host.non_uniform_groups;
        match fact {
            WorkItem::LocalSize | WorkItem::EnqueuedLocalSize
                if let Some(size) = self.plan.kernel.required_size
                    && (is_uniform || fact == WorkItem::EnqueuedLocalSize) =>
            {
                let lanes = size.map(|extent| builder.i32(extent));
                builder.vector(&lanes)
            }
            WorkItem::EnqueuedLocalSize => self
                .pushed(builder, Pushed::EnqueuedLocalSize)
                .unwrap_or_else(|| builder.work_item(WorkItem::LocalSize)),
            WorkItem::GlobalSize => self.pushed(builder, Pushed::GlobalSize).unwrap_or_else(|| {
                let groups = builder.work_item(WorkItem::GroupCount);
                let size = self.work_item(builder, WorkItem::LocalSize);
                builder.binary(BinaryOp::Mul, groups, size)
            }),
            WorkItem::GroupCount => {
                self.pushed(builder, Pushed::GroupCount).unwrap_or_else(|| builder.work_item(fact))
            }
            WorkItem::GlobalOffset if launch.global_offset_spec_id.is_none() => {
                self.pushed(builder, Pushed::GlobalOffset).unwrap_or_else(|| builder.int(TRIPLE, 0))
            }
            WorkItem::GlobalId => {
                let start = self
                    .pushed(builder, Pushed::RegionOffset)
                    .unwrap_or_else(|| self.work_item(builder, WorkItem::GlobalOffset));
                let within = match self.local_id_by_rows(builder) {
                    Some(local) => {
                        let group = builder.work_item(WorkItem::GroupId);
                        let size = self.work_item(builder, WorkItem::LocalSize);
                        let first = builder.binary(BinaryOp::Mul, group, size);
                        builder.binary(BinaryOp::Add, first, local)
                    }
                    None => builder.work_item(fact),
                };
                builder.binary(BinaryOp::Add, within, start)
            }
            WorkItem::LocalId if let Some(local) = self.local_id_by_rows(builder) => local,
            WorkItem::GroupId
                if let Some(start) = self.pushed(builder, Pushed::RegionGroupOffset) =>
            {
                let within = builder.work_item(fact);
                builder.binary(BinaryOp::Add, within, start)
            }
            // OpenCL lets only the last sub-group be short. Debian 12's lavapipe leaves that one out
            // of its own count.
            WorkItem::SubGroupCount => {
                let extents = self.work_item(builder, WorkItem::LocalSize);
                let (extents, one) = (builder.lanes(extents), builder.i32(1));
                let items =
                    extents.into_iter().fold(one, |all, it| builder.binary(BinaryOp::Mul, all, it));
                let last_id = builder.binary(BinaryOp::Sub, items, one);
                let lanes = builder.work_item(WorkItem::MaxSubGroupSize);
                let last_sub_group = builder.binary(BinaryOp::UDiv, last_id, lanes);
                builder.binary(BinaryOp::Add, last_sub_group, one)
            }
            WorkItem::WorkDim if launch.work_dim_spec_id.is_none() => builder.i32(3),
            _ => builder.work_item(fact),
        }
    }

    /// Numbers the work-items so that each sub-group lies within one row. A driver then sees that its
    /// lanes agree on the row, and loads once what depends only on that. Vulkan lets a shader number its
    /// invocations in this way if its sub-groups are full.
    fn local_id_by_rows(&self, b: &mut Builder) -> Option<Value> {
        let lanes = u64::from(self.plan.target.host.full_sub_groups?);
        let [width, height, _] = self.plan.kernel.required_size?.map(u64::from);
        let sub_group = b.work_item(WorkItem::SubGroupId);
        let row = b.binary_const(BinaryOp::UDiv, sub_group, width / lanes);
        let within_row = b.binary_const(BinaryOp::URem, sub_group, width / lanes);
        let first = b.binary_const(BinaryOp::Mul, within_row, lanes);
        let lane = b.work_item(WorkItem::SubGroupLocalId);
        let ids = [
            b.binary(BinaryOp::Add, first, lane),
            b.binary_const(BinaryOp::URem, row, height),
            b.binary_const(BinaryOp::UDiv, row, height),
        ];
        Some(b.vector(&ids))
    }

    fn pushed(&mut self, builder: &mut Builder, item: Pushed) -> Option<Value> {
        let offset = self.plan.abi.launch.offset_of(item)?;
        Some(self.read_block(builder, ArgumentBlock::PushConstants, offset, TRIPLE))
    }
}

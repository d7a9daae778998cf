//! Which ids a kernel asks for, which shows the shape of launch that it is written for.

use querk_ir::{AtomicScope, BinaryOp, Function, ImageOp, Op, Space, Value, WorkItem};

use crate::influence::Traits;
use crate::survey::Survey;

/// The dimensions in which a kernel asks for each id.
#[derive(Default)]
pub(super) struct Ids {
    global: [bool; 3],
    local: [bool; 3],
    group: [bool; 3],
    /// See [`super::CheckedLaunch::knows_groups`].
    pub(super) knows_groups: bool,
    /// As `knows_groups`, but an atomic of work-group scope does not count. That alone does not
    /// show that the kernel is written for a single group.
    shares_in_group: bool,
}

impl Ids {
    pub(super) fn of(survey: &Survey<'_>) -> Ids {
        let function = survey.function;
        let has_local_memory = survey.memory.objects.iter().any(|it| it.space == Space::Local);
        let shares_in_group = has_local_memory || !survey.barriers.is_empty();
        let mut ids = Ids { shares_in_group, ..Ids::default() };
        // An id that is only stored does not call for a further dimension.
        let accesses = (0..survey.memory.sites.len()).map(|site| survey.influence(site).traits);
        let barriers = survey.barriers.iter().map(|&it| survey.control(it).traits);
        let texels =
            function.values().filter(|(_, it)| matches!(it.op, Op::Image(ImageOp::Write(_))));
        let texels =
            texels.map(|(write, _)| survey.influences.of_value(function.args(write)[1]).traits);
        let deciding: Traits = accesses.chain(barriers).chain(texels).collect();
        for (user, inst) in function.values() {
            use WorkItem::{EnqueuedLocalSize, GroupId, LocalId, LocalSize};
            ids.shares_in_group |=
                matches!(inst.op, Op::WorkItem(LocalId | GroupId | LocalSize | EnqueuedLocalSize));
            ids.knows_groups |=
                ids.shares_in_group || matches!(inst.op, Op::Atomic(_, AtomicScope::WorkGroup));
            for &arg in function.args(user) {
                let (fact, dimension) = match (lane_of(function, arg), function.op(arg)) {
                    (Some(lane), _) if !linearises(function, user, lane) => lane,
                    (_, Op::WorkItem(fact)) if !matches!(inst.op, Op::Extract(_)) => (fact, 0),
                    _ => continue,
                };
                match fact {
                    _ if dimension > 0
                        && !deciding
                            .intersects(Traits::local(dimension) | Traits::group(dimension)) => {}
                    WorkItem::GlobalId => ids.global[dimension] = true,
                    WorkItem::LocalId => ids.local[dimension] = true,
                    WorkItem::GroupId => ids.group[dimension] = true,
                    _ => {}
                }
            }
        }
        ids
    }

    fn has_local_ids(&self) -> bool {
        self.local.contains(&true)
    }

    /// A kernel that has barriers or local memory, yet uses only global ids, must be meant for a
    /// launch of one group, where the global id is the local one.
    fn is_for_one_group(&self) -> bool {
        self.shares_in_group && !self.has_local_ids() && !self.group.contains(&true)
    }

    pub(super) fn has_groups_along(&self, dimension: usize) -> bool {
        (self.global[dimension] || self.group[dimension]) && !self.is_for_one_group()
    }

    pub(super) fn has_items_along(&self, dimension: usize) -> bool {
        let is_by_group = self.has_local_ids() || self.group[dimension];
        self.local[dimension] || self.global[dimension] && !is_by_group
    }
}

pub(super) fn lane_of(function: &Function, value: Value) -> Option<(WorkItem, usize)> {
    let Op::Extract(lane) = function.op(value) else { return None };
    let Op::WorkItem(fact) = function.op(function.args(value)[0]) else { return None };
    Some((fact, lane.into()))
}

/// Whether `user` is part of `(z * height + y) * width + x`. Libraries compute that linear id in
/// kernels of any shape, so it does not show that the group has three dimensions.
fn linearises(function: &Function, user: Value, (fact, dimension): (WorkItem, usize)) -> bool {
    let is_plane = |value: Value| {
        let has = |lane| function.args(value).iter().any(|&it| lane_of(function, it) == Some(lane));
        matches!(function.op(value), Op::Binary(BinaryOp::Mul, _))
            && has((WorkItem::LocalId, 2))
            && has((WorkItem::LocalSize, 1))
    };
    let has_operand = |value: Value, test: &dyn Fn(Value) -> bool| {
        function.args(value).iter().any(|&it| test(it))
    };
    match (fact, dimension) {
        (WorkItem::LocalId, 0) => {
            has_operand(user, &|rows| has_operand(rows, &|row| has_operand(row, &is_plane)))
        }
        (WorkItem::LocalId, 2) => is_plane(user),
        (WorkItem::LocalId, 1) => has_operand(user, &is_plane),
        _ => false,
    }
}

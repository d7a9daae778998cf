//! Gives each barrier the kinds of memory that the fences around it name.
//!
//! GLSL's `barrier()` orders only shared variables. To order a buffer, a shader writes
//! `memoryBarrierBuffer(); barrier();`, which is two instructions. In the IR, and to the checks,
//! only a barrier's own fences order the accesses of two work-items.
//!
//! A fence that stands next to a barrier becomes part of it. One that is further back, as in the
//! branch that wrote the buffer, may or may not run between a given access and the barrier. The
//! barrier then has it *incidentally*: no race is reported across it, and no proof relies on it.

use std::sync::Arc;

use querk_ir::{Fences, Function, Op, Rebuild, Rewrite, Space, Type, Value, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
struct Joined {
    barriers: FxHashMap<Value, Fences>,
    absorbed: FxHashSet<Value>,
}

pub(super) fn join_barriers(function: Arc<Function>) -> Arc<Function> {
    if !function.values().any(|(_, inst)| matches!(inst.op, Op::Fence(_))) {
        return function;
    }
    let mut joined = Joined::default();
    joined.add_neighbours(&function);
    joined.add_earlier(&function);
    Arc::new(rewrite(&function, &mut joined))
}

fn union(a: Fences, b: Fences) -> Fences {
    let (local, global, image) = (a.local || b.local, a.global || b.global, a.image || b.image);
    Fences { local, global, image, device: a.device || b.device, ..a }
}

/// Whether a barrier gains from this fence. One that is incidental is only for a sub-group.
fn serves(fence: Fences, barrier: Op) -> bool {
    !fence.is_incidental || matches!(barrier, Op::SubGroupBarrier(_))
}

impl Joined {
    /// Values are numbered in program order, and each region ends in a terminator. So neighbours
    /// are those with no access and no control flow between them.
    fn add_neighbours(&mut self, function: &Function) {
        let separates = |&(value, _): &(Value, Op)| match function.op(value) {
            Op::Fence(_) | Op::Barrier(_) | Op::SubGroupBarrier(_) => false,
            Op::Load(_) | Op::Store(_) => {
                function.ty(function.args(value)[0]) != Type::Ptr(Space::Private)
            }
            op => {
                op.has_effect()
                    || op.is_terminator()
                    || matches!(op, Op::Construct(_) | Op::Image(_))
            }
        };
        let ops: Vec<(Value, Op)> =
            function.values().map(|(value, inst)| (value, inst.op)).collect();
        for run in ops.split(separates) {
            for &(barrier, op) in run {
                let (Op::Barrier(mut own) | Op::SubGroupBarrier(mut own)) = op else { continue };
                for &(value, neighbour) in run {
                    if let Op::Fence(fence) = neighbour
                        && serves(fence, op)
                    {
                        own = union(own, fence);
                        // One for the whole device may also publish a result to another group.
                        self.absorbed.extend((!fence.device).then_some(value));
                    }
                }
                self.barriers.insert(barrier, own);
            }
        }
    }

    /// A barrier may follow any fence since the barrier before it. In a loop, that may be a fence
    /// from the end of the previous round.
    fn add_earlier(&mut self, function: &Function) {
        let all: Vec<Value> = function.values().map(|(value, _)| value).collect();
        self.scan(function, all.into_iter());
        for (construct, parts) in function.loops() {
            let end = function.terminator(parts.continuing);
            let round = || function.values_between(construct, end);
            self.scan(function, round().chain(round()));
        }
    }

    fn scan(&mut self, function: &Function, values: impl Iterator<Item = Value>) {
        let (mut for_group, mut for_sub_group) = (Fences::default(), Fences::default());
        // Whether nothing has been touched since the last barrier, whose neighbours are its own.
        let mut is_behind_barrier = false;
        for value in values {
            let earlier = match function.op(value) {
                Op::Fence(fence) if !is_behind_barrier => {
                    for_sub_group = union(for_sub_group, fence);
                    for_group =
                        if fence.is_incidental { for_group } else { union(for_group, fence) };
                    continue;
                }
                Op::Barrier(_) => {
                    for_sub_group = Fences::default();
                    std::mem::take(&mut for_group)
                }
                Op::SubGroupBarrier(_) => std::mem::take(&mut for_sub_group),
                op => {
                    is_behind_barrier &= matches!(op, Op::Fence(_))
                        || !(op.has_effect() || matches!(op, Op::Load(_)));
                    continue;
                }
            };
            is_behind_barrier = matches!(function.op(value), Op::Barrier(_));
            let own = self.barriers.get_mut(&value).expect("every barrier has been seen");
            let widened = Fences { device: own.device, ..union(*own, earlier) };
            if widened != *own {
                *own = Fences { is_incidental: true, ..widened };
            }
        }
    }
}

impl Rewrite for Joined {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        match cx.from.op(value) {
            Op::Barrier(_) => _ = cx.to.inst(Op::Barrier(self.barriers[&value]), Type::Void, &[]),
            Op::SubGroupBarrier(_) => {
                _ = cx.to.inst(Op::SubGroupBarrier(self.barriers[&value]), Type::Void, &[])
            }
            _ if self.absorbed.contains(&value) => {}
            _ => _ = cx.copy(value),
        }
    }
}

//! Barriers and fences, and the memory orders and scopes of OpenCL C 2.0.

use querk_ir::{AtomicScope, Builder, Fences, Op, Type, Value};

use super::Call;

pub(super) const LOCAL_FLAG: u32 = 1;
pub(super) const GLOBAL_FLAG: u32 = 2;
const IMAGE_FLAG: u32 = 4;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let op = match (call.name, call.args) {
        ("barrier" | "work_group_barrier", &[flags]) => Op::Barrier(fences(b, flags, false)),
        ("work_group_barrier", &[flags, scope]) => Op::Barrier(fences(b, flags, is_wide(b, scope))),
        ("sub_group_barrier", &[flags]) => Op::SubGroupBarrier(fences(b, flags, false)),
        ("sub_group_barrier", &[flags, scope]) => {
            Op::SubGroupBarrier(fences(b, flags, is_wide(b, scope)))
        }
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => {
            Op::Fence(fences(b, flags, true))
        }
        ("atomic_work_item_fence", &[flags, order, scope]) => {
            if SourceOrder::of(b, order) == SourceOrder::Relaxed {
                return Some(b.undef(Type::Void));
            }
            Op::Fence(fences(b, flags, is_wide(b, scope)))
        }
        // Each work-item has finished its share of every copy by the time that it gets here.
        ("wait_group_events", _) => Op::Barrier(Fences {
            local: true,
            global: true,
            ends_copies: true,
            ..Fences::default()
        }),
        _ => return None,
    };
    Some(b.inst(op, Type::Void, &[]))
}

/// Flags that are known only at run time stand for all of them.
fn fences(b: &Builder, flags: Value, is_wide: bool) -> Fences {
    let is_incidental = b.constant(flags).is_none();
    let flags = b.constant(flags).unwrap_or(u64::MAX) as u32;
    let [local, global, image] = [LOCAL_FLAG, GLOBAL_FLAG, IMAGE_FLAG].map(|it| flags & it != 0);
    let device = is_wide && (global || image);
    Fences { local, global, image, device, is_incidental, ends_copies: false }
}

fn is_named(b: &Builder, value: Value, name: &str) -> bool {
    b.constant(value).is_some_and(|bits| querk_sema::MEMORY_CONSTANTS.contains(&(name, bits)))
}

/// The work-items that a `memory_scope` surely covers. One that is known only at run time may be
/// the narrowest.
pub(super) fn least_scope(b: &Builder, scope: Value) -> AtomicScope {
    if is_named(b, scope, "memory_scope_work_group") {
        AtomicScope::WorkGroup
    } else if b.constant(scope).is_some() && is_wide(b, scope) {
        AtomicScope::Device
    } else {
        AtomicScope::SubGroup
    }
}

/// Whether a `memory_scope` may reach beyond the work-group.
pub(super) fn is_wide(b: &Builder, scope: Value) -> bool {
    let narrow = ["memory_scope_work_item", "memory_scope_sub_group", "memory_scope_work_group"];
    !narrow.iter().any(|name| is_named(b, scope, name))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceOrder {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl SourceOrder {
    /// One that is known only at run time stands for the strongest.
    pub(super) fn of(b: &Builder, order: Value) -> SourceOrder {
        let weaker = [
            ("memory_order_relaxed", SourceOrder::Relaxed),
            ("memory_order_acquire", SourceOrder::Acquire),
            ("memory_order_release", SourceOrder::Release),
            ("memory_order_acq_rel", SourceOrder::AcquireRelease),
        ];
        let known = weaker.into_iter().find(|(name, _)| is_named(b, order, name));
        known.map_or(SourceOrder::Sequential, |(_, order)| order)
    }

    pub(super) fn acquires(self) -> bool {
        !matches!(self, SourceOrder::Relaxed | SourceOrder::Release)
    }

    pub(super) fn releases(self) -> bool {
        !matches!(self, SourceOrder::Relaxed | SourceOrder::Acquire)
    }
}

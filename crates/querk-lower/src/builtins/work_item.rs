//! `get_global_id` and its kin.

use querk_ir::{BinaryOp, Builder, Value, WorkItem};

use super::Call;
use crate::arithmetic::Arithmetic;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let (fact, past_last_dimension) = match call.name {
        "get_work_dim" => return Some(b.work_item(WorkItem::WorkDim)),
        "get_global_linear_id" => return Some(global_linear_id(b)),
        "get_local_linear_id" => {
            let id = local_linear_id(b);
            return Some(b.resize(id, call.result.scalar(), false));
        }
        "get_global_id" => (WorkItem::GlobalId, 0),
        "get_local_id" => (WorkItem::LocalId, 0),
        "get_group_id" => (WorkItem::GroupId, 0),
        "get_global_offset" => (WorkItem::GlobalOffset, 0),
        "get_global_size" => (WorkItem::GlobalSize, 1),
        "get_local_size" => (WorkItem::LocalSize, 1),
        "get_enqueued_local_size" => (WorkItem::EnqueuedLocalSize, 1),
        "get_num_groups" => (WorkItem::GroupCount, 1),
        _ => return None,
    };
    let (facts, dimension) = (b.work_item(fact), call.args[0]);
    let value = match b.constant(dimension) {
        Some(known @ 0..3) => b.extract(facts, known as u8),
        _ => {
            let mut choices = b.lanes(facts);
            choices.push(b.i32(past_last_dimension));
            b.choose(dimension, &choices)
        }
    };
    Some(b.resize(value, call.result.scalar(), false))
}

/// The position of `ids` among `sizes`, with the first dimension running fastest.
pub(super) fn linear(b: &mut Builder, ids: Value, sizes: Value) -> Value {
    let last = b.extract(ids, 2);
    [1, 0].into_iter().fold(last, |outer, dimension| {
        let (id, size) = (b.extract(ids, dimension), b.extract(sizes, dimension));
        let skipped = b.mul(outer, size);
        b.add(skipped, id)
    })
}

pub(super) fn local_linear_id(b: &mut Builder) -> Value {
    let (ids, sizes) = (b.work_item(WorkItem::LocalId), b.work_item(WorkItem::LocalSize));
    linear(b, ids, sizes)
}

/// The number of work-items in a group whose size is this fact.
pub(super) fn volume(b: &mut Builder, size: WorkItem) -> Value {
    let sizes = b.work_item(size);
    b.reduce(BinaryOp::Mul, sizes)
}

fn global_linear_id(b: &mut Builder) -> Value {
    let [ids, offsets, sizes] = [WorkItem::GlobalId, WorkItem::GlobalOffset, WorkItem::GlobalSize]
        .map(|it| b.work_item(it));
    let ids = b.sub(ids, offsets);
    let [ids, sizes] = [ids, sizes].map(|it| b.resize(it, b.size_type().scalar(), false));
    linear(b, ids, sizes)
}

//! `get_global_id` and its kin.

use querk_ir::{Builder, Value, WorkItem};

use super::Call;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let (fact, past_last_dimension) = match call.name {
        "get_work_dim" => return Some(b.work_item(WorkItem::WorkDim)),
        "get_global_id" => (WorkItem::GlobalId, 0),
        "get_local_id" => (WorkItem::LocalId, 0),
        "get_group_id" => (WorkItem::GroupId, 0),
        "get_global_offset" => (WorkItem::GlobalOffset, 0),
        "get_global_size" => (WorkItem::GlobalSize, 1),
        "get_local_size" => (WorkItem::LocalSize, 1),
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

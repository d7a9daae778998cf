//! The functions of `cl_khr_subgroups` and of its extensions.
//!
//! Values travel as 32-bit words, and narrow ones are combined at 32 bits, so only reductions and
//! scans of `long` need the device's extended types.

use querk_ir::{
    BinaryOp, Builder, Collective, Combiner, CompareOp, Contributors, ConvertOp, Exchange, Op,
    Scalar, SubGroupOp, Type, Value, Values, Vote, WorkItem,
};

use super::{Call, combination, work_item};
use crate::arithmetic::Arithmetic;

const MASK: Type = Type::Num(Scalar::I32, 4);

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let Some(name) = call.name.strip_prefix("sub_group_") else { return query(b, call.name) };
    let is_collective = call.has_collectives && !name.starts_with("non_uniform_");
    let name = name.trim_start_matches("non_uniform_");
    let result = match (name, call.args) {
        ("elect", []) => vote(b, Vote::Elect, Type::BOOL, &[]),
        ("all" | "any" | "ballot", &[predicate]) => {
            let holds = b.is_nonzero(predicate);
            let ty = if name == "ballot" { MASK } else { Type::BOOL };
            b.inst(form(SubGroupOp::Vote(Vote::from_name(name)?), is_collective), ty, &[holds])
        }
        ("all_equal", &[value]) => all_equal(b, value),
        ("inverse_ballot", &[mask]) => {
            let id = b.work_item(WorkItem::SubGroupLocalId);
            bit(b, mask, id)
        }
        ("ballot_bit_extract", &[mask, index]) => bit(b, mask, index),
        ("ballot_bit_count", &[mask]) => count_bits(b, Contributors::All, mask),
        ("ballot_inclusive_scan", &[mask]) => count_bits(b, Contributors::Inclusive, mask),
        ("ballot_exclusive_scan", &[mask]) => count_bits(b, Contributors::Exclusive, mask),
        ("ballot_find_lsb", _) => vote(b, Vote::LowestBit, Type::I32, call.args),
        ("ballot_find_msb", _) => vote(b, Vote::HighestBit, Type::I32, call.args),
        ("broadcast_first", &[value]) => exchange(b, Exchange::First, value, None),
        ("broadcast", &[value, id]) if is_collective => {
            move_words(b, SubGroupOp::Collective(Collective::Broadcast), value, Some(id))
        }
        ("broadcast" | "shuffle" | "shuffle_xor", &[value, id]) => {
            exchange(b, Exchange::from_name(name.trim_start_matches("shuffle_"))?, value, Some(id))
        }
        // clvk refuses the capability of Vulkan's relative shuffles.
        ("shuffle_up" | "shuffle_down", &[value, delta]) => {
            let own = b.work_item(WorkItem::SubGroupLocalId);
            let source = if name == "shuffle_up" { b.sub(own, delta) } else { b.add(own, delta) };
            exchange(b, Exchange::Shuffle, value, Some(source))
        }
        ("rotate", &[value, delta]) => {
            let size = b.work_item(WorkItem::MaxSubGroupSize);
            rotate(b, value, delta, size)
        }
        ("clustered_rotate", &[value, delta, size]) => rotate(b, value, delta, size),
        (_, &[value]) => {
            let (combiner, span) = combination::parse(name, call.result, call.is_signed())?;
            match name.contains("logical") {
                true => combine_truths(b, value, combiner, span),
                false => combine(b, value, (combiner, span), call.is_signed(), is_collective),
            }
        }
        _ => return None,
    };
    Some(b.convert_number(result, false, call.result, false))
}

fn query(b: &mut Builder, name: &str) -> Option<Value> {
    let fact = match name {
        "get_sub_group_size" => return Some(own_size(b)),
        "get_enqueued_num_sub_groups" => return Some(enqueued_count(b)),
        "get_max_sub_group_size" => WorkItem::MaxSubGroupSize,
        "get_num_sub_groups" => WorkItem::SubGroupCount,
        "get_sub_group_id" => WorkItem::SubGroupId,
        "get_sub_group_local_id" => WorkItem::SubGroupLocalId,
        "get_sub_group_eq_mask" => WorkItem::EqualMask,
        "get_sub_group_ge_mask" => WorkItem::GreaterEqualMask,
        "get_sub_group_gt_mask" => WorkItem::GreaterMask,
        "get_sub_group_le_mask" => WorkItem::LessEqualMask,
        "get_sub_group_lt_mask" => WorkItem::LessMask,
        _ => return None,
    };
    Some(b.work_item(fact))
}

/// Every sub-group but the last is full.
fn own_size(b: &mut Builder) -> Value {
    let (id, full) = (b.work_item(WorkItem::SubGroupId), b.work_item(WorkItem::MaxSubGroupSize));
    let (total, before) = (work_item::volume(b, WorkItem::LocalSize), b.mul(id, full));
    let left = b.sub(total, before);
    b.minimum(left, full, false)
}

fn enqueued_count(b: &mut Builder) -> Value {
    let total = work_item::volume(b, WorkItem::EnqueuedLocalSize);
    let (last_id, full) =
        (b.binary_const(BinaryOp::Sub, total, 1), b.work_item(WorkItem::MaxSubGroupSize));
    let last_sub_group = b.binary(BinaryOp::UDiv, last_id, full);
    b.binary_const(BinaryOp::Add, last_sub_group, 1)
}

fn form(op: SubGroupOp, is_collective: bool) -> Op {
    Op::SubGroup(Collective::of(op).filter(|_| is_collective).map_or(op, SubGroupOp::Collective))
}

fn vote(b: &mut Builder, vote: Vote, ty: Type, args: &[Value]) -> Value {
    b.inst(Op::SubGroup(SubGroupOp::Vote(vote)), ty, args)
}

fn count_bits(b: &mut Builder, span: Contributors, mask: Value) -> Value {
    b.inst(Op::SubGroup(SubGroupOp::CountBits(span)), Type::I32, &[mask])
}

fn bit(b: &mut Builder, mask: Value, index: Value) -> Value {
    let words = b.lanes(mask);
    b.bit_at(&words, index)
}

/// The bits of a scalar, in one word or two.
fn words(b: &mut Builder, value: Value) -> Values {
    let bits = b.bits_of(value);
    let words = match b.ty(bits) {
        Type::I64 => b.convert(ConvertOp::Bitcast, bits, Type::I32.with_lanes(2)),
        _ => b.resize(bits, Scalar::I32, false),
    };
    b.lanes(words)
}

/// Floats are compared as numbers, so that the two zeros are equal and NaN is not.
fn all_equal(b: &mut Builder, value: Value) -> Value {
    let first = exchange(b, Exchange::First, value, None);
    let is_same = match b.ty(value).is_float() {
        true => b.feq(value, first),
        false => b.compare(CompareOp::Eq, value, first),
    };
    vote(b, Vote::All, Type::BOOL, &[is_same])
}

fn exchange(b: &mut Builder, from: Exchange, value: Value, id: Option<Value>) -> Value {
    move_words(b, SubGroupOp::Exchange(from), value, id)
}

fn move_words(b: &mut Builder, op: SubGroupOp, value: Value, id: Option<Value>) -> Value {
    b.map_lanes(&[value], |b, lane| {
        let mut words = words(b, lane[0]);
        for word in &mut words {
            let args: Values = [*word].into_iter().chain(id).collect();
            *word = b.inst(Op::SubGroup(op), Type::I32, &args);
        }
        let bits = match *words {
            [only] => b.resize(only, Scalar::int(b.ty(lane[0]).bytes(0)), false),
            _ => b.vector(&words),
        };
        b.cast_like(lane[0], bits)
    })
}

/// Rotates within each run of `size` work-items, which is a power of two.
fn rotate(b: &mut Builder, value: Value, delta: Value, size: Value) -> Value {
    let id = b.work_item(WorkItem::SubGroupLocalId);
    let (moved, within) = (b.add(id, delta), b.binary_const(BinaryOp::Sub, size, 1));
    let changed = b.xor(id, moved);
    let changed = b.and(changed, within);
    let source = b.xor(id, changed);
    exchange(b, Exchange::Shuffle, value, Some(source))
}

fn combine_truths(
    b: &mut Builder,
    predicate: Value,
    combiner: Combiner,
    span: Contributors,
) -> Value {
    let holds = b.is_nonzero(predicate);
    let bit = b.resize(holds, Scalar::I32, false);
    let bits = combine(b, bit, (combiner, span), false, false);
    b.binary_const(BinaryOp::And, bits, 1)
}

fn combine(
    b: &mut Builder,
    value: Value,
    (combiner, span): (Combiner, Contributors),
    signed: bool,
    is_collective: bool,
) -> Value {
    let ty = b.ty(value);
    let wide = match ty {
        Type::I8 | Type::I16 => Type::I32,
        Type::F16 => Type::F32,
        _ => ty,
    };
    let widened = b.convert_number(value, signed, wide, signed);
    let mut result =
        b.inst(form(SubGroupOp::Combine(combiner, span), is_collective), wide, &[widened]);
    if wide != ty
        && span == Contributors::Exclusive
        && matches!(combiner, Combiner::SMin | Combiner::SMax)
    {
        // The first work-item has the limit of the wide type, which does not truncate to ours.
        let limit = b.identity(combiner, ty);
        let limit = b.resize(limit, Scalar::I32, true);
        result = b.combine(combiner, result, limit);
    }
    b.convert_number(result, signed, ty, signed)
}

//! A sub-group's sums, products, minima and maxima of doubles, made one lane at a time.

use querk_ir::{
    BinaryOp, Builder, Combiner, CompareOp, Contributors, MathOp, SubGroupOp, Unroll, Value,
    WorkItem,
};

use super::{PRODUCT, SUM, order};
use crate::library;
use crate::warps::{ballot, shuffle};

pub(super) fn combination(op: SubGroupOp) -> Option<(Combiner, Contributors)> {
    match op {
        SubGroupOp::Combine(how, span) => Some((how, span)),
        SubGroupOp::Collective(op) => combination(op.general()),
        _ => None,
    }
}

/// Every work-item takes each lane's number in turn, and uses those that count for it.
pub(super) fn combine(b: &mut Builder, own: Value, how: Combiner, span: Contributors) -> Value {
    let (ty, always) = (b.ty(own), b.bool(true));
    let present = ballot(b, always);
    let present = b.lanes(present);
    let [id, size] =
        [WorkItem::SubGroupLocalId, WorkItem::MaxSubGroupSize].map(|it| b.work_item(it));
    let end = match span {
        Contributors::All => size,
        Contributors::Inclusive => b.binary_const(BinaryOp::Add, id, 1),
        Contributors::Exclusive => id,
    };

    let initial = [b.i32(0), b.identity(how, ty)];
    let (labels, params) = b.begin_loop(&initial, Unroll::Never);
    let [lane, so_far] = [params[0], params[1]];
    let is_done = b.compare(CompareOp::Eq, lane, size);
    b.jump_if(is_done, labels.exit, &[so_far]);
    let offered = shuffle(b, own, lane);
    let presence = b.bit_at(&present, lane);
    let is_present = b.compare_const(CompareOp::Ne, presence, 0);
    let is_in_span = b.compare(CompareOp::ULt, lane, end);
    let counts = b.binary(BinaryOp::And, is_present, is_in_span);
    let operand = b.select(counts, offered, initial[1]);
    let combined = match how {
        Combiner::FMin => order::extremum(b, MathOp::FMin, so_far, operand),
        Combiner::FMax => order::extremum(b, MathOp::FMax, so_far, operand),
        Combiner::FMul => library::call(b, PRODUCT, &[so_far, operand]),
        _ => library::call(b, SUM, &[so_far, operand]),
    };
    let next = [b.binary_const(BinaryOp::Add, lane, 1), combined];
    b.jump(labels.next, &next);
    let next = b.begin_continuing();
    b.repeat(&next);
    b.end_with(ty)
}

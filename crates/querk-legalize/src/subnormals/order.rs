//! Comparisons of doubles, made as comparisons of integers.

use querk_ir::{BinaryOp, Builder, CompareOp, MathOp, Value};

/// `op` is `FMin` or `FMax`.
pub(super) fn extremum(b: &mut Builder, op: MathOp, first: Value, second: Value) -> Value {
    let [low, high] = if op == MathOp::FMin { [second, first] } else { [first, second] };
    let is_better = compare(b, CompareOp::FLt, low, high);
    let is_first_nan = b.compare(CompareOp::FNe, first, first);
    let takes_second = b.binary(BinaryOp::Or, is_better, is_first_nan);
    b.select(takes_second, second, first)
}

/// This also serves where one operand is a normal constant. A driver turns `a < b ? a : b` into an
/// instruction for the minimum, which would flush the other.
pub(super) fn compare(b: &mut Builder, op: CompareOp, left: Value, right: Value) -> Value {
    let on_ranks = match op {
        CompareOp::FLt => CompareOp::SLt,
        CompareOp::FLe => CompareOp::SLe,
        _ => CompareOp::Eq,
    };
    let [left_rank, right_rank] = [left, right].map(|it| b.rank(it));
    let mut holds = b.compare(on_ranks, left_rank, right_rank);
    for operand in [left, right] {
        let is_number = b.compare(CompareOp::FEq, operand, operand);
        holds = b.binary(BinaryOp::And, holds, is_number);
    }
    if op == CompareOp::FNe { b.not(holds) } else { holds }
}

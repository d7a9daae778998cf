//! What the reductions and scans of work-groups and of sub-groups have in common.

use querk_ir::{BinaryOp, Builder, Combiner, Contributors, MathOp, Type, Value};

use crate::arithmetic::integer_range;

/// Reads the end of a name, such as `scan_inclusive_min`, for operands of type `ty`.
pub(super) fn parse(name: &str, ty: Type, is_signed: bool) -> Option<(Combiner, Contributors)> {
    let spans = [
        ("reduce_", Contributors::All),
        ("scan_inclusive_", Contributors::Inclusive),
        ("scan_exclusive_", Contributors::Exclusive),
    ];
    let (operation, span) =
        spans.into_iter().find_map(|(prefix, span)| Some((name.strip_prefix(prefix)?, span)))?;
    let combiner = match operation.trim_start_matches("logical_") {
        "add" if ty.is_float() => Combiner::FAdd,
        "mul" if ty.is_float() => Combiner::FMul,
        "min" if ty.is_float() => Combiner::FMin,
        "max" if ty.is_float() => Combiner::FMax,
        "min" if is_signed => Combiner::SMin,
        "max" if is_signed => Combiner::SMax,
        "min" => Combiner::UMin,
        "max" => Combiner::UMax,
        other => Combiner::from_name(other)?,
    };
    Some((combiner, span))
}

/// The result for no operands.
pub(super) fn identity(b: &mut Builder, combiner: Combiner, ty: Type) -> Value {
    match combiner {
        Combiner::Add | Combiner::Or | Combiner::Xor | Combiner::UMax | Combiner::FAdd => {
            b.int(ty, 0)
        }
        Combiner::Mul => b.int(ty, 1),
        Combiner::And | Combiner::UMin => b.int(ty, u64::MAX),
        Combiner::SMin => b.int(ty, integer_range(ty.scalar(), true).1 as u64),
        Combiner::SMax => b.int(ty, integer_range(ty.scalar(), true).0 as u64),
        Combiner::FMul => b.float(ty, 1.0),
        Combiner::FMin => b.float(ty, f64::INFINITY),
        Combiner::FMax => b.float(ty, f64::NEG_INFINITY),
    }
}

pub(super) fn combine(b: &mut Builder, combiner: Combiner, left: Value, right: Value) -> Value {
    match combiner {
        Combiner::Add => b.binary(BinaryOp::Add, left, right),
        Combiner::Mul => b.binary(BinaryOp::Mul, left, right),
        Combiner::And => b.binary(BinaryOp::And, left, right),
        Combiner::Or => b.binary(BinaryOp::Or, left, right),
        Combiner::Xor => b.binary(BinaryOp::Xor, left, right),
        Combiner::FAdd => b.binary(BinaryOp::FAdd, left, right),
        Combiner::FMul => b.binary(BinaryOp::FMul, left, right),
        Combiner::SMin => b.math(MathOp::SMin, &[left, right]),
        Combiner::SMax => b.math(MathOp::SMax, &[left, right]),
        Combiner::UMin => b.math(MathOp::UMin, &[left, right]),
        Combiner::UMax => b.math(MathOp::UMax, &[left, right]),
        Combiner::FMin => b.math(MathOp::FMin, &[left, right]),
        Combiner::FMax => b.math(MathOp::FMax, &[left, right]),
    }
}

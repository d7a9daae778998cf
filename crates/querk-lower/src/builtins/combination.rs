//! What the reductions and scans of work-groups and of sub-groups have in common.

use querk_ir::{Combiner, Contributors, Type};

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

//! Template arguments: binding, deducing, substituting and ordering them.

pub(super) mod arguments;
pub(super) mod class_deduction;
pub(super) mod deduction;
pub(super) mod ordering;
pub(super) mod packs;
pub(super) mod substitution;

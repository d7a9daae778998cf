//! Prepares a kernel for the checks, which must see its shared accesses and barriers as written.

use std::sync::Arc;

use querk_ir::{Definitions, Function};

use crate::inline::inline;
use crate::promote::{may_help, promote};
use crate::{OptimizationLevel, verified};

/// An indexed array stays, even if nothing reads it.
pub fn promote_variables(function: &Arc<Function>, definitions: &dyn Definitions) -> Arc<Function> {
    match may_help(function) {
        true => Arc::new(promote(function, definitions, OptimizationLevel::None)),
        false => function.clone(),
    }
}

/// Inlines each callee that `is_wanted`, given the growth so far, and promotes what that reveals.
pub fn flatten(
    function: &Arc<Function>,
    definitions: &dyn Definitions,
    is_wanted: impl Fn(&Function, usize) -> bool,
) -> Arc<Function> {
    match inline(function, definitions, |call| is_wanted(call.callee, call.growth)) {
        Some(inlined) => promote_variables(&Arc::new(verified("inlining", inlined)), definitions),
        None => function.clone(),
    }
}

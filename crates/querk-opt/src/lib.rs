//! The passes that optimise IR. Each reads one function and builds another.
//!
//! Folding, value numbering, load forwarding, if-conversion and the removal of dead code and dead
//! branches are not passes: the builder does them in every rebuild.
//!
//! Internal to querk: the API may change in any release.

mod constants;
mod copies;
mod dead_stores;
mod empty_stores;
mod flatten;
mod hoist;
mod inline;
mod kernel;
mod module;
mod nests;
mod pipeline;
mod promote;
mod returns;
mod sink;
mod specialize;
mod stages;
mod strength;
mod unroll;
mod variables;

use querk_ir::{Definitions, Function};

pub use flatten::{flatten, promote_variables};
pub use kernel::{inlined_size, optimize_kernel};
pub use module::{ModuleProgram, Schedule};
pub use nests::{NestPass, Remark, Remarks, optimize_nests};
pub use pipeline::{Observer, Pass, Pipeline};
pub use promote::promote;
pub use specialize::{OffsetUnit, assume, narrow_offsets, widen_accesses};
pub use stages::stages;
pub use variables::Layouts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OptimizationLevel {
    /// Only promotes variables, and inlines what asks for it.
    None,
    Speed,
    Size,
}

/// Optimises one function on its own. `definitions` gives its callees, already simplified.
pub fn simplify(
    function: &Function,
    definitions: &dyn Definitions,
    level: OptimizationLevel,
) -> Function {
    Pipeline::new(definitions, level).simplify(function)
}

/// Verifies a pass's result in debug builds, which is what the tests run.
#[track_caller]
pub fn verified(pass: &str, function: Function) -> Function {
    if cfg!(debug_assertions) {
        assert_valid(pass, &function);
    }
    function
}

#[track_caller]
pub fn assert_valid(pass: &str, function: &Function) {
    if let Err(violations) = querk_ir::verify(function) {
        panic!("after {pass}: {}\n{function}", violations[0]);
    }
}

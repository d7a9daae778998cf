//! Target-independent passes. Each reads one function and builds another.
//!
//! Folding, value numbering and the removal of dead code and dead branches are not passes: the
//! builder does them in every rebuild.
//!
//! Internal to querk: the API may change in any release.

mod inline;
mod kernel;
mod promote;

use querk_ir::{Definitions, Function};

pub use kernel::optimize_kernel;
pub use promote::promote;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// Only promotes variables, and inlines what asks for it.
    None,
    Speed,
    Size,
}

/// Optimises one function on its own. `definitions` gives its callees, already simplified.
pub fn simplify(function: &Function, definitions: &dyn Definitions, level: Level) -> Function {
    let promoted = promote(function, definitions);
    match inline::small_callees(&promoted, definitions, level) {
        Some(inlined) if promote::may_help(&inlined) => promote(&inlined, definitions),
        Some(inlined) => inlined,
        None => promoted,
    }
}

/// Verifies a pass's result in debug builds, which is what the tests run.
#[track_caller]
pub fn verified(pass: &str, function: Function) -> Function {
    if cfg!(debug_assertions)
        && let Err(violations) = querk_ir::verify(&function)
    {
        panic!("after {pass}: {}\n{function}", violations[0]);
    }
    function
}

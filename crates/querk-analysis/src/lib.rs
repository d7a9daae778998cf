//! Facts about one function. Each is a value, and means nothing for any other function.
//!
//! Internal to querk: the API may change in any release.

mod flow;
mod induction;
mod loops;
mod memory;
mod print;
mod ranges;
mod tree;
mod uniformity;

use querk_ir::{Function, Kernel, Value};

pub use flow::{Flow, Lattice};
pub use induction::{ExitTest, Induction, Relation, Step, TripCount, conjuncts};
pub use loops::{LoopInfo, Loops};
pub use memory::{Effect, Memory, PureFunctions, object_of};
pub use print::{Names, loops_text};
pub use ranges::{Range, Ranges};
pub use tree::Tree;
pub use uniformity::{Uniformities, Uniformity};

/// All the analyses of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    pub tree: Tree,
    pub loops: Loops,
    pub ranges: Ranges,
    pub uniformity: Uniformities,
    pub memory: Memory,
}

/// A constant may also be a float, a null pointer or a sampler.
fn integer_constant(function: &Function, value: Value) -> Option<i64> {
    function.ty(value).is_int().then(|| function.signed_constant(value))?
}

impl Facts {
    /// `kernel` is given if the host calls the function, which says more about its arguments.
    pub fn of(function: &Function, kernel: Option<&Kernel>, pure: &PureFunctions) -> Facts {
        let tree = Tree::of(function);
        let loops = Loops::of(function, &tree);
        let ranges = Ranges::of(function, &loops, kernel);
        let memory = Memory::of(function, kernel, pure);
        let uniformity = Uniformities::of(function, &tree, &memory, kernel.is_some());
        Facts { tree, loops, ranges, uniformity, memory }
    }
}

//! Facts about one function. Each is a value, and means nothing for any other function.
//!
//! Internal to querk: the API may change in any release.

mod flow;
mod induction;
mod loops;
mod memory;
mod print;
mod provenance;
mod ranges;
mod tree;
mod uniformity;

use std::sync::OnceLock;

use querk_ir::{Function, Kernel, Value};

pub use flow::{Flow, Lattice};
pub use induction::{ExitTest, Induction, Relation, Step, TripCount, conjuncts};
pub use loops::{LoopInfo, Loops};
pub use memory::{Effect, MemoryFacts, PureFunctions};
pub use print::{Names, loops_text};
pub use provenance::{PointerClasses, PointerSource, choices_of, fixed_place, object_of};
pub use ranges::{Range, Ranges};
pub use tree::Tree;
pub use uniformity::{Uniformities, Uniformity};

/// All the analyses of a function. Those that few passes want run when they are first asked for.
#[derive(Debug)]
pub struct FunctionFacts {
    pub tree: Tree,
    pub loops: Loops,
    pub memory: MemoryFacts,
    is_kernel: bool,
    group_size: Option<[u32; 3]>,
    ranges: OnceLock<Ranges>,
    uniformity: OnceLock<Uniformities>,
}

/// A constant may also be a float, a null pointer or a sampler.
fn integer_constant(function: &Function, value: Value) -> Option<i64> {
    function.ty(value).is_int().then(|| function.signed_constant(value))?
}

impl FunctionFacts {
    /// `kernel` is given if the host calls the function, which says more about its arguments.
    pub fn of(function: &Function, kernel: Option<&Kernel>, pure: &PureFunctions) -> FunctionFacts {
        let tree = Tree::of(function);
        FunctionFacts {
            loops: Loops::of(function, &tree),
            tree,
            memory: MemoryFacts::of(function, kernel, pure),
            is_kernel: kernel.is_some(),
            group_size: kernel.and_then(|kernel| kernel.required_size),
            ranges: OnceLock::new(),
            uniformity: OnceLock::new(),
        }
    }

    pub fn ranges(&self, function: &Function) -> &Ranges {
        self.ranges.get_or_init(|| Ranges::of(function, &self.loops, self.group_size))
    }

    pub fn uniformity(&self, function: &Function) -> &Uniformities {
        let solve = || Uniformities::of(function, &self.tree, &self.memory, self.is_kernel);
        self.uniformity.get_or_init(solve)
    }
}

//! Which work-items agree on each value, and on running each instruction.

use querk_ir::{Function, ImageOp, Op, Purity, Space, Value, WorkItem};

use crate::{Effect, Flow, Lattice, MemoryFacts, Tree};

querk_ir::spelled_enum! {
    /// From most to least uniform. Within a loop, it compares work-items in the same iteration.
    Uniformity {
        Launch = "the same for the launch",
        WorkGroup = "the same for a work-group",
        Varying = "varies by work-item",
    }
}

impl Lattice for Uniformity {
    const NONE: Uniformity = Uniformity::Launch;

    fn join(self, other: Uniformity) -> Uniformity {
        self.max(other)
    }
}

pub type Uniformities = Flow<Uniformity>;

impl Uniformities {
    /// Only a kernel's arguments are known to be uniform.
    pub fn of(
        function: &Function,
        tree: &Tree,
        memory: &MemoryFacts,
        is_kernel: bool,
    ) -> Uniformities {
        Flow::solve(function, tree, |known, value| match function.op(value) {
            Op::Param if is_kernel => Uniformity::Launch,
            Op::Param => Uniformity::Varying,
            _ => {
                let operands = function.args(value).iter().map(|&arg| known.of_value(arg));
                operands.fold(inherent(function, memory, value), Ord::max)
            }
        })
    }
}

/// The uniformity of an instruction whose operands are the same everywhere.
fn inherent(function: &Function, memory: &MemoryFacts, value: Value) -> Uniformity {
    use WorkItem::*;
    match function.op(value) {
        Op::WorkItem(GlobalSize | EnqueuedLocalSize | GroupCount | GlobalOffset | WorkDim) => {
            Uniformity::Launch
        }
        Op::WorkItem(GroupId | LocalSize | SubGroupCount | MaxSubGroupSize) => {
            Uniformity::WorkGroup
        }
        // Shared memory that others write gives one answer unless there is a race.
        Op::Load(access) if !access.volatile => {
            match function.ty(function.args(value)[0]).space() {
                Some(space) if space.is_read_only() => Uniformity::Launch,
                Some(Space::Global | Space::Local) => Uniformity::WorkGroup,
                _ => Uniformity::Varying,
            }
        }
        Op::Call(_) if memory.effect(function, value) == Effect::None => Uniformity::Launch,
        Op::Image(ImageOp::Read(_)) => Uniformity::WorkGroup,
        Op::WorkItem(_) | Op::Load(_) | Op::Call(_) | Op::Atomic(..) | Op::SubGroup(_) => {
            Uniformity::Varying
        }
        Op::Opaque(_, Purity::Varying | Purity::Effect) => Uniformity::Varying,
        _ => Uniformity::Launch,
    }
}

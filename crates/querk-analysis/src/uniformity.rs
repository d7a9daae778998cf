//! Which work-items agree on each value, and on running each instruction.

use querk_ir::{Construct, Function, ImageOp, List, Op, Purity, Space, Value, WorkItem, index_of};

use crate::{Effect, Memory, Tree};

querk_ir::spelled_enum! {
    /// From most to least uniform. Within a loop, it compares work-items in the same iteration.
    Uniformity {
        Launch = "the same for the launch",
        WorkGroup = "the same for a work-group",
        Varying = "varies by work-item",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uniformities {
    values: Vec<Uniformity>,
    control: Vec<Uniformity>,
    leaving: Vec<Uniformity>,
}

impl Uniformities {
    /// Only a kernel's arguments are known to be uniform.
    pub fn of(function: &Function, tree: &Tree, memory: &Memory, is_kernel: bool) -> Uniformities {
        let uniform = vec![Uniformity::Launch; function.size()];
        let result =
            Uniformities { values: uniform.clone(), control: uniform.clone(), leaving: uniform };
        let mut walk = Walk { function, tree, memory, result, has_changed: true };
        for &param in function.params().iter().filter(|_| !is_kernel) {
            walk.raise(param, Uniformity::Varying);
        }
        while std::mem::take(&mut walk.has_changed) {
            walk.region(function.body(), Uniformity::Launch);
        }
        walk.result
    }

    pub fn of_value(&self, value: Value) -> Uniformity {
        self.values[index_of(value)]
    }

    /// Who agrees on the iteration in which a loop ends, of those that enter it.
    pub fn of_trips(&self, construct: Value) -> Uniformity {
        self.leaving[index_of(construct)]
    }

    /// Who agrees on whether, and how often, the instruction runs.
    pub fn of_control(&self, value: Value) -> Uniformity {
        self.control[index_of(value)]
    }
}

struct Walk<'a> {
    function: &'a Function,
    tree: &'a Tree,
    memory: &'a Memory,
    result: Uniformities,
    has_changed: bool,
}

impl Walk<'_> {
    fn raise(&mut self, value: Value, level: Uniformity) {
        let known = &mut self.result.values[index_of(value)];
        self.has_changed |= level > *known;
        *known = level.max(*known);
    }

    /// Gives each jump that leaves the region, with who agrees on taking it once the region is
    /// entered.
    fn region(&mut self, region: List, around: Uniformity) -> Vec<(Value, Uniformity)> {
        let (mut own, mut escapes) = (Uniformity::Launch, Vec::new());
        for &value in self.function.list(region) {
            self.result.control[index_of(value)] = around.max(own);
            match self.function.op(value) {
                Op::Construct(id) => {
                    let inner = self.construct(value, self.function.construct(id), around.max(own));
                    own = inner.iter().map(|&(_, level)| level).fold(own, Ord::max);
                    escapes.extend(inner.into_iter().map(|(jump, _)| (jump, own)));
                }
                Op::Jump(_) | Op::Return => escapes.push((value, own)),
                op => {
                    let operands = self.function.args(value).iter();
                    let operands = operands.map(|&arg| self.result.of_value(arg));
                    self.raise(value, operands.fold(self.inherent(value, op), Ord::max));
                }
            }
        }
        escapes
    }

    fn construct(
        &mut self,
        value: Value,
        construct: &Construct,
        around: Uniformity,
    ) -> Vec<(Value, Uniformity)> {
        let function = self.function;
        let choice = match function.args(value) {
            &[selector] => self.result.of_value(selector),
            _ => self.result.leaving[index_of(value)],
        };
        let repeated = if let Construct::Loop(parts) = construct { Some(parts) } else { None };
        let mut jumps: Vec<_> =
            construct.entries().into_iter().map(|entry| (entry, Uniformity::Launch)).collect();
        for region in construct.regions() {
            jumps.extend(self.region(region, around.max(choice)));
        }
        let mut escapes = Vec::new();
        for (jump, mut level) in jumps {
            let goes_to = |label| function.op(jump) == Op::Jump(label);
            if !repeated.is_some_and(|parts| goes_to(parts.head) || goes_to(parts.next)) {
                level = level.max(choice);
                if repeated.is_some() && level > self.result.leaving[index_of(value)] {
                    self.result.leaving[index_of(value)] = level;
                    self.has_changed = true;
                }
            } else if self.tree.jumps_to(function.target(jump)).len() == 1 {
                level = Uniformity::Launch;
            }
            if self.tree.escapes(function, jump, value) {
                escapes.push((jump, level));
                continue;
            }
            let params = function.label_params(function.target(jump));
            for (&param, &sent) in params.iter().zip(function.args(jump)) {
                let stays = repeated.is_some_and(|parts| goes_to(parts.next));
                let is_agreed = stays && self.tree.incoming(function, param).all(|it| it == sent);
                let by_path = if is_agreed { Uniformity::Launch } else { level };
                self.raise(param, by_path.max(self.result.of_value(sent)));
            }
        }
        escapes
    }

    /// The uniformity of an instruction whose operands are the same everywhere.
    fn inherent(&self, value: Value, op: Op) -> Uniformity {
        use WorkItem::*;
        match op {
            Op::WorkItem(GlobalSize | EnqueuedLocalSize | GroupCount | GlobalOffset | WorkDim) => {
                Uniformity::Launch
            }
            Op::WorkItem(GroupId | LocalSize | SubGroupCount | MaxSubGroupSize) => {
                Uniformity::WorkGroup
            }
            // Shared memory that others write gives one answer unless there is a race.
            Op::Load(access) if !access.volatile => {
                match self.function.ty(self.function.args(value)[0]).space() {
                    Some(space) if space.is_read_only() => Uniformity::Launch,
                    Some(Space::Global | Space::Local) => Uniformity::WorkGroup,
                    _ => Uniformity::Varying,
                }
            }
            Op::Call(_) if self.memory.effect(self.function, value) == Effect::None => {
                Uniformity::Launch
            }
            Op::Image(ImageOp::Read(_)) => Uniformity::WorkGroup,
            Op::WorkItem(_) | Op::Load(_) | Op::Call(_) | Op::Atomic(_) | Op::SubGroup(_) => {
                Uniformity::Varying
            }
            Op::Opaque(_, Purity::Varying | Purity::Effect) => Uniformity::Varying,
            _ => Uniformity::Launch,
        }
    }
}

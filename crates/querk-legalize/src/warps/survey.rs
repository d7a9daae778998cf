//! What predication must know about a kernel's function: where work-items may disagree about their
//! path, and where they act together.

use querk_analysis::{Flow, Tree, Uniformity};
use querk_ir::{Function, Op, Space, Value, WorkItem, index_of};

pub(super) struct ControlSurvey<'a> {
    function: &'a Function,
    tree: Tree,
    uniformity: Flow<Uniformity>,
    /// For each position, and for the end: how many convergent instructions come before it.
    convergent_before: Vec<u32>,
    /// For each value, the position of its last user.
    last_use: Vec<usize>,
}

impl<'a> ControlSurvey<'a> {
    pub(super) fn of(function: &'a Function) -> ControlSurvey<'a> {
        let tree = Tree::of(function);
        let uniformity = Flow::solve(function, &tree, |known, value| {
            let operands = function.args(value).iter().map(|&arg| known.of_value(arg));
            operands.fold(inherent(function, value), Ord::max)
        });
        let (mut convergent_before, mut last_use) = (vec![0], vec![0; function.size()]);
        for (value, inst) in function.values() {
            let position = index_of(value);
            convergent_before
                .push(convergent_before[position] + u32::from(inst.op.is_convergent()));
            function.args(value).iter().for_each(|&arg| last_use[index_of(arg)] = position);
        }
        ControlSurvey { function, tree, uniformity, convergent_before, last_use }
    }

    /// Counts the instruction itself, or all that a construct holds.
    pub(super) fn convergent_within(&self, value: Value) -> u32 {
        let end = index_of(Tree::end_of(self.function, value)) + 1;
        self.convergent_before[end] - self.convergent_before[index_of(value)]
    }

    /// How many of the instructions come before the first collective one.
    pub(super) fn plain_prefix(&self, values: &[Value]) -> usize {
        values.iter().take_while(|&&value| self.convergent_within(value) == 0).count()
    }

    /// Whether the whole group runs the instruction whenever any work-item does.
    pub(super) fn is_reached_by_all(&self, value: Value) -> bool {
        self.uniformity.of_control(value) != Uniformity::Varying
    }

    /// Whether the whole group takes the same arm of a construct, or goes round it equally often.
    pub(super) fn is_agreed(&self, construct: Value) -> bool {
        let choice = match self.function.args(construct) {
            &[selector] => self.uniformity.of_value(selector),
            _ => self.uniformity.of_trips(construct),
        };
        self.is_reached_by_all(construct) && choice != Uniformity::Varying
    }

    /// Whether a work-item may leave the construct other than by its exit.
    pub(super) fn is_left_early(&self, construct: Value) -> bool {
        let escapes = |value| self.tree.escapes(self.function, value, construct);
        Tree::span(self.function, construct).any(escapes)
    }

    /// Parts a run of instructions into those that anybody may run ahead of the rest, and the rest.
    pub(super) fn split_harmless(&self, run: &[Value]) -> (Vec<Value>, Vec<Value>) {
        let (function, mut harmless, mut rest) = (self.function, Vec::new(), Vec::new());
        for &value in run {
            let is_ready = |arg: &Value| {
                *arg < run[0] || function.is_floating(*arg) || harmless.binary_search(arg).is_ok()
            };
            let op = function.op(value);
            let is_free = op.is_speculatable() || matches!(op, Op::Alloca { .. });
            match is_free && function.args(value).iter().all(is_ready) {
                true => harmless.push(value),
                false => rest.push(value),
            }
        }
        (harmless, rest)
    }

    /// The values that these instructions give, and that something after `last` uses.
    pub(super) fn results_used_later(&self, values: &[Value], last: Value) -> Vec<Value> {
        let (function, end) = (self.function, index_of(Tree::end_of(self.function, last)));
        let results = values.iter().flat_map(|value| match function.op(*value) {
            Op::Construct(id) => function.label_params(function.construct(id).exit()),
            _ => std::slice::from_ref(value),
        });
        results.copied().filter(|&result| self.last_use[index_of(result)] > end).collect()
    }
}

/// The uniformity of an instruction whose operands are the same everywhere. Unlike the optimiser's
/// rule, this trusts no memory that can change: warps that keep no order with one another may well
/// read different values from one place.
fn inherent(function: &Function, value: Value) -> Uniformity {
    let is_fixed = match function.op(value) {
        Op::WorkItem(fact) => !matches!(fact, WorkItem::GlobalId | WorkItem::LocalId),
        Op::Load(_) => {
            function.ty(function.args(value)[0]).space().is_some_and(Space::is_read_only)
        }
        Op::Call(_) | Op::Atomic(..) | Op::SubGroup(_) | Op::Image(_) | Op::Opaque(..) => false,
        _ => true,
    };
    if is_fixed { Uniformity::WorkGroup } else { Uniformity::Varying }
}

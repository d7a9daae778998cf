//! What predication must know about a kernel's function: where work-items may disagree about their
//! path, and where they act together.

use querk_analysis::{Flow, Tree, Uniformity};
use querk_ir::{Function, Op, Program, Space, Symbol, Value, WorkItem, index_of};
use rustc_hash::FxHashSet;

use super::is_warp_operation;

/// The instructions that the whole group must run together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Together {
    /// Those of the work-group alone.
    Barriers,
    /// Warp operations too.
    Warps,
}

impl Together {
    pub(super) fn includes(self, op: Op) -> bool {
        matches!(op, Op::Barrier(_)) || self == Together::Warps && is_warp_operation(op)
    }
}

pub(super) struct ControlSurvey<'a> {
    pub(super) function: &'a Function,
    pub(super) together: Together,
    tree: Tree,
    uniformity: Flow<Uniformity>,
    /// For each position, and for the end: how many of those instructions come before it.
    collective_before: Vec<u32>,
    /// For each value, the position of its last user.
    last_use: Vec<usize>,
}

impl<'a> ControlSurvey<'a> {
    /// The kernel's own function must hold all that is run `together`.
    pub(super) fn of(program: &'a Program, together: Together) -> ControlSurvey<'a> {
        let function = &**program.entry();
        let (tree, rule) = (Tree::of(function), UniformityRule::new(program, together));
        let uniformity = Flow::solve(function, &tree, |known, value| {
            let operands = function.args(value).iter().map(|&arg| known.of_value(arg));
            let varies = rule.varies(function, value);
            operands
                .fold(if varies { Uniformity::Varying } else { Uniformity::WorkGroup }, Ord::max)
        });
        let (mut collective_before, mut last_use) = (vec![0], vec![0; function.size()]);
        for (value, inst) in function.values() {
            let position = index_of(value);
            collective_before
                .push(collective_before[position] + u32::from(together.includes(inst.op)));
            function.args(value).iter().for_each(|&arg| last_use[index_of(arg)] = position);
        }
        ControlSurvey { function, together, tree, uniformity, collective_before, last_use }
    }

    /// Counts the instruction itself, or all that a construct holds.
    pub(super) fn collective_within(&self, value: Value) -> u32 {
        let end = index_of(Tree::end_of(self.function, value)) + 1;
        self.collective_before[end] - self.collective_before[index_of(value)]
    }

    /// How many of the instructions come before the first collective one.
    pub(super) fn plain_prefix(&self, values: &[Value]) -> usize {
        values.iter().take_while(|&&value| self.collective_within(value) == 0).count()
    }

    /// Whether the whole group runs the instruction whenever any work-item does.
    pub(super) fn is_reached_by_all(&self, value: Value) -> bool {
        self.uniformity.of_control(value) != Uniformity::Varying
    }

    /// Whether only part of the group may reach something that all must run together.
    pub(super) fn may_be_missed(&self) -> bool {
        let mut values = self.function.values();
        values
            .any(|(value, inst)| self.together.includes(inst.op) && !self.is_reached_by_all(value))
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

/// Which instructions may give work-items different results from the same operands.
struct UniformityRule<'a> {
    /// The source's own barriers are only right if the group agrees on what it reads to reach them.
    /// But warps that keep no order with one another may well read different values from one place.
    trusts_memory: bool,
    varying_callees: FxHashSet<&'a Symbol>,
}

impl<'a> UniformityRule<'a> {
    fn new(program: &'a Program, together: Together) -> UniformityRule<'a> {
        let trusts_memory = together == Together::Barriers;
        let mut rule = UniformityRule { trusts_memory, varying_callees: FxHashSet::default() };
        for (name, function) in &program.functions {
            // A callee's own variables hold only what it has computed.
            let mut others = function.values().filter(|it| !matches!(it.1.op, Op::Alloca { .. }));
            if others.any(|(value, _)| rule.varies(function, value)) {
                rule.varying_callees.insert(name);
            }
        }
        rule
    }

    fn varies(&self, function: &Function, value: Value) -> bool {
        use WorkItem::{GlobalId, LocalId, SubGroupId};
        match function.op(value) {
            Op::WorkItem(fact) => matches!(fact, GlobalId | LocalId) || fact >= SubGroupId,
            // A load from a private variable varies because its address does.
            Op::Load(_) => {
                let space = function.ty(function.args(value)[0]).space();
                !self.trusts_memory && !space.is_some_and(Space::is_read_only)
            }
            Op::Call(callee) => self.varying_callees.contains(function.symbol(callee)),
            Op::Image(_) => !self.trusts_memory,
            Op::Alloca { .. } | Op::Atomic(..) | Op::SubGroup(_) | Op::Opaque(..) => true,
            _ => false,
        }
    }
}

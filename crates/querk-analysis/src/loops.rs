//! The loop nest.

use querk_ir::{Function, Loop, Op, Value};
use smallvec::SmallVec;

use crate::{ExitTest, Induction, Tree, TripCount, induction};

/// A function's loops in program order, so each comes before those that it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loops(Vec<LoopInfo>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopInfo {
    pub construct: Value,
    pub parts: Loop,
    /// Its last instruction.
    pub end: Value,
    /// The construct of the loop around it.
    pub parent: Option<Value>,
    /// The number of loops around it.
    pub depth: usize,
    pub is_innermost: bool,
    /// The jumps and returns that leave it.
    pub exits: SmallVec<[Value; 2]>,
    pub inductions: SmallVec<[Induction; 2]>,
    pub test: Option<ExitTest>,
    /// How often the body runs if only `test` ends the loop.
    pub trip_count: TripCount,
}

/// How deep an expression is searched for what varies. Bounds and strides are shallow, and the
/// search may double with each level.
const MAX_INVARIANT_DEPTH: usize = 8;

impl LoopInfo {
    pub fn contains(&self, value: Value) -> bool {
        self.construct < value && value <= self.end
    }

    /// Whether it holds one of these values, which are in program order.
    pub fn contains_any(&self, values: &[Value]) -> bool {
        let first_after_start = values.partition_point(|&it| it <= self.construct);
        values.get(first_after_start).is_some_and(|&it| it <= self.end)
    }

    /// All that it holds, in program order.
    pub fn values(&self, function: &Function) -> impl Iterator<Item = Value> + use<> {
        function.values_between(self.construct, self.end)
    }

    pub fn size(&self) -> usize {
        querk_ir::index_of(self.end) - querk_ir::index_of(self.construct)
    }

    pub fn induction(&self, param: Value) -> Option<&Induction> {
        self.inductions.iter().find(|induction| induction.param == param)
    }

    /// Whether `value` is from outside, or is harmless arithmetic on such values.
    pub fn is_invariant(&self, function: &Function, value: Value) -> bool {
        self.is_invariant_within(function, value, MAX_INVARIANT_DEPTH)
    }

    fn is_invariant_within(&self, function: &Function, value: Value, depth: usize) -> bool {
        if !self.contains(value) || function.is_floating(value) {
            return true;
        }
        let is_invariant = |&arg: &Value| self.is_invariant_within(function, arg, depth - 1);
        let op = function.op(value);
        let is_safe_division = matches!(op, Op::Binary(..))
            && function.signed_constant(function.args(value)[1]).is_some_and(|by| by > 0);
        depth > 0
            && (op.is_speculatable() || is_safe_division)
            && function.args(value).iter().all(is_invariant)
    }
}

impl Loops {
    pub fn of(function: &Function, tree: &Tree) -> Loops {
        let mut loops: Vec<LoopInfo> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for (construct, &parts) in function.loops() {
            open.retain(|&outer| loops[outer].contains(construct));
            if let Some(&parent) = open.last() {
                loops[parent].is_innermost = false;
            }
            let leaves = |&value: &Value| match function.op(value) {
                Op::Jump(label) if label == parts.exit => true,
                op => op.is_terminator() && tree.escapes(function, value, construct),
            };
            let end = function.terminator(parts.continuing);
            let mut info = LoopInfo {
                construct,
                parts,
                end,
                parent: open.last().map(|&parent| loops[parent].construct),
                depth: open.len(),
                is_innermost: true,
                exits: function.values_between(construct, end).filter(leaves).collect(),
                inductions: SmallVec::new(),
                test: None,
                trip_count: TripCount::Unknown,
            };
            induction::analyse(function, tree, &mut info);
            open.push(loops.len());
            loops.push(info);
        }
        Loops(loops)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, LoopInfo> {
        self.0.iter()
    }

    /// The loop that `construct` is.
    pub fn get(&self, construct: Value) -> Option<&LoopInfo> {
        Some(&self.0[self.0.binary_search_by_key(&construct, |it| it.construct).ok()?])
    }

    /// The innermost loop that holds `value`.
    pub fn around(&self, value: Value) -> Option<&LoopInfo> {
        let before = self.0.partition_point(|it| it.construct < value);
        let latest = self.0[..before].last();
        std::iter::successors(latest, |it| self.get(it.parent?)).find(|it| it.contains(value))
    }

    /// The induction variable that `value` is, with its loop.
    pub fn induction(&self, value: Value) -> Option<(&LoopInfo, &Induction)> {
        let info = self.around(value)?;
        Some((info, info.induction(value)?))
    }
}

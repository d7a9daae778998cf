//! Finds the code that may run on stale values, since it can simply be run again.

use querk_analysis::Effect;
use querk_ir::{Op, Value};

use super::{FixedElement, RegisterPlanner};

/// A second copy of the code is made, and each check costs a comparison in every iteration.
const MAX_SIZE: usize = 256;
const MAX_CHECKS: usize = 48;

/// Straight code in the loop's body that holds all its stores, and all loads that are in doubt.
pub(super) struct Replay<'a> {
    pub(super) values: &'a [Value],
    /// Those of them that a stale load may make wrong.
    pub(super) tainted: Vec<Value>,
}

impl<'a> RegisterPlanner<'a, '_> {
    /// `None` if running on a stale value could do harm, or could go unnoticed.
    pub(super) fn replay(&self, cells: &[FixedElement], accesses: &[Value]) -> Option<Replay<'a>> {
        let function = self.cx.function;
        let suspects = || cells.iter().flat_map(|cell| &cell.suspects);
        let first = suspects().next()?;
        let is_control = |&value: &Value| {
            matches!(function.op(value), Op::Construct(_) | Op::Alloca { .. })
                || function.op(value).is_terminator()
        };
        let mut runs = function.list(self.info.parts.body).split(is_control);
        let values = runs.find(|run| run.contains(first)).filter(|run| run.len() <= MAX_SIZE)?;
        let is_updated =
            |value: &Value| cells.iter().any(|it| it.is_written && it.uses.contains(value));
        let mut stores = accesses.iter().filter(|&&it| self.effect(it) == Effect::Write);
        let can_be_undone = suspects().count() <= MAX_CHECKS
            && suspects().all(|load| values.contains(load))
            && stores.all(|store| values.contains(store) && is_updated(store))
            && cells.iter().all(|cell| cell.suspects.iter().all(|&it| self.can_tell(cell, it)));
        if !can_be_undone {
            return None;
        }
        let mut tainted = Vec::new();
        for &value in values.iter().filter(|&&it| self.effect(it) != Effect::Write) {
            let has_taint = function.args(value).iter().any(|arg| tainted.contains(arg));
            let takes_anything = match function.op(value) {
                Op::Binary(op, _) => op.is_float() || !op.is_division(),
                Op::Call(callee) => function.symbol(callee).is_library(),
                op => op.is_speculatable() || matches!(op, Op::Math(_)),
            };
            if has_taint && !takes_anything {
                return None;
            }
            if has_taint || is_updated(&value) || suspects().any(|&load| load == value) {
                tainted.push(value);
            }
        }
        Some(Replay { values, tainted })
    }
}

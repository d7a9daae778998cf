//! Where no input decides two accesses to local memory, one whole run shows whether they meet.
//!
//! That covers indices such as `id ^ stride`, which are beyond the solver.

use querk_analysis::{Flow, Lattice};
use querk_ir::{ConvertOp, Op, Space, Trace, Value, WorkItem};

use super::Pair;
use crate::slice::is_spin;
use crate::survey::Survey;
use crate::{Checked, Report};

/// Whether a value may differ from what a run of the first group computed for it.
#[derive(Clone, Copy, PartialEq)]
struct MayDiffer(bool);

impl Lattice for MayDiffer {
    const NONE: MayDiffer = MayDiffer(false);

    fn join(self, other: MayDiffer) -> MayDiffer {
        MayDiffer(self.0 || other.0)
    }
}

pub(super) struct Exhaustion<'a> {
    survey: &'a Survey<'a>,
    flow: Flow<MayDiffer>,
    /// The accesses that met another work-item's in the run.
    met: &'a [Trace],
}

impl<'a> Exhaustion<'a> {
    /// `None` unless the run went to its end, and every group passes the same barriers as it did,
    /// all of which the source asks for.
    pub(super) fn of(
        survey: &'a Survey<'a>,
        original: &Checked,
        report: &'a Report,
    ) -> Option<Self> {
        let (function, met) = (survey.function, report.met_in_whole_run.as_deref()?);
        let flow = Flow::solve(function, &survey.tree, |known: &Flow<MayDiffer>, value| {
            let operands = function.args(value).iter().map(|&arg| known.of_value(arg));
            operands.fold(MayDiffer(!is_reproduced(survey, value)), MayDiffer::join)
        });
        // The run had a size for the launch even if none was given. It also stops comparing
        // accesses after a loop that may be a lock.
        let asks_for_size = original.function.values().any(|(_, inst)| {
            matches!(inst.op, Op::WorkItem(WorkItem::GlobalSize | WorkItem::GroupCount))
        });
        let uses_guessed_size = asks_for_size && report.launch.is_global_assumed;
        let is_typical = !uses_guessed_size
            && !function.values().any(|(value, _)| is_spin(survey, value))
            && survey.barriers.iter().all(|&barrier| {
                matches!(function.op(barrier), Op::Barrier(fences) if !fences.is_incidental)
                    && !flow.of_control(barrier).0
            });
        is_typical.then_some(Exhaustion { survey, flow, met })
    }

    /// Whether the run shows that the two never meet.
    pub(super) fn clears(&self, pair: &Pair<'_>) -> bool {
        let Survey { function, memory, .. } = self.survey;
        let is_fixed = |value: Value| {
            !self.flow.of_control(value).0
                && memory.sites_of(value).all(|site| {
                    self.survey.is_watched(site)
                        && !self.flow.of_value(memory.sites[site].pointer).0
                })
        };
        pair.values().into_iter().all(is_fixed)
            && !pair.values().iter().all(|&value| self.met.contains(&function.trace(value)))
    }
}

/// Whether a run computes the instruction exactly, and needs nothing but its operands and the
/// local id to do so. A run only approximates floats.
fn is_reproduced(survey: &Survey<'_>, value: Value) -> bool {
    let (function, ty) = (survey.function, survey.function.ty(value));
    match function.op(value) {
        _ if ty.is_float()
            || function.args(value).iter().any(|&it| function.op(it) == Op::Undef) =>
        {
            false
        }
        Op::Param => ty.space() == Some(Space::Local),
        Op::WorkItem(fact) => fact == WorkItem::LocalId,
        Op::Load(_) => function.ty(function.args(value)[0]).space() == Some(Space::Constant),
        Op::Convert(op) => !matches!(op, ConvertOp::PtrToInt | ConvertOp::IntToPtr),
        Op::Binary(..) | Op::Compare(_) | Op::Math(_) | Op::Select => true,
        Op::Vector | Op::Extract(_) | Op::PtrAdd { .. } => true,
        _ => false,
    }
}

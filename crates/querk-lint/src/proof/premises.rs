//! What a proof takes for granted.

use querk_analysis::{FunctionFacts, Range, Ranges};
use querk_ir::{Function, Op, ParamKind, Space, Value, WorkItem};

use super::Prover;
use crate::Premise;
use crate::launch::CheckedLaunch;

/// Arithmetic that wraps even with arguments and launches this small is meant to wrap, so the proof
/// does not assume that it never does. They are small enough that a flat index into a volume fits.
const MODEST_ARGUMENT: i64 = 256;
const MODEST_GLOBAL_SIZE: [u32; 3] = [1 << 15, 1 << 8, 1 << 6];

/// The ranges that hold in the launch, and those that hold if its open sizes and its arguments are
/// modest. Neither says anything about the contents of memory.
pub(super) fn ranges(
    function: &Function,
    facts: &FunctionFacts,
    launch: &CheckedLaunch,
) -> [Ranges; 2] {
    [false, true].map(|is_modest| {
        let premise = |value: Value| match function.op(value) {
            Op::Param if is_modest && function.params().contains(&value) => {
                Some(Range { min: 0, max: MODEST_ARGUMENT })
            }
            Op::Extract(lane) if let Op::WorkItem(fact) = function.op(function.args(value)[0]) => {
                launch_range(launch, fact, lane.into(), is_modest)
            }
            _ => None,
        };
        Ranges::given(function, &facts.loops, Some(launch.local), &premise)
    })
}

fn launch_range(
    launch: &CheckedLaunch,
    fact: WorkItem,
    axis: usize,
    is_modest: bool,
) -> Option<Range> {
    let local = *launch.local.get(axis)?;
    let groups = match launch.has_any_groups_along(axis) {
        true => is_modest.then(|| MODEST_GLOBAL_SIZE[axis].div_ceil(local))?,
        false => launch.groups[axis],
    };
    let (groups, items) = (i64::from(groups), i64::from(groups) * i64::from(local));
    let (min, max) = match fact {
        WorkItem::GlobalId => (0, items - 1),
        WorkItem::GroupId => (0, groups - 1),
        WorkItem::GlobalSize => (1, items),
        WorkItem::GroupCount => (1, groups),
        _ => return None,
    };
    Some(Range { min, max })
}

pub(super) fn of(prover: &Prover<'_>) -> Vec<Premise> {
    let (original, objects) = (prover.original, &prover.survey.memory.objects);
    let images = original.kernel.params.iter().filter(|it| matches!(it.kind, ParamKind::Image(_)));
    // The host cannot pass a constant table of the program's, but HIP's can pass a variable.
    let buffers = objects.iter().filter(|it| it.is_input && it.space != Space::Private).count();
    let sees_offset = original.function.values().any(|(_, inst)| {
        matches!(inst.op, Op::WorkItem(WorkItem::GlobalId | WorkItem::GlobalOffset))
    });
    let may_wrap =
        prover.scop.assumes_no_wrap || (0..3).any(|axis| prover.launch.has_any_groups_along(axis));
    let premises = [
        (buffers + images.count() > 1, Premise::ArgumentsAreApart),
        (buffers > 1 && prover.survey.memory.has_pointer_fields(), Premise::FieldsAreApart),
        (sees_offset, Premise::NoGlobalOffset),
        (may_wrap, Premise::NoWrapAround),
    ];
    premises.into_iter().filter_map(|(is_needed, premise)| is_needed.then_some(premise)).collect()
}

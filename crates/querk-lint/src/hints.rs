//! Advice on speed that needs no run.

use querk_ir::{Op, Space, Value};
use rustc_hash::FxHashMap;

use crate::influence::Traits;
use crate::intervals::{Intervals, orders};
use crate::launch::CheckedLaunch;
use crate::objects::Site;
use crate::strides::Stride;
use crate::survey::Survey;
use crate::{Hint, Reach};

/// With this many bytes between neighbours, a GPU fetches a line of memory for each.
const MIN_WASTEFUL_STRIDE: u64 = 64;

pub(crate) fn of(survey: &Survey<'_>, launch: &CheckedLaunch) -> Vec<Hint> {
    let mut hints = uncoalesced(survey, launch);
    hints.extend(
        redundant_barriers(survey).map(|it| Hint::RedundantBarrier(survey.function.trace(it))),
    );
    let variables = survey.memory.objects.iter().filter(|object| object.space == Space::Local);
    let bytes: u64 = variables.filter_map(|object| object.size).map(u64::from).sum();
    hints.extend((bytes > 0).then_some(Hint::LocalMemory(bytes)));
    hints
}

/// One for each buffer.
fn uncoalesced(survey: &Survey<'_>, launch: &CheckedLaunch) -> Vec<Hint> {
    let memory = &survey.memory;
    let is_wasteful = |site: &&Site| {
        let is_run_by_few = survey.control(site.value).has(Traits::LOCAL)
            && !survey.control(site.value).has(Traits::GROUP);
        !is_run_by_few
            && match survey.strides.get(site.pointer, 0) {
                Stride::Fixed(bytes) => {
                    bytes.unsigned_abs() >= MIN_WASTEFUL_STRIDE.max(4 * u64::from(site.size))
                }
                stride => stride == Stride::Scaled,
            }
    };
    let buffers = (0..memory.classes.len())
        .filter(|&class| launch.local[0] > 1 && memory.lives_in(class, Space::Global))
        .filter(|&class| !memory.classes[class].is_image);
    let hints = buffers.filter_map(|class| {
        let site =
            memory.classes[class].sites.iter().map(|&site| survey.site(site)).find(is_wasteful)?;
        let stride = match survey.strides.get(site.pointer, 0) {
            Stride::Fixed(bytes) => Some(bytes),
            _ => None,
        };
        let owner = memory.owner(survey.function, memory.classes[class].objects[0]);
        Some(Hint::Uncoalesced { at: survey.function.trace(site.value), owner, stride })
    });
    hints.collect()
}

/// The kernel's own barriers where nothing since the last one conflicts with anything that may
/// follow. All of them can go at once.
fn redundant_barriers<'a>(survey: &'a Survey<'a>) -> impl Iterator<Item = Value> + 'a {
    let (function, memory) = (survey.function, &survey.memory);
    let is_plain = !survey.barriers.is_empty()
        && function.calls().all(|(call, _)| survey.reach(call) == Reach::Private)
        && memory.classes.iter().all(|class| !class.is_unknown)
        && memory.objects.iter().all(|object| !object.is_internal);
    let needs = [Space::Local, Space::Global]
        .map(|space| is_plain.then(|| BarrierNeeds::of(survey, space))?);
    survey.barriers.iter().copied().filter(move |&barrier| {
        // A barrier with no fence at all may be there for timing, and one inside a callee may be
        // needed by another caller.
        matches!(function.op(barrier), Op::Barrier(fences) if !fences.image && !fences.is_empty())
            && function.trace(barrier).len() == 1
            && needs.iter().all(|it| it.as_ref().is_some_and(|it| !it.include(survey, barrier)))
    })
}

/// Which barriers stand between two conflicting accesses to one kind of memory.
struct BarrierNeeds {
    space: Space,
    intervals: Intervals,
    /// For each start of an interval, the last access in the kernel that conflicts with an access
    /// in the interval.
    last_conflicts: FxHashMap<Option<Value>, Option<Value>>,
}

impl BarrierNeeds {
    fn of(survey: &Survey<'_>, space: Space) -> Option<BarrierNeeds> {
        let (memory, intervals) = (&survey.memory, Intervals::of(survey, space)?);
        let sites = memory.sites.iter().filter(|site| memory.lives_in(site.class, space));
        // All buffers count as one, since following the advice must not break a kernel whose
        // arguments overlap.
        let pool = |site: &Site| if space == Space::Global { 0 } else { site.class };
        let mut last_accesses = vec![None; memory.classes.len()];
        let mut last_writes = last_accesses.clone();
        for site in sites.clone() {
            last_accesses[pool(site)] = Some(site.value);
            if site.kind.writes() {
                last_writes[pool(site)] = Some(site.value);
            }
        }
        let mut last_conflicts = FxHashMap::default();
        for site in sites {
            let conflicting = if site.kind.writes() { &last_accesses } else { &last_writes };
            for start in intervals.starts(site.value) {
                let last = last_conflicts.entry(start).or_insert(None);
                *last = conflicting[pool(site)].max(*last);
            }
        }
        Some(BarrierNeeds { space, intervals, last_conflicts })
    }

    fn include(&self, survey: &Survey<'_>, barrier: Value) -> bool {
        // In a loop, an access that stands before the barrier also runs after it.
        let outermost_loop =
            survey.tree.ancestors(barrier).filter(|&it| survey.loops.get(it).is_some()).last();
        let may_follow = |access: Value| access > outermost_loop.unwrap_or(barrier);
        let mut conflicts =
            self.intervals.starts(barrier).filter_map(|it| *self.last_conflicts.get(&it)?);
        orders(survey, barrier, self.space) && conflicts.any(may_follow)
    }
}

//! Advice on speed that needs no run.

use querk_ir::{Op, Space, Value};

use crate::influence::Traits;
use crate::intervals::{Intervals, orders};
use crate::launch::Launch;
use crate::objects::Site;
use crate::strides::Stride;
use crate::survey::Survey;
use crate::{Hint, Reach};

/// With this many bytes between neighbours, a GPU fetches a line of memory for each.
const MIN_WASTEFUL_STRIDE: u64 = 64;

pub(crate) fn of(survey: &Survey<'_>, launch: &Launch) -> Vec<Hint> {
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
fn uncoalesced(survey: &Survey<'_>, launch: &Launch) -> Vec<Hint> {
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
        .filter(|&class| launch.local[0] > 1 && memory.lives_in(class, Space::Global));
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
    let intervals = [Space::Local, Space::Global]
        .map(|space| Some((space, is_plain.then(|| Intervals::of(survey, space))??)));
    survey.barriers.iter().copied().filter(move |&barrier| {
        let orders_nothing = |known: &Option<(Space, Intervals)>| {
            known.as_ref().is_some_and(|(space, it)| {
                !orders(survey, barrier, *space) || !separates(survey, it, barrier, *space)
            })
        };
        // One without the fence that it needs is a race, and one without any may be for timing.
        matches!(function.op(barrier), Op::Barrier(fences) if !fences.image && !fences.is_empty())
            && function.trace(barrier).len() == 1
            && intervals.iter().all(orders_nothing)
    })
}

fn separates(survey: &Survey<'_>, intervals: &Intervals, barrier: Value, space: Space) -> bool {
    let memory = &survey.memory;
    let outermost_loop =
        survey.tree.ancestors(barrier).filter(|&it| survey.loops.get(it).is_some()).last();
    let may_follow = |site: &Site| site.value > outermost_loop.unwrap_or(barrier);
    let may_precede = |site: &Site| intervals.may_meet(site.value, barrier);
    // Arguments may alias here, since following the advice must not break a kernel.
    let may_share = |a: &Site, b: &Site| a.class == b.class || space == Space::Global;
    let sites = || memory.sites.iter().filter(|site| memory.lives_in(site.class, space));
    let is_ordered = |a: &Site, b: &Site| may_share(a, b) && (a.kind.writes() || b.kind.writes());
    sites().filter(|it| may_precede(it)).any(|a| sites().any(|b| may_follow(b) && is_ordered(a, b)))
}

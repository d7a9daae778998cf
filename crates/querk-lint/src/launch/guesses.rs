//! Guesses the size of a work-group from the arrays and constants that a kernel uses with its ids.

use querk_ir::{MathOp, Op, Space, WorkItem};

use super::ids::{Ids, lane_of};
use super::{CheckedLaunch, volume};
use crate::influence::Traits;
use crate::strides::Stride;
use crate::survey::Survey;

/// Hardly any host launches smaller groups, so a kernel that is right only for those is at fault.
const MIN_GUESSED_GROUP: u32 = 8;
/// The largest group that most GPUs allow.
pub(super) const MAX_GUESSED_GROUP: u32 = 1024;
/// The first guess is no larger. Nearly all devices allow this size, and a run's time grows with
/// it.
pub(super) const MAX_PREFERRED_GROUP: u32 = 256;
/// Each guess takes at least one run, and a kernel has fuel for about this many.
const MAX_GUESSES: usize = 9;

/// The likeliest first.
pub(super) fn guesses(survey: &Survey<'_>, ids: &Ids, bound: Option<u32>) -> Vec<[u32; 3]> {
    let used: Vec<usize> = (0..3).filter(|&at| ids.has_items_along(at)).collect();
    let shaped = |size_along: &dyn Fn(usize) -> u32| {
        std::array::from_fn(|at| if used.contains(&at) { size_along(at).max(1) } else { 1 })
    };
    // The size of a group cannot matter to such a kernel, so small ones keep the runs short.
    if !ids.knows_groups {
        let sides: &[[u32; 3]] = if used.len() > 1 {
            &[[4; 3], [2; 3], [4, 2, 2], [2, 4, 2]]
        } else {
            &[[32; 3], [4; 3]]
        };
        return sides.iter().map(|sides| shaped(&|at| sides[at])).collect();
    }
    // A group of 64 work-items, whether it has one, two or three dimensions.
    let usual = [1, 64, 8, 4][used.len()];
    let clues: [Clues; 3] = std::array::from_fn(|at| Clues::of(survey, at));
    let preferred = MAX_PREFERRED_GROUP.min(bound.unwrap_or(u32::MAX));
    let most = if used.len() > 1 { 32 } else { preferred };
    let mut first = shaped(&|at| clues[at].likeliest(usual).min(most));
    while volume(first) > preferred {
        let longest = (0..3).max_by_key(|&at| first[at]).expect("there are three");
        first[longest] /= 2;
    }
    let mut guesses = vec![first, shaped(&|at| clues[at].likeliest(usual))];
    let other_clues = |nth: usize| shaped(&|at| clues[at].nth(nth).unwrap_or(first[at]));
    guesses.extend([other_clues(0), shaped(&|at| first[at] / 2), other_clues(1)]);
    if used.len() > 1 {
        guesses.insert(1, shaped(&|_| used.iter().map(|&at| first[at]).min().unwrap_or(1)));
        // An array may have a further dimension, such as two tiles, that makes it seem to have more rows.
        guesses.insert(2, shaped(&|at| if at == 0 { first[at] } else { first[at] / 2 }));
        guesses.push(shaped(&|at| if at == 0 { first[at] * 2 } else { first[at] / 2 }));
    }
    // A block is often exactly as large as its bound.
    if let (Some(bound), 1) = (bound, used.len()) {
        guesses.insert(1, shaped(&|_| bound));
    }
    guesses.extend([shaped(&|_| usual), shaped(&|at| first[at] / 4), shaped(&|at| first[at] * 2)]);
    let largest = MAX_GUESSED_GROUP.min(bound.unwrap_or(u32::MAX));
    let mut kept = Vec::new();
    for size in guesses {
        let is_plausible = (MIN_GUESSED_GROUP..=largest).contains(&volume(size));
        if kept.is_empty() || is_plausible && !kept.contains(&size) && kept.len() < MAX_GUESSES {
            kept.push(size);
        }
    }
    kept
}

/// Whether a group is exactly as long as an array that its ids index.
pub(crate) fn fits_an_array(survey: &Survey<'_>, launch: &CheckedLaunch) -> bool {
    (0..3).any(|at| {
        let clues = Clues::of(survey, at);
        clues.limits.iter().chain(&clues.guarded).any(|&size| size == launch.local[at])
    })
}

/// What the code says of a group's size along one dimension.
#[derive(Default)]
struct Clues {
    /// For each array that every work-item indexes by its id, the largest group that fits it.
    limits: Vec<u32>,
    /// The same, where only some work-items do.
    guarded: Vec<u32>,
    /// The `guarded` sizes, and the constants that the id or the size is compared with.
    mentions: Vec<u32>,
}

impl Clues {
    fn of(survey: &Survey<'_>, dimension: usize) -> Clues {
        let mut clues = Clues::default();
        for site in &survey.memory.sites {
            let stride = |at: usize| match survey.strides.get(site.pointer, at) {
                Stride::Fixed(bytes) => {
                    u32::try_from(bytes.unsigned_abs()).ok().filter(|&it| it > 0)
                }
                _ => None,
            };
            let Some(step) = stride(dimension) else { continue };
            let class = &survey.memory.classes[site.class];
            let row = (0..3).filter_map(stride).filter(|&other| other > step).min();
            let room = row.or(class.least_size).filter(|_| !class.spaces.contains(&Space::Global));
            let Some(room) = room else { continue };
            let is_guarded = survey.control(site.value).has(Traits::local(dimension))
                && !survey.control(site.value).has(Traits::GROUP);
            let list = if is_guarded { &mut clues.guarded } else { &mut clues.limits };
            list.push(room / step);
        }
        clues.mentions.clone_from(&clues.guarded);
        let function = survey.function;
        for (value, inst) in function.values() {
            // In `y * 4 + x`, the row is four work-items long.
            if let [Stride::Fixed(1), Stride::Fixed(row @ 2..=1024)] =
                [0, 1].map(|at| survey.strides.get(value, at))
                && dimension == 0
                && !survey.influences.of_value(value).has(Traits::GROUP)
            {
                clues.limits.push(row as u32);
            }
            let (Op::Compare(_) | Op::Math(MathOp::SMin | MathOp::UMin), &[a, b]) =
                (inst.op, function.args(value))
            else {
                continue;
            };
            for (own, limit) in [(a, b), (b, a)] {
                let is_about_size = survey.strides.get(own, dimension) == Stride::Fixed(1)
                    && !survey.influences.of_value(own).has(Traits::GROUP)
                    || lane_of(function, own) == Some((WorkItem::LocalSize, dimension));
                let limit =
                    function.constant(limit).filter(|it| is_about_size && (4..=1024).contains(it));
                clues.mentions.extend(limit.map(|limit| (limit as u32).next_power_of_two()));
            }
        }
        for list in [&mut clues.limits, &mut clues.mentions] {
            list.retain(|&size| size > 1);
            list.sort_unstable();
            list.dedup();
        }
        clues
    }

    fn likeliest(&self, usual: u32) -> u32 {
        let size = self.limits.first().copied();
        1 << size.unwrap_or(usual.max(self.mentions.last().copied().unwrap_or(0))).ilog2()
    }

    /// The exact extents first, then the constants from the largest down.
    fn nth(&self, nth: usize) -> Option<u32> {
        self.limits.iter().take(1).chain(self.mentions.iter().rev()).nth(nth).copied()
    }
}

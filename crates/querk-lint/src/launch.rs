//! The launch that a kernel is checked for: the one that is given, or those that its author may
//! have meant.

use querk_ir::{AtomicScope, BinaryOp, Function, ImageOp, MathOp, Op, Space, Value, WorkItem};

use crate::influence::Traits;
use crate::strides::Stride;
use crate::survey::Survey;

/// No device has larger groups than this.
const MAX_GROUP: u32 = 4096;
/// Hardly any host launches smaller groups, so a kernel that is right only for those is at fault.
const MIN_GUESSED_GROUP: u32 = 8;
/// The largest group that most GPUs allow.
const MAX_GUESSED_GROUP: u32 = 1024;
/// The first guess is no larger. Nearly all devices allow this size, and a run's time grows with
/// it.
const MAX_PREFERRED_GROUP: u32 = 256;
/// Enough for the largest group that most GPUs allow.
const MAX_EFFORT: u32 = MAX_GUESSED_GROUP / MAX_PREFERRED_GROUP;
/// Each guess takes at least one run, and a kernel has fuel for about this many.
const MAX_GUESSES: usize = 9;
/// Beyond the first groups and the last, more are run until they hold this many work-items.
const SAMPLED_ITEMS: u32 = 256;

/// What the user or the host has said. A size has a 1 in each dimension that is not used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct GivenLaunch {
    pub global: Option<[u32; 3]>,
    pub local: Option<[u32; 3]>,
    /// The most work-items that a guessed group may have.
    pub max_group_size: Option<u32>,
    /// One for each parameter, or none.
    pub arguments: Vec<Argument>,
}

/// What is known of one argument. It is ignored if it does not suit its parameter's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Unknown,
    Integer(u64),
    /// A pointer to the start of this many bytes.
    Whole(u64),
    /// A pointer with this many bytes ahead of it, and perhaps more behind.
    Tail(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CheckedLaunch {
    pub local: [u32; 3],
    pub groups: [u32; 3],
    pub is_local_assumed: bool,
    pub is_global_assumed: bool,
    /// The given launch ends in a smaller group, which is checked here as a full one.
    pub has_short_group: bool,
    /// The kernel uses local memory, a barrier, or an id, a size or an atomic of its group.
    pub knows_groups: bool,
}

impl CheckedLaunch {
    pub fn global(&self) -> [u32; 3] {
        std::array::from_fn(|at| self.local[at].saturating_mul(self.groups[at]))
    }

    pub fn dimensions(&self) -> usize {
        self.global().iter().rposition(|&size| size > 1).unwrap_or(0) + 1
    }

    pub fn global_id(&self, group: [u32; 3], local: [u32; 3]) -> [u32; 3] {
        std::array::from_fn(|at| group[at].wrapping_mul(self.local[at]).wrapping_add(local[at]))
    }

    /// Whether the launch stands for those with any number of groups in this dimension.
    pub fn has_any_groups_along(&self, dimension: usize) -> bool {
        self.is_global_assumed && self.groups[dimension] > 1
    }

    /// Whether a run has the very ids that the host gives, for which it has sized its buffers.
    pub(crate) fn is_exact(&self) -> bool {
        !(self.is_global_assumed
            || self.has_short_group
            || self.is_local_assumed && self.knows_groups)
    }

    pub(crate) fn can_be_run(&self) -> bool {
        self.group_size() <= MAX_GROUP
    }

    /// How many times the usual fuel its runs get. A step is for one work-item, so a large group
    /// would otherwise not get as far.
    pub(crate) fn effort(&self) -> usize {
        (self.group_size() / MAX_PREFERRED_GROUP).clamp(1, MAX_EFFORT) as usize
    }

    pub(crate) fn group_size(&self) -> u32 {
        volume(self.local)
    }

    pub(crate) fn local_id(&self, lane: u16) -> [u32; 3] {
        coordinates(lane.into(), self.local)
    }

    pub(crate) fn group_count(&self) -> u32 {
        volume(self.groups)
    }

    /// The first group, its neighbours, the last, and then as many as are cheap.
    pub(crate) fn sampled_groups(&self) -> Vec<[u32; 3]> {
        let last = self.groups.map(|count| count - 1);
        let neighbours = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]].into_iter();
        let neighbours = neighbours.filter(|id| (0..3).all(|at| id[at] <= last[at]));
        let cheap = (SAMPLED_ITEMS / self.group_size()).min(self.group_count()).min(16);
        let others = (0..cheap).map(|number| coordinates(number, self.groups));
        let mut sampled = Vec::new();
        for id in neighbours.chain([last]).chain(others) {
            if !sampled.contains(&id) {
                sampled.push(id);
            }
        }
        sampled
    }
}

fn volume(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}

fn coordinates(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [number % width, number / width % height, number / width / height]
}

/// The likeliest first. There are several only if a size is not given.
pub(crate) fn candidates(survey: &Survey<'_>, sizes: &GivenLaunch) -> Vec<CheckedLaunch> {
    let ids = Ids::of(survey);
    let given = survey.checked.kernel.required_size.or(sizes.local);
    let locals =
        given.map_or_else(|| guesses(survey, &ids, sizes.max_group_size), |size| vec![size]);
    let likeliest = locals[0];
    let mut launches = Vec::new();
    for mut local in locals {
        local = local.map(|size| size.max(1));
        if let (None, Some(global)) = (given, sizes.global) {
            let divisor = |at: usize| (1..=local[at]).rfind(|it| global[at].is_multiple_of(*it));
            local = std::array::from_fn(|at| divisor(at).unwrap_or(1));
        }
        let groups = std::array::from_fn(|at| match sizes.global {
            Some(global) => global[at].div_ceil(local[at]).max(1),
            None if !ids.has_groups_along(at) => 1,
            // Keep the launch as large for a smaller guess. Otherwise shrinking the groups would hide
            // a local array that is indexed by the global id.
            None if ids.knows_groups => (2 * likeliest[at] / local[at]).max(2),
            None => 2,
        });
        let launch = CheckedLaunch {
            local,
            groups,
            is_local_assumed: given.is_none(),
            is_global_assumed: sizes.global.is_none(),
            has_short_group: (sizes.global)
                .is_some_and(|global| (0..3).any(|at| !global[at].is_multiple_of(local[at]))),
            knows_groups: ids.knows_groups,
        };
        if !launches.contains(&launch) {
            launches.push(launch);
        }
    }
    // One group may be meant to span a whole row, or a whole column.
    let first = launches[0];
    let is_wide = |&at: &usize| first.groups[at] > 1;
    let minds_groups = first.knows_groups || survey.checked.kernel.required_size.is_some();
    if first.is_global_assumed && minds_groups && (0..3).filter(is_wide).count() > 1 {
        for at in (0..3).filter(is_wide).filter(|&at| first.local[at] == first.group_size()) {
            launches.insert(1, first);
            launches[1].groups[at] = 1;
        }
    }
    launches
}

/// Whether a group is exactly as long as an array that its ids index.
pub(crate) fn fits_an_array(survey: &Survey<'_>, launch: &CheckedLaunch) -> bool {
    (0..3).any(|at| {
        let clues = Clues::of(survey, at);
        clues.limits.iter().chain(&clues.guarded).any(|&size| size == launch.local[at])
    })
}

/// The dimensions in which a kernel asks for each id.
#[derive(Default)]
struct Ids {
    global: [bool; 3],
    local: [bool; 3],
    group: [bool; 3],
    /// See [`CheckedLaunch::knows_groups`].
    knows_groups: bool,
    /// As `knows_groups`, but an atomic of work-group scope does not count. That alone does not
    /// show that the kernel is written for a single group.
    shares_in_group: bool,
}

impl Ids {
    fn of(survey: &Survey<'_>) -> Ids {
        let function = survey.function;
        let has_local_memory = survey.memory.objects.iter().any(|it| it.space == Space::Local);
        let shares_in_group = has_local_memory || !survey.barriers.is_empty();
        let mut ids = Ids { shares_in_group, ..Ids::default() };
        // An id that is only stored does not call for a further dimension.
        let accesses = (0..survey.memory.sites.len()).map(|site| survey.influence(site).traits);
        let barriers = survey.barriers.iter().map(|&it| survey.control(it).traits);
        let texels =
            function.values().filter(|(_, it)| matches!(it.op, Op::Image(ImageOp::Write(_))));
        let texels =
            texels.map(|(write, _)| survey.influences.of_value(function.args(write)[1]).traits);
        let deciding: Traits = accesses.chain(barriers).chain(texels).collect();
        for (user, inst) in function.values() {
            use WorkItem::{EnqueuedLocalSize, GroupId, LocalId, LocalSize};
            ids.shares_in_group |=
                matches!(inst.op, Op::WorkItem(LocalId | GroupId | LocalSize | EnqueuedLocalSize));
            ids.knows_groups |=
                ids.shares_in_group || matches!(inst.op, Op::Atomic(_, AtomicScope::WorkGroup));
            for &arg in function.args(user) {
                let (fact, dimension) = match (lane_of(function, arg), function.op(arg)) {
                    (Some(lane), _) if !linearises(function, user, lane) => lane,
                    (_, Op::WorkItem(fact)) if !matches!(inst.op, Op::Extract(_)) => (fact, 0),
                    _ => continue,
                };
                match fact {
                    _ if dimension > 0
                        && !deciding
                            .intersects(Traits::local(dimension) | Traits::group(dimension)) => {}
                    WorkItem::GlobalId => ids.global[dimension] = true,
                    WorkItem::LocalId => ids.local[dimension] = true,
                    WorkItem::GroupId => ids.group[dimension] = true,
                    _ => {}
                }
            }
        }
        ids
    }

    fn has_local_ids(&self) -> bool {
        self.local.contains(&true)
    }

    /// A kernel that has barriers or local memory, yet uses only global ids, must be meant for a
    /// launch of one group, where the global id is the local one.
    fn is_for_one_group(&self) -> bool {
        self.shares_in_group && !self.has_local_ids() && !self.group.contains(&true)
    }

    fn has_groups_along(&self, dimension: usize) -> bool {
        (self.global[dimension] || self.group[dimension]) && !self.is_for_one_group()
    }

    fn has_items_along(&self, dimension: usize) -> bool {
        let is_by_group = self.has_local_ids() || self.group[dimension];
        self.local[dimension] || self.global[dimension] && !is_by_group
    }
}

fn lane_of(function: &Function, value: Value) -> Option<(WorkItem, usize)> {
    let Op::Extract(lane) = function.op(value) else { return None };
    let Op::WorkItem(fact) = function.op(function.args(value)[0]) else { return None };
    Some((fact, lane.into()))
}

/// Whether `user` is part of `(z * height + y) * width + x`. Libraries compute that linear id in
/// kernels of any shape, so it does not show that the group has three dimensions.
fn linearises(function: &Function, user: Value, (fact, dimension): (WorkItem, usize)) -> bool {
    let is_plane = |value: Value| {
        let has = |lane| function.args(value).iter().any(|&it| lane_of(function, it) == Some(lane));
        matches!(function.op(value), Op::Binary(BinaryOp::Mul, _))
            && has((WorkItem::LocalId, 2))
            && has((WorkItem::LocalSize, 1))
    };
    let has_operand = |value: Value, test: &dyn Fn(Value) -> bool| {
        function.args(value).iter().any(|&it| test(it))
    };
    match (fact, dimension) {
        (WorkItem::LocalId, 0) => {
            has_operand(user, &|rows| has_operand(rows, &|row| has_operand(row, &is_plane)))
        }
        (WorkItem::LocalId, 2) => is_plane(user),
        (WorkItem::LocalId, 1) => has_operand(user, &is_plane),
        _ => false,
    }
}

fn guesses(survey: &Survey<'_>, ids: &Ids, bound: Option<u32>) -> Vec<[u32; 3]> {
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

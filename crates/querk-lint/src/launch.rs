//! The launch that a kernel is checked for: the one that is given, or those that its author may
//! have meant.

mod guesses;
mod ids;

pub(crate) use self::guesses::fits_an_array;
use self::guesses::{MAX_GUESSED_GROUP, MAX_PREFERRED_GROUP, guesses};
use self::ids::Ids;
use crate::survey::Survey;

/// No device has larger groups than this.
const MAX_GROUP: u32 = 4096;
/// Enough for the largest group that most GPUs allow.
const MAX_EFFORT: u32 = MAX_GUESSED_GROUP / MAX_PREFERRED_GROUP;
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

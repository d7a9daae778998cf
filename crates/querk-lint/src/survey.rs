//! All that is known of a kernel before it runs.

use querk_analysis::{Lattice, Loops, Tree, fixed_place};
use querk_ir::{Function, Op, Space, Value};

use crate::influence::{Influence, Influences, Traits};
use crate::objects::{KernelMemory, Site};
use crate::strides::Strides;
use crate::{Argument, Checked, Reach, TouchKind};

/// How many operations may lie between a load and the store that updates it. That is enough for
/// `a[i] = (a[i] * x + y) / z`, and the search doubles with each further one.
const MAX_UPDATE_DEPTH: usize = 4;

pub(crate) struct Survey<'a> {
    pub(crate) checked: &'a Checked,
    pub(crate) function: &'a Function,
    pub(crate) tree: Tree,
    pub(crate) loops: Loops,
    pub(crate) memory: KernelMemory,
    pub(crate) influences: Influences,
    pub(crate) strides: Strides,
    /// In program order.
    pub(crate) barriers: Vec<Value>,
    /// A barrier has a fence for global memory, which shows that the author means the work-items of
    /// a group to share some.
    pub(crate) orders_global_memory: bool,
    pub(crate) has_sub_group_barriers: bool,
    /// For each site: it is the load or the store of an update such as `a[i] += x`.
    pub(crate) is_update: Vec<bool>,
}

impl<'a> Survey<'a> {
    pub(crate) fn of(checked: &'a Checked, arguments: &[Argument]) -> Survey<'a> {
        let function = &checked.function;
        let tree = Tree::of(function);
        let loops = Loops::of(function, &tree);
        let memory = KernelMemory::of(checked, &tree, arguments);
        let is_barrier = |&value: &Value| matches!(function.op(value), Op::Barrier(_));
        let barriers: Vec<Value> =
            function.values().map(|(value, _)| value).filter(is_barrier).collect();
        Survey {
            checked,
            function,
            influences: Influences::of(function, &tree, &loops, &memory, &barriers, arguments),
            strides: Strides::of(function, &tree),
            orders_global_memory: barriers
                .iter()
                .any(|&it| matches!(function.op(it), Op::Barrier(fences) if fences.global)),
            barriers,
            has_sub_group_barriers: function
                .values()
                .any(|(_, it)| matches!(it.op, Op::SubGroupBarrier(_))),
            is_update: updates(function, &memory),
            tree,
            loops,
            memory,
        }
    }

    pub(crate) fn site(&self, site: usize) -> &Site {
        &self.memory.sites[site]
    }

    pub(crate) fn address(&self, site: usize) -> Influence {
        self.influences.of_value(self.site(site).pointer)
    }

    pub(crate) fn control(&self, value: Value) -> Influence {
        self.influences.flow.of_control(value)
    }

    /// What decides whether a site runs, and where it goes.
    pub(crate) fn influence(&self, site: usize) -> Influence {
        self.address(site).join(self.control(self.site(site).value))
    }

    /// What decides the way through a construct.
    pub(crate) fn choice(&self, construct: Value) -> Influence {
        match self.function.args(construct) {
            &[selector] => self.influences.of_value(selector),
            _ => self.influences.flow.of_trips(construct),
        }
    }

    /// What a call can do, since it was not inlined.
    pub(crate) fn reach(&self, value: Value) -> Reach {
        match self.function.op(value) {
            Op::Call(callee) => self.checked.callees[self.function.symbol(callee)],
            _ => Reach::Private,
        }
    }

    pub(crate) fn can_follow(&self, site: usize) -> bool {
        !self.influence(site).has(Traits::UNKNOWN)
            && !self.memory.classes[self.site(site).class].is_unknown
    }

    /// Whether a run could show a fault at the site.
    pub(crate) fn is_watched(&self, site: usize) -> bool {
        let (class, has_data) = (self.site(site).class, self.address(site).has(Traits::DATA));
        // An access that depends on an atomic is left out. The atomic may be what tells a work-item
        // that the others have finished, and a run does not model that order.
        let is_contested = self.memory.classes[class].is_written
            && self.memory.lives_in(class, Space::Global)
            && !self.influence(site).has(Traits::ATOMIC);
        let is_of_interest = self.memory.lives_in(class, Space::Local)
            || is_contested && (!has_data || self.is_update[site] || self.orders_global_memory)
            || !has_data && self.may_leave_bounds(site)
            || self.is_held_to_given_size(site);
        is_of_interest && self.can_follow(site)
    }

    /// Whether the site is compared with the size that the host gave its memory. The host chose that
    /// size for its own input, so nothing that a run makes up may decide the access.
    pub(crate) fn is_held_to_given_size(&self, site: usize) -> bool {
        let influence = self.influence(site);
        self.memory.classes[self.site(site).class].has_given_size
            && influence.all_inputs() == 0
            && !influence.has(Traits::DATA)
    }

    fn may_leave_bounds(&self, site: usize) -> bool {
        let Site { pointer, size, class, .. } = *self.site(site);
        let is_inside = |(base, offset): (Value, i64)| {
            let extent = self.memory.objects[self.memory.based_at(base)?].size?;
            Some((0..=i64::from(extent) - i64::from(size)).contains(&offset))
        };
        self.memory.classes[class].has_bounds
            && fixed_place(self.function, pointer).and_then(is_inside) != Some(true)
    }
}

fn updates(function: &Function, memory: &KernelMemory) -> Vec<bool> {
    let mut is_update = vec![false; memory.sites.len()];
    for (at, site) in memory.sites.iter().enumerate().filter(|(_, it)| it.kind == TouchKind::Write)
    {
        let (Op::Store(_), &[_, stored]) = (function.op(site.value), function.args(site.value))
        else {
            continue;
        };
        if function.ty(site.pointer).space() != Some(Space::Private)
            && let Some(load) = load_behind(function, stored, site.pointer, MAX_UPDATE_DEPTH)
        {
            is_update[at] = true;
            is_update[memory.sites_of(load)].fill(true);
        }
    }
    is_update
}

/// The load from `pointer` that `value` is computed from.
fn load_behind(function: &Function, value: Value, pointer: Value, depth: usize) -> Option<Value> {
    let args = function.args(value);
    match function.op(value) {
        Op::Load(_) => (args[0] == pointer).then_some(value),
        _ if depth == 0 => None,
        _ => args.iter().find_map(|&arg| load_behind(function, arg, pointer, depth - 1)),
    }
}

//! All that is known of a kernel before it runs.

use std::ops::Range;

use querk_analysis::{Lattice, LoopInfo, Loops, Tree, fixed_place};
use querk_ir::{Function, Op, Space, Value};

use crate::influence::{Influence, Influences, InputSet, Traits};
use crate::objects::{KernelMemory, Site};
use crate::strides::Strides;
use crate::{Argument, Checked, Reach, TouchKind};

/// How many operations may lie between a load and the store that updates it. That is enough for
/// `a[i] = (a[i] * x + y) / z`, and the search doubles with each further one.
const MAX_UPDATE_DEPTH: usize = 4;

/// Where the kernel does not settle the size of its sub-groups, they are taken to be as wide as
/// AMD's, so that code for those is not blamed.
const WIDE_SUB_GROUP: u32 = 64;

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
    /// It has a barrier or an asynchronous copy, which all of a group must reach.
    pub(crate) must_stay_together: bool,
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
            influences: Influences::of(checked, &tree, &loops, &memory, &barriers, arguments),
            strides: Strides::of(function, &tree),
            orders_global_memory: barriers
                .iter()
                .any(|&it| matches!(function.op(it), Op::Barrier(fences) if fences.global)),
            must_stay_together: !barriers.is_empty() || memory.sites.iter().any(|it| it.is_async),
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

    pub(crate) fn sub_group_size(&self) -> u32 {
        self.checked.sub_group_size.unwrap_or(WIDE_SUB_GROUP)
    }

    pub(crate) fn site(&self, site: usize) -> &Site {
        &self.memory.sites[site]
    }

    pub(crate) fn sites_within(&self, info: &LoopInfo) -> Range<usize> {
        self.memory.sites_of(info.construct).start..self.memory.sites_of(info.end).start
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
            || self.is_held_to_given_size(site)
            || self.is_held_not_to_be_null(site)
            || self.is_at_ticket(site);
        is_of_interest && self.can_follow(site)
    }

    /// Whether the site is compared with the size that the host gave its memory. The host chose that
    /// size for its own input, so nothing that a run makes up may decide the access.
    pub(crate) fn is_held_to_given_size(&self, site: usize) -> bool {
        self.memory.classes[self.site(site).class].has_given_size
            && self.influence(site).is_settled()
    }

    /// Whether a null pointer is a fault at the site. It is none where an input could avoid it.
    pub(crate) fn is_held_not_to_be_null(&self, site: usize) -> bool {
        self.memory.classes[self.site(site).class].has_null && self.influence(site).is_settled()
    }

    /// Whether it is a store whose index comes from a counter alone, as in `out[atomic_inc(n)] = x`.
    /// A run starts each counter at zero, whereas a host may start several far apart. So the kernel
    /// must have just one.
    pub(crate) fn is_at_ticket(&self, site: usize) -> bool {
        let (facts, address) = (self.site(site), self.address(site));
        let has_one_counter = || {
            let mut atomics = self.memory.sites.iter().filter(|it| it.kind.is_atomic());
            atomics.next().is_some_and(|it| self.influences.of_value(it.pointer) == Influence::NONE)
                && atomics.next().is_none()
        };
        facts.kind == TouchKind::Write
            && address.has(Traits::ATOMIC)
            && address.all_inputs() == 0
            && self.control(facts.value).is_settled()
            && self.memory.lives_in(facts.class, Space::Global)
            && has_one_counter()
    }

    /// The sites of updates whose index comes from data, as in `bins[in[id]] += 1`.
    pub(crate) fn updates_by_data(&self) -> impl Iterator<Item = usize> {
        (0..self.memory.sites.len()).filter(|&site| {
            self.is_update[site]
                && self.address(site).has(Traits::INDIRECT)
                && self.is_watched(site)
        })
    }

    /// Whether the second site stores what the first has loaded from the same place, unchanged.
    pub(crate) fn writes_back(&self, [load, store]: [usize; 2]) -> bool {
        let [load, store] = [load, store].map(|site| self.site(site));
        (load.kind, store.kind) == (TouchKind::Read, TouchKind::Write)
            && self.function.args(store.value) == [load.pointer, load.value]
    }

    /// If the site stores what was read at a distance in the same memory, as in `a[i] = a[i + k]`,
    /// the read and the one input that is that distance. No input guards either access.
    pub(crate) fn shifted_read(&self, store: usize) -> Option<(usize, InputSet)> {
        let Site { value, class, .. } = *self.site(store);
        let (Op::Store(_), &[_, stored]) = (self.function.op(value), self.function.args(value))
        else {
            return None;
        };
        (self.influence(store).is_settled() && self.address(store).has(Traits::LOCAL))
            .then_some(())?;
        let is_shifted = |pointer: Value| {
            let address = self.influences.of_value(pointer);
            self.memory.class_of(pointer) == Some(class)
                && address.traits == self.address(store).traits
                && (address.inputs.count_ones(), address.extents) == (1, 0)
        };
        let load = load_behind(self.function, stored, &is_shifted, MAX_UPDATE_DEPTH)?;
        let read = self.memory.sites_of(load).next()?;
        Some((read, self.address(read).inputs))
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
            && let Some(load) =
                load_behind(function, stored, &|it| it == site.pointer, MAX_UPDATE_DEPTH)
        {
            is_update[at] = true;
            is_update[memory.sites_of(load)].fill(true);
        }
    }
    is_update
}

/// A load from a wanted pointer that `value` is computed from.
fn load_behind(
    function: &Function,
    value: Value,
    is_wanted: &dyn Fn(Value) -> bool,
    depth: usize,
) -> Option<Value> {
    let args = function.args(value);
    match function.op(value) {
        Op::Load(_) => is_wanted(args[0]).then_some(value),
        _ if depth == 0 => None,
        _ => args.iter().find_map(|&arg| load_behind(function, arg, is_wanted, depth - 1)),
    }
}

//! Finds the races of a launch as it runs.
//!
//! Two work-items race if they touch one byte, one of them writes, and no barrier with the fence
//! for that memory lies between. Two stores of one value do not race, and nor do two atomics whose
//! scopes both cover the two work-items.
//!
//! Kernels also build their own order from atomics. That is not followed exactly. Instead these are
//! taken to be meant: a read that meets a compare-and-exchange, and an access after an atomic that
//! meets one before a fence.

mod shadow;

use querk_ir::{AtomicOp, AtomicScope, Fences, Op, Space, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use self::shadow::{Cell, Shadow, Stamp};
use crate::interpreter::Place;
use crate::{Actor, AllocationId, Fault, Hooks, ItemIndex, MemoryEvent, Race, Use};

/// Hooks that keep the faults of one launch, with one race for each pair of instructions.
#[derive(Default)]
pub struct Races {
    found: Vec<Fault>,
    reported: FxHashSet<[u32; 2]>,
    sites: Vec<Site>,
    site_numbers: FxHashMap<(Place, bool), u32>,
    /// The work-items of a group run one instruction in turn, so most events have the same site.
    latest_site: Option<((Place, bool), u32)>,
    local: FxHashMap<AllocationId, Shadow>,
    global: FxHashMap<AllocationId, Shadow>,
    clock: Clock,
}

/// An instruction that touches shared memory.
struct Site {
    at: Trace,
    kind: Use,
    is_compare_exchange: bool,
    is_async: bool,
}

/// It ticks when a group starts, and at each barrier and fence.
#[derive(Default)]
struct Clock {
    now: u32,
    /// In order. The last is running.
    groups: Vec<GroupTimes>,
    /// For local memory, buffers and images.
    orders: [BarrierOrder; 3],
    has_read_atomically: bool,
}

struct GroupTimes {
    id: [u32; 3],
    start: u32,
    last_fence: u32,
}

/// What the barriers of the running group have ordered, for one kind of memory.
#[derive(Default)]
struct BarrierOrder {
    /// When the whole group last met.
    last_barrier: u32,
    /// For each work-item, a vector clock by lane: the time before which it has seen all that each other
    /// of its sub-group did. Only part of a sub-group may meet at its barrier.
    seen: Vec<Vec<u32>>,
}

impl BarrierOrder {
    fn meet(&mut self, items: &[ItemIndex], lanes: u32, now: u32) {
        let mut merged = vec![0; lanes as usize];
        for seen in items.iter().filter_map(|&item| self.seen.get(item as usize)) {
            merged.iter_mut().zip(seen).for_each(|(all, &own)| *all = own.max(*all));
        }
        items.iter().for_each(|&item| merged[(item % lanes) as usize] = now);
        let rows = items.last().map_or(0, |&last| last as usize + 1);
        self.seen.resize(rows.max(self.seen.len()), Vec::new());
        items.iter().for_each(|&item| self.seen[item as usize].clone_from(&merged));
    }
}

impl Clock {
    fn tick(&mut self) -> u32 {
        // After four thousand million ticks, all that follows seems simultaneous.
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn group_at(&self, time: u32) -> &GroupTimes {
        &self.groups[self.groups.partition_point(|it| it.start <= time) - 1]
    }

    fn fenced(&mut self, fences: Fences) -> impl Iterator<Item = &mut BarrierOrder> {
        let orders = self.orders.iter_mut().zip([fences.local, fences.global, fences.image]);
        orders.filter_map(|(order, is_fenced)| is_fenced.then_some(order))
    }
}

/// One access, to be compared with the earlier ones in its cells.
struct Comparison<'a> {
    event: &'a MemoryEvent<'a>,
    own: Stamp,
    sites: &'a [Site],
    clock: &'a Clock,
    order: &'a BarrierOrder,
    group_start: u32,
}

impl Comparison<'_> {
    fn shares_sub_group(&self, earlier: Stamp) -> bool {
        let lanes = self.event.sub_group_size;
        earlier.time() >= self.group_start && earlier.item() / lanes == self.own.item() / lanes
    }

    /// Whether no later access of this group can race with `earlier` unless it races with this one.
    fn follows(&self, earlier: Stamp) -> bool {
        let (time, item) = (earlier.time(), self.own.item());
        let is_seen = || {
            let lane = (earlier.item() % self.event.sub_group_size) as usize;
            let seen = self.order.seen.get(item as usize).and_then(|it| it.get(lane));
            seen.is_some_and(|&seen| time < seen) && self.shares_sub_group(earlier)
        };
        match time >= self.group_start {
            true => earlier.item() == item || time < self.order.last_barrier || is_seen(),
            // Each group has new local memory.
            false => earlier == Stamp::NONE || self.event.space == Space::Local,
        }
    }

    /// For an access that this one does not follow.
    fn conflicts_with(&self, earlier: Stamp) -> bool {
        let [first, second] = [earlier, self.own].map(|it| &self.sites[it.site() as usize]);
        let is_covered = |kind: Use| match kind {
            Use::Read | Use::Write => false,
            Use::AtomicRead(scope) | Use::AtomicUpdate(scope) => match scope {
                AtomicScope::SubGroup => self.shares_sub_group(earlier),
                AtomicScope::WorkGroup => earlier.time() >= self.group_start,
                AtomicScope::Device => true,
            },
        };
        let is_harmless = match (first.kind, second.kind) {
            (Use::Write, Use::Write) => !self.event.changes,
            (Use::Read, other) => !other.writes() || second.is_compare_exchange,
            (other, Use::Read) => !other.writes() || first.is_compare_exchange,
            (one, other) => {
                !one.writes() && !other.writes() || is_covered(one) && is_covered(other)
            }
        };
        let is_handed_over = || {
            self.clock.has_read_atomically
                && earlier.time() < self.clock.group_at(earlier.time()).last_fence
        };
        !is_harmless && !is_handed_over()
    }

    /// Adds this access to a cell, and calls `found` for each earlier one that it races with. The cell
    /// keeps enough that whatever races with any access so far races with one in the cell.
    fn enter(&self, cell: &mut Cell, mut found: impl FnMut(Stamp)) {
        let [store, first, second] = cell.map(|it| (!self.follows(Stamp(it))).then_some(Stamp(it)));
        [store, first, second]
            .into_iter()
            .flatten()
            .filter(|&it| self.conflicts_with(it))
            .for_each(&mut found);
        let slot = match (self.event.kind, store, first) {
            // Of several that store one value, a reader may be the first, so another is kept too.
            (Use::Write, Some(_), _) if !self.event.changes => 2,
            (Use::Write, ..) => 0,
            (_, _, None) => 1,
            _ => 2,
        };
        cell[slot] = self.own.0;
    }
}

impl Races {
    pub fn first(&self) -> Option<&Race> {
        self.found.iter().find_map(|fault| match fault {
            Fault::Race(race) => Some(&**race),
            _ => None,
        })
    }

    /// The races, and the other faults of a [forgiving](crate::Dispatch::is_forgiving) launch.
    pub fn into_faults(self) -> Vec<Fault> {
        self.found
    }

    fn site_of(&mut self, event: &MemoryEvent<'_>) -> u32 {
        // A copy both reads and writes.
        let key = (event.place(), event.kind.writes());
        if let Some((latest, number)) = self.latest_site
            && latest == key
        {
            return number;
        }
        let number = *self.site_numbers.entry(key).or_insert_with(|| {
            let op = event.function.op(event.instruction);
            let is_compare_exchange = matches!(op, Op::Atomic(AtomicOp::CompareExchange, _));
            let is_async = matches!(op, Op::Load(it) | Op::Store(it) if it.is_async);
            let (at, kind) = (event.trace(), event.kind);
            self.sites.push(Site { at, kind, is_compare_exchange, is_async });
            self.sites.len() as u32 - 1
        });
        self.latest_site = Some((key, number));
        number
    }
}

impl Hooks for Races {
    fn begin_group(&mut self, id: [u32; 3]) {
        let start = self.clock.tick();
        self.clock.groups.push(GroupTimes { id, start, last_fence: 0 });
        (self.clock.orders, self.clock.has_read_atomically) = Default::default();
    }

    fn barrier(&mut self, fences: Fences) {
        let now = self.clock.tick();
        self.clock.fenced(fences).for_each(|order| order.last_barrier = now);
    }

    fn sub_group_barrier(&mut self, fences: Fences, items: &[ItemIndex], lanes: u32) {
        let now = self.clock.tick();
        self.clock.fenced(fences).for_each(|order| order.meet(items, lanes, now));
    }

    fn fence(&mut self) {
        let now = self.clock.tick();
        self.clock.groups.last_mut().expect("a group is running").last_fence = now;
    }

    fn fault(&mut self, fault: Fault) {
        self.found.push(fault);
    }

    fn access(&mut self, event: &MemoryEvent<'_>) {
        let order = match event.space {
            Space::Local => 0,
            Space::Global => 1 + usize::from(event.is_image),
            _ => return,
        };
        let site = self.site_of(event);
        // Any work-item may move any element of an asynchronous copy. In the IR each moves the one with its
        // own number, which would hide the likeliest races, so here its neighbour does.
        let item = match self.sites[site as usize].is_async {
            true => event.item.checked_sub(1).unwrap_or(1),
            false => event.item,
        };
        let Some(own) = Stamp::new(self.clock.now, item, site) else { return };
        let Races { found, reported, sites, local, global, clock, .. } = self;
        let group_start = clock.groups.last().expect("a group is running").start;
        let comparison =
            Comparison { event, own, sites, clock, order: &clock.orders[order], group_start };
        let mut report = |earlier: Stamp| {
            if !reported.insert([earlier.site().min(own.site()), earlier.site().max(own.site())]) {
                return;
            }
            let accesses = [earlier, own].map(|it| {
                let (site, group) = (&sites[it.site() as usize], clock.group_at(it.time()).id);
                (Actor { at: site.at.clone(), group, item: it.item() }, site.kind)
            });
            found.push(Fault::Race(Box::new(Race { element: event.element(), accesses })));
        };
        let shadow = (if order == 0 { local } else { global }).entry(event.allocation).or_default();
        shadow.for_each_cell(event.offset..event.offset + event.size, |cell| {
            comparison.enter(cell, &mut report);
        });
        clock.has_read_atomically |=
            matches!(event.kind, Use::AtomicRead(_) | Use::AtomicUpdate(_));
    }
}

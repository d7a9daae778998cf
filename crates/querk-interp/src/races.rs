//! Finds the races of a launch as it runs.
//!
//! Two work-items race if they touch one byte, one of them writes, and no barrier with the fence
//! for that memory lies between. Two stores of one value do not race, and nor do two atomics whose
//! scopes both cover the two work-items. Only barriers give order here, so accesses that a lock
//! orders are reported too.

use querk_ir::{AtomicScope, Fences, Space, Symbol};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{AllocationId, Hooks, ItemIndex, MemoryEvent, Use};

/// The later of two accesses that race, and who made the earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    /// See [`querk_ir::Function::trace`].
    pub trace: Vec<(Symbol, u32)>,
    pub allocation: AllocationId,
    pub offset: usize,
    /// Each as its group's id and its own linear id there, the earlier first.
    pub items: [([u32; 3], ItemIndex); 2],
}

/// Hooks that keep the first race of one launch.
#[derive(Default)]
pub struct Races {
    first: Option<Race>,
    group: [u32; 3],
    /// For local memory, buffers and images.
    orders: [BarrierOrder; 3],
    bytes: FxHashMap<(AllocationId, usize), Vec<Visit>>,
    /// The keys of `bytes` that are in local memory. The next group gets new memory under them.
    local_bytes: Vec<(AllocationId, usize)>,
}

/// What the barriers of the running group have ordered, for one kind of memory.
#[derive(Default)]
struct BarrierOrder {
    /// How many barriers the whole group has passed.
    epoch: u64,
    /// For each work-item, a vector clock: how many sub-group barriers it knows each one to have
    /// passed. Sub-group barriers need this because only part of a sub-group may meet at one.
    clocks: FxHashMap<ItemIndex, FxHashMap<ItemIndex, u64>>,
}

impl BarrierOrder {
    fn clock(&self, of: ItemIndex, known_to: ItemIndex) -> u64 {
        self.clocks.get(&known_to).and_then(|clock| clock.get(&of)).copied().unwrap_or(0)
    }

    fn meet(&mut self, items: &[ItemIndex]) {
        let mut merged = FxHashMap::<ItemIndex, u64>::default();
        for (&item, &count) in items.iter().filter_map(|item| self.clocks.get(item)).flatten() {
            let known = merged.entry(item).or_default();
            *known = count.max(*known);
        }
        items.iter().for_each(|&item| *merged.entry(item).or_default() += 1);
        self.clocks.extend(items.iter().map(|&item| (item, merged.clone())));
    }
}

/// An access to one byte.
#[derive(Clone, Copy)]
struct Visit {
    kind: Use,
    group: [u32; 3],
    sub_group: u32,
    item: ItemIndex,
    epoch: u64,
    clock: u64,
    /// What a store left there. `None` if its work-item has stored different values since the last
    /// barrier.
    value: Option<u8>,
}

impl Visit {
    fn races_with(&self, later: &Visit, order: &BarrierOrder) -> bool {
        let is_same_group = self.group == later.group;
        let is_ordered = is_same_group
            && (self.item == later.item
                || self.epoch < later.epoch
                || self.clock < order.clock(self.item, later.item));
        let is_covered = |kind: Use| match kind {
            Use::Read | Use::Write => false,
            Use::AtomicRead(scope) | Use::AtomicUpdate(scope) => match scope {
                AtomicScope::SubGroup => is_same_group && self.sub_group == later.sub_group,
                AtomicScope::WorkGroup => is_same_group,
                AtomicScope::Device => true,
            },
        };
        let store_one_value =
            [self.kind, later.kind] == [Use::Write; 2] && self.value == later.value;
        let is_harmless = store_one_value || is_covered(self.kind) && is_covered(later.kind);
        (self.kind.writes() || later.kind.writes()) && !is_ordered && !is_harmless
    }
}

/// Adds a visit, and keeps the list short: it need hold only enough that whatever races with any
/// earlier visit races with one in the list.
fn record(visits: &mut Vec<Visit>, mut new: Visit) {
    let is_alike = |it: &Visit| it.kind == new.kind && it.group == new.group;
    // A later group races with all of an earlier one's visits, so the first such group will do.
    let mut kinds = SmallVec::<[(Use, Option<u8>); 4]>::new();
    visits.retain(|it| {
        let is_repeat = it.group != new.group && kinds.contains(&(it.kind, it.value));
        kinds.push((it.kind, it.value));
        !is_repeat
    });
    if let Some(own) = visits.iter().position(|it| is_alike(it) && it.item == new.item) {
        let old = visits.swap_remove(own);
        let is_same_time = (old.epoch, old.clock) == (new.epoch, new.clock);
        new.value = new.value.filter(|_| !is_same_time || old.value == new.value);
    }
    visits.retain(|it| !is_alike(it) || it.epoch == new.epoch);
    // Whoever comes next is outside one of two sub-groups, so a third one adds nothing.
    let mut peers = visits.iter().filter(|it| is_alike(it) && it.value == new.value);
    let first = peers.next();
    if !first.is_some_and(|first| peers.any(|it| it.sub_group != first.sub_group)) {
        visits.push(new);
    }
}

impl Races {
    pub fn first(&self) -> Option<&Race> {
        self.first.as_ref()
    }

    fn fenced(&mut self, fences: Fences) -> impl Iterator<Item = &mut BarrierOrder> {
        let orders = self.orders.iter_mut().zip([fences.local, fences.global, fences.image]);
        orders.filter_map(|(order, is_fenced)| is_fenced.then_some(order))
    }
}

impl Hooks for Races {
    fn begin_group(&mut self, id: [u32; 3]) {
        (self.group, self.orders) = (id, Default::default());
        self.local_bytes.drain(..).for_each(|key| _ = self.bytes.remove(&key));
    }

    fn barrier(&mut self, fences: Fences) {
        self.fenced(fences).for_each(|order| order.epoch += 1);
    }

    fn sub_group_barrier(&mut self, fences: Fences, items: &[ItemIndex]) {
        self.fenced(fences).for_each(|order| order.meet(items));
    }

    fn access(&mut self, event: &MemoryEvent<'_>) {
        let order = match event.space {
            _ if self.first.is_some() => return,
            Space::Local => &self.orders[0],
            Space::Global => &self.orders[if event.is_image { 2 } else { 1 }],
            _ => return,
        };
        let MemoryEvent { kind, item, sub_group, allocation, .. } = *event;
        let (group, epoch, clock) = (self.group, order.epoch, order.clock(item, item));
        for (offset, &byte) in (event.offset..).zip(event.bytes) {
            let value = (kind == Use::Write).then_some(byte);
            let visit = Visit { kind, group, sub_group, item, epoch, clock, value };
            let visits = self.bytes.entry((allocation, offset)).or_default();
            if visits.is_empty() && event.space == Space::Local {
                self.local_bytes.push((allocation, offset));
            }
            if let Some(earlier) = visits.iter().find(|earlier| earlier.races_with(&visit, order)) {
                let trace = event.function.trace(event.instruction);
                let items = [(earlier.group, earlier.item), (group, item)];
                self.first = Some(Race { trace, allocation, offset, items });
                return;
            }
            record(visits, visit);
        }
    }
}

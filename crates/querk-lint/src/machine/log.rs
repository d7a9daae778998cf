//! What a run leaves behind.

use querk_ir::{Fences, Space, Value};

use super::Lane;
use crate::objects::MemoryObject;
use crate::survey::Survey;

/// Far more than any offset needs, so that a pointer that strays still names its object.
const OFFSET_BITS: u32 = 48;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;
/// Where an object starts within its range of addresses, so that one before it compares lower.
const START: u64 = 1 << (OFFSET_BITS - 1);

/// A pointer's bits: an object and an offset. Zero is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address(pub(crate) u64);

impl Address {
    pub(crate) fn of(object: usize) -> Address {
        Address((object as u64 + 1) << OFFSET_BITS | START)
    }

    pub(crate) fn object(self) -> Option<usize> {
        ((self.0 >> OFFSET_BITS) as usize).checked_sub(1)
    }

    pub(crate) fn offset(self) -> i64 {
        (self.0 & OFFSET_MASK) as i64 - START as i64
    }

    pub(crate) fn moved(self, bytes: i64) -> Address {
        Address(self.0 & !OFFSET_MASK | self.0.wrapping_add_signed(bytes) & OFFSET_MASK)
    }
}

/// One work-item's access to one unit of shared memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub(crate) address: Address,
    pub(crate) site: u32,
    /// A position in [`Log::phases`].
    pub(crate) phase: u32,
    /// How many times some work-items of its sub-group had passed a sub-group barrier.
    pub(crate) sub_group_phase: u32,
    /// A position in [`Log::iterations`].
    pub(crate) iteration: Option<u32>,
    /// A digest of what a store leaves in the unit, if values are computed.
    pub(crate) stored: u32,
    /// A position in [`Log::groups`].
    pub(crate) group: u16,
    pub(crate) lane: Lane,
    /// Every earlier write to local memory has an event.
    pub(crate) follows_all_writes: bool,
}

/// The time from one barrier to the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct Phase {
    /// The one that began it.
    pub(crate) barrier: Option<Value>,
    /// How many of the group's barriers so far have ordered each kind of memory.
    local_epoch: u32,
    global_epoch: u32,
    image_epoch: u32,
}

pub(crate) struct Iteration {
    pub(crate) construct: Value,
    /// That of the loop around it.
    pub(crate) outer: Option<u32>,
    /// The bits of its counter, if the work-items agree on them.
    pub(crate) counter: Option<u64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Divergence {
    /// A barrier, or the store of an asynchronous copy.
    pub(crate) barrier: Value,
    pub(crate) branch: Option<Value>,
    pub(crate) group: u16,
    pub(crate) iteration: Option<u32>,
    pub(crate) waiting: Lane,
    pub(crate) absent: Lane,
    /// An operand of the copy that the two have different values of, although both arrive.
    pub(crate) disputed: Option<Value>,
}

pub(crate) struct Log {
    pub(crate) groups: Vec<[u32; 3]>,
    /// In the order in which they happened.
    pub(crate) events: Vec<Event>,
    pub(crate) phases: Vec<Phase>,
    pub(crate) iterations: Vec<Iteration>,
    /// For each site: its first access that left its object, or was through a null pointer.
    pub(crate) overruns: Vec<Option<Event>>,
    /// For each site: it made an access within bounds.
    pub(crate) is_reached: Vec<bool>,
    /// For each site: the most accesses that one bank served in turn, and two of them.
    pub(crate) bank_conflicts: Vec<Option<(u32, [Event; 2])>>,
    pub(crate) divergence: Option<Divergence>,
    /// A digest of all that the kernel gave to its host, if values are computed.
    pub(crate) output: u64,
    pub(crate) has_stopped: bool,
    pub(crate) has_cuts: bool,
}

impl Log {
    pub(super) fn new(survey: &Survey<'_>, groups: &[[u32; 3]]) -> Log {
        let sites = survey.memory.sites.len();
        Log {
            groups: groups.to_vec(),
            events: Vec::new(),
            phases: Vec::new(),
            iterations: Vec::new(),
            overruns: vec![None; sites],
            is_reached: vec![false; sites],
            bank_conflicts: vec![None; sites],
            divergence: None,
            output: 0,
            has_stopped: false,
            has_cuts: false,
        }
    }

    pub(super) fn pass_barrier(&mut self, barrier: Value, fences: Fences) {
        let last = *self.phases.last().expect("a group begins with a phase");
        self.phases.push(Phase {
            barrier: Some(barrier),
            local_epoch: last.local_epoch + u32::from(fences.local),
            global_epoch: last.global_epoch + u32::from(fences.global),
            // Before OpenCL 2.0, the global fence was the one for images.
            image_epoch: last.image_epoch + u32::from(fences.global || fences.image),
        });
    }

    /// Two events of a group are ordered if these differ.
    pub(crate) fn epoch(&self, event: &Event, object: &MemoryObject) -> u32 {
        let phase = self.phases[event.phase as usize];
        match object.space {
            Space::Local => phase.local_epoch,
            _ if object.is_image => phase.image_epoch,
            _ => phase.global_epoch,
        }
    }

    /// An iteration and those around it, innermost first.
    pub(crate) fn nest(&self, iteration: Option<u32>) -> impl Iterator<Item = (u32, &Iteration)> {
        let numbers = std::iter::successors(iteration, |&at| self.iterations[at as usize].outer);
        numbers.map(|at| (at, &self.iterations[at as usize]))
    }
}

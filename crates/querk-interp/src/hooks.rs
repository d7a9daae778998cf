//! How a client watches a launch.

use querk_ir::{AtomicScope, Fences, Function, Space, Trace, Value};

use crate::interpreter::{Place, Step};
use crate::{AllocationId, DeviceMemory, Element, Fault};

/// A work-item, by its linear id within its group.
pub type ItemIndex = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    AtomicRead(AtomicScope),
    AtomicUpdate(AtomicScope),
}

impl Use {
    pub fn writes(self) -> bool {
        matches!(self, Use::Write | Use::AtomicUpdate(_))
    }
}

/// One work-item's access, which has just been made. A copy makes two.
#[derive(Clone, Copy)]
pub struct MemoryEvent<'a> {
    pub function: &'a Function,
    pub instruction: Value,
    pub item: ItemIndex,
    pub sub_group_size: u32,
    pub kind: Use,
    /// It has left other bytes than were there.
    pub changes: bool,
    pub allocation: AllocationId,
    /// Where the allocation lives. That of an image is global.
    pub space: Space,
    pub is_image: bool,
    pub offset: usize,
    pub size: usize,
    pub address: u64,
    /// For each loop around it, in its callers too, how many iterations came before this one.
    pub iterations: &'a [u64],
    pub(crate) call: Option<usize>,
    pub(crate) calls: &'a [Step<'a>],
    pub(crate) through: AllocationId,
    pub(crate) memory: &'a DeviceMemory,
}

impl MemoryEvent<'_> {
    fn step(&self) -> Step<'_> {
        Step { function: self.function, value: self.instruction, call: self.call }
    }

    pub(crate) fn place(&self) -> Place {
        self.step().place(self.calls)
    }

    pub(crate) fn trace(&self) -> Trace {
        self.step().trace(self.calls)
    }

    pub(crate) fn element(&self) -> Element {
        self.memory.element(self.through, self.address, self.size).expect("it has been touched")
    }
}

/// Each method does nothing unless it is overridden.
pub trait Hooks {
    /// All events until the next call are of this group.
    fn begin_group(&mut self, _id: [u32; 3]) {}

    fn access(&mut self, _event: &MemoryEvent<'_>) {}

    /// The whole group has met at a barrier.
    fn barrier(&mut self, _fences: Fences) {}

    /// These work-items of one sub-group have met at a barrier.
    fn sub_group_barrier(&mut self, _fences: Fences, _items: &[ItemIndex], _sub_group_size: u32) {}

    /// Some work-items have passed a fence.
    fn fence(&mut self) {}

    /// A [forgiving](crate::Dispatch::is_forgiving) launch has met its first fault at some place.
    fn fault(&mut self, _fault: Fault) {}

    /// Whether [`Hooks::leave`] is to be called, which slows every call down.
    fn watches_returns(&self) -> bool {
        false
    }

    /// A work-item returns from a function. `latest` gives the bits that each scalar or pointer of
    /// the function had last, if they are known.
    fn leave(&mut self, _: &Function, _item: ItemIndex, _latest: &dyn Fn(Value) -> Option<u64>) {}
}

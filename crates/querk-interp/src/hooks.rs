//! How a client watches a launch.

use querk_ir::{AtomicScope, Fences, Function, Space, Value};

use crate::AllocationId;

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
#[derive(Clone, Copy, Debug)]
pub struct MemoryEvent<'a> {
    pub function: &'a Function,
    pub instruction: Value,
    pub item: ItemIndex,
    /// The linear id of its sub-group.
    pub sub_group: u32,
    pub kind: Use,
    pub allocation: AllocationId,
    /// Where the allocation lives. That of an image is global.
    pub space: Space,
    pub is_image: bool,
    pub offset: usize,
    pub address: u64,
    /// What the touched bytes now hold. Their unknown bits are given as zero.
    pub bytes: &'a [u8],
    /// For each loop around it, in its callers too, how many iterations came before this one.
    pub iterations: &'a [u64],
}

/// Each method does nothing unless it is overridden.
pub trait Hooks {
    /// All events until the next call are of this group.
    fn begin_group(&mut self, _id: [u32; 3]) {}

    fn access(&mut self, _event: &MemoryEvent<'_>) {}

    /// The whole group has met at a barrier.
    fn barrier(&mut self, _fences: Fences) {}

    /// These work-items of one sub-group have met at a barrier.
    fn sub_group_barrier(&mut self, _fences: Fences, _items: &[ItemIndex]) {}

    /// A work-item returns from a function. `latest` gives the bits that each scalar or pointer of
    /// the function had last, if they are known.
    fn leave(&mut self, _: &Function, _item: ItemIndex, _latest: &dyn Fn(Value) -> Option<u64>) {}
}

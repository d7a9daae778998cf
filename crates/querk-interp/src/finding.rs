//! What a checked launch finds, as facts without words or positions.

use querk_ir::{Space, Symbol, Trace};

use crate::{ItemIndex, TexelLayout, Trap, Use};

/// What the source calls some memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Object {
    /// By its position among the kernel's.
    Parameter(usize),
    Variable(Symbol),
    /// By its declaration.
    Private(Trace),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    /// None for a buffer that the kernel reaches through a pointer in memory.
    pub object: Option<Object>,
    pub space: Space,
    /// In bytes, as `size` is.
    pub offset: i64,
    pub size: u32,
    /// The bytes of the object from offset 0 on.
    pub extent: u64,
    pub texels: Option<TexelLayout>,
}

/// One work-item at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    pub at: Trace,
    pub group: [u32; 3],
    pub item: ItemIndex,
}

/// Two accesses that nothing orders, in the order in which they ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    pub element: Element,
    pub accesses: [(Actor, Use); 2],
}

/// What an undefined value was about to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consequence {
    Branch,
    Address,
    Output,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Race(Box<Race>),
    /// A load gives zero instead, and a store is dropped. One that is only misaligned is made.
    Access {
        trap: Trap,
        actor: Actor,
        kind: Use,
        element: Option<Element>,
    },
    /// `source` is the read that gave the value, unless it is a variable that was never set.
    Undefined {
        consequence: Consequence,
        actor: Actor,
        source: Option<Box<(Actor, Element)>>,
    },
    /// A work-item of the same group did not come to this barrier or collective function.
    Divergence {
        actor: Actor,
        absent: ItemIndex,
    },
}

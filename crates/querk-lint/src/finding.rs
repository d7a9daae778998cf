//! What the checks say, as facts without words or positions.

use querk_ir::{Space, Symbol, Trace};

/// What the source calls some memory or a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// By its position among the kernel's.
    Parameter(usize),
    /// What a pointer in a struct argument points to. The offset is the pointer's, in bytes.
    Pointee {
        parameter: usize,
        offset: i64,
    },
    Global(Symbol),
    /// By its declaration.
    Private(Trace),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    pub owner: Owner,
    pub space: Space,
    /// In bytes, as `size` is. For an image, see [`Element::texel`].
    pub offset: i64,
    pub size: u32,
}

/// How many bits of an offset into an image hold each coordinate.
const COORDINATE_BITS: [u32; 3] = [20, 17, 10];

impl Element {
    /// Its coordinates, if its owner is an image.
    pub fn texel(&self) -> [i64; 3] {
        let mut rest = self.offset;
        COORDINATE_BITS.map(|bits| {
            let coordinate = rest & ((1 << bits) - 1);
            rest >>= bits;
            coordinate
        })
    }

    /// The offset that stands for a texel. There is none for one far outside any image.
    pub(crate) fn offset_of_texel(coordinates: [u64; 3]) -> Option<i64> {
        let mut axes = coordinates.into_iter().zip(COORDINATE_BITS).rev();
        axes.try_fold(0, |offset, (at, bits)| {
            (at >> bits == 0).then_some(offset << bits | at as i64)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TouchKind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    AtomicUpdate,
    Wait,
    /// It begins an asynchronous copy.
    StartCopy,
}

impl TouchKind {
    pub fn writes(self) -> bool {
        matches!(self, TouchKind::Write | TouchKind::AtomicWrite | TouchKind::AtomicUpdate)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, TouchKind::AtomicRead | TouchKind::AtomicWrite | TouchKind::AtomicUpdate)
    }
}

/// One work-item at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    pub at: Trace,
    pub kind: TouchKind,
    pub local_id: [u32; 3],
    pub group_id: [u32; 3],
    /// The access is part of an asynchronous copy, which any work-item of the group may make.
    pub is_async: bool,
    /// The counters of the loops around it, outermost first. Each is known by its step.
    pub counters: Vec<(Trace, i64)>,
}

/// The input on which a fault showed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Circumstances {
    /// The integer arguments that mattered, by position.
    pub arguments: Vec<(usize, i64)>,
    /// The same, for integers at fixed places in buffers and records.
    pub fields: Vec<(Element, i64)>,
    /// Other contents of buffers or images mattered too.
    pub depends_on_data: bool,
}

/// Where a barrier would order a race: ahead of the statement of `before`, and behind `after`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub after: Trace,
    pub before: Trace,
}

/// The limit that an access goes beyond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A variable's size in bytes.
    Declared(u32),
    /// The bytes that the host passes.
    Given(u64),
    /// The start of what the host passes.
    Start,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Race {
        element: Element,
        /// The read, if one of them is.
        first: Touch,
        second: Touch,
        /// The two meet because their indices come from equal data.
        is_through_data: bool,
        /// A barrier between the two that does not order this kind of memory.
        weak_barrier: Option<Trace>,
        gap: Option<Gap>,
        circumstances: Circumstances,
    },
    Divergence {
        waiting: Touch,
        /// The local id of one that does not arrive.
        absent: [u32; 3],
        /// That one does arrive at a copy, but with other arguments.
        disagrees: bool,
        /// The branch at which the two parted.
        branch: Option<Trace>,
        circumstances: Circumstances,
    },
    OutOfBounds {
        element: Element,
        touch: Touch,
        extent: Extent,
        circumstances: Circumstances,
    },
    NullAccess {
        touch: Touch,
        circumstances: Circumstances,
    },
    Uninitialized {
        element: Element,
        touch: Touch,
        circumstances: Circumstances,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    Uncoalesced {
        at: Trace,
        owner: Owner,
        /// The bytes between neighbouring work-items; none if an argument scales that.
        stride: Option<i64>,
    },
    BankConflict {
        /// Two different words in one bank, with who touches each.
        pair: Box<[(Element, Touch); 2]>,
        /// How many accesses the bank must serve in turn.
        ways: u32,
    },
    RedundantBarrier(Trace),
    /// The bytes that the kernel's `local` variables take. It is given for every kernel that has any.
    LocalMemory(u64),
}

/// An attempt to prove that a kernel has no race. It has succeeded if there are no doubts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    pub doubts: Vec<Doubt>,
    pub premises: Vec<Premise>,
}

/// What a proof takes for granted, beyond the launch's sizes and that nothing undefined happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Premise {
    /// No two buffers or images share memory.
    ArgumentsAreApart,
    /// Nor does a pointer within a struct argument, with one of those or with another such.
    FieldsAreApart,
    NoGlobalOffset,
    /// Ids, and indices that are computed from ids and arguments, stay below the sign bit.
    NoWrapAround,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Two work-items may meet at these accesses.
    Pair(Owner, Trace, Trace),
    /// The access may be to several objects, or to one that is not known.
    Pointer(Trace),
    Call(Trace),
    /// Part of a group may miss it.
    Barrier(Trace),
    /// Any work-item may make its accesses, at any time before the wait.
    AsyncCopy(Trace),
    /// It asks for a size, which is not the checked one if the launch ends in a smaller group.
    ShortGroup(Trace),
    /// The group's size is not given, and there is a race with this one, which is likelier.
    GuessedSize([u32; 3]),
    TooLarge,
}

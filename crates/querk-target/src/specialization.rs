//! What a kernel may assume about a launch, because the runtime has checked it.

/// Code for a specialization suits every launch of which it is true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization {
    /// Buffers that share no byte with any other argument.
    pub apart: ArgumentSet,
    /// Buffers of less than 4 GiB, whose first byte is at a multiple of [`Specialization::ALIGNMENT`].
    pub whole: ArgumentSet,
    /// Every work-group has this size.
    pub group_size: Option<[u32; 3]>,
}

impl Specialization {
    pub const NONE: Specialization =
        Specialization { apart: ArgumentSet(0), whole: ArgumentSet(0), group_size: None };

    /// The widest access that a GPU makes, in bytes.
    pub const ALIGNMENT: u32 = 16;
}

/// Positions among a kernel's arguments. Only the first 64 can be in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArgumentSet(u64);

impl ArgumentSet {
    pub fn contains(self, position: usize) -> bool {
        position < u64::BITS as usize && self.0 >> position & 1 != 0
    }
}

impl FromIterator<usize> for ArgumentSet {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> ArgumentSet {
        let positions = positions.into_iter().filter(|&position| position < u64::BITS as usize);
        ArgumentSet(positions.fold(0, |bits, position| bits | 1 << position))
    }
}

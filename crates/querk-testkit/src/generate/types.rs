//! The types of generated programs.

use std::fmt;

use fastrand::Rng;

use super::choose;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Int {
    pub(super) bits: u32,
    pub(super) signed: bool,
}

impl Int {
    pub(super) const UCHAR: Self = Self { bits: 8, signed: false };
    pub(super) const SHORT: Self = Self { bits: 16, signed: true };
    pub(super) const UINT: Self = Self { bits: 32, signed: false };
    pub(super) const ULONG: Self = Self { bits: 64, signed: false };

    pub(super) fn random(rng: &mut Rng) -> Self {
        Self { bits: choose(rng, &[8, 16, 32, 32, 64]), signed: rng.bool() }
    }

    /// Whether a sum of two values is always defined: it wraps, or is computed in a wider `int`.
    pub(super) fn adds_safely(self) -> bool {
        !self.signed || self.bits < 32
    }

    /// The width in which C computes with this type.
    pub(super) fn promoted_bits(self) -> u32 {
        self.bits.max(32)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.bits {
            8 => "char",
            16 => "short",
            32 => "int",
            _ => "long",
        };
        write!(f, "{}{name}", if self.signed { "" } else { "u" })
    }
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) ty: Int,
    /// For an array.
    pub(super) length: Option<u32>,
}

/// A struct of integers with padding between them. Its member `words` holds windows.
pub(super) struct RecordType {
    pub(super) members: Vec<Member>,
}

impl RecordType {
    pub(super) fn new(rng: &mut Rng) -> Self {
        let mut members: Vec<Member> = (0..rng.usize(2..=4))
            .map(|index| Member {
                name: format!("m{index}"),
                ty: Int::random(rng),
                length: choose(rng, &[None, None, Some(2), Some(3)]),
            })
            .collect();
        // The 64-bit member aligns the words that follow it.
        let wide = Member { name: "wide".to_owned(), ty: Int::ULONG, length: None };
        let words = Member { name: "words".to_owned(), ty: Int::UINT, length: Some(4) };
        let position = rng.usize(..=members.len());
        members.splice(position..position, [wide, words]);
        Self { members }
    }

    pub(super) fn definition(&self) -> String {
        let declare = |Member { name, ty, length }: &Member| match length {
            Some(length) => format!("{ty} {name}[{length}]; "),
            None => format!("{ty} {name}; "),
        };
        format!(
            "typedef struct {{ {}}} Record;",
            self.members.iter().map(declare).collect::<String>()
        )
    }
}

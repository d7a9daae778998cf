//! The contents of memory, for the few objects whose values a run needs.

use querk_ir::Space;
use rustc_hash::FxHashMap;

use super::{Address, Lane};

/// Words that have been touched, by their address. A private one also has its work-item's number.
#[derive(Default)]
pub(super) struct RunMemory {
    lasting: FxHashMap<(Address, Lane), u32>,
    of_group: FxHashMap<(Address, Lane), u32>,
}

/// Some bytes of one scalar.
#[derive(Clone, Copy)]
pub(super) struct ScalarPlace {
    pub(super) address: Address,
    pub(super) space: Space,
    pub(super) lane: Lane,
    pub(super) size: u32,
}

impl ScalarPlace {
    /// Each word that it touches, with the bits to skip in that word and in the scalar, and a mask
    /// of those that they share.
    fn pieces(self) -> impl Iterator<Item = (Address, u32, u32, u64)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let at = self.address.moved(done.into());
            let within = (at.0 % 4) as u32;
            let size = (4 - within).min(self.size - done);
            let piece = (at.moved(-i64::from(within)), 8 * within, 8 * done, (1 << (8 * size)) - 1);
            done += size;
            (size > 0).then_some(piece)
        })
    }

    fn key(self, word: Address) -> (Address, Lane) {
        (word, if self.space == Space::Private { self.lane } else { 0 })
    }
}

impl RunMemory {
    pub(super) fn begin_group(&mut self) {
        self.of_group.clear();
    }

    fn words(&mut self, space: Space) -> &mut FxHashMap<(Address, Lane), u32> {
        match space {
            Space::Private | Space::Local => &mut self.of_group,
            _ => &mut self.lasting,
        }
    }

    /// `None` if any of its words is untouched.
    pub(super) fn read(&mut self, place: ScalarPlace) -> Option<u64> {
        let words = self.words(place.space);
        place.pieces().try_fold(0, |bits, (word, within, done, mask)| {
            Some(bits | (u64::from(*words.get(&place.key(word))?) >> within & mask) << done)
        })
    }

    /// `filler` gives the rest of a word that was untouched.
    pub(super) fn write(&mut self, place: ScalarPlace, bits: u64, filler: impl Fn(Address) -> u32) {
        let words = self.words(place.space);
        for (word, within, done, mask) in place.pieces() {
            let known = words.entry(place.key(word)).or_insert_with(|| filler(word));
            let kept = u64::from(*known) & !(mask << within);
            *known = (kept | (bits >> done & mask) << within) as u32;
        }
    }
}

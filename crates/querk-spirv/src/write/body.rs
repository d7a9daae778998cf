//! A function's instructions in a form that is the same in every table of items, so that linking
//! neither copies nor renumbers them.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

use super::items::{ItemId, Word, Words};

/// A packed word has one of these kinds above its number.
const NUMBER_BITS: u32 = 30;
const LITERAL: u32 = 0;
/// The number is added to the function's own id.
const LOCAL: u32 = 1;
/// The number is a position among the function's uses.
const USE: u32 = 2;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Body {
    pub(super) instructions: Relocatable,
    pub(super) decorations: Relocatable,
    /// How many ids it defines.
    pub(super) id_count: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Relocatable(Vec<u32>);

impl Body {
    /// With its uses: the items that it mentions, of a table that has `item_count`, and the literals
    /// that are too large to pack.
    pub(super) fn new(
        parts: &[&[Word]],
        decorations: &[Word],
        id_count: u32,
        item_count: usize,
    ) -> (Body, Words) {
        let mut uses = Words::new();
        let mut add_use = |word: Word| {
            uses.push(word);
            USE << NUMBER_BITS | (uses.len() as u32 - 1)
        };
        let mut packed_items = vec![None; item_count];
        let mut pack = |&word: &Word| match word {
            Word::Literal(value) if value >> NUMBER_BITS == LITERAL => value,
            Word::Literal(_) => add_use(word),
            Word::Local(number) => LOCAL << NUMBER_BITS | number,
            Word::Item(ItemId(item)) => {
                *packed_items[item as usize].get_or_insert_with(|| add_use(word))
            }
        };
        let mut relocatable = |parts: &[&[Word]]| {
            let mut packed = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
            parts.iter().for_each(|part| packed.extend(part.iter().map(&mut pack)));
            Relocatable(packed)
        };
        let (instructions, decorations) = (relocatable(parts), relocatable(&[decorations]));
        (Body { instructions, decorations, id_count }, uses)
    }

    pub(super) fn len(&self) -> usize {
        self.instructions.0.len() + self.decorations.0.len()
    }

    pub(super) fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        (&self.instructions.0, &self.decorations.0, self.id_count).hash(&mut hasher);
        hasher.digest128()
    }
}

impl Relocatable {
    /// `uses` are the final words for those that [`Body::new`] listed.
    pub(super) fn write(&self, own_id: u32, uses: impl Iterator<Item = u32>, out: &mut Vec<u32>) {
        let bases: Vec<u32> = [0, own_id].into_iter().chain(uses).collect();
        out.extend(self.0.iter().map(|&packed| {
            let (kind, number) = (packed >> NUMBER_BITS, packed & ((1 << NUMBER_BITS) - 1));
            // Arithmetic, since no processor could predict a branch on the kind.
            let position = number * (kind / USE);
            bases[(kind + position) as usize] + (number - position)
        }));
    }
}

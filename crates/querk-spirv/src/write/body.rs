//! A function's instructions in a form that is the same in every table of items, so that linking
//! neither copies nor renumbers them.

use std::hash::{Hash, Hasher};

use super::items::{ItemId, Word, Words};

/// The bases before those of the items that the function uses.
const ZERO: u32 = 0;
const OWN_ID: u32 = 1;
const FIRST_USE: u32 = 2;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Body {
    pub(super) instructions: Relocatable,
    pub(super) decorations: Relocatable,
}

/// Each word is an offset from the base with some number.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Relocatable {
    bases: Vec<u32>,
    offsets: Vec<u32>,
}

impl Body {
    /// With the items that it uses, of a table that has `item_count`.
    pub(super) fn new(parts: &[&[Word]], decorations: &[Word], item_count: usize) -> (Body, Words) {
        let mut uses = Words::new();
        let mut item_bases = vec![None; item_count];
        let mut split = |&word: &Word| match word {
            Word::Literal(value) => (ZERO, value),
            Word::Local(number) => (OWN_ID, number),
            Word::Item(ItemId(item)) => {
                let base = item_bases[item as usize].get_or_insert_with(|| {
                    uses.push(word);
                    FIRST_USE + uses.len() as u32 - 1
                });
                (*base, 0)
            }
        };
        let mut relocatable = |parts: &[&[Word]]| {
            let len = parts.iter().map(|part| part.len()).sum();
            let mut lists = (Vec::with_capacity(len), Vec::with_capacity(len));
            parts.iter().for_each(|part| lists.extend(part.iter().map(&mut split)));
            Relocatable { bases: lists.0, offsets: lists.1 }
        };
        let body =
            Body { instructions: relocatable(parts), decorations: relocatable(&[decorations]) };
        (body, uses)
    }

    pub(super) fn len(&self) -> usize {
        self.instructions.offsets.len() + self.decorations.offsets.len()
    }
}

/// A function is long, and a sample of its words tells it from nearly all others.
impl Hash for Body {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let offsets = &self.instructions.offsets;
        self.len().hash(state);
        offsets.iter().step_by(offsets.len() / 64 + 1).for_each(|offset| offset.hash(state));
    }
}

impl Relocatable {
    /// `uses` are the ids of the items that [`Body::new`] listed.
    pub(super) fn write(&self, own_id: u32, uses: impl Iterator<Item = u32>, out: &mut Vec<u32>) {
        let ids: Vec<u32> = [0, own_id].into_iter().chain(uses).collect();
        let words = self.bases.iter().zip(&self.offsets);
        out.extend(words.map(|(&base, offset)| ids[base as usize] + offset));
    }
}

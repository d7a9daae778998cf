//! A function's instructions in a form that is the same in every table of items, so that linking
//! neither copies nor renumbers them.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

use super::items::{ItemId, ItemWord, ItemWords};

/// Marks a word that is added to the function's own id.
const LOCAL: u32 = 1 << 31;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct FunctionWords {
    pub(super) instructions: Relocatable,
    pub(super) decorations: Relocatable,
    /// How many ids it defines.
    pub(super) id_count: u32,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Relocatable {
    words: Vec<u32>,
    /// The positions of the words that are numbers of uses.
    use_sites: Vec<u32>,
}

impl FunctionWords {
    /// With its uses: the items that it mentions, of a table that has `item_count`, and the literals
    /// that would pass for local ids.
    pub(super) fn new(
        parts: &[&[ItemWord]],
        decorations: &[ItemWord],
        id_count: u32,
        item_count: usize,
    ) -> (FunctionWords, ItemWords) {
        let mut uses = ItemWords::new();
        let mut add_use = |word: ItemWord| {
            uses.push(word);
            uses.len() as u32 - 1
        };
        let mut item_uses = vec![None; item_count];
        let mut relocatable = |parts: &[&[ItemWord]]| {
            let len = parts.iter().map(|part| part.len()).sum();
            let (mut words, mut use_sites) = (Vec::with_capacity(len), Vec::with_capacity(len / 3));
            let mut next_site = 0;
            let mut pack = |&word: &ItemWord| {
                let site = next_site;
                next_site += 1;
                match word {
                    ItemWord::Literal(value @ ..LOCAL) => value,
                    ItemWord::Local(number) => LOCAL | number,
                    ItemWord::Literal(_) => {
                        use_sites.push(site);
                        add_use(word)
                    }
                    ItemWord::Item(ItemId(item)) => {
                        use_sites.push(site);
                        *item_uses[item as usize].get_or_insert_with(|| add_use(word))
                    }
                }
            };
            parts.iter().for_each(|part| words.extend(part.iter().map(&mut pack)));
            Relocatable { words, use_sites }
        };
        let (instructions, decorations) = (relocatable(parts), relocatable(&[decorations]));
        (FunctionWords { instructions, decorations, id_count }, uses)
    }

    pub(super) fn len(&self) -> usize {
        self.instructions.words.len() + self.decorations.words.len()
    }

    pub(super) fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        self.hash(&mut hasher);
        hasher.digest128()
    }
}

impl Relocatable {
    /// `uses` are the final words for those that [`FunctionWords::new`] listed.
    pub(super) fn write(&self, own_id: u32, uses: impl Iterator<Item = u32>, out: &mut Vec<u32>) {
        let (start, uses) = (out.len(), uses.collect::<Vec<u32>>());
        // Two plain loops are much faster than one with a branch.
        let relocated = |&word: &u32| if word < LOCAL { word } else { word - LOCAL + own_id };
        out.extend(self.words.iter().map(relocated));
        let written = &mut out[start..];
        for &site in &self.use_sites {
            written[site as usize] = uses[written[site as usize] as usize];
        }
    }
}

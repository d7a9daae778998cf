//! A table of items, which holds each type, constant, variable and helper function once.
//!
//! An item is known by a 128-bit fingerprint, which covers those of the items that it refers to and
//! not their positions. So it is the same in every table, and linking reads only the items that are new.

use std::sync::Arc;

use hashbrown::HashTable;
use querk_ir::Symbol;
use xxhash_rust::xxh3::xxh3_128;

use super::body::FunctionWords;
use super::items::{ItemId, ItemWord, ModuleItem, Section};

/// Each item refers only to earlier ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Table {
    fingerprints: Vec<u128>,
    sections: Vec<Section>,
    entries: Vec<TableEntry>,
    /// Each item's words, and then its decorations.
    words: Vec<ItemWord>,
    extras: Vec<Extra>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct TableEntry {
    start: u32,
    decorations_start: u32,
    end: u32,
    extra: Option<u32>,
}

/// What few items have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Extra {
    pub(super) body: Option<Arc<FunctionWords>>,
    pub(super) identity: Option<Symbol>,
}

/// A [`ModuleItem`] that is held elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub(super) section: Section,
    pub(super) words: &'a [ItemWord],
    pub(super) decorations: &'a [ItemWord],
    pub(super) extra: Option<&'a Extra>,
}

impl<'a> Stored<'a> {
    pub(super) fn body(self) -> Option<&'a FunctionWords> {
        self.extra?.body.as_deref()
    }
}

impl Table {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Stored<'_>> {
        (0..self.len()).map(|position| self.stored(position))
    }

    pub(super) fn sections(&self) -> impl Iterator<Item = Section> {
        self.sections.iter().copied()
    }

    #[inline]
    fn stored(&self, position: usize) -> Stored<'_> {
        let entry = &self.entries[position];
        Stored {
            section: self.sections[position],
            words: &self.words[entry.start as usize..entry.decorations_start as usize],
            decorations: &self.words[entry.decorations_start as usize..entry.end as usize],
            extra: entry.extra.map(|position| &self.extras[position as usize]),
        }
    }

    fn push(&mut self, fingerprint: u128, item: Stored<'_>) {
        let start = self.words.len() as u32;
        self.words.extend_from_slice(item.words);
        let decorations_start = self.words.len() as u32;
        self.words.extend_from_slice(item.decorations);
        let end = self.words.len() as u32;
        let extra = item.extra.map(|_| self.extras.len() as u32);
        self.extras.extend(item.extra.cloned());
        self.entries.push(TableEntry { start, decorations_start, end, extra });
        self.sections.push(item.section);
        self.fingerprints.push(fingerprint);
    }
}

/// A table that is being filled.
pub(super) struct Items {
    table: Table,
    positions: HashTable<u32>,
    /// Spares each fingerprint an allocation.
    bytes: Vec<u8>,
}

impl Items {
    pub(super) fn with_capacity(count: usize) -> Items {
        let table = Table {
            fingerprints: Vec::with_capacity(count),
            sections: Vec::with_capacity(count),
            entries: Vec::with_capacity(count),
            words: Vec::with_capacity(8 * count),
            extras: Vec::with_capacity(count / 4),
        };
        Items { table, positions: HashTable::with_capacity(count), bytes: Vec::with_capacity(256) }
    }

    /// With room for what these tables are likely to have between them.
    pub(super) fn for_merging<'a>(tables: impl Iterator<Item = &'a Table>) -> Items {
        let (sum, most) =
            tables.fold((0, 0), |(sum, most), it| (sum + it.len(), it.len().max(most)));
        Items::with_capacity(most + sum / 4)
    }

    pub(super) fn add(&mut self, item: ModuleItem) -> ItemId {
        let ModuleItem { section, words, body, decorations, identity } = item;
        let extra = (body.is_some() || identity.is_some()).then_some(Extra { body, identity });
        let item =
            Stored { section, words: &words, decorations: &decorations, extra: extra.as_ref() };
        let fingerprint = self.fingerprint(item);
        self.find(fingerprint).unwrap_or_else(|| self.insert(fingerprint, item))
    }

    /// Adds the items of another table, and gives the new id of each.
    pub(super) fn merge(&mut self, other: &Table) -> Vec<ItemId> {
        let mut merged: Vec<ItemId> = Vec::with_capacity(other.len());
        let mut words = Vec::new();
        for (position, &fingerprint) in other.fingerprints.iter().enumerate() {
            let id = self.find(fingerprint).unwrap_or_else(|| {
                let item = other.stored(position);
                words.clear();
                words.extend(item.words.iter().map(|&word| match word {
                    ItemWord::Item(ItemId(position)) => ItemWord::Item(merged[position as usize]),
                    ItemWord::Literal(_) | ItemWord::Local(_) => word,
                }));
                self.insert(fingerprint, Stored { words: &words, ..item })
            });
            merged.push(id);
        }
        merged
    }

    /// Two items that differ give different bytes.
    fn fingerprint(&mut self, item: Stored<'_>) -> u128 {
        const LITERAL: u8 = 0;
        const LOCAL: u8 = 1;
        const ITEM: u8 = 2;
        const END: u8 = 3;
        let bytes = &mut self.bytes;
        bytes.clear();
        bytes.push(item.section as u8);
        for words in [item.words, item.decorations] {
            for &word in words {
                match word {
                    ItemWord::Literal(value) => push_tagged(bytes, LITERAL, value.to_le_bytes()),
                    ItemWord::Local(number) => push_tagged(bytes, LOCAL, number.to_le_bytes()),
                    ItemWord::Item(ItemId(position)) => {
                        let fingerprint = self.table.fingerprints[position as usize];
                        push_tagged(bytes, ITEM, fingerprint.to_le_bytes());
                    }
                }
            }
            bytes.push(END);
        }
        if let Some(Extra { body, identity }) = item.extra {
            let body = body.as_ref().map_or(0, |body| body.fingerprint());
            push_tagged(bytes, identity.is_some().into(), body.to_le_bytes());
            bytes.extend(identity.iter().flat_map(|name| name.as_bytes()));
        }
        xxh3_128(bytes)
    }

    #[inline]
    fn find(&self, fingerprint: u128) -> Option<ItemId> {
        let is_it = |&known: &u32| self.table.fingerprints[known as usize] == fingerprint;
        self.positions.find(fingerprint as u64, is_it).map(|&known| ItemId(known))
    }

    fn insert(&mut self, fingerprint: u128, item: Stored<'_>) -> ItemId {
        let position = self.table.len() as u32;
        self.table.push(fingerprint, item);
        let hash_of = |&known: &u32| self.table.fingerprints[known as usize] as u64;
        self.positions.insert_unique(fingerprint as u64, position, hash_of);
        ItemId(position)
    }

    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    pub(super) fn finish(self) -> Table {
        self.table
    }
}

fn push_tagged<const N: usize>(bytes: &mut Vec<u8>, tag: u8, value: [u8; N]) {
    bytes.push(tag);
    bytes.extend_from_slice(&value);
}

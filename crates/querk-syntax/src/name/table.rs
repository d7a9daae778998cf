//! A database's table of spellings. It only grows, so a name stays good in every revision.

use std::hash::Hasher;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;
use querk_base::Db;
use rustc_hash::FxHasher;
use smol_str::SmolStr;

use super::{CPP_WORDS, Class, INDEX_BITS, Name, PREDEFINED, starts_word};

/// The index of the first name that is not known at compile time.
const FIRST_INTERNED: usize = PREDEFINED.len() + CPP_WORDS.len();

pub(crate) struct NameTable {
    /// The spellings from `FIRST_INTERNED` on. Reading one takes no lock.
    spellings: boxcar::Vec<SmolStr>,
    by_text: Mutex<HashTable<Entry>>,
}

#[derive(Clone, Copy)]
struct Entry {
    name: Name,
    /// Kept so that the table can grow without reading the spellings again.
    hash: u32,
}

/// Interns many spellings under one lock. No other thread can intern while it lives.
pub(crate) struct Interner<'a> {
    table: &'a NameTable,
    by_text: MutexGuard<'a, HashTable<Entry>>,
}

impl Default for NameTable {
    fn default() -> NameTable {
        let predefined = PREDEFINED.iter().copied().filter(|(_, name)| !name.is_cpp_twin());
        let cpp_words = (PREDEFINED.len() as u32..)
            .zip(CPP_WORDS)
            .map(|(index, &(text, _))| (text, Name::pack(Class::Word, index)));
        // A small kernel adds about as many names as are predefined.
        let mut by_text = HashTable::with_capacity(2 * FIRST_INTERNED);
        for (text, name) in predefined.chain(cpp_words) {
            insert(&mut by_text, Entry { name, hash: hash(text) });
        }
        NameTable { spellings: boxcar::Vec::new(), by_text: Mutex::new(by_text) }
    }
}

impl NameTable {
    #[inline]
    pub(crate) fn of(db: &dyn Db) -> &NameTable {
        db.tables().names.get()
    }

    #[inline]
    pub(crate) fn text(&self, name: Name) -> &str {
        name.predefined_text().unwrap_or_else(|| &self.spellings[name.index() - FIRST_INTERNED])
    }

    pub(crate) fn interner(&self) -> Interner<'_> {
        // A panic cannot leave the table half changed.
        let by_text = self.by_text.lock().unwrap_or_else(PoisonError::into_inner);
        Interner { table: self, by_text }
    }
}

impl Interner<'_> {
    #[inline]
    pub(crate) fn intern(&mut self, text: &str) -> Name {
        let hash = hash(text);
        let is_same = |entry: &Entry| entry.hash == hash && self.table.text(entry.name) == text;
        match self.by_text.find(widened(hash), is_same) {
            Some(entry) => entry.name,
            None => self.add(text, hash),
        }
    }

    fn add(&mut self, text: &str, hash: u32) -> Name {
        let index = FIRST_INTERNED + self.table.spellings.push(SmolStr::new(text));
        assert!(index < 1 << INDEX_BITS, "more distinct spellings than a token can number");
        let name = Name::pack(classify(text), index as u32);
        insert(&mut self.by_text, Entry { name, hash });
        name
    }
}

fn insert(by_text: &mut HashTable<Entry>, entry: Entry) {
    by_text.insert_unique(widened(entry.hash), entry, |entry| widened(entry.hash));
}

#[inline]
fn hash(text: &str) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish() as u32
}

/// hashbrown reads both the lowest and the highest bits of a 64-bit hash.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Every punctuator is predefined, so only the other classes get here.
fn classify(text: &str) -> Class {
    match text.as_bytes() {
        [b'0'..=b'9' | b'.', ..] => Class::Number,
        [b'\'', _, ..] => Class::Char,
        [b'"', _, ..] => Class::String,
        _ if text.starts_with(starts_word) => Class::Word,
        _ => Class::Stray,
    }
}

#[cfg(test)]
mod tests {
    use querk_base::BaseDatabase;

    use super::*;
    use crate::name::sym;

    #[test]
    fn clones_share_their_names_and_databases_do_not() {
        let (first, second) = (BaseDatabase::default(), BaseDatabase::default());
        let name = Name::new(&first, "only_in_the_first");
        assert_eq!(Name::new(&first.clone(), "only_in_the_first"), name);
        assert_eq!(name.text(&first.clone()), "only_in_the_first");
        assert_eq!(NameTable::of(&first).spellings.count(), 1);
        assert_eq!(NameTable::of(&second).spellings.count(), 0);
    }

    #[test]
    fn every_spelling_that_cpp_reads_differently_finds_its_meaning() {
        let db = BaseDatabase::default();
        for &(text, name) in PREDEFINED {
            let lexed = Name::new(&db, text);
            assert_eq!(if name.is_cpp_twin() { lexed.in_cpp() } else { lexed }, name, "{text}");
            assert_eq!(lexed.text(&db), text);
        }
        assert_eq!(Name::new(&db, "not_eq").in_cpp(), sym::NE);
        assert_eq!(NameTable::of(&db).spellings.count(), 0);
    }
}

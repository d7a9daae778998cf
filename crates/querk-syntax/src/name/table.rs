//! A database's table of spellings. It only grows, so a name stays good in every revision.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;
use querk_base::Db;
use rustc_hash::{FxBuildHasher, FxHasher};
use smol_str::SmolStr;

use super::{CPP_WORDS, INDEX_BITS, Name, PREDEFINED, TokenClass, starts_word};

/// The index of the first name that is not known at compile time.
const FIRST_INTERNED: usize = PREDEFINED.len() + CPP_WORDS.len();

pub(crate) struct NameTable {
    /// The spellings from `FIRST_INTERNED` on. Reading one takes no lock.
    spellings: boxcar::Vec<SmolStr>,
    by_text: Mutex<HashTable<NameEntry>>,
}

#[derive(Clone, Copy)]
struct NameEntry {
    key: Key,
    name: Name,
}

/// A short spelling itself, or else a hash of it. Most tokens are short, and are then found without
/// a look at the stored spellings.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(u64);

impl Key {
    const IS_HASH: u64 = 1 << 63;

    #[inline]
    fn of(text: &str) -> Key {
        if text.len() < size_of::<u64>() {
            // The leading 1 tells apart spellings that differ only in length.
            return Key(text.bytes().fold(1, |key, byte| key << 8 | u64::from(byte)));
        }
        let mut hasher = FxHasher::default();
        hasher.write(text.as_bytes());
        Key(hasher.finish() | Key::IS_HASH)
    }

    fn is_exact(self) -> bool {
        self.0 & Key::IS_HASH == 0
    }

    fn table_hash(self) -> u64 {
        FxBuildHasher.hash_one(self.0)
    }
}

/// Interns many spellings under one lock. No other thread can intern while it lives.
pub(crate) struct Interner<'a> {
    table: &'a NameTable,
    by_text: MutexGuard<'a, HashTable<NameEntry>>,
}

impl Default for NameTable {
    fn default() -> NameTable {
        let predefined = PREDEFINED.iter().copied().filter(|(_, name)| !name.is_cpp_twin());
        let cpp_words = (PREDEFINED.len() as u32..)
            .zip(CPP_WORDS)
            .map(|(index, &(text, _))| (text, Name::pack(TokenClass::Word, index)));
        // A small kernel adds about as many names as are predefined.
        let mut by_text = HashTable::with_capacity(2 * FIRST_INTERNED);
        for (text, name) in predefined.chain(cpp_words) {
            insert(&mut by_text, NameEntry { key: Key::of(text), name });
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
        let key = Key::of(text);
        let is_same = |entry: &NameEntry| {
            entry.key == key && (key.is_exact() || self.table.text(entry.name) == text)
        };
        match self.by_text.find(key.table_hash(), is_same) {
            Some(entry) => entry.name,
            None => self.add(text, key),
        }
    }

    fn add(&mut self, text: &str, key: Key) -> Name {
        let index = FIRST_INTERNED + self.table.spellings.push(SmolStr::new(text));
        assert!(index < 1 << INDEX_BITS, "more distinct spellings than a token can number");
        let name = Name::pack(classify(text), index as u32);
        insert(&mut self.by_text, NameEntry { key, name });
        name
    }
}

fn insert(by_text: &mut HashTable<NameEntry>, entry: NameEntry) {
    by_text.insert_unique(entry.key.table_hash(), entry, |entry| entry.key.table_hash());
}

/// Every punctuator is predefined, so only the other classes get here.
fn classify(text: &str) -> TokenClass {
    match text.as_bytes() {
        [b'0'..=b'9' | b'.', ..] => TokenClass::Number,
        [b'\'', _, ..] => TokenClass::Char,
        [b'"', _, ..] => TokenClass::String,
        _ if text.starts_with(starts_word) => TokenClass::Word,
        _ => TokenClass::Stray,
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
    fn spellings_that_differ_only_in_length_are_different_names() {
        let db = BaseDatabase::default();
        for byte in ["\0", "a"] {
            for text in (0..20).map(|len| byte.repeat(len)) {
                assert_eq!(Name::new(&db, &text).text(&db), text);
            }
        }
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

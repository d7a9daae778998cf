//! What a database has interned for this crate: types, paths of C++ and the overloads of the
//! built-in functions. The tables only grow, so an index stays good in every revision.
//!
//! Indices are handed out in order of first use, which differs between runs. Never order by them.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;
use querk_base::Db;
use rustc_hash::FxBuildHasher;

use crate::builtins::OverloadTable;
use crate::qualified::PathTable;
use crate::types::InternedType;

#[derive(Default)]
pub(crate) struct SemanticTables {
    pub(crate) types: InternTable<InternedType>,
    pub(crate) paths: PathTable,
    /// The functions whose addresses have been taken.
    pub(crate) addresses: Mutex<rustc_hash::FxHashMap<u64, crate::Qualified>>,
    pub(crate) overloads: OverloadTable,
}

impl SemanticTables {
    #[inline]
    pub(crate) fn of(db: &dyn Db) -> &SemanticTables {
        db.tables().types.get()
    }
}

/// Gives equal values one index. Reading a value takes no lock.
pub(crate) struct InternTable<T> {
    values: boxcar::Vec<T>,
    indices: Mutex<HashTable<u32>>,
}

impl<T> Default for InternTable<T> {
    fn default() -> Self {
        InternTable { values: boxcar::Vec::new(), indices: Mutex::default() }
    }
}

impl<T: Hash + Eq> InternTable<T> {
    pub(crate) fn intern(&self, value: T) -> u32 {
        let hash = FxBuildHasher.hash_one(&value);
        let is_equal = |&index: &u32| self[index] == value;
        let hash_at = |&index: &u32| FxBuildHasher.hash_one(&self[index]);
        let mut indices = lock(&self.indices);
        let entry = indices.entry(hash, is_equal, hash_at);
        *entry.or_insert_with(|| self.values.push(value) as u32).get()
    }
}

impl<T> Index<u32> for InternTable<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.values[index as usize]
    }
}

/// A panic cannot leave one of these tables half changed, so a poisoned lock is still good.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Finds the latest instruction that is equal to a new one.
//!
//! Equal instructions share their youngest operand, and that seldom has many users. So each value
//! lists the first few for which it is the youngest, and only the rest are hashed.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

use crate::{Function, Op, Type, Value, id_at, index_of};

/// A list is searched from end to end, so it must stay shorter than a hash is slow.
const MAX_LISTED: u8 = 4;

pub(super) struct Numbering {
    /// By value.
    links: Vec<Links>,
    /// With their hashes.
    unlisted: HashTable<(Value, u32)>,
}

#[derive(Clone, Copy, Default)]
struct Links {
    user_count: u8,
    latest_user: u32,
    /// The user before this one, in the list of its own youngest operand.
    earlier: u32,
    /// The value's region has ended.
    is_hidden: bool,
}

/// An instruction that is about to be added to `draft`.
pub(super) struct Candidate<'a> {
    pub(super) draft: &'a Function,
    pub(super) op: &'a Op,
    pub(super) ty: Type,
    pub(super) args: &'a [Value],
}

impl Candidate<'_> {
    #[inline]
    fn is(&self, known: Value) -> bool {
        let inst = &self.draft.insts[known];
        self.draft.list(inst.args).iter().eq(self.args) && inst.op == *self.op && inst.ty == self.ty
    }
}

#[inline]
fn is_usable(links: &[Links], value: Value, oldest: u32) -> bool {
    !links[index_of(value)].is_hidden && index_of(value) >= oldest as usize
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) * 0x1_0000_0001
}

impl Numbering {
    pub(super) fn with_capacity(size: usize) -> Numbering {
        Numbering { links: Vec::with_capacity(size), unlisted: HashTable::with_capacity(size / 4) }
    }

    /// Makes room for a value that is added without being numbered.
    #[inline]
    pub(super) fn skip(&mut self) {
        self.links.push(Links::default());
    }

    #[inline]
    pub(super) fn set_visible(&mut self, value: Value, is_visible: bool) {
        self.links[index_of(value)].is_hidden = !is_visible;
    }

    /// Whether the value is visible, and no older than `oldest`.
    #[inline]
    pub(super) fn is_usable(&self, value: Value, oldest: u32) -> bool {
        is_usable(&self.links, value, oldest)
    }

    /// A usable equal of `new`. If there is none, `new` must be the draft's next value.
    #[inline]
    pub(super) fn find_or_enter(&mut self, new: &Candidate<'_>, oldest: u32) -> Option<Value> {
        let Some(&youngest) = new.args.iter().max() else {
            return self.find_or_enter_unlisted(new, oldest);
        };
        let Links { user_count, latest_user, .. } = self.links[index_of(youngest)];
        let mut user = latest_user as usize;
        for _ in 0..user_count {
            if self.is_usable(id_at(user), oldest) && new.is(id_at(user)) {
                return Some(id_at(user));
            }
            user = self.links[user].earlier as usize;
        }
        if user_count == MAX_LISTED {
            return self.find_or_enter_unlisted(new, oldest);
        }
        let fresh = self.links.len() as u32;
        let operand = &mut self.links[index_of(youngest)];
        (operand.user_count, operand.latest_user) = (user_count + 1, fresh);
        self.links.push(Links { earlier: latest_user, ..Links::default() });
        None
    }

    fn find_or_enter_unlisted(&mut self, new: &Candidate<'_>, oldest: u32) -> Option<Value> {
        let hash = FxBuildHasher.hash_one((new.op, new.ty, new.args)) as u32;
        let is_equal = |&(known, known_hash): &(Value, u32)| known_hash == hash && new.is(known);
        let fresh = id_at(self.links.len());
        match self.unlisted.entry(spread(hash), is_equal, |&(_, hash)| spread(hash)) {
            Entry::Occupied(mut entry) => {
                let known = entry.get().0;
                if is_usable(&self.links, known, oldest) {
                    return Some(known);
                }
                entry.get_mut().0 = fresh;
            }
            Entry::Vacant(entry) => _ = entry.insert((fresh, hash)),
        }
        self.skip();
        None
    }
}

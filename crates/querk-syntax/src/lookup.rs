//! Which item declares a name at file scope.
//!
//! [`scope`] knows the order of items, so it changes with every new one. [`visible`] is the
//! firewall: it answers all the lookups that one item can make, with declare-before-use already
//! applied and no ordinal in the answer.

use querk_base::{Db, Unit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::item::{Item, ItemKey, NameKind, Part, is_cpp, items_of};
use crate::name::{Name, sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Declarer<'db> {
    pub name: Name,
    pub kind: NameKind,
    pub item: Item<'db>,
}

type Declarers = SmallVec<[(u32, NameKind); 2]>;

#[derive(Clone, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Scope<'db> {
    items: Vec<Item<'db>>,
    ordinals: FxHashMap<ItemKey, u32>,
    /// For each name, the ordinals of the items that declare it, ascending.
    declarers: FxHashMap<Name, Declarers>,
}

impl<'db> Scope<'db> {
    fn followed_by(mut self, db: &'db dyn Db, items: &[Item<'db>]) -> Self {
        self.ordinals.reserve(items.len());
        self.declarers.reserve(items.len());
        for (ordinal, item) in (self.items.len() as u32..).zip(items) {
            self.ordinals.insert(item.key(db), ordinal);
            for &(name, kind) in item.names(db) {
                self.declarers.entry(name).or_default().push((ordinal, kind));
            }
        }
        self.items.extend(items);
        self
    }

    /// The smallest scope that holds every item up to `item`.
    pub fn around(db: &'db dyn Db, item: Item<'db>) -> &'db Scope<'db> {
        let unit = item.unit(db);
        if item.is_in_preamble(db) { preamble_scope(db, unit) } else { scope(db, unit) }
    }

    pub fn item(&self, key: ItemKey) -> Option<Item<'db>> {
        self.ordinals.get(&key).map(|&ordinal| self.items[ordinal as usize])
    }

    /// Every declaration of `name`, in source order.
    pub fn bindings(&self, name: Name) -> impl Iterator<Item = Declarer<'db>> {
        self.bindings_below(name, u32::MAX)
    }

    /// The declarations of `name` in the items before `user`, in source order.
    pub fn bindings_before(
        &self,
        name: Name,
        user: ItemKey,
    ) -> impl Iterator<Item = Declarer<'db>> {
        self.bindings_below(name, self.ordinal(user))
    }

    fn ordinal(&self, key: ItemKey) -> u32 {
        self.ordinals.get(&key).copied().unwrap_or(0)
    }

    fn bindings_below(&self, name: Name, limit: u32) -> impl Iterator<Item = Declarer<'db>> {
        let declarers = self.declarers.get(&name).map_or(&[][..], |declarers| declarers);
        declarers.iter().take_while(move |&&(ordinal, _)| ordinal < limit).map(
            move |&(ordinal, kind)| Declarer { name, kind, item: self.items[ordinal as usize] },
        )
    }
}

#[salsa::tracked]
pub fn scope<'db>(db: &'db dyn Db, unit: Unit) -> Scope<'db> {
    preamble_scope(db, unit).clone().followed_by(db, items_of(db, unit, Part::Rest))
}

/// What is found here stays valid without a look at the rest of the unit.
#[salsa::tracked]
pub fn preamble_scope<'db>(db: &'db dyn Db, unit: Unit) -> Scope<'db> {
    Scope::default().followed_by(db, items_of(db, unit, Part::Preamble))
}

/// Every declaration of `name` in the unit, for what C++ finds wherever it stands: specialisations,
/// definitions, and functions by the types of their arguments.
#[salsa::tracked(returns(deref))]
pub fn declarers<'db>(db: &'db dyn Db, unit: Unit, name: Name) -> Vec<Declarer<'db>> {
    scope(db, unit).bindings(name).collect()
}

#[salsa::tracked(returns(copy))]
pub fn item_with_key<'db>(db: &'db dyn Db, unit: Unit, key: ItemKey) -> Option<Item<'db>> {
    scope(db, unit).item(key)
}

/// Whether `item` is `user` or comes before it.
#[salsa::tracked(returns(copy))]
pub fn is_visible_to<'db>(db: &'db dyn Db, item: Item<'db>, user: Item<'db>) -> bool {
    let scope = scope(db, user.unit(db));
    scope.ordinal(item.key(db)) <= scope.ordinal(user.key(db))
}

/// The earlier declarations of the identifiers that an item mentions.
#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub struct Visible<'db> {
    /// Grouped by name for binary search, and in source order within a group.
    bindings: Vec<Declarer<'db>>,
}

impl<'db> Visible<'db> {
    /// In source order.
    pub fn bindings(&self, name: Name) -> &[Declarer<'db>] {
        let start = self.bindings.partition_point(|binding| binding.name.index() < name.index());
        let rest = &self.bindings[start..];
        &rest[..rest.iter().take_while(|binding| binding.name == name).count()]
    }

    pub(crate) fn filtered(&self, keep: impl FnMut(&Declarer<'db>) -> bool) -> Visible<'db> {
        Visible { bindings: self.bindings.iter().copied().filter(keep).collect() }
    }

    /// What `name` is when it does not follow `struct`, `union` or `enum`.
    pub fn name_kind(&self, name: Name) -> Option<NameKind> {
        self.bindings(name).iter().map(|binding| binding.kind).find(|&kind| kind != NameKind::Tag)
    }
}

#[salsa::tracked]
pub fn visible<'db>(db: &'db dyn Db, item: Item<'db>) -> Visible<'db> {
    let scope = Scope::around(db, item);
    // A C++ item looks itself up like any other.
    let limit = scope.ordinal(item.key(db)) + u32::from(is_cpp(db, item.unit(db)));
    // Most identifiers are repeats, and this filter spares them the hash table.
    let mut recent = [sym::END; 128];
    let mut names = SmallVec::<[Name; 32]>::new();
    for &name in item.tokens(db) {
        let seen = &mut recent[name.index() % 128];
        if name.is_identifier() && *seen != name {
            *seen = name;
            if scope.declarers.contains_key(&name) {
                names.push(name);
            }
        }
    }
    if scope.declarers.contains_key(&sym::USING) {
        names.push(sym::USING);
    }
    names.sort_unstable_by_key(|name| name.index());
    names.dedup();
    Visible { bindings: names.iter().flat_map(|&name| scope.bindings_below(name, limit)).collect() }
}

//! The part of a lookup that goes through namespaces and their using-directives.

use querk_base::Db;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Local, Meaning, Scope, Scopes, Site, Wanted};
use crate::item::{Item, NameKind};
use crate::lookup::Declarer;
use crate::name::{Name, sym};
use crate::shape::{Declared, Form, shape};

/// The namespaces that one lookup has come to, each once.
struct Searched<'db> {
    db: &'db dyn Db,
    list: Vec<&'db str>,
    listed: FxHashSet<&'db str>,
    /// The using-directives that it has yet to follow, by the namespace that they are in.
    directives: FxHashMap<&'db str, Vec<Item<'db>>>,
}

impl<'db> Searched<'db> {
    fn new(db: &'db dyn Db, site: &Site<'db>) -> Self {
        let mut directives = FxHashMap::<_, Vec<_>>::default();
        for &Declarer { item, .. } in site.visible.bindings(sym::USING) {
            directives.entry(item.namespace(db).text(db)).or_default().push(item);
        }
        Searched { db, list: Vec::new(), listed: FxHashSet::default(), directives }
    }

    fn add(&mut self, namespace: &'db str) {
        if self.listed.insert(namespace) {
            self.list.push(namespace);
        }
    }

    /// Adds those that the using-directives in `namespace` name.
    fn add_nominated(&mut self, namespace: &str) {
        for directive in self.directives.remove(namespace).unwrap_or_default() {
            if let Some(inner) = nominated(self.db, directive) {
                self.add(inner.text(self.db));
            }
        }
    }
}

fn is_member(binding: &Declarer<'_>) -> bool {
    matches!(binding.kind, NameKind::MemberType | NameKind::MemberTemplate)
}

impl<'db> Scopes<'db> {
    /// The names of a namespace that a using-directive nominates seem to be in the nearest one that
    /// holds both it and the directive.
    pub(super) fn outwards(&self, site: &Site<'db>, name: Name, wanted: Wanted) -> Meaning<'db> {
        let (mut innermost, mut searched) = (None, Searched::new(self.db, site));
        for (locals, local) in self.locals_at(site) {
            match local {
                Local::Entered(Scope::Namespace(entered)) => {
                    innermost = innermost.or(Some(*entered))
                }
                Local::Name(directive) if directive.name == sym::USING => {
                    let site = Site { item: self.item, visible: self.visible, locals, class: None };
                    self.nominated_by(directive, &site).into_iter().for_each(|it| searched.add(it));
                }
                _ => {}
            }
        }
        let mut outer = innermost.unwrap_or_else(|| site.item.namespace(self.db).text(self.db));
        let mut expanded = 0;
        loop {
            searched.add(outer);
            while let Some(&namespace) = searched.list.get(expanded) {
                searched.add_nominated(namespace);
                expanded += 1;
            }
            let is_within = |inner: &&&str| {
                let rest = inner.strip_prefix(outer);
                rest.is_some_and(|it| outer.is_empty() || it.is_empty() || it.starts_with("::"))
            };
            let found = (searched.list.iter().rev().filter(is_within))
                .map(|namespace| self.in_namespace(site, namespace, name, wanted))
                .fold(Meaning::Undeclared, Meaning::and);
            if found.is_settled() || outer.is_empty() {
                return found;
            }
            outer = outer.rsplit_once("::").map_or("", |(outer, _)| outer);
        }
    }

    /// For a qualified name. Using-directives count only if the namespace itself lacks it.
    pub(super) fn in_namespace_or_nominated(
        &self,
        site: &Site<'db>,
        namespace: &'db str,
        name: Name,
        wanted: Wanted,
    ) -> Meaning<'db> {
        let (mut searched, mut next, mut found) =
            (Searched::new(self.db, site), 0, Meaning::Undeclared);
        searched.add(namespace);
        while let Some(&namespace) = searched.list.get(next) {
            match self.in_namespace(site, namespace, name, wanted) {
                Meaning::Undeclared => searched.add_nominated(namespace),
                own => found = found.and(own),
            }
            next += 1;
        }
        found
    }

    fn in_namespace(
        &self,
        site: &Site<'db>,
        namespace: &str,
        name: Name,
        wanted: Wanted,
    ) -> Meaning<'db> {
        let home_of = |binding: &Declarer<'db>| binding.item.namespace(self.db);
        let mut found = Meaning::Undeclared;
        for binding in site.visible.bindings(name) {
            // In `namespace a::b {`, the name `b` is not in the item's own namespace.
            let may_be_here = || {
                binding.kind == NameKind::Namespace || home_of(binding).text(self.db) == namespace
            };
            if is_member(binding) || !wanted.admits(binding.kind) || !may_be_here() {
                continue;
            }
            for (declared, site) in self.declarations(binding) {
                let home = match declared.form {
                    Form::Namespace { outer, .. } => outer,
                    _ => home_of(binding),
                };
                if home.text(self.db) == namespace && declared.qualifier.is_empty() {
                    found = found.and(self.declared_by(declared, &site, false, wanted));
                }
            }
            // Opening a namespace again says nothing new.
            if found.kind() == Some(NameKind::Namespace) {
                break;
            }
        }
        found
    }

    fn nominated_by(&self, directive: &Declared, site: &Site<'db>) -> Option<&'db str> {
        let Form::Refers(target) = &directive.form else { return None };
        let Scope::Namespace(namespace) = self.scope_named(site, &target.names) else {
            return None;
        };
        Some(namespace)
    }
}

/// Most names are of one kind in all the namespaces that have them, which spares the search.
pub(super) fn common_kind<'db>(
    site: &Site<'db>,
    name: Name,
    wanted: Wanted,
) -> Option<Meaning<'db>> {
    let bindings = site.visible.bindings(name).iter().filter(|it| !is_member(it));
    let mut kinds = bindings.map(|binding| match binding.kind {
        NameKind::Host => NameKind::Value,
        NameKind::HostTemplate => NameKind::ValueTemplate,
        kind => kind,
    });
    let Some(first) = kinds.next() else { return Some(Meaning::Undeclared) };
    let is_common =
        wanted == Wanted::Kind && first != NameKind::Using && kinds.all(|it| it == first);
    is_common.then(|| Meaning::of_kind(first))
}

/// The namespace that a using-directive names. Only earlier directives are asked in turn, so there
/// is no cycle.
#[salsa::tracked(returns(copy))]
fn nominated<'db>(db: &'db dyn Db, directive: Item<'db>) -> Option<Name> {
    let shape = shape(db, directive);
    let declared = shape.declared.iter().find(|it| it.name == sym::USING)?;
    let scopes = Scopes::new(db, directive, &shape.visible);
    Some(Name::new(db, scopes.nominated_by(declared, &scopes.start())?))
}

//! Refuses a program whose meaning depends on where a template is first instantiated.
//!
//! querk makes every instance as if at the end of the unit. C++ allows that for the body of a
//! function. A class, a constant or a signature is made where it is first needed, and must not see
//! the overloads that come after that.

use querk_syntax::{Item, Name, NodeId, Part, declarers, is_visible_to, items_of, sym};
use rustc_hash::FxHashSet;

use crate::check::cpp::calls::overloads::{CallRequest, OverloadChoice};
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::{Checker, Decl};
use crate::qualified::Qualified;

impl<'db> Checker<'db> {
    /// `overload` is declared after this template, and is found through `class`, which the call's
    /// arguments name.
    pub(crate) fn refuse_if_too_late(
        &mut self,
        overload: &Decl<'db>,
        class: Qualified,
        givens: &[Given],
        node: NodeId,
    ) {
        if self.context().site.scope.is_function(self.db)
            || !self.may_be_instantiated_before(overload.site.item, class.name(self.db))
        {
            return;
        }
        let sources = self.sources(givens);
        let request = CallRequest { givens, ..CallRequest::new(&sources, node) };
        if let OverloadChoice::Best(_) = self.choose_among(std::slice::from_ref(overload), request)
        {
            self.beyond(
                "overloads that are declared after a use of a template that needs them",
                node,
            );
        }
    }

    /// Whether an item before `end` may need an instance of this template for `class`. It goes by
    /// the names that the items mention, and so also follows aliases and other templates.
    fn may_be_instantiated_before(&self, end: Item<'db>, class: Name) -> bool {
        let (db, unit) = (self.db, self.item.unit(self.db));
        let names_of = |item: Item<'db>| item.names(db).iter().map(|&(name, _)| name);
        let class_item = declarers(db, unit, class).first().map(|it| it.item);
        let items = Part::BOTH.into_iter().flat_map(|part| items_of(db, unit, part)).copied();
        let mut leading_here: FxHashSet<Name> = names_of(self.item).collect();
        for item in items.take_while(|&it| it != end).skip_while(|&it| it != self.item).skip(1) {
            let tokens = item.tokens(db);
            if !tokens.iter().any(|it| leading_here.contains(it)) {
                continue;
            }
            // Another template needs nothing until it is used itself, unless it names the class.
            let is_template =
                matches!(tokens, [sym::TEMPLATE, sym::LT, next, ..] if *next != sym::GT);
            let sees_class = class_item.is_none_or(|it| is_visible_to(db, it, item));
            if sees_class && (!is_template || tokens.contains(&class)) {
                return true;
            }
            leading_here.extend(names_of(item));
        }
        false
    }
}

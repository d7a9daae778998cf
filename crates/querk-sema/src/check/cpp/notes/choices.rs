//! Where the name that is being typed in C++ may be declared.

use querk_base::Db;
use querk_syntax::ast::TagBody;
use querk_syntax::{Item, Name, parse, sym};

use super::meanings::NOWHERE;
use crate::check::Checker;
use crate::editor::{Choices, facts};
use crate::qualified::Qualified;

/// `before` is the token that the name follows.
pub(crate) fn choices<'db>(db: &'db dyn Db, item: Item<'db>, before: usize) -> Choices {
    let (mut checker, facts) = (Checker::for_editor(db, item), facts(db, item));
    let operator = item.tokens(db)[before];
    let mut scopes = Vec::new();
    if matches!(operator, sym::DOT | sym::ARROW | sym::COLON_COLON) {
        scopes.extend(facts.scopes.iter().find(|it| it.0 == before).map(|it| it.1));
    } else {
        let enclosing = facts.enclosing_classes.iter().rfind(|(brace, _)| *brace <= before);
        scopes.extend(enclosing.into_iter().flat_map(|(_, classes)| classes));
        checker.find_outwards(|_, namespace| {
            scopes.push(namespace);
            None
        });
    }
    let mut choices = Choices::default();
    for scope in scopes {
        if scope.is_namespace(db) {
            choices.namespaces.push(scope.key());
            continue;
        }
        for name in checker.member_names(scope) {
            let first = checker.member_meanings(scope, name).into_iter().next();
            choices.members.extend(first.map(|it| (name, it.referent, it.meaning)));
        }
    }
    // An object has no types as its members.
    choices.members.retain(|it| !matches!(operator, sym::DOT | sym::ARROW) || !it.2.is_type());
    choices
}

impl Checker<'_> {
    /// With those of its bases, and without constructors, destructors and operators.
    fn member_names(&mut self, scope: Qualified) -> Vec<Name> {
        let (db, mut names) = (self.db, Vec::new());
        for path in self.lineage(scope, NOWHERE) {
            let Some(class) = self.class(path, NOWHERE) else { continue };
            let ast = parse(db, class.site.item);
            let enumerators = |body| match body {
                Some(TagBody::Enumerators(list)) => ast[list].iter().map(|it| it.name).collect(),
                _ => Vec::new(),
            };
            names.extend(enumerators(class.tagged.body));
            for entry in
                class.members().flat_map(|it| it.anonymous_members().into_iter().chain([it]))
            {
                if let Some((_, tagged)) = entry.tagged() {
                    names.extend(tagged.tag);
                    names.extend(enumerators(tagged.body.filter(|_| !tagged.is_scoped)));
                }
                names.extend(entry.decls().filter_map(|decl| decl.declarator.name));
            }
            names.retain(|&name| name != path.name(db));
        }
        let is_word =
            |name: &Name| name.text(db).chars().all(|it| it == '_' || it.is_alphanumeric());
        names.retain(|name| name.is_identifier() && is_word(name));
        names
    }
}

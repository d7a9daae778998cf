//! Finds the syntax that declares a name in a namespace or a class.

use la_arena::Idx;
use querk_syntax::ast::{
    self, Ast, BaseType, Declaration, Derivation, Segment, StmtKind, Tagged, TemplateParameter,
};
use querk_syntax::{Declarer, Item, List, Name, NameKind, NodeId, declarers, parse};
use smallvec::SmallVec;

use crate::check::cpp::{Checker, Decl, Frame, LookupSite};
use crate::qualified::Qualified;

/// A statement at namespace or class scope, without the template heads before it.
#[derive(Clone)]
pub(crate) struct ScopeEntry<'db> {
    pub(crate) site: LookupSite<'db>,
    pub(crate) ast: &'db Ast,
    /// Outermost first. Only a member that is defined outside its class can have several.
    pub(crate) templates: SmallVec<[&'db [TemplateParameter]; 1]>,
    pub(crate) kind: StmtKind,
}

impl<'db> ScopeEntry<'db> {
    pub(crate) fn new(
        site: LookupSite<'db>,
        ast: &'db Ast,
        statement: ast::StmtId,
    ) -> ScopeEntry<'db> {
        let (mut kind, mut templates) = (ast[statement].kind, SmallVec::new());
        while let StmtKind::Template { parameters, declaration } = kind {
            templates.push(&ast[parameters]);
            kind = ast[declaration].kind;
        }
        ScopeEntry { site, ast, templates, kind }
    }

    pub(crate) fn template(&self) -> Option<&'db [TemplateParameter]> {
        self.templates.last().copied()
    }

    pub(crate) fn declaration(&self) -> Option<&'db Declaration> {
        match self.kind {
            StmtKind::Declaration(id) | StmtKind::Function { head: id, .. } => Some(&self.ast[id]),
            _ => None,
        }
    }

    /// The class or enum that it defines, or declares alone.
    pub(crate) fn tagged(&self) -> Option<(Idx<Tagged>, &'db Tagged)> {
        let declaration = self.declaration().filter(|it| !it.specifiers.is_friend)?;
        let BaseType::Tagged(id) = declaration.specifiers.base else { return None };
        let tagged = &self.ast[id];
        (tagged.body.is_some() || declaration.declarators.is_empty()).then_some((id, tagged))
    }

    pub(crate) fn decls(&self) -> impl Iterator<Item = Decl<'db>> + use<'db> {
        self.decls_where(|_| true)
    }

    pub(crate) fn decls_named(&self, name: Name) -> impl Iterator<Item = Decl<'db>> + use<'db> {
        self.decls_where(move |declared| declared == name)
    }

    fn decls_where<F: Fn(Name) -> bool>(
        &self,
        is_wanted: F,
    ) -> impl Iterator<Item = Decl<'db>> + use<'db, F> {
        let (ast, declaration) = (self.ast, self.declaration());
        let (site, template) = (self.site.clone(), self.template());
        let body = if let StmtKind::Function { body, .. } = self.kind { Some(body) } else { None };
        let declarators = declaration.map_or(List::EMPTY, |it| it.declarators);
        let wanted = ast[declarators].iter().filter(move |it| it.name.is_some_and(&is_wanted));
        wanted.filter_map(move |declarator| {
            let specifiers = &declaration?.specifiers;
            Some(Decl { site: site.clone(), ast, template, specifiers, declarator, body })
        })
    }
}

impl<'db> Decl<'db> {
    pub(crate) fn is_function(&self) -> bool {
        matches!(self.ast[self.declarator.derivations].last(), Some(Derivation::Function { .. }))
    }

    /// The scopes that are written before its name.
    pub(crate) fn qualifier(&self) -> &'db [Segment] {
        self.ast[self.declarator.path].split_last().map_or(&[], |(_, qualifier)| qualifier)
    }

    /// The template arguments that are written after its name.
    pub(crate) fn written_arguments(&self) -> Option<&'db [ast::ExprId]> {
        self.ast[self.declarator.path].last()?.arguments.map(|list| &self.ast[list])
    }

    /// Whether it brings a name into its scope, and is not about one that is there already.
    pub(crate) fn is_primary(&self) -> bool {
        self.declarator.path.is_empty() && self.template.is_none_or(|it| !it.is_empty())
    }
}

pub(crate) fn is_at_namespace_scope(binding: &Declarer<'_>) -> bool {
    use NameKind::{Host, HostTemplate, MemberTemplate, MemberType};
    !matches!(binding.kind, MemberType | MemberTemplate | Host | HostTemplate)
}

impl<'db> Checker<'db> {
    pub(crate) fn entry_of(&self, item: Item<'db>) -> Option<ScopeEntry<'db>> {
        let ast = parse(self.db, item);
        Some(ScopeEntry::new(LookupSite::of_item(self.db, item), ast, ast.root?))
    }

    /// The items of the unit that may declare `name`, wherever they stand.
    pub(super) fn entries_anywhere(&self, name: Name) -> Vec<ScopeEntry<'db>> {
        let bindings = declarers(self.db, self.item.unit(self.db), name).iter();
        let mut items: Vec<_> =
            bindings.filter(|it| is_at_namespace_scope(it)).map(|it| it.item).collect();
        items.dedup();
        items.into_iter().filter_map(|item| self.entry_of(item)).collect()
    }

    /// What may declare `name` as a member of `scope`: inside it, or outside with a qualifier.
    /// The latter come with their qualifier still to be matched.
    pub(crate) fn entries_for(
        &mut self,
        scope: Qualified,
        name: Name,
        node: NodeId,
    ) -> Vec<ScopeEntry<'db>> {
        let class = scope.is_type(self.db).then(|| self.class(scope, node)).flatten();
        let mut entries = Vec::from_iter(class.into_iter().flat_map(|it| it.members_named(name)));
        entries.extend(self.entries_anywhere(name));
        entries
    }

    /// Every declaration of a function or variable in `scope`, specialisations too.
    pub(crate) fn all_decls(
        &mut self,
        scope: Qualified,
        name: Name,
        node: NodeId,
    ) -> Vec<Decl<'db>> {
        let mut decls = Vec::new();
        for entry in self.entries_for(scope, name, node) {
            for mut decl in entry.decls_named(name) {
                if let Some((site, template)) = self.place_in(scope, &entry, decl.qualifier(), node)
                {
                    (decl.site, decl.template) = (site, template);
                    decls.push(decl);
                }
            }
        }
        decls
    }

    /// If what `entry` declares with this qualifier is a member of `scope`, its site as such, and
    /// the template parameters that are its own.
    pub(crate) fn place_in(
        &mut self,
        scope: Qualified,
        entry: &ScopeEntry<'db>,
        qualifier: &'db [Segment],
        node: NodeId,
    ) -> Option<(LookupSite<'db>, Option<&'db [TemplateParameter]>)> {
        let Some(last) = qualifier.last() else {
            return (entry.site.scope == scope).then(|| (entry.site.clone(), entry.template()));
        };
        let (mut site, mut own) = (entry.site.clone(), &entry.templates[..]);
        if let (Some(written), Some((outer, rest))) = (last.arguments, own.split_first()) {
            (site, _) = self.match_pattern(
                &site,
                outer,
                &entry.ast[written],
                scope.arguments(self.db),
                node,
            )?;
            own = rest;
        }
        let named = self.quietly(|it| it.within(&site, node, |it| it.resolve_scope(qualifier)))?;
        if named != scope {
            return None;
        }
        // The class's names are visible, and so are its parameters as they are called here.
        let class = scope.is_type(self.db).then(|| self.class(scope, node)).flatten();
        let frames = class.and_then(|class| class.site.frames.clone());
        let mut inside = LookupSite { item: site.item, scope, frames };
        for frame in site.frames() {
            if let Frame::Argument(name, argument) = *frame {
                inside.push(Frame::Argument(name, argument));
            }
        }
        if inside.frames.is_some() && scope.is_instance(self.db) {
            // A member hides a parameter.
            inside.push(Frame::Class(scope));
        }
        Some((inside, own.first().copied()))
    }
}

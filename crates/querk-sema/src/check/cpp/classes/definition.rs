//! Classes: which definition an instance has, and its bases.

use la_arena::Idx;
use querk_base::{Code, Db};
use querk_syntax::ast::{self, Ast, StmtKind, TagBody, TagKind, Tagged};
use querk_syntax::{Name, NodeId, item_with_key, parse};

use crate::check::cpp::names::declarations::ScopeEntry;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::templates::deduction::Specialization;
use crate::check::cpp::{Checker, Decl, Frame, LookupSite};
use crate::qualified::{BlockName, Kind, Qualified, TemplateArgument, WrittenType};
use crate::types::{QualType, Record, Type, TypeKind};

/// Which definition a class or an enum has. It refers to no syntax tree, so it can outlive one.
#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct ClassDefinition<'db> {
    /// Inside its braces.
    site: LookupSite<'db>,
    id: Idx<Tagged>,
    /// Each name that a member declares, with the position of that member.
    names: Vec<(Name, usize)>,
}

/// A definition together with its syntax.
#[derive(Clone, Copy)]
pub(crate) struct Class<'db> {
    /// Inside its braces.
    pub(crate) site: &'db LookupSite<'db>,
    pub(crate) tagged: &'db Tagged,
    ast: &'db Ast,
    names: &'db [(Name, usize)],
}

impl<'db> Class<'db> {
    pub(crate) fn new(db: &'db dyn Db, definition: &'db ClassDefinition<'db>) -> Class<'db> {
        let ClassDefinition { site, id, names } = definition;
        let ast = parse(db, site.item);
        Class { site, tagged: &ast[*id], ast, names }
    }

    pub(crate) fn is_enum(self) -> bool {
        self.tagged.kind == TagKind::Enum
    }

    pub(crate) fn has_bases(self) -> bool {
        !self.is_enum() && !self.tagged.bases.is_empty()
    }

    pub(crate) fn member(self, position: usize) -> ScopeEntry<'db> {
        ScopeEntry::new(self.site.clone(), self.ast, members_of(self.ast, self.tagged)[position])
    }

    pub(crate) fn members(self) -> impl Iterator<Item = ScopeEntry<'db>> {
        (0..members_of(self.ast, self.tagged).len()).map(move |position| self.member(position))
    }

    /// The members that declare `name`, in the order in which they are written.
    pub(crate) fn members_named(self, name: Name) -> impl Iterator<Item = ScopeEntry<'db>> {
        self.names.iter().filter(move |it| it.0 == name).map(move |it| self.member(it.1))
    }

    pub(crate) fn decls_named(self, name: Name) -> impl Iterator<Item = Decl<'db>> {
        self.members_named(name).flat_map(move |member| member.decls_named(name))
    }
}

fn members_of<'db>(ast: &'db Ast, tagged: &Tagged) -> &'db [ast::StmtId] {
    match tagged.body {
        Some(TagBody::Members(members)) => &ast[members],
        _ => &[],
    }
}

impl<'db> ScopeEntry<'db> {
    /// All that a lookup in its scope could find in it.
    fn declared_names(&self) -> Vec<Name> {
        let ast = self.ast;
        let mut names: Vec<Name> = self.decls().filter_map(|it| it.declarator.name).collect();
        if let StmtKind::Using(path) | StmtKind::UsingEach(path, _) = self.kind {
            names.extend(ast[path].last().map(|it| it.name));
        }
        if let Some((_, tagged)) = self.tagged() {
            names.extend(tagged.tag);
            if let Some(TagBody::Enumerators(list)) = tagged.body {
                names.extend(ast[list].iter().map(|it| it.name));
            }
        }
        names.extend(self.anonymous_members().iter().flat_map(ScopeEntry::declared_names));
        names
    }

    /// If it is an anonymous struct or union, the members of that and of any within it.
    pub(crate) fn anonymous_members(&self) -> Vec<ScopeEntry<'db>> {
        let is_alone = self.declaration().is_some_and(|it| it.declarators.is_empty());
        let Some(&Tagged { tag: None, body: Some(TagBody::Members(members)), .. }) =
            self.tagged().filter(|_| is_alone).map(|(_, tagged)| tagged)
        else {
            return Vec::new();
        };
        let entries =
            self.ast[members].iter().map(|&it| ScopeEntry::new(self.site.clone(), self.ast, it));
        entries.flat_map(|entry| entry.anonymous_members().into_iter().chain([entry])).collect()
    }
}

impl<'db> Checker<'db> {
    /// The name of the class or enum that `tagged` declares at `site`.
    pub(crate) fn type_path(
        &mut self,
        site: &LookupSite<'db>,
        id: Idx<Tagged>,
        tagged: &Tagged,
    ) -> Qualified {
        let is_local = site.scope.is_function(self.db);
        if let Some(tag) = tagged.tag.filter(|_| !is_local) {
            return site.scope.child(self.db, tag, Kind::Type(None), None);
        }
        let item = site.item.key(self.db);
        // An unnamed class goes by its item's name, which is usually its typedef.
        let name = tagged
            .tag
            .unwrap_or_else(|| Name::new(self.db, &format!("({})", item.name.text(self.db))));
        let surroundings = if is_local { self.surroundings_of(tagged) } else { Box::default() };
        let kind = Kind::Type(Some(WrittenType { item, id, surroundings }));
        site.scope.child(self.db, name, kind, None)
    }

    /// A class or an enum where it is written with its keyword.
    pub(crate) fn cpp_tagged_type(&mut self, id: Idx<Tagged>) -> Type {
        let tagged = &self.ast[id];
        if tagged.body.is_none() {
            let Some(tag) = tagged.tag else { return Type::ERROR };
            let segment =
                ast::Segment { name: tag, arguments: tagged.arguments, node: tagged.node };
            return match self.find_tag(&[&self.ast[tagged.qualifier], &[segment]].concat()) {
                Some(Found::Type(ty)) => ty.ty,
                _ => Type::class(
                    self.db,
                    Qualified::GLOBAL.child(self.db, tag, Kind::Type(None), None),
                ),
            };
        }
        let site = self.context().site.clone();
        let path = self.type_path(&site, id, tagged);
        let ty = match tagged.kind {
            TagKind::Enum => self.enumeration_of(path, tagged.node).map_or(Type::ERROR, |it| it.ty),
            _ => Type::class(self.db, path),
        };
        if site.scope.is_function(self.db) {
            // Its mistakes are reported even if nothing uses it.
            self.complete(ty);
            self.declare_local_type(path, ty, tagged);
        }
        ty
    }

    /// The bases that depend on a template's parameters. An unqualified name is not sought there.
    pub(crate) fn dependent_bases(&mut self, path: Qualified, node: NodeId) -> Vec<Qualified> {
        let class = path.is_instance(self.db).then(|| self.class(path, node)).flatten();
        let Some(class) = class else { return Vec::new() };
        let (ast, tokens) = (parse(self.db, class.site.item), class.site.item.tokens(self.db));
        let is_parameter = |&name: &Name| {
            class.site.frames().any(|it| matches!(*it, Frame::Argument(own, _) if own == name))
        };
        // A pack stands for any number of bases.
        let count = self.bases(path, node).len();
        let written = ast[class.tagged.bases].iter().flat_map(|written| {
            let is_pack = ast.declarator_of(*written).packs.is_some();
            std::iter::repeat_n(
                written,
                if is_pack { (count + 1).saturating_sub(class.tagged.bases.len()) } else { 1 },
            )
        });
        let bases = self.bases(path, node).iter().copied().zip(written);
        let dependent = bases.filter(|&(base, &written)| {
            let is_sibling = base.parent(self.db) == path.parent(self.db)
                && base.parent(self.db).is_instance(self.db);
            is_sibling || tokens[ast[written].specifiers.node.tokens()].iter().any(is_parameter)
        });
        dependent.map(|(base, _)| base).collect()
    }

    /// The declarations of the class or enum of this name in `scope`, specialisations too.
    pub(crate) fn type_entries(
        &mut self,
        scope: Qualified,
        name: Name,
        node: NodeId,
    ) -> Vec<(ScopeEntry<'db>, &'db Tagged)> {
        let mut found = Vec::new();
        for mut entry in self.entries_for(scope, name, node) {
            if let Some((_, tagged)) = entry.tagged().filter(|(_, it)| it.tag == Some(name))
                && let Some((site, own)) =
                    self.place_in(scope, &entry, &entry.ast[tagged.qualifier], node)
            {
                (entry.site, entry.templates) = (site, own.into_iter().collect());
                found.push((entry, tagged));
            }
        }
        found
    }

    /// The instance that these written arguments give, with its defaults.
    pub(crate) fn class_instance(
        &mut self,
        template: Qualified,
        given: &[TemplateArgument],
        node: NodeId,
    ) -> Option<Qualified> {
        let entries = self.type_entries(template.parent(self.db), template.name(self.db), node);
        let primaries = entries.iter().filter(|(_, tagged)| tagged.arguments.is_none());
        let defaults = |entry: &ScopeEntry<'db>| {
            entry
                .template()
                .iter()
                .flat_map(|it| it.iter())
                .filter(|it| it.default.is_some())
                .count()
        };
        let (primary, _) = primaries.max_by_key(|(entry, _)| defaults(entry))?;
        let (_, arguments) = self.bind_written(&primary.site, primary.template()?, given, node)?;
        self.bounded(template.with_arguments(self.db, Some(&arguments)), node)
    }

    /// None if it has no definition.
    pub(crate) fn find_class(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<ClassDefinition<'db>> {
        let (mut site, id) = match &path.parts(self.db).kind {
            Kind::Type(Some(written)) => (self.site_of_written(path, written, node)?, written.id),
            _ => self.definition_by_name(path, node)?,
        };
        let ast = parse(self.db, site.item);
        let tagged = ast.tagged_at(id)?;
        self.report_syntax_errors_of(site.item, node);
        site.scope = path;
        if tagged.kind != TagKind::Enum {
            site.push(Frame::Class(path));
        }
        let mut names = Vec::new();
        for (position, &member) in members_of(ast, tagged).iter().enumerate() {
            let declared = ScopeEntry::new(site.clone(), ast, member).declared_names();
            let first = names.len();
            for name in declared {
                if !names[first..].contains(&(name, position)) {
                    names.push((name, position));
                }
            }
        }
        Some(ClassDefinition { site, id, names })
    }

    /// Where a local or unnamed type stands.
    fn site_of_written(
        &mut self,
        path: Qualified,
        written: &WrittenType,
        node: NodeId,
    ) -> Option<LookupSite<'db>> {
        let (scope, unit) = (path.parent(self.db), self.item.unit(self.db));
        let mut site = match scope.parts(self.db).kind {
            Kind::Type(_) => self.class(scope, node)?.site.clone(),
            Kind::Function { .. } => self.definition(scope, node)?.inside(),
            _ => LookupSite::of_item(self.db, item_with_key(self.db, unit, written.item)?),
        };
        written.surroundings.iter().for_each(|&name| site.push(Frame::Block(name)));
        Some(site)
    }

    fn definition_by_name(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<(LookupSite<'db>, Idx<Tagged>)> {
        let scope = path.parent(self.db);
        let entries = self.type_entries(scope, path.name(self.db), node);
        let announced = entries.iter().filter(|(_, it)| it.body.is_none());
        for (entry, tagged) in announced.filter(|(_, it)| !it.attributes.is_empty()) {
            self.within(&entry.site, node, |it| {
                it.refuse_stray_layout(tagged);
                Some(())
            });
        }
        let mut parameters = entries.iter().flat_map(|(entry, _)| {
            entry
                .template()
                .into_iter()
                .flatten()
                .filter_map(|it| Some(entry.ast[it.ty()?].specifiers.base))
        });
        // Values are matched without their types.
        if parameters.any(|it| it == ast::BaseType::Auto)
            && entries.iter().any(|(_, it)| it.arguments.is_some())
        {
            self.beyond("specialisations of templates with `auto` parameters", node);
        }
        let specializations = entries.iter().filter_map(|(entry, tagged)| {
            let written = &entry.ast[tagged.arguments?];
            Some((
                Specialization { site: entry.site.clone(), parameters: entry.template()?, written },
                entry.tagged()?,
            ))
        });
        let (site, (id, tagged)) =
            match self.best_specialization(specializations.collect(), path, node) {
                Some(best) => best,
                None => {
                    // A user's class takes the place of one in querk's own headers.
                    let (entry, _) = entries
                        .iter()
                        .rfind(|(_, it)| it.arguments.is_none() && it.body.is_some())?;
                    let given: Vec<_> = path.arguments(self.db).iter().copied().map(Some).collect();
                    (
                        self.bind_arguments(
                            &entry.site,
                            entry.template().unwrap_or_default(),
                            &given,
                            node,
                        )?
                        .0,
                        entry.tagged()?,
                    )
                }
            };
        tagged.body.map(|_| (site, id))
    }

    /// The most special of those that match `instance`, and its site with its arguments bound.
    pub(crate) fn best_specialization<T>(
        &mut self,
        all: Vec<(Specialization<'db>, T)>,
        instance: Qualified,
        node: NodeId,
    ) -> Option<(LookupSite<'db>, T)> {
        let mut matching = Vec::new();
        for (it, payload) in all {
            if let Some((site, _)) = self.match_pattern(
                &it.site,
                it.parameters,
                it.written,
                instance.arguments(self.db),
                node,
            ) {
                matching.push((it, site, payload));
            }
        }
        let mut beats_all = |&index: &usize| {
            let mut others = (0..matching.len()).filter(|&other| other != index);
            others.all(|other| self.is_as_special([&matching[index].0, &matching[other].0], node))
        };
        let Some(best) = (0..matching.len()).rev().find(&mut beats_all) else {
            if !matching.is_empty() {
                self.report(
                    Code::InvalidType,
                    format!("several specialisations suit `{}` equally", instance.display(self.db)),
                    node,
                );
            }
            return None;
        };
        let (_, site, payload) = matching.swap_remove(best);
        Some((site, payload))
    }

    pub(crate) fn find_bases(&mut self, path: Qualified, node: NodeId) -> Option<Vec<Qualified>> {
        let class = self.class(path, node)?;
        // The list of bases sees the class's own name, but none of its members.
        let (mut site, own) = (class.site.clone(), Type::class(self.db, path));
        site.pop();
        site.push(Frame::Block(BlockName::Alias(
            path.name(self.db),
            TemplateArgument::Type(own.into()),
        )));
        self.within(&site, node, |it| {
            let written = it.written_bases(class.tagged);
            let bases: Vec<_> =
                written.into_iter().map(|(ty, node)| it.checked_base(ty, path, node)).collect();
            bases.into_iter().collect()
        })
    }

    fn checked_base(&mut self, ty: Type, derived: Qualified, node: NodeId) -> Option<Qualified> {
        let mark = self.problems.len();
        let base = class_of(self.db, ty)
            .filter(|&base| base != derived && self.class(base, node).is_some());
        match base {
            // A class that is its own base through others is a cycle of queries from here.
            Some(base) => _ = self.bases(base, node),
            None if ty.is_error() || self.has_errors_since(mark) => {}
            None => {
                let message = format!("`{}` is not a class that is defined", self.show(ty));
                self.report(Code::InvalidType, message, node);
            }
        }
        base
    }

    /// With any packs expanded.
    fn written_bases(&mut self, tagged: &Tagged) -> Vec<(Type, NodeId)> {
        let mut bases = Vec::new();
        for &written in &self.ast[tagged.bases] {
            let ast::Declaration { specifiers, declarators } = &self.ast[written];
            let base = |checker: &mut Self| (checker.base_type(specifiers).ty, specifiers.node);
            match self.ast[*declarators][0].packs {
                Some(packs) => {
                    bases.extend(self.expand(packs, specifiers.node, base).unwrap_or_default())
                }
                None => bases.push(base(self)),
            }
        }
        bases
    }

    /// The class, and then its bases, nearest first.
    pub(crate) fn lineage(&mut self, path: Qualified, node: NodeId) -> Vec<Qualified> {
        let mut lineage = vec![path];
        let mut next = 0;
        while let Some(&class) = lineage.get(next) {
            next += 1;
            let bases = self.bases(class, node);
            let new: Vec<_> =
                bases.iter().copied().filter(|base| !lineage.contains(base)).collect();
            lineage.extend(new);
        }
        lineage
    }

    /// The type of an array's first element's address, or else the type without its qualifiers.
    pub(crate) fn decayed(&self, ty: QualType) -> QualType {
        match *ty.ty.kind(self.db) {
            TypeKind::Array { element, .. } => {
                self.generic_pointer(QualType { ty: element, ..ty }).into()
            }
            TypeKind::Function(_) => self.generic_pointer(ty.ty.into()).into(),
            _ => ty.ty.into(),
        }
    }
}

pub(crate) fn class_of(db: &dyn Db, ty: Type) -> Option<Qualified> {
    match *ty.kind(db) {
        TypeKind::Record(Record { id, .. }) | TypeKind::Incomplete(id) => id.path,
        _ => None,
    }
}

//! Classes: which definition an instance has, and its bases.

use std::rc::Rc;

use la_arena::Idx;
use querk_base::{Code, Db};
use querk_syntax::ast::{self, TagBody, TagKind, Tagged};
use querk_syntax::{Name, NodeId, item_with_key, parse};

use super::declarations::ScopeEntry;
use super::deduction::Specialization;
use super::lookup::Found;
use super::{Checker, ContextKind, LookupSite};
use crate::entities::Entity;
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::types::{QualType, Record, Type, TypeKind};

/// The definition of a class or an enum.
pub(super) struct Class<'db> {
    /// Inside its braces.
    pub(super) site: LookupSite<'db>,
    pub(super) tagged: &'db Tagged,
    pub(super) members: Vec<ScopeEntry<'db>>,
}

impl<'db> ScopeEntry<'db> {
    /// If it is an anonymous struct or union, the members of that and of any within it.
    pub(super) fn anonymous_members(&self) -> Vec<ScopeEntry<'db>> {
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
    pub(super) fn type_path(
        &mut self,
        site: &LookupSite<'db>,
        id: Idx<Tagged>,
        tagged: &Tagged,
    ) -> Qualified {
        let is_local = matches!(site.scope.parts(self.db).kind, Kind::Function { .. });
        if let Some(tag) = tagged.tag.filter(|_| !is_local) {
            return site.scope.child(self.db, tag, Kind::Type(None), None);
        }
        let key = site.item.key(self.db);
        // An unnamed class goes by its item's name, which is usually its typedef.
        let name = tagged
            .tag
            .unwrap_or_else(|| Name::new(self.db, &format!("({})", key.name.text(self.db))));
        let path = site.scope.child(self.db, name, Kind::Type(Some((key, id))), None);
        self.tables().type_sites.entry(path).or_insert_with(|| site.clone());
        path
    }

    /// A class or an enum where it is written with its keyword.
    pub(in crate::check) fn cpp_tagged_type(&mut self, id: Idx<Tagged>) -> Type {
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
        let is_local = matches!(site.scope.parts(self.db).kind, Kind::Function { .. });
        if tagged.kind == TagKind::Enum {
            let enumeration = if is_local {
                self.local_enumeration(path, tagged)
            } else {
                self.enumeration_of(path, tagged.node)
            };
            return enumeration.map_or(Type::ERROR, |it| it.ty);
        }
        if is_local && let Some(class) = self.class(path, tagged.node) {
            self.refuse_captured_names(&class);
            // Laid out here, where the function's own names are known.
            let outer = std::mem::replace(&mut self.context_mut().site, class.site.clone());
            self.memoized(
                |it| &mut it.layouts,
                path,
                |it| it.scoped(|it| it.lay_out(path, &class)),
            );
            self.context_mut().site = outer;
            if let Some(tag) = tagged.tag {
                self.declare(tag, Entity::Typedef(Type::class(self.db, path).into()), tagged.node);
            }
        }
        Type::class(self.db, path)
    }

    /// A local class's bases and functions are checked apart from the function around them, and the
    /// latter lay the class out again. They would take a namespace's name for that function's own.
    fn refuse_captured_names(&mut self, class: &Class<'db>) {
        let (ast, decls) =
            (self.ast, class.members.iter().flat_map(ScopeEntry::decls).collect::<Vec<_>>());
        let has_code =
            decls.iter().any(|it| it.is_function() || it.declarator.initializer.is_some());
        let mut nodes: Vec<NodeId> =
            ast[class.tagged.bases].iter().map(|&it| ast[it].specifiers.node).collect();
        for decl in &decls {
            nodes.extend(decl.body.iter().flat_map(|&body| &ast[body]).map(|&it| ast[it].node));
            nodes.extend(decl.declarator.initializer.map(|it| ast[it].node));
            let tokens = &self.item.tokens(self.db)[decl.specifiers.node.tokens()];
            // A member of a class may bring a constructor or a destructor.
            let names_class = |name: &Name| matches!(self.lookup(*name), Some(Entity::Typedef(ty)) if class_of(self.db, ty.ty).is_some());
            if has_code || tokens.iter().any(names_class) {
                nodes.push(decl.specifiers.node);
            }
        }
        for node in nodes {
            let tokens = &self.item.tokens(self.db)[node.tokens()];
            let is_captured = |&name: &Name| {
                let is_variable =
                    |it| matches!(it, Entity::Local { value: None, .. } | Entity::Reference(_));
                !self.visible.bindings(name).is_empty()
                    && self.lookup(name).is_some_and(|it| !is_variable(it))
            };
            if tokens.iter().any(is_captured) {
                self.beyond("local classes that use a local name which hides another", node);
            }
        }
    }

    /// The bases that depend on a template's parameters. An unqualified name is not sought there.
    pub(super) fn dependent_bases(&mut self, path: Qualified, node: NodeId) -> Vec<Qualified> {
        let class = path.is_instance(self.db).then(|| self.class(path, node)).flatten();
        let Some(class) = class else { return Vec::new() };
        let (ast, tokens) = (parse(self.db, class.site.item), class.site.item.tokens(self.db));
        let is_parameter = |&name: &Name| {
            class
                .site
                .frames()
                .any(|it| matches!(*it, ContextKind::Argument(own, _) if own == name))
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
        let bases = self.bases(path, node).into_iter().zip(written);
        let dependent = bases.filter(|&(base, &written)| {
            let is_sibling = base.parent(self.db) == path.parent(self.db)
                && base.parent(self.db).is_instance(self.db);
            is_sibling || tokens[ast[written].specifiers.node.tokens()].iter().any(is_parameter)
        });
        dependent.map(|(base, _)| base).collect()
    }

    /// The declarations of the class or enum of this name in `scope`, specialisations too.
    pub(super) fn type_entries(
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
    pub(super) fn class_instance(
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
    pub(super) fn class(&mut self, path: Qualified, node: NodeId) -> Option<Rc<Class<'db>>> {
        self.memoized(
            |it| &mut it.classes,
            path,
            |checker| {
                let (mut site, tagged) = checker.definition_of(path, node)?;
                checker.report_syntax_errors_of(site.item, node);
                let ast = parse(checker.db, site.item);
                site.scope = path;
                if tagged.kind != TagKind::Enum {
                    site.push(ContextKind::Class(path));
                }
                let members = if let Some(TagBody::Members(members)) = tagged.body {
                    &ast[members]
                } else {
                    &[]
                };
                let members = members
                    .iter()
                    .map(|&member| ScopeEntry::new(site.clone(), ast, member))
                    .collect();
                Some(Class { site, tagged, members })
            },
        )
    }

    fn definition_of(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<(LookupSite<'db>, &'db Tagged)> {
        let scope = path.parent(self.db);
        if let Kind::Type(Some((key, id))) = path.parts(self.db).kind {
            let site = match self.context().tables.type_sites.get(&path) {
                Some(site) => site.clone(),
                None if scope.is_namespace(self.db) => LookupSite::of_item(
                    self.db,
                    item_with_key(self.db, self.item.unit(self.db), key)?,
                ),
                None if scope.is_type(self.db) => self.class(scope, node)?.site.clone(),
                None => self.definition(scope, node)?.inside(),
            };
            let tagged = parse(self.db, site.item).tagged_at(id)?;
            return Some((site, tagged));
        }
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
                *tagged,
            ))
        });
        let (site, tagged) = match self.best_specialization(specializations.collect(), path, node) {
            Some(best) => best,
            None => {
                // A user's class takes the place of one in querk's own headers.
                let (entry, tagged) =
                    entries.iter().rfind(|(_, it)| it.arguments.is_none() && it.body.is_some())?;
                let given: Vec<_> = path.arguments(self.db).iter().copied().map(Some).collect();
                (
                    self.bind_arguments(
                        &entry.site,
                        entry.template().unwrap_or_default(),
                        &given,
                        node,
                    )?
                    .0,
                    *tagged,
                )
            }
        };
        tagged.body.map(|_| (site, tagged))
    }

    /// The most special of those that match `instance`, and its site with its arguments bound.
    pub(super) fn best_specialization<T>(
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

    /// Without laying the class out, since its members may be looked for before that can be done.
    pub(super) fn bases(&mut self, path: Qualified, node: NodeId) -> Vec<Qualified> {
        let class = self
            .class(path, node)
            .filter(|it| !it.tagged.bases.is_empty() && it.tagged.kind != TagKind::Enum);
        let Some(class) = class else { return Vec::new() };
        let find = |checker: &mut Self| {
            checker.within(&class.site, node, |it| {
                let mut bases = Vec::new();
                for (ty, node) in it.written_bases(class.tagged) {
                    let is_open = |it: &mut Self, base| {
                        it.tables().bases.get(&base).is_some_and(Option::is_none)
                    };
                    match class_of(it.db, ty)
                        .filter(|&base| !is_open(it, base) && it.class(base, node).is_some())
                    {
                        Some(base) => {
                            it.bases(base, node);
                            bases.push(base);
                        }
                        None if ty.is_error() || it.tables().gave_up => {}
                        None => it.report(
                            Code::InvalidType,
                            format!("`{}` is not a class that is defined", it.show(ty)),
                            node,
                        ),
                    }
                }
                Some(bases).filter(|_| !it.has_errors_since(0))
            })
        };
        self.memoized(|it| &mut it.bases, path, find)
            .map(|bases| bases.to_vec())
            .unwrap_or_default()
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
    pub(super) fn lineage(&mut self, path: Qualified, node: NodeId) -> Vec<Qualified> {
        let mut lineage = vec![path];
        let mut next = 0;
        while let Some(&class) = lineage.get(next) {
            next += 1;
            let bases = self.bases(class, node);
            let new: Vec<_> = bases.into_iter().filter(|base| !lineage.contains(base)).collect();
            lineage.extend(new);
        }
        lineage
    }

    /// The type of an array's first element's address, or else the type without its qualifiers.
    pub(super) fn decayed(&self, ty: QualType) -> QualType {
        match *ty.ty.kind(self.db) {
            TypeKind::Array { element, .. } => {
                self.generic_pointer(QualType { ty: element, ..ty }).into()
            }
            TypeKind::Function(_) => self.generic_pointer(ty.ty.into()).into(),
            _ => ty.ty.into(),
        }
    }
}

pub(in crate::check) fn class_of(db: &dyn Db, ty: Type) -> Option<Qualified> {
    match *ty.kind(db) {
        TypeKind::Record(Record { id, .. }) | TypeKind::Incomplete(id) => id.path,
        _ => None,
    }
}

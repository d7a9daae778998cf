//! What a name means, from the blocks outwards or in a scope that is named.

use querk_base::Code;
use querk_syntax::ast::{self, Segment, StmtKind, Storage, TagBody, TagKind};
use querk_syntax::{
    Declarer, ItemKind, Name, NameKind, NodeId, declarers, is_visible_to, parse, sym,
};

use super::declarations::{ScopeEntry, is_at_namespace_scope};
use crate::check::cpp::queries::{Question, used_namespace};
use crate::check::cpp::{Checker, Decl, Frame};
use crate::entities::Entity;
use crate::fold;
use crate::qualified::{BlockName, Kind, Qualified, TemplateArgument};
use crate::queries::Problem;
use crate::types::{QualType, Type};

#[derive(Clone)]
pub(crate) enum Found<'db> {
    Namespace(Qualified),
    Type(QualType),
    Constant(Type, u64),
    /// A function's own variable.
    Local,
    /// A variable of the function around a local class.
    OuterVariable(QualType),
    ClassTemplate(Qualified),
    AliasTemplate(Decl<'db>),
    /// With the template arguments that are written after its name, as for `Functions`.
    Variable(Decl<'db>, Option<Vec<TemplateArgument>>),
    Functions(Vec<Decl<'db>>, Option<Vec<TemplateArgument>>),

    /// A non-static data member of this class.
    Field(Qualified),
    HostFunction,
    /// It has been reported.
    Broken,
}

/// What a lookup sees. It passes over other things of the same name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wanted {
    /// After `struct` or `enum`.
    Tag,
    /// Before `::`.
    Scope,
    Anything,
}

/// Functions add up. Of other things the later wins, so that users' names hide querk's own.
fn merge<'db>(found: &mut Option<Found<'db>>, new: Option<Found<'db>>) {
    match (found.as_mut(), new) {
        (Some(Found::Functions(known, _)), Some(Found::Functions(more, _))) => known.extend(more),
        (_, None) | (Some(_), Some(Found::HostFunction | Found::Broken)) => {}
        (_, new) => *found = new,
    }
}

impl<'db> Checker<'db> {
    pub(crate) fn find(&mut self, name: Name, node: NodeId) -> Option<Found<'db>> {
        self.find_as(name, Wanted::Anything, node)
    }

    fn find_as(&mut self, name: Name, wanted: Wanted, node: NodeId) -> Option<Found<'db>> {
        match self.lookup(name) {
            Some(Entity::Typedef(ty)) => return Some(Found::Type(ty)),
            Some(_) if wanted != Wanted::Anything => {}
            Some(Entity::Constant(ty, bits)) => return Some(Found::Constant(ty, bits)),
            Some(Entity::Broken) => return Some(Found::Broken),
            Some(_) => return Some(Found::Local),
            None => {}
        }
        let site = self.context().site.clone();
        let mut declared = None;
        for frame in site.frames() {
            match *frame {
                Frame::Block(block) => match self.find_in_block(block, name, node) {
                    // A block's using-declarations of functions add up.
                    found @ (None | Some(Found::Functions(..))) => merge(&mut declared, found),
                    Some(Found::OuterVariable(_) | Found::Constant(..))
                        if wanted != Wanted::Anything => {}
                    found if declared.is_none() => return found,
                    _ => break,
                },
                Frame::Argument(..) | Frame::Class(_) if declared.is_some() => break,
                Frame::Argument(own, argument) if own == name => {
                    return Some(self.found_for(name, argument, node));
                }
                Frame::Argument(..) => {}
                Frame::Class(class) => {
                    if let Some(found) = self.find_in_lineage(class, name, wanted, node, None) {
                        return Some(found);
                    }
                }
            }
        }
        let mut bindings = self.visible.bindings(name);
        if bindings.last().is_some_and(|it| it.item == self.item) && self.declares_after(name, node)
        {
            bindings = &bindings[..bindings.partition_point(|it| it.item != self.item)];
        }
        if declared.is_some() || bindings.is_empty() {
            return declared;
        }
        self.find_outwards(|it, namespace| it.find_among(bindings, namespace, name, wanted, node))
    }

    /// Whether this item declares `name` further on than `node`, as `int a = b, b;` does.
    fn declares_after(&self, name: Name, node: NodeId) -> bool {
        let entry = self.entry_of(self.item).filter(|it| it.tagged().is_none());
        let decl = entry.and_then(|entry| entry.decls_named(name).next());
        decl.is_some_and(|it| it.declarator.node.tokens().start() > node.tokens().start())
    }

    /// What the using-declarations in the blocks around this place say of `name`.
    pub(crate) fn functions_used_in_blocks(&mut self, name: Name, node: NodeId) -> Vec<Decl<'db>> {
        let mut functions = Vec::new();
        for frame in self.context().site.clone().frames() {
            if let Frame::Block(block) = *frame
                && let Some(Found::Functions(decls, _)) = self.find_in_block(block, name, node)
            {
                functions.extend(decls);
            }
        }
        functions
    }

    /// Asks `find` about the namespaces around this place, until some have the name. The names of
    /// one that a using-directive nominates seem to be in the nearest that holds both it and the
    /// directive.
    pub(crate) fn find_outwards(
        &mut self,
        mut find: impl FnMut(&mut Self, Qualified) -> Option<Found<'db>>,
    ) -> Option<Found<'db>> {
        let site = self.context().site.clone();
        let nominated = site.frames().filter_map(|frame| match *frame {
            Frame::Block(BlockName::UsingNamespace(namespace)) => Some(namespace),
            _ => None,
        });
        let (mut nominated, mut searched) = (Vec::from_iter(nominated), Vec::new());
        for namespace in site.scope.outwards(self.db).filter(|it| it.is_namespace(self.db)) {
            nominated.push(namespace);
            self.add_nominated(&mut nominated);
            let mut found = None;
            let others = nominated.iter().filter(|&&it| it != namespace);
            for &inner in others.chain([&namespace]) {
                if inner.outwards(self.db).any(|it| it == namespace) && !searched.contains(&inner) {
                    searched.push(inner);
                    merge(&mut found, find(self, inner));
                }
            }
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// For a qualified name. Using-directives count only if the namespace itself lacks it.
    pub(crate) fn find_in_namespace(
        &mut self,
        namespace: Qualified,
        name: Name,
        wanted: Wanted,
        node: NodeId,
    ) -> Option<Found<'db>> {
        let bindings = self.visible.bindings(name);
        let (mut searched, mut next, mut found) = (vec![namespace], 0, None);
        while let Some(&namespace) = searched.get(next).filter(|_| !bindings.is_empty()) {
            next += 1;
            match self.find_among(bindings, namespace, name, wanted, node) {
                None => {
                    let mut used = self.used_namespaces(namespace);
                    used.retain(|it| !searched.contains(it));
                    searched.extend(used);
                }
                own => merge(&mut found, own),
            }
        }
        found
    }

    /// Adds those that the using-directives in `namespaces` lead to, directly or not.
    fn add_nominated(&mut self, namespaces: &mut Vec<Qualified>) {
        let mut next = 0;
        while let Some(&namespace) = namespaces.get(next) {
            next += 1;
            let mut used = self.used_namespaces(namespace);
            used.retain(|it| !namespaces.contains(it));
            namespaces.extend(used);
        }
    }

    /// The namespaces that the using-directives in `namespace` name. One that querk lacks is the
    /// host's affair.
    fn used_namespaces(&mut self, namespace: Qualified) -> Vec<Qualified> {
        let db = self.db;
        let is_here =
            |it: &&Declarer<'db>| it.item.namespace(db) == namespace.key() && it.item != self.item;
        let directives: Vec<_> = self.visible.bindings(sym::USING).iter().filter(is_here).collect();
        directives.into_iter().filter_map(|binding| used_namespace(db, binding.item)).collect()
    }

    /// The namespace that this item nominates, if it is a using-directive.
    pub(crate) fn resolve_directive(&mut self) -> Option<Qualified> {
        let StmtKind::UsingNamespace(path) = self.entry_of(self.item)?.kind else { return None };
        match self.try_resolve(&self.ast[path]) {
            Ok(Found::Namespace(used)) => Some(used),
            _ => None,
        }
    }

    /// What `name` is in `namespace`, by these of its declarations.
    fn find_among(
        &mut self,
        bindings: &[Declarer<'db>],
        namespace: Qualified,
        name: Name,
        wanted: Wanted,
        node: NodeId,
    ) -> Option<Found<'db>> {
        let db = self.db;
        let (mut found, mut previous, mut unread) = (None, None, None);
        for binding in bindings {
            let within = binding.item.namespace(db);
            if binding.kind == NameKind::Namespace && declares_namespace(db, binding, namespace) {
                return Some(Found::Namespace(namespace.child(db, name, Kind::Namespace, None)));
            } else if within != namespace.key() {
                continue;
            } else if binding.kind == NameKind::Host && wanted == Wanted::Anything {
                merge(&mut found, Some(Found::HostFunction));
            }
            if !is_at_namespace_scope(binding)
                || previous.replace(binding.item) == Some(binding.item)
            {
                continue;
            }
            let is_own_alias = binding.item == self.item && binding.kind == NameKind::Using;
            let entry = self.entry_of(binding.item).filter(|_| !is_own_alias);
            let declared = entry.and_then(|entry| self.declared_by(&entry, name, wanted, node));
            if !parse(db, binding.item).errors.is_empty() {
                // What cannot be read is the host's, unless it is plainly what is meant.
                if declared.is_some() || binding.item.key(db).kind == ItemKind::Function {
                    self.report_syntax_errors_of(binding.item, node);
                }
                unread = Some(binding.item);
            }
            merge(&mut found, declared);
        }
        if let (None, Some(item)) = (&found, unread) {
            self.report_syntax_errors_of(item, node);
            return Some(Found::Broken);
        }
        found
    }

    pub(crate) fn report_syntax_errors_of(&mut self, item: querk_syntax::Item<'db>, node: NodeId) {
        if !self.inquiry().ignores_syntax_errors {
            let errors = parse(self.db, item).errors.iter().map(Problem::from).collect();
            self.adopt(errors, item, node);
        }
    }

    /// The functions called `name` in `namespace`, wherever in the unit they are declared.
    pub(crate) fn functions_anywhere(
        &mut self,
        namespace: Qualified,
        name: Name,
        node: NodeId,
    ) -> Vec<Decl<'db>> {
        let bindings = declarers(self.db, self.item.unit(self.db), name);
        match self.find_among(bindings, namespace, name, Wanted::Anything, node) {
            Some(Found::Functions(decls, _)) => decls,
            _ => Vec::new(),
        }
    }

    /// querk's own headers count as preceding everything, wherever they are included.
    pub(crate) fn is_declared_by_now(&self, decl: &Decl<'db>) -> bool {
        let item = decl.site.item;
        item.pragmas(self.db).is_embedded || is_visible_to(self.db, item, self.item)
    }

    pub(crate) fn find_in_class(
        &mut self,
        path: Qualified,
        name: Name,
        node: NodeId,
    ) -> Option<Found<'db>> {
        self.find_in_lineage(path, name, Wanted::Anything, node, Some(&mut Vec::new()))
    }

    /// A base that several others share is `searched` only once. There is no such list yet for an
    /// unqualified name within the class.
    fn find_in_lineage(
        &mut self,
        path: Qualified,
        name: Name,
        wanted: Wanted,
        node: NodeId,
        searched: Option<&mut Vec<Qualified>>,
    ) -> Option<Found<'db>> {
        if name == path.name(self.db) {
            return Some(Found::Type(Type::class(self.db, path).into()));
        }
        let class = self.class(path, node)?;
        let mut found = self.find_captured(path, name, node);
        for member in class.members_named(name) {
            merge(&mut found, self.declared_by(&member, name, wanted, node));
        }
        found.or_else(|| {
            let searched = match searched {
                Some(searched) => searched,
                None => &mut self.dependent_bases(path, node),
            };
            self.bases(path, node).iter().find_map(|&base| {
                if searched.contains(&base) {
                    return None;
                }
                searched.push(base);
                self.find_in_lineage(base, name, wanted, node, Some(searched))
            })
        })
    }

    pub(crate) fn declared_by(
        &mut self,
        entry: &ScopeEntry<'db>,
        name: Name,
        wanted: Wanted,
        node: NodeId,
    ) -> Option<Found<'db>> {
        let ast = entry.ast;
        match entry.kind {
            StmtKind::Using(path) if ast[path].last()?.name == name => {
                return self.within(&entry.site, node, |it| Some(it.resolve_path(&ast[path])));
            }
            StmtKind::UsingEach(path, packs) if ast[path].last()?.name == name => {
                let each = self.within(&entry.site, node, |it| {
                    it.expand(packs, node, |it| it.resolve_path(&ast[path]))
                })?;
                let mut found = None;
                each.into_iter().for_each(|it| merge(&mut found, Some(it)));
                return found;
            }
            StmtKind::NamespaceAlias(alias, path)
                if alias == name && entry.site.item != self.item =>
            {
                let namespace = self.within(&entry.site, node, |it| it.resolve_scope(&ast[path]));
                return Some(namespace.map_or(Found::Broken, Found::Namespace));
            }
            _ => {}
        }
        if let Some(found) = self.declared_by_tagged(entry, name, node) {
            return Some(found);
        }
        let scope = entry.site.scope;
        let decl = entry
            .decls_named(name)
            .find(|it| it.is_primary() && !it.specifiers.is_friend && !it.is_deduction_guide())?;
        let storage = decl.specifiers.storage;
        let needed =
            if storage == Some(Storage::Typedef) { Wanted::Scope } else { Wanted::Anything };
        Some(match decl.template {
            _ if wanted < needed => return None,
            Some(_) if storage == Some(Storage::Typedef) => Found::AliasTemplate(decl),
            None if storage == Some(Storage::Typedef) => {
                let ty = self.within(&decl.site, node, |it| Some(it.aliased_type(&decl)));
                ty.map_or(Found::Broken, Found::Type)
            }
            _ if decl.is_function() => {
                let is_deleted = decl.initializer() == Some(ast::ExprKind::Deleted);
                match decl.is_for_device(self.db) || is_deleted || scope.is_type(self.db) {
                    true => Found::Functions(vec![decl], None),
                    false => Found::HostFunction,
                }
            }
            _ if scope.is_type(self.db) && storage.is_none() => Found::Field(scope),
            _ => Found::Variable(decl, None),
        })
    }

    /// A class or an enum, an enumerator, or a member of an anonymous struct or union.
    fn declared_by_tagged(
        &mut self,
        entry: &ScopeEntry<'db>,
        name: Name,
        node: NodeId,
    ) -> Option<Found<'db>> {
        let (id, tagged) = entry.tagged().filter(|(_, it)| it.qualifier.is_empty())?;
        let is_named = tagged.tag == Some(name) && tagged.arguments.is_none();
        let has_enumerator = matches!(tagged.body, Some(TagBody::Enumerators(list))
            if !tagged.is_scoped && entry.ast[list].iter().any(|it| it.name == name));
        if !is_named && !has_enumerator {
            let is_field =
                entry.anonymous_members().iter().any(|it| it.decls_named(name).next().is_some());
            return is_field.then_some(Found::Field(entry.site.scope));
        }
        let path = self.type_path(&entry.site, id, tagged);
        Some(match tagged.kind {
            // Within the braces, the earlier enumerators are locals and the rest are not declared.
            TagKind::Enum if has_enumerator && self.context().site.scope == path => {
                let Entity::Constant(ty, bits) = self.lookup(name)? else { return None };
                Found::Constant(ty, bits)
            }
            TagKind::Enum if has_enumerator && self.is_answering(Question::Enumeration, path) => {
                self.beyond("enumerators that are needed, from outside, by their own enum", node);
                Found::Broken
            }
            TagKind::Enum if has_enumerator => {
                self.enumerator(path, name, node).unwrap_or(Found::Broken)
            }
            TagKind::Enum => self
                .enumeration_of(path, node)
                .map_or(Found::Broken, |it| Found::Type(it.ty.into())),
            _ if entry.template().is_some() => Found::ClassTemplate(path),
            _ => Found::Type(Type::class(self.db, path).into()),
        })
    }

    /// Reports what it cannot find.
    pub(crate) fn resolve_path(&mut self, path: &[Segment]) -> Found<'db> {
        self.try_resolve(path).unwrap_or_else(|index| {
            self.report_undeclared(&path[..=index], index + 1 < path.len());
            Found::Broken
        })
    }

    /// The error is the index of the name that is not declared.
    pub(crate) fn try_resolve(&mut self, path: &[Segment]) -> Result<Found<'db>, usize> {
        let last = path.len() - 1;
        let found = self.find_last(path)?;
        Ok(self.with_arguments(found, path[last]))
    }

    /// The class or enum that follows its keyword.
    pub(crate) fn find_tag(&mut self, path: &[Segment]) -> Option<Found<'db>> {
        let found = self.find_last_as(path, Wanted::Tag).ok()?;
        Some(self.with_arguments(found, *path.last()?))
    }

    /// What the path's last name is, before its template arguments.
    pub(crate) fn find_last(&mut self, path: &[Segment]) -> Result<Found<'db>, usize> {
        self.find_last_as(path, Wanted::Anything)
    }

    fn find_last_as(&mut self, path: &[Segment], last: Wanted) -> Result<Found<'db>, usize> {
        let wanted = |index: usize| if index + 1 == path.len() { last } else { Wanted::Scope };
        let mut found = match path[0] {
            Segment { name: sym::EMPTY, .. } if path.len() > 1 => {
                Found::Namespace(Qualified::GLOBAL)
            }
            Segment { name: sym::EMPTY, .. } => Found::Broken,
            Segment { name: sym::DECLTYPE, arguments: Some(operand), .. } => {
                Found::Type(self.decltype(self.ast[operand][0]))
            }
            Segment { name, node, .. } => self.find_as(name, wanted(0), node).ok_or(0usize)?,
        };
        for (index, pair) in path.windows(2).enumerate() {
            let (outer, Segment { name, node, .. }) =
                (self.with_arguments(found, pair[0]), pair[1]);
            let scope = self.scope_of(outer, pair[0]);
            let member = match scope {
                Some(scope) => self.find_in_scope(scope, name, wanted(index + 1), node),
                None => Some(Found::Broken),
            };
            found = member.ok_or(index + 1)?;
        }
        Ok(found)
    }

    /// For a name that follows `scope::`.
    pub(super) fn find_in_scope(
        &mut self,
        scope: Qualified,
        name: Name,
        wanted: Wanted,
        node: NodeId,
    ) -> Option<Found<'db>> {
        if scope.is_namespace(self.db) {
            return self.find_in_namespace(scope, name, wanted, node);
        }
        self.insist_on_access(scope, name, node);
        self.enumerator(scope, name, node)
            .or_else(|| self.find_in_lineage(scope, name, wanted, node, Some(&mut Vec::new())))
    }

    pub(crate) fn resolve_scope(&mut self, path: &[Segment]) -> Option<Qualified> {
        if let [Segment { name: sym::EMPTY, .. }] = path {
            return Some(Qualified::GLOBAL);
        }
        let found = self.find_last_as(path, Wanted::Scope);
        let found = found.map_err(|index| self.report_undeclared(&path[..=index], true)).ok()?;
        let found = self.with_arguments(found, *path.last()?);
        self.scope_of(found, *path.last()?)
    }

    fn scope_of(
        &mut self,
        found: Found<'db>,
        Segment { name, node, .. }: Segment,
    ) -> Option<Qualified> {
        let scope = match found {
            Found::Broken => return None,
            Found::Type(ty) if ty.ty.is_error() => return None,
            Found::Namespace(namespace) => Some(namespace),
            Found::Type(ty) => Qualified::of_type(self.db, ty.ty),
            _ => None,
        };
        if scope.is_none() {
            self.report(
                Code::InvalidType,
                format!("`{}` is neither a class nor a namespace", name.text(self.db)),
                node,
            );
        }
        scope
    }

    /// What the parameter `name` means if it has this argument.
    pub(crate) fn found_for(
        &mut self,
        name: Name,
        argument: TemplateArgument,
        node: NodeId,
    ) -> Found<'db> {
        match argument {
            TemplateArgument::Type(ty) => Found::Type(ty),
            TemplateArgument::Value(value, ty) => Found::Constant(
                ty,
                ty.as_scalar().map_or(value as u64, |scalar| fold::integer_bits(value, scalar)),
            ),
            TemplateArgument::Entity(path) if path.parts(self.db).kind == Kind::Variable => {
                self.alias_template(path, node).map_or(Found::Broken, Found::AliasTemplate)
            }
            TemplateArgument::Entity(path) if path.is_type(self.db) => Found::ClassTemplate(path),
            TemplateArgument::Entity(path) => Found::Namespace(path),
            TemplateArgument::Pack(_) => {
                self.beyond(&format!("this use of the pack `{}`", name.text(self.db)), node);
                Found::Broken
            }
        }
    }

    pub(crate) fn report_undeclared(&mut self, path: &[Segment], is_scope: bool) {
        let names: Vec<&str> = path.iter().map(|segment| segment.name.text(self.db)).collect();
        let (text, last) = (names.join("::"), path[path.len() - 1]);
        if self.gave_up() {
            self.body.has_errors = true;
        } else if (is_scope && path.len() == 1) || (names[0] == "std" && path.len() <= 2) {
            // It is likely in a header of the system, which querk does not read.
            self.beyond(&format!("`{text}`"), last.node);
        } else {
            self.report(Code::UndeclaredName, format!("`{text}` is not declared"), last.node);
        }
    }
}

/// Whether the binding's item opens the namespace of that name directly inside `outer`. It may open
/// several, as in `namespace a::b {`.
fn declares_namespace<'db>(
    db: &'db dyn querk_base::Db,
    binding: &Declarer<'db>,
    outer: Qualified,
) -> bool {
    let mut scope = Qualified::namespace_named(db, binding.item.namespace(db));
    let tokens = binding.item.tokens(db);
    let before = binding.item.names(db).iter().take_while(|(name, _)| *name != binding.name);
    for &(name, _) in before {
        scope = scope.child(db, name, Kind::Namespace, None);
    }
    scope == outer && tokens.last() == Some(&sym::L_BRACE)
}

//! From what a lookup finds to what an editor says of it, and to the token that declares it.

use querk_base::Db;
use querk_syntax::ast::{TagBody, TagKind};
use querk_syntax::{Declarer, Item, Name, NameKind, NodeId, declarers, sym};

use crate::check::Checker;
use crate::check::cpp::Decl;
use crate::check::cpp::Inquiry;
use crate::check::cpp::bodies::expressions::index_function;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::names::declarations::is_at_namespace_scope;
use crate::check::cpp::names::lookup::{Found, Wanted};
use crate::check::cpp::roots::likely_arguments;
use crate::check::records::find_field;
use crate::editor::{Meaning, Referent, WrittenKind};
use crate::qualified::{Kind, Qualified};
use crate::types::{QualType, Scalar, Type, TypeKind};

/// Problems are thrown away here, so none needs a place.
pub(super) const NOWHERE: NodeId = NodeId(0);

/// One thing that a name may stand for.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) referent: Referent,
    pub(super) meaning: Meaning,
    /// A declaration in the current item that is not the one that `referent` names.
    pub(super) prototype: Option<Referent>,
    /// What `::` after the name looks into.
    pub(super) scope: Option<Qualified>,
    /// For a type, a variable or a function's result.
    pub(super) objects: Option<Objects>,
    /// The least and the most arguments of a function.
    pub(super) arity: Option<[usize; 2]>,
    /// Other declarations may have to keep the same name, as the overrides of a virtual function do.
    pub(super) has_kin: bool,
}

/// A class, behind so many pointers or array bounds.
#[derive(Clone, Copy)]
pub(super) struct Objects {
    pub(super) class: Qualified,
    pub(super) indirections: usize,
}

impl Candidate {
    pub(super) fn is_declared_by(&self, token: Referent) -> bool {
        self.referent == token || self.prototype == Some(token)
    }

    pub(super) fn new(referent: Referent, meaning: Meaning) -> Candidate {
        Candidate {
            referent,
            meaning,
            prototype: None,
            scope: None,
            objects: None,
            arity: None,
            has_kin: false,
        }
    }
}

impl<'db> Checker<'db> {
    /// Text that is being typed has syntax errors, and a class that has one must still have its bases.
    pub(super) fn for_editor(db: &'db dyn Db, item: Item<'db>) -> Checker<'db> {
        Checker::for_inquiry(db, item, Inquiry { ignores_syntax_errors: true, ..Inquiry::new() })
    }

    /// There are several for overloads. `owner` is the scope in which the name was found, unless it
    /// was sought outwards from the item's namespace.
    pub(super) fn meanings(
        &mut self,
        name: Name,
        found: Found<'db>,
        owner: Option<Qualified>,
    ) -> Vec<Candidate> {
        let only = match found {
            Found::Functions(decls, _) => return self.overloads(name, &decls),
            Found::HostFunction => self.host_function(name, owner),
            Found::Namespace(namespace) => Some(namespace_candidate(namespace)),
            Found::Type(ty) => self.type_candidate(name, ty, owner),
            Found::ClassTemplate(template) => self.class_template(template),
            Found::AliasTemplate(decl) => {
                Some(Candidate::new(self.referent_of(&decl), Meaning::Written(WrittenKind::Type)))
            }
            Found::Constant(ty, value) => self.enumerator_candidate(name, ty, value),
            Found::Variable(decl, _) => Some(self.variable_candidate(name, &decl)),
            Found::Field(class) => self.field_candidate(name, class),
            Found::Local | Found::OuterVariable(_) | Found::Broken => None,
        };
        Vec::from_iter(only)
    }

    /// Of a name in a class, an enum or a namespace.
    pub(super) fn member_meanings(&mut self, owner: Qualified, name: Name) -> Vec<Candidate> {
        let found = match owner.is_namespace(self.db) {
            true => self.find_in_namespace(owner, name, Wanted::Anything, NOWHERE),
            false => (self.enumerator(owner, name, NOWHERE))
                .or_else(|| self.find_in_class(owner, name, NOWHERE)),
        };
        found.map(|found| self.meanings(name, found, Some(owner))).unwrap_or_default()
    }

    /// The first token from `node` on that is `name`.
    pub(super) fn declared_at(&self, item: Item<'db>, node: NodeId, name: Name) -> Referent {
        let (start, tokens) = (*node.tokens().start(), item.tokens(self.db));
        let offset = tokens.iter().skip(start).position(|&token| token == name);
        Referent::Declared(item.key(self.db), start + offset.unwrap_or(0))
    }

    pub(super) fn referent_of(&self, decl: &Decl<'db>) -> Referent {
        let name = decl.declarator.name.unwrap_or_default();
        self.declared_at(decl.site.item, decl.declarator.node, name)
    }

    /// `threadIdx` and its like, which no header declares.
    pub(super) fn index_candidate(&mut self, name: Name) -> Option<Candidate> {
        index_function(self.db, name)?;
        let class = Qualified::GLOBAL.child(self.db, sym::UINT3, Kind::Type(None), None);
        let variable =
            Candidate::new(Referent::Language(name), Meaning::Written(WrittenKind::Variable));
        Some(Candidate { objects: Some(Objects { class, indirections: 0 }), ..variable })
    }

    /// A prototype and its definition are one.
    fn overloads(&mut self, name: Name, decls: &[Decl<'db>]) -> Vec<Candidate> {
        let bindings = declarers(self.db, self.item.unit(self.db), name);
        let has_host_overload = bindings.iter().any(|it| it.kind == NameKind::Host);
        let mut overloads: Vec<Candidate> = Vec::new();
        for decl in decls {
            let head = self.trial(decl, Scalar::Float);
            let definition = head.as_ref().and_then(|head| self.definition(head.path, NOWHERE));
            let referent = self.referent_of(definition.as_ref().map_or(decl, |it| &it.decl));
            let meaning = head.as_ref().map_or(Meaning::Written(WrittenKind::Function), |head| {
                Meaning::Function { key: head.path.into(), is_kernel: decl.is_kernel(self.db) }
            });
            let takes = |count: &usize| decl.takes(*count);
            let counts = || (0..=decl.parameters().len()).filter(takes);
            let most = if takes(&usize::from(u8::MAX)) { Some(usize::MAX) } else { counts().max() };
            let candidate = Candidate {
                prototype: (decl.site.item == self.item).then(|| self.referent_of(decl)),
                objects: head.and_then(|head| self.objects_of(head.result?.ty)),
                arity: counts().min().zip(most).map(Into::into),
                has_kin: decl.specifiers.is_virtual
                    || has_host_overload && !decl.site.scope.is_type(self.db),
                ..Candidate::new(referent, meaning)
            };
            match overloads.iter_mut().find(|known| known.referent == referent) {
                Some(known) => known.prototype = known.prototype.or(candidate.prototype),
                None => overloads.push(candidate),
            }
        }
        overloads
    }

    /// The host's functions are not parsed, so their overloads cannot be told apart.
    fn host_function(&self, name: Name, owner: Option<Qualified>) -> Option<Candidate> {
        let declarers = self.nearest_declarers(name, owner);
        let mut bodies = declarers.iter().filter(|it| it.kind == NameKind::Host);
        let item = bodies.next().or(declarers.first())?.item;
        let meaning = Meaning::Written(WrittenKind::Function);
        let has_kin = bodies.next().is_some();
        Some(Candidate {
            has_kin,
            ..Candidate::new(self.declared_at(item, NOWHERE, name), meaning)
        })
    }

    /// Those in `owner`, or else in the nearest namespace around this item that has any, or else all.
    fn nearest_declarers(&self, name: Name, owner: Option<Qualified>) -> Vec<Declarer<'db>> {
        let (db, start) = (self.db, owner.unwrap_or(self.context().site.scope));
        let all = declarers(db, self.item.unit(db), name).iter().copied();
        let all = all.filter(|it| it.kind == NameKind::Host || is_at_namespace_scope(it));
        let within = |scope: Qualified| {
            all.clone().filter(|it| it.item.namespace(db) == scope.key()).collect::<Vec<_>>()
        };
        start.outwards(db).map(within).find(|it| !it.is_empty()).unwrap_or_else(|| all.collect())
    }

    fn type_candidate(
        &mut self,
        name: Name,
        ty: QualType,
        owner: Option<Qualified>,
    ) -> Option<Candidate> {
        let (scope, complete) = (Qualified::of_type(self.db, ty.ty), self.complete(ty.ty));
        let (referent, meaning) = match scope.filter(|path| path.name(self.db) == name) {
            Some(path) if path.is_instance(self.db) => {
                let template = self.class_template(path.with_arguments(self.db, None))?;
                (template.referent, template.meaning)
            }
            Some(path) => {
                let (referent, kind) = self.class_declaration(path)?;
                (referent, Meaning::Tag(kind, complete))
            }
            None => {
                let referent = match owner.filter(|it| it.is_type(self.db)) {
                    Some(class) => self.member_declaration(class, name)?,
                    None => {
                        let item = self.nearest_declarers(name, owner).last()?.item;
                        self.referent_of(&self.entry_of(item)?.decls_named(name).next()?)
                    }
                };
                (referent, Meaning::Typedef(QualType { ty: complete, ..ty }))
            }
        };
        Some(Candidate {
            scope,
            objects: self.objects_of(ty.ty),
            ..Candidate::new(referent, meaning)
        })
    }

    /// Its definition, or else its first declaration. For a template that is the primary one.
    fn class_declaration(&mut self, path: Qualified) -> Option<(Referent, TagKind)> {
        let name = path.name(self.db);
        let mut entries = self.type_entries(path.parent(self.db), name, NOWHERE);
        entries.retain(|(_, tagged)| tagged.arguments.is_none());
        let (entry, tagged) = entries.iter().rfind(|it| it.1.body.is_some()).or(entries.first())?;
        Some((self.declared_at(entry.site.item, tagged.node, name), tagged.kind))
    }

    /// Its members are those of an instance with likely arguments.
    fn class_template(&mut self, template: Qualified) -> Option<Candidate> {
        let (referent, _) = self.class_declaration(template)?;
        let entries = self.type_entries(template.parent(self.db), template.name(self.db), NOWHERE);
        let (primary, _) = entries.iter().find(|(_, tagged)| tagged.arguments.is_none())?;
        let likely = likely_arguments(primary.ast, primary.template()?, Scalar::Float);
        let given: Vec<_> = likely.into_iter().map_while(|it| it).collect();
        let scope = self.class_instance(template, &given, NOWHERE);
        let objects = scope.map(|class| Objects { class, indirections: 0 });
        Some(Candidate {
            scope,
            objects,
            ..Candidate::new(referent, Meaning::Written(WrittenKind::Type))
        })
    }

    fn enumerator_candidate(&mut self, name: Name, ty: Type, value: u64) -> Option<Candidate> {
        let enumeration = self.class(Qualified::of_type(self.db, ty)?, NOWHERE)?;
        let Some(TagBody::Enumerators(list)) = enumeration.tagged.body else { return None };
        let item = enumeration.site.item;
        let declared =
            querk_syntax::parse(self.db, item)[list].iter().find(|it| it.name == name)?;
        Some(Candidate::new(
            self.declared_at(item, declared.node, name),
            Meaning::Enumerator { ty, value },
        ))
    }

    fn variable_candidate(&mut self, name: Name, decl: &Decl<'db>) -> Candidate {
        let path = decl.site.scope.child(self.db, name, Kind::Variable, None);
        let written = Meaning::Written(WrittenKind::Variable);
        let Some(variable) =
            decl.template.is_none().then(|| self.variable(path, NOWHERE)).flatten()
        else {
            return Candidate::new(self.referent_of(decl), written);
        };
        let meaning = match variable.ty.ty.is_error() || decl.site.is_in_template() {
            true => written,
            false => Meaning::Variable { ty: variable.ty, value: variable.bits },
        };
        let objects = self.objects_of(variable.ty.ty);
        let definition = self.variable_definition(path, NOWHERE);
        let referent = self.referent_of(definition.as_ref().unwrap_or(decl));
        Candidate { objects, ..Candidate::new(referent, meaning) }
    }

    fn field_candidate(&mut self, name: Name, class: Qualified) -> Option<Candidate> {
        let referent = self.member_declaration(class, name)?;
        let layout = self.layout(class, NOWHERE);
        let laid_out = layout.and_then(|layout| match layout.ty.kind(self.db) {
            TypeKind::Record(record) => Some((record.id, find_field(self.db, record, name)?)),
            _ => None,
        });
        let meaning = match laid_out {
            Some((owner, field)) if !class.is_instance(self.db) && !field.ty.ty.is_error() => {
                Meaning::Field { owner, field }
            }
            _ => Meaning::Written(WrittenKind::Field),
        };
        let objects = laid_out.and_then(|(_, field)| self.objects_of(field.ty.ty));
        Some(Candidate { objects, ..Candidate::new(referent, meaning) })
    }

    /// In the class, a base, or an anonymous struct or union of one.
    pub(super) fn member_declaration(&mut self, class: Qualified, name: Name) -> Option<Referent> {
        self.lineage(class, NOWHERE).into_iter().find_map(|class| {
            let members = self.class(class, NOWHERE)?.members_named(name);
            let mut entries = members.flat_map(|it| it.anonymous_members().into_iter().chain([it]));
            let decl = entries.find_map(|entry| entry.decls_named(name).next())?;
            Some(self.referent_of(&decl))
        })
    }

    pub(super) fn objects_of(&self, ty: Type) -> Option<Objects> {
        let mut ty = QualType::from(ty).referent(self.db).map_or(ty, |it| it.ty);
        let mut indirections = 0;
        loop {
            ty = match *ty.kind(self.db) {
                TypeKind::Pointer(pointer) => pointer.pointee.ty,
                TypeKind::Array { element, .. } => element,
                _ => return Some(Objects { class: class_of(self.db, ty)?, indirections }),
            };
            indirections += 1;
        }
    }
}

pub(super) fn namespace_candidate(namespace: Qualified) -> Candidate {
    let meaning = Meaning::Written(WrittenKind::Namespace);
    Candidate {
        scope: Some(namespace),
        ..Candidate::new(Referent::Global(namespace.key()), meaning)
    }
}

//! What an editor learns of an item. A template is seen through a trial instance.

use querk_base::Db;
use querk_syntax::ast::TagKind;
use querk_syntax::{Item, Name, NodeId};

use super::heads::Head;
use super::lookup::Found;
use super::variables::ScopedVariable;
use super::{Checker, Decl};
use crate::check::notes::one_for_each_token;
use crate::check::records::find_field;
use crate::editor::{Facts, Meaning, Referent};
use crate::heads::{FunctionAttributes, Signature};
use crate::instances;
use crate::qualified::Qualified;
use crate::types::{QualType, Scalar, Type, TypeKind};

pub(crate) fn facts<'db>(db: &'db dyn Db, item: Item<'db>) -> Facts {
    let mut all = Facts::default();
    for path in instances::defined_by(db, item) {
        let mut checker = Checker { notes: Some(Box::default()), ..Checker::for_cpp(db, item) };
        let own = |it: &mut Checker<'db>| (it.item == item).then(|| it.take_facts());
        let Some(facts) = checker.check_instance(path, NodeId::default(), own).flatten() else {
            continue;
        };
        all.mentions.extend(facts.mentions);
        all.receivers.extend(facts.receivers);
        all.signatures.extend(facts.signatures);
    }
    one_for_each_token(all)
}

/// The functions that an item declares. A template is seen through a trial instance.
pub(crate) fn own_functions<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Signature> {
    let mut checker = Checker::for_cpp(db, item);
    let Some(entry) = checker.entry_of(item) else { return Vec::new() };
    let functions = entry.decls().filter(|decl| decl.is_function() && decl.is_primary());
    let signature = |decl: Decl<'db>| {
        let head = checker.trial(&decl, Scalar::Float)?;
        Some(head.signature(db, decl.declarator.node))
    };
    functions.filter_map(signature).collect()
}

/// What `item` declares `name` as. The headers' own helpers are hidden.
pub(crate) fn file_scope_meaning<'db>(
    db: &'db dyn Db,
    item: Item<'db>,
    name: Name,
) -> Option<(Referent, Meaning)> {
    if ["__hip", "__querk"].iter().any(|prefix| name.text(db).starts_with(prefix)) {
        return None;
    }
    let mut checker = Checker::for_cpp(db, item);
    let (entry, node) = (checker.entry_of(item)?, NodeId::default());
    let meaning = match checker.declared_by(&entry, name, super::lookup::Wanted::Anything, node)? {
        Found::Type(ty) => return Some(checker.meaning_of_type(name, node, ty)),
        Found::ClassTemplate(path) => Meaning::Tag(TagKind::Struct, Type::class(db, path)),
        Found::Constant(ty, value) => Meaning::Enumerator { ty, value },
        Found::Variable(decl, _) => {
            Meaning::Variable { ty: checker.static_type(&decl), value: None }
        }
        Found::Functions(..) => {
            Meaning::function(crate::editor::declared_functions(db, item).first()?)
        }
        _ => return None,
    };
    let token = item.tokens(db).iter().position(|&token| token == name)?;
    Some((Referent::Declared(item.key(db), token), meaning))
}

impl Head<'_> {
    fn signature(&self, db: &dyn Db, node: NodeId) -> Signature {
        Signature {
            name: self.path.name(db),
            key: self.path.into(),
            params: self.params.clone().into(),
            result: self.result.map_or(Type::ERROR, |it| it.referent(db).unwrap_or(it).ty),
            attributes: FunctionAttributes {
                is_kernel: self.decl.is_kernel(db),
                ..Default::default()
            },
            node,
        }
    }
}

impl<'db> Checker<'db> {
    fn declared_at(&self, item: Item<'db>, node: NodeId) -> Referent {
        Referent::Declared(item.key(self.db), *node.tokens().start())
    }

    fn referent_of(&self, decl: &Decl<'db>) -> Referent {
        self.declared_at(decl.site.item, decl.declarator.node)
    }

    /// The name of a function, where it is called or defined.
    pub(super) fn note_head(&mut self, head: &Head<'db>, node: NodeId) {
        let Some(notes) = &mut self.notes else { return };
        let (name, key, is_kernel) =
            (head.path.name(self.db), head.path.into(), head.decl.is_kernel(self.db));
        notes.facts.signatures.push(head.signature(self.db, node));
        // A call leads to the body, wherever that is.
        let definition = self.quietly(|it| it.definition(head.path, node));
        let decl = definition.as_ref().map_or(&head.decl, |it| &it.decl);
        let is_declaration = decl.site.item == self.item && decl.declarator.node == node;
        let meaning = Meaning::Function { key, is_kernel };
        self.mention(name, node, self.referent_of(decl), meaning, is_declaration);
    }

    pub(super) fn note_variable(
        &mut self,
        name: Name,
        node: NodeId,
        variable: &ScopedVariable<'db>,
    ) {
        let meaning = Meaning::Variable { ty: variable.ty, value: variable.bits };
        self.mention(name, node, self.referent_of(&variable.decl), meaning, false);
    }

    pub(super) fn note_type(&mut self, name: Name, node: NodeId, ty: QualType) {
        if self.notes.is_some() {
            let (referent, meaning) = self.meaning_of_type(name, node, ty);
            self.mention(name, node, referent, meaning, false);
        }
    }

    fn meaning_of_type(&mut self, name: Name, node: NodeId, ty: QualType) -> (Referent, Meaning) {
        let path = Qualified::of_type(self.db, ty.ty);
        let complete = self.quietly(|it| Some(it.complete(ty.ty))).unwrap_or(ty.ty);
        let class =
            path.filter(|path| path.name(self.db) == name).and_then(|path| self.class(path, node));
        match class {
            Some(class) => (
                self.declared_at(class.site.item, class.tagged.node),
                Meaning::Tag(
                    if ty.ty.is_enum() { TagKind::Enum } else { class.tagged.kind },
                    complete,
                ),
            ),
            None => (Referent::Global(name), Meaning::Typedef(QualType { ty: complete, ..ty })),
        }
    }

    pub(super) fn note_field_use(&mut self, owner: Type, name: Name, node: NodeId) {
        let TypeKind::Record(record) = owner.kind(self.db) else { return };
        let path = record.id.path.filter(|_| self.notes.is_some());
        let Some((class, field)) =
            path.and_then(|it| self.class(it, node)).zip(find_field(self.db, record, name))
        else {
            return;
        };
        let declared = class.members.iter().find_map(|member| member.decls_named(name).next());
        let referent =
            declared.map_or(Referent::Field(record.id, name), |it| self.referent_of(&it));
        self.mention(
            name,
            node.last_token(),
            referent,
            Meaning::Field { owner: record.id, field },
            false,
        );
    }
}

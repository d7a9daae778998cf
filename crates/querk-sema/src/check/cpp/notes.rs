//! What an editor learns of an item. The checker takes notes, and sees a template through a trial
//! instance. A [`Reading`] of the tokens then adds all that the checker does not get to.

mod brackets;
mod choices;
mod locals;
mod meanings;
mod reading;

use querk_base::Db;
use querk_syntax::{Declarer, Item, Name, NameKind, NodeId};

pub(crate) use self::choices::choices;
use self::meanings::{NOWHERE, namespace_candidate};
use self::reading::Reading;
use super::calls::heads::Head;
use super::names::lookup::{Found, Wanted};
use super::names::variables::ScopedVariable;
use super::{Checker, Decl};
use crate::check::notes::one_for_each_token;
use crate::check::records::find_field;
use crate::editor::{Facts, Meaning, Mention, Referent};
use crate::heads::{FunctionAttributes, Signature};
use crate::instances;
use crate::qualified::{Kind, Qualified};
use crate::types::{Scalar, Type, TypeKind};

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
    let checked = one_for_each_token(all);
    let mut read = Reading::of(Checker::for_editor(db, item), &checked);
    read.mentions.splice(0..0, checked.mentions);
    one_for_each_token(Facts {
        receivers: checked.receivers,
        signatures: checked.signatures,
        ..read
    })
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

/// The headers' own helpers are hidden.
pub(crate) fn file_scope_meaning<'db>(
    db: &'db dyn Db,
    Declarer { name, kind, item }: Declarer<'db>,
) -> Option<(Referent, Meaning)> {
    if ["__hip", "__querk"].iter().any(|prefix| name.text(db).starts_with(prefix)) {
        return None;
    }
    let mut checker = Checker::for_cpp(db, item);
    let namespace = checker.context().site.scope;
    let found = match kind {
        NameKind::Namespace => {
            let named = namespace_candidate(namespace.child(db, name, Kind::Namespace, None));
            return Some((named.referent, named.meaning));
        }
        NameKind::Host => Found::HostFunction,
        _ => checker.declared_by(&checker.entry_of(item)?, name, Wanted::Anything, NOWHERE)?,
    };
    checker.meanings(name, found, Some(namespace)).first().map(|it| (it.referent, it.meaning))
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
    /// The name of a function, where it is called or defined.
    pub(super) fn note_head(&mut self, head: &Head<'db>, node: NodeId) {
        if self.notes.is_some() {
            let (referent, meaning, is_declaration) = self.function_mention(head, node);
            self.mention(head.path.name(self.db), node, referent, meaning, is_declaration);
        }
    }

    /// Also gives whether `node` declares the function.
    fn function_mention(&mut self, head: &Head<'db>, node: NodeId) -> (Referent, Meaning, bool) {
        let signature = head.signature(self.db, node);
        let meaning = Meaning::function(&signature);
        self.notes.as_mut().expect("notes are being taken").facts.signatures.push(signature);
        // A call leads to the body, wherever that is.
        let definition = self.quietly(|it| it.definition(head.path, node));
        let decl = definition.as_ref().map_or(&head.decl, |it| &it.decl);
        (
            self.referent_of(decl),
            meaning,
            decl.site.item == self.item && decl.declarator.node == node,
        )
    }

    pub(super) fn note_variable(
        &mut self,
        path: Qualified,
        node: NodeId,
        variable: &ScopedVariable,
    ) {
        if self.notes.is_some()
            && let Some(decl) = self.variable_definition(path, node)
        {
            let meaning = Meaning::Variable { ty: variable.ty, value: variable.bits };
            self.mention(path.name(self.db), node, self.referent_of(&decl), meaning, false);
        }
    }

    /// The sign of an overloaded operator, which stands in `node` after its first operand.
    pub(super) fn note_operator(&mut self, head: &Head<'db>, first: NodeId, node: NodeId) {
        if self.notes.is_none() {
            return;
        }
        let (name, tokens) = (head.path.name(self.db), self.item.tokens(self.db));
        let sign = name.text(self.db).trim_start_matches("operator").trim_end_matches([')', ']']);
        let mut outside = node.tokens().filter(|token| !first.tokens().contains(token));
        let Some(token) =
            outside.find(|&it| tokens.get(it).is_some_and(|it| it.text(self.db) == sign))
        else {
            return;
        };
        let (referent, meaning, _) = self.function_mention(head, node);
        let mention = Mention { token, name, referent, meaning, is_declaration: false };
        self.notes.iter_mut().for_each(|notes| notes.facts.mentions.push(mention));
    }

    pub(super) fn note_field_use(&mut self, owner: Type, name: Name, node: NodeId) {
        let TypeKind::Record(record) = owner.kind(self.db) else { return };
        let path = record.id.path.filter(|_| self.notes.is_some());
        let Some((class, field)) = path.zip(find_field(self.db, record, name)) else { return };
        let referent =
            self.member_declaration(class, name).unwrap_or(Referent::Field(record.id, name));
        self.mention(
            name,
            node.last_token(),
            referent,
            Meaning::Field { owner: record.id, field },
            false,
        );
    }
}

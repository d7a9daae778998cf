//! Notes of what each name means, which the checker takes only when an editor asks.

use querk_base::Db;
use querk_syntax::ast::{AddressSpace, Reference, Tagged};
use querk_syntax::{Item, Name, NodeId, is_cpp, sym};
use rustc_hash::FxHashMap;

use super::Checker;
use super::records::{field_path, find_field};
use super::vectors::parse_swizzle;
use crate::builtins;
use crate::editor::{Facts, Meaning, Mention, Referent};
use crate::entities::Entity;
use crate::heads::Signature;
use crate::tree::{CallTarget, CalleeId};
use crate::types::{Field, QualType, Record, RecordId, Type, TypeKind};

#[derive(Default)]
pub(super) struct Notes {
    /// A later mention of a token is the better informed one.
    pub(super) facts: Facts,
    /// The fields that a function declares. Another function's struct may have the same tag.
    local_fields: FxHashMap<(RecordId, Name), usize>,
}

pub(crate) fn facts<'db>(db: &'db dyn Db, item: Item<'db>) -> Facts {
    if is_cpp(db, item.unit(db)) {
        return super::cpp::facts(db, item);
    }
    let mut checker = Checker::new(db, item);
    checker.notes = Some(Box::default());
    checker.root(true);
    one_for_each_token(checker.take_facts())
}

/// Keeps the last mention of each.
pub(super) fn one_for_each_token(mut facts: Facts) -> Facts {
    facts.mentions.reverse();
    facts.mentions.sort_by_key(|mention| mention.token);
    facts.mentions.dedup_by_key(|mention| mention.token);
    facts.mentions.shrink_to_fit();
    facts
}

fn first_token(node: NodeId) -> usize {
    *node.tokens().start()
}

/// The record that declares `name`, which may be an anonymous member of `record`.
fn owner_of(db: &dyn Db, record: &Record, name: Name) -> Option<RecordId> {
    let mut owner = record;
    for &index in field_path(db, record, name)?[1..].iter().rev() {
        if let TypeKind::Record(inner) = owner.fields[index].ty.ty.kind(db) {
            owner = inner;
        }
    }
    Some(owner.id)
}

/// Each `note_*` costs a compile one test, and leaves the work to a function that is not inlined.
impl Checker<'_> {
    /// An ordinary identifier, where it is used or has just been bound.
    #[inline]
    pub(super) fn note_name(&mut self, name: Name, node: NodeId) {
        if self.notes.is_some() {
            self.record_name(name, node);
        }
    }

    #[inline]
    pub(super) fn note_call(&mut self, name: Name, callee: CalleeId, call: NodeId) {
        if self.notes.is_some() {
            self.record_call(name, callee, call);
        }
    }

    /// `node` is the member's name, or the `.` or `->` if the name is missing.
    #[inline]
    pub(super) fn note_member(&mut self, receiver: Type, name: Name, node: NodeId) {
        if self.notes.is_some() {
            self.record_member(receiver, name, node);
        }
    }

    pub(super) fn note_function(&mut self, signature: &Signature) {
        if self.notes.is_none() {
            return;
        }
        let (referent, meaning) = (Referent::Function(signature.key), Meaning::function(signature));
        self.mention(signature.name, signature.node, referent, meaning, true);
        for (ordinal, param) in signature.params.iter().enumerate() {
            let Some(name) = param.name else { continue };
            let meaning = Meaning::Parameter { ty: param.ty, ordinal };
            self.mention(name, param.node, self.local(param.node), meaning, true);
        }
    }

    pub(super) fn note_field(&mut self, owner: RecordId, field: Field, node: NodeId) {
        let (Some(notes), Some(name)) = (&mut self.notes, field.name) else { return };
        if self.names.depth > 0 {
            notes.local_fields.insert((owner, name), first_token(node));
        }
        let referent = self.field_referent(owner, name);
        self.mention(name, node, referent, Meaning::Field { owner, field }, true);
    }

    pub(super) fn note_tag(&mut self, tagged: &Tagged, ty: Type) {
        let Some(name) = tagged.tag.filter(|_| self.notes.is_some()) else { return };
        let referent = match self.lookup_tag(name) {
            Some((tag, item, _)) if item == self.body.item && !self.is_exported(name, tag.node) => {
                self.local(tag.node)
            }
            _ => Referent::Tag(name),
        };
        if let (Some(notes), Some(_)) = (&mut self.notes, tagged.body) {
            // The members mention their struct before it is bound.
            let mentions = notes.facts.mentions.iter_mut().rev();
            for member in mentions.take_while(|it| it.token > first_token(tagged.node)) {
                if member.name == name && matches!(member.meaning, Meaning::Tag(..)) {
                    (member.referent, member.meaning) = (referent, Meaning::Tag(tagged.kind, ty));
                }
            }
        }
        let meaning = Meaning::Tag(tagged.kind, ty);
        self.mention(name, tagged.node, referent, meaning, tagged.body.is_some());
    }

    pub(super) fn note_label(&mut self, name: Name, node: NodeId, is_declaration: bool) {
        let referent = Referent::Label(self.body.item, name);
        self.mention(name, node, referent, Meaning::Label, is_declaration);
    }

    pub(super) fn take_facts(&mut self) -> Facts {
        self.note_completed_arrays();
        let mut facts = self.notes.take().unwrap_or_default().facts;
        facts.signatures.append(&mut self.prototypes);
        facts
    }

    /// An array may get its length from its initialiser, which comes after its name.
    fn note_completed_arrays(&mut self) {
        let Some(notes) = &mut self.notes else { return };
        let locals = self.body.locals.values().filter(|local| local.name.is_some());
        let types: FxHashMap<_, _> = locals.map(|it| (first_token(it.node), it.ty)).collect();
        for mention in &mut notes.facts.mentions {
            if let Meaning::Variable { ty, .. } = &mut mention.meaning
                && let Some(&complete) = types.get(&mention.token)
            {
                ty.ty = complete;
            }
        }
    }

    #[cold]
    fn record_name(&mut self, name: Name, node: NodeId) {
        let Some(declared) = self.lookup_declared(name) else {
            if !builtins::forms(self.db, name, self.options).is_empty() {
                let meaning = Meaning::Builtin { overload: None };
                self.mention(name, node, Referent::Language(name), meaning, false);
            }
            return;
        };
        let mut referent = match (declared.site, declared.entity) {
            (None, Entity::Broken) => return,
            (None, _) => Referent::Language(name),
            (_, Entity::Static { key, .. }) if key.owner(self.db).is_none() => {
                Referent::Global(name)
            }
            (Some(_), _) if declared.depth == 0 => Referent::Global(name),
            (Some((_, site)), _) => self.local(site),
        };
        let meaning = match declared.entity {
            Entity::Local { id, is_const, value } => {
                let local = &self.body[id];
                let ty = QualType {
                    space: Some(local.space).filter(|&space| space != AddressSpace::Private),
                    is_const,
                    is_volatile: local.is_volatile,
                    is_restrict: local.is_restrict,
                    align_log2: Some(local.align.ilog2() as u8),
                    ..local.ty.into()
                };
                Some(match self.body.params.iter().position(|&param| param == id) {
                    Some(ordinal) => Meaning::Parameter { ty, ordinal },
                    None => Meaning::Variable { ty, value },
                })
            }
            Entity::Reference(id) => {
                let ty = QualType { reference: Some(Reference::Lvalue), ..self.body[id].ty.into() };
                Some(Meaning::Variable { ty, value: None })
            }
            Entity::Function => self.signatures(name).last().map(|(signature, _)| {
                referent = Referent::Function(signature.key);
                Meaning::function(signature)
            }),
            entity => Meaning::of(entity),
        };
        if let Some(meaning) = meaning {
            let is_declaration = declared.site == Some((self.body.item, node));
            self.mention(name, node, referent, meaning, is_declaration);
        }
    }

    #[cold]
    fn record_call(&mut self, name: Name, callee: CalleeId, call: NodeId) {
        let callee = &self.body[callee];
        let (referent, meaning) = match callee.target {
            CallTarget::Builtin(_) => {
                let overloads = builtins::overloads(self.db, name, self.options);
                let overload = overloads.iter().position(|overload| overload == callee);
                (Referent::Language(name), Meaning::Builtin { overload })
            }
            CallTarget::User(key) => {
                let is_kernel = self.signatures(name).any(|(it, _)| it.attributes.is_kernel);
                (Referent::Function(key), Meaning::Function { key, is_kernel })
            }
        };
        self.mention(name, call, referent, meaning, false);
    }

    #[cold]
    fn record_member(&mut self, receiver: Type, name: Name, node: NodeId) {
        let operator = first_token(node).saturating_sub(usize::from(name != sym::EMPTY));
        if let Some(notes) = &mut self.notes {
            notes.facts.receivers.push((operator, receiver));
        }
        let (referent, meaning) = match receiver.kind(self.db) {
            TypeKind::Record(record) => {
                let Some((owner, field)) =
                    owner_of(self.db, record, name).zip(find_field(self.db, record, name))
                else {
                    return;
                };
                (self.field_referent(owner, name), Meaning::Field { owner: record.id, field })
            }
            &TypeKind::Vector(element, count) => {
                let Some(lanes) = parse_swizzle(name.text(self.db), count) else { return };
                let ty = Type::vector(element, lanes.count());
                (Referent::Language(name), Meaning::Swizzle { vector: receiver, ty })
            }
            _ => return,
        };
        self.mention(name, node, referent, meaning, false);
    }

    fn local(&self, declaration: NodeId) -> Referent {
        Referent::Local(self.body.item, first_token(declaration))
    }

    fn is_exported(&self, tag: Name, definition: NodeId) -> bool {
        self.exported.tags.iter().any(|&(name, it)| name == tag && it.node == definition)
    }

    fn field_referent(&self, owner: RecordId, name: Name) -> Referent {
        match self.notes.as_ref().and_then(|notes| notes.local_fields.get(&(owner, name))) {
            Some(&token) => Referent::Local(self.body.item, token),
            None => Referent::Field(owner, name),
        }
    }

    /// Notes the first token of `node` that is `name`.
    pub(super) fn mention(
        &mut self,
        name: Name,
        node: NodeId,
        referent: Referent,
        meaning: Meaning,
        is_declaration: bool,
    ) {
        let Some(notes) = &mut self.notes else { return };
        let tokens = self.item.tokens(self.db);
        if let Some(token) = node.tokens().find(|&token| tokens.get(token) == Some(&name)) {
            notes.facts.mentions.push(Mention { token, name, referent, meaning, is_declaration });
        }
    }
}

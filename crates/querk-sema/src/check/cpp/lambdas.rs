//! Lambdas. The name of a closure's class lists all that it takes from the function around it, so its
//! `operator()` can be checked without checking that function.

use querk_base::Db;
use querk_syntax::ast::{AddressSpace, Lambda, Passing, Reference};
use querk_syntax::{Name, NodeId, sym};

use super::lookup::Found;
use super::{Checker, ContextKind};
use crate::check::Operand;
use crate::entities::Entity;
use crate::fold;
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::tree::{ExprId, Init, InitValue};
use crate::types::{QualType, Type, TypeKind};

const CLOSURE: &str = "(lambda)";

/// What a name of the enclosing function is to a closure.
#[derive(Clone, Copy)]
enum Inherited {
    /// A member of this type, which is a reference if the variable is captured by one.
    Member(QualType),
    /// A reference to a `__shared__` or `static` variable, which no lambda copies.
    Lasting(QualType),
    /// A `const` variable that holds this integer.
    Constant(i128, Type),
    /// A type, an enumerator or a namespace.
    Fixed(TemplateArgument),
    /// A variable that is not captured. It still hides any other of its name.
    Uncaptured,
}

impl Inherited {
    /// As one argument of the closure's class. The kind of its path tells the cases apart.
    fn encode(self, db: &dyn Db, name: Name) -> TemplateArgument {
        let (kind, argument) = match self {
            Inherited::Member(ty) => (Kind::Variable, TemplateArgument::Type(ty)),
            Inherited::Constant(value, ty) => (Kind::Variable, TemplateArgument::Value(value, ty)),
            Inherited::Uncaptured => (Kind::Variable, TemplateArgument::pack(db, &[])),
            Inherited::Lasting(ty) => (Kind::Namespace, TemplateArgument::Type(ty)),
            Inherited::Fixed(argument) => (Kind::Type(None), argument),
        };
        TemplateArgument::Entity(Qualified::GLOBAL.child(db, name, kind, Some(&[argument])))
    }
}

pub(super) fn is_closure(db: &dyn Db, class: Qualified) -> bool {
    class.name(db).text(db) == CLOSURE
}

/// Nothing for any other class.
fn inherited(db: &dyn Db, class: Qualified) -> impl Iterator<Item = (Name, Inherited)> {
    let all = if is_closure(db, class) { class.arguments(db) } else { &[] };
    all.iter().filter_map(move |&argument| {
        let TemplateArgument::Entity(entry) = argument else { return None };
        let inherited = match (&entry.parts(db).kind, entry.arguments(db)[0]) {
            (Kind::Variable, TemplateArgument::Type(ty)) => Inherited::Member(ty),
            (Kind::Namespace, TemplateArgument::Type(ty)) => Inherited::Lasting(ty),
            (Kind::Variable, TemplateArgument::Value(value, ty)) => Inherited::Constant(value, ty),
            (Kind::Variable, _) => Inherited::Uncaptured,
            (_, fixed) => Inherited::Fixed(fixed),
        };
        Some((entry.name(db), inherited))
    })
}

/// The data members of a closure's class.
pub(super) fn captured_members(db: &dyn Db, class: Qualified) -> Vec<(Name, QualType)> {
    let member = |(name, inherited)| match inherited {
        Inherited::Member(ty) | Inherited::Lasting(ty) => Some((name, ty)),
        Inherited::Constant(..) | Inherited::Fixed(_) | Inherited::Uncaptured => None,
    };
    inherited(db, class).filter_map(member).collect()
}

impl<'db> Checker<'db> {
    /// What `name` means in `class`, if that is a closure which has taken it over.
    pub(super) fn find_captured(
        &mut self,
        class: Qualified,
        name: Name,
        node: NodeId,
    ) -> Option<Found<'db>> {
        Some(match inherited(self.db, class).find(|it| it.0 == name)?.1 {
            Inherited::Member(_) | Inherited::Lasting(_) => Found::Field(class),
            Inherited::Fixed(argument) => self.found_for(name, argument, node),
            Inherited::Constant(value, ty) => {
                self.found_for(name, TemplateArgument::Value(value, ty), node)
            }
            Inherited::Uncaptured => {
                self.beyond("uses of a variable in a lambda that does not capture it", node);
                Found::Broken
            }
        })
    }

    /// Gives a lambda's body its own copy of each constant, since a reference may be bound to one.
    pub(super) fn declare_inherited_constants(&mut self, node: NodeId) {
        // An editor must not take these for declarations.
        let notes = self.notes.take();
        for (name, inherited) in inherited(self.db, self.context().site.scope.parent(self.db)) {
            let Inherited::Constant(value, ty) = inherited else { continue };
            let bits = ty.as_scalar().map_or(0, |scalar| fold::integer_bits(value, scalar));
            let (id, value) =
                (self.add_local(Some(name), ty.into(), node), self.constant(bits, ty, node));
            self.body.locals[id].may_be_unused = true;
            self.emit_declaration(id, value);
            self.bind(name, Entity::Local { id, is_const: true, value: Some(bits) }, node);
        }
        self.notes = notes;
    }

    /// The value of `this`, which in a lambda is that of the function around it.
    pub(super) fn this_pointer(&mut self, node: NodeId) -> Option<ExprId> {
        let class = self.context().site.scope.parent(self.db);
        let pointer = match is_closure(self.db, class) {
            true => {
                inherited(self.db, class).find(|it| it.0 == sym::THIS)?;
                self.found_operand(Found::Field(class), sym::THIS, node)
            }
            false => self.local_place(self.context().this?, true, node),
        };
        Some(self.load(pointer))
    }

    /// Whether the name means something of the function around this lambda.
    pub(super) fn is_inherited(&mut self, name: Name) -> bool {
        let class = self.context().site.scope.parent(self.db);
        self.lookup(name).is_none() && inherited(self.db, class).any(|it| it.0 == name)
    }

    pub(super) fn lambda(&mut self, lambda: &'db Lambda, node: NodeId) -> Operand {
        let has_directive = |it: &ContextKind<'_>| matches!(it, ContextKind::UsingNamespace(_));
        if self.context().is_for_host {
            return self.operand_beyond("lambdas of the host", node);
        } else if self.context().site.frames().any(has_directive) {
            return self.operand_beyond("lambdas after a block's `using namespace`", node);
        }
        let (mark, first_problem) = (self.statements.len(), self.problems.len());
        let (mut arguments, mut values) = (Vec::new(), Vec::new());
        let mut add = |db, name, (inherited, value): (Inherited, Option<ExprId>)| {
            arguments.push(inherited.encode(db, name));
            values.extend(value);
        };
        for capture in &lambda.captures {
            let taken = match capture.value {
                Some(value) => {
                    let operand = self.operand(value);
                    let ty = self.decayed(self.source(operand).ty);
                    Some(self.capture(operand, ty, capture.passing, capture.node))
                }
                None => self.inherit(capture.name, Some(capture.passing), true, capture.node),
            };
            taken.into_iter().for_each(|taken| add(self.db, capture.name, taken));
        }
        if let Some(this) = self.this_pointer(node) {
            add(self.db, sym::THIS, (Inherited::Member(self.type_of(this).into()), Some(this)));
        }
        let is_implicit = |name: &&Name| lambda.captures.iter().all(|it| it.name != **name);
        for &name in self.ast[lambda.names].iter().filter(is_implicit) {
            let taken = self.inherit(name, lambda.default, false, node);
            taken.into_iter().for_each(|taken| add(self.db, name, taken));
        }

        let kind = Kind::Type(Some((self.item.key(self.db), lambda.class)));
        let scope = self.context().site.scope;
        let class = scope.child(self.db, Name::new(self.db, CLOSURE), kind, Some(&arguments));
        let is_sound = !self.has_errors_since(first_problem) && !self.has_hole(&values);
        let layout =
            self.bounded(class, node).filter(|_| is_sound).and_then(|it| self.layout(it, node));
        let Some(TypeKind::Record(record)) = layout.as_ref().map(|it| it.ty.kind(self.db)) else {
            self.statements.truncate(mark);
            return Operand::Value(self.missing(node));
        };
        let values = record.fields.iter().zip(values);
        let values: Vec<_> = values
            .map(|(field, value)| InitValue { offset: field.offset as u32, value, bits: None })
            .collect();
        let init =
            Init { zero_fill: values.is_empty(), values: self.body.init_values.alloc(&values) };
        let ty = self.complete(Type::class(self.db, class));
        let closure = self.aggregate_value(ty, init, node);
        Operand::Value(self.sequence(mark, closure, node))
    }

    /// None if the name is not the enclosing function's own.
    /// It comes with the value of the member, if it needs one.
    fn inherit(
        &mut self,
        name: Name,
        passing: Option<Passing>,
        is_named: bool,
        node: NodeId,
    ) -> Option<(Inherited, Option<ExprId>)> {
        let fixed = |argument| Some((Inherited::Fixed(argument), None));
        let integer =
            |ty: Type, bits| ty.as_scalar().map(|scalar| fold::integer_value(bits, scalar));
        let is_integer = |ty: Type| ty.as_scalar().is_some_and(|it| it.is_integer());
        if self.is_parameter_pack(name) {
            self.beyond("lambdas that use a function's pack", node);
            return None;
        }
        let (operand, is_static) = match self.lookup(name) {
            Some(Entity::Typedef(ty)) => return fixed(TemplateArgument::Type(ty.nominal(self.db))),
            Some(Entity::Constant(ty, bits)) => {
                return fixed(TemplateArgument::Value(integer(ty, bits)?, ty));
            }
            Some(Entity::Local { id, value: Some(bits), .. }) if is_integer(self.body[id].ty) => {
                self.body.locals[id].may_be_unused = true;
                let ty = self.body[id].ty;
                return Some((Inherited::Constant(integer(ty, bits)?, ty), None));
            }
            // Any other constant needs no capture either, so it is always copied.
            Some(Entity::Local { value: Some(_), .. }) => {
                let operand = self.name(name, node);
                return Some(self.capture(operand, self.source(operand).ty, Passing::Value, node));
            }
            Some(Entity::Local { id, .. }) => {
                (self.name(name, node), self.body[id].space == AddressSpace::Local)
            }
            Some(Entity::Static { .. }) => (self.name(name, node), true),
            Some(Entity::Reference(_)) => (self.name(name, node), false),
            Some(Entity::Function | Entity::Broken) => return None,
            None => match self.own_meaning(name, node)? {
                outer @ (Inherited::Constant(..) | Inherited::Fixed(_) | Inherited::Uncaptured) => {
                    return Some((outer, None));
                }
                outer => {
                    let closure = Found::Field(self.context().site.scope.parent(self.db));
                    (
                        self.found_operand(closure, name, node),
                        matches!(outer, Inherited::Lasting(_)),
                    )
                }
            },
        };
        let ty = self.source(operand).ty;
        if is_static {
            let (_, value) = self.capture(operand, ty, Passing::Reference, node);
            let member = self.reference_to(ty, Reference::Lvalue).nominal(self.db);
            return Some((Inherited::Lasting(member), value));
        }
        let Some(passing) = passing else { return Some((Inherited::Uncaptured, None)) };
        if passing == Passing::Value && ty.ty.is_array() {
            self.beyond("lambdas that capture an array by value", node);
        } else if passing == Passing::Value && !is_named && self.has_copy_constructor(ty.ty, node) {
            // The body may only have the name for something of its own, and the copy would then show.
            self.beyond("`[=]` for an object that has a copy constructor", node);
        }
        Some(self.capture(operand, ty, passing, node))
    }

    /// What a `using` in a block, or an enclosing lambda, gives the name.
    fn own_meaning(&mut self, name: Name, node: NodeId) -> Option<Inherited> {
        let site = self.context().site.clone();
        let used = site.frames().find_map(|frame| match frame {
            ContextKind::Using(own, found) if *own == name => Some(found),
            _ => None,
        });
        match used {
            Some(&Found::Namespace(namespace)) => {
                return Some(Inherited::Fixed(TemplateArgument::Entity(namespace)));
            }
            Some(&Found::Type(ty)) => {
                return Some(Inherited::Fixed(TemplateArgument::Type(ty.nominal(self.db))));
            }
            Some(_) => self.beyond("lambdas that use what a block's `using` names", node),
            None => {}
        }
        Some(inherited(self.db, site.scope.parent(self.db)).find(|it| it.0 == name)?.1)
    }

    fn capture(
        &mut self,
        operand: Operand,
        ty: QualType,
        passing: Passing,
        node: NodeId,
    ) -> (Inherited, Option<ExprId>) {
        let member = match passing {
            Passing::Value => ty,
            Passing::Reference => self.reference_to(self.source(operand).ty, Reference::Lvalue),
        };
        let value = self.pass(super::calls::Given::Operand(operand), member, node);
        (Inherited::Member(member.nominal(self.db)), Some(value))
    }
}

//! Lambdas. The name of a closure's class lists all that it takes from the function around it, so its
//! `operator()` can be checked without checking that function.

use querk_base::Db;
use querk_syntax::ast::{AddressSpace, Lambda, Passing, Reference};
use querk_syntax::{Name, NodeId, sym};

use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::calls::resolution;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::templates::packs::element_name;
use crate::entities::Entity;
use crate::fold;
use crate::qualified::{Kind, Qualified, TemplateArgument, WrittenType};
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
    /// A pack of parameters of this length. Each element is inherited by its own name.
    Pack(usize),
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
            Inherited::Pack(len) => {
                (Kind::Namespace, TemplateArgument::Value(len as i128, Type::INT))
            }
            Inherited::Fixed(argument) => (Kind::Type(None), argument),
        };
        TemplateArgument::Entity(Qualified::GLOBAL.child(db, name, kind, Some(&[argument])))
    }
}

/// A name, what it is to a closure, and the value of its member if it has one.
type Taken = (Name, Inherited, Option<ExprId>);

/// The name under which a closure keeps the declared type of a variable that it captures.
fn declared_name(db: &dyn Db, variable: Name) -> Name {
    Name::new(db, &format!("decltype({})", variable.text(db)))
}

pub(crate) fn is_closure(db: &dyn Db, class: Qualified) -> bool {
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
            (Kind::Namespace, TemplateArgument::Value(len, _)) => Inherited::Pack(len as usize),
            (Kind::Variable, TemplateArgument::Value(value, ty)) => Inherited::Constant(value, ty),
            (Kind::Variable, _) => Inherited::Uncaptured,
            (_, fixed) => Inherited::Fixed(fixed),
        };
        Some((entry.name(db), inherited))
    })
}

/// The data members of a closure's class.
pub(crate) fn captured_members(db: &dyn Db, class: Qualified) -> Vec<(Name, QualType)> {
    let member = |(name, inherited)| match inherited {
        Inherited::Member(ty) | Inherited::Lasting(ty) => Some((name, ty)),
        Inherited::Constant(..)
        | Inherited::Fixed(_)
        | Inherited::Pack(_)
        | Inherited::Uncaptured => None,
    };
    inherited(db, class).filter_map(member).collect()
}

impl<'db> Checker<'db> {
    /// What `name` means in `class`, if that is a closure which has taken it over.
    pub(crate) fn find_captured(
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
            Inherited::Pack(_) => {
                self.beyond(&format!("this use of the pack `{}`", name.text(self.db)), node);
                Found::Broken
            }
            Inherited::Uncaptured => {
                self.beyond("uses of a variable in a lambda that does not capture it", node);
                Found::Broken
            }
        })
    }

    /// Gives a lambda's body its own copy of each constant, since a reference may be bound to one.
    /// It also gets a name for each element of a pack, as a function has.
    pub(crate) fn declare_inherited(&mut self, node: NodeId) {
        // An editor must not take these for declarations.
        let notes = self.notes.take();
        for (name, inherited) in inherited(self.db, self.context().site.scope.parent(self.db)) {
            if let Inherited::Pack(len) = inherited {
                self.declare_inherited_pack(name, len, node);
            }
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

    fn declare_inherited_pack(&mut self, pack: Name, len: usize, node: NodeId) {
        let class = self.context().site.scope.parent(self.db);
        for name in (0..len).map(|index| element_name(self.db, pack, index)) {
            // A lambda that only asks for the pack's length need not capture it.
            let Some((_, member)) =
                captured_members(self.db, class).into_iter().find(|it| it.0 == name)
            else {
                continue;
            };
            let element = self.found_operand(Found::Field(class), name, node);
            let reference = self.reference_to(self.source(element).ty, Reference::Lvalue);
            let (pointer, id) = (
                self.bind_reference(element, reference, node),
                self.declare_local(name, reference, node),
            );
            self.body.locals[id].may_be_unused = true;
            // `decltype` sees the parameter, and not the capture.
            let declared = self.declared_type_of_capture(name).unwrap_or(member);
            self.context_mut().categories.bindings.insert(id, declared);
            self.emit_declaration(id, pointer);
        }
        self.context_mut().parameter_packs.insert(0, (pack, len));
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
        // `[*this]` has captured the object itself.
        Some(match self.operand_type(pointer).is_pointer() {
            true => self.load(pointer),
            false => {
                self.pointer_to_object(pointer, self.generic_pointer(self.source(pointer).ty), node)
            }
        })
    }

    /// Whether the name means something of the function around this lambda.
    pub(crate) fn is_inherited(&mut self, name: Name) -> bool {
        let class = self.context().site.scope.parent(self.db);
        self.lookup(name).is_none() && inherited(self.db, class).any(|it| it.0 == name)
    }

    pub(crate) fn lambda(&mut self, lambda: &'db Lambda, node: NodeId) -> Operand {
        if self.context().is_for_host {
            return self.operand_beyond("lambdas of the host", node);
        }
        let (mark, first_problem) = (self.statements.len(), self.problems.len());
        let (mut arguments, mut values) = (Vec::new(), Vec::new());
        for (name, inherited, value) in self.captures(lambda, node) {
            arguments.push(inherited.encode(self.db, name));
            values.extend(value);
        }
        let (item, surroundings) = (self.item.key(self.db), self.used_in_blocks().into());
        let kind = Kind::Type(Some(WrittenType { item, id: lambda.class, surroundings }));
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

    /// All that a closure takes from this function, with the value of each member.
    fn captures(&mut self, lambda: &'db Lambda, node: NodeId) -> Vec<Taken> {
        let mut taken = Vec::new();
        for capture in &lambda.captures {
            let operand = match capture.value {
                Some(value) => Some(self.operand(value)),
                None if capture.name == sym::THIS => self.this_object(capture.node),
                None => None,
            };
            match operand {
                Some(operand) => {
                    let ty = self.source(operand).ty;
                    let ty = if capture.value.is_some() { self.decayed(ty) } else { ty };
                    let (inherited, value) =
                        self.capture(operand, ty, capture.passing, capture.node);
                    taken.push((capture.name, inherited, value));
                }
                None => self.take(capture.name, Some(capture.passing), capture.node, &mut taken),
            }
        }
        let is_implicit = |name: &Name| lambda.captures.iter().all(|it| it.name != *name);
        if is_implicit(&sym::THIS)
            && let Some(this) = self.this_pointer(node)
        {
            taken.push((sym::THIS, Inherited::Member(self.type_of(this).into()), Some(this)));
        }
        for &name in self.ast[lambda.names].iter().filter(|it| is_implicit(it)) {
            self.take(name, lambda.default, node, &mut taken);
            if let Some(&(own, Inherited::Member(ty), _)) = taken.last()
                && own == name
                && ty.reference.is_none()
            {
                self.refuse_doubtful_copy(name, ty.ty, lambda, node);
            }
        }
        taken
    }

    fn take(&mut self, name: Name, passing: Option<Passing>, node: NodeId, taken: &mut Vec<Taken>) {
        // Within an expansion of a pack, its name is one element like any other variable.
        let is_pack = self.is_parameter_pack(name) && self.lookup(name).is_none();
        let len = self.pack_len(name).filter(|_| is_pack);
        taken.extend(len.map(|len| (name, Inherited::Pack(len), None)));
        let names = len
            .map_or(vec![name], |len| (0..len).map(|at| element_name(self.db, name, at)).collect());
        for name in names {
            let Some((inherited, value)) = self.inherit(name, passing, node) else { continue };
            if self.item.tokens(self.db).contains(&sym::DECLTYPE)
                && !matches!(inherited, Inherited::Fixed(_))
                && let Some(declared) = self.declared_type_of_local(name)
            {
                taken.push((
                    declared_name(self.db, name),
                    Inherited::Fixed(TemplateArgument::Type(declared.nominal(self.db))),
                    None,
                ));
            }
            taken.push((name, inherited, value));
        }
    }

    /// What `decltype` says of a variable that this lambda has captured.
    pub(crate) fn declared_type_of_capture(&mut self, name: Name) -> Option<QualType> {
        let (class, wanted) =
            (self.context().site.scope.parent(self.db), declared_name(self.db, name));
        inherited(self.db, class).find_map(|it| match it {
            (own, Inherited::Fixed(TemplateArgument::Type(ty))) if own == wanted => Some(ty),
            _ => None,
        })
    }

    /// `[=]` copies each variable whose name is in the body. A program could see that copy, so it
    /// must be certain that the name means the variable there, and that it is evaluated.
    fn refuse_doubtful_copy(&mut self, name: Name, ty: Type, lambda: &Lambda, node: NodeId) {
        if !self.has_copy_constructor(ty, node) && !self.needs_destruction(ty, node) {
            return;
        }
        let (ast, tokens) = (self.ast, self.item.tokens(self.db));
        let start = *ast[lambda.class].node.tokens().start();
        let inside = start..start + lambda.token_count;
        let declarators = ast.declarations.values().flat_map(|it| &ast[it.declarators]);
        let is_declared = declarators
            .filter(|it| it.name == Some(name))
            .any(|it| inside.contains(it.node.tokens().start()));
        let may_hide = |it: &[Name]| {
            matches!(*it, [sym::SIZEOF | sym::DECLTYPE, _] | [sym::AUTO | sym::AMP, sym::L_BRACKET])
        };
        if is_declared || tokens[inside].windows(2).any(may_hide) {
            self.beyond(
                "`[=]` for an object that copies or destroys itself, and that the body may not use",
                node,
            );
        }
    }

    /// None if the name is not the enclosing function's own.
    /// It comes with the value of the member, if it needs one.
    fn inherit(
        &mut self,
        name: Name,
        passing: Option<Passing>,
        node: NodeId,
    ) -> Option<(Inherited, Option<ExprId>)> {
        let fixed = |argument| Some((Inherited::Fixed(argument), None));
        let integer =
            |ty: Type, bits| ty.as_scalar().map(|scalar| fold::integer_value(bits, scalar));
        let is_integer = |ty: Type| ty.as_scalar().is_some_and(|it| it.is_integer());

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
            None if let Some(element) = self.current_element(name) => return fixed(element),
            None => match self.own_meaning(name)? {
                outer @ (Inherited::Constant(..)
                | Inherited::Pack(_)
                | Inherited::Fixed(_)
                | Inherited::Uncaptured) => {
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

        Some(self.capture(operand, ty, passing, node))
    }

    /// What an enclosing lambda gives the name.
    fn own_meaning(&self, name: Name) -> Option<Inherited> {
        let class = self.context().site.scope.parent(self.db);
        Some(inherited(self.db, class).find(|it| it.0 == name)?.1)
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
        let value = match member.ty.is_array() {
            true => self.copied_array(operand, node),
            false => self.pass(resolution::Given::Operand(operand), member, node),
        };
        (Inherited::Member(member.nominal(self.db)), Some(value))
    }
}

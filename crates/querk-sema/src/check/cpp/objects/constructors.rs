//! Makes objects: constructors, copies, default values and the initialisers of members.

use querk_base::{Code, Db};
use querk_syntax::ast::{self, Segment};
use querk_syntax::{List, Name, NodeId};

use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::Element;
use crate::check::cpp::calls::heads::Head;
use crate::check::cpp::calls::overloads::{CallRequest, OverloadChoice};
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::classes::layouts::ClassLayout;
use crate::check::cpp::names::lookup::Found;
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::tree::{ExprId, ExprKind, Home, Init, LocalId, Place, PlaceId, PlaceKind, StmtKind};
use crate::types::{Field, QualType, Record, Type, TypeKind};

/// The default constructor of a class that has none written. With the base whose constructor the
/// class inherits, it makes only the parts after that base.
pub(crate) fn implicit_constructor(
    db: &dyn Db,
    class: Qualified,
    inherited_from: Option<Qualified>,
) -> Qualified {
    let base = inherited_from.map(|base| [TemplateArgument::Entity(base)]);
    class.child(db, Name::new(db, "$default"), Kind::function(&[]), base.as_ref().map(|it| &it[..]))
}

/// A member or base that a constructor's head names, and its initialiser.
#[derive(Clone, Copy)]
struct Mentioned {
    name: Name,
    initializer: Element,
}

impl<'db> Checker<'db> {
    /// Whether it is a class that a list in braces does not fill member by member.
    pub(crate) fn has_constructors(&mut self, ty: Type, node: NodeId) -> bool {
        class_of(self.db, ty)
            .and_then(|class| self.layout(class, node))
            .is_some_and(|it| !it.constructors.is_empty() || it.is_dynamic)
    }

    fn choose_constructor(
        &mut self,
        layout: &ClassLayout,
        request: CallRequest<'_>,
    ) -> OverloadChoice<'db> {
        let constructors = self.constructors_of(layout, request.node);
        self.choose_among(&constructors, request)
    }

    /// `T(a, b)`. With no arguments, what has no constructor of its own is zeroed.
    pub(crate) fn construct(
        &mut self,
        ty: Type,
        givens: &[Given],
        is_list: bool,
        node: NodeId,
    ) -> ExprId {
        let ty = self.complete(ty);
        if ty != Type::VOID && !self.require_complete(ty, node) {
            return self.missing(node);
        }
        let Some(layout) = class_of(self.db, ty).and_then(|class| self.layout(class, node)) else {
            let value = match *givens {
                [] if ty == Type::VOID => self.add(ExprKind::Void, ty, node),
                [] if !ty.is_aggregate() => self.zero(ty, node),
                [] => self.zeroed_array(ty, node),
                [Given::Operand(operand)] if ty == Type::VOID => {
                    let value = self.load(operand);
                    self.convert(value, ty)
                }
                [Given::Operand(operand)] => self.convert_operand(operand, ty, !is_list, node),
                [list @ Given::List(_)] => self.pass(list, ty.into(), node),
                _ => self.fail(
                    Code::InvalidInitializer,
                    format!("`{}` takes one value", self.show(ty)),
                    node,
                ),
            };
            return self.detached(value);
        };

        let sources = self.sources(givens);
        let request = CallRequest { givens, ..CallRequest::new(&sources, node) };
        let value = match (givens, &sources[..]) {
            ([], _) if layout.has_implicit_default => self.implicit_value(layout, true, node),
            (&[Given::Operand(operand)], [Some(source)])
                if self.distance(source.ty.ty, ty, node).is_some() =>
            {
                self.copy(operand, ty, true, node)
            }
            _ => match (self.choose_constructor(layout, request), givens) {
                (OverloadChoice::NoneSuits, &[Given::Operand(operand)]) => {
                    self.convert_operand(operand, ty, true, node)
                }
                (OverloadChoice::NoneSuits, &[list @ Given::List(_)]) if !is_list => {
                    self.pass(list, ty.into(), node)
                }
                (choice, _) => match class_of(self.db, ty)
                    .and_then(|class| self.require_best(class.name(self.db), choice, request))
                {
                    Some(head) => self.construction(ty, &head, givens, node),
                    None => self.missing(node),
                },
            },
        };
        self.detached(value)
    }

    fn zeroed_array(&mut self, ty: Type, node: NodeId) -> ExprId {
        let (mark, local) = (self.statements.len(), self.elided_local(ty, node));
        let init = Some(Init { zero_fill: true, values: List::EMPTY });
        self.emit(StmtKind::Declare { local, init }, node);
        let Operand::Place(array) = self.local_place(local, false, node) else {
            return self.missing(node);
        };
        self.initialize_by_default(array);
        let value = self.load_whole(local, node);
        self.sequence(mark, value, node)
    }

    /// The value of a local, which does not decay if it is an array.
    fn load_whole(&mut self, local: LocalId, node: NodeId) -> ExprId {
        match self.local_place(local, false, node) {
            Operand::Place(place) => self.add(ExprKind::Load(place), self.body[local].ty, node),
            Operand::Value(missing) => missing,
        }
    }

    fn elided_local(&mut self, ty: Type, node: NodeId) -> LocalId {
        let local = self.add_local(None, ty.into(), node);
        self.body.locals[local].home = Home::Elided;
        local
    }

    /// A new temporary, which `call` is given the address of.
    pub(super) fn temporary_made_by(
        &mut self,
        ty: Type,
        zero_fill: bool,
        node: NodeId,
        call: impl FnOnce(&mut Self, Operand) -> ExprId,
    ) -> ExprId {
        let local = self.elided_local(ty, node);
        let kind = PlaceKind::Temporary { local, init: Init { zero_fill, values: List::EMPTY } };
        let Operand::Place(temporary) = self.whole_object(kind, ty.into(), node) else {
            return self.missing(node);
        };
        let (mark, address) =
            (self.statements.len(), self.address_of(Operand::Place(temporary), node));
        let pointer = self.convert(address, self.generic_pointer(ty.into()));
        let object = self.deref(pointer, node);
        let call = call(self, object);
        self.emit(StmtKind::Expr(call), node);
        let result = self.load_whole(local, node);
        let value = self.sequence(mark, result, node);
        if !zero_fill {
            self.context_mut().constructions.insert(value, address);
        }
        value
    }

    pub(crate) fn construction(
        &mut self,
        ty: Type,
        constructor: &Head<'db>,
        givens: &[Given],
        node: NodeId,
    ) -> ExprId {
        self.temporary_made_by(ty, false, node, |checker, object| {
            checker.run_constructor(constructor, object, givens, node)
        })
    }

    fn implicit_value(&mut self, layout: &ClassLayout, zero_fill: bool, node: NodeId) -> ExprId {
        self.temporary_made_by(layout.ty, zero_fill, node, |checker, object| {
            let Some(class) = class_of(self.db, layout.ty).filter(|_| layout.needs_construction)
            else {
                let address = checker.address_of(object, node);
                return checker.convert(address, Type::VOID);
            };
            checker.call_on_object(implicit_constructor(self.db, class, None), object, node)
        })
    }

    /// Calls a destructor or an implicit constructor, which take nothing but their object.
    pub(crate) fn call_on_object(
        &mut self,
        function: Qualified,
        object: Operand,
        node: NodeId,
    ) -> ExprId {
        let this = self.generic_pointer(Type::class(self.db, function.parent(self.db)).into());
        let address = self.pointer_to_object(object, this, node);
        self.plain_call(function, &[address], Type::VOID, node)
    }

    /// Emits what gives `place` its first value. A constructor runs on the place itself, since it
    /// may keep the address.
    pub(crate) fn initialize_with(&mut self, place: PlaceId, value: ExprId) {
        let (ty, node) = (self.body[place].ty, self.body[value].node);
        match (self.context_mut().constructions.remove(&value), self.body[value].kind) {
            (Some(address), ExprKind::Sequence { statements, .. }) => {
                let own = self.address_of(Operand::Place(place), node);
                self.body.exprs[address] = self.body[own];
                self.statements.extend_from_slice(&self.body[statements]);
            }
            _ => {
                let assignment = self.add(ExprKind::Assign { place, value }, ty, node);
                if self.may_keep_its_address(ty, node) {
                    self.body.constructions.push(assignment);
                }
                self.emit(StmtKind::Expr(assignment), node);
            }
        }
    }

    /// Emits what an object needs that is given no value.
    pub(crate) fn initialize_by_default(&mut self, place: PlaceId) {
        let Place { ty, node, .. } = self.body[place];
        let element = ty.innermost(self.db);
        let Some(layout) = class_of(self.db, element)
            .and_then(|class| self.layout(class, node))
            .filter(|it| it.needs_construction)
        else {
            return;
        };
        let value = match layout.has_implicit_default {
            true => self.implicit_value(layout, false, node),
            false => self.construct(element, &[], false, node),
        };
        if ty == element {
            return self.initialize_with(place, value);
        }
        let pointer = self.generic_pointer(element.into());
        let first = self.pointer_to_object(Operand::Place(place), pointer, node);
        self.for_each_element(
            first,
            ty.size(self.db) / element.size(self.db).max(1),
            node,
            |checker, element| {
                if let Operand::Place(element) = element {
                    let mark = checker.statements.len();
                    checker.initialize_with(element, value);
                    checker.end_full_expression(mark);
                }
            },
        );
    }

    /// Emits the start of a constructor, whose body's statements are `statements`.
    pub(crate) fn initialize_parts(
        &mut self,
        class: Qualified,
        statements: &[ast::StmtId],
        made_base: Option<Qualified>,
        node: NodeId,
    ) {
        let Some(layout) = self.layout(class, node) else { return };
        let TypeKind::Record(record) = layout.ty.kind(self.db) else { return };
        let mut mentioned = Vec::new();
        for &statement in statements {
            let ast::Stmt {
                kind: ast::StmtKind::InitializeMember { member, initializer, packs },
                node,
            } = self.ast[statement]
            else {
                break;
            };
            let part = |checker: &mut Self| checker.part_named(class, layout, &checker.ast[member]);
            let names = match packs {
                Some(packs) => self.expand(packs, node, part).unwrap_or_default(),
                None => vec![part(self)],
            };
            for (index, name) in names.into_iter().enumerate() {
                let initializer =
                    Element { id: initializer, of: packs.map(|packs| (packs, index)) };
                mentioned.extend(name.map(|name| Mentioned { name, initializer }));
            }
        }
        if mentioned.iter().any(|it| it.name == class.key()) {
            return self.initialize_field(
                class,
                layout,
                Field::whole(Some(class.key()), layout.ty),
                &mentioned,
                node,
            );
        }

        let made = layout.bases.iter().position(|&it| Some(it) == made_base).map_or(0, |at| at + 1);
        for &base in &record.fields[made..layout.bases.len()] {
            self.initialize_field(class, layout, base, &mentioned, node);
        }
        self.set_own_tables(class, node);
        let rest = Record { fields: record.fields[layout.bases.len()..].into(), ..*record };
        self.initialize_fields(class, layout, (&rest, 0), &mentioned, node);
    }

    /// The name of a member's field, or the key of a base or of the class itself.
    fn part_named(
        &mut self,
        class: Qualified,
        layout: &ClassLayout,
        path: &[Segment],
    ) -> Option<Name> {
        let Segment { name, node, .. } = *path.last()?;
        // A parameter of the same name does not hide the member.
        let member = (path.len() == 1).then(|| self.find_in_class(class, name, node)).flatten();
        let part = match member {
            Some(Found::Field(owner)) => (owner == class).then_some(name),
            _ => match self.resolve_path(path) {
                Found::Broken => return None,
                Found::Type(ty) => class_of(self.db, ty.ty)
                    .filter(|it| *it == class || layout.bases.contains(it))
                    .map(Qualified::key),
                _ => None,
            },
        };
        if part.is_none() {
            self.report(
                Code::UnknownMember,
                format!(
                    "`{}` is neither a member nor a base of `{}`",
                    name.text(self.db),
                    class.display(self.db)
                ),
                node,
            );
        }
        part
    }

    fn initialize_fields(
        &mut self,
        class: Qualified,
        layout: &ClassLayout,
        (record, start): (&Record, u64),
        mentioned: &[Mentioned],
        node: NodeId,
    ) {
        let is_mentioned = |field: &Field| mentioned.iter().any(|it| Some(it.name) == field.name);
        let has_chosen = record.id.is_union && record.fields.iter().any(is_mentioned);
        for field in record.fields.iter().filter(|field| !has_chosen || is_mentioned(field)) {
            let field = Field { offset: start + field.offset, ..*field };
            let has_default = layout.defaults.iter().any(|&(name, _)| Some(name) == field.name);
            match (field.name, field.ty.ty.kind(self.db)) {
                (None, TypeKind::Record(inner)) => {
                    self.initialize_fields(class, layout, (inner, field.offset), mentioned, node)
                }

                _ if record.id.is_union && !has_chosen && !has_default => {}
                _ => self.initialize_field(class, layout, field, mentioned, node),
            }
        }
    }

    fn initialize_field(
        &mut self,
        class: Qualified,
        layout: &ClassLayout,
        field: Field,
        mentioned: &[Mentioned],
        node: NodeId,
    ) {
        let written = mentioned.iter().find(|it| Some(it.name) == field.name);
        let value = match written {
            Some(part) => {
                Some(self.with_element(part.initializer, |it, id| it.whole_value(field.ty, id)))
            }
            None => self.default_of_member(class, layout, field, node),
        };
        if value.is_none() && !self.needs_construction(field.ty.ty, node) {
            return;
        }
        let Some(place) = self.own_part(field, node) else { return };
        let mark = self.statements.len();
        match value {
            Some(value) => self.initialize_with(place, value),
            None => self.initialize_by_default(place),
        }
        self.end_full_expression(mark);
    }

    /// A base or a member of the object that is being made or destroyed, and so is not `const`.
    pub(super) fn own_part(&mut self, field: Field, node: NodeId) -> Option<PlaceId> {
        // In a closure's destructor this is the closure, and not the `this` that it has captured.
        let this = self.load_local(self.context().this?);
        let object = self.deref(this, node);
        let object = self.object(object)?;
        let field = Field { ty: QualType { is_const: false, ..field.ty }, ..field };
        let Operand::Place(part) = self.field_place(object, field, node) else { return None };
        Some(part)
    }

    fn default_of_member(
        &mut self,
        class: Qualified,
        layout: &ClassLayout,
        field: Field,
        node: NodeId,
    ) -> Option<ExprId> {
        let &(_, initializer) =
            layout.defaults.iter().find(|&&(name, _)| Some(name) == field.name)?;
        let site = self.class(class, node)?.site.clone();
        self.inlined(&site, node, |it| it.whole_value(field.ty, initializer))
    }

    /// The index of the first member that has an initialiser in its class.
    pub(crate) fn member_with_default(&mut self, ty: Type, node: NodeId) -> Option<u64> {
        let (layout, TypeKind::Record(record)) =
            (self.layout(class_of(self.db, ty)?, node)?, ty.kind(self.db))
        else {
            return None;
        };
        let &(name, _) = layout.defaults.first()?;
        record.fields.iter().position(|field| field.name == Some(name)).map(|at| at as u64)
    }

    /// What a list in braces gives a member of `aggregate` that it leaves out, if that is not zeros.
    pub(crate) fn omitted_value(
        &mut self,
        aggregate: Type,
        index: u64,
        ty: Type,
        node: NodeId,
    ) -> Option<ExprId> {
        let default = |checker: &mut Self| {
            let TypeKind::Record(record) = aggregate.kind(self.db) else { return None };
            let class = record.id.path?;
            let layout = checker.layout(class, node)?;
            checker.default_of_member(class, layout, record.fields[index as usize], node)
        };
        // The aggregate has no address yet, and `this` is another object.
        let this = self.context_mut().this.take();
        let value = default(self);
        self.context_mut().this = this;
        value.or_else(|| {
            self.has_constructors(ty, node).then(|| self.construct(ty, &[], false, node))
        })
    }

    /// The value that an initialiser gives an object or a reference. `ty` is complete.
    pub(crate) fn whole_value(&mut self, ty: QualType, initializer: ast::ExprId) -> ExprId {
        let node = self.ast[initializer].node;
        if ty.reference.is_some() {
            let given = self.single_given(initializer);
            return self.pass(given, ty, node);
        }
        let (complete, init) = self.initializer(ty.ty, initializer);
        match self.body[init.values] {
            [only] if self.type_of(only.value) == complete => only.value,
            _ => self.aggregate_value(complete, init, node),
        }
    }

    /// A new value of a class or an array, part by part.
    pub(crate) fn aggregate_value(&mut self, ty: Type, init: Init, node: NodeId) -> ExprId {
        let local = self.elided_local(ty, node);
        match self.whole_object(PlaceKind::Temporary { local, init }, ty.into(), node) {
            Operand::Place(place) => {
                let value = self.add(ExprKind::Load(place), ty, node);
                self.detached(value)
            }
            Operand::Value(missing) => missing,
        }
    }

    /// `T{other}` is a copy, if `other` is a `T`.
    pub(crate) fn copy_from_list(
        &mut self,
        ty: Type,
        only: Operand,
        node: NodeId,
    ) -> Option<ExprId> {
        class_of(self.db, ty).and_then(|_| self.distance(self.operand_type(only), ty, node))?;
        Some(self.construct(ty, &[Given::Operand(only)], true, node))
    }

    /// The value that an operand gives a member, or a reference that is one.
    pub(crate) fn member_value(&mut self, operand: Operand, to: QualType, node: NodeId) -> ExprId {
        self.pass(Given::Operand(operand), to, node)
    }

    /// The feature that a list for an aggregate needs, if C's rules would misplace its values.
    fn unread_list(
        &mut self,
        ty: Type,
        written: List<ast::ExprId>,
        node: NodeId,
    ) -> Option<&'static str> {
        let layout = self.layout(class_of(self.db, ty)?, node).filter(|_| !written.is_empty())?;
        let is_designated =
            |&id: &ast::ExprId| matches!(self.ast[id].kind, ast::ExprKind::Designated { .. });
        if layout.needs_construction && self.ast[written].iter().any(is_designated) {
            return Some("designators for a class whose members have defaults");
        }
        None
    }

    /// The value of an initialiser that C's rules do not cover: arguments, or a list for a constructor.
    pub(crate) fn constructed_value(
        &mut self,
        ty: Type,
        initializer: ast::ExprId,
    ) -> Option<ExprId> {
        let ast::Expr { kind, node } = self.ast[initializer];
        let (written, is_list) = match kind {
            ast::ExprKind::Arguments(written) => (written, false),
            ast::ExprKind::InitializerList(written) if self.has_constructors(ty, node) => {
                (written, true)
            }
            ast::ExprKind::InitializerList(written)
                if let Some(what) = self.unread_list(ty, written, node) =>
            {
                self.beyond(what, node);
                return Some(self.missing(node));
            }
            ast::ExprKind::InitializerList(written)
                if written.len() == 1
                    && ty.as_scalar().is_some()
                    && !matches!(
                        self.ast[self.ast[written][0]].kind,
                        ast::ExprKind::Expansion { .. }
                    ) =>
            {
                self.insist_on_no_narrowing(self.ast[written][0], ty);
                return None;
            }
            _ => return self.chosen_overload(initializer, ty),
        };
        let givens = self.givens(&self.ast[written]);
        Some(self.construct(ty, &givens, is_list, node))
    }
}

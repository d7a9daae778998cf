//! Copies and moves of classes: which constructor or assignment makes one, what the implicit ones
//! do, and where C++ makes none.

use std::rc::Rc;

use querk_syntax::ast::{self, BaseType, Derivation, Reference};
use querk_syntax::{Name, NodeId};

use crate::check::Operand;
use crate::check::cpp::calls::heads::Head;
use crate::check::cpp::calls::operators::ASSIGN;
use crate::check::cpp::calls::overloads::{CallRequest, OverloadChoice, Receiver};
use crate::check::cpp::calls::ranks::{ConversionSource, Rank};
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::{Checker, Decl};
use crate::qualified::Qualified;
use crate::tree::{ExprId, ExprKind, PlaceId, StmtKind};
use crate::types::{Field, QualType, Type, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Copying {
    Construction,
    Assignment,
}

/// What copies a class.
enum Copier<'db> {
    Written(Rc<Head<'db>>),
    /// The implicit or defaulted member that takes this reference.
    Implicit(QualType),
}

impl<'db> Checker<'db> {
    /// A copy of an object of the class `to`, or of one derived from it.
    /// Only a copy that `is_explicit` may use an `explicit` constructor.
    pub(crate) fn copy(
        &mut self,
        operand: Operand,
        to: Type,
        is_explicit: bool,
        node: NodeId,
    ) -> ExprId {
        let is_fresh = matches!(operand, Operand::Value(value) if self.type_of(value) == to && self.underlying_place(value).is_none());
        if is_fresh {
            return self.load(operand);
        }
        match self.copier(Copying::Construction, to, None, self.source(operand), is_explicit, node)
        {
            Some(Copier::Written(head)) => {
                self.construction(to, &head, &[Given::Operand(operand)], node)
            }
            Some(Copier::Implicit(param)) => {
                self.temporary_made_by(to, false, node, |it, target| {
                    it.copy_parts(Copying::Construction, target, operand, param, node)
                })
            }
            None => {
                let bytes = self.sliced(operand, to, node);
                self.detached(bytes)
            }
        }
    }

    /// A copy of each element, as a lambda or a structured binding makes.
    pub(crate) fn copied_array(&mut self, array: Operand, node: NodeId) -> ExprId {
        let (ty, kind) = (self.operand_type(array), self.source(array).reference());
        let Some(from) = self.object(array) else { return self.missing(node) };
        self.temporary_made_by(ty, false, node, |it, target| {
            it.as_effect(node, |it| {
                if let Operand::Place(to) = target {
                    it.copy_part(Copying::Construction, to, from, kind, node);
                }
            })
        })
    }

    /// None if the language's own `=` will do.
    pub(crate) fn class_assignment(
        &mut self,
        target: Operand,
        given: Given,
        node: NodeId,
    ) -> Option<Operand> {
        let ty = self.operand_type(target);
        let operand = match given {
            Given::Operand(it) if self.distance(self.operand_type(it), ty, node).is_some() => it,
            _ if let Some(call) =
                self.overloaded(ASSIGN, &[Given::Operand(target), given], node) =>
            {
                return Some(call);
            }
            _ if self.copies_itself(Copying::Assignment, ty, node) => {
                Operand::Value(self.pass(given, ty.into(), node))
            }
            _ => return None,
        };
        let (object, source) = (Some(self.source(target)), self.source(operand));
        Some(match self.copier(Copying::Assignment, ty, object, source, true, node)? {
            Copier::Written(head) => {
                self.call_head(&head, Some(target), &[Given::Operand(operand)], node)
            }
            Copier::Implicit(param) => {
                let address = self.copy_parts(Copying::Assignment, target, operand, param, node);
                self.deref(address, node)
            }
        })
    }

    /// The bytes of an object, or of its base `to`.
    pub(crate) fn sliced(&mut self, operand: Operand, to: Type, node: NodeId) -> ExprId {
        if self.operand_type(operand) == to {
            return self.load(operand);
        }
        let Some(object) = self.object(operand) else { return self.missing(node) };
        let base = self.as_base(object, to);
        self.load(Operand::Place(base))
    }

    /// The class's constructors or assignments that take one argument, defaulted ones too.
    fn special_members(
        &mut self,
        copying: Copying,
        class: Qualified,
        node: NodeId,
    ) -> Vec<Decl<'db>> {
        let name = if copying == Copying::Construction {
            class.name(self.db)
        } else {
            Name::new(self.db, ASSIGN)
        };
        let Some(class) = self.class(class, node) else { return Vec::new() };
        let decls = class.decls_named(name);
        decls.filter(|decl| decl.is_function() && decl.takes(1)).collect()
    }

    pub(super) fn one_argument_constructors(
        &mut self,
        class: Qualified,
        node: NodeId,
    ) -> Vec<Decl<'db>> {
        self.special_members(Copying::Construction, class, node)
    }

    /// The parameter of `decl`, if that is the class `ty` or a reference to it.
    pub(crate) fn copied_parameter(
        &mut self,
        decl: &Decl<'db>,
        ty: Type,
        node: NodeId,
    ) -> Option<QualType> {
        let head = decl.template.is_none().then(|| self.head(decl, &[], node))??;
        let param = head.params.first()?.ty;
        (param.referent(self.db).unwrap_or(param).ty.nominal(self.db) == ty.nominal(self.db))
            .then_some(param)
    }

    pub(crate) fn has_copy_constructor(&mut self, ty: Type, node: NodeId) -> bool {
        self.copies_itself(Copying::Construction, ty, node)
    }

    /// Whether copying the class, or an array of it, may run code of the program's.
    fn copies_itself(&mut self, copying: Copying, ty: Type, node: NodeId) -> bool {
        let (mut parts, mut next) = (vec![ty.innermost(self.db)], 0);
        while let Some(&part) = parts.get(next) {
            next += 1;
            let Some(class) = class_of(self.db, part) else { continue };
            // The bytes of another object would bring its class along.
            if self.only_moves(copying, part, node) || self.is_dynamic(part, node) {
                return true;
            }
            for decl in self.special_members(copying, class, node) {
                if !decl.is_defaulted()
                    && (takes_anything(&decl) || self.copied_parameter(&decl, part, node).is_some())
                {
                    return true;
                }
            }
            for field in self.parts(part, node) {
                if !parts.contains(&field.ty.ty.innermost(self.db)) {
                    parts.push(field.ty.ty.innermost(self.db));
                }
            }
        }
        false
    }

    /// Whether the class declares a move and no such copy, which deletes the implicit one.
    fn only_moves(&mut self, copying: Copying, ty: Type, node: NodeId) -> bool {
        let Some(class) = class_of(self.db, ty) else { return false };
        let (mut moves, mut copies) = (false, false);
        for kind in [Copying::Construction, Copying::Assignment] {
            for decl in self.special_members(kind, class, node) {
                let Some(param) = self.copied_parameter(&decl, ty, node) else { continue };
                moves |= param.reference == Some(Reference::Rvalue);
                copies |= param.reference != Some(Reference::Rvalue) && kind == copying;
            }
        }
        moves && !copies
    }

    /// Whether it, or one of its parts, has a copy or a move that is written out.
    pub(crate) fn provides_copies(&mut self, ty: Type, node: NodeId) -> bool {
        let (ty, kinds) = (ty.innermost(self.db), [Copying::Construction, Copying::Assignment]);
        let Some(class) = class_of(self.db, ty) else { return false };
        let decls: Vec<_> =
            kinds.into_iter().flat_map(|kind| self.special_members(kind, class, node)).collect();
        self.is_dynamic(ty, node)
            || decls.iter().any(|decl| {
                decl.initializer().is_none() && self.copied_parameter(decl, ty, node).is_some()
            })
            || self.parts(ty, node).iter().any(|part| self.provides_copies(part.ty.ty, node))
    }

    /// The bases and then the members. A union has none that could be copied by itself.
    pub(crate) fn parts(&mut self, ty: Type, node: NodeId) -> Vec<Field> {
        let Some(layout) = class_of(self.db, ty).and_then(|class| self.layout(class, node)) else {
            return Vec::new();
        };
        match layout.ty.kind(self.db) {
            TypeKind::Record(record) if !record.id.is_union => {
                let table = layout.is_dynamic.then(|| self.table_field(0).name);
                record.fields.iter().copied().filter(|it| Some(it.name) != table).collect()
            }
            _ => Vec::new(),
        }
    }

    /// None if copying the bytes will do. `target` is the object that is assigned to.
    fn copier(
        &mut self,
        copying: Copying,
        ty: Type,
        target: Option<ConversionSource>,
        source: ConversionSource,
        is_explicit: bool,
        node: NodeId,
    ) -> Option<Copier<'db>> {
        let class = class_of(self.db, ty)?;
        // A class may also say how it is made of one that is derived from it.
        if source.ty.ty.nominal(self.db) == ty.nominal(self.db)
            && !self.copies_itself(copying, ty, node)
        {
            return None;
        }
        let mut decls = self.special_members(copying, class, node);
        let mut implicit: Option<(Rank, QualType)> = None;
        for param in self.implicit_parameters(copying, ty, &decls, node) {
            if let Some(rank) = self.rank(source, param, false, node)
                && implicit.is_none_or(|(best, _)| self.compare_ranks(rank, best, node).is_lt())
            {
                implicit = Some((rank, param));
            }
        }
        decls.retain(|decl| is_explicit || !decl.specifiers.is_explicit);
        let (sources, receiver) = ([Some(source)], target.map_or(Receiver::None, Receiver::Object));
        let request = CallRequest { receiver, by_user: false, ..CallRequest::new(&sources, node) };
        let beats_implicit = |checker: &mut Self, ranks: &[Rank]| {
            implicit
                .zip(ranks.last())
                .is_none_or(|((best, _), &rank)| checker.compare_ranks(rank, best, node).is_lt())
        };
        match self.choose_among(&decls, request) {
            OverloadChoice::Best(best) if beats_implicit(self, &best.ranks) => {
                Some(Copier::Written(best.head))
            }
            _ if !self.copies_itself(copying, ty, node) => None,
            _ if let Some((_, param)) = implicit => Some(Copier::Implicit(param)),
            choice => self.require_best(class.name(self.db), choice, request).map(Copier::Written),
        }
    }

    /// The parameters of the defaulted and implicit members that copy or move. `decls` are the
    /// declared ones.
    fn implicit_parameters(
        &mut self,
        copying: Copying,
        ty: Type,
        decls: &[Decl<'db>],
        node: NodeId,
    ) -> Vec<QualType> {
        let Some(class) = class_of(self.db, ty) else { return Vec::new() };
        let (mut params, mut declares_copy) = (Vec::new(), false);
        let mut may_move =
            self.class(class, node).is_some_and(|it| !it.tagged.traits.declares_destructor);
        for decl in decls {
            let Some(param) = self.copied_parameter(decl, ty, node) else { continue };
            params.extend(decl.is_defaulted().then_some(param));
            declares_copy |= param.reference != Some(Reference::Rvalue);
            may_move = false;
        }
        let other = if copying == Copying::Assignment {
            Copying::Construction
        } else {
            Copying::Assignment
        };
        for decl in self.special_members(other, class, node) {
            may_move &= self.copied_parameter(&decl, ty, node).is_none();
        }
        let constant = QualType { is_const: true, ..ty.into() };
        let has_copy = !declares_copy && !self.only_moves(copying, ty, node);
        params.extend(has_copy.then(|| self.reference_to(constant, Reference::Lvalue)));
        params.extend(may_move.then(|| self.reference_to(ty.into(), Reference::Rvalue)));
        params
    }

    /// Copies or moves each base and member in turn, and gives the target's address. `param` is
    /// the reference through which the source is seen.
    fn copy_parts(
        &mut self,
        copying: Copying,
        target: Operand,
        source: Operand,
        param: QualType,
        node: NodeId,
    ) -> ExprId {
        let (ty, mark) = (self.operand_type(target), self.statements.len());
        let from = self.pointer_to_object(source, param.ty, node);
        let from = self.spill(from);
        let to = self.pointer_to_object(target, self.generic_pointer(ty.into()), node);
        let to = self.spill(to);
        let kind = param.reference.unwrap_or(Reference::Lvalue);
        let is_union = matches!(ty.kind(self.db), TypeKind::Record(record) if record.id.is_union);
        let whole = is_union.then_some(Field::whole(None, ty));
        for field in self.parts(ty, node).into_iter().chain(whole) {
            let field = Field { ty: QualType { is_const: false, ..field.ty }, ..field };
            let parts = [(to, Reference::Lvalue), (from, kind)].map(|(pointer, kind)| {
                let pointer = self.load_local(pointer);
                let Operand::Place(object) = self.follow(pointer, kind, node) else { return None };
                let Operand::Place(part) = self.field_place(object, field, node) else {
                    return None;
                };
                Some(part)
            });
            match parts {
                [Some(to), Some(from)] if is_union => self.copy_bytes(to, from, node),
                [Some(to), Some(from)] => self.copy_part(copying, to, from, kind, node),
                _ => {}
            }
        }
        if let Some(class) = class_of(self.db, ty).filter(|_| copying == Copying::Construction) {
            self.set_tables(class, to, node);
        }
        let address = self.load_local(to);
        self.sequence(mark, address, node)
    }

    fn copy_bytes(&mut self, to: PlaceId, from: PlaceId, node: NodeId) {
        let ty = self.body[to].ty;
        let value = self.add(ExprKind::Load(from), ty, node);
        let assignment = self.add(ExprKind::Assign { place: to, value }, ty, node);
        self.emit(StmtKind::Expr(assignment), node);
    }

    fn copy_part(
        &mut self,
        copying: Copying,
        to: PlaceId,
        from: PlaceId,
        kind: Reference,
        node: NodeId,
    ) {
        let ty = self.body[to].ty;
        if !self.copies_itself(copying, ty, node) {
            self.copy_bytes(to, from, node);
        } else if let TypeKind::Array { len: Some(len), .. } = *ty.kind(self.db) {
            let (first, cursor) = (self.load(Operand::Place(to)), self.load(Operand::Place(from)));
            let cursor = self.spill(cursor);
            self.for_each_element(first, len, node, |it, to| {
                let position = it.load_local(cursor);
                if let (Operand::Place(to), Operand::Place(from)) =
                    (to, it.follow(position, kind, node))
                {
                    it.copy_part(copying, to, from, kind, node);
                }
                let cursor = it.local_place(cursor, false, node);
                let step = it.step(ast::BinaryOp::Add, false, (cursor, node), node);
                it.discard(step);
            });
        } else if copying == Copying::Construction {
            let value = self.copy(Operand::Place(from), ty, true, node);
            let mark = self.statements.len();
            self.initialize_with(to, value);
            self.end_full_expression(mark);
        } else {
            let mark = self.statements.len();
            let given = Given::Operand(Operand::Place(from));
            let result = self.assign_given(None, (Operand::Place(to), node), given, node);
            self.discard(result);
            self.end_full_expression(mark);
        }
    }

    /// Whether code of the program's sees such an object being made, and so can tell where.
    pub(super) fn may_keep_its_address(&mut self, ty: Type, node: NodeId) -> bool {
        self.needs_construction(ty, node)
            || self.needs_destruction(ty, node)
            || self.has_constructors(ty.innermost(self.db), node)
            || self.copies_itself(Copying::Construction, ty, node)
    }
}

/// Whether it is a template over `T &` or `T &&`, which may suit an object better than a copy does.
fn takes_anything(decl: &Decl<'_>) -> bool {
    let (Some(parameters), Some(&first)) = (decl.template, decl.parameters().first()) else {
        return false;
    };
    let (ast, specifiers) = (decl.ast, decl.ast[first].specifiers);
    let is_parameter = |name| parameters.iter().any(|it| it.name == name);
    matches!(ast[ast.declarator_of(first).derivations], [Derivation::Reference(_)])
        && matches!(specifiers.base, BaseType::Path(path) if is_parameter(ast[path][0].name))
        && !specifiers.qualifiers.is_const
}

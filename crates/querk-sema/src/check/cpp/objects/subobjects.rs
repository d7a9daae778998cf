//! Lvalues, references and base subobjects.
//!
//! A reference is a generic pointer. An object's own address keeps its space until it is converted.

use querk_base::Code;
use querk_syntax::ast::{AddressSpace, Reference};
use querk_syntax::{NodeId, TokenClass};

use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::tree::{Expr, ExprId, ExprKind, PlaceId, PlaceKind};
use crate::types::{QualType, Type};

impl<'db> Checker<'db> {
    pub(crate) fn generic_pointer(&self, pointee: QualType) -> Type {
        self.pointer_to(QualType {
            is_restrict: false,
            reference: None,
            ..pointee.in_space(AddressSpace::Generic)
        })
    }

    /// A reference to a reference collapses.
    pub(crate) fn reference_to(&self, ty: QualType, kind: Reference) -> QualType {
        match ty.reference {
            Some(Reference::Lvalue) => ty,
            Some(Reference::Rvalue) => QualType { reference: Some(kind), ..ty },
            None => QualType { reference: Some(kind), ..self.generic_pointer(ty).into() },
        }
    }

    /// The object that a reference of this kind leads to.
    pub(crate) fn follow(&mut self, pointer: ExprId, kind: Reference, node: NodeId) -> Operand {
        let object = self.deref(pointer, node);
        if let (Operand::Place(place), Reference::Rvalue) = (object, kind) {
            self.context_mut().categories.expiring.insert(place);
        }
        object
    }

    /// The place whose value an expression is, if C++ sees an lvalue in it.
    pub(super) fn underlying_place(&self, value: ExprId) -> Option<PlaceId> {
        match self.body[value].kind {
            ExprKind::Load(place)
            | ExprKind::Assign { place, .. }
            | ExprKind::Update { place, yields_old: false, .. }
            | ExprKind::UpdatePointer { place, yields_old: false, .. } => {
                let lacks_address = matches!(
                    self.body[place].kind,
                    PlaceKind::Lanes { .. }
                        | PlaceKind::DynamicLane { .. }
                        | PlaceKind::BitField { .. }
                );
                (!lacks_address).then_some(place)
            }
            ExprKind::Conditional { then, otherwise, .. } => {
                let arms = [self.underlying_place(then)?, self.underlying_place(otherwise)?];
                let is_lasting = arms.iter().all(|&arm| !self.is_temporary(arm));
                arms.into_iter().max_by_key(|&arm| self.body[arm].is_const).filter(|_| is_lasting)
            }
            ExprKind::Sequence { .. } | ExprKind::Constant(_) => {
                self.context().categories.hidden_places.get(&value).copied()
            }
            _ => None,
        }
    }

    pub(super) fn is_temporary(&self, place: PlaceId) -> bool {
        match self.body[place].kind {
            PlaceKind::Temporary { .. } => true,
            PlaceKind::Field { base, .. } | PlaceKind::BitField { base, .. } => {
                self.is_temporary(base)
            }
            PlaceKind::Index { pointer, .. }
                if let ExprKind::AddressOf(array) = self.body[pointer].kind
                    && self.body[array].ty != self.body[place].ty =>
            {
                self.is_temporary(array)
            }
            _ => self.context().categories.expiring.contains(&place),
        }
    }

    /// The kind of reference that would lead to the operand. None for a value that is no object.
    pub(crate) fn category(&self, operand: Operand) -> Option<Reference> {
        let place = match operand {
            Operand::Place(place) => place,
            Operand::Value(value) => self.underlying_place(value)?,
        };
        Some(self.category_of(place))
    }

    pub(crate) fn source(&self, operand: Operand) -> ConversionSource {
        let (place, is_null) = match operand {
            Operand::Place(place) => (Some(place), self.body[place].ty.is_nullptr(self.db)),
            Operand::Value(value) => (self.underlying_place(value), self.is_null_in_cpp(value)),
        };
        let mut ty =
            place.map_or(self.operand_type(operand).into(), |place| self.place_type(place));
        ty.is_const |= matches!(operand, Operand::Value(it) if self.context().categories.const_results.contains(&it));
        ConversionSource {
            ty,
            is_lvalue: place.is_some_and(|place| !self.is_temporary(place)),
            is_null,
        }
    }

    /// Of the integers, only a literal is a null pointer.
    fn is_null_in_cpp(&self, value: ExprId) -> bool {
        let Expr { ty, node, .. } = self.body[value];
        let is_literal = || matches!(self.item.tokens(self.db).get(node.tokens()), Some([only]) if only.class() == TokenClass::Number);
        self.is_null(value) && (ty.is_pointer() || is_literal())
    }

    /// Gives back the object of a value that is an lvalue in C++, such as `a += b` or `c ? a : b`.
    pub(crate) fn lvalue(&mut self, operand: Operand) -> Operand {
        let Operand::Value(value) = operand else { return operand };
        let Some(place) = self.is_cpp().then(|| self.underlying_place(value)).flatten() else {
            return operand;
        };
        let Expr { kind, node, .. } = self.body[value];
        let pointer_type = self.generic_pointer(self.place_type(place));
        let pointer = match kind {
            ExprKind::Load(_) | ExprKind::Constant(_) => return Operand::Place(place),
            ExprKind::Sequence { statements, value } => {
                let address = self.address_of(Operand::Value(value), node);
                self.add(
                    ExprKind::Sequence { statements, value: address },
                    self.type_of(address),
                    node,
                )
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let [then, otherwise] = [then, otherwise].map(|arm| {
                    let address = self.address_of(Operand::Value(arm), node);
                    self.convert(address, pointer_type)
                });
                self.add(ExprKind::Conditional { condition, then, otherwise }, pointer_type, node)
            }
            // The place is found once, and then written through its address.
            _ => {
                let mark = self.statements.len();
                self.evaluate_operand_now(value);
                let original = self.body.places.alloc(self.body[place]);
                let address = self.address_of(Operand::Place(original), node);
                let address = self.spill(address);
                self.body.places[place].kind = PlaceKind::Deref(self.load_local(address));
                self.emit(crate::tree::StmtKind::Expr(value), node);
                let address = self.load_local(address);
                self.sequence(mark, address, node)
            }
        };
        self.deref(pointer, node)
    }

    /// An object for any operand: its own, or else a temporary.
    pub(crate) fn object(&mut self, operand: Operand) -> Option<PlaceId> {
        let operand = self.lvalue(operand);
        let is_new = matches!(operand, Operand::Value(_)) && !self.source(operand).ty.is_const;
        let Operand::Place(place) = self.materialize(operand) else { return None };
        self.body.places[place].is_const &= !is_new;
        Some(place)
    }

    /// A value that no reference will mistake for the object that it was read from.
    pub(crate) fn detached(&mut self, value: ExprId) -> ExprId {
        let Expr { ty, node, .. } = self.body[value];
        let is_object = self.is_cpp()
            && (self.underlying_place(value).is_some() || self.bit_field_of(value).is_some());
        if is_object { self.add(ExprKind::Convert(value), ty, node) } else { value }
    }

    /// The pointer that a reference of type `to` holds once it is bound to `operand`.
    pub(crate) fn bind_reference(
        &mut self,
        operand: Operand,
        to: QualType,
        node: NodeId,
    ) -> ExprId {
        let (source, Some(referent)) = (self.source(operand), to.referent(self.db)) else {
            return self.missing(node);
        };
        if source.ty.ty.is_error() || referent.ty.is_error() {
            return self.missing(node);
        }
        if self.rank(source, to, true, node).is_none() {
            let what = if source.is_lvalue { "an object" } else { "a value" };
            let message = format!(
                "a reference to `{}` cannot be bound to {what} of type `{}`",
                self.show(referent),
                self.show(source.ty)
            );
            return self.fail(Code::TypeMismatch, message, node);
        }
        let operand = match self.distance(source.ty.ty, referent.ty, node) {
            // A bit-field has no address, so the reference gets a copy of it.
            Some(_)
                if let Operand::Place(place) = operand
                    && self.bits_of(place).is_some()
                    && (referent.is_const || !source.is_lvalue) =>
            {
                Operand::Value(self.load(operand))
            }
            // An address that has just been taken is not generic yet.
            Some(_) if self.category(operand).is_some() || !referent.ty.is_pointer() => operand,
            None if let Some(head) = self.reference_conversion(source, to, node) => {
                self.call_head(&head, Some(operand), &[], node)
            }
            _ => {
                let ty = self.complete(referent.ty);
                let converted = self.convert_implicitly(operand, ty, node);
                Operand::Value(self.detached(converted))
            }
        };
        self.pointer_to_object(operand, to.ty, node)
    }

    pub(crate) fn pointer_to_object(
        &mut self,
        operand: Operand,
        pointer: Type,
        node: NodeId,
    ) -> ExprId {
        let Some(object) = self.object(operand) else { return self.missing(node) };
        let address = self.address_of(Operand::Place(object), node);
        self.convert(address, pointer)
    }
}

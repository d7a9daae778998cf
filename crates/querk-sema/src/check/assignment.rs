//! `=`, compound assignment, `++` and `--`.

use querk_base::{Code, Db};
use querk_syntax::NodeId;
use querk_syntax::ast::{self, AddressSpace};

use super::operators::{Operator, computation_type};
use super::{Checker, Operand};
use crate::tree::{ExprId, ExprKind, PlaceId, PlaceKind};
use crate::types::{Scalar, Type, TypeKind};

fn has_const_member(db: &dyn Db, ty: Type) -> bool {
    match ty.innermost(db).kind(db) {
        TypeKind::Record(record) => {
            record.fields.iter().any(|field| field.ty.is_const || has_const_member(db, field.ty.ty))
        }
        _ => false,
    }
}

impl Checker<'_> {
    pub(super) fn assignment(
        &mut self,
        op: Option<ast::BinaryOp>,
        target: ast::ExprId,
        value: ast::ExprId,
        node: NodeId,
    ) -> ExprId {
        let (target, operand) = ((self.operand(target), self.ast[target].node), self.value(value));
        self.anchored(|it| it.token_before(value), |it| it.assign(op, target, operand, node))
    }

    pub(super) fn assign(
        &mut self,
        op: Option<ast::BinaryOp>,
        (target, target_node): (Operand, NodeId),
        value: ExprId,
        node: NodeId,
    ) -> ExprId {
        let from = self.type_of(value);
        match (self.writable(target, target_node), op) {
            (None, _) => self.missing(node),
            // An initialiser or an argument may do either of these, but `=` may not.
            (Some(place), None)
                if matches!(from.kind(self.db), TypeKind::Atomic(_))
                    || self.is_opaque_constant(value, self.body[place].ty) =>
            {
                self.invalid_operands("=", self.body[place].ty, from, node)
            }
            (Some(place), Some(op)) => self.update(place, op, value, false, node),
            (Some(place), None) => {
                let value = self.coerce(value, self.body[place].ty);
                self.write_no_padding(
                    place,
                    value,
                    |place, value| ExprKind::Assign { place, value },
                    node,
                )
            }
        }
    }

    pub(super) fn step(
        &mut self,
        op: ast::BinaryOp,
        is_postfix: bool,
        target: (Operand, NodeId),
        node: NodeId,
    ) -> Operand {
        self.overloaded_step(op, is_postfix, target.0, node)
            .unwrap_or_else(|| Operand::Value(self.plain_step(op, is_postfix, target, node)))
    }

    fn plain_step(
        &mut self,
        op: ast::BinaryOp,
        is_postfix: bool,
        (target, target_node): (Operand, NodeId),
        node: NodeId,
    ) -> ExprId {
        let operator = if is_postfix { node.last_token() } else { node };
        let Some(place) = self.anchored(|_| operator, |it| it.writable(target, target_node)) else {
            return self.missing(node);
        };
        let ty = self.body[place].ty;
        if !matches!(ty.kind(self.db), TypeKind::Scalar(_) | TypeKind::Pointer(_))
            && !ty.numeric().is_some_and(|(element, _)| element.is_integer())
        {
            return self.fail(
                Code::InvalidOperands,
                format!("cannot apply `{0}{0}` to `{1}`", op.spelling(), self.show(ty)),
                node,
            );
        }
        // The lowest rank, so that it suits every vector.
        let one = self.constant(1, Type::scalar(Scalar::Char), node);
        self.update(place, op, one, is_postfix, node)
    }

    fn update(
        &mut self,
        place: PlaceId,
        op: ast::BinaryOp,
        operand: ExprId,
        yields_old: bool,
        node: NodeId,
    ) -> ExprId {
        let operand = self.promote_bit_field(operand);
        let (ty, operand_type) = (self.promoted_type(place), self.type_of(operand));
        let Operator::Arithmetic(arithmetic) = op.into() else { return self.missing(node) };
        if let Some(pointer) = ty.as_pointer(self.db) {
            if let Some(index) = self.pointer_step(arithmetic, operand) {
                let Some(stride) = self.stride(pointer, node) else { return self.missing(node) };
                return self.add(
                    ExprKind::UpdatePointer { place, index, stride, yields_old },
                    ty,
                    node,
                );
            }
        } else if let Some(computation) = computation_type(arithmetic, ty, operand_type)
            && computation.is_vector() == ty.is_vector()
        {
            let operand = self.convert(operand, computation);
            let update =
                |place, operand| ExprKind::Update { place, op: arithmetic, operand, yields_old };
            return self.write_no_padding(place, operand, update, node);
        }
        self.invalid_operands(&format!("{}=", op.spelling()), ty, operand_type, node)
    }

    /// Checks the target of an assignment.
    fn writable(&mut self, target: Operand, node: NodeId) -> Option<PlaceId> {
        let id = match self.lvalue(target) {
            Operand::Place(id) => id,
            Operand::Value(value) => {
                if !self.type_of(value).is_error() {
                    self.report(
                        Code::NotAssignable,
                        "this is a value, and cannot be assigned to",
                        node,
                    );
                }
                return None;
            }
        };
        let place = self.body[id];
        let repeats_lane =
            matches!(place.kind, PlaceKind::Lanes { lanes, .. } if lanes.has_repeats());
        let reason = match place.ty.kind(self.db) {
            _ if place.space == AddressSpace::Constant => "it is in the `constant` address space",
            _ if place.is_const => "it is `const`",
            _ if repeats_lane => "it names a component twice",
            TypeKind::Array { .. } => "it is an array",
            TypeKind::Atomic(_) => "it is atomic; use `atomic_store`",
            TypeKind::Image(..) | TypeKind::Sampler => "it is an image or a sampler",
            TypeKind::Void | TypeKind::Incomplete(_) => "its type is incomplete",
            TypeKind::Record(_) if has_const_member(self.db, place.ty) => "it has a `const` member",
            _ => {
                self.check_half(place.ty, node);
                return Some(id);
            }
        };
        self.report(Code::NotAssignable, format!("cannot assign to this, since {reason}"), node);
        None
    }
}

//! Conversions: those that an assignment makes, casts, and the nodes that spell them out.

use querk_base::{Code, Db};
use querk_syntax::NodeId;
use querk_syntax::ast::{self, AddressSpace, TypeNameId};

use super::{Checker, Operand};
use crate::fold;
use crate::tree::{Expr, ExprId, ExprKind, UnaryOp};
use crate::types::{Pointer, QualType, Scalar, Type, TypeKind};

/// Whether every pointer into `inner` is also one into `outer`.
pub(super) fn contains_space(outer: AddressSpace, inner: AddressSpace) -> bool {
    outer == inner || (outer == AddressSpace::Generic && inner != AddressSpace::Constant)
}

pub(super) fn drops_qualifiers(from: &Pointer, to: &Pointer) -> bool {
    let (from, to) = (from.pointee, to.pointee);
    (from.is_const && !to.is_const) || (from.is_volatile && !to.is_volatile)
}

/// Whether two pointers to pointers differ in an address space below their own.
fn differ_in_inner_space(db: &dyn Db, from: &Pointer, to: &Pointer) -> bool {
    let inner = from.pointee.ty.as_pointer(db).zip(to.pointee.ty.as_pointer(db));
    inner
        .is_some_and(|(from, to)| from.space() != to.space() || differ_in_inner_space(db, from, to))
}

impl Checker<'_> {
    /// Spells out a conversion that is known to be allowed.
    #[inline]
    pub(super) fn convert(&mut self, value: ExprId, to: Type) -> ExprId {
        if self.type_of(value) == to { value } else { self.convert_to_other(value, to) }
    }

    fn convert_to_other(&mut self, value: ExprId, to: Type) -> ExprId {
        let Expr { kind, ty: from, node } = self.body[value];
        let size_type = self.size_type();
        let operand = match (from.kind(self.db), to.kind(self.db), kind) {
            (TypeKind::Error, ..) => return value,
            (_, TypeKind::Error, _) => return self.missing(node),
            _ if from.is_enum()
                && let Some(moved) = self.moved_between_members(value, to) =>
            {
                return moved;
            }
            (TypeKind::Scalar(from), TypeKind::Scalar(target), ExprKind::Constant(bits)) => {
                return self.replace(value, fold::convert(bits, *from, *target), to, node);
            }
            // A comparison is a `bool` that C widened to `int`.
            (TypeKind::Scalar(_), TypeKind::Scalar(_), ExprKind::Convert(truth))
                if self.type_of(truth) == Type::BOOL =>
            {
                self.body.exprs[value].ty = to;
                return if to == Type::BOOL { truth } else { value };
            }
            (TypeKind::Scalar(_), TypeKind::Vector(element, _), _) => {
                let scalar = self.convert(value, Type::scalar(*element));
                return self.add(ExprKind::Splat(scalar), to, node);
            }
            (_, TypeKind::Pointer(_), ExprKind::Constant(0))
            | (TypeKind::Pointer(_), TypeKind::Scalar(_), ExprKind::Constant(0)) => {
                return self.replace(value, 0, to, node);
            }
            (TypeKind::Pointer(_), TypeKind::Pointer(_), _)
                if self.is_cpp()
                    && let Some(moved) = self.moved_between_classes(value, to) =>
            {
                return moved;
            }
            // C++ has one kind of pointer, so a number must lead back to any object.
            (TypeKind::Pointer(_), TypeKind::Scalar(_), _)
                if self.is_cpp() && from != from.nominal(self.db) =>
            {
                let generic = self.convert(value, from.nominal(self.db));
                return self.convert(generic, to);
            }
            (TypeKind::Scalar(_), TypeKind::Pointer(_), _) => self.convert(value, size_type),
            (TypeKind::Pointer(_), TypeKind::Scalar(_), _)
                if to != Type::BOOL && to != size_type =>
            {
                self.convert(value, size_type)
            }
            _ => value,
        };
        self.add(ExprKind::Convert(operand), to, node)
    }

    pub(super) fn zero(&mut self, ty: Type, node: NodeId) -> ExprId {
        match ty.kind(self.db) {
            TypeKind::Vector(element, _) => {
                let zero = self.constant(0, Type::scalar(*element), node);
                self.convert(zero, ty)
            }
            _ => self.constant(0, ty, node),
        }
    }

    pub(super) fn is_null(&self, value: ExprId) -> bool {
        let ty = self.type_of(value);
        let is_void_pointer =
            ty.as_pointer(self.db).is_some_and(|pointer| pointer.pointee.ty == Type::VOID);
        ty.is_nullptr(self.db)
            || self.constant_bits(value) == Some(0) && (ty.is_integer() || is_void_pointer)
    }

    /// A scalar or pointer as a `bool`.
    pub(super) fn truth(&mut self, value: ExprId) -> ExprId {
        let value = self.without_atomic(value);
        let value = self.class_as_truth(value);
        let Expr { ty, node, .. } = self.body[value];
        self.insist_on_truth(ty, node);
        match ty.kind(self.db) {
            TypeKind::Error | TypeKind::Scalar(_) | TypeKind::Pointer(_) => {
                self.convert(value, Type::BOOL)
            }
            TypeKind::Vector(..) => {
                let message = format!(
                    "a condition cannot be the vector `{}`; use `any` or `all`",
                    self.show(ty)
                );
                self.fail(Code::TypeMismatch, message, node)
            }
            _ => self.fail(
                Code::TypeMismatch,
                format!("a condition cannot have type `{}`", self.show(ty)),
                node,
            ),
        }
    }

    /// Converts as an assignment, an argument or a `return` does.
    #[inline]
    pub(super) fn coerce(&mut self, value: ExprId, to: Type) -> ExprId {
        if self.type_of(value) == to { value } else { self.coerce_to_other(value, to) }
    }

    fn coerce_to_other(&mut self, value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, node, .. } = self.body[value];
        if let Some(opaque) = self.opaque_constant(value, to) {
            return opaque;
        } else if let Some(converted) =
            self.is_cpp().then(|| self.cpp_coercion(value, to)).flatten()
        {
            return converted;
        }
        match (from.kind(self.db), to.kind(self.db)) {
            (TypeKind::Error, _) | (_, TypeKind::Error) => {}
            (_, TypeKind::Atomic(scalar)) => return self.coerce(value, Type::scalar(*scalar)),
            (TypeKind::Atomic(_), _) => {
                let value = self.without_atomic(value);
                return self.coerce(value, to);
            }
            (TypeKind::Scalar(_), TypeKind::Vector(..)) => return self.splat(value, to),
            (TypeKind::Scalar(_), TypeKind::Scalar(_))
            | (TypeKind::Pointer(_), TypeKind::Scalar(Scalar::Bool)) => {}
            (_, TypeKind::Pointer(_)) if self.is_null(value) => {}
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) => {
                if !contains_space(target.space(), source.space())
                    || differ_in_inner_space(self.db, source, target)
                {
                    return self.fail(
                        Code::AddressSpace,
                        format!(
                            "converting `{}` to `{}` changes the address space",
                            self.show(from),
                            self.show(to)
                        ),
                        node,
                    );
                }
                let pointees = [source.pointee.ty, target.pointee.ty];
                if pointees[0] != pointees[1] && !pointees.contains(&Type::VOID) {
                    self.report(
                        Code::IncompatiblePointer,
                        format!("`{}` is used as `{}`", self.show(from), self.show(to)),
                        node,
                    );
                } else if drops_qualifiers(source, target) {
                    self.report(
                        Code::IncompatiblePointer,
                        format!(
                            "converting `{}` to `{}` drops a qualifier",
                            self.show(from),
                            self.show(to)
                        ),
                        node,
                    );
                }
            }
            _ => return self.mismatch(from, to, node),
        }
        self.convert(value, to)
    }

    #[cold]
    fn mismatch(&mut self, from: Type, to: Type, node: NodeId) -> ExprId {
        let hint = match (from.numeric(), to.numeric()) {
            (Some((_, have)), Some((_, want))) if have == want => {
                format!("; use `convert_{}`", self.show(to))
            }
            _ => String::new(),
        };
        self.fail(
            Code::TypeMismatch,
            format!("cannot convert `{}` to `{}`{hint}", self.show(from), self.show(to)),
            node,
        )
    }

    /// Whether `value` is an integer that can stand for a sampler, or the zero that is no event.
    pub(super) fn is_opaque_constant(&self, value: ExprId, to: Type) -> bool {
        let bits = self.constant_bits(value).filter(|_| self.type_of(value).is_integer());
        let is_narrow = self.type_of(value).size(self.db) <= 4;
        bits.is_some_and(|bits| {
            (to == Type::SAMPLER && is_narrow) || (to == Type::EVENT && bits == 0)
        })
    }

    fn opaque_constant(&mut self, value: ExprId, to: Type) -> Option<ExprId> {
        self.is_opaque_constant(value, to).then(|| {
            self.body.exprs[value].ty = to;
            value
        })
    }

    /// In a vector, true is -1.
    fn splat(&mut self, mut scalar: ExprId, to: Type) -> ExprId {
        if self.type_of(scalar) == Type::BOOL {
            let one = self.convert(scalar, Type::INT);
            scalar = self.apply_unary(UnaryOp::Neg, one, self.body[one].node);
        }
        self.convert(scalar, to)
    }

    pub(super) fn cast(&mut self, ty: TypeNameId, operand: ast::ExprId, node: NodeId) -> Operand {
        let to @ QualType { ty, space, .. } = self.type_name(ty);
        // In `(float4)(a, b, c, d).x` the postfix operators apply to the vector.
        if let Some(arguments) = self.cast_arguments(operand).filter(|_| ty.is_vector()) {
            let has_parts = matches!(self.ast[arguments].kind, ast::ExprKind::CastArguments(parts) if parts.len() > 1);
            let is_shared = space.is_some_and(|space| space != AddressSpace::Private);
            if has_parts && is_shared && self.names.depth > 0 {
                self.report(
                    Code::AddressSpace,
                    "a vector literal in a function must be private",
                    node,
                );
            }
            let outer = self.vector_literal.replace((arguments, ty));
            let result = self.operand(operand);
            self.vector_literal = outer;
            if let Operand::Value(value) = result {
                self.body.exprs[value].node = node;
            }
            return result;
        }
        let value = self.value(operand);
        Operand::Value(match self.cast_keeps_bits(self.type_of(value), to) {
            true => self.reinterpret(value, ty, node),
            false => self.explicit_cast(value, ty, node),
        })
    }

    pub(super) fn cast_keeps_bits(&self, from: Type, to: QualType) -> bool {
        to.is_gnu_vector
            && to.ty.is_vector()
            && from.is_integer()
            && from.size(self.db) == to.ty.size(self.db)
    }

    fn cast_arguments(&self, mut operand: ast::ExprId) -> Option<ast::ExprId> {
        loop {
            operand = match self.ast[operand].kind {
                ast::ExprKind::CastArguments(_) => return Some(operand),
                ast::ExprKind::Member { base, .. } | ast::ExprKind::Index { base, .. } => base,
                _ => return None,
            };
        }
    }

    pub(super) fn explicit_cast(&mut self, value: ExprId, to: Type, node: NodeId) -> ExprId {
        let value = self.without_atomic(value);
        let from = self.type_of(value);
        self.check_half(to, node);
        if to == Type::EVENT
            && let Some(opaque) = self.opaque_constant(value, to)
        {
            return opaque;
        }
        let result = match (from.kind(self.db), to.kind(self.db)) {
            _ if from == to => value,
            (TypeKind::Scalar(_), TypeKind::Vector(..)) => self.splat(value, to),
            (TypeKind::Error, _)
            | (_, TypeKind::Error | TypeKind::Void)
            | (TypeKind::Scalar(_), TypeKind::Scalar(_)) => self.convert(value, to),
            (TypeKind::Pointer(_), TypeKind::Scalar(scalar))
            | (TypeKind::Scalar(scalar), TypeKind::Pointer(_))
                if scalar.is_integer() =>
            {
                self.convert(value, to)
            }
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) => {
                let (source, target) = (source.space(), target.space());
                if !contains_space(source, target)
                    && !contains_space(target, source)
                    && !self.is_null(value)
                {
                    return self.fail(
                        Code::AddressSpace,
                        format!(
                            "casting `{}` to `{}` changes the address space",
                            self.show(from),
                            self.show(to)
                        ),
                        node,
                    );
                }
                self.convert(value, to)
            }
            _ => return self.mismatch(from, to, node),
        };
        if self.constant_bits(result).is_some() || result != value {
            self.body.exprs[result].node = node;
        }
        result
    }

    /// `as_type`
    pub(super) fn reinterpret(&mut self, value: ExprId, to: Type, node: NodeId) -> ExprId {
        let value = match self.type_of(value) {
            ty if ty.is_pointer() => self.convert(value, self.size_type()),
            ty if ty == Type::BOOL => self.convert(value, Type::scalar(Scalar::UChar)),
            _ => value,
        };
        let from = self.type_of(value);
        let is_plain = |ty: Type| ty.numeric().is_some() && ty != Type::BOOL;
        if from.is_error() || to.is_error() {
            return self.missing(node);
        }
        if from.size(self.db) != to.size(self.db) || !is_plain(from) || !is_plain(to) {
            let message = format!(
                "cannot reinterpret `{}` as `{}`; they must be numbers of one size",
                self.show(from),
                self.show(to)
            );
            return self.fail(Code::TypeMismatch, message, node);
        }
        match self.constant_bits(value) {
            _ if from == to => value,
            Some(bits) if !to.is_vector() => self.replace(value, bits, to, node),
            _ => self.add(ExprKind::Bitcast(value), to, node),
        }
    }
}

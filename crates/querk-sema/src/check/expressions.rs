//! The walk over expressions, and the forms that have no file of their own.

use querk_base::Code;
use querk_syntax::ast::{self, Association, Designator, Measure, TypeNameId};
use querk_syntax::{Name, NodeId, Part, items_of, sym};

use super::records::find_field;
use super::{Checker, Operand};
use crate::builtins;
use crate::entities::Entity;
use crate::tree::{ExprId, ExprKind, PlaceKind, StmtKind};
use crate::types::{QualType, Scalar, Type, TypeKind};

impl Checker<'_> {
    /// Checks an expression whose value is wanted.
    pub(super) fn value(&mut self, id: ast::ExprId) -> ExprId {
        let operand = self.operand(id);
        self.load(operand)
    }

    pub(super) fn operand(&mut self, id: ast::ExprId) -> Operand {
        use ast::ExprKind as Syntax;
        let ast = self.ast;
        if self.is_cpp()
            && let Some(operand) = self.cpp_operand(id)
        {
            return operand;
        }
        let ast::Expr { kind, node } = ast[id];
        Operand::Value(match kind {
            Syntax::Name(name) => return self.name(name, node),
            Syntax::Index { base, index } => return self.index(base, index, node),
            Syntax::Member { base, name, is_arrow } => {
                return self.member_access(base, name, is_arrow, node);
            }
            Syntax::Unary(op, operand) => return self.unary(op, operand, node),
            Syntax::Cast { ty, operand } => return self.cast(ty, operand, node),
            Syntax::CompoundLiteral { ty, initializer } => {
                return self.compound_literal(ty, initializer, node);
            }
            Syntax::Generic { control, associations } => {
                return self.generic(control, &ast[associations], node);
            }
            Syntax::String(pieces) => {
                let bytes = self.string_bytes(pieces, node);
                return self.string(bytes, node);
            }
            Syntax::CastArguments(arguments) => {
                match (self.vector_literal.take_if(|(it, _)| *it == id), &ast[arguments]) {
                    (Some((_, ty)), arguments) => self.vector_from(ty, arguments, true, node),
                    (None, &[only]) => return self.operand(only),
                    (None, arguments) => self.comma(arguments, node),
                }
            }
            Syntax::Missing => self.missing(node),
            Syntax::Number(spelling) => self.number(spelling, node),
            Syntax::Char(spelling) => self.character(spelling, node),
            Syntax::Bool(value) => self.constant(value.into(), Type::BOOL, node),
            Syntax::Binary(..) => self.binary_chain(id),
            Syntax::Assign(op, target, value) => self.assignment(op, target, value, node),
            Syntax::Step { op, is_postfix, operand } => {
                let target = (self.operand(operand), ast[operand].node);
                return self.step(op, is_postfix, target, node);
            }
            Syntax::Conditional { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise, node)
            }
            Syntax::Comma(operands) => self.comma(&ast[operands], node),
            Syntax::Call { callee, arguments } => self.call(callee, &ast[arguments], node),
            Syntax::Statements(statements) => self.statement_expression(&ast[statements], node),
            Syntax::MeasureType(measure, ty) => {
                let ty = self.type_name(ty);
                self.measure(measure, ty, node)
            }
            Syntax::MeasureExpr(measure, operand) => self.measure_expr(measure, operand, node),
            Syntax::AsType { operand, ty } => {
                let (value, ty) = (self.value(operand), self.type_name(ty).ty);
                self.reinterpret(value, ty, node)
            }
            Syntax::ConvertVector { operand, ty } => self.convert_vector(operand, ty, node),
            Syntax::OffsetOf { ty, path } => match self.offset_of(ty, &ast[path], node) {
                Some(offset) => self.constant(offset, self.size_type(), node),
                None => self.missing(node),
            },
            _ => self.fail(Code::InvalidInitializer, "expected a single value", node),
        })
    }

    pub(super) fn name(&mut self, name: Name, node: NodeId) -> Operand {
        self.note_name(name, node);
        let (code, message) = match self.lookup(name) {
            Some(Entity::Local { id, is_const, .. }) => {
                return self.local_place(id, is_const, node);
            }
            Some(Entity::Reference(id)) => {
                let pointer = self.local_place(id, false, node);
                let pointer = self.load(pointer);
                return self.deref(pointer, node);
            }
            Some(Entity::Static { key, mut ty, .. }) => {
                // An `extern` declaration may come before its struct's definition.
                ty.ty = self.complete(ty.ty);
                return self.whole_object(PlaceKind::Static(key), ty, node);
            }
            Some(Entity::Constant(ty, bits)) => {
                return Operand::Value(self.constant(bits, ty, node));
            }
            Some(Entity::Broken) => return Operand::Value(self.missing(node)),
            Some(Entity::Typedef(_)) => {
                (Code::Syntax, format!("`{}` is a type, not a value", name.text(self.db)))
            }
            None if matches!(
                name.text(self.db),
                "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__"
            ) =>
            {
                return self
                    .string(format!("{}\0", self.body.item.name.text(self.db)).into_bytes(), node);
            }
            None if let Some(value) = self.cl2_constant(name) => {
                return Operand::Value(self.constant(value, Type::INT, node));
            }
            None if self.refuse_missing_feature(name, node) => {
                return Operand::Value(self.missing(node));
            }
            None if builtins::overloads(self.db, name, self.options).is_empty() => {
                self.mark_broken(name);
                (Code::UndeclaredName, format!("`{}` is not declared", name.text(self.db)))
            }
            Some(Entity::Function) | None => (
                Code::InvalidOperands,
                format!("the function `{}` can only be called", name.text(self.db)),
            ),
        };
        Operand::Value(self.fail(code, message, node))
    }

    fn comma(&mut self, operands: &[ast::ExprId], node: NodeId) -> ExprId {
        let Some((&last, effects)) = operands.split_last() else { return self.missing(node) };
        let mark = self.statements.len();
        for &effect in effects {
            let effect = self.value(effect);
            self.emit(StmtKind::Expr(effect), self.body[effect].node);
        }
        let value = self.value(last);
        self.sequence(mark, value, node)
    }

    /// The statements that were emitted since `mark`, and then `value`.
    pub(super) fn sequence(&mut self, mark: usize, value: ExprId, node: NodeId) -> ExprId {
        let statements = self.take_statements(mark);
        if statements.is_empty() {
            return value;
        }
        self.add(ExprKind::Sequence { statements, value }, self.type_of(value), node)
    }

    fn measure_expr(&mut self, measure: Measure, operand: ast::ExprId, node: NodeId) -> ExprId {
        if let Some(ty) = self.is_cpp().then(|| self.type_named_by(operand)).flatten() {
            return self.measure(measure, ty, node);
        }
        let operand = self.operand(operand);
        let mut ty = QualType::from(self.operand_type(operand));
        if let Operand::Place(place) = operand {
            let declared = match self.body[place].kind {
                PlaceKind::Local(local) => self.body[local].align,
                PlaceKind::Static(_) => self.body[place].align.into(),
                _ => ty.align(self.db).min(self.body[place].align.into()),
            };
            ty.align_log2 = Some(declared.ilog2() as u8);
        }
        self.measure(measure, ty, node)
    }

    fn measure(&mut self, measure: Measure, ty: QualType, node: NodeId) -> ExprId {
        let mut ty = ty.referent(self.db).unwrap_or(ty);
        ty.ty = self.complete(ty.ty);
        if ty.ty != Type::VOID && !self.require_complete(ty.ty, node) {
            return self.missing(node);
        }

        match (measure, ty.ty.numeric()) {
            (Measure::Size, _) => self.constant(
                ty.ty.size(self.db).max((ty.ty == Type::VOID).into()),
                self.size_type(),
                node,
            ),
            (Measure::Align, _) => self.constant(ty.align(self.db).into(), self.size_type(), node),
            (Measure::VecStep, Some((_, lanes))) => {
                self.constant(lanes.next_power_of_two().into(), Type::INT, node)
            }
            (Measure::VecStep, None) => {
                self.fail(Code::InvalidOperands, "`vec_step` takes a scalar or a vector", node)
            }
        }
    }

    fn offset_of(&mut self, ty: TypeNameId, path: &[Designator], node: NodeId) -> Option<u64> {
        let (mut ty, mut offset) = (self.type_name(ty).ty, 0i128);
        for &designator in path {
            match (designator, ty.kind(self.db)) {
                (_, TypeKind::Error) => return None,
                (Designator::Field(sym::EMPTY, _), _) => return None,
                (Designator::Field(name, node), TypeKind::Record(record)) => {
                    self.note_member(ty, name, node);
                    let Some(field) = find_field(self.db, record, name) else {
                        self.report(
                            Code::UnknownMember,
                            format!("`{}` has no member `{}`", self.show(ty), name.text(self.db)),
                            node,
                        );
                        return None;
                    };
                    if field.bits.is_some() {
                        self.report(Code::InvalidOperands, "a bit-field has no offset", node);
                        return None;
                    }
                    (ty, offset) = (field.ty.ty, offset + i128::from(field.offset));
                }
                (Designator::Index { first, last: None }, TypeKind::Array { element, .. }) => {
                    offset += self.integer_constant(first, "this index")?
                        * i128::from(element.size(self.db));
                    ty = *element;
                }
                _ => {
                    self.report(
                        Code::InvalidOperands,
                        format!("`{}` has no such part", self.show(ty)),
                        node,
                    );
                    return None;
                }
            }
        }
        Some(crate::fold::integer_bits(offset, self.index_scalar()))
    }

    fn generic(
        &mut self,
        control: ast::ExprId,
        associations: &[Association],
        node: NodeId,
    ) -> Operand {
        let control = self.value(control);
        let ty = self.type_of(control);
        let matching =
            associations.iter().find(|case| case.ty.is_some_and(|it| self.type_name(it).ty == ty));
        match matching.or_else(|| associations.iter().find(|case| case.ty.is_none())) {
            _ if ty.is_error() => Operand::Value(control),
            Some(_) if matching.is_some() && self.may_hide_signed_char(ty) => {
                let message =
                    "`_Generic` cannot tell `char` from `signed char`, which this file uses";
                Operand::Value(self.fail(Code::Unsupported, message, node))
            }
            Some(case) => self.operand(case.value),
            None => Operand::Value(self.fail(
                Code::TypeMismatch,
                format!("`_Generic` has no case for `{}`", self.show(ty)),
                node,
            )),
        }
    }

    /// In OpenCL C querk has one type for `char` and `signed char`. Only `_Generic` could tell them
    /// apart, and only in a unit that spells the second.
    fn may_hide_signed_char(&self, mut ty: Type) -> bool {
        while let Some(pointer) = ty.innermost(self.db).as_pointer(self.db) {
            ty = pointer.pointee.ty;
        }
        let (db, unit) = (self.db, self.item.unit(self.db));
        let mut items = Part::BOTH.into_iter().flat_map(|part| items_of(db, unit, part));
        !self.is_cpp()
            && matches!(ty.innermost(db).numeric(), Some((Scalar::Char, _)))
            && items
                .any(|it| [sym::SIGNED, sym::CHAR].iter().all(|word| it.tokens(db).contains(word)))
    }
}

//! Unary, binary and conditional operators, after OpenCL C 1.2 sections 6.2.6 and 6.3.

use querk_base::Code;
use querk_syntax::{NodeId, ast};
use smallvec::SmallVec;

use super::conversions::contains_space;
use super::{Checker, Operand};
use crate::fold;
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind, LogicalOp, UnaryOp};
use crate::types::{Pointer, QualType, Scalar, Type};

/// A chain of operators is cut into temporaries when it gets this long...
const MAX_CHAIN_LEN: usize = 32;
/// ...or at every operator, once the chains around it add up to this.
const MAX_CHAIN_DEPTH: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Operator {
    Arithmetic(BinaryOp),
    Compare(CompareOp),
    Logical(LogicalOp),
}

impl From<ast::BinaryOp> for Operator {
    fn from(op: ast::BinaryOp) -> Operator {
        match op {
            ast::BinaryOp::Add => Operator::Arithmetic(BinaryOp::Add),
            ast::BinaryOp::Sub => Operator::Arithmetic(BinaryOp::Sub),
            ast::BinaryOp::Mul => Operator::Arithmetic(BinaryOp::Mul),
            ast::BinaryOp::Div => Operator::Arithmetic(BinaryOp::Div),
            ast::BinaryOp::Rem => Operator::Arithmetic(BinaryOp::Rem),
            ast::BinaryOp::Shl => Operator::Arithmetic(BinaryOp::Shl),
            ast::BinaryOp::Shr => Operator::Arithmetic(BinaryOp::Shr),
            ast::BinaryOp::BitAnd => Operator::Arithmetic(BinaryOp::And),
            ast::BinaryOp::BitOr => Operator::Arithmetic(BinaryOp::Or),
            ast::BinaryOp::BitXor => Operator::Arithmetic(BinaryOp::Xor),
            ast::BinaryOp::Lt => Operator::Compare(CompareOp::Lt),
            ast::BinaryOp::Gt => Operator::Compare(CompareOp::Gt),
            ast::BinaryOp::Le => Operator::Compare(CompareOp::Le),
            ast::BinaryOp::Ge => Operator::Compare(CompareOp::Ge),
            ast::BinaryOp::Eq => Operator::Compare(CompareOp::Eq),
            ast::BinaryOp::Ne => Operator::Compare(CompareOp::Ne),
            ast::BinaryOp::LogicalAnd => Operator::Logical(LogicalOp::And),
            ast::BinaryOp::LogicalOr => Operator::Logical(LogicalOp::Or),
        }
    }
}

pub(super) fn promote(ty: Type) -> Type {
    let scalar = ty.as_scalar().filter(|_| !ty.is_long_long());
    scalar.map_or(ty, |scalar| Type::scalar(scalar.max(Scalar::Int)))
}

/// The usual arithmetic conversions. A scalar meets a vector only if it ranks no higher than the
/// vector's element, and is not promoted first.
fn common_type(left: Type, right: Type) -> Option<Type> {
    match (left.numeric()?, right.numeric()?) {
        ((a, 1), (b, 1)) if left.is_long_long() || right.is_long_long() => {
            Some(Type::long_long_for(a.max(b)))
        }
        ((a, 1), (b, 1)) => Some(Type::scalar(a.max(b).max(Scalar::Int))),
        ((scalar, 1), (element, _)) => (scalar <= element).then_some(right),
        ((element, _), (scalar, 1)) => (scalar <= element).then_some(left),
        _ => (left == right).then_some(left),
    }
}

/// The type that `op` computes in.
pub(super) fn computation_type(op: BinaryOp, left: Type, right: Type) -> Option<Type> {
    let ((a, left_lanes), (b, right_lanes)) = (left.numeric()?, right.numeric()?);
    match op {
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => common_type(left, right),
        _ if a.is_float() || b.is_float() => None,
        BinaryOp::Shl | BinaryOp::Shr => {
            (right_lanes == 1 || right_lanes == left_lanes).then(|| promote(left))
        }
        _ => common_type(left, right),
    }
}

/// What comparing two values of type `ty` gives.
fn mask_type(ty: Type) -> Type {
    match ty.numeric() {
        Some((element, lanes @ 2..)) => Type::vector(element.signed(), lanes),
        _ => Type::BOOL,
    }
}

impl Checker<'_> {
    pub(super) fn unary(
        &mut self,
        op: ast::UnaryOp,
        operand: ast::ExprId,
        node: NodeId,
    ) -> Operand {
        if op == ast::UnaryOp::AddressOf
            && self.is_cpp()
            && let Some(pointer) = self.member_address(operand, node)
        {
            return Operand::Value(pointer);
        }
        let operand = self.operand(operand);
        self.unary_on(op, operand, node)
    }

    pub(super) fn unary_on(&mut self, op: ast::UnaryOp, operand: Operand, node: NodeId) -> Operand {
        if let Some(result) = self.overloaded_on(op.spelling(), &[operand], node) {
            return result;
        } else if op == ast::UnaryOp::AddressOf {
            return Operand::Value(self.address_of(operand, node));
        }
        let value = self.load(operand);
        let value = if op == ast::UnaryOp::LogicalNot { value } else { self.without_class(value) };
        let value = self.promote_bit_field(value);
        let ty = self.type_of(value);
        if op != ast::UnaryOp::LogicalNot {
            self.insist_on_arithmetic([ty; 2], node);
        }
        let element = ty.numeric().map(|(element, _)| element);
        Operand::Value(match op {
            _ if ty.is_error() => value,
            ast::UnaryOp::Deref => return self.deref(value, node),
            ast::UnaryOp::LogicalNot if ty.is_vector() => {
                self.compare_with_zero(CompareOp::Eq, value, node)
            }
            ast::UnaryOp::LogicalNot => {
                let truth = self.truth(value);
                let negated = self.apply_unary(UnaryOp::Not, truth, node);
                self.convert(negated, self.truth_type())
            }
            ast::UnaryOp::Plus if element.is_some() || self.is_cpp() && ty.is_pointer() => {
                let promoted = self.convert(value, promote(ty));
                self.detached(promoted)
            }
            ast::UnaryOp::Minus if element.is_some() => {
                let value = self.convert(value, promote(ty));
                self.apply_unary(UnaryOp::Neg, value, node)
            }
            ast::UnaryOp::BitNot if element.is_some_and(Scalar::is_integer) => {
                let value = self.convert(value, promote(ty));
                self.apply_unary(UnaryOp::Not, value, node)
            }
            _ => self.fail(
                Code::InvalidOperands,
                format!("cannot apply `{}` to `{}`", op.spelling(), self.show(ty)),
                node,
            ),
        })
    }

    pub(super) fn apply_unary(&mut self, op: UnaryOp, value: ExprId, node: NodeId) -> ExprId {
        let ty = self.type_of(value);
        match (self.constant_bits(value), ty.as_scalar()) {
            (Some(bits), Some(scalar)) => {
                self.replace(value, fold::unary(op, scalar, bits), ty, node)
            }
            _ => self.add(ExprKind::Unary(op, value), ty, node),
        }
    }

    /// Walks down the left operands with a loop, since generated code has sums of any length.
    pub(super) fn binary_chain(&mut self, id: ast::ExprId) -> ExprId {
        let mut steps = SmallVec::<[_; 4]>::new();
        let mut first = id;
        while let ast::Expr { kind: ast::ExprKind::Binary(op, left, right), node } = self.ast[first]
        {
            steps.push((op, right, node));
            first = left;
        }
        let max_len = if self.chain_depth < MAX_CHAIN_DEPTH { MAX_CHAIN_LEN } else { 1 };
        let depth = steps.len().min(max_len);
        self.chain_depth += depth;

        let mark = self.statements.len();
        let mut result = self.value(first);
        let mut len = 0;
        for &(op, right, node) in steps.iter().rev() {
            if len >= max_len && self.constant_bits(result).is_none() {
                (result, len) = (self.kept(result), 0);
            }
            let operand = self.value(right);
            result = self
                .anchored(|it| it.token_before(right), |it| it.binary(op, result, operand, node));
            len += 1;
        }
        self.chain_depth -= depth;
        self.sequence(mark, result, self.ast[id].node)
    }

    /// Emits the evaluation of a value, and gives a shallow expression for it.
    fn kept(&mut self, value: ExprId) -> ExprId {
        if self.is_cpp() {
            return self.kept_with_category(value);
        }
        let local = self.spill(value);
        self.load_local(local)
    }

    pub(super) fn binary(
        &mut self,
        op: ast::BinaryOp,
        mut left: ExprId,
        mut right: ExprId,
        node: NodeId,
    ) -> ExprId {
        let operands = [left, right].map(Operand::Value);
        if self.may_overload(&operands) {
            if let Some(result) = self.overloaded_on(op.spelling(), &operands, node) {
                return self.load(result);
            } else if !matches!(op.into(), Operator::Logical(_)) {
                (left, right) = (self.without_class(left), self.without_class(right));
            }
            (left, right) =
                (self.null_as(left, self.type_of(right)), self.null_as(right, self.type_of(left)));
        }
        let (left, right) = (self.promote_bit_field(left), self.promote_bit_field(right));
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        match op.into() {
            Operator::Arithmetic(_) => self.insist_on_arithmetic([left_type, right_type], node),
            Operator::Compare(op) => self.insist_on_comparison(op, [left_type, right_type], node),
            Operator::Logical(_) => {}
        }
        let has_pointer = left_type.is_pointer() || right_type.is_pointer();
        let result = match Operator::from(op) {
            Operator::Arithmetic(op) if has_pointer => {
                self.pointer_arithmetic(op, left, right, node)
            }
            Operator::Arithmetic(op) => computation_type(op, left_type, right_type).map(|ty| {
                let (left, right) = (self.convert(left, ty), self.convert(right, ty));
                self.apply_binary(op, left, right, node)
            }),
            Operator::Compare(op) => {
                let ty = if has_pointer {
                    self.common_pointer(left, right, node)
                } else {
                    common_type(left_type, right_type)
                };
                ty.map(|ty| self.compare(op, left, right, ty, node))
            }
            Operator::Logical(op) => self.logical(op, left, right, node),
        };
        result.unwrap_or_else(|| self.invalid_operands(op.spelling(), left_type, right_type, node))
    }

    #[cold]
    pub(super) fn invalid_operands(
        &mut self,
        op: &str,
        left: Type,
        right: Type,
        node: NodeId,
    ) -> ExprId {
        if left.is_error() || right.is_error() {
            return self.missing(node);
        }
        let hint = match (left.numeric(), right.numeric()) {
            (Some((element, 2..)), Some((scalar, 1)))
            | (Some((scalar, 1)), Some((element, 2..)))
                if scalar > element =>
            {
                format!(": the scalar ranks above `{}`", element.name())
            }
            _ => String::new(),
        };
        self.fail(
            Code::InvalidOperands,
            format!(
                "cannot apply `{op}` to `{}` and `{}`{hint}",
                self.show(left),
                self.show(right)
            ),
            node,
        )
    }

    fn apply_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, node: NodeId) -> ExprId {
        let ty = self.type_of(left);
        if let (Some(a), Some(b), Some(scalar)) =
            (self.constant_bits(left), self.constant_bits(right), ty.as_scalar())
            && let Some(bits) = fold::binary(op, scalar, a, b)
        {
            return self.replace(left, bits, ty, node);
        }
        self.add(ExprKind::Binary(op, left, right), ty, node)
    }

    /// Compares in the type `ty`.
    fn compare(
        &mut self,
        op: CompareOp,
        left: ExprId,
        right: ExprId,
        ty: Type,
        node: NodeId,
    ) -> ExprId {
        if ty.is_error() {
            return self.missing(node);
        }
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        if let (Some(a), Some(b), Some(scalar)) =
            (self.constant_bits(left), self.constant_bits(right), ty.as_scalar())
        {
            let holds = fold::compare(op, scalar, a, b);
            return self.replace(left, holds.into(), self.truth_type(), node);
        }
        let result = self.add(ExprKind::Compare(op, left, right), mask_type(ty), node);
        if ty.is_vector() { result } else { self.convert(result, self.truth_type()) }
    }

    fn compare_with_zero(&mut self, op: CompareOp, vector: ExprId, node: NodeId) -> ExprId {
        let ty = self.type_of(vector);
        let zero = self.zero(ty, node);
        self.compare(op, vector, zero, ty, node)
    }

    fn logical(
        &mut self,
        op: LogicalOp,
        left: ExprId,
        right: ExprId,
        node: NodeId,
    ) -> Option<ExprId> {
        if self.type_of(left).is_vector() || self.type_of(right).is_vector() {
            let ty = common_type(self.type_of(left), self.type_of(right))?;
            let [left, right] = [left, right].map(|operand| {
                let operand = self.convert(operand, ty);
                self.compare_with_zero(CompareOp::Ne, operand, node)
            });
            let op = if op == LogicalOp::And { BinaryOp::And } else { BinaryOp::Or };
            return Some(self.apply_binary(op, left, right, node));
        }
        let (left, right) = (self.truth(left), self.truth(right));
        let result = match self.constant_bits(left) {
            _ if self.type_of(left).is_error() || self.type_of(right).is_error() => {
                self.missing(node)
            }
            Some(bits) if (bits != 0) == (op == LogicalOp::Or) => left,
            Some(_) => self.detached(right),
            None => self.add(ExprKind::Logical(op, left, right), Type::BOOL, node),
        };
        Some(self.convert(result, self.truth_type()))
    }

    /// The index by which `op` moves a pointer.
    pub(super) fn pointer_step(&mut self, op: BinaryOp, count: ExprId) -> Option<ExprId> {
        if !self.type_of(count).is_integer() || !matches!(op, BinaryOp::Add | BinaryOp::Sub) {
            return None;
        }
        let index = self.convert(count, Type::scalar(self.index_scalar()));
        Some(if op == BinaryOp::Sub {
            self.apply_unary(UnaryOp::Neg, index, self.body[index].node)
        } else {
            index
        })
    }

    fn pointer_arithmetic(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        node: NodeId,
    ) -> Option<ExprId> {
        let (pointer, target, count) =
            match (self.type_of(left).as_pointer(self.db), self.type_of(right).as_pointer(self.db))
            {
                (Some(target), None) => (left, target, right),
                (None, Some(target)) if op == BinaryOp::Add => (right, target, left),
                (Some(a), Some(b)) if op == BinaryOp::Sub && a.pointee.ty == b.pointee.ty => {
                    let ty = self.common_pointer(left, right, node)?;
                    let Some(stride) = self.stride(a, node).filter(|_| !ty.is_error()) else {
                        return Some(self.missing(node));
                    };
                    let (left, right) = (self.convert(left, ty), self.convert(right, ty));
                    let kind = ExprKind::PointerDiff { left, right, stride: stride.max(1) };
                    return Some(self.add(kind, Type::scalar(self.index_scalar()), node));
                }
                _ => return None,
            };
        let index = self.pointer_step(op, count)?;
        Some(match self.stride(target, node) {
            Some(stride) => self.add(
                ExprKind::PointerAdd { pointer, index, stride },
                self.type_of(pointer),
                node,
            ),
            None => self.missing(node),
        })
    }

    /// The type in which a pointer meets another pointer or an integer.
    fn common_pointer(&mut self, left: ExprId, right: ExprId, node: NodeId) -> Option<Type> {
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        let mismatch = |it: &Self| {
            format!("`{}` and `{}` are different types", it.show(left_type), it.show(right_type))
        };
        let (a, b): (&Pointer, &Pointer) =
            match (left_type.as_pointer(self.db), right_type.as_pointer(self.db)) {
                (Some(_), _) if self.is_null(right) => return Some(left_type),
                (_, Some(_)) if self.is_null(left) => return Some(right_type),
                (Some(a), Some(b)) => (a, b),
                (pointer, _) if left_type.is_integer() || right_type.is_integer() => {
                    self.report(Code::IncompatiblePointer, mismatch(self), node);
                    self.fail_substitution(node);
                    return Some(if pointer.is_some() { left_type } else { right_type });
                }
                _ => return None,
            };
        let space = match contains_space(a.space(), b.space()) {
            true => a.space(),
            false if self.is_cpp() => ast::AddressSpace::Generic,
            false => b.space(),
        };
        if !contains_space(space, a.space()) {
            let message = format!(
                "`{}` and `{}` point into different address spaces",
                self.show(left_type),
                self.show(right_type)
            );
            self.report(Code::AddressSpace, message, node);
            return Some(Type::ERROR);
        }
        let (mut a, mut b) = (a.pointee, b.pointee);
        if let Some(ty) = self.common_base(a.ty, b.ty, node) {
            (a.ty, b.ty) = (ty, ty);
        }
        if a.ty != b.ty && a.ty != Type::VOID && b.ty != Type::VOID {
            self.report(Code::IncompatiblePointer, mismatch(self), node);
            self.fail_substitution(node);
        }
        Some(self.pointer_to(QualType {
            ty: if a.ty == b.ty { a.ty } else { Type::VOID },
            space: Some(space),
            is_const: a.is_const || b.is_const,
            is_volatile: a.is_volatile || b.is_volatile,
            ..if a.align(self.db) <= b.align(self.db) { a } else { b }
        }))
    }

    pub(super) fn conditional(
        &mut self,
        condition: ast::ExprId,
        then: Option<ast::ExprId>,
        otherwise: ast::ExprId,
        node: NodeId,
    ) -> ExprId {
        let (mark, after_operator) = (self.statements.len(), then.unwrap_or(otherwise));
        let condition = self.value(condition);
        let (condition, then) = match (then, self.constant_bits(condition)) {
            (Some(then), _) => (condition, self.value(then)),
            (None, Some(bits)) => (condition, self.constant(bits, self.type_of(condition), node)),
            (None, None) => {
                let shared = self.spill(condition);
                (self.load_local(shared), self.load_local(shared))
            }
        };
        let otherwise = self.value(otherwise);
        let (then, otherwise) = self.unify_arms(then, otherwise, node);
        let result = self.anchored(
            |it| it.token_before(after_operator),
            |it| it.choose_or_select(condition, then, otherwise, node),
        );
        self.sequence(mark, result, node)
    }

    pub(super) fn choose_or_select(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        node: NodeId,
    ) -> ExprId {
        let (a, b) = (self.type_of(then), self.type_of(otherwise));
        let result = match self.type_of(condition).numeric() {
            Some((element, _)) if element.is_float() && !self.is_cpp() => {
                let message = "the condition of `?:` cannot be a floating-point value";
                Some(self.fail(Code::TypeMismatch, message, self.body[condition].node))
            }
            Some((_, 2..)) => self.select(condition, then, otherwise, node),
            _ => self.choose(condition, then, otherwise, node),
        };
        result.unwrap_or_else(|| self.invalid_operands("?:", a, b, node))
    }

    fn choose(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        node: NodeId,
    ) -> Option<ExprId> {
        let condition = self.truth(condition);
        let (then, otherwise) = match self.type_of(then) == self.type_of(otherwise) {
            true => (then, otherwise),
            false => (self.promote_bit_field(then), self.promote_bit_field(otherwise)),
        };
        let (a, b) = (self.type_of(then), self.type_of(otherwise));
        let ty = if a == b {
            if self.is_cpp() { a } else { promote(a) }
        } else if a == Type::VOID || b == Type::VOID {
            Type::VOID
        } else if a.is_pointer() || b.is_pointer() {
            self.common_pointer(then, otherwise, node)?
        } else {
            common_type(a, b)?
        };
        let (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        Some(match self.constant_bits(condition) {
            _ if self.type_of(condition).is_error() => condition,
            Some(0) => otherwise,
            Some(_) => then,
            None => self.add(ExprKind::Conditional { condition, then, otherwise }, ty, node),
        })
    }

    fn select(
        &mut self,
        mask: ExprId,
        then: ExprId,
        otherwise: ExprId,
        node: NodeId,
    ) -> Option<ExprId> {
        let (mask_type, a, b) = (self.type_of(mask), self.type_of(then), self.type_of(otherwise));
        let (mask_element, lanes) = mask_type.numeric()?;
        let ty = match (a.as_scalar(), b.as_scalar()) {
            (Some(a), Some(b)) => Type::vector(a.max(b).max(Scalar::Char), lanes),
            _ => common_type(a, b)?,
        };
        if ty.numeric().map(|(element, lanes)| (element.size(), lanes))
            != Some((mask_element.size(), lanes))
        {
            let message = format!(
                "the lanes of the condition `{}` do not match those of `{}`",
                self.show(mask_type),
                self.show(ty)
            );
            return Some(self.fail(Code::TypeMismatch, message, node));
        }
        let (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        Some(self.add(ExprKind::Select { mask, then, otherwise }, ty, node))
    }
}

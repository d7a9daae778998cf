//! Expressions that give a scalar, a vector, a pointer or nothing.

use querk_ir::{BinaryOp, CompareOp, ConvertOp, Flags, MathOp, Op, Type, Value, Values};
use querk_sema as sema;
use querk_sema::tree::{self, Expr, ExprId, ExprKind, LogicalOp, PlaceId, UnaryOp};

use super::Lowerer;
use super::place::EvaluatedPlace;
use crate::arithmetic::Arithmetic;
use crate::{builtins, types};

impl Lowerer<'_> {
    /// Evaluates an expression of any type for its effects.
    pub(super) fn discard(&mut self, id: ExprId) {
        if self.body[id].ty.is_aggregate() {
            self.record(id);
        } else {
            self.value(id);
        }
    }

    /// Evaluates anything but a record or an array. A `void` value must not be used.
    pub(super) fn value(&mut self, id: ExprId) -> Value {
        let body = self.body;
        let expr = &body[id];
        let ty = types::value(self.db, expr.ty);
        match expr.kind {
            ExprKind::Missing | ExprKind::Void => self.b.undef(ty),
            ExprKind::Constant(bits) => self.b.int(ty, bits),
            ExprKind::Load(place) => {
                let mut location = self.location(place);
                if let EvaluatedPlace::Whole(memory, _) = &mut location {
                    *memory = self.for_reading(*memory);
                }
                self.b.set_node(expr.node.0);
                self.read(location)
            }
            ExprKind::AddressOf(place) => self.memory(place).pointer,
            ExprKind::Convert(operand) if ty == Type::Void => {
                self.discard(operand);
                self.b.undef(ty)
            }
            ExprKind::Convert(operand) => {
                let [value] = self.operands(expr, [operand]);
                self.convert(value, body[operand].ty, expr.ty)
            }
            ExprKind::Bitcast(operand) => {
                let [value] = self.operands(expr, [operand]);
                self.bitcast(value, ty)
            }
            ExprKind::Splat(operand) => {
                let [value] = self.operands(expr, [operand]);
                self.b.splat(value, ty.lanes())
            }
            ExprKind::Vector(parts) => self.concatenate(expr, &body[parts]),
            ExprKind::Swizzle(operand, lanes) => {
                let [value] = self.operands(expr, [operand]);
                self.b.swizzle(value, lanes.iter())
            }
            ExprKind::Unary(op, operand) => {
                let [value] = self.operands(expr, [operand]);
                self.unary(op, value, expr.ty)
            }
            ExprKind::Binary(op, left, right) => {
                let values = self.operands(expr, [left, right]);
                let (left, right) =
                    (self.term(op, left, values[0]), self.term(op, right, values[1]));
                self.binary(op, left, right, expr.ty)
            }
            ExprKind::Compare(op, left, right) => {
                let is_signed = types::is_signed(body[left].ty);
                let [left, right] = self.operands(expr, [left, right]);
                let holds = self.compare(op, left, right, is_signed);
                self.b.resize(holds, ty.scalar(), true)
            }
            ExprKind::Logical(op, left, right) => self.logical(expr, op, left, right),
            ExprKind::Conditional { condition, then, otherwise } => {
                let [condition] = self.operands(expr, [condition]);
                self.branch(condition, ty, [then, otherwise], Self::value)
            }
            ExprKind::Select { mask, then, otherwise } => {
                let [mask, then, otherwise] = self.operands(expr, [mask, then, otherwise]);
                let condition = self.b.has_sign(mask);
                self.b.select(condition, then, otherwise)
            }
            ExprKind::PointerAdd { pointer, index, stride } => {
                let [pointer, index] = self.operands(expr, [pointer, index]);
                self.b.ptr_add(pointer, index, stride)
            }
            ExprKind::PointerDiff { left, right, stride } => {
                let pointers = self.operands(expr, [left, right]);
                let bytes = self.b.inst(Op::PtrDiff, ty, &pointers);
                if stride.is_power_of_two() {
                    self.b.binary_const(BinaryOp::AShr, bytes, stride.ilog2().into())
                } else {
                    self.b.binary_const(BinaryOp::SDiv, bytes, stride.into())
                }
            }
            ExprKind::Assign { place, value } => {
                let value = self.value(value);
                let location = self.location(place);
                self.b.set_node(body[place].node.0);
                self.write(location, value)
            }
            ExprKind::Update { place, op, operand, yields_old } => {
                let (stored, computed) = (body[place].ty, body[operand].ty);
                let value = self.value(operand);
                let operand = self.term(op, operand, value);
                self.update(place, yields_old, |this, old| {
                    let old = this.convert(old, stored, computed);
                    let new = this.binary(op, old, operand, computed);
                    this.convert(new, computed, stored)
                })
            }
            ExprKind::UpdatePointer { place, index, stride, yields_old } => {
                let index = self.value(index);
                self.update(place, yields_old, |this, old| this.b.ptr_add(old, index, stride))
            }
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, None, expr.node),
            ExprKind::Sequence { statements, value } => {
                self.inner_statements(statements);
                self.value(value)
            }
        }
    }

    /// Evaluates operands in order, and attributes what follows to `user`.
    fn operands<const N: usize>(&mut self, user: &Expr, operands: [ExprId; N]) -> [Value; N] {
        let values = operands.map(|operand| self.value(operand));
        self.b.set_node(user.node.0);
        values
    }

    fn update(
        &mut self,
        place: PlaceId,
        yields_old: bool,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let location = self.location(place);
        self.b.set_node(self.body[place].node.0);
        let old = self.read(location);
        let new = change(self, old);
        let new = self.write(location, new);
        if yields_old { old } else { new }
    }

    /// Evaluates the first arm if the condition holds, and else the second.
    pub(super) fn branch<Arm>(
        &mut self,
        condition: Value,
        ty: Type,
        [then, otherwise]: [Arm; 2],
        evaluate: impl Fn(&mut Self, Arm) -> Value,
    ) -> Value {
        let exit = self.b.begin_if(condition);
        let run = |this: &mut Self, arm| {
            let value = evaluate(this, arm);
            this.b.jump(exit, (ty != Type::Void).then_some(value).as_slice());
        };
        run(self, then);
        self.b.begin_else();
        run(self, otherwise);
        self.b.end_with(ty)
    }

    fn logical(&mut self, expr: &Expr, op: LogicalOp, left: ExprId, right: ExprId) -> Value {
        let [left] = self.operands(expr, [left]);
        let arms = match op {
            LogicalOp::And => [Some(right), None],
            LogicalOp::Or => [None, Some(right)],
        };
        self.branch(left, Type::BOOL, arms, |this, arm| match arm {
            Some(right) => this.value(right),
            None => this.b.bool(op == LogicalOp::Or),
        })
    }

    fn concatenate(&mut self, expr: &Expr, parts: &[ExprId]) -> Value {
        let parts: Values = parts.iter().map(|&part| self.value(part)).collect();
        self.b.set_node(expr.node.0);
        let lanes: Values = parts.iter().flat_map(|&part| self.b.lanes(part)).collect();
        self.b.vector(&lanes)
    }

    fn convert(&mut self, value: Value, from: sema::Type, to: sema::Type) -> Value {
        let target = types::value(self.db, to);
        match (self.b.ty(value), target) {
            (source, _) if source == target => value,
            (Type::Ptr(_), Type::Ptr(_)) => self.b.convert(ConvertOp::SpaceCast, value, target),
            (Type::Ptr(_), Type::BOOL) => self.b.is_nonzero(value),
            (Type::Ptr(_), _) => self.b.convert(ConvertOp::PtrToInt, value, target),
            (_, Type::Ptr(_)) => self.b.convert(ConvertOp::IntToPtr, value, target),
            _ => self.b.convert_number(value, types::is_signed(from), target, types::is_signed(to)),
        }
    }

    fn bitcast(&mut self, value: Value, to: Type) -> Value {
        let from = self.b.ty(value);
        if from.lanes() == to.lanes() {
            return self.b.convert(ConvertOp::Bitcast, value, to);
        }
        let padded = self.b.with_lanes(value, from.lanes().next_power_of_two());
        let padded_type = to.with_lanes(to.lanes().next_power_of_two());
        let cast = self.b.convert(ConvertOp::Bitcast, padded, padded_type);
        self.b.with_lanes(cast, to.lanes())
    }

    fn unary(&mut self, op: UnaryOp, value: Value, ty: sema::Type) -> Value {
        match op {
            UnaryOp::Not => self.b.not(value),
            UnaryOp::Neg if self.b.ty(value).is_float() => self.b.math(MathOp::FNeg, &[value]),
            UnaryOp::Neg => {
                let zero = self.b.int_like(value, 0);
                self.binary(tree::BinaryOp::Sub, zero, value, ty)
            }
        }
    }

    /// The value of an operand of `op`, marked as fusable if it is a product that is added or
    /// subtracted.
    fn term(&mut self, op: tree::BinaryOp, id: ExprId, value: Value) -> Value {
        let is_fusable = matches!(op, tree::BinaryOp::Add | tree::BinaryOp::Sub)
            && matches!(self.body[id].kind, ExprKind::Binary(tree::BinaryOp::Mul, ..))
            && self.may_fuse_within_expression();
        match (self.b.op(value), self.b.args(value)) {
            (Op::Binary(BinaryOp::FMul, flags), &[left, right]) if is_fusable => {
                self.b.binary_with(BinaryOp::FMul, Flags { fusable: true, ..flags }, left, right)
            }
            _ => value,
        }
    }

    fn binary(&mut self, op: tree::BinaryOp, left: Value, right: Value, ty: sema::Type) -> Value {
        use tree::BinaryOp as Source;
        let element = self.b.ty(left).scalar();
        let (is_float, is_signed) = (element.is_float(), types::is_signed(ty));
        if op == Source::Div
            && let Some(quotient) =
                builtins::precise_quotient(&mut self.b, left, right, self.settings.math)
        {
            return quotient;
        }
        let op = match op {
            Source::Add if is_float => BinaryOp::FAdd,
            Source::Sub if is_float => BinaryOp::FSub,
            Source::Mul if is_float => BinaryOp::FMul,
            Source::Div if is_float => BinaryOp::FDiv,
            Source::Add => BinaryOp::Add,
            Source::Sub => BinaryOp::Sub,
            Source::Mul => BinaryOp::Mul,
            Source::Div if is_signed => BinaryOp::SDiv,
            Source::Div => BinaryOp::UDiv,
            Source::Rem if is_signed => BinaryOp::SRem,
            Source::Rem => BinaryOp::URem,
            Source::And => BinaryOp::And,
            Source::Or => BinaryOp::Or,
            Source::Xor => BinaryOp::Xor,
            Source::Shl => BinaryOp::Shl,
            Source::Shr if is_signed => BinaryOp::AShr,
            Source::Shr => BinaryOp::LShr,
        };
        let right = match op {
            BinaryOp::Shl | BinaryOp::AShr | BinaryOp::LShr => {
                self.b.binary_const(BinaryOp::And, right, (element.bits() - 1).into())
            }
            _ => right,
        };
        if is_float
            && self.may_fuse()
            && let Some(fused) = self.b.multiply_add(op, [left, right], |_| true)
        {
            return fused;
        }
        let can_overflow = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
        let flags = Flags {
            no_signed_wrap: can_overflow && is_signed && !ty.is_vector(),
            relaxed: is_float && self.is_relaxed(),
            ..Flags::default()
        };
        self.b.binary_with(op, flags, left, right)
    }

    fn compare(&mut self, op: tree::CompareOp, left: Value, right: Value, signed: bool) -> Value {
        use tree::CompareOp as Source;
        let is_float = self.b.ty(left).is_float();
        let (left, right) = match op {
            Source::Gt | Source::Ge => (right, left),
            _ => (left, right),
        };
        let op = match op {
            Source::Eq if is_float => CompareOp::FEq,
            Source::Ne if is_float => CompareOp::FNe,
            Source::Lt | Source::Gt if is_float => CompareOp::FLt,
            Source::Le | Source::Ge if is_float => CompareOp::FLe,
            Source::Eq => CompareOp::Eq,
            Source::Ne => CompareOp::Ne,
            Source::Lt | Source::Gt if signed => CompareOp::SLt,
            Source::Le | Source::Ge if signed => CompareOp::SLe,
            Source::Lt | Source::Gt => CompareOp::ULt,
            Source::Le | Source::Ge => CompareOp::ULe,
        };
        self.b.compare(op, left, right)
    }
}

//! Expressions of every kind. Those that compute numbers are passed on.

use super::numbers::element;
use super::value::{Address, Object, Value};
use super::{Environment, Evaluator, Outcome, Stop, require};
use crate::fold;
use crate::tree::{CompareOp, Expr, ExprId, ExprKind, LogicalOp, PlaceId, PlaceKind};
use crate::types::{Scalar, Type};

impl<E: Environment> Evaluator<'_, E> {
    pub(super) fn value(&mut self, id: ExprId) -> Outcome<Value> {
        let Expr { kind, ty, .. } = self.body[id];
        if let ExprKind::Constant(bits) = kind {
            return Ok(Value::from_bits(bits, self.size(ty)));
        }
        self.environment.count_steps(1)?;
        match kind {
            ExprKind::Load(place) if !matches!(self.body[place].kind, PlaceKind::Lanes { .. }) => {
                self.locate(place).and_then(|location| self.load(location))
            }
            ExprKind::AddressOf(place) => {
                Ok(Value::from_address(self.address(place)?, self.size(ty)))
            }
            ExprKind::PointerAdd { pointer, index, stride } => {
                Ok(Value::from_address(self.moved(pointer, index, stride.into())?, self.size(ty)))
            }
            ExprKind::Convert(operand) if ty == Type::VOID => {
                self.value(operand).map(|_| Value::default())
            }
            ExprKind::Convert(operand)
                if ty.is_aggregate() || ty.is_pointer() && self.body[operand].ty.is_pointer() =>
            {
                self.value(operand)
            }
            ExprKind::Logical(op, left, right) => match self.bits(left)? {
                bits if (bits != 0) == (op == LogicalOp::Or) => Ok(Value::from_bits(bits, 1)),
                _ => self.value(right),
            },
            ExprKind::Conditional { condition, then, otherwise } => {
                let arm = if self.bits(condition)? != 0 { then } else { otherwise };
                self.value(arm)
            }
            ExprKind::Compare(op, left, right) if self.body[left].ty.is_pointer() => {
                Ok(Value::from_bits(self.compare_pointers(op, left, right)?.into(), 1))
            }
            // What stands between this arm and the last is no constant in OpenCL C.
            _ if !self.environment.is_cpp() => self.number(id),
            ExprKind::Void => Ok(Value::default()),
            ExprKind::Sequence { statements, value } => {
                self.statements(&self.body[statements])?;
                self.value(value)
            }
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, None),
            ExprKind::PointerDiff { left, right, stride } => {
                let (left, right) = (self.pointer(left)?, self.pointer(right)?);
                require(left.object == right.object)?;
                let count = left.offset.wrapping_sub(right.offset) / i64::from(stride);
                Ok(Value::from_bits(count as u64, self.size(ty)))
            }
            ExprKind::Assign { .. } | ExprKind::Update { .. } | ExprKind::UpdatePointer { .. } => {
                self.assignment(id)
            }
            _ => self.number(id),
        }
    }

    pub(super) fn pointer(&mut self, id: ExprId) -> Outcome<Address> {
        Ok(self.value(id)?.address())
    }

    /// Only the addresses within one object have an order.
    fn compare_pointers(&mut self, op: CompareOp, left: ExprId, right: ExprId) -> Outcome<bool> {
        require(self.environment.is_cpp())?;
        let (left, right) = (self.pointer(left)?, self.pointer(right)?);
        if left.object == right.object {
            let ty = if left.object == Object::None { Scalar::ULong } else { Scalar::Long };
            return Ok(fold::compare(op, ty, left.offset as u64, right.offset as u64));
        }
        require(matches!(op, CompareOp::Eq | CompareOp::Ne))?;
        let has_null = left == Address::NULL || right == Address::NULL;
        require(has_null || self.is_distinct(left) && self.is_distinct(right))?;
        Ok(op == CompareOp::Ne)
    }

    fn assignment(&mut self, id: ExprId) -> Outcome<Value> {
        let Expr { kind, ty, .. } = self.body[id];
        match kind {
            ExprKind::Assign { place, value } if self.body.constructions.contains(&id) => {
                let member = self.locate(place)?;
                self.initialize(member.address, value)?;
                self.load(member)
            }
            ExprKind::Assign { place, value } => {
                let (value, location) = (self.value(value)?, self.locate(place)?);
                self.assign(location, value)
            }
            ExprKind::Update { place, op, operand, yields_old } if !ty.is_vector() => {
                let (stored, computed) = (element(ty)?, element(self.body[operand].ty)?);
                let operand = self.bits(operand)?;
                self.update(place, yields_old, |old| {
                    let left = fold::convert(old.bits().ok()?, stored, computed);
                    let new = fold::binary(op, computed, left, operand)?;
                    Some(Value::from_bits(fold::convert(new, computed, stored), old.len()))
                })
            }
            ExprKind::UpdatePointer { place, index, stride, yields_old } => {
                let distance = self.distance(index, stride.into())?;
                self.update(place, yields_old, |old| {
                    Some(Value::from_address(old.address().plus(distance), old.len()))
                })
            }
            _ => Err(Stop::NotConstant),
        }
    }

    fn update(
        &mut self,
        place: PlaceId,
        yields_old: bool,
        change: impl FnOnce(&Value) -> Option<Value>,
    ) -> Outcome<Value> {
        let location = self.locate(place)?;
        let old = self.load(location)?;
        let new = self.assign(location, change(&old).ok_or(Stop::NotConstant)?)?;
        Ok(if yields_old { old } else { new })
    }
}

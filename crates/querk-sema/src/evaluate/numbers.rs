//! Operations on scalars and vectors. A scalar is treated as a vector of one lane.

use smallvec::{SmallVec, smallvec};

use super::value::{Address, Value, read_bits};
use super::{Environment, Evaluator, Outcome, Stop, require};
use crate::fold;
use crate::tree::{Expr, ExprId, ExprKind, Lanes, PlaceKind};
use crate::types::{Scalar, Type};

/// The bits of each lane.
type LaneBits = SmallVec<[u64; 4]>;

/// Lane by lane. `op` gives none where it is undefined.
fn zip(
    mut left: LaneBits,
    right: &[u64],
    op: impl Fn(u64, u64) -> Option<u64>,
) -> Outcome<LaneBits> {
    for (left, &right) in left.iter_mut().zip(right) {
        *left = op(*left, right).ok_or(Stop::NotConstant)?;
    }
    Ok(left)
}

fn pick(vector: &[u64], lanes: Lanes) -> LaneBits {
    lanes.iter().map(|lane| vector[usize::from(lane)]).collect()
}

/// A pointer counts as an unsigned integer.
pub(super) fn element(ty: Type) -> Outcome<Scalar> {
    let of_pointer = ty.is_pointer().then_some(Scalar::ULong);
    ty.numeric().map(|(element, _)| element).or(of_pointer).ok_or(Stop::NotConstant)
}

fn unpack(value: &Value, ty: Type) -> Outcome<LaneBits> {
    let count = ty.numeric().map_or(1, |(_, count)| count.into());
    Ok(value.bytes()?.chunks(element(ty)?.size() as usize).take(count).map(read_bits).collect())
}

impl<E: Environment> Evaluator<'_, E> {
    pub(super) fn bits(&mut self, id: ExprId) -> Outcome<u64> {
        match self.body[id].kind {
            ExprKind::Constant(bits) => Ok(bits),
            _ => self.value(id)?.bits(),
        }
    }

    fn lanes(&mut self, id: ExprId) -> Outcome<LaneBits> {
        match self.body[id].ty {
            ty if ty.is_vector() => unpack(&self.value(id)?, ty),
            _ => Ok(smallvec![self.bits(id)?]),
        }
    }

    /// The value of an expression that computes a number.
    pub(super) fn number(&mut self, id: ExprId) -> Outcome<Value> {
        let Expr { kind, ty, .. } = self.body[id];
        let to = element(ty)?;
        let lanes = match kind {
            ExprKind::Convert(operand) => self.converted(operand, to)?,
            ExprKind::Bitcast(operand) => unpack(&self.value(operand)?, ty)?,
            ExprKind::Unary(op, operand) => {
                self.lanes(operand)?.iter().map(|&bits| fold::unary(op, to, bits)).collect()
            }
            ExprKind::Binary(op, left, right) => {
                zip(self.lanes(left)?, &self.lanes(right)?, |a, b| fold::binary(op, to, a, b))?
            }
            ExprKind::Compare(op, left, right) => {
                let from = element(self.body[left].ty)?;
                zip(self.lanes(left)?, &self.lanes(right)?, |a, b| {
                    Some(fold::integer_bits(-i128::from(fold::compare(op, from, a, b)), to))
                })?
            }
            _ => self.rearranged(kind, ty)?,
        };
        Ok(match *lanes {
            [bits] => Value::from_bits(bits, self.size(ty)),
            _ => Value::from_lanes(&lanes, to.size() as usize, self.size(ty)),
        })
    }

    fn converted(&mut self, operand: ExprId, to: Scalar) -> Outcome<LaneBits> {
        let ty = self.body[operand].ty;
        if ty.is_pointer() && to == Scalar::Bool {
            return Ok(smallvec![(self.value(operand)?.address() != Address::NULL).into()]);
        }
        // If a call were replaced by this number, the unit would not know that it takes the address.
        require(self.result.is_none() || ty.pointed_function(self.db).is_none())?;
        let (from, mut lanes) = (element(ty)?, self.lanes(operand)?);
        lanes.iter_mut().for_each(|bits| *bits = fold::convert(*bits, from, to));
        Ok(lanes)
    }

    /// The operations that only move lanes about.
    fn rearranged(&mut self, kind: ExprKind, ty: Type) -> Outcome<LaneBits> {
        let (element, count) = ty.numeric().ok_or(Stop::NotConstant)?;
        match kind {
            ExprKind::Splat(scalar) => Ok(smallvec![self.bits(scalar)?; count.into()]),
            ExprKind::Swizzle(vector, lanes) => Ok(pick(&self.lanes(vector)?, lanes)),
            ExprKind::Load(place)
                if let PlaceKind::Lanes { base, lanes } = self.body[place].kind =>
            {
                let vector = self.locate(base)?;
                Ok(pick(&unpack(&self.load(vector)?, vector.ty)?, lanes))
            }
            ExprKind::Vector(parts) => {
                let mut all = LaneBits::new();
                for &part in &self.body[parts] {
                    all.extend_from_slice(&self.lanes(part)?);
                }
                Ok(all)
            }
            ExprKind::Select { mask, then, otherwise } => {
                let (mask, top_bit) = (self.lanes(mask)?, 1 << (element.bits() - 1));
                let arms = self.lanes(then)?.into_iter().zip(self.lanes(otherwise)?).zip(mask);
                Ok(arms.map(|((a, b), mask)| if mask & top_bit != 0 { a } else { b }).collect())
            }
            _ => Err(Stop::NotConstant),
        }
    }
}

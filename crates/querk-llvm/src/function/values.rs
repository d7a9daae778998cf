//! Operands as the IR's values, and moving between a vector and its lanes.

use querk_ir::{BinaryOp, Op, Type, Value, Values, is_well_typed};
use smallvec::{SmallVec, smallvec};

use super::FunctionReader;
use crate::Result;
use crate::operand::{LlvmOperand, OperandKind};
use crate::tokens::TokenCursor;
use crate::types::{Leaf, Leaves, Ty};

impl<'a> FunctionReader<'_, 'a> {
    pub(super) fn leaves(&self, ty: &Ty) -> Result<Leaves> {
        self.outline.types.leaves(ty, &self.at)
    }

    /// Adds an operation of the IR, if the types suit it.
    pub(super) fn checked(&mut self, op: Op, ty: Type, args: &[Value]) -> Result<Value> {
        let types: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.b.ty(arg)).collect();
        match is_well_typed(op, ty, &types, self.b.pointer_bytes()) {
            true => Ok(self.b.inst(op, ty, args)),
            false => Err(self.wrong_types()),
        }
    }

    pub(super) fn wrong_types(&self) -> crate::LlvmError {
        self.at.error("the operands have unsuitable types")
    }

    /// Reads an operand whose type is known.
    pub(super) fn next_value(&mut self, cursor: &mut TokenCursor<'a>, ty: &Ty) -> Result<Values> {
        let operand = self.outline.types.operand(cursor, ty.clone())?;
        self.value(&operand)
    }

    /// Reads a type and an operand, and the comma after them if there is one.
    pub(super) fn next_typed(&mut self, cursor: &mut TokenCursor<'a>) -> Result<(Ty, Values)> {
        let operand = self.outline.types.typed(cursor)?;
        cursor.eat(",");
        Ok((operand.ty.clone(), self.value(&operand)?))
    }

    /// The same, for a value that is one leaf.
    pub(super) fn next_single(&mut self, cursor: &mut TokenCursor<'a>) -> Result<Value> {
        match *self.next_typed(cursor)?.1 {
            [only] => Ok(only),
            _ => Err(self.wrong_types()),
        }
    }

    pub(super) fn value(&mut self, operand: &LlvmOperand<'a>) -> Result<Values> {
        let (ty, leaves) = (&operand.ty, self.leaves(&operand.ty)?);
        let values: Values = match &operand.kind {
            OperandKind::Local(name) => self.local(name, ty, &operand.at)?,
            OperandKind::Global(name) => match self.outline.variables.get(name) {
                Some(variable) => {
                    smallvec![self.b.global(&(*name).into(), Type::Ptr(variable.space))]
                }
                None if self.outline.is_function(name)
                    && let Ty::Pointer(space) = *ty =>
                {
                    let address = self.b.i32(self.outline.function_address(name));
                    smallvec![self.b.rehandle(address, Type::Ptr(space))]
                }
                None => {
                    return Err(operand
                        .at
                        .unsupported("the address of anything but a variable or a function"));
                }
            },
            OperandKind::Zero => leaves.iter().map(|leaf| self.b.int(leaf.ty, 0)).collect(),
            OperandKind::Undefined => {
                leaves
                    .iter()
                    .map(|leaf| {
                        if leaf.is_padded() {
                            self.b.int(leaf.ty, 0)
                        } else {
                            self.b.undef(leaf.ty)
                        }
                    })
                    .collect()
            }
            OperandKind::Bits(bits) => {
                let halves = [*bits as u64, (bits >> 64) as u64];
                leaves
                    .iter()
                    .zip(halves)
                    .map(|(&leaf, bits)| self.b.int(leaf.ty, bits & mask(leaf)))
                    .collect()
            }
            OperandKind::Text(bytes) => {
                bytes.iter().map(|&byte| self.b.int(Type::I8, byte.into())).collect()
            }
            OperandKind::Members(members) => {
                let members =
                    members.iter().map(|member| self.value(member)).collect::<Result<Vec<_>>>()?;
                self.with_lanes(ty, members.concat().into())?
            }
            OperandKind::Splat(lane) => {
                let lanes = self
                    .value(lane)?
                    .repeat(leaves.iter().map(|leaf| usize::from(leaf.ty.lanes())).sum());
                self.with_lanes(ty, lanes.into())?
            }
            OperandKind::Cast(name, inner) => {
                let value = self.value(inner)?;
                self.cast(name, &inner.ty, &value, ty)?
            }
            OperandKind::Binary(name, flags, operands)
                if operands.iter().all(|it| it.ty == *ty) =>
            {
                let (left, right) = (self.value(&operands[0])?, self.value(&operands[1])?);
                self.binary(name, *flags, ty, &left, &right)?
            }
            OperandKind::Lane(operands) if matches!(operands[0].ty, Ty::Vector(..)) => {
                let (vector, index) = (self.value(&operands[0])?, self.value(&operands[1])?);
                let index = index.first().and_then(|&it| self.b.constant(it));
                let lanes = self.lanes(&vector);
                let lane = index.and_then(|it| lanes.get(usize::try_from(it).ok()?));
                smallvec![*lane.ok_or_else(|| self.wrong_types())?]
            }
            OperandKind::Binary(..) | OperandKind::Lane(_) => return Err(self.wrong_types()),
            OperandKind::Element(element) => smallvec![self.element(element)?],
        };
        match values.iter().map(|&value| self.b.ty(value)).eq(leaves.iter().map(|leaf| leaf.ty)) {
            true => Ok(values),
            false => Err(operand.at.error("the operand has another type")),
        }
    }

    /// A vector's lanes, or a scalar.
    pub(super) fn lanes(&mut self, values: &[Value]) -> Values {
        values.iter().flat_map(|&value| self.b.lanes(value)).collect()
    }

    /// The leaves of the vector that has these lanes. For any other type they are its leaves.
    pub(super) fn with_lanes(&mut self, ty: &Ty, lanes: Values) -> Result<Values> {
        match (ty, &*self.leaves(ty)?) {
            (Ty::Vector(2.., _), &[whole]) => {
                Ok(smallvec![self.checked(Op::Vector, whole.ty, &lanes)?])
            }
            _ => Ok(lanes),
        }
    }

    /// Clears the bits that a padded integer does not have.
    pub(super) fn trimmed(&mut self, value: Value, leaf: Leaf) -> Value {
        if leaf.is_padded() { self.b.binary_const(BinaryOp::And, value, mask(leaf)) } else { value }
    }

    /// Fills those bits with its sign.
    pub(super) fn signed(&mut self, value: Value, leaf: Leaf) -> Value {
        if !leaf.is_padded() {
            return value;
        }
        let padding = u64::from(leaf.ty.scalar().bits() - leaf.bits);
        let raised = self.b.binary_const(BinaryOp::Shl, value, padding);
        self.b.binary_const(BinaryOp::AShr, raised, padding)
    }
}

fn mask(leaf: Leaf) -> u64 {
    u64::MAX >> (64 - leaf.bits.clamp(1, 64))
}

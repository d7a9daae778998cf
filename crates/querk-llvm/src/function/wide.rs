//! Integers of 65 to 128 bits, as a low and a high half. LLVM makes them for wide copies and for
//! the closed forms of loops, and uses few operations on them.

use querk_ir::{BinaryOp, CompareOp, MathOp, Scalar, Type, Value, Values};
use smallvec::smallvec;

use super::FunctionReader;
use crate::Result;
use crate::types::Leaf;

const LOW: Leaf = Leaf { offset: 0, ty: Type::I64, bits: 64 };

impl FunctionReader<'_, '_> {
    /// `top` is the leaf of the high half.
    pub(super) fn wide_binary(
        &mut self,
        op: BinaryOp,
        top: Leaf,
        left: [Value; 2],
        right: [Value; 2],
    ) -> Result<Values> {
        let b = &mut self.b;
        let [low, high] = match op {
            _ if op.is_bitwise() => [0, 1].map(|half| b.binary(op, left[half], right[half])),
            BinaryOp::Add | BinaryOp::Sub => {
                let [low, high] = [0, 1].map(|half| b.binary(op, left[half], right[half]));
                let (smaller, larger) =
                    if op == BinaryOp::Add { (low, left[0]) } else { (left[0], right[0]) };
                let carries = b.compare(CompareOp::ULt, smaller, larger);
                let carry = b.resize(carries, Scalar::I64, false);
                [low, b.binary(op, high, carry)]
            }
            BinaryOp::Mul => {
                let carry = b.math(MathOp::UMulHigh, &[left[0], right[0]]);
                let crossed = [0, 1].map(|half| b.binary(op, left[half], right[1 - half]));
                let high = crossed
                    .into_iter()
                    .fold(carry, |sum, product| b.binary(BinaryOp::Add, sum, product));
                [b.binary(op, left[0], right[0]), high]
            }
            BinaryOp::Shl | BinaryOp::LShr if let Some(amount @ ..128) = b.constant(right[0]) => {
                self.wide_shift(op, left, amount)
            }
            _ => return Err(self.at.unsupported("this operation on more than 64 bits")),
        };
        Ok(smallvec![low, self.trimmed(high, top)])
    }

    fn wide_shift(&mut self, op: BinaryOp, mut halves: [Value; 2], amount: u64) -> [Value; 2] {
        let (b, is_left) = (&mut self.b, op == BinaryOp::Shl);
        // Bits move from the first half into the second.
        let (from, to, back) = if is_left { (0, 1, BinaryOp::LShr) } else { (1, 0, BinaryOp::Shl) };
        if amount >= 64 {
            halves[to] = b.binary_const(op, halves[from], amount - 64);
            halves[from] = b.int(Type::I64, 0);
        } else if amount > 0 {
            let crossing = b.binary_const(back, halves[from], 64 - amount);
            halves = halves.map(|half| b.binary_const(op, half, amount));
            halves[to] = b.binary(BinaryOp::Or, halves[to], crossing);
        }
        halves
    }

    pub(super) fn wide_compare(
        &mut self,
        predicate: &str,
        top: Leaf,
        left: &[Value],
        right: &[Value],
    ) -> Result<Value> {
        let by_low = self.compare_integers(&predicate.replace('s', "u"), LOW, left[0], right[0])?;
        let by_high = self.compare_integers(predicate, top, left[1], right[1])?;
        let is_close = self.b.compare(CompareOp::Eq, left[1], right[1]);
        Ok(self.b.select(is_close, by_low, by_high))
    }

    /// At least one of the two types is wide.
    pub(super) fn wide_resize(
        &mut self,
        values: &[Value],
        from: &[Leaf],
        to: &[Leaf],
        is_signed: bool,
    ) -> Values {
        let mut halves = Values::from(values);
        let last = halves.len() - 1;
        if is_signed {
            halves[last] = self.signed(halves[last], from[last]);
        }
        if last == 0 {
            halves[0] = self.b.resize(halves[0], Scalar::I64, is_signed);
            halves.push(if is_signed {
                self.b.binary_const(BinaryOp::AShr, halves[0], 63)
            } else {
                self.b.int(Type::I64, 0)
            });
        }
        let narrowed = |(&leaf, half): (&Leaf, Value)| {
            let half = self.resized(half, leaf.ty, false);
            self.trimmed(half, leaf)
        };
        to.iter().zip(halves).map(narrowed).collect()
    }
}

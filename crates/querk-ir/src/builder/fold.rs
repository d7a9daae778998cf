//! Evaluates instructions whose operands are all constant.
//!
//! What is undefined is left unfolded, and so is anything that gives NaN, whose bits differ
//! between hosts.

use smallvec::SmallVec;

use crate::arithmetic::{approximate, round};
use crate::{Builder, ConvertOp, MathOp, Op, Type, Value, Values, evaluate};

impl Builder {
    pub(super) fn fold(&mut self, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
        if !matches!(op, Op::Binary(..) | Op::Compare(_) | Op::Convert(_) | Op::Math(_))
            || !args.iter().all(|&arg| self.lane_constant(arg, 0).is_some())
        {
            return None;
        }
        let (op, from) = (*op, self.ty(args[0]));
        if from.lanes() != ty.lanes() {
            let is_bitcast = op == Op::Convert(ConvertOp::Bitcast);
            let is_constant = self.draft.is_floating(args[0]);
            return (is_bitcast && is_constant).then(|| self.reinterpret(args[0], ty));
        }
        let mut results = SmallVec::<[u64; 4]>::new();
        for lane in 0..ty.lanes() {
            let operands = args.iter().map(|&arg| self.lane_constant(arg, lane));
            let operands = operands.collect::<Option<SmallVec<[u64; 3]>>>()?;
            results.push(match op {
                // It may round once or twice, and once is what the interpreter does.
                Op::Math(MathOp::Fma) => {
                    round(ty.scalar(), approximate(MathOp::Fma, ty.scalar(), &operands)?).ok()?
                }
                _ => evaluate(op, from, ty, &operands)?,
            });
        }
        let lanes: Values = results.iter().map(|&bits| self.int(ty.lane(), bits)).collect();
        Some(self.vector(&lanes))
    }

    #[inline]
    fn lane_constant(&self, value: Value, lane: u8) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            Op::Vector => self.constant(self.args(value)[usize::from(lane)]),
            _ => None,
        }
    }
}

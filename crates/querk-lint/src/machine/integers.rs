//! The commonest integer operations, for many work-items in one tight loop.

use querk_ir::{BinaryOp, CompareOp, ConvertOp, Function, Op, Type, Value};

use super::registers::Register;
use super::{Address, Lane};

/// Returns whether `value` is such an operation, and is now in `result`.
pub(super) fn compute(
    function: &Function,
    value: Value,
    operands: &[&Register],
    lanes: &[Lane],
    result: &mut Register,
) -> bool {
    let (args, op) = (function.args(value), function.op(value));
    let (Some(&last), 1) = (args.last(), function.ty(value).lanes()) else { return false };
    let Type::Num(scalar, 1) = function.ty(last) else { return false };
    let (mask, shift) = (scalar.mask(), u64::from(scalar.bits() - 1));
    let signed = |bits: u64| scalar.sign_extend(bits);
    let mut fill = Fill { operands: [operands[0], operands[operands.len() - 1]], lanes, result };
    match op {
        Op::Binary(BinaryOp::Add, _) => fill.with(|a, b| a.wrapping_add(b) & mask),
        Op::Binary(BinaryOp::Sub, _) => fill.with(|a, b| a.wrapping_sub(b) & mask),
        Op::Binary(BinaryOp::Mul, _) => fill.with(|a, b| a.wrapping_mul(b) & mask),
        Op::Binary(BinaryOp::And, _) => fill.with(|a, b| a & b),
        Op::Binary(BinaryOp::Or, _) => fill.with(|a, b| a | b),
        Op::Binary(BinaryOp::Xor, _) => fill.with(|a, b| a ^ b),
        Op::Binary(BinaryOp::Shl, _) => fill.with(|a, b| a << (b & shift) & mask),
        Op::Binary(BinaryOp::LShr, _) => fill.with(|a, b| a >> (b & shift)),
        Op::Binary(BinaryOp::AShr, _) => fill.with(|a, b| (signed(a) >> (b & shift)) as u64 & mask),
        Op::Compare(CompareOp::Eq) => fill.with(|a, b| (a == b).into()),
        Op::Compare(CompareOp::Ne) => fill.with(|a, b| (a != b).into()),
        Op::Compare(CompareOp::ULt) => fill.with(|a, b| (a < b).into()),
        Op::Compare(CompareOp::ULe) => fill.with(|a, b| (a <= b).into()),
        Op::Compare(CompareOp::SLt) => fill.with(|a, b| (signed(a) < signed(b)).into()),
        Op::Compare(CompareOp::SLe) => fill.with(|a, b| (signed(a) <= signed(b)).into()),
        Op::Convert(ConvertOp::ZExt | ConvertOp::Trunc) => {
            let kept = function.ty(value).scalar().mask();
            fill.with(|a, _| a & kept);
        }
        Op::PtrAdd { stride, .. } => {
            fill.with(|a, b| Address(a).moved(signed(b).wrapping_mul(stride.into())).0);
        }
        _ => return false,
    }
    true
}

struct Fill<'a> {
    operands: [&'a Register; 2],
    lanes: &'a [Lane],
    result: &'a mut Register,
}

impl Fill<'_> {
    fn with(&mut self, operation: impl Fn(u64, u64) -> u64) {
        let [a, b] = self.operands;
        for &lane in self.lanes {
            self.result.set(lane, 0, operation(a.at(lane, 0), b.at(lane, 0)));
        }
    }
}

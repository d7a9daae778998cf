//! Evaluates instructions whose operands are all constant.
//!
//! What is undefined is left unfolded, and so is anything that gives NaN, whose bits differ
//! between hosts.

use smallvec::SmallVec;

use crate::{BinaryOp, Builder, CompareOp, ConvertOp, MathOp, Op, Scalar, Type, Value, Values};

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
            results.push(evaluate(
                op,
                from,
                ty,
                &operands.collect::<Option<SmallVec<[u64; 3]>>>()?,
            )?);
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

/// One lane of the result of type `to`, from that lane of each operand. The first has type `from`.
pub fn evaluate(op: Op, from: Type, to: Type, operands: &[u64]) -> Option<u64> {
    let (Type::Num(from, lanes), Type::Num(to, result_lanes)) = (from, to) else { return None };
    let bits = match (op, operands) {
        _ if lanes != result_lanes => None,
        (Op::Binary(op, _), &[left, right]) if op.is_float() => float(op, from, left, right),
        (Op::Binary(op, _), &[left, right]) => integer(op, from, left, right),
        (Op::Compare(op), &[left, right]) => Some(compare(op, from, left, right).into()),
        (Op::Convert(op), &[bits]) => convert(op, from, to, bits),
        (Op::Math(op), &[bits]) => unary_math(op, from, bits),
        (Op::Math(op), &[left, right]) => binary_math(op, from, left, right),
        _ => None,
    };
    bits.map(|bits| bits & to.mask())
}

fn integer(op: BinaryOp, ty: Scalar, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (ty.sign_extend(left), ty.sign_extend(right));
    let shift = || (right < ty.bits().into()).then_some(right);
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => left.checked_div(right)?,
        BinaryOp::SDiv => signed_left.checked_div(signed_right)? as u64,
        BinaryOp::URem => left.checked_rem(right)?,
        BinaryOp::SRem => signed_left.checked_rem(signed_right)? as u64,
        BinaryOp::SMod => match signed_left.checked_rem(signed_right)? {
            rest if rest != 0 && (rest < 0) != (signed_right < 0) => (rest + signed_right) as u64,
            rest => rest as u64,
        },
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << shift()?,
        BinaryOp::LShr => left >> shift()?,
        BinaryOp::AShr => (signed_left >> shift()?) as u64,
        _ => return None,
    })
}

fn encode(ty: Scalar, value: f64) -> Option<u64> {
    (!value.is_nan()).then(|| ty.float_bits(value))
}

/// A double holds over twice the digits of the narrower floats, so rounding twice is harmless.
fn float(op: BinaryOp, ty: Scalar, left: u64, right: u64) -> Option<u64> {
    let (left, right) = (ty.float_value(left), ty.float_value(right));
    let result = match op {
        BinaryOp::FAdd => left + right,
        BinaryOp::FSub => left - right,
        BinaryOp::FMul => left * right,
        _ => left / right,
    };
    encode(ty, result)
}

fn compare(op: CompareOp, ty: Scalar, left: u64, right: u64) -> bool {
    match op {
        CompareOp::Eq => left == right,
        CompareOp::Ne => left != right,
        CompareOp::ULt => left < right,
        CompareOp::ULe => left <= right,
        CompareOp::SLt => ty.sign_extend(left) < ty.sign_extend(right),
        CompareOp::SLe => ty.sign_extend(left) <= ty.sign_extend(right),
        CompareOp::FEq => ty.float_value(left) == ty.float_value(right),
        CompareOp::FNe => ty.float_value(left) != ty.float_value(right),
        CompareOp::FLt => ty.float_value(left) < ty.float_value(right),
        CompareOp::FLe => ty.float_value(left) <= ty.float_value(right),
    }
}

fn convert(op: ConvertOp, from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    // A 64-bit integer must go straight to `f32`: by way of a double it would round twice.
    let to_float = |whole: i128| match to {
        Scalar::F32 => u64::from((whole as f32).to_bits()),
        _ => to.float_bits(whole as f64),
    };
    let to_integer = |lowest: i128| {
        let value = from.float_value(bits);
        let range = lowest..=lowest + i128::from(to.mask());
        (!value.is_nan() && range.contains(&(value as i128))).then_some(value as i128 as u64)
    };
    match op {
        ConvertOp::ZExt | ConvertOp::Trunc | ConvertOp::Bitcast => Some(bits),
        ConvertOp::SExt => Some(from.sign_extend(bits) as u64),
        ConvertOp::SignedToFloat => Some(to_float(from.sign_extend(bits).into())),
        ConvertOp::UnsignedToFloat => Some(to_float(bits.into())),
        ConvertOp::FloatToSigned => to_integer(-(1 << (to.bits() - 1))),
        ConvertOp::FloatToUnsigned => to_integer(0),
        ConvertOp::FloatResize if from.float_value(bits).is_nan() => Some(quiet_nan(to)),
        ConvertOp::FloatResize => encode(to, from.float_value(bits)),
        ConvertOp::PtrToInt | ConvertOp::IntToPtr | ConvertOp::SpaceCast => None,
    }
}

fn quiet_nan(ty: Scalar) -> u64 {
    let infinity = ty.float_bits(f64::INFINITY);
    infinity | infinity >> 1
}

fn unary_math(op: MathOp, ty: Scalar, bits: u64) -> Option<u64> {
    let sign = 1 << (ty.bits() - 1);
    match op {
        MathOp::FNeg => Some(bits ^ sign),
        MathOp::FAbs => Some(bits & !sign),
        MathOp::Floor => encode(ty, ty.float_value(bits).floor()),
        MathOp::Ceil => encode(ty, ty.float_value(bits).ceil()),
        MathOp::Trunc => encode(ty, ty.float_value(bits).trunc()),
        MathOp::RoundEven => encode(ty, ty.float_value(bits).round_ties_even()),
        MathOp::Sqrt => encode(ty, ty.float_value(bits).sqrt()),
        MathOp::SAbs => Some(ty.sign_extend(bits).unsigned_abs()),
        MathOp::BitCount => Some(bits.count_ones().into()),
        MathOp::HighestBit => Some(bits.checked_ilog2().map_or(u64::MAX, u64::from)),
        _ => None,
    }
}

fn binary_math(op: MathOp, ty: Scalar, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (ty.sign_extend(left), ty.sign_extend(right));
    let is_nan = |bits| ty.float_value(bits).is_nan();
    let pick = |takes_left: bool| Some(if takes_left { left } else { right });
    match op {
        MathOp::FMin => pick(is_nan(right) || compare(CompareOp::FLe, ty, left, right)),
        MathOp::FMax => pick(is_nan(right) || compare(CompareOp::FLe, ty, right, left)),
        MathOp::SMin => pick(signed_left <= signed_right),
        MathOp::SMax => pick(signed_left >= signed_right),
        MathOp::UMin => pick(left <= right),
        MathOp::UMax => pick(left >= right),
        MathOp::SMulHigh => {
            Some(((i128::from(signed_left) * i128::from(signed_right)) >> ty.bits()) as u64)
        }
        MathOp::UMulHigh => Some(((u128::from(left) * u128::from(right)) >> ty.bits()) as u64),
        _ => None,
    }
}

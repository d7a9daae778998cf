//! Replaces the integer types and operations that some devices lack: 8- and 16-bit arithmetic,
//! and the upper half of a product.
//!
//! A narrow integer is kept in a word whose upper bits are zero. No variable holds any by now.

use querk_ir::{
    BinaryOp, Builder, CompareOp, ConvertOp, Function, MathOp, Op, Rebuild, Rewrite, Scalar,
    Signature, Type, Value, Values,
};
use querk_target::DeviceAbilities;

/// `None` if the device can run the function as it is.
pub(crate) fn replace_unsupported(
    function: &Function,
    device: &DeviceAbilities,
) -> Option<Function> {
    let multiplies = !device.extended_multiply
        && function
            .values()
            .any(|(_, inst)| matches!(inst.op, Op::Math(MathOp::SMulHigh | MathOp::UMulHigh)));
    let mut replaced = multiplies.then(|| querk_ir::rewrite(function, &mut HighProducts));
    // Bytes go first, since a bit cast of several may make a 16-bit integer.
    for scalar in [Scalar::I8, Scalar::I16] {
        let (function, narrow) = (replaced.as_ref().unwrap_or(function), Narrow(scalar));
        if !device.has_integers(scalar.bytes())
            && (narrow.is(function.signature.result)
                || function.values().any(|(_, inst)| narrow.is(inst.ty)))
        {
            replaced = Some(narrow.widen(function));
        }
    }
    replaced
}

struct HighProducts;

impl Rewrite for HighProducts {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Op::Math(op @ (MathOp::SMulHigh | MathOp::UMulHigh)) = cx.from.op(value) else {
            cx.copy(value);
            return;
        };
        let (args, b) = (cx.args(value), &mut *cx.to);
        let mut high = unsigned_high_product(b, args[0], args[1]);
        if op == MathOp::SMulHigh {
            // A negative factor counted for 2^bits too much.
            let top_bit = u64::from(b.ty(high).scalar().bits() - 1);
            for (factor, other) in [(args[0], args[1]), (args[1], args[0])] {
                let sign = b.binary_const(BinaryOp::AShr, factor, top_bit);
                let excess = b.binary(BinaryOp::And, sign, other);
                high = b.binary(BinaryOp::Sub, high, excess);
            }
        }
        cx.bind(value, high);
    }
}

/// Long multiplication with digits of half the width.
fn unsigned_high_product(b: &mut Builder, left: Value, right: Value) -> Value {
    let half = u64::from(b.ty(left).scalar().bits() / 2);
    let digits = |b: &mut Builder, value| {
        (
            b.binary_const(BinaryOp::LShr, value, half),
            b.binary_const(BinaryOp::And, value, (1 << half) - 1),
        )
    };
    let multiply_add = |b: &mut Builder, x, y, carry| {
        let product = b.binary(BinaryOp::Mul, x, y);
        b.binary(BinaryOp::Add, product, carry)
    };
    let ((left_high, left_low), (right_high, right_low)) = (digits(b, left), digits(b, right));
    let lowest = b.binary(BinaryOp::Mul, left_low, right_low);
    let (carry, _) = digits(b, lowest);
    let first = multiply_add(b, left_high, right_low, carry);
    let (first_carry, first_digit) = digits(b, first);
    let second = multiply_add(b, left_low, right_high, first_digit);
    let (second_carry, _) = digits(b, second);
    let highest = multiply_add(b, left_high, right_high, first_carry);
    b.binary(BinaryOp::Add, highest, second_carry)
}

/// The integer type that is being replaced.
#[derive(Clone, Copy)]
struct Narrow(Scalar);

impl Narrow {
    fn is(self, ty: Type) -> bool {
        matches!(ty, Type::Num(scalar, _) if scalar == self.0)
    }

    fn bits(self) -> u64 {
        self.0.bits().into()
    }

    fn widened(self, ty: Type) -> Type {
        if self.is(ty) { ty.with_scalar(Scalar::I32) } else { ty }
    }

    fn widen(mut self, function: &Function) -> Function {
        let signature = Signature {
            result: self.widened(function.signature.result),
            ..function.signature.clone()
        };
        let mut builder = Builder::with_capacity(signature, function.size() * 2);
        let mut cx = Rebuild::new(function, &mut builder, None);
        let floating =
            function.values().map(|(value, _)| value).filter(|&it| function.is_floating(it));
        for value in function.params().iter().copied().chain(floating) {
            self.inst(&mut cx, value);
        }
        cx.run(&mut self);
        builder.finish()
    }

    fn sign_extend(self, b: &mut Builder, value: Value) -> Value {
        let raised = b.binary_const(BinaryOp::Shl, value, 32 - self.bits());
        b.binary_const(BinaryOp::AShr, raised, 32 - self.bits())
    }

    /// A bit cast between a vector of narrow integers and a type of wider lanes.
    fn regroup(self, b: &mut Builder, value: Value, from: Type, to: Type) -> Value {
        let wide = if self.is(from) { to } else { from };
        let (integer, per_lane) =
            (Type::int(wide.scalar().bytes()), (wide.scalar().bytes() / self.0.bytes()) as usize);
        let lanes = b.lanes(value);
        let mut parts = Values::new();
        if self.is(from) {
            for pieces in lanes.chunks(per_lane) {
                let mut bits = b.int(integer, 0);
                for (shift, &piece) in (0..).step_by(self.bits() as usize).zip(pieces) {
                    let piece = b.resize(piece, integer.scalar(), false);
                    let raised = b.binary_const(BinaryOp::Shl, piece, shift);
                    bits = b.binary(BinaryOp::Or, bits, raised);
                }
                parts.push(b.reinterpret(bits, wide.lane()));
            }
        } else {
            for lane in lanes {
                let bits = b.reinterpret(lane, integer);
                for shift in (0..).step_by(self.bits() as usize).take(per_lane) {
                    let lowered = b.binary_const(BinaryOp::LShr, bits, shift);
                    parts.push(b.resize(lowered, Scalar::I32, false));
                }
            }
        }
        b.vector(&parts)
    }
}

fn reads_sign(op: Op) -> bool {
    match op {
        Op::Binary(op, _) => matches!(op, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr),
        Op::Compare(op) => matches!(op, CompareOp::SLt | CompareOp::SLe),
        Op::Convert(op) => matches!(op, ConvertOp::SExt | ConvertOp::SignedToFloat),
        Op::Math(op) => matches!(op, MathOp::SAbs | MathOp::SMin | MathOp::SMax | MathOp::SMulHigh),
        _ => false,
    }
}

impl Rewrite for Narrow {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let (from, old_ty) = (cx.from, cx.from.ty(value));
        let old_args = from.args(value);
        let takes_narrow = old_args.iter().any(|&arg| self.is(from.ty(arg)));
        if !self.is(old_ty) && !takes_narrow || from.op(value) == Op::Return {
            cx.copy(value);
            return;
        }
        let (op, ty, mut args) = (cx.op(value), self.widened(old_ty), cx.args(value));
        let b = &mut *cx.to;
        if takes_narrow && reads_sign(op) {
            args = args.iter().map(|&arg| self.sign_extend(b, arg)).collect();
        }
        let mut result = match op {
            Op::Param => b.param(ty),
            Op::Convert(ConvertOp::Bitcast) => {
                self.regroup(b, args[0], from.ty(old_args[0]), old_ty)
            }
            Op::Convert(ConvertOp::ZExt | ConvertOp::SExt | ConvertOp::Trunc) => {
                b.resize(args[0], ty.scalar(), reads_sign(op))
            }
            Op::Math(MathOp::SMulHigh | MathOp::UMulHigh) => {
                let product = b.binary(BinaryOp::Mul, args[0], args[1]);
                b.binary_const(BinaryOp::LShr, product, self.bits())
            }
            Op::Binary(op, _) => b.binary(op, args[0], args[1]),
            _ => b.inst(op, ty, &args),
        };
        let only_moves =
            matches!(op, Op::Param | Op::Select | Op::Vector | Op::Extract(_) | Op::Call(_));
        if self.is(old_ty) && !only_moves {
            result = b.binary_const(BinaryOp::And, result, (1 << self.bits()) - 1);
        }
        cx.bind(value, result);
    }
}

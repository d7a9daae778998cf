//! Replaces the integer types and operations that some devices lack: 8-bit arithmetic, and the
//! upper half of a product.
//!
//! A byte is kept in a word whose upper bits are zero. No variable holds bytes by now.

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
    let expanded = multiplies.then(|| querk_ir::rewrite(function, &mut HighProducts));
    let function = expanded.as_ref().unwrap_or(function);
    let has_bytes = !device.int8
        && (is_byte(function.signature.result)
            || function.values().any(|(_, inst)| is_byte(inst.ty)));
    if has_bytes { Some(widen_bytes(function)) } else { expanded }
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

fn is_byte(ty: Type) -> bool {
    matches!(ty, Type::Num(Scalar::I8, _))
}

fn widened(ty: Type) -> Type {
    if is_byte(ty) { ty.with_scalar(Scalar::I32) } else { ty }
}

fn widen_bytes(function: &Function) -> Function {
    let signature =
        Signature { result: widened(function.signature.result), ..function.signature.clone() };
    let mut builder = Builder::with_capacity(signature, function.size() * 2);
    let mut cx = Rebuild::new(function, &mut builder, None);
    let floating = function.values().map(|(value, _)| value).filter(|&it| function.is_floating(it));
    for value in function.params().iter().copied().chain(floating) {
        Bytes.inst(&mut cx, value);
    }
    cx.run(&mut Bytes);
    builder.finish()
}

struct Bytes;

fn reads_sign(op: Op) -> bool {
    match op {
        Op::Binary(op, _) => matches!(op, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr),
        Op::Compare(op) => matches!(op, CompareOp::SLt | CompareOp::SLe),
        Op::Convert(op) => matches!(op, ConvertOp::SExt | ConvertOp::SignedToFloat),
        Op::Math(op) => matches!(op, MathOp::SAbs | MathOp::SMin | MathOp::SMax | MathOp::SMulHigh),
        _ => false,
    }
}

fn sign_extend(b: &mut Builder, byte: Value) -> Value {
    let raised = b.binary_const(BinaryOp::Shl, byte, 24);
    b.binary_const(BinaryOp::AShr, raised, 24)
}

impl Rewrite for Bytes {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let (from, old_ty) = (cx.from, cx.from.ty(value));
        let old_args = from.args(value);
        let takes_bytes = old_args.iter().any(|&arg| is_byte(from.ty(arg)));
        if !is_byte(old_ty) && !takes_bytes || from.op(value) == Op::Return {
            cx.copy(value);
            return;
        }
        let (op, ty, mut args) = (cx.op(value), widened(old_ty), cx.args(value));
        let b = &mut *cx.to;
        if takes_bytes && reads_sign(op) {
            args = args.iter().map(|&arg| sign_extend(b, arg)).collect();
        }
        let mut result = match op {
            Op::Param => b.param(ty),
            Op::Convert(ConvertOp::Bitcast) => regroup(b, args[0], from.ty(old_args[0]), old_ty),
            Op::Convert(ConvertOp::ZExt | ConvertOp::SExt | ConvertOp::Trunc) => {
                b.resize(args[0], ty.scalar(), reads_sign(op))
            }
            Op::Math(MathOp::SMulHigh | MathOp::UMulHigh) => {
                let product = b.binary(BinaryOp::Mul, args[0], args[1]);
                b.binary_const(BinaryOp::LShr, product, 8)
            }
            Op::Binary(op, _) => b.binary(op, args[0], args[1]),
            _ => b.inst(op, ty, &args),
        };
        let only_moves =
            matches!(op, Op::Param | Op::Select | Op::Vector | Op::Extract(_) | Op::Call(_));
        if is_byte(old_ty) && !only_moves {
            result = b.binary_const(BinaryOp::And, result, 0xff);
        }
        cx.bind(value, result);
    }
}

/// A bit cast between a vector of bytes and a type of wider lanes.
fn regroup(b: &mut Builder, value: Value, from: Type, to: Type) -> Value {
    let wide = if is_byte(from) { to } else { from };
    let (integer, lane_bytes) = (Type::int(wide.scalar().bytes()), wide.scalar().bytes() as usize);
    let lanes = b.lanes(value);
    let mut parts = Values::new();
    if is_byte(from) {
        for bytes in lanes.chunks(lane_bytes) {
            let mut bits = b.int(integer, 0);
            for (shift, &byte) in (0..).step_by(8).zip(bytes) {
                let byte = b.resize(byte, integer.scalar(), false);
                let raised = b.binary_const(BinaryOp::Shl, byte, shift);
                bits = b.binary(BinaryOp::Or, bits, raised);
            }
            parts.push(b.reinterpret(bits, wide.lane()));
        }
    } else {
        for lane in lanes {
            let bits = b.reinterpret(lane, integer);
            for shift in (0..).step_by(8).take(lane_bytes) {
                let lowered = b.binary_const(BinaryOp::LShr, bits, shift);
                parts.push(b.resize(lowered, Scalar::I32, false));
            }
        }
    }
    b.vector(&parts)
}

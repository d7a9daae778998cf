//! The instructions of `GLSL.std.450`, by the formulas that its specification gives.

use querk_ir::{BinaryOp, Builder, CompareOp, ConvertOp, MathOp, Op as IrOp, Type, Value, Values};
use smallvec::smallvec;
use spirv::GlslStd450Op as Glsl;

use super::arithmetic::Typed;
use super::composites::Operation;
use crate::opcodes;

pub(super) fn compute(b: &mut Builder, operation: &Operation<'_>) -> Option<Values> {
    let (op, args) = (Glsl::from_u32(operation.words[1])?, operation.numbers()?);
    let (t, ty) = (&mut Typed(b), operation.result.ty().filter(|ty| !ty.is_handle())?);
    let value = match opcodes::glsl_named(op) {
        Some(op) => t.math(op, &args),
        None => on_numbers(t, op, ty, &args).or_else(|| on_vectors(t, op, ty, &args)),
    };
    Some(smallvec![value?])
}

fn clamp(
    t: &mut Typed<'_>,
    [max, min]: [MathOp; 2],
    [value, low, high]: [Value; 3],
) -> Option<Value> {
    let raised = t.math(max, &[value, low])?;
    t.math(min, &[raised, high])
}

fn on_numbers(t: &mut Typed<'_>, op: Glsl, ty: Type, args: &[Value]) -> Option<Value> {
    use BinaryOp::*;
    const FLOAT: [MathOp; 2] = [MathOp::FMax, MathOp::FMin];
    const SIGNED: [MathOp; 2] = [MathOp::SMax, MathOp::SMin];
    let zero = t.0.int(ty, 0);
    let one = if ty.is_float() { t.0.float(ty, 1.0) } else { t.0.int(ty, 1) };
    match (op, args) {
        // A half may round either way, and a NaN makes the next two undefined.
        (Glsl::Round, _) => t.math(MathOp::RoundEven, args),
        (Glsl::FMin, _) => t.math(MathOp::FMin, args),
        (Glsl::FMax, _) => t.math(MathOp::FMax, args),
        (Glsl::FClamp | Glsl::NClamp, &[x, low, high]) => clamp(t, FLOAT, [x, low, high]),
        (Glsl::SClamp, &[x, low, high]) => clamp(t, SIGNED, [x, low, high]),
        (Glsl::UClamp, &[x, low, high]) => clamp(t, [MathOp::UMax, MathOp::UMin], [x, low, high]),
        (Glsl::SSign, &[x]) => {
            let minus_one = t.not(zero)?;
            clamp(t, SIGNED, [x, minus_one, one])
        }
        (Glsl::FSign, &[x]) => {
            let (is_above, is_below) =
                (t.compare(CompareOp::FLt, zero, x)?, t.compare(CompareOp::FLt, x, zero)?);
            let (minus_one, rest) = (t.0.float(ty, -1.0), t.select(is_above, one, zero)?);
            t.select(is_below, minus_one, rest)
        }
        (Glsl::Fract, &[x]) => {
            let whole = t.math(MathOp::Floor, args)?;
            t.binary(FSub, x, whole)
        }
        (Glsl::Radians | Glsl::Degrees, &[x]) => {
            let factor = if op == Glsl::Radians { 1f64.to_radians() } else { 1f64.to_degrees() };
            let factor = t.0.float(ty, factor);
            t.binary(FMul, x, factor)
        }
        (Glsl::FMix, &[x, y, share]) => {
            let rest = t.binary(FSub, one, share)?;
            let (x, y) = (t.binary(FMul, x, rest)?, t.binary(FMul, y, share)?);
            t.binary(FAdd, x, y)
        }
        (Glsl::Step, &[edge, x]) => {
            let is_before = t.compare(CompareOp::FLt, x, edge)?;
            t.select(is_before, zero, one)
        }
        (Glsl::SmoothStep, &[start, end, x]) => {
            let (gone, span) = (t.binary(FSub, x, start)?, t.binary(FSub, end, start)?);
            let share = t.binary(FDiv, gone, span)?;
            let share = clamp(t, FLOAT, [share, zero, one])?;
            let (three, twice) = (t.0.float(ty, 3.0), t.binary(FAdd, share, share)?);
            let rest = t.binary(FSub, three, twice)?;
            t.fold(FMul, &[share, share, rest])
        }
        (Glsl::FindILsb, &[x]) => {
            let negated = t.binary(Sub, zero, x)?;
            let lowest = t.binary(And, x, negated)?;
            t.math(MathOp::HighestBit, &[lowest])
        }
        (Glsl::FindSMsb, &[x]) => {
            let sign = t.binary_const(AShr, x, 31)?;
            let differing = t.binary(Xor, x, sign)?;
            t.math(MathOp::HighestBit, &[differing])
        }
        _ => None,
    }
}

fn length(t: &mut Typed<'_>, vector: Value) -> Option<Value> {
    let square = t.dot(vector, vector)?;
    t.math(MathOp::Sqrt, &[square])
}

fn on_vectors(t: &mut Typed<'_>, op: Glsl, ty: Type, args: &[Value]) -> Option<Value> {
    let halves = Type::F16.with_lanes(2);
    match (op, args) {
        (Glsl::Length, &[x]) => length(t, x),
        (Glsl::Distance, &[x, y]) => {
            let apart = t.binary(BinaryOp::FSub, x, y)?;
            length(t, apart)
        }
        (Glsl::Normalize, &[x]) => {
            let length = length(t, x)?;
            let length = t.splat(length, ty)?;
            t.binary(BinaryOp::FDiv, x, length)
        }
        (Glsl::Cross, &[x, y]) => {
            let mut turned = |vector, by: usize| {
                let mut lanes = t.0.lanes(vector);
                (lanes.len() == 3).then(|| lanes.rotate_left(by))?;
                t.op(IrOp::Vector, ty, &lanes)
            };
            let [x1, y2, x2, y1] = [turned(x, 1)?, turned(y, 2)?, turned(x, 2)?, turned(y, 1)?];
            let (first, second) =
                (t.binary(BinaryOp::FMul, x1, y2)?, t.binary(BinaryOp::FMul, x2, y1)?);
            t.binary(BinaryOp::FSub, first, second)
        }
        (Glsl::PackHalf2x16, &[x]) => {
            let narrow = t.convert(ConvertOp::FloatResize, x, halves)?;
            t.convert(ConvertOp::Bitcast, narrow, ty)
        }
        (Glsl::UnpackHalf2x16, &[x]) => {
            let narrow = t.convert(ConvertOp::Bitcast, x, halves)?;
            t.convert(ConvertOp::FloatResize, narrow, ty)
        }
        (Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32, &[x]) => {
            t.convert(ConvertOp::Bitcast, x, ty)
        }
        _ => None,
    }
}

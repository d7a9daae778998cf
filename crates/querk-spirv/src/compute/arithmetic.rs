//! SPIR-V's own arithmetic on scalars and vectors, in the IR's operations.

use std::cmp::Ordering;

use querk_ir::{
    BinaryOp, Builder, CompareOp, ConvertOp, Flags, MathOp, Op as IrOp, Scalar, Type, Value,
    Values, is_well_typed,
};
use smallvec::{SmallVec, smallvec};
use spirv::Op;

use super::composites::Operation;
use crate::opcodes;

/// A builder that gives `None` for an operation whose types do not suit it. A module may be
/// damaged, and the builder itself checks nothing.
pub(super) struct Typed<'b>(pub(super) &'b mut Builder);

impl Typed<'_> {
    pub(super) fn op(&mut self, op: IrOp, ty: Type, args: &[Value]) -> Option<Value> {
        let types: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.0.ty(arg)).collect();
        is_well_typed(op, ty, &types, self.0.pointer_bytes()).then(|| self.0.inst(op, ty, args))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        self.op(IrOp::Binary(op, Flags::default()), self.0.ty(left), &[left, right])
    }

    pub(super) fn binary_const(&mut self, op: BinaryOp, left: Value, bits: u64) -> Option<Value> {
        let right = self.0.int(self.0.ty(left), bits);
        self.binary(op, left, right)
    }

    pub(super) fn not(&mut self, value: Value) -> Option<Value> {
        self.binary_const(BinaryOp::Xor, value, u64::MAX)
    }

    pub(super) fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> Option<Value> {
        self.op(IrOp::Compare(op), self.0.ty(left).with_scalar(Scalar::Bool), &[left, right])
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        self.op(IrOp::Select, self.0.ty(yes), &[condition, yes, no])
    }

    pub(super) fn math(&mut self, op: MathOp, args: &[Value]) -> Option<Value> {
        self.op(IrOp::Math(op), self.0.ty(*args.first()?), args)
    }

    pub(super) fn convert(&mut self, op: ConvertOp, value: Value, to: Type) -> Option<Value> {
        self.op(IrOp::Convert(op), to, &[value])
    }

    pub(super) fn resize(&mut self, value: Value, to: Type, is_signed: bool) -> Option<Value> {
        let op = match self.0.ty(value).bytes(0).cmp(&to.bytes(0)) {
            _ if self.0.ty(value) == to => return Some(value),
            Ordering::Greater => ConvertOp::Trunc,
            _ if is_signed => ConvertOp::SExt,
            _ => ConvertOp::ZExt,
        };
        self.convert(op, value, to)
    }

    pub(super) fn splat(&mut self, scalar: Value, to: Type) -> Option<Value> {
        (self.0.ty(scalar) == to.lane()).then(|| self.0.splat(scalar, to.lanes()))
    }

    pub(super) fn fold(&mut self, op: BinaryOp, values: &[Value]) -> Option<Value> {
        let (&first, rest) = values.split_first()?;
        rest.iter().try_fold(first, |so_far, &next| self.binary(op, so_far, next))
    }

    pub(super) fn scaled(&mut self, vector: Value, factor: Value) -> Option<Value> {
        let factor = self.splat(factor, self.0.ty(vector))?;
        self.binary(BinaryOp::FMul, vector, factor)
    }

    pub(super) fn dot(&mut self, left: Value, right: Value) -> Option<Value> {
        match self.0.ty(left) {
            ty if ty.lanes() > 1 => self.op(IrOp::Math(MathOp::Dot), ty.lane(), &[left, right]),
            _ => self.binary(BinaryOp::FMul, left, right),
        }
    }

    /// The sum of the columns, each times its lane of `factors`.
    pub(super) fn combination(&mut self, columns: &[Value], factors: Value) -> Option<Value> {
        let terms = columns.iter().zip(self.0.lanes(factors)).map(|(&it, by)| self.scaled(it, by));
        let terms = terms.collect::<Option<Values>>()?;
        self.fold(BinaryOp::FAdd, &terms)
    }

    /// To or from a pointer, by way of its 64-bit address.
    pub(super) fn cast_address(&mut self, value: Value, to: Type) -> Option<Value> {
        let as_number = |t: &mut Self, value, to: Type| match t.0.ty(value).bytes(0) == to.bytes(0)
        {
            true => t.convert(ConvertOp::Bitcast, value, to),
            false => t.resize(value, to, false),
        };
        let address = match self.0.ty(value) {
            from if from == to => return Some(value),
            Type::Ptr(_) => self.convert(ConvertOp::PtrToInt, value, Type::I64)?,
            _ => as_number(self, value, Type::I64)?,
        };
        match to {
            Type::Ptr(_) => self.convert(ConvertOp::IntToPtr, address, to),
            _ => as_number(self, address, to),
        }
    }
}

pub(super) fn compute(t: &mut Typed<'_>, operation: &Operation<'_>) -> Option<Values> {
    let (op, args) = (operation.op, operation.numbers()?);
    match operation.result.ty() {
        Some(ty @ Type::Num(..)) => {
            let value = direct(t, op, ty, &args)
                .or_else(|| on_integers(t, op, ty, &args))
                .or_else(|| on_floats(t, op, &args))
                .or_else(|| on_lanes(t, op, ty, &args))?;
            Some(smallvec![value])
        }
        _ => with_two_results(t, op, &args).map(|pair| pair.into_iter().collect()),
    }
}

/// Those that are one operation of the IR.
fn direct(t: &mut Typed<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    match (op, args) {
        // A shift's amount may have any width.
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[left, by]) => {
            let by = t.resize(by, ty, false)?;
            t.binary(opcodes::arithmetic_named(op)?, left, by)
        }
        (_, &[left, right])
            if let Some(op) = opcodes::arithmetic_named(op).or(opcodes::logical_named(op)) =>
        {
            t.binary(op, left, right)
        }
        (_, &[left, right]) if let Some(op) = opcodes::comparison_named(op) => {
            t.compare(op, left, right)
        }
        (_, &[left, right]) if let Some(op) = opcodes::swapped_comparison_named(op) => {
            t.compare(op, right, left)
        }
        (Op::LogicalEqual, &[left, right]) => t.compare(CompareOp::Eq, left, right),
        (Op::Not | Op::LogicalNot, &[value]) => t.not(value),
        (Op::UConvert | Op::SConvert, &[value]) => t.resize(value, ty, op == Op::SConvert),
        (_, &[value]) if let Some(op) = opcodes::conversion_named(op) => t.convert(op, value, ty),
        (Op::FmaKHR, _) => t.math(MathOp::Fma, args),
        _ => t.op(IrOp::Math(opcodes::math_named(op)?), ty, args),
    }
}

fn on_integers(t: &mut Typed<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    use BinaryOp::*;
    let widen = |t: &mut Typed<'_>, scalar| {
        let scalar = t.resize(scalar, ty.lane(), false)?;
        t.splat(scalar, ty)
    };
    // A count may be the full width, or zero, and a shift by the width is undefined.
    let is_none = |t: &mut Typed<'_>, count| {
        let zero = t.0.int(ty, 0);
        t.compare(CompareOp::Eq, count, zero)
    };
    let (zero, width) = (t.0.int(ty, 0), t.0.int(ty, ty.scalar().bits().into()));
    match (op, args) {
        (Op::SNegate, &[value]) => t.binary(Sub, zero, value),
        (Op::BitFieldUExtract | Op::BitFieldSExtract, &[base, offset, count]) => {
            let (offset, count) = (widen(t, offset)?, widen(t, count)?);
            let spare = t.binary(Sub, width, count)?;
            let above = t.binary(Sub, spare, offset)?;
            let raised = t.binary(Shl, base, above)?;
            let field =
                t.binary(if op == Op::BitFieldSExtract { AShr } else { LShr }, raised, spare)?;
            let is_none = is_none(t, count)?;
            t.select(is_none, zero, field)
        }
        (Op::BitFieldInsert, &[base, new, offset, count]) => {
            let (offset, count) = (widen(t, offset)?, widen(t, count)?);
            let (ones, spare) = (t.not(zero)?, t.binary(Sub, width, count)?);
            let low = t.binary(LShr, ones, spare)?;
            let (mask, new) = (t.binary(Shl, low, offset)?, t.binary(Shl, new, offset)?);
            let differing = t.binary(Xor, base, new)?;
            let flipped = t.binary(And, differing, mask)?;
            let (changed, is_none) = (t.binary(Xor, base, flipped)?, is_none(t, count)?);
            t.select(is_none, base, changed)
        }
        (Op::BitReverse, &[value]) => {
            (0..ty.scalar().bits().ilog2()).try_fold(value, |value, step| {
                // Swaps neighbouring runs of bits, whose length doubles at each step.
                let run = 1u32 << step;
                let mask = u64::MAX / ((1 << run) + 1);
                let low = t.binary_const(And, value, mask)?;
                let high = t.binary_const(LShr, value, run.into())?;
                let (low, high) =
                    (t.binary_const(Shl, low, run.into())?, t.binary_const(And, high, mask)?);
                t.binary(Or, low, high)
            })
        }
        (Op::SDot | Op::UDot | Op::SUDot, &[left, right]) => {
            let mut lanes = |value, is_signed| {
                let is_packed = t.0.ty(value) == Type::I32;
                let vector = if is_packed {
                    t.convert(ConvertOp::Bitcast, value, Type::I8.with_lanes(4))?
                } else {
                    value
                };
                t.resize(vector, ty.with_lanes(t.0.ty(vector).lanes()), is_signed)
            };
            let (left, right) = (lanes(left, op != Op::UDot)?, lanes(right, op == Op::SDot)?);
            let products = t.binary(Mul, left, right)?;
            let products = t.0.lanes(products);
            t.fold(Add, &products)
        }
        _ => None,
    }
}

fn on_floats(t: &mut Typed<'_>, op: Op, args: &[Value]) -> Option<Value> {
    use CompareOp::{FEq, FLe, FLt, FNe};
    // An unordered comparison is the opposite of an ordered one.
    let opposite = |t: &mut Typed<'_>, ordered, left, right| {
        let is_so = t.compare(ordered, left, right)?;
        t.not(is_so)
    };
    match (op, args) {
        (Op::VectorTimesScalar, &[vector, factor]) => t.scaled(vector, factor),
        (Op::FUnordLessThan, &[a, b]) | (Op::FUnordGreaterThan, &[b, a]) => opposite(t, FLe, b, a),
        (Op::FUnordLessThanEqual, &[a, b]) | (Op::FUnordGreaterThanEqual, &[b, a]) => {
            opposite(t, FLt, b, a)
        }
        (Op::FOrdNotEqual | Op::FUnordEqual, &[a, b]) => {
            let (is_less, is_more) = (t.compare(FLt, a, b)?, t.compare(FLt, b, a)?);
            let differs = t.binary(BinaryOp::Or, is_less, is_more)?;
            if op == Op::FOrdNotEqual { Some(differs) } else { t.not(differs) }
        }
        (Op::IsNan, &[value]) => t.compare(FNe, value, value),
        (Op::IsInf, &[value]) => {
            let size = t.math(MathOp::FAbs, &[value])?;
            let infinity = t.0.float(t.0.ty(value), f64::INFINITY);
            t.compare(FEq, size, infinity)
        }
        // Vulkan takes the precision of these from just such an expression.
        (Op::FMod | Op::FRem, &[a, b]) => {
            let quotient = t.binary(BinaryOp::FDiv, a, b)?;
            let whole =
                t.math(if op == Op::FMod { MathOp::Floor } else { MathOp::Trunc }, &[quotient])?;
            let multiple = t.binary(BinaryOp::FMul, b, whole)?;
            t.binary(BinaryOp::FSub, a, multiple)
        }
        _ => None,
    }
}

fn on_lanes(t: &mut Typed<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let is_lane = |t: &mut Typed<'_>, index, lane: usize| {
        let lane = t.0.int(t.0.ty(index), lane as u64);
        t.compare(CompareOp::Eq, index, lane)
    };
    match (op, args) {
        (Op::Any | Op::All, &[vector]) => {
            let lanes = t.0.lanes(vector);
            t.fold(if op == Op::Any { BinaryOp::Or } else { BinaryOp::And }, &lanes)
        }
        (Op::VectorExtractDynamic, &[vector, index]) => {
            let lanes = t.0.lanes(vector);
            lanes.iter().enumerate().skip(1).try_fold(lanes[0], |other, (at, &lane)| {
                let is_chosen = is_lane(t, index, at)?;
                t.select(is_chosen, lane, other)
            })
        }
        (Op::VectorInsertDynamic, &[vector, new, index]) => {
            let lanes = t.0.lanes(vector).into_iter().enumerate().map(|(at, old)| {
                let is_chosen = is_lane(t, index, at)?;
                t.select(is_chosen, new, old)
            });
            let lanes = lanes.collect::<Option<Values>>()?;
            t.op(IrOp::Vector, ty, &lanes)
        }
        _ => None,
    }
}

fn with_two_results(t: &mut Typed<'_>, op: Op, args: &[Value]) -> Option<[Value; 2]> {
    let &[left, right] = args else { return None };
    let is_below = |t: &mut Typed<'_>, a, b| {
        let is_below = t.compare(CompareOp::ULt, a, b)?;
        t.convert(ConvertOp::ZExt, is_below, t.0.ty(a))
    };
    match op {
        Op::UMulExtended => {
            Some([t.binary(BinaryOp::Mul, left, right)?, t.math(MathOp::UMulHigh, args)?])
        }
        Op::SMulExtended => {
            Some([t.binary(BinaryOp::Mul, left, right)?, t.math(MathOp::SMulHigh, args)?])
        }
        Op::IAddCarry => {
            let sum = t.binary(BinaryOp::Add, left, right)?;
            Some([sum, is_below(t, sum, left)?])
        }
        Op::ISubBorrow => Some([t.binary(BinaryOp::Sub, left, right)?, is_below(t, left, right)?]),
        _ => None,
    }
}

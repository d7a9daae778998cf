//! Writes arithmetic, comparisons, conversions and vector operations.

use querk_ir::{
    BinaryOp, CompareOp, ConvertOp, Flags, Function, MathOp, Op as IrOp, Type, Value, index_of,
};
use smallvec::SmallVec;
use spirv::{Decoration, GlslStd450Op as Glsl, Op};

use super::function::Writer;
use super::items::{ITSELF, Word, Words, push};
use crate::binary::Version;

/// A vector that is better written from other vectors than from its lanes.
enum Rearrangement {
    Shuffle { sources: [Value; 2], lanes: SmallVec<[u32; 4]> },
    Insert { into: Value, lane: usize },
}

fn rearrangement(function: &Function, vector: Value) -> Option<Rearrangement> {
    let lanes = function.args(vector);
    let extracted = |lane: &Value| match function.op(*lane) {
        IrOp::Extract(at) => Some((function.args(*lane)[0], at)),
        _ => None,
    };
    let (first, _) = lanes.iter().find_map(extracted)?;
    let second =
        lanes.iter().filter_map(extracted).map(|(source, _)| source).find(|&it| it != first);
    let sources = [first, second.unwrap_or(first)];
    let position = |lane: &Value| match extracted(lane)? {
        (source, at) if source == first => Some(at.into()),
        (source, at) => (source == sources[1]).then(|| (function.ty(first).lanes() + at).into()),
    };
    if let Some(lanes) = lanes.iter().map(position).collect() {
        return Some(Rearrangement::Shuffle { sources, lanes });
    }
    let mut changed =
        (0..lanes.len()).filter(|&at| extracted(&lanes[at]) != Some((first, at as u8)));
    let lane = changed.next()?;
    let is_insertion = changed.next().is_none() && function.ty(first) == function.ty(vector);
    is_insertion.then_some(Rearrangement::Insert { into: first, lane })
}

/// Whether each value has a user that asks for its id.
pub(super) fn needed_values(function: &Function) -> Vec<bool> {
    let mut needed = vec![false; function.size()];
    for (value, inst) in function.values() {
        let args = function.args(value);
        let used = match (inst.op == IrOp::Vector).then(|| rearrangement(function, value)).flatten()
        {
            Some(Rearrangement::Shuffle { .. }) => &[],
            Some(Rearrangement::Insert { lane, .. }) => &args[lane..=lane],
            None => args,
        };
        for &arg in used {
            needed[index_of(arg)] = true;
        }
    }
    needed
}

impl Writer<'_, '_> {
    fn simple(&mut self, op: Op, value: Value) -> Word {
        let args = self.args(value);
        self.result(op, self.function.ty(value), &args)
    }

    pub(super) fn binary(&mut self, value: Value, op: BinaryOp, flags: Flags) -> Word {
        let (ty, args) = (self.function.ty(value), self.function.args(value));
        if op == BinaryOp::Xor && self.function.constant(args[1]) == Some(ty.scalar().mask()) {
            let operand = self.id(args[0]);
            return self.result(
                if ty.is_bool() { Op::LogicalNot } else { Op::Not },
                ty,
                &[operand],
            );
        }
        let opcode = match op {
            BinaryOp::And if ty.is_bool() => Op::LogicalAnd,
            BinaryOp::Or if ty.is_bool() => Op::LogicalOr,
            BinaryOp::Xor if ty.is_bool() => Op::LogicalNotEqual,
            BinaryOp::Add => Op::IAdd,
            BinaryOp::Sub => Op::ISub,
            BinaryOp::Mul => Op::IMul,
            BinaryOp::UDiv => Op::UDiv,
            BinaryOp::SDiv => Op::SDiv,
            BinaryOp::URem => Op::UMod,
            BinaryOp::SRem => return self.signed_remainder(value),
            BinaryOp::And => Op::BitwiseAnd,
            BinaryOp::Or => Op::BitwiseOr,
            BinaryOp::Xor => Op::BitwiseXor,
            BinaryOp::Shl => Op::ShiftLeftLogical,
            BinaryOp::LShr => Op::ShiftRightLogical,
            BinaryOp::AShr => Op::ShiftRightArithmetic,
            BinaryOp::FAdd => Op::FAdd,
            BinaryOp::FSub => Op::FSub,
            BinaryOp::FMul => Op::FMul,
            BinaryOp::FDiv => Op::FDiv,
        };
        let id = self.simple(opcode, value);
        if op.is_float() && !flags.relaxed {
            push(
                &mut self.decorations,
                Op::Decorate,
                &[id, Word::Literal(Decoration::NoContraction as u32)],
            );
        }
        id
    }

    /// Vulkan leaves `OpSRem` undefined for negative operands.
    fn signed_remainder(&mut self, value: Value) -> Word {
        let (ty, args) = (self.function.ty(value), self.args(value));
        let quotient = self.result(Op::SDiv, ty, &args);
        let whole = self.result(Op::IMul, ty, &[quotient, args[1]]);
        self.result(Op::ISub, ty, &[args[0], whole])
    }

    pub(super) fn compare(&mut self, value: Value, op: CompareOp) -> Word {
        let args = self.function.args(value);
        let of_bools = self.function.ty(args[0]).is_bool();
        let opcode = match op {
            CompareOp::Eq if of_bools => Op::LogicalEqual,
            CompareOp::Ne if of_bools => Op::LogicalNotEqual,
            CompareOp::FNe if args[0] == args[1] => {
                let operand = self.id(args[0]);
                return self.result(Op::IsNan, self.function.ty(value), &[operand]);
            }
            CompareOp::Eq => Op::IEqual,
            CompareOp::Ne => Op::INotEqual,
            CompareOp::ULt => Op::ULessThan,
            CompareOp::ULe => Op::ULessThanEqual,
            CompareOp::SLt => Op::SLessThan,
            CompareOp::SLe => Op::SLessThanEqual,
            CompareOp::FEq => Op::FOrdEqual,
            CompareOp::FNe => Op::FUnordNotEqual,
            CompareOp::FLt => Op::FOrdLessThan,
            CompareOp::FLe => Op::FOrdLessThanEqual,
        };
        self.simple(opcode, value)
    }

    pub(super) fn select(&mut self, value: Value) -> Word {
        let (ty, mut args) = (self.function.ty(value), self.args(value));
        let condition = self.function.ty(self.function.args(value)[0]);
        if condition.lanes() != ty.lanes() && self.module.version < (Version { major: 1, minor: 4 })
        {
            let lanes = &[args[0]; 4][..ty.lanes().into()];
            args[0] = self.result(Op::CompositeConstruct, condition.with_lanes(ty.lanes()), lanes);
        }
        self.result(Op::Select, ty, &args)
    }

    pub(super) fn convert(&mut self, value: Value, op: ConvertOp) -> Word {
        let (ty, operand) = (self.function.ty(value), self.function.args(value)[0]);
        if self.function.ty(operand).is_bool() {
            let truth = if op == ConvertOp::SExt { ty.scalar().mask() } else { 1 };
            let [yes, no] = [truth, 0].map(|bits| self.module.constant(ty, bits).into());
            let condition = self.id(operand);
            return self.result(Op::Select, ty, &[condition, yes, no]);
        }
        let opcode = match op {
            ConvertOp::ZExt | ConvertOp::Trunc => Op::UConvert,
            ConvertOp::SExt => Op::SConvert,
            ConvertOp::SignedToFloat => Op::ConvertSToF,
            ConvertOp::UnsignedToFloat => Op::ConvertUToF,
            ConvertOp::FloatToSigned => Op::ConvertFToS,
            ConvertOp::FloatToUnsigned => Op::ConvertFToU,
            ConvertOp::FloatResize => Op::FConvert,
            ConvertOp::Bitcast => Op::Bitcast,
            ConvertOp::PtrToInt | ConvertOp::IntToPtr | ConvertOp::SpaceCast => {
                unreachable!("legalisation leaves no byte pointers")
            }
        };
        self.simple(opcode, value)
    }

    pub(super) fn math(&mut self, value: Value, op: MathOp) -> Word {
        let instruction = match op {
            MathOp::FNeg => return self.simple(Op::FNegate, value),
            MathOp::Dot => return self.simple(Op::Dot, value),
            MathOp::BitCount => return self.simple(Op::BitCount, value),
            MathOp::SMulHigh => return self.multiply_high(Op::SMulExtended, value),
            MathOp::UMulHigh => return self.multiply_high(Op::UMulExtended, value),
            MathOp::UnpackHalf => {
                let pair = self.extended(Glsl::UnpackHalf2x16, Type::F32.with_lanes(2), value);
                return self.result(Op::CompositeExtract, Type::F32, &[pair, Word::Literal(0)]);
            }
            MathOp::FAbs => Glsl::FAbs,
            MathOp::Floor => Glsl::Floor,
            MathOp::Ceil => Glsl::Ceil,
            MathOp::Trunc => Glsl::Trunc,
            MathOp::RoundEven => Glsl::RoundEven,
            MathOp::FMin => Glsl::NMin,
            MathOp::FMax => Glsl::NMax,
            MathOp::Fma => Glsl::Fma,
            MathOp::Sqrt => Glsl::Sqrt,
            MathOp::InverseSqrt => Glsl::InverseSqrt,
            MathOp::Sin => Glsl::Sin,
            MathOp::Cos => Glsl::Cos,
            MathOp::Tan => Glsl::Tan,
            MathOp::Asin => Glsl::Asin,
            MathOp::Acos => Glsl::Acos,
            MathOp::Atan => Glsl::Atan,
            MathOp::Atan2 => Glsl::Atan2,
            MathOp::Sinh => Glsl::Sinh,
            MathOp::Cosh => Glsl::Cosh,
            MathOp::Tanh => Glsl::Tanh,
            MathOp::Asinh => Glsl::Asinh,
            MathOp::Acosh => Glsl::Acosh,
            MathOp::Atanh => Glsl::Atanh,
            MathOp::Exp => Glsl::Exp,
            MathOp::Exp2 => Glsl::Exp2,
            MathOp::Log => Glsl::Log,
            MathOp::Log2 => Glsl::Log2,
            MathOp::Pow => Glsl::Pow,
            MathOp::SAbs => Glsl::SAbs,
            MathOp::SMin => Glsl::SMin,
            MathOp::SMax => Glsl::SMax,
            MathOp::UMin => Glsl::UMin,
            MathOp::UMax => Glsl::UMax,
            MathOp::HighestBit => Glsl::FindUMsb,
        };
        self.extended(instruction, self.function.ty(value), value)
    }

    fn extended(&mut self, instruction: Glsl, ty: Type, value: Value) -> Word {
        let mut operands =
            Words::from_slice(&[self.module.glsl().into(), Word::Literal(instruction as u32)]);
        operands.extend(self.args(value));
        self.result(Op::ExtInst, ty, &operands)
    }

    fn multiply_high(&mut self, op: Op, value: Value) -> Word {
        let (half, args) = (self.type_of(value), self.args(value));
        let halves = self.module.declare(Op::TypeStruct, &[ITSELF, half, half]);
        let product = self.typed(op, halves, &args);
        self.result(Op::CompositeExtract, self.function.ty(value), &[product, Word::Literal(1)])
    }

    pub(super) fn vector(&mut self, value: Value) -> Word {
        let ty = self.function.ty(value);
        match rearrangement(self.function, value) {
            Some(Rearrangement::Shuffle { sources, lanes }) => {
                let sources = sources.map(|source| self.id(source));
                let operands: Words =
                    sources.into_iter().chain(lanes.into_iter().map(Word::Literal)).collect();
                self.result(Op::VectorShuffle, ty, &operands)
            }
            Some(Rearrangement::Insert { into, lane }) => {
                let operands = [
                    self.id(self.function.args(value)[lane]),
                    self.id(into),
                    Word::Literal(lane as u32),
                ];
                self.result(Op::CompositeInsert, ty, &operands)
            }
            None => self.simple(Op::CompositeConstruct, value),
        }
    }
}

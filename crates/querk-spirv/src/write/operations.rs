//! Writes arithmetic, comparisons, conversions and vector operations.

use querk_ir::{
    BinaryOp, CompareOp, ConvertOp, Flags, Function, MathOp, Op as IrOp, Type, Value, index_of,
};
use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op};

use super::function::Writer;
use super::items::{ITSELF, ItemWord, ItemWords, push};
use crate::binary::Version;
use crate::control::{Emitter, tested};
use crate::opcodes;
use crate::vectors::Assembly;

/// Whether each value has a user that asks for its id.
pub(super) fn needed_values(
    function: &Function,
    assembly: fn(&Function, Value) -> Assembly,
) -> Vec<bool> {
    let mut needed = vec![false; function.size()];
    for (value, inst) in function.values() {
        let mut need = |used: &[Value]| used.iter().for_each(|&it| needed[index_of(it)] = true);
        match (inst.op, function.args(value)) {
            (IrOp::Vector, _) => need(&assembly(function, value).operands(function, value)),
            (IrOp::Construct(_), &[condition]) if function.ty(condition).is_bool() => {
                need(&[tested(function, condition).0]);
            }
            (_, args) => need(args),
        }
    }
    needed
}

impl Writer<'_, '_> {
    pub(super) fn simple(&mut self, op: Op, value: Value) -> ItemWord {
        let args = self.args(value);
        self.result(op, self.function.ty(value), &args)
    }

    pub(super) fn binary(&mut self, value: Value, op: BinaryOp, flags: Flags) -> ItemWord {
        let (ty, args) = (self.function.ty(value), self.function.args(value));
        if op == BinaryOp::Xor && self.function.constant(args[1]) == Some(ty.scalar().mask()) {
            let operand = self.id(args[0]);
            return self.result(
                if ty.is_bool() { Op::LogicalNot } else { Op::Not },
                ty,
                &[operand],
            );
        }
        let is_for_vulkan = !self.module.is_for_opencl();
        if op == BinaryOp::SRem && is_for_vulkan {
            return self.signed_remainder(value);
        }
        if op == BinaryOp::SDiv && is_for_vulkan {
            return self.signed_quotient(value);
        }
        let id = self.simple(opcodes::binary_opcode(op, ty.is_bool()), value);
        if op.is_float() && !flags.relaxed && is_for_vulkan {
            self.forbid_contraction(id);
        }
        id
    }

    fn forbid_contraction(&mut self, id: ItemWord) {
        let decoration = ItemWord::Literal(Decoration::NoContraction as u32);
        push(&mut self.decorations, Op::Decorate, &[id, decoration]);
    }

    /// Of the operands of `value`. Mesa would divide by a power of two with a slow multiplication.
    fn signed_quotient(&mut self, value: Value) -> ItemWord {
        let (ty, args) = (self.function.ty(value), self.args(value));
        let divisor = self.function.signed_constant(self.function.args(value)[1]);
        let Some(divisor) = divisor.filter(|&it| it > 1 && it.count_ones() == 1) else {
            return self.result(Op::SDiv, ty, &args);
        };
        let mut shift = |op, operand, by: u32| {
            let by = self.module.constant(ty, by.into()).into();
            self.result(op, ty, &[operand, by])
        };
        // A negative dividend gains the divisor less one, so that the last shift rounds toward zero.
        let (bits, places) = (ty.scalar().bits(), divisor.ilog2());
        let signs =
            if places == 1 { args[0] } else { shift(Op::ShiftRightArithmetic, args[0], bits - 1) };
        let gain = shift(Op::ShiftRightLogical, signs, bits - places);
        let raised = self.result(Op::IAdd, ty, &[args[0], gain]);
        let by = self.module.constant(ty, places.into()).into();
        self.result(Op::ShiftRightArithmetic, ty, &[raised, by])
    }

    /// Vulkan leaves `OpSRem` undefined for negative operands.
    fn signed_remainder(&mut self, value: Value) -> ItemWord {
        let (ty, args) = (self.function.ty(value), self.args(value));
        let quotient = self.signed_quotient(value);
        let whole = self.result(Op::IMul, ty, &[quotient, args[1]]);
        self.result(Op::ISub, ty, &[args[0], whole])
    }

    pub(super) fn compare(&mut self, value: Value, op: CompareOp) -> ItemWord {
        let args = self.function.args(value);
        if op == CompareOp::FNe && args[0] == args[1] {
            let operand = self.id(args[0]);
            return self.result(Op::IsNan, self.function.ty(value), &[operand]);
        }
        self.simple(opcodes::comparison_opcode(op, self.function.ty(args[0]).is_bool()), value)
    }

    pub(super) fn select(&mut self, value: Value) -> ItemWord {
        let (ty, mut args) = (self.function.ty(value), self.args(value));
        let condition = self.function.ty(self.function.args(value)[0]);
        if condition.lanes() != ty.lanes() && self.module.version < (Version { major: 1, minor: 4 })
        {
            let lanes = &[args[0]; 16][..ty.lanes().into()];
            args[0] = self.construct(condition.with_lanes(ty.lanes()), lanes);
        }
        self.result(Op::Select, ty, &args)
    }

    pub(super) fn convert(&mut self, value: Value, op: ConvertOp) -> ItemWord {
        let (ty, operand) = (self.function.ty(value), self.function.args(value)[0]);
        if self.function.ty(operand).is_bool() {
            let truth = if op == ConvertOp::SExt { ty.scalar().mask() } else { 1 };
            let [yes, no] = [truth, 0].map(|bits| self.module.constant(ty, bits).into());
            let condition = self.id(operand);
            return self.result(Op::Select, ty, &[condition, yes, no]);
        }
        self.simple(opcodes::conversion_opcode(op), value)
    }

    pub(super) fn math(&mut self, value: Value, op: MathOp) -> ItemWord {
        let instruction = match op {
            _ if let Some(opcode) = opcodes::math_opcode(op) => return self.simple(opcode, value),
            MathOp::Fma
                if self.module.fused_fma.contains(self.function.ty(value).scalar().bits()) =>
            {
                self.module.require(Capability::FMAKHR);
                return self.simple(Op::FmaKHR, value);
            }
            MathOp::SMulHigh => return self.multiply_high(Op::SMulExtended, value),
            MathOp::UMulHigh => return self.multiply_high(Op::UMulExtended, value),
            MathOp::UnpackHalf => {
                let pair = self.extended(Glsl::UnpackHalf2x16, Type::F32.with_lanes(2), value);
                return self.result(Op::CompositeExtract, Type::F32, &[pair, ItemWord::Literal(0)]);
            }
            _ => opcodes::glsl_instruction(op).expect("the rest are in the table"),
        };
        let id = self.extended(instruction, self.function.ty(value), value);
        // A driver could otherwise split it, and reorder the parts with those of another.
        if op == MathOp::Fma {
            self.forbid_contraction(id);
        }
        id
    }

    fn extended(&mut self, instruction: Glsl, ty: Type, value: Value) -> ItemWord {
        let args = self.args(value);
        self.call_extended(instruction as u32, ty, &args)
    }

    pub(super) fn call_extended(&mut self, number: u32, ty: Type, args: &[ItemWord]) -> ItemWord {
        let set = self.module.instruction_set().into();
        let mut operands = ItemWords::from_slice(&[set, ItemWord::Literal(number)]);
        operands.extend_from_slice(args);
        self.result(Op::ExtInst, ty, &operands)
    }

    fn multiply_high(&mut self, op: Op, value: Value) -> ItemWord {
        let (half, args) = (self.type_of(value), self.args(value));
        let halves = self.module.declare(Op::TypeStruct, &[ITSELF, half, half]);
        let product = self.typed(op, halves, &args);
        self.result(Op::CompositeExtract, self.function.ty(value), &[product, ItemWord::Literal(1)])
    }

    pub(super) fn vector(&mut self, value: Value) -> ItemWord {
        let assembly = (self.assembly)(self.function, value);
        let mut operands: ItemWords =
            assembly.operands(self.function, value).iter().map(|&it| self.id(it)).collect();
        if let Assembly::Construct(_) = assembly {
            return self.construct(self.function.ty(value), &operands);
        }
        let (op, literals) = assembly.opcode_and_literals();
        operands.extend(literals.into_iter().map(ItemWord::Literal));
        self.result(op, self.function.ty(value), &operands)
    }

    /// For OpenCL the parts are scalars, and missing ones are zero. Its older drivers take only
    /// constants in `OpCompositeConstruct`.
    pub(super) fn construct(&mut self, ty: Type, parts: &[ItemWord]) -> ItemWord {
        if !self.module.is_for_opencl() {
            return self.result(Op::CompositeConstruct, ty, parts);
        }
        let zero = self.module.constant(ty, 0).into();
        (0..).zip(parts).fold(zero, |vector, (lane, &part)| {
            self.result(Op::CompositeInsert, ty, &[part, vector, ItemWord::Literal(lane)])
        })
    }
}

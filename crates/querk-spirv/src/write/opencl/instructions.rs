//! Writes the instructions that OpenCL spells otherwise than Vulkan, or that Vulkan lacks.

use querk_ir::{
    CompareOp, ConvertOp, ImageOp, MathOp, Op as IrOp, SubGroupOp, Type, Value, Vote, WorkItem,
};
use spirv::{BuiltIn, Capability, Op, OpenclStd100Op as Cl, Scope, StorageClass};

use crate::control::Emitter;
use crate::opcodes;
use crate::write::function::Writer;
use crate::write::items::{ITSELF, ItemWord};

impl Writer<'_, '_> {
    /// Returns false, and writes nothing, for an instruction that both flavours share.
    pub(in crate::write) fn opencl_instruction(&mut self, value: Value) -> bool {
        match self.function.op(value) {
            IrOp::Store(access) => self.store_bytes(value, access),
            IrOp::Copy { size, access } => {
                let args = self.args(value);
                self.copy_bytes(args[0], args[1], size, access);
            }
            IrOp::Zero { size, access } => {
                let (args, zeros) = (self.args(value), self.zeros(size, access));
                self.copy_bytes(args[0], zeros, size, access);
            }
            IrOp::Image(ImageOp::Write(_)) => self.write_texel(value),
            _ => {
                let Some(id) = self.opencl_value(value) else { return false };
                self.bind(value, id);
            }
        }
        true
    }

    fn opencl_value(&mut self, value: Value) -> Option<ItemWord> {
        let function = self.function;
        let (ty, args) = (function.ty(value), function.args(value));
        Some(match function.op(value) {
            IrOp::Alloca { size, align } => self.alloca(size, align),
            IrOp::Load(access) => self.load_bytes(value, access),
            IrOp::PtrAdd { stride, .. } => self.move_pointer(value, stride),
            IrOp::PtrDiff => {
                let addresses = [0, 1].map(|at| self.address_of(args[at]));
                let distance = self.result(Op::ISub, self.size_type(), &addresses);
                self.resize_signed(distance, self.size_type(), ty)
            }
            IrOp::IsIn(space) => self.is_in(args[0], space),
            IrOp::Compare(op) if function.ty(args[0]).is_handle() => {
                let addresses = [0, 1].map(|at| self.address_of(args[at]));
                self.result(opcodes::comparison_opcode(op, false), ty, &addresses)
            }
            // `OpIsNan` would be a call of the driver's library.
            IrOp::Compare(CompareOp::FNe) => self.simple(Op::FUnordNotEqual, value),
            IrOp::Select if matches!(ty, Type::Image(_) | Type::Sampler) => {
                let operands =
                    [self.id(args[0]), self.address_of(args[1]), self.address_of(args[2])];
                let chosen = self.result(Op::Select, self.size_type(), &operands);
                self.handle_at(chosen, ty)
            }
            IrOp::Convert(ConvertOp::PtrToInt) => self.address_of(args[0]),
            IrOp::Convert(ConvertOp::IntToPtr) => {
                let address = self.id(args[0]);
                self.handle_at(address, ty)
            }
            IrOp::Convert(ConvertOp::SpaceCast) => {
                let pointer = self.id(args[0]);
                self.cast_space(pointer, function.ty(args[0]), ty)
            }
            IrOp::Math(MathOp::HighestBit) => {
                let zeros = self.standard(Cl::clz as u32, value);
                let last = self.module.constant(ty, 31).into();
                self.result(Op::ISub, ty, &[last, zeros])
            }
            IrOp::Math(MathOp::UnpackHalf) => self.unpack_half(args[0]),
            IrOp::Math(op)
                if ty.lane() == Type::F32
                    && let Some(native) = opcodes::opencl_native(op) =>
            {
                self.standard(native as u32, value)
            }
            IrOp::Math(op) => self.standard(opcodes::opencl_instruction(op)? as u32, value),
            IrOp::Opaque(number, _) => self.standard(number, value),
            IrOp::SubGroup(SubGroupOp::Vote(vote @ (Vote::All | Vote::Any))) => {
                self.vote_by_ballot(args[0], vote == Vote::All)
            }
            IrOp::WorkItem(fact) => self.built_in(fact),
            IrOp::Image(op) => self.ask_image(value, op),
            _ => return None,
        })
    }

    /// An instruction of `OpenCL.std`, with the operands and the type of `value`.
    fn standard(&mut self, number: u32, value: Value) -> ItemWord {
        let args = self.args(value);
        self.call_extended(number, self.function.ty(value), &args)
    }

    /// More devices have ballots than non-uniform votes. All agree if none is against.
    fn vote_by_ballot(&mut self, predicate: Value, must_all_agree: bool) -> ItemWord {
        self.module.require(Capability::GroupNonUniform);
        self.module.require(Capability::GroupNonUniformBallot);
        let negated = |this: &mut Self, truth: ItemWord| match must_all_agree {
            true => this.result(Op::LogicalNot, Type::BOOL, &[truth]),
            false => truth,
        };
        let predicate = self.id(predicate);
        let operands = [self.module.word(Scope::Subgroup as u32), negated(self, predicate)];
        let mask = self.result(Op::GroupNonUniformBallot, Type::I32.with_lanes(4), &operands);
        let [first, rest @ ..] = [0, 1, 2, 3].map(|lane| {
            self.result(Op::CompositeExtract, Type::I32, &[mask, ItemWord::Literal(lane)])
        });
        let bits = rest
            .into_iter()
            .fold(first, |bits, word| self.result(Op::BitwiseOr, Type::I32, &[bits, word]));
        let is_any = self.is_nonzero(bits, Type::I32);
        negated(self, is_any)
    }

    /// Every device can load a half, even if it cannot compute with one.
    fn unpack_half(&mut self, word: Value) -> ItemWord {
        self.module.require(Capability::Float16Buffer);
        let half = self.module.declare(Op::TypeFloat, &[ITSELF, ItemWord::Literal(16)]);
        let (word, short) = (self.id(word), self.module.ty(Type::I16));
        let (bits, variable) =
            (self.typed(Op::UConvert, short, &[word]), self.private_variable(short));
        self.effect(Op::Store, &[variable, bits]);
        let pointer_type = self.module.pointer(StorageClass::Function, half);
        let pointer = self.typed(Op::Bitcast, pointer_type, &[variable]);
        let offset = self.module.constant(self.size_type(), 0).into();
        self.call_extended(Cl::vload_half as u32, Type::F32, &[offset, pointer])
    }

    fn built_in(&mut self, fact: WorkItem) -> ItemWord {
        let built_in = match fact {
            WorkItem::GlobalId => BuiltIn::GlobalInvocationId,
            WorkItem::LocalId => BuiltIn::LocalInvocationId,
            WorkItem::GroupId => BuiltIn::WorkgroupId,
            WorkItem::GlobalSize => BuiltIn::GlobalSize,
            WorkItem::LocalSize => BuiltIn::WorkgroupSize,
            WorkItem::EnqueuedLocalSize => BuiltIn::EnqueuedWorkgroupSize,
            WorkItem::GroupCount => BuiltIn::NumWorkgroups,
            WorkItem::GlobalOffset => BuiltIn::GlobalOffset,
            WorkItem::WorkDim => BuiltIn::WorkDim,
            WorkItem::SubGroupId => BuiltIn::SubgroupId,
            WorkItem::SubGroupLocalId => BuiltIn::SubgroupLocalInvocationId,
            WorkItem::SubGroupCount => BuiltIn::NumSubgroups,
            WorkItem::MaxSubGroupSize => BuiltIn::SubgroupMaxSize,
            WorkItem::EqualMask
            | WorkItem::GreaterEqualMask
            | WorkItem::GreaterMask
            | WorkItem::LessEqualMask
            | WorkItem::LessMask => {
                self.module.require(Capability::GroupNonUniform);
                return self.work_item(fact);
            }
        };
        let ty = Type::I32.with_lanes(fact.lanes());
        let declared = if fact.lanes() == 3 { self.size_type().with_lanes(3) } else { ty };
        let input = self.module.input(built_in, declared).into();
        let loaded = self.result(Op::Load, declared, &[input]);
        if declared == ty { loaded } else { self.result(Op::UConvert, ty, &[loaded]) }
    }
}

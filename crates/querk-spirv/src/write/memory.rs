//! Writes accesses to variables, atomics, barriers and the built-in inputs.

use querk_ir::{Access, AtomicOp, Fences, Space, SymbolId, Type, Value, WorkItem};
use spirv::{BuiltIn, Capability, MemoryAccess, MemorySemantics, Op, Scope, StorageClass};

use super::function::Writer;
use super::items::{ItemWord, ItemWords, push};
use super::variables::{DeclaredVariable, ElementRoute, ROW_LENGTH};
use crate::control::Emitter;

impl Writer<'_, '_> {
    fn semantics(&self, fences: Fences) -> MemorySemantics {
        let global = match self.module.is_for_opencl() {
            true => MemorySemantics::CROSS_WORKGROUP_MEMORY,
            false => MemorySemantics::UNIFORM_MEMORY,
        };
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, fences.local);
        semantics.set(global, fences.global);
        semantics.set(MemorySemantics::IMAGE_MEMORY, fences.image);
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, !semantics.is_empty());
        semantics
    }

    pub(super) fn element(&mut self, value: Value, name: SymbolId) -> ItemWord {
        let DeclaredVariable { variable, ty, path } =
            self.module.variable(self.function.symbol(name));
        let index = self.id(self.function.args(value)[0]);
        let chain = match path {
            ElementRoute::Direct => ItemWords::from_slice(&[variable.into(), index]),
            ElementRoute::InBlock => {
                ItemWords::from_slice(&[variable.into(), self.module.word(0), index])
            }
            ElementRoute::InRows | ElementRoute::InQuads => {
                let row_length = if path == ElementRoute::InRows { ROW_LENGTH } else { 4 };
                let operands = [index, self.module.word(row_length)];
                let [row, column] =
                    [Op::UDiv, Op::UMod].map(|op| self.result(op, Type::I32, &operands));
                let member = (path == ElementRoute::InQuads).then(|| self.module.word(0));
                [variable.into()].into_iter().chain(member).chain([row, column]).collect()
            }
            ElementRoute::Physical => ItemWords::from_slice(&[
                self.typed(Op::ConvertUToPtr, variable, &[index]),
                self.module.word(0),
            ]),
            ElementRoute::InFunction => {
                ItemWords::from_slice(&[self.local_variable(name, variable.into()), index])
            }
        };
        self.typed(Op::AccessChain, ty, &chain)
    }

    /// The only opaque instruction of a shader. Its operand is an element of the buffer.
    pub(super) fn buffer_length(&mut self, value: Value) -> ItemWord {
        let querk_ir::Op::Element(name) = self.function.op(self.function.args(value)[0]) else {
            unreachable!("memory is reached through elements");
        };
        let buffer = self.module.variable(self.function.symbol(name)).variable;
        self.result(Op::ArrayLength, Type::I32, &[buffer.into(), ItemWord::Literal(0)])
    }

    fn local_variable(&mut self, name: SymbolId, ty: ItemWord) -> ItemWord {
        if let Some(&known) = self.local_variables.get(&name) {
            return known;
        }
        let id = self.fresh();
        push(
            &mut self.prologue,
            Op::Variable,
            &[ty, id, ItemWord::Literal(StorageClass::Function as u32)],
        );
        self.local_variables.insert(name, id);
        id
    }

    /// The operands of a load or store, with those that describe the access.
    fn access_operands(&mut self, value: Value, access: Access) -> ItemWords {
        let pointer = self.function.args(value)[0];
        // Only physical memory is indexed by 64-bit addresses.
        let is_physical = self.function.ty(self.function.args(pointer)[0]) == Type::I64;
        let mut mask = MemoryAccess::NONE;
        mask.set(MemoryAccess::VOLATILE, access.volatile);
        mask.set(MemoryAccess::ALIGNED, is_physical);
        let mut operands = self.args(value);
        operands.extend((!mask.is_empty()).then_some(ItemWord::Literal(mask.bits())));
        operands.extend(is_physical.then_some(ItemWord::Literal(access.align.into())));
        operands
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> ItemWord {
        let operands = self.access_operands(value, access);
        self.result(Op::Load, self.function.ty(value), &operands)
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let operands = self.access_operands(value, access);
        self.effect(Op::Store, &operands);
    }

    pub(super) fn atomic(&mut self, value: Value, op: AtomicOp) -> ItemWord {
        let ty = self.function.ty(value);
        if ty == Type::I64 {
            self.module.require(Capability::Int64Atomics);
        }
        let opcode = match op {
            AtomicOp::Add => Op::AtomicIAdd,
            AtomicOp::Sub => Op::AtomicISub,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::SMin => Op::AtomicSMin,
            AtomicOp::SMax => Op::AtomicSMax,
            AtomicOp::UMin => Op::AtomicUMin,
            AtomicOp::UMax => Op::AtomicUMax,
            AtomicOp::FAdd => {
                self.module.require(match ty {
                    Type::F64 => Capability::AtomicFloat64AddEXT,
                    _ => Capability::AtomicFloat32AddEXT,
                });
                Op::AtomicFAddEXT
            }
            AtomicOp::Exchange => Op::AtomicExchange,
            AtomicOp::CompareExchange => Op::AtomicCompareExchange,
            AtomicOp::Load => Op::AtomicLoad,
        };
        let is_local = self.function.ty(self.function.args(value)[0]).space() == Some(Space::Local);
        let scope =
            self.module.word(if is_local { Scope::Workgroup } else { Scope::Device } as u32);
        let relaxed = self.module.word(MemorySemantics::empty().bits());
        let mut operands = self.args(value);
        if self.module.is_for_opencl() {
            operands[0] = self.typed_pointer(self.function.args(value)[0], ty);
        }
        operands.insert_from_slice(1, &[scope, relaxed]);
        if op == AtomicOp::CompareExchange {
            operands.insert(2, relaxed);
        }
        self.result(opcode, ty, &operands)
    }

    pub(super) fn barrier(&mut self, group: Scope, fences: Fences) {
        if group == Scope::Subgroup && !self.module.is_for_opencl() {
            self.module.require(Capability::GroupNonUniform);
        }
        let memory = if fences.device { Scope::Device } else { Scope::Workgroup };
        let operands = [group as u32, memory as u32, self.semantics(fences).bits()];
        let operands = operands.map(|it| self.module.word(it));
        self.effect(Op::ControlBarrier, &operands);
    }

    pub(super) fn fence(&mut self, fences: Fences) {
        // Vulkan forbids a memory barrier that orders nothing.
        if !fences.is_empty() {
            let scope = if fences.device { Scope::Device } else { Scope::Workgroup };
            let operands =
                [scope as u32, self.semantics(fences).bits()].map(|it| self.module.word(it));
            self.effect(Op::MemoryBarrier, &operands);
        }
    }

    pub(super) fn work_item(&mut self, fact: WorkItem) -> ItemWord {
        let built_in = match fact {
            WorkItem::GlobalId => BuiltIn::GlobalInvocationId,
            WorkItem::LocalId => BuiltIn::LocalInvocationId,
            WorkItem::GroupId => BuiltIn::WorkgroupId,
            WorkItem::GroupCount => BuiltIn::NumWorkgroups,
            WorkItem::SubGroupId => BuiltIn::SubgroupId,
            WorkItem::SubGroupLocalId => BuiltIn::SubgroupLocalInvocationId,
            WorkItem::SubGroupCount => BuiltIn::NumSubgroups,
            WorkItem::MaxSubGroupSize => BuiltIn::SubgroupSize,
            WorkItem::EqualMask => BuiltIn::SubgroupEqMask,
            WorkItem::GreaterEqualMask => BuiltIn::SubgroupGeMask,
            WorkItem::GreaterMask => BuiltIn::SubgroupGtMask,
            WorkItem::LessEqualMask => BuiltIn::SubgroupLeMask,
            WorkItem::LessMask => BuiltIn::SubgroupLtMask,
            WorkItem::LocalSize => return self.module.items.workgroup_size().into(),
            WorkItem::WorkDim => return self.module.work_dim().into(),
            WorkItem::GlobalOffset => return self.module.global_offset().into(),
            WorkItem::GlobalSize | WorkItem::EnqueuedLocalSize => {
                unreachable!("legalisation computes {fact:?}")
            }
        };
        // The single numbers here are about the sub-group, and the fours are its masks.
        match fact.lanes() {
            1 => self.module.require(Capability::GroupNonUniform),
            4 => self.module.require(Capability::GroupNonUniformBallot),
            _ => {}
        }
        let ty = Type::I32.with_lanes(fact.lanes());
        let input = self.module.input(built_in, ty).into();
        self.result(Op::Load, ty, &[input])
    }
}

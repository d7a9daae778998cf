//! Look-ups in the SPIR-V grammar.

use std::sync::LazyLock;

use querk_interface::reflection::IMPORT_PREFIX;
use rspirv::dr::Operand;
use rspirv::grammar::{
    self, ExtInstOp, Instruction, InstructionTable, LogicalOperand, OperandKind,
};
use rustc_hash::FxHashMap;

pub(crate) fn core_instruction(opcode: u32) -> Option<&'static Instruction<'static>> {
    // The table's own look-up scans all of it.
    static BY_OPCODE: LazyLock<FxHashMap<u32, &Instruction>> = LazyLock::new(|| {
        grammar::INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode as u32, entry)).collect()
    });
    BY_OPCODE.get(&opcode).copied()
}

pub(crate) fn instruction_set(import: &str) -> Option<&'static InstructionTable<ExtInstOp>> {
    if import.starts_with(IMPORT_PREFIX) {
        return Some(&grammar::NONSEMANTIC_CLSPVREFLECTION_INSTRUCTION_TABLE);
    }
    grammar::ext_inst_table(import)
}

/// The named value or set of flags that `word` stands for, if we know it.
pub(crate) fn enumerant(kind: OperandKind, word: u32) -> Option<Operand> {
    flags(kind, word).or_else(|| value(kind, word))
}

/// As [`enumerant`], with a set of flags taken apart in the order of its bits.
pub(crate) fn enumerants(kind: OperandKind, word: u32) -> Vec<Operand> {
    if let Some(value) = value(kind, word) {
        return vec![value];
    }
    let bits = (0..u32::BITS).map(|bit| word & (1 << bit)).filter(|&flag| flag != 0);
    bits.filter_map(|flag| flags(kind, flag)).collect()
}

/// The operands that follow an enumerant.
pub(crate) fn parameters(kind: OperandKind, word: u32) -> Vec<LogicalOperand> {
    enumerants(kind, word).iter().flat_map(Operand::additional_operands).collect()
}

/// Relies on an operand kind, its type and its `Operand` variant having one name.
macro_rules! decode {
    ($kind:expr, $constructor:ident($word:expr), [$($name:ident),* $(,)?]) => {
        match $kind {
            $(OperandKind::$name => spirv::$name::$constructor($word).map(Operand::$name),)*
            _ => None,
        }
    };
}

#[rustfmt::skip]
fn flags(kind: OperandKind, word: u32) -> Option<Operand> {
    decode!(kind, from_bits(word), [
        CooperativeMatrixOperands, CooperativeMatrixReduce, FPFastMathMode, FunctionControl,
        ImageOperands, KernelProfilingInfo, LoopControl, MemoryAccess, MemorySemantics,
        SelectionControl,
    ])
}

#[rustfmt::skip]
fn value(kind: OperandKind, word: u32) -> Option<Operand> {
    decode!(kind, from_u32(word), [
        AccessQualifier, AddressingModel, BuiltIn, Capability, Decoration, Dim, ExecutionMode,
        ExecutionModel, FPEncoding, FPRoundingMode, FunctionParameterAttribute, GroupOperation,
        ImageChannelDataType, ImageChannelOrder, ImageFormat, LinkageType, MemoryModel,
        PackedVectorFormat, SamplerAddressingMode, SamplerFilterMode, Scope, SourceLanguage,
        StorageClass,
    ])
}

//! Holds the tables against what the grammar says of every instruction.

use querk_ir::Purity;
use rspirv::grammar::{self, Instruction, OperandKind, reflect};
use spirv::{Capability, Op};

use super::{of_extended, of_opcode, stops};
use crate::module::InstructionSet;

fn core() -> impl Iterator<Item = &'static Instruction<'static>> {
    grammar::INSTRUCTION_TABLE.iter()
}

fn has(entry: &Instruction<'_>, kind: OperandKind) -> bool {
    entry.operands.iter().any(|operand| operand.kind == kind)
}

fn is_named(entry: &Instruction<'_>, words: &str) -> bool {
    words.split_whitespace().any(|word| entry.opname.contains(word))
}

#[test]
fn an_instruction_that_is_run_for_more_than_its_result_has_an_effect() {
    let acts = "Atomic Barrier Store Write Copy Load Emit Demote Helper Trace RayQuery HitObject \
        Report Execute Enqueue Pipe Event Clock Allocate Call Asm Interlock Variable PerElement";
    let mut count = 0;
    for entry in core().filter(|it| !matches!(it.opcode, Op::CopyObject | Op::CopyLogical)) {
        let orders_memory = [OperandKind::IdMemorySemantics, OperandKind::MemoryAccess];
        if !has(entry, OperandKind::IdResultType)
            || orders_memory.into_iter().any(|kind| has(entry, kind))
            || is_named(entry, acts)
        {
            assert_eq!(of_opcode(entry.opcode), Purity::Effect, "Op{}", entry.opname);
            count += 1;
        }
    }
    assert!(count > 300, "only {count} instructions were looked at");
}

#[test]
fn an_instruction_that_sees_other_invocations_or_writable_images_is_never_merged() {
    for entry in core() {
        if has(entry, OperandKind::IdScope)
            || entry.capabilities.contains(&Capability::DerivativeControl)
            || is_named(entry, "Group Subgroup ImplicitLod QueryLod DPd Fwidth Read MulAdd")
        {
            assert!(of_opcode(entry.opcode) >= Purity::Varying, "Op{}", entry.opname);
        }
    }
}

#[test]
fn an_instruction_that_can_be_undefined_is_never_speculated() {
    let partial = "UDiv SDiv UMod SMod SRem Dynamic AccessChain Image ArrayLength";
    for entry in core().filter(|entry| is_named(entry, partial)) {
        assert!(of_opcode(entry.opcode) >= Purity::Pure, "Op{}", entry.opname);
    }
}

#[test]
fn the_instructions_that_stop_are_the_grammars() {
    for entry in core() {
        let expected = reflect::is_return_or_abort(entry.opcode);
        assert_eq!(stops(entry.opcode), expected, "Op{}", entry.opname);
    }
}

#[test]
fn the_extended_instructions_that_are_not_pure_are_those_with_pointers() {
    let impure = |set, import| {
        let entries = crate::grammar::instruction_set(import).unwrap().iter();
        let impure = entries.filter(|it| of_extended(set, it.opcode.into()) != Purity::Cheap);
        impure.map(|entry| entry.opname).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        impure(InstructionSet::Glsl, "GLSL.std.450"),
        "Modf Frexp InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset"
    );
    assert_eq!(
        impure(InstructionSet::OpenCl, "OpenCL.std"),
        "fract frexp lgamma_r modf remquo sincos vloadn vstoren vload_half vload_halfn \
         vstore_half vstore_half_r vstore_halfn vstore_halfn_r vloada_halfn vstorea_halfn \
         vstorea_halfn_r printf prefetch"
    );
    for set in [InstructionSet::Glsl, InstructionSet::OpenCl] {
        assert_eq!(of_extended(set, 5_000), Purity::Effect);
    }
    assert!((0..300).all(|number| of_extended(InstructionSet::Other, number) == Purity::Effect));
}

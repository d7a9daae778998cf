//! Walks an instruction's operands by the grammar, to find which of them are ids.

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use spirv::{GlslStd450Op, Op};

use super::{DebugInfo, DecodedInstruction, Id, InputModule, InstructionSet};
use crate::binary::{Error, Instruction, Operands};
use crate::grammar;

pub(super) fn decode<'a>(
    module: &mut InputModule<'a>,
    raw: Instruction<'a>,
) -> Result<DecodedInstruction<'a>, Error> {
    let first_id = module.id_positions.len();
    let entry = grammar::core_instruction(raw.opcode.into());
    let mut expected = entry.map_or(&[][..], |entry| entry.operands);
    let mut reader = raw.reader();
    let mut leading = |kind| match expected.split_first() {
        Some((first, rest)) if first.kind == kind => {
            expected = rest;
            checked(reader.word()?, module, &raw)
        }
        _ => Ok(0),
    };
    let (result_type, result) =
        (leading(OperandKind::IdResultType)?, leading(OperandKind::IdResult)?);
    let operands = reader.rest();
    let mut walk = OperandWalk { module, raw, operands, reader, has_met_unknown: entry.is_none() };
    walk.all(expected)?;
    // Words that are left over are no fault: later versions add optional operands to old opcodes.
    let is_understood = !walk.has_met_unknown && walk.reader.is_empty();
    if !is_understood {
        module.id_positions.truncate(first_id);
        module.id_positions.extend(0..operands.len() as u16);
    }
    let ids = first_id as u32..module.id_positions.len() as u32;
    let op = entry.map_or(Op::Nop, |entry| entry.opcode);
    Ok(DecodedInstruction { raw, op, result_type, result, operands, is_understood, ids })
}

fn checked(id: Id, module: &InputModule<'_>, raw: &Instruction<'_>) -> Result<Id, Error> {
    match (1..module.header.bound).contains(&id) {
        true => Ok(id),
        false => Err(raw.error(format!("id {id} is outside the module's bound"))),
    }
}

struct OperandWalk<'m, 'a> {
    module: &'m mut InputModule<'a>,
    raw: Instruction<'a>,
    operands: &'a [u32],
    reader: Operands<'a>,
    /// It has met something newer than our grammar, so the layout of the rest is unknown.
    has_met_unknown: bool,
}

impl OperandWalk<'_, '_> {
    fn all(&mut self, expected: &[LogicalOperand]) -> Result<(), Error> {
        for operand in expected {
            let (is_required, most) = match operand.quantifier {
                OperandQuantifier::One => (true, 1),
                OperandQuantifier::ZeroOrOne => (false, 1),
                OperandQuantifier::ZeroOrMore => (false, usize::MAX),
            };
            for _ in 0..most {
                if self.has_met_unknown || !is_required && self.reader.is_empty() {
                    break;
                }
                self.one(operand.kind)?;
            }
        }
        Ok(())
    }

    fn id(&mut self) -> Result<(), Error> {
        let position = self.operands.len() - self.reader.rest().len();
        checked(self.reader.word()?, self.module, &self.raw)?;
        self.module.id_positions.push(position as u16);
        Ok(())
    }

    fn note(&mut self, kind: OperandKind, word: u32) {
        if self.module.debug_info == DebugInfo::Verbatim {
            self.module.enumerants.push((kind, word));
        }
    }

    fn one(&mut self, kind: OperandKind) -> Result<(), Error> {
        match kind {
            OperandKind::IdRef | OperandKind::IdMemorySemantics => self.id(),
            OperandKind::IdScope => {
                self.note(kind, self.reader.clone().word()?);
                self.id()
            }
            OperandKind::LiteralInteger | OperandKind::LiteralFloat => self.reader.word().map(drop),
            OperandKind::LiteralString => self.reader.string_words().map(drop),
            OperandKind::LiteralContextDependentNumber => {
                (0..self.reader.rest().len().max(1)).try_for_each(|_| self.reader.word().map(drop))
            }
            OperandKind::PairLiteralIntegerIdRef => {
                for _ in 0..self.module.case_words(self.operands[0]) {
                    self.reader.word()?;
                }
                self.id()
            }
            OperandKind::PairIdRefLiteralInteger => {
                self.id().and_then(|()| self.reader.word().map(drop))
            }
            OperandKind::PairIdRefIdRef => self.id().and_then(|()| self.id()),
            OperandKind::LiteralExtInstInteger => self.extended_instruction(),
            OperandKind::LiteralSpecConstantOpInteger => {
                let entry = grammar::core_instruction(self.reader.word()?);
                let entry = entry.filter(|entry| entry.opcode != Op::SpecConstantOp);
                self.has_met_unknown |= entry.is_none();
                self.all(entry.and_then(|entry| entry.operands.get(2..)).unwrap_or_default())
            }
            // The grammar's table leaves out the id that follows each of these flags.
            OperandKind::TensorAddressingOperands => {
                (0..self.reader.word()?.count_ones()).try_for_each(|_| self.id())
            }
            // A new one of these has no operands, and changes the meaning of no instruction.
            OperandKind::Capability
            | OperandKind::SourceLanguage
            | OperandKind::Debuginfo(_)
            | OperandKind::OpenclDebuginfo100(_) => self.reader.word().map(drop),
            _ => {
                let word = self.reader.word()?;
                self.note(kind, word);
                self.has_met_unknown |= grammar::enumerant(kind, word).is_none();
                self.all(&grammar::parameters(kind, word))
            }
        }
    }

    fn extended_instruction(&mut self) -> Result<(), Error> {
        let number = self.reader.word()?;
        match self.module.sets.get(&self.operands[0]) {
            Some(InstructionSet::OpenCl) => self.listed_in("OpenCL.std", number),
            Some(&InstructionSet::KernelDebug(set)) => self.listed_in(set, number),
            Some(InstructionSet::Glsl) => {
                self.has_met_unknown |= GlslStd450Op::from_u32(number).is_none();
                Ok(())
            }
            Some(InstructionSet::Other | InstructionSet::ShaderDebug) => Ok(()),
            Some(InstructionSet::Unknown) => {
                self.has_met_unknown = true;
                Ok(())
            }
            None => Err(self.raw.error("the instruction set was not imported")),
        }
    }

    fn listed_in(&mut self, set: &str, number: u32) -> Result<(), Error> {
        let entry = grammar::instruction_set(set).and_then(|table| table.lookup_opcode(number));
        self.has_met_unknown |= entry.is_none();
        self.all(entry.map_or(&[], |entry| entry.operands))
    }
}

impl InputModule<'_> {
    /// The number of words in each case of a switch on `selector`.
    pub(crate) fn case_words(&self, selector: Id) -> usize {
        let ty = self.definition(selector).and_then(|it| self.definition(it.result_type));
        if ty.is_some_and(|ty| ty.operands.first() == Some(&64)) { 2 } else { 1 }
    }
}

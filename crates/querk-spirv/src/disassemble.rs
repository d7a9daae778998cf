//! A module as text that `spirv-as` accepts, in the style of `spirv-dis`.

mod names;
mod number;

use rspirv::binary::Disassemble as _;
use rspirv::grammar::{
    ExtInstOp, InstructionTable, LogicalOperand, OperandKind, OperandQuantifier,
};
use rustc_hash::FxHashMap;
use spirv::Op;

use crate::binary::{self, Error, Header, Instruction, Operands};
use crate::grammar;
use names::IdNames;
use number::NumberType;

/// The column in which opcodes start.
const OPCODE_COLUMN: usize = 15;

/// A module's text, and where each instruction is in it.
#[derive(Debug, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    /// For each instruction, its offset in words and that of its line in bytes.
    pub starts: Vec<(usize, usize)>,
}

pub fn disassemble(words: &[u32]) -> Result<String, Error> {
    listing(words).map(|listing| listing.text)
}

pub fn listing(words: &[u32]) -> Result<Listing, Error> {
    let Header { version, generator, bound, schema } = Header::parse(words)?;
    let instructions = binary::instructions(words)?.collect::<Result<Vec<_>, _>>()?;
    let mut printer = Disassembler {
        names: IdNames::new(&instructions)?,
        number_types: FxHashMap::default(),
        instruction_sets: FxHashMap::default(),
    };
    let mut text = format!(
        "; SPIR-V\n; Version: {version}\n; Generator: {generator:#010x}\n; Bound: {bound}\n\
         ; Schema: {schema}\n"
    );
    let mut starts = Vec::with_capacity(instructions.len());
    for instruction in &instructions {
        starts.push((instruction.offset, text.len()));
        text += &printer.line(instruction)?;
    }
    Ok(Listing { text, starts })
}

struct Disassembler {
    names: IdNames,
    /// For the ids of integer and float types, and of the values that have them.
    number_types: FxHashMap<u32, NumberType>,
    instruction_sets: FxHashMap<u32, &'static InstructionTable<ExtInstOp>>,
}

/// One instruction, part of the way through printing.
struct AssemblyLine<'a> {
    instruction: &'a Instruction<'a>,
    operands: Operands<'a>,
    result_type: Option<u32>,
    result: Option<u32>,
    pieces: Vec<String>,
}

impl Disassembler {
    fn line(&mut self, instruction: &Instruction) -> Result<String, Error> {
        let Some(entry) = grammar::core_instruction(instruction.opcode.into()) else {
            let first =
                (instruction.operands.len() as u32 + 1) << 16 | u32::from(instruction.opcode);
            let operands: String =
                instruction.operands.iter().map(|it| format!(" !{it}")).collect();
            return Ok(format!("{:OPCODE_COLUMN$}!{first:#010x}{operands}\n", ""));
        };
        let mut line = AssemblyLine {
            instruction,
            operands: instruction.reader(),
            result_type: None,
            result: None,
            pieces: vec![format!("Op{}", entry.opname)],
        };
        self.operands(entry.operands, &mut line)?;
        // Operands that are newer than our grammar. The assembler takes `!` and a number for any word.
        line.pieces.extend(line.operands.rest().iter().map(|word| format!("!{word}")));
        let mut assignment = String::new();
        if let Some(result) = line.result {
            self.remember(result, &line)?;
            assignment = format!("{} = ", self.names.get(result));
        }
        Ok(format!("{assignment:>OPCODE_COLUMN$}{}\n", line.pieces.join(" ")))
    }

    /// Notes what later instructions need to know about a result.
    fn remember(&mut self, result: u32, line: &AssemblyLine) -> Result<(), Error> {
        let inherited = || self.number_types.get(&line.result_type?).copied();
        if let Some(number_type) = NumberType::declared_by(line.instruction).or_else(inherited) {
            self.number_types.insert(result, number_type);
        }
        if line.instruction.op() == Some(Op::ExtInstImport) {
            let mut operands = line.instruction.reader();
            operands.word()?;
            if let Some(table) = grammar::instruction_set(&operands.string()?) {
                self.instruction_sets.insert(result, table);
            }
        }
        Ok(())
    }

    fn operands(&self, expected: &[LogicalOperand], line: &mut AssemblyLine) -> Result<(), Error> {
        for &LogicalOperand { kind, quantifier } in expected {
            match quantifier {
                OperandQuantifier::ZeroOrOne if line.operands.is_empty() => {}
                OperandQuantifier::One | OperandQuantifier::ZeroOrOne => {
                    self.operand(kind, line)?
                }
                OperandQuantifier::ZeroOrMore => {
                    while !line.operands.is_empty() {
                        self.operand(kind, line)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn operand(&self, kind: OperandKind, line: &mut AssemblyLine) -> Result<(), Error> {
        let piece = match kind {
            OperandKind::IdResult => {
                line.result = Some(line.operands.word()?);
                return Ok(());
            }
            OperandKind::IdResultType => {
                self.names.get(*line.result_type.insert(line.operands.word()?))
            }
            OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => {
                self.names.get(line.operands.word()?)
            }
            OperandKind::LiteralInteger => line.operands.word()?.to_string(),
            OperandKind::LiteralFloat => NumberType::Float(32).read(&mut line.operands)?,
            OperandKind::LiteralString => {
                let text = line.operands.string()?;
                format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
            OperandKind::LiteralContextDependentNumber => self.number(line.result_type, line)?,
            OperandKind::PairLiteralIntegerIdRef => {
                // The cases of a switch are as wide as its selector.
                let value = self.number(line.instruction.operands.first().copied(), line)?;
                format!("{value} {}", self.names.get(line.operands.word()?))
            }
            OperandKind::PairIdRefLiteralInteger => {
                format!("{} {}", self.names.get(line.operands.word()?), line.operands.word()?)
            }
            OperandKind::PairIdRefIdRef => {
                self.operand(OperandKind::IdRef, line)?;
                self.names.get(line.operands.word()?)
            }
            OperandKind::LiteralExtInstInteger => return self.extended_instruction(line),
            OperandKind::LiteralSpecConstantOpInteger => return self.nested_instruction(line),
            _ => return self.enumerant(kind, line),
        };
        line.pieces.push(piece);
        Ok(())
    }

    /// Reads a literal that has the type of `typed_id`.
    fn number(&self, typed_id: Option<u32>, line: &mut AssemblyLine) -> Result<String, Error> {
        match typed_id.and_then(|id| self.number_types.get(&id)) {
            Some(number_type) => number_type.read(&mut line.operands),
            // Its type is newer than our grammar, as a float with an encoding is.
            None => Ok(format!("!{}", line.operands.word()?)),
        }
    }

    fn extended_instruction(&self, line: &mut AssemblyLine) -> Result<(), Error> {
        let number = line.operands.word()?;
        let table = line.instruction.operands.get(2).and_then(|set| self.instruction_sets.get(set));
        match table.and_then(|table| table.lookup_opcode(number)) {
            Some(entry) => {
                line.pieces.push(entry.opname.to_owned());
                self.operands(entry.operands, line)?;
            }
            None => line.pieces.push(number.to_string()),
        }
        self.remaining_ids(line)
    }

    /// The operation of an `OpSpecConstantOp`, which shares the outer result and type.
    fn nested_instruction(&self, line: &mut AssemblyLine) -> Result<(), Error> {
        let opcode = line.operands.word()?;
        let Some(entry) = grammar::core_instruction(opcode) else {
            line.pieces.push(format!("!{opcode}"));
            return Ok(());
        };
        line.pieces.push(entry.opname.to_owned());
        self.operands(entry.operands.get(2..).unwrap_or_default(), line)
    }

    fn remaining_ids(&self, line: &mut AssemblyLine) -> Result<(), Error> {
        while !line.operands.is_empty() {
            self.operand(OperandKind::IdRef, line)?;
        }
        Ok(())
    }

    fn enumerant(&self, kind: OperandKind, line: &mut AssemblyLine) -> Result<(), Error> {
        let word = line.operands.word()?;
        let Some(value) = grammar::enumerant(kind, word) else {
            // The assembler takes `!` and a number in place of any operand.
            line.pieces.push(format!("!{word}"));
            return Ok(());
        };
        line.pieces.push(value.disassemble());
        self.operands(&grammar::parameters(kind, word), line)
    }
}

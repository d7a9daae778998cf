//! Any SPIR-V module, cut into instructions and indexed.
//!
//! Reading checks what the optimiser relies on: the layout of every instruction, and that every id
//! is defined once. It is not a validator.

mod decorations;
mod operands;
mod types;

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv::{Capability, Op};

pub(crate) use self::decorations::Decorations;
pub(crate) use self::types::{TypeShape, Types};
use crate::binary::{self, Error, Header, Instruction, Version};

/// The extended instruction sets that only describe the source.
const DEBUG_SETS: [&str; 3] = ["DebugInfo", "OpenCL.DebugInfo.", "NonSemantic.Shader.DebugInfo."];

pub(crate) type Id = u32;

#[derive(Clone)]
pub(crate) struct DecodedInstruction<'a> {
    pub(crate) raw: Instruction<'a>,
    /// `Nop` if the opcode is newer than our grammar.
    pub(crate) op: Op,
    /// Zero if there is none, as for `result`.
    pub(crate) result_type: Id,
    pub(crate) result: Id,
    /// The words after the result type and the result.
    pub(crate) operands: &'a [u32],
    /// The grammar accounts for every word. Otherwise any of them may be an id, and the
    /// instruction may mean anything.
    pub(crate) is_understood: bool,
    /// A part of [`InputModule::id_positions`].
    ids: Range<u32>,
}

impl DecodedInstruction<'_> {
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        self.raw.error(message)
    }

    /// Appends the instruction as it was read.
    pub(crate) fn copy_to(&self, words: &mut Vec<u32>) {
        words.push((self.raw.operands.len() as u32 + 1) << 16 | u32::from(self.raw.opcode));
        words.extend_from_slice(self.raw.operands);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    Glsl,
    OpenCl,
    /// Every operand is an id, and an instruction may do anything.
    Other,
    Unknown,
    Debug,
}

pub(crate) struct InputModule<'a> {
    pub(crate) header: Header,
    /// All but source lines and the debug sets' instructions, which are dropped.
    pub(crate) insts: Vec<DecodedInstruction<'a>>,
    /// From each `OpFunction` to its `OpFunctionEnd`.
    pub(crate) functions: Vec<Range<usize>>,
    pub(crate) sets: FxHashMap<Id, InstructionSet>,
    pub(crate) decorations: Decorations,
    pub(crate) types: Types,
    is_understood: bool,
    definitions: FxHashMap<Id, u32>,
    /// For each instruction, where in its operands the ids are.
    id_positions: Vec<u16>,
}

impl<'a> InputModule<'a> {
    pub(crate) fn read(words: &'a [u32]) -> Result<InputModule<'a>, Error> {
        let header = Header::parse(words)?;
        if header.version.major != 1 || header.version > (Version { major: 1, minor: 6 }) {
            return Err(Error::new(
                1,
                format!("version {} is not one of 1.0 to 1.6", header.version),
            ));
        }
        let mut module = InputModule {
            header,
            insts: Vec::with_capacity(binary::instructions(words)?.count()),
            functions: Vec::new(),
            sets: FxHashMap::default(),
            decorations: Decorations::default(),
            types: Types::default(),
            is_understood: true,
            definitions: FxHashMap::with_capacity_and_hasher(words.len() / 6, Default::default()),
            id_positions: Vec::with_capacity(words.len() / 2),
        };
        for instruction in binary::instructions(words)? {
            module.add(instruction?)?;
        }
        module.functions = module.find_functions(words.len())?;
        module.check_references(words.len())?;
        module.decorations = Decorations::of(&module);
        module.types = Types::of(&module)?;
        Ok(module)
    }

    fn add(&mut self, raw: Instruction<'a>) -> Result<(), Error> {
        let is_dropped = match (raw.op(), raw.operands) {
            (Some(Op::Line | Op::NoLine | Op::Nop), _) => true,
            (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), [_, _, set, ..]) => {
                self.sets.get(set) == Some(&InstructionSet::Debug)
            }
            _ => false,
        };
        if is_dropped {
            return Ok(());
        }
        let inst = operands::decode(self, raw)?;
        if inst.op == Op::ExtInstImport {
            let mut name = raw.reader();
            name.word()?;
            self.sets.insert(inst.result, instruction_set(&name.string()?));
        }
        if inst.result != 0
            && self.definitions.insert(inst.result, self.insts.len() as u32).is_some()
        {
            return Err(inst.error(format!("id {} is defined twice", inst.result)));
        }
        self.is_understood &= inst.is_understood && !continues_another(inst.op);
        self.insts.push(inst);
        Ok(())
    }

    fn find_functions(&self, end: usize) -> Result<Vec<Range<usize>>, Error> {
        let (mut functions, mut start) = (Vec::new(), None);
        for (position, inst) in self.insts.iter().enumerate() {
            match (inst.op, start) {
                (Op::Function, None) => start = Some(position),
                (Op::FunctionEnd, Some(first)) => {
                    functions.push(first..position + 1);
                    start = None;
                }
                (Op::Function, Some(_))
                | (Op::FunctionEnd | Op::Label | Op::FunctionParameter, None) => {
                    return Err(inst.error(format!("Op{:?} is out of place", inst.op)));
                }
                _ => {}
            }
        }
        match start {
            Some(_) => Err(Error::new(end, "the module ends inside a function")),
            None => Ok(functions),
        }
    }

    fn check_references(&self, end: usize) -> Result<(), Error> {
        let has = |op| self.insts.iter().any(|inst| inst.op == op);
        // An opcode that we do not know may be a new kind of entry point.
        let is_used = self.has_capability(Capability::Linkage)
            || [Op::EntryPoint, Op::GraphEntryPointARM, Op::ConditionalEntryPointINTEL, Op::Nop]
                .into_iter()
                .any(has);
        if !has(Op::MemoryModel) || !is_used {
            return Err(Error::new(
                end,
                "the module ends without a memory model and an entry point",
            ));
        }
        // An instruction that we do not know may define any id.
        if !self.is_understood() {
            return Ok(());
        }
        let has_debug_sets = self.sets.values().any(|&set| set == InstructionSet::Debug);
        for inst in self.insts.iter().filter(|inst| inst.op != Op::Name || !has_debug_sets) {
            if let Some(id) = self.references(inst).find(|id| !self.definitions.contains_key(id)) {
                return Err(inst.error(format!("id {id} is never defined")));
            }
        }
        Ok(())
    }

    pub(crate) fn is_understood(&self) -> bool {
        self.is_understood
    }

    pub(crate) fn has_capability(&self, capability: Capability) -> bool {
        let mut declared = self.insts.iter().take_while(|inst| inst.op == Op::Capability);
        declared.any(|inst| inst.operands == [capability as u32])
    }

    /// The position of the instruction whose result `id` is.
    pub(crate) fn position(&self, id: Id) -> Option<usize> {
        self.definitions.get(&id).map(|&position| position as usize)
    }

    pub(crate) fn definition(&self, id: Id) -> Option<&DecodedInstruction<'a>> {
        self.position(id).map(|position| &self.insts[position])
    }

    /// The number of the function that holds the instruction at this position.
    pub(crate) fn function_at(&self, position: usize) -> Option<usize> {
        let number = self.functions.partition_point(|function| function.end <= position);
        self.functions.get(number)?.contains(&position).then_some(number)
    }

    /// Where the ids are among an instruction's operands.
    pub(crate) fn id_positions(
        &self,
        inst: &DecodedInstruction<'_>,
    ) -> impl Iterator<Item = usize> {
        self.id_positions[inst.ids.start as usize..inst.ids.end as usize]
            .iter()
            .map(|&at| at.into())
    }

    /// The ids that an instruction mentions, or may mention.
    pub(crate) fn references(&self, inst: &DecodedInstruction<'_>) -> impl Iterator<Item = Id> {
        let operands = inst.operands;
        let result_type = (inst.result_type != 0).then_some(inst.result_type);
        result_type.into_iter().chain(self.id_positions(inst).map(move |at| operands[at]))
    }
}

/// Whether the instruction holds more operands of the one before it, which we take to be complete.
pub(crate) fn continues_another(op: Op) -> bool {
    use Op::*;
    matches!(op, TypeStructContinuedINTEL | CompositeConstructContinuedINTEL)
        || matches!(op, ConstantCompositeContinuedINTEL | SpecConstantCompositeContinuedINTEL)
}

fn instruction_set(name: &str) -> InstructionSet {
    match name {
        "GLSL.std.450" => InstructionSet::Glsl,
        "OpenCL.std" => InstructionSet::OpenCl,
        _ if DEBUG_SETS.iter().any(|set| name.starts_with(set)) => InstructionSet::Debug,
        _ if name.starts_with("NonSemantic.") || name.starts_with("SPV_AMD_") => {
            InstructionSet::Other
        }
        _ => InstructionSet::Unknown,
    }
}

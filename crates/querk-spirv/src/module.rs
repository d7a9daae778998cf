//! Any SPIR-V module, cut into instructions and indexed.
//!
//! Reading checks what the optimiser relies on: the layout of every instruction, and that every id
//! is defined once. It is not a validator.

mod decorations;
mod operands;
mod places;
mod types;

use std::ops::Range;

use rspirv::grammar::OperandKind;
use rustc_hash::FxHashMap;
use spirv::{Capability, Op};

pub(crate) use self::decorations::Decorations;
pub(crate) use self::places::{Place, Places, debug_op};
pub(crate) use self::types::{TypeShape, Types};
use crate::binary::{self, Error, Header, Instruction, Version, push};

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

    /// The string that starts at this operand.
    pub(crate) fn text(&self, operand: usize) -> String {
        let operands = self.operands.get(operand..).unwrap_or_default();
        Instruction { operands, ..self.raw }.reader().string().unwrap_or_default()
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
    /// `NonSemantic.Shader.DebugInfo`, of any version.
    ShaderDebug,
    /// `OpenCL.DebugInfo.100` or the older `DebugInfo`, by name.
    KernelDebug(&'static str),
}

impl InstructionSet {
    /// Whether its instructions only describe the source.
    pub(crate) fn is_debug(self) -> bool {
        matches!(self, InstructionSet::ShaderDebug | InstructionSet::KernelDebug(_))
    }
}

/// What reading does with source lines and the instructions of the debug sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DebugInfo {
    /// Lines and scopes become [`Places`], and the rest is dropped.
    OnlyPlaces,
    /// The same, but what `ShaderDebug` has outside functions stays, since places refer to it.
    PlacesAndSources,
    /// Every instruction stays, so that the module can be written again as it was.
    Verbatim,
}

pub(crate) struct InputModule<'a> {
    pub(crate) header: Header,
    pub(crate) insts: Vec<DecodedInstruction<'a>>,
    /// From each `OpFunction` to its `OpFunctionEnd`.
    pub(crate) functions: Vec<Range<usize>>,
    pub(crate) sets: FxHashMap<Id, InstructionSet>,
    pub(crate) decorations: Decorations,
    pub(crate) types: Types,
    pub(crate) places: Places,
    /// In a verbatim module: the values of named operands, and the ids that are scopes.
    pub(crate) enumerants: Vec<(OperandKind, u32)>,
    debug_info: DebugInfo,
    is_understood: bool,
    definitions: FxHashMap<Id, u32>,
    /// For each instruction, where in its operands the ids are.
    id_positions: Vec<u16>,
}

impl<'a> InputModule<'a> {
    pub(crate) fn read(words: &'a [u32], debug_info: DebugInfo) -> Result<InputModule<'a>, Error> {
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
            places: Places::default(),
            enumerants: Vec::new(),
            debug_info,
            is_understood: true,
            definitions: FxHashMap::with_capacity_and_hasher(words.len() / 6, Default::default()),
            id_positions: Vec::with_capacity(words.len() / 2),
        };
        let mut is_in_function = false;
        for instruction in binary::instructions(words)? {
            let raw = instruction?;
            let op = raw.op();
            is_in_function =
                op == Some(Op::Function) || is_in_function && op != Some(Op::FunctionEnd);
            module.add(raw, op, is_in_function)?;
        }
        module.functions = module.find_functions(words.len())?;
        module.check_references(words.len())?;
        module.decorations = Decorations::of(&module);
        module.types = Types::of(&module)?;
        Ok(module)
    }

    fn add(
        &mut self,
        raw: Instruction<'a>,
        op: Option<Op>,
        is_in_function: bool,
    ) -> Result<(), Error> {
        let set = match (op, raw.operands) {
            (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), [_, _, set, ..]) => {
                self.sets.get(set).copied()
            }
            _ => None,
        };
        let is_shader_debug = set == Some(InstructionSet::ShaderDebug);
        if self.debug_info != DebugInfo::Verbatim {
            self.places.note(self.insts.len(), op, raw.operands, is_shader_debug);
        }
        let is_debug =
            matches!(op, Some(Op::Line | Op::NoLine)) || set.is_some_and(InstructionSet::is_debug);
        let is_kept = match self.debug_info {
            DebugInfo::OnlyPlaces => !is_debug,
            DebugInfo::PlacesAndSources => !is_debug || is_shader_debug && !is_in_function,
            DebugInfo::Verbatim => true,
        };
        if !is_kept || op == Some(Op::Nop) {
            return Ok(());
        }
        let inst = operands::decode(self, raw)?;
        if inst.op == Op::ExtInstImport {
            self.sets.insert(inst.result, instruction_set(&inst.text(0)));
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
        let has_debug_sets = self.sets.values().any(|set| set.is_debug());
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

    /// The module's header, with another bound.
    pub(crate) fn header_words(&self, bound: Id) -> [u32; binary::HEADER_WORDS] {
        let Header { version, generator, schema, .. } = self.header;
        [spirv::MAGIC_NUMBER, version.word(), generator, bound, schema]
    }

    /// Zero if the id is not a value's.
    pub(crate) fn type_of(&self, id: Id) -> Id {
        self.definition(id).map_or(0, |inst| inst.result_type)
    }

    /// The value of an integer constant that fits in a word.
    pub(crate) fn integer(&self, id: Id) -> Option<u32> {
        self.definition(id).and_then(|it| match (it.op, it.operands) {
            (Op::Constant, &[value] | &[value, 0]) => Some(value),
            _ => None,
        })
    }

    /// The instructions before the first function.
    pub(crate) fn declarations(&self) -> &[DecodedInstruction<'a>] {
        &self.insts[..self.functions.first().map_or(self.insts.len(), |it| it.start)]
    }

    /// Each instruction with this opcode, and its position.
    pub(crate) fn all(&self, op: Op) -> impl Iterator<Item = (usize, &DecodedInstruction<'a>)> {
        self.insts.iter().enumerate().filter(move |(_, inst)| inst.op == op)
    }

    /// The set of an extended instruction.
    pub(crate) fn set_of(&self, inst: &DecodedInstruction<'_>) -> Option<InstructionSet> {
        let is_extended = matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        self.sets.get(inst.operands.first().filter(|_| is_extended)?).copied()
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

    /// If the instruction lists an interface or a group's targets, appends it with only those that
    /// are kept. Returns whether it does.
    pub(crate) fn copy_list(
        &self,
        inst: &DecodedInstruction<'_>,
        words: &mut Vec<u32>,
        is_kept: impl Fn(Id) -> bool,
    ) -> bool {
        let entry_words = match inst.op {
            Op::EntryPoint | Op::GroupDecorate if inst.is_understood => 1,
            Op::GroupMemberDecorate if inst.is_understood => 2,
            _ => return false,
        };
        let listed = self.id_positions(inst).nth(1).unwrap_or(inst.operands.len());
        let (head, list) = inst.operands.split_at(listed);
        let kept = list.chunks(entry_words).filter(|entry| is_kept(entry[0])).flatten();
        push(words, inst.op, &head.iter().chain(kept).copied().collect::<Vec<u32>>());
        true
    }

    /// The instruction's words after its first, with each id in them replaced.
    pub(crate) fn renamed(
        &self,
        inst: &DecodedInstruction<'_>,
        mut new_id: impl FnMut(Id) -> Id,
    ) -> Vec<u32> {
        let mut words = inst.raw.operands.to_vec();
        let leading = words.len() - inst.operands.len();
        for at in (0..leading).chain(self.id_positions(inst).map(|at| leading + at)) {
            words[at] = new_id(words[at]);
        }
        words
    }

    /// The ids that an instruction mentions, or may mention.
    pub(crate) fn references(&self, inst: &DecodedInstruction<'_>) -> impl Iterator<Item = Id> {
        let operands = inst.operands;
        let result_type = (inst.result_type != 0).then_some(inst.result_type);
        result_type.into_iter().chain(self.id_positions(inst).map(move |at| operands[at]))
    }
}

/// It says something of another instruction, which is its first operand.
pub(crate) fn is_attachment(op: Op) -> bool {
    op.is_annotation() && op != Op::DecorationGroup
        || matches!(op, Op::Name | Op::MemberName | Op::TypeForwardPointer)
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
        "DebugInfo" => InstructionSet::KernelDebug("DebugInfo"),
        "OpenCL.DebugInfo.100" => InstructionSet::KernelDebug("OpenCL.DebugInfo.100"),
        _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => InstructionSet::ShaderDebug,
        _ if name.starts_with("NonSemantic.") || name.starts_with("SPV_AMD_") => {
            InstructionSet::Other
        }
        _ => InstructionSet::Unknown,
    }
}

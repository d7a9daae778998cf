//! Where in the source each instruction came from, as the module's own ids and words say it.

use std::ops::Range;

use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::{DecodedInstruction, Id, InputModule, InstructionSet};
use crate::binary::push;

/// Which operand of a `DebugGlobalVariable` is the variable, counting its set and its number.
const DESCRIBED_VARIABLE: usize = 9;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Place {
    /// The operands of an `OpLine`: a file, a line and a column.
    pub(crate) line: Option<[u32; 3]>,
    /// The operands of a `DebugLine`: a source, two lines and two columns.
    pub(crate) debug_line: Option<[Id; 5]>,
    /// The operands of a `DebugScope`: a scope, and the call through which it was inlined.
    pub(crate) scope: Option<(Id, Option<Id>)>,
}

/// A `DebugFunctionDefinition`, which ties a function to its description.
#[derive(Clone, Copy)]
pub(crate) struct FunctionDefinition {
    /// That of the instruction after it.
    pub(crate) position: usize,
    pub(crate) place: Place,
    pub(crate) description: Id,
}

#[derive(Default)]
pub(crate) struct Places {
    /// Each place, and the position of the first instruction that has it.
    runs: Vec<(usize, Place)>,
    definitions: Vec<FunctionDefinition>,
    /// The `void` type and the set, with which each debug instruction starts.
    pub(crate) debug_set: Option<(Id, Id)>,
}

impl Places {
    /// Takes in the next instruction, which has this position if it is kept.
    ///
    /// SPIR-V ends a line with its block. Older glslang does not repeat it in the next block, so
    /// here it lasts until the next line or the end of the function.
    pub(super) fn note(
        &mut self,
        position: usize,
        op: Option<Op>,
        words: &[u32],
        is_shader_debug: bool,
    ) {
        let before = self.runs.last().map(|run| run.1).unwrap_or_default();
        let mut place = before;
        match (op, words) {
            (Some(Op::Line), &[file, line, column]) => place.line = Some([file, line, column]),
            (Some(Op::NoLine), _) => place.line = None,
            // Beside `DebugLine`, glslang gives an `OpLine` only to the function's heading.
            (Some(Op::Label), _) if self.debug_set.is_some() => place.line = None,
            (Some(Op::FunctionEnd), _) => place = Place::default(),
            (_, &[void, _, set, number, ref operands @ ..]) if is_shader_debug => {
                self.debug_set = Some((void, set));
                match (DebugOp::from_u32(number), operands) {
                    (Some(DebugOp::DebugLine | DebugOp::DebugNoLine), _) => {
                        place.debug_line = operands.try_into().ok()
                    }
                    (Some(DebugOp::DebugScope | DebugOp::DebugNoScope), _) => {
                        place.scope = operands.first().map(|&it| (it, operands.get(1).copied()))
                    }
                    (Some(DebugOp::DebugFunctionDefinition), &[description, _]) => {
                        self.definitions.push(FunctionDefinition { position, place, description })
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        if place != before {
            self.runs.push((position, place));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub(crate) fn at(&self, position: usize) -> Place {
        let begun = self.runs.partition_point(|&(first, _)| first <= position);
        self.runs[..begun].last().map(|run| run.1).unwrap_or_default()
    }

    pub(crate) fn definition(&self, function: &Range<usize>) -> Option<FunctionDefinition> {
        let first = self.definitions.partition_point(|it| it.position <= function.start);
        self.definitions.get(first).copied().filter(|it| function.contains(&it.position))
    }
}

/// Which instruction of `NonSemantic.Shader.DebugInfo` this is.
pub(crate) fn debug_op(module: &InputModule<'_>, inst: &DecodedInstruction<'_>) -> Option<DebugOp> {
    let is_debug = module.set_of(inst) == Some(InstructionSet::ShaderDebug);
    is_debug.then(|| DebugOp::from_u32(inst.operands[1]))?
}

impl InputModule<'_> {
    /// An instruction's line, in the file that an `OpString` or a `DebugSource` names.
    pub(crate) fn file_and_line(&self, position: usize) -> Option<(Id, u32)> {
        match self.places.at(position) {
            Place { debug_line: Some([source, line, ..]), .. } => {
                Some((source, self.integer(line)?))
            }
            Place { line, .. } => line.map(|[file, line, _]| (file, line)),
        }
    }

    /// For a message: the instruction's file and line if it has them, or else its function.
    pub(crate) fn describe_place(&self, position: usize) -> String {
        let name_of = |file: Id| match self.definition(file)? {
            string if string.op == Op::String => Some(string),
            source => self.definition(*source.operands.get(2)?),
        };
        if let Some((file, line)) = self.file_and_line(position)
            && let Some(name) = name_of(file)
        {
            return format!(" at {}:{line}", name.text(0));
        }
        let Some(number) = self.function_at(position) else { return String::new() };
        let function = self.insts[self.functions[number].start].result;
        match self.all(Op::Name).find(|(_, name)| name.operands[0] == function) {
            Some((_, name)) => format!(" in `{}`", name.text(1)),
            None => format!(" in function %{function}"),
        }
    }

    /// The variable of a `DebugGlobalVariable`. A description is no reason to keep a variable.
    pub(crate) fn described_variable(&self, inst: &DecodedInstruction<'_>) -> Option<Id> {
        // Both sets for kernels give this instruction the same number and operands.
        let describes = self.set_of(inst).is_some_and(InstructionSet::is_debug)
            && inst.operands[1] == DebugOp::DebugGlobalVariable as u32;
        inst.operands.get(DESCRIBED_VARIABLE).copied().filter(|_| describes)
    }
}

impl DecodedInstruction<'_> {
    /// Appends a `DebugGlobalVariable` that says that its variable has been optimised out.
    pub(crate) fn copy_without_variable(&self, words: &mut Vec<u32>, fresh: Id) {
        let none = [self.result_type, fresh, self.operands[0], DebugOp::DebugInfoNone as u32];
        push(words, Op::ExtInst, &none);
        self.copy_to(words);
        let operands = words.len() - self.operands.len();
        words[operands + DESCRIBED_VARIABLE] = fresh;
    }
}

//! Reads a module's line information as a profiler would, without the optimiser's own reader.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use querk_interface::binary;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

/// A file's name and a line in it.
pub type SourceLine = (String, u32);

/// Each instruction in a function that has a line, by `OpLine` or by `DebugLine`.
pub fn located_instructions(words: &[u32]) -> Result<Vec<(Op, SourceLine)>> {
    let (mut files, mut numbers) = (HashMap::new(), HashMap::new());
    let (mut debug_set, mut line, mut is_in_function) = (None, None, false);
    let mut located = Vec::new();
    for inst in binary::instructions(words)? {
        let inst = inst?;
        let text =
            || binary::Instruction { operands: &inst.operands[1..], ..inst }.reader().string();
        let op = inst.op().unwrap_or(Op::Nop);
        is_in_function |= op == Op::Function;
        match (op, inst.operands) {
            (Op::String, &[id, ..]) => _ = files.insert(id, text()?),
            (Op::Constant, &[_, id, value]) => _ = numbers.insert(id, value),
            (Op::ExtInstImport, &[id, ..]) if text()?.starts_with("NonSemantic.Shader.Debug") => {
                debug_set = Some(id)
            }
            (Op::Line, &[file, number, _]) => line = Some((files[&file].clone(), number)),
            (Op::NoLine | Op::Label | Op::FunctionEnd, _) => line = None,
            (Op::ExtInst, &[_, id, set, number, ref operands @ ..]) if Some(set) == debug_set => {
                match DebugOp::from_u32(number) {
                    Some(DebugOp::DebugSource) => _ = files.insert(id, files[&operands[0]].clone()),
                    Some(DebugOp::DebugLine) => {
                        line = Some((files[&operands[0]].clone(), numbers[&operands[1]]))
                    }
                    Some(DebugOp::DebugNoLine) => line = None,
                    _ => {}
                }
            }
            _ => located.extend(line.clone().filter(|_| is_in_function).map(|line| (op, line))),
        }
    }
    Ok(located)
}

/// The source lines that some instruction belongs to, other than one that only describes the source.
pub fn source_lines(words: &[u32]) -> Result<BTreeSet<SourceLine>> {
    Ok(located_instructions(words)?.into_iter().map(|(_, line)| line).collect())
}

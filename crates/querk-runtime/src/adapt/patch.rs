//! Adding instructions to a finished module, and taking them out.

use querk_interface::binary::{self, HEADER_WORDS, push, string};
use spirv::Op;

use crate::Result;

/// The position in the header of the number above all ids.
pub(super) const BOUND: usize = 3;

/// The instruction that declares an extension.
pub(super) fn extension(name: &str) -> Vec<u32> {
    let mut words = Vec::new();
    push(&mut words, Op::Extension, &string(name));
    words
}

/// The position after the last instruction of this kind.
pub(super) fn end_of(module: &[u32], op: Op) -> Result<usize> {
    let last = binary::instructions(module)?.flatten().filter(|it| it.op() == Some(op)).last();
    Ok(last.map_or(HEADER_WORDS, |it| it.offset + 1 + it.operands.len()))
}

/// The module without its reflection, for a device that lacks `SPV_KHR_non_semantic_info`.
pub(crate) fn without_non_semantic(module: &[u32]) -> Result<Vec<u32>> {
    let (mut words, mut sets) = (module[..HEADER_WORDS].to_vec(), Vec::new());
    for instruction in binary::instructions(module)? {
        let instruction = instruction?;
        let mut operands = instruction.reader();
        let is_dropped = match (instruction.op(), instruction.operands) {
            (Some(Op::Extension), _) => operands.string()? == "SPV_KHR_non_semantic_info",
            (Some(Op::ExtInstImport), _) => {
                let (set, name) = (operands.word()?, operands.string()?);
                sets.extend(name.starts_with("NonSemantic.").then_some(set));
                sets.contains(&set)
            }
            (Some(Op::ExtInst), [_, _, set, ..]) => sets.contains(set),
            _ => false,
        };
        if !is_dropped {
            words.extend(&module[instruction.offset..][..1 + instruction.operands.len()]);
        }
    }
    Ok(words)
}

//! Spells `OpFmaKHR` for a driver that lacks it, but whose older `Fma` is known to round once.

use querk_interface::binary::{self, HEADER_WORDS, push, string};
use spirv::{Capability, Decoration, GlslStd450Op, Op};

use super::patch::BOUND;
use crate::Result;

const GLSL: &str = "GLSL.std.450";

/// Each becomes `GLSL.std.450`'s `Fma`, with a `NoContraction` that keeps the driver from splitting it.
pub(crate) fn with_older_fma(module: &[u32]) -> Result<Vec<u32>> {
    let (mut words, mut set) = (module[..HEADER_WORDS].to_vec(), None);
    let (mut decorations, mut first_decoration) = (Vec::new(), None);
    for instruction in binary::instructions(module)? {
        let instruction = instruction?;
        let mut operands = instruction.reader();
        match (instruction.op(), instruction.operands) {
            (Some(Op::Capability), &[it]) if it == Capability::FMAKHR as u32 => continue,
            (Some(Op::Extension), _) if operands.string()? == "SPV_KHR_fma" => continue,
            (Some(Op::ExtInstImport), _) => {
                let (id, name) = (operands.word()?, operands.string()?);
                set = set.or((name == GLSL).then_some(id));
            }
            // Imports come just before this.
            (Some(Op::MemoryModel), _) if set.is_none() => {
                let id = *set.insert(words[BOUND]);
                words[BOUND] += 1;
                push(&mut words, Op::ExtInstImport, &[&[id], &string(GLSL)[..]].concat());
            }
            (Some(Op::Decorate), _) => _ = first_decoration.get_or_insert(words.len()),
            (Some(Op::FmaKHR), &[ty, id, a, b, c]) if let Some(set) = set => {
                push(&mut words, Op::ExtInst, &[ty, id, set, GlslStd450Op::Fma as u32, a, b, c]);
                push(&mut decorations, Op::Decorate, &[id, Decoration::NoContraction as u32]);
                continue;
            }
            _ => {}
        }
        words.extend(&module[instruction.offset..][..1 + instruction.operands.len()]);
    }
    // A module without any decoration has no buffer, and so no result that could show.
    if let Some(at) = first_decoration {
        words.splice(at..at, decorations);
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::super::patch::extension;
    use super::*;

    #[test]
    fn the_instruction_set_is_imported_and_the_extension_dropped() {
        let header = |bound| vec![spirv::MAGIC_NUMBER, 0x10300, 0, bound, 0];
        let (mut module, mut expected) = (header(9), header(10));
        push(&mut module, Op::Capability, &[Capability::FMAKHR as u32]);
        module.extend(extension("SPV_KHR_fma"));
        push(&mut expected, Op::ExtInstImport, &[&[9], &string(GLSL)[..]].concat());
        for words in [&mut module, &mut expected] {
            push(words, Op::MemoryModel, &[0, 1]);
        }
        push(&mut expected, Op::Decorate, &[3, Decoration::NoContraction as u32]);
        for words in [&mut module, &mut expected] {
            push(words, Op::Decorate, &[1, Decoration::Block as u32]);
        }
        push(&mut module, Op::FmaKHR, &[2, 3, 4, 5, 6]);
        push(&mut expected, Op::ExtInst, &[2, 3, 9, GlslStd450Op::Fma as u32, 4, 5, 6]);
        assert_eq!(with_older_fma(&module).unwrap(), expected);
    }
}

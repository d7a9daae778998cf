//! Removes the barriers that lavapipe takes for the whole work-group's.
//!
//! It runs a group's sub-groups in turn, each up to its next barrier, and stops when the first one
//! ends. So one that meets more barriers than the others is never finished. Every version counts a
//! sub-group's barrier so, though the lanes are always in step and need only the order of memory.
//!
//! Debian 12's also counts a memory barrier, and does nothing else for it. That version goes through
//! both arms of every branch, so only a loop can make the counts differ.

use querk_interface::binary::{self, HEADER_WORDS, push};
use rustc_hash::FxHashMap;
use spirv::{Op, Scope};

use crate::{PhysicalDevice, Result};

pub(crate) fn without_miscounted_barriers(
    adapter: &PhysicalDevice,
    module: &[u32],
) -> Result<Vec<u32>> {
    let instructions = || Ok::<_, crate::Error>(binary::instructions(module)?.flatten());
    let drops_fences =
        adapter.cuts_loops_short && instructions()?.any(|it| it.op() == Some(Op::LoopMerge));
    let (mut words, mut constants) = (module[..HEADER_WORDS].to_vec(), FxHashMap::default());
    for instruction in instructions()? {
        match (instruction.op(), instruction.operands) {
            (Some(Op::Constant), &[_, id, value]) => _ = constants.insert(id, value),
            (Some(Op::MemoryBarrier), _) if drops_fences => continue,
            (Some(Op::ControlBarrier), &[scope, memory, semantics])
                if constants.get(&scope) == Some(&(Scope::Subgroup as u32)) =>
            {
                // Vulkan forbids a memory barrier that orders nothing.
                if !drops_fences && constants.get(&semantics) != Some(&0) {
                    push(&mut words, Op::MemoryBarrier, &[memory, semantics]);
                }
                continue;
            }
            _ => {}
        }
        words.extend(&module[instruction.offset..][..1 + instruction.operands.len()]);
    }
    Ok(words)
}

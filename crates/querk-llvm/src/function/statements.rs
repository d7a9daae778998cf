//! Finds the loads that an unoptimised function keeps although no effect needs their values.
//!
//! A block is LLVM's statement. One that has an effect, or gives a value to one, still reads all
//! the memory that its instructions name. Any other block is dead, with what only it uses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{LlvmBlock, defined};
use crate::tokens::TokenCursor;

fn operands<'a>(inst: TokenCursor<'a>) -> impl Iterator<Item = &'a str> {
    let mut end = inst;
    end.skip_line();
    inst.until(&end).iter().filter_map(|token| token.name('%'))
}

fn has_effect(name: Option<&str>, inst: TokenCursor<'_>) -> bool {
    name.is_none()
        || inst.ahead(1).text == "call"
        || matches!(inst.peek(), "call" | "atomicrmw" | "cmpxchg")
}

/// The names of values that nothing live uses, but an instruction of a live block does.
pub(super) fn idle_operands<'a>(blocks: &[LlvmBlock<'a>]) -> FxHashSet<&'a str> {
    let mut definitions = FxHashMap::default();
    let mut is_live = vec![false; blocks.len()];
    let mut wanted = Vec::new();
    for (number, block) in blocks.iter().enumerate() {
        for (position, &inst) in block.insts.iter().enumerate() {
            let (name, rest) = defined(inst);
            definitions.extend(name.map(|name| (name, (number, rest))));
            if has_effect(name, rest) {
                is_live[number] |= position + 1 < block.insts.len();
                wanted.extend(operands(rest));
            }
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(name) = wanted.pop() {
        if let Some(&(block, inst)) = definitions.get(name).filter(|_| needed.insert(name)) {
            is_live[block] = true;
            wanted.extend(operands(inst));
        }
    }
    let live_blocks = blocks.iter().zip(is_live).filter(|&(_, is_live)| is_live);
    let insts = live_blocks.flat_map(|(block, _)| &block.insts).map(|&inst| defined(inst).1);
    // A phi's operands are written by the blocks that they come from.
    let readers = insts.filter(|inst| inst.peek() != "phi");
    readers.flat_map(operands).filter(|it| !needed.contains(it)).collect()
}

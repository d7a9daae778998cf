//! Numbers a module's ids from 1, without gaps.

use rustc_hash::FxHashMap;

use crate::binary::{HEADER_WORDS, push};
use crate::module::{Id, InputModule};

/// Ids are numbered in the order in which the module first mentions them.
pub(super) fn compact(module: &InputModule<'_>) -> Vec<u32> {
    let (mut numbers, mut words) = (FxHashMap::<Id, Id>::default(), vec![0; HEADER_WORDS]);
    for inst in &module.insts {
        let operands = module.renamed(inst, |id| {
            let next = numbers.len() as Id + 1;
            *numbers.entry(id).or_insert(next)
        });
        push(&mut words, inst.op, &operands);
    }
    words[..HEADER_WORDS].copy_from_slice(&module.header_words(numbers.len() as Id + 1));
    words
}

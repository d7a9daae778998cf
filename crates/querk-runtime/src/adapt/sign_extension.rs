//! Hides sign extensions to 64 bits from Debian 12's lavapipe.
//!
//! It takes `(long)n < 7` for false whatever `n` is. The compiler narrows such a comparison where it
//! sees both parts, but the driver inlines and unrolls more. So each extension is followed by a shift
//! up and down again, which changes no value and which LLVM then removes.

use querk_interface::binary::{self, HEADER_WORDS, push};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::patch::BOUND;
use crate::Result;

pub(crate) fn with_hidden_sign_extensions(module: &[u32]) -> Result<Vec<u32>> {
    let (mut words, mut bound) = (module[..HEADER_WORDS].to_vec(), module[BOUND]);
    let mut new_id = || {
        bound += 1;
        bound - 1
    };
    // The constant 1 of each type of 64-bit integers.
    let mut ones = FxHashMap::default();
    for instruction in binary::instructions(module)? {
        let instruction = instruction?;
        if let (Some(Op::SConvert), &[ty, result, narrow]) =
            (instruction.op(), instruction.operands)
            && let Some(&one) = ones.get(&ty)
        {
            let (wide, doubled) = (new_id(), new_id());
            push(&mut words, Op::SConvert, &[ty, wide, narrow]);
            push(&mut words, Op::ShiftLeftLogical, &[ty, doubled, wide, one]);
            push(&mut words, Op::ShiftRightArithmetic, &[ty, result, doubled, one]);
            continue;
        }
        words.extend(&module[instruction.offset..][..1 + instruction.operands.len()]);
        let (ty, op, parts) = match (instruction.op(), instruction.operands) {
            (Some(Op::TypeInt), &[ty, 64, _]) => (ty, Op::Constant, vec![1, 0]),
            (Some(Op::TypeVector), &[ty, lane, count]) if let Some(&one) = ones.get(&lane) => {
                (ty, Op::ConstantComposite, vec![one; count.min(16) as usize])
            }
            _ => continue,
        };
        let one = new_id();
        push(&mut words, op, &[&[ty, one], &parts[..]].concat());
        ones.insert(ty, one);
    }
    words[BOUND] = bound;
    Ok(words)
}

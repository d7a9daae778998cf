//! Cuts a function's text into blocks, and finds where each one goes next.

use querk_ir::Branch;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::tokens::TokenCursor;

pub(super) struct LlvmBlock<'a> {
    /// Empty if it is the first and has none.
    pub(super) label: &'a str,
    /// The start of each instruction, of which the last is the terminator.
    pub(super) insts: Vec<TokenCursor<'a>>,
    pub(super) branch: Branch,
}

pub(super) fn blocks<'a>(mut cursor: TokenCursor<'a>) -> Result<Vec<LlvmBlock<'a>>> {
    let mut blocks: Vec<LlvmBlock<'a>> = Vec::new();
    cursor.expect("{")?;
    while !cursor.eat("}") {
        let is_label = cursor.ahead(1).text == ":";
        if is_label || blocks.is_empty() {
            let label = if is_label { cursor.take().text.trim_matches('"') } else { "" };
            blocks.push(LlvmBlock { label, insts: Vec::new(), branch: Branch::Stop });
        }
        match cursor.peek() {
            "" => return Err(cursor.error("the function has no end")),
            ":" => _ = cursor.take(),
            // Debug records start with `#dbg_`.
            text if text.starts_with('#') => cursor.skip_line(),
            _ => {
                blocks.last_mut().expect("one was added").insts.push(cursor);
                cursor.skip_line();
            }
        }
    }
    let numbers: FxHashMap<&str, usize> = blocks.iter().map(|block| block.label).zip(0..).collect();
    for block in &mut blocks {
        block.branch =
            branch(*block.insts.last().ok_or_else(|| cursor.error("a block is empty"))?, &numbers)?;
    }
    if blocks.is_empty() { Err(cursor.error("the function has no block")) } else { Ok(blocks) }
}

fn branch(start: TokenCursor<'_>, numbers: &FxHashMap<&str, usize>) -> Result<Branch> {
    let mut end = start;
    end.skip_line();
    let tokens = start.until(&end);
    let mut targets = Vec::new();
    for at in (1..tokens.len()).filter(|&at| tokens[at - 1].text == "label") {
        let block =
            tokens[at].name('%').and_then(|label| numbers.get(label)).filter(|&&block| block != 0);
        let case = at.checked_sub(3).map(|at| tokens[at].text).unwrap_or_default();
        let case = case.parse::<i128>().unwrap_or((case == "true").into()) as u64;
        targets.push((
            case,
            *block
                .ok_or_else(|| start.error("the target is not a later block of this function"))?,
        ));
    }
    Ok(match (start.peek(), targets.as_slice()) {
        ("ret" | "unreachable", []) => Branch::Stop,
        ("br", &[(_, target)]) => Branch::Goto(target),
        ("br", &[(_, then), (_, otherwise)]) => Branch::If { then, otherwise },
        ("switch", &[(_, default), ref cases @ ..]) => {
            let bits = tokens[1]
                .text
                .strip_prefix('i')
                .and_then(|bits| bits.parse::<u32>().ok())
                .filter(|bits| (1..=64).contains(bits));
            let mask = u64::MAX
                >> (64 - bits.ok_or_else(|| start.unsupported("a switch on this type"))?);
            let mut cases: Vec<(u64, usize)> =
                cases.iter().map(|&(case, target)| (case & mask, target)).collect();
            cases.sort_unstable();
            cases.dedup_by_key(|&mut (case, _)| case);
            Branch::Switch { cases, default }
        }
        ("br" | "switch" | "ret", _) => {
            return Err(start.error("the terminator has the wrong targets"));
        }
        _ => return Err(start.unsupported("a block that ends in this")),
    })
}

/// The name that an instruction defines, and a cursor after its `=`.
pub(super) fn defined<'a>(mut inst: TokenCursor<'a>) -> (Option<&'a str>, TokenCursor<'a>) {
    let name = inst.token().name('%').filter(|_| inst.ahead(1).text == "=");
    if name.is_some() {
        inst.take();
        inst.take();
    }
    (name, inst)
}

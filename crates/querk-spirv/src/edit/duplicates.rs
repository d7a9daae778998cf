//! Merges the declarations that say the same thing twice.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::Editor;
use crate::module::{Id, is_attachment};

pub(super) fn remove(editor: &mut Editor<'_>) {
    let module = editor.module;
    // A type that is declared ahead has users before its definition, so it keeps its id.
    let forward: FxHashSet<Id> =
        module.all(Op::TypeForwardPointer).map(|(_, inst)| inst.operands[0]).collect();
    let (mut firsts, mut merged) = (FxHashMap::default(), FxHashMap::<Id, Id>::default());
    let mut removed = FxHashSet::default();
    for (position, inst) in module.declarations().iter().enumerate() {
        let has_no_identity = match inst.op {
            Op::Capability | Op::Extension | Op::ExtInstImport => true,
            Op::Decorate | Op::MemberDecorate | Op::DecorateString => true,
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => true,
            Op::ConstantComposite | Op::ConstantNull => true,
            op => op.is_type() && inst.result != 0 && !forward.contains(&inst.result),
        };
        if !has_no_identity {
            continue;
        }
        let kept_id = |id| if id == inst.result { 0 } else { *merged.get(&id).unwrap_or(&id) };
        let decorations = module.decorations.positions(inst.result).iter();
        let decorations = decorations.map(|&at| &module.insts[at as usize]);
        let mut decorations: Vec<_> = decorations.map(|it| (it.op, &it.operands[1..])).collect();
        decorations.sort_unstable();
        let meaning = (inst.op, module.renamed(inst, kept_id), decorations);
        let (first, id) = *firsts.entry(meaning).or_insert((position, inst.result));
        if first != position {
            merged.insert(inst.result, id);
            removed.insert(position);
            editor.remove(position);
        }
    }
    let kept = |id| *merged.get(&id).unwrap_or(&id);
    for (position, inst) in module.insts.iter().enumerate() {
        let goes = removed.contains(&position)
            || is_attachment(inst.op) && merged.contains_key(&inst.operands[0]);
        // The first of two equal objects is in the same groups already.
        let is_list = matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate);
        if goes || is_list {
            continue;
        }
        // A logical copy must be between two different types.
        let is_plain_copy = inst.op == Op::CopyLogical
            && kept(inst.result_type) == kept(module.type_of(inst.operands[0]));
        let op = if is_plain_copy { Op::CopyObject } else { inst.op };
        editor.replace(position, op, &module.renamed(inst, kept));
    }
}

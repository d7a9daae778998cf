//! Edits to what a module says about its objects: decorations, controls and modes.

use indexmap::IndexSet;
use spirv::{Decoration, ExecutionMode, FunctionControl, Op};

use super::Editor;
use crate::binary;
use crate::module::Id;

const RECONVERGENCE_EXTENSION: &str = "SPV_KHR_maximal_reconvergence";

pub(super) fn switch_set(editor: &mut Editor<'_>, from: u32, to: u32) {
    let set = Decoration::DescriptorSet as u32;
    for (position, inst) in editor.module.all(Op::Decorate) {
        if inst.operands[1..] == [set, from] {
            editor.change(position, Op::Decorate, &[inst.operands[0], set, to]);
        }
    }
}

/// Decorates each target of a group directly.
pub(super) fn flatten_groups(editor: &mut Editor<'_>) {
    let module = editor.module;
    for (position, inst) in module.all(Op::GroupDecorate).chain(module.all(Op::GroupMemberDecorate))
    {
        let is_of_members = inst.op == Op::GroupMemberDecorate;
        for target in inst.operands[1..].chunks(1 + usize::from(is_of_members)) {
            for &at in module.decorations.positions(inst.operands[0]) {
                let decoration = &module.insts[at as usize];
                let op = match decoration.op {
                    Op::Decorate if is_of_members => Op::MemberDecorate,
                    Op::DecorateString if is_of_members => Op::MemberDecorateString,
                    op => op,
                };
                editor.insert(position, op, &[target, &decoration.operands[1..]].concat());
            }
        }
        editor.remove(position);
    }
    editor.remove_where(|inst| inst.op == Op::DecorationGroup);
}

pub(super) fn remove_dont_inline(editor: &mut Editor<'_>) {
    for (position, inst) in editor.module.all(Op::Function) {
        let control = inst.operands[0] & !FunctionControl::DONT_INLINE.bits();
        editor.change(position, Op::Function, &[control, inst.operands[1]]);
    }
}

pub(super) fn maximal_reconvergence(editor: &mut Editor<'_>, adds: bool) {
    let (module, mode) = (editor.module, ExecutionMode::MaximallyReconvergesKHR as u32);
    editor.remove_where(|inst| match inst.op {
        Op::ExecutionMode => inst.operands[1] == mode,
        Op::Extension => inst.text(0) == RECONVERGENCE_EXTENSION,
        _ => false,
    });
    let Some((last_entry_point, _)) = module.all(Op::EntryPoint).last().filter(|_| adds) else {
        return;
    };
    let name = binary::string(RECONVERGENCE_EXTENSION);
    editor.insert(module.all(Op::Capability).count(), Op::Extension, &name);
    let functions: IndexSet<Id> = module.all(Op::EntryPoint).map(|it| it.1.operands[1]).collect();
    for function in functions {
        editor.insert(last_entry_point + 1, Op::ExecutionMode, &[function, mode]);
    }
}

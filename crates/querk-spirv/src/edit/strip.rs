//! Removes what a driver does not need.

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op};

use super::Editor;
use crate::module::{DecodedInstruction, Id};

const REFLECTION: [Decoration; 3] =
    [Decoration::UserSemantic, Decoration::UserTypeGOOGLE, Decoration::CounterBuffer];

const NON_SEMANTIC_EXTENSIONS: [&str; 4] = [
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
];

pub(super) fn debug(editor: &mut Editor<'_>) {
    use Op::*;
    let module = editor.module;
    let is_debug = |inst: &DecodedInstruction<'_>| match inst.op {
        Source | SourceContinued | SourceExtension | ModuleProcessed => true,
        Name | MemberName | Line | NoLine => true,
        ExtInstImport => module.sets[&inst.result].is_debug(),
        _ => module.set_of(inst).is_some_and(|set| set.is_debug()),
    };
    remove_with_strings(editor, is_debug);
}

pub(super) fn non_semantic(editor: &mut Editor<'_>) {
    let module = editor.module;
    let imports = module.all(Op::ExtInstImport).map(|(_, import)| import);
    let imports = imports.filter(|import| import.text(0).starts_with("NonSemantic."));
    let sets: FxHashSet<Id> = imports.map(|import| import.result).collect();
    let is_reflection = |inst: &DecodedInstruction<'_>| {
        let at = 1 + usize::from(inst.op == Op::MemberDecorateString);
        REFLECTION.iter().any(|&decoration| inst.operands[at] == decoration as u32)
    };
    let mut of_text = module.all(Op::DecorateString).chain(module.all(Op::MemberDecorateString));
    let keeps_text = of_text.any(|(_, decoration)| !is_reflection(decoration));
    remove_with_strings(editor, |inst| match inst.op {
        Op::DecorateString | Op::MemberDecorateString | Op::DecorateId => is_reflection(inst),
        Op::Extension if inst.text(0) == "SPV_GOOGLE_decorate_string" => !keeps_text,
        Op::Extension => NON_SEMANTIC_EXTENSIONS.contains(&&*inst.text(0)),
        Op::ExtInstImport => sets.contains(&inst.result),
        _ => module.set_of(inst).is_some() && sets.contains(&inst.operands[0]),
    });
}

/// Also removes the strings that nothing mentions any more, which may hold the whole source.
fn remove_with_strings(
    editor: &mut Editor<'_>,
    is_unwanted: impl Fn(&DecodedInstruction<'_>) -> bool,
) {
    let module = editor.module;
    let kept = module.insts.iter().filter(|inst| !is_unwanted(inst));
    let mentioned: FxHashSet<Id> = kept.flat_map(|inst| module.references(inst)).collect();
    editor.remove_where(|inst| {
        is_unwanted(inst) || inst.op == Op::String && !mentioned.contains(&inst.result)
    });
}

//! An invocation must enter and leave a fragment interlock exactly once, but DXC wraps each access
//! to a rasterizer-ordered view in an interlock of its own.

use spirv::Op;

use crate::edit::Editor;
use crate::module::DecodedInstruction;

fn is_interlock(inst: &DecodedInstruction<'_>) -> bool {
    matches!(inst.op, Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT)
}

/// Makes the whole of an entry point the critical section, unless it has one already that no
/// branch comes before. Its calls must have been inlined.
pub(crate) fn merge_interlocks(editor: &mut Editor<'_>) {
    let module = editor.module;
    for span in &module.functions {
        let insts = &module.insts[span.clone()];
        let is_entry_point =
            module.all(Op::EntryPoint).any(|(_, entry)| entry.operands[1] == insts[0].result);
        let marks: Vec<usize> =
            span.clone().filter(|&at| is_interlock(&module.insts[at])).collect();
        let branches = |inst: &DecodedInstruction<'_>| {
            matches!(inst.op, Op::BranchConditional | Op::Switch | Op::LoopMerge)
        };
        let is_once =
            matches!(*marks, [_, end] if !module.insts[span.start..end].iter().any(branches));
        if !is_entry_point || marks.is_empty() || is_once {
            continue;
        }
        let last_variable = insts.iter().rposition(|inst| inst.op == Op::Variable);
        let opening = last_variable.or_else(|| insts.iter().position(|inst| inst.op == Op::Label));
        let start = span.start + opening.unwrap_or(0) + 1;
        editor.insert(start, Op::BeginInvocationInterlockEXT, &[]);
        for at in span.clone().filter(|&at| module.insts[at].op == Op::Return) {
            editor.insert(at, Op::EndInvocationInterlockEXT, &[]);
        }
        marks.into_iter().for_each(|at| editor.remove(at));
    }
}

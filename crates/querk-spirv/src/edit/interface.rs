//! Takes the variables that no code uses out of an interface, or out of the module.

use indexmap::IndexSet;
use spirv::{Decoration, Op, StorageClass};

use super::Editor;
use crate::binary::Version;
use crate::module::{DecodedInstruction, Id, InputModule, is_attachment};

/// The kinds of variable that stay though nothing uses them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preserved {
    pub bindings: bool,
    pub inputs: bool,
    pub outputs: bool,
}

impl Preserved {
    pub(super) fn has(self, module: &InputModule<'_>, variable: &DecodedInstruction<'_>) -> bool {
        self.bindings && module.is_decorated(variable.result, Decoration::Binding)
            || self.inputs && is_in(variable, StorageClass::Input)
            || self.outputs && is_in(variable, StorageClass::Output)
            || is_initialized_output(variable)
    }
}

fn is_in(variable: &DecodedInstruction<'_>, class: StorageClass) -> bool {
    variable.operands[0] == class as u32
}

/// The next stage gets its value, though no code mentions it.
fn is_initialized_output(inst: &DecodedInstruction<'_>) -> bool {
    inst.op == Op::Variable && is_in(inst, StorageClass::Output) && inst.operands.len() > 1
}

fn is_module_variable(module: &InputModule<'_>, position: usize) -> bool {
    matches!(module.insts[position].op, Op::Variable | Op::UntypedVariableKHR)
        && module.function_at(position).is_none()
}

/// The positions of what `roots` are and mention, through calls and initialisers too.
fn reached(module: &InputModule<'_>, roots: impl Iterator<Item = Id>) -> IndexSet<usize> {
    let mut reached: IndexSet<usize> = roots.filter_map(|id| module.position(id)).collect();
    let mut visited = 0;
    while let Some(&position) = reached.get_index(visited) {
        visited += 1;
        let span = match module.function_at(position) {
            Some(number) if module.insts[position].op == Op::Function => {
                module.functions[number].clone()
            }
            Some(_) => continue,
            None => position..position + 1,
        };
        let is_code = |inst: &&DecodedInstruction<'_>| module.described_variable(inst).is_none();
        let ids = module.insts[span].iter().filter(is_code).flat_map(|it| module.references(it));
        reached.extend(ids.filter_map(|id| module.position(id)));
    }
    reached
}

pub(super) fn trim(editor: &mut Editor<'_>) {
    let module = editor.module;
    let lists_all_classes = module.header.version >= Version { major: 1, minor: 4 };
    for (position, entry_point) in module.all(Op::EntryPoint) {
        let used = reached(module, module.references(entry_point).take(1)).into_iter();
        let used = used.filter(|&at| is_module_variable(module, at)).map(|at| &module.insts[at]);
        let used = used.filter(|variable| {
            lists_all_classes
                || is_in(variable, StorageClass::Input)
                || is_in(variable, StorageClass::Output)
        });
        let used: IndexSet<Id> = used.map(|variable| variable.result).collect();
        let first_listed = module.id_positions(entry_point).nth(1);
        let (head, listed) =
            entry_point.operands.split_at(first_listed.unwrap_or(entry_point.operands.len()));
        let stays = |&id: &Id| {
            used.contains(&id) || module.definition(id).is_some_and(is_initialized_output)
        };
        // glslang leaves an empty struct out of the list, though the code stores to it.
        let list: IndexSet<&Id> = listed.iter().filter(|&id| stays(id)).chain(&used).collect();
        let operands: Vec<u32> = head.iter().chain(list).copied().collect();
        editor.change(position, Op::EntryPoint, &operands);
    }
}

/// Removes each variable at module scope that nothing uses and that `may_go`, and then the types
/// and constants that nothing uses, since Vulkan forbids some types to be there at all.
pub(crate) fn remove_unused_variables(
    editor: &mut Editor<'_>,
    may_go: impl Fn(&DecodedInstruction<'_>) -> bool,
) {
    let module = editor.module;
    let is_visible = |id| {
        let marks = [Decoration::SpecId, Decoration::LinkageAttributes];
        marks.into_iter().any(|mark| module.is_decorated(id, mark))
    };
    let is_optional = |position: usize| match &module.insts[position] {
        inst if inst.result == 0 || is_visible(inst.result) => false,
        inst if is_module_variable(module, position) => may_go(inst),
        inst if inst.op.is_constant() => !module.is_decorated(inst.result, Decoration::BuiltIn),
        inst => inst.op.is_type(),
    };
    let mut roots = Vec::new();
    for (position, inst) in module.insts.iter().enumerate() {
        match inst.op {
            Op::EntryPoint | Op::GroupDecorate | Op::GroupMemberDecorate => {}
            // A buffer's counter is of use only if the code mentions it.
            Op::DecorateId if inst.operands[1] == Decoration::CounterBuffer as u32 => {}
            op if is_attachment(op) => roots.extend(module.references(inst).skip(1)),
            _ if is_optional(position) => {}
            _ => {
                let described = module.described_variable(inst);
                let is_variable =
                    |id| module.position(id).is_some_and(|at| is_module_variable(module, at));
                let used =
                    module.references(inst).filter(|&id| Some(id) != described || !is_variable(id));
                roots.extend(used)
            }
        }
    }
    let used = reached(module, roots.into_iter());
    for position in 0..module.declarations().len() {
        if is_optional(position) && !used.contains(&position) {
            editor.remove(position);
        }
    }
}

//! Makes one array of an array of arrays of resources, since a Vulkan binding has one dimension.

use spirv::{Decoration, Op, StorageClass};

use crate::edit::Editor;
use crate::module::{DecodedInstruction, Id, InputModule, TypeShape, is_attachment};

/// The length of each dimension, outermost first, and the type of the elements.
fn dimensions(module: &InputModule<'_>, mut ty: Id) -> (Vec<Option<u32>>, Id) {
    let mut lengths = Vec::new();
    while let TypeShape::Array { element, length } = *module.types.shape(ty) {
        lengths.push(length);
        ty = element;
    }
    (lengths, ty)
}

pub(crate) fn flatten_arrays(editor: &mut Editor<'_>) {
    let module = editor.module;
    for (position, variable) in module.all(Op::Variable) {
        if module.is_decorated(variable.result, Decoration::Binding) {
            flatten(editor, position, variable);
        }
    }
}

/// Leaves the variable alone, unless every use of it picks one element.
fn flatten(
    editor: &mut Editor<'_>,
    position: usize,
    variable: &DecodedInstruction<'_>,
) -> Option<()> {
    let (module, class) = (editor.module, variable.operands[0]);
    let array = module.types.pointee(variable.result_type)?;
    let (lengths, element) = dimensions(module, array);
    if lengths.len() < 2 || class == StorageClass::AtomicCounter as u32 {
        return None;
    }
    let inner: Vec<u32> = lengths[1..].iter().copied().collect::<Option<_>>()?;
    let count = inner.iter().try_fold(lengths[0].unwrap_or(1), |all, &it| all.checked_mul(it))?;
    let is_runtime_array = module.definition(array)?.op == Op::TypeRuntimeArray;
    let is_word = |&index: &Id| module.types.ir(module.type_of(index)) == Some(querk_ir::Type::I32);
    let picks_element = |user: &DecodedInstruction<'_>| {
        matches!(user.op, Op::AccessChain | Op::InBoundsAccessChain)
            && user.operands.get(1..=lengths.len()).is_some_and(|it| it.iter().all(is_word))
    };
    let users = module.insts.iter().enumerate().filter(|(_, inst)| {
        !is_attachment(inst.op)
            && inst.op != Op::EntryPoint
            && !module.set_of(inst).is_some_and(|set| set.is_debug())
            && module.references(inst).any(|id| id == variable.result)
    });
    let users: Vec<_> = users.collect();
    if lengths[0].is_none() && !is_runtime_array || !users.iter().all(|it| picks_element(it.1)) {
        return None;
    }

    // The type of an array's length is an integer that is declared before the variable.
    let second = module.definition(module.types.member(array, 0)?)?;
    let word = Some(module.type_of(second.operands[1])).filter(|_| is_word(&second.operands[1]))?;
    let mut number = |value| editor.declare(position, Op::Constant, word, &[value]);
    let (count, inner) = (number(count), inner.into_iter().map(number).collect::<Vec<Id>>());
    let flat = match is_runtime_array {
        true => editor.declare(position, Op::TypeRuntimeArray, 0, &[element]),
        false => editor.declare(position, Op::TypeArray, 0, &[element, count]),
    };
    let pointer = editor.declare(position, Op::TypePointer, 0, &[class, flat]);
    editor.replace(position, Op::Variable, &[pointer, variable.result, class]);
    for (at, user) in users {
        let (indices, rest) = user.operands[1..].split_at(lengths.len());
        let index = indices[1..].iter().zip(&inner).fold(indices[0], |outer, (&index, &length)| {
            let row = editor.insert_value(at, Op::IMul, word, &[outer, length]);
            editor.insert_value(at, Op::IAdd, word, &[row, index])
        });
        editor.change(at, user.op, &[&[variable.result, index], rest].concat());
    }
    Some(())
}

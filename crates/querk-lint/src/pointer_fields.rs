//! The pointers that a host passes inside a struct. Each is a buffer, as a pointer argument is.

use querk_analysis::{fixed_place, object_of};
use querk_ir::{ConvertOp, Function, Op, ParamKind, Space, Type, Value, index_of};
use rustc_hash::FxHashMap;

use crate::Checked;

#[derive(Clone, Copy)]
pub(crate) struct PointerField {
    /// The struct's position among the parameters.
    pub(crate) parameter: usize,
    pub(crate) offset: i64,
    /// The first load of this field, which stands for the others.
    pub(crate) first_load: Value,
}

/// For each load of a pointer from a fixed place in a struct argument that the kernel only reads.
pub(crate) fn of(checked: &Checked) -> FxHashMap<Value, PointerField> {
    let function = &checked.function;
    let (mut fields, mut first_loads) = (FxHashMap::default(), FxHashMap::default());
    let mut is_intact = vec![None; function.params().len()];
    for (load, inst) in function.values() {
        if let (Op::Load(_), Type::Ptr(Space::Global | Space::Generic)) = (inst.op, inst.ty)
            && let Some((base, offset)) = fixed_place(function, function.args(load)[0])
            && let Ok(parameter) = function.params().binary_search(&base)
            && let ParamKind::Record { .. } = checked.kernel.params[parameter].kind
            && *is_intact[index_of(base)].get_or_insert_with(|| is_only_read(function, base))
        {
            let first_load = *first_loads.entry((parameter, offset)).or_insert(load);
            fields.insert(load, PointerField { parameter, offset, first_load });
        }
    }
    fields
}

fn is_only_read(function: &Function, record: Value) -> bool {
    function.values().all(|(user, inst)| {
        let others = match inst.op {
            Op::Load(_) | Op::PtrAdd { .. } | Op::Convert(ConvertOp::SpaceCast) => &[],
            Op::Copy { .. } => &function.args(user)[..1],
            _ => function.args(user),
        };
        !others
            .iter()
            .any(|&it| function.ty(it).space().is_some() && object_of(function, it) == record)
    })
}

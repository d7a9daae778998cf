//! Reads a part of read-only memory where it is, instead of from a copy of the whole.
//!
//! HLSL passes an array of textures by value. No variable may hold a texture, and scalar
//! replacement cannot cut up a variable whose index is computed, so the copy has to be bypassed.

use querk_ir::{Access, Function, Op, Rebuild, Rewrite, Space, Type, Value, index_of, rewrite};
use rustc_hash::FxHashMap;

use crate::Layouts;

#[derive(Clone, Copy)]
enum Index {
    Known(u32),
    Computed(Value),
}

/// A place in read-only memory.
struct Original {
    base: Value,
    path: Vec<Index>,
    pointer: Type,
    access: Access,
}

struct Forwarder(FxHashMap<Value, Original>);

pub(crate) fn forward(function: &Function, layouts: &dyn Layouts) -> Option<Function> {
    // For each variable, its stores; or `None` if something else than those may write it.
    let mut stores = FxHashMap::<Value, Option<Vec<Value>>>::default();
    let mut is_used_whole = vec![false; function.size()];
    for (value, inst) in function.values() {
        if inst.op == Op::Variable && function.args(value).is_empty() {
            stores.insert(value, Some(Vec::new()));
        }
        for (operand, &arg) in function.args(value).iter().enumerate() {
            is_used_whole[index_of(arg)] |= !matches!(inst.op, Op::Member(_));
            match (stores.get_mut(&split(function, arg).0), inst.op, operand) {
                (None, ..) | (_, Op::Load(_) | Op::Chain, 0) => {}
                (Some(Some(known)), Op::Store(_), 0) => known.push(value),
                (Some(known), ..) => *known = None,
            }
        }
    }
    let original = |value: Value| match (function.op(value), function.args(value)) {
        (Op::Member(index), &[whole]) if !is_used_whole[index_of(whole)] => {
            original(function, layouts, whole, vec![Index::Known(index)])
        }
        (Op::Load(_), &[pointer]) => {
            let (variable, path) = split(function, pointer);
            let (stored, rest) = only_writer(function, stores.get(&variable)?.as_ref()?, &path)?;
            original(function, layouts, stored, rest)
        }
        _ => None,
    };
    let originals: FxHashMap<Value, Original> =
        function.values().filter_map(|(value, _)| Some((value, original(value)?))).collect();
    (!originals.is_empty()).then(|| rewrite(function, &mut Forwarder(originals)))
}

/// What a pointer is into, and the path there.
fn split(function: &Function, pointer: Value) -> (Value, Vec<Index>) {
    let index = |&value: &Value| match function.constant(value).map(u32::try_from) {
        Some(Ok(known)) => Index::Known(known),
        _ => Index::Computed(value),
    };
    match (function.op(pointer), function.args(pointer)) {
        (Op::Chain, [base, indices @ ..]) => (*base, indices.iter().map(index).collect()),
        _ => (pointer, Vec::new()),
    }
}

/// The stored value that `path` must lie within, and the path within that. If the store has not
/// run, the variable is undefined, and so may as well hold that value.
fn only_writer(
    function: &Function,
    stores: &[Value],
    path: &[Index],
) -> Option<(Value, Vec<Index>)> {
    let compared = |written: &[Index]| {
        let pair = |pair| match pair {
            (&Index::Known(left), &Index::Known(right)) => Some(left == right),
            _ => None,
        };
        written.iter().zip(path).map(pair).collect::<Vec<Option<bool>>>()
    };
    let stores = stores.iter().map(|&store| function.args(store));
    let stores = stores.map(|args| (args[1], split(function, args[0]).1));
    let mut overlapping = stores.filter(|(_, written)| !compared(written).contains(&Some(false)));
    let (stored, written) = overlapping.next().filter(|_| overlapping.next().is_none())?;
    let rest = path.get(written.len()..).filter(|_| !compared(&written).contains(&None))?;
    Some((stored, rest.to_vec()))
}

/// Where the part of `value` at `path` was loaded from, if that is the same place everywhere.
fn original(
    function: &Function,
    layouts: &dyn Layouts,
    mut value: Value,
    mut path: Vec<Index>,
) -> Option<Original> {
    let (access, pointer) = loop {
        match (function.op(value), function.args(value), path.first()) {
            (Op::Member(index), &[whole], _) => {
                path.insert(0, Index::Known(index));
                value = whole;
            }
            (Op::Aggregate { .. }, members, Some(&Index::Known(index))) => {
                path.remove(0);
                value = *members.get(index as usize)?;
            }
            (Op::Load(access), &[pointer], _) if access.align <= 1 => break (access, pointer),
            _ => return None,
        }
    };
    let (base, first) = split(function, pointer);
    let is_fixed = (function.is_floating(base) || function.params().contains(&base))
        && function.ty(base).space() == Some(Space::Constant)
        && first.iter().all(|index| matches!(index, Index::Known(_)));
    let step = |outer, index: &Index| match *index {
        Index::Known(index) => layouts.pointer_to_member(outer, index),
        Index::Computed(_) => layouts.pointer_to_member(outer, 0),
    };
    let pointer = path.iter().try_fold(function.ty(pointer), step).filter(|_| is_fixed)?;
    Some(Original { base, path: [first, path].concat(), pointer, access })
}

impl Rewrite for Forwarder {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some(original) = self.0.get(&value) else {
            cx.copy(value);
            return;
        };
        let mut args = vec![cx.value(original.base)];
        args.extend(original.path.iter().map(|&index| match index {
            Index::Known(index) => cx.to.i32(index),
            Index::Computed(index) => cx.value(index),
        }));
        let pointer = cx.to.inst(Op::Chain, original.pointer, &args);
        let loaded = cx.to.load(cx.from.ty(value), pointer, original.access);
        cx.bind(value, loaded);
    }
}

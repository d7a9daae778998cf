//! Makes one store of the two that end the arms of an `if`, where both go to the same place.
//!
//! Work-items that take different arms then store together, and what is left of the `if` often
//! becomes a selection.

use querk_ir::{
    Construct, Function, ImageOp, Label, Op, Rebuild, Rewrite, Value, ValueList, Values, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How far the arithmetic of two addresses is compared.
const MAX_DEPTH: u32 = 6;

pub(crate) fn sink(function: &Function) -> Option<Function> {
    let mut sinker = Sinker::default();
    for (construct, inst) in function.values() {
        if let Op::Construct(id) = inst.op
            && let &Construct::If { exit, then, otherwise } = function.construct(id)
            && let Some(stores) = final_stores(function, construct, exit, [then, otherwise])
        {
            sinker.after.insert(exit, (construct, stores[0]));
            sinker.stores.extend(stores);
            let jumps = [then, otherwise].map(|arm| function.terminator(arm));
            sinker.before.extend(jumps.into_iter().zip(stores));
        }
    }
    (!sinker.after.is_empty()).then(|| rewrite(function, &mut sinker))
}

/// The last instruction of each arm, if those store values of one type to one place.
fn final_stores(
    function: &Function,
    construct: Value,
    exit: Label,
    arms: [ValueList; 2],
) -> Option<[Value; 2]> {
    let [first, second] = arms.map(|arm| match *function.list(arm) {
        [.., store, jump] if function.op(jump) == Op::Jump(exit) => Some(store),
        _ => None,
    });
    let (first, second) = (first?, second?);
    let is_store = match function.op(first) {
        Op::Store(access) => !access.volatile && !access.is_async,
        op => matches!(op, Op::Image(ImageOp::Write(_))),
    };
    if !is_store || function.op(first) != function.op(second) {
        return None;
    }
    let (&value, place) = function.args(first).split_last()?;
    let (&other_value, other_place) = function.args(second).split_last()?;
    let is_one_place = std::iter::zip(place, other_place)
        .all(|(&left, &right)| are_alike(function, construct, [left, right], MAX_DEPTH));
    let ty = function.ty(value);
    (is_one_place && ty == function.ty(other_value) && (ty.is_int() || ty.is_float()))
        .then_some([first, second])
}

/// Whether both are the same arithmetic on values from before the construct.
fn are_alike(function: &Function, construct: Value, [left, right]: [Value; 2], depth: u32) -> bool {
    if left == right {
        return left < construct || function.is_floating(left);
    }
    let mut operands = std::iter::zip(function.args(left), function.args(right));
    depth > 0
        && function.op(left).is_speculatable()
        && (function.op(left), function.ty(left)) == (function.op(right), function.ty(right))
        && operands.all(|(&left, &right)| are_alike(function, construct, [left, right], depth - 1))
}

#[derive(Default)]
struct Sinker {
    stores: FxHashSet<Value>,
    /// The store that stands before each arm's final jump.
    before: FxHashMap<Value, Value>,
    /// By its exit, each `if` and the store of its first arm.
    after: FxHashMap<Label, (Value, Value)>,
}

impl Rewrite for Sinker {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !self.stores.contains(&value) {
            cx.copy(value);
        }
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        let mut values = cx.args(jump);
        if let Some(&store) = self.before.get(&jump) {
            values.extend(cx.from.args(store).last().map(|&stored| cx.value(stored)));
        }
        values
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        cx.bind_all(cx.from.label_params(label), values);
        let Some(&(construct, store)) = self.after.get(&label) else { return };
        let (_, place) = cx.from.args(store).split_last().expect("a store has a value");
        let is_within = |value| value > construct;
        let mut operands: Values = place.iter().map(|&it| cx.recompute(it, &is_within)).collect();
        operands.extend(values.last().copied());
        cx.attribute_to(store);
        cx.to.inst(cx.from.op(store), cx.from.ty(store), &operands);
    }
}

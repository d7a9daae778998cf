//! Carries a fact about pointers along every chain of them at once.
//!
//! The analyses of pointers scan a function until nothing changes, and one scan takes a fact only
//! once around a loop. That is enough for nearly all code. But a loop that shifts `n` pointers by one
//! place in each iteration would need `n` scans.

use querk_analysis::{PointerSource, Tree, choices_of};
use querk_ir::{Function, Value, index_of};
use smallvec::SmallVec;

/// Swapping two buffers in a loop takes this many scans, and should not pay for the table here.
pub(crate) const PLAIN_SCANS: usize = 3;

/// Calls `pass_on(from, to)` wherever one pointer, image or sampler is made from another, and again
/// after `from` has changed. It returns whether it has changed what is known of `to`.
pub(crate) fn spread(function: &Function, mut pass_on: impl FnMut(Value, Value) -> bool) {
    let tree = Tree::of(function);
    let handles = function.values().filter(|(_, inst)| inst.ty.is_handle());
    let mut pending: Vec<Value> = handles.map(|(value, _)| value).collect();
    let mut derived = vec![SmallVec::<[Value; 2]>::new(); function.size()];
    for &to in &pending {
        let mut add = |from: Value| derived[index_of(from)].push(to);
        match PointerSource::of(function, to) {
            PointerSource::Derived(from) => add(from),
            PointerSource::Choice => choices_of(function, &tree, to).for_each(add),
            _ => {}
        }
    }
    while let Some(from) = pending.pop() {
        pending.extend(derived[index_of(from)].iter().filter(|&&to| pass_on(from, to)));
    }
}

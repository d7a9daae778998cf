//! Keeps inlining from erasing a read that a callee makes.

use std::sync::Arc;

use querk_ir::{Access, Function, Op, Rebuild, Rewrite, Value, rewrite};

use crate::reach::is_shared;

/// Marks each load from shared memory whose value the function uses, so that it stays once the
/// function is inlined into a caller that ignores the result. Such a read races all the same.
pub fn keep_shared_loads(function: Arc<Function>) -> Arc<Function> {
    let has_change = function.values().any(|(value, _)| changed_access(&function, value).is_some());
    if has_change { Arc::new(rewrite(&function, &mut KeepLoads)) } else { function }
}

fn changed_access(function: &Function, value: Value) -> Option<Access> {
    let Op::Load(access) = function.op(value) else { return None };
    // A load that is marked already is one that `-O0` has kept although nothing uses it. Flags must
    // not change a finding, so it loses its mark.
    let is_kept = !access.is_kept && is_shared(function.ty(function.args(value)[0]).space());
    (is_kept != access.is_kept).then_some(Access { is_kept, ..access })
}

struct KeepLoads;

impl Rewrite for KeepLoads {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some(access) = changed_access(cx.from, value) else {
            cx.copy(value);
            return;
        };
        let pointer = cx.value(cx.from.args(value)[0]);
        let loaded = cx.to.load(cx.from.ty(value), pointer, access);
        cx.bind(value, loaded);
    }
}

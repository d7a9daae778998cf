//! Removes the stores that store nothing: an undefined value, or a struct without members.
//!
//! HLSL compilers copy every member of an entry point's result to an output, also those that the
//! shader never set. Such an output may have a type that Vulkan does not allow.

use querk_ir::{Function, Op, Rebuild, Rewrite, Value, rewrite};

use crate::Layouts;

struct Remover<'a>(&'a dyn Layouts);

pub(crate) fn remove(function: &Function, layouts: &dyn Layouts) -> Option<Function> {
    let mut remover = Remover(layouts);
    let has_any = function.values().any(|(value, _)| remover.stores_nothing(function, value));
    has_any.then(|| rewrite(function, &mut remover))
}

impl Remover<'_> {
    fn stores_nothing(&self, function: &Function, inst: Value) -> bool {
        let (Op::Store(_), &[_, value]) = (function.op(inst), function.args(inst)) else {
            return false;
        };
        function.op(value) == Op::Undef || self.0.length(function.ty(value)) == Some(0)
    }
}

impl Rewrite for Remover<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !self.stores_nothing(cx.from, value) {
            cx.copy(value);
        }
    }
}

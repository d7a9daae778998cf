//! A failed `assert` or a trap, which must end its launch.
//!
//! Vulkan has no way to end a dispatch. A call of the headers' `__hip_fail` becomes a store of its error
//! code to one word of device memory, which the runtime reads after the launch. The thread then
//! returns, and so does each caller when it sees the word, so the bad access that an assertion guards
//! is never made.

use std::sync::Arc;

use querk_analysis::Tree;
use querk_ir::{
    Access, Builder, CompareOp, Construct, Function, Op, Program, Rebuild, Rewrite, Space, Symbol,
    SymbolKind, Type, Value, rewrite,
};
use querk_opt::verified;
use rustc_hash::FxHashSet;

/// It has no definition, since it is always the first word of the runtime's variables.
pub(super) const FAILURE_WORD: Symbol = Symbol::new_static(".failure");

/// The two front ends have different keys for the function.
pub fn is_failure(callee: &Symbol) -> bool {
    matches!(callee.kind(), SymbolKind::Source("__hip_fail" | "__hip_fail(unsigned int)"))
}

/// The result mentions [`FAILURE_WORD`], so it is whole only once its variables have been passed.
pub fn return_after_failure(program: &Program) -> Program {
    let (mut returning, mut failing) = (program.clone(), FxHashSet::default());
    returning.functions.retain(|name, _| !is_failure(name));
    for (name, function) in &program.functions {
        if function.calls().any(|(_, callee)| is_failure(callee) || failing.contains(callee)) {
            let mut pass = Returning { failing: &failing, tree: Tree::of(function) };
            let checked = verified("returning after a failure", rewrite(function, &mut pass));
            returning.functions[name] = Arc::new(checked);
            failing.insert(name);
        }
    }
    returning
}

struct Returning<'a> {
    /// The functions in which a thread can fail.
    failing: &'a FxHashSet<&'a Symbol>,
    tree: Tree,
}

impl Returning<'_> {
    /// Nothing may leave a loop from its continuing region.
    fn can_return_at(&self, function: &Function, value: Value) -> bool {
        let parents = std::iter::successors(self.tree.parent(value), |it| self.tree.parent(it.0));
        let mut regions = parents.map(|(construct, region)| (function.op(construct), region));
        !regions.any(|(op, region)| {
            matches!(op, Op::Construct(id)
                if matches!(function.construct(id), Construct::Loop(it) if it.continuing == region))
        })
    }
}

impl Rewrite for Returning<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let callee = match cx.from.op(value) {
            Op::Call(callee) => Some(cx.from.symbol(callee)),
            _ => None,
        };
        let word = |b: &mut Builder| b.global(&FAILURE_WORD, Type::Ptr(Space::Global));
        let has_failed = if callee.is_some_and(is_failure) {
            let (word, code) = (word(cx.to), cx.args(value)[0]);
            cx.to.store(word, code, Access::aligned(4));
            cx.to.bool(true)
        } else {
            cx.copy(value);
            if !callee.is_some_and(|it| self.failing.contains(it)) {
                return;
            }
            let word = word(cx.to);
            let code = cx.to.load(Type::I32, word, Access::aligned(4));
            cx.to.compare_const(CompareOp::Ne, code, 0)
        };
        if self.can_return_at(cx.from, value) {
            let (b, result) = (&mut *cx.to, cx.from.signature.result);
            b.begin_if(has_failed);
            let unused = (result != Type::Void).then(|| b.undef(result));
            b.ret(unused);
            b.begin_else();
            b.end();
        }
    }
}

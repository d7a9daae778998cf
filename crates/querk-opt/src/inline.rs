//! Replaces calls by their callees' bodies, under a budget.
//!
//! Drivers inline everything in the end, so the gain here is what promotion and folding can then
//! see. That is not worth a module that grows many times over.

use querk_ir::{
    Definitions, Function, Inlining, Label, Op, Rebuild, Rewrite, Symbol, Value, rewrite,
};
use rustc_hash::FxHashMap;

use crate::OptimizationLevel;

/// A callee this small costs little more than the call.
const TINY_CALLEE: usize = 24;
/// About a dozen lines of source. Such a helper often folds away in part once its arguments are
/// known.
const SMALL_CALLEE: usize = 120;
/// Bounds the growth of a tree of `always_inline` functions.
const LARGEST_FORCED_CALLEE: usize = 4_000;
/// Once a caller has grown by this much, only tiny and forced callees are inlined.
const GROWTH_BUDGET: usize = 20_000;
/// Even where every call is to go, growth stops here, well within SPIR-V's limit on ids.
const LARGEST_GROWTH: usize = 1_000_000;
/// A call within this many constructs and callees stays, which bounds the stack here and keeps the
/// result within SPIR-V's limit on nesting.
const MAX_DEPTH: usize = 128;

/// A call that might be replaced by its callee's body.
#[derive(Clone, Copy)]
pub(crate) struct CallSite<'a> {
    pub(crate) callee: &'a Function,
    /// By how much the caller has grown so far.
    pub(crate) growth: usize,
    has_only_constants: bool,
}

/// Whether the call is worth inlining, however often its callee is called.
pub(crate) fn is_small(call: CallSite<'_>, level: OptimizationLevel) -> bool {
    let CallSite { callee, growth, has_only_constants } = call;
    // A maths function of constants folds away.
    if has_only_constants && callee.name().is_library() && level != OptimizationLevel::None {
        return true;
    }
    let limit = match (callee.signature.inlining, level) {
        (Inlining::Always, _) => LARGEST_FORCED_CALLEE,
        (Inlining::Never, _) | (_, OptimizationLevel::None) => 0,
        (_, OptimizationLevel::Speed) if growth < GROWTH_BUDGET => SMALL_CALLEE,
        _ => TINY_CALLEE,
    };
    callee.size() <= limit
}

/// Whether the call can be inlined at all.
pub(crate) fn is_possible(CallSite { callee, growth, .. }: CallSite<'_>) -> bool {
    callee.signature.inlining != Inlining::Never && growth + callee.size() <= LARGEST_GROWTH
}

/// How many places use each function.
pub(crate) struct CallCounts(FxHashMap<Symbol, u32>);

impl CallCounts {
    /// `roots` are used from outside, and so must stay whoever else calls them.
    pub(crate) fn of<'a>(
        functions: impl Iterator<Item = &'a Function>,
        roots: &[Symbol],
    ) -> CallCounts {
        let mut counts: FxHashMap<Symbol, u32> =
            roots.iter().map(|root| (root.clone(), 2)).collect();
        for (_, callee) in functions.flat_map(|function| function.calls()) {
            *counts.entry(callee.clone()).or_default() += 1;
        }
        CallCounts(counts)
    }

    /// A function that is called once can be inlined for free, whatever its size.
    pub(crate) fn absorbs(&self, function: &Function) -> bool {
        self.0.get(function.name()) == Some(&1) && function.signature.inlining != Inlining::Never
    }
}

/// Inlines each call that `is_wanted`. `None` if none is.
pub(crate) fn inline(
    function: &Function,
    definitions: &dyn Definitions,
    is_wanted: impl Fn(CallSite<'_>) -> bool,
) -> Option<Function> {
    let mut calls = function.calls().filter_map(|(call, name)| {
        let has_only_constants = function.args(call).iter().all(|&it| function.is_constant(it));
        Some(CallSite { callee: definitions.function(name)?, growth: 0, has_only_constants })
    });
    if !calls.any(&is_wanted) {
        return None;
    }
    let mut inliner = Inliner { definitions, is_wanted, growth: 0, returns: Vec::new() };
    Some(rewrite(function, &mut inliner))
}

struct Inliner<'a, F> {
    definitions: &'a dyn Definitions,
    is_wanted: F,
    growth: usize,
    /// Where each callee that is being inlined returns to.
    returns: Vec<Label>,
}

impl<F: Fn(CallSite<'_>) -> bool> Rewrite for Inliner<'_, F> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        match cx.from.op(value) {
            Op::Return if let Some(&exit) = self.returns.last() => {
                let results = cx.args(value);
                cx.to.jump(exit, &results);
            }
            Op::Call(name)
                if let Some(callee) = self.definitions.function(cx.from.symbol(name))
                    && cx.to.depth() < MAX_DEPTH
                    && let has_only_constants =
                        cx.args(value).iter().all(|&it| cx.to.constant(it).is_some())
                    && (self.is_wanted)(CallSite {
                        callee,
                        growth: self.growth,
                        has_only_constants,
                    }) =>
            {
                self.expand(cx, value, callee);
            }
            _ => _ = cx.copy(value),
        }
    }
}

impl<F: Fn(CallSite<'_>) -> bool> Inliner<'_, F> {
    fn expand(&mut self, cx: &mut Rebuild<'_>, call: Value, callee: &Function) {
        let args = cx.args(call);
        let called_at = cx.to.origin();
        self.growth += callee.size();
        self.returns.push(cx.to.begin_block());
        let mut body = Rebuild::new(callee, cx.to, Some(called_at));
        body.bind_all(callee.params(), &args);
        body.run(self);
        self.returns.pop();
        if let Some(&result) = cx.to.end().first() {
            cx.bind(call, result);
        }
    }
}

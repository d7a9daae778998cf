//! The passes by name, and the order in which they run on one function.

use std::time::{Duration, Instant};

use querk_ir::{Definitions, Function, Rewrite, Symbol, rewrite};

use crate::variables::{self, Layouts};
use crate::{
    OptimizationLevel, constants, copies, dead_stores, hoist, inline, promote, returns, sink,
    strength, unroll, verified,
};

/// Each round of unrolling can reveal a constant index or bound for the next.
const MAX_ROUNDS: usize = 4;

querk_ir::spelled_enum! {
    Pass {
        Inline = "inline",
        /// Inlines every call that can be.
        InlineAll = "inline-all",
        MergeReturns = "merge-returns",
        ForwardCopies = "forward-copies",
        /// Cuts typed variables into their members, and promotes those.
        ScalarReplacement = "scalar-replacement",
        Promote = "promote",
        Unroll = "unroll",
        ConstantPropagation = "sccp",
        DeadStores = "dead-stores",
        SinkStores = "sink-stores",
        Hoist = "licm",
        StrengthReduction = "strength-reduction",
        /// A plain rebuild.
        Simplify = "simplify",
    }
}

/// Is told of each pass that has run, with the function as it then stands.
pub type Observer<'a> = &'a dyn Fn(Pass, &Function, Duration);

#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub(crate) definitions: &'a dyn Definitions,
    pub(crate) level: OptimizationLevel,
    layouts: Option<&'a dyn Layouts>,
    own_variables: &'a [Symbol],
    pub(crate) observer: Option<Observer<'a>>,
}

/// The pass that copies everything as it is.
pub(crate) struct Unchanged;

impl Rewrite for Unchanged {}

impl<'a> Pipeline<'a> {
    pub fn new(definitions: &'a dyn Definitions, level: OptimizationLevel) -> Pipeline<'a> {
        Pipeline { definitions, level, layouts: None, own_variables: &[], observer: None }
    }

    /// Imported code has typed variables. `own_variables` are those at module scope that only one
    /// call of one function uses.
    pub fn for_imported(self, layouts: &'a dyn Layouts, own_variables: &'a [Symbol]) -> Self {
        Pipeline { layouts: Some(layouts), own_variables, ..self }
    }

    /// `None` if the pass finds nothing to do.
    pub fn run(&self, pass: Pass, function: &Function) -> Option<Function> {
        self.observed(pass, function, || match pass {
            Pass::Inline => inline::inline(function, self.definitions, |call| {
                inline::is_small(call, self.level)
            }),
            Pass::InlineAll => inline::inline(function, self.definitions, inline::is_possible),
            Pass::MergeReturns => returns::merge(function),
            Pass::ForwardCopies => copies::forward(function, self.layouts?),
            Pass::ScalarReplacement => {
                let split = variables::split(function, self.layouts?, self.own_variables)?;
                Some(promote(&verified("splitting variables", split), self.definitions, self.level))
            }
            Pass::Promote => {
                promote::may_help(function).then(|| promote(function, self.definitions, self.level))
            }
            Pass::Unroll => unroll::unroll(function, self.level),
            Pass::ConstantPropagation => constants::propagate(function),
            Pass::DeadStores => dead_stores::remove(function),
            Pass::SinkStores => sink::sink(function),
            Pass::Hoist => hoist::hoist(function),
            Pass::StrengthReduction => strength::reduce(function),
            Pass::Simplify => Some(rewrite(function, &mut Unchanged)),
        })
    }

    pub(crate) fn observed(
        &self,
        pass: Pass,
        function: &Function,
        run: impl FnOnce() -> Option<Function>,
    ) -> Option<Function> {
        let start = self.observer.map(|_| Instant::now());
        let result = run().map(|result| verified(pass.name(), result));
        if let Some((observer, start)) = self.observer.zip(start) {
            observer(pass, result.as_ref().unwrap_or(function), start.elapsed());
        }
        result
    }

    /// Returns whether the pass changed the function.
    fn apply(&self, pass: Pass, function: &mut Function) -> bool {
        self.run(pass, function).map(|result| *function = result).is_some()
    }

    /// Optimises a function that has just been lowered or read.
    pub fn simplify(&self, function: &Function) -> Function {
        let promoted = self
            .run(Pass::ScalarReplacement, function)
            .or_else(|| self.run(Pass::Promote, function));
        let function = promoted.unwrap_or_else(|| function.clone());
        match self.run(Pass::Inline, &function) {
            Some(inlined) => self.after_inlining(inlined),
            None => self.improve(function),
        }
    }

    pub(crate) fn after_inlining(&self, mut function: Function) -> Function {
        self.promote_all(&mut function);
        self.improve(function)
    }

    fn promote_all(&self, function: &mut Function) {
        if !self.apply(Pass::ScalarReplacement, function) {
            self.apply(Pass::Promote, function);
        }
    }

    fn improve(&self, mut function: Function) -> Function {
        if self.level == OptimizationLevel::None {
            return function;
        }
        for _ in 0..MAX_ROUNDS {
            let mut has_changed =
                function.has_stale_users() && self.apply(Pass::Simplify, &mut function);
            has_changed |= self.apply(Pass::ConstantPropagation, &mut function);
            has_changed |= self.apply(Pass::Unroll, &mut function);
            if has_changed {
                self.promote_all(&mut function);
            } else if !self.apply(Pass::ScalarReplacement, &mut function) {
                break;
            }
        }
        // In a chain of `else if`, each round brings the store out by one level.
        for _ in 0..MAX_ROUNDS {
            if !self.apply(Pass::SinkStores, &mut function) {
                break;
            }
        }
        for pass in [Pass::DeadStores, Pass::Hoist, Pass::StrengthReduction] {
            self.apply(pass, &mut function);
        }
        function
    }
}

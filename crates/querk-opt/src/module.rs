//! Optimises the functions of an imported module together.

use std::sync::Arc;

use querk_ir::{Definitions, Function, Global, Inlining, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inline::{self, CallCounts};
use crate::{Layouts, Observer, OptimizationLevel, Pass, Pipeline, empty_stores};

/// Inlining can kill a call, which leaves its callee with one call less.
const MAX_ROUNDS: usize = 8;

/// Which passes to run.
#[derive(Clone, Debug, PartialEq)]
pub enum Schedule {
    Level(OptimizationLevel),
    Passes(Vec<Pass>),
    /// Optimises for speed, and spares no effort to leave no call and no variable.
    Legalize,
}

impl Schedule {
    /// Whether it asks for enough that [`Schedule::Legalize`] may take its place.
    pub fn can_legalize(&self) -> bool {
        match self {
            Schedule::Level(level) => *level != OptimizationLevel::None,
            Schedule::Passes(passes) => passes.contains(&Pass::InlineAll),
            Schedule::Legalize => true,
        }
    }
}

pub struct ModuleProgram<'a> {
    /// A function that is called but missing here is left alone.
    pub functions: FxHashMap<Symbol, Arc<Function>>,
    /// The functions that something other than these functions' calls refers to, in order.
    pub roots: Vec<Symbol>,
    /// Those of the roots that only run as the whole of an invocation.
    pub entry_points: Vec<Symbol>,
    /// The variables of which each invocation has its own, and which only these functions mention.
    pub private_variables: FxHashSet<Symbol>,
    pub layouts: &'a dyn Layouts,
    pub observer: Option<Observer<'a>>,
}

impl Definitions for ModuleProgram<'_> {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        self.functions.get(name)
    }

    fn global(&self, _: &Symbol) -> Option<&Arc<Global>> {
        None
    }
}

/// An update that runs `pass`, and then what may gain from it.
fn cleaned_up(pass: Pass) -> impl Fn(&Pipeline<'_>, &Function) -> Option<Function> {
    move |pipeline, function| Some(pipeline.after_inlining(pipeline.run(pass, function)?))
}

impl ModuleProgram<'_> {
    /// Leaves only the functions that the roots reach.
    pub fn optimize(&mut self, schedule: &Schedule) {
        match *schedule {
            Schedule::Level(level) => self.optimize_at(level),
            Schedule::Legalize => self.legalize(),
            Schedule::Passes(ref passes) => {
                // Reading leaves phis in allocations, which cannot be written.
                self.update_each(OptimizationLevel::Speed, |pipeline, function| {
                    Some(crate::promote(function, pipeline.definitions, pipeline.level))
                });
                passes.iter().for_each(|&pass| self.run(pass));
            }
        }
        let live: FxHashSet<Symbol> = self.live_functions().into_iter().collect();
        self.functions.retain(|name, _| live.contains(name));
    }

    fn optimize_at(&mut self, level: OptimizationLevel) {
        self.update_each(level, |pipeline, function| Some(pipeline.simplify(function)));
        for _ in 0..MAX_ROUNDS {
            if level == OptimizationLevel::None || !self.inline(level, true) {
                break;
            }
        }
        self.update_owners(level, cleaned_up(Pass::ScalarReplacement));
    }

    fn legalize(&mut self) {
        let level = OptimizationLevel::Speed;
        self.update_each(level, |pipeline, function| {
            let simplified = pipeline.simplify(function);
            cleaned_up(Pass::InlineAll)(pipeline, &simplified).or(Some(simplified))
        });
        // Each round sees through one more copy, or one more pointer that was kept in a variable.
        for _ in 0..MAX_ROUNDS {
            let has_promoted = self.update_owners(level, cleaned_up(Pass::ScalarReplacement));
            if !self.update_each(level, cleaned_up(Pass::ForwardCopies)) && !has_promoted {
                break;
            }
        }
        let layouts = self.layouts;
        self.update_each(level, |pipeline, function| {
            Some(pipeline.after_inlining(empty_stores::remove(function, layouts)?))
        });
    }

    fn run(&mut self, pass: Pass) {
        if pass == Pass::Inline {
            self.inline(OptimizationLevel::Speed, false);
            return;
        }
        self.update_each(OptimizationLevel::Speed, |pipeline, function| {
            pipeline.run(pass, function)
        });
        if pass == Pass::ScalarReplacement {
            self.update_owners(OptimizationLevel::Speed, |pipeline, function| {
                pipeline.run(pass, function)
            });
        }
    }

    fn pipeline<'p>(
        &'p self,
        level: OptimizationLevel,
        own_variables: &'p [Symbol],
    ) -> Pipeline<'p> {
        let mut pipeline = Pipeline::new(self, level).for_imported(self.layouts, own_variables);
        pipeline.observer = self.observer;
        pipeline
    }

    /// Updates each live function, callees first. Returns whether any changed.
    fn update_each(
        &mut self,
        level: OptimizationLevel,
        update: impl Fn(&Pipeline<'_>, &Function) -> Option<Function>,
    ) -> bool {
        let mut has_changed = false;
        for name in self.live_functions() {
            if let Some(updated) = update(&self.pipeline(level, &[]), &self.functions[&name]) {
                self.functions.insert(name, Arc::new(updated));
                has_changed = true;
            }
        }
        has_changed
    }

    /// Inlines what is small or called once.
    fn inline(&mut self, level: OptimizationLevel, cleans_up: bool) -> bool {
        let live = self.live_functions();
        let counts = CallCounts::of(live.iter().map(|name| &*self.functions[name]), &self.roots);
        self.update_each(level, |pipeline, function| {
            if counts.absorbs(function) {
                return None;
            }
            let is_wanted = |call: inline::CallSite<'_>| {
                counts.absorbs(call.callee) || inline::is_small(call, level)
            };
            let inlined = pipeline.observed(Pass::Inline, function, || {
                inline::inline(function, pipeline.definitions, is_wanted)
            })?;
            Some(if cleans_up { pipeline.after_inlining(inlined) } else { inlined })
        })
    }

    /// Updates each entry point that has private variables which no called function uses. Two
    /// entry points never run in one invocation, so each has such a variable to itself. Returns
    /// whether any changed.
    fn update_owners(
        &mut self,
        level: OptimizationLevel,
        update: impl Fn(&Pipeline<'_>, &Function) -> Option<Function>,
    ) -> bool {
        let live = self.live_functions();
        let callees = live.iter().flat_map(|name| self.functions[name].calls());
        let callees: FxHashSet<&Symbol> = callees.map(|(_, callee)| callee).collect();
        let (owners, others): (Vec<&Symbol>, Vec<&Symbol>) = live
            .iter()
            .partition(|name| self.entry_points.contains(name) && !callees.contains(name));
        let shared = others.into_iter().flat_map(|name| self.functions[name].symbols());
        let shared: FxHashSet<Symbol> = shared.cloned().collect();
        let mut has_changed = false;
        for name in owners {
            let function = &self.functions[name];
            let is_own =
                |it: &&Symbol| self.private_variables.contains(*it) && !shared.contains(*it);
            let own: Vec<Symbol> = function.symbols().filter(is_own).cloned().collect();
            if !own.is_empty()
                && let Some(updated) = update(&self.pipeline(level, &own), function)
            {
                self.functions.insert(name.clone(), Arc::new(updated));
                has_changed = true;
            }
        }
        has_changed
    }

    /// The functions that the roots reach, callees first. One in each cycle is barred from inlining.
    fn live_functions(&mut self) -> Vec<Symbol> {
        let (mut order, mut is_finished) = (Vec::new(), FxHashMap::default());
        let mut work: Vec<(Symbol, bool)> =
            self.roots.iter().rev().map(|root| (root.clone(), false)).collect();
        while let Some((name, is_leaving)) = work.pop() {
            let Some(function) = self.functions.get_mut(&name) else { continue };
            match is_finished.get(&name) {
                _ if is_leaving => {
                    is_finished.insert(name.clone(), true);
                    order.push(name);
                }
                Some(true) => {}
                Some(false) => Arc::make_mut(function).signature.inlining = Inlining::Never,
                None => {
                    is_finished.insert(name.clone(), false);
                    work.push((name, true));
                    work.extend(function.calls().map(|(_, callee)| (callee.clone(), false)));
                }
            }
        }
        order
    }
}

//! A kernel's whole program after each pass, so that a test can find the pass that broke it.

use std::cell::RefCell;
use std::sync::Arc;

use querk_ir::{Function, Kernel, Program};
use querk_target::Costs;

use crate::{OptimizationLevel, Pass, Pipeline, Remarks, kernel, nests};

/// Optimises a program that has just been lowered, as a compile at `-O` does. Gives the name of each
/// pass that changed it, with the program as it then stood.
pub fn stages(kernel: &Kernel, lowered: &Program) -> Vec<(&'static str, Program)> {
    let (current, stages) = (RefCell::new(lowered.clone()), RefCell::new(Vec::new()));
    let record = |pass: &'static str, function: &Function| {
        let mut program = current.borrow_mut();
        if program.functions.get(function.name()).is_none_or(|old| **old != *function) {
            program.functions.insert(function.name().clone(), Arc::new(function.clone()));
            stages.borrow_mut().push((pass, program.clone()));
        }
    };
    let observer = |pass: Pass, function: &Function, _| record(pass.name(), function);

    // Callees come first, so each function is simplified with callees that already are.
    for function in lowered.functions.values() {
        let definitions = current.borrow().clone();
        let mut pipeline = Pipeline::new(&definitions, OptimizationLevel::Speed);
        pipeline.observer = Some(&observer);
        pipeline.simplify(function);
    }
    let simplified = current.borrow().clone();
    let mut pipeline = Pipeline::new(&simplified, OptimizationLevel::Speed);
    pipeline.observer = Some(&observer);
    let inlined = kernel::optimize_with(kernel, simplified.entry(), pipeline);
    current.replace(inlined.clone());
    let optimized =
        nests::optimize_observed(kernel, inlined, &Costs::GPU, &Remarks::default(), &record);

    let mut stages = stages.into_inner();
    if stages.last().is_none_or(|(_, last)| *last != optimized) {
        stages.push(("dropping what is unreached", optimized));
    }
    stages
}

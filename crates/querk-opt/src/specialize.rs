//! The passes that use what the runtime knows about a launch.
//!
//! [`assume`] comes before the kernel's other passes, which find the facts in its signature, as if
//! the source had `restrict` and `reqd_work_group_size`. The other two come after them.

mod offsets;
mod wide;

use std::sync::Arc;

use querk_analysis::{MemoryFacts, PureFunctions};
use querk_ir::{Function, Kernel, Op, Program, Rebuild, Rewrite, Value, Values, WorkItem, rewrite};
use querk_target::Specialization;

pub use self::offsets::OffsetUnit;
use crate::{OptimizationLevel, Pipeline, verified};

/// The kernel's signature and its simplified functions, with the facts written into them.
pub fn assume(kernel: &Kernel, mut program: Program, facts: &Specialization) -> (Kernel, Program) {
    let mut kernel = kernel.clone();
    for (position, param) in kernel.params.iter_mut().enumerate() {
        param.qualifiers.restrict |= facts.apart.contains(position);
    }
    kernel.required_size = kernel.required_size.or(facts.group_size);
    let Some(size) = facts.group_size else { return (kernel, program) };
    for position in 0..program.functions.len() {
        let function = &program.functions[position];
        if function.values().any(|(_, inst)| is_group_size(inst.op)) {
            let sized =
                verified("fixing the group's size", rewrite(function, &mut GroupSize(size)));
            let improved = Pipeline::new(&program, OptimizationLevel::Speed).after_inlining(sized);
            program.functions[position] = Arc::new(improved);
        }
    }
    (kernel, Program::reached_from(program.entry().clone(), &program))
}

fn is_group_size(op: Op) -> bool {
    matches!(op, Op::WorkItem(WorkItem::LocalSize | WorkItem::EnqueuedLocalSize))
}

struct GroupSize([u32; 3]);

impl Rewrite for GroupSize {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !is_group_size(cx.from.op(value)) {
            cx.copy(value);
            return;
        }
        let lanes: Values = self.0.iter().map(|&items| cx.to.i32(items)).collect();
        let size = cx.to.vector(&lanes);
        cx.bind(value, size);
    }
}

/// Merges the kernel's own accesses to neighbouring words. `kernel` is from [`assume`].
pub fn widen_accesses(kernel: &Kernel, program: Program, facts: &Specialization) -> Program {
    let entry = program.entry();
    let memory = MemoryFacts::of(entry, Some(kernel), &PureFunctions::called_by(entry, &program));
    let merged = wide::merge(entry, &memory, facts.whole);
    with_entry(program, "merging accesses", merged)
}

/// Computes the offsets of the kernel's own accesses in 32 bits.
pub fn narrow_offsets(program: Program, facts: &Specialization, unit: OffsetUnit) -> Program {
    let narrowed = offsets::narrow(program.entry(), facts.whole, unit);
    with_entry(program, "narrowing offsets", narrowed)
}

fn with_entry(mut program: Program, pass: &str, entry: Option<Function>) -> Program {
    if let Some(function) = entry {
        program.functions.insert(function.name().clone(), Arc::new(verified(pass, function)));
    }
    program
}

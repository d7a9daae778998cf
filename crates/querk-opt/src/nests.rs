//! The passes that stand on the polyhedral model. They see a whole kernel, since what its arguments
//! may alias decides most of what is legal.
//!
//! None reorders the operations that make one float, or touches a loop that holds a barrier, an
//! atomic, a volatile access or a call with effects.

mod accumulate;
mod barriers;
mod batch;
mod counted;
mod fuse;
mod interchange;
mod jam;
mod pair;
mod remarks;
mod rotate;
mod split;

use std::cell::Cell;
use std::sync::Arc;

use querk_analysis::{FunctionFacts, LoopInfo, MemoryFacts, PureFunctions};
use querk_ir::{Function, Kernel, Op, Program, Value};
use querk_poly::sets::Fuel;
use querk_poly::{Conflicts, Instance, Order, Scop, Trust};
use querk_target::Costs;

pub use self::remarks::{Remark, Remarks};
use crate::{dead_stores, hoist, verified};

/// For all the proofs about one function. What is not proven is not done.
const FUEL: Fuel = Fuel(100_000);
/// Each pass analyses and rebuilds the whole function, however little of it is loops.
const MAX_FUNCTION_SIZE: usize = 8_000;
/// Each round fuses pairs of loops.
const FUSION_ROUNDS: usize = 3;

/// Which passes run, for what device, and who is told.
#[derive(Clone, Copy)]
struct NestSchedule<'a> {
    costs: &'a Costs,
    remarks: &'a Remarks,
    is_wanted: &'a dyn Fn(NestPass) -> bool,
    /// Takes a pass's name and result, and gives that back once it has been checked.
    accept: &'a dyn Fn(&'static str, Function) -> Function,
}

querk_ir::spelled_enum! {
    /// The names are those that remarks show.
    NestPass {
        Fusion = "fusion",
        Interchange = "interchange",
        UnrollAndJam = "unroll-and-jam",
        Splitting = "splitting",
        Unrolling = "unrolling",
        Rotation = "rotation",
        Registers = "registers",
        Barriers = "removing barriers",
        Stores = "removing stores",
    }
}

type LoopPass = fn(&NestContext<'_>) -> Option<Function>;

/// The passes on loops, in order, each with the most times that it runs.
const LOOP_PASSES: [(NestPass, LoopPass, usize); 7] = [
    (NestPass::Fusion, fuse::run, FUSION_ROUNDS),
    (NestPass::Interchange, interchange::run, 1),
    (NestPass::UnrollAndJam, jam::run, 1),
    (NestPass::Splitting, split::run, 1),
    (NestPass::Unrolling, batch::run, 1),
    (NestPass::Rotation, rotate::run, 1),
    (NestPass::Registers, accumulate::run, 1),
];

impl NestPass {
    /// Runs this pass alone on a kernel's own function. `None` if it finds nothing to do.
    pub fn run(self, kernel: &Kernel, program: &Program) -> Option<Function> {
        let (remarks, is_wanted) = (&Remarks::default(), &|pass| pass == self);
        let schedule = NestSchedule { costs: &Costs::CPU, remarks, is_wanted, accept: &verified };
        improve(program.entry(), Some(kernel), program, schedule)
    }
}

/// Transforms the loop nests of an optimised kernel and of all that it calls.
pub fn optimize_nests(
    kernel: &Kernel,
    program: Program,
    costs: &Costs,
    remarks: &Remarks,
) -> Program {
    optimize_observed(kernel, program, costs, remarks, &|_, _| {})
}

/// `observer` is given each pass's name and result.
pub(crate) fn optimize_observed(
    kernel: &Kernel,
    mut program: Program,
    costs: &Costs,
    remarks: &Remarks,
    observer: &dyn Fn(&'static str, &Function),
) -> Program {
    let accept = |pass, function| {
        let function = verified(pass, function);
        observer(pass, &function);
        function
    };
    let schedule = NestSchedule { costs, remarks, is_wanted: &|_| true, accept: &accept };
    let mut has_changed = false;
    for position in 0..program.functions.len() {
        let kernel = (position + 1 == program.functions.len()).then_some(kernel);
        if let Some(function) = improve(&program.functions[position], kernel, &program, schedule) {
            program.functions[position] = Arc::new(function);
            has_changed = true;
        }
    }
    // A dead store may have been the last mention of a global.
    if has_changed { Program::reached_from(program.entry().clone(), &program) } else { program }
}

fn improve(
    original: &Function,
    kernel: Option<&Kernel>,
    program: &Program,
    schedule: NestSchedule<'_>,
) -> Option<Function> {
    let NestSchedule { remarks, is_wanted, accept, .. } = schedule;
    let is_access = |value: Value| matches!(original.op(value), Op::Load(_) | Op::Store(_));
    let has_nests = original.loops().any(|(construct, repeated)| {
        original.values_between(construct, original.terminator(repeated.continuing)).any(is_access)
    });
    let has_barriers = original.values().any(|(_, inst)| matches!(inst.op, Op::Barrier(_)));
    let has_restrict = kernel.is_some_and(|it| it.params.iter().any(|it| it.qualifiers.restrict));
    if !(has_nests || has_barriers || has_restrict) {
        return None;
    }
    let pure = PureFunctions::called_by(original, program);
    let mut result = None;
    if has_nests && original.size() > MAX_FUNCTION_SIZE {
        let message = "the function is too large for its loops to be transformed";
        let (first_loop, _) = original.loops().next().expect("it has nests");
        remarks.add(original, first_loop, "nests", false, message);
    } else if has_nests {
        result = transform(original, kernel, &pure, schedule);
    }
    if has_barriers && is_wanted(NestPass::Barriers) {
        let function = result.as_ref().unwrap_or(original);
        let memory = MemoryFacts::of(function, kernel, &pure);
        let fewer = barriers::remove(function, &memory, kernel.is_some(), remarks);
        result = fewer.map(|it| accept(NestPass::Barriers.name(), it)).or(result);
    }
    if has_restrict && is_wanted(NestPass::Stores) {
        let function = result.as_ref().unwrap_or(original);
        let memory = MemoryFacts::of(function, kernel, &pure);
        let fewer = dead_stores::remove_unless(function, |a, b| memory.may_alias(function, a, b));
        result = fewer.map(|it| accept(NestPass::Stores.name(), it)).or(result);
    }
    result
}

fn transform(
    original: &Function,
    kernel: Option<&Kernel>,
    pure: &PureFunctions,
    NestSchedule { costs, remarks, is_wanted, accept }: NestSchedule<'_>,
) -> Option<Function> {
    let fuel = &Cell::new(FUEL);
    let (mut result, mut known_facts) = (None, None);
    for (pass, run, rounds) in LOOP_PASSES.into_iter().filter(|it| is_wanted(it.0)) {
        let pass = pass.name();
        for _ in 0..rounds {
            let function = result.as_ref().unwrap_or(original);
            let facts =
                known_facts.get_or_insert_with(|| FunctionFacts::of(function, kernel, pure));
            let remark = &|at, is_done, message| remarks.add(function, at, pass, is_done, message);
            let Some(changed) = run(&NestContext { function, facts, costs, fuel, remark }) else {
                break;
            };
            (result, known_facts) = (Some(accept(pass, changed)), None);
        }
    }
    result.map(|function| hoist::hoist(&function).map_or(function, |it| accept("hoisting", it)))
}

struct NestContext<'a> {
    function: &'a Function,
    facts: &'a FunctionFacts,
    costs: &'a Costs,
    fuel: &'a Cell<Fuel>,
    remark: &'a dyn Fn(Value, bool, &'static str),
}

impl NestContext<'_> {
    /// What one iteration of the loop costs, counting an inner loop's body once.
    fn cost(&self, info: &LoopInfo) -> usize {
        info.values(self.function).map(|value| self.costs.of(self.function, value)).sum()
    }

    fn done(&self, at: Value, message: &'static str) {
        (self.remark)(at, true, message);
    }

    fn missed<T>(&self, at: Value, message: &'static str) -> Option<T> {
        (self.remark)(at, false, message);
        None
    }

    fn fuelled<T>(&self, work: impl FnOnce(&mut Fuel) -> T) -> T {
        let mut fuel = self.fuel.get();
        let result = work(&mut fuel);
        self.fuel.set(fuel);
        result
    }

    fn scop(&self, items: &[Value]) -> Option<Scop> {
        self.fuelled(|fuel| Scop::proven(self.function, self.facts, items, fuel))
    }

    fn may_conflict(
        &self,
        scop: &Scop,
        first: Instance<'_>,
        second: Instance<'_>,
        orders: &[(Value, Order, Value)],
    ) -> bool {
        let NestContext { function, facts, .. } = *self;
        let conflicts = Conflicts { function, facts, scop, trust: Trust::Proofs };
        self.fuelled(|fuel| conflicts.may_conflict(first, second, orders, fuel))
    }

    /// Why the part cannot be reordered, if so. `swapped` gives the orders of iterations in which
    /// the second access would no longer follow the first.
    fn obstacle(
        &self,
        scop: &Scop,
        swapped: impl Fn(Value, Value) -> Option<Vec<(Value, Order, Value)>>,
    ) -> Option<&'static str> {
        let pairs = scop.accesses().flat_map(|a| scop.accesses().map(move |b| (a, b)));
        let (first, second) = pairs.into_iter().find(|&(first, second)| {
            (first.1.is_write || second.1.is_write)
                && swapped(first.1.value, second.1.value)
                    .is_some_and(|orders| self.may_conflict(scop, first, second, &orders))
        })?;
        Some(if first.1.array != second.1.array {
            "two pointers may alias; `restrict` would rule that out"
        } else if self.fuel.get() == Fuel(0) {
            "the proof is too costly"
        } else {
            "a dependence may forbid it"
        })
    }
}

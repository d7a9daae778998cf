//! Unrolls the loops that ask for it, and those that run at most once.
//!
//! A loop is counted by running its exit test on constants, so any step and any comparison will
//! do. The count only guides: if control can still go on after the copies, the loop follows them.

use querk_ir::{
    Construct, Function, Loop, Op, Rebuild, Rewrite, Unroll, Value, Values, evaluate, index_of,
    rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::OptimizationLevel;

/// How many instructions one run of the pass may add to a function. Beyond it, a loop keeps its
/// request, for the driver.
const GROWTH_BUDGET: usize = 30_000;
/// Finding a loop's count means evaluating each iteration, so that stops here.
const MAX_COPIES: usize = 1_024;
/// One iteration, and the test that ends the loop.
const UNASKED_COPIES: usize = 2;
/// Bounds the recursion in evaluating a loop's test. A deeper operand counts as unknown.
const MAX_EXPRESSION_DEPTH: usize = 24;

pub(crate) fn unroll(function: &Function, level: OptimizationLevel) -> Option<Function> {
    let mut unroller = Unroller { level, growth: 0 };
    let has_gain = function.loops().any(|(value, repeated)| {
        unroller.plan(function, value, repeated, &mut |outer| function.constant(outer)).is_some()
    });
    has_gain.then(|| rewrite(function, &mut unroller))
}

enum UnrollPlan {
    /// This many copies, and no loop.
    Whole(usize),
    /// This many copies in each iteration.
    Partial(usize),
}

struct Unroller {
    level: OptimizationLevel,
    growth: usize,
}

fn size(function: &Function, construct: Value, repeated: &Loop) -> usize {
    index_of(function.terminator(repeated.continuing)) - index_of(construct)
}

impl Unroller {
    /// `outer` gives the constant that a value from before the loop has become.
    fn plan(
        &self,
        function: &Function,
        construct: Value,
        repeated: &Loop,
        outer: &mut dyn FnMut(Value) -> Option<u64>,
    ) -> Option<UnrollPlan> {
        let affordable =
            GROWTH_BUDGET.saturating_sub(self.growth) / size(function, construct, repeated);
        let (most, factor) = match repeated.unroll {
            Unroll::Never | Unroll::By(0 | 1) => return None,
            Unroll::Fully if self.level == OptimizationLevel::Speed => (MAX_COPIES, None),
            Unroll::By(count) if self.level == OptimizationLevel::Speed => {
                (count as usize + 1, Some(count as usize))
            }
            _ => (UNASKED_COPIES, None),
        };
        let mut counter = Counter::new(function, construct, repeated, outer);
        let plan = counter.copies(most.min(affordable)).map(UnrollPlan::Whole);
        let plan =
            plan.or(factor.filter(|&factor| factor <= affordable).map(UnrollPlan::Partial))?;
        // Work-items that leave at different times would reach different copies.
        let is_uniform = matches!(plan, UnrollPlan::Whole(_)) && counter.exit_count() == 1;
        (is_uniform || !counter.is_convergent()).then_some(plan)
    }
}

impl Rewrite for Unroller {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        let from = cx.from;
        let plan = self.plan(from, construct, repeated, &mut |outer| {
            let new = cx.value(outer);
            cx.to.constant(new)
        });
        let Some(plan @ (UnrollPlan::Whole(copies) | UnrollPlan::Partial(copies))) = plan else {
            return cx.open_loop(self, repeated);
        };
        self.growth += copies * size(from, construct, repeated);
        let initial = cx.args(repeated.entry);
        if let UnrollPlan::Partial(_) = plan {
            let (labels, params) = cx.to.begin_loop(&initial, Unroll::Never);
            cx.set_label(repeated.exit, labels.exit);
            return self.repeat(cx, repeated, params, copies);
        }
        let exit = cx.to.begin_block();
        cx.set_label(repeated.exit, exit);
        if let Some(values) =
            (0..copies).try_fold(initial, |values, _| cx.iteration(self, repeated, &values))
        {
            let (_, params) = cx.to.begin_loop(&values, Unroll::Never);
            self.repeat(cx, repeated, params, 1);
            cx.to.end();
        }
    }
}

impl Unroller {
    /// Fills an open loop.
    fn repeat(&mut self, cx: &mut Rebuild<'_>, repeated: &Loop, params: Values, copies: usize) {
        if let Some(values) =
            (0..copies).try_fold(params, |values, _| cx.iteration(self, repeated, &values))
        {
            cx.to.begin_continuing();
            cx.to.repeat(&values);
        }
    }
}

/// Runs a loop's exit tests on constants.
struct Counter<'a> {
    function: &'a Function,
    construct: Value,
    repeated: &'a Loop,
    outer: &'a mut dyn FnMut(Value) -> Option<u64>,
    continues: SmallVec<[Value; 2]>,
    /// What is known in the current iteration.
    known: FxHashMap<Value, Option<u64>>,
}

impl<'a> Counter<'a> {
    fn new(
        function: &'a Function,
        construct: Value,
        repeated: &'a Loop,
        outer: &'a mut dyn FnMut(Value) -> Option<u64>,
    ) -> Self {
        Counter {
            function,
            construct,
            repeated,
            outer,
            continues: SmallVec::new(),
            known: FxHashMap::default(),
        }
    }

    fn inside(&self) -> impl Iterator<Item = (Value, Op)> + use<'a> {
        let function = self.function;
        function
            .values_between(self.construct, function.terminator(self.repeated.continuing))
            .map(|it| (it, function.op(it)))
    }

    /// The number of ways out.
    fn exit_count(&self) -> usize {
        let mut own_labels = FxHashSet::from_iter([self.repeated.head, self.repeated.next]);
        let mut count = 0;
        for (_, op) in self.inside() {
            match op {
                Op::Construct(id) => {
                    own_labels.extend(self.function.labels_of(self.function.construct(id)))
                }
                Op::Jump(label) => count += usize::from(!own_labels.contains(&label)),
                Op::Return => count += 1,
                _ => {}
            }
        }
        count
    }

    fn is_convergent(&self) -> bool {
        self.inside().any(|(_, op)| op.is_convergent() || matches!(op, Op::Call(_)))
    }

    /// How many times the body is begun, if that is known and at most `most`.
    fn copies(&mut self, most: usize) -> Option<usize> {
        let (function, repeated) = (self.function, self.repeated);
        let mut state: SmallVec<[Option<u64>; 4]> =
            function.args(repeated.entry).iter().map(|&it| (self.outer)(it)).collect();
        if state.iter().all(Option::is_none) {
            return None;
        }
        let continues =
            self.inside().filter(|(_, op)| matches!(op, Op::Jump(to) if *to == repeated.next));
        self.continues = continues.map(|(jump, _)| jump).collect();
        let back_edge = function.args(function.terminator(repeated.continuing));
        for copies in 1..=most {
            self.known.clear();
            self.known.extend(function.label_params(repeated.head).iter().copied().zip(state));
            if self.leaves()? {
                return Some(copies);
            }
            state = back_edge.iter().map(|&next| self.value(next, 0)).collect();
        }
        None
    }

    /// `None` if no test that every iteration makes can be decided.
    fn leaves(&mut self) -> Option<bool> {
        let function = self.function;
        let first_continue = *self.continues.first()?;
        let mut decision = None;
        for &value in
            function.list(self.repeated.body).iter().take_while(|&&it| it < first_continue)
        {
            if let Op::Construct(id) = function.op(value)
                && let &Construct::If { then, otherwise, .. } = function.construct(id)
                && let arms = [otherwise, then].map(|arm| {
                    function.op(function.terminator(arm)) == Op::Jump(self.repeated.exit)
                })
                && arms.contains(&true)
                && let Some(condition) = self.value(function.args(value)[0], 0)
            {
                decision = decision.max(Some(arms[condition as usize]));
            }
        }
        decision
    }

    fn value(&mut self, value: Value, depth: usize) -> Option<u64> {
        let function = self.function;
        if value < self.construct || function.is_floating(value) {
            return (self.outer)(value);
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let result =
            if depth < MAX_EXPRESSION_DEPTH { self.computed(value, depth + 1) } else { None };
        self.known.insert(value, result);
        result
    }

    fn computed(&mut self, value: Value, depth: usize) -> Option<u64> {
        let (function, args) = (self.function, self.function.args(value));
        match function.op(value) {
            Op::Param => {
                let at =
                    function.label_params(self.repeated.next).iter().position(|&it| it == value)?;
                let mut sent = self
                    .continues
                    .clone()
                    .into_iter()
                    .map(|jump| self.value(function.args(jump)[at], depth));
                let first = sent.next()??;
                sent.all(|other| other == Some(first)).then_some(first)
            }
            Op::Select => {
                let condition = self.value(args[0], depth)?;
                self.value(args[if condition != 0 { 1 } else { 2 }], depth)
            }
            op => {
                let operands = args
                    .iter()
                    .map(|&arg| self.value(arg, depth))
                    .collect::<Option<SmallVec<[u64; 3]>>>()?;
                evaluate(op, function.ty(*args.first()?), function.ty(value), &operands)
            }
        }
    }
}

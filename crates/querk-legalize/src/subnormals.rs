//! Keeps subnormal doubles on a device that takes them for zero, since OpenCL and CUDA require them.
//!
//! | Operation | What is written |
//! |---|---|
//! | `+`, `-`, `*`, `mad`, `dot` | the same, and a second way for when an operand is tiny |
//! | comparisons, `fmin`, `fmax` | comparisons of integers |
//! | a sub-group's combination | a loop over its lanes |
//!
//! Division and square roots are calls already, and lowering spells rounding to a whole number with
//! comparisons. The library looks after its own subnormal numbers, so its code is left as it is.

mod grain;
mod lanes;
mod order;
mod run;

use indexmap::IndexMap;
use querk_ir::{
    BinaryOp, ConstructId, Definitions, Function, MathOp, Op, Program, Rebuild, Rewrite, Scalar,
    Value, Values,
};
use rustc_hash::FxBuildHasher;

use self::grain::Grains;
use self::run::{MAX_STEPS, Number, Run};
use crate::library;

/// The library's exact operations.
const SUM: &str = "gradual_sum";
const PRODUCT: &str = "gradual_product";

/// `None` if there is nothing to change. `library` defines the built-in functions.
pub(crate) fn keep(program: &Program, library: &dyn Definitions) -> Option<Program> {
    library::rewrite_functions("keeping subnormal doubles", program, library, |function| {
        let grains = Grains::of(function);
        let mut pass = Keeping { grains, run: Run::default(), unsettled: IndexMap::default() };
        let has_work = function.values().any(|(value, _)| pass.may_flush(function, value));
        has_work.then(|| querk_ir::rewrite(function, &mut pass))
    })
}

struct Keeping {
    grains: Grains,
    run: Run,
    /// The lanes of each value that depends on the run.
    unsettled: IndexMap<Value, Vec<Number>, FxBuildHasher>,
}

fn is_arithmetic(op: Op) -> bool {
    matches!(
        op,
        Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul, _)
            | Op::Math(MathOp::Fma | MathOp::Dot)
    )
}

impl Keeping {
    fn may_flush(&self, function: &Function, value: Value) -> bool {
        let args = function.args(value);
        let is_double =
            |&it: &Value| function.ty(it).is_float() && function.ty(it).scalar() == Scalar::F64;
        let may_be_subnormal = |&value: &Value| self.grains.may_be_subnormal(value);
        let may_flush = || match function.op(value) {
            // Where a subnormal operand would matter, the result's grain is as fine as that.
            op if is_arithmetic(op) => may_be_subnormal(&value),
            // A value is compared with itself only to see whether it is NaN.
            Op::Compare(_) | Op::Math(MathOp::FMin | MathOp::FMax) => {
                args[0] != args[1] && args.iter().any(may_be_subnormal)
            }
            Op::SubGroup(op) => lanes::combination(op).is_some(),
            _ => false,
        };
        args.first().is_some_and(is_double)
            && may_flush()
            && !function.written_in(value).is_library()
    }

    fn uses_run(&self, function: &Function, value: Value) -> bool {
        function.args(value).iter().any(|arg| self.unsettled.contains_key(arg))
    }

    fn lanes_of(&self, cx: &mut Rebuild<'_>, value: Value) -> Vec<Number> {
        self.unsettled.get(&value).cloned().unwrap_or_else(|| {
            let new = cx.value(value);
            cx.to.lanes(new).into_iter().map(Number::settled).collect()
        })
    }

    /// `value` is arithmetic, or only moves or negates lanes.
    fn extend_run(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let (from, op) = (cx.from, cx.from.op(value));
        // No instruction takes more than two steps for each lane of an operand.
        if self.run.len() + 2 * usize::from(from.ty(from.args(value)[0]).lanes()) > MAX_STEPS {
            self.settle(cx);
        }
        let operands: Vec<_> = from.args(value).iter().map(|&it| self.lanes_of(cx, it)).collect();
        let (run, b, width) = (&mut self.run, &mut *cx.to, operands[0].len());
        let mut lane = |at: usize| {
            let of = |position: usize| operands[position][at];
            match op {
                Op::Math(MathOp::FNeg) => of(0).negated(),
                Op::Binary(BinaryOp::FAdd, _) => run.sum(b, [of(0), of(1)]),
                Op::Binary(BinaryOp::FSub, _) => run.sum(b, [of(0), of(1).negated()]),
                Op::Math(MathOp::Fma) => {
                    let product = run.product(b, [of(0), of(1)]);
                    run.sum(b, [product, of(2)])
                }
                _ => run.product(b, [of(0), of(1)]),
            }
        };
        let mut lanes: Vec<Number> = match op {
            Op::Vector => operands.concat(),
            Op::Extract(at) => vec![operands[0][usize::from(at)]],
            _ => (0..width).map(&mut lane).collect(),
        };
        if op == Op::Math(MathOp::Dot) {
            lanes = Vec::from_iter(lanes.into_iter().reduce(|sum, next| run.sum(b, [sum, next])));
        }
        self.unsettled.insert(value, lanes);
    }

    /// Ends the run, and binds the values that depend on it.
    fn settle(&mut self, cx: &mut Rebuild<'_>) {
        if self.unsettled.is_empty() {
            return;
        }
        let results = std::mem::take(&mut self.run).settle(cx.to);
        for (old, lanes) in self.unsettled.drain(..) {
            let lanes: Values = lanes.iter().map(|lane| lane.value(cx.to, &results)).collect();
            let new = cx.to.vector(&lanes);
            cx.bind(old, new);
        }
    }
}

impl Rewrite for Keeping {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let op = cx.from.op(value);
        let (may_flush, uses_run) = (self.may_flush(cx.from, value), self.uses_run(cx.from, value));
        let moves_lanes = matches!(op, Op::Vector | Op::Extract(_) | Op::Math(MathOp::FNeg));
        if is_arithmetic(op) && (may_flush || uses_run) || moves_lanes && uses_run {
            return self.extend_run(cx, value);
        }
        if uses_run || op.is_terminator() {
            self.settle(cx);
        }
        if !may_flush {
            cx.copy(value);
            return;
        }
        let args = cx.args(value);
        let new = match op {
            Op::Compare(op) => order::compare(cx.to, op, args[0], args[1]),
            Op::Math(op) => order::extremum(cx.to, op, args[0], args[1]),
            Op::SubGroup(op) if let Some((how, span)) = lanes::combination(op) => {
                lanes::combine(cx.to, args[0], how, span)
            }
            _ => unreachable!("`{op:?}` flushes nothing"),
        };
        cx.bind(value, new);
    }

    fn before_construct(&mut self, cx: &mut Rebuild<'_>, _: ConstructId) {
        self.settle(cx);
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        self.settle(cx);
        cx.args(jump)
    }
}

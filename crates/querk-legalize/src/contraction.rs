//! Joins each product that the source lets be fused with the sum that uses it.
//!
//! This is late, so that the optimiser and the interpreter see plain arithmetic, and `folds` sees
//! what each sum could cancel.

use querk_ir::shader::Shader;
use querk_ir::{BinaryOp, Function, MathOp, Op, Rebuild, Rewrite, Value};
use querk_opt::verified;
use querk_target::Target;

use crate::folds::{Appearance, KernelFacts};

pub(crate) fn fuse(shader: &mut Shader, target: &Target) {
    let has_work = |function: &Function| function.values().any(|(it, _)| is_fusable(function, it));
    if !shader.functions.iter().any(has_work) {
        return;
    }
    let facts = KernelFacts::of(shader, target);
    for function in shader.functions.iter_mut().filter(|it| has_work(it)) {
        let appearance = Appearance::of(function, &facts);
        let mut pass = Fusing { appearance };
        *function = verified("fusing products", querk_ir::rewrite(function, &mut pass));
    }
}

pub(crate) fn is_fusable(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::Binary(BinaryOp::FMul, flags) if flags.fusable)
}

struct Fusing<'a> {
    appearance: Appearance<'a>,
}

impl Fusing<'_> {
    /// The operands of the `fma` that `sum` becomes, and the position of one that is negated.
    fn plan(&self, function: &Function, sum: Value) -> Option<([Value; 3], Option<usize>)> {
        let Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FSub), _) = function.op(sum) else {
            return None;
        };
        let terms = function.args(sum);
        [1, 0].into_iter().find_map(|position| {
            let product = terms[position];
            if !is_fusable(function, product) {
                return None;
            }
            let factors = function.args(product);
            let operands = [factors[0], factors[1], terms[1 - position]];
            if op == BinaryOp::FAdd {
                return Some((operands, None));
            }
            let candidates: &[usize] = if position == 0 { &[2] } else { &[1, 0] };
            let negated =
                candidates.iter().find(|&&it| self.appearance.negates_exactly(operands[it]));
            negated.map(|&it| (operands, Some(it)))
        })
    }
}

impl Rewrite for Fusing<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some((operands, negated)) = self.plan(cx.from, value) else {
            cx.copy(value);
            return;
        };
        let mut operands = operands.map(|it| cx.value(it));
        if let Some(position) = negated {
            operands[position] = cx.to.math(MathOp::FNeg, &[operands[position]]);
        }
        let fused = cx.to.math(MathOp::Fma, &operands);
        cx.bind(value, fused);
    }
}

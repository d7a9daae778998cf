//! Where a guard can be left out, because a driver has nothing to go by or nothing to spoil.

use querk_ir::{BinaryOp, ConvertOp, Function, MathOp, Op, Value, WorkItem, index_of};

use super::{KernelFacts, is_ordinary, variable_of};

/// How far operands are followed.
pub(super) const MAX_DEPTH: u32 = 6;

/// For each value, whether a driver that knew it could fold anything wrongly. It could not if the
/// value only meets ordinary constants on its way to an image, or to memory that is never read.
pub(super) fn at_risk(function: &Function, facts: &KernelFacts<'_>) -> Vec<bool> {
    let mut at_risk = vec![false; function.size()];
    for (value, inst) in function.values().rev() {
        let (args, is_at_risk) = (function.args(value), at_risk[index_of(value)]);
        for &arg in args {
            at_risk[index_of(arg)] |= match inst.op {
                Op::Image(_) => false,
                Op::Store(_) => facts.loaded.contains(variable_of(function, value)),
                Op::Vector | Op::Extract(_) => is_at_risk,
                Op::Binary(BinaryOp::FAdd | BinaryOp::FMul, _)
                    if is_ordinary(function, args[1]) =>
                {
                    is_at_risk
                }
                // Here it is as harmless as a constant, and counts as one in what the driver may know.
                Op::Binary(..) if is_ordinary_choice(function, arg) => false,
                Op::Select if arg != args[0] => is_at_risk,
                _ => true,
            };
        }
    }
    at_risk
}

/// Whether it is a selection among ordinary constants by a comparison of floats, which a driver
/// cannot decide.
pub(super) fn is_ordinary_choice(function: &Function, value: Value) -> bool {
    is_choice_within(function, value, 2)
}

fn is_choice_within(function: &Function, value: Value, depth: u32) -> bool {
    let is_arm = |&arm: &Value| {
        is_ordinary(function, arm) || depth > 1 && is_choice_within(function, arm, depth - 1)
    };
    function.op(value) == Op::Select
        && matches!(function.op(function.args(value)[0]), Op::Compare(op) if op.is_float())
        && function.args(value)[1..].iter().all(is_arm)
}

/// Whether it is a sum or a difference, or has a lane of one.
pub(super) fn is_sum(function: &Function, float: Value) -> bool {
    match function.op(float) {
        Op::Binary(BinaryOp::FAdd | BinaryOp::FSub, _) | Op::Math(MathOp::Fma) => true,
        Op::Extract(_) | Op::Vector => function.args(float).iter().any(|&it| is_sum(function, it)),
        _ => false,
    }
}

impl KernelFacts<'_> {
    /// Whether no unrolling or inlining can show a driver that an integer is a constant or a bool.
    pub(super) fn is_unknowable(&self, function: &Function, integer: Value) -> bool {
        self.varies_within(function, integer, MAX_DEPTH)
    }

    fn varies_within(&self, function: &Function, integer: Value, depth: u32) -> bool {
        use WorkItem::{GlobalId, GlobalSize, GroupCount, GroupId};
        let args = function.args(integer);
        let varies = |&arg: &Value| depth > 0 && self.varies_within(function, arg, depth - 1);
        match function.op(integer) {
            Op::WorkItem(GlobalId | GroupId | GlobalSize | GroupCount) | Op::Image(_) => true,
            Op::Load(_) => self.from_host.contains(variable_of(function, integer)),
            Op::Extract(_) | Op::Vector | Op::Convert(ConvertOp::SExt | ConvertOp::ZExt) => {
                args.iter().all(varies)
            }
            // The builder has removed a product with zero.
            Op::Binary(BinaryOp::Add | BinaryOp::Mul, _) => {
                function.constant(args[1]).is_some() && varies(&args[0])
            }
            _ => false,
        }
    }
}

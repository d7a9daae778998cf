//! Where a guard can be left out, because a driver has nothing to go by or nothing to spoil.

use querk_ir::{BinaryOp, ConvertOp, Function, MathOp, Op, Value, WorkItem, index_of};

use super::likeness::Likeness;
use super::{KernelFacts, is_ordinary, variable_of};

/// How far operands are followed.
const MAX_DEPTH: u32 = 6;

/// For each value, whether a driver that knew it could fold anything wrongly. It could not if the
/// value only meets ordinary constants on its way to an image.
pub(super) fn at_risk(function: &Function) -> Vec<bool> {
    let mut at_risk = vec![false; function.size()];
    for (value, inst) in function.values().rev() {
        let args = function.args(value);
        let spreads = match inst.op {
            Op::Image(_) => false,
            Op::Vector | Op::Extract(_) => at_risk[index_of(value)],
            Op::Binary(BinaryOp::FAdd | BinaryOp::FMul, _) if is_ordinary(function, args[1]) => {
                at_risk[index_of(value)]
            }
            _ => true,
        };
        args.iter().for_each(|&arg| at_risk[index_of(arg)] |= spreads);
    }
    at_risk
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

    /// Whether a driver cannot find a float to be always positive or always negative. With that it
    /// would decide a comparison with zero, though the float may be NaN.
    pub(super) fn has_either_sign(&self, function: &Function, float: Value) -> bool {
        self.has_either_sign_within(function, float, MAX_DEPTH)
    }

    fn has_either_sign_within(&self, function: &Function, float: Value, depth: u32) -> bool {
        let args = function.args(float);
        let is_free =
            |&arg: &Value| depth > 0 && self.has_either_sign_within(function, arg, depth - 1);
        let is_no_square = || !Likeness::new(function, &self.stored).may_be_equal(args[0], args[1]);
        match function.op(float) {
            Op::Image(_) => true,
            Op::Load(_) => {
                let variable = variable_of(function, float);
                !self.stored.contains(variable) && !self.initialized.contains(variable)
            }
            Op::Convert(ConvertOp::Bitcast) => self.is_unknowable(function, args[0]),
            Op::Extract(_) | Op::Vector => args.iter().all(is_free),
            Op::Binary(BinaryOp::FAdd | BinaryOp::FSub, _) => args.iter().any(is_free),
            Op::Binary(BinaryOp::FMul | BinaryOp::FDiv, _) => {
                args.iter().any(is_free) && is_no_square()
            }
            Op::Math(MathOp::Fma) => is_free(&args[2]),
            _ => false,
        }
    }
}

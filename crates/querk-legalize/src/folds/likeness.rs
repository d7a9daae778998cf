//! Whether a driver might find two values to be the same, once it has inlined and unrolled.

use querk_ir::{BinaryOp, ConvertOp, Function, Op, Symbol, Value};
use rustc_hash::FxHashSet;

use super::variable_of;

/// After comparing this many pairs, the answer is that they may be the same.
const MAX_STEPS: u32 = 48;

pub(super) struct Likeness<'a> {
    function: &'a Function,
    /// The variables that the kernel writes. A load from one may be replaced by any stored value.
    stored: &'a FxHashSet<Symbol>,
    steps: u32,
}

impl<'a> Likeness<'a> {
    pub(super) fn new(function: &'a Function, stored: &'a FxHashSet<Symbol>) -> Self {
        Likeness { function, stored, steps: 0 }
    }

    /// `x` and `floor(x)` also count, since drivers have rules for their difference.
    pub(super) fn may_be_equal(&mut self, left: Value, right: Value) -> bool {
        let function = self.function;
        let [left, right] = [left, right].map(|it| self.without_unary_operations(it));
        self.steps += 1;
        if left == right || self.steps > MAX_STEPS {
            return true;
        }
        let is_either = |test: &dyn Fn(Value) -> bool| test(left) || test(right);
        let is_choice = is_either(&|it| function.op(it) == Op::Select);
        // Equal constants are one value, and a float that comes another way has another disguise.
        if function.is_constant(left) && function.is_constant(right)
            || function.ty(left).is_float()
                && is_either(&|it| function.is_constant(it))
                && !is_choice
        {
            return false;
        }
        if is_either(&|it| self.may_be_anything(it)) {
            return true;
        }
        match (function.op(left), function.args(left), function.op(right), function.args(right)) {
            (Op::Select, &[_, yes, no], ..) => {
                self.may_be_equal(yes, right) || self.may_be_equal(no, right)
            }
            (.., Op::Select, _) => self.may_be_equal(right, left),
            (Op::Load(_), &[left], Op::Load(_), &[right]) => {
                function.op(left) == function.op(right)
                    && !self.are_apart(function.args(left)[0], function.args(right)[0])
            }
            // An integer can take any value as a loop is unrolled.
            _ if !function.ty(left).is_float() => true,
            (Op::Extract(lane), &[left], Op::Extract(other), &[right]) => {
                lane == other && self.may_be_equal(left, right)
                    || [left, right].iter().any(|&it| !matches!(function.op(it), Op::Load(_)))
            }
            // The driver works lane by lane.
            (Op::Extract(_) | Op::Vector, parts, ..) => {
                parts.iter().any(|&part| self.may_be_equal(part, right))
            }
            (.., Op::Extract(_) | Op::Vector, _) => self.may_be_equal(right, left),
            (Op::Binary(op, _), &[a, b], Op::Binary(other, _), &[c, d]) => {
                // A negation may turn a sum into a difference.
                let is_sum = |op| matches!(op, BinaryOp::FAdd | BinaryOp::FSub);
                (op == other || is_sum(op) && is_sum(other))
                    && (self.may_be_equal(a, c) && self.may_be_equal(b, d)
                        || self.may_be_equal(a, d) && self.may_be_equal(b, c))
            }
            (op, _, other, _) => op == other,
        }
    }

    fn without_unary_operations(&self, mut value: Value) -> Value {
        while let (
            Op::Math(_) | Op::Convert(ConvertOp::FloatResize | ConvertOp::Bitcast),
            &[operand],
        ) = (self.function.op(value), self.function.args(value))
        {
            value = operand;
        }
        value
    }

    fn may_be_anything(&self, value: Value) -> bool {
        match self.function.op(value) {
            Op::Param | Op::Call(_) | Op::SubGroup(_) => true,
            Op::Load(_) => self.stored.contains(variable_of(self.function, value)),
            _ => false,
        }
    }

    /// Whether two indices differ by a constant other than zero.
    fn are_apart(&self, left: Value, right: Value) -> bool {
        let function = self.function;
        let split = |index: Value| match (function.op(index), function.args(index)) {
            (Op::Const(bits), _) => (None, bits),
            (Op::Binary(BinaryOp::Add, _), &[base, step])
                if let Op::Const(bits) = function.op(step) =>
            {
                (Some(base), bits)
            }
            _ => (Some(index), 0),
        };
        let ((left_base, left_step), (right_base, right_step)) = (split(left), split(right));
        left_base == right_base && left_step != right_step
    }
}

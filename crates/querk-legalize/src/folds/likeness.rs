//! Whether a driver might find two values to be the same, once it has inlined and unrolled.

use querk_ir::{BinaryOp, ConvertOp, Function, Op, Value};

use super::Appearance;

/// After comparing this many pairs, the answer is that they may be the same.
const MAX_STEPS: u32 = 48;
/// How many sums are searched for a term.
const MAX_DEPTH: u32 = 3;

pub(super) struct Likeness<'a> {
    function: &'a Function,
    appearance: &'a Appearance<'a>,
    steps: u32,
}

impl<'a> Likeness<'a> {
    pub(super) fn new(appearance: &'a Appearance<'a>) -> Self {
        Likeness { function: appearance.function, appearance, steps: 0 }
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
        if self.is_made_from(left, right, MAX_DEPTH) || self.is_made_from(right, left, MAX_DEPTH) {
            return false;
        }
        if is_either(&|it| self.appearance.may_be_anything(it)) {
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
            (Op::Image(_), [image, .., at], Op::Image(_), [other_image, .., other_at]) => {
                image == other_image && !self.are_places_apart(*at, *other_at)
            }
            // An integer can take any value as a loop is unrolled.
            _ if !function.ty(left).is_float() => true,
            (Op::Extract(lane), &[left], Op::Extract(other), &[right]) => {
                let is_read = |&it: &Value| {
                    matches!(function.op(it), Op::Load(_) | Op::Image(_))
                        && !self.appearance.may_be_anything(it)
                };
                ![left, right].iter().all(is_read)
                    || lane == other && self.may_be_equal(left, right)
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

    /// Whether `whole` adds something to `part`, or takes something from it. A driver never knows that
    /// to be zero.
    fn is_made_from(&self, whole: Value, part: Value, depth: u32) -> bool {
        let has_part =
            |&term: &Value| term == part || depth > 1 && self.is_made_from(term, part, depth - 1);
        matches!(self.function.op(whole), Op::Binary(BinaryOp::FAdd | BinaryOp::FSub, flags) if !flags.relaxed)
            && self.function.args(whole).iter().any(has_part)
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

    /// Whether two coordinates in an image differ by a constant along some axis.
    fn are_places_apart(&self, left: Value, right: Value) -> bool {
        let function = self.function;
        match [left, right].map(|it| (function.op(it), function.args(it))) {
            [
                (Op::Convert(ConvertOp::SignedToFloat), &[left]),
                (Op::Convert(ConvertOp::SignedToFloat), &[right]),
            ] => self.are_places_apart(left, right),
            [(Op::Vector, left), (Op::Vector, right)] => {
                left.iter().zip(right).any(|(&left, &right)| self.are_places_apart(left, right))
            }
            _ => function.ty(left).is_int() && self.are_apart(left, right),
        }
    }

    /// Whether two indices differ by a constant other than zero, or by so many rows.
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
        if left_base == right_base {
            return left_step != right_step;
        }
        // The rows of a stencil are apart too, unless the driver finds their length to be zero.
        let operands = [left, right].map(|it| (function.op(it), function.args(it)));
        let [(Op::Binary(op, _), &[a, b]), (Op::Binary(other, _), &[c, d])] = operands else {
            return false;
        };
        let keeps_apart = |shared: Value| match op {
            BinaryOp::Add => true,
            BinaryOp::Mul => self.appearance.is_unknowable(shared),
            _ => false,
        };
        op == other
            && (b == d && keeps_apart(b) && self.are_apart(a, c)
                || a == c && keeps_apart(a) && self.are_apart(b, d))
    }
}

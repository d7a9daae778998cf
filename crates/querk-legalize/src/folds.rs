//! Keeps a driver from simplifying float code in ways that change its results.
//!
//! Unless a module asks for `SignedZeroInfNanPreserve`, which clvk refuses, a Vulkan driver may assume
//! that no value is NaN or infinite and that zeros have no sign. It then takes `x * 0` and `x - x`
//! for zero, and `x + 0` for `x`. Mesa also takes `(int)(float)n` for `n`, whatever the module asks.
//! The hardware itself computes the right results, so it is enough that the driver cannot see what
//! an operand is.
//!
//! A value is *hidden* by making it depend on whether the launch has any work-groups. It always has,
//! but no driver knows that. The result keeps every bit, and needs no other capability.
//!
//! A driver inlines, unrolls and forwards stores, so it finds constants where querk has none. Floats
//! are therefore hidden where they arise: what a function passes on, returns or stores is never a
//! constant to the driver.

mod appearance;
mod disguise;
mod exposure;
mod facts;
mod likeness;

use querk_ir::shader::Shader;
use querk_ir::{
    BinaryOp, CompareOp, ConvertOp, Function, MathOp, Op, Rebuild, Rewrite, Scalar, Value, Values,
    index_of,
};
use querk_opt::verified;
use querk_target::Target;

pub(crate) use self::appearance::Appearance;
use self::disguise::{Disguise, hide};
pub(crate) use self::facts::KernelFacts;
use self::facts::{narrows, variable_of};
use crate::contraction;

pub(crate) fn prevent(shader: &mut Shader, target: &Target) {
    let facts = KernelFacts::of(shader, target);
    for function in &mut shader.functions {
        if function.values().any(|(_, inst)| inst.ty.is_float()) {
            let mut pass = Hiding {
                facts: &facts,
                appearance: Appearance::of(function, &facts),
                may_be_known: vec![true; function.size()],
                at_risk: exposure::at_risk(function, &facts),
                decides_extremum: vec![false; function.size()],
            };
            pass.find_known(function);
            *function = verified("hiding floats", querk_ir::rewrite(function, &mut pass));
        }
    }
}

/// The lanes of a float constant.
fn numbers(function: &Function, constant: Value) -> impl Iterator<Item = f64> {
    let lanes = std::iter::once(constant).chain(function.args(constant).iter().copied());
    let scalar = function.ty(constant).scalar();
    lanes.filter_map(|lane| function.constant(lane)).map(move |bits| scalar.float_value(bits))
}

/// Whether it is a float constant that no driver folds away. A product with -1 is a negation to one.
fn is_ordinary(function: &Function, value: Value) -> bool {
    function.is_constant(value)
        && numbers(function, value)
            .all(|number| number.is_finite() && number != 0.0 && number != -1.0)
}

/// Whether it is a constant -1 or -0. Mesa 22 takes a choice between such a number and another for a
/// bool that has become a float, and then gets the sign of the zero wrong.
fn is_negated_bool(function: &Function, value: Value) -> bool {
    function.ty(value).is_float()
        && numbers(function, value).any(|it| it == -1.0 || it == 0.0 && it.is_sign_negative())
}

/// A driver takes `a < b ? a : b` for a minimum, which treats NaN and zeros differently. One of the
/// arms may only be like its operand, as two calls of one function are.
fn is_like_extremum(appearance: &Appearance<'_>, selection: Value) -> bool {
    let function = appearance.function;
    let &[condition, yes, no] = function.args(selection) else { unreachable!("it has two arms") };
    let (Op::Compare(CompareOp::FLt | CompareOp::FLe), &[left, right]) =
        (function.op(condition), function.args(condition))
    else {
        return false;
    };
    let pairings = [[yes, left, no, right], [yes, right, no, left]];
    pairings.into_iter().any(|[arm, operand, other_arm, other_operand]| {
        arm == operand && appearance.may_be_equal(other_arm, other_operand)
            || other_arm == other_operand && appearance.may_be_equal(arm, operand)
    })
}

struct Hiding<'a> {
    facts: &'a KernelFacts<'a>,
    appearance: Appearance<'a>,
    /// Whether the driver may work out each value, if it is not hidden itself.
    may_be_known: Vec<bool>,
    at_risk: Vec<bool>,
    /// For each comparison, whether a selection that is like a minimum or a maximum uses it.
    decides_extremum: Vec<bool>,
}

impl Hiding<'_> {
    fn find_known(&mut self, function: &Function) {
        for (value, inst) in function.values() {
            // Any other float that the driver might know has been hidden.
            let is_known = |&arg: &Value| match function.ty(arg).is_float() {
                true => function.is_floating(arg) || exposure::is_ordinary_choice(function, arg),
                false => self.may_be_known[index_of(arg)],
            };
            let args = function.args(value);
            if inst.op == Op::Select && is_like_extremum(&self.appearance, value) {
                self.decides_extremum[index_of(args[0])] = true;
            }
            self.may_be_known[index_of(value)] = match inst.op {
                Op::Param | Op::Call(_) => !inst.ty.is_float(),
                Op::Load(_) => match variable_of(function, value) {
                    variable if inst.ty.is_float() => self.facts.initialized.contains(variable),
                    variable => !self.facts.from_host.contains(variable),
                },
                Op::Atomic(..) | Op::Image(_) => false,
                // A driver computes with both arms if both are constants.
                Op::Select if inst.ty.is_float() => args[1..].iter().all(is_known),
                Op::Select => args[1..].iter().any(is_known),
                // A bool that becomes a factor is taken for a selection, and `0 * n` is known.
                Op::Convert(ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat) => {
                    !self.facts.is_unknowable(function, args[0])
                }
                Op::Binary(BinaryOp::Mul, _) | Op::Vector if !inst.ty.is_float() => {
                    args.iter().any(is_known)
                }
                Op::Compare(op) if !op.is_float() => true,
                _ => args.iter().all(is_known),
            };
        }
    }

    /// Whether the driver might undo this conversion's rounding, on meeting the opposite one.
    fn may_be_undone(&self, function: &Function, value: Value) -> bool {
        let to = function.ty(value).scalar();
        match function.op(value) {
            Op::Convert(ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat) => {
                let from = function.ty(function.args(value)[0]).scalar();
                self.facts.makes_integers && from.bits() >= to.bits()
            }
            // Lowering has already rounded what becomes a `half`.
            Op::Convert(ConvertOp::FloatResize) => {
                self.facts.widens_floats && to == Scalar::F32 && narrows(function, value)
            }
            _ => false,
        }
    }

    /// The new form of a value, hidden if it is a float constant.
    fn disguised(&self, cx: &mut Rebuild<'_>, old: Value, disguise: Disguise) -> Value {
        let (new, ty) = (cx.value(old), cx.from.ty(old));
        if !cx.from.is_constant(old) || !self.facts.guards(ty) {
            return new;
        }
        let is_minus_one =
            disguise == Disguise::Source && numbers(cx.from, old).any(|it| it == -1.0);
        hide(cx.to, new, if is_minus_one { Disguise::MinusOne } else { disguise })
    }

    /// Whether a constant may stay in plain sight as an operand of `user`.
    fn is_harmless(&self, function: &Function, constant: Value, user: Value) -> bool {
        let is_finite = numbers(function, constant).all(f64::is_finite);
        let has_zero = numbers(function, constant).any(|number| number == 0.0);
        let other = function.args(user).iter().copied().find(|&arg| arg != constant);
        let (own, met) =
            (self.appearance.signs(constant), self.appearance.signs(other.unwrap_or(constant)));
        // A driver takes `a - b == 0` for `a == b`, which differs if both are infinite.
        let meets_sum = || other.is_some_and(|it| exposure::is_sum(function, it));
        match function.op(user) {
            // From the signs alone a driver may decide a comparison, or drop a bound, and so lose a NaN.
            Op::Compare(op) => {
                let is_decidable = met.may_be_nan && (met.seems_positive || met.seems_negative);
                is_finite
                    && !self.decides_extremum[index_of(user)]
                    && !(has_zero && (is_decidable || op != CompareOp::FLt && meets_sum()))
            }
            Op::Math(MathOp::FMax) if is_finite => {
                !(met.may_be_nan && met.seems_positive && own.seems_negative)
            }
            Op::Math(MathOp::FMin) if is_finite => {
                !(met.may_be_nan && met.seems_negative && own.seems_positive)
            }
            Op::Binary(..) | Op::Math(_) => is_ordinary(function, constant),
            Op::Vector => !self.at_risk[index_of(user)],
            Op::Select => {
                let is_decided = self.may_be_known[index_of(function.args(user)[0])];
                let stays_unknown = is_finite && !has_zero && !is_decided;
                let is_hidden_itself = self.may_be_known[index_of(user)];
                let does_no_harm = is_hidden_itself || !self.at_risk[index_of(user)];
                let mut arms = function.args(user)[1..].iter();
                stays_unknown || does_no_harm && !arms.any(|&arm| is_negated_bool(function, arm))
            }
            Op::Store(_) => !self.facts.loaded.contains(variable_of(function, user)),
            Op::Image(_) => true,
            _ => false,
        }
    }

    /// Even where it has promised to keep the special values, lavapipe gives zero for a division
    /// if it finds that either operand is zero.
    fn is_lost_by_division(&self, function: &Function, operand: Value, user: Value) -> bool {
        matches!(function.op(user), Op::Binary(BinaryOp::FDiv, _))
            && !self.facts.target.maths.ignores_specials
            && !self.facts.guards(function.ty(user))
            && !is_ordinary(function, operand)
    }

    /// The position of an operand that the driver must not recognise, lest it cancel with another.
    fn revealing_operand(&self, function: &Function, value: Value) -> Option<usize> {
        let args = function.args(value);
        let last = args.len().checked_sub(1)?;
        if !self.facts.guards(function.ty(args[last])) || function.is_constant(args[last]) {
            return None;
        }
        let is_revealing = match function.op(value) {
            // `-(a + b)` would become `-a - b`, and `x + -x` zero.
            Op::Math(MathOp::FNeg) => {
                self.at_risk[index_of(value)] || !self.appearance.negates_exactly(args[0])
            }
            Op::Binary(BinaryOp::FSub | BinaryOp::FDiv, _) => {
                self.appearance.may_be_equal(args[0], args[1])
            }
            Op::Compare(_) => {
                args[0] == args[1]
                    || self.decides_extremum[index_of(value)] && !function.is_constant(args[0])
            }
            _ => false,
        };
        // A product that is hidden could no longer be fused.
        let spares_last =
            contraction::is_fusable(function, args[last]) && !function.is_constant(args[0]);
        is_revealing.then_some(if spares_last { 0 } else { last })
    }
}

impl Rewrite for Hiding<'_> {
    fn before_body(&mut self, cx: &mut Rebuild<'_>) {
        disguise::prepare(cx.to);
    }

    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let from = cx.from;
        // Most instructions have nothing to do with floats.
        let is_float = |&value: &Value| from.ty(value).is_float();
        if !is_float(&value) && !from.args(value).iter().any(is_float) {
            cx.copy(value);
            return;
        }
        let revealing = self.revealing_operand(from, value);
        let mut args = Values::new();
        for (position, &arg) in from.args(value).iter().enumerate() {
            let is_repeated = from.args(value)[..position].contains(&arg);
            let is_revealing = revealing == Some(position);
            let disguise = match from.op(value) {
                Op::Math(MathOp::FNeg) => Disguise::Negated,
                Op::Binary(..) | Op::Math(_) | Op::Compare(_) if !is_repeated => Disguise::Operand,
                _ if is_revealing => Disguise::Operand,
                _ => Disguise::Source,
            };
            let is_float_constant = from.ty(arg).is_float() && from.is_constant(arg);
            let new = match is_float_constant && !self.is_harmless(from, arg, value) {
                true => self.disguised(cx, arg, disguise),
                false => cx.value(arg),
            };
            let is_hidden = is_revealing || self.is_lost_by_division(from, arg, value);
            args.push(if is_hidden { hide(cx.to, new, disguise) } else { new });
        }
        match from.op(value) {
            Op::Return => return cx.to.ret(args.first().copied()),
            Op::Unreachable => return cx.to.unreachable(),
            _ => {}
        }
        let (op, ty) = (cx.op(value), from.ty(value));
        let new = cx.to.inst(op, ty, &args);
        let is_hidden = self.facts.guards(ty) && self.may_be_known[index_of(value)]
            || ty.is_float() && self.may_be_undone(from, value);
        let new = if is_hidden && self.at_risk[index_of(value)] {
            hide(cx.to, new, Disguise::Source)
        } else {
            new
        };
        cx.bind(value, new);
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        cx.from.args(jump).iter().map(|&arg| self.disguised(cx, arg, Disguise::Source)).collect()
    }
}

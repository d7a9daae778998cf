//! Keeps a driver from simplifying float code in ways that change its results.
//!
//! Unless a module asks for `SignedZeroInfNanPreserve`, which clvk refuses, a Vulkan driver may assume
//! that no value is NaN or infinite and that zeros have no sign. It then takes `x * 0` and `x - x`
//! for zero, and `x + 0` for `x`. Mesa also takes `(int)(float)n` for `n`, whatever the module asks.
//! The hardware itself computes the right results, so it is enough that the driver cannot see what
//! an operand is.
//!
//! A value is *hidden* by a selection whose condition is that the launch has no work-groups. That is
//! never true, but no driver knows it. The selection keeps every bit, and needs no other capability.
//!
//! A driver inlines, unrolls and forwards stores, so it finds constants where querk has none. Floats
//! are therefore hidden where they arise: what a function passes on, returns or stores is never a
//! constant to the driver.

mod exposure;
mod likeness;

use querk_ir::shader::{Shader, Variable, VariableStorage};
use querk_ir::{
    BinaryOp, Builder, CompareOp, ConvertOp, Function, MathOp, Op, Rebuild, Rewrite, Scalar,
    Symbol, Type, Value, Values, WorkItem, index_of,
};
use querk_opt::verified;
use querk_target::Target;
use rustc_hash::FxHashSet;

use self::likeness::Likeness;
use crate::opaque;

pub(crate) fn prevent(shader: &mut Shader, target: &Target) {
    let facts = KernelFacts::of(shader, target);
    for function in &mut shader.functions {
        if function.values().any(|(_, inst)| inst.ty.is_float()) {
            let (may_be_known, at_risk) =
                (vec![true; function.size()], exposure::at_risk(function));
            let mut pass = Hiding { facts: &facts, may_be_known, at_risk };
            pass.find_known(function);
            *function = verified("hiding floats", querk_ir::rewrite(function, &mut pass));
        }
    }
}

/// What holds for the whole kernel, since the driver inlines all of it.
struct KernelFacts<'t> {
    target: &'t Target,
    /// The variables whose contents the driver cannot know.
    from_host: FxHashSet<Symbol>,
    /// The variables that start with contents of their own.
    initialized: FxHashSet<Symbol>,
    loaded: FxHashSet<Symbol>,
    stored: FxHashSet<Symbol>,
    makes_integers: bool,
    widens_floats: bool,
}

/// The variable that a load or a store accesses.
fn variable_of(function: &Function, access: Value) -> &Symbol {
    let Op::Element(name) = function.op(function.args(access)[0]) else {
        unreachable!("memory is reached through elements");
    };
    function.symbol(name)
}

fn narrows(function: &Function, conversion: Value) -> bool {
    let from = function.ty(function.args(conversion)[0]);
    function.ty(conversion).scalar().bits() < from.scalar().bits()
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

/// A driver takes `a < b ? a : b` for a minimum, which treats NaN and zeros differently. One of the
/// arms may only be like its operand, as two calls of one function are.
fn is_like_extremum(function: &Function, selection: Value, likeness: &mut Likeness<'_>) -> bool {
    let &[condition, yes, no] = function.args(selection) else { unreachable!("it has two arms") };
    let (Op::Compare(CompareOp::FLt | CompareOp::FLe), &[left, right]) =
        (function.op(condition), function.args(condition))
    else {
        return false;
    };
    let pairings = [[yes, left, no, right], [yes, right, no, left]];
    pairings.into_iter().any(|[arm, operand, other_arm, other_operand]| {
        arm == operand && likeness.may_be_equal(other_arm, other_operand)
            || other_arm == other_operand && likeness.may_be_equal(arm, operand)
    })
}

impl<'t> KernelFacts<'t> {
    fn of(shader: &Shader, target: &'t Target) -> Self {
        let named = |is_wanted: fn(&VariableStorage) -> bool| {
            let variables = shader.variables.iter().filter(
                |(_, variable)| matches!(variable, Variable::Array { storage, .. } if is_wanted(storage)),
            );
            variables.map(|(name, _)| name.clone()).collect()
        };
        let mut facts = KernelFacts {
            target,
            from_host: named(|storage| match storage {
                VariableStorage::Buffer { sharing, .. } => sharing.read_only,
                other => matches!(
                    other,
                    VariableStorage::Uniform { .. } | VariableStorage::Arguments { .. }
                ),
            }),
            initialized: named(|it| {
                matches!(it, VariableStorage::Private { initial: Some(_), .. })
            }),
            loaded: FxHashSet::default(),
            stored: FxHashSet::default(),
            makes_integers: false,
            widens_floats: false,
        };
        for function in &shader.functions {
            for (value, inst) in function.values() {
                match inst.op {
                    Op::Load(_) => _ = facts.loaded.insert(variable_of(function, value).clone()),
                    Op::Store(_) => _ = facts.stored.insert(variable_of(function, value).clone()),
                    Op::Convert(ConvertOp::FloatToSigned | ConvertOp::FloatToUnsigned) => {
                        facts.makes_integers = true;
                    }
                    Op::Convert(ConvertOp::FloatResize) => {
                        facts.widens_floats |= !narrows(function, value);
                    }
                    _ => {}
                }
            }
        }
        facts
    }

    /// Whether it is up to this pass to keep the special values of the type.
    fn guards(&self, ty: Type) -> bool {
        let Target { device, maths, .. } = self.target;
        ty.is_float()
            && !maths.ignores_specials
            && !device.float_modes.preserve_specials.contains(ty.scalar().bits())
    }
}

struct Hiding<'a> {
    facts: &'a KernelFacts<'a>,
    /// Whether the driver may work out each value, if it is not hidden itself.
    may_be_known: Vec<bool>,
    at_risk: Vec<bool>,
}

/// Each kind has a selection of its own. A driver merges two of a kind that are nested, and so would
/// find the same value in both again.
#[derive(Clone, Copy, PartialEq)]
enum Disguise {
    /// The value may go anywhere, and must not be known.
    Source,
    /// The same, for the constant -1. Mesa 22 would merge it with a hidden zero, and it takes a choice
    /// between those two for a negated bool, whose zero is negative.
    MinusOne,
    /// The value has one user, to which it must not look like the other operand.
    Operand,
    Negated,
}

fn hide(b: &mut Builder, value: Value, disguise: Disguise) -> Value {
    let (ty, groups) = (b.ty(value), b.work_item(WorkItem::GroupCount));
    let (width, never) = (b.extract(groups, 0), opaque::never(b));
    // With a constant in the other arm, a driver would move operations into the selection.
    let other = b.binary_const(BinaryOp::Add, width, disguise as u64);
    let other = b.convert(ConvertOp::Bitcast, other, Type::F32);
    let other = b.convert(ConvertOp::FloatResize, other, ty.lane());
    let other = b.splat(other, ty.lanes());
    b.select(never, other, value)
}

impl Hiding<'_> {
    fn find_known(&mut self, function: &Function) {
        for (value, inst) in function.values() {
            // Any other float that the driver might know has been hidden.
            let is_known = |&arg: &Value| match function.ty(arg).is_float() {
                true => function.is_floating(arg),
                false => self.may_be_known[index_of(arg)],
            };
            let args = function.args(value);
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
        let meets_either_sign = || {
            let mut others = function.args(user).iter().filter(|&&arg| arg != constant);
            others.any(|&other| self.facts.has_either_sign(function, other))
        };
        // A driver takes `a - b == 0` for `a == b`, which differs if both are infinite.
        let meets_sum = || function.args(user).iter().any(|&arg| exposure::is_sum(function, arg));
        match function.op(user) {
            Op::Compare(_) => is_finite && (!has_zero || meets_either_sign() && !meets_sum()),
            Op::Math(MathOp::FMin | MathOp::FMax) if is_finite && meets_either_sign() => true,
            Op::Binary(..) | Op::Math(_) => is_ordinary(function, constant),
            Op::Vector => !self.at_risk[index_of(user)],
            Op::Select => {
                let is_decided = self.may_be_known[index_of(function.args(user)[0])];
                let likeness = &mut Likeness::new(function, &self.facts.stored);
                is_finite && !has_zero && !is_decided && !is_like_extremum(function, user, likeness)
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
        let mut likeness = Likeness::new(function, &self.facts.stored);
        let is_revealing = match function.op(value) {
            // `-(a + b)` would become `-a - b`, and `x + -x` zero.
            Op::Math(MathOp::FNeg) => true,
            Op::Binary(BinaryOp::FSub | BinaryOp::FDiv, _) => {
                likeness.may_be_equal(args[0], args[1])
            }
            Op::Compare(_) => args[0] == args[1],
            Op::Select => is_like_extremum(function, value, &mut likeness),
            _ => false,
        };
        is_revealing.then_some(last)
    }
}

impl Rewrite for Hiding<'_> {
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

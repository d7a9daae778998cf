//! What a driver may make of the floats in a function, once it has inlined and unrolled.

use querk_ir::{BinaryOp, ConvertOp, Function, MathOp, Op, Value, index_of};
use rustc_hash::FxHashMap;

use super::exposure::MAX_DEPTH;
use super::likeness::Likeness;
use super::{KernelFacts, numbers, variable_of};

pub(crate) struct Appearance<'a> {
    pub(super) function: &'a Function,
    facts: &'a KernelFacts<'a>,
    /// For each load, whether the driver may replace it by a value that was stored.
    is_forwardable: Vec<bool>,
    signs: Vec<Signs>,
}

/// What a driver may conclude about a float's sign. It takes no account of NaN when it does.
#[derive(Clone, Copy)]
pub(super) struct Signs {
    pub(super) seems_positive: bool,
    pub(super) seems_negative: bool,
    pub(super) may_be_nan: bool,
}

impl Signs {
    const FREE: Signs = Signs { seems_positive: false, seems_negative: false, may_be_nan: true };
    const POSITIVE: Signs = Signs { seems_positive: true, ..Signs::FREE };
    /// Of a value whose source is out of sight.
    const ANY: Signs = Signs { seems_negative: true, ..Signs::POSITIVE };

    fn negated(self) -> Signs {
        Signs { seems_positive: self.seems_negative, seems_negative: self.seems_positive, ..self }
    }

    fn or(self, other: Signs) -> Signs {
        Signs {
            seems_positive: self.seems_positive || other.seems_positive,
            seems_negative: self.seems_negative || other.seems_negative,
            may_be_nan: self.may_be_nan || other.may_be_nan,
        }
    }

    fn plus(self, other: Signs) -> Signs {
        Signs {
            seems_positive: self.seems_positive && other.seems_positive,
            seems_negative: self.seems_negative && other.seems_negative,
            may_be_nan: true,
        }
    }

    fn times(self, other: Signs) -> Signs {
        let agree = |other: Signs| {
            self.seems_positive && other.seems_positive
                || self.seems_negative && other.seems_negative
        };
        Signs {
            seems_positive: agree(other),
            seems_negative: agree(other.negated()),
            ..Signs::FREE
        }
    }

    fn max(self, other: Signs) -> Signs {
        Signs {
            seems_positive: self.seems_positive || other.seems_positive,
            seems_negative: self.seems_negative && other.seems_negative,
            may_be_nan: self.may_be_nan && other.may_be_nan,
        }
    }
}

impl<'a> Appearance<'a> {
    pub(crate) fn of(function: &'a Function, facts: &'a KernelFacts<'a>) -> Self {
        let is_forwardable = forwardable_loads(function, facts);
        let mut it = Appearance {
            function,
            facts,
            is_forwardable,
            signs: vec![Signs::ANY; function.size()],
        };
        for (value, inst) in function.values() {
            if inst.ty.is_float() {
                it.signs[index_of(value)] = it.derive_signs(value);
            }
        }
        it
    }

    pub(super) fn signs(&self, float: Value) -> Signs {
        self.signs[index_of(float)]
    }

    /// Whether the driver may find any other value in its place.
    pub(super) fn may_be_anything(&self, value: Value) -> bool {
        matches!(self.function.op(value), Op::Param | Op::Call(_) | Op::SubGroup(_))
            || self.is_forwardable[index_of(value)]
    }

    pub(super) fn is_unknowable(&self, integer: Value) -> bool {
        self.facts.is_unknowable(self.function, integer)
    }

    pub(super) fn may_be_equal(&self, left: Value, right: Value) -> bool {
        Likeness::new(self).may_be_equal(left, right)
    }

    /// Whether a driver that moves a negation into the value's operands does no harm. It takes
    /// `-(a + b)` for `-a - b`, whose zero has the other sign.
    pub(crate) fn negates_exactly(&self, float: Value) -> bool {
        !self.facts.guards(self.function.ty(float)) || self.negates_exactly_within(float, MAX_DEPTH)
    }

    fn negates_exactly_within(&self, float: Value, depth: u32) -> bool {
        let args = self.function.args(float);
        let is_exact = |&arg: &Value| depth > 0 && self.negates_exactly_within(arg, depth - 1);
        match self.function.op(float) {
            Op::Const(_) | Op::Image(_) | Op::Load(_) => !self.may_be_anything(float),
            Op::Convert(ConvertOp::Bitcast) => self.function.ty(args[0]).is_int(),
            Op::Math(MathOp::FAbs | MathOp::Sqrt) => true,
            Op::Binary(BinaryOp::FMul | BinaryOp::FDiv, _) | Op::Extract(_) | Op::Vector => {
                args.iter().all(is_exact)
            }
            _ => false,
        }
    }

    fn derive_signs(&self, value: Value) -> Signs {
        let (function, args) = (self.function, self.function.args(value));
        let of = |position: usize| self.signs(args[position]);
        let of_any = |args: &[Value]| args.iter().map(|&it| self.signs(it)).reduce(Signs::or);
        // The operands of a square may differ in sign, since likeness ignores negation.
        let product = || match self.may_be_equal(args[0], args[1]) {
            true if args[0] == args[1] => Signs::POSITIVE,
            true => Signs::ANY,
            false => of(0).times(of(1)),
        };
        match function.op(value) {
            Op::Const(_) => Signs {
                seems_positive: numbers(function, value).any(|it| it >= 0.0),
                seems_negative: numbers(function, value).any(|it| it <= 0.0),
                may_be_nan: numbers(function, value).any(f64::is_nan),
            },
            _ if self.may_be_anything(value) => Signs::ANY,
            Op::Load(_) if self.facts.initialized.contains(variable_of(function, value)) => {
                Signs::ANY
            }
            Op::Load(_) | Op::Image(_) => Signs::FREE,
            Op::Convert(ConvertOp::Bitcast) if self.is_unknowable(args[0]) => Signs::FREE,
            Op::Convert(ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat) => {
                Signs { may_be_nan: false, ..Signs::ANY }
            }
            Op::Extract(_) | Op::Vector => of_any(args).unwrap_or(Signs::ANY),
            Op::Select => of(1).or(of(2)),
            Op::Convert(ConvertOp::FloatResize)
            | Op::Math(MathOp::Floor | MathOp::Ceil | MathOp::Trunc | MathOp::RoundEven) => of(0),
            Op::Math(MathOp::FAbs) => Signs { may_be_nan: of(0).may_be_nan, ..Signs::POSITIVE },
            Op::Math(MathOp::Sqrt | MathOp::InverseSqrt | MathOp::Exp | MathOp::Exp2) => {
                Signs::POSITIVE
            }
            Op::Math(MathOp::FNeg) => of(0).negated(),
            Op::Math(MathOp::FMax) => of(0).max(of(1)),
            Op::Math(MathOp::FMin) => of(0).negated().max(of(1).negated()).negated(),
            Op::Math(MathOp::Fma) => product().plus(of(2)),
            Op::Binary(BinaryOp::FMul | BinaryOp::FDiv, _) => product(),
            Op::Binary(BinaryOp::FAdd, _) => of(0).plus(of(1)),
            Op::Binary(BinaryOp::FSub, _) => of(0).plus(of(1).negated()),
            _ => Signs::ANY,
        }
    }
}

/// A load is safe from forwarding if no store to its variable can run before it.
fn forwardable_loads(function: &Function, facts: &KernelFacts<'_>) -> Vec<bool> {
    let is_entry = *function.name() == facts.entry;
    let mut loops = function.loops().peekable();
    // Where the outermost loop that was met last begins and ends.
    let mut outermost = None;
    let mut stored_from = FxHashMap::default();
    for (value, inst) in function.values().filter(|_| is_entry) {
        if let Some((start, repeated)) = loops.next_if(|&(start, _)| start == value)
            && outermost.is_none_or(|(_, end)| end < value)
        {
            outermost = Some((start, function.terminator(repeated.continuing)));
        }
        if let Op::Store(_) = inst.op {
            let around = outermost.filter(|&(_, end)| value < end);
            stored_from
                .entry(variable_of(function, value))
                .or_insert(around.map_or(value, |it| it.0));
        }
    }
    let is_forwardable = |load: Value| {
        let variable = variable_of(function, load);
        match stored_from.get(variable) {
            Some(&first) if !facts.stored_by_callees.contains(variable) => first < load,
            _ => facts.stored.contains(variable),
        }
    };
    let values = function.values();
    values.map(|(value, inst)| matches!(inst.op, Op::Load(_)) && is_forwardable(value)).collect()
}

//! Sparse conditional constant propagation, after Wegman and Zadeck (1991).
//!
//! The builder already folds all that is constant on its own. What is left for this pass is a loop
//! parameter that stays constant provided that it does, such as a flag that only a branch on that
//! flag would change. It also follows the lowest bits of what varies, for a length that grows by whole
//! blocks and is then masked for the place within one.

mod low_bits;

use querk_ir::{
    BinaryOp, Construct, Function, Label, Op, Rebuild, Rewrite, Value, ValueList, evaluate,
    index_of, rewrite,
};
use smallvec::SmallVec;

use self::low_bits::LowBits;

/// A scan lowers at least one loop parameter. Long chains of them are not worth following.
const MAX_SCANS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Unreached,
    Known(LowBits),
}

const VARYING: Fact = Fact::Known(LowBits::UNKNOWN);

pub(crate) fn propagate(function: &Function) -> Option<Function> {
    let has_candidate = function.loops().any(|(_, repeated)| {
        let back_edge = function.args(function.terminator(repeated.continuing));
        // A parameter can only keep its first value if a branch may leave it alone.
        let mut pairs = function.args(repeated.entry).iter().zip(back_edge);
        pairs.any(|(&first, &next)| {
            function.constant(first).is_some() && !steps(function, repeated, next)
        })
    });
    if !has_candidate {
        return None;
    }
    let mut facts = ConstantSolver {
        function,
        facts: function
            .values()
            .map(|(_, inst)| match inst.op {
                Op::Const(bits) => Fact::Known(LowBits::exactly(bits)),
                Op::Param => Fact::Unreached,
                _ => VARYING,
            })
            .collect(),
        is_reached: vec![false; function.label_count()],
        is_stale: true,
    };
    facts.facts[..function.params().len()].fill(VARYING);
    for _ in 0..MAX_SCANS {
        facts.is_stale = false;
        facts.region(function.body());
        if !facts.is_stale {
            let mut params = function.loops().flat_map(|(_, it)| function.label_params(it.head));
            let has_gain = params.any(|&param| facts.constant(param).is_some())
                || function.values().any(|(value, _)| facts.masked(value).is_some());
            return has_gain.then(|| rewrite(function, &mut facts));
        }
    }
    None
}

/// Whether the value for the next iteration is plainly arithmetic that changes even the lowest bit,
/// as a counter's is.
fn steps(function: &Function, repeated: &querk_ir::Loop, next: Value) -> bool {
    let last = function.terminator(repeated.body);
    let position = function.label_params(repeated.next).iter().position(|&param| param == next);
    let next = position
        .filter(|_| function.op(last) == Op::Jump(repeated.next))
        .map_or(next, |at| function.args(last)[at]);
    matches!(function.op(next), Op::Binary(BinaryOp::Add, _))
        && function.constant(function.args(next)[1]).is_some_and(|step| step % 2 == 1)
        || function.ty(next).is_float() && matches!(function.op(next), Op::Binary(..))
}

struct ConstantSolver<'a> {
    function: &'a Function,
    facts: Vec<Fact>,
    is_reached: Vec<bool>,
    /// A fact changed after its users were scanned.
    is_stale: bool,
}

impl ConstantSolver<'_> {
    fn constant(&self, value: Value) -> Option<u64> {
        self.low_bits(value).constant()
    }

    fn low_bits(&self, value: Value) -> LowBits {
        match self.facts[index_of(value)] {
            Fact::Known(bits) => bits,
            Fact::Unreached => LowBits::UNKNOWN,
        }
    }

    /// The constant that is left of a varying integer under a mask.
    fn masked(&self, value: Value) -> Option<u64> {
        matches!(self.function.op(value), Op::Binary(BinaryOp::And, _))
            .then(|| self.constant(value))?
    }

    fn region(&mut self, region: ValueList) {
        let function = self.function;
        for &value in function.list(region) {
            match function.op(value) {
                Op::Jump(_) => self.jump(value),
                Op::Construct(id) => {
                    self.construct(value, function.construct(id));
                    if !self.is_reached[index_of(function.construct(id).exit())] {
                        return;
                    }
                }
                _ => self.facts[index_of(value)] = Fact::Known(self.computed(value)),
            }
        }
    }

    fn computed(&self, value: Value) -> LowBits {
        let (args, ty) = (self.function.args(value), self.function.ty(value));
        let of = |at: usize| self.low_bits(args[at]);
        match self.function.op(value) {
            Op::Select => match self.constant(args[0]) {
                Some(condition) => of(if condition != 0 { 1 } else { 2 }),
                None => of(1).common(of(2)),
            },
            _ if let Some(bits) = self.evaluated(value) => LowBits::exactly(bits),
            Op::Binary(op, _) if ty.is_int() => of(0).combined(op, of(1), ty.scalar().bits()),
            _ => LowBits::UNKNOWN,
        }
    }

    fn evaluated(&self, value: Value) -> Option<u64> {
        let args = self.function.args(value);
        let operands =
            args.iter().map(|&arg| self.constant(arg)).collect::<Option<SmallVec<[u64; 3]>>>()?;
        evaluate(
            self.function.op(value),
            self.function.ty(*args.first()?),
            self.function.ty(value),
            &operands,
        )
    }

    fn jump(&mut self, jump: Value) {
        let label = self.function.target(jump);
        self.is_reached[index_of(label)] = true;
        for (&param, &arg) in self.function.label_params(label).iter().zip(self.function.args(jump))
        {
            let (old, sent) = (self.facts[index_of(param)], self.facts[index_of(arg)]);
            let new = match (old, sent) {
                (Fact::Unreached, _) => sent,
                (Fact::Known(old), _) => Fact::Known(old.common(self.low_bits(arg))),
            };
            self.is_stale |= param < jump && new != old;
            self.facts[index_of(param)] = new;
        }
    }

    fn construct(&mut self, value: Value, construct: &Construct) {
        let operand = self.function.args(value).first().and_then(|&operand| self.constant(operand));
        match construct {
            Construct::If { then, otherwise, .. } if let Some(condition) = operand => {
                self.region(if condition != 0 { *then } else { *otherwise });
            }
            Construct::Loop(repeated) => {
                self.jump(repeated.entry);
                self.region(repeated.body);
                if self.is_reached[index_of(repeated.next)] {
                    self.region(repeated.continuing);
                }
            }
            Construct::Switch { arms, .. } => {
                let is_default = |selector| !arms.iter().any(|arm| arm.cases.contains(&selector));
                for arm in arms {
                    let is_chosen = operand.is_none_or(|selector| match arm.cases.is_empty() {
                        true => is_default(selector),
                        false => arm.cases.contains(&selector),
                    });
                    arm.entry.filter(|_| is_chosen).into_iter().for_each(|entry| self.jump(entry));
                    if is_chosen
                        || arm
                            .entry
                            .is_some_and(|it| self.is_reached[index_of(self.function.target(it))])
                    {
                        self.region(arm.body);
                    }
                }
            }
            _ => construct.regions().into_iter().for_each(|region| self.region(region)),
        }
    }
}

impl Rewrite for ConstantSolver<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let new = match self.masked(value) {
            Some(bits) => cx.to.int(cx.from.ty(value), bits),
            None => cx.copy(value),
        };
        cx.bind(value, new);
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        for (&param, &value) in cx.from.label_params(label).iter().zip(values) {
            let value =
                self.constant(param).map_or(value, |bits| cx.to.int(cx.from.ty(param), bits));
            cx.bind(param, value);
        }
    }
}

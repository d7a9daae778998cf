//! Sparse conditional constant propagation, after Wegman and Zadeck (1991).
//!
//! The builder already folds all that is constant on its own. What is left for this pass is a loop
//! parameter that stays constant provided that it does, such as a flag that only a branch on that
//! flag would change.

use querk_ir::{
    Construct, Function, Label, Op, Rebuild, Rewrite, Value, ValueList, evaluate, index_of, rewrite,
};
use smallvec::SmallVec;

/// A scan lowers at least one loop parameter. Long chains of them are not worth following.
const MAX_SCANS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Unreached,
    Constant(u64),
    Varying,
}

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
                Op::Const(bits) => Fact::Constant(bits),
                Op::Param => Fact::Unreached,
                _ => Fact::Varying,
            })
            .collect(),
        is_reached: vec![false; function.label_count()],
        is_stale: true,
    };
    facts.facts[..function.params().len()].fill(Fact::Varying);
    for _ in 0..MAX_SCANS {
        facts.is_stale = false;
        facts.region(function.body());
        if !facts.is_stale {
            let mut params = function.loops().flat_map(|(_, it)| function.label_params(it.head));
            return params
                .any(|&param| facts.constant(param).is_some())
                .then(|| rewrite(function, &mut facts));
        }
    }
    None
}

/// Whether the value for the next iteration is plainly arithmetic, as a counter's is.
fn steps(function: &Function, repeated: &querk_ir::Loop, next: Value) -> bool {
    let last = function.terminator(repeated.body);
    let position = function.label_params(repeated.next).iter().position(|&param| param == next);
    let next = position
        .filter(|_| function.op(last) == Op::Jump(repeated.next))
        .map_or(next, |at| function.args(last)[at]);
    matches!(function.op(next), Op::Binary(querk_ir::BinaryOp::Add, _))
        && function.constant(function.args(next)[1]).is_some()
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
        match self.facts[index_of(value)] {
            Fact::Constant(bits) => Some(bits),
            Fact::Unreached | Fact::Varying => None,
        }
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
                _ => {
                    self.facts[index_of(value)] =
                        self.computed(value).map_or(Fact::Varying, Fact::Constant)
                }
            }
        }
    }

    fn computed(&self, value: Value) -> Option<u64> {
        let args = self.function.args(value);
        if self.function.op(value) == Op::Select {
            return match self.constant(args[0]) {
                Some(condition) => self.constant(args[if condition != 0 { 1 } else { 2 }]),
                None => self.constant(args[1]).filter(|&bits| self.constant(args[2]) == Some(bits)),
            };
        }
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
            let new = if old == Fact::Unreached || old == sent { sent } else { Fact::Varying };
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
    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        for (&param, &value) in cx.from.label_params(label).iter().zip(values) {
            let value =
                self.constant(param).map_or(value, |bits| cx.to.int(cx.from.ty(param), bits));
            cx.bind(param, value);
        }
    }
}

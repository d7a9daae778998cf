//! Integers and addresses as polynomials.

use querk_analysis::{FunctionFacts, Induction, LoopInfo, Ranges, Step};
use querk_ir::{BinaryOp, ConvertOp, Function, MathOp, Op, Value};
use rustc_hash::FxHashMap;

use super::wrapping::{Congruence, Purpose, fewer};
use crate::{Domain, ModelVariable, Polynomial, Scop, Var};

/// Bounds the recursion. A deeper operand is taken as an unknown.
pub(super) const MAX_DEPTH: usize = 48;
/// How deep quotients, minima and maxima may nest. Each level adds variables or cases for the
/// solver.
const MAX_NESTING: usize = 4;

pub(super) struct Translator<'a> {
    pub(super) function: &'a Function,
    pub(super) facts: &'a FunctionFacts,
    pub(super) ranges: &'a Ranges,
    pub(super) purpose: Purpose<'a>,
    pub(super) scop: Scop,
    /// Each integer's polynomial, and whether that assumes no wrapping.
    known: FxHashMap<Value, (Polynomial, bool)>,
    /// For an integer that may wrap: what gives its low bits, if anything does.
    pub(super) congruences: FxHashMap<Value, Option<Congruence>>,
    /// For the comparisons that end loops: where each is false, and where true.
    pub(super) tests: FxHashMap<Value, [Domain; 2]>,
    depth: usize,
}

impl<'a> Translator<'a> {
    pub(super) fn new(
        function: &'a Function,
        facts: &'a FunctionFacts,
        ranges: &'a Ranges,
        items: &[Value],
        purpose: Purpose<'a>,
    ) -> Self {
        let scop = Scop { items: items.to_vec(), ..Scop::default() };
        let (known, congruences, tests) = Default::default();
        Translator { function, facts, ranges, purpose, scop, known, congruences, tests, depth: 0 }
    }

    /// Whether the part is a whole kernel, in which nothing may be refused.
    pub(super) fn is_kernel(&self) -> bool {
        matches!(self.purpose, Purpose::Proving { .. })
    }

    pub(super) fn intern(&mut self, variable: ModelVariable) -> Var {
        let variables = &mut self.scop.variables;
        let position = variables.iter().position(|known| *known == variable);
        Var(position.unwrap_or_else(|| {
            variables.push(variable);
            variables.len() - 1
        }) as u32)
    }

    /// The outermost loop of the part that holds `value`.
    fn outermost_loop(&self, value: Value) -> Option<&'a LoopInfo> {
        let loops = &self.facts.loops;
        let around = std::iter::successors(loops.around(value), |it| loops.get(it.parent?));
        around.take_while(|it| it.construct >= self.scop.items[0]).last()
    }

    fn leaf(&mut self, value: Value) -> Polynomial {
        let is_steady = self.function.op(value) != Op::Undef
            && self.outermost_loop(value).is_none_or(|it| it.is_invariant(self.function, value));
        let variable = match is_steady {
            true => ModelVariable::Parameter(value, self.ranges.get(value)),
            false if self.is_kernel() && self.function.op(value) != Op::Undef => {
                ModelVariable::Changing(value, self.ranges.get(value))
            }
            false => ModelVariable::Data(value),
        };
        self.intern(variable).into()
    }

    /// The value read as signed.
    pub(super) fn integer(&mut self, value: Value) -> Polynomial {
        if let Some((known, assumes)) = self.known.get(&value) {
            self.scop.assumes_no_wrap |= assumes;
            return known.clone();
        }
        let assumed_before = std::mem::take(&mut self.scop.assumes_no_wrap);
        self.depth += 1;
        let ty = self.function.ty(value);
        let is_plain = self.depth < MAX_DEPTH && ty.is_int() && ty.lanes() == 1;
        let computed = if is_plain { self.computed(value) } else { None };
        self.depth -= 1;
        let computed = computed.filter(|it| !self.scop.mentions(it, &ModelVariable::is_data));
        let assumes = self.scop.assumes_no_wrap && computed.is_some();
        let result = computed.unwrap_or_else(|| self.leaf(value));
        self.scop.assumes_no_wrap = assumed_before || assumes;
        self.known.insert(value, (result.clone(), assumes));
        result
    }

    pub(super) fn is_surely_non_negative(&mut self, value: Value) -> bool {
        let expression = self.integer(value);
        let is_non_negative = |variable: Var| match self.scop.variable(variable) {
            ModelVariable::Iteration(_) | ModelVariable::WorkItem(..) => true,
            ModelVariable::Parameter(_, range) | ModelVariable::Changing(_, range) => {
                range.min >= 0
            }
            _ => false,
        };
        self.ranges.get(value).min >= 0
            || expression.terms().iter().all(|&(_, times)| times > 0)
                && expression.variables().all(is_non_negative)
    }

    fn computed(&mut self, value: Value) -> Option<Polynomial> {
        let (function, args) = (self.function, self.function.args(value));
        match function.op(value) {
            Op::Const(_) => Polynomial::default().shifted(function.signed_constant(value)?),
            Op::Param if let Some(sent) = self.only_source(value) => Some(self.integer(sent)),
            Op::Param => {
                let (info, induction) = self.own_induction(value)?;
                let start = self.integer(induction.start);
                let travelled = self.travelled(info, induction)?;
                self.unwrapped(value, start.plus(&travelled, 1)?)
            }
            Op::Extract(lane) => match function.op(args[0]) {
                // A pass cannot take ids to be below 2^31, so to it they are plain parameters.
                _ if matches!(self.purpose, Purpose::Transforming) => None,
                Op::WorkItem(fact) if fact.lanes() == 3 => {
                    Some(self.intern(ModelVariable::WorkItem(fact, lane)).into())
                }
                _ => None,
            },
            Op::Convert(_) if !function.ty(args[0]).is_int() => None,
            Op::Convert(ConvertOp::SExt) => Some(self.integer(args[0])),
            Op::Convert(ConvertOp::ZExt) => self.unsigned(args[0]),
            Op::Convert(ConvertOp::Trunc) => {
                let wide = self.integer(args[0]);
                // An id was only widened to be a `size_t`.
                let is_id = wide.terms().len() == 1 && wide.terms()[0].1 == 1 && {
                    let variables = || wide.variables().map(|it| self.scop.variable(it));
                    variables().count() == 1 && variables().all(ModelVariable::is_id)
                };
                if is_id && function.ty(value).scalar().bits() == 32 {
                    return Some(wide);
                }
                self.unwrapped(value, wide)
            }
            Op::Binary(op, _) => self.binary(value, op),
            Op::Math(op @ (MathOp::SMin | MathOp::SMax | MathOp::UMin | MathOp::UMax)) => {
                let (a, b) = match op {
                    MathOp::SMin | MathOp::SMax => (self.integer(args[0]), self.integer(args[1])),
                    _ => (self.unsigned(args[0])?, self.unsigned(args[1])?),
                };
                let is_min = matches!(op, MathOp::SMin | MathOp::UMin);
                let is_usable = self.can_nest(&a) && self.can_nest(&b);
                let variable =
                    if is_min { ModelVariable::Min(a, b) } else { ModelVariable::Max(a, b) };
                is_usable.then(|| self.intern(variable).into())
            }
            _ => None,
        }
    }

    /// The one value that every jump sends to a label's parameter, as when a value is used beyond
    /// its block. It must not leave a loop on the way, beyond which a counter means nothing.
    fn only_source(&self, param: Value) -> Option<Value> {
        let FunctionFacts { tree, loops, .. } = self.facts;
        let owner = tree.owner(tree.label_of(param)?.0);
        let mut incoming = tree.incoming(self.function, param);
        let sent = incoming.next()?;
        let stays_in_loop = loops.around(sent).is_none_or(|it| it.contains(owner));
        (stays_in_loop && incoming.all(|it| it == sent)).then_some(sent)
    }

    pub(super) fn own_induction(&self, value: Value) -> Option<(&'a LoopInfo, &'a Induction)> {
        self.facts.loops.induction(value).filter(|(info, _)| info.construct >= self.scop.items[0])
    }

    pub(super) fn travelled(
        &mut self,
        info: &LoopInfo,
        induction: &Induction,
    ) -> Option<Polynomial> {
        let step = match induction.step {
            Step::Add(by) => Polynomial::constant(by),
            Step::AddValue(by) => self.factor(by),
            Step::Multiply(_) | Step::Divide(_) => return None,
        };
        step.times(&self.intern(ModelVariable::Iteration(info.construct)).into())
    }

    fn binary(&mut self, value: Value, op: BinaryOp) -> Option<Polynomial> {
        use BinaryOp::*;
        let &[left, right] = self.function.args(value) else { return None };
        let constant = self.function.signed_constant(right);
        let result = match (op, constant) {
            (Add, _) => self.integer(left).plus(&self.integer(right), 1)?,
            (Sub, _) => self.integer(left).plus(&self.integer(right), -1)?,
            (Mul, Some(by)) => self.integer(left).scaled(by)?,
            (Mul, None) => self.factor(left).times(&self.factor(right))?,
            (Shl, Some(by @ 0..62)) => self.integer(left).scaled(1 << by)?,
            // How LLVM spells the sum of a multiple and a smaller constant.
            (Or, Some(low @ 0..0x1_0000)) => {
                let multiple = self.integer(left);
                multiple.divided((low as u64 + 1).next_power_of_two() as i64)?;
                return multiple.shifted(low);
            }
            (AShr | LShr, Some(by @ 0..62)) => return self.divide(left, 1 << by, op, false),
            (UDiv | SDiv, Some(by @ 1..)) => return self.divide(left, by, op, false),
            (URem | SRem | SMod, Some(by @ 1..)) => return self.divide(left, by, op, true),
            (And, Some(mask @ 1..0x4000_0000)) if mask & (mask + 1) == 0 => {
                return self.divide(left, mask + 1, op, true);
            }
            _ => return None,
        };
        self.unwrapped(value, result)
    }

    fn factor(&mut self, value: Value) -> Polynomial {
        let expression = self.integer(value);
        if expression.terms().len() < 2 || self.scop.mentions(&expression, &ModelVariable::varies) {
            return expression;
        }
        match self.can_nest(&expression) {
            true => self.intern(ModelVariable::Sum(expression)).into(),
            false => expression,
        }
    }

    fn divide(
        &mut self,
        dividend: Value,
        divisor: i64,
        op: BinaryOp,
        wants_remainder: bool,
    ) -> Option<Polynomial> {
        use BinaryOp::*;
        let dividend = match op {
            AShr | And | SMod => self.integer(dividend),
            LShr | UDiv | URem => self.unsigned(dividend)?,
            // These round towards zero.
            _ => self.is_surely_non_negative(dividend).then(|| self.integer(dividend))?,
        };
        let quotient = match dividend.divided(divisor) {
            Some(exact) => exact,
            None if !self.can_nest(&dividend) => return None,
            None => self.intern(ModelVariable::Floor(dividend.clone(), divisor)).into(),
        };
        if wants_remainder { dividend.plus(&quotient, -divisor) } else { Some(quotient) }
    }

    fn can_nest(&self, expression: &Polynomial) -> bool {
        self.nesting(expression) < MAX_NESTING && self.scop.is_affine(expression)
    }

    fn nesting(&self, expression: &Polynomial) -> usize {
        let depths = expression.variables().map(|variable| match self.scop.variable(variable) {
            ModelVariable::Floor(inner, _) | ModelVariable::Sum(inner) => 1 + self.nesting(inner),
            ModelVariable::Min(a, b) | ModelVariable::Max(a, b) => {
                1 + self.nesting(a).max(self.nesting(b))
            }
            _ => 0,
        });
        depths.max().unwrap_or(0)
    }

    /// A base, and an offset in bytes.
    pub(super) fn address(&mut self, pointer: Value) -> (Value, Congruence) {
        let (mut base, mut offset) = (pointer, Some(Polynomial::default()));
        let (mut exact_bits, mut may_wrap) = (None, false);
        loop {
            let args = self.function.args(base);
            let (inner, moved) = match self.function.op(base) {
                Op::Convert(ConvertOp::SpaceCast) => (args[0], Some(Polynomial::default())),
                Op::PtrAdd { stride, no_wrap } => {
                    let (index, bits) = self.index(args[1]);
                    exact_bits = fewer(exact_bits, bits.map(|it| it + stride.trailing_zeros()));
                    may_wrap |= !no_wrap;
                    (args[0], index.scaled(stride.into()))
                }
                Op::Param if let Some((info, induction)) = self.own_induction(base) => {
                    may_wrap |= !induction.no_wrap;
                    (induction.start, self.travelled(info, induction))
                }
                Op::Param if let Some(sent) = self.only_source(base) => {
                    (sent, Some(Polynomial::default()))
                }
                _ => break,
            };
            base = inner;
            offset = offset.zip(moved).and_then(|(offset, moved)| offset.plus(&moved, 1));
        }
        if may_wrap && self.assume(|_| true).is_none() {
            exact_bits = fewer(exact_bits, Some(8 * self.function.signature.pointer_bytes));
        }
        let is_steady = self.function.is_floating(base)
            || matches!(self.function.op(base), Op::Alloca { .. })
            || self.outermost_loop(base).is_none();
        let offset = offset.filter(|_| is_steady);
        (
            base,
            (
                offset.unwrap_or_else(|| self.intern(ModelVariable::Data(pointer)).into()),
                exact_bits,
            ),
        )
    }

    /// Each coordinate of an image access, where it is known.
    pub(super) fn coordinates(&mut self, position: Value) -> Vec<Option<Polynomial>> {
        let (function, lanes) = (self.function, self.function.ty(position).lanes().into());
        match function.op(position) {
            Op::Vector => {
                function.args(position).iter().map(|&it| Some(self.integer(it))).collect()
            }
            _ if lanes == 1 => vec![Some(self.integer(position))],
            _ => vec![function.signed_constant(position).map(Polynomial::constant); lanes],
        }
    }
}

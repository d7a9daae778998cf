//! An interval for each integer, read as signed. It holds wherever the value is defined.

use querk_ir::{BinaryOp, ConvertOp, Function, MathOp, Op, Value, WorkItem, index_of};

use crate::{Induction, LoopInfo, Loops, Relation, Step, TripCount};

/// Far more work-items than any device has in a group.
const MAX_GROUP_SIZE: i128 = 1 << 16;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

/// A range before it is wrapped into a type.
type Wide = (i128, i128);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranges {
    ranges: Vec<Range>,
    may_wrap: Vec<bool>,
}

impl Range {
    /// All that `value`'s type can hold.
    pub fn of_type(function: &Function, value: Value) -> Range {
        let ty = function.ty(value);
        let unused = if ty.is_int() { 64 - ty.scalar().bits() } else { 0 };
        Range { min: i64::MIN >> unused, max: i64::MAX >> unused }
    }

    fn wide(self) -> Wide {
        (self.min.into(), self.max.into())
    }
}

impl Ranges {
    pub fn of(function: &Function, loops: &Loops, group_size: Option<[u32; 3]>) -> Ranges {
        let mut ranges = Ranges::of_types(function);
        ranges.narrow(function, loops, group_size, &|_| None, false);
        ranges
    }

    /// The ranges that follow if some values, such as arguments and ids, have those that `premise`
    /// gives. They also cover counters whose step is no constant, as in a grid-stride loop.
    pub fn given(
        function: &Function,
        loops: &Loops,
        group_size: Option<[u32; 3]>,
        premise: &dyn Fn(Value) -> Option<Range>,
    ) -> Ranges {
        let mut ranges = Ranges::of_types(function);
        // A bound that is computed within its loop comes after the counter, which so learns of it
        // only in a second round.
        for _ in 0..2 {
            ranges.narrow(function, loops, group_size, premise, true);
        }
        ranges
    }

    fn of_types(function: &Function) -> Ranges {
        let whole =
            function.values().map(|(value, _)| match crate::integer_constant(function, value) {
                Some(constant) => Range { min: constant, max: constant },
                None => Range::of_type(function, value),
            });
        Ranges { ranges: whole.collect(), may_wrap: vec![true; function.size()] }
    }

    fn narrow(
        &mut self,
        function: &Function,
        loops: &Loops,
        group_size: Option<[u32; 3]>,
        premise: &dyn Fn(Value) -> Option<Range>,
        bounds_any_step: bool,
    ) {
        for (value, inst) in function.values() {
            if !inst.ty.is_int() || inst.ty.lanes() != 1 {
                continue;
            }
            let (wide, no_wrap) = match inst.op {
                _ if let Some(range) = premise(value) => (Some(range.wide()), false),
                Op::Param => match loops.induction(value) {
                    Some((info, it)) if bounds_any_step && let Step::AddValue(step) = it.step => {
                        (self.rising_induction(info, it, step), it.no_wrap)
                    }
                    Some((info, it)) => (self.induction(function, info, it), it.no_wrap),
                    None => continue,
                },
                Op::Extract(lane) => (work_item(function, value, lane, group_size), false),
                Op::Binary(op, flags) => (self.binary(function, value, op), flags.no_signed_wrap),
                op => (self.other(function, value, op), false),
            };
            let (lowest, highest) = Range::of_type(function, value).wide();
            let fits = wide.is_some_and(|(min, max)| lowest <= min && max <= highest);
            self.may_wrap[index_of(value)] = !fits && !no_wrap;
            if let Some((min, max)) = wide.filter(|_| fits || no_wrap) {
                let [min, max] = [min, max].map(|end| end.clamp(lowest, highest) as i64);
                self.ranges[index_of(value)] = Range { min, max };
            }
        }
    }

    pub fn get(&self, value: Value) -> Range {
        self.ranges[index_of(value)]
    }

    /// Whether a sum, product, truncation or induction variable may differ from its exact result.
    pub fn may_wrap(&self, value: Value) -> bool {
        self.may_wrap[index_of(value)]
    }

    fn binary(&self, function: &Function, value: Value, op: BinaryOp) -> Option<Wide> {
        let [(a, b), (c, d)] = [0, 1].map(|at| self.get(function.args(value)[at]).wide());
        let bits = function.ty(value).scalar().bits();
        let shift = (c == d && (0..bits.into()).contains(&c)).then_some(c);
        let unsigned = if a >= 0 { (a, b) } else { (0, (1 << bits) - 1) };
        Some(match op {
            BinaryOp::Add => (a + c, b + d),
            BinaryOp::Sub => (a - d, b - c),
            BinaryOp::Mul => {
                let corners = [a * c, a * d, b * c, b * d];
                (*corners.iter().min()?, *corners.iter().max()?)
            }
            BinaryOp::Shl => (a << shift?, b << shift?),
            BinaryOp::AShr => (a >> shift?, b >> shift?),
            BinaryOp::LShr => (unsigned.0 >> shift?, unsigned.1 >> shift?),
            BinaryOp::UDiv if c > 0 => (unsigned.0 / d, unsigned.1 / c),
            BinaryOp::SDiv if c > 0 => ((a / c).min(a / d), (b / c).max(b / d)),
            BinaryOp::URem | BinaryOp::SMod if c >= 0 => (0, (d - 1).max(0)),
            BinaryOp::SRem if c >= 0 && d > 0 => (a.clamp(1 - d, 0), b.clamp(0, d - 1)),
            BinaryOp::And if c >= 0 => (0, if a >= 0 { b.min(d) } else { d }),
            BinaryOp::And if a >= 0 => (0, b),
            BinaryOp::Or | BinaryOp::Xor if a >= 0 && c >= 0 => {
                (0, (b.max(d) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            _ => return None,
        })
    }

    fn other(&self, function: &Function, value: Value, op: Op) -> Option<Wide> {
        let args = function.args(value);
        let (a, b) = self.get(*args.first()?).wide();
        let (c, d) = self.get(*args.last()?).wide();
        let from = function.ty(args[0]);
        Some(match op {
            Op::Convert(ConvertOp::ZExt) if from.is_bool() => (0, 1),
            Op::Convert(ConvertOp::SExt) if from.is_bool() => (-1, 0),
            Op::Convert(ConvertOp::ZExt) if a < 0 => (0, from.scalar().mask().into()),
            Op::Convert(ConvertOp::ZExt | ConvertOp::SExt | ConvertOp::Trunc) => (a, b),
            Op::Select => {
                let (a, b) = self.get(args[1]).wide();
                (a.min(c), b.max(d))
            }
            Op::Math(MathOp::SMin) => (a.min(c), b.min(d)),
            Op::Math(MathOp::SMax) => (a.max(c), b.max(d)),
            Op::Math(MathOp::UMin) if c >= 0 => (0, d),
            Op::Math(MathOp::UMin) if a >= 0 => (0, b),
            Op::Math(MathOp::UMax) if a >= 0 && c >= 0 => (a.max(c), b.max(d)),
            _ => return None,
        })
    }

    /// As [`Ranges::induction`], for a step that is not constant.
    fn rising_induction(&self, info: &LoopInfo, it: &Induction, step: Value) -> Option<Wide> {
        let test = info.test.filter(|test| test.tested == it.param)?;
        let [(min, max), (least_step, step), (low, high)] =
            [it.start, step, test.bound].map(|value| self.get(value).wide());
        let last = match test.relation {
            Relation::Less => high - 1,
            Relation::LessOrEqual => high,
            _ => return None,
        };
        let is_in_order = least_step >= 0 && (test.is_signed || low >= 0 && min >= 0);
        is_in_order.then_some((min, max.max(last + step)))
    }

    /// It includes the value that fails the loop's test.
    fn induction(&self, function: &Function, info: &LoopInfo, it: &Induction) -> Option<Wide> {
        let (min, max) = self.get(it.start).wide();
        let Step::Add(step) = it.step else {
            return match it.step {
                Step::Divide(_) if min >= 0 => Some((0, max)),
                Step::Multiply(_) if min >= 0 && it.no_wrap => Some((min, i128::MAX)),
                _ => None,
            };
        };
        let step = i128::from(step);
        if let (TripCount::Constant(count), Some(test)) = (info.trip_count, info.test) {
            let travel = step.checked_mul(i128::from(count) - i128::from(!test.is_first))?;
            return Some((min.saturating_add(travel.min(0)), max.saturating_add(travel.max(0))));
        }
        let own_test = info.test.filter(|test| test.tested == it.param);
        let bounded = own_test.and_then(|test| {
            let (low, high) = self.get(test.bound).wide();
            match test.relation {
                _ if !test.is_signed && (low < 0 || min < 0) => None,
                Relation::Less if step > 0 => Some((min, max.max(high - 1 + step))),
                Relation::LessOrEqual if step > 0 => Some((min, max.max(high + step))),
                Relation::Greater if step < 0 => Some((min.min(low + 1 + step), max)),
                Relation::GreaterOrEqual if step < 0 => Some((min.min(low + step), max)),
                _ => None,
            }
            .filter(|&(min, _)| test.is_signed || min >= 0)
        });
        let (lowest, highest) = Range::of_type(function, it.param).wide();
        bounded.or(it.no_wrap.then_some(if step > 0 { (min, highest) } else { (lowest, max) }))
    }
}

fn work_item(function: &Function, value: Value, lane: u8, size: Option<[u32; 3]>) -> Option<Wide> {
    let Op::WorkItem(fact) = function.op(function.args(value)[0]) else { return None };
    let most = size.and_then(|it| it.get(usize::from(lane)).copied());
    let most = most.map_or(MAX_GROUP_SIZE, i128::from);
    match fact {
        WorkItem::LocalId => Some((0, most - 1)),
        WorkItem::LocalSize | WorkItem::EnqueuedLocalSize => Some((1, most)),
        _ => None,
    }
}

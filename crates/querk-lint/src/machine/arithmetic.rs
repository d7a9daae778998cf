//! The instructions that touch no memory.

use querk_ir::arithmetic::approximate;
use querk_ir::{
    BinaryOp, ConvertOp, Function, ImageOp, MathOp, Op, Scalar, Type, Value, WorkItem, evaluate,
};
use smallvec::SmallVec;

use super::registers::Register;
use super::{Address, Lane, Machine, RunStopped, integers};
use crate::influence::library_operation;
use crate::inputs::scramble;
use crate::slice::Goal;

/// In steps for each lane of a vector, where the tight loops of `integers` do not apply.
const GENERAL_COST: usize = 4;
/// The same, for a function of the maths library or an image.
const MATHS_COST: usize = 10;

impl Machine<'_> {
    /// Sets the parameters, the pointers within them, and the values that stand in no region.
    pub(super) fn set_fixed_values(&mut self) {
        let (survey, function) = (self.survey, self.survey.function);
        let is_fixed = |&it: &Value| function.is_floating(it) || survey.memory.is_pointer_field(it);
        let floating = function.values().map(|it| it.0).filter(is_fixed);
        for value in function.params().iter().copied().chain(floating) {
            if !self.setup.slice.has_value(value) {
                continue;
            }
            let mut register = self.registers.take(value, false);
            for at in 0..register.components() {
                let bits = match (function.op(value), function.ty(value)) {
                    _ if let Some(object) = survey.memory.based_at(value) => Address::of(object).0,
                    (Op::Const(bits), _) => bits,
                    (Op::Vector, _) => function.constant(function.args(value)[at]).unwrap_or(0),
                    (Op::Param, Type::Num(scalar, _)) if scalar.is_float() => {
                        scalar.float_bits(0.25 + (querk_ir::index_of(value) + at) as f64 / 16.0)
                    }
                    (Op::Param, Type::Num(scalar, _)) => {
                        self.setup.choice.setting(survey.influences.given_by[&value], at)
                            & scalar.mask()
                    }
                    (Op::Param, _) => querk_ir::index_of(value) as u64,
                    _ => 0,
                };
                register.set(0, at, bits);
            }
            self.registers.put(value, register);
        }
    }

    pub(super) fn compute(&mut self, value: Value, active: &[Lane]) -> Result<(), RunStopped> {
        let (function, args) = (self.survey.function, self.survey.function.args(value));
        let mut op = function.op(value);
        let is_varying = match op {
            Op::WorkItem(fact) => {
                use WorkItem::*;
                matches!(fact, GlobalId | LocalId | SubGroupId | SubGroupLocalId)
            }
            Op::Extract(lane) if let Op::WorkItem(_) = function.op(args[0]) => {
                let local = self.setup.choice.launch.local;
                self.registers.get(args[0]).is_varying() && local.get(usize::from(lane)) != Some(&1)
            }
            _ => args.iter().any(|&arg| self.registers.get(arg).is_varying()),
        };
        if let Op::Call(callee) = op {
            op = library_operation(function.symbol(callee)).map_or(op, Op::Math);
        }
        let lanes = if is_varying { active } else { &active[..1] };
        let mut result = self.registers.take(value, is_varying);
        let operands: SmallVec<[&Register; 4]> =
            args.iter().map(|&it| self.registers.get(it)).collect();
        let mut steps = lanes.len() / 2;
        if !integers::compute(function, value, &operands, lanes, &mut result) {
            let mut digest = 0;
            for &lane in lanes {
                for at in 0..result.components() {
                    let bits = self.component(value, op, &operands, lane, at)?;
                    result.set(lane, at, bits);
                    digest = bits.wrapping_add(digest);
                }
            }
            if let Op::Image(ImageOp::Write(_)) = op {
                self.log.output = scramble(self.log.output, digest);
            }
            let is_costly = matches!(op, Op::Math(_) | Op::Call(_) | Op::Image(_));
            steps = if is_costly { MATHS_COST } else { GENERAL_COST }
                * lanes.len()
                * result.components();
        }
        drop(operands);
        self.registers.put(value, result);
        self.spend(steps)
    }

    #[inline]
    fn component(
        &self,
        value: Value,
        op: Op,
        operands: &[&Register],
        lane: Lane,
        at: usize,
    ) -> Result<u64, RunStopped> {
        let (survey, function) = (self.survey, self.survey.function);
        let (ty, args) = (function.ty(value), function.args(value));
        let operand = |position: usize| operands[position].at(lane, at);
        let all_bits =
            |it: &&Register| (0..it.components()).fold(0, |sum, at| scramble(sum, it.at(lane, at)));
        // Where the run cannot compute a result, it takes a hash of the operands. Equal operands
        // then still give equal results.
        let digest = || operands.iter().map(all_bits).fold(at as u64, scramble);
        let mask = if let Type::Num(scalar, _) = ty { scalar.mask() } else { 0 };
        Ok(match op {
            Op::Binary(kind, _) => match evaluate(op, ty, ty, &[operand(0), operand(1)]) {
                Some(bits) => bits,
                None if kind.is_float() => ty.scalar().float_bits(f64::NAN),
                // Such as a division by zero: this input is not one that the kernel is for.
                None if self.setup.slice.goal == Goal::Addresses && kind != BinaryOp::Shl => {
                    return Err(RunStopped);
                }
                None => digest() & mask,
            },
            Op::Compare(_) => {
                let from = function.ty(args[0]);
                let from = if from.is_handle() { Type::I64 } else { from };
                evaluate(op, from, ty, &[operand(0), operand(1)]).unwrap_or(0)
            }
            Op::Select => operand(if operand(0) != 0 { 1 } else { 2 }),
            Op::Vector => operands[at].at(lane, 0),
            Op::Extract(_) | Op::Image(ImageOp::Size)
                if let Some(&input) = survey.influences.given_by.get(&value) =>
            {
                self.setup.choice.setting(input, 0)
            }
            Op::Extract(component) => operands[0].at(lane, component.into()),
            Op::WorkItem(fact) => self.work_item(fact, lane, at).into(),
            Op::Alloca { .. } | Op::PrintfBuffer => {
                survey.memory.based_at(value).map_or(0, |object| Address::of(object).0)
            }
            Op::PtrDiff => operand(0).wrapping_sub(operand(1)) & mask,
            Op::IsIn(space) => {
                let object =
                    Address(operand(0)).object().and_then(|it| survey.memory.objects.get(it));
                object.is_some_and(|object| object.space == space).into()
            }
            Op::Convert(ConvertOp::SpaceCast) => operand(0),
            Op::Convert(ConvertOp::Bitcast) if function.ty(args[0]).lanes() != ty.lanes() => {
                let (from, size) = (function.ty(args[0]).scalar(), ty.scalar().bytes());
                bytes_of(operands[0], lane, from, at as u32 * size, size)
            }
            Op::Convert(_) => evaluate(op, function.ty(args[0]), ty, &[operand(0)])
                .unwrap_or_else(|| digest() & mask),
            Op::Math(kind) => {
                math(function, value, kind, operands, lane, at).unwrap_or_else(|| digest() & mask)
            }
            Op::Image(ImageOp::Size) => (4 * self.setup.choice.launch.global()[at]).into(),
            Op::Image(ImageOp::Read(_) | ImageOp::Sample(_)) => {
                self.setup.choice.datum(None, ty.scalar(), digest())
            }
            Op::Image(ImageOp::Write(_)) => digest(),
            _ if ty.is_float() => ty.scalar().float_bits((digest() % 4096) as f64 / 4096.0),
            _ => digest() & mask,
        })
    }

    fn work_item(&self, fact: WorkItem, lane: Lane, at: usize) -> u32 {
        let launch = self.setup.choice.launch;
        let group = self.setup.groups[usize::from(self.group.number)];
        match fact {
            WorkItem::GlobalId => launch.global_id(group, launch.local_id(lane))[at],
            WorkItem::LocalId => launch.local_id(lane)[at],
            WorkItem::GroupId => group[at],
            WorkItem::GlobalSize => launch.global()[at],
            WorkItem::LocalSize | WorkItem::EnqueuedLocalSize => launch.local[at],
            WorkItem::GroupCount => launch.groups[at],
            WorkItem::SubGroupId => u32::from(lane) / self.survey.sub_group_size(),
            WorkItem::SubGroupLocalId => u32::from(lane) % self.survey.sub_group_size(),
            WorkItem::SubGroupCount => launch.group_size().div_ceil(self.survey.sub_group_size()),
            WorkItem::WorkDim => launch.dimensions() as u32,
            _ => 0,
        }
    }
}

/// Up to eight bytes of a value whose components have this type.
pub(super) fn bytes_of(
    register: &Register,
    lane: Lane,
    scalar: Scalar,
    start: u32,
    size: u32,
) -> u64 {
    let byte = |at: u32| {
        let (component, within) = (at / scalar.bytes(), at % scalar.bytes());
        register.at(lane, component as usize) >> (8 * within) & 0xff
    };
    (0..size).fold(0, |bits, at| bits | byte(start + at) << (8 * at))
}

fn math(
    function: &Function,
    value: Value,
    op: MathOp,
    operands: &[&Register],
    lane: Lane,
    at: usize,
) -> Option<u64> {
    let (from, ty) = (function.ty(*function.args(value).first()?), function.ty(value));
    let bits: SmallVec<[u64; 3]> = operands.iter().map(|operand| operand.at(lane, at)).collect();
    if let Some(bits) = evaluate(Op::Math(op), from, ty, &bits) {
        return Some(bits);
    }
    let float =
        |position: usize, at: usize| from.scalar().float_value(operands[position].at(lane, at));
    (ty.is_float() && operands.len() == op.arity()).then_some(())?;
    let result = match op {
        MathOp::Dot => (0..operands[0].components()).map(|at| float(0, at) * float(1, at)).sum(),
        // `evaluate` has computed the exact operations, unless the result is a NaN.
        _ => approximate(op, ty.scalar(), &bits).unwrap_or(f64::NAN),
    };
    // The bits of a computed NaN differ between hosts.
    Some(ty.scalar().float_bits(if result.is_nan() { f64::NAN } else { result }))
}

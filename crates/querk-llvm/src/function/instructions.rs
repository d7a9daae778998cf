//! Reads one instruction that is not a terminator.

use std::ops::Range;

use querk_ir::{CompareOp, MathOp, Op, Value, Values};

use super::FunctionReader;
use crate::Result;
use crate::operand::{BINARIES, CASTS, LlvmFlags, OperandKind};
use crate::tokens::TokenCursor;
use crate::types::Ty;

impl<'a> FunctionReader<'_, 'a> {
    /// `cursor` is at the instruction's own name. Gives the leaves of its result.
    pub(super) fn instruction(
        &mut self,
        result: Option<&'a str>,
        mut cursor: TokenCursor<'a>,
    ) -> Result<Values> {
        let (cursor, types) = (&mut cursor, &self.outline.types);
        let mut name = cursor.take().text;
        if matches!(name, "tail" | "musttail" | "notail") {
            name = cursor.take().text;
        }
        let before_flags = *cursor;
        let flags = LlvmFlags::read(cursor);
        // A comparison's predicate, or the operation of an `atomicrmw`.
        let last_word = before_flags.until(cursor).last().map_or("", |word| word.text);
        match name {
            "phi" => {
                let incoming = result.and_then(|name| self.locals[name].incoming);
                let (ty, incoming) = (
                    types.read(cursor)?,
                    incoming.ok_or_else(|| self.at.error("a phi needs a name"))?,
                );
                self.take_from(incoming, &ty)
            }
            _ if BINARIES.contains(&name) || matches!(name, "icmp" | "fcmp") => {
                let (ty, left) = self.next_typed(cursor)?;
                let right = self.next_value(cursor, &ty)?;
                match name {
                    "icmp" | "fcmp" => self.compare(last_word, name == "fcmp", &ty, &left, &right),
                    _ => self.binary(name, flags, &ty, &left, &right),
                }
            }
            _ if CASTS.contains(&name) => {
                let (from, values) = self.next_typed(cursor)?;
                cursor.expect("to")?;
                // Either extension will do, and loop analysis sees through the signed one.
                let name = if name == "zext" && flags.is_plain_arithmetic { "sext" } else { name };
                let name = if name == "ptrtoaddr" { "ptrtoint" } else { name };
                self.cast(name, &from, &values, &types.read(cursor)?)
            }
            "fneg" => {
                let (_, values) = self.next_typed(cursor)?;
                values
                    .iter()
                    .map(|&value| self.checked(Op::Math(MathOp::FNeg), self.b.ty(value), &[value]))
                    .collect()
            }
            "freeze" => Ok(self.next_typed(cursor)?.1),
            "select" => self.select(cursor),
            "extractelement" | "insertelement" => self.lane_access(cursor, name == "insertelement"),
            "shufflevector" => self.shuffle(cursor),
            "extractvalue" => {
                let (ty, values) = self.next_typed(cursor)?;
                Ok(values[self.member_leaves(&ty, cursor)?.0].into())
            }
            "insertvalue" => {
                let ((ty, mut values), (part_type, part)) =
                    (self.next_typed(cursor)?, self.next_typed(cursor)?);
                match self.member_leaves(&ty, cursor)? {
                    (range, member) if member == part_type => values[range].copy_from_slice(&part),
                    _ => return Err(self.wrong_types()),
                }
                Ok(values)
            }
            "call" => self.call(cursor, flags),
            _ => self.memory_instruction(name, flags, last_word, result, cursor),
        }
    }

    fn select(&mut self, cursor: &mut TokenCursor<'a>) -> Result<Values> {
        let (_, conditions) = self.next_typed(cursor)?;
        let ((ty, yes), (other_type, no)) = (self.next_typed(cursor)?, self.next_typed(cursor)?);
        let conditions = if yes.len() > 1 { self.lanes(&conditions) } else { conditions };
        if ty != other_type || conditions.is_empty() {
            return Err(self.wrong_types());
        }
        let operands = conditions.iter().cycle().zip(yes.into_iter().zip(no));
        operands
            .map(|(&condition, (yes, no))| {
                self.checked(Op::Select, self.b.ty(yes), &[condition, yes, no])
            })
            .collect()
    }

    fn lane_access(&mut self, cursor: &mut TokenCursor<'a>, inserts: bool) -> Result<Values> {
        let (ty, vector) = self.next_typed(cursor)?;
        let new = inserts.then(|| self.next_single(cursor)).transpose()?;
        let (index, mut lanes) = (self.next_single(cursor)?, self.lanes(&vector));
        let is_index = self.b.ty(index).is_int() && self.b.ty(index).lanes() == 1;
        if !matches!(ty, Ty::Vector(1.., _))
            || !is_index
            || new.is_some_and(|new| self.b.ty(new) != self.b.ty(lanes[0]))
        {
            return Err(self.wrong_types());
        }
        let Some(new) = new else { return Ok(Values::from_slice(&[self.b.choose(index, &lanes)])) };
        for (position, lane) in (0..).zip(&mut lanes) {
            let is_chosen = self.b.compare_const(CompareOp::Eq, index, position);
            *lane = self.b.select(is_chosen, new, *lane);
        }
        self.with_lanes(&ty, lanes)
    }

    fn shuffle(&mut self, cursor: &mut TokenCursor<'a>) -> Result<Values> {
        let ((ty, first), (other_type, second)) =
            (self.next_typed(cursor)?, self.next_typed(cursor)?);
        let (sources, mask) =
            (self.lanes(&[first, second].concat()), self.outline.types.typed(cursor)?);
        let (Ty::Vector(count, _), Ty::Vector(1.., _), true) = (&mask.ty, &ty, ty == other_type)
        else {
            return Err(self.wrong_types());
        };
        self.leaves(&mask.ty)?;
        let pick = |at: usize| -> Value {
            let index = match &mask.kind {
                OperandKind::Members(indices) => {
                    indices.get(at).map_or(&OperandKind::Undefined, |index| &index.kind)
                }
                OperandKind::Splat(index) => &index.kind,
                whole => whole,
            };
            let lane = match *index {
                OperandKind::Zero => sources.first(),
                OperandKind::Bits(position) => sources.get(position as usize),
                _ => None,
            };
            lane.copied().unwrap_or_else(|| self.b.undef(self.b.ty(sources[0])))
        };
        let lanes = (0..*count as usize).map(pick).collect();
        self.with_lanes(&mask.ty.with_lane(ty.lane().clone()), lanes)
    }

    /// Reads a path of indices, and gives the leaves and the type of the member at its end.
    fn member_leaves(
        &self,
        whole: &Ty,
        cursor: &mut TokenCursor<'a>,
    ) -> Result<(Range<usize>, Ty)> {
        let (types, mut ty, mut first) = (&self.outline.types, whole, 0);
        while let Ok(index) = cursor.number::<u64>() {
            let member = |at| {
                types.member(ty, at).filter(|_| ty.lane() == ty).ok_or_else(|| self.wrong_types())
            };
            let (_, inner) = member(index)?;
            for earlier in 0..index {
                first += self.leaves(member(earlier)?.1)?.len();
            }
            ty = inner;
            cursor.eat(",");
        }
        Ok((first..first + self.leaves(ty)?.len(), ty.clone()))
    }
}

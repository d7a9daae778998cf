//! Finds the work-group memory through which emulated warps exchange values.

use std::sync::Arc;

use querk_ir::{Global, Kernel, Op, ParamKind, Program, Space, SubGroupOp, Symbol, Vote, index_of};

use super::survey::Together;
use super::{WarpRequest, is_warp_operation};
use crate::{Refusal, RefusalReason};

pub(super) const OWN_VARIABLE: Symbol = Symbol::new_static(".warps");

/// A variable is rounded up to whole elements, and none has elements larger than this.
const LARGEST_ELEMENT_BYTES: u32 = 16;

pub(super) struct Room {
    /// How many one exchange needs.
    pub(super) words: u32,
    pub(super) place: Place,
}

pub(super) enum Place {
    /// [`OWN_VARIABLE`] has two areas, and after those a word for each in which the group votes.
    TwoAreas,
    /// [`OWN_VARIABLE`] has one area.
    OneArea,
    /// The start of one of the kernel's own variables.
    Variable(Symbol),
    /// The start of the `local` argument at this position.
    Argument(usize),
}

impl Room {
    /// The kernel's own function must hold all of its warp operations.
    pub(super) fn choose(
        kernel: &Kernel,
        program: &Program,
        together: Together,
        lanes: u32,
        request: &WarpRequest<'_>,
    ) -> Result<Room, Refusal> {
        let entry = program.entry();
        let items = kernel.required_size.map_or(request.device.max_group_items, |extents| {
            extents.into_iter().fold(1, u32::saturating_mul).min(request.device.max_group_items)
        });
        let slots = items.next_multiple_of(lanes);
        let moves_values = together == Together::Warps && entry.values().any(
            |(_, inst)| matches!(inst.op, Op::SubGroup(op) if op != SubGroupOp::Vote(Vote::Ballot)),
        );
        let words = if moves_values { slots } else { slots.div_ceil(32) };

        let variables = || program.globals.iter().filter(|(_, it)| it.space == Space::Local);
        let sizes = variables().map(|(_, it)| it.size.next_multiple_of(LARGEST_ELEMENT_BYTES));
        let taken = sizes.fold(*request.local_argument_bytes.end(), u32::saturating_add);
        let free = request.device.max_local_bytes.saturating_sub(taken);
        let own = [Place::TwoAreas, Place::OneArea].map(|place| Room { words, place });
        if let Some(room) = own.into_iter().find(|room| room.own_bytes() <= Some(free)) {
            return Ok(room);
        }

        let variable = variables().find(|(_, it)| it.size >= 4 * words);
        let variable = variable.map(|(name, _)| Place::Variable(name.clone()));
        let is_large = *request.local_argument_bytes.start() >= 4 * words;
        let argument = only_local_argument(kernel, program).filter(|_| is_large);
        let place = variable.or(argument.map(Place::Argument)).ok_or_else(|| {
            let first = entry.values().find(|(_, inst)| is_warp_operation(inst.op));
            let reason = RefusalReason::NoRoomForWarps { needed: 4 * words, free };
            first.map_or(reason.for_kernel(), |(value, _)| reason.at(entry, value))
        })?;
        Ok(Room { words, place })
    }

    fn own_bytes(&self) -> Option<u32> {
        match self.place {
            Place::TwoAreas => Some(4 * (2 * self.words + 2)),
            Place::OneArea => Some(4 * self.words),
            Place::Variable(_) | Place::Argument(_) => None,
        }
    }

    /// What the kernel must declare.
    pub(super) fn variable(&self) -> Option<(Symbol, Arc<Global>)> {
        let (size, relocations) = (self.own_bytes()?, Vec::new());
        let global = Global { space: Space::Local, size, align: 4, bytes: None, relocations };
        Some((OWN_VARIABLE, Arc::new(global)))
    }
}

/// Only the total size of such arguments is known. One that is unused may get no memory.
fn only_local_argument(kernel: &Kernel, program: &Program) -> Option<usize> {
    let params = kernel.params.iter().enumerate();
    let mut locals = params.filter(|(_, param)| param.kind == ParamKind::Pointer(Space::Local));
    let (position, _) = locals.next().filter(|_| locals.next().is_none())?;
    let entry = program.entry();
    let mut operands = entry.values().flat_map(|(value, _)| entry.args(value));
    operands.any(|&operand| index_of(operand) == position).then_some(position)
}

//! Keeps in registers the array elements that a loop reads or updates in place.
//!
//! Two kernel arguments may be one buffer, and logical addressing cannot compare them. Values can
//! tell, though. While an accumulator's store is held back, its memory holds a known stale value, so
//! a load that gives any other bits came from elsewhere. If one gives those very bits, the iteration
//! is run again as it is written. Whether two kept elements are one is tried out once, before the loop.
//!
//! Both are sound without `restrict`: the work-item writes the element in the first iteration and
//! the loop has no barrier, so no other work-item may touch it meanwhile.

mod emit;
mod replay;

use std::cell::OnceCell;

use querk_analysis::{Effect, LoopInfo, Tree, TripCount};
use querk_ir::{Access, Function, Op, Space, Type, Unroll, Value, rewrite};
use querk_poly::Scop;

use self::replay::Replay;
use super::NestContext;
use super::counted::ExitGuard;

/// Each element is compared with every access of the loop, so this bounds the pass's time.
const MAX_SIZE: usize = 2_000;
/// Each element takes a register for the whole loop, and a GPU runs fewer work-items at once as
/// they need more registers.
const MAX_CELLS: usize = 8;
/// Each probe is a few accesses before the loop. This many tell four elements apart, pair by pair.
const MAX_PROBES: usize = 6;
/// Probing needs a second copy of the loop.
const MAX_PROBED_SIZE: usize = 256;
/// A shorter loop saves fewer accesses than probing costs.
const MIN_TRIPS: u64 = 8;

/// An element whose address the loop does not change, and that its first iteration touches.
struct FixedElement {
    pointer: Value,
    ty: Type,
    access: Access,
    /// Its loads and stores.
    uses: Vec<Value>,
    is_read: bool,
    is_written: bool,
    /// It is stored once, after the loop. Otherwise its stores stay where they are.
    is_deferred: bool,
    /// The other loads that may read it.
    suspects: Vec<Value>,
}

struct RegisterPlan<'a> {
    info: &'a LoopInfo,
    /// The test that may end the loop before it has touched the cells.
    guard: Option<ExitGuard>,
    cells: Vec<FixedElement>,
    /// Cells that may be one. The first of each pair is an accumulator.
    probes: Vec<(usize, usize)>,
    replay: Option<Replay<'a>>,
}

pub(super) fn run(cx: &NestContext<'_>) -> Option<Function> {
    let mut plans: Vec<RegisterPlan<'_>> = Vec::new();
    let mut inner_first: Vec<&LoopInfo> = cx.facts.loops.iter().collect();
    inner_first.sort_by_key(|info| info.end);
    for info in inner_first {
        if plans.last().is_none_or(|inner| !info.contains(inner.info.construct)) {
            plans.extend(RegisterPlanner { cx, info, scop: OnceCell::new() }.plan());
        }
    }
    (!plans.is_empty()).then(|| rewrite(cx.function, &mut emit::RegisterRewrite(&plans)))
}

struct RegisterPlanner<'a, 'b> {
    cx: &'b NestContext<'a>,
    info: &'a LoopInfo,
    scop: OnceCell<Option<Scop>>,
}

impl<'a> RegisterPlanner<'a, '_> {
    fn effect(&self, value: Value) -> Effect {
        self.cx.facts.memory.effect(self.cx.function, value)
    }

    fn pointer(&self, access: Value) -> Value {
        self.cx.function.args(access)[0]
    }

    fn type_of(&self, access: Value) -> Type {
        self.cx.function.ty(*self.cx.function.args(access).get(1).unwrap_or(&access))
    }

    fn plan(&self) -> Option<RegisterPlan<'a>> {
        let (cx, function, info) = (self.cx, self.cx.function, self.info);
        if info.size() > MAX_SIZE || matches!(info.trip_count, TripCount::Constant(0 | 1)) {
            return None;
        }
        let is_access = |&value: &Value| matches!(self.effect(value), Effect::Read | Effect::Write);
        let accesses: Vec<Value> = info.values(function).filter(is_access).collect();
        let only_reads = |&value: &Value| matches!(self.effect(value), Effect::None | Effect::Read);
        let guard = ExitGuard::of(function, info).filter(|guard| {
            let is_repeatable =
                |it: &Value| only_reads(it) && !matches!(function.op(*it), Op::Alloca { .. });
            accesses.last() > Some(&guard.construct)
                && guard.header(function, info).iter().all(is_repeatable)
        });
        let mut cells = self.candidates(guard, &accesses);
        let wanted = cells.iter().find(|cell| cell.is_written).or(cells.first())?.uses[0];
        if info.values(function).any(|value| self.effect(value) == Effect::Other) {
            return cx.missed(wanted, "the loop synchronises, or does more than load and store");
        }
        if info.exits.iter().any(|&exit| function.op(exit) != Op::Jump(info.parts.exit)) {
            return cx.missed(wanted, "the loop can be left by a return or a distant jump");
        }
        let probes = loop {
            match self.probes(&cells, &accesses) {
                Ok(probes) => break probes,
                Err(exposed) => {
                    let at = cells.remove(exposed).uses[0];
                    cx.missed::<()>(at, "another store in the loop may change this element");
                }
            }
        };
        let replay = self.defer(&mut cells, &accesses);
        let gains = |cell: &FixedElement| cell.is_read || cell.is_deferred;
        cells.iter().filter(|cell| gains(cell)).for_each(|cell| self.announce(cell));
        cells.iter().any(gains).then_some(RegisterPlan { info, guard, cells, probes, replay })
    }

    fn candidates(&self, guard: Option<ExitGuard>, accesses: &[Value]) -> Vec<FixedElement> {
        let (function, tree, info) = (self.cx.function, &self.cx.facts.tree, self.info);
        let may_skip_the_rest = |item: Value| {
            guard.is_none_or(|guard| guard.construct != item)
                && Tree::span(function, item).any(|inner| tree.escapes(function, inner, item))
        };
        let body = function.list(info.parts.body).iter().copied();
        let certain: Vec<Value> = body
            .take_while(|&item| !may_skip_the_rest(item))
            .filter(|item| accesses.binary_search(item).is_ok())
            .filter(|&access| info.is_invariant(function, self.pointer(access)))
            .collect();
        let mut cells: Vec<FixedElement> = Vec::new();
        for &first in &certain {
            let (pointer, ty) = (self.pointer(first), self.type_of(first));
            let (Op::Load(access) | Op::Store(access)) = function.op(first) else { continue };
            if cells.len() == MAX_CELLS || cells.iter().any(|cell| cell.pointer == pointer) {
                continue;
            }
            let uses: Vec<Value> =
                accesses.iter().copied().filter(|&it| self.pointer(it) == pointer).collect();
            let stores = || uses.iter().filter(|&&it| self.effect(it) == Effect::Write);
            let (is_read, is_written) = (stores().count() < uses.len(), stores().count() > 0);
            // A store that the source might not make could race.
            if (!is_written || stores().any(|store| certain.contains(store)))
                && matches!(ty, Type::Num(..))
                && uses.iter().all(|&it| self.type_of(it) == ty)
            {
                let (is_deferred, suspects) = (false, Vec::new());
                cells.push(FixedElement {
                    pointer,
                    ty,
                    access,
                    uses,
                    is_read,
                    is_written,
                    is_deferred,
                    suspects,
                });
            }
        }
        cells
    }

    /// Whether `other` may touch the cell, where one of the two writes.
    fn may_meet(&self, cell: &FixedElement, other: Value) -> bool {
        let (cx, writes) = (self.cx, |it: Value| self.effect(it) == Effect::Write);
        if !(cell.is_written || writes(other))
            || !cx.facts.memory.may_alias(cx.function, cell.pointer, self.pointer(other))
        {
            return false;
        }
        let object = |it: Value| querk_analysis::object_of(cx.function, it);
        if object(cell.pointer) != object(self.pointer(other)) {
            return true;
        }
        let Some(scop) = self.scop.get_or_init(|| cx.scop(&[self.info.construct])) else {
            return true;
        };
        let instance = |value: Value| scop.accesses().find(|(_, access)| access.value == value);
        cell.uses.iter().any(|&own| match instance(own).zip(instance(other)) {
            Some((first, second)) => cx.may_conflict(scop, first, second, &[]),
            None => true,
        })
    }

    /// Whether `other` touches all of an accumulator or none of it, so that values can tell which.
    fn can_tell(&self, cell: &FixedElement, other: Value) -> bool {
        let function = self.cx.function;
        let (Op::Load(access) | Op::Store(access)) = function.op(other) else { return false };
        let is_plain = |ty: Type, access: Access| {
            let bytes = ty.bytes(function.signature.pointer_bytes);
            (ty.is_int() || ty.is_float())
                && ty.lanes() != 3
                && matches!(bytes, 4 | 8 | 16)
                && bytes == cell.ty.bytes(0)
                && bytes <= access.align.into()
        };
        cell.is_read
            && cell.is_written
            && matches!(function.ty(cell.pointer).space(), Some(Space::Global | Space::Local))
            && is_plain(cell.ty, cell.access)
            && is_plain(self.type_of(other), access)
    }

    /// The error is a cell that cannot be kept.
    fn probes(
        &self,
        cells: &[FixedElement],
        accesses: &[Value],
    ) -> Result<Vec<(usize, usize)>, usize> {
        let most =
            if self.is_brief() || self.info.size() > MAX_PROBED_SIZE { 0 } else { MAX_PROBES };
        let is_kept = |access: &Value| cells.iter().any(|cell| cell.uses.contains(access));
        let stores =
            || accesses.iter().filter(|&it| self.effect(*it) == Effect::Write && !is_kept(it));
        let mut probes = Vec::new();
        for (at, cell) in cells.iter().enumerate() {
            if stores().any(|&store| self.may_meet(cell, store)) {
                return Err(at);
            }
            for (before, other) in cells[..at].iter().enumerate() {
                if !other.uses.iter().any(|&access| self.may_meet(cell, access)) {
                    continue;
                }
                let pair = [(at, before), (before, at)].into_iter().find(|&(accumulator, rest)| {
                    self.can_tell(&cells[accumulator], cells[rest].uses[0])
                });
                let less_useful = if other.is_written { at } else { before };
                probes.push(pair.filter(|_| probes.len() < most).ok_or(less_useful)?);
            }
        }
        Ok(probes)
    }

    fn defer(&self, cells: &mut [FixedElement], accesses: &[Value]) -> Option<Replay<'a>> {
        let is_kept = |access: &Value| cells.iter().any(|cell| cell.uses.contains(access));
        let others = accesses.iter().copied().filter(|access| !is_kept(access));
        let loads: Vec<Value> = others.filter(|&it| self.effect(it) == Effect::Read).collect();
        for cell in cells.iter_mut().filter(|cell| cell.is_written) {
            cell.suspects = loads.iter().copied().filter(|&it| self.may_meet(cell, it)).collect();
        }
        let replay = if self.is_brief() { None } else { self.replay(cells, accesses) };
        for cell in cells {
            cell.is_deferred = cell.is_written && (replay.is_some() || cell.suspects.is_empty());
        }
        replay
    }

    /// Whether the loop is likely to end before a probe or a check has paid for itself.
    fn is_brief(&self) -> bool {
        matches!(self.info.trip_count, TripCount::Constant(..MIN_TRIPS))
            || self.info.parts.unroll == Unroll::Never
    }

    fn announce(&self, cell: &FixedElement) {
        let message = match (cell.is_written, cell.is_deferred, cell.suspects.is_empty()) {
            (false, ..) => "loaded once, before the loop",
            (_, false, _) => {
                "kept in a register, but stored each time, since other loads may read it"
            }
            (_, _, true) => "kept in a register, and stored after the loop",
            _ => {
                "kept in a register; loads that may alias it are checked, which `restrict` would save"
            }
        };
        self.cx.done(cell.uses[cell.uses.len() - 1], message);
    }
}

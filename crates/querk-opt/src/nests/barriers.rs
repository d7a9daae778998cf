//! Removes the barriers that order nothing: those with no shared access between them and the
//! barrier before, the start of the kernel or its end.
//!
//! Any shared access counts, whatever the barrier's flags, since kernels often give too few.

use querk_analysis::{Effect, MemoryFacts, Tree};
use querk_ir::{Fences, Function, Op, Rebuild, Rewrite, Space, Value, ValueList, rewrite};

use super::Remarks;

const EVERYTHING: Fences = Fences {
    local: true,
    global: true,
    image: true,
    device: true,
    is_incidental: false,
    ends_copies: false,
};

pub(super) fn remove(
    function: &Function,
    memory: &MemoryFacts,
    is_kernel: bool,
    remarks: &Remarks,
) -> Option<Function> {
    let mut idle = Idle { function, memory, found: Vec::new() };
    idle.region(function.body(), is_kernel.then_some(EVERYTHING));
    if is_kernel {
        let is_barrier = |value: Value| matches!(function.op(value), Op::Barrier(_));
        let items = function.list(function.body()).iter().rev().copied();
        let tail = items.take_while(|&item| is_barrier(item) || !idle.may_be_seen(item));
        let last: Vec<Value> =
            tail.filter(|&it| is_barrier(it) && !idle.found.contains(&it)).collect();
        idle.found.extend(last);
    }
    for &barrier in &idle.found {
        remarks.add(function, barrier, "barriers", true, "removed, since it orders no access");
    }
    (!idle.found.is_empty()).then(|| rewrite(function, &mut idle))
}

struct Idle<'a> {
    function: &'a Function,
    memory: &'a MemoryFacts,
    found: Vec<Value>,
}

impl Idle<'_> {
    /// Whether another work-item could tell when `item`, or anything within it, runs.
    fn may_be_seen(&self, item: Value) -> bool {
        let function = self.function;
        Tree::span(function, item).any(|value| match self.memory.effect(function, value) {
            Effect::None => false,
            Effect::Other => true,
            Effect::Read | Effect::Write => (function.ty(function.args(value)[0]).space())
                .is_none_or(|space| space != Space::Private && !space.is_read_only()),
        })
    }

    /// `ordered` is what the latest barrier ordered, if nothing shared has happened since.
    fn region(&mut self, region: ValueList, mut ordered: Option<Fences>) {
        for &value in self.function.list(region) {
            match self.function.op(value) {
                Op::Barrier(fences) if ordered.is_some_and(|it| covers(it, fences)) => {
                    self.found.push(value);
                }
                Op::Barrier(fences) => ordered = Some(fences),
                op => {
                    ordered = ordered.filter(|_| !self.may_be_seen(value));
                    if let Op::Construct(id) = op {
                        let regions = self.function.construct(id).regions();
                        regions.into_iter().for_each(|inner| self.region(inner, None));
                    }
                }
            }
        }
    }
}

fn covers(wide: Fences, narrow: Fences) -> bool {
    let flags = |it: Fences| [it.local, it.global, it.image, it.device];
    flags(wide).into_iter().zip(flags(narrow)).all(|(wide, narrow)| wide || !narrow)
}

impl Rewrite for Idle<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !matches!(cx.from.op(value), Op::Barrier(_)) || !self.found.contains(&value) {
            cx.copy(value);
        }
    }
}

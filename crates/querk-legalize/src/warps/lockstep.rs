//! Old CUDA code passes values between the lanes of a warp through `volatile` shared memory, with no
//! `__syncwarp`. It counts on the lanes finishing each access before any starts the next. Barriers
//! for the warp make that so.

use std::sync::Arc;

use querk_analysis::{PointerSource, Tree, choices_of};
use querk_ir::{
    ConstructId, Fences, Function, Label, Op, Program, Rebuild, Rewrite, Space, Type, Value,
    Values, index_of,
};
use querk_opt::verified;
use rustc_hash::FxHashSet;

use super::inline_holders;
use crate::Refusal;

/// `None` if the kernel has no such access.
pub(super) fn add_barriers(program: &Program) -> Result<Option<Program>, Refusal> {
    let values = || program.functions.values().flat_map(|f| f.values().map(move |it| (f, it.0)));
    if !values().any(|(function, value)| is_candidate(function, value))
        || !values().any(|(function, value)| function.ty(value) == Type::Ptr(Space::Local))
    {
        return Ok(None);
    }
    let program = inline_holders(program, is_candidate)?;
    let (entry, tree) = (program.entry(), Tree::of(program.entry()));
    let is_in_step = |value| is_candidate(entry, value) && may_be_shared(entry, &tree, value);
    let in_step: Vec<bool> = entry.values().map(|(value, _)| is_in_step(value)).collect();
    if !in_step.contains(&true) {
        return Ok(None);
    }
    let entry = querk_ir::rewrite(entry, &mut Ordering { in_step, pending: Pending::Stores });
    Ok(Some(Program::reached_from(Arc::new(verified("ordering lanes", entry)), &program)))
}

fn is_candidate(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::Load(access) | Op::Store(access) if access.volatile)
        && reaches_shared(function, function.args(value)[0])
}

fn reaches_shared(function: &Function, pointer: Value) -> bool {
    matches!(function.ty(pointer), Type::Ptr(Space::Local | Space::Generic))
}

fn may_be_shared(function: &Function, tree: &Tree, access: Value) -> bool {
    let (mut pending, mut seen) = (vec![function.args(access)[0]], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        match PointerSource::of(function, pointer) {
            _ if function.ty(pointer) == Type::Ptr(Space::Local) => return true,
            _ if !reaches_shared(function, pointer) || !seen.insert(pointer) => {}
            PointerSource::Derived(from) => pending.push(from),
            PointerSource::Choice => pending.extend(choices_of(function, tree, pointer)),
            PointerSource::Unknown if !is_from_host(function, pointer) => return true,
            _ => {}
        }
    }
    false
}

/// The host has no pointers to shared memory to put in an argument or a buffer.
fn is_from_host(function: &Function, pointer: Value) -> bool {
    match (function.op(pointer), function.args(pointer)) {
        (Op::Convert(_), &[operand]) => is_from_host(function, operand),
        (Op::Load(_), &[address]) => matches!(
            function.ty(querk_analysis::object_of(function, address)),
            Type::Ptr(Space::Argument | Space::Global | Space::Constant)
        ),
        _ => index_of(pointer) < function.params().len(),
    }
}

/// The accesses that may have been made since the last barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pending {
    Nothing,
    PlainLoads,
    /// Some loads must be in step, and so must finish before any store.
    LoadsInStep,
    Stores,
}

struct Ordering {
    /// For each instruction.
    in_step: Vec<bool>,
    pending: Pending,
}

impl Ordering {
    fn barrier(&mut self, cx: &mut Rebuild<'_>) {
        let fences = Fences { local: true, ..Fences::default() };
        cx.to.inst(Op::SubGroupBarrier(fences), Type::Void, &[]);
        self.pending = Pending::Nothing;
    }

    /// What follows may store.
    fn finish_loads(&mut self, cx: &mut Rebuild<'_>) {
        if self.pending == Pending::LoadsInStep {
            self.barrier(cx);
        }
    }
}

impl Rewrite for Ordering {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let (op, is_in_step) = (cx.from.op(value), self.in_step[index_of(value)]);
        match op {
            Op::Barrier(fences) | Op::SubGroupBarrier(fences) if fences.local => {
                self.pending = Pending::Nothing;
            }
            Op::Load(_) if is_in_step => {
                if self.pending == Pending::Stores {
                    self.barrier(cx);
                }
                self.pending = Pending::LoadsInStep;
            }
            Op::Load(_) if self.pending == Pending::Nothing => self.pending = Pending::PlainLoads,
            Op::Load(_) | Op::Return => {}
            _ if is_in_step => {
                if self.pending != Pending::Nothing {
                    self.barrier(cx);
                }
                cx.copy(value);
                return self.barrier(cx);
            }
            _ if op.has_effect() => {
                self.finish_loads(cx);
                self.pending = Pending::Stores;
            }
            _ => {}
        }
        cx.copy(value);
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        self.finish_loads(cx);
        cx.args(jump)
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        cx.bind_all(cx.from.label_params(label), values);
        self.pending = Pending::Stores;
    }

    fn before_construct(&mut self, cx: &mut Rebuild<'_>, _: ConstructId) {
        self.finish_loads(cx);
    }

    fn before_arm(&mut self, _: &mut Rebuild<'_>, _: ConstructId) {
        self.pending = Pending::Stores;
    }
}

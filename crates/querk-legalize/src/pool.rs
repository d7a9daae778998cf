//! Puts several private variables into one, where keeping them apart would multiply code.
//!
//! An access through a pointer that may be into any of n objects becomes a switch with n cases, so n
//! such accesses would take n² instructions. Within one variable, the pointer is a plain offset.
//! Likewise a callee is copied for each variable that it is given, but only once for a pool.

use std::sync::Arc;

use querk_analysis::{PointerSource, object_of};
use querk_ir::{
    ConvertOp, Function, Global, Op, Program, Rebuild, Rewrite, Space, Symbol, Type, Value, rewrite,
};
use querk_opt::verified;
use rustc_hash::{FxHashMap, FxHashSet};

/// A driver can keep a small variable in registers, but hardly a pool. So variables stay apart until
/// there are so many that they would not fit anyway.
const MOST_APART: usize = 64;

const SHARED_POOL: Symbol = Symbol::new_static(".pool");

/// Pools each function's escaping variables. `None` if no function has very many.
pub(crate) fn merge_escaping(program: &Program) -> Option<Program> {
    let mut merged = None;
    for (name, function) in &program.functions {
        if let Some(mut pool) = Pool::of(function, program) {
            let pooled = verified("pooling variables", rewrite(function, &mut pool));
            merged.get_or_insert_with(|| program.clone()).functions[name] = Arc::new(pooled);
        }
    }
    merged
}

/// Moves every variable that is given to a call into one that all functions share. There is no
/// recursion, so each can have a fixed place. `None` if that would save no copy of a callee.
pub(crate) fn merge_passed(program: &Program) -> Option<Program> {
    let (mut pools, mut size, mut align) = (Vec::new(), 0, 1);
    for function in program.functions.values() {
        let args = function.calls().flat_map(|(call, _)| function.args(call));
        let pointers = args.filter(|&&arg| matches!(function.ty(arg), Type::Ptr(_)));
        let passed = pointers.map(|&pointer| object_of(function, pointer)).collect();
        let mut pool = Pool { size, align, is_shared: true, ..Pool::default() };
        pool.add(function, &passed)?;
        (size, align) = (pool.size, pool.align);
        pools.push(pool);
    }
    if pools.iter().map(|pool| pool.offsets.len()).sum::<usize>() < 2 {
        return None;
    }
    let mut merged = program.clone();
    for (function, mut pool) in merged.functions.values_mut().zip(pools) {
        if !pool.offsets.is_empty() {
            *function = Arc::new(verified("pooling variables", rewrite(function, &mut pool)));
        }
    }
    // Two kernels share a callee only if their pools are alike, so sizes are rounded up.
    let size = size.checked_next_power_of_two()?;
    let pool = Global { space: Space::Private, size, align, bytes: None, relocations: Vec::new() };
    merged.globals.insert(SHARED_POOL, Arc::new(pool));
    Some(merged)
}

#[derive(Default)]
struct Pool {
    /// For each `alloca` that moves into the pool.
    offsets: FxHashMap<Value, u32>,
    size: u32,
    align: u32,
    /// It is [`SHARED_POOL`], and not the function's own.
    is_shared: bool,
    /// The pool's address, once the new function has it.
    start: Option<Value>,
}

impl Pool {
    fn of(function: &Function, program: &Program) -> Option<Pool> {
        variables(function).nth(MOST_APART)?;
        let mut pool = Pool { align: 1, ..Pool::default() };
        pool.add(function, &escaping(function, program))?;
        (pool.offsets.len() > MOST_APART).then_some(pool)
    }

    /// `None` if the pool would be too large.
    fn add(&mut self, function: &Function, wanted: &FxHashSet<Value>) -> Option<()> {
        for (variable, size, align) in variables(function).filter(|it| wanted.contains(&it.0)) {
            let offset = self.size.checked_next_multiple_of(align)?;
            self.offsets.insert(variable, offset);
            // An empty variable still has an address of its own.
            self.size = offset.checked_add(size.max(1))?;
            self.align = self.align.max(align);
        }
        Some(())
    }
}

/// Each `alloca`, with its size and alignment.
fn variables(function: &Function) -> impl Iterator<Item = (Value, u32, u32)> {
    function.values().filter_map(|(value, inst)| match inst.op {
        Op::Alloca { size, align } => Some((value, size, align)),
        _ => None,
    })
}

impl Rewrite for Pool {
    fn before_body(&mut self, cx: &mut Rebuild<'_>) {
        self.start = Some(match self.is_shared {
            true => cx.to.global(&SHARED_POOL, Type::Ptr(Space::Private)),
            false => cx.to.alloca(self.size, self.align),
        });
    }

    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        match self.start.zip(self.offsets.get(&value)) {
            Some((start, &offset)) => {
                let address = cx.to.ptr_offset(start, offset.into());
                cx.bind(value, address);
            }
            None => _ = cx.copy(value),
        }
    }
}

/// The variables whose addresses may meet another's: in memory, as integers, or where paths join.
fn escaping(function: &Function, program: &Program) -> FxHashSet<Value> {
    // A callee can let an address out only through memory, and that matters only if one comes back.
    let calls_count = program.functions.values().any(|it| recovers_pointers(it));
    let (mut variable_of, mut escaping) = (FxHashMap::default(), FxHashSet::default());
    for (value, _) in function.values() {
        match PointerSource::of(function, value) {
            PointerSource::Private { .. } => _ = variable_of.insert(value, value),
            PointerSource::Derived(from) => {
                variable_of.extend(variable_of.get(&from).map(|&variable| (value, variable)));
                continue;
            }
            _ => {}
        }
        let args = function.args(value);
        let leaving = match function.op(value) {
            Op::Load(_) | Op::Copy { .. } | Op::Zero { .. } | Op::Compare(_) | Op::PtrDiff => {
                continue;
            }
            Op::Call(_) if !calls_count => continue,
            Op::Store(_) => &args[1..],
            _ => args,
        };
        escaping.extend(leaving.iter().filter_map(|arg| variable_of.get(arg)));
    }
    escaping
}

fn recovers_pointers(function: &Function) -> bool {
    function.values().any(|(value, _)| {
        matches!(function.ty(value), Type::Ptr(Space::Private | Space::Generic))
            && matches!(function.op(value), Op::Load(_) | Op::Convert(ConvertOp::IntToPtr))
    })
}

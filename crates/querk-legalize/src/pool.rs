//! Puts a function's many escaping private variables into one.
//!
//! An access through a pointer that may be into any of n objects becomes a switch with n cases, so n
//! such accesses would take n² instructions. Within one variable, the pointer is a plain offset.

use std::sync::Arc;

use querk_analysis::PointerSource;
use querk_ir::{ConvertOp, Function, Op, Program, Rebuild, Rewrite, Space, Type, Value, rewrite};
use querk_opt::verified;
use rustc_hash::{FxHashMap, FxHashSet};

/// A driver can keep a small variable in registers, but hardly a pool. So variables stay apart until
/// there are so many that they would not fit anyway.
const MOST_APART: usize = 64;

/// `None` if no function has that many.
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

struct Pool {
    /// For each `alloca` that moves into the pool.
    offsets: FxHashMap<Value, u32>,
    size: u32,
    align: u32,
    /// The pool's own `alloca`, once the new function has it.
    start: Option<Value>,
}

impl Pool {
    fn of(function: &Function, program: &Program) -> Option<Pool> {
        let variables = || {
            function.values().filter_map(|(value, _)| match function.op(value) {
                Op::Alloca { size, align } => Some((value, size, align)),
                _ => None,
            })
        };
        variables().nth(MOST_APART)?;
        let escaping = escaping(function, program);
        let mut pool = Pool { offsets: FxHashMap::default(), size: 0, align: 1, start: None };
        for (variable, size, align) in variables().filter(|it| escaping.contains(&it.0)) {
            let offset = pool.size.checked_next_multiple_of(align)?;
            pool.offsets.insert(variable, offset);
            // An empty variable still has an address of its own.
            pool.size = offset.checked_add(size.max(1))?;
            pool.align = pool.align.max(align);
        }
        (pool.offsets.len() > MOST_APART).then_some(pool)
    }
}

impl Rewrite for Pool {
    fn before_body(&mut self, cx: &mut Rebuild<'_>) {
        self.start = Some(cx.to.alloca(self.size, self.align));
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

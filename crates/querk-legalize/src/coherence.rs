//! Finds the pointer arguments through which work-items cannot be exchanging data.
//!
//! With device addresses all memory is one object, so one barrier would make every access
//! `Coherent`, and a GPU would then bypass its nearest cache for all of them. What a `restrict`
//! argument reaches is apart from the rest, and needs that only if it is both read and written.

use querk_analysis::{PointerSource, object_of};
use querk_ir::{Function, Kernel, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::objects::ObjectKind;
use crate::provenance::Provenance;

#[derive(Clone, Copy, Default)]
struct Traffic {
    reads: bool,
    writes: bool,
}

/// Parameters of the entry function.
pub(crate) fn unshared_arguments(provenance: &Provenance<'_>, kernel: &Kernel) -> FxHashSet<Value> {
    let Some(memory) = provenance.objects.find(&ObjectKind::Physical) else {
        return FxHashSet::default();
    };
    // An access whose argument is not known, as in a callee, may be to any of them.
    let (mut by_argument, mut anywhere) =
        (FxHashMap::<Value, Traffic>::default(), Traffic::default());
    for instance in provenance.reached.iter().map(|&it| &provenance.instances[it]) {
        let function = provenance.function(instance);
        let is_entry = function.name() == provenance.program.entry().name();
        for (pointer, traffic) in function.values().flat_map(|(value, _)| accesses(function, value))
        {
            if !provenance
                .candidates(instance.pointee(pointer), function.ty(pointer))
                .contains(&memory)
            {
                continue;
            }
            let object = object_of(function, pointer);
            let total = match PointerSource::of(function, object) {
                PointerSource::Argument(_) if is_entry => by_argument.entry(object).or_default(),
                _ => &mut anywhere,
            };
            total.reads |= traffic.reads;
            total.writes |= traffic.writes;
        }
    }
    let is_unshared = |&(param, own): &(Value, Traffic)| {
        let is_exchanged = (own.reads || anywhere.reads) && (own.writes || anywhere.writes);
        kernel.params[provenance.ordinal_of(param) as usize].qualifiers.restrict && !is_exchanged
    };
    by_argument.into_iter().filter(is_unshared).map(|(param, _)| param).collect()
}

/// The pointers that an instruction follows. What is volatile counts as both read and written.
fn accesses(function: &Function, value: Value) -> impl Iterator<Item = (Value, Traffic)> {
    let (writes_first, is_volatile, count) = match function.op(value) {
        Op::Load(access) => (false, access.volatile, 1),
        Op::Store(access) | Op::Zero { access, .. } => (true, access.volatile, 1),
        Op::Copy { access, .. } => (true, access.volatile, 2),
        Op::Atomic(..) => (true, true, 1),
        _ => (false, false, 0),
    };
    let pointers = function.args(value)[..count].iter().zip([writes_first, false]);
    pointers.map(move |(&pointer, writes)| {
        (pointer, Traffic { reads: !writes || is_volatile, writes: writes || is_volatile })
    })
}

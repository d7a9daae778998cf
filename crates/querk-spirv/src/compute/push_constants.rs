//! Reads each push constant once, at the start of the kernel.
//!
//! A shader loads one anew at each use. The analyses of loops would take `i < settings.count` for a
//! test against a value that changes, where a kernel has the same test against an argument.

use std::sync::Arc;

use querk_ir::{Function, Kernel, Op, ParamKind, Rebuild, Rewrite, Value, rewrite};
use rustc_hash::FxHashSet;

use super::layout::POINTER_BYTES;

pub(super) fn read_once(function: Arc<Function>, kernel: &Kernel) -> Arc<Function> {
    for (param, &record) in kernel.params.iter().zip(function.params()) {
        if let ParamKind::Record { size, .. } = param.kind {
            return Arc::new(rewrite(
                &function,
                &mut EarlyLoads { record, size, moved: FxHashSet::default() },
            ));
        }
    }
    function
}

struct EarlyLoads {
    record: Value,
    size: u32,
    moved: FxHashSet<Value>,
}

impl EarlyLoads {
    /// Where in the push constants a load is, if that is constant and within them.
    fn offset_of(&self, function: &Function, load: Value) -> Option<i64> {
        let (mut pointer, mut offset) = (function.args(load)[0], 0i64);
        while let (Op::PtrAdd { stride, .. }, &[base, index]) =
            (function.op(pointer), function.args(pointer))
        {
            offset =
                offset.checked_add(function.signed_constant(index)?.checked_mul(stride.into())?)?;
            pointer = base;
        }
        let last = i64::from(self.size) - i64::from(function.ty(load).bytes(POINTER_BYTES));
        (pointer == self.record && (0..=last).contains(&offset)).then_some(offset)
    }
}

impl Rewrite for EarlyLoads {
    fn before_body(&mut self, cx: &mut Rebuild<'_>) {
        let (function, record) = (cx.from, cx.value(self.record));
        for (value, inst) in function.values() {
            if let Op::Load(access) = inst.op
                && let Some(offset) = self.offset_of(function, value)
            {
                let pointer = cx.to.ptr_offset(record, offset);
                let early = cx.to.load(inst.ty, pointer, access);
                cx.bind(value, early);
                self.moved.insert(value);
            }
        }
    }

    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !self.moved.contains(&value) {
            cx.copy(value);
        }
    }
}

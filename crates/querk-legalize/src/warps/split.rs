//! Makes several warps of each sub-group, on a device whose sub-groups are wider than a warp.

use querk_ir::{BinaryOp, Builder, Combiner, CompareOp, Contributors, Function, Value, WorkItem};

use super::lanes::Lane;
use super::primitives::{self, Primitives};

pub(super) fn rewrite(function: &Function, lanes: u32, native_lanes: u32) -> Function {
    primitives::rewrite_with(function, &Split { lanes, native_lanes })
}

struct Split {
    lanes: u32,
    native_lanes: u32,
}

impl Split {
    /// Its index counts from the start of the device's sub-group.
    fn within_native(&self, b: &mut Builder) -> Lane {
        Lane { index: b.work_item(WorkItem::SubGroupLocalId), size: self.lanes }
    }
}

impl Primitives for Split {
    fn lane(&self, b: &mut Builder) -> Lane {
        let (sub_group, within) = (b.work_item(WorkItem::SubGroupId), self.within_native(b).index);
        let before = b.binary_const(BinaryOp::Mul, sub_group, self.native_lanes.into());
        Lane { index: b.binary(BinaryOp::Add, before, within), size: self.lanes }
    }

    fn ballot(&self, b: &mut Builder, holds: Value) -> Value {
        let (lane, native) = (self.within_native(b), primitives::ballot(b, holds));
        let (start, words) = (lane.first(b), b.lanes(native));
        let words = &words[..self.native_lanes.div_ceil(32) as usize];
        lane.cut_mask(b, start, |b, position| b.choose(position, words))
    }

    fn shuffle(&self, b: &mut Builder, value: Value, source: Value) -> Value {
        let source = self.within_native(b).index_of(b, source);
        primitives::shuffle(b, value, source)
    }

    /// Combines once for each warp, with a value from the other warps that changes nothing.
    fn combine(&self, b: &mut Builder, value: Value, how: Combiner, span: Contributors) -> Value {
        let (warp, identity) = (self.within_native(b).warp(b), b.identity(how, b.ty(value)));
        (0..self.native_lanes / self.lanes).fold(identity, |result, turn| {
            let is_own = b.compare_const(CompareOp::Eq, warp, turn.into());
            let offered = b.select(is_own, value, identity);
            let combined = primitives::combine(b, offered, how, span);
            b.select(is_own, combined, result)
        })
    }
}

//! `work_group_*`, through work-group memory and barriers, so that the device needs no sub-groups.
//!
//! Every function ends with a barrier, after which the next may write the same memory.

use querk_ir::{
    Access, AtomicOp, BinaryOp, Builder, Combiner, CompareOp, Contributors, ConvertOp, Fences, Op,
    Space, Symbol, Type, Unroll, Value, WorkItem,
};

use super::{Call, combination, work_item};
use crate::arithmetic::Arithmetic;
use crate::work_group::SCRATCH_SLOTS;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let (name, (&value, ids)) = (call.name.strip_prefix("work_group_")?, call.args.split_first()?);
    Some(match name {
        "any" => {
            let holds = b.is_nonzero(value);
            any(b, holds)
        }
        "all" => {
            let fails = b.compare_const(CompareOp::Eq, value, 0);
            let any_fails = any(b, fails);
            b.binary_const(BinaryOp::Xor, any_fails, 1)
        }
        "broadcast" => broadcast(b, value, ids),
        _ => {
            let (combiner, span) = combination::parse(name, call.result, call.is_signed())?;
            scan(b, value, combiner, span)
        }
    })
}

/// OpenCL does not promise that these functions order the kernel's own memory.
fn barrier(b: &mut Builder) {
    b.inst(
        Op::Barrier(Fences { local: true, is_incidental: true, ..Fences::default() }),
        Type::Void,
        &[],
    );
}

/// Slots for values of one type. A `half` takes a word, so that no store is narrower than that.
#[derive(Clone, Copy)]
struct Scratch {
    start: Value,
    ty: Type,
    slot: Type,
}

impl Scratch {
    fn new(b: &mut Builder, ty: Type) -> Scratch {
        let bytes = ty.bytes(0).max(4);
        let start = b.global(&Symbol::scratch(bytes), Type::Ptr(Space::Local));
        Scratch { start, ty, slot: Type::int(bytes) }
    }

    fn read(self, b: &mut Builder, index: Value) -> Value {
        let bytes = self.slot.bytes(0);
        let pointer = b.ptr_add(self.start, index, bytes);
        let bits = b.load(self.slot, pointer, Access::aligned(bytes));
        let bits = b.resize(bits, Type::int(self.ty.bytes(0)).scalar(), false);
        b.convert(ConvertOp::Bitcast, bits, self.ty)
    }

    /// Writes the slot where `condition` holds, and then waits for the group.
    fn publish(self, b: &mut Builder, condition: Value, index: Value, value: Value) {
        let bytes = self.slot.bytes(0);
        b.begin_if(condition);
        let bits = b.bits_of(value);
        let bits = b.resize(bits, self.slot.scalar(), false);
        let pointer = b.ptr_add(self.start, index, bytes);
        b.store(pointer, bits, Access::aligned(bytes));
        b.end();
        barrier(b);
    }

    /// The slot before `index` by `distance` where `is_present`, and otherwise `absent`.
    fn read_back(
        self,
        b: &mut Builder,
        is_present: Value,
        [index, distance]: [Value; 2],
        absent: Value,
    ) -> Value {
        let (earlier, zero) = (b.sub(index, distance), b.i32(0));
        let index = b.select(is_present, earlier, zero);
        let value = self.read(b, index);
        b.select(is_present, value, absent)
    }
}

/// 1 if the bool is true in any work-item, and otherwise 0.
fn any(b: &mut Builder, holds: Value) -> Value {
    let (scratch, zero, one) = (Scratch::new(b, Type::I32), b.i32(0), b.i32(1));
    let id = work_item::local_linear_id(b);
    let is_first = b.compare(CompareOp::Eq, id, zero);
    scratch.publish(b, is_first, zero, zero);
    b.begin_if(holds);
    b.atomic(AtomicOp::Or, scratch.start, &[one]);
    b.end();
    barrier(b);
    let result = scratch.read(b, zero);
    barrier(b);
    result
}

fn broadcast(b: &mut Builder, value: Value, ids: &[Value]) -> Value {
    let (scratch, zero) = (Scratch::new(b, b.ty(value)), b.i32(0));
    let mut source = [zero; 3];
    for (lane, &id) in source.iter_mut().zip(ids) {
        *lane = b.resize(id, Type::I32.scalar(), false);
    }
    let (source, sizes) = (b.vector(&source), b.work_item(WorkItem::LocalSize));
    let (source, own) = (work_item::linear(b, source, sizes), work_item::local_linear_id(b));
    let is_source = b.compare(CompareOp::Eq, source, own);
    scratch.publish(b, is_source, zero, value);
    let result = scratch.read(b, zero);
    barrier(b);
    result
}

/// Takes the group in rounds of as many work-items as there are slots, and carries the total from
/// each round to the next.
fn scan(b: &mut Builder, value: Value, combiner: Combiner, span: Contributors) -> Value {
    let ty = b.ty(value);
    let (scratch, identity) = (Scratch::new(b, ty), b.identity(combiner, ty));
    let (id, size) = (work_item::local_linear_id(b), work_item::volume(b, WorkItem::LocalSize));
    let [zero, one, slots] = [0, 1, SCRATCH_SLOTS].map(|it| b.i32(it));

    let (labels, params) = b.begin_loop(&[zero, identity, identity], Unroll::Unspecified);
    let (first, carried, result) = (params[0], params[1], params[2]);
    let (slot, left) = (b.sub(id, first), b.sub(size, first));
    let count = b.minimum(left, slots, false);
    let round = Round { scratch, slot, count, takes_part: b.less(slot, count, false) };
    let inclusive = round.scan(b, value, combiner, identity);
    let last = b.sub(count, one);
    let sum = scratch.read(b, last);
    let total = b.combine(combiner, carried, sum);
    let result = match span {
        Contributors::All => total,
        Contributors::Inclusive | Contributors::Exclusive => {
            let own = if span == Contributors::Inclusive {
                inclusive
            } else {
                round.earlier(b, one, identity)
            };
            let own = b.combine(combiner, carried, own);
            b.select(round.takes_part, own, result)
        }
    };
    barrier(b);
    let is_last_round = b.compare(CompareOp::ULe, left, slots);
    b.jump_if(is_last_round, labels.exit, &[result]);
    b.begin_continuing();
    let next = b.add(first, slots);
    b.repeat(&[next, total, result]);
    b.end_with(ty)
}

#[derive(Clone, Copy)]
struct Round {
    scratch: Scratch,
    slot: Value,
    /// How many work-items take part.
    count: Value,
    takes_part: Value,
}

impl Round {
    fn earlier(self, b: &mut Builder, distance: Value, identity: Value) -> Value {
        let is_far_enough = b.compare(CompareOp::ULe, distance, self.slot);
        let is_present = b.and(self.takes_part, is_far_enough);
        self.scratch.read_back(b, is_present, [self.slot, distance], identity)
    }

    /// An inclusive scan by doubling distances, after Hillis and Steele. The slots then hold it too.
    fn scan(self, b: &mut Builder, value: Value, combiner: Combiner, identity: Value) -> Value {
        let one = b.i32(1);
        let (labels, params) = b.begin_loop(&[one, value], Unroll::Unspecified);
        let (distance, so_far) = (params[0], params[1]);
        self.scratch.publish(b, self.takes_part, self.slot, so_far);
        let is_done = b.compare(CompareOp::ULe, self.count, distance);
        b.jump_if(is_done, labels.exit, &[so_far]);
        let earlier = self.earlier(b, distance, identity);
        let combined = b.combine(combiner, earlier, so_far);
        barrier(b);
        b.begin_continuing();
        let doubled = b.add(distance, distance);
        b.repeat(&[doubled, combined]);
        b.end_with(b.ty(value))
    }
}

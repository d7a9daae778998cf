//! Barriers, fences and atomics.

use querk_ir::{AtomicOp, Builder, Fences, Op, Type, Value};

use super::Call;
use crate::arithmetic::Arithmetic;
use crate::types;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let op = match call.name {
        "barrier" => Op::Barrier(fences(b, call.args[0])),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" => Op::Fence(fences(b, call.args[0])),
        // Each work-item has finished its share of every copy by the time that it gets here.
        "wait_group_events" => Op::Barrier(Fences { local: true, global: true, image: false }),
        name => {
            return atomic(b, name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?, call);
        }
    };
    Some(b.inst(op, Type::Void, &[]))
}

/// Flags that are known only at run time stand for all of them.
fn fences(b: &Builder, flags: Value) -> Fences {
    let flags = b.constant(flags).unwrap_or(u64::MAX);
    Fences { local: flags & 1 != 0, global: flags & 2 != 0, image: flags & 4 != 0 }
}

fn atomic(b: &mut Builder, operation: &str, call: Call<'_>) -> Option<Value> {
    let is_signed = call.params.last().is_some_and(|&operand| types::is_signed(operand));
    let op = match operation {
        "add" | "inc" => AtomicOp::Add,
        "sub" | "dec" => AtomicOp::Sub,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "min" if is_signed => AtomicOp::SMin,
        "max" if is_signed => AtomicOp::SMax,
        "min" => AtomicOp::UMin,
        "max" => AtomicOp::UMax,
        "xchg" => AtomicOp::Exchange,
        "cmpxchg" => AtomicOp::CompareExchange,
        _ => return None,
    };
    Some(match *call.args {
        [pointer] => {
            let one = b.int(call.result, 1);
            b.atomic(op, pointer, &[one])
        }
        [pointer, value] => {
            let bits = b.bits_of(value);
            let old = b.atomic(op, pointer, &[bits]);
            b.cast_like(value, old)
        }
        [pointer, expected, value] => b.atomic(op, pointer, &[value, expected]),
        _ => return None,
    })
}

//! The atomic functions of OpenCL C 1.2, and C11's.
//!
//! The IR's atomics are relaxed. One that releases has a fence before it, and one that acquires has
//! a fence after it, which is at least as strong.

use querk_ir::{
    Access, AtomicOp, AtomicScope, Builder, CompareOp, ConvertOp, Fences, MathOp, Op, Space, Type,
    Unroll, Value, Values,
};

use super::Call;
use super::synchronization::{SourceOrder, is_wide, least_scope};
use crate::arithmetic::Arithmetic;
use crate::types;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let operation = call.name.strip_prefix("atomic_").or(call.name.strip_prefix("atom_"))?;
    let is_signed = call.params.get(1).is_some_and(|&operand| types::is_signed(operand));
    Some(match (operation, call.args) {
        ("inc" | "dec", &[pointer]) => {
            let one = b.int(call.result, 1);
            b.atomic(
                if operation == "inc" { AtomicOp::Add } else { AtomicOp::Sub },
                pointer,
                &[one],
            )
        }
        ("cmpxchg", &[pointer, expected, value]) => {
            b.atomic(AtomicOp::CompareExchange, pointer, &[value, expected])
        }
        ("xchg", &[pointer, value]) => {
            exchange(b, AtomicObject { pointer, scope: AtomicScope::Device }, value)
        }
        ("init", &[pointer, value]) => {
            b.store(pointer, value, Access::aligned(b.ty(value).bytes(0)));
            b.undef(Type::Void)
        }
        (_, &[pointer, value]) if let Some(op) = integer_op(operation, is_signed) => {
            b.atomic(op, pointer, &[value])
        }
        _ => ordered(b, operation.trim_end_matches("_explicit"), is_signed, call)?,
    })
}

/// The memory that an atomic function works on.
#[derive(Clone, Copy)]
struct AtomicObject {
    pointer: Value,
    scope: AtomicScope,
}

impl AtomicObject {
    fn apply(self, b: &mut Builder, op: AtomicOp, ty: Type, operands: &[Value]) -> Value {
        let args: Values = [self.pointer].into_iter().chain(operands.iter().copied()).collect();
        b.inst(Op::Atomic(op, self.scope), Type::int(ty.bytes(0)), &args)
    }
}

fn integer_op(operation: &str, is_signed: bool) -> Option<AtomicOp> {
    Some(match operation {
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Sub,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "min" if is_signed => AtomicOp::SMin,
        "max" if is_signed => AtomicOp::SMax,
        "min" => AtomicOp::UMin,
        "max" => AtomicOp::UMax,
        _ => return None,
    })
}

/// C11's functions, whose operands are followed by any orders and then any scope.
fn ordered(b: &mut Builder, operation: &str, is_signed: bool, call: Call<'_>) -> Option<Value> {
    let (operand_count, order_count) = match operation {
        "load" | "flag_test_and_set" | "flag_clear" => (1, 1),
        "store" | "exchange" => (2, 1),
        "compare_exchange_strong" | "compare_exchange_weak" => (3, 2),
        _ if operation.starts_with("fetch_") => (2, 1),
        _ => return None,
    };
    let (operands, rest) = call.args.split_at(operand_count);
    let orders: Vec<SourceOrder> = match rest.get(..order_count) {
        Some(orders) => orders.iter().map(|&order| SourceOrder::of(b, order)).collect(),
        None => vec![SourceOrder::Sequential],
    };
    let pointer = operands[0];
    // An atomic orders only the kind of memory that it is in.
    let may_be_in = |space| b.ty(pointer).space().is_some_and(|own| own.reaches(space));
    let (local, global) = (may_be_in(Space::Local), may_be_in(Space::Global));
    let scope = rest.get(order_count).copied();
    let object =
        AtomicObject { pointer, scope: scope.map_or(AtomicScope::Device, |it| least_scope(b, it)) };
    let device = global && scope.is_none_or(|scope| is_wide(b, scope));
    let fence = Op::Fence(Fences { local, global, device, ..Fences::default() });

    if orders.iter().any(|order| order.releases()) {
        b.inst(fence, Type::Void, &[]);
    }
    let result = match (operation, operands) {
        ("load", _) => {
            let bits = object.apply(b, AtomicOp::Load, call.result, &[]);
            b.convert(ConvertOp::Bitcast, bits, call.result)
        }
        ("store" | "exchange", &[_, value]) => exchange(b, object, value),
        (_, &[_, expected, desired]) => compare_exchange(b, object, expected, desired),
        ("fetch_add" | "fetch_sub", &[_, value])
            if b.ty(value).is_float()
                && call.float_atomic_add.contains(b.ty(value).scalar().bits()) =>
        {
            let addend =
                if operation == "fetch_sub" { b.math(MathOp::FNeg, &[value]) } else { value };
            on_bits(b, object, AtomicOp::FAdd, addend)
        }
        (_, &[_, value]) => fetch(b, operation.strip_prefix("fetch_")?, is_signed, object, value)?,
        _ => {
            let state = b.i32((operation != "flag_clear").into());
            let old = exchange(b, object, state);
            b.is_nonzero(old)
        }
    };
    if orders.iter().any(|order| order.acquires()) {
        b.inst(fence, Type::Void, &[]);
    }
    Some(if call.result == Type::Void { b.undef(Type::Void) } else { result })
}

fn exchange(b: &mut Builder, object: AtomicObject, value: Value) -> Value {
    on_bits(b, object, AtomicOp::Exchange, value)
}

fn on_bits(b: &mut Builder, object: AtomicObject, op: AtomicOp, value: Value) -> Value {
    let bits = b.bits_of(value);
    let old = object.apply(b, op, b.ty(value), &[bits]);
    b.cast_like(value, old)
}

/// Compares bits, and writes `*expected` only after a failure.
fn compare_exchange(
    b: &mut Builder,
    object: AtomicObject,
    expected: Value,
    desired: Value,
) -> Value {
    let access = Access::aligned(b.ty(desired).bytes(0));
    let guess = b.load(b.ty(desired), expected, access);
    let operands = [desired, guess].map(|it| b.bits_of(it));
    let found = object.apply(b, AtomicOp::CompareExchange, b.ty(desired), &operands);
    let has_failed = b.compare(CompareOp::Ne, found, operands[1]);
    b.begin_if(has_failed);
    let found = b.cast_like(desired, found);
    b.store(expected, found, access);
    b.end();
    b.not(has_failed)
}

/// Floats take a compare-and-swap loop, which needs no feature of the device.
fn fetch(
    b: &mut Builder,
    operation: &str,
    is_signed: bool,
    object: AtomicObject,
    value: Value,
) -> Option<Value> {
    let (op, ty) = (integer_op(operation, is_signed)?, b.ty(value));
    if ty.is_int() {
        return Some(object.apply(b, op, ty, &[value]));
    }
    let first = object.apply(b, AtomicOp::Load, ty, &[]);
    let (labels, guess) = b.begin_loop(&[first], Unroll::Unspecified);
    let old = b.cast_like(value, guess[0]);
    let new = match op {
        AtomicOp::Add => b.fadd(old, value),
        AtomicOp::Sub => b.fsub(old, value),
        AtomicOp::SMin | AtomicOp::UMin => b.math(MathOp::FMin, &[old, value]),
        _ => b.math(MathOp::FMax, &[old, value]),
    };
    let new = b.bits_of(new);
    let found = object.apply(b, AtomicOp::CompareExchange, ty, &[new, guess[0]]);
    let has_won = b.compare(CompareOp::Eq, found, guess[0]);
    b.jump_if(has_won, labels.exit, &[old]);
    b.begin_continuing();
    b.repeat(&[found]);
    Some(b.end_with(ty))
}

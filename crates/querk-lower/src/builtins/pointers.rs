//! Questions about generic pointers, and clang's `memcpy` and `memset`.

use querk_base::Db;
use querk_ir::{Access, Builder, ConvertOp, Op, Space, Type, Unroll, Value};
use querk_sema as sema;

use super::Call;
use super::synchronization::{GLOBAL_FLAG, LOCAL_FLAG};
use crate::arithmetic::Arithmetic;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    Some(match (call.name, call.args) {
        ("to_global" | "to_local" | "to_private", &[pointer]) => {
            let is_there = b.inst(Op::IsIn(call.result.space()?), Type::BOOL, &[pointer]);
            let (cast, null) =
                (b.convert(ConvertOp::SpaceCast, pointer, call.result), b.int(call.result, 0));
            b.select(is_there, cast, null)
        }
        ("get_fence", &[pointer]) => {
            let is_local = b.inst(Op::IsIn(Space::Local), Type::BOOL, &[pointer]);
            let (local, global) = (b.i32(LOCAL_FLAG), b.i32(GLOBAL_FLAG));
            b.select(is_local, local, global)
        }
        ("memcpy", &[to, from, size]) => {
            match known_size(b, size) {
                Some(size) => b.copy(to, from, size, access(call.db, call.params)),
                None => store_bytes(b, to, size, |b, index| {
                    let source = b.ptr_add(from, index, 1);
                    b.load(Type::I8, source, Access::aligned(1))
                }),
            }
            to
        }
        ("memset", &[to, byte, size]) => {
            match known_size(b, size).filter(|_| b.constant(byte) == Some(0)) {
                Some(size) => b.zero(to, size, access(call.db, call.params)),
                None => store_bytes(b, to, size, |_, _| byte),
            }
            to
        }
        _ => return None,
    })
}

fn known_size(b: &Builder, size: Value) -> Option<u32> {
    b.constant(size).filter(|&size| size <= i32::MAX as u64).map(|size| size as u32)
}

/// The alignment that the types of all the pointers promise.
fn access(db: &dyn Db, params: &[sema::Type]) -> Access {
    let pointers = params.iter().filter_map(|param| param.as_pointer(db));
    Access::aligned(pointers.map(|pointer| pointer.pointee.align(db)).min().unwrap_or(1))
}

fn store_bytes(
    b: &mut Builder,
    to: Value,
    size: Value,
    byte_at: impl FnOnce(&mut Builder, Value) -> Value,
) {
    let [zero, one] = [0, 1].map(|it| b.int_like(size, it));
    let (labels, params) = b.begin_loop(&[zero], Unroll::Unspecified);
    let is_inside = b.less(params[0], size, false);
    let is_done = b.not(is_inside);
    b.jump_if(is_done, labels.exit, &[]);
    let (byte, destination) = (byte_at(b, params[0]), b.ptr_add(to, params[0], 1));
    b.store(destination, byte, Access::aligned(1));
    b.begin_continuing();
    let next = b.add(params[0], one);
    b.repeat(&[next]);
    b.end();
}

//! Vector loads and stores, those of `half` values, and copies by a work-group.

use querk_base::Db;
use querk_ir::{Access, Builder, MathOp, Scalar, Type, Unroll, Value, WorkItem};
use querk_sema::{self as sema, AddressSpace, Rounding};

use super::{Call, math, work_item};
use crate::arithmetic::Arithmetic;
use crate::types;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let (name, rounding) = Rounding::split_suffix(call.name);
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_padded = matches!(stem, "vloada_half" | "vstorea_half" | "__clspv_vloada_half");
    match (stem, call.args) {
        ("vload", &[index, base]) => Some(load(b, call.result, base, index, false)),
        ("vload_half" | "vloada_half" | "__clspv_vloada_half", &[index, base]) => {
            let halves = load(b, call.result.with_scalar(Scalar::I16), base, index, is_padded);
            Some(b.map_lanes(&[halves], |b, half| {
                let word = b.resize(half[0], Scalar::I32, false);
                b.math(MathOp::UnpackHalf, &[word])
            }))
        }
        ("vstore", &[value, index, base]) => Some(store(b, value, base, index, false)),
        ("vstore_half" | "vstorea_half", &[value, index, base]) => {
            let halves = pack_halves(b, value, rounding);
            Some(store(b, halves, base, index, is_padded))
        }
        ("prefetch", _) => Some(b.undef(Type::Void)),
        ("async_work_group_copy", &[to, from, count, event]) => {
            let stride = b.int_like(count, 1);
            group_copy(call.db, b, call.params[0].as_pointer(call.db)?, [to, from, count, stride]);
            Some(event)
        }
        ("async_work_group_strided_copy", &[to, from, count, stride, event]) => {
            group_copy(call.db, b, call.params[0].as_pointer(call.db)?, [to, from, count, stride]);
            Some(event)
        }
        _ => None,
    }
}

/// Where vector number `index` is. Padded vectors are aligned as a whole, and three lanes of one
/// take the room of four.
fn address(
    b: &mut Builder,
    ty: Type,
    base: Value,
    index: Value,
    is_padded: bool,
) -> (Value, Access) {
    let (element, lanes) = (ty.scalar().bytes(), u32::from(ty.lanes()));
    let stride = element * if is_padded { lanes.next_power_of_two() } else { lanes };
    (b.ptr_add(base, index, stride), Access::aligned(if is_padded { stride } else { element }))
}

fn load(b: &mut Builder, ty: Type, base: Value, index: Value, is_padded: bool) -> Value {
    let (pointer, access) = address(b, ty, base, index, is_padded);
    b.load(ty, pointer, access)
}

fn store(b: &mut Builder, value: Value, base: Value, index: Value, is_padded: bool) -> Value {
    let (pointer, access) = address(b, b.ty(value), base, index, is_padded);
    b.store(pointer, value, access);
    b.undef(Type::Void)
}

fn pack_halves(b: &mut Builder, value: Value, rounding: Option<Rounding>) -> Value {
    // The numbers are those of the enum beside `lib_pack_half`.
    let rounding = b.i32(match rounding {
        None | Some(Rounding::NearestEven) => 0,
        Some(Rounding::TowardZero) => 1,
        Some(Rounding::TowardPositive) => 2,
        Some(Rounding::TowardNegative) => 3,
    });
    let rounding = b.splat(rounding, b.ty(value).lanes());
    let words = math::library(b, "pack_half", &[value, rounding], Scalar::I32);
    b.resize(words, Scalar::I16, false)
}

/// Each work-item copies its share at once. The stride applies to the side in global memory.
fn group_copy(
    db: &dyn Db,
    b: &mut Builder,
    destination: &sema::Pointer,
    [to, from, count, stride]: [Value; 4],
) {
    let element = destination.pointee.ty;
    let size = types::size(db, element);
    let access = Access { is_async: true, ..Access::aligned(element.align(db)) };
    // These functions treat three lanes as four.
    let ty = types::value(db, element);
    let ty = ty.with_lanes(ty.lanes().next_power_of_two());

    let position = [work_item::local_linear_id(b), work_item::volume(b, WorkItem::LocalSize)];
    let [first, group_size] = position.map(|it| b.resize(it, b.size_type().scalar(), false));
    let (labels, params) = b.begin_loop(&[first], Unroll::Unspecified);
    let index = params[0];
    let is_inside = b.less(index, count, false);
    let is_done = b.not(is_inside);
    b.jump_if(is_done, labels.exit, &[]);
    let strided = b.mul(index, stride);
    let (to_index, from_index) = match destination.space() {
        AddressSpace::Local => (index, strided),
        _ => (strided, index),
    };
    let (to, from) = (b.ptr_add(to, to_index, size), b.ptr_add(from, from_index, size));
    let value = b.load(ty, from, access);
    b.store(to, value, access);
    b.begin_continuing();
    let next = b.add(index, group_size);
    b.repeat(&[next]);
    b.end();
}

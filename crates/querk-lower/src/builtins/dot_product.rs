//! Dot products of small integers: Khronos's extension and Arm's.

use querk_ir::{BinaryOp, Builder, Scalar, Value, Values};

use super::Call;
use super::integer::add_saturating;
use crate::arithmetic::Arithmetic;
use crate::types;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let variant = call.name.trim_start_matches("arm_").strip_prefix("dot")?;
    if call.result.is_float() {
        return None;
    }
    // A packed form spells each operand's signedness in its name.
    let packed_signs = variant.split_once("packed_").map(|(_, signs)| signs.as_bytes());
    let signed = [0, 1].map(|at| match packed_signs {
        Some(signs) => signs[at] == b's',
        None => types::is_signed(call.params[at]),
    });
    let [x, y] = [0, 1].map(|at| match packed_signs {
        Some(_) => unpack(b, call.args[at], signed[at]),
        None => b.resize(call.args[at], Scalar::I32, signed[at]),
    });
    let products = b.mul(x, y);
    let sum = b.reduce(BinaryOp::Add, products);
    Some(match call.args.get(2) {
        Some(&start) if variant.contains("_sat") => {
            add_saturating(b, sum, start, signed.contains(&true))
        }
        Some(&start) => b.add(sum, start),
        None => sum,
    })
}

/// The four bytes of a word, each widened to a word.
fn unpack(b: &mut Builder, word: Value, signed: bool) -> Value {
    let byte = |unused_bits| {
        let on_top = b.binary_const(BinaryOp::Shl, word, unused_bits);
        b.binary_const(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, on_top, 24)
    };
    let bytes: Values = [24, 16, 8, 0].into_iter().map(byte).collect();
    b.vector(&bytes)
}

//! Functions of floats that go to the driver's transcendental instructions or to the library.

use std::f64::consts::{FRAC_1_PI, LOG2_10, LOG10_2};

use querk_ir::{Builder, MathOp, Scalar, Type, Value, Values};

use super::Call;
use super::common::store_result;
use crate::arithmetic::Arithmetic;
use crate::library::{self, Precision};

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let element = b.ty(*call.args.first()?).lane();
    if !element.is_float() {
        return None;
    }
    let native = call.name.strip_prefix("native_").or(call.name.strip_prefix("half_"));
    let (name, is_fast) = (native.unwrap_or(call.name), call.is_fast || native.is_some());
    let apply = |b: &mut Builder, name, args: &[Value]| function(b, name, args, is_fast);

    // These give a second result through a pointer.
    let (&pointer, args) = call.args.split_last()?;
    let (first, second) = match name {
        "sincos" => ("sin", "cos"),
        "frexp" => ("frexp_fraction", "frexp_exponent"),
        "lgamma_r" => ("lgamma", "gamma_sign"),
        "remquo" => ("remainder", "remainder_quotient"),
        _ => return apply(b, name, call.args),
    };
    let second = apply(b, second, args)?;
    store_result(b, pointer, second);
    apply(b, first, args)
}

/// A function with one result. Those of `half` are worked out in `float`.
fn function(b: &mut Builder, name: &str, args: &[Value], is_fast: bool) -> Option<Value> {
    let element = b.ty(args[0]).scalar();
    let wide = element.max(Scalar::F32);
    let args: Values = args
        .iter()
        .map(|&arg| if b.ty(arg).is_float() { b.float_resize(arg, wide) } else { arg })
        .collect();
    let result = derived(b, name, &args, is_fast)
        .or_else(|| (wide == Scalar::F32).then(|| on_driver(b, name, &args, is_fast)).flatten())
        .or_else(|| in_library(b, name, &args))?;
    Some(if b.ty(result).is_float() { b.float_resize(result, element) } else { result })
}

/// What another function gives with one more instruction.
fn derived(b: &mut Builder, name: &str, args: &[Value], is_fast: bool) -> Option<Value> {
    Some(match (name, args) {
        ("divide", &[x, y]) => b.fdiv(x, y),
        ("recip", &[x]) => {
            let one = b.float_like(x, 1.0);
            b.fdiv(one, x)
        }
        ("pow", &[x, y]) if b.constant(y) == Some(b.ty(y).scalar().float_bits(2.0)) => b.fmul(x, x),
        ("pown", &[x, n]) if b.constant(n) == Some(2) => b.fmul(x, x),
        ("acospi" | "asinpi" | "atanpi" | "atan2pi", _) => {
            let radians = function(b, name.trim_end_matches("pi"), args, is_fast)?;
            b.scale(radians, FRAC_1_PI)
        }
        _ => return None,
    })
}

/// Drivers' inverse and hyperbolic functions may be off by thousands of units in the last place,
/// so only fast maths uses them.
fn on_driver(b: &mut Builder, name: &str, args: &[Value], is_fast: bool) -> Option<Value> {
    let op = match name {
        "sin" => MathOp::Sin,
        "cos" => MathOp::Cos,
        "tan" => MathOp::Tan,
        "exp" => MathOp::Exp,
        "exp2" => MathOp::Exp2,
        "log" => MathOp::Log,
        "log2" => MathOp::Log2,
        "exp10" => {
            let exponent = b.scale(args[0], LOG2_10);
            return Some(b.math(MathOp::Exp2, &[exponent]));
        }
        "log10" => {
            let binary = b.math(MathOp::Log2, args);
            return Some(b.scale(binary, LOG10_2));
        }
        _ if !is_fast => return None,
        "asin" => MathOp::Asin,
        "acos" => MathOp::Acos,
        "atan" => MathOp::Atan,
        "sinh" => MathOp::Sinh,
        "cosh" => MathOp::Cosh,
        "powr" => MathOp::Pow,
        _ => return None,
    };
    Some(b.math(op, args))
}

fn in_library(b: &mut Builder, name: &str, args: &[Value]) -> Option<Value> {
    let result = match name {
        "ilogb" | "frexp_exponent" | "gamma_sign" | "remainder_quotient" => Scalar::I32,
        _ => b.ty(args[0]).scalar(),
    };
    library::defines(name).then(|| library(b, name, args, result))
}

/// Calls a function of the library for each lane. The first argument sets the precision.
pub(super) fn library(b: &mut Builder, name: &str, args: &[Value], result: Scalar) -> Value {
    let callee = library::symbol(name, Precision::of(b.ty(args[0]).scalar()));
    b.map_lanes(args, |b, scalars| b.call(&callee, Type::Num(result, 1), scalars))
}

//! Functions of floats that go to the library, or to the driver where its accuracy will do.

use std::f64::consts::{FRAC_1_PI, LOG2_10, LOG2_E, LOG10_2};

use querk_base::MathOptions;
use querk_ir::{BinaryOp, Builder, Flags, MathOp, Scalar, Type, Value, Values};

use super::Call;
use super::common::store_result;
use crate::arithmetic::Arithmetic;
use crate::library::{self, Precision};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Accuracy {
    /// Whatever the driver's instruction gives.
    Native,
    /// OpenCL's bounds for relaxed maths.
    Relaxed,
    Full,
}

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let element = b.ty(*call.args.first()?).lane();
    if !element.is_float() {
        return None;
    }
    let element = element.scalar();
    if matches!(call.name, "fma" | "__rounded_fma") && call.fused_fma.contains(element.bits()) {
        return Some(b.math(MathOp::Fma, call.args));
    }
    if let Some(operation) = call.name.strip_prefix("__rounded_") {
        return Some(rounded(b, operation, call.args));
    }
    let reduced = call.name.strip_prefix("native_").or(call.name.strip_prefix("half_"));
    let name = reduced.unwrap_or(call.name);
    let accuracy = accuracy(call, name);
    // The flag outranks `--use-native-builtins`, which vouches only for the usual bound.
    let name = match (name, element) {
        ("sqrt", Scalar::F32) if call.has_rounded_sqrt && reduced.is_none() => "rounded_sqrt",
        ("fma", _) if accuracy < Accuracy::Full => return Some(b.math(MathOp::Fma, call.args)),
        ("fma", Scalar::F16) => "fma_of_halves",
        (name, _) => name,
    };

    // Functions of `half` are worked out in `float`.
    let resize = |b: &mut Builder, value: Value, to: Scalar| {
        if b.ty(value).is_float() { b.float_resize(value, to) } else { value }
    };
    let args: Values =
        call.args.iter().map(|&arg| resize(b, arg, element.max(Scalar::F32))).collect();
    let (&pointer, operands) = args.split_last()?;
    let result = match two_results(b, name, operands, accuracy) {
        Some([first, second]) => {
            let second = resize(b, second, element);
            store_result(b, pointer, second);
            first
        }
        None => one_result(b, name, &args, accuracy)?,
    };
    Some(resize(b, result, element))
}

/// `stem` is the function's name without `native_` or `half_`.
fn accuracy(call: Call<'_>, stem: &str) -> Accuracy {
    // A `half_` function may be 8192 ULP off, but that is relative even near its zeros, and it has
    // all the special cases. Vulkan promises neither of the driver's functions.
    let is_half = call.name.starts_with("half_");
    if call.is_native
        || call.name.starts_with("native_")
        || call.prefers_driver && (is_half || matches!(stem, "exp" | "exp2"))
    {
        Accuracy::Native
    } else if call.is_fast && (!is_half || stem.starts_with("exp")) {
        Accuracy::Relaxed
    } else {
        Accuracy::Full
    }
}

/// An operation that rounds once, to the nearest number, whatever the flags allow.
fn rounded(b: &mut Builder, operation: &str, args: &[Value]) -> Value {
    let element = b.ty(args[0]).scalar();
    match operation {
        "add" => b.fadd(args[0], args[1]),
        "subtract" => b.fsub(args[0], args[1]),
        "multiply" => b.fmul(args[0], args[1]),
        "fma" => library(b, "fma", args, element),
        _ => library(b, &format!("rounded_{operation}"), args, element),
    }
}

/// `x / y`, where that takes more than the driver's instruction.
pub(crate) fn precise_quotient(
    b: &mut Builder,
    x: Value,
    y: Value,
    options: MathOptions,
) -> Option<Value> {
    if b.constant(x).is_some() && b.constant(y).is_some() {
        return None;
    }
    match b.ty(x).scalar() {
        Scalar::F32 if options.correctly_rounded_divide_sqrt => {
            Some(library(b, "rounded_divide", &[x, y], Scalar::F32))
        }
        // OpenCL allows 1 ULP, and Vulkan 2.5.
        Scalar::F16 if !options.unsafe_optimizations => {
            let (x, y) = (b.float_resize(x, Scalar::F32), b.float_resize(y, Scalar::F32));
            let quotient = b.fdiv(x, y);
            Some(b.float_resize(quotient, Scalar::F16))
        }
        _ => None,
    }
}

/// The functions that give a second result through a pointer.
fn two_results(
    b: &mut Builder,
    name: &str,
    args: &[Value],
    accuracy: Accuracy,
) -> Option<[Value; 2]> {
    let [first, whole] = match name {
        "sincos" => {
            let [sine, cosine] = ["sin", "cos"].map(|name| on_driver(b, name, args, accuracy));
            let on_driver = sine.zip(cosine).map(Into::into);
            return Some(on_driver.unwrap_or_else(|| library_pair(b, "sin_and_cos", args)));
        }
        "lgamma_r" => {
            let logarithm = one_result(b, "lgamma", args, accuracy)?;
            return Some([logarithm, library(b, "gamma_sign", args, Scalar::I32)]);
        }
        "frexp" => library_pair(b, "fraction_and_exponent", args),
        "remquo" => library_pair(b, "remainder_and_quotient", args),
        _ => return None,
    };
    Some([first, b.convert_number(whole, true, b.ty(whole).with_scalar(Scalar::I32), true)])
}

fn one_result(b: &mut Builder, name: &str, args: &[Value], accuracy: Accuracy) -> Option<Value> {
    derived(b, name, args, accuracy)
        .or_else(|| on_driver(b, name, args, accuracy))
        .or_else(|| in_library(b, name, args))
}

/// What takes one instruction at any precision, or one more than another function.
fn derived(b: &mut Builder, name: &str, args: &[Value], accuracy: Accuracy) -> Option<Value> {
    Some(match (name, args) {
        ("sqrt", _) => b.math(MathOp::Sqrt, args),
        ("rsqrt", _) => b.math(MathOp::InverseSqrt, args),
        ("divide", &[x, y]) => {
            let flags = Flags { low_precision: accuracy == Accuracy::Native, ..Flags::default() };
            b.binary_with(BinaryOp::FDiv, flags, x, y)
        }
        ("recip", &[x]) => {
            let one = b.float_like(x, 1.0);
            derived(b, "divide", &[one, x], accuracy)?
        }
        ("pow", &[x, y]) if b.constant(y) == Some(b.ty(y).scalar().float_bits(2.0)) => b.fmul(x, x),
        ("pown", &[x, n]) if b.constant(n) == Some(2) => b.fmul(x, x),
        ("acospi" | "asinpi" | "atanpi" | "atan2pi", _) => {
            let radians = one_result(b, name.trim_end_matches("pi"), args, accuracy)?;
            b.scale(radians, FRAC_1_PI)
        }
        _ => return None,
    })
}

fn on_driver(b: &mut Builder, name: &str, args: &[Value], accuracy: Accuracy) -> Option<Value> {
    if accuracy == Accuracy::Full || b.ty(args[0]).scalar() != Scalar::F32 {
        return None;
    }
    let op = match name {
        "sin" => MathOp::Sin,
        "cos" => MathOp::Cos,
        "tan" => MathOp::Tan,
        "asin" => MathOp::Asin,
        "acos" => MathOp::Acos,
        "atan" => MathOp::Atan,
        "cosh" => MathOp::Cosh,
        "asinh" => MathOp::Asinh,
        "acosh" => MathOp::Acosh,
        // Vulkan allows 3 + |2x| ULP, and OpenCL only the whole part of that.
        "exp" | "exp2" if accuracy == Accuracy::Relaxed => {
            let exponent = if name == "exp" { b.scale(args[0], LOG2_E) } else { args[0] };
            return in_library(b, "relaxed_exp2", &[exponent]);
        }
        "exp" => MathOp::Exp,
        "exp2" => MathOp::Exp2,
        "log" => MathOp::Log,
        "log2" => MathOp::Log2,
        "powr" => MathOp::Pow,
        "pow" => return in_library(b, "native_pow", args),
        "pown" => return in_library(b, "native_pown", args),
        "rootn" => return in_library(b, "native_rootn", args),
        "exp10" => {
            let exponent = b.scale(args[0], LOG2_10);
            return Some(b.math(MathOp::Exp2, &[exponent]));
        }
        "log10" => {
            let binary = b.math(MathOp::Log2, args);
            return Some(b.scale(binary, LOG10_2));
        }
        // Near zero, Vulkan promises less of these than even the relaxed bounds ask.
        _ if accuracy > Accuracy::Native => return None,
        "atan2" => MathOp::Atan2,
        "sinh" => MathOp::Sinh,
        "tanh" => MathOp::Tanh,
        "atanh" => MathOp::Atanh,
        _ => return None,
    };
    Some(b.math(op, args))
}

fn in_library(b: &mut Builder, name: &str, args: &[Value]) -> Option<Value> {
    Some(match name {
        "sin" => library_pair(b, "sin_and_cos", args)[0],
        "cos" => library_pair(b, "sin_and_cos", args)[1],
        "remainder" => library_pair(b, "remainder_and_quotient", args)[0],
        "ilogb" => library(b, name, args, Scalar::I32),
        _ if library::defines(name) => library(b, name, args, b.ty(args[0]).scalar()),
        _ => return None,
    })
}

/// Calls a function of the library for each lane. The first argument sets the precision.
pub(super) fn library(b: &mut Builder, name: &str, args: &[Value], result: Scalar) -> Value {
    let callee = library::symbol(name, Precision::of(b.ty(args[0]).scalar()));
    b.map_lanes(args, |b, scalars| b.call(&callee, Type::Num(result, 1), scalars))
}

/// As [`library`], for a function that gives two numbers of its argument's type.
fn library_pair(b: &mut Builder, name: &str, args: &[Value]) -> [Value; 2] {
    let element = b.ty(args[0]).scalar();
    let callee = library::symbol(name, Precision::of(element));
    let mut seconds = Values::new();
    let firsts = b.map_lanes(args, |b, scalars| {
        let pair = b.call(&callee, Type::Num(element, 2), scalars);
        seconds.push(b.extract(pair, 1));
        b.extract(pair, 0)
    });
    [firsts, b.vector(&seconds)]
}

//! NaN, infinity and the sign of zero survive a driver that may assume that there are none.
//!
//! These tests launch modules as a host does, without the float controls that `querk run` adds.

use fastrand::Rng;
use querk_db::Stage;
use querk_run::{Arg, Module, NdRange};
use querk_testkit::vulkan_device;

use super::{DOUBLE, FLOAT, HALF, Scalar};
use crate::support::{compile, dump};

const OPERANDS: [f64; 8] = [0.0, -0.0, 1.0, -1.0, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// Each of these hides from querk what a driver sees once it has inlined and unrolled.
const HELPERS: &str = "
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define OPAQUE __attribute__((noinline)) T
    constant S table[] = {1, 0, 2};
    OPAQUE same(T a) { return a; }
    OPAQUE minus(T a, T b) { return a - b; }
    OPAQUE times(T a, T b) { return a * b; }
    OPAQUE from_table(int i) { return (T)table[i]; }
    OPAQUE from_int(int i) { return (T)(S)i; }
    OPAQUE summed(T a, int n) { T sum = 0; for (int i = 0; i < n; i++) sum += a; return sum; }
    OPAQUE counted_down(T a, int n) { for (int i = 0; i < n; i++) a -= (T)1; return a; }
    OPAQUE cleared(T a, int i) { T row[4] = {0}; row[i + 1] = a; return row[i]; }
    OPAQUE stored(T a, int i) { T row[4]; row[i & 3] = a; return row[i]; }";

/// An expression's text, and its value for each row of operands.
#[derive(Clone)]
struct Expression {
    text: String,
    values: Vec<f64>,
}

struct Generator {
    random: Rng,
    ty: Scalar,
    rows: Vec<[f64; 2]>,
}

impl Generator {
    fn leaf(&mut self) -> Expression {
        let constants = [
            ("(T)0", 0.0),
            ("(T)(S)-0.0f", -0.0),
            ("(T)1", 1.0),
            ("(T)-1", -1.0),
            ("(T)(S)INFINITY", f64::INFINITY),
            ("from_table(1)", 0.0),
            ("from_int(0)", 0.0),
            ("counted_down((T)2, 2)", 0.0),
            ("cleared(x, 1)", 0.0),
        ];
        let (text, values) = match self.random.usize(..2 * constants.len()) {
            at if let Some(&(text, value)) = constants.get(at) => {
                (text, vec![value; self.rows.len()])
            }
            at if at % 3 == 0 => ("y", self.rows.iter().map(|row| row[1]).collect()),
            _ => ("x", self.rows.iter().map(|row| row[0]).collect()),
        };
        Expression { text: text.to_owned(), values }
    }

    fn expression(&mut self, depth: u32) -> Expression {
        type Form = (&'static str, fn(f64, f64) -> f64);
        let forms: [Form; _] = [
            ("(A + B)", |a, b| a + b),
            ("(A - B)", |a, b| a - b),
            ("(A * B)", |a, b| a * b),
            ("(A / B)", |a, b| a / b),
            ("(A + -B)", |a, b| a + -b),
            ("(-(A + B))", |a, b| -(a + b)),
            ("(A - (A + B))", |a, b| a - (a + b)),
            ("(A - floor(B))", |a, b| a - b.floor()),
            ("mad(A, B, (T)0)", |a, b| a * b + 0.0),
            ("(A - B * B)", |a, b| a - b * b),
            ("(A * B - (A + B))", |a, b| a * b - (a + b)),
            ("(A - (A + B) * (T)2)", |a, b| a - (a + b) * 2.0),
            ("(A - A * (A < B ? (T)1 : (T)2))", |a, b| a - a * if a < b { 1.0 } else { 2.0 }),
            ("(A - B < (T)0 ? (T)2 : (T)1)", |a, b| if a - b < 0.0 { 2.0 } else { 1.0 }),
            ("((T)0 < fabs(A) + (T)1 ? (T)2 : B)", |a, b| if a.is_nan() { b } else { 2.0 }),
            ("(A < (T)0 ? (T)0 : A)", |a, _| if a < 0.0 { 0.0 } else { a }),
            ("(A < (T)1 ? A : (T)1)", |a, _| if a < 1.0 { a } else { 1.0 }),
            ("fmax(fabs(A), (T)-1)", |a, _| a.abs().max(-1.0)),
            ("fmin(-fabs(A), (T)2)", |a, _| (-a.abs()).min(2.0)),
            ("(A < B ? (T)1 : (T)(S)-0.0f)", |a, b| if a < b { 1.0 } else { -0.0 }),
            ("(A < B ? (T)0 : (T)-1)", |a, b| if a < b { 0.0 } else { -1.0 }),
            ("minus(A, B)", |a, b| a - b),
            ("times(A, B)", |a, b| a * b),
            ("(A - same(B))", |a, b| a - b),
            ("(A - stored(B, 2))", |a, b| a - b),
            ("summed(A, 1)", |a, _| 0.0 + a),
            ("(fabs(A) + B)", |a, b| a.abs() + b),
            ("(A < B ? A : B)", |a, b| if a < b { a } else { b }),
            ("(A >= B ? A : B)", |a, b| if a >= b { a } else { b }),
            ("(A - B >= (T)0 ? (T)2 : (T)1)", |a, b| if a - b >= 0.0 { 2.0 } else { 1.0 }),
            ("(A - B == (T)0 ? (T)2 : (T)1)", |a, b| if a - b == 0.0 { 2.0 } else { 1.0 }),
            ("(A * (A < B ? (T)1 : (T)0))", |a, b| a * f64::from(a < b)),
            ("(isnan(A) ? B : (T)2)", |a, b| if a.is_nan() { b } else { 2.0 }),
            ("(isinf(A) ? B : (T)2)", |a, b| if a.is_infinite() { b } else { 2.0 }),
            ("(fmax(fmin(A, (T)1), (T)0) + (T)1)", |a, _| {
                if a.is_nan() { 2.0 } else { a.clamp(0.0, 1.0) + 1.0 }
            }),
        ];
        if depth == 0 {
            return self.leaf();
        }
        let (form, apply) = forms[self.random.usize(..forms.len())];
        let a = self.expression(depth - 1);
        let b = if self.random.u8(..4) == 0 { a.clone() } else { self.expression(depth - 1) };
        let rounded = |(&a, &b)| self.ty.float(self.ty.float_bits(apply(a, b)));
        let part = |letter| match letter {
            'A' => a.text.clone(),
            'B' => b.text.clone(),
            other => other.to_string(),
        };
        let values = a.values.iter().zip(&b.values).map(rounded).collect();
        Expression { text: form.chars().map(part).collect(), values }
    }
}

/// With two `lanes`, the second holds the result.
fn check_generated(ty: Scalar, lanes: u8, flags: &[&str], seed: u64) {
    let rows = OPERANDS.iter().flat_map(|&x| OPERANDS.map(|y| [x, y])).collect();
    let mut generator = Generator { random: Rng::with_seed(seed), ty, rows };
    let expressions: Vec<_> = (0..90).map(|at| generator.expression(1 + at % 3 / 2)).collect();
    let (name, unsigned, count) = (ty.name, ty.unsigned_name(), expressions.len());
    let (vector, lane) = if lanes == 1 { ("", "") } else { ("2", ".y") };
    // A float that goes straight to memory needs fewer guards than one that becomes an integer.
    let store = |(at, Expression { text, .. }): (usize, &Expression)| match at % 2 {
        0 => format!("*out++ = as_{unsigned}(({text}){lane});\n"),
        _ => format!("*(global S *)out++ = ({text}){lane};\n"),
    };
    let source = format!(
        "#define S {name}\n#define T {name}{vector}\n{HELPERS}
        kernel void k(global ulong *out, global const ulong *restrict in) {{
            in += 2 * get_global_id(0);
            out += {count} * get_global_id(0);
            T x = as_{name}(({unsigned})in[0]), y = as_{name}(({unsigned})in[1]);
            {}
        }}",
        expressions.iter().enumerate().map(store).collect::<String>()
    );
    let rows = &generator.rows;
    let input = rows.as_flattened().iter().flat_map(|&it| ty.float_bits(it).to_le_bytes());
    let mut args = [Arg::Buffer(vec![0; 8 * count * rows.len()]), Arg::Buffer(input.collect())];
    let range = NdRange { global_size: vec![rows.len() as u32], ..NdRange::default() };
    let words = compile(&source, flags);
    vulkan_device().unwrap().launch(&Module::new(&words).unwrap(), "k", &range, &mut args).unwrap();

    let results = args[0].memory().unwrap().as_chunks().0;
    let mut report = String::new();
    for (column, Expression { text, values }) in expressions.iter().enumerate() {
        let actual = |row: usize| ty.float(u64::from_le_bytes(results[row * count + column]));
        // The text of a NaN has neither its sign nor its payload.
        if let Some(row) =
            (0..rows.len()).find(|&row| actual(row).to_string() != values[row].to_string())
        {
            report +=
                &format!("{text} at {:?} is {}, not {}\n", rows[row], actual(row), values[row]);
        }
    }
    assert!(report.is_empty(), "{name}{vector}, {flags:?}, seed {seed}:\n{report}");
}

#[test]
fn generated_expressions_follow_ieee() {
    for (seed, ty) in (0..).zip([HALF, FLOAT, DOUBLE]) {
        check_generated(ty, 1, &[], seed);
        check_generated(ty, 2, &[], 10 + seed);
    }
    check_generated(FLOAT, 1, &["-O0"], 20);
}

#[test]
fn nothing_is_hidden_where_the_flags_or_the_device_see_to_it() {
    let source = "kernel void k(global float *p) { *p *= 0; }";
    let hides = |flags| dump(source, flags, Stage::Assembly).contains("NumWorkgroups");
    assert!(hides(&[]) && hides(&["-cl-mad-enable"]) && hides(&["-cl-finite-math-only"]));
    assert!(!hides(&["-cl-fast-relaxed-math"]) && !hides(&["-signed-zero-inf-nan-preserve=32"]));
}

/// Mesa 26 folds these, and Debian 12's Mesa does not, so the test reads the module.
#[test]
fn a_difference_that_meets_zero_and_a_division_are_guarded() {
    let assembly = |value: &str, flags: &[&str]| {
        let source = format!("kernel void k(global int *p, float x, float y) {{ *p = {value}; }}");
        let flags = [flags, &["--use-native-builtins=divide"]].concat();
        dump(&source, &flags, Stage::Assembly)
    };
    let guards = |value: &str, flags: &[&str]| assembly(value, flags).matches(" UMin ").count();
    assert_eq!(["x - y == 0", "x - y < 0", "x * y == 0"].map(|it| guards(it, &[])), [1, 0, 0]);
    let preserve = "-signed-zero-inf-nan-preserve=32,64";
    assert_eq!(guards("x / 0.0f", &[preserve]), 1);
    // Each operand is hidden: it becomes a float only after it has passed through integers.
    assert_eq!(assembly("x / 0.0f", &[preserve]).matches("OpBitcast ").count(), 2);
}

#[test]
fn ordinary_arithmetic_is_left_alone() {
    let source = "kernel void k(global float *restrict y, global const float *x, float a) {
        size_t i = get_global_id(0);
        y[i] = a * (x[i + 1] - x[i]) + 2;
    }";
    assert!(!dump(source, &[], Stage::Assembly).contains("NumWorkgroups"));
}

/// A driver may flush a subnormal result to zero, but not give another subnormal number.
#[test]
fn rounding_up_to_a_float_near_zero_is_right_or_flushed() {
    let source =
        "kernel void k(global uint *out, double x) { *out = as_uint(convert_float_rtp(x)); }";
    let words = crate::support::compile(source, &[]);
    let bits = |x: &str| crate::support::launch(&words, &[1], &["buffer:uint:7", x]);
    assert_eq!(bits("double:1e-50"), "out: 1");
    assert!(["out: 71363", "out: 0"].contains(&bits("double:1e-40").as_str()));
    assert_eq!(bits("double:1.17549422e-38"), "out: 8388608");
}

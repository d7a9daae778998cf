//! Runs the built-in functions on lavapipe, and compares them with references in Rust.

mod atomics;
mod clang;
mod conversions;
mod dot_products;
mod floats;
mod groups;
mod integers;
mod maths;
mod memory;
mod printing;
mod specials;
mod subnormals;
mod vectors;
mod widths;

use querk_run::{Arg, Module, NdRange};
use querk_testkit::vulkan_device;

use crate::support::compile;

/// A scalar type of OpenCL C. The tests hold its values as bits, zero-extended.
#[derive(Clone, Copy, PartialEq)]
struct Scalar {
    name: &'static str,
    bits: u32,
}

const HALF: Scalar = Scalar { name: "half", bits: 16 };
const FLOAT: Scalar = Scalar { name: "float", bits: 32 };
const DOUBLE: Scalar = Scalar { name: "double", bits: 64 };
const INTEGERS: [Scalar; 8] = [
    Scalar { name: "char", bits: 8 },
    Scalar { name: "uchar", bits: 8 },
    Scalar { name: "short", bits: 16 },
    Scalar { name: "ushort", bits: 16 },
    Scalar { name: "int", bits: 32 },
    Scalar { name: "uint", bits: 32 },
    Scalar { name: "long", bits: 64 },
    Scalar { name: "ulong", bits: 64 },
];

impl Scalar {
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    fn unsigned_name(self) -> &'static str {
        ["uchar", "ushort", "uint", "ulong"][self.bits.ilog2() as usize - 3]
    }

    fn range(self) -> (i128, i128) {
        let least = if self.name.starts_with('u') { 0 } else { -(1 << (self.bits - 1)) };
        (least, least + i128::from(self.mask()))
    }

    fn integer(self, bits: u64) -> i128 {
        let value = i128::from(bits);
        if value > self.range().1 { value - (1 << self.bits) } else { value }
    }

    fn saturate(self, value: i128) -> i128 {
        value.clamp(self.range().0, self.range().1)
    }

    fn format(self) -> querk_ir::Scalar {
        use querk_ir::Scalar::{F16, F32, F64};
        [F16, F32, F64][self.bits.ilog2() as usize - 4]
    }

    fn float(self, bits: u64) -> f64 {
        self.format().float_value(bits)
    }

    fn float_bits(self, value: f64) -> u64 {
        self.format().float_bits(value)
    }

    /// Values at the edges of the type and of narrower ones, and some in between.
    fn integer_samples(self) -> Vec<u64> {
        let mut random = fastrand::Rng::with_seed(1);
        let edges =
            [0, 7, 8, 15, 16, 24, 31, 32, 53, 63].into_iter().filter(|&bit| bit < self.bits);
        let edges = edges.flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        let others = (0..8).map(|_| random.u64(..) >> random.u32(64 - self.bits..64));
        edges.chain(others).flat_map(|bits: u64| [bits, !bits].map(|it| it & self.mask())).collect()
    }
}

/// For each row of operands `x`, `y` and `z` of type `ty`, the bits of each expression.
///
/// The expressions may also use the types `T` to `T4`, and `BITS` to cast a `T`.
fn evaluate(ty: Scalar, expressions: &[String], rows: &[[u64; 3]]) -> Vec<Vec<u64>> {
    let (name, unsigned, count) = (ty.name, ty.unsigned_name(), expressions.len());
    let stores: String = expressions.iter().map(|it| format!("*out++ = {it};\n")).collect();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define T {name}
        #define T2 {name}2
        #define T3 {name}3
        #define T4 {name}4
        #define BITS as_{unsigned}
        #define OPERAND(i) as_{name}(({unsigned})in[3 * get_global_id(0) + i])
        kernel void k(global ulong *out, global const ulong *in) {{
            T x = OPERAND(0), y = OPERAND(1), z = OPERAND(2);
            out += {count} * get_global_id(0);
            {stores}
        }}"
    );
    let words = rows.as_flattened().iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]);
    let mut args = [
        Arg::buffer_of_words(&vec![0; 2 * count * rows.len()]),
        Arg::buffer_of_words(&words.collect::<Vec<_>>()),
    ];
    let range =
        NdRange { global_size: vec![rows.len() as u32], local_size: vec![1], ..NdRange::default() };
    let code = compile(&source, &["-cl-std=CL2.0", "-cl-arm-integer-dot-product"]);
    let module = Module::new(&code).unwrap();
    vulkan_device().unwrap().launch(&module, "k", &range, &mut args).unwrap();
    let results = args[0].memory().unwrap().as_chunks().0.chunks(count);
    results.map(|row| row.iter().copied().map(u64::from_le_bytes).collect()).collect()
}

/// An expression, and a judge of its result that explains any fault.
struct Check {
    expression: String,
    judge: Box<dyn Fn([u64; 3], u64) -> Result<(), String>>,
}

impl Check {
    /// `expected` gives the bits of a `result`, or none where anything will do.
    fn exact(
        expression: String,
        result: Scalar,
        expected: impl Fn([u64; 3]) -> Option<u64> + 'static,
    ) -> Check {
        let judge = move |row, actual| match expected(row).map(|bits| bits & result.mask()) {
            Some(bits) if bits != actual => Err(format!("{row:x?} gives {actual:x}, not {bits:x}")),
            _ => Ok(()),
        };
        let expression = format!("as_{}({expression})", result.unsigned_name());
        Check { expression, judge: Box::new(judge) }
    }
}

/// Reports the first few faults of every check that has any.
fn run_checks(ty: Scalar, checks: &[Check], rows: &[[u64; 3]]) {
    let expressions: Vec<_> = checks.iter().map(|check| check.expression.clone()).collect();
    let results = evaluate(ty, &expressions, rows);
    let mut report = String::new();
    for (column, Check { expression, judge }) in checks.iter().enumerate() {
        let faults =
            rows.iter().zip(&results).filter_map(|(&row, all)| judge(row, all[column]).err());
        for fault in faults.take(4) {
            report += &format!("{} {expression}: {fault}\n", ty.name);
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

/// Every pair of samples, with a third operand that varies.
fn pairs(samples: &[u64]) -> Vec<[u64; 3]> {
    let mut random = fastrand::Rng::with_seed(2);
    let pairs = samples.iter().flat_map(|&x| samples.iter().map(move |&y| (x, y)));
    pairs.map(|(x, y)| [x, y, samples[random.usize(..samples.len())]]).collect()
}

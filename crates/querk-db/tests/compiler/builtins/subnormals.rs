//! Subnormal doubles survive on a device that flushes them.
//!
//! Debian 12's lavapipe does not flush, but it takes the same paths through the code. Only a later
//! one, such as Mesa 26's, shows an operation that has been missed.

use fastrand::Rng;
use querk_db::Stage;
use querk_run::{Arg, Module, NdRange};
use querk_testkit::{Format, vulkan_device};

use super::maths::sweep;
use crate::support::{compile, dump};

const EMULATE: &str = "-emulate-fp64-denorms";
const ITEMS: usize = 256;

/// Launches `k` in groups of eight with one buffer, and gives what it leaves there.
fn run(source: &str, numbers: &[f64]) -> Vec<f64> {
    let words = compile(source, &[EMULATE, "-cl-std=CL2.0", "-ffp-contract=off"]);
    let mut args = [Arg::Buffer(numbers.iter().flat_map(|it| it.to_le_bytes()).collect())];
    let range =
        NdRange { global_size: vec![ITEMS as u32], local_size: vec![8], ..NdRange::default() };
    vulkan_device().unwrap().launch(&Module::new(&words).unwrap(), "k", &range, &mut args).unwrap();
    args[0].memory().unwrap().as_chunks().0.iter().copied().map(f64::from_le_bytes).collect()
}

/// A zero, a subnormal number, one that is tiny, one whose square is tiny, or an ordinary number.
/// Few digits give more ties.
fn operand(random: &mut Rng) -> f64 {
    let exponents = [0..1, 0..60, 480..520, 1000..1030][random.usize(..4)].clone();
    let exponent = random.u64(exponents);
    let digits = [0, 1, random.u64(..1 << 52), random.u64(..8) << 49 | 1][random.usize(..4)];
    f64::from_bits(random.u64(..2) << 63 | exponent << 52 | digits)
}

/// Each variable is made from earlier ones, and the last few are stored.
#[test]
fn generated_arithmetic_gives_the_bits_of_ieee() {
    type Form = (&'static str, fn(f64, f64) -> f64);
    let arithmetic: [Form; _] = [
        ("A + B", |a, b| a + b),
        ("A - B", |a, b| a - b),
        ("A * B", |a, b| a * b),
        ("-A * 0.75", |a, _| -a * 0.75),
        ("A / 4", |a, _| a / 4.0),
        ("dot((double2)(A, B), (double2)(B, 0.5))", |a, b| a * b + b * 0.5),
        ("((double2)(A, B) * (double2)(B, 3)).y", |_, b| b * 3.0),
    ];
    let others: [Form; _] = [
        ("A < B ? A : B", |a, b| if a < b { a } else { b }),
        ("A < 1 ? A : 1", |a, _| if a < 1.0 { a } else { 1.0 }),
        ("A != 0 ? A : B", |a, b| if a != 0.0 { a } else { b }),
        ("fmax(fabs(A), fabs(B))", |a, b| a.abs().max(b.abs())),
        ("floor(A)", |a, _| a.floor()),
    ];
    const WIDTH: usize = 8;
    // The longest has no comparison, so it is cut into runs only by its length.
    for (seed, length, forms) in [
        (0, 8, &arithmetic[..]),
        (1, 90, &arithmetic),
        (2, 30, &[&arithmetic[..], &others].concat()),
    ] {
        let mut random = Rng::with_seed(seed);
        let inputs: Vec<f64> = (0..WIDTH * ITEMS).map(|_| operand(&mut random)).collect();
        let mut variables: Vec<Vec<f64>> = inputs.chunks(WIDTH).map(Vec::from).collect();
        let mut body: String = (0..WIDTH).map(|at| format!("double v{at} = p[{at}];\n")).collect();
        for at in WIDTH..WIDTH + length {
            let (form, apply) = forms[random.usize(..forms.len())];
            let (a, b) = (at - WIDTH, random.usize(..at));
            let text = form.replace('A', &format!("v{a}")).replace('B', &format!("v{b}"));
            body += &format!("double v{at} = {text};\n");
            variables.iter_mut().for_each(|row| row.push(apply(row[a], row[b])));
        }
        body.extend((0..WIDTH).map(|at| format!("p[{at}] = v{};\n", length + at)));
        let source = format!(
            "kernel void k(global double *p) {{ p += {WIDTH} * get_global_id(0);\n{body}}}"
        );
        let expected: Vec<f64> = variables.iter().flat_map(|row| &row[length..]).copied().collect();
        assert!(expected.iter().any(|it| it.is_subnormal()), "seed {seed}");
        // The text of a NaN has neither its sign nor its payload.
        for (at, (actual, expected)) in run(&source, &inputs).iter().zip(expected).enumerate() {
            assert_eq!(format!("{actual:e}"), format!("{expected:e}"), "result {at} of\n{source}");
        }
    }
}

#[test]
fn a_sub_group_combines_subnormal_numbers() {
    let source = "kernel void k(global double *p) {
        p += 4 * get_global_id(0);
        double x = p[0];
        p[1] = sub_group_reduce_max(x);
        p[2] = sub_group_scan_exclusive_add(x);
        if (get_sub_group_local_id() % 2)
            p[3] = sub_group_non_uniform_reduce_add(x);
        p[0] = get_sub_group_size();
    }";
    let least = |count: usize| f64::from_bits(count as u64);
    let inputs: Vec<f64> = (0..ITEMS).flat_map(|id| [least(id), 0.0, 0.0, 0.0]).collect();
    for (id, &[size, actual @ ..]) in run(source, &inputs).as_chunks::<4>().0.iter().enumerate() {
        let first = id - id % size as usize;
        let lanes = first..first + size as usize;
        let odd_sum = lanes.clone().filter(|lane| lane % 2 == 1).sum::<usize>() * (id % 2);
        assert_eq!(actual, [lanes.end - 1, (first..id).sum(), odd_sum].map(least), "{id}");
    }
}

#[test]
fn the_maths_functions_meet_their_bounds() {
    sweep(Format::Double, 200, 2, &[EMULATE]);
}

#[test]
fn nothing_is_added_where_no_subnormal_double_can_arise_or_the_flags_allow_flushing() {
    let is_emulated = |ty: &str, flag: &str| {
        let source = format!("kernel void k(global {ty} *p) {{ *p = p[1] * 0.1 + p[2]; }}");
        dump(&source, &[flag, EMULATE], Stage::Assembly) != dump(&source, &[flag], Stage::Assembly)
    };
    assert!(is_emulated("double", "-O") && is_emulated("double", "-cl-mad-enable"));
    assert!(!is_emulated("float", "-O") && !is_emulated("int", "-O"));
    assert!(!is_emulated("double", "-cl-denorms-are-zero"));
    assert!(!is_emulated("double", "-cl-fast-relaxed-math"));
}

use querk_db::Stage;
use querk_interp::Dispatch;
use querk_run::Arg;
use querk_testkit::{Format, Sweep, interpret};

use crate::support::{check_run, compile, dump, launch, lower, try_compile};

/// A short run of what `cargo xtask conformance maths` does.
pub(super) fn sweep(format: Format, samples: usize, seed: u64, more_flags: &[&str]) {
    let compile = |source: &str, flags: &[&str]| try_compile(source, &[flags, more_flags].concat());
    let measurements = Sweep { format, names: &[], samples, seed }.run(compile).unwrap();
    let outside = measurements.iter().filter(|it| !it.is_within_bound());
    let report: String = outside.map(|it| format!("{it}\n")).collect();
    assert!(measurements.len() > 70 && report.is_empty(), "\n{report}");
}

#[test]
fn functions_of_half_meet_their_bounds() {
    sweep(Format::Half, 2000, 1, &[]);
}

#[test]
fn functions_of_float_meet_their_bounds() {
    sweep(Format::Float, 2000, 1, &[]);
}

#[test]
fn functions_of_double_meet_their_bounds() {
    sweep(Format::Double, 200, 1, &[]);
}

#[test]
fn results_that_people_count_on_are_exact() {
    check_run(
        "kernel void k(global float8 *out, float ten) {
            *out = (float8)(pow(ten, 3.0f), pow(ten - 1, 0.5f), pown(-ten, 5), log10(100 * ten),
                            log2(ten - 2), exp10(ten - 8), cbrt(ten + 17), tgamma(ten));
        }",
        &[1],
        &["buffer:float:zeros=8", "float:10"],
        "out: 1000 3 -100000 3 3 100 3 362880",
    );
}

/// The first few digits of each result, which must owe nothing to a function of the library.
#[track_caller]
fn check_on_driver(calls: &str, flag: &str, expected: &str) {
    let source = format!(
        "kernel void k(global int *out, float x) {{
            float t, results[] = {{ {calls} }};
            for (int i = 0; i < sizeof results / sizeof *results; i++)
                out[i] = round(100 * results[i]);
        }}"
    );
    let ir = dump(&source, &[flag], Stage::Ir);
    assert!(!ir.contains("call"), "{ir}");
    let out = format!("buffer:int:zeros={}", expected.split(' ').count());
    let actual = launch(&compile(&source, &[flag]), &[1], &[&out, "float:2"]);
    assert_eq!(actual, format!("out: {expected}"));
}

#[test]
fn native_functions_are_the_drivers() {
    let calls = "native_sin(x), native_cos(x), native_tan(x), native_exp(x), native_exp10(x), \
                 native_log(x), native_log10(x), native_powr(x, 3.0f), native_recip(x), native_sqrt(x)";
    let expected = "91 -42 -219 739 10000 69 30 800 50 141";
    check_on_driver(calls, "-cl-fp32-correctly-rounded-divide-sqrt", expected);
}

#[test]
fn half_functions_are_the_drivers_if_a_flag_vouches_for_them() {
    let calls = "half_cos(x), half_exp(x), half_log(x), half_powr(x, 3.0f)";
    for flag in ["-use-native-builtins=half_cos,half_exp,half_log,half_powr", "-cl-native-math"] {
        check_on_driver(calls, flag, "-42 739 69 800");
    }
}

#[test]
fn relaxed_functions_are_the_drivers_and_keep_their_signs() {
    let calls = "sincos(x, &t), t, exp2(x), log2(x), pow(-x, 3.0f), pow(x - 2, x - 2), \
                 pown(-x, -2), rootn(-4 * x, 3), asinh(x), acosh(x), atanpi(x), fma(x, x, x)";
    let expected = "91 -42 400 100 -800 100 25 -200 144 132 35 600";
    check_on_driver(calls, "-cl-fast-relaxed-math", expected);
}

/// Lavapipe divides exactly, so the sweep cannot tell whether querk has left that to it.
#[test]
fn the_driver_divides_and_takes_roots_only_where_vulkan_promises_enough() {
    let source = |ty: &str, expression: &str| {
        format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global {ty} *p, {ty} x, {ty} y) {{ *p = {expression}; }}"
        )
    };
    let has = |source: &str, flags: &[&str], text: &str| {
        dump(source, flags, Stage::Assembly).contains(text)
    };
    for expression in ["x / y", "x / 3", "sqrt(x)", "rsqrt(x)"] {
        let source = source("double", expression);
        assert!(has(&source, &[], "OpIMul"), "{expression}");
        assert!(has(&source, &["-cl-mad-enable"], "OpIMul"), "{expression}");
        assert!(!has(&source, &["-cl-fast-relaxed-math"], "OpIMul"), "{expression}");
        assert!(
            !has(&source, &["-use-native-builtins=divide,sqrt,rsqrt"], "OpIMul"),
            "{expression}"
        );
    }
    assert!(!has(&source("double", "x / -4"), &[], "OpIMul"));
    assert!(has(&source("float", "x / y"), &[], "OpFMul"));
    assert!(!has(&source("float", "x / 3 + native_divide(x, y)"), &[], "OpFMul"));
}

#[test]
fn named_functions_are_the_drivers() {
    let calls = "tanh(x), atanh(1 / x), sinh(x), atan2(x, -x), fma(x, x, x), floor(x)";
    let flag = "-use-native-builtins=tanh,atanh,sinh,atan2,fma,floor,";
    check_on_driver(calls, flag, "96 55 363 236 600 200");
}

#[test]
fn other_functions_stay_accurate_beside_named_ones() {
    let source = "kernel void k(global float *p) { *p = sin(*p) + exp(*p) + erf(*p); }";
    let ir = dump(source, &["-use-native-builtins=sin,erf,"], Stage::Ir);
    assert!(ir.contains("= sin ") && ir.contains("@querk.exp.") && ir.contains("@querk.erf."));
}

#[test]
fn functions_of_float_need_no_constant_data() {
    let source = "kernel void k(global float *p) { *p = sin(*p) + tan(*p) + pow(*p, *p); }";
    let ir = dump(source, &[], Stage::Ir);
    assert!(!ir.contains("constant"), "{ir}");
}

/// lavapipe's `Fma` is not fused, so the interpreter judges. Digits that are nearly all ones or all
/// zeros give the quotients and roots that are hardest to round.
#[test]
fn with_a_fused_fma_quotients_and_roots_are_still_correctly_rounded() {
    let source = "kernel void k(global ulong *words) {
        words += 4 * get_global_id(0);
        double x = as_double(words[0]), y = as_double(words[1]);
        float a = as_float((uint)words[2]), b = as_float((uint)words[3]);
        words[0] = as_ulong(__rounded_divide(x, y)), words[1] = as_ulong(__rounded_sqrt(fabs(x)));
        words[2] = as_uint(__rounded_divide(a, b)), words[3] = as_uint(__rounded_sqrt(fabs(a)));
    }";
    let mut random = fastrand::Rng::with_seed(3);
    let mut number = |bits: u32, fraction_bits: u32, exponents: std::ops::Range<u64>| {
        let all = (1 << fraction_bits) - 1;
        let digits =
            [random.u64(..=all), random.u64(..4), all - random.u64(..4)][random.usize(..3)];
        (random.u64(..2) << (bits - 1)) | (random.u64(exponents) << fraction_bits) | digits
    };
    let mut row = |at| {
        let [x, y] = [(); 2].map(|()| number(64, 52, 880..1170));
        let [a, b] = [(); 2].map(|()| number(32, 23, 70..185));
        if at % 50 == 0 { [x & 1 << 63, y, a & 1 << 31, b] } else { [x, y, a, b] }
    };
    let rows: Vec<[u64; 4]> = (0..2000).map(&mut row).collect();
    let answer = |&[x, y, a, b]: &[u64; 4]| {
        let ([x, y], [a, b]) =
            ([x, y].map(f64::from_bits), [a, b].map(|it| f32::from_bits(it as u32)));
        let [quotient, root] = [a / b, a.abs().sqrt()].map(|it| it.to_bits().into());
        [(x / y).to_bits(), x.abs().sqrt().to_bits(), quotient, root]
    };
    let expected: Vec<[u64; 4]> = rows.iter().map(answer).collect();
    let buffer = |rows: &[[u64; 4]]| {
        [Arg::Buffer(rows.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect())]
    };
    let (kernel, program) = lower(source, &["-fused-fma=32,64"]).unwrap();
    assert!(program.to_string().contains("fma"));
    let result = interpret(&kernel, &program, Dispatch::linear(2000, 50), &buffer(&rows)).unwrap();
    assert!(result.memory[0].as_ref().unwrap().defined() == buffer(&expected)[0].memory());
}

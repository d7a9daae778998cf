//! The language follows the device.

use querk_program::{Builder, Language};
use querk_target::DeviceProfile;

use crate::{
    PLAIN, TEST, assert_mentions, build, cleanly, full, interface, module, run, small, try_module,
};

// SPIR-V's capabilities.
const FLOAT16: u32 = 9;
const FLOAT64: u32 = 10;
const INT64: u32 = 11;
const INT16: u32 = 22;
const INT8: u32 = 39;

#[test]
fn a_macro_is_defined_exactly_if_the_device_lists_it() {
    let most = Language::of(&full());
    let never =
        ["cl_khr_depth_images", "cl_khr_subgroups", "__opencl_c_pipes", "VULKAN", "__clang__"];
    let names = [most.extensions(), most.features(), never.to_vec()].concat();
    for profile in [full(), small(), DeviceProfile { images: false, int16: false, ..full() }] {
        let language = Language::of(&profile);
        let listed = [language.extensions(), language.features()].concat();
        for standard in ["CL1.2", "CL2.0", "CL3.0"] {
            // A feature that an older language lacks has no macro there.
            let is_due = |name: &&&str| {
                standard == "CL3.0" || !name.starts_with("__opencl_c_") || !listed.contains(name)
            };
            let test = |name: &&str| {
                let directive = if listed.contains(name) { "ifndef" } else { "ifdef" };
                format!("#{directive} {name}\n#error {name}\n#endif\n")
            };
            let source: String = names.iter().filter(is_due).map(test).collect();
            build(profile, &source, &format!("-cl-std={standard}"));
        }
    }
    assert!(most.has("cl_khr_fp64") && most.has("__opencl_c_subgroups"));
    assert!(!Language::of(&small()).has("cl_khr_int64_base_atomics"));
}

#[test]
fn the_version_is_the_devices_and_the_language_is_the_options() {
    let source = format!(
        "{TEST} {{ out[0] = __OPENCL_VERSION__; out[1] = __OPENCL_C_VERSION__; out[2] = sizeof(size_t);
        #ifdef __EMBEDDED_PROFILE__
        out[3] = __EMBEDDED_PROFILE__;
        #endif
        }}"
    );
    assert_eq!(run(&build(full(), &source, ""), 4), [300, 120, 8, 0]);
    assert_eq!(run(&build(small(), &source, "-cl-std=CL2.0"), 4), [300, 200, 4, 1]);
    let facts =
        |profile| (Language::of(&profile).address_bits(), Language::of(&profile).is_embedded());
    assert_eq!([full(), small()].map(facts), [(64, false), (32, true)]);
}

#[test]
fn a_module_is_no_newer_than_the_device_or_than_1_5() {
    let minor =
        |profile| interface(&build(profile, "kernel void k() {}", ""), "k", PLAIN).version.minor;
    assert_eq!([small(), full()].map(minor), [3, 5]);
}

#[test]
fn only_the_kernel_that_needs_a_missing_type_is_refused() {
    let no_atomics = DeviceProfile { int64_atomics: false, ..full() };
    let cases = [
        (small(), "ulong x = (ulong)in[0] * in[1]; *out = x / in[2];", "64-bit integers"),
        (small(), "*out = sub_group_reduce_add(*in);", "sub-group reductions"),
        (no_atomics, "atom_add((global ulong *)out, 1);", "64-bit atomics"),
    ];
    for (profile, body, lacked) in cases {
        let needy = TEST.replace("test", "needy");
        let program = build(profile, &format!("{needy} {{\n{body} }}\n{TEST} {{ *out = 7; }}"), "");
        assert_mentions(
            &try_module(&program, "needy", PLAIN).unwrap_err(),
            &[lacked, "<source>:2:"],
        );
        assert_eq!(run(&program, 1), [7]);
    }
}

#[test]
fn no_wide_or_narrow_type_sneaks_into_32_bit_code() {
    let unary = "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf \
        erfc exp exp2 exp10 expm1 lgamma log log2 log10 log1p logb ilogb rint round rsqrt sin sinh \
        sinpi sqrt tan tanh tanpi tgamma half_sin half_tan native_exp convert_int_sat_rte";
    let binary = "atan2 atan2pi fdim fmod hypot maxmag nextafter pow powr remainder distance";
    let others = [
        "*f = *f * 0.1 + 1e-3 / f[1];",
        "*f = fma(*f, f[1], f[2]) + ldexp(*f, *i) + pown(*f, *i) + rootn(*f, *i);",
        "*f = convert_float_rtz(*i) + normalize(vload4(0, f)).x;",
        "*i = mul_hi(*i, i[1]) + mad_sat(*i, i[1], i[2]) + rhadd(*i, i[1]) + *i / 7 + (uint)*i % 10;",
        "*i = (*i & 0xFFFFFFFF) + get_global_id(0) * sizeof(int);",
        "*i = dot(as_char4(*i), as_char4(i[1]));",
        "((global uchar *)i)[*i] += 3;",
        "((global short *)i)[*i] += 3;",
        "*f = vload_half(*i, (global half *)i);",
        "vstore_half(*f, *i, (global half *)i);",
        "vstore_half4_rtz(vload_half4(1, (global half *)f), 0, (global half *)i);",
        "printf(\"%f %d %s %v2hlf %p %c\\n\", *f * 0.5, *i, \"a\", vload2(0, f), f, 'c');",
    ];
    let bodies = (unary.split(' ').map(|name| format!("*f = {name}(*f);")))
        .chain(binary.split(' ').map(|name| format!("*f = {name}(*f, f[1]);")))
        .chain(others.map(str::to_owned));
    let builder = Builder::new(small());
    let mut refused = String::new();
    for body in bodies {
        let source = format!("kernel void k(global float *f, global int *i) {{ {body} }}");
        let program = cleanly(builder.build(&source, "-cl-fp32-correctly-rounded-divide-sqrt"));
        match try_module(&program, "k", PLAIN) {
            Ok(words) => {
                let declared = querk_interface::Interface::read(&words).unwrap().capabilities;
                assert!(
                    [FLOAT16, FLOAT64, INT64, INT16, INT8].iter().all(|it| !declared.contains(it)),
                    "{body}"
                );
            }
            Err(log) => refused += &log,
        }
    }
    assert!(refused.is_empty(), "{refused}");
}

/// A device with all that the tests' programs need, but for narrow integers.
fn without_shorts() -> DeviceProfile {
    DeviceProfile { int16: false, addresses: false, ..full() }
}

fn assert_no_narrow_integers(words: &[u32]) {
    let declared = querk_interface::Interface::read(words).unwrap().capabilities;
    assert!(!declared.contains(&INT16) && !declared.contains(&INT8));
}

#[test]
fn narrow_integers_in_words_compute_the_same() {
    let bodies = [
        "as_uint(clz(s)) + as_uint(popcount(u)) * 3 + as_uint(abs(s)) * 5 + as_uint(abs_diff(s, t))",
        "as_uint(add_sat(s, t)) + as_uint(sub_sat(u, v)) * 3 + as_uint(mad_sat(s, t, s))",
        "as_uint(mul_hi(s, t)) + as_uint(mul_hi(u, v)) * 3 + as_uint(rotate(u, v)) + as_uint(hadd(s, t))",
        "as_uint(s / (t | (short)3)) + as_uint(u % (v | (ushort)1)) * 3 + as_uint(s >> t) + as_uint(s < t)",
        "as_uint(min(s, t)) + as_uint(max(u, v)) * 3 + as_uint(select(s, t, s)) + any(s) + upsample(u.x, v.y)",
        "as_uint(convert_short2_sat(convert_float2(s) * 1.5f)) + convert_char_sat(t.x) + as_uchar2(u.y).y",
        "as_ushort(as_uchar4(*in).yz) + (uint)(as_ulong((short4)(s, t)) >> 24) + as_short4((long)i << 30).z",
        "as_uint(vload_half(2 * i, (global const half *)in)) & 0x803fffff",
        "(vstore_half((float)s.x / 7, 1, (half *)&i), i)",
        "(shared[get_local_id(0)] = s.x, barrier(CLK_LOCAL_MEM_FENCE), shared[63 - i])",
        "(((global short *)(out + 64))[i] = t.y, ((global const short *)in)[i])",
    ];
    for body in bodies {
        let source = format!(
            "{TEST} {{
                local short shared[64];
                uint i = get_global_id(0);
                short2 s = as_short2(in[i]), t = as_short2(in[63 - i] * 77);
                ushort2 u = as_ushort2(s), v = as_ushort2(t);
                out[get_global_id(0)] = {body};
            }}"
        );
        let words =
            [full(), without_shorts()].map(|it| module(&build(it, &source, "-w"), "test", PLAIN));
        assert_no_narrow_integers(&words[1]);
        let [native, in_words] =
            words.map(|it| querk_testkit::run_test_kernel(&it, 64, 64, 96).unwrap());
        assert_eq!(in_words, native, "{body}");
    }
}

#[test]
fn generated_programs_compute_what_c_does_without_narrow_integers() {
    let builder = Builder::new(without_shorts());
    let compile = |source: &str, flags: &[&str]| {
        let levels = flags.iter().filter(|flag| flag.starts_with("-O")).copied();
        let built = builder.build(source, &levels.collect::<Vec<_>>().join(" "));
        let program = built.program.map_err(|_| built.log)?;
        try_module(&program, "test", PLAIN).inspect(|words| assert_no_narrow_integers(words))
    };
    querk_testkit::check_seeds(0..2, compile).unwrap();
}

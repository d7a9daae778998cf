//! Each kernel's module has an ABI of its own, but for the program's variables.

use querk_target::LaunchFacts;

use crate::{PLAIN, TEST, assert_mentions, build, full, interface, module, run, small};

const REGIONS: LaunchFacts = LaunchFacts { has_regions: true, ..PLAIN };

#[test]
fn a_module_has_nothing_of_the_other_kernels() {
    let source = format!(
        "constant sampler_t near = CLK_FILTER_NEAREST;
        kernel void other(image2d_t image) {{
            printf(\"%f\", read_imagef(image, near, (float2)get_num_groups(0)).x);
        }}
        {TEST} {{ *out = 1; }}"
    );
    let program = build(full(), &source, "-cl-kernel-arg-info");
    let counts = |name| {
        let it = interface(&program, name, REGIONS).reflection;
        [
            it.kernels.len(),
            it.literal_samplers.len(),
            it.printf_infos.len(),
            it.push_constants.len(),
        ]
    };
    assert_eq!(["other", "test"].map(counts), [[1, 1, 1, 1], [1, 0, 0, 0]]);
}

#[test]
fn regions_follow_the_launch_and_not_the_language() {
    let source = format!(
        "{TEST} {{
            out[get_global_id(0)] = get_global_offset(0) + get_global_size(0) * 10000
                + get_num_groups(0) * 1000 + get_group_id(0) * 100 + get_local_size(0);
        }}"
    );
    let newer = build(full(), &source, "-cl-std=CL3.0");
    assert_eq!(interface(&newer, "test", PLAIN).reflection.push_constants, []);
    let words = module(&build(full(), &source, ""), "test", REGIONS);
    let out = querk_testkit::run_test_kernel(&words, 5, 2, 5).unwrap();
    assert_eq!(out, [53002, 53002, 53102, 53102, 53201]);
}

#[test]
fn regions_leave_room_for_arguments_in_128_bytes() {
    let source = "kernel void k(global ulong *out, ulong8 v, image2d_t a, image2d_t b) {
        out[get_global_id(0)] = get_global_offset(0) + get_global_size(0) + get_num_groups(0)
            + get_group_id(0) + get_enqueued_local_size(0) + v.s7 + get_image_channel_order(a)
            + get_image_channel_data_type(a) + get_image_channel_order(b);
    }";
    let program = build(full(), source, "-cl-std=CL2.0");
    for needs_addresses in [false, true] {
        let reflection =
            interface(&program, "k", LaunchFacts { needs_addresses, ..REGIONS }).reflection;
        assert_eq!(reflection.push_constants.len(), 6);
    }
}

const VARIABLES: &str = "
    constant uint table[2] = {30, 40};
    global uint first = 10, second[3] = {20, 21, 22};
    global uint *global link = &second[1];
    constant uint *global chosen;
    kernel void choose(uint n) { chosen = table + n; }
    kernel void count(global uint *out) { static global uint calls = 5; *out = calls++ + first; }
    kernel void plain(global uint *out) { *out = table[*out]; }
";

#[test]
fn every_module_of_a_program_has_the_same_variables() {
    let source = format!(
        "{VARIABLES} {TEST} {{ *link += 1; out[0] = second[1]; out[1] = first; out[2] = table[*in & 1]; }}"
    );
    for profile in [full(), small()] {
        let program = build(profile, &source, "-cl-std=CL2.0");
        assert_eq!(program.variable_bytes(), if profile.addresses { 36 } else { 28 });
        let mut contents = Vec::new();
        for name in ["choose", "count", "plain", "test"] {
            for facts in [PLAIN, LaunchFacts { needs_addresses: profile.addresses, ..REGIONS }] {
                let data = interface(&program, name, facts).reflection.variable_data;
                contents.push(data[0].bytes.clone());
            }
        }
        contents.dedup();
        assert_eq!(contents.len(), 1);
        assert_eq!(run(&program, 3), [22, 10, 40]);
    }
}

#[test]
fn variables_may_be_larger_than_one_string_of_reflection() {
    let source = format!(
        "global uint a[16384] = {{1}}, b[16384] = {{2}}, c[16384] = {{[16383] = 3}};
        global uint *global last = &c[16383];
        {TEST} {{ out[0] = a[out[2]] + b[out[2]]; out[1] = *last; }}"
    );
    for profile in [full(), small()] {
        assert_eq!(run(&build(profile, &source, "-cl-std=CL3.0"), 3), [3, 3, 0]);
    }
    let huge = format!("global uint a[1 << 23]; {TEST} {{ *out = a[*in]; }}");
    let built = querk_program::Builder::new(full()).build(&huge, "-cl-std=CL3.0");
    assert_mentions(&built.log, &["more than 16777216 bytes"]);
}

#[test]
fn a_module_does_not_depend_on_what_the_builder_did_before() {
    let source =
        |n: u32| format!("uint f(uint x) {{ return x * {n}; }} {TEST} {{ *out = f(*in) + N; }}");
    let builder = querk_program::Builder::new(full());
    let build_nth = |n| crate::cleanly(builder.build(&source(n), &format!("-DN={}", n % 3)));
    // So many that the database is replaced on the way.
    let programs: Vec<_> = (0..70).map(build_nth).collect();
    for n in [0, 69, 1, 35] {
        let alone = build(full(), &source(n), &format!("-DN={}", n % 3));
        assert_eq!(programs[n as usize].module(0, PLAIN), alone.module(0, PLAIN));
    }
    drop(builder);
    assert_eq!(run(&programs[2], 1), [24692]);
}

#[test]
fn threads_build_and_compile_at_once() {
    let builder = querk_program::Builder::new(full());
    let shared = crate::cleanly(builder.build(&format!("{TEST} {{ *out = 99; }}"), ""));
    let expected = module(&shared, "test", PLAIN);
    std::thread::scope(|scope| {
        for n in 0..6 {
            let (builder, shared, expected) = (&builder, &shared, &expected);
            scope.spawn(move || {
                let own = crate::cleanly(builder.build(&format!("{TEST} {{ *out = {n}; }}"), ""));
                assert_eq!(&shared.module(0, PLAIN).unwrap(), expected);
                assert_eq!(run(&own, 1), [n]);
            });
        }
    });
}

#[test]
fn the_recorded_cases_give_their_answers_under_every_kind_of_launch() {
    let builder = querk_program::Builder::new(full());
    let addresses = LaunchFacts { needs_addresses: true, has_null: true, ..PLAIN };
    let cases = querk_testkit::execution_cases().unwrap();
    for (case, facts) in cases.iter().zip([PLAIN, REGIONS, addresses].into_iter().cycle()) {
        let built = builder.build(&case.source, &case.flags.join(" "));
        let program = built.program.unwrap_or_else(|_| panic!("{}: {}", case.name, built.log));
        case.check(&module(&program, "test", facts)).unwrap();
    }
}

#[test]
fn a_constant_whose_pointer_is_kept_has_one_address_in_every_module() {
    let source = |keep: &str| {
        format!(
            "constant uint other[2] = {{1, 2}}, table[2] = {{30, 40}};
            kernel void keep(global uint *out) {{ out[2] = other[out[2]]; {keep} }}
            kernel void test(global uint *out, global const uint *in) {{ *out = table[*in & 1]; }}"
        )
    };
    let program = build(full(), &source("*(constant uint *global *)out = table + 1;"), "");
    let [keep, test] = ["keep", "test"].map(|it| interface(&program, it, PLAIN).reflection);
    assert_eq!(keep.variable_data[0].bytes, test.variable_data[0].bytes);
    assert_eq!((program.variable_bytes(), run(&program, 1)), (0, vec![40]));
    let program = build(full(), &source("constant uint *p = table; *out = p[*out];"), "");
    assert_eq!(interface(&program, "keep", PLAIN).reflection.variable_data, []);
}

//! Options, logs and what a build says about its kernels.

use querk_program::{BuildFailure, Builder, ProgramKind};

use crate::{TEST, assert_mentions, build, cleanly, full, run};

#[test]
fn definitions_reach_the_source() {
    let source = format!(
        "{TEST} {{ out[0] = A; out[1] = B; out[2] = C; out[3] = sizeof(S); out[4] = F(2); out[5] = L; }}"
    );
    let options = "-D A -DB=\"2 + 3\" -D C='a' -DS=\\\"abc\\\" -D \"F(x)=(x * 4)\"\n-D \"L=7\n+ 1\" -UX -I \"\"";
    assert_eq!(run(&build(full(), &source, options), 6), [1, 5, 97, 4, 8, 7]);
}

#[test]
fn every_option_of_the_specification_and_of_vendors_is_taken() {
    let options = "-cl-single-precision-constant -cl-denorms-are-zero -cl-opt-disable \
        -cl-fp32-correctly-rounded-divide-sqrt -cl-strict-aliasing -cl-uniform-work-group-size \
        -cl-no-subgroup-ifp -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations \
        -cl-finite-math-only -cl-fast-relaxed-math -w -Werror -cl-std=CL1.1 -cl-std=CL1.2 \
        -cl-std=CL2.0 -cl-std=CL3.0 -cl-kernel-arg-info -g -O0 -O1 -O2 -O3 -cl-nv-verbose \
        -cl-nv-maxrregcount=32 -cl-intel-greater-than-4GB-buffer-required -fno-bin-llvmir -Wall";
    let builder = Builder::new(full());
    let source = format!("{TEST} {{ out[0] = 9.0f / (in[0] - 12342); }}");
    for option in options.split(' ').chain([options, "-cl-nv-arch sm_75"]) {
        assert_eq!(run(&cleanly(builder.build(&source, option)), 1), [3], "{option}");
    }
}

#[test]
fn other_options_are_refused_by_name() {
    let builder = Builder::new(full());
    let cases = [
        ("--target opencl", "--target"),
        ("-arch=spir", "-arch=spir"),
        ("-x hip", "-x"),
        ("--frontend clang", "--frontend"),
        ("--clang=cc", "--clang"),
        ("-pod-ubo", "-pod-ubo"),
        ("-fp64=0", "-fp64=0"),
        ("-spv-version=1.0", "-spv-version"),
        ("-w stray", "stray"),
        ("-cl-std=CLC++", "CLC++"),
        ("-create-library", "-create-library"),
        ("-D", "-D"),
        ("-D -w", "-w"),
        ("-DX=\"a b", "-DX=\"a b"),
    ];
    for (options, named) in cases {
        let built = builder.build("kernel void k() {}", options);
        assert_eq!(built.program.unwrap_err(), BuildFailure::Options, "{options}");
        assert_mentions(&built.log, &[named]);
    }
}

#[test]
fn a_log_locates_errors_of_the_source_and_of_the_call_graph() {
    let builder = Builder::new(full());
    let cases = [
        ("kernel void k(global int *p) {\n  *p = q;\n}", "`q`", "<source>:2:8"),
        (
            "int f(int);\nkernel void k(global int *p) { *p = f(1); }",
            "never defined",
            "<source>:2:",
        ),
        ("int f(int x) { return f(x); }\nkernel void k() { f(1); }", "recursion", "<source>:1:"),
    ];
    for (source, message, place) in cases {
        let built = builder.build(source, "");
        assert_eq!(built.program.unwrap_err(), BuildFailure::Source);
        assert_mentions(&built.log, &[message, &format!("--> {place}")]);
    }
}

#[test]
fn warnings_are_logged_hidden_or_fatal() {
    let (builder, source) = (Builder::new(full()), "#warning careful\nkernel void k() {}");
    let built = builder.build(source, "");
    assert!(built.program.is_ok());
    assert_mentions(&built.log, &["warning", "careful"]);
    cleanly(builder.build(source, "-w"));
    assert_eq!(builder.build(source, "-Werror").program.unwrap_err(), BuildFailure::Source);
}

#[test]
fn a_program_may_have_no_kernel() {
    let program = build(full(), "", "");
    assert_eq!((program.kind(), program.kernels().len()), (ProgramKind::Executable, 0));
    assert_mentions(&program.module(0, crate::PLAIN).unwrap_err(), &["no kernel 0"]);
}

#[test]
fn kernels_are_described_in_source_order() {
    let source = "
        kernel void second(global const float4 *restrict a, read_only image2d_t b, local int *c) {
            local float tile[64];
            int own[10];
            for (int i = 0; i < 10; i++) own[i] = c[i];
            tile[own[*c]] = a->x;
        }
        kernel void first() {}";
    let program = build(full(), source, "");
    let [second, first] = program.kernels() else { panic!("{program:?}") };
    assert_eq!(
        [&second.signature.name, &first.signature.name].map(|it| it.as_str()),
        ["second", "first"]
    );
    let declarations = second.declarations.iter().map(|it| {
        (it.type_name.as_str(), it.address_qualifier, it.access_qualifier, it.type_qualifier)
    });
    assert_eq!(
        declarations.collect::<Vec<_>>(),
        [
            ("float4*", 0x119B, 0x11A3, 3),
            ("image2d_t", 0x119B, 0x11A0, 0),
            ("int*", 0x119C, 0x11A3, 0)
        ]
    );
    assert_eq!((second.local_bytes, first.local_bytes, first.private_bytes), (256, 0, 0));
    assert!((40..100).contains(&second.private_bytes), "{}", second.private_bytes);
}

#[test]
fn groups_may_differ_only_in_the_newer_languages() {
    let allows = |options| {
        build(full(), "kernel void k() {}", options).kernels()[0].allows_non_uniform_groups
    };
    let options =
        ["", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CL3.0 -cl-uniform-work-group-size"];
    assert_eq!(options.map(allows), [false, true, true, false]);
}

#[test]
fn deep_nesting_needs_nothing_of_the_callers_stack() {
    let source = format!("{TEST} {{ *out = {}1{}; }}", "(1 + ".repeat(200), ")".repeat(200));
    let work = move || {
        let program = build(full(), &source, "");
        program.module(0, crate::PLAIN).unwrap()
    };
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap();
    assert_eq!(querk_testkit::run_test_kernel(&thread.join().unwrap(), 1, 1, 1).unwrap(), [201]);
}

//! A kernel gets descriptors, unless only addresses make it behave as the language says.

use querk_interface::reflection::ArgumentKind;
use querk_program::Program;
use querk_target::{DeviceProfile, LaunchFacts};

use crate::{PLAIN, TEST, assert_mentions, build, full, interface, module, run, small, try_module};

fn is_physical(program: &Program, facts: LaunchFacts) -> bool {
    let arguments = &interface(program, "test", facts).reflection.kernels[0].arguments;
    arguments.iter().any(|it| matches!(it.kind, ArgumentKind::Pointer(_)))
}

#[test]
fn descriptors_serve_unless_the_launch_needs_addresses() {
    let source = format!("{TEST} {{ if (in) *out = *in; }}");
    let program = build(full(), &source, "");
    for needs_addresses in [false, true] {
        for has_null in [false, true] {
            let facts = LaunchFacts { needs_addresses, has_null, ..PLAIN };
            assert_eq!(is_physical(&program, facts), needs_addresses);
            let out = querk_testkit::run_test_kernel(&module(&program, "test", facts), 1, 1, 1);
            assert_eq!(out.unwrap(), [12345]);
        }
    }
    let facts = LaunchFacts { needs_addresses: true, ..PLAIN };
    let log = try_module(&build(small(), &source, ""), "test", facts).unwrap_err();
    assert_mentions(&log, &["addresses", "<source>:1:"]);
}

#[test]
fn a_null_argument_makes_every_address_doubtful() {
    let program = build(full(), &format!("{TEST} {{ if (out[1]) *out = *in; }}"), "");
    let size = |has_null| {
        module(&program, "test", LaunchFacts { needs_addresses: true, has_null, ..PLAIN }).len()
    };
    assert!(size(true) > size(false));
}

#[test]
fn a_kernel_that_needs_addresses_gets_them_or_an_error() {
    let bodies = [
        "*out = **(global uint *global *)in;",
        "*out = out == in;",
        "*(global size_t *)out = (size_t)in;",
        "*(global const uint *global *)out = in + 1;",
        "kept = in;",
        "struct Big b = {in}; b.n[*in] = 1; *(global struct Big *)out = b;",
    ];
    for body in bodies {
        let source = format!(
            "global const uint *global kept; struct Big {{ global const uint *p; int n[99]; }};
            {TEST} {{\n{body} }}"
        );
        assert!(is_physical(&build(full(), &source, "-cl-std=CL2.0"), PLAIN), "{body}");
        let log = try_module(&build(small(), &source, "-cl-std=CL2.0"), "test", PLAIN).unwrap_err();
        assert_mentions(&log, &["host-pointer", "have no addresses", "<source>:3:"]);
    }
}

#[test]
fn an_address_that_only_decides_a_result_is_real_too() {
    let source = format!("{TEST} {{ *out = (size_t)in == *(global size_t *)out; }}");
    assert!(is_physical(&build(full(), &source, ""), PLAIN));
}

#[test]
fn a_pointer_that_another_kernel_kept_is_followed_as_an_address() {
    let source = format!(
        "global uint *global kept; kernel void keep(global uint *p) {{ kept = p; }}
        {TEST} {{ *kept = 1; }}"
    );
    assert!(is_physical(&build(full(), &source, "-cl-std=CL2.0"), PLAIN));
}

#[test]
fn pointers_that_stay_within_the_launch_need_no_addresses() {
    let source = format!(
        "{TEST} {{
            struct {{ global const uint *p[2]; uint n[4]; }} own = {{ {{in, in + 1}}, {{5, 6, 7, 8}} }};
            out[0] = *own.p[out[3]];
            out[1] = own.n[out[3] + 1];
        }}"
    );
    let aligned = format!("{TEST} {{ *out = (size_t)(in + 1) & 15; }}");
    for profile in [small(), full()] {
        assert_eq!(run(&build(profile, &source, ""), 4), [12345, 6, 0, 0]);
        assert_eq!(run(&build(profile, &aligned, ""), 1), [4]);
    }
}

#[test]
fn more_buffers_than_descriptors_take_addresses() {
    let source = format!("{TEST} {{ *out = *in; printf(\"a\"); }}");
    let with_room = |max_storage_buffers, profile| {
        build(DeviceProfile { max_storage_buffers, ..profile }, &source, "")
    };
    assert!(!is_physical(&with_room(3, full()), PLAIN));
    assert!(is_physical(&with_room(2, full()), PLAIN));
    let log = try_module(&with_room(2, small()), "test", PLAIN).unwrap_err();
    assert_mentions(&log, &["more than 2 buffers", "<source>:1:"]);
}

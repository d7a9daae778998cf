//! What the back end refuses. The front end's errors are tested in its own crates.

use expect_test::{Expect, expect};

use crate::support::{MODES, compile, try_compile};

fn check(source: &str, flags: &[&str], expect: Expect) {
    expect.assert_eq(&try_compile(source, flags).unwrap_err());
}

#[test]
fn recursion_is_reported_once_with_its_cycle() {
    check(
        "int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
int odd(int n) { return n != 0 && even(n - 1); }
kernel void a(global int *p) { *p = even(*p); }
kernel void b(global int *p) { *p = even(*p + 1); }",
        &[],
        expect![],
    );
}

#[test]
fn an_undefined_function_is_reported_where_its_macro_is_used() {
    check(
        "int missing(int n);
#define STEP(x) missing(x)
kernel void k(global int *p) { *p = STEP(*p); }",
        &[],
        expect![],
    );
}

#[test]
fn what_no_kernel_reaches_may_be_undefined_or_recursive() {
    let source = "int missing(void); int forever(int n) { return forever(n) + missing(); } kernel void k() {}";
    compile(source, &[]);
}

#[test]
fn an_undefined_variable() {
    check(
        "extern constant int table[4];\nkernel void k(global int *p) { *p = table[*p]; }",
        &[],
        expect![],
    );
}

#[test]
fn a_pointer_from_the_host_needs_physical_addressing() {
    let source = "typedef struct { global int *data; } Handle;
int first(global int *p) { return *p; }
kernel void k(global int *out, global const Handle *handle) {
    out[0] = first(handle->data) + (size_t)out % 2;
}";
    check(source, &[], expect![]);
    compile(source, MODES[2]);
}

#[test]
fn so_does_an_address_passed_as_an_integer() {
    let source = "kernel void k(ulong address) { *(global int *)(address + 4) = 1; }";
    check(source, &["-arch=spir64"], expect![]);
    compile(source, MODES[2]);
}

#[test]
fn a_pointer_from_the_host_may_be_copied() {
    compile(
        "typedef struct { global int *data; } H; kernel void k(global H *h, global H *g) { *h = *g; }",
        &[],
    );
}

#[test]
fn writable_program_scope_variables_are_refused() {
    check("global int counter;\nkernel void k() { counter++; }", &["-cl-std=CL2.0"], expect![]);
}

#[test]
fn other_languages_are_refused_by_name() {
    check("__global__ void k() {}", &["-x", "hip"], expect![]);
}

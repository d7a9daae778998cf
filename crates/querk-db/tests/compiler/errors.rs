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
        expect![[r#"
            error[recursion]: a kernel cannot use recursion: `even` calls `odd` calls `even`
             --> test.cl:3:35
              |
            3 | int odd(int n) { return n != 0 && even(n - 1); }
              |                                   ^^^^^^^^^^^
        "#]],
    );
}

#[test]
fn an_undefined_function_is_reported_where_its_macro_is_used() {
    check(
        "int missing(int n);
#define STEP(x) missing(x)
kernel void k(global int *p) { *p = STEP(*p); }",
        &[],
        expect![[r#"
            error[undefined-function]: `missing` is called but never defined
             --> test.cl:3:37
              |
            3 | kernel void k(global int *p) { *p = STEP(*p); }
              |                                     ^^^^
              |
            note: in expansion of macro `STEP`
             --> test.cl:2:17
              |
            2 | #define STEP(x) missing(x)
              |                 -------
        "#]],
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
        expect![[r#"
            error[undefined-variable]: `table` is used but never defined
             --> test.cl:2:32
              |
            2 | kernel void k(global int *p) { *p = table[*p]; }
              |                                ^^^^^^^^^^^^^^^
        "#]],
    );
}

#[test]
fn a_pointer_from_the_host_needs_physical_addressing() {
    let source = "typedef struct { global int *data; } Handle;
int first(global int *p) { return *p; }
kernel void k(global int *out, global const Handle *handle) {
    out[0] = first(handle->data) + (size_t)out % 2;
}";
    check(
        source,
        &[],
        expect![[r#"
        error[host-pointer]: this pointer comes from outside the launch, which needs `-arch=spir64 -physical-storage-buffers`
         --> test.cl:2:35
          |
        2 | int first(global int *p) { return *p; }
          |                                   ^^
          |
        note: called from here
         --> test.cl:4:14
          |
        4 |     out[0] = first(handle->data) + (size_t)out % 2;
          |              -------------------
    "#]],
    );
    compile(source, MODES[2]);
}

#[test]
fn so_does_an_address_passed_as_an_integer() {
    let source = "kernel void k(ulong address) { *(global int *)(address + 4) = 1; }";
    check(
        source,
        &["-arch=spir64"],
        expect![[r#"
        error[host-pointer]: this pointer comes from outside the launch, which needs `-arch=spir64 -physical-storage-buffers`
         --> test.cl:1:32
          |
        1 | kernel void k(ulong address) { *(global int *)(address + 4) = 1; }
          |                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    "#]],
    );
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
    check(
        "global int counter;\nkernel void k() { counter++; }",
        &["-cl-std=CL2.0"],
        expect![[r#"
        error[unsupported]: program-scope variables in the `global` address space are not supported
         --> test.cl:2:19
          |
        2 | kernel void k() { counter++; }
          |                   ^^^^^^^
    "#]],
    );
}

#[test]
fn other_languages_are_refused_by_name() {
    check(
        "__global__ void k() {}",
        &["-x", "hip"],
        expect![[r#"
        error[unsupported]: querk cannot compile HIP; it reads OpenCL C
         --> test.cl:1:1
          |
        1 | __global__ void k() {}
          | ^
    "#]],
    );
}

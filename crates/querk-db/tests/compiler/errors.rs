//! What the back end refuses. The front end's errors are tested in its own crates.

use expect_test::{Expect, expect};

use crate::support::{MODES, compile, open, try_compile, with_stack};

/// The code of the one error, which `check` must find too, although it legalises few kernels.
#[track_caller]
fn refusal(source: &str, flags: &[&str]) -> &'static str {
    with_stack(|| {
        let (db, unit) = open(source, &[flags, &["-w"]].concat());
        let checked = db.check(unit);
        assert_eq!(checked, db.compile(unit).diagnostics);
        assert_eq!(checked.len(), 1, "{checked:?}");
        checked[0].code
    })
}

fn check(source: &str, flags: &[&str], expect: Expect) {
    expect.assert_eq(&try_compile(source, flags).unwrap_err());
    refusal(source, flags);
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
        error[host-pointer]: this pointer may come from outside the launch, which needs `-arch=spir64 -physical-storage-buffers`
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
        error[host-pointer]: this pointer may come from outside the launch, which needs `-arch=spir64 -physical-storage-buffers`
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
fn program_scope_variables_have_a_size_limit() {
    let source = "global int pool[40000];\nkernel void k(int i) { pool[i]++; }";
    assert_eq!(refusal(source, &["-cl-std=CL2.0"]), "limit-exceeded");
}

#[test]
fn a_variable_cannot_carry_a_buffer_to_another_kernel() {
    let source = "global int *global kept;
        kernel void keep(global int *p) { kept = p; }
        kernel void k() { kept[0] = 1; }";
    assert_eq!(refusal(source, &["-cl-std=CL2.0"]), "host-pointer");
}

#[test]
fn forced_placements_must_fit() {
    let source = "kernel void k(global float16 *out, float16 a, float16 b, float16 c) {
        *out = a + b + c;
    }";
    assert_eq!(refusal(source, &["-pod-pushconstant"]), "limit-exceeded");
    assert_eq!(refusal(source, &["-pod-ubo", "-max-ubo-size=128"]), "limit-exceeded");
}

#[test]
fn a_host_pointer_is_found_through_a_union_and_through_a_private_array() {
    let punned = "kernel void k(uint address) { union { uint bits; global int *p; } u = {address}; *u.p = 1; }";
    assert_eq!(refusal(punned, &[]), "host-pointer");
    let copied = "typedef struct { global int *p; } H;
        kernel void k(global H *h, int i) { H own[2] = {h[0], h[1]}; *own[i].p = 1; }";
    assert_eq!(refusal(copied, &[]), "host-pointer");
}

#[test]
fn inlining_stops_before_loops_nest_too_deeply() {
    let nested = |name: &str, inner: &str| {
        format!(
            "void {name}(volatile global int *p) {{ {} {inner}; }}\n",
            "while (*p) ".repeat(400)
        )
    };
    let deep = [nested("a", "*p = 0"), nested("b", "a(p)"), nested("c", "b(p)")].concat()
        + "kernel void k(global int *p) { c(p); }";
    try_compile(&deep, &[]).unwrap();
}

#[test]
fn each_limit_is_an_error() {
    let list =
        |count: u32, item: fn(u32) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
    let many_arguments = format!(
        "__attribute__((noinline)) int f({}) {{ return a0; }} kernel void k(global int *p) {{ *p = f({}); }}",
        list(300, |at| format!("int a{at}")),
        list(300, |at| format!("p[{at}]")),
    );
    for source in [
        &many_arguments,
        "typedef struct { int a[17000]; } Big; kernel void k(global int *p, Big big) { *p = big.a[5]; }",
        "kernel void k(global int *p) { switch (*p) { case 0 ... 16383: *p = 1; case 20000: p[1] = 2; } }",
    ] {
        assert_eq!(refusal(source, &[]), "limit-exceeded");
    }
}

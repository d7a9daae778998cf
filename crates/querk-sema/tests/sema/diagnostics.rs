use expect_test::{Expect, expect};
use querk_base::Style;
use querk_sema::diagnostics;

use crate::{fixture, messages};

/// Each line is a unit of its own. Prints its diagnostics, each after the text that it points at.
#[track_caller]
pub(crate) fn check(lines: &str, expect: Expect) {
    check_with(&[], lines, expect);
}

#[track_caller]
pub(crate) fn check_with(flags: &[&str], lines: &str, expect: Expect) {
    let mut output = String::new();
    for line in lines.trim().lines() {
        let (db, unit) = fixture(flags, line);
        let found = diagnostics(&db, unit).iter().map(|it| {
            format!(
                "{}  <- {}[{}] {}",
                &line[it.location.span.range], it.severity, it.code, it.message
            )
        });
        let found: Vec<String> = found.collect();
        output +=
            &format!("{}\n", if found.is_empty() { "ok".into() } else { found.join("\n  and ") });
    }
    expect.assert_eq(&output);
}

#[test]
fn what_would_get_another_layout_or_value_is_refused() {
    check(
        r#"
enum __attribute__((aligned(16))) e { A };
struct __attribute__((packed)) s; struct s { char c; int i; };
typedef struct __attribute__((packed)) s s; struct __attribute__((packed)) s { char c; int i; };
struct s { char c; }; void f(void) { struct s; }
struct s { int a[2]; }; void f(struct s x) { struct s y[1] = {x, [0].a = {7}}; }
struct s { int a[2]; }; void f(struct s x) { struct s y[1] = {x, [0].a[1] = 7, [0] = {1}}; }
"kernel void f(void) {}"
int f(signed char c) { return _Generic(c, char: 1, default: 2); }
typedef signed char t; int f(char *p) { return _Generic(p, t *: 1, default: 2); }
int f(char c) { return _Generic(c, char: 1, default: 2); }
int f(signed char c) { return _Generic(c, int: 1, default: 2); }
"#,
        expect![[r#"
            aligned  <- error[unsupported] the attribute `aligned` is not supported on an enum; put it on the variable or the member
            packed  <- error[unsupported] the attribute `packed` must also be on the definition of the type
            ok
            s  <- error[unsupported] hiding an outer `s` before defining the new one is not supported
            {x, [0].a = {7}}  <- error[unsupported] a list cannot replace part of a struct that this initialiser has copied
            ok
            "kernel void f(void) {}"  <- error[syntax] this is a string; if it wraps the source for a host, remove its quotes
            _Generic(c, char: 1, default: 2)  <- error[unsupported] `_Generic` cannot tell `char` from `signed char`, which this file uses
            _Generic(p, t *: 1, default: 2)  <- error[unsupported] `_Generic` cannot tell `char` from `signed char`, which this file uses
            ok
            ok
        "#]],
    );
}

#[test]
fn names() {
    check(
        "
void f(void) { a = a + 1; int b = a * 2; }
void f(void) { g(); } void g(void) {}
void f(void) { real x = 1; real y = x.z; }
void f(int a) { int a; }
void f(void) {} void f(void) {}
int f(int); int f(float);
typedef unsigned int uint; typedef int T; typedef int T; typedef float T;
struct S { int a; union { int a; }; };
struct S { int a; }; struct S { int a; };
struct S { struct S inner; };
void f(struct S *p) { p->a; } struct S { int a; };
enum { A, A };
constant int a = 1; constant int a = 2;
void f(void) { sin; }
",
        expect![[r#"
            a  <- error[undeclared-name] `a` is not declared
            g  <- error[undeclared-name] the function `g` is not declared
            real  <- error[undeclared-name] unknown type `real`
            a  <- error[redefinition] `a` is already declared
            f  <- error[redefinition] `f` is already defined
            f  <- error[redefinition] `f` was declared with other types
            T  <- error[redefinition] `T` is already declared
            union { int a; }  <- error[redefinition] there is already a member `a`
            S  <- error[redefinition] `struct S` is already defined
            inner  <- error[invalid-type] the size of `struct S` is not known
            a  <- error[unknown-member] `struct S` is not defined yet
            A  <- error[redefinition] `A` is already declared
            a  <- error[redefinition] `a` is already defined
            sin  <- error[invalid-operands] the function `sin` can only be called
        "#]],
    );
}

#[test]
fn address_spaces() {
    check(
        "
void f(global int *g) { local int *l = g; }
void f(global int *g) { (int *)g; }
void f(global int *g, local int *l) { g == l; }
int x;
constant int x;
void f(void) { local int x; }
kernel void f(void) { { local int x; } }
kernel void f(void) { local int x = 1; }
kernel void f(void) { global int x; }
void f(void) { static int x; }
void f(global int x);
struct S { global int x; };
void f(global int *g) { global float *x = g; }
void f(const int *c) { int *p = c; }
void f(global int *g) { global void *v = g; g = v; g = NULL; }
",
        expect![[r#"
            g  <- error[address-space] converting `global int*` to `local int*` changes the address space
            (int *)g  <- error[address-space] casting `global int*` to `private int*` changes the address space
            g == l  <- error[address-space] `global int*` and `local int*` point into different address spaces
            x  <- error[address-space] a program-scope or `static` variable must be in the `constant` address space
            x  <- error[invalid-initializer] a `constant` variable needs an initialiser
            x  <- error[address-space] a `local` variable must be in the outermost block of a kernel
            x  <- error[address-space] a `local` variable must be in the outermost block of a kernel
            1  <- error[invalid-initializer] a `local` variable cannot have an initialiser
            x  <- error[address-space] this variable cannot be in the `global` address space
            x  <- error[address-space] a program-scope or `static` variable must be in the `constant` address space
            x  <- error[address-space] a parameter is private; only what it points to can have an address space
            x  <- error[address-space] a member cannot have an address space
            g  <- warning[incompatible-pointer] `global int*` is used as `global float*`
            c  <- warning[incompatible-pointer] converting `const private int*` to `private int*` drops a qualifier
            ok
        "#]],
    );
}

#[test]
fn operators_and_vectors() {
    check(
        "
void f(float2 v) { v.z; }
void f(float4 v) { v.xyzwx; v.xg; }
void f(float4 v) { v.xx = 1; }
void f(float4 v) { &v.x; }
void f(float4 v, int4 i) { v + i; }
void f(float4 v, int4 i) { v = i; }
void f(float4 v) { (int4)v; }
void f(float4 v) { v * 2.0; }
void f(float4 v) { if (v > 0) {} }
void f(float4 v, char4 c) { c ? v : v; }
void f(void) { (float4)(1, 2, 3); }
void f(float x) { x % 2; }
void f(float x) { as_long(x); }
void f(const int c) { c++; }
void f(constant int *p) { *p = 1; }
void f(int *p) { p = 1; }
void f(int a) { a + 1 = 2; }
void f(global half *h) { float x = *h; }
",
        expect![[r#"
            z  <- error[invalid-swizzle] `float2` has no components `z`
            xyzwx  <- error[invalid-swizzle] `float4` has no components `xyzwx`
              and xg  <- error[invalid-swizzle] `float4` has no components `xg`
            v.xx  <- error[not-assignable] cannot assign to this, since it names a component twice
            &v.x  <- error[invalid-operands] a vector's component has no address
            v + i  <- error[invalid-operands] cannot apply `+` to `float4` and `int4`
            i  <- error[type-mismatch] cannot convert `int4` to `float4`; use `convert_float4`
            (int4)v  <- error[type-mismatch] cannot convert `float4` to `int4`; use `convert_int4`
            v * 2.0  <- error[invalid-operands] cannot apply `*` to `float4` and `double`: the scalar ranks above `float`
            v > 0  <- error[type-mismatch] a condition cannot be the vector `int4`; use `any` or `all`
            c ? v : v  <- error[type-mismatch] the lanes of the condition `char4` do not match those of `float4`
            (1, 2, 3)  <- error[invalid-initializer] `float4` needs 4 components, not 3
            x % 2  <- error[invalid-operands] cannot apply `%` to `float` and `int`
            as_long(x)  <- error[type-mismatch] cannot reinterpret `float` as `long`; they must be numbers of one size
            c  <- error[not-assignable] cannot assign to this, since it is `const`
            *p  <- error[not-assignable] cannot assign to this, since it is in the `constant` address space
            1  <- error[type-mismatch] cannot convert `int` to `private int*`
            a + 1  <- error[not-assignable] this is a value, and cannot be assigned to
            *h  <- error[invalid-type] values of type `half` need `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`
        "#]],
    );
}

#[test]
fn calls() {
    check(
        "
void f(uint u) { max(u, 1); }
void f(void) { sqrt(2); }
void f(float4 v, float2 w) { dot(v, w); }
void f(write_only image2d_t i) { read_imagef(i, (int2)(0)); }
void f(int a) { f(); }
void f(int a) { a(); }
void f(void) { convert_float_sat(1); }
int declared_only(void); void f(void) { declared_only(); f(); }
",
        expect![[r#"
            max(u, 1)  <- error[ambiguous-call] `max(uint, int)` could mean `max(int, int)` or `max(uint, uint)`
            sqrt(2)  <- error[ambiguous-call] `sqrt(int)` could mean `sqrt(half)` or `sqrt(float)`
            dot(v, w)  <- error[invalid-call] there is no `dot(float4, float2)`
            read_imagef(i, (int2)(0))  <- error[invalid-call] there is no `read_imagef(write_only image2d_t, int2)`
            f()  <- error[invalid-call] `f` takes 1 argument, not 0
            a  <- error[invalid-call] a value of type `int` cannot be called
            convert_float_sat  <- error[undeclared-name] the function `convert_float_sat` is not declared
            ok
        "#]],
    );
}

#[test]
fn declarations_and_kernels() {
    check(
        "
kernel int k(void) { return 0; }
kernel void k(int *p) {}
kernel void k(global int *global *p) {}
kernel void k(size_t n, bool b) {}
struct S { global int *p; }; kernel void k(struct S s) {}
__attribute__((reqd_work_group_size(1, 0, 1))) kernel void k(void) {}
void f(int n) { int a[n]; }
void f(void) { image2d_t i; }
void f(void (*p)(void));
void f(int n, ...);
struct S { int a : 3; };
int g(void); constant int x = g();
constant int a[2] = { 1, 2, 3 };
constant int a[2] = { [2] = 1 };
constant int a[] = { [1 ... 2] = missing };
constant int a[][1] = { [1 ... 2] = { 1, 2 } };
constant struct { int a; } s = { .b = 1 };
_Static_assert(sizeof(int) == 8, \"wide\");
",
        expect![[r#"
            k  <- error[invalid-kernel] a kernel must return `void`
            p  <- error[invalid-kernel] a kernel's parameter cannot point anywhere but to `global`, `constant` or `local` memory
            p  <- error[invalid-kernel] a kernel's parameter cannot be a pointer to a pointer
            n  <- error[invalid-kernel] a kernel's parameter cannot have a type whose size depends on the device, such as `size_t`
              and b  <- error[invalid-kernel] a kernel's parameter cannot have type `bool`
            s  <- error[invalid-kernel] a kernel's parameter cannot have a member of pointer type
            reqd_work_group_size  <- error[invalid-attribute] `reqd_work_group_size` takes 3 positive integers
            n  <- error[not-constant] the length of an array must be a constant integer
            i  <- error[invalid-type] an image can only be a function's parameter
            p  <- error[invalid-type] OpenCL C has no function types or pointers to them
            f  <- error[invalid-declaration] OpenCL C has no variadic functions
            a  <- error[invalid-type] OpenCL C has no bit-fields
            g()  <- error[not-constant] this initialiser must be a constant
            3  <- warning[excess-initializer] there are more values than `int[2]` has room for
            2  <- error[invalid-initializer] this index is outside `int[2]`
            missing  <- error[undeclared-name] `missing` is not declared
            2  <- warning[excess-initializer] there are more values than `int[1]` has room for
            b  <- error[unknown-member] `struct s` has no member `b`
            sizeof(int) == 8  <- error[static-assertion] static assertion failed: "wide"
        "#]],
    );
}

#[test]
fn statements() {
    check(
        "
void f(void) { goto nowhere; }
void f(void) { a: a: ; }
void f(void) { goto in; ({ in: ; }); }
void f(int n) { switch (n) { case 1 ... 3: case 2: default: default: ; } }
void f(int n) { switch (n) { case n: continue; } }
void f(float x) { switch (x) { case 1: ; } }
void f(void) { break; case 1: ; }
int f(void) { return; }
void f(void) { return 1; }
void f(int *p) { p[0] = ; p[1] = q; }
",
        expect![[r#"
            goto nowhere;  <- error[undeclared-name] there is no label `nowhere`
            a  <- error[redefinition] there is already a label `a`
            goto in;  <- error[invalid-statement] cannot jump into a statement expression
            case 2  <- error[redefinition] there is already a case for this value
              and default  <- error[redefinition] there is already a `default`
            n  <- error[not-constant] a case must be a constant integer
              and continue;  <- error[invalid-statement] `continue` is not in a loop
            x  <- error[type-mismatch] `switch` takes an integer, not `float`
            break;  <- error[invalid-statement] `break` is not in a loop or `switch`
              and case 1  <- error[invalid-statement] this label is not in a `switch`
            return;  <- error[type-mismatch] this function must return `int`
            return 1;  <- error[type-mismatch] this function does not return a value
            ;  <- error[syntax] expected an expression, found `;`
              and q  <- error[undeclared-name] `q` is not declared
        "#]],
    );
}

#[test]
fn warning_flags() {
    let run = |flag| {
        let (db, unit) = fixture(&[flag], "constant int a[1] = { 1, 2 };");
        messages(&db, unit)
    };
    assert_eq!(run("-w"), "");
    assert!(run("-Werror").starts_with("a.cl:1:26: error[excess-initializer]"));
}

#[test]
fn a_missing_header_is_the_only_error() {
    let (db, unit) = fixture(&[], "#include \"absent.h\"\nreal f(void) { return ONE; }");
    expect![[r#"
        a.cl:1:10: error[file-not-found]: cannot find the header `absent.h`
    "#]]
    .assert_eq(&messages(&db, unit));
}

#[test]
fn macros_and_earlier_declarations_are_shown() {
    let text = "#define HALVE(v) ((v) % 2)\nfloat f(float);\nint f(float x) { return HALVE(x); }";
    let (db, unit) = fixture(&[], text);
    let rendered: Vec<_> =
        diagnostics(&db, unit).iter().map(|it| it.render(&db, Style::Plain)).collect();
    expect![[r#"
        error[redefinition]: `f` was declared with other types
         --> a.cl:3:5
          |
        3 | int f(float x) { return HALVE(x); }
          |     ^
          |
        note: the earlier one is here
         --> a.cl:2:7
          |
        2 | float f(float);
          |       -
        error[invalid-operands]: cannot apply `%` to `float` and `int`
         --> a.cl:3:25
          |
        3 | int f(float x) { return HALVE(x); }
          |                         ^^^^^
          |
        note: in expansion of macro `HALVE`
         --> a.cl:1:19
          |
        1 | #define HALVE(v) ((v) % 2)
          |                   -"#]]
    .assert_eq(&rendered.join("\n"));
}

//! What each version of the language, and each of its options, allows.

use expect_test::expect;

use crate::diagnostics::{check, check_with};

#[test]
fn the_names_of_later_versions_are_free() {
    check(
        "
typedef int atomic_int, queue_t; int f(atomic_int pipe, queue_t memory_order_relaxed) { return pipe; }
void f(void) { work_group_barrier(CLK_LOCAL_MEM_FENCE); }
",
        expect![[r#"
            ok
            work_group_barrier  <- error[undeclared-name] the function `work_group_barrier` is not declared
        "#]],
    );
}

#[test]
fn atomic_objects() {
    check_with(
        &["-cl-std=CL2.0"],
        "
atomic_int a = ATOMIC_VAR_INIT(1); struct { atomic_flag f; } s = { ATOMIC_FLAG_INIT };
void f(void) { atomic_int a = 1; }
void f(atomic_int *p, int n) { *p = 1; *p + 1; n = *p; }
void f(global int *p) { atomic_fetch_add(p, 1); }
void f(constant int *p) { to_global(p); }
struct S { global int *g; }; struct T { int *p; }; kernel void k(struct S s, struct T t) {}
",
        expect![[r#"
            ok
            1  <- error[invalid-initializer] an atomic variable that is not `global` cannot have an initialiser
            *p  <- error[not-assignable] cannot assign to this, since it is atomic; use `atomic_store`
              and *p + 1  <- error[invalid-operands] cannot apply `+` to `atomic_int` and `int`
              and n = *p  <- error[invalid-operands] cannot apply `=` to `int` and `atomic_int`
            p  <- warning[incompatible-pointer] `global int*` is used as `volatile global atomic_int*`
            to_global(p)  <- error[invalid-call] `to_global` takes a generic pointer, not `constant int*`
            t  <- error[invalid-kernel] a kernel's parameter cannot point anywhere but to `global`, `constant` or `local` memory
        "#]],
    );
}

#[test]
fn a_missing_feature_is_one_error() {
    check_with(
        &["-cl-std=CL2.0"],
        "
kernel void k(read_only pipe int p) { int n; reserve_id_t r = reserve_read_pipe(p, 1); read_pipe(p, r, 0, &n); }
void f(void) { int (^b)(int) = ^(int x) { return x; }; b(1); }
typedef void (^B)(void); void f(B b) { b(); }
void f(void) { ndrange_t r = ndrange_1D(1); enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, r, ^{ f(); }); }
",
        expect![[r#"
            pipe  <- error[unsupported-pipe] pipes are not supported
            ^  <- error[unsupported-block] blocks are not supported
            ^  <- error[unsupported-block] blocks are not supported
            ndrange_t  <- error[unsupported-enqueue] device-side enqueue is not supported
              and ^  <- error[unsupported-block] blocks are not supported
        "#]],
    );
}

#[test]
fn features_follow_the_list() {
    let lines = "
void f(global int *g) { int *p = g; }
global int x;
kernel void k(read_write image2d_t image) {}
void f(void) { work_group_any(1); }
";
    check_with(
        &["-cl-std=CL3.0"],
        lines,
        expect![[r#"
        ok
        ok
        ok
        ok
    "#]],
    );
    let flags =
        ["-cl-std=CL3.0", "-enable-feature-macros=__opencl_c_program_scope_global_variables"];
    check_with(
        &flags,
        lines,
        expect![[r#"
        g  <- error[address-space] converting `global int*` to `private int*` changes the address space
        ok
        image2d_t  <- error[invalid-type] `read_write` images need the feature `__opencl_c_read_write_images`
        work_group_any  <- error[undeclared-name] the function `work_group_any` is not declared
    "#]],
    );
}

#[test]
fn types_that_the_target_lacks() {
    check_with(
        &["-fp64=0", "-fp16=0", "-images=0"],
        "
float4 f(float4 v, global half *h) { return v * 0.5 + vload_half(0, h); }
void f(long n) { double2 d; as_double(n); convert_double(n); }
void f(global half *h) { half4 v; float x = *h; }
kernel void k(image2d_t image, sampler_t sampler) {}
",
        expect![[r#"
            ok
            double2  <- error[unsupported] the target has no `double`
              and as_double(n)  <- error[unsupported] the target has no `double`
              and convert_double  <- error[undeclared-name] the function `convert_double` is not declared
            half4  <- error[unsupported] the target has no vectors of `half`
              and *h  <- error[invalid-type] the target has no values of type `half`; use `vload_half` and `vstore_half`
            image2d_t  <- error[unsupported] the target has no images
              and sampler_t  <- error[unsupported] the target has no images
        "#]],
    );
}

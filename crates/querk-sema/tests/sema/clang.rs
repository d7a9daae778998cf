//! Where agreement with clang 19 takes a rule of its own.

use expect_test::expect;

use crate::diagnostics::check;
use crate::{clean_fixture, fixture, messages};

#[test]
fn an_error_over_several_lines_is_on_the_line_of_its_operator() {
    let bodies = [
        ("int2 a =\nv;", 2),
        ("v\n+\n(n);", 3),
        ("v\n=\nn;", 3),
        ("*c\n+=\n1;", 3),
        ("v.\nq;", 2),
        ("(int2)(1,\n2,\n3);", 4),
        ("c[0]\n++;", 3),
        ("v\n?\n1 : 2;", 3),
        ("if (\nv) {}", 2),
        ("g(1,\n2\n);", 3),
        ("g(\n\n);", 4),
        ("local int x\n= 1;", 2),
    ];
    for (body, line) in bodies {
        let head = "void g(int); kernel void k(float4 v, int4 n, constant int *c) {";
        let (db, unit) = fixture(&[], &format!("{head}\n{body} }}"));
        let found = messages(&db, unit);
        assert!(found.starts_with(&format!("a.cl:{line}:")), "{body}\n{found}");
    }
}

#[test]
fn verdicts() {
    check(
        "
void f(float4 v) { v.xx.x = 1; }
void f(global int **p) { local int **q = p; }
void f(void) { sampler_t s = 1L; (sampler_t)1; }
void f(void) { event_t e = 0; e = 0; }
global const sampler_t s = 1;
typedef image2d_t T; kernel void k(read_only T a, write_only T b) {}
kernel void k(int *p);
struct S { half h; }; kernel void k(struct S s) {}
__attribute__((vec_type_hint(bool))) kernel void k(void) {}
void f(kernel int a) { (global int2)(1, 2); struct { inline int m; } s; }
void f(global int *p) { as_uint(p); as_char(true); }
",
        expect![[r#"
            v.xx.x  <- error[not-assignable] cannot assign to this, since it is `const`
            p  <- error[address-space] converting `global int* private*` to `local int* private*` changes the address space
            1L  <- error[type-mismatch] cannot convert `long` to `sampler_t`
              and (sampler_t)1  <- error[type-mismatch] cannot convert `int` to `sampler_t`
            e = 0  <- error[invalid-operands] cannot apply `=` to `event_t` and `int`
            s  <- error[address-space] a sampler cannot be `global` or `local`
            T  <- error[invalid-type] `T` is already `read_only`
            p  <- error[invalid-kernel] a kernel's parameter cannot point anywhere but to `global`, `constant` or `local` memory
            s  <- error[invalid-kernel] a kernel's parameter cannot have a member of type `half` without `cl_khr_fp16`
            vec_type_hint  <- error[invalid-attribute] `vec_type_hint` takes a scalar or vector type
            int  <- error[invalid-declaration] only a function can be `kernel` or `inline`
              and (global int2)(1, 2)  <- error[address-space] a vector literal in a function must be private
              and int  <- error[invalid-declaration] only a function can be `kernel` or `inline`
            ok
        "#]],
    );
}

#[test]
fn builtins_check_their_arguments() {
    check(
        "
void f(constant int *c, int *p) { __builtin_memcpy(p, c, 4); __builtin_memcpy(c, p, 4); }
void f(int2 v, int n) { __builtin_shufflevector(v, v, 0, 4); __builtin_shufflevector(v, v, n, 0); }
void f(int n) { __builtin_choose_expr(n, 1, 2); __builtin_clz(); __builtin_isnan(n); }
",
        expect![[r#"
            __builtin_memcpy(c, p, 4)  <- error[invalid-call] there is no `__builtin_memcpy(constant int*, private int*, int)`
            4  <- error[not-constant] this index must be a constant below 4
              and n  <- error[not-constant] this index must be a constant below 4
            n  <- error[not-constant] this condition must be a constant integer
              and __builtin_clz()  <- error[invalid-call] `__builtin_clz` takes 1 argument, not 0
              and __builtin_isnan(n)  <- error[invalid-call] there is no `__builtin_isnan(int)`
        "#]],
    );
}

#[test]
fn portable_headers_learn_the_data_model() {
    let text = "
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ || __has_warning(\"-Wall\") || __has_c_attribute(a)
#error
#endif
_Static_assert(sizeof(__SIZE_TYPE__) == sizeof(void *) && __SIZEOF_POINTER__ == sizeof(size_t), \"\");
_Static_assert((__UINT16_TYPE__)-1 == 2 * __SHRT_MAX__ + 1 && __FLT_MANT_DIG__ == 24, \"\");
";
    for arch in ["-arch=spir", "-arch=spir64"] {
        clean_fixture(&[arch], text);
    }
}

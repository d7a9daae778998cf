use expect_test::{Expect, expect};
use querk_syntax::{dump_ast, items, parse};

use crate::{fixture, with_large_stack};

fn errors(text: &str) -> String {
    let (db, unit) = fixture(&[], text);
    let mut output = String::new();
    for &item in items(&db, unit) {
        for error in &parse(&db, item).errors {
            let position = item.locate(&db, error.node).span.position(&db);
            output += &format!("{position}: {}\n", error.message);
        }
    }
    output
}

fn check(text: &str, expect: Expect) {
    let (db, unit) = fixture(&[], text);
    expect.assert_eq(&(dump_ast(&db, unit) + &errors(text)));
}

#[test]
fn items_and_their_names() {
    let (db, unit) = fixture(
        &[],
        "#include \"b.h\"
int split(void) { return 0; }
typedef struct __attribute__((packed)) S { enum { A = (1, 2), B } e; } T, *P;
constant T x = { 1 }, (*y)[2];
T f(struct S s); T f(struct S s);;
T f(struct S s) __attribute__((noinline)) { return s; }
_Static_assert(sizeof(T), \"\");
//- b.h
static inline",
    );
    let line = |item: &querk_syntax::Item<'_>| {
        let names =
            item.names(&db).iter().map(|(name, kind)| format!("({}, {kind:?})", name.text(&db)));
        format!("{} [{}]\n", item.key(&db).text(&db), names.collect::<Vec<_>>().join(", "))
    };
    expect![[r#"
        split [(split, Value)]
        decl:T [(T, Type), (P, Type), (S, Tag), (A, Value), (B, Value)]
        decl:x [(x, Value), (y, Value)]
        decl:f [(f, Value)]
        decl:f#1 [(f, Value)]
        f [(f, Value)]
        decl: []
    "#]]
    .assert_eq(&items(&db, unit).iter().map(line).collect::<String>());
}

#[test]
fn declarations() {
    check(
        "typedef long unsigned const T __attribute__((aligned(8)));
constant T *constant a[2][3], (*constant b)[4] = 0;
union U { struct { int x; }; float f[2]; };
kernel __attribute__((vec_type_hint(float4))) void k(read_only image2d_t i, global T p[restrict]);",
        expect![[r#"
            item decl:T
              declare typedef const ulong T @aligned(8)
            item decl:a
              declare constant T *constant [3] [2] a, [4] *constant b = 0
            item decl:U
              declare union U {declare struct {declare int x}; declare float [2] f}
            item decl:k
              declare kernel void @vec_type_hint(float4) (read_only image2d_t i, global T [restrict ] p) k
        "#]],
    );
}

#[test]
fn expressions() {
    check(
        "void f(void) {
a = b += c ? d, e : f ?: g || h && i | j ^ k & l == m < n << o + p * -q++;
(float4)(1, 2, v.xy).x + (int)(a) * sizeof(int) + sizeof a[0] + vec_step(int3);
(struct S){ .a.b[1] = 1, [2 ... 3] = { \"x\" \"y\" }, }.a->b;
({ int t = 1; t; });
}",
        expect![[r#"
            item f
              define void (void) f
                (a = (b += (c ? (d, e) : (f ?  : (g || (h && (i | (j ^ (k & (l == (m < (n << (o + (p * (-(q++))))))))))))))))
                (((cast<float4>((1, 2, v.xy).x) + (cast<int>((a)) * sizeof<int>)) + sizeof(a[0])) + vec_step<int3>)
                literal<struct S>{.a.b[1] = 1, [2 ... 3] = {"x" "y"}}.a->b
                ({declare int t = 1; t})
        "#]],
    );
}

#[test]
fn statements() {
    check(
        "void f(void) {
if (a) if (b) x; else y; else if (c) z; else end: ;
#pragma unroll 2
for (int i = 0;; i++) do continue; while (0);
switch (a) { case 1: case 2 ... 3: break; default: goto end; }
}",
        expect![[r#"
            item f
              define void (void) f
                if a
                  if b
                    x
                  else
                    y
                else if c
                  z
                else
                  block
                    end:
                    empty
                unroll 2
                  for declare int i = 0;; (i++)
                    do while 0
                      continue
                switch a
                  block
                    case 1:
                    case 2 ... 3:
                    break
                    default:
                    goto end
        "#]],
    );
}

#[test]
fn a_name_is_a_type_only_where_its_typedef_is_visible() {
    check(
        "void before(void) { T * a; }
typedef int T;
void after(int uint) { T * a; { int T; T * a; } T * b; uint * c; }",
        expect![[r#"
            item before
              define void (void) before
                (T * a)
            item decl:T
              declare typedef int T
            item after
              define void (int uint) after
                declare T * a
                block
                  declare int T
                  (T * a)
                declare T * b
                (uint * c)
        "#]],
    );
}

#[test]
fn one_mistake_is_one_error() {
    check(
        "void f(void) {
    out[i] = ;
    int a = 1
    int b = g(1 2);
    if (a > ) b = @;
    return a.;
}
struct S { int x; }
void unclosed(void) {
    if (a) {
        b;
}
constant int kept = 1;
void g(void) { c; }",
        expect![[r#"
            item f
              define void (void) f
                (out[i] = <missing>)
                declare int a = 1
                declare int b = g(1, <missing>)
                if (a > <missing>)
                  (b = <missing>)
                return a.
            item decl:S
              declare struct S {declare int x}
            item unclosed
              define void (void) unclosed
                if a
                  block
                    b
            item decl:kept
              declare constant int kept = 1
            item g
              define void (void) g
                c
            a.cl:2:14: expected an expression, found `;`
            a.cl:3:13: expected `;` after `1`
            a.cl:4:17: expected `)`, found `2`
            a.cl:5:13: expected an expression, found `)`
            a.cl:5:19: stray character `@` (U+0040)
            a.cl:6:14: expected a name, found `;`
            a.cl:8:19: expected `;` after `}`
            a.cl:9:21: this `{` is never closed
        "#]],
    );
}

#[test]
fn nesting_is_limited_but_chains_are_not() {
    with_large_stack(|| {
        let function = |body: String| errors(&format!("void f(void) {{ {body} }}"));
        for opener in ["(", "{", "-", "a[", "a.", "a=", "a?b:", "if(a)", "(int)", "f(", "struct{"] {
            let errors = function(opener.repeat(5000));
            assert!(errors.ends_with("nested more than 512 deep\n"), "{opener}: {errors}");
        }
        for link in ["a +", "a,", "if (a) b; else ", "case 1:"] {
            assert_eq!(function(link.repeat(5000) + "a;"), "");
        }
    });
}

#[test]
fn items_and_pragmas_survive_the_batches_that_tokens_come_in() {
    let function = |n: usize| {
        let pragma = if n.is_multiple_of(3) { "OFF" } else { "ON" };
        format!(
            "#pragma OPENCL FP_CONTRACT {pragma}\nvoid f{n}(void) {{ {} }}\n",
            "a;".repeat(n * n)
        )
    };
    let (db, unit) = fixture(&[], &(0..70).map(function).collect::<String>());
    let items = items(&db, unit).iter();
    let found = items.map(|item| (item.tokens(&db).len(), item.pragmas(&db).fp_contract));
    assert!(found.eq((0..70usize).map(|n| (7 + 2 * n * n, !n.is_multiple_of(3)))));
}

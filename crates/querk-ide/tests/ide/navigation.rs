use expect_test::{Expect, expect};
use querk_ide::{Span, definition, kernel_at, references};

use crate::fixture::Fixture;

fn list(fixture: &Fixture, spans: Vec<Span>) -> String {
    let shown: Vec<String> = spans.into_iter().map(|span| fixture.show(span)).collect();
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}

#[track_caller]
fn check_definition(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    expect.assert_eq(
        &fixture.answers(|at| list(&fixture, definition(&fixture.db, fixture.units[0], at))),
    );
}

#[track_caller]
fn check_references(text: &str, include_declaration: bool, expect: Expect) {
    let fixture = Fixture::new(text);
    let Fixture { db, units, .. } = &fixture;
    expect.assert_eq(
        &fixture.answers(|at| list(&fixture, references(db, units, at, include_declaration))),
    );
}

#[test]
fn locals_parameters_and_labels() {
    check_definition(
        "
int f(int x) {
    { int x = 1; $0x++; }
    for (int i = 0; $0i < 3; i++) goto $0out;
out:
    return x$0 + $0min(1, 2) + $0unknown;
}",
        expect![[r#"
            main.cl:2:11 x
            main.cl:3:14 i
            main.cl:4:1 out
            main.cl:1:11 x
            none
            none
        "#]],
    );
}

#[test]
fn definitions_win_over_declarations() {
    check_definition(
        "
int $0later(int);
extern constant int size;
float __attribute__((overloadable)) twice(float x) { return 2 * x; }
int __attribute__((overloadable)) twice(int x) { return 2 * x; }
int f(void) { return $0later($0size) + $0twice(1) + $0twice(1.0f); }
int later(int x) { return x; }
constant int size = 3;",
        expect![[r#"
            main.cl:6:5 later
            main.cl:6:5 later
            main.cl:7:14 size
            main.cl:4:35 twice
            main.cl:3:37 twice
        "#]],
    );
}

#[test]
fn types_and_members() {
    check_definition(
        "
struct $0Node;
typedef struct Node { int key; union { float f; }; struct Node *next; } Node;
typedef struct { int key; } Other;
enum Side { LEFT };
void f(global $0Node *n, enum $0Side side) {
    Other o = { .$0key = n->next->$0key };
    n->$0f = $0LEFT + __builtin_offsetof(Other, $0key);
}
void g(void) { struct L { int a; struct $0L *l; } l; l.$0a; }
void h(void) { struct L { int b, a; } l; l.$0a; }",
        expect![[r#"
            main.cl:2:16 Node
            main.cl:2:73 Node
            main.cl:4:6 Side
            main.cl:3:22 key
            main.cl:2:27 key
            main.cl:2:46 f
            main.cl:4:13 LEFT
            main.cl:3:22 key
            main.cl:9:23 L
            main.cl:9:31 a
            main.cl:10:34 a
        "#]],
    );
}

#[test]
fn macros_and_includes() {
    check_definition(
        "
//- main.cl -I.
#include \"a$0.h\"
#incl$0ude <a.h>
#if $0SIZE > 1 && defined($0GUARD)
#undef $0SIZE
#define SIZE 3
#endif
#define AT(p, i) $0p[$0SIZE * (i) + $0base]
#define UNUSED $0helper($0SIZE)
#define MAKE(name) int name##_impl(void) { return 0; }
MAKE(made)
int f(int *data, int base) { return $0AT($0data, $0SIZE) + $0made_impl(); }
int g(int *data, int base) { return AT(data, 0); }
#if 0
$0helper($0SIZE);
#endif
//- a.h
#ifndef $0GUARD
#define GUARD
#define SIZE 2
int helper(int);
#endif",
        expect![[r#"
            a.h:1:1
            a.h:1:1
            a.h:3:9 SIZE
            a.h:2:9 GUARD
            a.h:3:9 SIZE
            main.cl:7:12 p
            main.cl:5:9 SIZE
            main.cl:11:22 base, main.cl:12:22 base
            a.h:4:5 helper
            main.cl:5:9 SIZE
            main.cl:7:9 AT
            main.cl:11:12 data
            main.cl:5:9 SIZE
            main.cl:10:1 MAKE
            a.h:4:5 helper
            main.cl:5:9 SIZE
            a.h:2:9 GUARD
        "#]],
    );
}

#[test]
fn references_keep_scopes_and_structs_apart() {
    let text = "
struct A { int x; }; struct B { int x; };
#define TWICE(v) ((v) + ($0v))
int f(struct A a, struct B b, int $0x) { { int x = a.$0x; } return TWICE(x) + b.x; }
int g(struct A a, int x) { return a.x + $0abs(x) + abs(1); }";
    check_references(
        text,
        true,
        expect![[r#"
        main.cl:2:15 v, main.cl:2:20 v, main.cl:2:26 v
        main.cl:3:35 x, main.cl:3:70 x
        main.cl:1:16 x, main.cl:3:52 x, main.cl:4:37 x
        main.cl:4:41 abs, main.cl:4:50 abs
    "#]],
    );
    check_references(
        text,
        false,
        expect![[r#"
        main.cl:2:20 v, main.cl:2:26 v
        main.cl:3:70 x
        main.cl:3:52 x, main.cl:4:37 x
        main.cl:4:41 abs, main.cl:4:50 abs
    "#]],
    );
}

#[test]
fn references_cross_the_units_that_share_a_header() {
    check_references(
        "
//- a.cl
#include \"shared.h\"
int own(void) { return $0shared($0LIMIT); }
int user(void) { return $0own(); }
//- b.cl
#include \"shared.h\"
int shared(int x) { return x; }
int own(void) { return shared(LIMIT); }
//- c.cl
#define LIMIT 1
int shared(int x) { return LIMIT; }
//- shared.h
#ifdef BIG
#define LIMIT 64
#else
#define LIMIT 8
#endif
int shared(int);",
        true,
        expect![[r#"
            a.cl:2:24 shared, b.cl:2:5 shared, b.cl:3:24 shared, shared.h:6:5 shared
            a.cl:2:31 LIMIT, b.cl:3:31 LIMIT, shared.h:2:9 LIMIT, shared.h:4:9 LIMIT
            a.cl:2:5 own, a.cl:3:25 own
        "#]],
    );
}

#[test]
fn the_kernel_around_a_position() {
    let fixture = Fixture::new(
        "
#define KERNEL(name) kernel void name(void) { }
void helper(void) { $0 }
kernel void $0declared(void);
$0kernel void first(void) { /* $0 */ }
$0
KERNEL(second$0)
kernel void unclosed(void) { if ($01",
    );
    let answers =
        fixture.answers(|at| format!("{:?}", kernel_at(&fixture.db, fixture.units[0], at)));
    expect![[r#"
        None
        None
        Some("first")
        Some("first")
        None
        Some("second")
        Some("unclosed")
    "#]]
    .assert_eq(&answers);
}

use expect_test::{Expect, expect};
use querk_ide::{prepare_rename, rename};

use crate::fixture::Fixture;

/// For each cursor and name, the lines that change or the refusal.
#[track_caller]
fn check(text: &str, new_names: &[&str], expect: Expect) {
    let fixture = Fixture::new(text);
    let outcome = |at, new_name: &str| {
        let spans = match rename(&fixture.db, &fixture.units, at, new_name) {
            Ok(spans) => spans,
            Err(reason) => return format!("refused: {reason}"),
        };
        let range = prepare_rename(&fixture.db, fixture.units[0], at).unwrap();
        assert!(spans.iter().any(|span| (span.file, span.range) == (at.file, range)));
        let mut changed = Vec::new();
        for &file in &fixture.files {
            let before = file.text(fixture.base());
            let mut after = before.to_owned();
            for span in spans.iter().rev().filter(|span| span.file == file) {
                after.replace_range(std::ops::Range::<usize>::from(span.range), new_name);
            }
            let lines = before.lines().zip(after.lines()).filter(|(before, after)| before != after);
            changed.extend(lines.map(|(_, after)| after.to_owned()));
        }
        changed.join("\n")
    };
    expect.assert_eq(&fixture.answers(|at| {
        new_names.iter().map(|name| outcome(at, name)).collect::<Vec<_>>().join("\n")
    }));
}

#[test]
fn through_macros_and_headers() {
    check(
        "
//- a.cl
#include \"a.h\"
int f(Pair p, int $0count) { return SUM(p) + CHECK(count) + p.$0low; }
//- b.cl
#include \"a.h\"
Pair g(int count) { return (Pair){ .low = count }; }
//- a.h
typedef struct { int low, high; } Pair;
#define SUM(pair) (pair.low + $0pair.high)
#define CHECK(x) (x + sizeof #x)",
        &["fresh"],
        expect![[r#"
            int f(Pair p, int fresh) { return SUM(p) + CHECK(fresh) + p.low; }
            int f(Pair p, int count) { return SUM(p) + CHECK(count) + p.fresh; }
            Pair g(int count) { return (Pair){ .fresh = count }; }
            typedef struct { int fresh, high; } Pair;
            #define SUM(pair) (pair.fresh + pair.high)
            #define SUM(fresh) (fresh.low + fresh.high)
        "#]],
    );
}

#[test]
fn a_variable_that_a_macro_declares_is_renamed_in_every_expansion() {
    check(
        "
#define PROLOGUE int gid = get_global_id(0)
int f(void) { PROLOGUE; return $0gid; }
int g(void) { PROLOGUE; return gid; }
int h(int gid) { return gid; }",
        &["id"],
        expect![[r#"
            #define PROLOGUE int id = get_global_id(0)
            int f(void) { PROLOGUE; return id; }
            int g(void) { PROLOGUE; return id; }
        "#]],
    );
}

#[test]
fn a_macro_is_renamed_in_skipped_regions_too() {
    check(
        "
#ifndef SIZE
#define SIZE 4
#else
int skipped[SIZE];
#endif
#define UNUSED(x) (SIZE * x)
#define HIDDEN(SIZE) SIZE
constant int a[$0SIZE] = { 0 };",
        &["LEN", "x", "INT_MAX"],
        expect![[r#"
            #ifndef LEN
            #define LEN 4
            int skipped[LEN];
            #define UNUSED(x) (LEN * x)
            constant int a[LEN] = { 0 };
            refused: `x` is already in use, and a macro would replace it
            refused: `INT_MAX` is a macro
        "#]],
    );
}

#[test]
fn uses_that_are_not_compiled_follow_their_declaration() {
    check(
        "
#define LOG(x)
#define CALL(x) x##_impl()
int $0total(void), n_impl(void);
int f(int $0n, float2 v) {
    LOG(n + total()); CALL(n);
#ifdef DEBUG
    n += total() + v.n;
#endif
    return n;
}
int g(int n, int total) {
#ifdef DEBUG
    n += total;
#endif
    return n;
}",
        &["fresh"],
        expect![[r#"
            int fresh(void), n_impl(void);
                LOG(n + fresh()); CALL(n);
                n += fresh() + v.n;
            int f(int fresh, float2 v) {
                LOG(fresh + total()); CALL(n);
                fresh += total() + v.n;
                return fresh;
        "#]],
    );
}

#[test]
fn invalid_names_are_refused() {
    check(
        "#define M 1\nint $0f(void) { return 0; }",
        &["", "1x", "a b", "a-b", "while", "global", "float4", "defined", "sin", "M", "NULL"],
        expect![[r#"
            refused: `` is not a valid name
            refused: `1x` is not a valid name
            refused: `a b` is not a valid name
            refused: `a-b` is not a valid name
            refused: `while` is a keyword
            refused: `global` is a keyword
            refused: `float4` is a built-in type
            refused: `defined` is a keyword
            refused: `sin` is a built-in function
            refused: `M` is a macro
            refused: `NULL` is a macro
        "#]],
    );
}

#[test]
fn collisions_and_captures_are_refused() {
    check(
        "
constant int limit = 1;
int other(void) { return 0; }
int f(int $0x, int unused) { { int inner = 0; x += inner; } return min(x, limit); }",
        &["unused", "inner", "limit", "min", "other", "max"],
        expect![[r#"
            refused: with `x` renamed to `unused`, a name would collide or change its meaning
            refused: with `x` renamed to `inner`, a name would collide or change its meaning
            refused: with `x` renamed to `limit`, a name would collide or change its meaning
            refused: with `x` renamed to `min`, a name would collide or change its meaning
            int f(int other, int unused) { { int inner = 0; other += inner; } return min(other, limit); }
            int f(int max, int unused) { { int inner = 0; max += inner; } return min(max, limit); }
        "#]],
    );
    check(
        "struct S { int $0a, b; }; int $0f(void); int b(void);",
        &["b"],
        expect![[r#"
        refused: with `a` renamed to `b`, a name would collide or change its meaning
        refused: with `f` renamed to `b`, a name would collide or change its meaning
    "#]],
    );
    check(
        "#define M(a) ($0a + b)",
        &["b"],
        expect![[r#"
        refused: this macro already uses the name `b`
    "#]],
    );
    check(
        "#define NEXT (i + 1)\nint f(int $0i) { return NEXT; }\nint g(int i) { return NEXT; }",
        &["j"],
        expect![[r#"
            refused: with `i` renamed to `j`, a name would collide or change its meaning
        "#]],
    );
}

#[test]
fn what_the_source_does_not_spell_is_refused() {
    check(
        "
//- main.cl -DFLAG
#define CALL(name) name##_impl()
#define BOTH(name) (name + name##2)
int $0sum_impl(void) { return $0FLAG + $0M_PI_F; }
$0uint f(float2 v, int $0a, int a2) { $0return CALL(sum) + $0fabs(v.$0x) + BOTH(a); }
#if $0UNDEFINED
$0f();
#endif",
        &["fresh"],
        expect![[r#"
            refused: `sum_impl` is also made by `##` or by a macro from the command line
            refused: `FLAG` is predefined or comes from the command line
            refused: `M_PI_F` is predefined or comes from the command line
            refused: `uint` is built in
            refused: with `a` renamed to `fresh`, a macro would expand differently
            refused: there is no name here that can be renamed
            refused: `fabs` is built in
            refused: `x` is built in
            refused: `UNDEFINED` is not defined in the source
            refused: `f` is not compiled here, so its meaning is not known
        "#]],
    );
}

use expect_test::{Expect, expect};
use querk_ide::{SourceSymbolKind, completions};

use crate::fixture::Fixture;

const SHOWN: usize = 12;

/// The first labels at each cursor.
#[track_caller]
fn check(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    expect.assert_eq(&fixture.answers(|at| {
        let found = completions(&fixture.db, fixture.units[0], at);
        let labels: Vec<_> = found.iter().take(SHOWN).map(|it| it.label.as_str()).collect();
        format!("[{}]{}", labels.join(" "), if found.len() > SHOWN { " and more" } else { "" })
    }));
}

/// The variables and parameters at each cursor.
#[track_caller]
fn check_variables(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    expect.assert_eq(&fixture.answers(|at| {
        let found = completions(&fixture.db, fixture.units[0], at).into_iter();
        let found = found.filter(|it| {
            matches!(it.kind, SourceSymbolKind::Variable | SourceSymbolKind::Parameter)
        });
        format!(
            "[{}]",
            found.map(|it| format!("{} {}", it.detail, it.label)).collect::<Vec<_>>().join(", ")
        )
    }));
}

#[test]
fn kinds_and_details_in_order_of_relevance() {
    let fixture = Fixture::new(
        "
//- main.cl -DSHUFFLES=2
#define SHIFT(x) (x << 1)
typedef uint shape;
enum { sharp = 12 };
float shade(float x);
void f(int shadow) { float2 shine; sh$0 }
int shown_later(void);",
    );
    let found = completions(&fixture.db, fixture.units[0], fixture.cursors[0]).into_iter();
    let lines = found
        .map(|it| format!("{:?} {} {}", it.kind, it.label, it.detail).trim_end().to_owned() + "\n");
    expect![[r#"
        Variable shine float2
        Parameter shadow int
        Function shade float shade(float x)
        Enumerator sharp 12 (0xc)
        Typedef shape uint
        Builtin shuffle T shuffle(S2 x, U mask)
        Builtin shuffle2 T shuffle2(S2 x, S2 y, U mask)
        Type short
        Type short2
        Type short3
        Type short4
        Type short8
        Type short16
        Macro SHIFT #define SHIFT(x) (x << 1)
        Macro SHUFFLES #define SHUFFLES 2
        Macro SHRT_MAX #define SHRT_MAX 32767
        Macro SHRT_MIN #define SHRT_MIN (-32768)
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn only_locals_in_scope_are_offered() {
    check_variables(
        "
int prototype(int hidden);
void f(int a) {
    $0
    { float a; int inner; $0 }
    for (int i = 0; $0; i++) { $0 }
    for (int j = 0;;) if (a) a = 1; else a = $0;
    int last; $0
}
$0
void unclosed(int b) { if (b) { int c = min(b, $0",
        expect![[r#"
            [int a]
            [int inner, float a]
            [int i, int a]
            [int i, int a]
            [int j, int a]
            [int last, int a]
            []
            [int c, int b]
        "#]],
    );
}

#[test]
fn members_of_any_expression() {
    check(
        "
typedef struct Node { int key; union { float mass; int2 at; }; global struct Node *next; } Node;
Node make(int);
#define ID(x) x
void a(global Node *n) { n[1].next->$0 }
void b(void) { if (make(1).$0) return; }
void c(global Node *n) { n->$0
    a(n); }
void d(Node n) { Node m = { .key = 1, .$0 }; n.M$0; }
void e(Node n) { ID(n.$0); n->$0; n.key.$0; }
void f(Node n[2]) { ID(n[0].next->$0",
        expect![[r#"
            [key mass at next]
            [key mass at next]
            [key mass at next]
            [key mass at next]
            [mass]
            [key mass at next]
            []
            []
            [key mass at next]
        "#]],
    );
}

#[test]
fn swizzles() {
    check(
        "void f(float2 a, int3 b, uchar16 c) { (a + a).$0; b.$0; b.zy$0; b.w$0; c.lo.s0$0; c.e$0; 1.$0; }",
        expect![[r#"
            [x y xy lo hi even odd s0 s1]
            [x y z xy xyz lo hi even odd s0 s1 s2]
            [zy zyx zyy zyz]
            []
            [s0 s00 s01 s02 s03 s04 s05 s06 s07]
            [even]
            []
        "#]],
    );
}

#[test]
fn tags_labels_directives_and_the_language() {
    check(
        "
#define LIMIT 1
#define SCALE(factor) fac$0
#ifdef LI$0
#endif
#include \"LI$0\"
#define LI$0
#LI$0
struct Point { int x; };
void f(struct $0) { goto $0; again: barrier(CLK_LO$0); get_gl$0; whi$0; as_ulong1$0; done: ; }",
        expect![[r#"
            [factor]
            [LIMIT]
            []
            []
            []
            [Point]
            [again done]
            [CLK_LOCAL_MEM_FENCE]
            [get_global_id get_global_offset get_global_size]
            [while]
            [as_ulong16]
        "#]],
    );
}

#[test]
fn nothing_in_comments_or_strings() {
    check(
        "
void f(int value) { // val$0
    /* val$0 */ printf(\"val$0\", 'v$0', /**/ val$0);
    \"val$0
    /* $0",
        expect![[r#"
            []
            []
            []
            []
            [value]
            []
            []
        "#]],
    );
}

//! Symbols and semantic tokens.

use std::sync::{Arc, Mutex};

use expect_test::{Expect, expect};
use querk_ide::{
    SourceSymbol, Span, TokenKind, document_symbols, semantic_tokens, workspace_symbols,
};
use querk_queries::Compiler;

use crate::fixture::Fixture;

fn outline(fixture: &Fixture, symbols: &[SourceSymbol], indent: &str) -> String {
    let describe = |SourceSymbol { name, kind, detail, range, children, .. }: &SourceSymbol| {
        let text = fixture.text(fixture.files[0], *range);
        let children = outline(fixture, children, &format!("{indent}  "));
        format!("{indent}{kind:?} {name} | {detail} | {text}\n{children}")
    };
    symbols.iter().map(describe).collect()
}

/// The tokens of the last file, a line for each of its lines.
#[track_caller]
fn check_tokens(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    let file = *fixture.files.last().unwrap();
    let tokens = semantic_tokens(&fixture.db, fixture.units[0], file);
    let line = |token: &querk_ide::SemanticToken| {
        file.line_column(fixture.base(), token.range.start()).line
    };
    let mut shown = String::new();
    for tokens in tokens.chunk_by(|a, b| line(a) == line(b)) {
        let words = tokens.iter().map(|token| {
            let text = fixture.text(file, token.range);
            let TokenKind::Symbol(kind) = token.kind else { return format!("Inactive:{text:?}") };
            let declaration = if token.is_declaration { "+declaration" } else { "" };
            format!(
                "{text}:{kind:?}{declaration}{}",
                if token.is_readonly { "+readonly" } else { "" }
            )
        });
        shown += &(words.collect::<Vec<_>>().join(" ") + "\n");
    }
    expect.assert_eq(&shown);
}

#[test]
fn the_outline_of_a_file() {
    let fixture = Fixture::new(
        "
//- main.cl
#include \"a.h\"
#define KERNEL(name) kernel void name(int n) { }
typedef struct { float x, y; union { int id; }; } Point;
typedef struct Tag { enum Side { LEFT, RIGHT = 4 } side; } Alias;
constant float weights[2] = { 1, 2 }, bias = 0;
float length2(Point p);
KERNEL(made)
kernel void k(global Point *p) { int local_only; }
//- a.h
int elsewhere(void);",
    );
    let symbols = document_symbols(&fixture.db, fixture.units[0], fixture.files[0]);
    expect![[r#"
        Macro KERNEL | kernel void name(int n) { } | #define KERNEL(name) kernel void name(int n) { }
        Struct Point |  | typedef struct { float x, y; union { int id; }; } Point;
          Field x | float | float x, y
          Field y | float | float x, y
          Union (anonymous) |  | union { int id; }
            Field id | int | int id
        Struct Tag |  | typedef struct Tag { enum Side { LEFT, RIGHT = 4 } side; } Alias;
          Enum Side |  | enum Side { LEFT, RIGHT = 4 } side
            Enumerator LEFT | 0 | LEFT
            Enumerator RIGHT | 4 | RIGHT
          Field side | uint | enum Side { LEFT, RIGHT = 4 } side
        Typedef Alias | struct Tag | typedef struct Tag { enum Side { LEFT, RIGHT = 4 } side; } Alias;
        Constant weights | constant float[2] | constant float weights[2] = { 1, 2 }, bias = 0;
        Constant bias | constant float | constant float weights[2] = { 1, 2 }, bias = 0;
        Function length2 | float length2(struct Point p) | float length2(Point p);
        Kernel made | kernel void made(int n) | KERNEL(made)
        Kernel k | kernel void k(global struct Point* p) | kernel void k(global Point *p) { int local_only; }
    "#]].assert_eq(&outline(&fixture, &symbols, ""));
}

#[test]
fn the_search_for_symbols_ranks_and_merges() {
    let fixture = Fixture::new(
        "
//- a.cl
#include \"a.h\"
kernel void box_blur(void) { }
//- b.cl
#include \"a.h\"
void blur(void) { }
void build_lut_row(void) { }
void sharpen(void) { }
//- a.h
#define BLUR_RADIUS 2
enum Mode { MODE_BLUR, MODE_COPY };",
    );
    let found = workspace_symbols(&fixture.db, &fixture.units, "Blur").into_iter();
    let lines = found.map(|(file, it)| {
        format!("{:?} {}\n", it.kind, fixture.show(Span { file, range: it.name_range }))
    });
    expect![[r#"
        Function b.cl:2:6 blur
        Macro a.h:1:9 BLUR_RADIUS
        Kernel a.cl:2:13 box_blur
        Enumerator a.h:2:13 MODE_BLUR
        Function b.cl:3:6 build_lut_row
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn names_have_kinds() {
    check_tokens(
        "
#define TWICE(x) (2 * x)
typedef struct Cell { float4 v; } Cell;
enum { FIRST };
constant int size = 2;
kernel void k(global Cell *cells, const uint n) {
    int i = TWICE(n) + FIRST;
again:
    cells[i].v.x = min(size, INT_MAX) + unknown;
}",
        expect![[r#"
            TWICE:Macro+declaration x:Parameter+declaration x:Parameter
            Cell:Struct+declaration float4:Type v:Field+declaration Cell:Typedef+declaration
            FIRST:Enumerator+declaration+readonly
            size:Constant+declaration+readonly
            k:Kernel+declaration Cell:Typedef cells:Parameter+declaration uint:Type n:Parameter+declaration+readonly
            i:Variable+declaration TWICE:Macro n:Parameter+readonly FIRST:Enumerator+readonly
            again:Label+declaration
            cells:Parameter i:Variable v:Field x:Swizzle min:Builtin size:Constant+readonly INT_MAX:Macro
        "#]],
    );
}

#[test]
fn skipped_regions_are_inactive() {
    check_tokens(
        "
#ifdef DEBUG
#define LOG 1
int skipped(void);
#if 1
#endif
#else
int kept(void);
#endif
#if 0
#endif
#if 0
never closed",
        expect![[r##"
            DEBUG:Macro
            Inactive:"#define LOG 1\nint skipped(void);\n#if 1\n#endif"
            kept:Function+declaration
            Inactive:"never closed"
        "##]],
    );
}

#[test]
fn a_region_that_any_inclusion_reads_is_active() {
    check_tokens(
        "
//- main.cl
#include \"a.h\"
#include \"a.h\"
//- a.h
#ifndef GUARD
#define GUARD
int kept(void);
#if 0
int skipped(void);
#endif
#endif",
        expect![[r#"
            GUARD:Macro
            GUARD:Macro+declaration
            kept:Function+declaration
            Inactive:"int skipped(void);"
        "#]],
    );
}

#[test]
fn an_edit_checks_one_function_again_and_a_compile_takes_no_notes() {
    const SOURCE: &str =
        "#include \"a.h\"\n#define F f\nint f(void) { return 1; }\nkernel void k(void) { F(); }";
    let executed = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&executed);
    let db = Compiler::observed(move |event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(database_key.ingredient_index());
        }
    });
    let mut fixture =
        Fixture::in_database(db, &format!("{SOURCE}\n//- a.h\nint g(void) {{ return 0; }}"));
    let editor_queries = |fixture: &Fixture| {
        let executed = std::mem::take(&mut *executed.lock().unwrap()).into_iter();
        let names = executed.map(|index| fixture.base().ingredient_debug_name(index).into_owned());
        names.filter(|name| name == "facts" || name.ends_with("_notes")).collect::<Vec<_>>()
    };
    let (unit, file) = (fixture.units[0], fixture.files[0]);

    assert!(fixture.db.compile(unit).output.is_some());
    assert!(editor_queries(&fixture).is_empty());
    semantic_tokens(&fixture.db, unit, file);
    assert_eq!(editor_queries(&fixture), ["facts", "facts", "preamble_notes", "rest_notes"]);
    fixture.db.set_text("main.cl", SOURCE.replace("return 1", "return 1 + 1"));
    semantic_tokens(&fixture.db, unit, file);
    assert_eq!(editor_queries(&fixture), ["facts", "rest_notes"]);
}

//! Which queries run again after an edit.

use std::path::Path;
use std::sync::{Arc, Mutex};

use expect_test::{Expect, expect};
use querk_base::{BaseDatabase, Options, SourceFile, Unit};
use querk_sema::{diagnostics, kernels};
use salsa::plumbing::AsId;
use salsa::{Database, EventKind};

use crate::{messages, unit_in};

const HEADER: &str = "// header
typedef struct Pair { float a, b; } Pair;
constant float weights[] = { 0.25f };
float sum(global Pair *p) { return p->a + p->b; }
";

const ROOT: &str = "#include \"b.h\"
// root
float scale(float x) { return x * 2.0f; }
kernel void first(global Pair *p) { p->a = scale(sum(p)); }
kernel void second(global float *out) { *out = weights[0]; }
";

/// Lists the queries that `edit` makes run again, with the item of those that have one.
#[track_caller]
fn check(edit: impl FnOnce(&mut BaseDatabase, Unit), expect: Expect) {
    let executed = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&executed);
    let mut db = BaseDatabase::observed(move |event| {
        if let EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(database_key);
        }
    });
    SourceFile::set_text(&mut db, Path::new("b.h"), HEADER.to_owned());
    let unit = unit_in(&mut db, &[], ROOT);
    let compile = |db: &BaseDatabase| (diagnostics(db, unit).len(), kernels(db, unit).len());
    assert_eq!(compile(&db), (0, 2));

    executed.lock().unwrap().clear();
    edit(&mut db, unit);
    assert_eq!(compile(&db), (0, 2));
    let executed = executed.lock().unwrap().clone();
    let items = querk_syntax::items(&db, unit);
    let mut lines = Vec::new();
    for key in executed {
        let query = db.ingredient_debug_name(key.ingredient_index());
        lines.push(match items.iter().find(|item| item.as_id() == key.key_index()) {
            Some(item) => format!("{query}({})\n", item.key(&db).text(&db)),
            None => format!("{query}\n"),
        });
    }
    lines.sort();
    expect.assert_eq(&lines.concat());
}

fn replace(
    path: &'static str,
    old: &'static str,
    new: &'static str,
) -> impl FnOnce(&mut BaseDatabase, Unit) {
    move |db, _| {
        let text = SourceFile::open(db, Path::new(path)).text(db).replacen(old, new, 1);
        SourceFile::set_text(db, Path::new(path), text);
    }
}

#[test]
fn a_comment_stops_at_the_lexer() {
    check(
        replace("a.cl", "// root", "// root\n\n/* more */"),
        expect![[r#"
            absence
            tokens
        "#]],
    );
    check(
        replace("b.h", "// header", "// header\n// more"),
        expect![[r#"
            absence
            tokens
        "#]],
    );
}

#[test]
fn a_body_edit_checks_that_body() {
    check(
        replace("a.cl", "2.0f", "3.0f + x"),
        expect![[r#"
            absence
            declarations(scale)
            diagnostics
            is_truncated
            items_of
            items_with_problems
            leading_directives
            parse(scale)
            preprocess
            tokens
            typed(scale)
            visible(scale)
        "#]],
    );
}

#[test]
fn a_new_function_checks_no_other() {
    check(
        replace("a.cl", "// root", "int added(void) { return 1; }"),
        expect![[r#"
            absence
            declarations(added)
            diagnostics
            functions_of
            is_truncated
            items_of
            items_with_problems
            kernels_of
            leading_directives
            parse(added)
            preprocess
            scope
            tag_definition
            tokens
            typed(added)
            visible(added)
            visible(first)
            visible(scale)
            visible(second)
        "#]],
    );
}

#[test]
fn new_values_in_a_table_do_not_check_its_users() {
    check(
        replace("b.h", "0.25f", "0.5f"),
        expect![[r#"
            absence
            declarations(decl:weights)
            diagnostics
            is_truncated
            items_of
            items_of
            items_with_problems
            parse(decl:weights)
            preamble
            preprocess
            tokens
            typed(decl:weights)
            visible(decl:weights)
        "#]],
    );
}

#[test]
fn a_new_signature_checks_the_callers() {
    check(
        replace("a.cl", "float x", "double x"),
        expect![[r#"
            absence
            declarations(scale)
            diagnostics
            functions_of
            is_truncated
            items_of
            items_with_problems
            kernels_of
            leading_directives
            parse(scale)
            preprocess
            tokens
            typed(first)
            typed(scale)
            visible(scale)
        "#]],
    );
}

#[test]
fn code_generation_options_run_nothing() {
    let options = Options::from_flags(&["-O0", "-spv-version=1.5"], Path::new("")).unwrap();
    check(|db, unit| unit.set_options(db, options), expect![""]);
}

#[test]
fn creating_a_header_reaches_its_includer() {
    let mut db = BaseDatabase::default();
    let unit = unit_in(&mut db, &[], ROOT);
    assert!(messages(&db, unit).contains("file-not-found"));
    SourceFile::set_text(&mut db, Path::new("b.h"), HEADER.to_owned());
    assert_eq!(messages(&db, unit), "");
}

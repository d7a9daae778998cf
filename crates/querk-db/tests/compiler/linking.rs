//! Linking derives a module from units, and changes none of them.

use std::sync::{Arc, Mutex};

use querk_base::Options;
use querk_queries::Compiler;
use querk_testkit::validate;

use crate::support::launch;

#[test]
fn a_unit_is_in_several_modules_and_is_checked_once() {
    let executed = Arc::new(Mutex::new(Vec::new()));
    let log = executed.clone();
    let mut db = Compiler::observed(move |event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(format!("{database_key:?}"));
        }
    });
    let files = [
        (
            "main.cl",
            "int step(int x); extern constant int base; constant int *constant start = &base;
             static int own(int x) { return 100 * x; }
             kernel void k(global int *p) { *p = own(step(*start)); }",
        ),
        (
            "twice.cl",
            "constant int base = 3; static int own(int x) { return 2 * x; } int step(int x) { return own(x); }",
        ),
        ("next.cl", "constant int base = 8; int step(int x) { return x + 1; }"),
    ];
    let [main, twice, next] = files.map(|(path, text)| {
        db.set_text(path, text);
        db.unit(path, &Options::default())
    });
    let result = |db: &Compiler, other| {
        let words = db.link(&[main, other], None).output.unwrap();
        validate(&words).unwrap();
        launch(&words, &[1], &["buffer:int:0"])
    };
    assert_eq!(result(&db, twice), "p: 600");
    assert_eq!(result(&db, next), "p: 900");
    assert_eq!(result(&db, twice), "p: 600");
    let bodies = executed.lock().unwrap().iter().filter(|it| it.starts_with("typed(")).count();
    assert_eq!(bodies, 10, "five functions and five other declarations");
    assert_eq!(db.compile(main).diagnostics[0].code.name(), "undefined-variable");

    db.set_text("next.cl", files[2].1.replace("+ 1", "+ 2"));
    assert_eq!(result(&db, next), "p: 1000");
}

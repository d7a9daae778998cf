//! A panic in a query is a diagnostic, and the database goes on. The panics come from an observer.

use std::cell::Cell;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use querk_base::{Options, Unit};
use querk_queries::Compiler;
use salsa::EventKind;

use crate::support::{compile, open_internally};

const SOURCE: &str = "int twice(int x) { return 2 * x; }
kernel void scale(global int *p) { *p = twice(*p); }";

/// A database in which each run of `query` panics, for as long as the switch is on.
fn faulty(query: &'static str) -> (Compiler, Unit, Arc<AtomicBool>) {
    thread_local!(static IS_IN_QUERY: Cell<bool> = const { Cell::new(false) });

    let switch = Arc::new(AtomicBool::new(true));
    let is_on = switch.clone();
    let mut db = Compiler::observed(move |event| match event.kind {
        // This comes before the query starts, and the other when it first asks for something.
        EventKind::WillExecute { database_key } => {
            IS_IN_QUERY.set(format!("{database_key:?}").starts_with(&format!("{query}(")));
        }
        EventKind::WillCheckCancellation if IS_IN_QUERY.take() => {
            assert!(!is_on.load(Ordering::Relaxed), "planted");
        }
        _ => {}
    });
    db.set_text("test.cl", SOURCE);
    let unit = db.unit("test.cl", &Options::default());
    (db, unit, switch)
}

/// The one diagnostic of compiling.
fn fault(db: &Compiler, unit: Unit) -> String {
    let compiled = db.compile(unit);
    assert_eq!((compiled.output, compiled.diagnostics.len()), (None, 1));
    compiled.diagnostics[0].render_short(db.base())
}

#[test]
fn a_fault_names_the_stage_and_the_function() {
    for (query, place, activity) in [
        ("preprocess", "1:1", "compiling this file"),
        ("typed", "1:5", "reading `twice`"),
        ("lowered", "2:13", "lowering `scale`"),
        ("simplified", "2:13", "optimising `scale`"),
        ("legalized", "2:13", "legalising `scale`"),
        ("code", "2:13", "writing `scale`"),
        ("module_within", "1:1", "compiling this file"),
    ] {
        let (db, unit, _) = faulty(query);
        let message = format!("querk has a fault in {activity}: planted");
        assert_eq!(fault(&db, unit), format!("test.cl:{place}: error[internal-error]: {message}"));
    }
}

#[test]
fn other_work_and_later_edits_go_on() {
    let (mut db, unit, switch) = faulty("code");
    assert!(fault(&db, unit).contains("writing"));

    db.set_text("other.cl", "int unused(void) { return 1; }");
    assert!(db.compile(db.unit("other.cl", &Options::default())).output.is_some());
    assert_eq!(db.check(unit), []);

    switch.store(false, Ordering::Relaxed);
    assert_eq!(db.compile(unit).output, Some(compile(SOURCE, &[])));
    let edited = SOURCE.replace('2', "3");
    db.set_text("test.cl", &edited);
    let (fresh, fresh_unit) = open_internally(&edited, &[]);
    assert_eq!(db.compile(unit), fresh.compile(fresh_unit));
}

#[test]
fn each_thread_that_needs_the_query_gets_the_same_diagnostic() {
    let (db, unit, _) = faulty("code");
    let spawn = |db: Compiler| std::thread::spawn(move || fault(&db, unit));
    for thread in [(); 4].map(|()| spawn(db.clone())) {
        assert_eq!(thread.join().unwrap(), fault(&db, unit));
    }
}

/// A hook belongs to the whole process, so this runs another test alone, under Rust's own hook.
#[test]
fn the_programs_panic_hook_sees_the_panic() {
    let mut test = Command::new(std::env::current_exe().unwrap());
    test.args(["--nocapture", "--exact", "faults::other_work_and_later_edits_go_on"]);
    let output = test.env("RUST_BACKTRACE", "0").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    assert_eq!(String::from_utf8(output.stderr).unwrap().matches("planted").count(), 1);
}

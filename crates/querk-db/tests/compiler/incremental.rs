//! Which queries run after an edit. Each result must also equal a cold compile's.

use std::sync::{Arc, Mutex};

use expect_test::expect;
use querk_db::{Database, Options, Stage, Unit};
use salsa::plumbing::AsId;

use crate::support::compile;

struct Session {
    db: Database,
    unit: Unit,
    source: String,
    executed: Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

impl Session {
    fn new(source: &str) -> Session {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let log = executed.clone();
        let mut db = Database::observed(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(database_key);
            }
        });
        db.set_text("test.cl", source);
        let unit = db.unit("test.cl", &Options::default());
        assert!(db.compile(unit).output.is_some());
        Session { db, unit, source: source.to_owned(), executed }
    }

    /// The queries that ran for a function or a kernel, and those that join the kernels.
    fn edit(&mut self, from: &str, to: &str) -> String {
        assert!(self.source.contains(from));
        self.source = self.source.replace(from, to);
        self.executed.lock().unwrap().clear();
        self.db.set_text("test.cl", &self.source);
        assert_eq!(self.db.compile(self.unit).output, Some(compile(&self.source, &[])));
        let executed = self.executed.lock().unwrap().clone();
        executed.into_iter().filter_map(|key| self.describe(key)).collect()
    }

    fn describe(&self, key: salsa::DatabaseKeyIndex) -> Option<String> {
        let (db, unit) = self.db.internals(self.unit);
        let query = db.ingredient_debug_name(key.ingredient_index());
        let is_key = |name: &&str| {
            let function = querk_lower::function_named(db, unit, &(*name).into());
            function.is_some_and(|function| function.as_id() == key.key_index())
        };
        match ["twice", "lookup", "scale", "clear", "unused"].into_iter().find(is_key) {
            Some(name) => Some(format!("{query}({name})\n")),
            None => matches!(&*query, "abi" | "module").then(|| format!("{query}\n")),
        }
    }

    fn assembly(&self) -> String {
        self.db.dump(self.unit, Stage::Assembly).output.unwrap()
    }
}

const SOURCE: &str = "
    constant int primes[4] = {2, 3, 5, 7919};
    int twice(int x) { return 2 * x; }
    kernel void lookup(global int *p) {
        local int seen[8];
        seen[*p] = primes[*p]; p[1] = seen[0];
        p[0] = 1;
    }
    kernel void scale(global int *p) { *p = twice(*p); }
    kernel void clear(global int *p) { *p = 0; }";

#[test]
fn a_global_without_users_is_absent_from_the_next_module() {
    let mut session = Session::new(SOURCE);
    let before = session.assembly();
    assert!(
        before.contains("7919") && before.contains("Private") && before.contains("Workgroup %")
    );

    expect![[r#"
        lowered(lookup)
        call_graph(lookup)
        simplified(lookup)
        optimized(lookup)
        legalized(lookup)
        needs(lookup)
        code(lookup)
        module
    "#]]
    .assert_eq(&session.edit("seen[*p] = primes[*p]; p[1] = seen[0];", ""));
    let after = session.assembly();
    assert!(
        !after.contains("7919") && !after.contains("Private") && !after.contains("Workgroup %")
    );
}

#[test]
fn an_edit_to_a_helper_reaches_only_its_callers() {
    expect![[r#"
        lowered(twice)
        call_graph(scale)
        simplified(twice)
        simplified(scale)
        optimized(scale)
        needs(scale)
        legalized(scale)
        code(scale)
        module
    "#]]
    .assert_eq(&Session::new(SOURCE).edit("2 * x", "x + x"));
}

#[test]
fn an_edit_to_a_table_reaches_only_its_readers() {
    expect![[r#"
        call_graph(lookup)
        optimized(lookup)
        legalized(lookup)
        needs(lookup)
        code(lookup)
        module
    "#]]
    .assert_eq(&Session::new(SOURCE).edit("7919", "11"));
}

#[test]
fn a_comment_or_an_unused_function_reaches_no_kernel() {
    let mut session = Session::new(SOURCE);
    assert_eq!(session.edit("int twice", "// Doubles.\nint twice"), "");
    assert_eq!(session.edit("int twice", "int unused(void) { return 1; }\nint twice"), "");
}

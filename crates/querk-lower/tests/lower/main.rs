//! Lowers source text, and verifies every function that comes of it.

mod builtins;
mod control;
mod expressions;
mod records;
mod units;

use std::fmt::Write;
use std::path::Path;

use expect_test::Expect;
use querk_base::{BaseDatabase, Options, SourceFile, Unit};
use querk_ir::Symbol;
use querk_lower::{Lowered, function_named, global_named, locate, lowered};

struct Fixture {
    db: BaseDatabase,
    unit: Unit,
}

impl Fixture {
    fn new(source: &str, flags: &[&str]) -> Fixture {
        let mut db = BaseDatabase::default();
        let root = SourceFile::set_text(&mut db, Path::new("test.cl"), source.to_owned());
        let options = Options::from_flags(flags, Path::new("")).unwrap();
        let unit = Unit::with_options(&db, root, options);
        Fixture { db, unit }
    }

    fn assert_clean(&self, unit: Unit) {
        let diagnostics = querk_sema::diagnostics(&self.db, unit);
        let messages: Vec<_> = diagnostics.iter().map(|diagnostic| &diagnostic.message).collect();
        assert!(
            messages.is_empty(),
            "{}: {messages:?}",
            unit.root(&self.db).path(&self.db).display()
        );
    }

    /// The unit's own functions, in source order.
    fn names(&self) -> Vec<Symbol> {
        let functions = querk_sema::functions(&self.db, self.unit).into_iter();
        functions.map(|function| function.key(&self.db).text(&self.db).into()).collect()
    }

    /// Checks that the function is well formed, and that all it mentions exists and fits.
    fn verified(&self, name: &Symbol) -> &Lowered {
        let (db, unit) = (&self.db, self.unit);
        let key = function_named(db, unit, name).unwrap_or_else(|| panic!("no `{name}`"));
        self.assert_clean(*key.unit(db));
        let result = lowered(db, key);
        let function = &result.function;
        assert_eq!(function.name(), name);
        assert_eq!(querk_ir::verify(function), Ok(()), "{function}");
        for (_, global) in function.globals() {
            assert!(global_named(db, unit, global).is_some(), "no `{global}`");
        }
        for (call, callee) in function.calls() {
            let key = function_named(db, unit, callee).unwrap_or_else(|| panic!("no `{callee}`"));
            let callee = &lowered(db, key).function;
            let passed = function.args(call).iter().map(|&arg| function.ty(arg));
            let taken = callee.params().iter().map(|&param| callee.ty(param));
            assert!(passed.eq(taken), "{function}\ncalls\n{callee}");
            assert_eq!(function.ty(call), callee.signature.result, "{function}");
        }
        result
    }
}

fn check(source: &str, expected: Expect) {
    check_with(source, &[], expected);
}

/// Shows each function, or its refusals if it has any.
fn check_with(source: &str, flags: &[&str], expected: Expect) {
    let fixture = Fixture::new(source, flags);
    fixture.assert_clean(fixture.unit);
    let mut text = String::new();
    for name in fixture.names() {
        let Lowered { function, refusals } = fixture.verified(&name);
        if refusals.is_empty() {
            write!(text, "{function}").unwrap();
        }
        for refusal in refusals {
            let span = locate(&fixture.db, fixture.unit, &name, refusal.node).unwrap().span;
            writeln!(text, "{} at `{}`: {}", refusal.code, &source[span.range], refusal.message)
                .unwrap();
        }
    }
    expected.assert_eq(&text);
}

//! One small input for each kind of fault that fuzzing has found.

use querk_db::{Database, Options, Severity};

use crate::support::with_stack;

/// `codes` are those of the errors, from `compile` and from `check` alike.
#[track_caller]
fn check_errors(path: &str, source: &str, flags: &[&str], codes: &[&str]) {
    let (compiled, checked) = with_stack(|| {
        let mut db = Database::new();
        db.set_text(path, source);
        let unit = db.unit(path, &Options::from_flags(flags, "").unwrap());
        (db.compile(unit).diagnostics, db.check(unit))
    });
    for diagnostics in [compiled, checked] {
        let errors = diagnostics.iter().filter(|it| it.severity == Severity::Error);
        assert_eq!(errors.map(|it| it.code).collect::<Vec<_>>(), codes, "{diagnostics:?}");
    }
}

#[test]
fn a_call_through_a_conflicting_declaration_is_not_followed() {
    let source = "uint f(uint x) { return as_uint(as_uchar4(x).wzyx); }
        ulong f(ulong x);
        kernel void k(global uint *p) { p[get_global_id(0)] = f(*p); }";
    check_errors("test.cl", source, &[], &["redefinition"]);
}

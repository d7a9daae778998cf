//! The lookups of the C++ parser: what they depend on, and that they end.

use std::path::Path;
use std::sync::{Arc, Mutex};

use querk_base::{BaseDatabase, Options, SourceFile, Unit};
use querk_syntax::{dump_ast, items, parse};
use salsa::plumbing::AsId;
use salsa::{Database, EventKind};

use crate::{fixture, with_large_stack};

const CLASSES: &str = "
struct Other { typedef int width; };
struct Base { static constexpr int width = 1; constexpr int get() { return 2; } };
struct Derived : Base {};
constexpr int user() { return (Derived::width) - 1; }
";

/// The items that are parsed again, and whether `user` then has a cast.
fn after_edit(old: &str, new: &str) -> (Vec<String>, bool) {
    let executed = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&executed);
    let mut db = BaseDatabase::observed(move |event| {
        if let EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(database_key);
        }
    });
    let root = SourceFile::set_text(&mut db, Path::new("a.hip"), CLASSES.to_owned());
    let unit = Unit::with_options(&db, root, Options::from_flags(&["-xhip"], "").unwrap());
    dump_ast(&db, unit);
    executed.lock().unwrap().clear();

    SourceFile::set_text(&mut db, Path::new("a.hip"), CLASSES.replace(old, new));
    dump_ast(&db, unit);
    let executed = executed.lock().unwrap().clone();
    let parses =
        executed.iter().filter(|it| db.ingredient_debug_name(it.ingredient_index()) == "parse");
    let items = items(&db, unit);
    let item = |id| items.iter().find(|item| item.as_id() == id).unwrap().key(&db).text(&db);
    let mut exprs = parse(&db, *items.last().unwrap()).exprs.values();
    let has_cast = exprs.any(|it| matches!(it.kind, querk_syntax::ast::ExprKind::Cast { .. }));
    (parses.map(|key| item(key.key_index())).collect(), has_cast)
}

#[test]
fn an_edit_to_a_members_body_or_value_parses_no_other_item() {
    for (old, new) in [("return 2;", "return sizeof(Other);"), ("width = 1", "width = 3")] {
        assert_eq!(after_edit(old, new), (vec!["decl:Base".to_owned()], false));
    }
}

#[test]
fn a_member_that_becomes_a_type_is_read_so_through_a_derived_class() {
    let (parsed, has_cast) = after_edit("static constexpr int width = 1", "typedef int width");
    assert!(has_cast && parsed.contains(&"user".to_owned()), "{parsed:?}");
}

fn check_parses(text: String) {
    with_large_stack(move || {
        let (db, unit) = fixture(&["-xhip"], &text);
        assert!(parse(&db, *items(&db, unit).last().unwrap()).errors.is_empty());
    });
}

#[test]
fn bases_and_aliases_in_a_circle_end_the_lookup() {
    let circles = "struct A; struct B : A {}; struct A : B {}; namespace x = x; using y = y::y;
        struct C { using C::z; typedef u::v u; typedef C::s s; };";
    let uses =
        ["A::q", "x::q", "y::q", "C::z", "C::u::q", "C::s::q"].map(|it| format!("({it}) - 1"));
    check_parses(format!("{circles} int sum = {};", uses.join(" + ")));
}

/// Each `<` may start template arguments, until the token after its `>` shows that it does not.
#[test]
fn nested_guesses_are_made_once() {
    let comparisons = "f().n < ".repeat(60) + "1" + &" > 1".repeat(60);
    check_parses(format!("struct S {{ template <int> int n(); }}; bool b = {comparisons};"));
}

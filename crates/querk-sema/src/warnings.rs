//! Valid code that is probably a mistake. Each warning reads a typed body that has no errors, and
//! stays silent where it cannot be sure.

mod conversions;
mod missing_return;
mod uninitialized;

use querk_base::{Code, Db, Diagnostic, Unit};
use querk_syntax::{NodeId, Part};

use crate::queries::{Function, Problem, body, functions_of, signature};
use crate::tree::{Body, PlaceKind};

/// The warnings whose code `is_wanted`, whether or not `-w` is given.
pub fn warnings<'db>(
    db: &'db dyn Db,
    function: Function<'db>,
    is_wanted: fn(Code) -> bool,
) -> impl Iterator<Item = Diagnostic> {
    function_warnings(db, function).iter().filter(move |it| is_wanted(it.code)).map(
        move |problem| {
            Diagnostic::new(
                problem.code,
                &problem.message,
                function.item(db).locate(db, problem.node),
            )
        },
    )
}

/// In source order.
pub fn functions_with_warnings<'db>(
    db: &'db dyn Db,
    unit: Unit,
) -> impl Iterator<Item = Function<'db>> {
    Part::BOTH.into_iter().flat_map(move |part| warned_of(db, unit, part)).copied()
}

#[salsa::tracked(returns(deref))]
fn warned_of<'db>(db: &'db dyn Db, unit: Unit, part: Part) -> Vec<Function<'db>> {
    let has_warnings = |&function: &Function<'db>| !function_warnings(db, function).is_empty();
    functions_of(db, unit, part).iter().copied().filter(has_warnings).collect()
}

#[salsa::tracked(returns(deref))]
fn function_warnings<'db>(db: &'db dyn Db, function: Function<'db>) -> Vec<Problem> {
    let body = body(db, function);
    if body.has_errors || function.item(db).pragmas(db).is_embedded {
        return Vec::new();
    }
    let tokens = function.item(db).tokens(db);
    let mut problems = unused_variables(db, body);
    problems.extend(uninitialized::reads(db, body));
    problems.extend(missing_return::check(db, body, signature(db, function), tokens.len()));
    problems.extend(conversions::check(db, body, tokens));
    problems.sort_by_key(|problem| problem.node.0);
    problems.dedup();
    problems
}

fn problem(code: Code, message: String, node: NodeId) -> Problem {
    Problem::new(code, message, node)
}

fn unused_variables(db: &dyn Db, body: &Body) -> Vec<Problem> {
    let mut is_used = la_arena::ArenaMap::default();
    for place in body.places.values() {
        if let PlaceKind::Local(local) = place.kind {
            is_used.insert(local, ());
        }
    }
    let variables = body.locals.iter().skip(body.params.len());
    let unused = variables.filter(|&(id, local)| !is_used.contains_idx(id) && !local.may_be_unused);
    unused
        .filter_map(|(_, local)| {
            Some(problem(
                Code::UnusedVariable,
                format!("`{}` is never used", local.name?.text(db)),
                local.node,
            ))
        })
        .collect()
}

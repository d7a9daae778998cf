//! Leaves out the errors that only follow from a bracket without a partner.
//!
//! After one, the parser cannot tell where lists and statements end. What it reads from there on is
//! a guess, and so is what such a declaration offers to the items below it.

use querk_base::Db;
use querk_syntax::ast::SyntaxErrorKind;
use querk_syntax::{Item, ItemKind, Name, parse, sym};
use rustc_hash::FxHashSet;

use crate::queries::{Problem, typed};

/// The problems of `items`, which are in source order, that are worth showing. There is at least
/// one error if they have any.
pub(crate) fn own_problems<'db>(
    db: &'db dyn Db,
    items: &[Item<'db>],
) -> Vec<(Item<'db>, &'db Problem)> {
    let mut shown = Vec::new();
    // Any of these may be a name that a broken declaration was meant to declare.
    let mut doubtful: FxHashSet<Name> = FxHashSet::default();
    for &item in items {
        let tokens = item.tokens(db);
        if tokens.iter().any(|name| doubtful.contains(name)) {
            continue;
        }
        let derailed_at = derailed_at(db, item);
        let is_trusted = |problem: &&Problem| {
            derailed_at.is_none_or(|token| *problem.node.tokens().start() <= token)
        };
        let problems = typed(db, item).problems.iter().filter(is_trusted);
        shown.extend(problems.map(|problem| (item, problem)));

        let head = head(db, item);
        if derailed_at.is_some() && !is_balanced(head) {
            let is_declarable = |name: &&Name| name.is_identifier() && !name.is_builtin_type();
            doubtful.extend(head.iter().filter(is_declarable));
        }
    }
    shown
}

/// The token of the first syntax error in an item whose brackets do not pair up. A block that is
/// only left open is read correctly to its end.
fn derailed_at<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<usize> {
    let first =
        parse(db, item).errors.iter().find(|error| error.kind != SyntaxErrorKind::UnclosedBlock)?;
    (!is_balanced(item.tokens(db))).then(|| *first.node.tokens().start())
}

/// All but a function's body.
fn head<'db>(db: &'db dyn Db, item: Item<'db>) -> &'db [Name] {
    let tokens = item.tokens(db);
    let last = tokens.windows(2).position(|pair| pair == [sym::R_PAREN, sym::L_BRACE]);
    match (item.key(db).kind, last) {
        (ItemKind::Function, Some(last)) => &tokens[..=last],
        _ => tokens,
    }
}

fn is_balanced(tokens: &[Name]) -> bool {
    let count = |bracket: Name| tokens.iter().filter(|&&name| name == bracket).count();
    [(sym::L_PAREN, sym::R_PAREN), (sym::L_BRACKET, sym::R_BRACKET), (sym::L_BRACE, sym::R_BRACE)]
        .into_iter()
        .all(|(opener, closer)| count(opener) == count(closer))
}

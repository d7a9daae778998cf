//! Which of a unit's definitions the units linked with it can see.

use querk_base::{Db, Unit};
use querk_syntax::ast::{Specifiers, StmtKind, Storage};
use querk_syntax::{Item, Name, is_cpp, parse, scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    /// Visible, but several units may define it, as they do if it is in a header.
    Inline,
    External,
}

/// The linkage of a name at program scope, from all its declarations.
pub fn linkage(db: &dyn Db, unit: Unit, name: Name) -> Linkage {
    let items = scope(db, unit).bindings(name).map(|binding| binding.item);
    let declarations: Vec<Specifiers> = items.filter_map(|item| specifiers(db, item)).collect();
    let is_template_or_member = declarations.is_empty() && is_cpp(db, unit);
    if declarations.iter().any(|it| it.storage == Some(Storage::Static)) {
        Linkage::Internal
    } else if is_template_or_member || declarations.iter().any(|it| it.is_inline || it.is_constexpr)
    {
        Linkage::Inline
    } else {
        Linkage::External
    }
}

fn specifiers<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<Specifiers> {
    let ast = parse(db, item);
    match ast[ast.root?].kind {
        StmtKind::Function { head, .. } => Some(ast[head].specifiers),
        StmtKind::Declaration(declaration) => Some(ast[declaration].specifiers),
        _ => None,
    }
}

//! The crate's queries.

use std::sync::Arc;

use querk_base::{Code, Db, Diagnostic, Location, Unit};
use querk_syntax::ast::{SyntaxError, SyntaxErrorKind, beyond_native};
use querk_syntax::{
    Item, ItemKey, ItemKind, NodeId, Part, Scope, is_cpp, is_truncated, items_of, locate,
    preamble_scope, preprocessor_diagnostics, scope,
};

use crate::check;
use crate::entities::{Declarations, declarations};
use crate::follow_on::own_problems;
use crate::heads::{Signature, SourceFunctionKey};
use crate::instances;
use crate::qualified::Qualified;
use crate::statics::{Static, StaticKey};
use crate::tree::Body;

/// A function that has a body: the key for [`body`] and for every later stage.
#[salsa::interned(debug)]
pub struct Function<'db> {
    #[returns(copy)]
    pub item: Item<'db>,
    /// In C++ an item may define many: the members of a class, or the instances of a template.
    #[returns(copy)]
    pub path: Option<Qualified>,
}

impl<'db> Function<'db> {
    pub fn unit(self, db: &'db dyn Db) -> Unit {
        self.item(db).unit(db)
    }

    /// Whether it is in one of querk's own HIP headers.
    pub fn is_embedded(self, db: &'db dyn Db) -> bool {
        self.path(db).is_some() && self.item(db).pragmas(db).is_embedded
    }

    pub fn key(self, db: &'db dyn Db) -> SourceFunctionKey {
        signature(db, self).key
    }
}

/// A diagnostic without a position.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Problem {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) node: NodeId,
    pub(crate) related: Option<(ItemKey, NodeId, &'static str)>,
    /// The token to show instead, if `node` starts on another line. It is the one that clang shows.
    pub(crate) anchor: Option<NodeId>,
    /// The item that `node` is in, if that is not the one being checked.
    pub(crate) item: Option<ItemKey>,
    /// It is about a part of C++ that only clang reads.
    pub(crate) is_beyond_native: bool,
}

impl Problem {
    pub(crate) fn new(code: Code, message: String, node: NodeId) -> Problem {
        Problem {
            code,
            message,
            node,
            related: None,
            anchor: None,
            item: None,
            is_beyond_native: false,
        }
    }

    /// `what` is plural.
    pub(crate) fn beyond_native(what: &str, node: NodeId) -> Problem {
        Problem {
            is_beyond_native: true,
            ..Problem::new(Code::Unsupported, beyond_native(what), node)
        }
    }

    /// Whether the parser may have found it.
    pub(crate) fn is_syntax(&self) -> bool {
        self.code == Code::Syntax || self.is_beyond_native
    }

    /// Whether it stays an error where a mistake would only make a substitution fail.
    pub(crate) fn is_hard(&self) -> bool {
        matches!(self.code, Code::Syntax | Code::Unsupported | Code::LimitExceeded)
    }

    /// `checked` is the item whose check found it.
    pub(crate) fn locate<'db>(&self, db: &'db dyn Db, checked: Item<'db>) -> Diagnostic {
        let unit = checked.unit(db);
        let at = |node| match self.item {
            Some(item) => locate(db, unit, item, node),
            None => checked.locate(db, node),
        };
        let line = |at: &Location| {
            (at.span.file, at.span.file.line_column(db, at.span.range.start()).line)
        };
        let whole = at(self.node);
        let location = self.anchor.map(at).filter(|anchor| line(anchor) != line(&whole));
        let diagnostic = Diagnostic::new(self.code, &self.message, location.unwrap_or(whole));
        match self.related {
            Some((key, node, label)) => {
                diagnostic.with_related(locate(db, unit, key, node).span, label)
            }
            None => diagnostic,
        }
    }
}

impl From<&SyntaxError> for Problem {
    fn from(error: &SyntaxError) -> Problem {
        Problem {
            is_beyond_native: error.kind == SyntaxErrorKind::BeyondNative,
            ..Problem::new(error.code, error.message.clone(), error.node)
        }
    }
}

/// Everything that checking one item yields.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Typed {
    pub(crate) declarations: Arc<Declarations>,
    /// Empty unless the item is a function.
    pub(crate) body: Body,
    pub(crate) statics: Vec<Arc<Static>>,
    /// Syntax errors too, in source order.
    pub(crate) problems: Vec<Problem>,
}

#[salsa::tracked]
pub(crate) fn typed<'db>(db: &'db dyn Db, item: Item<'db>) -> Typed {
    check::item(db, item)
}

/// The signature of the function that `item` defines, if its head is whole enough to have one.
fn defined_by<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<&'db Signature> {
    let is_function = item.key(db).kind == ItemKind::Function;
    declarations(db, item).functions.first().filter(|_| is_function)
}

pub fn signature<'db>(db: &'db dyn Db, function: Function<'db>) -> &'db Signature {
    let signature = match function.path(db) {
        Some(path) => instances::of(db, function, path).signature.as_ref(),
        None => defined_by(db, function.item(db)),
    };
    signature.expect("a function is made only for a definition")
}

/// Stays valid across every edit that leaves the function's tokens, and the declarations that it
/// uses, as they were.
pub fn body<'db>(db: &'db dyn Db, function: Function<'db>) -> &'db Body {
    match function.path(db) {
        Some(path) => &instances::of(db, function, path).body,
        None => &typed(db, function.item(db)).body,
    }
}

/// Every function that the unit defines, in source order.
pub fn functions<'db>(db: &'db dyn Db, unit: Unit) -> Vec<Function<'db>> {
    Part::BOTH.map(|part| functions_of(db, unit, part)).concat()
}

/// In source order.
pub fn kernels<'db>(db: &'db dyn Db, unit: Unit) -> Vec<Function<'db>> {
    Part::BOTH.map(|part| kernels_of(db, unit, part)).concat()
}

/// Asks for the declarations of all items in order, so a long chain of them never recurses.
#[salsa::tracked(returns(deref))]
pub(crate) fn functions_of<'db>(db: &'db dyn Db, unit: Unit, part: Part) -> Vec<Function<'db>> {
    if is_cpp(db, unit) {
        // What a header's templates come to depends on the rest.
        let functions = (part == Part::Rest).then(|| &instances::program(db, unit).functions);
        return functions.cloned().unwrap_or_default();
    }
    let items = items_of(db, unit, part).iter().filter(|&&item| defined_by(db, item).is_some());
    items.map(|&item| Function::new(db, item, None)).collect()
}

#[salsa::tracked(returns(deref))]
fn kernels_of<'db>(db: &'db dyn Db, unit: Unit, part: Part) -> Vec<Function<'db>> {
    let is_kernel = |&function: &Function<'db>| signature(db, function).attributes.is_kernel;
    functions_of(db, unit, part).iter().copied().filter(is_kernel).collect()
}

/// The definition that `key` names, or none if the function is only declared.
#[salsa::tracked(returns(copy))]
pub fn function<'db>(db: &'db dyn Db, unit: Unit, key: SourceFunctionKey) -> Option<Function<'db>> {
    if is_cpp(db, unit) {
        return instances::function(db, unit, key.qualified(db)?);
    }
    let find_in = |scope: &Scope<'db>| {
        let mut items = scope.bindings(key.name(db)).map(|binding| binding.item);
        items.find(|&item| defined_by(db, item).is_some_and(|it| it.key == key))
    };
    let item = find_in(preamble_scope(db, unit)).or_else(|| find_in(scope(db, unit)))?;
    Some(Function::new(db, item, None))
}

/// The object that `key` names, or none if it is only declared `extern`.
#[salsa::tracked(returns(as_deref))]
pub fn static_data(db: &dyn Db, unit: Unit, key: StaticKey) -> Option<Arc<Static>> {
    if is_cpp(db, unit) {
        let statics = &instances::instance(db, unit, key.holder(db)?)?.statics;
        return statics.iter().find(|data| data.key == key).cloned();
    }
    let scope = scope(db, unit);
    let defined_in = |item| typed(db, item).statics.iter().find(|data| data.key == key).cloned();
    match key.owner(db) {
        Some(owner) => defined_in(scope.item(owner)?),
        // A definition with an initialiser may follow a tentative one.
        None => scope.bindings(key.0).filter_map(|binding| defined_in(binding.item)).last(),
    }
}

/// The items that have something to report. It keeps [`diagnostics`], which every edit to the text
/// invalidates, from visiting the others.
#[salsa::tracked(returns(deref))]
fn items_with_problems<'db>(db: &'db dyn Db, unit: Unit, part: Part) -> Vec<Item<'db>> {
    items_of(db, unit, part)
        .iter()
        .copied()
        .filter(|&item| !typed(db, item).problems.is_empty())
        .collect()
}

/// The errors and warnings of the preprocessor, then those of each item in source order, with `-w`
/// and `-Werror` applied. Every function is checked, whether or not a kernel calls it.
#[salsa::tracked(returns(deref))]
pub fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let mut diagnostics = preprocessor_diagnostics(db, unit);
    if is_truncated(db, unit) {
        // Errors in items would be mere echoes.
    } else if is_cpp(db, unit) {
        diagnostics.extend(instances::diagnostics(db, unit));
    } else {
        let items = Part::BOTH.map(|part| items_with_problems(db, unit, part)).concat();
        let problems = own_problems(db, &items).into_iter();
        diagnostics.extend(problems.map(|(item, problem)| problem.locate(db, item)));
    }
    unit.warnings(db).apply(&mut diagnostics);
    diagnostics
}

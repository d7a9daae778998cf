//! What the checker does for C++ alone.
//!
//! An item offers nothing to others here. Whatever a function mentions (a class, a constant,
//! another function's head) is worked out from its syntax, on demand, by a further checker that
//! stands [`within`](Checker::within) that declaration. So host code is looked at only
//! for its launches, templates need no treatment of their own, and no query can depend on itself.

mod bases;
mod bindings;
mod bit_fields;
mod calls;
mod categories;
mod class_deduction;
mod classes;
mod conditional;
mod constructors;
mod conversions;
mod copies;
mod declarations;
mod deduction;
mod definitions;
mod dependence;
mod destructors;
mod enums;
mod expressions;
mod function_pointers;
mod heads;
mod host;
mod inheritance;
mod interpreter;
mod lambdas;
mod late_overloads;
mod layouts;
mod lifetimes;
mod lookup;
mod member_pointers;
mod notes;
mod objects;
mod operators;
mod ordering;
mod overloads;
mod packs;
mod ranges;
mod ranks;
mod results;
mod roots;
mod stack;
mod statements;
mod substitution;
mod templates;
mod temporaries;
mod traits;
mod variables;
mod virtuals;

use std::rc::Rc;

use querk_base::{Code, Db, Severity};
use querk_syntax::ast::{self, Ast, Attribute, Declarator, Specifiers, TemplateParameter};
use querk_syntax::{Item, List, Name, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::bit_fields::BitFieldRun;
use self::classes::Class;
pub(crate) use self::definitions::{CheckedInstance, dispatcher, instance};
use self::enums::Enumeration;
pub(crate) use self::function_pointers::is_dispatcher;
use self::heads::Head;
pub use self::host::LaunchSizes;
pub(crate) use self::host::{Extent, LaunchSite, Launches, Missing, cut_short_message};
use self::layouts::ClassLayout;
use self::lifetimes::Lifetimes;
use self::lookup::Found;
pub(crate) use self::notes::{choices, facts, file_scope_meaning, own_functions};
pub(super) use self::ordering::is_made_up;
pub(super) use self::packs::Element;
use self::results::{ReturnedVariables, Returns};
pub(crate) use self::roots::{Roots, roots};
use self::stack::StackGauge;
use self::variables::ScopedVariable;
use super::{Checker, Operand};
use crate::qualified::{Qualified, TemplateArgument};
use crate::queries::Problem;
use crate::tree::{ExprId, LocalId, PlaceId};
use crate::types::QualType;

/// How deep instances, and the declarations that they need, may nest.
pub(crate) const MAX_DEPTH: usize = 1024;
/// How many declarations one function may need worked out, repeats included.
const MAX_VISITS: usize = 1 << 18;
/// In bytes. A template that doubles its argument would otherwise fill memory.
const MAX_NAME_LEN: usize = 1 << 14;
/// How many errors of one declaration reach its user.
const MAX_ADOPTED: usize = 8;

/// A place in the source, with the template arguments that hold there.
#[derive(Clone)]
pub(super) struct LookupSite<'db> {
    item: Item<'db>,
    /// The innermost namespace, class or function.
    scope: Qualified,
    frames: Option<Rc<ScopeFrame<'db>>>,
}

/// A scope between a function's blocks and its namespace.
struct ScopeFrame<'db> {
    outer: Option<Rc<ScopeFrame<'db>>>,
    kind: ContextKind<'db>,
}

enum ContextKind<'db> {
    Argument(Name, TemplateArgument),
    Class(Qualified),
    UsingNamespace(Qualified),
    Using(Name, Found<'db>),
}

impl<'db> LookupSite<'db> {
    fn of_item(db: &'db dyn Db, item: Item<'db>) -> LookupSite<'db> {
        LookupSite { item, scope: Qualified::namespace_named(db, item.namespace(db)), frames: None }
    }

    fn push(&mut self, kind: ContextKind<'db>) {
        self.frames = Some(Rc::new(ScopeFrame { outer: self.frames.take(), kind }));
    }

    fn frames(&self) -> impl Iterator<Item = &ContextKind<'db>> {
        std::iter::successors(self.frames.as_deref(), |it| it.outer.as_deref()).map(|it| &it.kind)
    }

    fn is_in_template(&self) -> bool {
        self.frames().any(|it| matches!(it, ContextKind::Argument(..)))
    }
}

/// One declarator of a function, a variable or an alias, not yet given any meaning.
#[derive(Clone)]
struct Decl<'db> {
    site: LookupSite<'db>,
    ast: &'db Ast,
    /// Empty for an explicit specialisation.
    template: Option<&'db [TemplateParameter]>,
    specifiers: &'db Specifiers,
    declarator: &'db Declarator,
    body: Option<List<ast::StmtId>>,
}

impl Decl<'_> {
    fn has_attribute(&self, db: &dyn Db, name: &str) -> bool {
        has_attribute(db, self.ast, [self.specifiers.attributes, self.declarator.attributes], name)
    }

    fn initializer(&self) -> Option<ast::ExprKind> {
        self.declarator.initializer.map(|initializer| self.ast[initializer].kind)
    }

    fn is_defaulted(&self) -> bool {
        self.initializer() == Some(ast::ExprKind::Defaulted)
    }

    fn is_for_device(&self, db: &dyn Db) -> bool {
        self.specifiers.is_constexpr
            || self.has_attribute(db, "device")
            || self.has_attribute(db, "global")
    }
}

pub(super) fn has_attribute(
    db: &dyn Db,
    ast: &Ast,
    lists: [List<Attribute>; 2],
    name: &str,
) -> bool {
    lists.iter().flat_map(|&list| &ast[list]).any(|attribute| attribute.name.text(db) == name)
}

/// The declarator's address, the enclosing scope and the template arguments.
type HeadKey = (*const Declarator, Qualified, Vec<Option<TemplateArgument>>);

/// What has been worked out so far. It passes from a checker to those that it starts.
#[derive(Default)]
struct WorkedOut<'db> {
    /// In each, `None` marks what is being worked out. What has an error is not kept.
    classes: FxHashMap<Qualified, Option<Rc<Class<'db>>>>,
    bases: FxHashMap<Qualified, Option<Rc<Vec<Qualified>>>>,
    layouts: FxHashMap<Qualified, Option<Rc<ClassLayout<'db>>>>,
    enums: FxHashMap<Qualified, Option<Rc<Enumeration>>>,
    variables: FxHashMap<Qualified, Option<Rc<ScopedVariable<'db>>>>,
    instances: FxHashMap<Qualified, Option<Rc<CheckedInstance<'db>>>>,
    heads: FxHashMap<HeadKey, Rc<Head<'db>>>,
    /// What each using-directive names. To find that out, all earlier ones are needed.
    directives: FxHashMap<Item<'db>, Option<Qualified>>,
    /// The declarations of local and unnamed types that have been met.
    type_sites: FxHashMap<Qualified, LookupSite<'db>>,
    depth: usize,
    stack: StackGauge,
    visits: usize,
    evaluation_steps: usize,
    /// A mistake now makes a substitution fail, and so must not be forgiven.
    is_substituting: bool,
    ignores_syntax_errors: bool,
    /// A limit was hit, and nothing more is worked out.
    gave_up: bool,
}

/// A checker's own state.
pub(super) struct CppState<'db> {
    pub(super) site: LookupSite<'db>,
    tables: WorkedOut<'db>,
    /// The key of the function or variable that owns new statics.
    pub(super) owner: Name,
    /// What is being checked, for the errors of a class that is completed on the way.
    pub(super) node: NodeId,
    this: Option<LocalId>,
    returns: Returns<'db>,
    /// For each call of a constructor, the expression that takes its temporary's address.
    constructions: FxHashMap<ExprId, ExprId>,
    /// Objects that an rvalue reference leads to.
    expiring: FxHashSet<PlaceId>,
    /// The `Sequence`s of commas, and the folded arms of `?:`, with the objects that they stand for.
    hidden_places: FxHashMap<ExprId, PlaceId>,
    /// The calls that return a `const` class.
    const_results: FxHashSet<ExprId>,
    /// The locals that are declared with `&&`.
    rvalue_references: FxHashSet<LocalId>,
    /// The references that stand for structured bindings or captures, with what `decltype` says of them.
    bindings: FxHashMap<LocalId, QualType>,
    lifetimes: Lifetimes,
    returned: ReturnedVariables,
    /// The bytes of `constexpr` variables that are not scalars.
    constant_locals: FxHashMap<LocalId, Vec<u8>>,
    is_constexpr: bool,
    /// The code is the host's, and is checked only for its types.
    is_for_host: bool,
    /// The host's locals that always hold one size.
    steady_sizes: FxHashMap<LocalId, Extent>,
    /// The name and the length of the function's pack of parameters, after any that a lambda captures.
    parameter_packs: Vec<(Name, usize)>,
}

impl<'db> CppState<'db> {
    fn new(site: LookupSite<'db>, tables: WorkedOut<'db>, owner: Name) -> Box<CppState<'db>> {
        Box::new(CppState {
            site,
            tables,
            owner,
            node: NodeId::default(),
            this: None,
            returns: Returns::Unknown,
            constructions: FxHashMap::default(),
            expiring: FxHashSet::default(),
            hidden_places: FxHashMap::default(),
            const_results: FxHashSet::default(),
            rvalue_references: FxHashSet::default(),
            bindings: FxHashMap::default(),
            lifetimes: Lifetimes::default(),
            returned: ReturnedVariables::default(),
            constant_locals: FxHashMap::default(),
            is_constexpr: false,
            is_for_host: false,
            steady_sizes: FxHashMap::default(),
            parameter_packs: Vec::new(),
        })
    }
}

/// The table that [`Checker::memoized`] uses.
type Table<'db, T> =
    for<'a> fn(&'a mut WorkedOut<'db>) -> &'a mut FxHashMap<Qualified, Option<Rc<T>>>;

fn is_error(problem: &Problem) -> bool {
    problem.code.severity() == Severity::Error
}

impl<'db> Checker<'db> {
    fn for_cpp(db: &'db dyn Db, item: Item<'db>) -> Checker<'db> {
        let context =
            CppState::new(LookupSite::of_item(db, item), WorkedOut::default(), item.key(db).name);
        Checker { cpp: Some(context), ..Checker::new(db, item) }
    }

    #[inline]
    pub(super) fn is_cpp(&self) -> bool {
        self.cpp.is_some()
    }

    pub(super) fn context(&self) -> &CppState<'db> {
        self.cpp.as_ref().expect("the item is C++")
    }

    pub(super) fn context_mut(&mut self) -> &mut CppState<'db> {
        self.cpp.as_mut().expect("the item is C++")
    }

    fn tables(&mut self) -> &mut WorkedOut<'db> {
        &mut self.context_mut().tables
    }

    /// Runs `work` in a checker of its own at `site`, for the sake of what stands at `node`.
    /// Nothing comes of it past a limit.
    fn within<T>(
        &mut self,
        site: &LookupSite<'db>,
        node: NodeId,
        work: impl FnOnce(&mut Checker<'db>) -> Option<T>,
    ) -> Option<T> {
        self.tables().visits += 1;
        if self.tables().visits > MAX_VISITS {
            self.give_up(format!("templates take more than {MAX_VISITS} steps here"), node);
        } else if self.tables().depth >= MAX_DEPTH {
            self.give_up(too_deep(), node);
        } else if self.tables().stack.is_exhausted() {
            self.give_up(stack::EXHAUSTED.to_owned(), node);
        }
        if self.tables().gave_up {
            self.body.has_errors = true;
            return None;
        }
        let tables = std::mem::take(&mut self.context_mut().tables);
        let context = CppState::new(site.clone(), tables, self.context().owner);
        let mut inner =
            Box::new(Checker { cpp: Some(context), ..Checker::new(self.db, site.item) });
        let result = inner.deeper(work);
        std::mem::swap(&mut self.context_mut().tables, &mut inner.context_mut().tables);
        self.adopt(inner.problems, site.item, node);
        result
    }

    /// Like [`Checker::within`], but the expressions that `work` makes are this function's, and
    /// seem to stand at `node`. It is for default arguments and members' initialisers.
    fn inlined<T>(
        &mut self,
        site: &LookupSite<'db>,
        node: NodeId,
        work: impl FnOnce(&mut Checker<'db>) -> T,
    ) -> Option<T> {
        let (exprs, places) = (self.body.exprs.len(), self.body.places.len());
        let mut lent = Checker::new(self.db, self.item);
        let exchange = |one: &mut Checker<'db>, other: &mut Checker<'db>| {
            std::mem::swap(&mut one.body, &mut other.body);
            std::mem::swap(&mut one.statics, &mut other.statics);
            std::mem::swap(&mut one.static_counts, &mut other.static_counts);
        };
        exchange(self, &mut lent);
        let this =
            self.context().this.filter(|_| site.scope == self.context().site.scope.parent(self.db));
        let result = self.within(site, node, |inner| {
            inner.context_mut().this = this;
            exchange(inner, &mut lent);
            let result = work(inner);
            exchange(inner, &mut lent);
            Some(result)
        });
        exchange(self, &mut lent);
        if site.item != self.item {
            self.body.exprs.values_mut().skip(exprs).for_each(|expr| expr.node = node);
            self.body.places.values_mut().skip(places).for_each(|place| place.node = node);
        }
        result
    }

    /// Adds to the steps that constant expressions have taken, and gives their total.
    fn count_evaluation_steps(&mut self, steps: usize) -> usize {
        self.tables().evaluation_steps += steps;
        self.tables().evaluation_steps
    }

    /// How many declarations and calls are being worked out around this place.
    fn depth(&self) -> usize {
        self.context().tables.depth
    }

    fn is_stack_exhausted(&self) -> bool {
        self.context().tables.stack.is_exhausted()
    }

    /// Counts one level of nesting. The caller has checked the limits.
    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.tables().depth += 1;
        let result = work(self);
        self.tables().depth -= 1;
        result
    }

    /// Takes over the problems that were found in `item`. One in querk's own headers is the fault
    /// of their user.
    fn adopt(&mut self, problems: Vec<Problem>, item: Item<'db>, node: NodeId) {
        for mut problem in problems.into_iter().filter(is_error).take(MAX_ADOPTED) {
            if problem.item.is_none() && item.pragmas(self.db).is_embedded {
                (problem.node, problem.anchor, problem.related) = (node, None, None);
            } else if item != self.item || problem.item.is_some() {
                problem.item.get_or_insert(item.key(self.db));
                if !self.pragmas.is_embedded {
                    problem.related = Some((self.item.key(self.db), node, "it is needed here"));
                }
            }
            self.problems.push(problem);
        }
    }

    fn give_up(&mut self, message: String, node: NodeId) {
        if !std::mem::replace(&mut self.tables().gave_up, true) {
            self.report(Code::LimitExceeded, message, node);
        }
    }

    /// None if the name is beyond the limit.
    fn bounded(&mut self, path: Qualified, node: NodeId) -> Option<Qualified> {
        if path.key().text(self.db).len() > MAX_NAME_LEN {
            let name = path.name(self.db);
            self.give_up(
                format!(
                    "an instance of `{}` has a name of over {MAX_NAME_LEN} bytes",
                    name.text(self.db)
                ),
                node,
            );
            return None;
        }
        Some(path)
    }

    pub(super) fn has_errors_since(&self, mark: usize) -> bool {
        self.problems[mark..].iter().any(is_error)
            || self.cpp.as_ref().is_some_and(|it| it.tables.gave_up)
    }

    /// None also while `work` is under way for the same path.
    fn memoized<T>(
        &mut self,
        table: Table<'db, T>,
        path: Qualified,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<Rc<T>> {
        if let Some(known) = table(self.tables()).get(&path) {
            return known.clone();
        }
        table(self.tables()).insert(path, None);
        let mark = self.problems.len();
        let result = work(self).map(Rc::new);
        match result.clone().filter(|_| !self.has_errors_since(mark)) {
            Some(sound) => table(self.tables()).insert(path, Some(sound)),
            None => table(self.tables()).remove(&path),
        };
        result
    }

    /// Reports a part of C++ that only clang has.
    pub(super) fn beyond(&mut self, what: &str, node: NodeId) {
        self.body.has_errors = true;
        self.problems.push(Problem::beyond_native(what, node));
    }

    /// Like [`Checker::beyond`], and returns the hole that takes the operand's place.
    fn operand_beyond(&mut self, what: &str, node: NodeId) -> Operand {
        self.beyond(what, node);
        Operand::Value(self.missing(node))
    }
}

pub(crate) fn too_deep() -> String {
    format!("templates and the declarations that they need nest more than {MAX_DEPTH} deep")
}

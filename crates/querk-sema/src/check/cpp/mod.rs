//! What the checker does for C++ alone.
//!
//! An item offers nothing to others here. Whatever a function mentions is worked out from its syntax,
//! on demand: a class, a constant or another function by one of the [`queries`], and anything smaller
//! by a further checker that stands [`within`](Checker::within) its declaration. So host code is looked
//! at only for its launches, and a template is checked once for each set of arguments.
//!
//! | Module | Its job |
//! |---|---|
//! | [`names`] | What a name means |
//! | [`classes`] | What a class or an enum holds, and where |
//! | [`templates`] | Which arguments a template has |
//! | [`calls`] | Which function a call or an operator means |
//! | [`objects`] | When objects are made, copied and destroyed |
//! | [`bodies`] | Expressions and statements |
//! | [`definitions`], [`roots`], [`host`] | Which functions a unit has, and checking one |
//! | [`notes`] | What an editor learns |

mod bodies;
mod calls;
mod classes;
mod definitions;
mod effort;
mod host;
mod names;
mod notes;
mod objects;
mod queries;
mod roots;
mod templates;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use querk_base::{Code, Db, Severity};
use querk_syntax::ast::{self, Ast, Attribute, Declarator, Specifiers, TemplateParameter};
use querk_syntax::{Item, List, Name, NodeId};
use rustc_hash::FxHashMap;

pub(crate) use self::calls::function_pointers::is_dispatcher;
use self::calls::heads::Head;
pub(super) use self::classes::bit_fields::BitFieldRun;
use self::classes::definition::Class;
pub(crate) use self::definitions::{CheckedInstance, dispatcher};
use self::effort::Effort;
pub(crate) use self::effort::too_deep;
pub use self::host::LaunchSizes;
pub(crate) use self::host::{Extent, LaunchSite, Launches, Missing, cut_short_message};
use self::names::lookup::Found;
use self::names::site::{Frame, LookupSite};
pub(crate) use self::notes::{choices, facts, file_scope_meaning, own_functions};
use self::objects::categories::Categories;
use self::objects::lifetimes::Lifetimes;
use self::objects::results::{ReturnedVariables, Returns};
use self::queries::Question;
pub(crate) use self::queries::{first_item, instance};
pub(crate) use self::roots::{Roots, roots};
pub(super) use self::templates::ordering::is_made_up;
pub(super) use self::templates::packs::Element;
use super::{Checker, Operand};
use crate::qualified::{Qualified, TemplateArgument};
use crate::queries::Problem;
use crate::tree::{ExprId, LocalId};

/// How deep instances, and the declarations that they need, may nest.
pub(crate) const MAX_DEPTH: usize = 1024;
/// How many steps of evaluation cost as much as working out one declaration.
const STEPS_PER_VISIT: usize = 256;
/// In bytes. A template that doubles its argument would otherwise fill memory.
const MAX_NAME_LEN: usize = 1 << 14;
/// How many errors of one declaration reach its user.
const MAX_ADOPTED: usize = 8;
const NEEDED_HERE: &str = "it is needed here";

/// One declarator of a function, a variable or an alias, not yet given any meaning.
#[derive(Clone)]
pub(super) struct Decl<'db> {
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

/// What the checkers of one query share.
struct Inquiry<'db> {
    /// None unless the query is one of [`queries`].
    subject: Option<(Question, Qualified)>,
    effort: Effort,
    /// Choosing among overloads reads the same heads again and again. Only sound ones are kept.
    heads: RefCell<FxHashMap<HeadKey, Rc<Head<'db>>>>,
    evaluation_steps: Cell<usize>,
    /// How many `constexpr` calls are being evaluated.
    open_calls: Cell<usize>,
    /// A mistake now makes a substitution fail, and so must not be forgiven.
    is_substituting: Cell<bool>,
    ignores_syntax_errors: bool,
    /// A limit was hit, and nothing more is worked out.
    gave_up: Cell<bool>,
}

impl Inquiry<'_> {
    fn new() -> Self {
        Inquiry {
            subject: None,
            effort: Effort::start(),
            heads: RefCell::default(),
            evaluation_steps: Cell::new(0),
            open_calls: Cell::new(0),
            is_substituting: Cell::new(false),
            ignores_syntax_errors: false,
            gave_up: Cell::new(false),
        }
    }
}

/// A checker's own state.
pub(super) struct CppState<'db> {
    pub(super) site: LookupSite<'db>,
    inquiry: Rc<Inquiry<'db>>,
    /// The key of the function or variable that owns new statics.
    pub(super) owner: Name,
    /// What is being checked, for the errors of a class that is completed on the way.
    pub(super) node: NodeId,
    this: Option<LocalId>,
    returns: Returns<'db>,
    /// For each call of a constructor, the expression that takes its temporary's address.
    constructions: FxHashMap<ExprId, ExprId>,
    categories: Categories,
    lifetimes: Lifetimes,
    returned: ReturnedVariables,
    /// The values of the constant variables.
    constant_locals: FxHashMap<LocalId, crate::evaluate::Value>,
    is_constexpr: bool,
    /// The code is the host's, and is checked only for its types.
    is_for_host: bool,
    /// The host's locals that always hold one size.
    steady_sizes: FxHashMap<LocalId, Extent>,
    /// The name and the length of the function's pack of parameters, after any that a lambda captures.
    parameter_packs: Vec<(Name, usize)>,
}

impl<'db> CppState<'db> {
    fn new(site: LookupSite<'db>, inquiry: Rc<Inquiry<'db>>, owner: Name) -> Box<CppState<'db>> {
        Box::new(CppState {
            site,
            inquiry,
            owner,
            node: NodeId::default(),
            this: None,
            returns: Returns::Unknown,
            constructions: FxHashMap::default(),
            categories: Categories::default(),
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

fn is_error(problem: &Problem) -> bool {
    problem.code.severity() == Severity::Error
}

impl<'db> Checker<'db> {
    fn for_cpp(db: &'db dyn Db, item: Item<'db>) -> Checker<'db> {
        Checker::for_inquiry(db, item, Inquiry::new())
    }

    fn for_inquiry(db: &'db dyn Db, item: Item<'db>, inquiry: Inquiry<'db>) -> Checker<'db> {
        let site = LookupSite::of_item(db, item);
        let context = CppState::new(site, Rc::new(inquiry), item.key(db).name);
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

    fn inquiry(&self) -> &Inquiry<'db> {
        &self.context().inquiry
    }

    fn gave_up(&self) -> bool {
        self.cpp.as_ref().is_some_and(|it| it.inquiry.gave_up.get())
    }

    /// Whether this many more levels of declarations are within the limits. If not, it gives up.
    fn has_room_for(&mut self, levels: usize, node: NodeId) -> bool {
        if let Err(limit) = self.inquiry().effort.need_levels(levels) {
            self.give_up(limit, node);
        }
        self.body.has_errors |= self.gave_up();
        !self.gave_up()
    }

    /// Runs `work` in a checker of its own at `site`, for the sake of what stands at `node`.
    /// Nothing comes of it past a limit.
    fn within<T>(
        &mut self,
        site: &LookupSite<'db>,
        node: NodeId,
        work: impl FnOnce(&mut Checker<'db>) -> Option<T>,
    ) -> Option<T> {
        if !self.has_room_for(1, node) {
            return None;
        }
        let CppState { inquiry, owner, .. } = self.context();
        let context = CppState::new(site.clone(), Rc::clone(inquiry), *owner);
        let mut inner =
            Box::new(Checker { cpp: Some(context), ..Checker::new(self.db, site.item) });
        let result = inquiry.effort.one_level_down(|| work(&mut inner));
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
        let Inquiry { evaluation_steps, effort, .. } = self.inquiry();
        let before = evaluation_steps.replace(evaluation_steps.get() + steps);
        // Each query has steps of its own, so they also count towards what all of them may spend.
        effort.count_visits((before + steps) / STEPS_PER_VISIT - before / STEPS_PER_VISIT);
        before + steps
    }

    /// How many calls are being evaluated around this place.
    fn depth(&self) -> usize {
        self.inquiry().open_calls.get()
    }

    fn is_stack_exhausted(&self) -> bool {
        self.inquiry().effort.is_stack_exhausted()
    }

    /// Counts one more open call. The caller has checked the limits.
    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.inquiry().open_calls.update(|it| it + 1);
        let result = work(self);
        self.inquiry().open_calls.update(|it| it - 1);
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
                    problem.related = Some((self.item.key(self.db), node, NEEDED_HERE));
                }
            }
            self.problems.push(problem);
        }
    }

    fn give_up(&mut self, message: String, node: NodeId) {
        if !self.inquiry().gave_up.replace(true) {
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
        self.problems[mark..].iter().any(is_error) || self.gave_up()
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

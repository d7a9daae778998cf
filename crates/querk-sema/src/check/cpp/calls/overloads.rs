//! Chooses among functions and function templates.

use std::cmp::Ordering;
use std::rc::Rc;

use querk_base::Code;
use querk_syntax::{Name, NodeId, ast};

use super::heads::Head;
use super::ranks::{ConversionSource, Rank, RankTier};
use super::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::templates::deduction::Deduction;
use crate::check::cpp::templates::packs;
use crate::check::cpp::{Checker, Decl};
use crate::heads::Param;
use crate::qualified::TemplateArgument;
use crate::types::QualType;

/// What is known of a call before its callee is.
#[derive(Clone, Copy)]
pub(crate) struct CallRequest<'a> {
    /// The template arguments that are written.
    pub(crate) written: Option<&'a [TemplateArgument]>,
    /// None for a list in braces.
    pub(crate) sources: &'a [Option<ConversionSource>],
    /// What `sources` describe, if a list is among them.
    pub(crate) givens: &'a [Given],
    pub(crate) receiver: Receiver,
    /// Arguments may be converted by constructors and conversion functions.
    pub(crate) by_user: bool,
    pub(crate) node: NodeId,
}

/// What a member function would be called on.
#[derive(Clone, Copy)]
pub(crate) enum Receiver {
    None,
    Object(ConversionSource),
    /// For an operator, which may also be a function of all its operands.
    FirstArgument,
}

impl<'a> CallRequest<'a> {
    pub(crate) fn new(sources: &'a [Option<ConversionSource>], node: NodeId) -> CallRequest<'a> {
        CallRequest {
            written: None,
            sources,
            givens: &[],
            receiver: Receiver::None,
            by_user: true,
            node,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Viable<'db> {
    pub(crate) head: Rc<Head<'db>>,
    /// The object's comes first, if the call has one.
    pub(crate) ranks: Vec<Rank>,
}

pub(crate) enum OverloadChoice<'db> {
    Best(Viable<'db>),
    Ambiguous([Rc<Head<'db>>; 2]),
    NoneSuits,
}

impl<'db> Checker<'db> {
    pub(crate) fn choose_among(
        &mut self,
        decls: &[Decl<'db>],
        request: CallRequest<'_>,
    ) -> OverloadChoice<'db> {
        let decls = decls.iter().filter(|decl| !decl.is_defaulted());
        let mut viable: Vec<_> = decls.filter_map(|decl| self.viable(decl, request)).collect();
        let Some(mut best) = viable.pop() else { return OverloadChoice::NoneSuits };
        for other in &mut viable {
            if self.is_better(other, &best, request) {
                std::mem::swap(other, &mut best);
            }
        }
        match viable.into_iter().find(|it| {
            !self.is_same_function(&it.head, &best.head, request)
                && !self.is_better(&best, it, request)
        }) {
            Some(rival) => OverloadChoice::Ambiguous([rival.head, best.head]),
            None => OverloadChoice::Best(best),
        }
    }

    /// Instances of two templates may have one name. Two declarations of one template are as special as each other.
    fn is_same_function(
        &mut self,
        one: &Head<'db>,
        other: &Head<'db>,
        request: CallRequest<'_>,
    ) -> bool {
        let (decls, count) = ([&one.decl, &other.decl], request.sources.len());
        one.path == other.path
            && (one.decl.template.is_none()
                || std::ptr::eq(one.decl.declarator, other.decl.declarator)
                || self.is_as_special_function(decls, count, request.node))
    }

    /// Reports a call that has no best callee.
    pub(crate) fn require_best(
        &mut self,
        name: Name,
        choice: OverloadChoice<'db>,
        request: CallRequest<'_>,
    ) -> Option<Rc<Head<'db>>> {
        let given = request
            .sources
            .iter()
            .map(|it| it.map_or("{…}".to_owned(), |it| self.show(it.ty.ty)));
        let call = format!("{}({})", name.text(self.db), given.collect::<Vec<_>>().join(", "));
        let (code, message) = match choice {
            OverloadChoice::Best(best) => return Some(best.head),
            _ if request.sources.iter().flatten().any(|it| it.ty.ty.is_error()) => return None,
            _ if self.gave_up() => return None,
            OverloadChoice::NoneSuits => (Code::InvalidCall, format!("there is no `{call}`")),
            OverloadChoice::Ambiguous(heads) => {
                let [first, second] = heads.map(|head| head.path.with_parameters(self.db));
                (Code::AmbiguousCall, format!("`{call}` could mean `{first}` or `{second}`"))
            }
        };
        self.report(code, message, request.node);
        None
    }

    pub(crate) fn viable(
        &mut self,
        decl: &Decl<'db>,
        request: CallRequest<'_>,
    ) -> Option<Viable<'db>> {
        let CallRequest { written, node, by_user, .. } = request;
        let (object, sources) = match request.receiver {
            Receiver::Object(object) => (Some(object), request.sources),
            Receiver::FirstArgument if decl.is_method(self.db) => {
                (request.sources[0], &request.sources[1..])
            }
            Receiver::FirstArgument | Receiver::None => (None, request.sources),
        };
        if !decl.takes(sources.len()) || (written.is_some() && decl.template.is_none()) {
            return None;
        }
        let head = match decl.template {
            None => self.head(decl, &[], node)?,
            Some(_) => self
                .quietly(|it| it.deduced_head(decl, written.unwrap_or_default(), sources, node))?,
        };
        // A constructor that took its own class by value would have to call itself to be called.
        let is_own_class = |it: &Param| {
            it.ty.reference.is_none() && class_of(self.db, it.ty.ty) == Some(decl.site.scope)
        };
        if decl.is_constructor(self.db)
            && sources.len() == 1
            && head.params.first().is_some_and(is_own_class)
        {
            return None;
        }
        // A pack that is written out, or is its class's, has a length of its own.
        if decl.has_pack() && head.params.len() != sources.len().max(decl.fixed_count()) {
            return None;
        }
        let mut ranks = Vec::with_capacity(sources.len() + 1);
        match (object, head.object) {
            (Some(object), Some(this)) => {
                // One that a class inherits or names with `using` competes as that class's own.
                self.distance(object.ty.ty, this.ty, node)?;
                let kind = decl.object_reference();
                let this = self.reference_to(
                    QualType { ty: object.ty.ty, ..this },
                    kind.unwrap_or(ast::Reference::Lvalue),
                );
                let object =
                    ConversionSource { is_lvalue: object.is_lvalue || kind.is_none(), ..object };
                // The headers have no `volatile` members, so any member will do where none is better.
                let plain =
                    ConversionSource { ty: QualType { is_volatile: false, ..object.ty }, ..object };
                ranks.push(match self.rank(object, this, false, node) {
                    Some(rank) => rank,
                    None => self.rank(plain, this, false, node)?.demoted(),
                });
            }
            (Some(_), None) => ranks.push(Rank::of(RankTier::Exact)),
            (None, _) => {}
        }
        let skipped = request.sources.len() - sources.len();
        for ((at, source), param) in (skipped..).zip(sources).zip(&head.params) {
            ranks.push(match source {
                _ if param.ty.ty.is_error() => Rank::of(RankTier::Exact),
                Some(source) => self.rank(*source, param.ty, by_user, node)?,
                None => self.list_rank(request.givens.get(at), param.ty, by_user, node)?,
            });
        }
        Some(Viable { head, ranks })
    }

    pub(crate) fn deduced_head(
        &mut self,
        decl: &Decl<'db>,
        written: &[TemplateArgument],
        sources: &[Option<ConversionSource>],
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let arguments = self.deduced_arguments(decl, written, sources, node)?;
        self.head(decl, &arguments, node)
    }

    pub(crate) fn deduced_arguments(
        &mut self,
        decl: &Decl<'db>,
        written: &[TemplateArgument],
        sources: &[Option<ConversionSource>],
        node: NodeId,
    ) -> Option<Vec<Option<TemplateArgument>>> {
        let written = packs::grouped(self.db, decl.template?, written);
        let mut deduction = Deduction::new(decl.template?, &written, false);
        self.within(&decl.site, node, |it| {
            it.deduce_from_call(&mut deduction, decl.parameters(), sources).then_some(())
        })?;
        Some(deduction.values)
    }

    pub(crate) fn is_better(
        &mut self,
        one: &Viable<'db>,
        other: &Viable<'db>,
        request: CallRequest<'_>,
    ) -> bool {
        if let Some(is_better) = self.suits_better(one, other, request.node) {
            return is_better;
        }
        let [first, second] = [&one.head.decl, &other.head.decl];
        let is_embedded = |decl: &Decl<'db>| decl.site.item.pragmas(self.db).is_embedded;
        // CUDA code defines operators and overloads that HIP has already.
        let hides_own = is_embedded(second) && !is_embedded(first)
            || self.hides_member([&one.head, &other.head], request);
        match (first.template, second.template) {
            (None, Some(_)) => true,
            (Some(_), None) => false,
            (None, None) => hides_own,
            (Some(_), Some(_)) => {
                let count = request.sources.len();
                let forwards = self.is_as_special_function([first, second], count, request.node);
                let backwards = self.is_as_special_function([second, first], count, request.node);
                match (forwards, backwards) {
                    (true, true) if first.has_pack() != second.has_pack() => second.has_pack(),
                    (true, true) => hides_own || self.has_stricter_references([first, second]),
                    (false, false) => hides_own,
                    _ => forwards,
                }
            }
        }
    }

    /// None if each argument suits both alike.
    pub(crate) fn suits_better(
        &mut self,
        one: &Viable<'db>,
        other: &Viable<'db>,
        node: NodeId,
    ) -> Option<bool> {
        let orders = one
            .ranks
            .iter()
            .zip(&other.ranks)
            .map(|(&own, &other)| self.compare_ranks(own, other, node));
        orders.filter(|it| it.is_ne()).max().map(Ordering::is_lt)
    }

    /// Whether the second is a base's member with the parameters of the first. Of an inherited
    /// constructor, only those count that the call gives arguments for.
    fn hides_member(&mut self, heads: [&Head<'db>; 2], request: CallRequest<'_>) -> bool {
        let (db, node, [own, other]) = (self.db, request.node, heads.map(|head| head.path));
        let given = heads
            .map(|head| head.params.iter().take(request.sources.len()).map(|it| it.ty.nominal(db)));
        let [first, second] = given;
        (own.parts(db).kind == other.parts(db).kind
            || heads[1].decl.is_constructor(db) && first.eq(second))
            && own.parent(self.db).is_type(self.db)
            && self.lineage(own.parent(self.db), node)[1..].contains(&other.parent(self.db))
    }

    /// A list is looked into only as far as needed to tell a class from a number or a pointer.
    fn list_rank(
        &mut self,
        list: Option<&Given>,
        param: QualType,
        by_user: bool,
        node: NodeId,
    ) -> Option<Rank> {
        let &Given::List(id) = list? else { return None };
        let ast::ExprKind::InitializerList(written) = self.ast[id].kind else {
            let (overloads, pointer) = (
                self.overloads_named_by(id)?,
                self.decayed(param.referent(self.db).unwrap_or(param)),
            );
            return self
                .overload_of_type(&overloads, pointer.ty, node)
                .map(|_| Rank::of(RankTier::Exact));
        };
        let elements = &self.elements(written)[..];
        let object = param.referent(self.db).unwrap_or(param);
        let is_lvalue_reference = param.reference == Some(ast::Reference::Lvalue);
        let is_compound = class_of(self.db, object.ty).is_some() || object.ty.is_aggregate();
        let alone = match *elements {
            [only]
                if let Some(Given::Operand(operand)) =
                    self.quietly(|it| Some(it.with_element(only, Self::given))) =>
            {
                self.rank(self.source(operand), param, by_user && !is_compound, node)
            }
            [] if !is_compound => Some(Rank::of(RankTier::Exact)),
            _ => None,
        };
        let layout = class_of(self.db, object.ty).and_then(|class| self.layout(class, node));
        let is_compound = is_compound
            && layout.is_none_or(|it| {
                it.constructors.is_empty()
                    || elements.is_empty() && it.has_implicit_default
                    || self.constructors_of(it, node).iter().any(|it| it.takes(elements.len()))
            });
        let as_whole = Rank::of(RankTier::ByUser).binding(param);
        alone.or((is_compound && (!is_lvalue_reference || object.is_const)).then_some(as_whole))
    }
}

//! Conversions that involve classes, enums or references.

use std::cmp::Ordering;
use std::rc::Rc;

use querk_base::Code;
use querk_syntax::{NodeId, ast, sym};

use super::heads::Head;
use super::overloads::{CallRequest, OverloadChoice, Receiver, Viable};
use super::ranks::{ConversionSource, Rank, RankTier};
use super::resolution::Given;
use crate::check::Operand;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::{Checker, Decl};
use crate::tree::ExprId;
use crate::types::{QualType, Type};

/// A way through a constructor or a conversion function.
pub(crate) struct UserConversion<'db> {
    /// None if several suit equally. An overload may still be chosen for that, and is then an error.
    head: Option<Rc<Head<'db>>>,
    pub(crate) rank: Rank,
}

/// How well a constructor or a conversion function takes its argument, and how well its result suits.
struct Candidate<'db> {
    head: Rc<Head<'db>>,
    argument: Rank,
    result: Rank,
}

impl<'db> Checker<'db> {
    /// The conversion functions of a class and of its bases.
    fn conversion_functions(&mut self, ty: Type, node: NodeId) -> Vec<Decl<'db>> {
        let lineage =
            class_of(self.db, ty).map(|class| self.lineage(class, node)).unwrap_or_default();
        let mut decls = Vec::new();
        for class in lineage {
            if let Some(Found::Functions(own, _)) = self.find_in_class(class, sym::OPERATOR, node) {
                decls.extend(own.into_iter().filter(|decl| decl.site.scope == class));
            }
        }
        decls
    }

    /// Those that can be called on `source`, with how well each suits it. A template takes `to`.
    fn callable_conversions(
        &mut self,
        source: ConversionSource,
        to: Option<Type>,
        is_explicit: bool,
        node: NodeId,
    ) -> Vec<(Rc<Head<'db>>, Rank)> {
        let mut callable = Vec::new();
        for decl in self.conversion_functions(source.ty.ty, node) {
            let target =
                to.map(|to| [crate::qualified::TemplateArgument::Type(to.nominal(self.db).into())]);
            let written = target.as_ref().filter(|_| decl.template.is_some()).map(|it| &it[..]);
            let request = CallRequest {
                written,
                receiver: Receiver::Object(source),
                ..CallRequest::new(&[], node)
            };
            if (is_explicit || !decl.specifiers.is_explicit)
                && let OverloadChoice::Best(viable) = self.choose_among(&[decl], request)
            {
                callable.push((viable.head, viable.ranks[0]));
            }
        }
        callable
    }

    /// The constructor or conversion function that makes a `to` of `source`.
    pub(super) fn user_conversion(
        &mut self,
        source: ConversionSource,
        to: Type,
        is_explicit: bool,
        node: NodeId,
    ) -> Option<UserConversion<'db>> {
        let mut candidates = Vec::new();
        for (head, argument) in self.callable_conversions(source, Some(to), is_explicit, node) {
            let result = head.result.and_then(|it| {
                self.rank(ConversionSource::returned(self.db, it), to.into(), false, node)
            });
            // An explicit one gives only its own type.
            let result = result
                .filter(|it| !head.decl.specifiers.is_explicit || it.level == RankTier::Exact);
            candidates.extend(result.map(|result| Candidate { head, argument, result }));
        }
        let ambiguous = UserConversion { head: None, rank: Rank::of(RankTier::ByUser) };
        if let Some(layout) = class_of(self.db, to).and_then(|class| self.layout(class, node)) {
            let mut converting = self.constructors_of(layout, node);
            converting.retain(|it| !it.specifiers.is_explicit);
            let sources = [Some(source)];
            match self.choose_among(
                &converting,
                CallRequest { by_user: false, ..CallRequest::new(&sources, node) },
            ) {
                OverloadChoice::Best(Viable { head, ranks }) => {
                    candidates.push(Candidate {
                        head,
                        argument: ranks[0],
                        result: Rank::of(RankTier::Exact),
                    });
                }
                OverloadChoice::Ambiguous(_) if candidates.is_empty() => return Some(ambiguous),
                OverloadChoice::Ambiguous(_) | OverloadChoice::NoneSuits => {}
            }
        }
        candidates.first()?;
        let best = candidates.iter().find(|one| {
            candidates.iter().all(|other| {
                other.head.path == one.head.path || self.converts_better(one, other, node)
            })
        });
        Some(best.map_or(ambiguous, |it| UserConversion {
            head: Some(Rc::clone(&it.head)),
            rank: it.result.after(it.head.path),
        }))
    }

    fn converts_better(
        &mut self,
        one: &Candidate<'db>,
        other: &Candidate<'db>,
        node: NodeId,
    ) -> bool {
        let (db, heads) = (self.db, [&one.head, &other.head]);
        let [own, others] = heads.map(|it| it.path.parent(db));
        let by_result = match heads.iter().any(|it| it.decl.is_constructor(db)) {
            true => Ordering::Equal,
            false => self.compare_ranks(one.result, other.result, node),
        };
        let by_template = heads[0].decl.template.is_some().cmp(&heads[1].decl.template.is_some());
        // A class's conversion hides that of its base to the same type.
        let hides = own != others
            && heads[0].result == heads[1].result
            && self.lineage(own, node).contains(&others);
        hides
            || self
                .compare_ranks(one.argument, other.argument, node)
                .then(by_result)
                .then(by_template)
                .is_lt()
    }

    /// Of conversion functions that give the same, the one that suits its object best.
    fn nearest(
        &mut self,
        callable: Vec<(Rc<Head<'db>>, Rank)>,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        callable
            .into_iter()
            .min_by(|one, other| self.compare_ranks(one.1, other.1, node))
            .map(|(head, _)| head)
    }

    /// The conversion function that gives an object to which the reference `to` binds directly.
    pub(crate) fn reference_conversion(
        &mut self,
        source: ConversionSource,
        to: QualType,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let referent =
            to.referent(self.db).filter(|_| class_of(self.db, source.ty.ty).is_some())?;
        let mut callable = self.callable_conversions(source, None, false, node);
        callable.retain(|(head, _)| {
            head.result
                .filter(|it| it.reference == to.reference)
                .map(|result| ConversionSource::returned(self.db, result))
                .is_some_and(|result| {
                    self.distance(result.ty.ty, referent.ty, node).is_some()
                        && self.rank(result, to, false, node).is_some()
                })
        });
        self.nearest(callable, node)
    }

    /// Converts as an argument, an initialiser or a `return` does. `to` is complete.
    pub(crate) fn convert_implicitly(
        &mut self,
        operand: Operand,
        to: Type,
        node: NodeId,
    ) -> ExprId {
        self.convert_operand(operand, to, false, node)
    }

    pub(crate) fn convert_operand(
        &mut self,
        operand: Operand,
        to: Type,
        is_explicit: bool,
        node: NodeId,
    ) -> ExprId {
        let source = self.source(operand);
        let from = source.ty.ty;
        if from.is_error() || to.is_error() {
            return self.missing(node);
        }
        if class_of(self.db, from).is_none() && class_of(self.db, to).is_none() {
            let value = self.load(operand);
            return if is_explicit {
                self.explicit_cast(value, to, node)
            } else {
                self.coerce(value, to)
            };
        }
        if self.distance(from, to, node).is_some() {
            return self.copy(operand, to, is_explicit, node);
        }
        if let Some(head) = self.closure_as_function(from, to, node) {
            return self.address_of_function(&head, node);
        }
        match self.user_conversion(source, to, is_explicit, node).map(|it| it.head) {
            Some(None) => {
                let message = format!(
                    "`{}` converts to `{}` in more than one way",
                    self.show(from),
                    self.show(to)
                );
                self.fail(Code::AmbiguousCall, message, node)
            }
            Some(Some(head)) if head.decl.is_constructor(self.db) => {
                self.construction(to, &head, &[Given::Operand(operand)], node)
            }
            Some(Some(head)) => {
                let result = self.call_head(&head, Some(operand), &[], node);
                self.convert_operand(result, to, is_explicit, node)
            }
            None => self.fail(
                Code::TypeMismatch,
                format!("cannot convert `{}` to `{}`", self.show(from), self.show(to)),
                node,
            ),
        }
    }

    /// What [`Checker::coerce`] does otherwise than in C, if anything.
    pub(crate) fn cpp_coercion(&mut self, value: ExprId, to: Type) -> Option<ExprId> {
        let (from, node) = (self.type_of(value), self.body[value].node);
        if class_of(self.db, from).is_some() || class_of(self.db, to).is_some() {
            return Some(self.convert_implicitly(Operand::Value(value), to, node));
        }
        let suits = self.rank(self.source(Operand::Value(value)), to.into(), false, node).is_some();
        if from.is_pointer() && to.is_pointer() {
            if suits {
                return Some(self.convert(value, to));
            }
            self.fail_substitution(node);
        }
        if suits && from.is_pointer() && to.is_enum() {
            return Some(self.convert(value, to));
        }
        let is_refused =
            (from.is_enum() || to.is_enum()) && !suits && !from.is_error() && !to.is_error();
        is_refused.then(|| {
            self.fail(
                Code::TypeMismatch,
                format!("converting `{}` to `{}` needs a cast", self.show(from), self.show(to)),
                node,
            )
        })
    }

    /// Whether an element of a list initialises a whole member of type `to`, and not its first part.
    pub(crate) fn converts_to_class(&mut self, value: ExprId, to: Type) -> bool {
        class_of(self.db, self.type_of(value)).is_some()
            && self
                .rank(self.source(Operand::Value(value)), to.into(), true, self.body[value].node)
                .is_some()
    }

    /// A class as the number or pointer that it converts to, for an operator of the language.
    pub(crate) fn without_class(&mut self, value: ExprId) -> ExprId {
        if class_of(self.db, self.type_of(value)).is_none() {
            return value;
        }
        let (operand, node) = (Operand::Value(value), self.body[value].node);
        let Some(head) = self.plain_conversion(self.source(operand), node) else { return value };
        let result = self.call_head(&head, Some(operand), &[], node);
        self.load(result)
    }

    /// The one conversion of a class to a type that is no class.
    pub(super) fn plain_conversion(
        &mut self,
        source: ConversionSource,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let mut plain = self.callable_conversions(source, None, false, node);
        let target =
            |head: &Head<'db>| head.result.map(|it| ConversionSource::returned(self.db, it).ty.ty);
        plain.retain(|(head, _)| target(head).is_some_and(|ty| class_of(self.db, ty).is_none()));
        let is_unique = plain.windows(2).all(|pair| target(&pair[0].0) == target(&pair[1].0));
        self.nearest(plain, node).filter(|_| is_unique)
    }

    /// A class as a condition.
    pub(crate) fn class_as_truth(&mut self, value: ExprId) -> ExprId {
        match class_of(self.db, self.type_of(value)) {
            Some(_) => {
                self.convert_operand(Operand::Value(value), Type::BOOL, true, self.body[value].node)
            }
            None => value,
        }
    }

    pub(crate) fn cpp_cast(&mut self, to: QualType, operand: ast::ExprId, node: NodeId) -> Operand {
        if let Some(address) =
            self.chosen_overload(operand, to.ty).filter(|_| to.reference.is_none())
        {
            return Operand::Value(address);
        }
        // `(void)f` only keeps a compiler from warning that `f` is unused.
        let operand = match to.ty == Type::VOID && self.names_function(operand) {
            true => Operand::Value(self.constant(0, Type::INT, node)),
            false => self.operand(operand),
        };
        let keyword = self.item.tokens(self.db).get(*node.tokens().start());
        let reinterprets = matches!(keyword, Some(&(sym::REINTERPRET_CAST | sym::CONST_CAST)));
        if keyword == Some(&sym::STATIC_CAST) && to.reference.is_none() {
            self.insist_on_static_cast(self.operand_type(operand), to.ty, node);
        }
        self.cast_operand(to, operand, reinterprets, node)
    }

    /// Unless it `reinterprets`, a cast to a reference converts the value wherever it can.
    pub(crate) fn cast_operand(
        &mut self,
        to: QualType,
        operand: Operand,
        reinterprets: bool,
        node: NodeId,
    ) -> Operand {
        if self.cast_keeps_bits(self.operand_type(operand), to) {
            let value = self.load(operand);
            return Operand::Value(self.bit_cast(value, to.ty, node));
        }
        let (Some(kind), Some(referent)) = (to.reference, to.referent(self.db)) else {
            let operand = if reinterprets { self.without_pointee(operand) } else { operand };
            return Operand::Value(self.construct(to.ty, &[Given::Operand(operand)], false, node));
        };
        let source = self.source(operand);
        let is_related = self.distance(source.ty.ty, referent.ty, node).is_some()
            || self.distance(referent.ty, source.ty.ty, node).is_some();
        let converts = !reinterprets && !is_related && self.rank(source, to, true, node).is_some();
        let pointer = if converts {
            self.bind_reference(operand, to, node)
        } else if reinterprets
            && source.ty.ty.nominal(self.db) != referent.ty.nominal(self.db)
            && is_related
        {
            let address =
                self.pointer_to_object(operand, self.generic_pointer(Type::VOID.into()), node);
            self.convert(address, to.ty)
        } else {
            self.pointer_to_object(operand, to.ty, node)
        };
        self.follow(pointer, kind, node)
    }

    /// A pointer to a class as `void *`, so that no conversion moves it to a base.
    fn without_pointee(&mut self, operand: Operand) -> Operand {
        let pointer = self.decayed(self.source(operand).ty).ty.as_pointer(self.db);
        if pointer.is_none_or(|it| class_of(self.db, it.pointee.ty).is_none()) {
            return operand;
        }
        let value = self.load(operand);
        Operand::Value(self.convert(value, self.generic_pointer(Type::VOID.into())))
    }

    /// `__builtin_bit_cast`
    pub(crate) fn bit_cast(&mut self, value: ExprId, to: Type, node: NodeId) -> ExprId {
        let from = self.type_of(value);
        if (from.numeric().is_some() && to.numeric().is_some() && to != Type::BOOL)
            || from.is_error()
            || to.is_error()
        {
            let number = self.reinterpret(value, to, node);
            return self.detached(number);
        } else if from.size(self.db) != to.size(self.db) {
            return self.fail(
                Code::TypeMismatch,
                format!("`{}` and `{}` differ in size", self.show(from), self.show(to)),
                node,
            );
        }
        let Some(object) = self.object(Operand::Value(value)) else { return self.missing(node) };
        // Only what has an address is kept in memory.
        self.address_of(Operand::Place(object), node);
        let field = crate::types::Field::whole(None, self.complete(to));
        let bytes = self.field_place(object, field, node);
        let value = self.load(bytes);
        self.detached(value)
    }
}

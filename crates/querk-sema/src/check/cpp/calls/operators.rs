//! Overloaded operators. Each function gives none where the language's own operator applies.

use querk_syntax::{Name, NodeId, ast};

use super::overloads::{CallRequest, OverloadChoice, Receiver, Viable};
use super::ranks::{ConversionSource, RankTier};
use super::resolution::Given;
use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::Decl;
use crate::check::cpp::MAX_DEPTH;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::names::lookup::Found;
use crate::qualified::Qualified;
use crate::tree::ExprId;
use crate::types::Type;

pub(crate) const ASSIGN: &str = "operator=";

impl<'db> Checker<'db> {
    /// Whether an operand is of a type that can have operators of its own.
    #[inline]
    pub(crate) fn may_overload(&self, operands: &[Operand]) -> bool {
        let is_users = |ty: Type| ty.is_enum() || class_of(self.db, ty).is_some();
        self.is_cpp() && operands.iter().any(|&operand| is_users(self.operand_type(operand)))
    }

    pub(crate) fn overloaded_on(
        &mut self,
        sign: &str,
        operands: &[Operand],
        node: NodeId,
    ) -> Option<Operand> {
        if !self.may_overload(operands) {
            return None;
        }
        let givens: Vec<Given> = operands.iter().copied().map(Given::Operand).collect();
        self.overloaded(&format!("operator{sign}"), &givens, node)
    }

    pub(crate) fn overloaded(
        &mut self,
        name: &str,
        givens: &[Given],
        node: NodeId,
    ) -> Option<Operand> {
        let (name, sources) = (Name::new(self.db, name), self.sources(givens));
        let class = class_of(self.db, sources[0]?.ty.ty);
        let mut decls = class.map(|class| self.methods(class, name, node)).unwrap_or_default();
        if !matches!(name.text(self.db), ASSIGN | "operator()" | "operator[]" | "operator->") {
            // An operator's name is not among the item's tokens, so it is not among what is visible.
            let used = self.functions_used_in_blocks(name, node);
            let is_hidden = !used.is_empty();
            decls.extend(used);
            let found = self.find_outwards(|it, namespace| {
                let mut decls = it.functions_anywhere(namespace, name, node);
                decls.retain(|decl| it.is_declared_by_now(decl));
                (!decls.is_empty()).then_some(Found::Functions(decls, None))
            });
            if let Some(Found::Functions(found, _)) = found.filter(|_| !is_hidden) {
                decls.extend(found);
            }
            self.add_associated(&mut decls, name, givens, node);
        }
        let request = CallRequest {
            givens,
            receiver: Receiver::FirstArgument,
            ..CallRequest::new(&sources, node)
        };
        let head = match self.choose_among(&decls, request) {
            OverloadChoice::Best(best) if self.prefers_language(&best, &sources, node) => {
                return None;
            }
            OverloadChoice::NoneSuits => return None,
            OverloadChoice::Ambiguous(_)
                if sources.iter().flatten().all(|it| class_of(self.db, it.ty.ty).is_none()) =>
            {
                return None;
            }
            choice => self.require_best(name, choice, request),
        };
        if let (Some(head), Some(&first @ Given::Operand(_))) = (&head, givens.first()) {
            self.note_operator(head, self.given_node(first), node);
        }
        Some(match (head, givens) {
            (Some(head), &[Given::Operand(object), ref rest @ ..])
                if head.decl.is_method(self.db) =>
            {
                self.call_head(&head, Some(object), rest, node)
            }
            (Some(head), _) => self.call_head(&head, None, givens, node),
            (None, _) => Operand::Value(self.missing(node)),
        })
    }

    pub(crate) fn methods(&mut self, class: Qualified, name: Name, node: NodeId) -> Vec<Decl<'db>> {
        let Some(Found::Functions(mut decls, _)) = self.find_in_class(class, name, node) else {
            return Vec::new();
        };
        // A class's implicit assignment hides those of its bases.
        decls.retain(|decl| name.text(self.db) != ASSIGN || decl.site.scope == class);
        decls
    }

    /// Whether the overload takes none of the classes and enums as they are, and the language's
    /// operator can take them all.
    fn prefers_language(
        &mut self,
        best: &Viable<'db>,
        sources: &[Option<ConversionSource>],
        node: NodeId,
    ) -> bool {
        sources.iter().zip(&best.ranks).all(|(source, rank)| match *source {
            Some(source) if class_of(self.db, source.ty.ty).is_some() => {
                rank.level == RankTier::ByUser && self.plain_conversion(source, node).is_some()
            }
            Some(source) => !source.ty.ty.is_enum() || rank.level != RankTier::Exact,
            None => false,
        })
    }

    pub(crate) fn cpp_assignment(
        &mut self,
        op: Option<ast::BinaryOp>,
        target: ast::ExprId,
        value: ast::ExprId,
        node: NodeId,
    ) -> Operand {
        let (target_node, target) = (self.ast[target].node, self.operand(target));
        let given = self.given(value);
        self.assign_given(op, (target, target_node), given, node)
    }

    pub(crate) fn assign_given(
        &mut self,
        op: Option<ast::BinaryOp>,
        (target, target_node): (Operand, NodeId),
        given: Given,
        node: NodeId,
    ) -> Operand {
        let ty = self.operand_type(target);
        let overloaded = match (op, given) {
            (Some(op), Given::Operand(value)) => {
                self.overloaded_on(&format!("{}=", op.spelling()), &[target, value], node)
            }
            _ if class_of(self.db, ty).is_some() => self.class_assignment(target, given, node),
            _ => None,
        };
        if let Some(result) = overloaded {
            self.evaluate_right_first(result);
            return result;
        }
        let value = match (op, given) {
            (Some(_), Given::Operand(value)) => {
                let value = self.load(value);
                self.without_class(value)
            }
            (_, Given::Operand(value))
                if class_of(self.db, ty).is_some()
                    && self.distance(self.operand_type(value), ty, node).is_some() =>
            {
                self.sliced(value, ty, node)
            }
            (_, Given::Operand(value)) if !self.may_overload(&[target, value]) => self.load(value),
            _ => self.pass(given, ty.into(), self.given_node(given)),
        };
        let target = self.lvalue(target);
        Operand::Value(self.assign(op, (target, target_node), value, node))
    }

    /// `++` and `--`. The postfix form has an `int` as its second operand.
    pub(crate) fn overloaded_step(
        &mut self,
        op: ast::BinaryOp,
        is_postfix: bool,
        target: Operand,
        node: NodeId,
    ) -> Option<Operand> {
        if !self.may_overload(&[target]) {
            return None;
        }
        let marker = is_postfix.then(|| Operand::Value(self.constant(0, Type::INT, node)));
        let operands: Vec<Operand> = [target].into_iter().chain(marker).collect();
        self.overloaded_on(&op.spelling().repeat(2), &operands, node)
    }

    /// The pointer that `->` goes through.
    pub(crate) fn arrow_pointer(&mut self, mut operand: Operand, node: NodeId) -> ExprId {
        // An `operator->` may return its own class.
        for _ in 0..MAX_DEPTH {
            match self.overloaded_on("->", &[operand], node) {
                Some(next) => operand = next,
                None => break,
            }
        }
        self.load(operand)
    }

    /// Brings the arms of `?:` to one type, where either is a class.
    pub(crate) fn unify_arms(
        &mut self,
        then: ExprId,
        otherwise: ExprId,
        node: NodeId,
    ) -> (ExprId, ExprId) {
        let [first, second] = [then, otherwise].map(Operand::Value);
        let [a, b] = [then, otherwise].map(|arm| self.type_of(arm));
        if a == b || (class_of(self.db, a).is_none() && class_of(self.db, b).is_none()) {
            (then, otherwise)
        } else if self.rank(self.source(second), a.into(), true, node).is_some() {
            (then, self.convert_implicitly(second, a, node))
        } else {
            (self.convert_implicitly(first, b, node), otherwise)
        }
    }
}

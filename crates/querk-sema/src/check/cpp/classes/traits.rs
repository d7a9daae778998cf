//! The questions about types that `<type_traits>` cannot answer in the language itself.

use querk_syntax::ast::{self, TagKind};
use querk_syntax::{Name, NodeId};

use super::definition::class_of;
use crate::check::cpp::calls::resolution::Given;
use crate::check::{Checker, Operand};
use crate::qualified::{Qualified, TemplateArgument};
use crate::tree::ExprId;
use crate::types::{QualType, Type};

const PREFIX: &str = "__querk_trait_";

impl Checker<'_> {
    /// None unless `name` is one of these built-ins. Each operand is the name of a type or of a pack.
    pub(crate) fn type_trait(
        &mut self,
        name: Name,
        written: &[ast::ExprId],
        node: NodeId,
    ) -> Option<ExprId> {
        let question = name.text(self.db).strip_prefix(PREFIX)?;
        let Some(arguments) = self.template_arguments(written) else {
            return Some(self.missing(node));
        };
        let as_type = |it| if let TemplateArgument::Type(ty) = it { Some(ty) } else { None };
        let types: Vec<QualType> = arguments.into_iter().map(as_type).collect::<Option<_>>()?;
        let (&ty, rest) = types.split_first()?;
        let class = class_of(self.db, ty.ty);
        let is_union = |it: &mut Self| {
            class
                .and_then(|class| it.class(class, node))
                .is_some_and(|it| it.tagged.kind == TagKind::Union)
        };
        let holds = match (question, rest) {
            ("underlying", []) => {
                let underlying =
                    self.enumeration_of(Qualified::of_type(self.db, ty.ty)?, node)?.underlying;
                return Some(self.zero(underlying, node));
            }
            ("is_class", []) => class.is_some() && !is_union(self),
            ("is_union", []) => is_union(self),
            ("is_enum", []) => ty.ty.is_enum() && ty.ty.as_member_pointer(self.db).is_none(),
            ("is_function", []) => ty.ty.as_function(self.db).is_some(),
            ("is_empty", []) => {
                class.and_then(|it| self.layout(it, node)).is_some_and(|it| it.is_empty)
                    && !is_union(self)
            }
            ("is_base_of", [derived]) => {
                let pair = class.zip(class_of(self.db, derived.ty)).filter(|_| !is_union(self));
                pair.is_some_and(|(base, derived)| self.lineage(derived, node).contains(&base))
            }
            ("is_trivially_destructible", []) if !self.is_dynamic(ty.ty, node) => {
                ty.ty != Type::VOID && !self.has_own_destruction(ty.ty, node)
            }
            ("is_trivially_copyable", []) => {
                ty.ty != Type::VOID
                    && ty.reference.is_none()
                    && !self.has_own_destruction(ty.ty, node)
                    && !self.provides_copies(ty.ty, node)
            }
            ("is_constructible" | "is_trivially_destructible", _)
                if self.is_dynamic(ty.ty, node) =>
            {
                self.beyond("this trait of a class with virtual functions", node);
                false
            }
            ("is_constructible", _) => {
                self.quietly(|it| it.try_construction(ty, rest, node)).is_some()
            }
            _ => return None,
        };
        Some(self.constant(holds.into(), Type::BOOL, node))
    }

    fn has_own_destruction(&mut self, ty: Type, node: NodeId) -> bool {
        self.element_layout(ty, node).is_some_and(|it| it.needs_destruction)
    }

    /// `T object(std::declval<Arguments>()...);`
    fn try_construction(
        &mut self,
        ty: QualType,
        arguments: &[QualType],
        node: NodeId,
    ) -> Option<()> {
        let givens: Vec<Given> =
            arguments.iter().map(|&it| Given::Operand(self.any_value_of(it, node))).collect();
        match (class_of(self.db, ty.ty), &givens[..]) {
            _ if ty.ty == Type::VOID => return None,
            // Parentheses around a value of any other type would be a cast, which allows more.
            (None, &[Given::Operand(operand)]) => {
                let source = self.source(operand);
                (class_of(self.db, source.ty.ty).is_some()
                    || self.rank(source, ty, true, node).is_some())
                .then_some(())?;
                match ty.reference {
                    Some(_) => self.bind_reference(operand, ty, node),
                    None => self.convert_operand(operand, ty.ty, true, node),
                }
            }
            (None, []) if ty.reference.is_some() => return None,
            _ => self.construct(ty.ty, &givens, false, node),
        };
        Some(())
    }

    fn any_value_of(&mut self, ty: QualType, node: NodeId) -> Operand {
        let reference = self.reference_to(ty, ast::Reference::Rvalue);
        let null = self.zero(reference.ty, node);
        self.follow(null, reference.reference.unwrap_or(ast::Reference::Rvalue), node)
    }
}

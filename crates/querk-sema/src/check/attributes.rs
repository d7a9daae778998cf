//! `__attribute__`. Those that cannot change what a program computes are ignored.

use querk_base::Code;
use querk_syntax::List;
use querk_syntax::ast::{Attribute, ExprKind};

use super::Checker;
use crate::heads::{FunctionAttributes, Inlining};
use crate::types::{LANE_COUNTS, QualType, Scalar, Type};

/// What `aligned` means without an argument, as in clang.
const DEFAULT_ALIGNMENT: u32 = 16;
const MAX_ALIGNMENT: u32 = 1 << 28;

#[derive(Clone, Copy, Default)]
pub(super) struct LayoutAttributes {
    pub(super) is_packed: bool,
    pub(super) align: Option<u32>,
}

impl Checker<'_> {
    pub(super) fn with_type_attributes(
        &mut self,
        mut base: QualType,
        attributes: List<Attribute>,
    ) -> QualType {
        for attribute in &self.ast[attributes] {
            match attribute.name.text(self.db) {
                name @ ("ext_vector_type" | "vector_size") => {
                    base.ty = self.vector_type(base.ty, attribute);
                    base.is_gnu_vector = name == "vector_size";
                }
                // Only `querk cc` gives this attribute. Its host would have a variable of its own.
                "managed" => {
                    let message = "querk's own front end lacks `__managed__` variables; use `--frontend clang`";
                    self.report(Code::Unsupported, message.to_owned(), attribute.node);
                }
                name @ ("address_space" | "mode" | "cleanup" | "alias" | "matrix_type"
                | "opencl_global" | "opencl_local" | "opencl_constant"
                | "opencl_private" | "opencl_generic") => {
                    let message = format!("the attribute `{name}` is not supported");
                    self.report(Code::Unsupported, message, attribute.node);
                }
                _ => {}
            }
        }
        base
    }

    fn vector_type(&mut self, element: Type, attribute: &Attribute) -> Type {
        let Some([count]) = self.positive_arguments(attribute).filter(|_| !element.is_error())
        else {
            return Type::ERROR;
        };
        let Some(scalar) = element.as_scalar().filter(|&scalar| scalar != Scalar::Bool) else {
            return self
                .invalid_type(
                    format!("there are no vectors of `{}`", self.show(element)),
                    attribute.node,
                )
                .ty;
        };
        let unit = if attribute.name.text(self.db) == "vector_size" { scalar.size() } else { 1 };
        match LANE_COUNTS[1..].iter().find(|&&lanes| u32::from(lanes) * unit == count) {
            Some(&lanes) => Type::vector(scalar, lanes),
            None => {
                self.report(
                    Code::Unsupported,
                    "a vector has 2, 3, 4, 8 or 16 lanes",
                    attribute.node,
                );
                Type::ERROR
            }
        }
    }

    pub(super) fn layout_attributes(&mut self, lists: &[List<Attribute>]) -> LayoutAttributes {
        let ast = self.ast;
        let mut layout = LayoutAttributes::default();
        for attribute in lists.iter().flat_map(|&list| &ast[list]) {
            match attribute.name.text(self.db) {
                "packed" => layout.is_packed = true,
                "aligned" => layout.align = layout.align.max(self.alignment(attribute)),
                _ => {}
            }
        }
        layout
    }

    fn alignment(&mut self, attribute: &Attribute) -> Option<u32> {
        if attribute.arguments.is_empty() {
            return Some(DEFAULT_ALIGNMENT);
        }
        if let Some(ty) = self.type_argument(attribute) {
            return Some(ty.align(self.db));
        }
        let [align] = self.positive_arguments(attribute)?;
        if !align.is_power_of_two() || align > MAX_ALIGNMENT {
            let message = "an alignment must be a power of two, at most 2^28";
            self.report(Code::InvalidAttribute, message, attribute.node);
            return None;
        }
        Some(align)
    }

    pub(super) fn add_function_attributes(
        &mut self,
        found: &mut FunctionAttributes,
        list: List<Attribute>,
    ) {
        for attribute in &self.ast[list] {
            match attribute.name.text(self.db) {
                "overloadable" => found.is_overloadable = true,
                "always_inline" => found.inlining = found.inlining.max(Inlining::Always),
                "noinline" => found.inlining = Inlining::Never,
                "reqd_work_group_size" => {
                    found.reqd_work_group_size = self.positive_arguments(attribute)
                }
                "launch_bounds" => found.max_block_size = self.launch_bound(attribute),
                "intel_reqd_sub_group_size" => {
                    found.reqd_sub_group_size =
                        self.positive_arguments(attribute).map(|[size]| size)
                }
                "work_group_size_hint" => {
                    found.work_group_size_hint = self.positive_arguments(attribute)
                }
                "vec_type_hint" => {
                    found.vec_type_hint = self.type_argument(attribute).map(|ty| ty.ty);
                    if found
                        .vec_type_hint
                        .is_none_or(|ty| ty.numeric().is_none() || ty == Type::BOOL)
                    {
                        let message = "`vec_type_hint` takes a scalar or vector type";
                        self.report(Code::InvalidAttribute, message, attribute.node);
                    }
                }
                _ => {}
            }
        }
    }

    /// Only the checks use the bound, so one that cannot be evaluated is no error.
    fn launch_bound(&mut self, attribute: &Attribute) -> Option<u32> {
        let (&argument, known_problems) =
            (self.ast[attribute.arguments].first()?, self.problems.len());
        let bound = self.integer_constant(argument, "a launch bound");
        self.problems.truncate(known_problems);
        u32::try_from(bound?).ok().filter(|&bound| bound > 0)
    }

    fn type_argument(&mut self, attribute: &Attribute) -> Option<QualType> {
        let &[argument] = &self.ast[attribute.arguments] else { return None };
        let ExprKind::Type(ty) = self.ast[argument].kind else { return None };
        Some(self.type_name(ty))
    }

    fn positive_arguments<const N: usize>(&mut self, attribute: &Attribute) -> Option<[u32; N]> {
        let mut values = Vec::new();
        for &argument in &self.ast[attribute.arguments] {
            let value = self.integer_constant(argument, "the argument of an attribute")?;
            values.push(u32::try_from(value).unwrap_or(0));
        }
        let values = <[u32; N]>::try_from(values).ok().filter(|values| !values.contains(&0));
        if values.is_none() {
            let plural = if N == 1 { "" } else { "s" };
            let message =
                format!("`{}` takes {N} positive integer{plural}", attribute.name.text(self.db));
            self.report(Code::InvalidAttribute, message, attribute.node);
        }
        values
    }
}

//! What C++ adds to specifiers, declarators and initialisers.

use crate::ast::{
    BaseType, Declarator, Derivation, ExprId, ExprKind, Qualifiers, Reference, TypeNameId,
};
use crate::cut::sketch::group_end;
use crate::name::sym;
use crate::parser::Parser;
use crate::parser::attributes::Attributes;

impl Parser<'_> {
    /// Reads a base type, if the next token starts one that C lacks.
    pub(in crate::parser) fn cpp_base_type(&mut self) -> Option<BaseType> {
        Some(match self.current {
            sym::AUTO => {
                self.bump();
                if matches!(
                    (self.current, self.peek(1)),
                    (sym::L_BRACKET, _) | (sym::AMP, sym::L_BRACKET)
                ) {
                    self.beyond("structured bindings in this place");
                }
                BaseType::Auto
            }
            sym::DECLTYPE
                if [1, 2, 3].map(|it| self.peek(it)) == [sym::L_PAREN, sym::AUTO, sym::R_PAREN] =>
            {
                self.jump_to(self.position + 4);
                BaseType::DecltypeAuto
            }
            sym::DECLTYPE if self.path_ahead(0).is_none() => {
                BaseType::Decltype(self.decltype_operand())
            }
            sym::TYPENAME => {
                self.bump();
                BaseType::Path(self.type_path())
            }
            sym::OPERATOR => BaseType::Unwritten,
            sym::TILDE if self.classes.last() == Some(&self.peek(1)) => BaseType::Unwritten,
            _ if self.path_ahead(0).is_none() => return None,
            _ if self.starts_special_member() || self.starts_deduction_guide() => {
                BaseType::Unwritten
            }
            _ => BaseType::Path(self.type_path()),
        })
    }

    pub(super) fn decltype_operand(&mut self) -> ExprId {
        self.bump();
        self.expect(sym::L_PAREN);

        let operand = self.nested(Self::expression);
        self.close(sym::R_PAREN);
        operand
    }

    pub(in crate::parser) fn is_cpp_function(&self, declarator: &Declarator) -> bool {
        self.is_cpp
            && matches!(self.ast[declarator.derivations].last(), Some(Derivation::Function { .. }))
    }

    pub(in crate::parser) fn cpp_declarator_name(&mut self, declarator: &mut Declarator) {
        let path = self.type_path();
        let last = *self.ast[path].last().expect("a path has a name");
        declarator.node = last.node;
        declarator.name = Some(last.name).filter(|&name| name != sym::EMPTY);
        if path.len() > 1 || last.arguments.is_some() {
            declarator.path = path;
            self.enter_scope_of(path);
        }
        if last.name == sym::OPERATOR {
            declarator.result = Some(self.conversion_type());
        }
    }

    /// The type after `operator`, which the function's own parentheses end.
    fn conversion_type(&mut self) -> TypeNameId {
        let specifiers = self.specifiers(Attributes::new());
        let mut derivations = Vec::new();
        while self.eat(sym::STAR) {
            derivations.push(Derivation::Pointer(Qualifiers::default()));
        }
        derivations.extend(self.reference_sign().map(Derivation::Reference));
        let derivations = self.ast.derivations.alloc(&derivations);
        self.single_declaration(specifiers, Declarator { derivations, ..self.empty_declarator() })
    }

    pub(in crate::parser) fn default_argument(&mut self, parameter: TypeNameId) {
        self.declare_names_of(parameter);
        if self.eat(sym::EQ) {
            let value = self.within_angles(false, Self::initializer);
            self.ast.declarators.get_mut(self.ast[parameter].declarators)[0].initializer =
                Some(value);
        }
    }

    /// What follows a parameter list.
    pub(in crate::parser) fn function_qualifiers(
        &mut self,
        function: &mut Declarator,
    ) -> (Qualifiers, Option<Reference>) {
        let mut qualifiers = Qualifiers::default();
        while self.qualifier(&mut qualifiers) {}
        let reference = self.reference_sign();
        if (self.eat(sym::NOEXCEPT) || self.eat(sym::THROW)) && self.current == sym::L_PAREN {
            self.jump_to(group_end(self.tokens, self.position).unwrap_or(self.tokens.len()));
        }
        if self.eat(sym::ARROW) {
            function.result = Some(self.type_name());
        }
        // Whether a function overrides another follows from its name and its parameters.
        while self.current.is_identifier()
            && matches!(self.current.text(self.db), "override" | "final")
        {
            self.bump();
        }
        (qualifiers, reference)
    }

    pub(in crate::parser) fn reference_sign(&mut self) -> Option<Reference> {
        match self.current {
            sym::AMP => self.eat(sym::AMP).then_some(Reference::Lvalue),
            _ => self.eat(sym::AMP_AMP).then_some(Reference::Rvalue),
        }
    }

    /// With the parser past the `:`. Attributes may follow the width.
    pub(in crate::parser) fn bit_field_width(&mut self, declarator: &mut Declarator) {
        declarator.width = Some(self.conditional());
        let mut attributes = Attributes::from(&self.ast[declarator.attributes]);
        self.attributes(&mut attributes);
        declarator.attributes = self.ast.attributes.alloc(&attributes);
    }

    pub(in crate::parser) fn cpp_initializer(&mut self) -> Option<ExprId> {
        let start = self.position;
        let kind = match (self.current, self.peek(1)) {
            (sym::EQ, sym::DEFAULT) => ExprKind::Defaulted,
            (sym::EQ, sym::DELETE) => ExprKind::Deleted,
            (sym::EQ, _) => {
                self.bump();
                return Some(self.initializer());
            }
            (sym::L_PAREN | sym::L_BRACE, _) => return Some(self.direct_initializer()),

            _ => return None,
        };
        self.jump_to(start + 2);
        Some(self.add_expr(kind, start))
    }

    /// A list in parentheses or in braces.
    pub(super) fn direct_initializer(&mut self) -> ExprId {
        let start = self.position;
        match self.current {
            sym::L_BRACE => self.within_angles(false, Self::initializer),
            sym::L_PAREN => {
                let arguments = self.arguments();
                self.add_expr(ExprKind::Arguments(arguments), start)
            }
            _ => {
                self.expected("`(` or `{`");
                self.missing()
            }
        }
    }
}

//! Declarations in the heads of `if`, `switch` and loops, and structured bindings.

use crate::ast::{
    BaseType, DeclarationId, Declarator, Derivation, ExprId, ExprKind, Segment, Specifiers, StmtId,
    StmtKind,
};
use crate::cut::sketch::group_end;
use crate::name::sym;
use crate::parser::Parser;
use crate::parser::declarator::Naming;

impl Parser<'_> {
    /// With the parser at `if` or `switch`.
    pub(in crate::parser) fn has_declaration_in_head(&self) -> bool {
        let open = 1 + usize::from(self.peek(1) == sym::CONSTEXPR);
        self.is_cpp
            && self.peek(open) == sym::L_PAREN
            && (self.has_initial_statement(open) || self.declares_condition(open + 1))
    }

    fn has_initial_statement(&self, open: usize) -> bool {
        let end = group_end(self.tokens, self.position + open).unwrap_or_default();
        let mut index = self.position + open + 1;
        while index < end && self.tokens[index] != sym::SEMICOLON {
            index = self.past_brackets(index);
        }
        index < end
    }

    pub(in crate::parser) fn declares_condition(&self, ahead: usize) -> bool {
        let rest = self.tokens.get(self.position + ahead..).unwrap_or_default();
        let ends_name =
            |&&it: &&_| matches!(it, sym::EQ | sym::L_BRACE | sym::R_PAREN | sym::SEMICOLON);
        self.starts_cpp_type(ahead)
            && matches!(rest.iter().find(ends_name), Some(&(sym::EQ | sym::L_BRACE)))
    }

    pub(in crate::parser) fn declared_condition(&mut self) -> ExprId {
        let (start, variable) = (self.position, self.condition_variable());
        self.add_expr(ExprKind::Declared(variable), start)
    }

    fn condition_variable(&mut self) -> DeclarationId {
        let variable = self.typed_declarator(Naming::Optional);
        self.declare_names_of(variable);
        let initializer = self.cpp_initializer();
        let declarator = &mut self.ast.declarators.get_mut(self.ast[variable].declarators)[0];
        declarator.initializer = initializer;
        if declarator.name.is_none() {
            self.expected("a name");
        }
        variable
    }

    /// It becomes a block that has the declarations, and then the plain statement.
    pub(in crate::parser) fn with_declaration_in_head(&mut self) -> StmtKind {
        let (start, is_if) = (self.position, self.bump() == sym::IF);
        let is_constexpr = self.eat(sym::CONSTEXPR);
        let has_initial = self.has_initial_statement(0);
        self.bump();
        let mut statements = Vec::from_iter(has_initial.then(|| self.nested(Self::block_item)));
        let condition = if self.declares_condition(0) {
            let (at, variable) = (self.position, self.condition_variable());
            let name = self.ast.declarator_of(variable).name;
            let name = name.map_or(ExprKind::Missing, ExprKind::Name);
            statements.push(self.add_stmt(StmtKind::Declaration(variable), at));
            self.add_expr(name, at)
        } else {
            self.expression()
        };
        self.close(sym::R_PAREN);
        let kind = match is_if {
            true => self.if_chain(Some((is_constexpr, condition))),
            false => StmtKind::Switch { value: condition, body: self.substatement() },
        };
        statements.push(self.add_stmt(kind, start));
        StmtKind::Block(self.ast.stmt_lists.alloc(&statements))
    }

    pub(in crate::parser) fn starts_bindings(&self) -> bool {
        let auto = usize::from(self.current == sym::CONST);
        let sign = auto + 1 + usize::from(self.peek(auto + 1) == sym::CONST);
        let is_reference = matches!(self.peek(sign), sym::AMP | sym::AMP_AMP);
        self.is_cpp
            && self.peek(auto) == sym::AUTO
            && self.peek(sign + usize::from(is_reference)) == sym::L_BRACKET
    }

    /// `auto [first, second] = pair;`
    pub(in crate::parser) fn bindings(&mut self) -> StmtId {
        let (start, (whole, names)) = (self.position, self.bound_names());
        let initializer = self.cpp_initializer();
        self.ast.declarators.get_mut(self.ast[whole].declarators)[0].initializer = initializer;
        let statement = self.add_stmt(StmtKind::Bindings { whole, names }, start);
        self.end_statement();
        statement
    }

    /// The declaration of the whole object, without its initialiser, and the names of its parts.
    pub(in crate::parser) fn bound_names(&mut self) -> (DeclarationId, crate::List<Segment>) {
        let mut specifiers: Specifiers = self.plain_specifiers(BaseType::Auto);
        specifiers.qualifiers.is_const = self.eat(sym::CONST);
        self.bump();
        specifiers.qualifiers.is_const |= self.eat(sym::CONST);
        let reference = self.reference_sign().map(Derivation::Reference);
        self.bump();
        let mut names = Vec::new();
        while names.is_empty() || self.eat(sym::COMMA) {
            let (node, name) =
                (self.current_node(), self.expect_identifier().unwrap_or(sym::EMPTY));
            self.declare(name, None);
            names.push(Segment { name, arguments: None, node });
        }
        self.close(sym::R_BRACKET);
        let derivations = self.ast.derivations.alloc(reference.as_slice());
        let declarator = Declarator { derivations, ..self.empty_declarator() };
        (self.single_declaration(specifiers, declarator), self.ast.segments.alloc(&names))
    }
}

//! The statements of host code, of which only scopes, declarations and `if constexpr` matter.

use crate::ast::{BaseType, Declaration, StmtKind};
use crate::cut::sketch::{DeclarationSketch, group_end};
use crate::host::HostStep;
use crate::name::sym;
use crate::parser::Parser;
use crate::parser::attributes::Attributes;
use crate::parser::declarator::Naming;

impl Parser<'_> {
    /// Takes at least one token, unless the block has ended.
    pub(super) fn host_statement(&mut self, steps: &mut Vec<HostStep>) {
        self.skip_prefixes();
        match self.current {
            sym::END | sym::R_BRACE => {}
            sym::L_BRACE => steps.push(self.host_block(Vec::new())),
            sym::IF | sym::FOR | sym::WHILE | sym::SWITCH => {
                let inner = self.nested(|it| it.scoped(Self::host_control));
                steps.push(HostStep::Block(inner));
            }
            _ => {
                self.host_simple_statement(steps);
                self.eat(sym::SEMICOLON);
                // A stray bracket would otherwise stop the outline for ever.
                while matches!(self.current, sym::R_PAREN | sym::R_BRACKET) {
                    self.bump();
                }
            }
        }
    }

    /// Labels, pragmas, and the keywords that only introduce another statement.
    fn skip_prefixes(&mut self) {
        loop {
            let last = match (self.current, self.peek(1)) {
                (sym::DO | sym::ELSE | sym::TRY, _) => self.current,
                (sym::PRAGMA_UNROLL, _) => sym::END_OF_DIRECTIVE,
                (sym::CASE, _) | (_, sym::COLON) if self.current != sym::R_BRACE => sym::COLON,
                _ => return,
            };
            while ![last, sym::END].contains(&self.bump()) {}
        }
    }

    /// With the parser at the `{`. `steps` has what is declared before it, as a lambda's parameters.
    pub(super) fn host_block(&mut self, mut steps: Vec<HostStep>) -> HostStep {
        self.bump();
        self.nested(|parser| {
            parser.scoped(|parser| {
                while !matches!(parser.current, sym::R_BRACE | sym::END) {
                    parser.host_statement(&mut steps);
                }
            });
        });
        self.bump();
        HostStep::Block(steps)
    }

    /// A loop, a `switch`, or a whole chain of `else if`.
    fn host_control(&mut self) -> Vec<HostStep> {
        let mut steps = Vec::new();
        loop {
            let (is_if, is_constexpr) = (self.bump() == sym::IF, self.eat(sym::CONSTEXPR));
            let open = self.position;
            let end = (self.current == sym::L_PAREN).then(|| group_end(self.tokens, open));
            let Some(end) = end.flatten() else { return steps };
            self.bump();
            while self.position < end - 1 {
                self.host_simple_statement(&mut steps);
                self.bump();
            }
            let condition =
                is_constexpr.then(|| self.attempt_at(open + 1..end - 1, Self::expression));
            self.jump_to(end);
            let then = self.host_substatement();
            let has_else = is_if && self.eat(sym::ELSE);
            if let Some(condition) = condition {
                let otherwise = if has_else { self.host_substatement() } else { Vec::new() };
                steps.push(HostStep::IfConstexpr { condition, then, otherwise });
                return steps;
            }
            steps.push(HostStep::Block(then));
            if !has_else || self.current != sym::IF {
                steps.extend(has_else.then(|| HostStep::Block(self.host_substatement())));
                return steps;
            }
        }
    }

    fn host_substatement(&mut self) -> Vec<HostStep> {
        let mut steps = Vec::new();
        self.scoped(|parser| parser.host_statement(&mut steps));
        steps
    }

    /// A declaration or an expression, up to its `;`.
    fn host_simple_statement(&mut self, steps: &mut Vec<HostStep>) {
        let start = self.position;
        let is_declaration = self.current == sym::USING || self.starts_cpp_declaration();
        self.host_uses(steps);
        let end = self.position;
        if !is_declaration {
            return;
        }
        self.jump_to(start);
        let declared = match self.current {
            sym::USING => self.attempt(Self::using),
            _ => self.attempt(|it| it.host_declaration(end)).flatten(),
        };
        match declared {
            Some(statement) => steps.push(HostStep::Declare(statement)),
            None => {
                let names = DeclarationSketch::of(
                    self.db,
                    &self.tokens[start..=end.min(self.tokens.len() - 1)],
                )
                .names;
                steps.extend(names.into_iter().map(|(name, _)| HostStep::Hide(name)));
            }
        }
        self.jump_to(end);
    }

    /// None if it defines a class or an enum, which only the item's own tree can hold.
    fn host_declaration(&mut self, end: usize) -> Option<crate::ast::StmtId> {
        let (start, specifiers) = (self.position, self.specifiers(Attributes::new()));
        if matches!(specifiers.base, BaseType::Tagged(id) if self.ast[id].body.is_some()) {
            return None;
        }
        let mut declarators = Vec::new();
        while self.position < end {
            let mut declarator = self.declarator(Naming::Required);
            if !self.ast.errors.is_empty() {
                return None;
            }
            self.declare(declarator.name?, Some(&specifiers));
            let after = self.position;
            let own_end = self.item_end(after..end);
            declarator.initializer =
                self.attempt_at(after..own_end, Self::cpp_initializer).flatten();
            self.forget_errors();
            declarators.push(declarator);
            self.jump_to((own_end + 1).min(end));
        }
        let declarators = self.ast.declarators.alloc(&declarators);
        let declaration = self.ast.declarations.alloc(Declaration { specifiers, declarators });
        Some(self.add_stmt(StmtKind::Declaration(declaration), start))
    }
}

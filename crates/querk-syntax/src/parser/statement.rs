//! Statements.

use querk_base::Code;
use smallvec::SmallVec;

use super::Parser;
use super::attributes::Attributes;
use super::declaration::DeclarationContext;
use super::declarator::Naming;
use crate::ast::{ExprId, IfArm, StmtId, StmtKind, SyntaxError, SyntaxErrorKind};
use crate::list::List;
use crate::name::sym;

pub(super) type Stmts = SmallVec<[StmtId; 16]>;

impl Parser<'_> {
    /// The statements between braces, with the parser at the opening one.
    pub(super) fn block(&mut self) -> List<StmtId> {
        let open = self.current_node();
        self.bump();
        self.is_recovering = false;
        let mut statements = Stmts::new();
        self.scoped(|parser| {
            while !matches!(parser.current, sym::R_BRACE | sym::END) {
                let before = parser.position;
                statements.push(parser.label().unwrap_or_else(|| parser.nested(Self::block_item)));
                if parser.position == before {
                    parser.bump();
                }
            }
        });
        if self.eat(sym::R_BRACE) {
            self.is_recovering = false;
        } else {
            self.record(SyntaxError {
                code: Code::Syntax,
                message: "this `{` is never closed".to_owned(),
                node: open,
                kind: SyntaxErrorKind::UnclosedBlock,
            });
            self.is_recovering = true;
        }
        self.ast.stmt_lists.alloc(&statements)
    }

    pub(super) fn block_item(&mut self) -> StmtId {
        while self.eat(sym::EXTENSION_GNU) {}
        if self.current == sym::STATIC_ASSERT_C {
            return self.static_assert();
        }
        if self.current == sym::USING {
            return self.using();
        }
        if self.current == sym::NAMESPACE {
            return self.namespace_alias();
        }
        let start = self.position;
        let attributes = self.leading_attributes();
        if self.starts_bindings() {
            return self.bindings();
        }
        if self.starts_declaration() {
            return self.declaration(DeclarationContext::Block, attributes, start);
        }
        self.attributed_statement(&attributes, start)
    }

    fn starts_declaration(&self) -> bool {
        if self.is_cpp {
            return self.starts_cpp_declaration();
        }
        // Two names in a row can only be a declaration, although the type is unknown.
        self.starts_type(0) || (self.current.is_identifier() && self.peek(1).is_identifier())
    }

    fn leading_attributes(&mut self) -> Attributes {
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes);
        attributes
    }

    fn label(&mut self) -> Option<StmtId> {
        let start = self.position;
        let kind = match self.current {
            sym::CASE => {
                self.bump();
                let low = self.conditional();
                StmtKind::Case { low, high: self.eat(sym::ELLIPSIS).then(|| self.conditional()) }
            }
            sym::DEFAULT => {
                self.bump();
                StmtKind::Default
            }
            name if name.is_identifier() && self.peek(1) == sym::COLON => {
                StmtKind::Label(self.bump())
            }
            _ => return None,
        };
        let label = self.add_stmt(kind, start);
        self.expect(sym::COLON);
        Some(label)
    }

    /// The body of an `if`, a loop or a `switch`. With labels it becomes a block.
    pub(super) fn substatement(&mut self) -> StmtId {
        let start = self.position;
        let mut statements: Stmts = std::iter::from_fn(|| self.label()).collect();
        let statement = self.nested(|parser| {
            if parser.is_cpp && parser.starts_declaration() {
                let start = parser.position;
                let declaration = parser.scoped(Self::block_item);
                let block = StmtKind::Block(parser.ast.stmt_lists.alloc(&[declaration]));
                return parser.add_stmt(block, start);
            }
            let start = parser.position;
            let attributes = parser.leading_attributes();
            parser.attributed_statement(&attributes, start)
        });
        if statements.is_empty() {
            return statement;
        }
        statements.push(statement);
        let statements = self.ast.stmt_lists.alloc(&statements);
        self.add_stmt(StmtKind::Block(statements), start)
    }

    fn attributed_statement(&mut self, attributes: &Attributes, start: usize) -> StmtId {
        let hint = attributes.iter().find(|it| it.name.text(self.db) == "opencl_unroll_hint");
        let kind = match hint {
            Some(hint) => self.unrolled_loop(self.ast[hint.arguments].first().copied(), start),
            None => self.statement(),
        };
        self.add_stmt(kind, start)
    }

    fn unrolled_loop(&mut self, count: Option<ExprId>, start: usize) -> StmtKind {
        if !matches!(self.current, sym::FOR | sym::WHILE | sym::DO) {
            self.complain(Code::Syntax, "a loop must follow an unroll hint", self.node_from(start));
            return StmtKind::Empty;
        }
        StmtKind::Unroll { count, body: self.substatement() }
    }

    fn statement(&mut self) -> StmtKind {
        let start = self.position;
        if self.current.is_statement_keyword() {
            self.is_recovering = false;
        }
        let kind = match self.current {
            sym::L_BRACE => return StmtKind::Block(self.block()),
            sym::IF | sym::SWITCH if self.has_declaration_in_head() => {
                return self.scoped(Self::with_declaration_in_head);
            }
            sym::IF => return self.if_chain(None),
            sym::FOR => return self.scoped(Self::for_loop),
            sym::WHILE => {
                return self.scoped(|parser| {
                    let condition = parser.keyword_and_condition();
                    StmtKind::While { condition, body: parser.substatement() }
                });
            }
            sym::SWITCH => {
                let value = self.keyword_and_condition();
                return StmtKind::Switch { value, body: self.substatement() };
            }
            sym::PRAGMA_UNROLL => {
                self.bump();
                let count = (self.current != sym::END_OF_DIRECTIVE).then(|| self.conditional());
                while !matches!(self.bump(), sym::END_OF_DIRECTIVE | sym::END) {}
                return self.unrolled_loop(count, start);
            }
            sym::DO => {
                self.bump();
                let body = self.substatement();
                let condition = if self.current == sym::WHILE {
                    self.keyword_and_condition()
                } else {
                    self.expected("`while`");
                    self.missing()
                };
                StmtKind::DoWhile { body, condition }
            }
            sym::GOTO => {
                self.bump();
                self.expect_identifier().map_or(StmtKind::Empty, StmtKind::Goto)
            }
            sym::BREAK | sym::CONTINUE => match self.bump() {
                sym::BREAK => StmtKind::Break,
                _ => StmtKind::Continue,
            },
            sym::RETURN => {
                self.bump();
                StmtKind::Return(match self.current {
                    sym::SEMICOLON => None,
                    sym::L_BRACE if self.is_cpp => Some(self.initializer()),
                    _ => Some(self.expression()),
                })
            }
            sym::ASM_ALT | sym::ASM_GNU => {
                self.unsupported("inline assembly");
                StmtKind::Empty
            }
            sym::SEMICOLON => StmtKind::Empty,
            _ => StmtKind::Expr(self.expression()),
        };
        self.end_statement();
        kind
    }

    fn condition(&mut self) -> ExprId {
        if self.is_cpp && self.declares_condition(0) {
            self.declared_condition()
        } else {
            self.expression()
        }
    }

    fn keyword_and_condition(&mut self) -> ExprId {
        self.bump();
        self.eat(sym::CONSTEXPR);
        self.expect(sym::L_PAREN);
        let condition = self.condition();
        self.close(sym::R_PAREN);
        self.is_recovering &= self.tokens[self.position - 1] != sym::R_PAREN;
        condition
    }

    /// `first` is the first condition and whether it is `constexpr`, if that has been read.
    pub(super) fn if_chain(&mut self, mut first: Option<(bool, ExprId)>) -> StmtKind {
        let mut arms = SmallVec::<[IfArm; 4]>::new();
        let otherwise = loop {
            let (is_constexpr, condition) = first
                .take()
                .unwrap_or_else(|| (self.peek(1) == sym::CONSTEXPR, self.keyword_and_condition()));
            arms.push(IfArm { condition, body: self.substatement(), is_constexpr });
            if !self.eat(sym::ELSE) {
                break None;
            }
            if self.current != sym::IF || self.has_declaration_in_head() {
                break Some(self.substatement());
            }
        };
        StmtKind::If { arms: self.ast.arms.alloc(&arms), otherwise }
    }

    fn for_loop(&mut self) -> StmtKind {
        self.bump();
        self.expect(sym::L_PAREN);
        if self.is_cpp && self.starts_range_for() {
            let (variable, names) = match self.starts_bindings() {
                true => self.bound_names(),
                false => (self.typed_declarator(Naming::Optional), List::EMPTY),
            };
            self.declare_names_of(variable);
            self.expect(sym::COLON);
            let range = self.initializer();
            self.close(sym::R_PAREN);
            return StmtKind::RangeFor { variable, names, range, body: self.substatement() };
        }
        let start = self.position;
        let init = if self.starts_bindings() {
            self.bindings()
        } else if self.starts_declaration() {
            self.declaration(DeclarationContext::Block, Attributes::new(), start)
        } else {
            let init = (self.current != sym::SEMICOLON).then(|| self.expression());
            self.expect(sym::SEMICOLON);
            self.add_stmt(init.map_or(StmtKind::Empty, StmtKind::Expr), start)
        };
        let condition = (self.current != sym::SEMICOLON).then(|| self.condition());
        self.expect(sym::SEMICOLON);
        let step = (self.current != sym::R_PAREN).then(|| self.expression());
        self.close(sym::R_PAREN);
        StmtKind::For { init, condition, step, body: self.substatement() }
    }

    pub(super) fn static_assert(&mut self) -> StmtId {
        let start = self.position;
        self.bump();
        self.expect(sym::L_PAREN);
        let condition = self.conditional();
        let message = self.eat(sym::COMMA).then(|| self.conditional());
        self.close(sym::R_PAREN);
        let assertion = self.add_stmt(StmtKind::StaticAssert { condition, message }, start);
        self.end_statement();
        assertion
    }
}

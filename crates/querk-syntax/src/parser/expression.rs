//! Expressions and initialisers.

use querk_base::Code;
use smallvec::SmallVec;

use super::Parser;
use crate::ast::{
    Association, BinaryOp, Designator, ExprId, ExprKind, Measure, TypeNameId, UnaryOp,
};
use crate::list::List;
use crate::name::{Name, TokenClass, sym};

type Exprs = SmallVec<[ExprId; 16]>;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> ExprId {
        self.within_angles(false, Self::comma_list)
    }

    fn comma_list(&mut self) -> ExprId {
        let start = self.position;
        let first = self.assignment();
        if self.current != sym::COMMA {
            return first;
        }
        let mut operands = Exprs::from_slice(&[first]);
        while self.eat(sym::COMMA) {
            operands.push(self.assignment());
        }
        let operands = self.ast.expr_lists.alloc(&operands);
        self.add_expr(ExprKind::Comma(operands), start)
    }

    pub(super) fn assignment(&mut self) -> ExprId {
        let start = self.position;
        let target = self.conditional();
        let op = match self.current {
            sym::EQ => None,
            sym::PLUS_EQ => Some(BinaryOp::Add),
            sym::MINUS_EQ => Some(BinaryOp::Sub),
            sym::STAR_EQ => Some(BinaryOp::Mul),
            sym::SLASH_EQ => Some(BinaryOp::Div),
            sym::PERCENT_EQ => Some(BinaryOp::Rem),
            sym::AMP_EQ => Some(BinaryOp::BitAnd),
            sym::PIPE_EQ => Some(BinaryOp::BitOr),
            sym::CARET_EQ => Some(BinaryOp::BitXor),
            sym::SHL_EQ => Some(BinaryOp::Shl),
            sym::SHR_EQ => Some(BinaryOp::Shr),
            _ => return target,
        };
        self.bump();
        let value = self.nested(Self::argument);
        self.add_expr(ExprKind::Assign(op, target, value), start)
    }

    /// Where C++ also takes a list in braces.
    pub(super) fn argument(&mut self) -> ExprId {
        if self.is_cpp { self.initializer() } else { self.assignment() }
    }

    pub(super) fn conditional(&mut self) -> ExprId {
        let start = self.position;
        let condition = self.binary(0);
        if !self.eat(sym::QUESTION) {
            return condition;
        }
        let then = (self.current != sym::COLON).then(|| self.nested(Self::expression));
        let rest =
            if self.is_cpp && !self.in_angles { Self::assignment } else { Self::conditional };
        let otherwise = if self.expect(sym::COLON) { self.nested(rest) } else { self.missing() };
        self.add_expr(ExprKind::Conditional { condition, then, otherwise }, start)
    }

    /// Operators that bind tighter than the precedence `above`.
    fn binary(&mut self, above: u8) -> ExprId {
        let start = self.position;
        let left = self.unary();
        let mut left = if self.is_cpp { self.through_members(left, start) } else { left };
        while let Some(op) = BinaryOp::from_token(self.current).filter(|op| op.precedence() > above)
        {
            if self.in_angles && matches!(op, BinaryOp::Gt | BinaryOp::Shr) {
                break;
            }
            if op == BinaryOp::Shl && self.is_cpp && self.peek(1) == sym::LT {
                self.beyond("launches from the device");
            }
            self.bump();
            let right = self.nested(|parser| parser.binary(op.precedence()));
            left = self.add_expr(ExprKind::Binary(op, left, right), start);
        }
        left
    }

    pub(super) fn unary(&mut self) -> ExprId {
        let start = self.position;
        let op = match self.current {
            name if self.is_cpp && super::cpp::starts_primary(name) => {
                let primary = self.nested(Self::cpp_primary);
                return self.postfix(primary, start);
            }
            name if name.is_identifier() => {
                self.bump();
                let name = self.add_expr(ExprKind::Name(name), start);
                return self.postfix(name, start);
            }
            sym::PLUS => UnaryOp::Plus,
            sym::MINUS => UnaryOp::Minus,
            sym::TILDE => UnaryOp::BitNot,
            sym::BANG => UnaryOp::LogicalNot,
            sym::STAR => UnaryOp::Deref,
            sym::AMP => UnaryOp::AddressOf,
            sym::PLUS_PLUS | sym::MINUS_MINUS => {
                let op = step_op(self.bump());
                let operand = self.nested(Self::unary);
                return self.add_expr(ExprKind::Step { op, is_postfix: false, operand }, start);
            }
            sym::EXTENSION_GNU => {
                self.bump();
                return self.nested(Self::unary);
            }
            sym::SIZEOF => return self.nested(|parser| parser.measure(Measure::Size)),
            sym::VEC_STEP => return self.nested(|parser| parser.measure(Measure::VecStep)),
            sym::ALIGNOF_C | sym::ALIGNOF_ALT | sym::ALIGNOF_GNU => {
                return self.nested(|parser| parser.measure(Measure::Align));
            }
            sym::L_PAREN if self.starts_fold() => {
                let fold = self.nested(Self::fold);
                let fold = self.add_expr(fold, start);
                return self.postfix(fold, start);
            }
            sym::L_PAREN if self.starts_cast() => return self.nested(Self::cast),
            _ => {
                let primary = self.nested(Self::primary);
                return self.postfix(primary, start);
            }
        };
        self.bump();
        let operand = self.nested(Self::unary);
        self.add_expr(ExprKind::Unary(op, operand), start)
    }

    /// At a `(`, whether a type is in it.
    fn starts_cast(&self) -> bool {
        if self.is_cpp { self.starts_cpp_cast() } else { self.starts_type(1) }
    }

    fn measure(&mut self, measure: Measure) -> ExprId {
        let start = self.position;
        self.bump();
        if self.is_cpp && self.current == sym::ELLIPSIS {
            return self.pack_size(start);
        }
        let operand = if self.current == sym::L_PAREN && self.starts_cast() {
            let ty = self.parenthesized_type();
            if self.current != sym::L_BRACE {
                return self.add_expr(ExprKind::MeasureType(measure, ty), start);
            }
            self.compound_literal(ty, start + 1)
        } else {
            self.unary()
        };
        self.add_expr(ExprKind::MeasureExpr(measure, operand), start)
    }

    fn parenthesized_type(&mut self) -> TypeNameId {
        self.bump();
        let ty = self.type_name();
        self.close(sym::R_PAREN);
        ty
    }

    fn cast(&mut self) -> ExprId {
        let start = self.position;
        let ty = self.parenthesized_type();
        let operand = match self.current {
            sym::L_BRACE => return self.compound_literal(ty, start),
            sym::L_PAREN
                if !self.is_cpp
                    && !self.starts_type(1)
                    && !matches!(self.peek(1), sym::L_BRACE | sym::R_PAREN) =>
            {
                let open = self.position;
                let arguments = self.arguments();
                let arguments = self.add_expr(ExprKind::CastArguments(arguments), open);
                self.postfix(arguments, open)
            }
            _ => self.unary(),
        };
        self.add_expr(ExprKind::Cast { ty, operand }, start)
    }

    fn compound_literal(&mut self, ty: TypeNameId, start: usize) -> ExprId {
        let initializer = self.initializer();
        let literal = self.add_expr(ExprKind::CompoundLiteral { ty, initializer }, start);
        self.postfix(literal, start)
    }

    fn postfix(&mut self, mut base: ExprId, start: usize) -> ExprId {
        let outer_depth = self.depth;
        loop {
            let kind = match self.current {
                sym::L_BRACKET => {
                    self.bump();
                    let index = self.nested(Self::expression);
                    self.close(sym::R_BRACKET);
                    ExprKind::Index { base, index }
                }
                sym::L_PAREN => {
                    ExprKind::Call { callee: base, arguments: self.nested(Self::arguments) }
                }
                sym::DOT | sym::ARROW if !self.starts_through_member() => {
                    let is_arrow = self.bump() == sym::ARROW;
                    match self.member_path() {
                        Some(path) => ExprKind::MemberPath { base, path, is_arrow },
                        None => {
                            let name = self.expect_identifier().unwrap_or(sym::EMPTY);
                            ExprKind::Member { base, name, is_arrow }
                        }
                    }
                }
                sym::PLUS_PLUS | sym::MINUS_MINUS => {
                    ExprKind::Step { op: step_op(self.bump()), is_postfix: true, operand: base }
                }
                _ => break,
            };
            base = self.add_expr(kind, start);
            // The tree deepens although the parser does not.
            self.descend();
        }
        self.depth = outer_depth;
        base
    }

    /// A list in parentheses. A broken one ends in a hole, so that its length is not judged.
    pub(super) fn arguments(&mut self) -> List<ExprId> {
        let outer = std::mem::take(&mut self.in_angles);
        self.bump();
        let mut arguments = Exprs::new();
        let mut has_more = self.current != sym::R_PAREN;
        while has_more {
            let (start, argument) = (self.position, self.argument());
            // A list is checked only once its parameter is known, outside the expansion.
            let is_list = matches!(self.ast[argument].kind, ExprKind::InitializerList(_));
            arguments.push(if is_list { argument } else { self.maybe_expanded(argument, start) });
            has_more = self.eat(sym::COMMA);
        }
        self.in_angles = outer;
        if !self.close(sym::R_PAREN) {
            arguments.push(self.missing());
        }
        self.ast.expr_lists.alloc(&arguments)
    }

    fn primary(&mut self) -> ExprId {
        let start = self.position;
        let kind = match (self.current, self.current.class()) {
            (_, TokenClass::Number) => ExprKind::Number(self.bump()),
            (sym::L_PAREN, _) => {
                self.bump();
                if self.current != sym::L_BRACE {
                    let inner = self.expression();
                    self.close(sym::R_PAREN);
                    return inner;
                }
                let statements = self.block();
                self.close(sym::R_PAREN);
                ExprKind::Statements(statements)
            }
            (_, TokenClass::Char) => ExprKind::Char(self.bump()),
            (_, TokenClass::String) => {
                while self.current.class() == TokenClass::String {
                    self.bump();
                }
                ExprKind::String(self.ast.names.alloc(&self.tokens[start..self.position]))
            }
            (sym::L_BRACKET, _) if self.is_cpp => self.lambda(),
            (sym::CARET, _) if self.starts_block_literal() => self.block_literal(),
            (sym::TRUE | sym::FALSE, _) => ExprKind::Bool(self.bump() == sym::TRUE),
            (
                sym::BUILTIN_ASTYPE
                | sym::BUILTIN_CONVERTVECTOR
                | sym::BUILTIN_OFFSETOF
                | sym::GENERIC_C,
                _,
            ) => self.keyword_call().unwrap_or(ExprKind::Missing),
            _ => {
                self.expected("an expression");
                return self.missing();
            }
        };
        self.add_expr(kind, start)
    }

    fn starts_block_literal(&self) -> bool {
        match self.peek(1) {
            sym::L_BRACE => true,
            sym::L_PAREN => self.peek(2) == sym::R_PAREN || self.starts_type(2),
            _ => self.starts_type(1),
        }
    }

    fn block_literal(&mut self) -> ExprKind {
        self.lacks(Code::UnsupportedBlock, "blocks");
        while !matches!(self.current, sym::L_BRACE | sym::SEMICOLON | sym::END) {
            self.bump();
        }
        if self.current == sym::L_BRACE {
            self.block();
        }
        ExprKind::Missing
    }

    /// A keyword that is used like a function but takes types.
    fn keyword_call(&mut self) -> Option<ExprKind> {
        let keyword = self.bump();
        self.expect(sym::L_PAREN).then_some(())?;
        let kind = if keyword == sym::BUILTIN_OFFSETOF {
            let ty = self.type_name();
            self.expect(sym::COMMA);
            let first = Designator::Field(self.expect_identifier()?, self.previous_node());
            ExprKind::OffsetOf { ty, path: self.designators(Some(first)) }
        } else {
            let operand = self.assignment();
            self.expect(sym::COMMA);
            match keyword {
                sym::BUILTIN_ASTYPE => ExprKind::AsType { operand, ty: self.type_name() },
                sym::BUILTIN_CONVERTVECTOR => {
                    ExprKind::ConvertVector { operand, ty: self.type_name() }
                }
                _ => ExprKind::Generic { control: operand, associations: self.associations() },
            }
        };
        self.close(sym::R_PAREN).then_some(kind)
    }

    fn associations(&mut self) -> List<Association> {
        let mut associations = Vec::new();
        while associations.is_empty() || self.eat(sym::COMMA) {
            let ty = (!self.eat(sym::DEFAULT)).then(|| self.type_name());
            self.expect(sym::COLON);
            associations.push(Association { ty, value: self.assignment() });
        }
        self.ast.associations.alloc(&associations)
    }

    pub(super) fn initializer(&mut self) -> ExprId {
        let start = self.position;
        if !self.eat(sym::L_BRACE) {
            return self.assignment();
        }
        let mut elements = Exprs::new();
        while !matches!(self.current, sym::R_BRACE | sym::END) {
            let (start, element) = (self.position, self.nested(Self::initializer_element));
            elements.push(self.maybe_expanded(element, start));
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.close(sym::R_BRACE);
        let elements = self.ast.expr_lists.alloc(&elements);
        self.add_expr(ExprKind::InitializerList(elements), start)
    }

    fn initializer_element(&mut self) -> ExprId {
        let start = self.position;
        let path = match self.current {
            sym::L_BRACKET if self.is_cpp => return self.initializer(),
            sym::DOT | sym::L_BRACKET => {
                let path = self.designators(None);
                self.expect(sym::EQ);
                path
            }
            // GNU's older spelling, `field: value`.
            name if name.is_identifier() && self.peek(1) == sym::COLON => {
                let field = Designator::Field(self.bump(), self.previous_node());
                self.bump();
                self.ast.designators.alloc(&[field])
            }
            _ => return self.initializer(),
        };
        let value = self.initializer();
        let kind =
            if path.is_empty() { ExprKind::Missing } else { ExprKind::Designated { path, value } };
        self.add_expr(kind, start)
    }

    fn designators(&mut self, first: Option<Designator>) -> List<Designator> {
        let mut path = Vec::from_iter(first);
        let outer_depth = self.depth;
        loop {
            if self.eat(sym::DOT) {
                let name = self.expect_identifier().unwrap_or(sym::EMPTY);
                path.push(Designator::Field(name, self.previous_node()));
            } else if self.eat(sym::L_BRACKET) {
                let first = self.conditional();
                let last = self.eat(sym::ELLIPSIS).then(|| self.conditional());
                self.close(sym::R_BRACKET);
                path.push(Designator::Index { first, last });
            } else {
                break;
            }
            self.descend();
        }
        self.depth = outer_depth;
        self.ast.designators.alloc(&path)
    }

    /// Skips what querk recognises and does not support, up to the end of its parentheses.
    pub(super) fn unsupported(&mut self, what: &str) {
        self.error(Code::Unsupported, format!("{what} is not supported"), self.current_node());
        while !matches!(self.bump(), sym::L_PAREN | sym::END) {}
        self.close(sym::R_PAREN);
    }
}

fn step_op(token: Name) -> BinaryOp {
    if token == sym::PLUS_PLUS { BinaryOp::Add } else { BinaryOp::Sub }
}

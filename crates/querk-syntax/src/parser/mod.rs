//! A recursive-descent parser for one item, which always gives a tree.
//!
//! After an error it stays quiet until the next statement starts, so a mistake is reported once.

mod attributes;
mod cpp;
mod declaration;
mod declarator;
mod expression;
mod statement;

use std::cell::{OnceCell, RefCell};

use querk_base::{Code, Db, Unit};
use rustc_hash::FxHashMap;

use self::cpp::{Angle, Scopes};
pub use self::cpp::{has_launch, host_code};
use crate::ast::{
    Ast, Expr, ExprId, ExprKind, Specifiers, Stmt, StmtId, StmtKind, Storage, SyntaxError,
    SyntaxErrorKind,
};
use crate::item::{Item, NameKind, NodeId, is_cpp, language_after_preprocessing};
use crate::lookup::{Visible, visible};
use crate::name::{Name, TokenClass, sym};

/// Bounds the recursion of the parser and of everything that walks its trees.
const MAX_DEPTH: usize = 512;

#[salsa::tracked]
pub fn parse<'db>(db: &'db dyn Db, item: Item<'db>) -> Ast {
    let mut parser = Parser::new(db, item);
    parser.ast.exprs = la_arena::Arena::with_capacity(parser.tokens.len() * 2 / 3);
    parser.ast.root = match item.names(db).first() {
        Some((_, NameKind::Host)) => None,
        _ if parser.is_cpp => parser.cpp_item(),
        _ => parser.item(),
    };
    parser.ast
}

/// A query, so that only a change of version parses again, and only the items that ask.
#[salsa::tracked(returns(copy))]
fn is_cl2(db: &dyn Db, unit: Unit) -> bool {
    language_after_preprocessing(db, unit).is_cl2()
}

struct Parser<'db> {
    db: &'db dyn Db,
    item: Item<'db>,
    unit: Unit,
    tokens: &'db [Name],
    position: usize,
    current: Name,
    visible: &'db Visible<'db>,
    is_cpp: bool,
    /// In C, the item's own typedefs and its other names that hide one.
    local_names: Vec<(Name, NameKind)>,
    /// What C++ has in place of those.
    scopes: Scopes<'db>,
    /// Worked out when the first variable is declared.
    may_call_member_template: OnceCell<bool>,
    /// What the `<` after a name has turned out to be, by the name's index and the number of locals.
    angles: RefCell<FxHashMap<(usize, usize), Angle>>,
    /// The classes whose members are being read, innermost last. A function's body adds an empty name.
    classes: Vec<Name>,
    /// The names that the item has so far declared as packs.
    packs: Vec<Name>,
    /// The tokens of each pattern that has been expanded.
    expansions: Vec<std::ops::Range<usize>>,
    /// A `>` would close a template's arguments.
    in_angles: bool,
    depth: usize,
    is_recovering: bool,
    gave_up: bool,
    /// The last declarator had a `^`.
    declares_block: bool,
    ast: Ast,
}

impl<'db> Parser<'db> {
    fn new(db: &'db dyn Db, item: Item<'db>) -> Parser<'db> {
        let (tokens, visible) = (item.tokens(db), visible(db, item));
        Parser {
            db,
            item,
            unit: item.unit(db),
            tokens,
            position: 0,
            current: tokens.first().copied().unwrap_or(sym::END),
            visible,
            is_cpp: is_cpp(db, item.unit(db)),
            local_names: Vec::new(),
            scopes: Scopes::new(db, item, visible),
            may_call_member_template: OnceCell::new(),
            angles: RefCell::default(),
            classes: Vec::new(),
            packs: Vec::new(),
            expansions: Vec::new(),
            in_angles: false,
            depth: 0,
            is_recovering: false,
            gave_up: false,
            declares_block: false,
            ast: Ast::default(),
        }
    }

    fn peek(&self, ahead: usize) -> Name {
        self.tokens.get(self.position + ahead).copied().unwrap_or(sym::END)
    }

    fn bump(&mut self) -> Name {
        let name = self.current;
        self.position = (self.position + 1).min(self.tokens.len());
        self.current = self.peek(0);
        name
    }

    fn eat(&mut self, name: Name) -> bool {
        let is_there = self.current == name;
        if is_there {
            self.bump();
        }
        is_there
    }

    fn eat_identifier(&mut self) -> Option<Name> {
        self.current.is_identifier().then(|| self.bump())
    }

    fn expect(&mut self, name: Name) -> bool {
        let is_there = self.eat(name);
        if !is_there {
            self.expected(&format!("`{}`", name.text(self.db)));
        }
        is_there
    }

    fn expect_identifier(&mut self) -> Option<Name> {
        let name = self.eat_identifier();
        if name.is_none() {
            self.expected("a name");
        }
        name
    }

    /// Expects a closing bracket. If it is not next, skips to it unless the statement ends first.
    fn close(&mut self, bracket: Name) -> bool {
        if self.expect(bracket) {
            return true;
        }
        let mut depth = 0usize;
        loop {
            match self.current {
                sym::END | sym::SEMICOLON => return false,
                sym::L_BRACE if bracket != sym::R_BRACE => return false,
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => depth += 1,
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE if depth > 0 => depth -= 1,
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => {
                    self.eat(bracket);
                    return false;
                }
                _ => {}
            }
            self.bump();
        }
    }

    /// Expects a `;`. If it is not next, skips to where another statement can start.
    fn end_statement(&mut self) {
        if self.current != sym::SEMICOLON {
            if self.current.class() == TokenClass::Stray
                || (self.is_cpp && cpp::feature_of(self.current).is_some())
            {
                self.expected("`;`");
            }
            let previous = self.previous_node();
            let message = format!(
                "expected `;` after `{}`",
                self.tokens[*previous.tokens().end()].text(self.db)
            );
            self.complain(Code::Syntax, message, previous);
            // Before a keyword or a type, the `;` is all that is wrong.
            self.is_recovering |= !self.is_at_statement_boundary();
            while !self.is_at_statement_boundary() {
                self.bump();
            }
        }
        if self.eat(sym::SEMICOLON) {
            self.is_recovering = false;
        }
    }

    fn is_at_statement_boundary(&self) -> bool {
        let is_cast = self.tokens[..self.position].last() == Some(&sym::L_PAREN);
        matches!(self.current, sym::END | sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE)
            || self.current.is_statement_keyword()
            || (self.starts_type(0) && !is_cast)
    }

    #[cold]
    fn expected(&mut self, what: &str) {
        let found = self.current;
        let (code, message) = match (found, found.class(), found.text(self.db)) {
            (sym::END | sym::END_OF_DIRECTIVE, ..) => {
                (Code::Syntax, format!("expected {what} after this"))
            }
            (_, TokenClass::Stray, "\"" | "'") => {
                (Code::InvalidToken, "this quote is not closed on its line".to_owned())
            }
            (_, TokenClass::Stray, "\u{fffd}") => {
                (Code::InvalidToken, "the file is not valid UTF-8 here".to_owned())
            }
            (_, TokenClass::Stray, text) => {
                let code = u32::from(text.chars().next().unwrap_or_default());
                (
                    Code::InvalidToken,
                    format!("stray character `{}` (U+{code:04X})", text.escape_debug()),
                )
            }
            (_, TokenClass::String, _) if self.position == 0 => {
                let message =
                    "this is a string; if it wraps the source for a host, remove its quotes";
                (Code::Syntax, message.to_owned())
            }
            // Cutting drops all other attributes.
            (sym::L_BRACKET, ..) if self.is_cpp && self.peek(1) == sym::L_BRACKET => {
                return self.beyond("attributes in `[[…]]` that change a layout");
            }
            _ if self.is_cpp
                && let Some(feature) = cpp::feature_of(found) =>
            {
                return self.beyond(feature);
            }
            _ => (Code::Syntax, format!("expected {what}, found `{}`", found.text(self.db))),
        };
        self.error(code, message, self.current_node());
    }

    /// Reports an error after which the parser may be out of step with the source.
    #[cold]
    fn error(&mut self, code: Code, message: impl Into<String>, node: NodeId) {
        self.complain(code, message, node);
        self.is_recovering = true;
    }

    /// Reports an error in source that was understood.
    #[cold]
    fn complain(&mut self, code: Code, message: impl Into<String>, node: NodeId) {
        self.record(SyntaxError {
            code,
            message: message.into(),
            node,
            kind: SyntaxErrorKind::Other,
        });
    }

    /// Keeps an error unless it may only follow from the one before.
    fn record(&mut self, error: SyntaxError) {
        let is_repeat = self.ast.errors.last().is_some_and(|last| last.node == error.node);
        if !self.is_recovering && !self.gave_up && !is_repeat {
            self.ast.errors.push(error);
        }
    }

    /// Reports a feature that querk lacks, but only where the item first uses it.
    #[cold]
    fn lacks(&mut self, code: Code, what: &str) {
        if self.ast.errors.iter().all(|error| error.code != code) {
            self.complain(code, format!("{what} are not supported"), self.current_node());
        }
    }

    /// Counts a level of nesting. Past the limit it drops the remaining tokens, so that every
    /// rule returns.
    fn descend(&mut self) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.refuse_nesting("the code is", MAX_DEPTH);
        }
    }

    #[cold]
    fn refuse_nesting(&mut self, subject: &str, limit: usize) {
        self.is_recovering = false;
        let message = format!("{subject} nested more than {limit} deep");
        self.error(Code::LimitExceeded, message, self.current_node());
        self.give_up();
    }

    fn give_up(&mut self) {
        self.gave_up = true;
        self.jump_to(self.tokens.len());
    }

    fn jump_to(&mut self, position: usize) {
        self.position = position;
        self.current = self.peek(0);
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.descend();
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.local_names.len(), self.scopes.locals.len());
        let result = parse(self);
        self.local_names.truncate(outer.0);
        self.scopes.locals.truncate(outer.1);
        result
    }

    /// A typedef or a value. Only a value can lack specifiers, as an enumerator does.
    fn declare(&mut self, name: Name, specifiers: Option<&Specifiers>) {
        if self.is_cpp {
            self.declare_in_block(name, specifiers);
        } else if specifiers.is_some_and(|it| it.storage == Some(Storage::Typedef)) {
            self.local_names.push((name, NameKind::Type));
        } else if self.is_type_name(name) {
            self.local_names.push((name, NameKind::Value));
        }
    }

    /// In C.
    fn is_type_name(&self, name: Name) -> bool {
        match self.local_names.iter().rfind(|&&(local, _)| local == name) {
            Some(&(_, kind)) => kind == NameKind::Type,
            None if name.is_cl2_type() && is_cl2(self.db, self.unit) => true,
            None => name.is_builtin_type() || self.visible.name_kind(name) == Some(NameKind::Type),
        }
    }

    fn starts_type(&self, ahead: usize) -> bool {
        if self.is_cpp {
            return self.starts_cpp_type(ahead);
        }
        let name = self.peek(ahead);
        name.is_specifier_keyword() || (name.is_identifier() && self.is_type_name(name))
    }

    fn current_node(&self) -> NodeId {
        NodeId::new(self.position.min(self.tokens.len().saturating_sub(1)), 0)
    }

    fn previous_node(&self) -> NodeId {
        NodeId::new(self.position.saturating_sub(1), 0)
    }

    /// From the token at `start` to the last one consumed.
    fn node_from(&self, start: usize) -> NodeId {
        NodeId::new(start, self.position.saturating_sub(1))
    }

    fn add_expr(&mut self, kind: ExprKind, start: usize) -> ExprId {
        let node = self.node_from(start);
        self.ast.exprs.alloc(Expr { kind, node })
    }

    fn add_stmt(&mut self, kind: StmtKind, start: usize) -> StmtId {
        let node = self.node_from(start);
        self.ast.stmts.alloc(Stmt { kind, node })
    }

    fn missing(&mut self) -> ExprId {
        let node = self.current_node();
        self.ast.exprs.alloc(Expr { kind: ExprKind::Missing, node })
    }
}

//! Tells declarations from expressions, and casts from parentheses, by the [paths](super::paths)
//! ahead. Where the tokens allow only one reading, they decide, so that an undeclared name is
//! reported as such. The checker takes either reading of a bare name.

use super::paths::PathAhead;
use super::scopes::Meaning;
use crate::cut::sketch::{group_end, member_pointer_star};
use crate::item::NameKind;
use crate::name::{Name, TokenClass, sym};
use crate::parser::{MAX_DEPTH, Parser};

impl<'db> Parser<'db> {
    /// The first bracket of any kind that is nested past the limit. The parser would get there
    /// only after looking through all the rest once for each level.
    pub(super) fn first_too_deep(&self) -> Option<usize> {
        if self.tokens.len() <= MAX_DEPTH {
            return None;
        }
        let (mut brackets, mut angles) = (0usize, 0usize);
        (1..self.tokens.len()).find(|&index| {
            let before = self.tokens[index - 1];
            match self.tokens[index] {
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => brackets += 1,
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => {
                    brackets = brackets.saturating_sub(1);
                }
                sym::LT
                    if before == sym::TEMPLATE
                        || self.is_anywhere(before, NameKind::TypeTemplate) =>
                {
                    angles += 1
                }
                sym::GT | sym::SHR | sym::SEMICOLON => angles = 0,
                _ => {}
            }
            brackets.max(angles) > MAX_DEPTH
        })
    }

    /// Just past the token at `index`, and past all that it starts if that is a bracket or a path.
    pub(super) fn past_brackets(&self, index: usize) -> usize {
        let end = match self.tokens[index] {
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => group_end(self.tokens, index),
            _ => self.path_at(index).map(|path| index + path.len),
        };
        end.unwrap_or(index + 1)
    }

    pub(super) fn token(&self, index: usize) -> Name {
        self.tokens.get(index).copied().unwrap_or(sym::END)
    }

    /// A constructor, or outside its class a destructor or a conversion function.
    pub(super) fn starts_special_member(&self) -> bool {
        self.path_ahead(0).is_some_and(|path| {
            let is_own = path.len == 1 && self.classes.last() == Some(&self.current);
            path.repeats_name || (is_own && self.peek(1) == sym::L_PAREN)
        })
    }

    /// `Box(T) -> Box<T>;`
    pub(super) fn starts_deduction_guide(&self) -> bool {
        self.peek(1) == sym::L_PAREN
            && group_end(self.tokens, self.position + 1).is_some_and(|end| {
                self.token(end) == sym::ARROW && self.token(end + 1) == self.current
            })
    }

    #[inline]
    pub(in crate::parser) fn starts_member_pointer(&self, ahead: usize) -> bool {
        let rest = || self.tokens.get(self.position + ahead..).unwrap_or_default();
        self.is_cpp
            && matches!(self.peek(ahead + 1), sym::COLON_COLON | sym::LT)
            && member_pointer_star(rest()).is_some()
    }

    pub(in crate::parser) fn starts_cpp_type(&self, ahead: usize) -> bool {
        let len = match self.peek(ahead) {
            sym::TYPENAME => self.path_ahead(ahead + 1).map_or(0, |path| path.len) + 1,
            sym::DECLTYPE if self.path_ahead(ahead).is_none() => {
                let start = self.position + ahead;
                let has_operand = self.token(start + 1) == sym::L_PAREN;
                has_operand
                    .then(|| group_end(self.tokens, start + 1))
                    .flatten()
                    .map_or(1, |end| end - start)
            }
            name if name.is_primitive_keyword() => 1,
            name if name.is_specifier_keyword() && name != sym::DECLTYPE => return true,
            _ => match self.path_ahead(ahead) {
                Some(path) if self.peek(ahead + path.len).is_identifier() => return true,
                Some(path) if self.is_type(&path) => path.len,
                _ => return false,
            },
        };
        !self.starts_construction(ahead + len)
    }

    /// Whether what follows a type is an initialiser, and not a declarator such as `(*rows)[4]`.
    fn starts_construction(&self, ahead: usize) -> bool {
        let (open, sign) = (self.peek(ahead), self.peek(ahead + 1));
        let more_signs = (ahead + 2..)
            .take_while(|&at| sign == sym::STAR && matches!(self.peek(at), sym::STAR | sym::AMP))
            .count();
        let [inner, close, after] =
            std::array::from_fn(|index| self.peek(ahead + 2 + more_signs + index));
        let is_declarator = self.starts_member_pointer(ahead + 1)
            || matches!(sign, sym::STAR | sym::AMP)
                && (inner == sym::R_PAREN
                    || (inner.is_identifier()
                        && close == sym::L_BRACKET
                        && self.has_parameters_after(ahead))
                    || inner.is_specifier_keyword()
                    || (inner.is_identifier()
                        && close == sym::R_PAREN
                        && matches!(after, sym::L_BRACKET | sym::L_PAREN)));
        open == sym::L_BRACE || (open == sym::L_PAREN && !is_declarator)
    }

    /// Whether another `(` follows the parentheses that open there, as in `(*table[2])(int)`.
    fn has_parameters_after(&self, ahead: usize) -> bool {
        group_end(self.tokens, self.position + ahead)
            .is_some_and(|end| self.token(end) == sym::L_PAREN)
    }

    pub(in crate::parser) fn starts_cpp_declaration(&self) -> bool {
        self.starts_cpp_type(0)
            || match self.path_ahead(0) {
                Some(path) => {
                    // A mere guess at a type must not turn a call into a declaration.
                    let is_surely_type = || {
                        matches!(
                            self.meaning_of(&path).kind(),
                            Some(NameKind::Type | NameKind::TypeTemplate)
                        )
                    };
                    self.starts_pointer_to_unknown(&path)
                        || self.is_name_in_parentheses(path.len) && is_surely_type()
                }
                None => {
                    self.current.is_primitive_keyword()
                        && self.current != sym::VOID
                        && self.is_name_in_parentheses(1)
                }
            }
    }

    /// `Unknown *name = …` is better reported as a type that is not declared, and a product that
    /// nothing uses is less likely than a pointer.
    fn starts_pointer_to_unknown(&self, path: &PathAhead<'db>) -> bool {
        matches!(self.peek(path.len), sym::STAR | sym::AMP)
            && self.peek(path.len + 1).is_identifier()
            && match (self.peek(path.len + 2), self.meaning_of(path)) {
                (next, Meaning::Disputed | Meaning::Unknown) => {
                    matches!(next, sym::EQ | sym::SEMICOLON | sym::COMMA)
                }
                (next, Meaning::Undeclared) => next == sym::EQ,
                (_, Meaning::Known(..)) => false,
            }
    }

    /// As a whole statement, `Type(name);` declares a variable and makes no temporary.
    fn is_name_in_parentheses(&self, ahead: usize) -> bool {
        self.peek(ahead) == sym::L_PAREN
            && self.peek(ahead + 1).is_identifier()
            && self.peek(ahead + 2) == sym::R_PAREN
            && matches!(self.peek(ahead + 3), sym::SEMICOLON | sym::EQ | sym::L_BRACE)
    }

    pub(in crate::parser) fn starts_cpp_cast(&self) -> bool {
        let Some(path) = self.path_ahead(1) else { return self.starts_cpp_type(1) };
        let (next, after) = (self.peek(1 + path.len), self.peek(2 + path.len));
        match next {
            // As in `(Ts * ...)`.
            _ if after == sym::ELLIPSIS => false,
            sym::STAR | sym::AMP if after == sym::R_PAREN => true,
            sym::R_PAREN if after.is_identifier() || after.class() == TokenClass::Number => true,
            sym::R_PAREN => self.is_type(&path),
            sym::STAR | sym::AMP | sym::AMP_AMP if after.is_identifier() => false,
            _ => self.starts_cpp_type(1),
        }
    }

    /// A bare path is read as an expression, whichever it is.
    pub(super) fn starts_template_type(&self) -> bool {
        // In `int(float)` only a type can be meant, and in `void()` too.
        let has_parameters = |len: usize| {
            let is_void = self.current == sym::VOID && len == 1;
            self.peek(len) == sym::L_PAREN && (is_void || self.starts_parameter(len + 1))
        };
        let Some(path) = self.path_ahead(0) else {
            return self.starts_cpp_type(0)
                || self.current.is_primitive_keyword() && has_parameters(1);
        };
        if path.ends_in_shift {
            return false;
        }
        if self.starts_member_pointer(path.len)
            || self.is_type(&path)
                && (has_parameters(path.len)
                    || self.peek(path.len) == sym::L_PAREN && !self.starts_construction(path.len))
        {
            return true;
        }
        let ends =
            |name| matches!(name, sym::COMMA | sym::GT | sym::SHR | sym::STAR | sym::ELLIPSIS);
        match self.peek(path.len) {
            sym::STAR | sym::AMP | sym::AMP_AMP => {
                let after = self.peek(path.len + 1);
                ends(after) || matches!(after, sym::CONST | sym::VOLATILE)
            }
            sym::L_BRACKET => self.is_type(&path),
            next => matches!(next, sym::CONST | sym::VOLATILE),
        }
    }

    /// Whether a type is there, and is no scope of a value such as `Traits::size`.
    fn starts_parameter(&self, ahead: usize) -> bool {
        self.starts_cpp_type(ahead) && self.peek(ahead + 1) != sym::COLON_COLON
    }

    /// After a declarator's name, whether a `(` starts an initialiser and not the parameters.
    pub(in crate::parser) fn starts_arguments(&self) -> bool {
        if self.current != sym::L_PAREN || matches!(self.peek(1), sym::R_PAREN | sym::ELLIPSIS) {
            return false;
        }
        let Some(path) = self.path_ahead(1) else { return !self.starts_cpp_type(1) };
        // A parameter of a type that is not declared, in a function's head.
        let is_unknown_parameter = || {
            !self.tokens[..self.position].contains(&sym::L_BRACE)
                && matches!(self.meaning_of(&path), Meaning::Undeclared)
        };
        !(self.starts_cpp_type(1) || is_unknown_parameter())
    }

    pub(in crate::parser) fn starts_range_for(&self) -> bool {
        let mut head = self.tokens[self.position..].iter();
        head.find(|&&name| matches!(name, sym::COLON | sym::SEMICOLON | sym::EQ | sym::R_PAREN))
            == Some(&sym::COLON)
    }
}

//! Tells types from values and template arguments from comparisons.
//!
//! The parser knows only roughly what a name is: what the nearest namespace around the item has by
//! that name, or else what any visible item has. The tokens around it decide wherever they can, and
//! the checker takes either reading of a bare name.

use crate::cut::sketch::member_pointer_star;
use crate::cut::sketch::{angles_end, group_end};
use crate::item::NameKind;
use crate::lookup::Declarer;
use crate::name::{Name, TokenClass, sym};
use crate::parser::{MAX_DEPTH, Parser};

#[derive(Clone, Copy)]
pub(super) struct PathAhead {
    pub(super) len: usize,
    /// These two are about its last name.
    pub(super) has_arguments: bool,
    pub(super) may_be_type: bool,
    /// Its last two names are the same, as a constructor's and a destructor's are.
    repeats_name: bool,
}

impl Parser<'_> {
    pub(super) fn is_ever(&self, name: Name, kinds: &[NameKind]) -> bool {
        self.visible.bindings(name).iter().any(|binding| kinds.contains(&binding.kind))
    }

    /// Whether an unqualified `name` is a plain variable or function, whatever other scopes have.
    pub(in crate::parser) fn is_plain_value(&self, name: Name) -> bool {
        let bindings = self.visible.bindings(name);
        let is_value = |kind| matches!(kind, NameKind::Value | NameKind::Host);
        let is_member = |kind| matches!(kind, NameKind::MemberType | NameKind::MemberTemplate);
        let head = self.tokens.iter().take_while(|&&it| it != sym::L_BRACE);
        let sees_members =
            || !self.classes.is_empty() || head.clone().any(|&it| it == sym::COLON_COLON);
        if !bindings.iter().any(|it| is_value(it.kind))
            || self.tokens.contains(&sym::USING)
            || bindings.iter().any(|it| is_member(it.kind)) && sees_members()
        {
            return false;
        }
        let own = self.item.namespace(self.db).text(self.db);
        let depth = |binding: &Declarer<'_>| {
            let outer = binding.item.namespace(self.db).text(self.db);
            let rest = own.strip_prefix(outer).filter(|_| !is_member(binding.kind))?;
            (outer.is_empty() || rest.is_empty() || rest.starts_with("::")).then_some(outer.len())
        };
        let Some(nearest) = bindings.iter().filter_map(depth).max() else { return false };
        let mut nearest = bindings.iter().filter(|it| depth(it) == Some(nearest));
        // A using-directive can add another namespace's function templates to a plain function.
        let may_be_joined = self.is_ever(name, &[NameKind::ValueTemplate])
            && !self.visible.bindings(sym::USING).is_empty();
        !may_be_joined && nearest.all(|it| is_value(it.kind))
    }

    pub(in crate::parser) fn may_be_type(&self, name: Name) -> bool {
        // A member's bare name is used only in a class, or in a member function outside it.
        self.is_ever(name, &[NameKind::Type, NameKind::TypeTemplate])
            || (self.is_ever(name, &[NameKind::MemberType])
                && !self.is_ever(name, &[NameKind::Value]))
    }

    pub(in crate::parser) fn is_template_name(&self, name: Name) -> bool {
        match self.local_kind(name) {
            Some(kind) => kind == NameKind::TypeTemplate,
            None => self.may_be_template(name) && !self.is_plain_value(name),
        }
    }

    pub(super) fn may_be_template(&self, name: Name) -> bool {
        use NameKind::{HostTemplate, MemberTemplate, TypeTemplate, ValueTemplate};
        self.is_ever(name, &[TypeTemplate, ValueTemplate, MemberTemplate, HostTemplate])
    }

    fn arguments_end(&self, name: usize) -> Option<usize> {
        let is_template = |index: usize| match self.tokens[index - 1] {
            sym::TEMPLATE => true,
            sym::COLON_COLON => self.may_be_template(self.tokens[index]),
            _ => self.is_template_name(self.tokens[index]),
        };
        angles_end(self.tokens, name + 1, is_template)
    }

    /// Whether the `<` after the token at `index` starts template arguments.
    pub(super) fn has_arguments(&self, index: usize, is_qualified: bool) -> bool {
        let name = self.tokens[index];
        let is_known = match is_qualified {
            true => self.may_be_template(name),
            false => self.is_template_name(name),
        };
        // What a header that querk lacks declares, such as `std::vector`, is better read as one.
        let is_foreign = is_qualified
            && matches!(self.tokens[..index], [.., scope, sym::COLON_COLON] if self.is_foreign(scope));
        (is_known || is_foreign) && self.arguments_end(index).is_some()
    }

    fn is_foreign(&self, scope: Name) -> bool {
        let is_unknown =
            self.local_kind(scope).is_none() && self.visible.bindings(scope).is_empty();
        scope.text(self.db) == "std" || (scope.is_identifier() && is_unknown)
    }

    pub(super) fn has_member_arguments(&self, index: usize) -> bool {
        self.is_ever(self.tokens[index], &[NameKind::MemberTemplate])
            && self.arguments_end(index).is_some_and(|end| self.token(end) == sym::L_PAREN)
    }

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
                sym::LT if before == sym::TEMPLATE || self.is_class_template(before) => angles += 1,
                sym::GT | sym::SHR | sym::SEMICOLON => angles = 0,
                _ => {}
            }
            brackets.max(angles) > MAX_DEPTH
        })
    }

    fn is_class_template(&self, name: Name) -> bool {
        self.is_ever(name, &[NameKind::TypeTemplate])
    }

    /// Just past the token at `index`, and past all that it opens if it is a bracket of any kind.
    pub(super) fn past_brackets(&self, index: usize) -> usize {
        let before = |count: usize| self.token(index.wrapping_sub(count));
        let end = match self.tokens[index] {
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => group_end(self.tokens, index),
            sym::LT
                if before(1).is_identifier()
                    && self.has_arguments(index - 1, before(2) == sym::COLON_COLON) =>
            {
                self.arguments_end(index - 1)
            }
            _ => None,
        };
        end.unwrap_or(index + 1)
    }

    pub(super) fn token(&self, index: usize) -> Name {
        self.tokens.get(index).copied().unwrap_or(sym::END)
    }

    pub(super) fn path_ahead(&self, ahead: usize) -> Option<PathAhead> {
        let start = self.position + ahead;
        let mut index = start + usize::from(self.token(start) == sym::COLON_COLON);
        if self.token(start) == sym::DECLTYPE && self.token(start + 1) == sym::L_PAREN {
            index = group_end(self.tokens, start + 1)
                .filter(|&end| self.token(end) == sym::COLON_COLON)?
                + 1;
        }
        let mut previous = None;
        loop {
            let is_qualified = index > start;
            let is_template = is_qualified && self.token(index) == sym::TEMPLATE;
            index += usize::from(is_template);
            let name = self.token(index);
            if is_qualified && name == sym::TILDE {
                let (has_arguments, may_be_type) = (false, false);
                let len = index + 2 - start;
                return Some(PathAhead { len, has_arguments, may_be_type, repeats_name: true });
            }
            if !(name.is_identifier() || (is_qualified && name == sym::OPERATOR)) {
                return None;
            }
            let has_arguments = self.token(index + 1) == sym::LT
                && (is_template || self.has_arguments(index, is_qualified));
            index = if has_arguments { self.arguments_end(index)? } else { index + 1 };
            if self.token(index) != sym::COLON_COLON {
                let may_be_type =
                    if is_qualified { self.may_be_type(name) } else { self.is_type_name(name) };
                let repeats_name = previous == Some(name) || name == sym::OPERATOR;
                return Some(PathAhead {
                    len: index - start,
                    has_arguments,
                    may_be_type,
                    repeats_name,
                });
            }
            (index, previous) = (index + 1, Some(name));
        }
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
                Some(path) if path.may_be_type => path.len,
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
        // `Unknown *name = …` is better reported as a type that is not declared.
        let is_pointer = |path: PathAhead| {
            matches!(self.peek(path.len), sym::STAR | sym::AMP)
                && self.peek(path.len + 1).is_identifier()
                && self.peek(path.len + 2) == sym::EQ
        };
        self.starts_cpp_type(0) || self.path_ahead(0).is_some_and(is_pointer)
    }

    pub(in crate::parser) fn starts_cpp_cast(&self) -> bool {
        let Some(path) = self.path_ahead(1) else { return self.starts_cpp_type(1) };
        let (next, after) = (self.peek(1 + path.len), self.peek(2 + path.len));
        match next {
            // As in `(Ts * ...)`.
            _ if after == sym::ELLIPSIS => false,
            sym::STAR | sym::AMP if after == sym::R_PAREN => true,
            sym::R_PAREN if after.is_identifier() || after.class() == TokenClass::Number => true,
            sym::R_PAREN => path.may_be_type,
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
        if self.starts_member_pointer(path.len)
            || path.may_be_type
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
            sym::L_BRACKET => path.may_be_type,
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
        let is_unknown =
            |name| self.local_kind(name).is_none() && self.visible.bindings(name).is_empty();
        // A parameter of a type that is not declared, in a function's head.
        let is_in_head = !self.tokens[..self.position].contains(&sym::L_BRACE);
        !(self.starts_cpp_type(1) || (is_in_head && is_unknown(self.peek(path.len))))
    }

    pub(in crate::parser) fn starts_range_for(&self) -> bool {
        let mut head = self.tokens[self.position..].iter();
        head.find(|&&name| matches!(name, sym::COLON | sym::SEMICOLON | sym::EQ | sym::R_PAREN))
            == Some(&sym::COLON)
    }
}

//! Reads ahead over a path such as `a::b<c>::d`, and says what its last name is.
//!
//! [`super::scopes`] settles most names. For the rest, valid C++ needs what only the checker knows:
//! the class of `f().name` or of `decltype(x)::name`, or which specialisation of a template is
//! meant. Such a name is taken for a type or a template if some visible class has one by that name,
//! and the tokens after it fit. The checker refuses a wrong guess.

use super::scopes::{Meaning, Scope, Wanted};
use crate::cut::MAX_HEAD_TOKENS;
use crate::cut::sketch::group_end;
use crate::item::NameKind;
use crate::name::{Name, sym};
use crate::parser::{MAX_DEPTH, Parser};
use crate::shape::unqualified_names;

/// How many names of `a.b.c.d` are followed to find the class of an object.
const MAX_OBJECT_NAMES: usize = 16;

pub(super) struct PathAhead<'db> {
    pub(super) len: usize,
    /// Its last name has template arguments.
    pub(super) has_arguments: bool,
    /// It ends in the first half of a `>>`, which `len` includes.
    pub(super) ends_in_shift: bool,
    /// Its last two names are the same, as a constructor's and a destructor's are.
    pub(super) repeats_name: bool,
    is_unclosed: bool,
    name: Name,
    qualifier: Option<Scope<'db>>,
}

/// What a `<` after a name is.
#[derive(Clone, Copy)]
pub(in crate::parser) enum Angle {
    Comparison,
    Arguments(ArgumentsEnd),
    /// It would start template arguments, but nothing closes them. Nothing closes a list around it
    /// then, which need not read the same tokens again.
    Unclosed,
}

/// Just past a list of template arguments.
#[derive(Clone, Copy)]
pub(in crate::parser) struct ArgumentsEnd {
    index: usize,
    /// The last token is a `>>` whose second half closes a list around this one.
    ends_in_shift: bool,
}

impl<'db> Parser<'db> {
    pub(super) fn path_ahead(&self, ahead: usize) -> Option<PathAhead<'db>> {
        self.path_at(self.position + ahead)
    }

    pub(super) fn path_at(&self, start: usize) -> Option<PathAhead<'db>> {
        self.nested_path_at(start, 0)
    }

    /// `depth` counts the lists of template arguments around it.
    fn nested_path_at(&self, start: usize, depth: usize) -> Option<PathAhead<'db>> {
        let (mut index, mut qualifier) = match (self.token(start), self.token(start + 1)) {
            (sym::COLON_COLON, _) => (start + 1, Some(Scope::Namespace(""))),
            (sym::DECLTYPE, sym::L_PAREN) => {
                let end = group_end(self.tokens, start + 1)?;
                (self.token(end) == sym::COLON_COLON).then_some((end + 1, Some(Scope::Unknown)))?
            }
            _ => (start, None),
        };
        let mut previous = None;
        loop {
            let is_qualified = qualifier.is_some();
            index += usize::from(is_qualified && self.token(index) == sym::TEMPLATE);
            let name = self.token(index);
            if !(name.is_identifier() || is_qualified && matches!(name, sym::OPERATOR | sym::TILDE))
            {
                return None;
            }
            let angle = match self.token(index + 1) {
                sym::LT => self.angle_after(index, qualifier.as_ref(), depth),
                _ => Angle::Comparison,
            };
            let arguments = if let Angle::Arguments(end) = angle { Some(end) } else { None };
            let own_len = 1 + usize::from(name == sym::TILDE);
            let end = arguments.map_or(index + own_len, |end| end.index).min(self.tokens.len());
            let ends_in_shift = arguments.is_some_and(|end| end.ends_in_shift);
            let after_sign = self.token(end + 1);
            let goes_on = self.token(end) == sym::COLON_COLON
                && (after_sign.is_identifier()
                    || matches!(after_sign, sym::TEMPLATE | sym::OPERATOR | sym::TILDE));
            if !goes_on || ends_in_shift {
                return Some(PathAhead {
                    len: end - start,
                    has_arguments: arguments.is_some(),
                    ends_in_shift,
                    is_unclosed: matches!(angle, Angle::Unclosed),
                    repeats_name: previous == Some(name) || !name.is_identifier(),
                    name,
                    qualifier,
                });
            }
            qualifier = Some(self.scope_at(qualifier, name, &self.tokens[index + 1..end]));
            (index, previous) = (end + 1, Some(name));
        }
    }

    /// The scope that `qualifier::name<arguments>` is.
    fn scope_at(
        &self,
        qualifier: Option<Scope<'db>>,
        name: Name,
        arguments: &[Name],
    ) -> Scope<'db> {
        if let Some(Scope::OnlyValues) = qualifier {
            return Scope::OnlyValues;
        }
        let meaning = self.scopes.meaning(qualifier.as_ref(), name, Wanted::Scope);
        let scope = self.scopes.scope_of(meaning);
        let is_dependent = unqualified_names(arguments).any(|name| self.scopes.is_dependent(name));
        if is_dependent { self.scopes.made_dependent(scope) } else { scope }
    }

    /// For the name at `index`, which a `<` follows. Each list around it asks again, so the answer
    /// is kept for as long as the same locals are in scope.
    fn angle_after(&self, index: usize, qualifier: Option<&Scope<'db>>, depth: usize) -> Angle {
        let key = (index, self.scopes.locals.len());
        if let Some(&angle) = self.angles.borrow().get(&key) {
            return angle;
        }
        let angle = self.read_angle(index, qualifier, depth);
        self.angles.borrow_mut().insert(key, angle);
        angle
    }

    fn read_angle(&self, index: usize, qualifier: Option<&Scope<'db>>, depth: usize) -> Angle {
        use NameKind::{MemberTemplate, TypeTemplate, ValueTemplate};
        let (name, before) = (self.tokens[index], self.token(index.wrapping_sub(1)));
        let is_member = matches!(before, sym::DOT | sym::ARROW);
        let is_some_members = self.is_anywhere(name, MemberTemplate);
        let meaning = match is_member {
            true if is_some_members => {
                let class = self.class_of_object(index - 1, MAX_OBJECT_NAMES);
                self.scopes.meaning(Some(&class), name, Wanted::Kind)
            }
            true => Meaning::Unknown,
            false => self.scopes.meaning(qualifier, name, Wanted::Kind),
        };
        let is_certain =
            before == sym::TEMPLATE || matches!(meaning.kind(), Some(TypeTemplate | ValueTemplate));
        // As in `object.Base<int>::name`, and in a return type after `->`.
        let is_class = is_member && self.is_anywhere(name, TypeTemplate);
        let is_possible = match meaning {
            Meaning::Known(..) => is_class,
            // What a header that querk lacks declares, such as `std::vector`, is better read as one.
            Meaning::Undeclared if qualifier.is_some() => true,
            _ => is_some_members || is_class,
        };
        if !is_certain && !is_possible {
            return Angle::Comparison;
        }
        let Some(end) = self.nested_arguments_end(index + 1, depth) else {
            return Angle::Unclosed;
        };
        let fits = match self.token(end.index) {
            _ if is_certain || !is_member => true,
            sym::L_PAREN => is_some_members && meaning.kind().is_none(),
            next => is_class && matches!(next, sym::COLON_COLON | sym::L_BRACE),
        };
        if fits { Angle::Arguments(end) } else { Angle::Comparison }
    }

    /// Of the list that the `<` at `open` starts.
    pub(super) fn arguments_end(&self, open: usize) -> Option<usize> {
        self.nested_arguments_end(open, 0).map(|end| end.index)
    }

    fn nested_arguments_end(&self, open: usize, depth: usize) -> Option<ArgumentsEnd> {
        let mut index = open + 1;
        while index < open + MAX_HEAD_TOKENS && depth < MAX_DEPTH {
            let (token, next) = (self.token(index), self.token(index + 1));
            let is_closed;
            (index, is_closed) = match token {
                sym::GT | sym::SHR => {
                    return Some(ArgumentsEnd {
                        index: index + 1,
                        ends_in_shift: token == sym::SHR,
                    });
                }
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE | sym::SEMICOLON | sym::END => break,
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => {
                    (group_end(self.tokens, index)?, false)
                }
                sym::TEMPLATE | sym::STATIC_CAST | sym::REINTERPRET_CAST | sym::CONST_CAST
                    if next == sym::LT =>
                {
                    let inner = self.nested_arguments_end(index + 1, depth + 1)?;
                    (inner.index, inner.ends_in_shift)
                }
                _ if token.is_identifier() || matches!(token, sym::COLON_COLON | sym::DECLTYPE) => {
                    match self.nested_path_at(index, depth + 1) {
                        Some(path) if path.is_unclosed => break,
                        Some(path) => (index + path.len, path.ends_in_shift),
                        None => (index + 1, false),
                    }
                }
                _ => (index + 1, false),
            };
            if is_closed {
                return Some(ArgumentsEnd { index, ends_in_shift: false });
            }
        }
        None
    }

    /// The class of the object before the `.` or `->` at `sign`, where declarations show it.
    fn class_of_object(&self, sign: usize, names_left: usize) -> Scope<'db> {
        let mut end = sign;
        while self.token(end.wrapping_sub(1)) == sym::R_BRACKET {
            let mut depth = 0;
            let opens = |&token: &Name| {
                depth += i32::from(token == sym::R_BRACKET) - i32::from(token == sym::L_BRACKET);
                depth == 0
            };
            end = self.tokens[..end].iter().rposition(opens).unwrap_or(0);
        }
        let (name, before) = (self.token(end.wrapping_sub(1)), self.token(end.wrapping_sub(2)));
        let owner = match before {
            _ if name == sym::THIS => {
                return self.scopes.enclosing_classes().next().cloned().unwrap_or(Scope::Unknown);
            }
            _ if !name.is_identifier() || names_left == 0 => return Scope::Unknown,
            sym::COLON_COLON => return Scope::Unknown,
            sym::DOT | sym::ARROW => match self.class_of_object(end - 2, names_left - 1) {
                Scope::OnlyValues => return Scope::OnlyValues,
                owner => Some(owner),
            },
            _ => None,
        };
        let variable = self.scopes.meaning(owner.as_ref(), name, Wanted::Declaration);
        let class = self.scopes.scope_of(variable);
        // These operators of a class lead to an object of any other.
        let overloads = |operator: &str| {
            let operator = Name::new(self.db, operator);
            self.scopes.meaning(Some(&class), operator, Wanted::Kind).kind().is_some()
        };
        let is_another = end < sign && overloads("operator[]")
            || self.tokens[sign] == sym::ARROW && overloads("operator->");
        match class {
            Scope::Classes(_) if is_another => Scope::Unknown,
            Scope::Undeclared => Scope::Unknown,
            class => class,
        }
    }

    /// Whether any visible item declares `name` as that kind, in whatever scope.
    pub(super) fn is_anywhere(&self, name: Name, kind: NameKind) -> bool {
        self.visible.bindings(name).iter().any(|binding| binding.kind == kind)
    }

    pub(super) fn meaning_of(&self, path: &PathAhead<'db>) -> Meaning<'db> {
        self.scopes.meaning(path.qualifier.as_ref(), path.name, Wanted::Kind)
    }

    pub(super) fn is_type(&self, path: &PathAhead<'db>) -> bool {
        match self.meaning_of(path) {
            Meaning::Known(kind, _) => matches!(kind, NameKind::Type | NameKind::TypeTemplate),
            Meaning::Unknown => self.is_anywhere(path.name, NameKind::MemberType),
            Meaning::Disputed | Meaning::Undeclared => false,
        }
    }
}

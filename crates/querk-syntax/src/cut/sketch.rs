//! The extent of a C++ declaration and the names that it declares, from its tokens alone.
//!
//! It knows no names, so it can mistake a comparison for a template's arguments and list a name too
//! many. Whoever looks a name up checks it against the item's tree.

use querk_base::Db;

use super::{MAX_HEAD_TOKENS, bracket_step};
use crate::item::NameKind;
use crate::name::{Name, sym};

/// Members of classes that nest deeper are not listed.
const MAX_CLASS_DEPTH: usize = 16;

#[derive(Default)]
pub(crate) struct DeclarationSketch {
    pub(crate) len: usize,
    /// Where the body of a function starts.
    pub(crate) body: Option<usize>,
    /// It ended before the tokens ran out.
    pub(crate) is_finished: bool,
    /// It has `__device__`, `__global__` or `constexpr`.
    pub(crate) is_for_device: bool,
    /// Its last declarator has parentheses.
    pub(crate) has_parameters: bool,
    /// The declarators' names come first.
    pub(crate) names: Vec<(Name, NameKind)>,
}

/// Just past the bracket that closes the one at `open`.
pub(crate) fn group_end(names: &[Name], open: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |&name: &Name| {
        depth += bracket_step(name);
        depth <= 0
    };
    names[open..].iter().position(closes).map(|len| open + len + 1)
}

/// Just past the `>` that closes the `<` at `open`. `is_template` judges the index of each name
/// that comes before a further `<`.
pub(crate) fn angles_end(
    names: &[Name],
    open: usize,
    is_template: impl Fn(usize) -> bool,
) -> Option<usize> {
    let (mut index, mut depth) = (open + 1, 1);
    while depth > 0 && index < open + MAX_HEAD_TOKENS {
        match *names.get(index)? {
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => index = group_end(names, index)? - 1,
            sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE | sym::SEMICOLON => return None,
            sym::LT if !names[index - 1].is_identifier() => {
                let opens = [sym::TEMPLATE, sym::STATIC_CAST, sym::REINTERPRET_CAST];
                depth += i32::from(opens.contains(&names[index - 1]));
            }
            sym::LT => depth += i32::from(is_template(index - 1)),
            sym::GT => depth -= 1,
            sym::SHR => depth -= 2,
            _ => {}
        }
        index += 1;
    }
    (depth <= 0).then_some(index)
}

/// Where the `*` is, if `names` start with `Class::*`.
pub(crate) fn member_pointer_star(names: &[Name]) -> Option<usize> {
    let mut index = 0;
    while names.get(index)?.is_identifier() {
        index += 1;
        if names.get(index) == Some(&sym::LT) {
            index = angles_end(names, index, |_| true)?;
        }
        index += (names.get(index) == Some(&sym::COLON_COLON)).then_some(1)?;
    }
    (index > 0 && names[index] == sym::STAR).then_some(index)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DeclarationPart {
    /// Up to and with a declarator's name.
    Name,
    AfterName,
    Initializer,
    MemberInitializers,
}

struct Scanner<'a> {
    db: &'a dyn Db,
    names: &'a [Name],
    position: usize,
    class_depth: usize,
    part: DeclarationPart,
    /// The last identifier, which is being declared unless another follows.
    candidate: Option<Name>,
    kind: NameKind,
    is_template: bool,
    sketch: DeclarationSketch,
    /// Classes, enumerators and members.
    others: Vec<(Name, NameKind)>,
}

impl DeclarationSketch {
    /// Of the declaration that starts `names`, which are not empty.
    pub(crate) fn of(db: &dyn Db, names: &[Name]) -> DeclarationSketch {
        DeclarationSketch::nested(db, names, 0)
    }

    fn nested(db: &dyn Db, names: &[Name], class_depth: usize) -> DeclarationSketch {
        let mut scanner = Scanner {
            db,
            names,
            position: 0,
            class_depth,
            part: DeclarationPart::Name,
            candidate: None,
            kind: NameKind::Value,
            is_template: false,
            sketch: DeclarationSketch::default(),
            others: Vec::new(),
        };
        let end = scanner.scan();
        let Scanner { mut sketch, others, .. } = scanner;
        sketch.names.extend(others);
        DeclarationSketch {
            len: end.unwrap_or(names.len()).max(1),
            is_finished: end.is_some(),
            ..sketch
        }
    }
}

impl Scanner<'_> {
    /// Returns where the declaration ends, or none if the tokens run out first.
    fn scan(&mut self) -> Option<usize> {
        loop {
            let (start, name) = (self.position, *self.names.get(self.position)?);
            self.position += 1;
            match name {
                sym::SEMICOLON => {
                    self.end_name(DeclarationPart::AfterName);
                    return Some(self.position);
                }
                sym::R_BRACE => return Some(start),
                sym::L_BRACE if self.starts_body(start) => {
                    self.sketch.body = Some(start);
                    return self.body_end(start);
                }
                // As in `float (*rows)[4]` and `int (Class::*method)()`.
                sym::L_PAREN
                    if self.part == DeclarationPart::Name
                        && let Some(sign) = self.sign_of_inner_declarator() =>
                {
                    self.position = group_end(self.names, start)?;
                    let inner = &self.names[sign..self.position];
                    let name = inner.iter().position(|it| it.is_identifier());
                    self.candidate = name.map(|at| inner[at]);
                    // As in `int (*choose(int))(float)`.
                    self.sketch.has_parameters |=
                        name.is_some_and(|at| inner[at + 1] == sym::L_PAREN);
                    self.end_name(DeclarationPart::AfterName);
                }
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => {
                    self.sketch.has_parameters |=
                        name == sym::L_PAREN && self.part == DeclarationPart::Name;
                    self.end_name(DeclarationPart::AfterName);
                    self.position = group_end(self.names, start)?;
                }
                sym::COMMA if self.part != DeclarationPart::MemberInitializers => {
                    self.end_name(DeclarationPart::AfterName);
                    (self.part, self.sketch.has_parameters) = (DeclarationPart::Name, false);
                }
                _ if matches!(
                    self.part,
                    DeclarationPart::Initializer | DeclarationPart::MemberInitializers
                ) => {}
                _ => self.specifier_or_name(name)?,
            }
        }
    }

    fn specifier_or_name(&mut self, name: Name) -> Option<()> {
        match name {
            sym::EQ => {
                self.end_name(DeclarationPart::AfterName);
                self.part = DeclarationPart::Initializer;
            }
            sym::COLON if self.sketch.has_parameters => {
                self.part = DeclarationPart::MemberInitializers
            }
            // The width of a bit-field, unless it ends `public:` or the like.
            sym::COLON
                if !self.names[..self.position - 1]
                    .last()
                    .is_some_and(|it| it.is_access_keyword()) =>
            {
                self.end_name(DeclarationPart::AfterName);
                self.part = DeclarationPart::Initializer;
            }
            sym::LT => self.skip_angles(self.position - 1),
            sym::TEMPLATE => self.is_template |= self.peek() == sym::LT,
            sym::CONSTEXPR => self.sketch.is_for_device = true,
            sym::TYPEDEF => self.kind = NameKind::Type,
            sym::NAMESPACE if self.kind == NameKind::Using => {
                self.candidate = Some(sym::USING);
                self.end_name(DeclarationPart::Initializer);
            }
            sym::NAMESPACE => self.kind = NameKind::Namespace,
            sym::USING => {
                let is_alias = self.names.get(self.position + 1) == Some(&sym::EQ);
                self.kind = if is_alias { NameKind::Type } else { NameKind::Using };
            }
            sym::ALIGNAS_C | sym::STATIC_ASSERT_C | sym::NOEXCEPT => self.skip_operand()?,
            _ if name.is_typeof_keyword() => self.skip_operand()?,
            _ if name.is_attribute_keyword() => self.attribute()?,
            _ if name.is_tag_keyword() && self.part == DeclarationPart::Name => {
                self.tagged(name)?
            }
            _ if name.is_identifier() && self.part == DeclarationPart::Name => {
                let is_destructor = self.names[..self.position - 1].ends_with(&[sym::TILDE]);
                self.candidate = Some(if is_destructor { sym::DESTRUCTOR } else { name })
            }
            _ => {}
        }
        Some(())
    }

    fn peek(&self) -> Name {
        self.names.get(self.position).copied().unwrap_or(sym::END)
    }

    /// Past a `(`, the position of the `*` or `&` that shows it to open no parameters.
    fn sign_of_inner_declarator(&self) -> Option<usize> {
        let rest = &self.names[self.position..];
        match rest.first() {
            Some(&(sym::STAR | sym::AMP)) => Some(self.position),
            _ => {
                let star = member_pointer_star(rest)?;
                let end = group_end(self.names, self.position - 1)?;
                // A parameter may be a pointer to a member too, but no more brackets follow its list.
                matches!(self.names.get(end), Some(&(sym::L_PAREN | sym::L_BRACKET)))
                    .then_some(self.position + star)
            }
        }
    }

    fn end_name(&mut self, next: DeclarationPart) {
        if self.part == DeclarationPart::Name {
            self.part = next;
            let kind = self.templated(self.kind);
            self.sketch.names.extend(self.candidate.take().map(|name| (name, kind)));
        }
    }

    fn templated(&self, kind: NameKind) -> NameKind {
        match kind {
            NameKind::Type if self.is_template => NameKind::TypeTemplate,
            NameKind::Value if self.is_template => NameKind::ValueTemplate,
            kind => kind,
        }
    }

    fn starts_body(&self, brace: usize) -> bool {
        match self.part {
            DeclarationPart::Initializer => false,
            // After a member's name, a brace starts its initialiser.
            DeclarationPart::MemberInitializers => {
                matches!(self.names[brace - 1], sym::R_PAREN | sym::R_BRACE | sym::ELLIPSIS)
            }
            DeclarationPart::Name | DeclarationPart::AfterName => self.sketch.has_parameters,
        }
    }

    /// Counts only braces, so that a half-typed call does not swallow the rest of the file.
    fn body_end(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        let closes = |&name: &Name| {
            depth += i32::from(name == sym::L_BRACE) - i32::from(name == sym::R_BRACE);
            depth == 0
        };
        self.names[open..].iter().position(closes).map(|len| open + len + 1)
    }

    fn skip_angles(&mut self, open: usize) {
        let names = self.names;
        // In `template <int N> enable_if_t<N < 3>`, what was declared with a type is a value.
        let is_template = |index: usize| {
            let declares = |pair: &[Name]| {
                pair[1] == names[index]
                    && (pair[0].is_primitive_keyword() || pair[0].is_identifier())
            };
            let head = &names[..index.min(MAX_HEAD_TOKENS)];
            names[index].text(self.db) != "value" && !head.windows(2).any(declares)
        };
        self.position = angles_end(names, open, is_template).unwrap_or(open + 1);
    }

    fn skip_operand(&mut self) -> Option<()> {
        if self.peek() == sym::L_PAREN {
            self.position = group_end(self.names, self.position)?;
        }
        Some(())
    }

    fn attribute(&mut self) -> Option<()> {
        let start = self.position;
        self.skip_operand()?;
        let words = self.names[start..self.position].iter().filter(|name| name.is_identifier());
        self.sketch.is_for_device |= words
            .map(|word| word.text(self.db).trim_matches('_'))
            .any(|it| matches!(it, "device" | "global"));
        Some(())
    }

    /// Reads on from `struct`, `class`, `union` or `enum`, through the braces if there are any.
    fn tagged(&mut self, keyword: Name) -> Option<()> {
        let is_scoped = matches!(self.peek(), sym::CLASS | sym::STRUCT);
        self.position += usize::from(is_scoped);
        while self.peek().is_attribute_keyword()
            || matches!(self.peek(), sym::ALIGNAS_C | sym::PLACEMARKER)
        {
            self.position += 1;
            self.skip_operand()?;
        }
        if self.peek() == sym::L_BRACKET {
            self.position = group_end(self.names, self.position)?;
        }
        let tag = self.last_of_path();
        self.position += usize::from(self.peek().text(self.db) == "final");
        if self.peek() == sym::COLON {
            while !matches!(*self.names.get(self.position)?, sym::L_BRACE | sym::SEMICOLON) {
                match self.peek() {
                    sym::LT => self.skip_angles(self.position),
                    _ => self.position += 1,
                }
            }
        }
        if matches!(self.peek(), sym::L_BRACE | sym::SEMICOLON) {
            let kind = self.templated(NameKind::Type);
            self.others.extend(tag.map(|tag| (tag, kind)));
        }
        if self.peek() == sym::L_BRACE {
            let end = self.body_end(self.position)?;
            let inside = &self.names[self.position + 1..end];
            if keyword != sym::ENUM {
                self.members(inside);
            } else if !is_scoped {
                super::add_enumerators(&mut inside.iter().copied().peekable(), &mut self.others);
            }
            self.position = end;
        }
        Some(())
    }

    fn last_of_path(&mut self) -> Option<Name> {
        loop {
            let name = Some(self.peek()).filter(|name| name.is_identifier())?;
            self.position += 1;
            if self.peek() == sym::LT {
                self.skip_angles(self.position);
            }
            if self.peek() != sym::COLON_COLON {
                return Some(name);
            }
            self.position += 1;
        }
    }

    /// Lists the members that are types or templates. `names` end with the closing brace.
    fn members(&mut self, mut names: &[Name]) {
        while names.len() > 1 && self.class_depth < MAX_CLASS_DEPTH {
            let member = DeclarationSketch::nested(self.db, names, self.class_depth + 1);
            for (name, kind) in member.names {
                let kinds: &[NameKind] = match kind {
                    NameKind::Type | NameKind::MemberType => &[NameKind::MemberType],
                    NameKind::ValueTemplate | NameKind::MemberTemplate => {
                        &[NameKind::MemberTemplate]
                    }
                    NameKind::TypeTemplate => &[NameKind::MemberType, NameKind::MemberTemplate],
                    _ => &[],
                };
                self.others.extend(kinds.iter().map(|&kind| (name, kind)));
            }
            names = &names[member.len..];
        }
    }
}

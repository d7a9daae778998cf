//! The extent of a C++ declaration and the names that it declares, from its tokens alone.
//!
//! It knows no names, so it can mistake a comparison for a template's arguments and list a name too
//! many. Whoever looks a name up checks it against the item's tree.

use std::ops::Range;

use querk_base::Db;
use smallvec::SmallVec;

use super::{MAX_HEAD_TOKENS, bracket_step};
use crate::item::NameKind;
use crate::name::{Name, sym};

/// Members of classes that nest deeper are not listed.
pub(crate) const MAX_CLASS_DEPTH: usize = 16;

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
    /// One for each declarator's name.
    pub(crate) places: SmallVec<[NamePlace; 2]>,
    /// Where the path that names the declarators' type starts, if they have one.
    pub(crate) type_start: Option<usize>,
    pub(crate) tag: Option<TagSketch>,
    pub(crate) is_friend: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct NamePlace {
    /// Where its qualifier starts, or else the name itself.
    pub(crate) path: usize,
    pub(crate) name: usize,
}

/// What follows `struct`, `class`, `union` or `enum`.
pub(crate) struct TagSketch {
    pub(crate) kind: NameKind,
    pub(crate) is_enum: bool,
    pub(crate) path: Range<usize>,
    /// Where each starts.
    pub(crate) bases: Vec<usize>,
    /// With the closing brace, and without the opening one.
    pub(crate) body: Option<Range<usize>>,
}

impl TagSketch {
    /// False where the keyword only goes with the name of a type, as in `struct Node *next;`.
    pub(crate) fn is_declaration(&self, names: &[Name]) -> bool {
        self.body.is_some()
            || matches!(names.get(self.path.end), Some(&(sym::SEMICOLON | sym::COLON)))
    }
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

/// [`angles_end`] for one who knows only the declaration that starts `names`.
pub(crate) fn arguments_end(db: &dyn Db, names: &[Name], open: usize) -> Option<usize> {
    // In `template <int N> enable_if_t<N < 3>`, what was declared with a type is a value.
    let is_template = |index: usize| {
        let declares = |pair: &[Name]| {
            pair[1] == names[index] && (pair[0].is_primitive_keyword() || pair[0].is_identifier())
        };
        let head = &names[..index.min(MAX_HEAD_TOKENS)];
        names[index].text(db) != "value" && !head.windows(2).any(declares)
    };
    angles_end(names, open, is_template)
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
    candidate_place: NamePlace,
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

    /// Its `names` lack the members of a class.
    pub(crate) fn without_members(db: &dyn Db, names: &[Name]) -> DeclarationSketch {
        DeclarationSketch::nested(db, names, MAX_CLASS_DEPTH)
    }

    fn nested(db: &dyn Db, names: &[Name], class_depth: usize) -> DeclarationSketch {
        let mut scanner = Scanner {
            db,
            names,
            position: 0,
            class_depth,
            part: DeclarationPart::Name,
            candidate: None,
            candidate_place: NamePlace::default(),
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
                    let at = sign + name.unwrap_or(0);
                    self.candidate_place = NamePlace { path: at, name: at };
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
                // In `a = f<b, c>()` the comma starts no declarator, and in `a = b < c, d = e > f`
                // it does.
                sym::LT if self.part == DeclarationPart::Initializer => {
                    let end = angles_end(self.names, start, |_| true);
                    let end = end.filter(|&end| !self.names[start..end].contains(&sym::EQ));
                    self.position = end.unwrap_or(self.position);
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
            sym::FRIEND => self.sketch.is_friend = true,
            sym::TYPEDEF => self.kind = NameKind::Type,
            sym::NAMESPACE if self.kind == NameKind::Using => {
                self.consider(sym::USING);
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
                self.consider(if is_destructor { sym::DESTRUCTOR } else { name });
            }
            _ => {}
        }
        Some(())
    }

    /// Makes the last token, which stands for `name`, the candidate.
    fn consider(&mut self, name: Name) {
        let at = self.position - 1;
        let path = match self.names[..at] {
            [.., before, sym::COLON_COLON]
                if before.is_identifier() || matches!(before, sym::GT | sym::SHR) =>
            {
                self.candidate_place.path
            }
            [.., sym::COLON_COLON, sym::TEMPLATE | sym::TILDE] => self.candidate_place.path,
            [.., sym::COLON_COLON] => at - 1,
            _ => at,
        };
        if self.candidate.replace(name).is_some() && path != self.candidate_place.path {
            self.sketch.type_start.get_or_insert(self.candidate_place.path);
        }
        self.candidate_place = NamePlace { path, name: at };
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
            if let Some(name) = self.candidate.take() {
                self.sketch.names.push((name, kind));
                self.sketch.places.push(self.candidate_place);
            }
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
        self.position = arguments_end(self.db, self.names, open).unwrap_or(open + 1);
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
        let (start, tag) = (self.position, self.last_of_path());
        let path = start..self.position;
        self.position += usize::from(self.peek().text(self.db) == "final");
        let mut bases = Vec::new();
        if self.peek() == sym::COLON {
            while !matches!(*self.names.get(self.position)?, sym::L_BRACE | sym::SEMICOLON) {
                self.position += 1;
                match self.names[self.position - 1] {
                    sym::LT => self.skip_angles(self.position - 1),
                    sym::COLON | sym::COMMA => bases.push(self.position),
                    _ => {}
                }
            }
        }
        let (kind, is_enum) = (self.templated(NameKind::Type), keyword == sym::ENUM);
        if matches!(self.peek(), sym::L_BRACE | sym::SEMICOLON) {
            self.others.extend(tag.map(|tag| (tag, kind)));
        }
        let mut body = None;
        if self.peek() == sym::L_BRACE {
            let end = self.body_end(self.position)?;
            let inside = &self.names[self.position + 1..end];
            if !is_enum {
                self.members(inside);
            } else if !is_scoped {
                super::add_enumerators(&mut inside.iter().copied().peekable(), &mut self.others);
            }
            (body, self.position) = (Some(self.position + 1..end), end);
        }
        self.sketch.type_start = Some(start);
        self.sketch.tag = Some(TagSketch { kind, is_enum, path, bases, body });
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

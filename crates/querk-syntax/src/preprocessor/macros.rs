//! The table of macros, and `#define`.

use std::ops::Range;

use querk_base::{Code, Db, LanguageOptions};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Preprocessor;
use super::predefined::{self, Special};
use crate::lexer::lex_fragment;
use crate::location::Loc;
use crate::name::{Name, TokenClass, sym};
use crate::token::{Lexeme, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct MacroId(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MacroShape {
    Object,
    /// `parameters` counts the variadic one.
    Function {
        parameters: usize,
        is_variadic: bool,
    },
    Special(Special),
}

#[derive(Clone)]
pub(super) struct Macro {
    pub(super) shape: MacroShape,
    /// A range of [`Macros::bodies`], in which parameters have [`TokenClass::Parameter`].
    pub(super) body: Range<usize>,
    pub(super) body_loc: Loc,
    pub(super) name_loc: Loc,
    pub(super) is_expanding: bool,
    /// It is from one of querk's own HIP headers.
    is_embedded: bool,
}

#[derive(Clone, Default)]
pub(super) struct Macros {
    /// Every word that the unit has used so far. One that is absent has not yet been looked up
    /// among the predefined macros.
    by_name: FxHashMap<Name, Option<MacroId>>,
    /// Only grows, so that an id stays good when a macro is redefined inside its own arguments.
    definitions: Vec<Macro>,
    pub(super) bodies: Vec<Token>,
    /// What `#pragma push_macro` has saved.
    pub(super) saved: Vec<(Name, Option<MacroId>)>,
}

impl Macros {
    #[inline]
    pub(super) fn lookup(
        &mut self,
        db: &dyn Db,
        name: Name,
        options: &LanguageOptions,
    ) -> Option<MacroId> {
        if !name.is_word() {
            return None;
        }
        match self.by_name.get(&name) {
            Some(&id) => id,
            None => self.first_lookup(db, name, options),
        }
    }

    /// Whether a token is known to be neither a macro nor a marker.
    #[inline]
    pub(super) fn is_plain(&self, name: Name) -> bool {
        if name.is_word() { self.by_name.get(&name) == Some(&None) } else { !name.is_marker() }
    }

    #[cold]
    fn first_lookup(
        &mut self,
        db: &dyn Db,
        name: Name,
        options: &LanguageOptions,
    ) -> Option<MacroId> {
        let text = name.text(db);
        let definition = if options.is_preprocessed {
            None
        } else if let Some(special) = predefined::special(text) {
            Some((MacroShape::Special(special), Vec::new()))
        } else if matches!(text, "kernel_exec" | "__kernel_exec") {
            let parameters = [Name::new(db, "X"), Name::new(db, "typen")];
            let body = lex_fragment(db, predefined::KERNEL_EXEC);
            let body = body.into_iter().map(|token| mark_parameter(token, &parameters)).collect();
            Some((MacroShape::Function { parameters: 2, is_variadic: false }, body))
        } else {
            predefined::body(text, options)
                .map(|body| (MacroShape::Object, lex_fragment(db, &body)))
        };
        let id = definition.map(|(shape, body)| self.add(shape, &body, Loc::NONE, Loc::NONE));
        self.bind(name, id);
        id
    }

    fn add(&mut self, shape: MacroShape, body: &[Token], name_loc: Loc, body_loc: Loc) -> MacroId {
        let start = self.bodies.len();
        self.bodies.extend_from_slice(body);
        let body = start..self.bodies.len();
        self.definitions.push(Macro {
            shape,
            body,
            body_loc,
            name_loc,
            is_expanding: false,
            is_embedded: false,
        });
        MacroId(self.definitions.len() as u32 - 1)
    }

    pub(super) fn bind(&mut self, name: Name, id: Option<MacroId>) {
        self.by_name.insert(name, id);
    }

    pub(super) fn get(&self, id: MacroId) -> &Macro {
        &self.definitions[id.0 as usize]
    }

    /// Disables a macro until the returned marker is read.
    pub(super) fn begin_expansion(&mut self, id: MacroId) -> Lexeme {
        self.definitions[id.0 as usize].is_expanding = true;
        Lexeme::new(sym::END_OF_MACRO, Loc(id.0))
    }

    pub(super) fn end_expansion(&mut self, marker: Lexeme) {
        self.definitions[marker.loc.0 as usize].is_expanding = false;
    }

    fn are_alike(&self, first: MacroId, second: MacroId) -> bool {
        let names = |id| self.bodies[self.get(id).body.clone()].iter().map(|token| token.name());
        self.get(first).shape == self.get(second).shape && names(first).eq(names(second))
    }
}

fn mark_parameter(token: Token, parameters: &[Name]) -> Token {
    match parameters.iter().position(|&parameter| parameter == token.name()) {
        Some(index) => Token::new(Name::pack(TokenClass::Parameter, index as u32), token.layout()),
        None => token,
    }
}

/// The index of the `)` that closes the `__VA_OPT__` at `start`.
pub(super) fn end_of_va_opt(body: &[Token], start: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in body.iter().enumerate().skip(start + 1) {
        match token.name() {
            sym::L_PAREN => depth += 1,
            _ if depth == 0 => return None,
            sym::R_PAREN if depth == 1 => return Some(index),
            sym::R_PAREN => depth -= 1,
            sym::VA_OPT => return None,
            _ => {}
        }
    }
    None
}

type Parameters = SmallVec<[Name; 8]>;
/// A message, and the index of the token that it is about.
type Mistake = (&'static str, usize);

/// Reads the list that starts at `line[1]`. Returns the shape and where the body starts.
fn parse_parameters(
    line: &[Token],
    names: &mut Parameters,
) -> Result<(MacroShape, usize), Mistake> {
    let at = |index: usize| line.get(index).map_or(sym::END, |token| token.name());
    let mut index = 2;
    let mut is_variadic = false;
    while !(names.is_empty() && at(index) == sym::R_PAREN) {
        match at(index) {
            sym::ELLIPSIS => names.push(sym::VA_ARGS),
            name if names.contains(&name) => return Err(("this parameter is named twice", index)),
            name if name.class() == TokenClass::Word => {
                names.push(name);
                index += 1;
            }
            _ => return Err(("expected the name of a macro parameter", index)),
        }
        is_variadic = at(index) == sym::ELLIPSIS;
        index += usize::from(is_variadic);
        match at(index) {
            sym::R_PAREN => break,
            sym::COMMA if !is_variadic => index += 1,
            _ => return Err(("expected `)` to close the macro's parameters", index)),
        }
    }
    Ok((MacroShape::Function { parameters: names.len(), is_variadic }, index + 1))
}

fn check_body(body: &[Token], shape: MacroShape) -> Result<(), Mistake> {
    let is_function = shape != MacroShape::Object;
    let is_variadic = matches!(shape, MacroShape::Function { is_variadic: true, .. });
    let is_va_opt = |name| is_variadic && name == sym::VA_OPT;
    let check_ends = |first: usize, last: usize| {
        let paste = [first, last].into_iter().find(|&end| body[end].name() == sym::HASH_HASH);
        paste.map_or(Ok(()), |index| Err(("`##` needs a token on each side", index)))
    };
    for (index, token) in body.iter().enumerate() {
        if is_function && token.name() == sym::HASH {
            let operand = body.get(index + 1).map_or(sym::END, |token| token.name());
            if operand.class() != TokenClass::Parameter && !is_va_opt(operand) {
                return Err(("`#` must be followed by a macro parameter", index));
            }
        } else if is_va_opt(token.name()) {
            let malformed = ("`__VA_OPT__` needs parentheses and cannot be nested", index);
            check_ends(index + 2, end_of_va_opt(body, index).ok_or(malformed)? - 1)?;
        }
    }
    if body.is_empty() { Ok(()) } else { check_ends(0, body.len() - 1) }
}

impl Preprocessor<'_> {
    pub(super) fn lookup(&mut self, name: Name) -> Option<MacroId> {
        self.state.macros.lookup(self.db, name, self.options)
    }

    /// `line` starts with the macro's name, which is at `loc`.
    pub(super) fn define(&mut self, name: Name, line: &[Token], loc: Loc) {
        if let Err((message, index)) = self.try_define(name, line, loc) {
            self.report(Code::InvalidMacro, message, loc.plus(index));
        }
    }

    fn try_define(&mut self, name: Name, line: &[Token], loc: Loc) -> Result<(), Mistake> {
        if name == sym::DEFINED {
            return Err(("`defined` cannot be the name of a macro", 0));
        }
        let mut parameters = Parameters::new();
        let (shape, body_start) = match line.get(1) {
            Some(next) if next.name() == sym::L_PAREN && !next.has(Token::SPACE) => {
                parse_parameters(line, &mut parameters)?
            }
            _ => (MacroShape::Object, 1),
        };
        let body: SmallVec<[Token; 64]> =
            line[body_start..].iter().map(|&token| mark_parameter(token, &parameters)).collect();
        check_body(&body, shape).map_err(|(message, index)| (message, body_start + index))?;

        let previous = self.lookup(name);
        let macros = &mut self.state.macros;
        let id = macros.add(shape, &body, loc, loc.plus(body_start));
        macros.bind(name, Some(id));
        macros.definitions[id.0 as usize].is_embedded =
            self.is_hip && self.frame.file.is_embedded(self.db);
        self.note_macro(name, loc);
        let macros = &self.state.macros;
        // CUDA code defines what its compiler lacks, such as `M_PI`, and querk's headers may have it.
        let is_users = |&previous: &MacroId| !macros.get(previous).is_embedded;
        if let Some(previous) =
            previous.filter(is_users).filter(|&previous| !macros.are_alike(previous, id))
        {
            let related = Some((macros.get(previous).name_loc, "the earlier definition"));
            let message = format!("macro `{}` is redefined", name.text(self.db));
            self.report_related(Code::MacroRedefined, message, loc, related);
        }
        Ok(())
    }
}
